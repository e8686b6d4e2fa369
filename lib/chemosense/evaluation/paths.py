"""The one evaluation: inside each fold rank the features, fit on the best N for many N, predict the rest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices, Mask
from chemosense.evaluation.folds import Split, codes, splits_of
from chemosense.evaluation.metrics import accuracy, best_position, negative_squared_error
from chemosense.methods.adapter import Adapter
from chemosense.methods.base import Downdate, PathEstimator, PathModel, Remainder
from chemosense.methods.gathering import checked_rows, take_block, take_rows
from chemosense.methods.ranking import best_first

Screen = Callable[[Floats, Floats, Indices], Indices]
"""From a fold's training features, responses and rows of X, the columns that may be ranked."""


@dataclass(frozen=True)
class RowScreen:
    """A screen that needs only the training rows of X, so that no fold is copied out for it."""

    columns: Callable[[Indices], Indices]

    def __call__(self, X: Floats, y: Floats, rows: Indices) -> Indices:
        return self.columns(rows)


InnerFolds = Callable[[Floats, Indices | None], Indices]
"""From a fold's training responses and groups, the inner fold of each training row, numbered from zero."""

Pick = Callable[[int, Floats | None], int]
"""From a split's number and its inner scores, the position of the one N whose scores are wanted."""

Metric = Callable[[Floats, Floats], Any]

_FEWEST_TO_SHARE = 4
"""With fewer splits, sums over all the samples cost more than they save."""


@dataclass(frozen=True, eq=False)
class Fold:
    """What one split gave.

    Attributes
    ----------
    test : the held-out rows.
    scores : test rows × sizes; a predicted response, or a margin that is positive for class 1.
    ranking : the columns that were fitted, best first; for an adapted estimator, those that it used.
    inner : for each size, a score from the training rows alone; higher is better.
    model : the fit, or None if the screen kept nothing or the training responses were all alike.
    """

    test: Indices
    scores: Floats
    ranking: Indices
    inner: Floats | None = None
    model: PathModel | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Held-out results of every fold. Arrays list the held-out rows fold after fold."""

    folds: Sequence[Fold]
    sizes: Indices
    y: Floats
    classifies: bool

    @cached_property
    def rows(self) -> Indices:
        """The row of each prediction; a row appears once for each time it was held out."""
        return np.concatenate([fold.test for fold in self.folds])

    @cached_property
    def scores(self) -> Floats:
        """Predictions × sizes, continuous."""
        return np.concatenate([fold.scores for fold in self.folds])

    @property
    def fold_of(self) -> Indices:
        """The fold of each prediction."""
        return np.arange(len(self.folds)).repeat([len(fold.test) for fold in self.folds])

    @property
    def observed(self) -> Floats:
        """The true class or response of each prediction."""
        return self.y[self.rows]

    @property
    def predicted(self) -> Floats:
        """Predictions × sizes: classes as 0.0 and 1.0, or responses."""
        return (self.scores > 0).astype(np.float64) if self.classifies else self.scores

    @property
    def empty(self) -> Mask:
        """For each fold, whether it selected nothing and so predicted the training majority or mean."""
        return np.array([len(fold.ranking) == 0 for fold in self.folds])

    def score(self, metric: Metric) -> Floats:
        """The metric of the pooled predictions, for each size."""
        return metric(self.observed, self.scores)

    def choices(self, *, prefer_more: bool = False) -> Indices:
        """For each fold, the position in `sizes` with the best inner score; ties go to fewer features."""
        if any(fold.inner is None for fold in self.folds if len(fold.ranking)):
            raise ValueError("There are no inner scores to choose by: evaluate with inner folds.")
        return np.array([best_inner(k, x.inner, prefer_more=prefer_more) for k, x in enumerate(self.folds)])

    def nested_scores(self, *, prefer_more: bool = False) -> Floats:
        """One score for each prediction, at the N that its fold chose without seeing it."""
        chosen = self.choices(prefer_more=prefer_more)
        return np.concatenate([fold.scores[:, k] for fold, k in zip(self.folds, chosen, strict=True)])


def best_inner(split: int, inner: Floats | None, *, prefer_more: bool = False) -> int:
    """The `Pick` of the best inner score."""
    return 0 if inner is None else best_position(inner, last=prefer_more)


def constant_score(y: Floats, classifies: bool) -> float:
    """What responses alone predict: their mean, or a margin that is positive if class 1 is the majority."""
    return float(y.mean()) - (0.5 if classifies else 0.0)


def column_means(X: Floats) -> Floats:
    """The mean of each column's known values, and zero for a column with none."""
    known = ~np.isnan(X)
    return X.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)


def imputed(X: Floats) -> Floats:
    """X with each gap filled by its column's mean. A column with one known value stays exactly constant."""
    if not np.isnan(X.sum()):
        return X
    highest = np.fmax.reduce(X, axis=0)
    fill = np.where(highest == np.fmin.reduce(X, axis=0), highest, column_means(X))
    return np.where(np.isnan(X), fill, X)


@dataclass(eq=False)
class _Procedure:
    """Everything that `evaluate` does to one split."""

    method: PathEstimator
    X: Floats
    rows: Indices
    y: Floats
    sizes: Indices
    groups: Indices | None
    screen: Screen | None
    ranking: Indices | None
    """If given, the columns that X was cut down to, which are already in order."""
    inner: InnerFolds | None
    criterion: Metric
    pick: Pick | None = None
    downdate: Downdate | None = None

    def __call__(self, train: Indices, test: Indices, number: int = 0) -> Fold:
        y, rows = self.y[train], self.rows[train]
        if _is_constant(y):
            return self.empty_fold(y, test)
        if isinstance(self.method, Adapter):
            return self.adapted_fold(self.method, train, test)
        remainder = self.remainder(train)
        columns, X = self.screened(rows, y, copied=self.inner is not None or not (remainder or self.given))
        n_left = self.X.shape[1] if columns is None else len(columns)
        if not n_left:
            return self.empty_fold(y, test)

        sizes = np.minimum(self.sizes, n_left)
        takes_all = self.pick is not None and sizes[0] == n_left
        if takes_all and columns is None and remainder and remainder.on_all:
            return Fold(test, remainder.on_all(self.rows[test]).repeat(len(sizes), axis=1), np.arange(n_left))
        groups, inner = None if self.groups is None else self.groups[train], None
        if X is not None and self.inner is not None:
            inner = self.inner_criterion(X, y, groups, self.inner(y, groups), sizes)
        fitted = sizes[self.pick(number, inner), None] if self.pick and len(sizes) > 1 else sizes

        in_order = takes_all or self.given
        best = np.arange(n_left) if in_order else self.best(X, y, columns, remainder, sizes[-1])
        ranking = best if columns is None else columns[best]
        used = ranking[: fitted[-1]]
        if remainder and remainder.fit:
            model = remainder.fit(used, fitted)
        else:
            model = self.method.fit_path(self.block(rows, used), y, fitted, groups)
        scores = model.scores(self.held_out(test, rows, used)) if len(test) else np.empty((0, len(fitted)))
        ranking = ranking if self.ranking is None else self.ranking
        if fitted is not sizes:
            return Fold(test, scores.repeat(len(sizes), axis=1), ranking, inner)
        return Fold(test, scores, ranking, model.tuning_scores if inner is None else inner, model)

    @property
    def given(self) -> bool:
        return self.ranking is not None

    def screened(self, rows: Indices, y: Floats, *, copied: bool) -> tuple[Indices | None, Floats | None]:
        """The columns that pass, or None for all; and if they are to be `copied`, their training values."""
        if self.screen is None or isinstance(self.screen, RowScreen):
            columns = None if self.screen is None else self.screen.columns(rows)
            return columns, self.block(rows, columns) if copied else None
        X = self.block(rows, None)
        columns = np.asarray(self.screen(X, y, rows), dtype=np.intp)
        return columns, take_block(X, np.arange(len(y)), columns)[0]

    def held_out(self, test: Indices, rows: Indices, columns: Indices) -> Floats:
        """Some test samples, with their gaps filled from the training rows."""
        X, has_gaps = take_block(self.X, self.rows[test], columns)
        return np.where(np.isnan(X), self.block(rows, columns).mean(axis=0), X) if has_gaps else X

    def block(self, rows: Indices, columns: Indices | None) -> Floats:
        """Some training rows, with their gaps filled."""
        X, has_gaps = take_rows(self.X, rows) if columns is None else take_block(self.X, rows, columns)
        return imputed(X) if has_gaps else X

    def remainder(self, train: Indices) -> Remainder | None:
        if self.downdate is None:
            return None
        held = np.bincount(train, minlength=len(self.y)) == 0
        # Not if a sample trains twice, nor if adding up the training samples would be less work.
        return self.downdate(held) if len(held) - len(train) == np.count_nonzero(held) <= len(train) else None

    def best(
        self, X: Floats | None, y: Floats, columns: Indices | None, remainder: Remainder | None, n: int
    ) -> Indices:
        """The best of the screened columns, by position among them: from the remainder, or their values X."""
        if remainder is not None:
            return best_first(remainder.merit if columns is None else remainder.merit[columns], n)
        assert X is not None
        return best_first(self.method.merit(X, y), n)

    def adapted_fold(self, method: Adapter, train: Indices, test: Indices) -> Fold:
        """The estimator meets the columns in their order and with their gaps, as in scikit-learn."""
        y, rows, columns = self.y[train], self.rows[train], np.arange(self.X.shape[1])
        if self.screen is not None:
            columns = np.sort(self.screen(imputed(self.X[rows]), y, rows))
            if not len(columns):
                return self.empty_fold(y, test)
            method = method.on_columns(columns)
        groups = None if self.groups is None else self.groups[train]
        model = method.fit_path(take_block(self.X, rows, columns)[0], y, self.sizes, groups)
        if not len(ranking := columns[model.columns]):
            return self.empty_fold(y, test)
        held_out = self.X[np.ix_(self.rows[test] if len(test) else [], ranking)]
        used = ranking if self.ranking is None else self.ranking[ranking]
        return Fold(test, model.scores(held_out), used, model=model)

    def inner_criterion(
        self, X: Floats, y: Floats, groups: Indices | None, fold_of: Indices, sizes: Indices
    ) -> Floats:
        if not self.given and _all_folds_can_fit(y, fold_of):
            return self.criterion(y, self.method.inner_scores(X, y, fold_of, sizes, groups))
        rows = np.arange(len(y))
        within = replace(self, X=X, rows=rows, y=y, sizes=sizes, groups=groups, screen=None, inner=None)
        within.pick = within.downdate = None
        folds = [
            within(train, test) if len(train) else self.empty_fold(y, test)
            for train, test in splits_of(fold_of)
        ]
        return Evaluation(folds, sizes, y, self.method.classifies).score(self.criterion)

    def empty_fold(self, y: Floats, test: Indices) -> Fold:
        score = constant_score(y, self.method.classifies)
        return Fold(test, np.full((len(test), len(self.sizes)), score), np.empty(0, dtype=np.intp))


@njit(cache=True)
def _is_constant(y: Floats) -> bool:
    return bool(min(y) == max(y))


@njit(cache=True)
def _all_folds_can_fit(y: Floats, fold_of: Indices) -> bool:
    """Whether the responses still vary when any one fold is held out."""
    for fold in range(max(fold_of) + 1):
        low, high = np.inf, -np.inf
        for row in range(len(y)):
            if fold_of[row] != fold:
                low, high = min(low, y[row]), max(high, y[row])
        if not low < high:
            return False
    return True


def evaluate(
    method: PathEstimator,
    X: Floats,
    y: Floats,
    splits: Iterable[Split],
    sizes: ArrayLike,
    *,
    rows: Indices | None = None,
    groups: ArrayLike | None = None,
    screen: Screen | None = None,
    ranking: Indices | None = None,
    inner: InnerFolds | None = None,
    criterion: Metric | None = None,
    pick: Pick | None = None,
) -> Evaluation:
    """Impute, screen, rank, fit and tune on each split's training rows, and score its test rows.

    Parameters
    ----------
    method : one of our estimators, whose own `n_features` is not used, or any other by `as_path_method`.
    X : samples × features. NaN is replaced by the feature's mean over the training rows.
    y : classes as 0.0 and 1.0, or responses. Only training rows are read, so a test row may hold NaN.
    splits : pairs of training and test rows. With no test rows, a split gives only its model.
    sizes : the values of N, ascending. Where fewer features are left, all of them are used.
    rows : for each entry of y, its row of X, so that a subset or a shuffle needs no copy. By default its own.
    groups : replicate groups, kept whole in inner folds.
    screen : narrows the features before they are ranked.
    ranking : columns to use in this order in every fold, in place of screening and ranking; for controls.
    inner : divides the training rows, to score each N by cross-validation within them. Without it, inner
        scores are those of the method's own tuning, if it has any.
    criterion : the inner score; by default accuracy, or minus the squared error.
    pick : for a null, which needs one score of each prediction. That N alone is fitted, and its scores fill
        every column; the model may be left out, and so may the order of the features if all are used.
    """
    X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
    path = np.asarray(sizes, dtype=np.intp)
    classifies, splits = method.classifies, list(splits)
    ranking = None if ranking is None else ranking[: path[-1]]
    if isinstance(method, Adapter):
        if inner is not None:
            raise ValueError("An adapted estimator has one size, so inner folds have nothing to choose.")
        method = method if ranking is None else method.on_columns(ranking, selecting=False)
    procedure = _Procedure(
        method=method,
        X=np.ascontiguousarray(X) if ranking is None else X.take(ranking, axis=1),
        rows=np.arange(len(y)) if rows is None else rows,
        y=y,
        sizes=path,
        groups=None if groups is None else codes(groups),
        screen=screen if ranking is None else None,
        ranking=ranking,
        inner=inner,
        criterion=criterion or (accuracy if classifies else negative_squared_error),
        pick=pick,
    )
    shares = screen is None or (isinstance(screen, RowScreen) and method.univariate and inner is None)
    if shares and len(splits) >= _FEWEST_TO_SHARE and ranking is None and np.isfinite(y).all():
        procedure.downdate = method.downdate(procedure.X, checked_rows(procedure.rows, len(X)), y)
    return Evaluation([procedure(*split, k) for k, split in enumerate(splits)], path, y, classifies)


def evaluate_together(
    method: PathEstimator, X: Floats, Y: Floats, splits: Sequence[Split], size: int, rows: Indices
) -> list[Evaluation]:
    """What `evaluate` gives for each row of Y at one N, but with no models and no order of merit.

    For a classifier, every training set must have both classes, and no replicates.
    """
    folds, unranked, sizes = [], np.arange(size), np.array([size])
    for train, test in splits:
        training, new = imputed(X[rows[train]]), X[rows[test]]
        new = np.where(np.isnan(new), training.mean(axis=0), new)
        scores = method.scores_together(training, Y[:, train], new, size)
        folds.append([Fold(test, each[:, None], unranked) for each in scores])
    return [Evaluation(each, sizes, y, method.classifies) for y, *each in zip(Y, *folds, strict=True)]
