"""The notebook's sections, in words that follow from the numbers."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from math import comb

import numpy as np
import pandas as pd

from chemosense.assessment.assessment import comparison
from chemosense.assessment.shuffles import ALPHA
from chemosense.assessment.summary import labelled
from chemosense.data import lung, ontology
from chemosense.errors import MissingDownload
from chemosense.estimate import Estimate
from chemosense.sections import Section, Skipped
from chemosense.studies import text as shared
from chemosense.studies.analysis import class_names
from chemosense.studies.balko import arithmetic as sums
from chemosense.studies.balko.analysis import OURS, PUBLISHED, SAM_TERMS, STRICT_FDR, Analysis
from chemosense.studies.balko.protocol import (
    CHIPS,
    N_SENSITIVE,
    SIMULATED_GENES,
    SIMULATED_NOISE,
)
from chemosense.studies.text import beats, in_place_of, paper_only, paragraphs
from chemosense.wording import listed, note_if, span

shuffles, baselines = shared.shuffles, shared.baselines
stability, new_samples = shared.stability, shared.new_samples

_SIGNATURES = {OURS: "our signature", PUBLISHED: "the published genes"}
_LABELS = _SIGNATURES | {
    "line_out": "a line out, all choices inside the fold",
    "line_out_one_delta": "a line out, one delta from all lines",
    "chip_out": "a chip out, replicates in training",
    "chip_out_one_delta": "a chip out, one delta from all chips",
    "strict_sam": f"SAM at the stricter rate of {STRICT_FDR:.3%}",
    "no_sam": "no SAM cut",
    "no_gene_set": "no gene-set filter",
    "auc": "classes by AUC",
    "ic50": "classes by IC50",
    "gdsc1": "classes from GDSC1",
    "gdsc2": "classes from GDSC2",
    "most_extreme": "only the 14 and 11 most extreme",
    "gdsc2_lung": "GDSC2, lung lines",
    "ccle_lung": "CCLE, lung lines",
    "ccle_other": "CCLE, other lines",
    "random_lists": "random differential genes (95% of draws)",
    "egfr": "EGFR mRNA alone",
    "activating": "L858R or exon 19 deletion",
    "mutated": "any protein change",
    "centred": "each gene centred in the cohort",
    "chip_means": "chip means matched, as in the paper",
    "z_scored": "z-scored within each sample, like the lines",
    "unadjusted": "no adjustment",
    "chip": "against the whole chip",
    "filter": "against signal transduction",
    "nfkb": "NF-κB cascade",
    "mapk": "MAPK pathway",
    "pi": "phosphatidylinositol signalling",
    "myc": "Myc/Max targets",
    "e2f1": "E2F1 targets",
    "creb": "Tax/CREB targets",
}


def _for_erlotinib(words: shared.Words[Analysis]) -> shared.Words[Analysis]:
    other = Skipped("this concerns the paper's own question, a signature for erlotinib.")
    return paper_only(wraps(words)(lambda a: words(a) if a.of_the_paper else other))


def _labelled(a: Analysis, table: pd.DataFrame, measure: str = "") -> pd.DataFrame:
    return labelled(table, a.assessment, measure, **_LABELS).replace({"facet": _LABELS})


def _for_each(words: Callable[[str], tuple[str, dict[str, pd.DataFrame]]]) -> Section:
    """A paragraph and rows of the same tables for each signature. The published one needs downloads."""
    made = [words(OURS)]
    try:
        made.append(words(PUBLISHED))
    except MissingDownload as absent:
        made.append((f"Not run for the published genes: {absent}", {}))
    tables = {name: pd.concat(each.get(name) for _, each in made) for name in made[0][1]}
    return Section(paragraphs(*(text for text, _ in made)), tables)


@in_place_of(shared.account)
def account(a: Analysis) -> Section:
    """What the panel holds, and how its lines were picked."""
    held, n_lung = shared.described(a.panel), len(lung.nsclc_lines())
    text = (
        f"The paper's own chips are not among our data. As a substitute we take the {n_lung} non-small-cell"
        " lung lines of GDSC, the Genomics of Drug Sensitivity in Cancer screen. The paper tested its"
        f" signature on {n_lung - len(a.response)} of them, and we keep those back for the same test."
        f"\n\nThat leaves {held.text}"
    )
    if a.p.measure == "AUC":
        text += " AUC is the area under the curve of survival against dose, and is 1 if a drug does nothing."
    return Section(text, details=held.details)


def classes(a: Analysis) -> Section:
    """Who is trained on."""
    task, trimmed = a.tasks[0], a.p.n_sensitive or a.p.n_resistant
    n_sensitive = round(task.by_line(task.y).sum())
    text = f"For {task.drug} we train on {n_sensitive} sensitive and {len(task.lines) - n_sensitive} resistant lines"
    text += "." if task.groups is None else f" ({task.y.sum():.0f} and {(1 - task.y).sum():.0f} samples)."
    text += " The figures follow that drug; `drugs` sets the order." if len(a.tasks) > 1 else ""
    if a.panel.name == "gdsc":
        theirs = lung.table3().query("role == 'training'")["line"]
        ours = theirs[theirs.isin(a.lines.iloc[task.rows])]
        names = [name if line.endswith(name) else f"{name} (GDSC's {line})" for name, line in ours.items()]
        text += (
            " Only the paper's test lines were kept back. Its training lines are classed like any other, and"
            f" of its {len(theirs)} our training set has {listed(names) or 'none'}."
        )
    return Section(
        paragraphs(shared.classes(a, "The classes are the most extreme lines." if trimmed else "").text, text)
    )


def signature(a: Analysis) -> Section:
    """What each step of the chain leaves of the first drug's complete training set."""
    p, chain, funnel, n_features = a.p, a.protocol.chain, a.funnel, a.X.shape[1]
    gene_set = (
        "in your gene sets" if p.gene_sets or not p.go_term else f"under “{ontology.term_names()[p.go_term]}”"
    )
    threshold = (
        f"a false discovery rate of {100 * (p.fdr or 0):g}%" if p.delta is None else f"delta {p.delta:g}"
    )
    calls = f"Of {len(funnel.tested):,} features, SAM calls {len(funnel.called):,} at {threshold}"
    n_dropped = n_features - len(funnel.tested)
    parts = note_if(chain.present is None, "These data have no present calls, so that step is left out.")
    parts += note_if(n_dropped, f"{n_dropped:,} features are dropped as absent or excluded.")
    if funnel.sam is None:
        parts.append("SAM was not run.")
    elif funnel.sam_cut:
        parts.append(
            f"{calls} (delta {funnel.delta:.2f})." if p.delta is None and len(funnel.called) else f"{calls}."
        )
    else:
        parts.append(
            f"{calls}. That would leave fewer than {p.fewest_genes} genes, so the analysis goes on without"
            " that cut and ranks by t alone."
        )
    if funnel.set_cut:
        parts.append(f"The filter keeps the {len(funnel.annotated):,} that are {gene_set}.")
    elif chain.in_set is not None:
        parts.append(
            f"Too few of the names are known as genes {gene_set}, so the analysis goes on without that cut. It"
            " needs human gene symbols, which a `probe_map` can supply."
        )
    parts.append(f"So the signature has {len(funnel.kept):,} genes.")
    if a.tasks[0].groups is not None:
        parts.append(
            "As in the paper, SAM takes replicates as independent, so its error rate is too hopeful."
        )
    steps = [
        ("measured", n_features, True),
        (
            "present, not excluded",
            len(funnel.tested),
            chain.present is not None or chain.excluded is not None,
        ),
        ("called by SAM", len(funnel.called if funnel.sam_cut else funnel.tested), funnel.sam_cut),
        (gene_set if chain.in_set is not None else "in a gene set", len(funnel.annotated), funnel.set_cut),
        ("best probe of each gene", len(funnel.kept), chain.gene is not None),
    ]
    tables = {"funnel": pd.DataFrame(steps, columns=["step", "features", "applied"])}
    tables |= {"sam_scores": a.sam_scores, "top_genes": a.top_genes}
    shown = a.genes.filter(["rank", "symbol", "t", "higher_in"]).head(10)
    return Section(
        " ".join(parts), tables, shown.rename(columns={"symbol": "gene", "higher_in": "higher in"})
    )


def cross_validation(a: Analysis) -> Section:
    """The whole chain, with lines held out."""
    found, task = a.assessment, a.tasks[0]
    held = found.held_out[0]
    scheme = "each line in turn" if len(task.splits) == len(task.lines) else "a fold of whole lines at a time"
    text = (
        f"Holding out {scheme}, the whole signature predicts response to {task.drug} with a balanced accuracy"
        f" of {a.estimates[0]:.0%}. The {len(task.splits)} folds kept {span(held.n_genes)} genes."
    )
    if uncut := a.folds_without_sam(held):
        text += f" In {uncut} of them too few genes passed SAM, and the fold went on without that cut."
    if a.protocol.chain.in_set is not None and (unfiltered := (~held.by_fold["gene_set_cut"]).sum()):
        text += f" In {unfiltered} of them too few genes were in the gene set, and the fold did without it."
    if empty := (held.n_genes == 0).sum():
        text += f" In {empty} of them no gene was left, so the fold called its training majority."
    shown = {
        "drug": [task.drug for task in a.tasks],
        "balanced accuracy": [f"{x:.0%}" for x in a.estimates],
    }
    return Section(text, shown=pd.DataFrame(shown) if len(a.tasks) > 1 else None)


def papers_folds(a: Analysis) -> Section:
    """A line left out, beside the paper's two habits: one delta for every fold, and leaving out single chips."""
    fits = a.fold_schemes
    text = f"Leaving out a line, with every choice inside the fold, balanced accuracy is {fits['line_out'].score:.0%}."
    if one_delta := fits.get("line_out_one_delta"):
        text += (
            f" With one delta from the complete training set it is {one_delta.score:.0%}. That delta has seen"
            " every held-out class, so it is a leak even where it does not help."
        )
    if chip := fits.get("chip_out"):
        text += (
            f" Leaving out one chip gives {chip.score:.0%}. That leaks too: the chip's replicates stay in"
            " training, so it measures how well a line is recognised."
        )
    else:
        text += " Each line has one profile here, so leaving out a chip and leaving out a line are the same."
    right = [np.sum((held.scores > 0) == held.observed) for held in fits.values()]
    table = _labelled(a, a.scheme_scores).assign(samples_right=right, samples=len(a.tasks[0].y))
    return Section(text, {"fold_schemes": table})


@paper_only
def replicate_simulation(a: Analysis) -> Section:
    """A simulation of the paper's design in which there is nothing to predict."""
    chip, line = a.simulation["chip_out"], a.simulation["line_out"]
    text = paragraphs(
        f"Simulation, not evidence. Each of {len(chip)} rounds draws {len(CHIPS)} lines and"
        f" {SIMULATED_GENES:,} genes at random, and labels the first {N_SENSITIVE} lines sensitive. It makes"
        f" {sum(CHIPS)} chips from them by adding noise, at {SIMULATED_NOISE:.0%} of each gene's standard"
        " deviation between lines.",
        f"Leaving out a chip gets {chip.mean():.0%} of the chips right on average, and all of them in"
        f" {(chip == 1).sum()} rounds. Leaving out a line gets {line.mean():.0%} on average, and"
        f" {line.max():.0%} at best.",
    )
    return Section(text, {"simulated_replicates": a.simulation.reset_index()})


@_for_erlotinib
def published_genes(a: Analysis) -> Section:
    """The paper's own genes, and how they compare with ours."""
    n, n_lines = a.published_genes, len(a.published_predictor.trained_on)
    return Section(
        f"We can weight {n['weighted']} of the {len(lung.published_signature())} published genes, and GDSC"
        f" measures {n['on_panel']} of those. As a check on the weights, GDSC has its own profiles of {n_lines}"
        f" of the paper's training lines, and there {n['same_sign']} of these genes differ in the same"
        f" direction.\n\nOur signature of {len(a.genes):,} genes shares {n['shared_with_ours']} with them. Had it"
        " been drawn at random from the genes that pass its filter, they would share about"
        f" {n['shared_by_chance']:.0f}. Both are now frozen: no test below changes a weight."
    )


@_for_erlotinib
def new_lines(a: Analysis) -> Section:
    """Both signatures on the lines that the paper held out, beside the mutation rule, and on other screens."""

    def words(name: str) -> tuple[str, dict[str, pd.DataFrame]]:
        lines, label = a.reserved_lines(name), _SIGNATURES[name]
        own = lines[lines["role"] != "Girard"]
        text = (
            f"With {label}, {lines['right'].sum()} of the {len(lines)} lines are called correctly, against"
            f" {lines['mutation_right'].sum()} by the mutation rule. Among the {len(own)} that the authors"
            f" tested themselves, it is {own['right'].sum()} against {own['mutation_right'].sum()}."
        )
        rules = {"mutation": "EGFR mutation"} if name == OURS else {}
        rules |= {
            size: label if size == "all" else f"{label}, best {size}" for size in a.predictor(name).weights
        }
        facts = lines[["role", "ic50"]].assign(observed=class_names(lines["sensitive"])).rename_axis("sample")
        calls = pd.concat(
            facts.assign(rule=rule, predicted=class_names(lines[key])) for key, rule in rules.items()
        )
        screens = _labelled(a, a.other_screens(name), "Spearman's ρ")
        return text, {"held_out_lines": calls.reset_index(), "other_screens": screens}

    return _for_each(words)


@_for_erlotinib
def tumours(a: Analysis) -> Section:
    """Both signatures on TCGA's tumours, beside phospho-EGFR."""

    def words(name: str) -> tuple[str, dict[str, pd.DataFrame]]:
        table = a.tumours(name)
        high, called = table["high"].dropna(), table["all"] > 0
        text = (
            f"With {_SIGNATURES[name]}, {called.mean():.0%} of {len(table)} tumours are called sensitive."
            f" Phospho-EGFR, measured in {len(high)}, is high in {high[called].mean():.0%} of those called"
            f" sensitive and in {high.mean():.0%} of all. Its rank correlation with the score is"
            f" {a.phospho_rho(name):.2f}."
        )
        text += (
            f" For tumours with any EGFR mutation, the ROC area is {a.mutation_area:.2f}."
            if name == OURS
            else ""
        )
        scores = lung.tcga_tumours().assign(signature=_SIGNATURES[name], score=table["all"])
        return text, {"tumours": scores.rename_axis("sample").reset_index()}

    return _for_each(words)


@_for_erlotinib
def mutant_tumours(a: Analysis) -> Section:
    """Whether the signatures find EGFR-mutant tumours, and whether they do so better than simpler scores."""
    area = a.mutant_areas.query("facet == 'activating'").set_index("id")["value"]
    caught, others = (a.mutants[PUBLISHED][a.mutants["activating"] == state] > 0 for state in (True, False))
    text = paragraphs(
        f"Of {len(caught)} tumours with an activating mutation, the published genes call {caught.sum()}"
        f" sensitive ({caught.mean():.0%}), against {others.mean():.0%} of the other {len(others)}.",
        f"Their ROC area is {area[PUBLISHED]:.2f}. Random lists of genes that differ between the paper's"
        f" training lines average {area['random_lists']:.2f}, and EGFR mRNA alone has {area['egfr']:.2f}. Our"
        f" signature has {area[OURS]:.2f}.",
    )
    return Section(text, {"mutant_tumours": _labelled(a, a.mutant_areas, "area under the ROC curve")})


@_for_erlotinib
def patients(a: Analysis) -> Section:
    """Both signatures against the time to progression on erlotinib in the BATTLE trial."""
    found = listed(f"{rho:.2f} for {_SIGNATURES[name]}" for name, rho in a.patients.items())
    clear = listed(_SIGNATURES[name] for name, rho in a.patients.items() if not rho.holds(0))
    unclear = "Neither interval excludes zero, but so few patients could hide a modest effect."
    return Section(
        f"In {len(lung.battle_patients())} patients on erlotinib, none with an EGFR mutation, the score's rank"
        f" correlation with the time to progression is {found}."
        f" {f'The interval excludes zero for {clear}.' if clear else unclear}"
    )


def readings(a: Analysis) -> Section:
    """The headline with one choice changed at a time."""
    labels = {id: f"{_LABELS[id]} ({len(other.tasks[0].lines)} lines)" for id, other in a.others.items()}
    found = shared.readings(a, labels)
    uncut = {id: other.folds_without_sam(other.quick.held_out[0]) for id, other in a.others.items()}
    shares = [f"{_LABELS[id]}, {n / len(a.others[id].tasks[0].splits):.0%}" for id, n in uncut.items() if n]
    note = note_if(
        shares, f"The share of folds in which SAM left too few genes and was given up: {'; '.join(shares)}."
    )
    return Section(paragraphs(found.text, *note), found.tables)


@_for_erlotinib
def sam_terms(a: Analysis) -> Section | Skipped:
    """Whether our SAM list is rich in the three GO terms that led the paper to its filter."""
    if not a.sam_terms:
        return Skipped("SAM called no gene.")
    rows = [
        (ontology.term_names()[SAM_TERMS[key]], e.hits, e.expected, e.p) for key, e in a.sam_terms.items()
    ]
    table = pd.DataFrame(rows, columns=["term", "genes", "expected", "p"])
    text = (
        f"Against the {len(a.funnel.tested):,} genes tested, the {len(a.funnel.called):,} that our SAM calls are"
        f" enriched (p < 0.05) for {(table['p'] < 0.05).sum() or 'none'} of the three terms that the paper names."
    )
    return Section(text, {"sam_terms": table}, table)


@_for_erlotinib
def pathways(a: Analysis) -> Section:
    """The published genes in three pathways and three sets of promoter motifs."""
    tests = [(background, key, e) for background, found in a.pathways.items() for key, e in found.items()]
    table = comparison((background, key, "headline", e.fold) for background, key, e in tests)
    table = _labelled(a, table, "observed ÷ expected genes")
    table = table.assign(genes=[e.hits for *_, e in tests], p=[e.p for *_, e in tests])
    chip, filtered = (rows for _, rows in table.groupby("facet", sort=False))
    names = [", ".join(rows.query("p < 0.05")["label"]) or "none" for rows in (chip, filtered)]
    text = (
        "Against the whole chip, the published genes are enriched (one-sided p < 0.05, uncorrected) for:"
        f" {names[0]}. Against its {tests[-1][2].background:,} signal-transduction genes, they are enriched for"
        f" {'the same sets' if names[0] == names[1] else names[1]}. The strongest enrichment goes from"
        f" {chip['value'].max():.1f}-fold to {filtered['value'].max():.1f}-fold.\n\nThese gene sets are later"
        " editions than the paper's, and the sets of transcription-factor targets are far smaller."
    )
    return Section(text, {"pathways": table})


@_for_erlotinib
def scalings(a: Analysis) -> Section:
    """How many tumours our DLDA calls sensitive under each way of bringing them to the lines' scale."""
    called, area = a.scalings["called"], a.scalings["auc"]
    text = (
        f"With our genes and weights unchanged, the share of tumours called sensitive runs from"
        f" {span(called, '.0%')}. The ROC area, which depends only on the tumours' order, runs from"
        f" {span(area, '.2f')}."
    )
    table = pd.DataFrame(
        {
            "scaling": called.index.map(_LABELS),
            "called sensitive": called,
            "ROC area for any EGFR mutation": area,
        }
    )
    return Section(
        text, {"scalings": table}, table.assign(**{"called sensitive": called.map("{:.0%}".format)}).round(2)
    )


@paper_only
def arithmetic(a: Analysis) -> Section:
    """The printed figures against each other, and tests of the tables that they imply."""
    rows = [
        (
            *key,
            f"{c.called} of {sum(c)}",
            c.called_high / c.called,
            (c.called_high + c.others_high) / sum(c),
            c.p,
        )
        for key, c in sums.implied_tables().items()
    ]
    columns = ["cohort", "genes", "called sensitive", "high phospho-EGFR among those", "high among all", "p"]
    table, new, n_tested = (
        pd.DataFrame(rows, columns=columns),
        sums.table_3("validation"),
        len(sums.table_3()),
    )
    significant = [f"{row.cohort} with {row.genes} genes" for row in table.query("p < 0.05").itertuples()]
    (n_found, p), duke, girard = sums.duke_mutants(), sums.duke_tables(), sums.girard()
    fits = "only one set of counts fits" if len(duke) == 1 else f"{len(duke)} sets of counts fit"
    text = paragraphs(
        f"Leaving out a line, the paper calls {sum(CHIPS) - sums.printed('a549_missed'):.0f} of {sum(CHIPS)} chips"
        f" correctly. But they come from {len(CHIPS)} lines, and guessing which {N_SENSITIVE} of those are"
        f" sensitive succeeds one time in {comb(len(CHIPS), N_SENSITIVE)}.",
        f"In its Table 3, {n_tested - len(new)} of the {n_tested} test samples are further chips of the training"
        f" lines. On the {len(new)} new lines the signature has {new['by_180_genes'].sum()} right and the"
        f" mutation rule {new['by_mutation'].sum()}. On Girard's lines it has {listed(map(str, girard), last='or')}"
        f" of {len(lung.GIRARD_LINES)} right, depending on the cut; a coin does as well with probability"
        f" {listed(map('{:.2f}'.format, girard.values()), last='or')}.",
        f"The paper's text does not say how many of its Duke tumours were called sensitive, but {fits} its six"
        f" percentages. We infer that the full signature called {duke[0][-1].called} of {sum(duke[0][-1])}. That"
        f" many random calls would catch {n_found} or more of the {sums.printed('duke_mutants'):.0f} mutants with"
        f" probability {p:.2f}.",
        "Each row below holds the counts implied for one cohort and one model. Sensitive calls go with high"
        f" phospho-EGFR (p < 0.05, Fisher's one-sided test) in: {listed(significant, 6) or 'none'}.",
    )
    return Section(
        text,
        {"implied_tables": table},
        table.assign(**table.filter(like="high").map("{:.0%}".format)).round(2),
    )


def _validations(a: Analysis) -> dict[str, tuple[str, Estimate]]:
    """By question, the statistic that answers it and its value, wherever the downloads allow."""
    questions: dict[str, tuple[str, Callable[[], Estimate]]] = {
        "Does our signature track phospho-EGFR in tumours?": ("ρ", lambda: a.phospho_rho(OURS)),
        "Do the published genes track response in new lung lines?": (
            "ρ",
            lambda: Estimate(*a.other_screens(PUBLISHED).loc[0, "value":"high"]),
        ),
        "Do they call the paper's test lines better than mutation?": (
            "gain in accuracy",
            lambda: a.gain_over_mutation(PUBLISHED),
        ),
        "Do they track phospho-EGFR in tumours?": ("ρ", lambda: a.phospho_rho(PUBLISHED)),
        "Do they find EGFR-mutant tumours?": (
            "ROC area",
            lambda: Estimate(*a.mutant_areas.loc[1, "value":"high"]),
        ),
        "Do they find them better than EGFR mRNA alone?": ("gain in ROC area", lambda: a.gain_over_egfr),
        "Do they predict how long patients benefit?": ("ρ", lambda: a.patients[PUBLISHED]),
    }
    found = {}
    for question, (statistic, value) in questions.items():
        with suppress(MissingDownload):
            found[question] = statistic, value()
    return found


@_for_erlotinib
def what_holds_up(a: Analysis) -> Section:
    """One row for each question that this run could put."""
    tests = {
        "Does the paper's method, retrained, beat chance?": a.checked.shuffles[0].get("chance"),
        "Does it beat random genes?": a.checked.against_random[0],
    }
    rows = [
        (
            question,
            "yes" if t.p <= ALPHA else "not shown",
            f"{t.observed:.0%} against {t.null.mean():.0%} in five folds (p = {t.p:.2g})",
        )
        for question, t in tests.items()
        if t
    ]
    rows += [
        (
            question,
            x.by_side("yes", "no", "not shown", of=0.5 if name == "ROC area" else 0),
            f"{name} = {x:.2f}",
        )
        for question, (name, x) in _validations(a).items()
    ]
    table = pd.DataFrame(rows, columns=["question", "answer", "evidence"])
    text = (
        "Every row rests on substitute data. “Not shown” means that these data cannot tell, and “no” that"
        " they point the other way."
    )
    return Section(text, {"summary": table}, table)


def _published(a: Analysis) -> str:
    lines, tumours = Estimate(*a.other_screens(PUBLISHED).loc[0, "value":"high"]), a.phospho_rho(PUBLISHED)
    tracks = listed(
        f"{rho.by_side('tracks', 'runs against', 'does not clearly track')} {what} (ρ = {Estimate(rho.value):.2f})"
        for what, rho in {"response in new lung lines": lines, "EGFR activity in tumours": tumours}.items()
    )
    gain = a.gain_over_mutation(PUBLISHED)
    on_lines, on_tumours = (
        x.by_side("beats", "does worse than", "does not clearly beat") for x in (gain, a.gain_over_egfr)
    )
    return (
        f"A score from the paper's own genes {tracks}. On the paper's test lines it {on_lines} mutation status."
        f" At finding EGFR-mutant tumours it {on_tumours} EGFR's mRNA alone."
    )


def _in_brief(a: Analysis) -> str:
    chance, random = a.checked.shuffles[0].get("chance"), a.checked.against_random[0]
    checks = f"{beats(chance.p)} chance (p = {chance.p:.2g})" if chance else "was not tested against chance"
    checks += f", and {beats(random.p)} random genes" if random else ""
    parts = [
        "The paper claimed that a signature learnt from five lung cancer lines predicts erlotinib response"
        " better than EGFR mutation does, and picks out tumours in which EGFR is active.",
        f"We retrained its method on {len(a.tasks[0].y)} lung lines from the GDSC screen, a substitute for its"
        f" own. For {a.tasks[0].drug} it calls held-out lines with a balanced accuracy of"
        f" {a.estimates[0]:.0%}. In five folds it {checks}.",
    ]
    with suppress(MissingDownload):
        parts += [_published(a)] if a.of_the_paper else []
    return paragraphs(*parts)


answer = partial(shared.answer, in_brief=_in_brief)
