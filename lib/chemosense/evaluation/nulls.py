"""Permutation tests of a whole analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices, Mask
from chemosense.estimate import Estimate
from chemosense.evaluation.folds import codes, first_rows, group_codes


def shuffle(
    n_samples: int,
    rng: np.random.Generator,
    *,
    within: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Indices:
    """For each sample, the row whose profile it gets. Response and tissue stay where they are.

    Profiles move only `within` a label, such as tissue. A group takes all its profiles from one other group,
    repeating or omitting some if their sizes differ, so copies of a profile never straddle a fold.
    They arrive in random order, or a paired design would keep its signal: each patient's "before" would get
    another's "before".
    """
    group = group_codes(n_samples, groups)
    first, label = first_rows(group), np.zeros(n_samples, dtype=np.intp) if within is None else codes(within)
    stratum = label[first]
    donor = np.empty(len(first), dtype=np.intp)
    donor[np.argsort(stratum, kind="stable")] = np.lexsort((rng.random(len(first)), stratum))

    members, size = np.argsort(group, kind="stable"), np.bincount(group)
    start = np.cumsum(size) - size
    place = np.argsort(members) - start[group]
    place[np.lexsort((label, group))] = place[np.lexsort((rng.random(n_samples), label, group))]
    return members[start[donor[group]] + place % size[donor[group]]]


def reaching(observed: float, null: Floats) -> Mask:
    """Which null values are as high as the observed one, rounding error aside."""
    return null >= observed - 1e-9 * abs(observed)


def p_value(observed: float, null: Floats) -> float:
    """(b + 1)/(B + 1), where b of the B null values reach the observed one.

    >>> p_value(0.7, np.array([0.1, 0.7, 0.3]))
    0.5
    """
    if np.isnan(observed):
        return 1.0
    return float((reaching(observed, null).sum() + 1) / (len(null) + 1))


@dataclass(frozen=True, eq=False)
class Test:
    """An observed score among its values by chance: under shuffling, or with random genes."""

    __test__ = False

    observed: float
    null: Floats
    p: float

    @classmethod
    def of(cls, observed: float, null: ArrayLike, least_p: float = 0.0, patience: int = 0) -> Self:
        """The test from all the tries; or, after Besag and Clifford, up to the one that exhausts `patience`.

        >>> Test.of(0.6, np.linspace(-0.5, 0.5, 99)).p, Test.of(0.6, [0.1, 0.7, 0.2, 0.8, 0.9], patience=2).p
        (0.01, 0.5)
        """
        values = np.asarray(null, dtype=np.float64)
        hits = reaching(observed, values).nonzero()[0]
        p = patience / (hits[patience - 1] + 1) if 0 < patience <= len(hits) else p_value(observed, values)
        return cls(observed, values, max(float(p), least_p))


def chance_level(null: Floats) -> Estimate:
    """The mean of a null distribution, with the range that holds its central 95%."""
    known = null[~np.isnan(null)]
    if not len(known):
        return Estimate(np.nan)
    return Estimate(float(known.mean()), *np.quantile(known, [0.025, 0.975]).tolist())
