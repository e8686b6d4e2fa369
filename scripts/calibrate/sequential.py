"""The sequential test alone, on normal scores in place of fits, so that it can be run thousands of times."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from chemosense.arrays import Floats
from chemosense.assessment import ALPHA, Controls, Task
from chemosense.assessment.shuffles import Sequential
from chemosense.evaluation.parallel import Workers
from scripts.calibrate.cohorts import mixed
from scripts.calibrate.rates import Cell, false_discovery_rate, repeat

SHIFT = 4.0
"""How many SDs of the shuffles a real drug scores above them, on average."""


@dataclass(frozen=True)
class _Dealt:
    """Stands in for a `Shuffler`. A job's first entry is its column of `scores_of`."""

    scores_of: Floats
    controls: Controls
    label = "Shuffling"

    def can_move(self, task: Task) -> bool:
        return True

    def at_once(self, column: int, task: Task) -> int:
        return len(self.scores_of)

    def scores(self, column: int, task: Task, numbers: range) -> Floats:
        return self.scores_of[numbers.start : numbers.stop, [column, column]]


def search(n_drugs: int, n_real: int, rng: np.random.Generator) -> tuple[int, int]:
    """The true and the false discoveries among drugs whose scores correlate at 0.4 in every shuffle."""
    shared = np.tile(rng.normal(size=(round(n_drugs / ALPHA) + 100, 1)), n_drugs)
    scores, rows = mixed(shared, np.sqrt(0.4), rng), np.arange(2)
    task = Task("", np.empty((2, 0)), rows, np.zeros(2), rows, (), classes=False)
    dealt: Any = _Dealt(scores[1:], Controls())
    jobs: Any = [(k, task) for k in range(n_drugs)]
    sequential = Sequential(dealt, jobs, (scores[0] + SHIFT * (np.arange(n_drugs) < n_real)).tolist())
    tests = sequential.lengthened(sequential.tests())
    found = false_discovery_control([test.p for test in tests.values()]).round(12) <= ALPHA
    return int(found[:n_real].sum()), int(found[n_real:].sum())


def cells(workers: Workers) -> Iterator[Cell]:
    for n_runs, n_drugs, n_real in ((2000, 30, 0), (1000, 30, 3), (200, 300, 30)):
        found = repeat(workers, n_runs, search, n_drugs, n_real)
        yield from false_discovery_rate(f"{n_real} signals in {n_drugs} drugs", found, n_real)
