"""One drug's cross-validated score: its interval, its dependence on the seed, and the prediction interval."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import bootstrap, sem

from chemosense.arrays import Floats
from chemosense.assessment.held_out import AUC
from chemosense.estimate import Estimate
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.seeds import stream
from scripts.calibrate.cohorts import N_LINES, STRENGTHS, planted
from scripts.calibrate.methods import N_SHUFFLES, assessment, runs, score_on
from scripts.calibrate.rates import LEAST_COVERAGE, Cell, coverage, repeat, seed

DESIGNS = {
    "Staunton": ("Staunton", N_LINES),
    "Staunton, 150 lines": ("Staunton", 150),
    "Ruderfer": ("Ruderfer", N_LINES),
    "Balko": ("Balko", N_LINES),
    "Mariadason": ("Mariadason", N_LINES),
    "Mariadason, 150 lines": ("Mariadason", 150),
    "Mariadason, AUC": ("Mariadason, AUC", N_LINES),
    "GeneRidge": ("GeneRidge", N_LINES),
    "GeneRidge, leave-one-out": ("GeneRidge, leave-one-out", N_LINES),
    "Ridge(alpha=1e6), leave-one-out": ("Ridge, leave-one-out", N_LINES),
}
IN_RANDOM_FOLDS = ("Staunton", "Ruderfer", "Balko", "Mariadason, 150 lines", "GeneRidge")
REGRESSIONS = ("Mariadason", "Mariadason, 150 lines", "GeneRidge")


class Run(NamedTuple):
    """A score without and with shuffles, under another seed, and on new lines; and their share in range."""

    alone: Estimate
    shuffled: Estimate
    reseeded: float
    new: float
    in_range: float


def scored(design: str, strength: str, rng: np.random.Generator) -> Run:
    """Only an AUC pays for shuffles. The rest get the narrowest interval that any shuffles could give."""
    method, n = DESIGNS[design]
    cohort, new = planted(STRENGTHS[strength], rng, n)
    found = assessment(method, cohort, seed(rng))
    (task,), (held,) = found.tasks, found.held_out
    shuffled = (
        found.estimates[0]
        if held.measure is AUC
        else found.controls.interval(task, held, np.zeros(N_SHUFFLES))
    )
    reseeded = in_range = np.nan
    if design in IN_RANDOM_FOLDS:
        reseeded = assessment(method, cohort, seed(rng)).held_out[0].score
    if design in REGRESSIONS:
        in_range = float(np.mean(np.abs(found.models[0].scores(new.X) - new.y) <= held.margin_of_error))
    return Run(found.controls.interval(task, held, None), shuffled, reseeded, score_on(new, found), in_range)


@cache
def studies(workers: Workers, design: str, strength: str) -> list[Run]:
    return repeat(workers, runs(design, 100), scored, design, strength)


def intervals(workers: Workers) -> Iterator[Cell]:
    for design in DESIGNS:
        for strength in STRENGTHS:
            found = studies(workers, design, strength)
            truth = float(np.mean([run.new for run in found]))
            yield coverage(design, strength, [run.alone for run in found], truth)
            if any(run.shuffled != run.alone for run in found):
                yield coverage(f"{design}, with shuffles", strength, [run.shuffled for run in found], truth)


def _moved(first: Floats, second: Floats) -> float:
    """The SD of a score between seeds, over its SD between studies."""
    return float(np.sqrt(np.mean((first - second) ** 2) / 2 / np.var([first, second], ddof=1)))


def seeds(workers: Workers) -> Iterator[Cell]:
    for design in IN_RANDOM_FOLDS:
        for strength in STRENGTHS:
            pairs = np.array(
                [(run.alone.value, run.reseeded) for run in studies(workers, design, strength)]
            ).T
            low, high = bootstrap(
                pairs,
                _moved,
                paired=True,
                n_resamples=1000,
                method="percentile",
                random_state=stream(0, design),
            ).confidence_interval
            yield Cell(design, strength, f"{_moved(*pairs):.2f} ({low:.2f}–{high:.2f})", low > 1 / 3)


def predictions(workers: Workers) -> Iterator[Cell]:
    for design in REGRESSIONS:
        for strength in STRENGTHS:
            shares = [run.in_range for run in studies(workers, design, strength)]
            text = f"{np.mean(shares):.1%} ± {1.96 * sem(shares):.1%}"
            yield Cell(design, strength, text, bool(np.mean(shares) < LEAST_COVERAGE))
