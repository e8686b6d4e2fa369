"""Permutation tests of a whole protocol: screening, ranking, tuning and the choice of N all run again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, comb
from operator import itemgetter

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
from chemosense.evaluation.seeds import stream

ALPHA = 0.05
FEWEST_SHUFFLES = 20
"""Even a hopeless drug gets this many shuffles, for its chance level and its interval."""
_MOST_CALLS_HELD = 10_000_000
_JOBS_TO_FILL_A_CORE = 4

Statistic = Callable[[Protocol, Task], ArrayLike]
"""A module-level function that gives a few numbers for a task, whose profiles may have been shuffled."""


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

    def order(self, rows: Indices, k: int, cells: Indices | None = None) -> Indices:
        """The k-th shuffle of these rows: for each row of the profiles, the one that takes its place."""
        rows = np.arange(len(self.line)) if self.controls.together else rows
        within = cells if self.within is None else self.within[rows]
        order, rng = np.arange(len(self.line)), stream(self.controls.seed, self.label, k)
        order[rows] = rows[shuffle(len(rows), rng, within=within, groups=self.line[rows])]
        return order

    def at_once(self, protocol: Protocol, task: Task) -> int:
        """How many shuffles share each fit, by dealing the responses in place of the profiles; or one."""
        splits = task.splits
        if not isinstance(splits, Blind) or self.controls.together:
            return 1
        # Only cells keep both classes in every training set; but few samples share a cell and a label.
        valid = not protocol.method.classifies if splits.cells is None else self.within is None
        most = _MOST_CALLS_HELD // sum(len(test) for _, test in splits) + 2
        return min(protocol.responses_at_once(task), most) if valid else 1

    def scores(self, protocol: Protocol, task: Task, numbers: range) -> Floats:
        """Shuffles × 2: the held-out score, and the best score at any N."""
        if isinstance(task.splits, Blind) and self.at_once(protocol, task) > 1:
            by_row = np.empty(len(self.line))
            by_row[task.rows] = task.y
            Y = [by_row[self.order(task.rows, k, task.splits.cells)[task.rows]] for k in numbers]
            fits = protocol.fit_together(task, np.array(Y))
        else:
            fits = [protocol.fit(task.with_profiles(self.order(task.rows, k))) for k in numbers]
        return np.array([(x.score, x.by_size.max() if len(x.sizes) > 1 else x.score) for x in fits])

    def null(self, statistic: Statistic, protocol: Protocol, tasks: Sequence[Task], n: int) -> Floats:
        """Shuffles × tasks × the numbers of any statistic."""
        found = self.controls.workers.map(_shuffled, (self, statistic, protocol, tasks), range(n), self.label)
        return np.array(found, dtype=np.float64)


def _shuffled(shared: tuple[Shuffler, Statistic, Protocol, Sequence[Task]], k: int) -> list[ArrayLike]:
    shuffler, statistic, protocol, tasks = shared
    if shuffler.controls.together:
        orders = [shuffler.order(tasks[0].rows, k)] * len(tasks)
    else:
        orders = [shuffler.order(task.rows, k) for task in tasks]
    return [statistic(protocol, task.with_profiles(x)) for task, x in zip(tasks, orders, strict=True)]


def _pieces(numbers: range, size: int) -> list[range]:
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def _until_matched(
    shared: tuple[Shuffler, Sequence[Protocol]],
    task: Task,
    k: int,
    numbers: range,
    score: float,
    patience: int,
) -> Floats:
    """The k-th job's `scores`, up to the shuffle that exhausts its patience, if it has any."""
    shuffler, protocol, found, n_matched = shared[0], shared[1][k], [], 0
    for piece in _pieces(numbers, shuffler.at_once(protocol, task)):
        found.append(shuffler.scores(protocol, task, piece))
        n_matched += int(reaching(score, found[-1][:, 0]).sum())
        if 0 < patience <= n_matched and piece.stop >= FEWEST_SHUFFLES:
            break
    return np.vstack(found)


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
    `nulls` holds, for each job, its shuffles so far × `Shuffler.scores`.
    """

    shuffler: Shuffler
    jobs: Sequence[tuple[Protocol, Task]]
    observed: Sequence[float]

    def __post_init__(self) -> None:
        moving = (k for k, (_, task) in enumerate(self.jobs) if self.shuffler.can_move(task))
        self.nulls = {k: np.empty((0, 2)) for k in moving}

    def _extend(self, patience: Mapping[int, int], end: int) -> None:
        """Give these jobs more shuffles. Each stops at its `patience`, unless workers would be idle."""
        shuffler, workers, work = self.shuffler, self.shuffler.controls.workers, []
        spread = workers.scheduler or len(patience) < _JOBS_TO_FILL_A_CORE * (workers.cores - 1)
        for k, most in patience.items():
            numbers = range(len(self.nulls[k]), end)
            pieces = [numbers] if most and not spread else _pieces(numbers, shuffler.at_once(*self.jobs[k]))
            left = most - len(self._hits(k)) if most else 0
            work += [(self.jobs[k][1], k, piece, self.observed[k], left) for piece in pieces]
        if not work:
            return
        (tasks, jobs, *more), shared = zip(*work, strict=True), (shuffler, [p for p, _ in self.jobs])
        found = shuffler.controls.each(_until_matched, shared, tasks, shuffler.label, jobs, *more)
        for k, parts in groupby(zip(jobs, found, strict=True), itemgetter(0)):
            self.nulls[k] = np.vstack([self.nulls[k], *(part for _, part in parts)])

    def _hits(self, k: int) -> Indices:
        return reaching(self.observed[k], self.nulls[k][:, 0]).nonzero()[0]

    def _test(self, k: int, patience: int) -> Test:
        """Only the shuffles that decided p are kept, so that nothing depends on which drugs come first."""
        hits, null = self._hits(k), self.nulls[k][:, 0]
        null = null[: max(hits[patience - 1] + 1, FEWEST_SHUFFLES)] if 0 < patience <= len(hits) else null
        return Test.of(self.observed[k], null, least_p(self.jobs[k][1]), patience)

    def tests(self, n_whole: int = 0) -> dict[int, Test]:
        """The test of each job that has something to shuffle. The first `n_whole` get every shuffle."""
        n, patience = self.shuffler.controls.n_permutations, self.shuffler.controls.patience(len(self.jobs))
        first = max(FEWEST_SHUFFLES, min(self.shuffler.at_once(*job) for job in self.jobs)) if patience else n
        end, active = 0, {k: 0 if k < n_whole else patience for k in self.nulls}
        while active and end < n:
            end = min(max(2 * end, first), n)
            self._extend(active, end)
            active = {k: most for k, most in active.items() if not 0 < most <= len(self._hits(k))}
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
            self._extend(dict.fromkeys(held_back, 0), end)
            tests = tests | {k: self._test(k, patience=1) for k in held_back}
        return tests
