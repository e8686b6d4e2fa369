"""The five methods with their size fixed beforehand, a gene list in place of selection, and its controls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chemosense.arrays import Floats, Indices
from chemosense.assessment import Controls, HeldOut, Protocol, Task
from chemosense.assessment.held_out import AUC, Measure
from chemosense.assessment.protocol import Model
from chemosense.estimate import Estimate
from chemosense.evaluation.intervals import cross_validated_r
from chemosense.evaluation.metrics import correlation
from chemosense.evaluation.nulls import shuffle
from chemosense.evaluation.paths import Evaluation, Screen
from chemosense.evaluation.seeds import stream
from chemosense.methods.base import LinearPath
from chemosense.methods.signature import SignedSum

GENES_IN_A_BIN, MOST_BINS = 50, 10
LEAST_SLOPE = 0.01
"""A list that predicts nothing, or runs backwards, still keeps its order."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Plain(Protocol):
    """A method on the genes that each fold selects, or else on the `listed` ones."""

    listed: Indices | None = None

    def evaluate(self, task: Task, screen: Screen | None, ranking: Indices | None = None) -> Evaluation:
        return super().evaluate(task, screen, self.listed if ranking is None else ranking)

    def responses_at_once(self, task: Task) -> int:
        whole = self.listed is None or len(self.listed) == task.X.shape[1]
        return super().responses_at_once(task) if whole else 1

    def regresses_classes(self, task: Task) -> bool:
        """Such a fit is cut at the training share of the class: at one half, a rare one is never called."""
        return task.classes and not self.method.classifies

    def measure(self, task: Task) -> Measure:
        return AUC if self.regresses_classes(task) else super().measure(task)

    def scaled(self, task: Task, path: Floats, n_ranked: int) -> Floats:
        return path - task.y[task.training].mean() if self.regresses_classes(task) else path

    def read(self, task: Task, found: Evaluation) -> HeldOut:
        held = super().read(task, found)
        if not self.regresses_classes(task):
            return held
        shares = np.array([task.y[train].mean() for train, _ in task.splits])
        return replace(held, path=found.scores - shares[held.fold, None])

    def train(self, task: Task) -> Model:
        """A signed sum is spread as widely as the response, which would overstate what it knows."""
        model = super().train(task)
        if (
            not isinstance(self.method, SignedSum)
            or task.classes
            or not isinstance(fit := model.fold.model, LinearPath)
        ):
            return model
        slope = np.fmax(correlation(task.y, model.scores(task.X[task.rows])), LEAST_SLOPE)
        return replace(
            model, fold=replace(model.fold, model=replace(fit, coefficients=slope * fit.coefficients))
        )


def expression_bins(mean: pd.Series, sd: pd.Series) -> Indices:
    """Equal bins of genes by mean, each cut again by SD: up to ten of each, of 50 genes or more."""
    n = int(np.clip(np.sqrt(len(mean) / GENES_IN_A_BIN), 1, MOST_BINS))
    level = np.ceil(n * mean.rank(method="first", pct=True, na_option="top"))
    spread = np.ceil(n * sd.groupby(level).rank(method="first", pct=True, na_option="top"))
    return (n * level + spread).to_numpy(np.intp)


@dataclass(frozen=True, kw_only=True)
class MatchedControls(Controls):
    """Each listed gene gives its place, and so its weight, to a random gene of its bin."""

    listed: Indices
    bins: Indices
    signed: bool

    def interval(self, task: Task, held: HeldOut, null: Floats | None) -> Estimate:
        """A fitted model falls below chance by luck, but a signed list can truly run backwards."""
        if not self.signed or held.score >= (chance := held.measure.chance):
            return super().interval(task, held, null)
        _, low, high = super().interval(task, replace(held, path=-held.path), null)
        return Estimate(held.score, 2 * chance - high, 2 * chance - low)

    def draws(self, task: Task, pool: Indices, size: int) -> Iterator[Indices]:
        rng = stream(self.seed, "random genes", task.drug)
        while True:
            yield shuffle(len(self.bins), rng, within=self.bins)[self.listed]


def beyond(task: Task, held: HeldOut, general: Floats, signed: bool) -> tuple[float, ...]:
    """The response's r with `general`; and given that, its partial r with the scores, and an interval."""
    y, scores, general = map(task.by_line, (task.y, held.scores, general))
    design = np.column_stack([np.ones(len(y)), general])
    r = float(correlation(*(x - design @ np.linalg.lstsq(design, x)[0] for x in (y, scores))))
    side = -1 if signed and r < 0 else 1
    ends = sorted(side * end for end in cross_validated_r(side * r, len(y) - 1)[1:])
    return float(correlation(y, general)), r, *ends
