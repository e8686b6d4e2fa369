"""The five methods with their size fixed beforehand, a gene list in place of selection, and its controls."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemosense.arrays import Floats, Indices
from chemosense.assessment import Controls, HeldOut, Protocol, Task
from chemosense.assessment.held_out import AUC, Measure
from chemosense.evaluation.metrics import correlation
from chemosense.evaluation.nulls import shuffle
from chemosense.evaluation.paths import Evaluation, Screen
from chemosense.evaluation.seeds import stream

GENES_IN_A_BIN, MOST_BINS = 50, 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Plain(Protocol):
    """A method on the genes that each fold selects, or else on the `listed` ones."""

    listed: Indices | None = None

    def evaluate(self, task: Task, screen: Screen | None, ranking: Indices | None = None) -> Evaluation:
        return super().evaluate(task, screen, self.listed if ranking is None else ranking)

    def measure(self, task: Task) -> Measure:
        """A regression on two classes has no cut-off of its own, so it is judged by its order."""
        return AUC if task.classes and not self.method.classifies else super().measure(task)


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

    def draws(self, task: Task, pool: Indices, size: int) -> Iterator[Indices]:
        rng = stream(self.seed, "random genes", task.drug)
        while True:
            yield shuffle(len(self.bins), rng, within=self.bins)[self.listed]


def beyond(task: Task, held: HeldOut, general: Floats) -> tuple[float, float]:
    """The response's r with `general`, and its partial r with the held-out scores, given that."""
    y, scores, general = map(task.by_line, (task.y, held.scores, general))
    design = np.column_stack([np.ones(len(y)), general])
    left = (x - design @ np.linalg.lstsq(design, x)[0] for x in (y, scores))
    return float(correlation(y, general)), float(correlation(*left))
