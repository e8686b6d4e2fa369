"""How the checks are run: their sizes, draws and folds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from chemosense.arrays import Floats, Indices
from chemosense.assessment.held_out import HeldOut
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.estimate import Estimate
from chemosense.evaluation.intervals import cross_validated_r, cross_validated_share
from chemosense.evaluation.nulls import reaching
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.seeds import stream
from chemosense.methods.adapter import Adapter

MOST_FEATURED = 3
"""How many drugs, from the first, are drawn and described in detail."""


@dataclass(frozen=True, kw_only=True)
class Controls:
    """How much checking is done. The defaults are what every user gets.

    Attributes
    ----------
    n_random : draws of random genes.
    n_searched : how many drugs, from the first, also have their best N tested.
    together : whether one shuffle of all samples serves every drug, which a test of a whole screen needs.
        Otherwise each drug's profiles are dealt among its own samples.
    """

    seed: int = 0
    n_permutations: int = 99
    n_random: int = 99
    n_searched: int = 1
    together: bool = False
    workers: Workers = field(default_factory=Workers)

    def each(self, job: Callable, first: Any, tasks: Sequence[Task], label: str, *more: Iterable) -> list:
        """`job(first, task, *more)` for each task. A worker gets the profiles once, and no other's tasks."""
        items = list(zip((replace(task, X=np.empty(0)) for task in tasks), *more, strict=True))
        return self.workers.map(_on_task, (job, first, tasks[0].X), items, label)

    def draws(self, task: Task, pool: Indices, size: int) -> Iterator[Indices]:
        """Lists of random genes, without end."""
        rng = stream(self.seed, "random genes", task.drug)
        while True:
            yield rng.choice(pool, size, replace=False)

    def patience(self, n_drugs: int) -> int:
        """How many tries may match a drug before its test stops, when p is sure to be over 0.1; 0 for any."""
        return 0 if self.together or n_drugs <= MOST_FEATURED else max(10, (self.n_permutations + 1) // 10)

    def random_genes(self, protocol: Protocol, task: Task, real: HeldOut, patience: int) -> list[HeldOut]:
        """The same fit on each draw of as many random genes; none if the real fit uses every gene anyway."""
        pool = protocol.candidates(task)
        if real.n_genes.min() >= len(pool):
            return []
        n_genes = np.maximum(real.n_genes, 1)
        if isinstance(protocol.method, Adapter):  # Its path has one size.
            n_genes[:] = np.median(n_genes)
        sizes, choice = np.unique(n_genes, return_inverse=True)
        control, fits, n_matched = protocol.at(sizes, lambda split, _: choice[split]), [], 0
        for genes in islice(self.draws(task, pool, min(sizes[-1], len(pool))), self.n_random):
            fits.append(replace(control.fit(task, genes), rankings=()).at(choice))
            n_matched += int(reaching(real.score, np.array(fits[-1].score)))
            if 0 < patience == n_matched:
                break
        return fits

    def interval(self, task: Task, held: HeldOut, null: Floats | None) -> Estimate:
        """A held-out score with its 95% interval. The shuffles, if any, show how much refitting moves it."""
        lines = held.line[held.tested]
        if not held.classes:
            return cross_validated_r(held.score, len(set(lines)), null, held.centred_score)
        sizes = [len(set(lines[held.observed == label])) for label in (0, 1)]
        return cross_validated_share(held.score, min(4 / sum(1 / n for n in sizes), len(set(lines))), null)


def _on_task(shared: tuple[Callable, Any, Floats], item: tuple[Any, ...]) -> Any:
    (job, first, X), (task, *more) = shared, item
    return job(first, replace(task, X=X), *more)
