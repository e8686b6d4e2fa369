"""The method: a compound's classes and split, the filter, the choice of N, and the statistics of a screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage

from chemosense.arrays import Floats, Indices, Mask
from chemosense.assessment.controls import Controls
from chemosense.assessment.held_out import HeldOut
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.claims.verdicts import FEWEST_COMPOUNDS
from chemosense.estimate import Estimate
from chemosense.evaluation.folds import (
    MOST_LEFT_OUT_SINGLY,
    N_ROUNDS,
    Split,
    deal,
    group_codes,
    repeated_k_fold,
    splits_of,
)
from chemosense.evaluation.intervals import proportion, weighted_bootstrap
from chemosense.evaluation.metrics import accuracy, balanced_accuracy
from chemosense.evaluation.paths import Evaluation, Metric, Screen, imputed
from chemosense.evaluation.seeds import stream
from chemosense.methods.gathering import take_rows
from chemosense.methods.variation import variable_genes
from chemosense.studies.staunton.parameters import Parameters

N_FOLDS = 3
MOST_LINES_REPEATED = 100
"""With more classed lines than this, one round of folds is steady enough for a mean over compounds."""
FAMILY_CORRELATION = 0.7
NO_PAIRS = np.empty((0, 2), dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Compound(Task):
    """`pairs` is tissues × 2: the positions of each one's sensitive and resistant training line, if any."""

    pairs: Indices

    @property
    def by_tissue(self) -> bool:
        """Whether it has the paper's one split."""
        return len(self.pairs) > 0


def sd_classes(response: pd.DataFrame, class_sd: float) -> pd.DataFrame:
    """1.0 and 0.0 for lines at least `class_sd` sample SDs above and below a compound's mean response.

    >>> sd_classes(pd.DataFrame({"drug": [4.0, 5.0, 6.0]}), 0.8)["drug"].tolist()
    [0.0, nan, 1.0]
    """
    z = ((response - response.mean()) / response.std()).round(9).to_numpy()
    classes = np.select([z >= class_sd, z <= -class_sd], [1.0, 0.0], np.nan)
    return pd.DataFrame(classes, response.index, response.columns)


def tissue_pairs(response: Floats, classes: Floats, tissue: Indices, tied_lines: str = "first") -> Indices:
    """The most sensitive and the most resistant line of each tissue that has both classes.

    Tissues are numbered from zero; a line of unknown tissue has −1 and never trains.
    """
    pairs = []
    for k in range(tissue.max() + 1):
        rows = np.flatnonzero(tissue == k)[:: 1 if tied_lines == "first" else -1]
        sensitive, resistant = rows[classes[rows] == 1], rows[classes[rows] == 0]
        if len(sensitive) and len(resistant):
            pairs.append((sensitive[response[sensitive].argmax()], resistant[response[resistant].argmin()]))
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)


def random_splits(task: Task, seed: int, *, repeated: bool = False) -> list[Split]:
    """Repeated stratified folds. Each repeat tests every classed line once."""
    rounds = N_ROUNDS if repeated or len(task.lines) <= MOST_LINES_REPEATED else 1
    return repeated_k_fold(task.y, N_FOLDS, stream(seed, "splits", task.drug), task.groups, rounds)


def inner_folds(y: Floats, groups: Indices | None = None) -> Indices:
    """Leave one training line out; beyond 100 lines ten folds, so that the cost stays linear."""
    line = group_codes(len(y), groups)
    if line.max() < MOST_LEFT_OUT_SINGLY:
        return line
    return deal(len(y), 10, stream(0, "inner folds"), strata=y, groups=groups)


def possible_genes(floored: Floats, p: Parameters) -> Mask:
    """The genes that could pass the filter: one that fails over all lines fails on any of them."""
    fold = p.fold_change if p.must_pass == "all" or not p.n_pairs else min(p.fold_change, p.pair_fold)
    ends = np.nan_to_num([np.fmin.reduce(floored), np.fmax.reduce(floored)], nan=p.floor)
    return variable_genes(ends, NO_PAIRS, fold=fold, span=p.span, n_pairs=0, must_pass=p.must_pass)


@dataclass(frozen=True, eq=False, kw_only=True)
class Voting(Protocol):
    """Filter the genes, rank them, and choose by leave-one-out how many vote.

    `intensities` are floored and laid out like the profiles; None if there is no filter.
    """

    p: Parameters
    intensities: Floats | None

    def passing(self, pairs: Indices, X: object, y: object, rows: Indices) -> Indices:
        """The genes that vary enough over these rows, and within those pairs of rows that are among them."""
        assert self.intensities is not None
        p, rows = self.p, np.sort(rows)
        values, has_gaps = take_rows(self.intensities, rows)
        places = rows.searchsorted(pairs)
        return variable_genes(
            np.fmax(imputed(values), p.floor) if has_gaps else values,
            places[(rows.take(places, mode="clip") == pairs).all(axis=1)],
            fold=p.fold_change,
            span=p.span,
            pair_fold=p.pair_fold,
            n_pairs=p.n_pairs if len(pairs) else 0,
            must_pass=p.must_pass,
        ).nonzero()[0]

    def screen(self, task: Compound) -> Screen | None:  # type: ignore[override]
        return None if self.intensities is None else partial(self.passing, task.rows[task.pairs])

    def candidates(self, task: Compound) -> Indices:  # type: ignore[override]
        if self.intensities is None:
            return super().candidates(task)
        passing = self.passing(task.rows[task.pairs], None, None, task.rows[task.splits[0][0]])
        return passing if len(passing) else super().candidates(task)

    def criterion(self, task: Compound) -> Metric:  # type: ignore[override]
        # Pairs of single samples are balanced, so there the cheaper plain accuracy is the same criterion.
        return accuracy if len(task.training) == task.pairs.size else balanced_accuracy

    def evaluate(self, task: Compound, screen: Screen | None, ranking: Indices | None = None) -> Evaluation:  # type: ignore[override]
        found = super().evaluate(task, screen, ranking)
        if not (self.p.refilter and screen and self.inner):
            return found
        folds, once = [], self.at(self.sizes)
        for fold, (train, _) in zip(found.folds, task.splits, strict=True):
            inner = splits_of(inner_folds(task.y[train], task.line[train]))
            within = once.evaluate(replace(task, splits=[(train[a], train[b]) for a, b in inner]), screen)
            folds.append(replace(fold, inner=within.score(self.criterion(task))))
        return replace(found, folds=folds)

    def choices(self, found: Evaluation) -> Indices:
        return np.minimum(super().choices(found), [max(len(fold.ranking) - 1, 0) for fold in found.folds])

    def scaled(self, task: Task, path: Floats, n_ranked: int) -> Floats:
        """The mean vote of the genes."""
        return path / np.minimum(self.sizes, max(n_ranked, 1))


@dataclass(frozen=True, kw_only=True)
class ScreenControls(Controls):
    """Tissue is learnt in random folds of all classed lines: the paper's split would teach it nothing.

    Scoring it on the paper's test lines only would flatter it. Taking a pair out of each mixed tissue leaves
    that tissue's majority behind, even where tissue has no bearing on response.
    """

    def label_splits(self, task: Task) -> Sequence[Split]:
        return random_splits(task, self.seed)


def outcomes_of(fits: Sequence[HeldOut], n_lines: int) -> Floats:
    """Lines × fits × 4: each line's one trial, shared among its samples. Their sums are the `counts_of`."""
    outcomes = np.zeros((n_lines, len(fits), 4))
    for k, held in enumerate(fits):
        line = held.line[held.tested]
        np.add.at(outcomes[:, k], (line, _cells(held)), 1 / np.bincount(line)[line])
    return outcomes


def counts_of(held: HeldOut) -> Floats:
    """Test lines of four kinds: resistant right, resistant wrong, sensitive wrong, sensitive right."""
    return np.bincount(_cells(held), held.weights(held.tested), minlength=4)


def _cells(held: HeldOut) -> Indices:
    return 2 * (held.observed > 0) + (held.scores > 0)


def counts_and_genes(protocol: Protocol, task: Task) -> Floats:
    """What each shuffle repeats for a compound: its four counts, then its number of genes."""
    held = protocol.fit(task)
    return np.append(counts_of(held), held.n_genes.mean())


def accuracy_of(counts: Floats) -> Floats:
    """Balanced accuracy, from counts along the last axis."""
    return (counts[..., 0] / counts[..., :2].sum(axis=-1) + counts[..., 3] / counts[..., 2:].sum(axis=-1)) / 2


def tail_of(counts: Floats, *, strict: bool = False) -> Floats:
    """The chance that a fair coin gets at least as many lines right; if `strict`, more of them."""
    right = np.round(counts[..., 0] + counts[..., 3], 9)
    return stats.binom.sf(right - (not strict), np.rint(counts.sum(axis=-1)), 0.5)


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
    """Intervals from drawing lines and families of compounds anew, with the fitted classifiers held fixed."""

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

    def over_families(self, statistic: Callable[[Indices], float]) -> Estimate:
        """The interval of a statistic of some compounds, from resampling families alone, if there are enough."""
        rows, rng = np.arange(len(self.family)), stream(self.seed, "families")
        if not self.family.any():
            return Estimate(float(statistic(rows)))
        return weighted_bootstrap(
            lambda w: statistic(np.repeat(rows, w.astype(np.intp))), self.family, rng=rng
        )

    def mean_accuracy(self, outcomes: Floats) -> Estimate:
        """Balanced accuracy, averaged over the compounds."""
        found = self.interval(lambda counts, w: _mean(accuracy_of(counts), w), outcomes)
        return _never_certain(found, int(outcomes.any(axis=(1, 2)).sum()))

    def advantage(self, outcomes: Floats, rival: Floats) -> Estimate:
        """The paired difference in mean balanced accuracy."""
        return self.interval(
            lambda counts, w: _mean(accuracy_of(counts[:, 0]) - accuracy_of(counts[:, 1]), w),
            np.stack([outcomes, rival], axis=2),
        )

    def significant_share(self, outcomes: Floats, *, strict: bool = False) -> Estimate:
        """The share of classifiers that beat a fair coin at level alpha."""
        passes = self._test(len(outcomes), strict)
        found = self.interval(lambda counts, w: float(passes(counts) @ w / w.sum()), outcomes)
        return _never_certain(_centred(found), outcomes.shape[1])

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
