"""The method: the paper's chain from an array to a signature, and a signature's use on other cohorts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from chemosense.arrays import Floats, Indices, Mask
from chemosense.assessment import HeldOut, Protocol, Task
from chemosense.data import ontology
from chemosense.data.panel import Block
from chemosense.errors import InputError
from chemosense.evaluation.folds import codes, leave_one_out
from chemosense.evaluation.metrics import accuracy
from chemosense.evaluation.paths import evaluate
from chemosense.evaluation.seeds import stream
from chemosense.methods.dlda import DiagonalLDA
from chemosense.methods.ranking import best_first
from chemosense.methods.sam import SAM, sam

CHIPS, N_SENSITIVE = (6, 5, 3, 8, 3), 3
"""The paper's replicates of H1650, PC-9 and H3255, which were sensitive, and of A549 and UKY-29."""
SIMULATED_GENES, SIMULATED_NOISE = 1000, 0.5

ALL_GENES = 10**9
"""A size for `evaluate` that stands for whatever the chain keeps."""

LEAST_KNOWN_SHARE = 0.25
"""With fewer of their names known to the ontology, the features are not taken for human gene symbols."""


@dataclass(frozen=True, eq=False)
class Funnel:
    """The columns left after each step of the chain, on one training set.

    Attributes
    ----------
    tested : present often enough, and not excluded.
    called : those of `tested` that SAM calls.
    annotated : those of `called` in the gene set, or of `tested` if SAM's cut was given up.
    kept : the best probe of each gene in `annotated`.
    sam, delta : SAM's result on `tested` and the threshold used; None and inf if it did not run.
    sam_cut, set_cut : whether each cut was applied.
    """

    tested: Indices
    called: Indices
    annotated: Indices
    kept: Indices
    sam: SAM | None
    delta: float
    sam_cut: bool
    set_cut: bool


@dataclass(frozen=True, eq=False)
class GeneChain:
    """Present calls, an exclusion list, SAM, a gene set and the best probe of each gene, in that order.

    It sees the training rows only, so every choice is made inside the fold, SAM's delta included.
    A step whose input is None is left out. `for_block` fills the inputs from a panel's expression.

    Attributes
    ----------
    in_set : for each column, whether its gene is in the gene set.
    gene : for each column, a number that the probes of one gene share.
    present : samples × columns, the array's present calls.
    excluded : for each column, whether it is on the exclusion list.
    fewest_present : the present calls that a probe needs, or half the training samples if that is fewer.
    fdr : SAM's false discovery rate, for which delta is found anew on each training set.
    delta : a fixed delta in place of `fdr`. One that was chosen on held-out samples is a leak.
    fewest_genes : a cut that leaves fewer genes is given up; 0 never gives one up.
    sam_permutations, seed : SAM's shuffles of the training labels.

    Examples
    --------
    Simulated noise, in which four genes are raised in class 1 and the even ones are in the set:

    >>> y = np.repeat([0.0, 1.0], 10)
    >>> X = np.random.default_rng(0).normal(size=(20, 1000))
    >>> X[y == 1, :4] += 4
    >>> GeneChain(in_set=np.arange(1000) % 2 == 0, fewest_genes=1)(X, y, np.arange(20))
    array([0, 2])
    """

    in_set: Mask | None = None
    gene: Indices | None = None
    present: Mask | None = None
    excluded: Mask | None = None
    fewest_present: int = 6
    fdr: float | None = 0.05
    delta: float | None = None
    fewest_genes: int = 10
    sam_permutations: int = 100
    seed: int = 0

    @classmethod
    def for_block(
        cls,
        block: Block,
        gene_set: str | Collection[str] | None = ontology.SIGNAL_TRANSDUCTION,
        **settings: Any,
    ) -> Self:
        """The chain for a block's rows and columns. `gene_set` is a GO term's id, gene symbols or None."""
        symbols = block.symbols
        return cls(
            in_set=None if gene_set is None else _members(symbols.tolist(), gene_set),
            gene=None if symbols.is_unique else codes(symbols),
            present=None if block.present is None else block.present.to_numpy(bool),
            **settings,
        )

    def __call__(self, X: Floats, y: Floats, rows: Indices) -> Indices:
        """The columns of the signature, from a training set's values, classes and row numbers."""
        return self.funnel(X, y, rows).kept

    def funnel(self, X: Floats, y: Floats, rows: Indices) -> Funnel:
        """Like calling the chain, but with what every step left."""
        tested = self.tested(X.shape[1], rows)
        result, delta = self._sam(X if len(tested) == X.shape[1] else X.take(tested, axis=1), y)
        called = tested[:0] if result is None else tested[result.select_at(delta)]

        in_set = np.ones(X.shape[1], bool) if self.in_set is None else self.in_set
        set_cut = self.in_set is not None and self._enough(tested[in_set[tested]])
        allowed = in_set | (not set_cut)
        sam_cut = result is not None and self._enough(called[allowed[called]])
        passed = called if sam_cut else tested
        annotated = passed[allowed[passed]]
        kept = self._best_probes(X, y, annotated)
        return Funnel(tested, called, annotated, kept, result, delta, sam_cut, set_cut)

    def tested(self, n_columns: int, rows: Indices) -> Indices:
        """The columns that are present often enough in these rows, and not excluded."""
        usable = np.ones(n_columns, bool) if self.excluded is None else ~self.excluded
        if self.present is not None:
            usable &= self.present[rows].sum(axis=0) >= min(self.fewest_present, len(rows) / 2)
        return np.flatnonzero(usable)

    def _sam(self, X: Floats, y: Floats) -> tuple[SAM | None, float]:
        if self.fdr is None and self.delta is None:
            return None, np.inf
        try:
            result = sam(X, y, self.sam_permutations, self.seed)
        except InputError:  # No column is left, or none varies within a class.
            return None, np.inf
        return result, result.delta_for(self.fdr or 0.0) if self.delta is None else self.delta

    def _enough(self, columns: Indices) -> bool:
        return len(columns if self.gene is None else np.unique(self.gene[columns])) >= self.fewest_genes

    def _best_probes(self, X: Floats, y: Floats, columns: Indices) -> Indices:
        if self.gene is None or not len(columns):
            return columns
        ranked = columns[best_first(DiagonalLDA().merit(X.take(columns, axis=1), y), len(columns))]
        return np.sort(ranked[np.unique(self.gene[ranked], return_index=True)[1]])


def _members(symbols: list[str], gene_set: str | Collection[str]) -> Mask:
    """Which symbols are in the set, by gene where the ontology knows the name and else by spelling."""
    ids = ontology.entrez_ids(symbols)
    if isinstance(gene_set, str):
        members = ids.index.isin(ontology.genes_under(gene_set, among=symbols))
        return members & (ids.notna().mean() >= LEAST_KNOWN_SHARE)
    same_gene = ids.isin(ontology.entrez_ids(gene_set).dropna()).to_numpy(bool)
    return same_gene | ids.index.str.upper().isin([name.upper() for name in gene_set])


@dataclass(frozen=True, eq=False, kw_only=True)
class Signature(Protocol):
    """The whole chain, and then DLDA on its best genes and on all of them."""

    chain: GeneChain

    def screen(self, task: Task) -> GeneChain:
        return self.chain

    def candidates(self, task: Task) -> Indices:
        """Absent and excluded probes are not drawn: they would be too easy to beat."""
        return self.chain.tested(task.X.shape[1], task.rows)

    def fit(self, task: Task, ranking: Indices | None = None) -> HeldOut:
        """With the cuts that each fold applied."""
        cuts = []

        def screen(X: Floats, y: Floats, rows: Indices) -> Indices:
            funnel = self.chain.funnel(X, y, rows)
            cuts.append((funnel.sam_cut, funnel.set_cut))
            return funnel.kept

        held = self.read(task, self.evaluate(task, screen, ranking))
        return replace(held, by_fold=dict(zip(("sam_cut", "gene_set_cut"), np.array(cuts).T, strict=False)))


def simulated_study(shared: tuple[Floats, int], k: int) -> list[float]:
    """The paper's design with nothing to predict: the accuracy with a chip left out, and with a line."""
    logs, seed = shared
    rng = stream(seed, "replicates", k)
    genes = logs[:, rng.choice(logs.shape[1], SIMULATED_GENES, replace=False)]
    line = np.repeat(np.arange(len(CHIPS)), CHIPS)
    X = genes[rng.choice(len(genes), len(CHIPS), replace=False)][line]
    X += rng.normal(size=X.shape) * SIMULATED_NOISE * genes.std(axis=0)
    y, chain = (line < N_SENSITIVE).astype(np.float64), GeneChain(seed=seed)
    schemes = (leave_one_out(len(y), groups) for groups in (None, line))
    fits = (evaluate(DiagonalLDA(), X, y, splits, [ALL_GENES], screen=chain) for splits in schemes)
    return [fit.score(accuracy)[0] for fit in fits]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A signature that can score other samples.

    Attributes
    ----------
    weights : for each size, a weight by gene, positive if the gene is higher in sensitive lines.
    margins : GDSC's lines × sizes, positive for sensitive.
    trained_on : the GDSC lines whose responses shaped it.
    """

    weights: Mapping[str, pd.Series]
    margins: pd.DataFrame
    trained_on: pd.Index

    def scores(self, cohort: pd.DataFrame) -> pd.DataFrame:
        """Samples × sizes, with each gene centred within the cohort."""
        return pd.DataFrame({size: centred_score(w, cohort) for size, w in self.weights.items()})


def centred_score(weights: pd.Series, cohort: pd.DataFrame, origin: pd.Index | None = None) -> pd.Series:
    """The weighted sum of the genes that a cohort has, each less its mean there or over the `origin` rows.

    >>> centred_score(pd.Series({"EGFR": 2.0, "VIM": -1.0}), pd.DataFrame({"EGFR": [1.0, 3.0]})).tolist()
    [-2.0, 2.0]
    """
    names = ontology.match_genes(weights.index, cohort.columns).dropna()
    values = cohort[names.to_numpy()]
    means = (values if origin is None else values.loc[origin]).mean()
    return (values - means) @ weights[names.index].to_numpy()
