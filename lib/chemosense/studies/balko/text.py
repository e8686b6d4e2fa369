"""The notebook's sections, in words that follow from the numbers."""

from collections.abc import Callable
from functools import partial, wraps
from math import comb

import pandas as pd

from chemosense.assessment.summary import labelled
from chemosense.data import lung, ontology
from chemosense.errors import MissingDownload
from chemosense.sections import Section, Skipped, say
from chemosense.studies import text as shared
from chemosense.studies.analysis import class_names
from chemosense.studies.balko import Analysis, claims
from chemosense.studies.balko import arithmetic as sums
from chemosense.studies.balko.analysis import OURS, PUBLISHED, STRICT_FDR
from chemosense.studies.balko.protocol import CHIPS, N_SENSITIVE, SIMULATED_GENES, SIMULATED_NOISE
from chemosense.studies.text import beats, in_place_of, minor, paper_only
from chemosense.wording import listed, span, two

shuffles, baselines = shared.shuffles, shared.baselines
stability, new_samples = shared.stability, shared.new_samples
sam_terms = minor(claims.sam_terms, "genes that SAM calls for erlotinib", sam_terms=lambda a: a.term_table)

_SIGNATURES = {OURS: "our signature", PUBLISHED: "the published genes"}
_LABELS = _SIGNATURES | {
    "line_out": "a line out, all choices inside the fold",
    "line_out_one_delta": "a line out, one delta from all lines",
    "chip_out": "a chip out, replicates in training",
    "chip_out_one_delta": "a chip out, one delta from all chips",
    "strict_sam": f"SAM at the stricter rate of {STRICT_FDR:.3%}",
    "no_sam": "no SAM cut",
    "no_gene_set": "no gene-set filter",
    **{name.lower(): f"classes by {name}" for name in ("AUC", "IC50", "GDSC1", "GDSC2")},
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
_RIVALS = {
    "new_lines": "chance, on response in new lung lines (ρ)",
    "mutation_rule": "mutation status, on the paper's test lines (gain in accuracy)",
    "phospho": "chance, on phospho-EGFR in tumours (ρ)",
    "mutants": "chance, at finding EGFR-mutant tumours (ROC area less 0.5)",
    "egfr": "EGFR mRNA, at finding them (gain in ROC area)",
    "patients": "chance, on how long patients benefit (ρ)",
}


def _for_erlotinib(words: shared.Words) -> shared.Words:
    other = Skipped("this concerns the paper's own question, a signature for erlotinib.")
    return paper_only(wraps(words)(lambda a: words(a) if a.of_the_paper else other))


def _labelled(a: Analysis, table: pd.DataFrame, measure: str = "") -> pd.DataFrame:
    return labelled(table, a.assessment, measure, **_LABELS).replace({"facet": _LABELS})


def _for_each(a: Analysis, words: Callable[[Analysis, str], Section]) -> Section:
    """A paragraph and rows of the same tables for each signature. The published one needs downloads."""
    ours = words(a, OURS)
    try:
        theirs = words(a, PUBLISHED)
    except MissingDownload as absent:
        return say(ours.text, f"Not run for the published genes: {absent}", **ours.tables)
    tables = {name: pd.concat([table, theirs[name]]) for name, table in ours.tables.items()}
    return say(ours.text, theirs.text, **tables)


@in_place_of(shared.account)
def account(a: Analysis) -> Section:
    """What the panel holds, and how its lines were picked."""
    n_lung = len(lung.nsclc_lines())
    opening = f"""The paper's own chips are not among our data. As a substitute we take the {n_lung}
        non-small-cell lung lines of GDSC, the Genomics of Drug Sensitivity in Cancer screen. Its AUC is the
        area under the curve of survival against dose, and is 1 if a drug does nothing. The paper tested its
        signature on {n_lung - len(a.response)} of these lines, and we keep those back for the same test.

        That leaves"""
    return shared.described(a.panel, opening)


def classes(a: Analysis) -> Section:
    """Who is trained on."""
    task = a.tasks[0]
    n = round(task.by_line(task.y).sum())
    text = f"For {task.drug} we train on {n} sensitive and {len(task.lines) - n} resistant lines"
    text += "." if task.groups is None else f" ({task.y.sum():.0f} and {(1 - task.y).sum():.0f} samples)."
    text += " The figures follow that drug; `drugs` sets the order." if len(a.tasks) > 1 else ""
    if a.panel.name == "gdsc":
        theirs = lung.table3().query("role == 'training'")["line"]
        text += f""" Only the paper's test lines were kept back. Its training lines are classed like any
            other, and of its {len(theirs)} our training set has, by GDSC's names,
            {listed(theirs[theirs.isin(a.lines.iloc[task.rows])]) or "none"}."""
    trimmed = a.p.n_sensitive or a.p.n_resistant
    return shared.classes(a, "The classes are the most extreme lines." if trimmed else "", text)


def signature(a: Analysis) -> Section:
    """What each step of the chain leaves of the first drug's complete training set."""
    p, chain, funnel, n_features = a.p, a.protocol.chain, a.funnel, a.X.shape[1]
    where = f"under “{ontology.term_names()[p.go_term]}”" if p.go_term and not p.gene_sets else "in the set"
    rate = f"a false discovery rate of {100 * (p.fdr or 0):g}%" if p.delta is None else "the given delta"
    text = "These data have no present calls, so that step is left out." if chain.present is None else ""
    if n_dropped := n_features - len(funnel.tested):
        text += f" {n_dropped:,} features are dropped as absent or excluded."
    if funnel.sam is None:
        text += " SAM was not run."
    else:
        text += f" Of {len(funnel.tested):,} features, SAM calls {len(funnel.called):,} at {rate}"
        too_few = f". That would leave under {p.fewest_genes} genes, so the analysis ranks by t alone."
        delta = f" (delta {funnel.delta:.2f})." if len(funnel.called) else "."
        text += delta if funnel.sam_cut else too_few
    if funnel.set_cut:
        text += f" The filter keeps the {len(funnel.annotated):,} that are {where}."
    elif chain.in_set is not None:
        text += f""" Too few of the names are known as genes {where}, so the analysis goes on without that
            cut. It needs human gene symbols, which a `probe_map` can supply."""
    text += f" So the signature has {len(funnel.kept):,} genes."
    if a.tasks[0].groups is not None:
        text += " SAM takes replicates as independent, so its error rate is too hopeful."
    filtered = chain.present is not None or chain.excluded is not None
    steps = [
        ("measured", n_features, True),
        ("present, not excluded", len(funnel.tested), filtered),
        ("called by SAM", len(funnel.called if funnel.sam_cut else funnel.tested), funnel.sam_cut),
        (where, len(funnel.annotated), funnel.set_cut),
        ("best probe of each gene", len(funnel.kept), chain.gene is not None),
    ]
    table = pd.DataFrame(steps, columns=["step", "features", "applied"])
    shown = a.genes.filter(["rank", "symbol", "t", "higher_in"]).head(10)
    return say(text, shown=shown, funnel=table, sam_scores=a.sam_scores, top_genes=a.top_genes)


def cross_validation(a: Analysis) -> Section:
    """The whole chain, with lines held out."""
    task, held = a.tasks[0], a.assessment.held_out[0]
    scheme = "each line in turn" if len(task.splits) == len(task.lines) else "a fold of whole lines at a time"
    text = f"""Holding out {scheme}, the whole signature predicts response to {task.drug} with a balanced
        accuracy of {a.estimates[0]:.0%}. The {len(task.splits)} folds kept {span(held.n_genes)} genes."""
    if uncut := a.folds_without_sam(held):
        text += f" In {uncut} of them too few genes passed SAM, and the fold went on without that cut."
    if a.protocol.chain.in_set is not None and (unfiltered := (~held.by_fold["gene_set_cut"]).sum()):
        text += f" In {unfiltered} of them too few genes were in the gene set, and the fold did without it."
    if empty := (held.n_genes == 0).sum():
        text += f" In {empty} of them no gene was left, so the fold called its training majority."
    shown = {"drug": [task.drug for task in a.tasks], "balanced accuracy": [f"{x:.0%}" for x in a.estimates]}
    return say(text, shown=pd.DataFrame(shown) if len(a.tasks) > 1 else None)


def papers_folds(a: Analysis) -> Section:
    """A line left out, beside the paper's habits: one delta for every fold, and leaving out single chips."""
    fits = a.fold_schemes
    text = f"Leaving out a line, with every choice inside the fold, gives {fits['line_out'].score:.0%}."
    if one_delta := fits.get("line_out_one_delta"):
        text += f""" With one delta from the complete training set it is {one_delta.score:.0%}. That delta has
            seen every held-out class, so it is a leak even where it does not help."""
    if chip := fits.get("chip_out"):
        text += f""" Leaving out one chip gives {chip.score:.0%}. That leaks too: the chip's replicates stay
            in training, so it measures how well a line is recognised."""
    else:
        text += " Each line has one profile here, so leaving out a chip and leaving out a line are the same."
    right = [sum((held.scores > 0) == held.observed) for held in fits.values()]
    table = _labelled(a, a.scheme_scores).assign(samples_right=right, samples=len(a.tasks[0].y))
    return say(text, fold_schemes=table)


@paper_only
def replicate_simulation(a: Analysis) -> Section:
    """A simulation of the paper's design in which there is nothing to predict."""
    chip, line = a.simulation["chip_out"], a.simulation["line_out"]
    text = f"""Simulation, not evidence. Each of {len(chip)} rounds draws {len(CHIPS)} lines and
        {SIMULATED_GENES:,} genes at random, and labels the first {N_SENSITIVE} lines sensitive. It makes
        {sum(CHIPS)} chips from them by adding noise, at {SIMULATED_NOISE:.0%} of each gene's standard
        deviation between lines.

        Leaving out a chip gets {chip.mean():.0%} of the chips right on average, and all of them in
        {(chip == 1).sum()} rounds. Leaving out a line gets {line.mean():.0%} on average, and {line.max():.0%}
        at best."""
    return say(text, simulated_replicates=a.simulation.reset_index())


@_for_erlotinib
def published_genes(a: Analysis) -> Section:
    """The paper's own genes, and how they compare with ours."""
    n = a.published_genes
    return say(f"""We can weight {n["weighted"]} of the {len(lung.published_signature())} published genes, and
        GDSC measures {n["on_panel"]} of those. In GDSC's own profiles of the paper's training lines,
        {n["same_sign"]} of them differ in the same direction. Our {len(a.genes):,} genes include
        {n["shared_with_ours"]} of them, where as many drawn at random from those that pass the filter would
        include about {n["shared_by_chance"]:.0f}.""")


def _on_lines(a: Analysis, name: str) -> Section:
    lines, label = a.reserved_lines(name), _SIGNATURES[name]
    own = lines[lines["role"] != "Girard"]
    text = f"""With {label}, {lines["right"].sum()} of the {len(lines)} lines are called correctly, against
        {lines["mutation_right"].sum()} by the mutation rule. Among the {len(own)} that the authors tested
        themselves, it is {own["right"].sum()} against {own["mutation_right"].sum()}."""
    rules = {"mutation": "EGFR mutation"} if name == OURS else {}
    rules |= {n: label if n == "all" else f"{label}, best {n}" for n in a.predictor(name).weights}
    facts = lines[["role", "ic50"]].assign(observed=class_names(lines["sensitive"])).rename_axis("sample")
    calls = pd.concat(facts.assign(rule=rule, predicted=class_names(lines[n])) for n, rule in rules.items())
    screens = _labelled(a, a.other_screens(name), "Spearman's ρ")
    return say(text, held_out_lines=calls.reset_index(), other_screens=screens)


def _on_tumours(a: Analysis, name: str) -> Section:
    table = a.tumours(name)
    high, called = table["high"].dropna(), table["all"] > 0
    text = f"""With {_SIGNATURES[name]}, {called.mean():.0%} of {len(table)} tumours are called sensitive.
        Phospho-EGFR, measured in {len(high)}, is high in {high[called].mean():.0%} of those called sensitive
        and in {high.mean():.0%} of all. Its rank correlation with the score is {a.phospho_rho(name):.2f}."""
    text += f" For any EGFR mutation, the ROC area is {a.mutation_area:.2f}." if name == OURS else ""
    scores = lung.tcga_tumours().assign(signature=_SIGNATURES[name], score=table["all"])
    return say(text, tumours=scores.rename_axis("sample").reset_index())


new_lines = _for_erlotinib(partial(_for_each, words=_on_lines))
tumours = _for_erlotinib(partial(_for_each, words=_on_tumours))


@_for_erlotinib
def mutant_tumours(a: Analysis) -> Section:
    """Whether the signatures find EGFR-mutant tumours, and whether they do so better than simpler scores."""
    area = a.mutant_areas.query("facet == 'activating'").set_index("id")["value"]
    caught, others = (a.mutants[PUBLISHED][a.mutants["activating"] == state] > 0 for state in (True, False))
    text = f"""Of {len(caught)} tumours with an activating mutation, the published genes call {caught.sum()}
        sensitive ({caught.mean():.0%}), against {others.mean():.0%} of the other {len(others)}.

        Their ROC area is {area[PUBLISHED]:.2f}. Random lists of genes that differ between the paper's
        training lines average {area["random_lists"]:.2f}, and EGFR mRNA alone has {area["egfr"]:.2f}. Our
        signature has {area[OURS]:.2f}."""
    return say(text, mutant_tumours=_labelled(a, a.mutant_areas, "area under the ROC curve"))


@_for_erlotinib
def patients(a: Analysis) -> Section:
    """Both signatures against the time to progression on erlotinib in the BATTLE trial."""
    found = listed(f"{rho:.2f} for {_SIGNATURES[name]}" for name, rho in a.patients.items())
    return say(f"""In {len(lung.battle_patients())} patients on erlotinib, none with an EGFR mutation, the
        score's rank correlation with the time to progression is {found}. So few patients could hide a modest
        effect.""")


def sensitivity_analysis(a: Analysis) -> Section:
    """The headline with one choice changed at a time."""
    labels, uncut = {}, []
    for id, other in a.others.items():
        labels[id] = f"{_LABELS[id]} ({len(other.tasks[0].lines)} lines)"
        if n := other.folds_without_sam(other.quick.held_out[0]):
            uncut.append(f"{_LABELS[id]}, {n / len(other.tasks[0].splits):.0%}")
    note = f"The share of folds in which SAM left too few genes and was given up: {'; '.join(uncut)}."
    return shared.sensitivity_analysis(a, labels, note=note if uncut else "")


@_for_erlotinib
def pathways(a: Analysis) -> Section:
    """The published genes in three pathways and three sets of promoter motifs."""
    table = _labelled(a, a.pathway_table, "observed ÷ expected genes")
    text = "The published genes are enriched (one-sided p < 0.05, uncorrected) as follows."
    for background, rows in table.groupby("facet", sort=False):
        text += f""" {str(background).capitalize()}: {", ".join(rows.query("p < 0.05")["label"]) or "none"},
            and at most {rows["value"].max():.1f}-fold."""
    text += """\n\nThese gene sets are later editions than the paper's, and the sets of transcription-factor
        targets are far smaller."""
    return say(text, pathways=table)


@_for_erlotinib
def scalings(a: Analysis) -> Section:
    """How many tumours our DLDA calls sensitive under each way of bringing them to the lines' scale."""
    text = f"""With our genes and weights unchanged, the share of tumours called sensitive runs from
        {span(a.scalings["called"], ".0%")}. The ROC area, which depends only on the tumours' order, runs from
        {span(a.scalings["auc"], ".2f")}."""
    headings = {"called": "share called sensitive", "auc": "ROC area for any EGFR mutation"}
    table = a.scalings.rename(index=_LABELS, columns=headings).rename_axis("scaling").reset_index()
    return say(text, shown=table.round(2), scalings=table)


@paper_only
def arithmetic(a: Analysis) -> Section:
    """The printed figures against each other, and tests of the tables that they imply."""
    table, new, n_tested = sums.implied_table(), sums.table_3("validation"), len(sums.table_3())
    (n_found, p), duke, girard = sums.duke_mutants(), sums.duke_tables(), sums.girard()
    text = f"""Leaving out a line, the paper calls {sum(CHIPS) - sums.printed("a549_missed"):.0f} of
        {sum(CHIPS)} chips correctly. But they come from {len(CHIPS)} lines, and guessing which {N_SENSITIVE}
        of those are sensitive succeeds one time in {comb(len(CHIPS), N_SENSITIVE)}.

        In its Table 3, {n_tested - len(new)} of the {n_tested} test samples are further chips of the training
        lines. On the {len(new)} new lines the signature has {new["by_180_genes"].sum()} right and the
        mutation rule {new["by_mutation"].sum()}. On Girard's lines it has {" or ".join(map(str, girard))} of
        {len(lung.GIRARD_LINES)} right, depending on the cut; a coin does as well with probability
        {" or ".join(map("{:.2f}".format, girard.values()))}.

        The paper's text does not say how many of its Duke tumours were called sensitive. From its six
        percentages (sets of counts that fit: {len(duke)}), we infer that the full signature called
        {duke[0][-1].called} of {sum(duke[0][-1])}. That many random calls would catch {n_found} or more of
        the {sums.printed("duke_mutants"):.0f} mutants with probability {p:.2f}.

        Each row below holds the counts implied for one cohort and one model, and Fisher's one-sided test of
        whether sensitive calls go with high phospho-EGFR."""
    return say(text, shown=table.round(2), implied_tables=table)


@_for_erlotinib
def what_holds_up(a: Analysis) -> Section:
    """Both signatures against each rival that this run could set them."""
    tests = {"chance": a.checked.against_chance[0].get("chance"), "random genes": a.checked.against_random[0]}
    found: list[shared.Contest] = [(_SIGNATURES[OURS], f"{x}, in five folds", t) for x, t in tests.items()]
    found += [(_SIGNATURES[name], _RIVALS[id], x) for (name, id), x in a.validations.items()]
    return shared.in_sum(found, "Every row rests on substitute data.", of="signature", gain="{:+.2f}".format)


def _in_brief(a: Analysis) -> str:
    chance, random = a.checked.against_chance[0].get("chance"), a.checked.against_random[0]
    checks = f"{beats(chance)} chance (p = {chance.p:.2g})" if chance else "was not tested against chance"
    checks += f", and {beats(random)} random genes" if random else ""
    text = f"""The paper claimed that a signature learnt from five lung cancer lines predicts erlotinib
        response better than EGFR mutation does, and picks out tumours in which EGFR is active.

        We retrained its method on {len(a.tasks[0].y)} lung lines from the GDSC screen, a substitute for its
        own. For {a.tasks[0].drug} it calls held-out lines with a balanced accuracy of {a.estimates[0]:.0%}.
        In five folds it {checks}."""
    found = {id: x for (name, id), x in a.validations.items() if name == PUBLISHED} if a.of_the_paper else {}
    tracks = {id: x.by_side("tracks", "runs against", "does not clearly track") for id, x in found.items()}
    if found.keys() >= {"new_lines", "egfr"}:
        text += f"""\n\nA score from the paper's own genes {tracks["new_lines"]} response in new lung lines
            (ρ = {two(found["new_lines"].value)}) and {tracks["phospho"]} EGFR activity in tumours
            (ρ = {two(found["phospho"].value)}). On the paper's test lines it {beats(found["mutation_rule"])}
            mutation status. At finding EGFR-mutant tumours it {beats(found["egfr"])} EGFR's mRNA alone."""
    return text


answer = partial(shared.answer, in_brief=_in_brief)
