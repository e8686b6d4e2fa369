"""The eight predictors, fitted and tuned on a unit's training lines, and asked about its held-out ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from chemosense.arrays import Floats, Indices
from chemosense.evaluation.controls import majority_or_mean, random_features, tissue_alone
from chemosense.evaluation.folds import Split, codes, deal
from chemosense.evaluation.metrics import auc
from chemosense.evaluation.paths import Evaluation, evaluate
from chemosense.evaluation.seeds import stream
from chemosense.methods.dlda import DiagonalLDA
from chemosense.methods.pcr import ScreenedPCR
from chemosense.methods.ridge import ridge, standardised_gram
from chemosense.methods.svm import RankedSVC
from chemosense.methods.voting import WeightedVoting
from chemosense.studies.balko.chain import GeneChain
from chemosense.studies.classes import extremes
from chemosense.studies.compare.lines import Lines
from chemosense.studies.compare.parameters import Parameters
from chemosense.studies.compare.plan import Unit

VOTING, SVM, PCR, DLDA = "Staunton voting", "Ruderfer SVM", "Mariadason PCR", "Balko DLDA"
RIDGE, RANDOM, TISSUE, MEAN = "ridge", "random genes", "tissue alone", "the mean"
PAPERS = (VOTING, SVM, PCR, DLDA)
INNER_FOLDS = 3

Fits = dict[str, Floats]
"""What a unit gives: `predicted`, drugs × held-out lines × methods; and `n_features`, drugs × methods."""


@dataclass(frozen=True, eq=False)
class Contest:
    """What every unit needs, and each worker is sent once. It holds no response."""

    X: Floats
    tissue: Indices | None
    chain: GeneChain
    n_features: Sequence[int]
    seed: int

    @classmethod
    def of(cls, lines: Lines, p: Parameters) -> Self:
        """The contest on these lines."""
        return cls(
            X=np.ascontiguousarray(lines.expression.values, dtype=np.float64),
            tissue=None if lines.tissue is None else codes(lines.tissue),
            chain=GeneChain.for_block(lines.expression, seed=p.seed),
            n_features=p.n_features,
            seed=p.seed,
        )

    @property
    def methods(self) -> list[str]:
        """The predictors, in the order of every array and table."""
        return [*PAPERS, RIDGE, RANDOM, *([] if self.tissue is None else [TISSUE]), MEAN]


def fit(contest: Contest, unit: Unit) -> Fits:
    """Every method's continuous score for every held-out line; higher means more sensitive."""
    X, methods = contest.X, contest.methods
    predicted = np.empty((len(unit.drugs), len(unit.held_out), len(methods)))
    n_features = np.empty((len(unit.drugs), len(methods)))
    gram = None if unit.n_lines else standardised_gram(X[unit.training], X[unit.held_out])
    for d, drug in enumerate(unit.drugs):
        y = np.full(len(X), np.nan)
        y[unit.training] = unit.responses[:, d]
        known = np.flatnonzero(~np.isnan(unit.responses[:, d]))
        training = unit.training[known]

        evaluations = _evaluations(contest, y, (training, unit.held_out), (drug, unit.fold))
        results = {method: _at_chosen_size(evaluation) for method, evaluation in evaluations.items()}
        if gram is None:  # On a learning curve, even the scaling knows only the lines that were kept.
            products = standardised_gram(X[training], X[unit.held_out])[:, : len(known)]
        else:
            products = gram[np.ix_(np.r_[known, len(unit.training) : len(gram)], known)]
        model = ridge(products[: len(known)], y[training])
        results[RIDGE] = model.predict(products[len(known) :]), X.shape[1]
        for m, method in enumerate(methods):
            predicted[d, :, m], n_features[d, m] = results[method]
    return {"predicted": predicted, "n_features": n_features}


def _evaluations(contest: Contest, y: Floats, split: Split, name: tuple[str, str]) -> dict[str, Evaluation]:
    """All but ridge, on one split. `y` is NaN outside the training rows."""
    X, sizes = contest.X, contest.n_features
    inner = partial(_inner_folds, (contest.seed, *name))
    classes = extremes(y)
    if np.isnan(classes).all():  # Every training response is the same, and `evaluate` predicts a constant.
        classes[split[0]] = 0.0
    on_extremes = [(np.flatnonzero(~np.isnan(classes)), split[1])]
    classify = partial(evaluate, X=X, y=classes, splits=on_extremes, sizes=sizes, inner=inner, criterion=auc)
    rng = stream(contest.seed, RANDOM, *name)
    evaluations = {
        VOTING: classify(WeightedVoting()),
        SVM: classify(RankedSVC()),
        DLDA: classify(DiagonalLDA(), screen=contest.chain),
        PCR: evaluate(ScreenedPCR(), X, y, [split], sizes, inner=inner),
        RANDOM: random_features(ScreenedPCR(), X, y, [split], sizes, rng, inner=inner),
        MEAN: majority_or_mean(y, [split], classifies=False),
    }
    if contest.tissue is not None:
        evaluations[TISSUE] = tissue_alone(y, contest.tissue, [split], classifies=False)
    return evaluations


def _inner_folds(name: tuple[int, str, str], y: Floats, groups: Any) -> Indices:
    """Dealt in order of response, so that each inner fold spans its range or has both classes."""
    order = np.argsort(y, kind="stable")
    strata = np.unique(y, return_inverse=True)[1][order]
    fold_of = np.empty(len(y), dtype=np.intp)
    fold_of[order] = deal(len(y), INNER_FOLDS, stream(*name, "inner"), strata=strata)
    return fold_of


def _at_chosen_size(evaluation: Evaluation) -> tuple[Floats, int]:
    n_genes = min(evaluation.sizes[evaluation.choices()[0]], len(evaluation.folds[0].ranking))
    return evaluation.nested_scores(), n_genes
