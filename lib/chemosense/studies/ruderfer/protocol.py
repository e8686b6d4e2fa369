"""The method: a response's classes, the tuned SVM along the path of N, and means of many accuracies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import stdtrit

from chemosense.arrays import Floats, Indices, Mask
from chemosense.assessment.controls import Controls
from chemosense.assessment.held_out import ACCURACY, HeldOut, Measure
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.claims.verdicts import FEWEST_COMPOUNDS
from chemosense.estimate import Estimate
from chemosense.evaluation.controls import majority_or_mean
from chemosense.evaluation.folds import Split, codes, deal, jackknife_or_ten_fold
from chemosense.evaluation.intervals import fisher, share_of, weighted_bootstrap
from chemosense.evaluation.linkage import lod_scores, single_marker
from chemosense.evaluation.metrics import correlation
from chemosense.evaluation.nulls import chance_level
from chemosense.evaluation.paths import imputed
from chemosense.evaluation.seeds import stream
from chemosense.methods.ranking import best_first
from chemosense.methods.svm import RankedSVC
from chemosense.studies.ruderfer.parameters import Parameters

FOLDS_FOR_N = 3
SCALINGS = ("range", "standard")
TIE = 1e-9
"""Accuracies closer than this are equal."""

Table = Mapping[str, Floats]
"""By name, such as `markers 500`, `markers best`, `mode` or `lod`: a value for each response."""


@dataclass(frozen=True, eq=False)
class Response(Task):
    """One compound at one dose and time.

    `tested` has a row of the profiles for each line that was drawn, classed or not, and `response` its mean.
    """

    compound: str
    tested: Indices
    response: Floats

    def with_profiles(self, order: Indices) -> Self:
        return replace(self, rows=order[self.rows], tested=order[self.tested])

    def right(self, held: HeldOut) -> Floats:
        """The share of each line's calls that are right."""
        right = (held.calls > 0) == self.y[held.sample]
        return self.by_line(np.bincount(held.sample, right) / held.times_tested)

    def lods(self, markers: Floats) -> Floats:
        """Each marker's LOD for the continuous response."""
        return lod_scores(markers[self.tested], self.response)


def beyond(response: Floats, margin: Floats | float) -> Floats:
    """1.0 at `margin` or more above the mean, 0.0 as far below it, and NaN between.

    >>> beyond(np.array([-3.0, -1, 1, 3]), np.array([1.0, 2, 0.5, 4]))
    array([ 0., nan,  1., nan])
    """
    deviation = response - (response.mean() if len(response) else 0)
    return np.where((np.abs(deviation) >= margin) & (deviation != 0), deviation > 0, np.nan)


class _SizedSVC(RankedSVC):
    """Scores each N in inner folds that rank again, at the middle of the grid.

    The scores of the tuning would be free, but their folds share one ranking, which flatters a large N.
    """

    def inner_scores(
        self, X: Floats, y: Floats, fold_of: Indices, sizes: Indices, groups: Indices | None = None
    ) -> Floats:
        C, gamma = (float(np.sort(grid, axis=None)[np.size(grid) // 2]) for grid in (self.C, self.gamma))
        return RankedSVC(C=C, gamma=gamma, scaling=self.scaling).inner_scores(X, y, fold_of, sizes, groups)


def _folds_for_n(seed: int, y: Floats, groups: Indices | None) -> Indices:
    return deal(len(y), FOLDS_FOR_N, stream(seed, "folds for N"), strata=y, groups=groups)


class TunedSVM(Protocol):
    """Rank by a linear SVM, tune a radial one, and choose N, all within the training fold."""

    @classmethod
    def of(cls, p: Parameters) -> Self:
        """The protocol that the parameters describe."""
        method, inner = _SizedSVC(C=p.C, gamma=p.gamma, scaling=p.scaling), partial(_folds_for_n, p.seed)
        nested = cls(method=method, sizes=np.array(p.sizes), inner=inner, iterative=True)
        return nested if len(p.sizes) > 1 else nested.at(p.sizes)

    def measure(self, task: Task) -> Measure:
        return ACCURACY


@dataclass(frozen=True, kw_only=True)
class PathControls(Controls):
    """Controls that run along the whole path in the SVM's own folds, for one `kind` of feature."""

    kind: str

    def draws(self, task: Task, pool: Indices, size: int) -> Iterator[Indices]:
        rng = stream(self.seed, "random features", task.drug, self.kind)
        while True:
            yield rng.choice(pool, size, replace=False)

    def for_random_genes(self, protocol: Protocol, real: HeldOut) -> tuple[Protocol, None]:
        """A ranking that is fixed before the folds lets the scores of the tuning, if any, choose N."""
        tunes = np.size(protocol.method.C) * np.size(protocol.method.gamma) > 1
        return replace(protocol, inner=None) if tunes else protocol, None

    def leak(self, protocol: Protocol, task: Task, real: HeldOut) -> HeldOut:
        return self.for_random_genes(protocol, real)[0].fit(task, protocol.ranked_on_all(task))

    def label_splits(self, task: Task) -> Sequence[Split]:
        return task.splits


def along_the_path(task: Response, held: HeldOut, kind: str) -> dict[str, Floats]:
    """Which lines are right at each N, at the N that is `best` in hindsight, and at the `nested` N."""
    readings = {n: held.at(k) for k, n in enumerate(held.sizes)} | {"best": held.with_hindsight()}
    return {f"{kind} {name}": task.right(at) for name, at in (readings | {"nested": held}).items()}


def without_features(task: Response) -> dict[str, Floats]:
    """Which lines the larger class gets right, and the mode of each training fold."""
    mode, sensitive = majority_or_mean(task.y, task.splits, classifies=True), task.by_line(task.y)
    larger = sensitive if sensitive.mean() > 0.5 else 1 - sensitive
    return {"majority": larger, "mode": task.right(HeldOut.of(task, mode, ACCURACY))}


def one_marker(shared: tuple[Sequence[Response], int], k: int) -> dict[str, Floats]:
    """Which of a response's lines its one best marker gets right, left out singly and in the SVM's folds."""
    task, seed = shared[0][k], shared[1]
    rng, markers = stream(seed, "single marker", task.drug), task.X[task.rows]
    singly = jackknife_or_ten_fold(len(task.y), rng, strata=task.y, groups=task.groups)
    return {
        name: task.right(HeldOut.of(task, single_marker(markers, task.y, splits), ACCURACY))
        for name, splits in {"single marker": singly, "single marker in folds": task.splits}.items()
    }


def path_and_lod(protocol: Protocol, task: Response, *, markers: bool) -> list[float]:
    """What each shuffle repeats: the accuracy at each N and at the best, and for markers the peak LOD."""
    path = protocol.at(protocol.sizes).fit(task).by_size
    return [*path, path.max(), task.lods(task.X).max() if markers else np.nan]


def marker_shares(protocol: Protocol, task: Task, *, size: int, n_transcripts: int) -> list[float]:
    """Under each scaling, the share of markers among the best of all features, ranked once."""
    X = imputed(task.X[task.rows])
    best = (best_first(RankedSVC(scaling=scaling).merit(X, task.y), size) for scaling in SCALINGS)
    return [(columns >= n_transcripts).mean() for columns in best]


@dataclass(frozen=True, eq=False)
class Accuracies:
    """The calls of several responses, and statistics of them that allow for shared lines and compounds.

    Attributes
    ----------
    right : for each response and each way of calling, the share of each line's calls that were right.
    lod : each response's peak LOD, if there are markers.
    shuffled : for each way of calling, shuffles × the first few responses.
    """

    tasks: Sequence[Response]
    right: Sequence[Mapping[str, Floats]]
    seed: int
    lod: Floats | None = None
    shuffled: Table = field(default_factory=dict)
    _means: dict[tuple, Estimate] = field(default_factory=dict, init=False)

    @cached_property
    def table(self) -> dict[str, Floats]:
        """The accuracy of each response by each way of calling, and its peak LOD."""
        table = {name: np.array([calls[name].mean() for calls in self.right]) for name in self.right[0]}
        return table if self.lod is None else table | {"lod": self.lod}

    @cached_property
    def compound(self) -> Indices:
        """The compound of each response, as a number."""
        return codes([task.compound for task in self.tasks])

    @cached_property
    def step(self) -> Floats:
        """How far one prediction moves the accuracy of each response."""
        return np.array([1 / len(task.lines) for task in self.tasks])

    def kept(self, among: Mask | None = None) -> Indices:
        """The positions of some responses, or of all."""
        return np.arange(len(self.tasks)) if among is None else np.flatnonzero(among)

    def n_compounds(self, among: Mask | None = None) -> int:
        """How many compounds there are, in all or among some responses."""
        return len(set(self.compound[self.kept(among)].tolist()))

    def mean(self, name: str, minus: str | None = None, among: Mask | None = None) -> Estimate:
        """A mean accuracy over responses, or its paired difference from another.

        Lines are resampled once for all responses, and so are compounds if there are enough.
        """
        kept = self.kept(among)
        if (key := (name, minus, *kept)) not in self._means:
            calls = [self.right[k][name] - (self.right[k][minus] if minus else 0) for k in kept.tolist()]
            if len(kept) == 1 and not minus:
                return share_of(calls[0].mean(), len(calls[0]))
            self._means[key] = self._resampled(calls, kept, self.n_compounds(among) >= FEWEST_COMPOUNDS)
        return self._means[key]

    def _resampled(self, calls: list[Floats], kept: Indices, by_compound: bool) -> Estimate:
        right, starts = np.concatenate(calls), np.cumsum([0, *map(len, calls[:-1])])

        def mean(line_weights: Floats, response_weights: Floats) -> float:
            n = np.add.reduceat(line_weights, starts)
            weights = response_weights * (n > 0)
            accuracies = np.add.reduceat(line_weights * right, starts) / np.maximum(n, 1)
            return weights @ accuracies / weights.sum() if weights.any() else np.nan

        lines = np.concatenate([self.tasks[k].lines for k in kept])
        rng = stream(self.seed, "intervals")
        found = weighted_bootstrap(mean, lines, self.compound[kept] * by_compound, rng=rng)
        # Whether an interval excludes zero must not hang on rounding error.
        return Estimate(*(round(x, 12) + 0.0 for x in found))

    @cached_property
    def by_chance(self) -> dict[str, Floats]:
        """For each way of calling, shuffles × all responses.

        A response that was not shuffled borrows a random shuffle of one that was, and keeps that shuffle's
        distance from the accuracy of the larger class.
        """
        if not self.shuffled:
            return {}
        n_shuffles, n_shuffled = next(iter(self.shuffled.values())).shape
        shape, rng = (n_shuffles, len(self.tasks)), stream(self.seed, "borrowed shuffles")
        shuffle, donor = rng.integers(n_shuffles, size=shape), rng.integers(n_shuffled, size=shape)
        shuffle[:, :n_shuffled], donor[:, :n_shuffled] = np.indices((n_shuffles, n_shuffled))
        offset = self.table["majority"] - self.table["majority"][donor]
        return {
            name: x[shuffle, donor] + (0 if name == "lod" else offset) for name, x in self.shuffled.items()
        }

    def chance(self, name: str, among: Mask | None = None) -> Estimate:
        """The chance level of a mean accuracy. Without shuffles, the larger class: noise cannot beat it."""
        if name in self.by_chance:
            return chance_level(self.by_chance[name][:, self.kept(among)].mean(axis=1))
        return Estimate(float(self.table["majority"][self.kept(among)].mean()))

    def shuffled_tables(self) -> Iterator[Table]:
        """`table`, as each shuffle left it."""
        for one in zip(*self.by_chance.values(), strict=True):
            yield self.table | dict(zip(self.by_chance, one, strict=True))

    def share(self, holds: Mask) -> Estimate:
        """The share of responses for which something holds, with compounds as the independent trials."""
        return share_of(holds.mean(), self.n_compounds())

    def correlation(self, x: Floats, y: Floats, among: Mask | None = None) -> Estimate:
        """Pearson's r over some responses, with compounds as the independent pairs."""
        kept = self.kept(among)
        return (
            fisher(correlation(x[kept], y[kept]), self.n_compounds(among))
            if len(kept) > 2
            else Estimate(np.nan)
        )

    def average(self, values: Floats, among: Mask | None = None) -> Estimate:
        """The mean of some responses' values, with a t interval whose standard error clusters by compound."""
        n, kept = self.n_compounds(among), self.kept(among)
        mean = float(values[kept].mean()) if n else np.nan
        if n < 2:
            return Estimate(mean)
        residuals = np.bincount(self.compound[kept], values[kept] - mean) / len(kept)
        margin = float(stdtrit(n - 1, 0.975) * np.sqrt(residuals @ residuals * n / (n - 1)))
        return Estimate(mean, mean - margin, mean + margin)
