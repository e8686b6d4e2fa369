"""Pearson's correlation of every feature with a response."""

from functools import partial

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices, Mask
from chemosense.methods.base import Downdate, PathRegressor, Remainder
from chemosense.methods.gathering import take_block
from chemosense.methods.moments import CANCELLED

ROUNDING = 1e-14
"""Values whose standard deviation is at most this share of their size are constant but for rounding."""


def pearson(X: ArrayLike, y: ArrayLike) -> Floats:
    """The correlation of each column of X with y.

    Parameters
    ----------
    X : array, samples × features
        Read once, and not copied if it is C-ordered float64.
    y : array, one value for each sample

    Returns
    -------
    array, one value for each feature
        Signed r. It is 0 where the column or y is constant, and NaN where either holds a NaN.

    Examples
    --------
    >>> pearson([[1, 9, 5], [2, 8, 5], [3, 4, 5]], [10, 20, 30]).round(3)
    array([ 1.   , -0.945,  0.   ])
    """
    X, y = np.ascontiguousarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
    if X.ndim != 2 or y.shape != X.shape[:1] or not len(y):
        raise ValueError(
            f"X must have one row for each value of y, but their shapes are {X.shape} and {y.shape}."
        )
    return _correlations(_sums(X, np.arange(len(y)), _direction(np.ascontiguousarray(y)), X[0]), X[0], len(y))


class CorrelationRanked(PathRegressor):
    """A regression on the features that correlate best with the response."""

    def merit(self, X: Floats, y: Floats) -> Floats:
        """The size of each feature's correlation with the response."""
        return np.abs(pearson(X, y))

    def downdate(self, X: Floats, rows: Indices, y: Floats) -> Downdate | None:
        """From each feature's sum, sum of squares and sum of products with the response."""
        direction = _direction(y)
        whole = _sums(X, rows, direction, X[rows[0]])
        return partial(_remainder, X, rows, direction, whole) if np.isfinite(whole[1].sum()) else None


def _remainder(X: Floats, rows: Indices, direction: Floats, whole: Floats, held: Mask) -> Remainder | None:
    origin, out = X[rows[0]], direction[held]
    n = len(rows) - len(out)
    mean = -out.sum() / n
    spread = 1 - out @ out - n * mean * mean
    if spread < CANCELLED:
        return None
    merit, n_cancelled = _merit_without(whole, _sums(X, rows[held], out, origin), origin, n, mean, spread)
    if n_cancelled:
        # Typically a gene that is at the floor in every line but those held out: start again.
        again = np.isnan(merit).nonzero()[0]
        merit[again] = np.abs(pearson(take_block(X, rows[~held], again)[0], direction[~held]))
    return Remainder(merit)


@njit(cache=True, error_model="numpy")
def _direction(y: Floats) -> Floats:
    """y centred and of length one, or zeros if it is constant."""
    n, mean, squares, direction = len(y), 0.0, 0.0, np.empty(len(y))
    for i in range(n):
        mean += y[i] - y[0]
    for i in range(n):
        direction[i] = y[i] - y[0] - mean / n
        squares += direction[i] * direction[i]
    scale = 0.0 if np.sqrt(squares / n) <= ROUNDING * abs(y[0]) else 1 / np.sqrt(squares)
    for i in range(n):
        direction[i] *= scale
    return direction


@njit(cache=True, error_model="numpy")
def _sums(X: Floats, rows: Indices, direction: Floats, origin: Floats) -> Floats:
    """Over some rows, each column's sum, sum of squares and sum of products with `direction`.

    Measuring from `origin`, one of the samples, takes out any offset, which would swamp the squares.
    """
    n, found = len(rows), np.zeros((3, len(origin)))
    sums, squares, products = found[0], found[1], found[2]
    # Four rows to a pass is twice as fast as one.
    for i in range(0, n - 3, 4):
        x0, x1, x2, x3 = X[rows[i]], X[rows[i + 1]], X[rows[i + 2]], X[rows[i + 3]]
        w0, w1, w2, w3 = direction[i], direction[i + 1], direction[i + 2], direction[i + 3]
        for j in range(len(origin)):
            d0, d1, d2, d3 = x0[j] - origin[j], x1[j] - origin[j], x2[j] - origin[j], x3[j] - origin[j]
            sums[j] += d0 + d1 + d2 + d3
            squares[j] += d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
            products[j] += d0 * w0 + d1 * w1 + d2 * w2 + d3 * w3
    for i in range(n - n % 4, n):
        x0, w0 = X[rows[i]], direction[i]
        for j in range(len(origin)):
            d0 = x0[j] - origin[j]
            sums[j] += d0
            squares[j] += d0 * d0
            products[j] += d0 * w0
    return found


@njit(cache=True, error_model="numpy")
def _r(product: float, spread: float, n: int, level: float) -> float:
    """From a column's product with a direction and its sum of squares about its mean."""
    constant = spread <= n * (ROUNDING * level) ** 2
    return 0.0 if constant else np.minimum(np.maximum(product / np.sqrt(spread), -1.0), 1.0)


@njit(cache=True, error_model="numpy")
def _correlations(sums: Floats, origin: Floats, n: int) -> Floats:
    r = np.empty(len(origin))
    for j in range(len(r)):
        r[j] = _r(sums[2, j], sums[1, j] - sums[0, j] * sums[0, j] / n, n, origin[j])
    return r


@njit(cache=True, error_model="numpy")
def _merit_without(
    whole: Floats, out: Floats, origin: Floats, n: int, mean: float, spread: float
) -> tuple[Floats, int]:
    """The size of each r among the n samples that are left, and how many have cancelled and so are NaN.

    `mean` and `spread` are the direction's mean and sum of squares among those samples.
    """
    merit, n_cancelled, per_sample, per_length = np.empty(len(origin)), 0, 1 / n, 1 / np.sqrt(spread)
    for j in range(len(merit)):
        total = whole[0, j] - out[0, j]
        squares = whole[1, j] - out[1, j] - total * total * per_sample
        r = _r((whole[2, j] - out[2, j] - total * mean) * per_length, squares, n, origin[j])
        cancelled = squares < CANCELLED * whole[1, j]
        merit[j] = np.nan if cancelled else abs(r)
        n_cancelled += cancelled
    return merit, n_cancelled
