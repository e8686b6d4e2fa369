"""Whether a gene list holds more of a gene set than its background would give."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy import stats

from chemosense.estimate import Estimate
from chemosense.evaluation.intervals import proportion


@dataclass(frozen=True)
class Enrichment:
    """`hits` of the `listed` genes are in the set, which has `members` among the `background`."""

    hits: int
    listed: int
    members: int
    background: int

    @property
    def expected(self) -> float:
        """The hits that a random list of the same length would have on average."""
        return self.listed * self.members / self.background

    @property
    def p(self) -> float:
        """The hypergeometric tail: the chance of this many hits or more."""
        return float(stats.hypergeom.sf(self.hits - 1, self.background, self.members, self.listed))

    @property
    def fold(self) -> Estimate:
        """Hits over expected hits. Co-expressed genes make the interval too narrow for any verdict."""
        if not self.members:
            return Estimate(np.nan)
        return Estimate(*(end * self.background / self.members for end in proportion(self.hits, self.listed)))


def enrichment(genes: Collection[str], gene_set: Collection[str], background: Collection[str]) -> Enrichment:
    """Count a list's genes in a set. Genes outside the background could not be chosen, so they drop out.

    >>> enrichment("abc", "abdz", "abcdefgh")
    Enrichment(hits=2, listed=3, members=3, background=8)
    """
    universe = set(background)
    listed, members = universe.intersection(genes), universe.intersection(gene_set)
    return Enrichment(len(listed & members), len(listed), len(members), len(universe))
