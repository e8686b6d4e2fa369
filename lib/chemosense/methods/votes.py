"""Classifiers in which each feature votes weight × (x − the midpoint of its class means).

Weighted voting and diagonal LDA differ only in how they rank and weigh the features. The margin of the best
N features is a running sum, so the whole path of N costs no more than its last point.
"""

from abc import abstractmethod
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from chemosense.arrays import Floats, Indices, Mask
from chemosense.methods.base import Downdate, PathClassifier, Remainder
from chemosense.methods.gathering import copy_block
from chemosense.methods.moments import (
    Moments,
    class_moments,
    effect_size,
    effective_size,
    hold_out,
    moments_of_rows,
    signal_to_noise,
)
from chemosense.methods.ranking import best_first

# The rules for ranking and weighing. They are numbers because Numba caches no kernel that takes a function.
SIGNAL_TO_NOISE, SIGNAL_TO_NOISE_PER_SD, DISCRIMINANT = range(3)

_TIE = 1e-12
"""A margin below this share of the distance between the classes is rounding error, and counts as zero."""
_LANES = 256


class Votes(NamedTuple):
    """The fitted votes of ranked features, and the numbers of them after which the votes are counted."""

    weights: Floats
    """What each feature adds to the margin for each unit by which it exceeds its midpoint."""
    origin: Floats
    means: Floats
    """Classes × features, measured from `origin`."""
    sizes: Indices

    @property
    def tuning_scores(self) -> None:
        """Nothing is tuned."""
        return None

    def scores(self, X: Floats) -> Floats:
        """Samples × sizes: the sum of the votes, positive for class 1."""
        return _margins(X, *self)


class VotingClassifier(PathClassifier):
    """What `WeightedVoting` and `DiagonalLDA` share: everything but the rule."""

    @abstractmethod
    def _rule(self) -> int:
        """One of the rules above."""

    def merit(self, X: Floats, y: Floats) -> Floats:
        """The size of each feature's statistic."""
        return _merit_of_samples(X, np.arange(len(y)), y, self._rule())

    def fit_path(self, X: Floats, y: Floats, sizes: Indices, groups: Indices | None = None) -> Votes:
        """Weigh the columns of X, which are in ranked order."""
        return Votes(*_fit(X, np.arange(len(y)), y, self._rule()), sizes)

    def downdate(self, X: Floats, rows: Indices, y: Floats) -> Downdate | None:
        """From the moments of the classes, which also give the votes."""
        whole, rule = moments_of_rows(X, rows, y), self._rule()

        def remainder(held: Mask) -> Remainder:
            merit, *rest = _without(*whole, X, rows, y, held, rule)
            moments = Moments(whole.origin, *rest)
            return Remainder(merit, partial(_votes, moments, rule), partial(_all_votes, *moments, rule, X))

        return remainder if np.isfinite(whole.squares.sum()) else None

    def inner_scores(
        self, X: Floats, y: Floats, fold_of: Indices, sizes: Indices, groups: Indices | None = None
    ) -> Floats:
        """Samples × sizes: each row's margin with its fold held out and the features ranked again."""
        return _held_out_margins(X, np.arange(len(y)), y, fold_of, sizes, self._rule())

    def _rank_and_fit(self, X: Floats, y: Floats) -> Self:
        # Reordering the moments, not the columns, saves a copy of X and a second pass over it.
        self.check_parameters()
        size, moments = int(min(self.n_features or X.shape[1], X.shape[1])), class_moments(X, y)
        self.ranking_ = best_first(_merit(moments, self._rule()), size)
        self.model_ = _votes(moments, self._rule(), self.ranking_, np.array([size]))
        return self


def _votes(moments: Moments, rule: int, ranking: Indices, sizes: Indices) -> Votes:
    return Votes(*_fit_ranked(*moments, rule, ranking), sizes)


@njit(cache=True)
def _statistic(moments: Moments, rule: int) -> Floats:
    return effect_size(moments) if rule == DISCRIMINANT else signal_to_noise(moments)


@njit(cache=True)
def _merit(moments: Moments, rule: int) -> Floats:
    merit = _statistic(moments, rule)
    to_t = np.sqrt(effective_size(moments.counts)) if rule == DISCRIMINANT else 1.0
    for j in range(len(merit)):
        merit[j] = abs(merit[j]) * to_t
    return merit


@njit(cache=True, error_model="numpy")
def _weights(moments: Moments, rule: int) -> Floats:
    _, counts, means, squares = moments
    weights = _statistic(moments, rule)
    size, per_df = effective_size(counts), 1 / (counts[0] + counts[1] - 1)
    for j in range(len(weights)):
        difference = means[1, j] - means[0, j]
        if rule == DISCRIMINANT:
            weight = weights[j] ** 2 / difference  # (μ1 − μ0)/s², under the same cap as the merit
        elif rule == SIGNAL_TO_NOISE_PER_SD:
            weight = weights[j] / np.sqrt((squares[0, j] + squares[1, j] + size * difference**2) * per_df)
        else:
            weight = weights[j]
        weights[j] = weight if np.isfinite(weight) else 0.0
    return weights


@njit(cache=True)
def _merit_of_samples(X: Floats, rows: Indices, y: Floats, rule: int) -> Floats:
    return _merit(moments_of_rows(X, rows, y), rule)


@njit(cache=True)
def _fit(X: Floats, rows: Indices, y: Floats, rule: int) -> tuple[Floats, Floats, Floats]:
    moments = moments_of_rows(X, rows, y)
    return _weights(moments, rule), moments.origin, moments.means


# The next three take and give moments as plain arrays: from Python, a named tuple costs microseconds.


@njit(cache=True)
def _without(
    origin: Floats,
    counts: Floats,
    means: Floats,
    squares: Floats,
    X: Floats,
    rows: Indices,
    y: Floats,
    held: Mask,
    rule: int,
) -> tuple[Floats, Floats, Floats, Floats]:
    rest = hold_out(Moments(origin, counts, means, squares), X, rows, y, held)
    return _merit(rest, rule), rest.counts, rest.means, rest.squares


@njit(cache=True)
def _fit_ranked(
    origin: Floats, counts: Floats, means: Floats, squares: Floats, rule: int, ranking: Indices
) -> tuple[Floats, Floats, Floats]:
    n = len(ranking)
    best = Moments(np.empty(n), counts, np.empty((2, n)), np.empty((2, n)))
    for k in range(n):
        j = np.uintp(ranking[k])
        best.origin[k] = origin[j]
        best.means[0, k], best.means[1, k] = means[0, j], means[1, j]
        best.squares[0, k], best.squares[1, k] = squares[0, j], squares[1, j]
    return _weights(best, rule), best.origin, best.means


@njit(cache=True)
def _all_votes(
    origin: Floats, counts: Floats, means: Floats, squares: Floats, rule: int, X: Floats, rows: Indices
) -> Floats:
    """The margins of some rows, as a column. With no running sum to keep, they are summed in lanes."""
    weights = _weights(Moments(origin, counts, means, squares), rule)
    margins, last = np.empty((len(rows), 1)), len(rows) - 1
    for i in range(0, len(rows), 4):
        x0, x1 = X[rows[i]], X[rows[min(i + 1, last)]]
        x2, x3 = X[rows[min(i + 2, last)]], X[rows[min(i + 3, last)]]
        sums, distances = np.zeros((4, _LANES)), np.zeros(_LANES)
        for start in range(0, len(origin), _LANES):
            for lane in range(min(_LANES, len(origin) - start)):
                j = np.uintp(start + lane)
                weight, zero, midpoint = weights[j], origin[j], (means[0, j] + means[1, j]) / 2
                sums[0, lane] += weight * (x0[j] - zero - midpoint)
                sums[1, lane] += weight * (x1[j] - zero - midpoint)
                sums[2, lane] += weight * (x2[j] - zero - midpoint)
                sums[3, lane] += weight * (x3[j] - zero - midpoint)
                distances[lane] += weight * (means[1, j] - means[0, j])
        for k in range(min(4, len(rows) - i)):
            margin = sums[k].sum()
            margins[i + k, 0] = margin if abs(margin) > _TIE * distances.sum() else 0.0
    return margins


@njit(cache=True)
def _margins(X: Floats, weights: Floats, origin: Floats, means: Floats, sizes: Indices) -> Floats:
    """Samples × sizes: the sum of the votes."""
    margins, midpoints, ties = np.empty((len(X), len(sizes))), np.empty(sizes[-1]), np.empty(sizes[-1])
    distance = 0.0
    for j in range(sizes[-1]):
        distance += weights[j] * (means[1, j] - means[0, j])
        midpoints[j], ties[j] = (means[0, j] + means[1, j]) / 2, _TIE * distance
    running = np.empty((2, sizes[-1]))
    # Two samples to a pass, since each sum must wait for the one before it.
    for one in range(0, len(X), 2):
        other, first, second = min(one + 1, len(X) - 1), 0.0, 0.0
        for j in range(sizes[-1]):
            first += weights[j] * ((X[one, j] - origin[j]) - midpoints[j])
            second += weights[j] * ((X[other, j] - origin[j]) - midpoints[j])
            running[0, j], running[1, j] = first, second
        for k in range(len(sizes)):
            last = np.uintp(sizes[k] - 1)
            first, second = running[0, last], running[1, last]
            margins[one, k] = first if abs(first) > ties[last] else 0.0
            margins[other, k] = second if abs(second) > ties[last] else 0.0
    return margins


@njit(cache=True)
def _held_out_margins(
    X: Floats, rows: Indices, y: Floats, fold_of: Indices, sizes: Indices, rule: int
) -> Floats:
    whole, margins = moments_of_rows(X, rows, y), np.empty((len(y), len(sizes)))
    held, members = np.empty(len(y), np.bool_), np.empty(len(y), np.intp)
    for fold in range(max(fold_of) + 1):
        n_held = 0
        for i in range(len(y)):
            held[i], members[n_held] = fold_of[i] == fold, i
            n_held += held[i]
        rest, test = hold_out(whole, X, rows, y, held), members[:n_held]
        ranking = best_first(_merit(rest, rule), sizes[-1])
        weights, origin, means = _fit_ranked(
            rest.origin, rest.counts, rest.means, rest.squares, rule, ranking
        )
        samples = np.empty((len(test), len(ranking)))
        copy_block(X, test, ranking, samples)
        found = _margins(samples, weights, origin, means, sizes)
        for i in range(len(test)):
            row = test[i]
            for k in range(len(sizes)):
                margins[row, k] = found[i, k]
    return margins
