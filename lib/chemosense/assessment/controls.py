"""How the checks are run: their sizes, draws and folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices
from chemosense.assessment.held_out import HeldOut, Measure
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.estimate import Estimate
from chemosense.evaluation.controls import tissue_alone
from chemosense.evaluation.folds import Split, k_fold
from chemosense.evaluation.intervals import cross_validated_r, cross_validated_share
from chemosense.evaluation.nulls import reaching
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.seeds import stream
from chemosense.methods.adapter import Adapter

MOST_FEATURED = 3
"""How many drugs, from the first, are drawn and described in detail."""
LABEL_FOLDS, LABEL_ROUNDS = 3, 20


@dataclass(frozen=True, kw_only=True)
class Controls:
    """The checks as every user gets them. A paper's built-in runs override the steps that are pinned.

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

    def draws(self, task: Task, pool: Indices, size: int) -> Iterator[Indices]:
        """Lists of random genes, without end."""
        rng = stream(self.seed, "random genes", task.drug)
        while True:
            yield rng.choice(pool, size, replace=False)

    def for_random_genes(self, protocol: Protocol, real: HeldOut) -> tuple[Protocol, Indices | None]:
        """The protocol for random genes, and each split's place on its path: as many as the real fit used."""
        if isinstance(protocol.method, Adapter):  # Its path has one size.
            return protocol.at([max(int(np.median(real.n_genes)), 1)]), None
        sizes, choice = np.unique(np.maximum(real.n_genes, 1), return_inverse=True)
        return protocol.at(sizes), choice

    def patience(self, n_drugs: int) -> int | None:
        """How many tries may match a drug before its test stops, by which time p is sure to be over 0.1."""
        return None if self.together or n_drugs <= MOST_FEATURED else max(10, (self.n_permutations + 1) // 10)

    def random_genes(
        self, protocol: Protocol, task: Task, real: HeldOut, patience: int | None
    ) -> list[HeldOut]:
        """The same fit on each draw of random genes; none if the real fit uses every gene anyway."""
        pool = protocol.candidates(task)
        if real.n_genes.min() >= len(pool):
            return []
        control, choice = self.for_random_genes(protocol, real)
        fits, n_matched = [], 0
        for genes in islice(self.draws(task, pool, min(control.sizes[-1], len(pool))), self.n_random):
            fit = replace(control.fit(task, genes), rankings=())
            fits.append(fit if choice is None else fit.at(choice))
            if (n_matched := n_matched + reaching(real.score, fits[-1].score)) == patience:
                break
        return fits

    def leak(self, protocol: Protocol, task: Task, real: HeldOut) -> HeldOut:
        """The fit on genes that were ranked with the held-out samples in view, at the real fit's N."""
        genes = protocol.ranked_on_all(task)
        return protocol.at(protocol.sizes).fit(task, genes).at(real.choice) if len(genes) else real

    def label_splits(self, task: Task) -> Sequence[Split]:
        """The folds in which a label is learnt: large enough to be scored one by one."""
        rng, strata = stream(self.seed, "label alone", task.drug), task.y if task.classes else None
        rounds = (
            k_fold(len(task.y), LABEL_FOLDS, rng, strata=strata, groups=task.groups)
            for _ in range(LABEL_ROUNDS)
        )
        return [split for splits in rounds for split in splits]

    def label_alone(self, task: Task, labels: ArrayLike, measure: Measure) -> HeldOut:
        """Calls from the training majority or mean of a sample's own label, such as its tissue."""
        found = tissue_alone(task.y, labels, self.label_splits(task), classifies=task.classes)
        return HeldOut.of(task, found, measure)

    def label_score(self, task: Task, held: HeldOut) -> Estimate:
        """What `label_alone` is worth."""
        return Estimate(held.score_within_folds)

    def interval(self, task: Task, held: HeldOut, null: Floats | None) -> Estimate:
        """A held-out score with its 95% interval. The shuffles, if any, show how much refitting moves it."""
        lines = held.line[held.tested]
        if not held.classes:
            return cross_validated_r(held.score, len(set(lines)), null, held.centred_score)
        sizes = [len(set(lines[held.observed == label])) for label in (0, 1)]
        return cross_validated_share(held.score, min(4 / sum(1 / n for n in sizes), len(set(lines))), null)
