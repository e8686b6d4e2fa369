"""Ridge regression on every feature, from a Gram matrix that responses on the same samples can share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices
from chemosense.methods.base import LinearPath
from chemosense.methods.correlation import CorrelationRanked
from chemosense.methods.ranking import best_first
from chemosense.methods.standardising import Standardiser

PENALTIES = np.logspace(2, -3, 21)
"""In units of a training sample's mean squared distance from the centre. Ties go to the heavier penalty."""

_BLOCK = 1024
_RESPONSES_AT_ONCE = 64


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


class GeneRidge(CorrelationRanked):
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

    def fit_path(self, X: Floats, y: Floats, sizes: Indices, groups: Indices | None = None) -> RidgePath:
        """Fit on the first N columns of X for each N in `sizes`. The penalty ignores groups."""
        standardiser = Standardiser.of(X[:, : sizes[-1]])
        Z = standardiser(X[:, : sizes[-1]])
        coefficients, penalties = np.zeros((len(sizes), sizes[-1])), np.empty(len(sizes))
        for k, (size, spectrum) in enumerate(zip(sizes, _spectra(Z, sizes), strict=True)):
            duals, (penalties[k],) = _ridges(*spectrum, y[None])
            coefficients[k, :size] = duals[0] @ Z[:, :size]
        return RidgePath(standardiser.centre, coefficients * standardiser.weights, float(y.mean()), penalties)

    def responses_at_once(self, *, selecting: bool) -> int:
        """On every gene, a further response costs next to nothing."""
        return 1 if selecting else 10_000

    def scores_together(self, X: Floats, Y: Floats, new: Floats, size: int) -> Floats:
        """The responses share the z-scores and the eigenvectors, which are nearly all of the work."""
        standardiser = Standardiser.of(X)
        Z = standardiser(X)
        (spectrum,) = _spectra(Z, [X.shape[1]])
        parts = np.split(Y, range(_RESPONSES_AT_ONCE, len(Y), _RESPONSES_AT_ONCE))
        duals = np.concatenate([_ridges(*spectrum, part)[0] for part in parts])
        return np.linalg.multi_dot([duals, Z, standardiser(new).T]) + Y.mean(axis=1, keepdims=True)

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
    values, components = _spectrum(gram)
    if not values.sum() > 1e-12 * gram.trace():
        return RidgeFit(np.zeros(len(y)), y.mean(), np.inf)
    (dual,), (penalty,) = _ridges(values, components, y[None])
    return RidgeFit(dual, y.mean() - gram.mean(axis=0) @ dual, float(penalty))


def spread(gram: Floats) -> float:
    """The samples' mean squared distance from their centre."""
    return gram.diagonal().mean() - gram.mean()


def ridge_duals(gram: Floats, responses: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The duals, as responses × penalties × samples, and the diagonal of the map from a response to its dual.

    A dual over that diagonal is the sample's leave-one-out residual.
    """
    return _duals(*_spectrum(gram), responses, penalties)


def least_error(residuals: Floats) -> int:
    """The row of penalties × samples with the least squared error, or the first of those that tie."""
    errors = np.vecdot(residuals, residuals)
    return int(best_first(errors.max() - errors, 1)[0])


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of a Gram matrix, once centred, and the samples' principal components."""
    means = gram.mean(axis=0)
    values, vectors = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    values = np.maximum(values, 0.0)
    return values, vectors * np.sqrt(values)


def _spectra(Z: Floats, sizes: Iterable[int]) -> Iterator[tuple[Floats, Floats]]:
    """The same for the first N columns of centred Z, for each N: from ZᵀZ or ZZᵀ, whichever is smaller."""
    gram, summed = np.zeros((len(Z), len(Z))), 0
    for size in sizes:
        if size < len(Z):
            values, vectors = np.linalg.eigh(Z[:, :size].T @ Z[:, :size])
            yield values, Z[:, :size] @ vectors
        else:
            gram += Z[:, summed:size] @ Z[:, summed:size].T
            summed = size
            yield _spectrum(gram)


def _duals(values: Floats, components: Floats, responses: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    n, centred = len(components), responses - responses.mean(axis=1, keepdims=True)
    inverses = 1 / (values + penalties[:, None])
    shrunk = ((centred @ components)[:, None] * inverses).reshape(-1, len(values))
    residuals = centred[:, None] - (shrunk @ components.T).reshape(len(responses), -1, n)
    # The intercept is not penalised, and adds 1/n to each leverage.
    leverages = 1 / n + inverses @ (components**2).T
    return residuals / penalties[:, None], (1 - leverages) / penalties[:, None]


def _ridges(values: Floats, components: Floats, responses: Floats) -> tuple[Floats, Floats]:
    """For each response, the duals at the penalty of least leave-one-out error, and that penalty."""
    if not values.sum() > 0:
        return np.zeros(responses.shape), np.full(len(responses), np.inf)
    penalties = PENALTIES * values.sum() / len(components)
    duals, diagonal = _duals(values, components, responses, penalties)
    best = [least_error(residuals) for residuals in duals / diagonal]
    chosen = duals[np.arange(len(responses)), best]
    return chosen - chosen.mean(axis=1, keepdims=True), penalties[best]
