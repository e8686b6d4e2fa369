"""Each feature's mean and spread in two classes, and the statistics that compare the classes."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices, Mask
from chemosense.errors import InputError
from chemosense.methods.base import two_classes

MAX_SEPARATION = 1e3
"""The most spreads by which two class means can differ.

A feature that is constant within each class but differs between them would have infinite merit. Capped, it
still ranks first and outvotes the others, and their merits are not lost to rounding beside it.
"""

CANCELLED = 1e-4
"""Removing rows that held all but this share of a sum of squares leaves too few good digits in it."""

_EQUAL = 1e-12
"""Class means this few spreads apart differ only by the order in which they were summed."""

_QUICKER_AFRESH = 8
"""Adding up this many rows again costs less than removing the others and mending what has cancelled."""


class Moments(NamedTuple):
    """The moments of classes 0 and 1.

    Means are measured from `origin`, one of the samples, so that a large offset costs no precision and a
    constant feature has means and squares of exactly zero.
    """

    origin: Floats
    counts: Floats
    means: Floats
    squares: Floats
    """Classes × features, like `means`: the sum of squared deviations from the class mean."""


def labelled_samples(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """A caller's X and y as the kernels need them: finite C-ordered floats, and classes as 0.0 and 1.0."""
    values, labels = np.ascontiguousarray(X, dtype=np.float64), np.asarray(y)
    if values.ndim != 2 or values.size == 0 or labels.shape != (len(values),):
        raise InputError(
            f"X must be samples × features and y must have one label for each sample, "
            f"but their shapes are {values.shape} and {labels.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError("X has missing or infinite values. Impute them, or drop those features.")
    return values, two_classes(labels)[1]


@njit(cache=True, error_model="numpy")
def _welford(mean: float, squares: float, x: float, count: float, sign: float) -> tuple[float, float]:
    """Add (sign 1) or remove (sign −1) one value, leaving `count` of them."""
    deviation = sign * (x - mean)
    mean += deviation * (1 / count)
    return mean, squares + deviation * (x - mean)


@njit(cache=True, error_model="numpy")
def _update(moments: Moments, X: Floats, rows: Indices, label: int, sign: float) -> None:
    """Add or remove some rows of one class: the first few singly, and then four to a pass."""
    origin, means, squares, count = (
        moments.origin,
        moments.means[label],
        moments.squares[label],
        moments.counts[label],
    )
    n_single = len(rows) % 4
    if len(rows) and not (count or n_single):
        for j in range(len(origin)):
            means[j] = X[rows[0], j] - origin[j]  # Any start would do, but a near one costs no digits.
    for row in rows[:n_single]:
        count += sign
        for j in range(len(origin)):
            means[j], squares[j] = _welford(means[j], squares[j], X[row, j] - origin[j], count, sign)
    for i in range(n_single, len(rows), 4):
        count += 4 * sign
        x0, x1, x2, x3, step = X[rows[i]], X[rows[i + 1]], X[rows[i + 2]], X[rows[i + 3]], 1 / count
        for j in range(len(origin)):
            start, mean = origin[j], means[j]
            d0, d1, d2, d3 = (
                x0[j] - start - mean,
                x1[j] - start - mean,
                x2[j] - start - mean,
                x3[j] - start - mean,
            )
            total = sign * ((d0 + d1) + (d2 + d3))
            means[j] = mean + total * step
            squares[j] += sign * ((d0 * d0 + d1 * d1) + (d2 * d2 + d3 * d3)) - total * total * step
    moments.counts[label] = count


@njit(cache=True)
def _members(rows: Indices, y: Floats, label: int, held: Mask) -> tuple[Indices, Indices]:
    """The rows of one class that are held out, and those that are not."""
    members, n_out, n_kept = np.empty((2, len(y)), np.intp), 0, 0
    for i in range(len(y)):
        members[0, n_out] = members[1, n_kept] = rows[i]
        n_out += (y[i] == label) & held[i]
        n_kept += (y[i] == label) & ~held[i]
    return members[0][:n_out], members[1][:n_kept]


def class_moments(X: Floats, y: Floats) -> Moments:
    """The moments of X (samples × features) in the classes y = 0 and y = 1, in one pass."""
    return moments_of_rows(X, np.arange(len(y)), y)


@njit(cache=True)
def moments_of_rows(X: Floats, rows: Indices, y: Floats) -> Moments:
    """The same for `X[rows]`."""
    shape, none = (2, X.shape[1]), np.zeros(len(y), np.bool_)
    moments = Moments(X[rows[0]].copy(), np.zeros(2), np.zeros(shape), np.zeros(shape))
    for label in range(2):
        _update(moments, X, _members(rows, y, label, none)[1], label, 1.0)
    return moments


@njit(cache=True, error_model="numpy")
def hold_out(whole: Moments, X: Floats, rows: Indices, y: Floats, held: Mask) -> Moments:
    """The moments without the samples that are held, at a cost that grows only with their number."""
    rest = Moments(whole.origin, np.empty(2), np.empty(whole.means.shape), np.empty(whole.means.shape))
    for label in range(2):
        out, kept = _members(rows, y, label, held)
        n_out = len(out)
        afresh = n_out > 0 and len(kept) <= _QUICKER_AFRESH
        share = 0.0 if afresh else 1.0
        means, squares = rest.means[label], rest.squares[label]
        whole_means, whole_squares = whole.means[label], whole.squares[label]
        rest.counts[label] = share * whole.counts[label]
        for j in range(len(means)):
            means[j], squares[j] = share * whole_means[j], share * whole_squares[j]
        _update(rest, X, kept if afresh else out, label, 1.0 if afresh else -1.0)
        n_cancelled = 0
        for j in range(len(means) if n_out and not afresh else 0):
            n_cancelled += squares[j] < CANCELLED * whole_squares[j]
        for j in range(len(means) if n_cancelled else 0):
            if squares[j] < CANCELLED * whole_squares[j]:
                # Typically a gene that is at the floor in every line but the one held out: start again.
                means[j] = squares[j] = count = 0.0
                for row in kept:
                    count += 1
                    x = X[row, j] - rest.origin[j]
                    means[j], squares[j] = _welford(means[j], squares[j], x, count, 1.0)
    return rest


@njit(cache=True, error_model="numpy")
def _separation(difference: float, spread: float) -> float:
    spread = max(spread, abs(difference) * (1 / MAX_SEPARATION))
    return difference / spread if abs(difference) > _EQUAL * spread else 0.0


@njit(cache=True, error_model="numpy")
def signal_to_noise(moments: Moments) -> Floats:
    """(μ1 − μ0)/(σ1 + σ0) for each feature, with sample SDs. A class of one sample has an SD of zero."""
    _, counts, means, squares = moments
    per_df0, per_df1 = 1 / max(counts[0] - 1, 1.0), 1 / max(counts[1] - 1, 1.0)
    ratios = np.empty(means.shape[1])
    for j in range(len(ratios)):
        spread = np.sqrt(squares[0, j] * per_df0) + np.sqrt(squares[1, j] * per_df1)
        ratios[j] = _separation(means[1, j] - means[0, j], spread)
    return ratios


@njit(cache=True, error_model="numpy")
def effect_size(moments: Moments) -> Floats:
    """(μ1 − μ0)/s for each feature, where s² is the variance pooled over n − 2 degrees of freedom."""
    _, counts, means, squares = moments
    per_df = 1 / max(counts[0] + counts[1] - 2, 1.0)
    effects = np.empty(means.shape[1])
    for j in range(len(effects)):
        spread = np.sqrt((squares[0, j] + squares[1, j]) * per_df)
        effects[j] = _separation(means[1, j] - means[0, j], spread)
    return effects


@njit(cache=True, error_model="numpy")
def effective_size(counts: Floats) -> float:
    """1/(1/n0 + 1/n1). Times the squared difference of the means, it is the sum of squares between them."""
    return counts[0] * counts[1] / (counts[0] + counts[1])
