"""The notebook's sections, in words that follow from the numbers."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chemosense.assessment.shuffles import ALPHA
from chemosense.assessment.summary import labelled
from chemosense.estimate import FEWEST_COMPOUNDS
from chemosense.evaluation.enrichment import Enrichment
from chemosense.evaluation.screens import accuracy_interval, accuracy_of
from chemosense.sections import Section, Skipped
from chemosense.studies import text as shared
from chemosense.studies.drugs import full_name
from chemosense.studies.staunton import arithmetic
from chemosense.studies.staunton.analysis import CYTOCHALASIN, NAMED, Analysis
from chemosense.studies.staunton.arithmetic import printed
from chemosense.studies.staunton.protocol import N_FOLDS
from chemosense.studies.text import evidence_of, in_place_of, paper_only, paragraphs
from chemosense.wording import count, permutation_p, points, span

account, stability, new_samples = shared.account, shared.stability, shared.new_samples

MOST_LISTED = 10
SURVIVES, CAUTION, OPEN = "What survives", "What needs caution", "What this run leaves open"
_HEADINGS = {
    "drug": "compound",
    "training": "training lines",
    "genes": "genes that vote",
    "tested": "test lines",
    "right": "right calls",
    "accuracy": "balanced accuracy",
}
_READINGS = {
    "n_pairs_0": "no test of tissue pairs",
    "n_pairs_1": "one pair must differ",
    "n_pairs_2": "two pairs must differ",
    "must_pass_all": "a gene must pass every test",
    "must_pass_any": "a gene may pass any one test",
    "refilter_false": "filter once",
    "refilter_true": "filter again in each inner fold",
    "standardise_true": "votes divided by the gene's SD",
    "standardise_false": "votes not divided by the gene's SD",
    "tied_lines_first": "of tied lines, the first trains",
    "tied_lines_last": "of tied lines, the last trains",
}
_WAYS = {"chance": "of all lines", "tissue": "within tissue"}
_RIVALS = {"random_genes": "random genes", "tissue": "tissue alone"}


def _headline(a: Analysis) -> str:
    return "share of classifiers that are significant" if a.leads_with_share else "mean balanced accuracy"


def _genes(sizes: Any) -> str:
    return f"{span(sizes)} {'gene' if max(sizes) == 1 else 'genes'}"


@in_place_of(shared.classes)
def classes(a: Analysis) -> Section:
    """Which compounds qualify, and who is sensitive to the paper's example."""
    met = f"{len(a.drugs) - len(a.failed_rule):,} met the rules for classes, before the lines were split."
    return Section(paragraphs(f"{shared.drugs_analysed(a)} So {met}", shared.who_is_who(a, a.example.drug)))


def _splits(a: Analysis) -> str:
    """How the lines are divided."""
    table, sentences = a.accuracies, []
    if len(by_tissue := table.query("split == 'tissue'")):
        sentences.append(
            f"For {count(len(by_tissue), 'compound')} the split is by tissue: {span(by_tissue['training'])}"
            f" lines train and {span(by_tissue['tested'])} are tested."
        )
    if rounds := [len(task.splits) // N_FOLDS for task in a.tasks if not task.by_tissue]:
        why = "since pairs from each tissue would give too few lines"
        if a.p.split == "random" or a.panel.tissue is None:
            why = "as asked" if a.p.split == "random" else "since there are no tissues to tell apart"
        how = f"{N_FOLDS} stratified folds"
        if max(rounds) > 1:
            how += f", dealt {span(rounds)} times. A line gets the majority of its calls, and so counts once"
        sentences.append(
            f"For {count(len(rounds), 'compound')} the split departs from the paper, {why}: {how}."
        )
    return " ".join(sentences)


def screen(a: Analysis) -> Section:
    """Every classifier's accuracy on its test lines."""
    table, genes = a.accuracies, a.accuracies["genes"]
    if a.intensities is not None:
        method = f"Over all lines, {count(a.X.shape[1], 'gene')} vary enough to have a chance in the filter."
        if n_empty := sum(not held.n_genes.all() for held in a.assessment.held_out):
            method += f" For {count(n_empty, 'compound')}, none passed it in some split."
    elif a.block.scale == "intensity":
        method = (
            "The floor and the filter are skipped: on this scale, too few genes vary by as much as they ask."
        )
    else:
        method = "The floor and the filter are skipped: they need array intensities, and these are not."
    method += f" Cross-validation chose {_genes(genes)}"
    method += f", {genes.mean():.0f} on average." if genes.min() < genes.max() else "."
    found = f"Balanced accuracy on the test lines is {a.mean_accuracy:.1%}."
    if len(table) > 1:
        found = (
            f"Over {len(table):,} compounds, mean balanced accuracy on the test lines is"
            f" {a.mean_accuracy:.1%}. Single classifiers score {span(table['accuracy'], '.0%')}, with"
            f" {(table['accuracy'] <= 0.5 + 1e-9).sum() or 'none'} at 50% or less."
        )
    shown = table[list(_HEADINGS)].rename(columns=_HEADINGS) if len(table) <= MOST_LISTED else None
    return Section(paragraphs(_splits(a), method, found), {"accuracies": table}, shown)


def coin_flips(a: Analysis) -> Section:
    """The paper's tests: a binomial tail for each classifier, and a KS test for all of them together."""
    table, coins = a.accuracies, a.by_coin.mean()
    good = table.query("significant")["accuracy"]
    text = f"Significant at P ≤ {a.p.alpha:g}: {len(good):,} of {count(len(table), 'classifier')}"
    text += f", or {a.estimates['significant_share']:.0%}." if len(table) >= FEWEST_COMPOUNDS else "."
    text += (
        f" Coin flips on the same test sets give {coins['significant_share'] * len(table):.2g} on average."
    )
    if len(good) > 2:
        text += f"\n\nThe significant classifiers have a median accuracy of {good.median():.0%}"
        text += f" (range {span(good, '.0%')})."
        if pd.notna(coins["median_accuracy"]):
            text += f" Coins that reach significance have a median of {coins['median_accuracy']:.0%}."
    if a.ks_p is not None:
        text += f"\n\nThe KS test against {a.p.n_coin_flips:,} rounds of flips gives P = {a.ks_p:.1g}."
    if not all(task.by_tissue for task in a.tasks):
        text += (
            "\n\nIn random splits each line also trains the classifiers of the others, so calls are not"
            " independent and these P are rough. Shuffling allows for that."
        )
    flipped = accuracy_of(a.flips)
    low, high = np.quantile(flipped, [0.025, 0.975], axis=0)
    values, times = np.unique(flipped.round(3), return_counts=True)
    tables = {
        "against_coins": table[["drug", "accuracy", "significant"]].assign(coin_low=low, coin_high=high),
        "coin_accuracies": pd.DataFrame({"accuracy": values, "compounds": times / len(flipped)}),
    }
    return Section(text, tables)


def correlates(a: Analysis) -> Section | Skipped:
    """Whether accuracy goes with the number of genes, or of training lines."""
    if not a.correlates:
        return Skipped("there are too few unrelated compounds to correlate anything across them.")
    sentences = []
    for rho, words in zip(a.correlates.values(), ("genes", "training lines"), strict=True):
        trend = rho.by_side("rises with", "falls with", "shows no clear relation to")
        digits = 3 if min(abs(rho.low), abs(rho.high)) < 0.005 else 2  # An end must not print as zero.
        sentences.append(f"Accuracy {trend} the number of {words}: Spearman's ρ is {rho:.{digits}f}.")
    return Section(" ".join(sentences))


def one_classifier(a: Analysis) -> Section | Skipped:
    """The featured compound: who is in which class, accuracy at every N, and the best genes."""
    if (path := a.featured_path) is None:
        return Skipped("no gene passed the filter for the featured compound.")
    row, sizes = a.accuracies.loc[a.featured], _genes(a.assessment.held_out[a.featured].n_genes)
    result = (
        f"{row['right']:.3g} of {count(row['tested'], 'test line')} right: a balanced accuracy of"
        f" {row['accuracy']:.0%}"
    )
    found = (
        f"Trained on {row['training']} lines, the classifier uses {sizes} and gets {result}. Depending on N,"
        f" it could have scored {span(path['score'], '.0%')}."
        if row["split"] == "tissue"
        else f"The random splits train on about {row['training']} lines and choose {sizes}. Together they get"
        f" {result}. The curves below average single splits. The heat map's genes come from a last fit on"
        " all classed lines, so it flatters them."
    )
    return Section(paragraphs(shared.who_is_who(a, row["drug"]), found), {"top_genes": a.top_genes})


@paper_only
def named_classifiers(a: Analysis) -> Section | Skipped:
    """Cytochalasin D and the antifolate NSC 633713: sizes, accuracies, and the tissues behind the first."""
    if not a.named:
        return Skipped("this needs the paper's two named compounds, on the nci60 panel and split by tissue.")
    parts = []
    for drug, k in a.named.items():
        row, held = a.accuracies.loc[k], a.assessment.held_out[k]
        text = (
            f"For {full_name(drug)}, {row['genes']} genes get {row['right']:.0f} of {row['tested']} test lines"
            f" right (P = {row['p']:.2g}). The test set has {row['tested_sensitive']} sensitive lines and"
            f" {row['tested'] - row['tested_sensitive']} resistant ones, and balanced accuracy is"
            f" {accuracy_interval(a.counts[k]):.0%}."
        )
        if drug == CYTOCHALASIN:
            if len(held.rankings[0]) >= a.n_listed:
                text += f" Its best {a.n_listed} genes alone score {held.by_size[a.n_listed - 1]:.0%}."
            tissues = a.cytochalasin_tissues
            for words, n in zip(("ovarian", "central nervous system"), tissues.itertuples(), strict=True):
                text += f" Of the {n.lines} {words} lines, {n.sensitive} are sensitive and {n.resistant} resistant."
            text += f" These two tissues give {tissues['training'].sum() or 'no'} training lines."
        parts.append(text)
    return Section(paragraphs(*parts))


@paper_only
def cytoskeleton(a: Analysis) -> Section | Skipped:
    """The share of cytoskeleton and matrix genes in the two classifiers, and in all the others."""
    if not a.named:
        return Skipped("without those two classifiers, there are no cytoskeleton genes to count.")

    def excess(test: Enrichment) -> str:
        return test.fold.by_side("an excess", "a deficit", "no clear excess", of=1)

    array, variable = a.cytoskeleton.values()
    usual = [next(t.members / t.background for t in tests.values()) for tests in (array, variable)]
    parts = [
        "The authors' list of cytoskeleton and matrix genes is not available, so the Gene Ontology"
        " substitutes for it, and only genes that can be named are counted. Such genes make up"
        f" {usual[0]:.0%} of the array, which is the paper's background, and {usual[1]:.0%} of the genes"
        " that vary enough to be chosen, which is a stricter one."
    ]
    parts += [
        f"For {full_name(drug)}, they are {t.hits} of {t.listed} genes ({t.hits / t.listed:.0%}):"
        f" {excess(t)} over the array, and {excess(variable[drug])} over the variable genes."
        for drug in NAMED
        if (t := array.get(drug)) and t.listed
    ]
    if (others := a.others_enriched)["array"]:
        parts.append(
            f"Of the other {len(others['array'])} classifiers, {sum(others['array'])} have an excess over the"
            f" array at P ≤ {a.p.alpha:g}, and {sum(others['variable'])} over the variable genes. Such genes"
            " rise and fall together, which these tests ignore."
        )
    rows = [(drug, t.listed, t.hits, t.p, variable[drug].p) for drug, t in array.items()]
    columns = ["drug", "named_genes", "cytoskeleton_or_matrix", "p_array", "p_variable_genes"]
    return Section(paragraphs(*parts), {"cytoskeleton": pd.DataFrame(rows, columns=columns)})


@paper_only
def printed_tails(a: Analysis) -> Section:
    """Which binomial tail the printed P-values fit, and what that tail does to our share."""
    table, fits = arithmetic.tails(), ["neither fits", "one fits", "both fit"]
    text = paragraphs(
        f"The paper prints two P-values. In the first two rows below, {fits[arithmetic.n_fitting('p')]} the"
        f" tail that its methods state, P(X ≥ j), and {fits[arithmetic.n_fitting('p_paper_tail')]} P(X > j),"
        " which credits a classifier with one more right call.",
        "That the authors used the second tail is an inference, since their test sets are lost. It assumes"
        " that each was half sensitive and half resistant, and that NSC 633713 had"
        f" {table['test lines'][1]} test lines. The other sizes that fit its accuracy meet the printed bound"
        " with either tail.",
        f"In this run the stated tail makes {a.estimates['significant_share'].value:.0%} of the classifiers"
        f" significant, and the generous one {a.estimates['significant_share_paper_tail'].value:.0%}. The"
        f" paper has {printed('significant_share'):.0%}.",
    )
    return Section(text, {"printed_tails": table}, table)


@in_place_of(shared.shuffles)
def shuffles(a: Analysis) -> Section | Skipped:
    """The whole screen again, with the profiles dealt to other lines, freely and within tissue."""
    if not a.nulls:
        return shared.NO_PERMUTATIONS
    observed, n = a.shuffled["observed"].loc[0], len(a.shuffled_compounds)
    text = f"With the real profiles, mean balanced accuracy is {observed['mean_accuracy']:.1%}"
    if a.leads_with_share:
        text += f", and {round(observed['significant_share'] * n)} of {n} classifiers are significant"
    if n < len(a.tasks):
        text = f"To save time, this uses {n} compounds drawn at random; `exhaustive` takes all. {text}"
    parts = [f"{text}."]
    for way, test in a.screen_tests.items():
        null = a.shuffled[way]
        text = f"In {count(len(null), 'shuffle')} {_WAYS[way]}, accuracy averages {null['mean_accuracy'].mean():.1%}"
        if a.leads_with_share:
            counts = null["significant_share"] * n
            text += f". On average {counts.mean():.1f} classifiers are significant, and at most {counts.max():.0f}"
        parts.append(f"{text} ({evidence_of(test)}).")
    if a.ks_rejects:
        parts.append(
            f"After a shuffle of all lines there is nothing to find, so a sound test would reject in"
            f" {a.p.alpha:.0%} of them. The KS test against coins rejects in {a.ks_rejects:.0%}."
        )
    tests = {f"shuffles {_WAYS[way]}": test for way, test in a.screen_tests.items()}
    return Section(paragraphs(*parts), {"shuffles": shared.null_table(tests, _headline(a))})


@in_place_of(shared.baselines)
def baselines(a: Analysis) -> Section:
    """Mean balanced accuracy of three baselines and two leaks."""
    table = labelled(a.screen_baselines, a.assessment, "mean balanced accuracy", **_RIVALS)
    value = table.set_index("id")["value"]
    sentences = [
        f"Weighted voting {lead.by_side('beats', 'loses to', 'is not clearly different from')} {_RIVALS[name]}"
        f" ({value['as_run']:.1%} against {value[name]:.1%}): {points(lead)}."
        for name, lead in a.leads.items()
    ]
    text = paragraphs(
        " ".join(sentences),
        f"Ranking the genes with the test lines included would have claimed {value['ranked_outside']:.1%},"
        f" and picking N on the test lines {value['hindsight']:.1%}.",
    )
    if a.n_lopsided:
        text += (
            "\n\nA fair coin is too easy a rival where one class fills most of a test set. For"
            f" {count(a.n_lopsided, 'compound')}, giving every test line that class would count as significant."
        )
    return Section(text, {"baselines": table})


def unseen_tissues(a: Analysis) -> Section | Skipped:
    """The share of right calls in tissues that gave no training line, and in those that did."""
    if a.unseen_tissues is None:
        return Skipped("this needs a split by tissue that tests both tissues that trained and others.")
    absent, present, gap = a.unseen_tissues.values()
    reading = gap.by_side(
        "Calls are best where a whole tissue falls in one class, which suggests that lineage still helps.",
        "So the classifiers carry over less well to tissues that they have not met.",
        "The difference is within the noise.",
    )
    return Section(
        f"Calls are right for {absent:.0%} of the test lines whose tissue is absent from training, and for"
        f" {present:.0%} of the rest, a difference of {points(gap)}. {reading}"
    )


def readings(a: Analysis) -> Section:
    """The headline with one open choice changed at a time."""
    return shared.readings(a, _READINGS, _headline(a))


def _against_chance(a: Analysis) -> tuple[str, str]:
    n = a.p.n_permutations
    if not n:
        return OPEN, "Nothing was shuffled, so the screen as a whole has not been tested against chance."
    if 1 / (n + 1) > ALPHA:
        return OPEN, "There were too few shuffles to test the screen against chance: raise n_permutations."
    free, within = (test.p for test in a.screen_tests.values())
    if free > ALPHA:
        return CAUTION, f"The screen does not clearly beat shuffled expression profiles (p = {free:.2g})."
    if within > ALPHA:
        return CAUTION, (
            f"The screen beats shuffled expression profiles ({permutation_p(free, n)}), but not clearly those"
            f" shuffled within a tissue (p = {within:.2g}), so it may rest on tissue."
        )
    return SURVIVES, (
        "Expression does carry a signal: the screen beats shuffled profiles, even those shuffled only within"
        f" a tissue ({permutation_p(max(free, within), n)})."
    )


def _share(a: Analysis) -> list[tuple[str, str]]:
    ours, published = a.estimates["significant_share"], printed("significant_share")
    text = f"The share of significant classifiers is {ours:.0%}"
    if a.evidence == "substitute":
        return [
            (OPEN, f"{text}, but other drugs and other test sets cannot check the paper's {published:.0%}.")
        ]
    if not ours.holds(published):
        return [(CAUTION, f"{text}, which excludes the paper's {published:.0%}.")]
    generous = a.estimates["significant_share_paper_tail"].value
    return [
        (SURVIVES, f"{text}, which is compatible with the paper's {published:.0%}."),
        (CAUTION, f"The paper's share may rest on the generous tail, which makes ours {generous:.0%}."),
    ]


@paper_only
def what_holds_up(a: Analysis) -> Section:
    """The checks weighed together: what survives, what needs caution, and what is left open."""
    found: dict[str, list[str]] = {SURVIVES: [], CAUTION: [], OPEN: []}
    for heading, sentence in [_against_chance(a), *(_share(a) if a.leads_with_share else ())]:
        found[heading].append(sentence)
    median, coins = a.estimates.get("median_accuracy"), a.chance("median_accuracy", by_coin=True).value
    if a.leads_with_share and median and median.holds(coins):
        found[CAUTION].append(
            f"The median accuracy of the significant classifiers, {median.value:.0%}, says little: coins that"
            f" reach significance have {coins:.0%}."
        )
    if a.ks_rejects and a.ks_rejects.low > a.p.alpha:
        found[CAUTION].append(
            "The KS test overstates the evidence, since it treats related compounds as independent: it finds"
            f" a difference in {a.ks_rejects.value:.0%} of {count(a.p.n_permutations, 'shuffle')}."
        )
    if a.leads["random_genes"].low > 0:
        found[SURVIVES].append("Choosing the genes pays: they beat random ones.")
    else:
        found[CAUTION].append(
            "The chosen genes do not clearly beat random ones, so on average a classifier's list is a weak"
            " guide to mechanism."
        )
    lead = a.leads["tissue"]
    text = (
        f"The classifiers {lead.by_side('beat', 'lose to', 'do not clearly beat')} a guess from tissue alone"
    )
    if not lead.low > 0 and all(task.by_tissue for task in a.tasks):
        text += ", though that guess learns from more lines, and from what the paper's split hides on purpose"
    found[SURVIVES if lead.low > 0 else CAUTION].append(f"{text}.")
    return Section(paragraphs(*(f"{heading}. {' '.join(each)}" for heading, each in found.items() if each)))


def _in_brief(a: Analysis) -> str:
    table, value = a.accuracies, a.screen_baselines.set_index("id")["value"]
    data = "its arrays and later drug screens" if a.evidence == "partial" else "substitute data"
    ours = f"{table['significant'].sum()} of {len(table)}"
    ours += f" ({table['significant'].mean():.0%})." if a.leads_with_share else "."
    if table["tested"].min() > printed("largest_test_set"):
        ours += " Every test set here is larger than the paper's, which makes significance easier to reach."
    random, tissue = (
        f"{lead.by_side('worse', 'better', 'about as well')} ({value[name]:.0%})"
        for name, lead in a.leads.items()
    )
    return paragraphs(
        f"The paper reports that expression predicts response better than a coin for"
        f" {printed('significant_count'):.0f} of {printed('compounds_selected'):.0f} compounds"
        f" ({printed('significant_share'):.0%}). Here, on {data}, it does for {ours} {_against_chance(a)[1]}",
        f"On lines that they have not seen, the classifiers average {a.mean_accuracy.value:.0%} balanced"
        f" accuracy, where a coin gets 50%. Genes picked at random do {random}. Knowing only a line's tissue,"
        f" which the paper's design sets out to ignore, does {tissue}.",
    )


answer = partial(shared.answer, in_brief=_in_brief)
