"""Permutation tests of a whole protocol: screening, ranking, tuning and the choice of N all run again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from chemosense.arrays import Floats, Indices
from chemosense.assessment.controls import Controls
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.evaluation.folds import Blind
from chemosense.evaluation.nulls import Test, reaching, shuffle
from chemosense.evaluation.paths import evaluate_together
from chemosense.evaluation.seeds import stream

ALPHA = 0.05
FIRST_ROUND = 20
"""Even a hopeless drug gets this many shuffles, for its chance level and its interval."""

Statistic = Callable[[Protocol, Task], ArrayLike]
"""A module-level function that gives a few numbers for a task, whose profiles may have been shuffled."""


def scores(protocol: Protocol, task: Task) -> tuple[float, float]:
    """The held-out score, and the best score at any N."""
    held = protocol.fit(task)
    return held.score, held.by_size.max()


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Deals profiles to other samples. `line` and `within` label every row of the profiles.

    `label` names its random stream and its progress bar.
    """

    controls: Controls
    line: Indices
    within: Indices | None
    label: str

    def can_move(self, task: Task) -> bool:
        """Whether any two lines with different responses may swap their profiles."""
        if self.within is None:
            return True
        distinct = pd.DataFrame({"line": task.line, "y": task.y}).groupby(self.within[task.rows]).nunique()
        return bool((distinct > 1).all(axis=1).any())

    def order(self, rows: Indices, k: int) -> Indices:
        """The k-th shuffle of these rows: for each row of the profiles, the one that takes its place."""
        within = None if self.within is None else self.within[rows]
        order, rng = np.arange(len(self.line)), stream(self.controls.seed, self.label, k)
        order[rows] = rows[shuffle(len(rows), rng, within=within, groups=self.line[rows])]
        return order

    def moves_responses(self, protocol: Protocol, task: Task) -> bool:
        """Whether the responses are dealt in place of the profiles, so that all shuffles share each fit."""
        return isinstance(task.splits, Blind) and protocol.shares_fits(task) and not self.controls.together

    def null(self, statistic: Statistic, jobs: Sequence[tuple[Protocol, Task]], shuffles: range) -> Floats:
        """Shuffles × jobs × the numbers of the statistic."""
        found = self.controls.workers.map(_shuffled, (self, statistic, jobs), shuffles, self.label)
        return np.array(found, dtype=np.float64)


def _responses_shuffled(shared: tuple[Shuffler, range], task: Task, protocol: Any) -> Floats:
    """A job's `scores` when a sample has the response of the one whose profile it would get."""
    (shuffler, numbers), by_row = shared, np.empty(len(shared[0].line))
    by_row[task.rows] = task.y
    Y = (by_row[shuffler.order(task.rows, number)[task.rows]] for number in numbers)
    fits = evaluate_together(protocol.method, task.X, Y, task.splits, task.rows)
    return np.array([[protocol.read(replace(task, y=found.y), found).score] * 2 for found in fits])


def _shuffled(shared: tuple[Shuffler, Statistic, Sequence[tuple[Protocol, Task]]], k: int) -> list[ArrayLike]:
    shuffler, statistic, jobs = shared
    if shuffler.controls.together:
        orders = [shuffler.order(np.arange(len(shuffler.line)), k)] * len(jobs)
    else:
        orders = [shuffler.order(task.rows, k) for _, task in jobs]
    return [statistic(p, task.with_profiles(order)) for (p, task), order in zip(jobs, orders, strict=True)]


def least_p(task: Task) -> float:
    """The share of shuffles that rebuild the true classes of the lines, or their mirror image.

    With unequal replicates those shuffles score a little differently, which is no ground for a smaller p.
    """
    share = task.by_line(task.y)
    if not task.classes or not np.isin(share, (0, 1)).all():
        return 0.0
    return (1 + int(2 * share.sum() == len(share))) / comb(len(share), int(share.sum()))


@dataclass(eq=False)
class Sequential:
    """Permutation tests of many drugs, which stop early on the hopeless and go on with the promising.

    Every drug meets the same numbered shuffles, so its p does not depend on the order of the drugs.
    `nulls` holds, for each job, its shuffles so far × `scores`.
    """

    shuffler: Shuffler
    jobs: Sequence[tuple[Protocol, Task]]
    observed: Sequence[float]

    def __post_init__(self) -> None:
        moving = (k for k, (_, task) in enumerate(self.jobs) if self.shuffler.can_move(task))
        self.nulls = {k: np.empty((0, 2)) for k in moving}

    def _extend(self, active: Sequence[int], end: int) -> None:
        shuffler = self.shuffler
        kind = {k: (len(self.nulls[k]), shuffler.moves_responses(*self.jobs[k])) for k in active}
        for start, moves_responses in set(kind.values()):
            alike = [k for k in active if kind[k] == (start, moves_responses)]
            jobs, new = [self.jobs[k] for k in alike], range(start, end)
            if moves_responses:
                protocols, tasks = zip(*jobs, strict=True)
                more = shuffler.controls.each(
                    _responses_shuffled, (shuffler, new), tasks, shuffler.label, protocols
                )
            else:
                more = list(shuffler.null(scores, jobs, new).swapaxes(0, 1))
            self.nulls |= {k: np.vstack([self.nulls[k], x]) for k, x in zip(alike, more, strict=True)}

    def _hits(self, k: int) -> Indices:
        return reaching(self.observed[k], self.nulls[k][:, 0]).nonzero()[0]

    def _test(self, k: int, patience: int) -> Test:
        """Only the shuffles that decided p are kept, so that nothing depends on which drugs come first."""
        hits, null = self._hits(k), self.nulls[k][:, 0]
        null = null[: max(hits[patience - 1] + 1, FIRST_ROUND)] if 0 < patience <= len(hits) else null
        return Test.of(self.observed[k], null, least_p(self.jobs[k][1]), patience)

    def tests(self, n_whole: int = 0) -> dict[int, Test]:
        """The test of each job that has something to shuffle. The first `n_whole` get every shuffle."""
        n, patience = self.shuffler.controls.n_permutations, self.shuffler.controls.patience(len(self.jobs))
        in_rounds = patience and not all(self.shuffler.moves_responses(*job) for job in self.jobs)
        end, active = 0, list(self.nulls)
        while active and end < n:
            end = min(max(2 * end, FIRST_ROUND), n) if in_rounds else n
            self._extend(active, end)
            active = [k for k in active if k < n_whole or not patience or len(self._hits(k)) < patience]
        return {k: self._test(k, patience) for k in self.nulls}

    def lengthened(self, tests: dict[int, Test]) -> dict[int, Test]:
        """The tests, with more shuffles wherever only the floor of p keeps a drug from being discovered.

        With 99 shuffles p cannot fall below 0.01, so a lone signal among six drugs could never pass. A drug
        that has beaten every shuffle goes on until it passes, or until the t-th matches it: p is then 1/t.
        One without a signal gets that far with probability 1/t, so p is valid. Only drugs that have passed
        stop early, and lowering their p further would change no decision, so the FDR holds as well.
        """
        end, most = self.shuffler.controls.n_permutations, ceil(len(tests) / ALPHA) - 1
        while 1 / (end + 1) <= ALPHA and end < most:
            q = false_discovery_control([test.p for test in tests.values()]).round(12)
            held_back = [k for k, x in zip(tests, q, strict=True) if x > ALPHA and not len(self._hits(k))]
            end = min(2 * end + 1, most)
            self._extend(held_back, end)
            tests = tests | {k: self._test(k, patience=1) for k in held_back}
        return tests
