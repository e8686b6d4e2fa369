"""From features to kernels: scaling, the linear kernel and its weights, and running squared distances."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from chemosense.arrays import Floats, Indices, Mask
from chemosense.methods.gathering import copy_block, extremes

SCALINGS = ("range", "standard", "none")
BLOCK = 512
"""Features are scaled in blocks that stay in the processor's cache, so that X is never copied whole."""
FURTHEST = 100.0
"""Training values this many of their ranges from the origin of a shared kernel cost it four digits."""


class Scaling(NamedTuple):
    """A feature is scaled as (value − origin) × factor. A constant feature has a factor of zero.

    The origin is the minimum over the samples. A shift changes neither a distance nor an SVM's weights,
    and this one keeps a large offset from swamping the digits that matter.
    """

    origin: Floats
    factor: Floats

    def apply(self, X: Floats) -> Floats:
        """The first columns of X, scaled."""
        return _scaled(X, np.arange(len(X)), self.origin, self.factor, 0)


def fit_scaling(X: Floats, kind: str, stop: int) -> Scaling:
    """Scale each of the first `stop` features by its range, by its population SD, or not at all."""
    low, high = extremes(X, np.arange(len(X)), stop)
    factor = _factors(low, high, kind == "range")
    if kind == "standard":
        for start in range(0, stop, BLOCK):
            block = slice(start, min(start + BLOCK, stop))
            np.divide(1.0, (X[:, block] - low[block]).std(axis=0), out=factor[block], where=factor[block] > 0)
    return Scaling(low, factor)


@njit(cache=True, error_model="numpy")
def _factors(low: Floats, high: Floats, by_range: bool) -> Floats:
    factor = np.empty(len(low))
    for j in range(len(low)):
        # A range of a few rounding errors is not stretched into a signal.
        varies = high[j] - low[j] > 1e-15 * abs(low[j]) + 1e-150
        factor[j] = (1 / (high[j] - low[j]) if by_range else 1.0) if varies else 0.0
    return factor


@njit(cache=True)
def _scaled(X: Floats, rows: Indices, origin: Floats, factor: Floats, start: int) -> Floats:
    block = np.empty((len(rows), len(origin)))
    for i in range(len(rows)):
        values = X[rows[i], start:]
        for feature in range(len(origin)):
            block[i, feature] = (values[feature] - origin[feature]) * factor[feature]
    return block


def linear_kernel(X: Floats, rows: Indices, scaling: Scaling) -> Floats:
    """The inner products of some rows, scaled."""
    kernel, width = np.zeros((len(rows), len(rows))), max(BLOCK, 2 * len(rows))
    for start in range(0, X.shape[1], width):
        part = slice(start, start + width)
        block = _scaled(X, rows, scaling.origin[part], scaling.factor[part], start)
        kernel += block @ block.T
    return kernel


class RangeKernel(NamedTuple):
    """The linear kernel of some samples, from which that of any fold follows.

    A fold changes the range of a feature only if it holds out every sample at one of its ends. With a tenth
    of the samples out, that happens to a fifth of the transcripts, and to hardly any marker.
    """

    X: Floats
    rows: Indices
    by_range: bool
    scaling: Scaling
    high: Floats
    at_ends: Floats
    kernel: Floats

    @classmethod
    def of(cls, X: Floats, rows: Indices, kind: str) -> Self | None:
        """For features that are scaled by their range or not at all; None if there is a gap."""
        low, high = extremes(X, rows, X.shape[1])
        scaling = Scaling(low, _factors(low, high, kind == "range"))
        kernel = linear_kernel(X, rows, scaling)
        whole = cls(X, rows, kind == "range", scaling, high, _at_ends(X, rows, low, high), kernel)
        return whole if np.isfinite(kernel.trace()) else None

    def without(self, held: Mask) -> tuple[Scaling, Floats] | None:
        """The scaling and the kernel of the other samples; None if they lie too far from the origin."""
        (origin, factor), kept = self.scaling, np.flatnonzero(~held)
        lost = _at_ends(self.X, self.rows[held], origin, self.high) == self.at_ends
        changed, factor = np.flatnonzero(lost[0] | lost[1]), factor.copy()
        kernel, width = self.kernel[kept].take(kept, axis=1), max(BLOCK, 2 * len(kept))
        for start in range(0, len(changed), width):
            block = _stretch(
                self.X, self.rows[kept], changed[start : start + width], origin, factor, self.by_range
            )
            if not len(block):
                return None
            kernel += block @ block.T
        return Scaling(origin, factor), kernel


@njit(cache=True)
def _at_ends(X: Floats, rows: Indices, low: Floats, high: Floats) -> Floats:
    """2 × features: how many of the rows have the low value, and the high."""
    counts = np.zeros((2, len(low)))
    for row in rows:
        for j in range(len(low)):
            counts[0, j] += X[row, j] == low[j]
            counts[1, j] += X[row, j] == high[j]
    return counts


@njit(cache=True, error_model="numpy")
def _stretch(
    X: Floats, rows: Indices, columns: Indices, origin: Floats, factor: Floats, by_range: bool
) -> Floats:
    """Set `factor` for some columns from these rows, and return the block whose square the kernel gains.

    A column that is now constant keeps its old share, which adds one number to every product, and changes
    no SVM. The block is empty if any column lies too far from its origin.
    """
    block, every = np.empty((len(rows), len(columns))), np.arange(len(rows))
    copy_block(X, rows, columns, block)
    low, high = extremes(block, every, len(columns))
    new, gain, start = _factors(low, high, by_range), np.empty(len(columns)), np.empty(len(columns))
    for k in range(len(columns)):
        start[k] = origin[columns[k]]
        if low[k] - start[k] > FURTHEST * (high[k] - low[k]) > 0:
            return block[:0]
        gain[k] = np.sqrt(max(new[k] ** 2 - factor[columns[k]] ** 2, 0.0))
        factor[columns[k]] = new[k]
    return _scaled(block, every, start, gain, 0)


@njit(cache=True)
def linear_weights(X: Floats, rows: Indices, origin: Floats, factor: Floats, dual: Floats) -> Floats:
    """The weight of each scaled feature.

    Unlike BLAS, this sums every feature in the same order, so identical features get identical weights.
    """
    weights = np.zeros(len(origin))
    for i in range(len(dual)):
        multiplier, row = dual[i], rows[i]
        for feature in range(len(origin) if multiplier else 0):
            weights[feature] += multiplier * ((X[row, feature] - origin[feature]) * factor[feature])
    return weights


def running_distances(left: Floats, right: Floats, sizes: Indices) -> Iterator[Floats]:
    """Squared distances from the rows of `left` to those of `right`, over the first N columns for each N.

    One array is updated and yielded each time.

    >>> points = np.array([[0.0, 0.0], [3.0, 4.0]])
    >>> [float(distances[0, 1]) for distances in running_distances(points, points, np.array([1, 2]))]
    [9.0, 25.0]
    """
    distances = np.zeros((len(left), len(right)))
    done = 0
    for size in sizes:
        a, b = left[:, done:size], right[:, done:size]
        products = a @ b.T
        squares = (products.diagonal().copy(),) * 2 if left is right else (np.vecdot(a, a), np.vecdot(b, b))
        _add_distances(distances, squares[0], squares[1], products)
        done = size
        yield distances


@njit(cache=True)
def _add_distances(distances: Floats, left_squares: Floats, right_squares: Floats, products: Floats) -> None:
    for a in range(len(left_squares)):
        own = left_squares[a]
        for b in range(len(right_squares)):
            distances[a, b] += max(own + right_squares[b] - 2 * products[a, b], 0.0)
