"""Statistics of many cross-validated responses, which share their lines and some of their compounds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from chemosense.arrays import Floats, Indices, Mask
from chemosense.estimate import FEWEST_COMPOUNDS, Estimate
from chemosense.evaluation.intervals import (
    REFITTING,
    cross_validated_share,
    fisher,
    refitted,
    share_of,
    weighted_bootstrap,
)
from chemosense.evaluation.metrics import correlation
from chemosense.evaluation.nulls import chance_level
from chemosense.evaluation.seeds import stream

Table = Mapping[str, Floats]
"""By name, such as `markers 500`, `markers best`, `mode` or `lod`: a value for each response."""


@dataclass(frozen=True, eq=False)
class Accuracies:
    """The calls of several responses, and statistics of them that allow for shared lines and compounds.

    Every interval is widened for refitting: models that learn from the same lines rise and fall together.

    Attributes
    ----------
    lines, compound : for each response, the numbers of its lines, and that of its compound.
    right : for each response and each way of calling, the share of each line's calls that were right.
    lod : each response's peak LOD, if there are markers.
    shuffled : for each way of calling, shuffles × the first few responses.
    """

    lines: Sequence[Indices]
    compound: Indices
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
    def step(self) -> Floats:
        """How far one prediction moves the accuracy of each response."""
        return np.array([1 / len(lines) for lines in self.lines])

    def kept(self, among: Mask | None = None) -> Indices:
        """The positions of some responses, or of all."""
        return np.arange(len(self.lines)) if among is None else np.flatnonzero(among)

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
                return cross_validated_share(calls[0].mean(), len(calls[0]))
            found = self._resampled(calls, kept, self.n_compounds(among) >= FEWEST_COMPOUNDS)
            # Whether an interval excludes zero must not hang on rounding error.
            self._means[key] = Estimate(*(round(x, 12) + 0.0 for x in refitted(found, -1 if minus else 0, 1)))
        return self._means[key]

    def _resampled(self, calls: list[Floats], kept: Indices, by_compound: bool) -> Estimate:
        right, starts = np.concatenate(calls), np.cumsum([0, *map(len, calls[:-1])])

        def mean(line_weights: Floats, response_weights: Floats) -> float:
            n = np.add.reduceat(line_weights, starts)
            weights = response_weights * (n > 0)
            accuracies = np.add.reduceat(line_weights * right, starts) / np.maximum(n, 1)
            return weights @ accuracies / weights.sum() if weights.any() else np.nan

        lines = np.concatenate([self.lines[k] for k in kept])
        rng = stream(self.seed, "intervals")
        return weighted_bootstrap(mean, lines, self.compound[kept] * by_compound, rng=rng)

    @cached_property
    def by_chance(self) -> dict[str, Floats]:
        """For each way of calling, shuffles × all responses.

        A response that was not shuffled borrows a random shuffle of one that was, and keeps that shuffle's
        distance from the accuracy of the larger class.
        """
        if not self.shuffled:
            return {}
        n_shuffles, n_shuffled = next(iter(self.shuffled.values())).shape
        shape, rng = (n_shuffles, len(self.lines)), stream(self.seed, "borrowed shuffles")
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
        """The share of responses for which something holds, with compounds as the trials."""
        return share_of(holds.mean(), self.n_compounds() / REFITTING)

    def correlation(self, x: Floats, y: Floats, among: Mask | None = None) -> Estimate:
        """Pearson's r over some responses, with compounds as the pairs."""
        kept, n = self.kept(among), 3 + (self.n_compounds(among) - 3) / REFITTING
        return fisher(correlation(x[kept], y[kept]), n) if len(kept) > 2 else Estimate(np.nan)

    def average(self, values: Floats, among: Mask | None = None) -> Estimate:
        """The mean of some responses' values, with a t interval whose standard error clusters by compound."""
        n, kept = self.n_compounds(among), self.kept(among)
        mean = float(values[kept].mean()) if n else np.nan
        if n < 2:
            return Estimate(mean)
        residuals = np.bincount(self.compound[kept], values[kept] - mean) / len(kept)
        margin = float(stdtrit(n - 1, 0.975) * np.sqrt(residuals @ residuals * n / (n - 1)))
        return refitted(Estimate(mean, mean - margin, mean + margin))
