"""The jackknife of each drug, beside random genes, single markers and general sensitivity; and its genes."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, mannwhitneyu

from chemosense.arrays import Floats, Indices
from chemosense.assessment.assessment import Row, comparison, score_by_genes
from chemosense.assessment.controls import MOST_FEATURED, Controls
from chemosense.assessment.held_out import HeldOut
from chemosense.assessment.shuffles import Test
from chemosense.assessment.task import Task
from chemosense.data.colon import PAPER_LINES, ccle_colon, colorectal_lines, paper_lines, related_groups
from chemosense.data.gdsc import gdsc
from chemosense.data.ontology import genes_under, match_genes
from chemosense.data.panel import Panel
from chemosense.errors import did_you_mean
from chemosense.estimate import Estimate
from chemosense.evaluation import association
from chemosense.evaluation.controls import majority_or_mean
from chemosense.evaluation.enrichment import enrichment
from chemosense.evaluation.folds import MOST_LEFT_OUT_SINGLY, leave_one_out, repeated_k_fold
from chemosense.evaluation.intervals import bootstrap, proportion, weighted_bootstrap
from chemosense.evaluation.metrics import auc, best_position, correlation
from chemosense.evaluation.nulls import chance_level
from chemosense.evaluation.paths import imputed
from chemosense.evaluation.seeds import stream
from chemosense.methods.correlation import pearson
from chemosense.methods.pcr import ScreenedPCR
from chemosense.methods.ranking import best_first
from chemosense.studies.analysis import FEWEST_LINES, BaseAnalysis
from chemosense.studies.drugs import named_drugs
from chemosense.studies.mariadason import protocol
from chemosense.studies.mariadason.parameters import Parameters
from chemosense.studies.mariadason.protocol import SIZE, Regression, Rival, on_lines, resamples

PAPER_DRUGS = {"5-Fluorouracil": "fu", "Camptothecin": "cpt"}
PAPER_GENES = 3725
ENZYMES = {"TYMS": "ts", "TYMP": "tp"}
NAMED_GENES = {
    "fu": ("MLH1", "PCNA", "RFC3", "TOP2A", "HYOU1", "PHLDA2", "DAPK1", "MTHFD2"),
    "cpt": ("ABCB1", "GLRX"),
}
"""The genes that the paper's text names and the panel has. RFC3, TOP2A and MTHFD2 stand for families."""
CATEGORIES = {
    "fu": {
        "replication_repair": ("GO:0006260", "GO:0006281"),
        "protein_handling": ("GO:0016485", "GO:0006605", "GO:0006457"),
        "replication": ("GO:0006260",),
        "targeting": ("GO:0006605",),
        "folding": ("GO:0006457",),
    },
    "cpt": {"channels": ("GO:0034220",), "drug_metabolism": ("GO:0006805", "GO:0042908")},
}
"""The Gene Ontology terms that stand in for the paper's own categories."""
PAIRS = {"Colo201/Colo205": "colo_pair", "Dld-1/HCT-15": "dld_pair", "SW480/SW620": "sw_pair"}
EXAMPLES = {"sensitive": ["HCC2998", "HCT-116"], "resistant": ["SW620", "SW1116"]}

LEAST_DETECTED = 0.25
"""The share of a user's samples in which a gene must rise above the table's lowest value."""
FEWEST_WITH_A_STATUS, FEWEST_OTHER_DRUGS = 3, 10
MOST_CLUSTERED, CLUSTERING_GENES = 80, 250
N_SUBSETS, RANDOM_PATHS = 300, 10


class Status(NamedTuple):
    """Lines with and without a genetic change: Mann-Whitney's P, the rank-biserial r, and it as a marker."""

    altered: pd.Series
    response: pd.Series
    p: float
    effect: Estimate
    rival: Rival


class Specific(NamedTuple):
    """Each sample's general sensitivity, its correlation with a drug, and the prediction of what it leaves."""

    general: Floats
    shared: float
    held: HeldOut
    left: Estimate
    test: Test | None


class Analysis(BaseAnalysis[Parameters, Task]):
    """Mariadason's analysis of a panel. Its `assessment` takes N in steps of ten, and `paths` every N.

    >>> [(task.drug, len(task.rows)) for task in Analysis(gdsc(), Parameters()).tasks]
    [('5-Fluorouracil', 46), ('Camptothecin', 46)]
    """

    def check(self) -> None:
        super().check()
        _ = self.marker_columns

    @property
    def drugs(self) -> list[str]:
        known = list(self.data.response.columns)
        return named_drugs(self.p.drugs, known) or (known if self.is_own else list(PAPER_DRUGS))

    @cached_property
    def panel(self) -> Panel:
        """On GDSC, the colorectal lines that were tested with any of the drugs."""
        if self.is_own:
            return self.data
        p, lines = self.p, colorectal_lines()
        if p.lines == "paper":
            lines = lines[lines.isin(paper_lines()[["line", "relative"]].to_numpy().ravel())]
        panel = self.data if (p.screen, p.measure) == ("GDSC2", "IC50") else gdsc(p.screen, p.measure)
        tested = panel.response.loc[lines].reindex(columns=self.drugs).notna().any(axis=1)
        return panel.subset(lines[tested.to_numpy()] if tested.any() else lines)

    @cached_property
    def expression(self) -> pd.DataFrame:
        """Without the genes that are constant or mostly absent, whose correlations rest on a few lines."""
        logs = super().expression
        X = logs.to_numpy()
        lowest, highest = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
        kept = (highest > lowest) & ((np.fmin.reduce(lowest) < X).mean(axis=0) >= LEAST_DETECTED)
        if not kept.any():
            raise self.p.refusal("none_detected")
        return logs if kept.all() else logs.loc[:, kept]

    @property
    def labels(self) -> dict[str, pd.Series]:
        """GDSC's lines are all of the colon, so mismatch repair is the division that a signature might find."""
        return super().labels if self.is_own else {"tissue": self.panel.samples["msi"].rename("MSI status")}

    @property
    def units(self) -> str:
        """Those of the predictions."""
        return "1 if sensitive" if self.tasks[0].classes else self.panel.response_units

    # The jackknife

    def task(self, drug: str) -> Task:
        task, rng = self.measured(drug), stream(self.p.seed, "folds", drug)
        if len(task.lines) <= MOST_LEFT_OUT_SINGLY:
            return replace(task, splits=leave_one_out(len(task.y), task.groups))
        return replace(task, splits=repeated_k_fold(task.y, 10, rng, task.groups))

    def _regression(self, step: int) -> Regression:
        p, n_genes = self.p, self.X.shape[1]
        kept = min(p.n_expressed or (n_genes if self.is_own else PAPER_GENES), n_genes)
        sizes = [*range(p.fewest_genes, min(p.most_genes, kept), step), p.most_genes, p.n_genes]
        return Regression(
            method=ScreenedPCR(p.n_genes, p.n_components, p.standardise),
            sizes=np.unique(np.minimum(sizes, kept)),
            n_genes=min(p.n_genes, kept),
            n_expressed=kept,
            lines_per_component=3 if self.is_own else 1,  # The paper has three.
        )

    @cached_property
    def protocol(self) -> Regression:
        return self._regression(1 if self.p.exhaustive else 10)

    def pinned_controls(self) -> Controls:
        return protocol.JackknifeControls(**vars(self.controls) | {"n_searched": MOST_FEATURED})

    @property
    def n_listed(self) -> int:
        return self.p.n_genes

    @property
    def fits(self) -> list[tuple[Task, HeldOut]]:
        """The featured drugs, with their predictions."""
        return [(self.tasks[k], self.assessment.held_out[k]) for k in self.assessment.featured]

    @cached_property
    def paths(self) -> list[HeldOut]:
        """For each drug, the jackknife at every N if it is featured, and else in steps of ten."""
        whole = [self._regression(1).fit(task) for task, _ in self.fits]
        return whole + self.assessment.held_out[len(whole) :]

    @cached_property
    def score_by_genes(self) -> pd.DataFrame:
        return score_by_genes(self.tasks, self.paths)

    @cached_property
    def jackknife(self) -> pd.DataFrame:
        """For each drug: its score; Q², the squared error saved over the training mean; and the best N."""
        rows = []
        for task, path, estimate in zip(self.tasks, self.paths, self.assessment.estimates, strict=True):
            (observed, predicted), best = on_lines(task, path), best_position(path.by_size)
            mean = task.by_line(
                HeldOut.of(task, majority_or_mean(task.y, task.splits, classifies=False), path.measure).scores
            )
            line = dict(
                zip(
                    ("intercept", "slope", "equality_p"),
                    association.line_of_equality(observed, predicted),
                    strict=True,
                )
            )
            rows.append(
                {"drug": task.drug, "lines": len(task.lines), "genes": self.protocol.n_genes}
                | {"score": estimate.value, "low": estimate.low, "high": estimate.high}
                | {"q2": 1 - np.sum((observed - predicted) ** 2) / np.sum((observed - mean) ** 2)}
                | {"rmse": np.sqrt(np.mean((observed - predicted) ** 2)), **line}
                | {"component_variance": np.nanmean(path.by_fold["variance_in_components"])}
                | {"best_genes": path.sizes[best], "best_score": path.by_size[best]}
            )
        return pd.DataFrame(rows)

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """With N chosen inside the fold, and hindsight over every N."""
        rows: list[Row] = []
        found = self.assessment
        for k, (task, _) in enumerate(self.fits):
            inner = partial(protocol.inner_folds, self.p.seed, task.drug)
            nested = replace(self.protocol, n_genes=None, inner=inner).fit(task)
            rows.append((task.drug, "nested", "reading", found.interval(task, nested)))
            rows.append(
                (task.drug, "hindsight", "leak", found.interval(task, self.paths[k].with_hindsight()))
            )
        table = pd.concat([found.baselines, comparison(rows)]).drop_duplicates(["facet", "id"], keep="last")
        return table.reset_index(drop=True)

    @cached_property
    def random_paths(self) -> list[list[HeldOut]]:
        """For each featured drug, a few draws of random genes along the path of N."""
        paths = []
        for task, _ in self.fits:
            draws = self.assessment.controls.draws(
                task, self.protocol.candidates(task), self.protocol.sizes[-1]
            )
            paths.append([self.protocol.fit(task, genes) for genes in islice(draws, RANDOM_PATHS)])
        return paths

    def mean_r(self, task: Task, draws: list[Floats]) -> Estimate:
        """The mean r of some draws, each lines × sizes, resampling them, and the lines once for them all."""
        predicted, rows = np.hstack(draws), np.arange(len(task.y))

        def mean(lines: Floats, weights: Floats) -> float:
            drawn = np.repeat(rows, lines.astype(np.intp))
            return float(np.average(correlation(task.y[drawn], predicted[drawn]), weights=weights))

        draw_of = np.repeat(np.arange(len(draws)), draws[0].shape[1])
        return weighted_bootstrap(mean, rows, draw_of, rng=resamples(self.p.seed, task.drug))

    @property
    def alternatives(self) -> dict[str, dict[str, Any]]:
        others: dict[str, dict[str, Any]] = {
            "centred": {"standardise": False},
            "standardised": {"standardise": True},
        }
        others |= {f"components_{n}": {"n_components": n} for n in (3, 1) if n < self.p.n_components}
        if self.protocol.screen(self.tasks[0]):
            others["unfiltered"] = {"n_expressed": self.X.shape[1]}
        screens = [{"screen": s, "measure": m} for s in ("GDSC2", "GDSC1") for m in ("IC50", "AUC")]
        data = {"_".join(each.values()).lower(): each for each in screens}
        data |= {f"{lines}_lines": {"lines": lines} for lines in ("colorectal", "paper")}
        return others if self.is_own else others | data

    # Rivals

    @cached_property
    def marker_columns(self) -> dict[str, int]:
        """The column of each gene to try by itself on the first drug. Of several probes, the first is taken."""
        asked = self.p.marker_genes
        asked = asked.strip("[]").split(",") if isinstance(asked, str) else asked
        if not asked and self.of_the_paper.get("fu") != 0:
            return {}
        genes = self.assessment.genes
        position = {name: k for k, name in reversed([*enumerate(genes.index), *enumerate(genes)])}
        found = match_genes([name.strip(" '\"") for name in asked or ENZYMES if name.strip()], position)
        for name in found.index[found.isna()]:
            raise self.p.refusal("unknown_marker", name=name, hint=did_you_mean(name, position))
        return {str(gene): position[gene] for gene in found}

    @cached_property
    def single_markers(self) -> dict[str, tuple[Rival, bool, Estimate]]:
        """By gene: its jackknife beside the first drug's, and what `correlate` says of it and response."""
        (task, held), found = self.fits[0], {}
        for symbol, column in self.marker_columns.items():
            x, y = task.by_line(self.X[task.rows, column]), task.by_line(task.y)
            direct = association.correlate(
                x[~np.isnan(x)], y[~np.isnan(x)], resamples(self.p.seed, task.drug)
            )
            found[symbol] = protocol.rival(self.protocol, task, held, self.X[:, column], self.p.seed), *direct
        return found

    @cached_property
    def statuses(self) -> dict[tuple[int, str], Status]:
        """For each featured drug and each genetic annotation that divides its lines."""
        found = {}
        for k, (task, held) in enumerate(self.fits):
            for column, known in self.panel.samples.filter(["TP53", "msi", "mutation"]).items():
                x = known.to_numpy(dtype=np.float64, na_value=np.nan)
                lines = pd.DataFrame({"x": x[task.rows], "y": task.y}).groupby(
                    self.lines.to_numpy()[task.rows], sort=False
                )
                has, y = (values for _, values in lines.mean().dropna().round({"x": 0}).items())
                if min((has == 0).sum(), (has == 1).sum()) >= FEWEST_WITH_A_STATUS and y.nunique() > 1:
                    rng, p = resamples(self.p.seed, task.drug), mannwhitneyu(y[has == 1], y[has == 0]).pvalue
                    effect = bootstrap(lambda a, b: 2 * auc(a, b) - 1, has.to_numpy(), y.to_numpy(), rng=rng)
                    alone = protocol.rival(self.protocol, task, held, x, self.p.seed)
                    found[k, str(column)] = Status(has == 1, y, float(p), effect, alone)
        return found

    @cached_property
    def two_drugs(self) -> tuple[pd.DataFrame, bool, Estimate] | None:
        """The lines' responses to the first two drugs, and what `correlate` says of them."""
        both = (
            self.response[[task.drug for task in self.tasks[:2]]]
            .groupby(self.lines, sort=False)
            .mean()
            .dropna()
        )
        if len(self.tasks) < 2 or self.tasks[0].classes or len(both) < FEWEST_LINES:
            return None
        return both, *association.correlate(*both.to_numpy().T, resamples(self.p.seed, "two drugs"))

    @cached_property
    def standardised_responses(self) -> pd.DataFrame:
        """The z-scores of the drugs that most lines were tested with."""
        known = self.response.loc[:, (self.response.notna().mean() >= 0.5) & (self.response.std() > 0)]
        return (known - known.mean()) / known.std()

    @cached_property
    def specific(self) -> list[Specific]:
        """For each featured drug, what is predicted once its lines' mean response to the others is taken out."""
        z, found = self.standardised_responses, []
        for k, (task, _) in enumerate(
            self.fits if z.shape[1] > FEWEST_OTHER_DRUGS and not self.tasks[0].classes else ()
        ):
            general = z.drop(columns=task.drug, errors="ignore").mean(axis=1).fillna(0).to_numpy()[task.rows]
            held, test = protocol.what_is_left(self.protocol.quickest(), task, general), None
            if self.p.n_permutations:
                null = self.assessment.subset([k]).null(
                    partial(protocol.score_of_what_is_left, general=general)
                )
                test = Test.of(held.score, null[:, 0])
            found.append(
                Specific(
                    general, correlation(general, task.y), held, self.assessment.interval(task, held), test
                )
            )
        return found

    # Genes and lines

    def correlated(self, task: Task) -> pd.DataFrame:
        """Each gene's correlation with response over all lines: a description, which no prediction uses."""
        columns = self.protocol.candidates(task)
        X = task.X[np.ix_(task.rows, columns)]
        X = X if task.groups is None else np.ascontiguousarray(pd.DataFrame(X).groupby(task.line).mean())
        r = pearson(imputed(X), task.by_line(task.y))
        order = best_first(np.abs(r), len(r))
        # A filled-in value is no evidence, so P counts only the lines in which the gene was measured.
        p = np.minimum(association.textbook_p(r, np.maximum((~np.isnan(X)).sum(axis=0), 3)), 1)[order]
        return self.gene_table(task, columns[order]).assign(r=r[order], p=p, q=false_discovery_control(p))

    @cached_property
    def ranked_genes(self) -> pd.DataFrame:
        """Drugs after the third keep only as many genes as the largest N."""
        lengths = (None if k < MOST_FEATURED else self.protocol.sizes[-1] for k in range(len(self.tasks)))
        return pd.concat(self.correlated(task)[:n] for task, n in zip(self.tasks, lengths, strict=True))

    def gene_counts(self, task: Task) -> dict[str, int]:
        """How many genes are correlated in each direction, and how many pass a false discovery rate of 5%."""
        genes = self.ranked_genes[self.ranked_genes["drug"] == task.drug]
        r = genes["r"][genes["p"] < self.p.alpha]
        return {"positive": sum(r > 0), "negative": sum(r <= 0), "discoveries": sum(genes["q"] <= 0.05)}

    @cached_property
    def own_tree(self) -> pd.DataFrame | None:
        """The clustering of the samples on their most variable genes, if it can be drawn."""
        if len(self.X) > MOST_CLUSTERED or self.X.shape[1] < 10:
            return None
        X = imputed(self.X)
        X = X[:, best_first(X.std(axis=0), CLUSTERING_GENES)]
        return association.tree((X - X.mean(axis=0)) / X.std(axis=0))

    # What concerns only the paper

    @property
    def of_the_paper(self) -> dict[str, int]:
        """By key, the positions of those of the paper's two drugs that are analysed on GDSC."""
        drugs = [] if self.is_own else [task.drug for task in self.tasks]
        return {PAPER_DRUGS[drug]: k for k, drug in enumerate(drugs) if drug in PAPER_DRUGS}

    @cached_property
    def relatives(self) -> tuple[pd.DataFrame, pd.Series, dict[str, bool]]:
        """CCLE's profiles of the paper's lines: their tree, their families, and which pairs join first."""
        profiles = ccle_colon().pipe(lambda table: table[table.index.isin(PAPER_LINES)])
        joins, groups = association.tree(profiles.to_numpy()), related_groups(profiles.index)
        siblings = [set(pair) for pair in joins[["left", "right"]].to_numpy().tolist()]
        together = {name: set(np.flatnonzero(groups == name).tolist()) in siblings for name in PAIRS}
        return joins, groups.where(groups.duplicated(keep=False)), together

    @property
    def example_ranks(self) -> list[pd.Series]:
        """Where the paper's examples of sensitivity to 5-FU rank among our lines, and those of resistance."""
        ranks = self.response[self.tasks[self.of_the_paper["fu"]].drug].rank(ascending=False, method="min")
        return [ranks.reindex(lines).dropna().astype(int) for lines in EXAMPLES.values()]

    def _repeated(self, study: Any, given: Indices, n_lines: int, label: str) -> Floats | None:
        task = self.tasks[self.of_the_paper["fu"]]
        if not self.p.n_permutations or len(task.y) < n_lines:
            return None
        shared = self.protocol, task, given, self.p.seed
        return np.array(self.p.workers.map(study, shared, range(self.p.n_permutations), label))

    @cached_property
    def thirty_lines(self) -> Floats | None:
        """Rounds of `study_of_thirty` for 5-FU, if there are shuffles and enough lines."""
        pool = self.protocol.candidates(self.tasks[self.of_the_paper["fu"]])
        return self._repeated(protocol.study_of_thirty, pool, SIZE, "Thirty lines")

    def luck_at_thirty(self, r: float, random_r: float) -> dict[str, Estimate]:
        """How often those reach r at the fixed N and at the best; random genes' r, and how often it is as low."""
        assert self.thirty_lines is not None
        fixed, best, random = self.thirty_lines.T
        counts = {"fixed": fixed >= r, "best": best >= r, "random_as_poor": random <= random_r}
        return {name: proportion(x.sum(), len(x)) for name, x in counts.items()} | {
            "random": chance_level(random)
        }

    @cached_property
    def twins(self) -> Floats | None:
        """Rounds of `study_with_twins`, in families of the paper's sizes."""
        groups = related_groups(PAPER_LINES)
        family = pd.factorize(groups.fillna(groups.index.to_series()))[0]
        return self._repeated(protocol.study_with_twins, family, family.max() + 1, "Simulating relatives")

    @cached_property
    def named_genes(self) -> dict[tuple[int, str], Estimate]:
        """The correlation with response of each gene that the paper names."""
        found = {}
        for key, k in self.of_the_paper.items():
            task = self.tasks[k]
            for symbol, gene in match_genes(NAMED_GENES[key], self.expression.columns).items():
                x = self.expression[gene].to_numpy()[task.rows]
                found[k, str(symbol)] = bootstrap(
                    correlation, x, task.y, rng=resamples(self.p.seed, task.drug)
                )
        return found

    @cached_property
    def gene_lists(self) -> dict[str, dict[str, Any]]:
        """For each of the paper's drugs, the correlated genes as subsets of 30 lines find them."""
        drugs = {key: self.tasks[k].drug for key, k in self.of_the_paper.items()}
        rows = np.flatnonzero(self.response[list(drugs.values())].notna().all(axis=1))
        if not drugs or len(rows) <= SIZE:
            return {}
        p, columns = self.p, self.protocol.candidates(self.tasks[min(self.of_the_paper.values())])
        X, genes = self.X.take(columns, axis=1), self.expression.columns[columns]
        subsets = [stream(p.seed, "subset", k).choice(rows, SIZE, replace=False) for k in range(N_SUBSETS)]
        y = {key: self.response[drug].to_numpy() for key, drug in drugs.items()}
        lists = {
            key: np.array([association.signs(X[s], y[key][s], p.alpha) for s in subsets]) for key in drugs
        }

        def by_chance(key: str, rng: np.random.Generator) -> float:
            subset = rng.choice(rows, SIZE, replace=False)
            return (association.signs(X[rng.permutation(subset)], y[key][subset], p.alpha) != 0).mean()

        over_subsets = partial(association.over_subsets, size=SIZE, n_lines=len(rows))
        found: dict[str, dict[str, Any]] = {}
        for key, signs in lists.items():
            listed, whole = signs != 0, genes[association.signs(X[rows], y[key][rows], p.alpha) != 0]
            null = [by_chance(key, stream(p.seed, "shuffled subset", k)) for k in range(p.n_permutations)]
            found[key] = {
                "gene_share": over_subsets(listed, np.ones_like(listed)),
                "chance": chance_level(np.array(null)) if null else None,
                "positive_share": over_subsets(signs > 0, listed),
            }
            if len(lists) == 2:
                found[key]["overlap"] = over_subsets((lists["fu"] != 0) & (lists["cpt"] != 0), listed)
            for name, terms in CATEGORIES[key].items():
                members = genes.isin(genes_under(*terms, among=genes))
                found[key] |= {
                    name: over_subsets(listed[:, members], listed, expected=members.mean()),
                    f"{name}_negative": over_subsets(signs[:, members] < 0, listed[:, members]),
                    f"{name}_test": enrichment(whole, genes[members], genes),
                }
        return found
