"""Ridge regression on every feature, from a Gram matrix that responses on the same samples can share."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices
from chemosense.methods.base import LinearPath, PathRegressor
from chemosense.methods.correlation import pearson
from chemosense.methods.ranking import best_first
from chemosense.methods.standardising import Standardiser

PENALTIES = np.logspace(2, -3, 21)
"""In units of a training sample's mean squared distance from the centre. Ties go to the heavier penalty."""

_BLOCK = 1024


class RidgeFit(NamedTuple):
    """A weight for each training sample, the intercept, and the penalty, as scikit-learn's `alpha`."""

    dual: Floats
    intercept: float
    penalty: float

    def predict(self, products: Floats) -> Floats:
        """From the inner products of new × training samples."""
        return products @ self.dual + self.intercept


@dataclass(frozen=True)
class RidgePath(LinearPath):
    """With the penalty that was chosen for each N."""

    penalties: Floats


class GeneRidge(PathRegressor):
    """Ridge regression on z-scored genes, with the best of 21 penalties by leave-one-out.

    Parameters
    ----------
    n_features : int or None, default None
        None uses every gene; a number keeps that many, by the size of Pearson's r.

    Attributes
    ----------
    coef_ : array of shape (features,)
        The change in response for one unit of each gene as it was given, in the order of the columns.
    intercept_ : float
    alpha_ : float
        The penalty, as scikit-learn's `Ridge` would take it on the z-scored genes.

    Examples
    --------
    >>> x = np.arange(6.0)[:, None]
    >>> GeneRidge().fit(x, 2 * x[:, 0] + 1).coef_.round(2)
    array([2.])
    """

    def __init__(self, n_features: int | None = None) -> None:
        self.n_features = n_features

    def merit(self, X: Floats, y: Floats) -> Floats:
        """The size of each feature's correlation with the response."""
        return np.abs(pearson(X, y))

    def fit_path(self, X: Floats, y: Floats, sizes: Indices, groups: Indices | None = None) -> RidgePath:
        """Fit on the first N columns of X for each N in `sizes`. The penalty ignores groups."""
        standardiser = Standardiser.of(X[:, : sizes[-1]])
        Z, gram = standardiser(X[:, : sizes[-1]]), np.zeros((len(y), len(y)))
        coefficients, penalties = np.zeros((len(sizes), sizes[-1])), np.empty(len(sizes))
        for k, (start, stop) in enumerate(pairwise([0, *sizes])):
            gram += Z[:, start:stop] @ Z[:, start:stop].T
            dual, _, penalties[k] = ridge(gram, y)
            coefficients[k, :stop] = dual @ Z[:, :stop]
        return RidgePath(standardiser.centre, coefficients * standardiser.weights, float(y.mean()), penalties)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on X, which is samples × genes."""
        model = cast(RidgePath, super().fit(X, y).model_)
        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[self.ranking_] = model.coefficients[0]
        self.intercept_ = float(model.mean_response - model.centre @ model.coefficients[0])
        self.alpha_ = float(model.penalties[0])
        return self


def standardised_gram(training: Floats, new: Floats) -> Floats:
    """Inner products among the training rows and then the new rows, z-scored by the training rows alone.

    A missing value counts as its feature's training mean, and a feature that is constant there is ignored.
    """
    gram = np.zeros((len(training) + len(new),) * 2)
    for start in range(0, training.shape[1], _BLOCK):
        block = np.concatenate([part[:, start : start + _BLOCK] for part in (training, new)])
        block = Standardiser.of(block[: len(training)])(block)
        gram += block @ block.T
    return gram


def ridge(gram: Floats, y: Floats) -> RidgeFit:
    """Fit on the training samples' inner products, with the penalty of least leave-one-out squared error."""
    if not spread(gram) > 1e-12 * gram.diagonal().mean():
        return RidgeFit(np.zeros(len(y)), y.mean(), np.inf)
    penalties = PENALTIES * spread(gram)
    (duals,), diagonal = ridge_duals(gram, y[None], penalties)
    best = least_error(duals / diagonal)
    dual = duals[best] - duals[best].mean()
    return RidgeFit(dual, y.mean() - gram.mean(axis=0) @ dual, float(penalties[best]))


def spread(gram: Floats) -> float:
    """The samples' mean squared distance from their centre."""
    return gram.diagonal().mean() - gram.mean()


def ridge_duals(gram: Floats, responses: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The duals, as responses × penalties × samples, and the diagonal of the map from a response to its dual.

    A dual over that diagonal is the sample's leave-one-out residual.
    """
    n, means = len(gram), gram.mean(axis=0)
    values, vectors = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    inverses = 1 / (values + penalties[:, None])
    rotated = ((responses - responses.mean(axis=1, keepdims=True)) @ vectors)[:, None] * inverses
    duals = (rotated.reshape(-1, n) @ vectors.T).reshape(rotated.shape)
    # The intercept is not penalised, which takes its 1/n out of each leverage.
    return duals, inverses @ (vectors**2).T - 1 / (n * penalties[:, None])


def least_error(residuals: Floats) -> int:
    """The row of penalties × samples with the least squared error, or the first of those that tie."""
    errors = (residuals**2).mean(axis=1)
    return int(best_first(errors.max() - errors, 1)[0])
