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
            if not np.isnan(X[i, j]):
                origin[j] = X[i, j]
                break
    for i in range(n):
        for j in range(p):
            shift[j] += 0.0 if np.isnan(X[i, j]) else X[i, j] - origin[j]
            known[j] += not np.isnan(X[i, j])
    shift /= np.maximum(known, 1.0)
    for i in range(n):
        for j in range(p):
            squares[j] += 0.0 if np.isnan(X[i, j]) else (X[i, j] - origin[j] - shift[j]) ** 2
    return origin + shift, np.where(squares > 0, 1 / np.sqrt(squares / n), 0.0)


@njit(cache=True)
def _weigh(Z: Floats, weights: Floats) -> None:
    for i in range(len(Z)):
        for j in range(len(weights)):
            z = Z[i, j] * weights[j]
            Z[i, j] = 0.0 if np.isnan(z) else z
