"""Scoring one fold's held-out lines, overall or within tissue, with each line's effect on the score.

Both metrics are functions of the signs of differences between lines. Setting the signs between tissues to
zero gives the score within tissue, and taking away one line's signs gives the jackknife without rescoring.
"""

from typing import NamedTuple

import numpy as np

from chemosense.arrays import Floats, Indices, Mask
from chemosense.evaluation.classes import extremes
from chemosense.evaluation.metrics import ranks

SPEARMAN, AUC = "Spearman", "AUC"
CHANCE = {SPEARMAN: 0.0, AUC: 0.5}


class Score(NamedTuple):
    """Each method's score, and lines × methods: each line's effect, whose squares sum to the variance."""

    value: Floats
    influence: Floats


def held_out_classes(training: Floats, held_out: Floats) -> Floats:
    """1.0, 0.0 or NaN for each held-out response, by the thresholds of the training responses' extremes.

    >>> held_out_classes(np.arange(15.0), np.array([-3.0, 4, 7, 10]))
    array([ 0.,  0., nan,  1.])
    """
    classes = extremes(training)
    if np.isnan(classes).all():
        return np.full(len(held_out), np.nan)
    sensitive, resistant = held_out >= training[classes == 1].min(), held_out <= training[classes == 0].max()
    return np.select([sensitive, resistant], [1.0, 0.0], np.nan)


def score(observed: Floats, classes: Floats, predicted: Floats, stratum: Indices) -> dict[str, Score]:
    """Each metric that these lines define, comparing lines only within a stratum.

    Spearman's rho is the mean over strata, weighted by their lines less one, which is the inverse of its
    variance by chance. AUC is the share of pairs of a sensitive and a resistant line that are in order.

    >>> y, tissue = np.array([1.0, 2, 3, 4]), np.array([0, 0, 1, 1])
    >>> predicted = np.column_stack([y, tissue])
    >>> score(y, y % 2, predicted, tissue)["Spearman"].value
    array([1., 0.])
    """
    together = stratum[:, None] == stratum
    truth, pairs = _signs(ranks(observed), together), np.nan_to_num(_signs(classes, together))
    rho = _WeightedRho(truth, stratum)
    found: dict[str, list[Floats]] = {SPEARMAN: [], AUC: []}
    n_pairs = np.abs(pairs).sum(axis=0)
    for column in ranks(predicted).T:
        signs = _signs(column, together)
        found[SPEARMAN].append(rho(signs))
        agreement = np.einsum("ij,ij->j", signs, pairs)
        found[AUC].append(0.5 + 0.5 * _ratio(_with_each_left_out(agreement), _with_each_left_out(n_pairs)))
    defined = {SPEARMAN: truth.any(), AUC: pairs.any()}
    tables = {metric: np.column_stack(found[metric]) for metric in found if defined[metric]}
    excess = jackknife_excess(classes, stratum)
    return {
        metric: Score(table[0], (table[0] - table[1:]) / np.sqrt(excess[metric])[:, None])
        for metric, table in tables.items()
    }


def jackknife_excess(classes: Floats, stratum: Indices) -> dict[str, Floats]:
    """For each line, how many times the jackknife overstates the variance of its stratum's part in a score.

    It charges a pair's luck to both lines, which doubles the variance of a stratum of two and matters little
    in a large one. These are the exact ratios for untied predictions in random order.
    """
    m = np.maximum(np.bincount(stratum)[stratum], 2)
    classed = np.bincount(stratum, ~np.isnan(classes))[stratum]
    return {SPEARMAN: (m * m + 2 * m - 4) / (m * (m - 1)), AUC: (classed + 4) / (classed + 1)}


def _signs(values: Floats, together: Mask) -> Floats:
    return np.sign(values[:, None] - values) * together


def _with_each_left_out(by_line: Floats) -> Floats:
    """A sum over pairs, from each line's part in it: first in full, then without each line in turn."""
    return by_line.sum() / 2 - np.append(0.0, by_line)


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Zero, which is chance, where nothing is left to divide by."""
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator > 0)


class _WeightedRho:
    """The weighted mean of the strata's rho with one response: in full, then without each line in turn."""

    def __init__(self, truth: Floats, stratum: Indices) -> None:
        self.truth, self.stratum = truth, stratum
        self.squares = self._products(truth, truth)
        size = np.bincount(stratum).astype(np.float64)
        # A stratum whose responses are all equal has nothing to predict, and no weight.
        self.weights = (size - 1) * (self.squares[0] > 0), (size[stratum] - 2) * (self.squares[1] > 0)

    def __call__(self, signs: Floats) -> Floats:
        parts = self._products(signs, self.truth), self._products(signs, signs), self.squares, self.weights
        terms = [weight * _ratio(xy, np.sqrt(xx * yy)) for xy, xx, yy, weight in zip(*parts, strict=True)]
        return _ratio(self._total(*terms), self._total(*self.weights))

    def _total(self, whole: Floats, reduced: Floats) -> Floats:
        return whole.sum() + np.append(0.0, reduced - whole[self.stratum])

    def _products(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """Sums of products of centred ranks: for each stratum, and for each line's stratum without it."""
        # A row's sum of signs is twice its centred rank. All of this is in whole numbers, and so exact.
        rank_a, rank_b = a.sum(axis=1), b.sum(axis=1)
        whole = np.bincount(self.stratum, rank_a * rank_b).astype(np.float64)
        change = np.einsum("ij,ij->j", a, b) - rank_a @ b - rank_b @ a - rank_a * rank_b
        return whole, whole[self.stratum] + change
