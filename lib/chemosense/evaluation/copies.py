"""Finding samples that are near-copies of each other, so that they can share a fold."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage
from scipy.linalg import orth
from scipy.spatial.distance import squareform

from chemosense.arrays import Floats, Indices, Mask
from chemosense.evaluation.folds import codes, first_rows, group_codes
from chemosense.evaluation.paths import column_means

LEAST_CORRELATION = 0.70
MOST_COPIES = 6
"""More samples than this that are alike, but not identical, are taken for a tissue or a batch."""

_WITHIN_A_TISSUE = 0.5
_APART = 1.5
_N_PARTS = 4
_FEWEST_GENES = 20
_IDENTICAL = 1e-9


def with_copies(X: ArrayLike, groups: ArrayLike | None = None) -> tuple[Indices, list[tuple[int, int]]]:
    """Each sample's group as a number, with near-copies joined; and the pairs of rows that this joined.

    Near-copies are a few profiles that, with each gene centred, correlate at 0.70 or more. Lines of one
    tissue can do that too, and so can any samples over a few genes. So what a large cluster has in common is
    set aside, and copies must stand apart: in 1 − r the next cluster is half as far again, and in each
    quarter of the genes no other sample is as near. Under 20 genes, no copies are sought.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 200))
    >>> with_copies(X[[0, 1, 2, 3, 4, 1]], groups=list("aabcde"))
    (array([0, 0, 1, 2, 3, 0]), [(1, 5)])
    """
    values = np.asarray(X, dtype=np.float64)
    group = group_codes(len(values), groups)
    joined, pairs = DisjointSet(range(group.max() + 1)), []
    for first, *others in sorted(_sets_of_copies(values)):
        pairs += [(first, other) for other in others if joined.merge(group[first], group[other])]
    return codes([joined[k] for k in group]), pairs


def named_with_copies(X: ArrayLike, groups: pd.Series) -> tuple[pd.Series, list[tuple[str, str]]]:
    """The same by name, from each sample's group. Groups that are joined take the name of the first."""
    (group, pairs), names = with_copies(X, groups), groups.index
    return groups.iloc[first_rows(group)[group]].set_axis(names), [(names[a], names[b]) for a, b in pairs]


def _sets_of_copies(X: Floats) -> list[list[int]]:
    X, n = X[:, np.fmax.reduce(X) > np.fmin.reduce(X)], len(X)
    if n < 3 or X.shape[1] < _FEWEST_GENES:
        return []
    most, centred, gaps = min(MOST_COPIES, max(2, n // 3)), X - column_means(X), np.isnan(X)
    tree = _tree(_profiles(centred, np.zeros((n, 0), dtype=bool)), gaps)
    cluster, same = (fcluster(tree, cut, "distance") for cut in (1 - _WITHIN_A_TISSUE, _IDENTICAL))
    # What a tissue or a batch has in common makes strangers alike, and hides copies in other batches.
    crowds = cluster[:, None] == np.flatnonzero(np.bincount(cluster[first_rows(same)]) > most)
    if crowds.size:
        tree = _tree(_profiles(centred, crowds), gaps)

    members = [[row] for row in range(n)]
    next_merge = np.zeros(2 * n - 1)
    next_merge[tree[:, :2].astype(np.intp)] = tree[:, 2:3]
    found = []
    for node, (left, right, height, size) in enumerate(tree[tree[:, 2] <= 1 - LEAST_CORRELATION], n):
        members.append(sorted(members[int(left)] + members[int(right)]))
        if (size <= most or height <= _IDENTICAL) and next_merge[node] > _APART * max(height, _IDENTICAL):
            found.append(members[node])
    for part in np.array_split(centred, _N_PARTS, axis=1):
        found = _nearest(_profiles(part, crowds), found) if found else []
    return found


def _profiles(centred: Floats, crowds: Mask) -> Floats:
    """Rows whose inner products are their correlations, given the mean of each crowd (samples × crowds)."""
    rows, gaps = centred - column_means(centred.T)[:, None], np.isnan(centred)
    rows[gaps] = 0.0
    if crowds.size:
        common = orth(rows.T @ crowds / np.maximum(~gaps.T @ crowds.astype(np.float64), 1))
        for _ in range(5 if gaps.any() else 1):  # With gaps, each pass takes out most of what is left.
            rows -= rows @ common @ common.T
            rows[gaps] = 0.0
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-150)[:, None]
    return rows


def _tree(profiles: Floats, gaps: Mask) -> Floats:
    """Average linkage by 1 − r, over the genes that both samples have."""
    r = profiles @ profiles.T
    if (gappy := gaps.any(axis=0)).any():
        shared = 1 - profiles[:, gappy] ** 2 @ gaps[:, gappy].T
        r /= np.sqrt(np.maximum(shared * shared.T, 0.25))  # A few shared genes are no evidence.
    return linkage(np.maximum(1 - squareform(r, checks=False), 0.0), "average")


def _nearest(profiles: Floats, sets: list[list[int]]) -> list[list[int]]:
    """The sets whose members are more like their first than any other sample is."""
    likeness = profiles[[rows[0] for rows in sets]] @ profiles.T
    pairs = zip(sets, likeness, strict=True)
    return [rows for rows, r in pairs if r[rows].min() > np.delete(r, rows).max() + _IDENTICAL]
