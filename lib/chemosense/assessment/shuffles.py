"""Permutation tests of a whole protocol: screening, ranking, tuning and the choice of N all run again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from chemosense.arrays import Floats, Indices
from chemosense.assessment.controls import Controls
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.evaluation.nulls import p_value, shuffle
from chemosense.evaluation.seeds import stream

ALPHA = 0.05

Statistic = Callable[[Protocol, Task], ArrayLike]
"""A module-level function that gives a few numbers for a task, whose profiles may have been shuffled."""


def scores(protocol: Protocol, task: Task) -> tuple[float, float]:
    """The held-out score, and the best score at any N."""
    held = protocol.fit(task)
    return held.score, held.by_size.max()


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Deals profiles to other samples. `line` and `within` label every row of the profiles."""

    controls: Controls
    line: Indices
    within: Indices | None = None

    @property
    def label(self) -> str:
        """The name of its random stream and of its progress bar."""
        return "Shuffling" if self.within is None else "Shuffling within tissue"

    def order(self, rows: Indices, k: int) -> Indices:
        """The k-th shuffle of these rows: for each row of the profiles, the one that takes its place."""
        within = None if self.within is None else self.within[rows]
        dealt = shuffle(
            len(rows), stream(self.controls.seed, self.label, k), within=within, groups=self.line[rows]
        )
        order = np.arange(len(self.line))
        order[rows] = rows[dealt]
        return order

    def null(self, statistic: Statistic, jobs: Sequence[tuple[Protocol, Task]], shuffles: range) -> Floats:
        """Shuffles × jobs × the numbers of the statistic."""
        found = self.controls.workers.map(_shuffled, (self, statistic, jobs), shuffles, self.label)
        return np.array(found, dtype=np.float64)


def _shuffled(shared: tuple[Shuffler, Statistic, Sequence[tuple[Protocol, Task]]], k: int) -> list[ArrayLike]:
    shuffler, statistic, jobs = shared
    if shuffler.controls.together:
        orders = [shuffler.order(np.arange(len(shuffler.line)), k)] * len(jobs)
    else:
        orders = [shuffler.order(task.rows, k) for _, task in jobs]
    return [statistic(p, task.with_profiles(order)) for (p, task), order in zip(jobs, orders, strict=True)]


@dataclass(frozen=True, eq=False)
class Test:
    """An observed score among its values by chance: under shuffling, or with random genes."""

    __test__ = False

    observed: float
    null: Floats
    p: float

    @classmethod
    def of(cls, observed: float, null: ArrayLike, least_p: float = 0.0) -> "Test":
        """The test from a fixed number of tries.

        >>> Test.of(0.6, np.linspace(-0.5, 0.5, 99)).p
        0.01
        """
        values = np.asarray(null, dtype=np.float64)
        return cls(observed, values, max(p_value(observed, values), least_p))


def least_p(task: Task) -> float:
    """The share of shuffles that rebuild the true classes of the lines, or their mirror image.

    With unequal replicates those shuffles score a little differently, which is no ground for a smaller p.
    """
    share = task.by_line(task.y)
    if not task.classes or not np.isin(share, (0, 1)).all():
        return 0.0
    return (1 + int(2 * share.sum() == len(share))) / comb(len(share), int(share.sum()))


def against_shuffles(
    shuffler: Shuffler, jobs: Sequence[tuple[Protocol, Task]], observed: Sequence[float], *, lengthen: bool
) -> tuple[list[Test], Floats]:
    """Each job's test, and shuffles × jobs of the best score at any N.

    With 99 shuffles p cannot fall below 0.01, so a lone signal among six drugs could never pass. If
    `lengthen`, a drug that beats every shuffle and is held back so gets enough to pass even if half of such
    drugs drop out. That run starts with the same shuffles, which keeps p valid.
    """
    n = shuffler.controls.n_permutations
    null = shuffler.null(scores, jobs, range(n))
    tests = [Test.of(observed[k], null[:, k, 0], least_p(task)) for k, (_, task) in enumerate(jobs)]
    p = np.array([test.p for test in tests])
    held_back = (p <= min(1 / (n + 1), ALPHA)) & (false_discovery_control(p).round(12) > ALPHA) & lengthen
    longer = ceil(len(jobs) / ALPHA / max(held_back.sum() // 2, 1)) - 1
    for k in held_back.nonzero()[0]:
        tests[k] = Test.of(observed[k], shuffler.null(scores, [jobs[k]], range(longer))[:, 0, 0])
    return tests, null[:, :, 1]
