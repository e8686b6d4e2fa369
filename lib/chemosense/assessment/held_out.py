"""A task's held-out predictions, and the measures that score them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from chemosense.arrays import Floats, Indices
from chemosense.assessment.task import Task
from chemosense.evaluation import metrics
from chemosense.evaluation.paths import Evaluation


class Measure(NamedTuple):
    """A way to score predictions, and the score of those that know nothing."""

    name: str
    function: Callable[..., Any]
    chance: float


CORRELATION = Measure("r", metrics.correlation, 0.0)
BALANCED_ACCURACY = Measure("balanced accuracy", metrics.balanced_accuracy, 0.5)
ACCURACY = Measure("accuracy", metrics.accuracy, 0.5)
AUC = Measure("AUC", metrics.auc, 0.5)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What is kept of an evaluation: no profiles and no models, so it travels cheaply between processes.

    A *call* is one prediction of one sample. A sample has several if the splits were repeated.

    Attributes
    ----------
    y, line, classes : the task's.
    sample, fold : for each call, its position in the task and its split.
    path : calls × `sizes`; a predicted response, or a margin that is positive for class 1.
    choice : for each split, the position in `sizes` that it uses.
    rankings, inner : for each split, the columns that it fitted, best first, and its inner score at each N.
    by_fold : anything else that a protocol notes of each split, by name.
    """

    measure: Measure
    y: Floats
    line: Indices
    classes: bool
    sample: Indices
    fold: Indices
    sizes: Indices
    path: Floats
    choice: Indices
    rankings: Sequence[Indices]
    inner: Sequence[Floats | None]
    by_fold: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        task: Task,
        found: Evaluation,
        measure: Measure,
        choice: Indices | None = None,
        path: Floats | None = None,
    ) -> Self:
        """The calls of an evaluation of the task; by default its own scores, at its first N."""
        return cls(
            measure=measure,
            y=task.y,
            line=task.line,
            classes=task.classes,
            sample=found.rows,
            fold=found.fold_of,
            sizes=found.sizes,
            path=found.scores if path is None else path,
            choice=np.zeros(len(found.folds), np.intp) if choice is None else choice,
            rankings=[fold.ranking for fold in found.folds],
            inner=[fold.inner for fold in found.folds],
        )

    def at(self, choice: ArrayLike) -> Self:
        """The same calls, read at another position in `sizes`: one for all splits, or one for each."""
        return replace(self, choice=np.full(len(self.choice), choice))

    def with_hindsight(self) -> Self:
        """The calls at the N that suits the held-out samples best, which is a leak."""
        return self.at(metrics.best_position(self.by_size))

    @property
    def n_genes(self) -> Indices:
        """How many features each split used; zero if none passed its screen."""
        return np.minimum(self.sizes[self.choice], [len(ranking) for ranking in self.rankings])

    @property
    def calls(self) -> Floats:
        """Each call, at the N of its split."""
        return self.path[np.arange(len(self.path)), self.choice[self.fold]]

    @cached_property
    def times_tested(self) -> Indices:
        """How many calls each of the task's samples has."""
        return np.bincount(self.sample, minlength=len(self.y))

    @cached_property
    def tested(self) -> Indices:
        """The samples that were held out, in order. `observed` and `scores` follow it."""
        return self.times_tested.nonzero()[0]

    @property
    def observed(self) -> Floats:
        """The true response or class of each tested sample."""
        return self.y[self.tested]

    @cached_property
    def scores(self) -> Floats:
        """Each tested sample's mean call; for repeated calls of a class, the share for less that against."""
        calls = self.calls
        if self.classes and self.measure != AUC and len(calls) > len(self.tested):
            # Calls are counted, since margins from models of different sizes are on different scales.
            calls = np.where(calls > 0, 1.0, -1.0)
        return np.bincount(self.sample, calls)[self.tested] / self.times_tested[self.tested]

    def weights(self, samples: Indices) -> Floats | None:
        """What makes each line count once among these samples; None if each is there once anyway."""
        times = np.bincount(lines := self.line[samples])
        return None if np.count_nonzero(times) == len(lines) else 1 / times[lines]

    @cached_property
    def score(self) -> float:
        """The measure of all the calls; so an accuracy is the mean of the rounds' accuracies."""
        return float(self.measure.function(self.y[self.sample], self.calls, self.weights(self.sample)))

    @cached_property
    def by_size(self) -> Floats:
        """The measure of all the calls, at each N."""
        return self.measure.function(self.y[self.sample], self.path, self.weights(self.sample))

    @property
    def centred_score(self) -> float:
        """The score of a regression's calls, each less the mean response of the lines outside its fold."""
        held = np.zeros((len(self.choice), self.line.max() + 1), dtype=bool)
        held[self.fold, self.line[self.sample]] = True
        y, trains = self.y[self.sample], ~held[:, self.line]
        means = trains @ self.y / trains.sum(axis=1)
        # Rounded, so that a model that only repeats the mean is left with nothing.
        calls = ((self.calls - means[self.fold]) / (self.y.std() or 1)).round(12)
        return float(self.measure.function(y, calls, self.weights(self.sample)))

    @property
    def score_within_folds(self) -> float:
        """The mean of each split's own score.

        Pooling splits puts a rule that knows little below chance, since holding out a sensitive sample
        lowers the mean of the rest. Within one split every call rests on the same samples.
        """
        folds = [(self.sample[self.fold == k], self.calls[self.fold == k]) for k in range(len(self.choice))]
        return float(np.nanmean([self.measure.function(self.y[k], x, self.weights(k)) for k, x in folds]))

    @property
    def margin_of_error(self) -> float:
        """How far from its prediction a new response lies, 19 times in 20.

        It is the larger of what the held-out errors give by rank, and by Student's t, which few errors need.
        """
        errors, n = np.abs(self.calls - self.y[self.sample]), len(set(self.line[self.tested]))
        by_t = stdtrit(n - 1, 0.975) * np.sqrt(np.mean(errors**2) * (1 + 1 / n))
        return float(max(by_t, np.quantile(errors, min(0.95 * (n + 1) / n, 1))))
