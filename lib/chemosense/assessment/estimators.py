"""`assess`: any scikit-learn estimator, through the same checks as the papers' methods."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from chemosense.assessment import summary
from chemosense.assessment.assessment import Assessment
from chemosense.assessment.controls import Controls
from chemosense.assessment.protocol import Protocol
from chemosense.assessment.task import Task
from chemosense.errors import MAX_COUNT, InputError
from chemosense.evaluation.copies import named_with_copies
from chemosense.evaluation.cross_validation import aligned, checked_inputs, checked_splits
from chemosense.evaluation.folds import codes
from chemosense.evaluation.parallel import Workers
from chemosense.evaluation.seeds import stream
from chemosense.figures.checks import against_chance
from chemosense.figures.style import Picture
from chemosense.methods.adapter import as_path_method
from chemosense.sections import Section

FEWEST_GROUPS = 5


def assess(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    tissue: ArrayLike | None = None,
    batch: ArrayLike | None = None,
    cv: Any = None,
    n_permutations: int = 99,
    random_state: int = 0,
    n_jobs: int = 1,
) -> "EstimatorAssessment":
    """Whether an estimator predicts y better than chance, random genes, tissue and batch.

    Parameters
    ----------
    estimator : any scikit-learn regressor, classifier or Pipeline. It is cloned, and fitted in each fold.
    X : samples × genes, a DataFrame or an array.
    y : a response, or two classes. A Series is joined to a DataFrame by name; so are the three labels,
        which may cover other samples too.
    groups : replicates, or one patient's samples, which are held out together and count once.
        Near-copies join them.
    tissue, batch : each is a baseline. Every shuffle stays within batch, and a second test within tissue.
    cv : as in scikit-learn; by default five rounds of five folds, stratified but for ridge on many samples.
    n_permutations : shuffles, each of which repeats the whole cross-validation.

    Examples
    --------
    >>> from chemosense import GeneRidge
    >>> X = np.random.default_rng(0).normal(size=(40, 5))
    >>> assess(GeneRidge(), X, X[:, 0] + X[:, 1], n_permutations=19).p
    0.05
    """
    for name, value in {"n_permutations": n_permutations, "random_state": random_state}.items():
        if not isinstance(value, Integral) or value < 0:
            raise InputError(f"{name} must be a whole number, zero or more, not {value!r}.")
    if n_permutations > MAX_COUNT:
        raise InputError(f"n_permutations cannot be {n_permutations}: the limit is {MAX_COUNT:,}.")
    values, target, classes, names, features = checked_inputs(estimator, X, y)
    samples = pd.RangeIndex(len(values)) if names is None else names
    given = {"groups": groups, "tissue": tissue, "batch": batch}
    known = {name: aligned(_only(x, names), names, len(values), name) for name, x in given.items()}
    groups = known.pop("groups")
    if groups is not None and pd.isna(groups).any():
        raise InputError("groups has missing values. Give a sample without replicates a group of its own.")
    singly = samples if samples.is_unique else np.arange(len(samples))
    lines, copies = named_with_copies(values, pd.Series(singly if groups is None else groups, samples))
    line = codes(lines)
    counts = [len(set(line[target == label])) for label in (0, 1)] if classes is not None else []
    if line.max() + 1 < FEWEST_GROUPS or 1 in counts:
        raise InputError(f"An assessment needs {FEWEST_GROUPS} independent samples, with two in each class.")

    method = as_path_method(clone(estimator), classes is not None, features, classes)
    size = min(method.n_features or values.shape[1], values.shape[1])
    protocol = Protocol(method=method, sizes=np.array([size]), n_genes=size)
    task = Task("", values.copy(), np.arange(len(values)), target, line, (), classes is not None)
    if cv is None:
        task = protocol.dealt(task, stream(random_state, "folds"))
    else:
        splits = checked_splits(cv, target, groups, classifies=classes is not None, repeats=True)
        splits[:] = [(train[~np.isin(line[train], line[test])], test) for train, test in splits]
        if any(len(set(target[train])) < 2 for train, _ in splits):
            raise InputError("cv has a split that trains on only one class or value. Shuffle or stratify it.")
        if np.unique(target, return_counts=True)[1].max() >= min(len(train) for train, _ in splits):
            splits = list(splits)  # No longer blind: they have passed a test that a shuffle might fail.
        task = replace(task, splits=splits)
    genes = pd.RangeIndex(values.shape[1]) if features is None else features
    labels = {name: pd.Series(each, name=name) for name, each in known.items() if each is not None}
    found = EstimatorAssessment(
        protocol=protocol,
        tasks=[task],
        lines=lines,
        genes=genes.to_series(),
        labels={name: each for name, each in labels.items() if each.nunique() > 1},
        controls=Controls(seed=random_state, n_permutations=n_permutations, workers=Workers(n_jobs)),
        copies=copies,
        class_names=() if classes is None else classes,
    )
    _ = found.held_out  # An estimator that cannot be fitted fails here, and not at some later attribute.
    return found


def _only(labels: Any, samples: pd.Index | None) -> Any:
    """A sample sheet's column without the samples that are not analysed."""
    if isinstance(labels, pd.Series) and samples is not None and samples.isin(labels.index).all():
        return labels[labels.index.isin(samples)]
    return labels


class EstimatorAssessment(Assessment):
    """What `assess` found. The shuffles and baselines are run when they are first needed."""

    @property
    def score(self) -> float:
        """Pearson's r of the held-out predictions, or for two classes their balanced accuracy."""
        return self.held_out[0].score

    @property
    def low(self) -> float:
        """The lower end of its 95% interval."""
        return self.estimates[0].low

    @property
    def high(self) -> float:
        """The upper end."""
        return self.estimates[0].high

    @property
    def p(self) -> float:
        """The permutation p-value; NaN if nothing was, or could be, shuffled."""
        return test.p if (test := self.against_chance[0].get("chance")) else np.nan

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each sample's held-out prediction: the mean over the rounds, or the class of their majority."""
        return super().predictions.drop(columns="drug")

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """The score beside that of random genes, each label alone, no information, and a leak."""
        return summary.labelled(super().baselines, self)[["label", "role", "value", "low", "high", "measure"]]

    def summary(self) -> str:
        """The answer, in a few sentences."""
        return summary.summary(self)

    def plot(self) -> Picture | None:
        """One figure of the shuffles and the baselines; `savefig` writes it as PDF, SVG or PNG."""
        test = self.against_chance[0].get("chance")
        return against_chance(self.baselines, test.null if test else np.empty(0), self.p)

    def __repr__(self) -> str:
        return f"<Assessment: held-out {self.measure.name} {self.score:.3f}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        table = self.baselines.drop(columns="measure").rename(columns={"value": self.measure.name})
        return Section(self.summary(), shown=table)._repr_mimebundle_()
