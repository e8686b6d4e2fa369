"""Statistics of many classifiers that were each tested once, on some of the same lines.

`outcomes` are lines × compounds × 4, and their sums over the lines are `counts`: resistant lines called
rightly and wrongly, then sensitive lines called wrongly and rightly.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage

from chemosense.arrays import Floats, Indices, Mask
from chemosense.estimate import FEWEST_COMPOUNDS, Estimate
from chemosense.evaluation.intervals import proportion, refitted, weighted_bootstrap
from chemosense.evaluation.metrics import spearman
from chemosense.evaluation.seeds import stream

FAMILY_CORRELATION = 0.7


def accuracy_of(counts: Floats) -> Floats:
    """Balanced accuracy, from counts along the last axis."""
    return (counts[..., 0] / counts[..., :2].sum(axis=-1) + counts[..., 3] / counts[..., 2:].sum(axis=-1)) / 2


def tail_of(counts: Floats, *, strict: bool = False) -> Floats:
    """The chance that a fair coin gets at least as many lines right; if `strict`, more of them."""
    right = np.round(counts[..., 0] + counts[..., 3], 9)
    return stats.binom.sf(right - (not strict), np.rint(counts.sum(axis=-1)), 0.5)


def accuracy_interval(counts: Floats) -> Estimate:
    """One classifier's balanced accuracy. The exact margins of its two classes add in quadrature.

    >>> f"{accuracy_interval(np.array([8, 2, 2, 8])):.0%}"
    '80% (95% interval 55% to 92%)'
    """
    classes = np.array([proportion(counts[0], counts[:2].sum()), proportion(counts[3], counts[2:].sum())])
    value, (below, above) = float(accuracy_of(counts)), np.hypot(*(classes[:, 1:] - classes[:, :1])) / 2
    return Estimate(value, value - below, value + above)


def statistics(counts: Floats, alpha: float) -> pd.DataFrame:
    """One row for each screen, from counts of shape screens × compounds × 4."""
    accuracy, significant = accuracy_of(counts), tail_of(counts) <= alpha
    return pd.DataFrame(
        {
            "significant_share": significant.mean(axis=1),
            "significant_share_paper_tail": (tail_of(counts, strict=True) <= alpha).mean(axis=1),
            "median_accuracy": [_median(a[s]) for a, s in zip(accuracy, significant, strict=True)],
            "mean_accuracy": accuracy.mean(axis=1),
        }
    )


def ks_p(accuracies: Floats, by_coin: Floats) -> float:
    """The two-sided Kolmogorov–Smirnov test of a screen's accuracies against those of coin flips."""
    test = stats.ks_2samp(accuracies.round(9), by_coin.ravel().round(9), method="asymp")
    return max(float(test.pvalue), 1e-300)


def families(response: pd.DataFrame) -> Indices:
    """Each compound's family: clusters, by average linkage, whose responses correlate at 0.7 or more.

    Too few families cannot be resampled, so all the compounds are then one, and only lines vary.
    """
    alone = np.zeros(response.shape[1], dtype=np.intp)
    if len(alone) < FEWEST_COMPOUNDS:
        return alone
    distance = (1 - response.corr().fillna(0).to_numpy()).round(9).clip(0)
    tree = linkage(distance[np.triu_indices(len(distance), 1)], "average")
    family = fcluster(tree, 1 - FAMILY_CORRELATION, "distance").astype(np.intp)
    return family if family.max() >= FEWEST_COMPOUNDS else alone


@dataclass(frozen=True, eq=False)
class Resampler:
    """Intervals from drawing lines and families of compounds anew. Most are widened for refitting."""

    family: Indices
    alpha: float
    seed: int

    def interval(self, statistic: Callable[[Floats, Floats], float], outcomes: Floats) -> Estimate:
        """The percentile interval of `statistic(counts, the weight of each compound)`."""
        flat = outcomes.reshape(len(outcomes), -1)
        flat = flat[flat.any(axis=1)]

        def reweighted(lines: Floats, compounds: Floats) -> float:
            # A draw may lack a whole class of some compound, whose accuracy is then unknown.
            with np.errstate(invalid="ignore", divide="ignore"):
                return statistic((lines @ flat).reshape(outcomes.shape[1:]), compounds)

        return weighted_bootstrap(
            reweighted, np.arange(len(flat)), self.family, rng=stream(self.seed, "intervals")
        )

    def _over_families(self, statistic: Callable[[Indices], float]) -> Estimate:
        """The interval of a statistic of some compounds, from resampling families, if there are enough."""
        rows, rng = np.arange(len(self.family)), stream(self.seed, "families")
        if not self.family.any():
            return Estimate(float(statistic(rows)))
        return weighted_bootstrap(
            lambda w: statistic(np.repeat(rows, w.astype(np.intp))), self.family, rng=rng
        )

    def mean_genes(self, genes: Floats) -> Estimate:
        """The mean size of the classifiers. It follows their shared training lines, so this is too narrow."""
        return refitted(self._over_families(lambda rows: genes[rows].mean()), 0)

    def correlation(self, pairs: Floats) -> Estimate:
        """Spearman's rho of two numbers of each compound."""
        return refitted(self._over_families(lambda rows: spearman(*pairs[rows].T)), -1, 1)

    def mean_accuracy(self, outcomes: Floats) -> Estimate:
        """Balanced accuracy, averaged over the compounds."""
        found = self.interval(lambda counts, w: _mean(accuracy_of(counts), w), outcomes)
        return _never_certain(refitted(found, 0, 1), int(outcomes.any(axis=(1, 2)).sum()))

    def advantage(self, outcomes: Floats, rival: Floats) -> Estimate:
        """The paired difference in mean balanced accuracy."""
        found = self.interval(
            lambda counts, w: _mean(accuracy_of(counts[:, 0]) - accuracy_of(counts[:, 1]), w),
            np.stack([outcomes, rival], axis=2),
        )
        return refitted(found, -1, 1)

    def significant_share(self, outcomes: Floats, *, strict: bool = False) -> Estimate:
        """The share of classifiers that beat a fair coin at level alpha."""
        passes = self._test(len(outcomes), strict)
        found = self.interval(lambda counts, w: float(passes(counts) @ w / w.sum()), outcomes)
        return _never_certain(refitted(_centred(found), 0, 1), outcomes.shape[1])

    def median_accuracy(self, outcomes: Floats) -> Estimate:
        """The median balanced accuracy of the significant classifiers."""
        passes = self._test(len(outcomes), strict=False)

        def median(counts: Floats, weights: Floats) -> float:
            return _median(np.repeat(accuracy_of(counts), (weights * passes(counts)).astype(np.intp)))

        return _centred(self.interval(median, outcomes))

    def _test(self, n_lines: int, strict: bool) -> Callable[[Floats], Mask]:
        """`tail_of(counts) <= alpha`, by looking up the fewest right calls that pass at each test size."""
        fewest = stats.binom.isf(self.alpha, np.arange(n_lines + 1), 0.5) + (not strict) - 1e-9
        fewest[0] = 1
        return lambda counts: (
            counts[:, 0] + counts[:, 3] >= fewest[np.rint(counts.sum(axis=1)).astype(np.intp)]
        )


def _mean(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    total = weights[known].sum()
    return float(values[known] @ weights[known] / total) if total else np.nan


def _median(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


def _centred(found: Estimate) -> Estimate:
    """The same width, about the observed value.

    Resampling adds a second helping of noise to each accuracy, which carries more of them over a threshold
    than back. So the draws of a thresholded statistic show its spread, but lie in the wrong place.
    """
    half = (found.high - found.low) / 2
    return Estimate(found.value, *np.clip([found.value - half, found.value + half], 0, 1).tolist())


def _never_certain(found: Estimate, n_trials: int) -> Estimate:
    """If every draw agreed, as they do when no call is wrong, the exact interval of a share instead."""
    if found.high > found.low or 0 < found.value < 1:
        return found
    return proportion(round(found.value * n_trials), n_trials)
