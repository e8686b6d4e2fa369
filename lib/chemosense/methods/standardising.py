"""Z-scores by the training samples alone, with gaps and constant features."""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from chemosense.arrays import Floats


class Standardiser(NamedTuple):
    """A missing value counts as its feature's training mean, and a feature that is constant there is zero.

    >>> X = np.array([[1.0, 7], [3, 7]])
    >>> Standardiser.of(X)(np.array([[4.0, 9], [np.nan, 7]]))
    array([[2., 0.],
           [0., 0.]])
    """

    centre: Floats
    weights: Floats

    @classmethod
    def of(cls, training: Floats) -> Self:
        """The mean of each feature, and the inverse of its SD."""
        return cls(*_centres_and_weights(np.ascontiguousarray(training, dtype=np.float64)))

    def __call__(self, X: Floats) -> Floats:
        """The z-scores of these samples."""
        Z = np.subtract(X, self.centre, order="C")
        _weigh(np.atleast_2d(Z), self.weights)
        return Z


@njit(cache=True, error_model="numpy")
def _centres_and_weights(X: Floats) -> tuple[Floats, Floats]:
    n, p = X.shape
    # Measured from one of its values, a constant feature is exactly zero and an offset costs no digits.
    origin, shift, known, squares = np.zeros(p), np.zeros(p), np.zeros(p), np.zeros(p)
    for j in range(p):
        for i in range(n):
            if X[i, j] == X[i, j]:
                origin[j] = X[i, j]
                break
    for i in range(n):
        for j in range(p):
            shift[j] += X[i, j] - origin[j] if X[i, j] == X[i, j] else 0.0
            known[j] += X[i, j] == X[i, j]
    for j in range(p):
        shift[j] /= max(known[j], 1.0)
    for i in range(n):
        for j in range(p):
            deviation = X[i, j] - origin[j] - shift[j]
            squares[j] += deviation * deviation if X[i, j] == X[i, j] else 0.0
    for j in range(p):
        origin[j] += shift[j]
        squares[j] = 1 / np.sqrt(squares[j] / n) if squares[j] > 0 else 0.0
    return origin, squares


@njit(cache=True)
def _weigh(Z: Floats, weights: Floats) -> None:
    for i in range(len(Z)):
        for j in range(len(weights)):
            z = Z[i, j] * weights[j]
            Z[i, j] = 0.0 if np.isnan(z) else z
