"""The notebook's sections, in words that follow from the numbers."""

from functools import partial
from typing import Any

import pandas as pd

from chemosense.assessment.summary import labelled
from chemosense.estimate import FEWEST_COMPOUNDS
from chemosense.sections import Section, Skipped, say
from chemosense.studies import text as shared
from chemosense.studies.staunton import Analysis, arithmetic, claims
from chemosense.studies.staunton.arithmetic import printed
from chemosense.studies.text import beats, evidence_of, in_place_of, minor, paper_only
from chemosense.wording import count, listed, points, span

account, stability, new_samples = shared.account, shared.stability, shared.new_samples

_NAMED = "the paper's two named compounds, on the nci60 panel and split by tissue"
named_classifiers = minor(claims.named_classifiers, _NAMED)
cytoskeleton = minor(claims.cytoskeleton, _NAMED, cytoskeleton=lambda a: a.cytoskeleton_table)

MOST_LISTED = 10
_HEADINGS = {"training": "training lines", "genes": "genes that vote", "tested": "test lines"}
_HEADINGS |= {"right": "right calls", "accuracy": "balanced accuracy"}
_WAYS = {"chance": "of all lines", "tissue": "within tissue"}
_RIVALS = {"random_genes": "random genes", "tissue": "tissue alone"}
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


def _headline(a: Analysis) -> str:
    return "share of classifiers that are significant" if a.reports_share else "mean balanced accuracy"


@in_place_of(shared.classes)
def classes(a: Analysis) -> Section:
    """Which compounds qualify, and who is sensitive to the paper's example."""
    rule = f"{len(a.drugs) - len(a.failed_rule):,} compounds meet the paper's rules for classes."
    return shared.classes(a, rule, drugs=[a.example.drug])


def screen(a: Analysis) -> Section:
    """How the lines are divided, and every classifier's accuracy on its test lines."""
    table, genes, splits = a.accuracies, a.accuracies["genes"], ""
    if len(paired := table.query("split == 'tissue'")):
        splits = f"""For {count(len(paired), "compound")} the split is by tissue: {span(paired["training"])}
            lines train and {span(paired["tested"])} are tested."""
    if len(paired) < len(table):
        why = "as asked" if a.p.split == "random" else "since pairs from each tissue would give too few lines"
        splits += f""" For {count(len(table) - len(paired), "compound")} the splits are repeated stratified
            folds, {why}. A line still counts once, shared among its calls."""
    if a.intensities is not None:
        method = f"Over all lines, {count(a.X.shape[1], 'gene')} vary enough to have a chance in the filter."
        if n_empty := sum(not held.n_genes.all() for held in a.assessment.held_out):
            method += f" For {count(n_empty, 'compound')}, none passed it in some split."
    elif a.block.scale == "intensity":
        method = "The floor and the filter are skipped: on this scale, too few genes vary by as much."
    else:
        method = "The floor and the filter are skipped: they need array intensities, and these are not."
    method += f" The number of genes that cross-validation chose is {span(genes)}"
    method += f", and {genes.mean():.0f} on average." if genes.nunique() > 1 else "."
    found = f"Balanced accuracy on the test lines is {a.mean_accuracy:.1%}."
    if len(table) > 1:
        found += f""" That is the mean over {len(table):,} compounds. Single classifiers score
            {span(table["accuracy"], ".0%")}, with {a.n_no_better or "none"} at 50% or less."""
    shown = table[["drug", *_HEADINGS]].rename(columns=_HEADINGS) if len(table) <= MOST_LISTED else None
    return say(splits, method, found, shown=shown, accuracies=table)


def coin_flips(a: Analysis) -> Section:
    """The paper's tests: a binomial tail for each classifier, and a KS test for all of them together."""
    n, coins, good = len(a.tasks), a.by_coin.mean(), a.accuracies.query("significant")["accuracy"]
    share = f", or {a.summaries['significant_share']:.0%}" if n >= FEWEST_COMPOUNDS else ""
    text = f"""Significant at P ≤ {a.p.alpha:g}: {len(good):,} of {count(n, "classifier")}{share}. Coin flips
        on the same test sets give {coins["significant_share"] * n:.2g} on average."""
    if len(good) > 2 and pd.notna(coins["median_accuracy"]):
        text += f"""\n\nThe significant classifiers have a median accuracy of {good.median():.0%} (range
            {span(good, ".0%")}). Coins that reach significance have {coins["median_accuracy"]:.0%}."""
    if a.ks_p is not None:
        text += f"\n\nThe KS test against {a.p.n_coin_flips:,} rounds of flips gives P = {a.ks_p:.1g}."
    if not all(task.by_tissue for task in a.tasks):
        text += """\n\nIn random splits each line also trains the classifiers of the others, so calls are not
            independent and these P are rough. Shuffling allows for that."""
    return say(text, against_coins=a.against_coins, coin_accuracies=a.coin_accuracies)


def correlates(a: Analysis) -> Section | Skipped:
    """Whether accuracy goes with the number of genes, or of training lines."""
    if not a.correlates:
        return Skipped("there are too few unrelated compounds to correlate anything across them.")
    sentences = (
        f"""Accuracy {rho.by_side("rises with", "falls with", "shows no clear relation to")} the number of
        {_HEADINGS[name]}: Spearman's ρ is {rho:.3f}."""
        for name, rho in a.correlates.items()
    )
    return say(" ".join(sentences))


def one_classifier(a: Analysis) -> Section | Skipped:
    """The featured compound: who is in which class, accuracy at every N, and the best genes."""
    if (path := a.featured_path) is None:
        return Skipped("no gene passed the filter for the featured compound.")
    row, sizes = a.accuracies.loc[a.featured], span(a.assessment.held_out[a.featured].n_genes)
    text = f"""Trained on {row.training} lines with N = {sizes}, it gets {row.right:.3g} of
        {count(row.tested, "test line")} right: a balanced accuracy of {row.accuracy:.0%}. Depending on N, it
        could have scored {span(path["score"], ".0%")}."""
    if row.split != "tissue":
        text += """ The curves below average the random splits. The heat map's genes come from a last fit on
            all classed lines, so it flatters them."""
    return say(shared.who_is_who(a, row["drug"]), text, top_genes=a.top_genes)


@paper_only
def printed_tails(a: Analysis) -> Section:
    """Which binomial tail the printed P-values fit, and what that tail does to our share."""
    table, fits, ours = arithmetic.tails(), ["neither fits", "one fits", "both fit"], a.summaries
    text = f"""The paper prints two P-values. In the first two rows below, {fits[arithmetic.n_fitting("p")]}
        the tail that its methods state, P(X ≥ j), and {fits[arithmetic.n_fitting("p_paper_tail")]} P(X > j),
        which credits a classifier with one more right call.

        That the authors used the second tail is an inference, since their test sets are lost. It assumes that
        each was half sensitive and half resistant, and that NSC 633713 had {table["test lines"][1]} test
        lines. The other sizes that fit its accuracy meet the printed bound with either tail.

        In this run the stated tail makes {ours["significant_share"].value:.0%} of the classifiers
        significant, and the generous one {ours["significant_share_paper_tail"].value:.0%}. The paper has
        {printed("significant_share"):.0%}."""
    return say(text, shown=table, printed_tails=table)


@in_place_of(shared.shuffles)
def shuffles(a: Analysis) -> Section | Skipped:
    """The whole screen again, with the profiles dealt to other lines, freely and within tissue."""
    if not a.nulls:
        return shared.NO_PERMUTATIONS
    real, n = a.shuffled["observed"].loc[0], len(a.shuffled_compounds)
    text = f"To save time, this uses {n} compounds drawn at random. " if n < len(a.tasks) else ""
    text += f"""With the real profiles, mean balanced accuracy is {real.mean_accuracy:.1%}, and
        {round(real.significant_share * n)} of {n} classifiers are significant."""
    for way, test in a.screen_tests.items():
        null = a.shuffled[way]
        text += f"""\n\nIn {count(len(null), "shuffle")} {_WAYS[way]}, accuracy averages
            {null["mean_accuracy"].mean():.1%}. On average {n * null["significant_share"].mean():.1f}
            classifiers are significant, and at most {n * null["significant_share"].max():.0f}. For the
            {_headline(a)}, {evidence_of(test)}."""
    if a.ks_rejects:
        text += f"""\n\nAfter a shuffle of all lines there is nothing to find, so a sound test would reject in
            {a.p.alpha:.0%} of them. The KS test against coins rejects in {a.ks_rejects:.0%}."""
    tests = {f"shuffles {_WAYS[way]}": test for way, test in a.screen_tests.items()}
    return say(text, shuffles=shared.null_table(tests, _headline(a)))


@in_place_of(shared.baselines)
def baselines(a: Analysis) -> Section:
    """Mean balanced accuracy of three baselines and two leaks."""
    table = labelled(a.screen_baselines, a.assessment, "mean balanced accuracy", **_RIVALS)
    value, text = table.set_index("id")["value"], ""
    for name, lead in a.leads.items():
        text += f""" Weighted voting {beats(lead)} {_RIVALS[name]} ({value["as_run"]:.1%} against
            {value[name]:.1%}): {points(lead)}."""
    text += f"""\n\nRanking the genes with the test lines included would have claimed
        {value["ranked_outside"]:.1%}, and picking N on the test lines {value["hindsight"]:.1%}."""
    if a.n_lopsided:
        text += f"""\n\nA fair coin is too easy a baseline where one class fills most of a test set. For
            {count(a.n_lopsided, "compound")}, giving every test line that class would be significant."""
    return say(text, baselines=table)


def unseen_tissues(a: Analysis) -> Section | Skipped:
    """The share of right calls in tissues that gave no training line, and in those that did."""
    if a.unseen_tissues is None:
        return Skipped("this needs a split by tissue that tests both tissues that trained and others.")
    absent, present, gap = a.unseen_tissues.values()
    helps = "Calls are best where a whole tissue falls in one class, which suggests that lineage still helps."
    harms = "So the classifiers carry over less well to tissues that they have not met."
    return say(f"""Calls are right for {absent:.0%} of the test lines whose tissue is absent from training,
        and for {present:.0%} of the rest, a difference of {points(gap)}.
        {gap.by_side(helps, harms, "The difference is within the noise.")}""")


def sensitivity_analysis(a: Analysis) -> Section:
    """The headline with one open choice changed at a time."""
    return shared.sensitivity_analysis(a, _READINGS, _headline(a))


@paper_only
def what_holds_up(a: Analysis) -> Section:
    """The checks side by side, with what they say of the paper's own statistics."""
    found: dict[str, Any] = {f"shuffles {_WAYS[way]}": test for way, test in a.screen_tests.items()}
    found |= {_RIVALS[name]: lead for name, lead in a.leads.items()}
    median, coins, text = a.summaries.get("median_accuracy"), a.by_coin["median_accuracy"].mean(), ""
    if not a.leads["random_genes"].low > 0:
        text += "Genes that do not clearly beat random ones are a weak guide to mechanism."
    if a.reports_share and median and median.holds(coins):
        text += f""" The median accuracy of the significant classifiers, {median.value:.0%}, says little:
            coins that reach significance have {coins:.0%}."""
    if a.ks_rejects and a.ks_rejects.low > a.p.alpha:
        text += f""" The KS test overstates the evidence, since it treats related compounds as independent: it
            finds a difference in {a.ks_rejects.value:.0%} of the shuffles."""
    return shared.in_sum((("weighted voting", *each) for each in found.items()), text, of="method")


def _in_brief(a: Analysis) -> str:
    table, value = a.accuracies, a.screen_baselines.set_index("id")["value"]
    data = "its arrays and later drug screens" if a.evidence == "partial" else "substitute data"
    ours = f"{table['significant'].sum()} of {len(table)}"
    ours += f" ({table['significant'].mean():.0%})." if a.reports_share else "."
    if table["tested"].min() > printed("largest_test_set"):
        ours += " Every test set here is larger than the paper's, which makes significance easier to reach."
    tests = [f"{beats(x)} shuffles {_WAYS[way]} (p = {x.p:.2g})" for way, x in a.screen_tests.items()]
    ours += f" That {listed(tests)}." if tests else ""
    does = {id: lead.by_side("worse", "better", "about as well") for id, lead in a.leads.items()}
    return f"""The paper reports that expression predicts response better than a coin for
        {printed("significant_count"):.0f} of {printed("compounds_selected"):.0f} compounds
        ({printed("significant_share"):.0%}). Here, on {data}, it does for {ours}

        On lines that they have not seen, the classifiers average {a.mean_accuracy.value:.0%} balanced
        accuracy, where a coin gets 50%. Genes picked at random do {does["random_genes"]}
        ({value["random_genes"]:.0%}). Knowing only a line's tissue, which the paper's design sets out to
        ignore, does {does["tissue"]} ({value["tissue"]:.0%})."""


answer = partial(shared.answer, in_brief=_in_brief)
