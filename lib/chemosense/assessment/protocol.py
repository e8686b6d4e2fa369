"""What is done to a task: the screen, the method, the choice of N and the measure."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from chemosense.arrays import Floats, Indices
from chemosense.assessment.held_out import BALANCED_ACCURACY, CORRELATION, HeldOut, Measure
from chemosense.assessment.task import Task
from chemosense.evaluation import folds, paths
from chemosense.evaluation.paths import Evaluation, Fold, InnerFolds, Metric, Pick, Screen
from chemosense.methods.base import PathEstimator

_NONE = np.empty(0, dtype=np.intp)


@dataclass(frozen=True, eq=False, kw_only=True)
class Protocol:
    """A method on a path of N. A paper that does more, such as filtering genes, overrides a step.

    Attributes
    ----------
    sizes : the values of N, ascending.
    n_genes : the one of them that is fixed beforehand; None if each training set chooses its own.
    inner : divides a training set for that choice. Without it, the method's own tuning scores choose.
    prefer_more : whether the larger of equally good sizes wins.
    iterative : whether the fit stops at a tolerance, so that a call may change from machine to machine.
    pick : if only the `score` is wanted, the one N that each split need fit.
    """

    method: PathEstimator
    sizes: Indices
    n_genes: int | None = None
    inner: InnerFolds | None = None
    prefer_more: bool = False
    iterative: bool = False
    pick: Pick | None = None

    def screen(self, task: Task) -> Screen | None:
        """What narrows the features of each training set, before they are ranked."""
        return None

    def candidates(self, task: Task) -> Indices:
        """The features from which random ones are drawn: those that could have been chosen."""
        return np.arange(task.X.shape[1])

    def measure(self, task: Task) -> Measure:
        """How the held-out predictions are scored."""
        return BALANCED_ACCURACY if task.classes else CORRELATION

    def criterion(self, task: Task) -> Metric | None:
        """The inner score that chooses N; by default accuracy, or squared error."""
        return None

    def method_for(self, task: Task) -> PathEstimator:
        """The method, if it must be adapted to the task."""
        return self.method

    def evaluate(self, task: Task, screen: Screen | None, ranking: Indices | None = None) -> Evaluation:
        """The one evaluation, on the task's splits."""
        return paths.evaluate(
            self.method_for(task),
            task.X,
            task.y,
            task.splits,
            self.sizes,
            rows=task.rows,
            groups=task.groups,
            screen=screen,
            ranking=ranking,
            inner=self.inner,
            criterion=self.criterion(task),
            pick=self.pick,
        )

    def scaled(self, task: Task, path: Floats, n_ranked: int) -> Floats:
        """A split's predictions at each N, as they are reported. A regression calls classes at one half."""
        return path - 0.5 if task.classes and not self.method.classifies else path

    def choices(self, found: Evaluation) -> Indices:
        """For each split, the position of its N in `sizes`."""
        if self.n_genes is None:
            return found.choices(prefer_more=self.prefer_more)
        return np.full(len(found.folds), self.sizes.searchsorted(self.n_genes))

    def read(self, task: Task, found: Evaluation) -> HeldOut:
        """An evaluation's calls, each split's at its own N."""
        path = np.concatenate([self.scaled(task, fold.scores, len(fold.ranking)) for fold in found.folds])
        return HeldOut.of(task, found, self.measure(task), self.choices(found), path)

    def fit(self, task: Task, ranking: Indices | None = None) -> HeldOut:
        """Cross-validate the whole procedure; or, for a control, fit on the columns of `ranking` in order."""
        return self.read(task, self.evaluate(task, self.screen(task), ranking))

    def responses_at_once(self, task: Task) -> int:
        """How many responses on the same folds are best fitted together; one if they would share nothing."""
        if len(self.sizes) > 1 or self.screen(task):
            return 1
        return self.method_for(task).responses_at_once(selecting=self.sizes[0] < task.X.shape[1])

    def fit_together(self, task: Task, Y: Floats) -> list[HeldOut]:
        """`fit` for each row of Y as the task's response."""
        size = min(self.sizes[0], task.X.shape[1])
        fits = paths.evaluate_together(self.method_for(task), task.X, Y, task.splits, size, task.rows)
        return [self.read(replace(task, y=found.y), found) for found in fits]

    def dealt(self, task: Task, rng: np.random.Generator, rounds: int = folds.N_ROUNDS) -> Task:
        """The task in rounds of five folds, which shuffled responses may share if that costs no power."""
        y, groups, n_folds = task.y, task.groups, folds.N_FOLDS
        if self.responses_at_once(task) > 1 and len(task.lines) >= folds.FEWEST_TO_SHARE:
            if not self.method.classifies:
                return replace(task, splits=folds.blind_k_fold(len(y), n_folds, rng, groups, rounds))
            # Classes must be balanced, or a weak classifier calls whichever one its test fold is short of.
            if groups is None and min(y.sum(), len(y) - y.sum()) >= n_folds**2:
                return replace(task, splits=folds.square_k_fold(y, rng, rounds))
        return replace(task, splits=folds.repeated_k_fold(y, n_folds, rng, groups, rounds))

    def at(self, sizes: ArrayLike, pick: Pick | None = None) -> Self:
        """The protocol on these sizes, with N fixed at the last."""
        path = np.asarray(sizes)
        return replace(self, sizes=path, n_genes=int(path[-1]), inner=None, pick=pick)

    def quickest(self) -> Self:
        """The cheapest protocol that gives the same `score`."""
        if self.n_genes is not None:
            return self.at([self.n_genes], lambda *_: 0)
        return (
            replace(self, pick=partial(paths.best_inner, prefer_more=self.prefer_more))
            if self.inner
            else self
        )

    def leak(self, task: Task, real: HeldOut) -> HeldOut:
        """The classic leak: the fit, at the real one's N, on features ranked with test samples in view."""
        whole, fixed = replace(task, splits=[(np.arange(len(task.y)), _NONE)]), self.at(self.sizes)
        genes = fixed.evaluate(whole, self.screen(task)).folds[0].ranking
        return fixed.fit(task, genes).at(real.choice) if len(genes) else real

    def train(self, task: Task) -> "Model":
        """The final model, from the task's training samples."""
        whole = replace(task, splits=[(task.training, _NONE)])
        found = replace(self, pick=None).evaluate(whole, self.screen(whole))
        (fold,), (choice,) = found.folds, self.choices(found)
        means = paths.column_means(task.X[np.ix_(task.rows[task.training], fold.ranking)])
        return Model(self, task, fold, choice, means)


@dataclass(frozen=True, eq=False)
class Model:
    """A protocol's fit on one training set. `means` stand in for missing values of its ranked genes."""

    protocol: Protocol
    task: Task
    fold: Fold
    choice: int
    means: Floats

    @property
    def genes(self) -> Indices:
        """The columns that it uses, best first."""
        return self.fold.ranking[: self.protocol.sizes[self.choice]]

    def scores(self, X: Floats) -> Floats:
        """For new profiles, what `HeldOut.scores` is for held-out ones."""
        ranked = X.take(self.fold.ranking, axis=1)
        if self.fold.model is None:
            constant = paths.constant_score(self.task.y[self.task.training], self.protocol.method.classifies)
            path = np.full((len(X), len(self.protocol.sizes)), constant)
        else:
            path = self.fold.model.scores(np.where(np.isnan(ranked), self.means, ranked))
        return self.protocol.scaled(self.task, path, ranked.shape[1])[:, self.choice]
