"""Z-scores by the training samples alone, with gaps and constant features."""

from typing import NamedTuple, Self

import numpy as np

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
        # Measured from its lowest value, a constant feature is exactly zero and an offset costs no digits.
        lowest = np.nan_to_num(np.fmin.reduce(training, axis=0))
        centred = training - lowest
        missing = np.isnan(centred)
        centred[missing] = 0.0
        shift = centred.sum(axis=0) / np.maximum(len(training) - missing.sum(axis=0), 1)
        centred -= shift
        centred[missing] = 0.0
        deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(training))
        return cls(lowest + shift, np.divide(1.0, deviation, out=np.zeros(len(shift)), where=deviation > 0))

    def __call__(self, X: Floats) -> Floats:
        """The z-scores of these samples."""
        Z = X - self.centre
        Z *= self.weights
        Z[np.isnan(Z)] = 0.0
        return Z
