"""A signature for each drug, cross-validated by line; and for erlotinib, carried to new lines and tumours."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemosense.arrays import Floats, Mask
from chemosense.assessment.assessment import Assessment, Row, comparison
from chemosense.assessment.controls import Controls
from chemosense.assessment.held_out import HeldOut
from chemosense.assessment.task import Task
from chemosense.data import lung, ontology
from chemosense.data.gdsc import gdsc, gdsc_lines, gdsc_response
from chemosense.data.panel import Panel
from chemosense.data.tables.gene_sets import read_gmt
from chemosense.data.tables.genes import gene_key
from chemosense.data.tables.sources import open_text
from chemosense.estimate import Estimate
from chemosense.evaluation.association import rank_correlation
from chemosense.evaluation.classes import FEWEST_IN_A_CLASS
from chemosense.evaluation.enrichment import Enrichment, enrichment
from chemosense.evaluation.folds import N_ROUNDS, jackknife_or_ten_fold, repeated_k_fold
from chemosense.evaluation.intervals import bootstrap, paired_gain
from chemosense.evaluation.metrics import auc
from chemosense.evaluation.nulls import chance_level
from chemosense.evaluation.paths import imputed
from chemosense.evaluation.seeds import stream
from chemosense.methods.dlda import DiagonalLDA, t_statistic
from chemosense.methods.votes import Votes
from chemosense.studies.analysis import BaseAnalysis
from chemosense.studies.balko import protocol
from chemosense.studies.balko.parameters import Parameters
from chemosense.studies.balko.protocol import ALL_GENES, Funnel, GeneChain, Predictor, Signature
from chemosense.studies.drugs import named_drugs

ERLOTINIB = "Erlotinib"
OURS, PUBLISHED = "ours", "published"
FEWEST_GIVEN = 2
"""The paper's resistant class had two lines, the fewest that allow one to be held out."""
STRICT_FDR = 0.00025
"""The rate at which the paper ran SAM."""
IC50_CUTS = (2, 3)
"""The paper's two limits, in µM, below which one of Girard's lines counts as sensitive."""
WITH_T790M = "H1975"
"""GDSC's flag for EGFR names no exon. The paper's rule calls this line resistant, for its second mutation."""
LOW_SHARE = 0.25
"""The protein array has no cut for staining, so we call low about as many as the paper's cohorts had."""
SAM_TERMS = {"signalling": ontology.SIGNAL_TRANSDUCTION, "gpcr": "GO:0007186", "receptor": "GO:0007166"}
NF_KAPPA_B = "GO:0007249"
MOTIFS = {"myc": "MYCMAX", "e2f1": "E2F1", "creb": "TAXCREB"}
SIMULATED_ROUNDS, RANDOM_LISTS = 20, 200


class Analysis(BaseAnalysis[Parameters, Task]):
    """Balko's analysis of a panel. Whatever concerns one drug concerns the first.

    >>> (task,) = Analysis(gdsc(), Parameters()).tasks
    >>> task.drug, len(task.y), int(task.y.sum())
    ('Erlotinib', 64, 32)
    """

    @cached_property
    def panel(self) -> Panel:
        """On GDSC, the lung lines less those on which the paper tested its signature."""
        if self.is_own:
            return self.data
        panel = gdsc(self.p.screen, self.p.measure)
        drugs = named_drugs(self.p.drugs, list(panel.response.columns)) or [ERLOTINIB]
        panel = replace(
            panel, blocks={"transcripts": panel.blocks["transcripts"]}, response=panel.response[drugs]
        )
        reserved = lung.paper_lines().query("role != 'training'")["line"]
        return panel.subset(lung.nsclc_lines().drop(reserved, errors="ignore"))

    @property
    def labels(self) -> dict[str, pd.Series]:
        """GDSC's lines are all of the lung, so their cancer type stands in for tissue."""
        if self.is_own:
            return super().labels
        known = self.panel.samples
        return {
            "tissue": known["cancer_type"].rename("cancer type"),
            "mutation": known["EGFR"].rename("EGFR mutation"),
        }

    # The chain

    def excluded(self) -> Mask | None:
        """The features that a text file names, by probe or by gene. Other words, such as a header, do no harm."""
        if self.p.excluded_probes is None:
            return None
        with open_text(self.p.excluded_probes) as file:
            names = {gene_key(name.strip("\"' ")) for name in re.split(r"[\r\n\t,;]", file.read())}
        symbols = self.panel.blocks["transcripts"].symbols
        excluded = symbols.index.map(gene_key).isin(names)
        excluded = excluded if excluded.any() else symbols.map(gene_key).isin(names).to_numpy()
        if not excluded.any() or excluded.all():
            raise self.p.refusal(
                "exclusion", how_many="every" if excluded.all() else "no", example=symbols.index[0]
            )
        return self.expression.columns.isin(symbols.index[excluded])

    @cached_property
    def protocol(self) -> Signature:
        p, names = self.p, ("fewest_present", "fdr", "delta", "fewest_genes", "sam_permutations", "seed")
        gene_set = p.go_term if p.gene_sets is None else set().union(*read_gmt(p.gene_sets).values())
        settings = {name: getattr(p, name) for name in names}
        chain = GeneChain.for_block(self.block, gene_set, excluded=self.excluded(), **settings)
        return Signature(
            method=DiagonalLDA(), sizes=np.array([*p.sizes, ALL_GENES]), n_genes=ALL_GENES, chain=chain
        )

    def task(self, drug: str) -> Task:
        classes, means = self.thirds(drug), self.line_means(drug)
        for label, most in ((1, self.p.n_sensitive), (0, self.p.n_resistant)):
            inward = means[classes == label].sort_values(ascending=not label, kind="stable")
            classes = classes.mask(classes.index.isin(inward.index[most or len(inward) :]))
        given = self.panel.response_scale == "classes" or self.p.n_sensitive or self.p.n_resistant
        task = self.classed(drug, classes, FEWEST_GIVEN if given else FEWEST_IN_A_CLASS)
        if not len(self.protocol.candidates(task)):
            raise self.p.refusal("none_present")
        if not self.is_own or len(task.lines) <= 5 * N_ROUNDS:
            return self.line_out(task)
        # Every shuffle repeats SAM in every fold, which with many lines left out singly would take too long.
        return self.five_folds(task, N_ROUNDS)

    def class_table(self, task: Task) -> pd.DataFrame:
        table = super().class_table(task)
        return table.assign(
            in_paper=table["sample"].isin(lung.table3()["line"] if self.panel.name == "gdsc" else ())
        )

    def line_out(self, task: Task) -> Task:
        """Hold out each line with all its replicates; beyond 100 lines, a tenth of them."""
        rng = stream(self.p.seed, "lines", task.drug)
        return replace(task, splits=jackknife_or_ten_fold(len(task.y), rng, strata=task.y, groups=task.line))

    def five_folds(self, task: Task, rounds: int = 1) -> Task:
        """Stratified folds of whole lines, cheap enough to repeat for every shuffle."""
        rng = stream(self.p.seed, "checks", task.drug)
        return replace(task, splits=repeated_k_fold(task.y, 5, rng, task.line, rounds))

    def pinned_controls(self) -> Controls:
        return protocol.FoldControls(**vars(self.controls))

    @cached_property
    def checked(self) -> Assessment:
        found = self.assessment
        return found if self.is_own else replace(found, tasks=list(map(self.five_folds, self.tasks)))

    @property
    def n_listed(self) -> int:
        return self.p.sizes[0]

    @cached_property
    def funnel(self) -> Funnel:
        """What each step of the chain leaves of the complete training set."""
        return self.protocol.funnel(self.tasks[0])

    @property
    def sam_scores(self) -> pd.DataFrame:
        """SAM's plot: each tested feature's score, in order, beside what the shuffles expect."""
        funnel = self.funnel
        if funnel.sam is None:
            return pd.DataFrame(columns=["gene", "observed", "expected", "called"])
        columns = funnel.tested[np.argsort(funnel.sam.scores, kind="stable")]
        table = {"gene": self.expression.columns[columns], "observed": np.sort(funnel.sam.scores)}
        return pd.DataFrame(
            table | {"expected": funnel.sam.expected, "called": np.isin(columns, funnel.called)}
        )

    @cached_property
    def ranked_genes(self) -> pd.DataFrame:
        """With each gene's t, and its weight and midpoint in the DLDA."""
        tables = []
        for model in self.assessment.models:
            task, votes = model.task, model.fold.model
            table = self.gene_table(task, model.genes)
            if isinstance(votes, Votes):
                t = t_statistic(imputed(task.X[np.ix_(task.rows, model.genes)]), task.y)
                table = table.assign(
                    t=t, weight=votes.weights, midpoint=votes.origin + votes.means.mean(axis=0)
                )
            tables.append(table)
        return pd.concat(tables, ignore_index=True)

    @property
    def genes(self) -> pd.DataFrame:
        """The first drug's signature, by gene."""
        return self.ranked_genes[self.ranked_genes["drug"] == self.tasks[0].drug].set_index("gene")

    @property
    def top_genes(self) -> pd.DataFrame:
        """Its best genes in each training sample, from the most raised in the sensitive."""
        best = self.assessment.models[0].genes[:30]
        t = np.asarray(self.genes.get("t", ()))[: len(best)]
        return self.z_scores(self.tasks[0], best[np.argsort(-t, kind="stable")])

    @cached_property
    def score_by_genes(self) -> pd.DataFrame:
        found, table = self.assessment, super().score_by_genes
        ends = [
            self.checked.interval(self.tasks[k], held.at(n))[1:]
            for k, held in enumerate(found.held_out)
            for n in range(len(held.sizes))
        ]
        table[["low", "high"]] = ends
        return table.astype({"genes": object}).replace({"genes": {ALL_GENES: "all"}})

    @cached_property
    def predictions(self) -> pd.DataFrame:
        found = self.assessment
        calls = {
            f"predicted_{size}": found.predicted(
                np.concatenate([held.at(n).scores for held in found.held_out])
            )
            for n, size in enumerate(self.p.sizes)
        }
        return found.predictions.assign(**calls)

    def folds_without_sam(self, held: HeldOut) -> int:
        """How many folds were meant to apply SAM's cut and gave it up."""
        return 0 if self.p.fdr is None and self.p.delta is None else int((~held.by_fold["sam_cut"]).sum())

    @cached_property
    def fold_schemes(self) -> dict[str, HeldOut]:
        """A line left out, beside the paper's two habits: one delta for every fold, and leaving out a chip."""
        task, held = self.line_out(self.tasks[0]), self.assessment.held_out[0]
        tasks, chains = {"line": task}, {"": self.protocol}
        if task.groups is not None:
            rng = stream(self.p.seed, "chips", task.drug)
            tasks["chip"] = replace(task, splits=jackknife_or_ten_fold(len(task.y), rng, strata=task.y))
        if self.p.delta is None and self.funnel.sam is not None:
            chains["_one_delta"] = replace(
                self.protocol, chain=replace(self.protocol.chain, delta=self.funnel.delta)
            )
        runs = {
            f"{out}_out{name}": (chain, each) for out, each in tasks.items() for name, chain in chains.items()
        }
        known = {"line_out": held} if held.times_tested.max() == 1 else {}
        return {name: known.get(name) or chain.fit(each) for name, (chain, each) in runs.items()}

    @property
    def scheme_scores(self) -> pd.DataFrame:
        """A `comparison` of those."""
        scores = {
            name: self.checked.interval(self.tasks[0], held) for name, held in self.fold_schemes.items()
        }
        return comparison(
            ("", name, "headline" if name == "line_out" else "leak", x) for name, x in scores.items()
        )

    @property
    def reread(self) -> Sequence[Task]:
        return self.tasks[:1]

    @property
    def alternatives(self) -> dict[str, dict[str, Any]]:
        others: dict[str, dict[str, Any]] = {
            "strict_sam": {"fdr": STRICT_FDR, "delta": None},
            "no_sam": {"fdr": None, "delta": None},
        }
        if self.funnel.set_cut:
            others["no_gene_set"] = {"go_term": None, "gene_sets": None}
        data: dict[str, dict[str, Any]] = {name.lower(): {"measure": name} for name in ("AUC", "IC50")}
        data |= {name.lower(): {"screen": name} for name in ("GDSC2", "GDSC1")}
        return (
            others
            if self.is_own
            else others | data | {"most_extreme": {"n_sensitive": 14, "n_resistant": 11}}
        )

    # What concerns only the paper

    @cached_property
    def simulation(self) -> pd.DataFrame:
        """Rounds of `simulated_study`, which backs no claim."""
        rounds = self.p.workers.map(
            protocol.simulated_study, (self.X, self.p.seed), range(SIMULATED_ROUNDS), "Simulating"
        )
        return pd.DataFrame(rounds, columns=["chip_out", "line_out"]).rename_axis("round")

    @property
    def of_the_paper(self) -> bool:
        """Whether the first drug is the paper's, on GDSC, and has a signature."""
        return self.panel.name == "gdsc" and self.tasks[0].drug == ERLOTINIB and len(self.funnel.kept) > 0

    def predictor(self, name: str) -> Predictor:
        return self.our_predictor if name == OURS else self.published_predictor

    @cached_property
    def our_predictor(self) -> Predictor:
        """The DLDA of the complete training set."""
        genes = self.genes
        weights = {str(n): genes["weight"].head(n) for n in self.p.sizes} | {"all": genes["weight"]}
        offsets = self.data.blocks["transcripts"].values[genes.index] - genes["midpoint"]
        margins = pd.DataFrame({size: offsets[w.index] @ w for size, w in weights.items()})
        return Predictor(weights, margins, self.lines.index[self.tasks[0].rows])

    @cached_property
    def published_predictor(self) -> Predictor:
        """The paper's own genes, weighted by their fold changes on its training lines."""
        listed, changes, values = (
            lung.published_signature(),
            lung.fold_changes(),
            self.data.blocks["transcripts"].values,
        )
        weight = ontology.match_genes(listed.index, changes.index).map(changes).dropna()
        weights = {"50": weight[listed["best_50"][weight.index]], "all": weight}
        margins = {n: protocol.centred_score(w, values, lung.nsclc_lines()) for n, w in weights.items()}
        return Predictor(weights, pd.DataFrame(margins), pd.Index(_training_lines()["line"]))

    @cached_property
    def published_genes(self) -> dict[str, float]:
        """How many have weights, are on GDSC, keep their sign in its profiles, and are in our signature."""
        weight, listed = self.published_predictor.weights["all"], lung.published_signature().index
        values, trained, eligible = (
            self.data.blocks["transcripts"].values,
            _training_lines(),
            self.protocol.chain.in_set,
        )
        on_panel = ontology.match_genes(weight.index, values.columns).dropna()
        means = (
            values.loc[trained["line"], on_panel.to_numpy()].groupby(trained["sensitive"].to_numpy()).mean()
        )
        pool = values.columns if eligible is None else values.columns[eligible]
        return {
            "weighted": len(weight),
            "on_panel": len(on_panel),
            "same_sign": (
                (means.loc[True] > means.loc[False]).to_numpy() == (weight[on_panel.index] > 0)
            ).sum(),
            "shared_with_ours": ontology.match_genes(listed, self.genes.index).count(),
            "shared_by_chance": ontology.match_genes(listed, pool).count()
            * len(self.genes)
            / max(len(pool), 1),
        }

    def reserved_lines(self, name: str) -> pd.DataFrame:
        """The paper's test lines, classed as it classed them, and Girard's, by GDSC2's IC50; with the calls."""
        lines = lung.paper_lines().query("role != 'training'").dropna()
        lines = lines.assign(ic50=np.exp(-lines["line"].map(gdsc_response()[ERLOTINIB]))).dropna()
        reported = lung.table3()["sensitive"].reindex(lines.index)
        sensitive = reported.where(reported.notna(), lines["ic50"] < IC50_CUTS[0]).astype(bool)
        calls = self.predictor(name).margins.loc[lines["line"]].set_axis(lines.index) > 0
        calls["mutation"] = (lines["line"].map(gdsc_lines()["EGFR"]) == 1) & (lines.index != WITH_T790M)
        right = {"right": calls["all"] == sensitive, "mutation_right": calls["mutation"] == sensitive}
        return lines.join(calls).assign(sensitive=sensitive, **right)

    def other_screens(self, name: str) -> pd.DataFrame:
        """A `comparison` of the score with measured response, in lines that the signature never saw."""
        score = self.predictor(name).margins["all"].drop(self.predictor(name).trained_on)
        is_lung = score.index.isin(lung.nsclc_lines())
        gdsc2, ccle = (
            gdsc_response("GDSC2", "AUC")[ERLOTINIB].dropna(),
            gdsc_response("CCLE")[ERLOTINIB].dropna(),
        )
        cohorts = {
            "gdsc2_lung": (score[is_lung], gdsc2),
            "ccle_lung": (score[is_lung], ccle),
            "ccle_other": (score[~is_lung], ccle),
        }
        table = comparison((name, id, "headline", rank_correlation(*pair)) for id, pair in cohorts.items())
        return table.assign(lines=[x.index.isin(y.index).sum() for x, y in cohorts.values()])

    def tumours(self, name: str) -> pd.DataFrame:
        """TCGA's tumours, with their score at each size and whether phospho-EGFR is high, where it is known."""
        tumours = lung.tcga_tumours()
        phospho = tumours["phospho_egfr"].dropna()
        return tumours.join(self.predictor(name).scores(lung.tcga_expression())).assign(
            high=phospho > phospho.quantile(LOW_SHARE)
        )

    def phospho_rho(self, name: str) -> Estimate:
        tumours = self.tumours(name)
        return rank_correlation(tumours["all"], tumours["phospho_egfr"])

    def area(self, status: Any, *scores: Any) -> Estimate:
        """The ROC area of a score for a mutation, or how far it exceeds that of a second."""

        def area(y: Floats, first: Floats, *second: Floats) -> float:
            return float(auc(y, first) - sum(auc(y, other) for other in second))

        columns = (np.asarray(column, dtype=np.float64) for column in (status, *scores))
        return bootstrap(area, *columns, rng=stream(self.p.seed, "tumours"))

    def gain_over_mutation(self, name: str) -> Estimate:
        """How many more of the reserved lines the signature calls rightly than the mutation rule."""
        lines = self.reserved_lines(name)
        return paired_gain(lines["right"], lines["mutation_right"])

    @cached_property
    def mutation_area(self) -> Estimate:
        """Our signature's, for any EGFR mutation."""
        known = self.tumours(OURS).dropna(subset="egfr_mutated")
        return self.area(known["egfr_mutated"], known["all"])

    @cached_property
    def mutants(self) -> pd.DataFrame:
        """The tumours that were sequenced: their kind of mutation, and their scores and EGFR mRNA."""
        scores = {name: self.tumours(name)["all"] for name in (OURS, PUBLISHED)}
        return lung.tcga_egfr_mutations().assign(**scores, egfr=lung.tcga_expression()["EGFR"])

    @cached_property
    def mutant_areas(self) -> pd.DataFrame:
        """A `comparison` of those scores, and of random lists of differential genes weighted like the published."""
        expression, changes = lung.tcga_expression().loc[self.mutants.index], lung.differential_genes()
        names = ontology.match_genes(changes.index, expression.columns).dropna()
        votes = expression[names.to_numpy()].to_numpy() * changes[names.index].to_numpy()
        size = ontology.match_genes(self.published_predictor.weights["all"].index, expression.columns).count()
        drawn = np.tile(np.arange(len(names)) < size, (RANDOM_LISTS, 1))
        random = votes @ stream(self.p.seed, "differential genes").permuted(drawn, axis=1).T
        rows: list[Row] = []
        for kind in ("activating", "mutated"):
            status = self.mutants[kind].to_numpy(np.float64)
            rows += [
                (kind, name, "headline", self.area(status, self.mutants[name])) for name in (OURS, PUBLISHED)
            ]
            rows.append((kind, "random_lists", "baseline", chance_level(auc(status, random))))
            rows.append((kind, "egfr", "baseline", self.area(status, self.mutants["egfr"])))
        return comparison(rows)

    @cached_property
    def gain_over_egfr(self) -> Estimate:
        return self.area(self.mutants["activating"], self.mutants[PUBLISHED], self.mutants["egfr"])

    @cached_property
    def patients(self) -> dict[str, Estimate]:
        """Each signature against the one real outcome: time to progression on erlotinib in BATTLE."""
        scores = {
            name: self.predictor(name).scores(lung.battle_expression())["all"] for name in (OURS, PUBLISHED)
        }
        return {name: rank_correlation(x, lung.battle_patients()["months"]) for name, x in scores.items()}

    @cached_property
    def scalings(self) -> pd.DataFrame:
        """Under each way of bringing tumours to the lines' scale: the share called, and the ROC area."""
        lines, tumours = self.expression.iloc[self.tasks[0].rows].align(
            lung.tcga_expression(), "inner", axis=1
        )
        within = tumours.sub(tumours.mean(axis=1), axis=0)
        scaled = {
            "centred": tumours - tumours.mean() + lines.mean(),
            "chip_means": within + lines.to_numpy().mean(),
            "z_scored": within.div(tumours.std(axis=1), axis=0),
            "unadjusted": tumours,
        }
        genes, status = (
            self.genes[self.genes.index.isin(tumours.columns)],
            lung.tcga_tumours()["egfr_mutated"].dropna(),
        )
        margins = pd.DataFrame(
            {id: (X[genes.index] - genes["midpoint"]) @ genes["weight"] for id, X in scaled.items()}
        )
        return pd.DataFrame(
            {
                "called": (margins > 0).mean(),
                "auc": auc(status.to_numpy(), margins.loc[status.index].to_numpy()),
            }
        )

    @cached_property
    def sam_terms(self) -> dict[str, Enrichment]:
        """Our SAM list in the three GO terms that led the paper to its filter."""
        called, tested = (
            self.assessment.genes.to_numpy()[k] for k in (self.funnel.called, self.funnel.tested)
        )
        terms = SAM_TERMS if len(called) else {}
        return {
            key: enrichment(called, ontology.genes_under(term, among=tested), tested)
            for key, term in terms.items()
        }

    @cached_property
    def pathways(self) -> dict[str, dict[str, Enrichment]]:
        """The published genes in six gene sets, against the chip and against the genes that pass the filter."""
        genes, chip, kegg = _current(lung.published_signature().index), lung.u133a_genes(), lung.kegg_sets()
        sets = {
            "nfkb": ontology.genes_under(NF_KAPPA_B),
            "mapk": kegg[lung.MAPK],
            "pi": kegg[lung.PHOSPHATIDYLINOSITOL],
        }
        members = {
            key: _current(names)
            for key, names in (sets | {k: lung.motif_targets(f) for k, f in MOTIFS.items()}).items()
        }
        backgrounds = {"chip": chip, "filter": ontology.genes_under(ontology.SIGNAL_TRANSDUCTION, among=chip)}
        return {
            name: {key: enrichment(genes, each, background) for key, each in members.items()}
            for name, background in backgrounds.items()
        }


def _training_lines() -> pd.DataFrame:
    return lung.table3().query("role == 'training'").dropna()


def _current(symbols: Iterable[str]) -> Collection[str]:
    return set(ontology.current_symbols(symbols).dropna())
