"""The screen: a classifier for every compound, tested against coins, shuffles and simpler rules."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from chemosense.arrays import Floats, Indices
from chemosense.assessment.assessment import comparison
from chemosense.assessment.controls import Controls
from chemosense.assessment.held_out import HeldOut
from chemosense.assessment.shuffles import Test
from chemosense.assessment.task import Task
from chemosense.claims.results import Evidence
from chemosense.data import ontology
from chemosense.data.nci60 import array_symbols
from chemosense.estimate import FEWEST_COMPOUNDS, Estimate
from chemosense.evaluation.classes import FEWEST_IN_A_CLASS
from chemosense.evaluation.enrichment import Enrichment, enrichment
from chemosense.evaluation.intervals import proportion
from chemosense.evaluation.metrics import spearman
from chemosense.evaluation.nulls import chance_level
from chemosense.evaluation.paths import imputed
from chemosense.evaluation.screens import Resampler, accuracy_of, families, ks_p, statistics, tail_of
from chemosense.evaluation.seeds import stream
from chemosense.methods.voting import WeightedVoting, signal_to_noise
from chemosense.studies.analysis import BaseAnalysis
from chemosense.studies.drugs import named_drugs
from chemosense.studies.staunton import protocol
from chemosense.studies.staunton.parameters import Parameters
from chemosense.studies.staunton.protocol import Compound, Voting, outcomes_of

AZAGUANINE, CYTOCHALASIN, ANTIFOLATE = "NSC 749", "NSC 209835", "NSC 633713"
NAMED = {CYTOCHALASIN: "cytochalasin", ANTIFOLATE: "antifolate"}

FEWEST_FILTERED = 50
"""If fewer of a user's genes could pass the filter, its thresholds do not suit their intensities."""
AMPLE_TRAINING = 30
"""With fewer training lines, a user's pairs must be a sixth of the classed lines, about the paper's least."""
MOST_SHUFFLED_ON_GDSC = 50
"""A screen of GDSC costs several times one of the NCI-60, so the default run shuffles a draw of its drugs."""


class Analysis(BaseAnalysis[Parameters, Compound]):
    """Staunton's analysis of a panel.

    >>> from chemosense.data.gdsc import gdsc
    >>> found = Analysis(gdsc(), Parameters(drugs="Paclitaxel, Erlotinib"))
    >>> list(found.left_out), bool(found.mean_accuracy.low > 0.7)
    (['Erlotinib'], True)
    """

    @property
    def evidence(self) -> Evidence:
        """The NCI-60 arrays are the paper's, but the table of responses is a later release."""
        return "partial" if self.panel.name == "nci60" else "substitute"

    def check(self) -> None:
        super().check()
        _ = self.featured

    # Genes

    @cached_property
    def intensities(self) -> pd.DataFrame | None:
        """Floored intensities of the genes that could pass the filter; None if it does not apply."""
        if self.block.scale != "intensity":
            return None
        floored = self.block.values.clip(lower=self.p.floor)
        possible = protocol.possible_genes(np.ascontiguousarray(floored), self.p)
        if self.is_own and possible.sum() < FEWEST_FILTERED:
            return None
        if not possible.any():
            raise self.p.refusal("no_gene")
        return floored.loc[:, possible]

    @cached_property
    def expression(self) -> pd.DataFrame:
        return super().expression if self.intensities is None else np.log2(self.intensities)

    def as_profiles(self, logs: pd.DataFrame) -> Floats:
        floor = -np.inf if self.intensities is None else np.log2(self.p.floor)
        return np.maximum(super().as_profiles(logs), floor)

    @cached_property
    def protocol(self) -> Voting:
        return Voting(
            method=WeightedVoting(standardise=self.p.standardise),
            sizes=np.arange(1, self.p.max_genes + 1),
            inner=protocol.inner_folds,
            prefer_more=self.p.tied_sizes == "more",
            p=self.p,
            intensities=None if self.intensities is None else np.ascontiguousarray(self.intensities),
        )

    # Compounds

    @cached_property
    def sd_classes(self) -> pd.DataFrame:
        """The paper's classes, for every compound."""
        return protocol.sd_classes(self.response[self.drugs], self.p.class_sd)

    @cached_property
    def failed_rule(self) -> dict[str, str]:
        """For each compound that the paper would not select, the first rule that it fails."""
        p, response = self.p, self.response[self.drugs]
        sensitive, resistant = (self.sd_classes == 1).sum(), (self.sd_classes == 0).sum()
        gap = 2 * p.class_sd * response.std() / (np.log(10) if self.panel.response_scale == "ln" else 1)
        failures = {
            "small_class_by_sd": np.minimum(sensitive, resistant) < p.fewest_in_class,
            "few_classed": sensitive + resistant < p.fewest_classed,
            "narrow_gap": gap < p.narrowest_gap,
        }
        rules = np.select(list(failures.values()), list(failures), "").tolist()
        return {drug: rule for drug, rule in zip(response.columns, rules, strict=True) if rule}

    @cached_property
    def tissue(self) -> Indices:
        """Each sample's tissue as a number; −1 if it is unknown, or the same for all."""
        names = self.panel.tissue
        return (
            np.full(len(self.line), -1) if names is None else pd.factorize(names.mask(names == "unknown"))[0]
        )

    def task(self, drug: str) -> Compound:
        """Class the lines, and train on a pair from each tissue; failing that, for a user, in random folds."""
        p = self.p
        if self.is_own:
            task, fewest_tested = self.classed(drug, self.thirds(drug)), FEWEST_IN_A_CLASS
        elif drug in self.failed_rule:
            raise p.refusal(self.failed_rule[drug])
        else:
            task, fewest_tested = self.classed(drug, self.sd_classes[drug].reset_index(drop=True), 1), 1
        response = task.by_line(self.response[drug].to_numpy()[task.rows])[task.lines.searchsorted(task.line)]
        # A line trains for one tissue only, that of its first sample.
        first = np.unique(task.line, return_index=True)[1]
        pairs = first[
            protocol.tissue_pairs(response[first], task.y[first], self.tissue[task.rows[first]], p.tied_lines)
        ]
        trains = np.isin(task.line, task.line[pairs])
        n_tested = min(len(set(task.line[~trains & (task.y == label)])) for label in (0, 1))
        rule = "few_training" if pairs.size < p.fewest_training else "few_tested" * (n_tested < fewest_tested)
        wasteful = pairs.size < min(AMPLE_TRAINING, len(task.lines) / 6)
        if p.split == "random" or (p.split == "auto" and self.is_own and (rule or wasteful)):
            splits, pairs = protocol.random_splits(task, p.seed, repeated=self.is_own), protocol.NO_PAIRS
        elif rule:
            raise p.refusal(rule)
        else:
            splits = [(trains.nonzero()[0], (~trains).nonzero()[0])]
        return Compound(drug, task.X, task.rows, task.y, task.line, splits, True, pairs)

    def position(self, usual: str) -> int:
        """Which compound to draw: the one asked for, the paper's example, or the first."""
        names = [task.drug for task in self.tasks]
        asked = named_drugs(self.p.featured and [self.p.featured], list(self.response.columns))
        if asked and asked[0] not in names:
            raise self.p.refusal("not_featured", asked=asked[0], first=names[0])
        # Paclitaxel also acts on the cytoskeleton, and GDSC has it.
        preferred = asked or [usual, "Paclitaxel"]
        return next((names.index(name) for name in preferred if name in names), 0)

    @property
    def example(self) -> Compound:
        """The compound whose classes are drawn."""
        return self.tasks[self.position(AZAGUANINE)]

    @property
    def featured(self) -> int:
        return self.position(CYTOCHALASIN)

    @property
    def features_cytochalasin(self) -> bool:
        """Whether the classifier that is drawn is that of the paper's Figure 4."""
        return self.named.get(CYTOCHALASIN) == self.featured

    def class_table(self, task: Compound) -> pd.DataFrame:
        table = super().class_table(task)
        tissue = "" if self.panel.tissue is None else table["sample"].map(self.panel.tissue)
        return table.assign(tissue=tissue, training=np.isin(self.line, task.line[task.pairs])[table.index])

    # The screen

    def pinned_controls(self) -> Controls:
        # Twenty draws of random genes are enough for a mean over many compounds.
        n_random = self.p.n_random or (99 if self.p.exhaustive else 20)
        return protocol.ScreenControls(**vars(self.controls) | {"n_random": n_random, "together": True})

    @cached_property
    def outcomes(self) -> Floats:
        """Lines × compounds × 4."""
        return self.outcomes_of(self.assessment.held_out)

    def outcomes_of(self, fits: Sequence[HeldOut]) -> Floats:
        return outcomes_of(fits, len(self.line))

    @cached_property
    def counts(self) -> Floats:
        """Compounds × 4."""
        return self.outcomes.sum(axis=0)

    @cached_property
    def accuracies(self) -> pd.DataFrame:
        """One row for each compound. Over random splits, `training` and `genes` are means."""
        counts, tasks = self.counts, self.tasks
        training = [np.mean([len(set(task.line[train])) for train, _ in task.splits]) for task in tasks]
        table = {
            "drug": [task.drug for task in tasks],
            "split": ["tissue" if task.by_tissue else "random" for task in tasks],
            "training": np.rint(training).astype(int),
            "genes": [round(held.n_genes.mean()) for held in self.assessment.held_out],
            "tested": np.rint(counts.sum(axis=1)).astype(int),
            "tested_sensitive": np.rint(counts[:, 2:].sum(axis=1)).astype(int),
            "right": counts[:, 0] + counts[:, 3],
            "accuracy": accuracy_of(counts),
            "p": tail_of(counts),
            "p_strict_tail": tail_of(counts, strict=True),
        }
        return pd.DataFrame(table | {"significant": tail_of(counts) <= self.p.alpha})

    def gene_table(self, task: Task, columns: Indices, genes: pd.Series | None = None) -> pd.DataFrame:
        return super().gene_table(task, columns).assign(weight=self.weights(task, columns))

    def weights(self, task: Task, columns: Indices) -> Floats:
        """Signal-to-noise ratios on the training lines; positive for a gene that is higher in the sensitive."""
        X = imputed(task.X[np.ix_(task.rows[task.training], columns)])
        return signal_to_noise(X, task.y[task.training]) if len(columns) else np.empty(0)

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(families(self.response[self.accuracies["drug"]]), self.p.alpha, self.p.seed)

    @cached_property
    def mean_accuracy(self) -> Estimate:
        return self.resampler.mean_accuracy(self.outcomes)

    @property
    def leads_with_share(self) -> bool:
        """Whether the paper's headline fits: it needs many compounds, each with one untouched test set."""
        return len(self.tasks) >= FEWEST_COMPOUNDS and all(task.by_tissue for task in self.tasks)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The paper's summaries of its screen."""
        genes = self.accuracies["genes"].to_numpy(dtype=np.float64)
        found = {
            "significant_share": self.resampler.significant_share(self.outcomes),
            "significant_share_paper_tail": self.resampler.significant_share(self.outcomes, strict=True),
            "mean_genes": self.resampler.over_families(lambda rows: genes[rows].mean()),
        }
        if self.accuracies["significant"].any():
            found["median_accuracy"] = self.resampler.median_accuracy(self.outcomes)
        return found

    @cached_property
    def correlates(self) -> dict[str, Estimate]:
        """Spearman's rho of accuracy with the number of genes, and of training lines, given enough families."""

        def rho(column: str) -> Estimate:
            pairs = self.accuracies[["accuracy", column]].to_numpy(dtype=np.float64)
            return self.resampler.over_families(lambda rows: spearman(*pairs[rows].T))

        return {column: rho(column) for column in ("genes", "training") if self.resampler.family.any()}

    # Chance

    @cached_property
    def flips(self) -> Floats:
        """Rounds × compounds × 4: the counts that a fair coin gets on the same test lines."""

        def flipped(task: Task, counts: Floats) -> Indices:
            sizes = np.rint(counts.reshape(2, 2).sum(axis=1)).astype(np.intp)
            heads = stream(self.p.seed, "coins", task.drug).binomial(sizes, 0.5, (self.p.n_coin_flips, 2))
            return np.stack([sizes - heads, heads], axis=2).reshape(-1, 4)

        return np.stack(list(map(flipped, self.tasks, self.counts)), axis=1).astype(np.float64)

    @cached_property
    def by_coin(self) -> pd.DataFrame:
        """The `statistics` of each round of flips."""
        return statistics(self.flips, self.p.alpha)

    @cached_property
    def ks_p(self) -> float | None:
        """The paper's test of all classifiers at once, if there are enough."""
        return (
            ks_p(accuracy_of(self.counts), accuracy_of(self.flips))
            if len(self.tasks) >= FEWEST_COMPOUNDS
            else None
        )

    @cached_property
    def shuffled_compounds(self) -> Indices:
        every, most = np.arange(len(self.tasks)), MOST_SHUFFLED_ON_GDSC
        if self.p.exhaustive or self.panel.name != "gdsc" or len(every) <= most:
            return every
        return np.sort(stream(self.p.seed, "shuffled drugs").choice(every, most, replace=False))

    @cached_property
    def nulls(self) -> dict[str, Floats]:
        """For shuffles of all lines and within tissue: shuffles × compounds × `counts_and_genes`."""
        found, ways = self.assessment.subset(self.shuffled_compounds), {"chance": None, "tissue": "tissue"}
        if not self.p.n_permutations:
            return {}
        return {way: found.null(protocol.counts_and_genes, within) for way, within in ways.items()}

    @cached_property
    def shuffled(self) -> dict[str, pd.DataFrame]:
        """The `statistics` of each shuffled screen, and of the real one on the same compounds."""
        counts = {way: null[..., :4] for way, null in self.nulls.items()}
        counts["observed"] = self.counts[None, self.shuffled_compounds]
        return {way: statistics(screens, self.p.alpha) for way, screens in counts.items()}

    @cached_property
    def screen_tests(self) -> dict[str, Test]:
        """The headline among its values in the shuffled screens."""
        headline = "significant_share" if self.leads_with_share else "mean_accuracy"
        observed = self.shuffled["observed"][headline][0]
        return {way: Test.of(observed, self.shuffled[way][headline]) for way in self.nulls}

    def chance(self, name: str, *, by_coin: bool = False) -> Estimate:
        """The chance level of one of the `estimates`: from the free shuffles, or else from coins."""
        table = self.by_coin
        if not by_coin and self.nulls:
            table = self.shuffled["chance"].assign(mean_genes=self.nulls["chance"][..., 4].mean(axis=1))
        return chance_level(table[name].to_numpy()) if name in table else Estimate(np.nan)

    @cached_property
    def ks_rejects(self) -> Estimate | None:
        """The share of free shuffles in which the paper's KS test rejects."""
        if not self.nulls or len(self.shuffled_compounds) < FEWEST_COMPOUNDS:
            return None
        by_coin = np.sort(accuracy_of(self.flips[:, self.shuffled_compounds]), axis=None)
        p = np.array([ks_p(row, by_coin) for row in accuracy_of(self.nulls["chance"][..., :4])])
        return proportion(int((p <= self.p.alpha).sum()), len(p))

    # Simpler rules, leaks and other readings

    @cached_property
    def rivals(self) -> dict[str, Floats]:
        """The outcomes of random genes, averaged over the draws, and of tissue alone."""
        found = self.assessment
        draws = zip(found.random_genes, found.held_out, strict=True)
        return {
            "random_genes": np.stack(
                [self.outcomes_of(d or [real]).mean(axis=1) for d, real in draws], axis=1
            ),
            "tissue": self.outcomes_of([found.label_alone(k, "tissue") for k in range(len(self.tasks))]),
        }

    @cached_property
    def leads(self) -> dict[str, Estimate]:
        """The paired difference in mean balanced accuracy from each rival."""
        return {name: self.resampler.advantage(self.outcomes, rival) for name, rival in self.rivals.items()}

    @cached_property
    def screen_baselines(self) -> pd.DataFrame:
        """A `comparison` of mean balanced accuracies."""
        found, mean = self.assessment, self.resampler.mean_accuracy
        constant = np.mean([found.label_alone(k, None).score_within_folds for k in range(len(self.tasks))])
        leaks = {
            "ranked_outside": found.leaks,
            "hindsight": [held.with_hindsight() for held in found.held_out],
        }
        return comparison(
            [
                ("", "as_run", "headline", self.mean_accuracy),
                ("", "constant", "baseline", Estimate(float(constant))),
                *(("", name, "baseline", mean(outcomes)) for name, outcomes in self.rivals.items()),
                *(("", name, "leak", mean(self.outcomes_of(fits))) for name, fits in leaks.items()),
            ]
        )

    @property
    def n_lopsided(self) -> int:
        """How many test sets are so lopsided that calling every line alike passes the binomial test."""
        smaller, larger = np.sort(self.counts.reshape(-1, 2, 2).sum(axis=2), axis=1).T
        return int(
            (tail_of(np.column_stack([larger, 0 * larger, smaller, 0 * larger])) <= self.p.alpha).sum()
        )

    @cached_property
    def unseen_tissues(self) -> dict[str, Estimate] | None:
        """The share of right calls in tissues that gave no training line, in the others, and the difference."""
        tissue = np.full(len(self.line), -2)
        tissue[self.line] = self.tissue
        trained = np.column_stack([np.isin(tissue, tissue[task.line[task.pairs]]) for task in self.tasks])
        by_tissue = np.array([task.by_tissue for task in self.tasks])
        outcomes = self.outcomes[:, :, None] * np.stack([~trained & by_tissue, trained], axis=2)[..., None]
        if not outcomes.any(axis=(0, 1, 3)).all():
            return None

        def shares(counts: Floats, weights: Floats) -> Floats:
            pooled = np.tensordot(weights, counts, 1)
            return (pooled[:, 0] + pooled[:, 3]) / pooled.sum(axis=1)

        absent, present = map(Estimate, shares(outcomes.sum(axis=0), np.ones(len(by_tissue))))
        gap = self.resampler.interval(lambda counts, w: float(np.subtract(*shares(counts, w))), outcomes)
        return {"absent": absent, "present": present, "difference": gap}

    @property
    def alternatives(self) -> dict[str, dict[str, Any]]:
        filtered, paired = self.intensities is not None, any(task.by_tissue for task in self.tasks)
        values: dict[str, tuple[object, ...]] = {
            "n_pairs": (0, 1, 2) if filtered and paired else (),
            "must_pass": ("all", "any") if filtered else (),
            "refilter": (False, True) if filtered else (),
            "standardise": (True, False),
            "tied_lines": ("first", "last") if paired else (),
        }
        return {f"{name}_{value}".lower(): {name: value} for name, each in values.items() for value in each}

    @property
    def reread(self) -> Sequence[Task]:
        return self.tasks

    def headlines(self, other: Self) -> dict[str, Estimate]:
        headline = self.resampler.significant_share if self.leads_with_share else self.resampler.mean_accuracy
        return {"": headline(other.outcomes)}

    # Single classifiers

    @cached_property
    def score_by_genes(self) -> pd.DataFrame:
        """With each N's accuracy within the training lines, and whether a split chose it."""
        fits = self.assessment.held_out
        known = [[each for each in held.inner if each is not None] or [held.sizes * np.nan] for held in fits]
        return super().score_by_genes.assign(
            inner=np.concatenate([np.mean(inner, axis=0) for inner in known]),
            chosen=np.concatenate([np.isin(held.sizes, held.n_genes) for held in fits]),
        )

    @property
    def featured_path(self) -> pd.DataFrame | None:
        """The featured compound's rows of that, as far as it has genes; None if a filter kept none."""
        held, drug = self.assessment.held_out[self.featured], self.tasks[self.featured].drug
        if not held.n_genes.all() or not len(self.assessment.models[self.featured].genes):
            return None
        return self.score_by_genes[self.score_by_genes["drug"] == drug].head(max(map(len, held.rankings)))

    @property
    def top_genes(self) -> pd.DataFrame:
        """The best genes of the featured compound's final model, z-scored over its classed lines."""
        task = self.tasks[self.featured]
        columns = self.assessment.models[self.featured].fold.ranking[: self.n_listed]
        table = self.z_scores(task, columns).merge(self.class_table(task)[["sample", "tissue", "training"]])
        table["weight"] = np.resize(self.weights(task, columns), len(table))
        if self.features_cytochalasin:
            table["structural"] = np.resize(structural(self.assessment.genes.iloc[columns]), len(table))
        return table

    @property
    def named(self) -> dict[str, int]:
        """The positions of the two classifiers that the paper discusses, where they can be rebuilt."""
        if self.panel.name != "nci60":
            return {}
        return {task.drug: k for k, task in enumerate(self.tasks) if task.drug in NAMED and task.by_tissue}

    @cached_property
    def cytochalasin_tissues(self) -> pd.DataFrame:
        """For the two tissues that the paper names: their lines, classes and mean z-scored response."""
        response, rows = self.response[CYTOCHALASIN], {}
        z = (response - response.mean()) / response.std()
        table = self.class_table(self.tasks[self.named[CYTOCHALASIN]])
        for tissue in ("Ovarian", "CNS"):
            members, lines = z[self.panel.samples["tissue"] == tissue], table[table["tissue"] == tissue]
            mean = Estimate(members.mean(), *stats.ttest_1samp(members.dropna(), 0).confidence_interval())
            sizes = {name: (lines["class"] == name).sum() for name in ("sensitive", "resistant")}
            rows[tissue] = {"lines": len(members), "z": mean, "training": lines["training"].sum(), **sizes}
        return pd.DataFrame(rows).T

    @cached_property
    def cytoskeleton(self) -> dict[str, dict[str, Enrichment]]:
        """Each classifier's cytoskeleton and matrix genes, against two backgrounds.

        The paper's is the whole array. The genes that vary enough to be chosen are a stricter one.
        """
        symbols = array_symbols()
        members, array = set(symbols[structural(symbols)]), set(symbols)
        voters = self.ranked_genes.groupby("drug", sort=False)["symbol"]
        return {
            name: {str(drug): enrichment(genes.tolist(), members, background) for drug, genes in voters}
            for name, background in {"array": array, "variable": array & set(self.assessment.genes)}.items()
        }

    @property
    def others_enriched(self) -> dict[str, list[bool]]:
        """For each background, whether each unnamed classifier has an excess of those genes."""
        return {
            name: [test.p <= self.p.alpha for drug, test in tests.items() if drug not in NAMED]
            for name, tests in self.cytoskeleton.items()
        }


def structural(symbols: pd.Series) -> pd.Series:
    """Whether the Gene Ontology places each gene in the cytoskeleton or the extracellular matrix."""
    terms = ontology.CYTOSKELETON, ontology.EXTRACELLULAR_MATRIX
    return symbols.isin(ontology.genes_under(*terms, among=symbols.unique()))
