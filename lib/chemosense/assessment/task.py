"""One drug's prediction problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from chemosense.arrays import Floats, Indices
from chemosense.evaluation.folds import Split, codes
from chemosense.evaluation.paths import imputed


@dataclass(frozen=True, eq=False)
class Task:
    """The samples that take part in predicting one drug, and how they are divided.

    Attributes
    ----------
    X : every sample's profile. All tasks share the one array, and `rows` are this task's.
    y : for each of `rows`, its response, or its class as 1.0 or 0.0 if `classes`.
    line : for each of `rows`, a number that its replicates share. A line counts once, in one fold.
    splits : training and test samples, as positions in `rows`.
    """

    drug: str
    X: Floats
    rows: Indices
    y: Floats
    line: Indices
    splits: Sequence[Split]
    classes: bool

    @cached_property
    def lines(self) -> Indices:
        """The distinct lines, in the order of `by_line`."""
        return np.bincount(self.line).nonzero()[0]

    @property
    def groups(self) -> Indices | None:
        """`line`, if any line has replicates."""
        return self.line if len(self.lines) < len(self.line) else None

    @property
    def training(self) -> Indices:
        """The samples that the final model learns from: those of a lone split, and otherwise all."""
        return self.splits[0][0] if len(self.splits) == 1 else np.arange(len(self.y))

    def by_line(self, values: np.ndarray) -> Floats:
        """The mean of each line's values."""
        return np.bincount(self.line, values)[self.lines] / np.bincount(self.line)[self.lines]

    def trained_on(self, columns: Indices) -> tuple[Floats, Floats]:
        """Some features of the training samples, with their gaps filled, and their responses."""
        return imputed(self.X[np.ix_(self.rows[self.training], columns)]), self.y[self.training]

    def with_profiles(self, order: Indices) -> Self:
        """The task in which the sample of row i has the profile of row `order[i]`. All else stays."""
        return replace(self, rows=order[self.rows])

    def subset(self, samples: Indices, splits: Sequence[Split]) -> Self:
        """Some of the samples, which may repeat, with splits of their own."""
        return replace(
            self, rows=self.rows[samples], y=self.y[samples], line=codes(self.line[samples]), splits=splits
        )
