"""What the methods share: each supplies a merit for every feature and a fit along the path of N."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chemosense.arrays import Floats, Indices, Mask
from chemosense.methods.gathering import take_block, take_rows
from chemosense.methods.ranking import best_first


class PathModel(Protocol):
    """A method fitted on the best N features, for each N of a path."""

    @property
    def tuning_scores(self) -> Floats | None:
        """For each N, the inner cross-validated score of the setting that won; None if nothing was tuned."""

    def scores(self, X: Floats) -> Floats:
        """Samples × sizes: the predicted response, or a margin that is positive for class 1."""


@dataclass(frozen=True)
class LinearPath:
    """One linear model for each N of a path.

    Attributes
    ----------
    centre : array, one value for each ranked feature
        The training means.
    coefficients : array, sizes × ranked features
        The change in response for one unit of each feature as it was given; zero beyond the best N.
    mean_response : float
        The prediction at `centre`.
    """

    centre: Floats
    coefficients: Floats
    mean_response: float
    tuning_scores = None

    def scores(self, X: Floats) -> Floats:
        """Samples × sizes: the predicted response."""
        return (X[:, : len(self.centre)] - self.centre) @ self.coefficients.T + self.mean_response


class Remainder(NamedTuple):
    """What a method knows of a fold's training samples, once the others are taken out of its sums.

    Attributes
    ----------
    fit : from a ranking and sizes, the model; None if the method must read the ranked features themselves.
    on_all : from some rows of X, their scores on every feature; None if that too needs a ranking.
    """

    merit: Floats
    fit: Callable[[Indices, Indices], PathModel] | None = None
    on_all: Callable[[Indices], Floats] | None = None


Downdate = Callable[[Mask], Remainder | None]
"""From which samples are held out, the remainder; None if that would cost too many digits."""


class PathEstimator(BaseEstimator, ABC):
    """A scikit-learn estimator that ranks its features inside `fit`.

    `fit` validates its input and fits a path of length one. The methods that scikit-learn does not know are
    the fast route, which `evaluate` takes. They validate nothing and leave the estimator unchanged. They
    take finite, C-ordered float64 arrays, with classes as 0.0 and 1.0, both present.
    """

    n_features: int | None
    classifies = False
    univariate = True
    """Whether a feature's merit is the same whatever other features there are."""

    def __init_subclass__(cls, **options: Any) -> None:
        """A subclass with a merit or a fit of its own must not inherit the shortcuts of another."""
        super().__init_subclass__(**options)
        if "merit" in vars(cls) and "downdate" not in vars(cls):
            cls.downdate = PathEstimator.downdate  # type: ignore[method-assign]
        if vars(cls).keys() & {"merit", "fit_path"} and "responses_at_once" not in vars(cls):
            cls.responses_at_once = PathEstimator.responses_at_once  # type: ignore[method-assign]

    @abstractmethod
    def merit(self, X: Floats, y: Floats) -> Floats:
        """A finite score for each feature: larger is better, and a constant feature has zero."""

    @abstractmethod
    def fit_path(self, X: Floats, y: Floats, sizes: Indices, groups: Indices | None = None) -> PathModel:
        """Fit on the first N columns of X for each N in `sizes`.

        Sizes never decrease, may repeat, and lie between 1 and the number of columns. A method that tunes
        itself keeps the rows of one group in one fold.
        """

    def downdate(self, X: Floats, rows: Indices, y: Floats) -> Downdate | None:
        """Sum over `X[rows]` once, so that each fold pays only for the samples that it holds out.

        None if the method has no such sums, or if those rows have a gap.
        """
        return None

    def responses_at_once(self, *, selecting: bool) -> int:
        """How many responses `scores_together` should be given; one if they would share no work."""
        return 1

    def merits(self, X: Floats, Y: Floats) -> Floats:
        """Responses × features: `merit` for each row of Y."""
        return np.array([self.merit(X, y) for y in Y])

    def scores_together(self, X: Floats, Y: Floats, new: Floats, size: int) -> Floats:
        """Responses × new samples: for each row of Y, the scores of a fit on its own best N features."""
        by_feature, scores = np.vstack([X, new]).T.copy(), np.empty((len(Y), len(new)))
        for k, merit in enumerate(self.merits(X, Y)):
            best = by_feature[best_first(merit, size)].T.copy()
            model = self.fit_path(best[: len(X)], Y[k], np.array([size]))
            scores[k] = model.scores(best[len(X) :])[:, 0]
        return scores

    def check_parameters(self) -> None:
        """Raise ValueError for a constructor argument that the method cannot use."""
        if self.n_features is not None and not (
            isinstance(self.n_features, Integral) and self.n_features > 0
        ):
            raise ValueError(f"n_features must be a positive whole number or None, not {self.n_features!r}.")

    def inner_scores(
        self, X: Floats, y: Floats, fold_of: Indices, sizes: Indices, groups: Indices | None = None
    ) -> Floats:
        """Samples × sizes: each row's score with its fold held out and the features ranked again.

        `fold_of` numbers the folds from zero. Every fold leaves both classes in training.
        """
        scores = np.empty((len(y), len(sizes)))
        for fold in range(fold_of.max() + 1):
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            ranking = best_first(self.merit(take_rows(X, train)[0], y[train]), sizes[-1])
            ranked, held_out = (take_block(X, rows, ranking)[0] for rows in (train, test))
            model = self.fit_path(ranked, y[train], sizes, None if groups is None else groups[train])
            scores[test] = model.scores(held_out)
        return scores

    def _rank_and_fit(self, X: Floats, y: Floats) -> Self:
        self.check_parameters()
        size = min(self.n_features or X.shape[1], X.shape[1])
        self.ranking_ = best_first(self.merit(X, y), size)
        self.model_ = self.fit_path(X.take(self.ranking_, axis=1), y, np.array([size]))
        return self

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        return self.model_.scores(values.take(self.ranking_, axis=1))[:, 0]


def two_classes(y: ArrayLike) -> tuple[NDArray[Any], Floats]:
    """The two labels in sorted order, and y as 0.0 for the smaller and 1.0 for the larger."""
    if not (isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype == np.float64 and not (y * y - y).any()):
        check_classification_targets(y)  # It takes longer than many a fit, and 0.0 and 1.0 always pass.
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("Two classes are needed, but y has only one class.")
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported, but y has {len(classes)} classes.")
    return classes, codes.astype(np.float64)


class PathClassifier(ClassifierMixin, PathEstimator):
    """A PathEstimator for two classes. A margin of exactly zero goes to the smaller label."""

    classifies = True

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the features of X (samples × features) and fit on the best `n_features`."""
        values, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        self.classes_, codes = two_classes(labels)
        return self._rank_and_fit(values, codes)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The margin of each sample, positive for `classes_[1]`."""
        return self._scores(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each sample."""
        larger = self._scores(X) > 0
        return self.classes_[larger.astype(np.intp)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class PathRegressor(RegressorMixin, PathEstimator):
    """A PathEstimator for a continuous response."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Rank the features of X (samples × features) and fit on the best `n_features`."""
        values, response = validate_data(
            self, X, y, dtype=np.float64, order="C", y_numeric=True, ensure_min_samples=2
        )
        return self._rank_and_fit(values, np.ascontiguousarray(response, dtype=np.float64))

    def predict(self, X: ArrayLike) -> Floats:
        """The predicted response of each sample."""
        return self._scores(X)
