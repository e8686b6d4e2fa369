"""Principal-component regression on the features most correlated with the response (Mariadason 2003)."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numba import njit

from chemosense.arrays import Floats, Indices
from chemosense.methods.base import LinearPath
from chemosense.methods.correlation import ROUNDING, CorrelationRanked
from chemosense.methods.spectral import solve_along_blocks, solve_along_sums

NEGLIGIBLE = 1e-7
"""A component is rounding noise if its standard deviation is below this share of the first one's."""

TIED = 1e-9
"""Components are tied if their standard deviations differ by less than this share of either."""


@dataclass(frozen=True)
class PCRPath(LinearPath):
    """With, for each N, the share of the features' variance, after any scaling, that the components hold."""

    explained_variance: Floats


class ScreenedPCR(CorrelationRanked):
    """Regress on the leading principal components of the features most correlated with the response.

    Parameters
    ----------
    n_features : int or None, default 50
        How many features to keep, by the size of Pearson's r. None keeps them all.
    n_components : int, default 10
        How many components to regress on, or all that the features have if that is fewer. Components whose
        variance ties with the last one's are kept too, since nothing in the data chooses between them.
    scale : bool, default True
        Whether to standardise the features. If not, they are only centred.

    Attributes
    ----------
    ranking_ : array of int
        The columns that were kept, best first.
    model_ : PCRPath
        The coefficients, and the share of variance that the components hold.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(60, 500))
    >>> y = X[:, 7] - X[:, 300]
    >>> model = ScreenedPCR(n_features=5, n_components=5).fit(X[:50], y[:50])
    >>> sorted(model.ranking_[:2].tolist())
    [7, 300]
    >>> round(model.score(X[50:], y[50:]), 6)
    1.0
    """

    def __init__(self, n_features: int | None = 50, n_components: int = 10, scale: bool = True) -> None:
        self.n_features = n_features
        self.n_components = n_components
        self.scale = scale

    def check_parameters(self) -> None:
        """Raise ValueError for a constructor argument that the method cannot use."""
        super().check_parameters()
        if not (isinstance(self.n_components, Integral) and self.n_components > 0):
            raise ValueError(f"n_components must be a positive whole number, not {self.n_components!r}.")
        if not isinstance(self.scale, bool | np.bool_):
            raise ValueError(f"scale must be True or False, not {self.scale!r}.")

    def fit_path(self, X: Floats, y: Floats, sizes: Indices, groups: Indices | None = None) -> PCRPath:
        """Fit on the first N columns of X for each N in `sizes`. Nothing is tuned, so groups play no part."""
        Z, centre, weights, squares = _standardise(X, sizes[-1], bool(self.scale))
        mean = float(y.sum()) / len(y)
        coefficients, held = _regress(Z, y - mean, sizes, int(self.n_components))
        coefficients *= weights
        return PCRPath(centre, coefficients, mean, np.minimum(held / squares[sizes - 1], 1.0))


@njit(cache=True, error_model="numpy")
def _standardise(X: Floats, stop: int, scale: bool) -> tuple[Floats, Floats, Floats, Floats]:
    """Z = (X − centre) × weights for `stop` columns; the centre, the weights, and Z's running sum of squares.

    A constant column has no weight.
    """
    n = len(X)
    Z, centre, squares, weights = np.empty((n, stop)), np.zeros(stop), np.zeros(stop), np.empty(stop)
    # Centring in two steps leaves columns that sum to zero whatever their offset.
    for i in range(n):
        for j in range(stop):
            Z[i, j] = X[i, j] - X[0, j]
            centre[j] += Z[i, j]
    for j in range(stop):
        centre[j] /= n
    for i in range(n):
        for j in range(stop):
            Z[i, j] -= centre[j]
            squares[j] += Z[i, j] * Z[i, j]
    # A factor common to all columns changes no prediction, and keeps the Gram matrix clear of overflow.
    widest, total = 0.0, 1e-300
    for j in range(stop):
        widest = max(widest, np.sqrt(squares[j] / n))
    for j in range(stop):
        deviation = np.sqrt(squares[j] / n)
        weights[j] = 1 / (deviation if scale else widest) if deviation > ROUNDING * abs(X[0, j]) else 0.0
        total += squares[j] * weights[j] * weights[j]
        centre[j], squares[j] = X[0, j] + centre[j], total
    for i in range(n):
        for j in range(stop):
            Z[i, j] *= weights[j]
    return Z, centre, weights, squares


def _regress(Z: Floats, y: Floats, sizes: Indices, n_components: int) -> tuple[Floats, Floats]:
    """For each N, the coefficients of centred y on Z[:, :N], and the sum of squares that the components hold.

    ZᵀZ and ZZᵀ have the same eigenvalues but for zeros, so each N takes the smaller of the two.
    """
    rank, narrow = min(n_components, len(Z) - 1), sizes.searchsorted(len(Z))
    if narrow == len(sizes):
        coefficients, held = solve_along_blocks(Z.T @ Z, y @ Z, sizes, rank)
    else:
        solutions, held = solve_along_sums(np.ascontiguousarray(Z.T), y, sizes[narrow:], max(rank, 1))
        coefficients = solutions @ Z
        if len(sizes) > 1:
            coefficients[np.arange(Z.shape[1]) >= sizes[narrow:, None]] = 0.0
        if narrow:
            first, first_held = _regress(Z[:, : sizes[narrow - 1]], y, sizes[:narrow], n_components)
            coefficients = np.concatenate([np.zeros((narrow, Z.shape[1])), coefficients])
            coefficients[:narrow, : first.shape[1]], held = first, np.concatenate([first_held, held])
    for i in np.isnan(held).nonzero()[0]:
        coefficients[i, : sizes[i]], held[i] = _regress_by_svd(Z[:, : sizes[i]], y, n_components)
    return coefficients, held


def _regress_by_svd(Z: Floats, y: Floats, n_components: int) -> tuple[Floats, float]:
    """The regression for one N whose leading components are tied, close or missing, and so need an SVD."""
    left, singular, right = np.linalg.svd(Z, full_matrices=False)
    last = singular[:n_components][-1]
    kept = (singular >= last * (1 - TIED)) & (singular > NEGLIGIBLE * singular[0])
    return (y @ left[:, kept] / singular[kept]) @ right[kept], singular[kept] @ singular[kept]
