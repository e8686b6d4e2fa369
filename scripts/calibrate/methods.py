"""Each method, run on a cohort as a user runs it."""

from dataclasses import replace
from importlib import import_module

import numpy as np
from scipy.stats import false_discovery_control
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut

from chemosense import GeneRidge, assess
from chemosense.arrays import Mask
from chemosense.assessment.assessment import Assessment
from chemosense.assessment.shuffles import ALPHA
from chemosense.evaluation.classes import extremes
from chemosense.evaluation.nulls import reaching
from scripts.calibrate.cohorts import Cohort

PAPERS = ("Staunton", "Ruderfer", "Mariadason", "Balko")
METHODS = (*PAPERS, "GeneRidge")
N_SHUFFLES = 19
"""The fewest with which p can reach 0.05."""


def runs(method: str, n: int) -> int:
    """How many runs a method gets, where a cheap one gets n."""
    return round(n * {"Ruderfer": 0.3, "Balko": 0.5}.get(method, 1))


def assessment(method: str, cohort: Cohort, seed: int, n_permutations: int = N_SHUFFLES) -> Assessment:
    """A method's assessment. After a comma, its name may give one of the designs that are biased low."""
    name, _, design = method.partition(", ")
    if design == "AUC":
        cohort = replace(cohort, y=(cohort.y > np.median(cohort.y)).astype(np.float64))
    if name not in PAPERS:
        estimator = GeneRidge() if name == "GeneRidge" else Ridge(alpha=1e6)
        cv = LeaveOneOut() if design else None
        return assess(estimator, cohort.X, cohort.y, None, None, cohort.batch, cv, n_permutations, seed)
    study, panel = import_module(f"chemosense.studies.{name.lower()}"), cohort.panel
    if design == "AUC":
        panel = replace(panel, response_scale="classes")
    found = study.Analysis(panel, study.Parameters(seed=seed, n_permutations=n_permutations)).assessment
    return replace(found, protocol=found.protocol.quickest())


def finds_signal(found: Assessment) -> bool:
    """Whether p ≤ 0.05 with 19 shuffles. The first that matches the score settles it."""
    (task,), shuffler, score = found.tasks, found.shuffler(), found.held_out[0].score
    shuffled = (task.with_profiles(shuffler.order(task.rows, k)) for k in range(N_SHUFFLES))
    return not any(reaching(score, np.array(found.protocol.fit(each).score)) for each in shuffled)


def discoveries(found: Assessment) -> Mask:
    """Which drugs pass the false discovery rate, as in `signals`, without paying for random genes."""
    return false_discovery_control([tests["chance"].p for tests in found.against_chance]).round(12) <= ALPHA


def score_on(new: Cohort, found: Assessment) -> float:
    """What the model of the first split scores on new lines, which are classed as the study's were."""
    (task,), y = found.tasks, new.y
    if task.classes:
        y = extremes(y) if len(task.y) < len(task.X) else (y > np.median(y)).astype(np.float64)
    model, known = found.protocol.train(replace(task, splits=task.splits[:1])), ~np.isnan(y)
    return float(found.measure.function(y[known], model.scores(new.X[known])))
