"""The notebook's sections, in words that follow from the numbers."""

from functools import partial

import numpy as np
import pandas as pd

from chemosense.assessment.assessment import comparison
from chemosense.assessment.shuffles import ALPHA
from chemosense.assessment.summary import labelled
from chemosense.estimate import FEWEST_COMPOUNDS, Estimate
from chemosense.evaluation.metrics import best_position
from chemosense.sections import Section, Skipped
from chemosense.studies import text as shared
from chemosense.studies.ruderfer.analysis import (
    BOTH,
    FEWEST_TO_CORRELATE,
    OUTLIER_LOD,
    PAPER_STRAINS,
    QUOTED,
    SPELLINGS,
    Analysis,
)
from chemosense.studies.ruderfer.arithmetic import printed, sums
from chemosense.studies.ruderfer.protocol import TIE
from chemosense.studies.text import in_place_of, paper_only, paragraphs
from chemosense.wording import count, listed, note_if, points, two

account, stability, new_samples = shared.account, shared.stability, shared.new_samples

N_SHOWN = 8
MEASURE = "mean held-out accuracy"
NO_MARKERS = Skipped("these data have no markers.")
ONE_KIND = Skipped("this needs both transcripts and markers, and these data have only one of them.")
_SCALINGS = {"range": "scaled to 0–1", "standard": "z-scored"}
_LABELS = {
    "nested": "N chosen in training",
    "hindsight": "best N, picked on the test folds",
    "mode": "mode of the training fold",
    "majority": "always the larger class",
    "random_genes": "random features",
    "ranked_outside": "ranked once on all samples",
    "scaling_range": "features scaled to 0–1",
    "scaling_standard": "features z-scored",
    "untuned": "no tuning: C = 1, gamma = 1/N",
    "another_draw": "another random draw",
    "no_cut": "classes split at the mean",
    "wide_cut": "classes beyond 0.75 SD",
}


def _versus(difference: Estimate) -> str:
    return difference.by_side("better than", "worse than", "not clearly different from")


def _plural(kind: str) -> str:
    return "the two together" if kind == BOTH else kind


def _checked(a: Analysis) -> str:
    if len(a.reread) == 1:
        return a.reread[0].drug
    which = "the first" if len(a.reread) < len(a.tasks) else "all"
    return f"{which} {len(a.reread)} responses".replace("all 2 ", "both ")


def _in_percent(rows: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    columns = {heading: rows[name].map("{:.0%}".format) for name, heading in headings.items()}
    return pd.DataFrame({"response": rows["drug"], **columns})


@paper_only
def inputs(a: Analysis) -> Section | Skipped:
    """How many strains and markers the surviving release of the cross has."""
    if a.panel.name not in PAPER_STRAINS:
        return Skipped("these are not the paper's strains, so their counts cannot be compared.")
    return Section(
        f"These are {len(a.data.response)} of the paper's strains, in another release of their profiles, so"
        f" the counts need not match. The {a.markers.shape[1]:,} markers fall into only"
        f" {a.n_marker_patterns:,} distinct patterns, because neighbours are inherited together. Identical"
        " markers tie in every ranking."
    )


def _your_classes(a: Analysis) -> Section:
    p, by_sd, rule = a.p, [a.has_replicate_sd(task.drug) for task in a.tasks], ""
    if any(by_sd):
        rule = (
            f"As in the paper, a line is classed if it lies {p.replicate_cut:g} of its own replicate SDs or"
            " more from the mean of all lines."
        )
        rule += "" if all(by_sd) else " A response without SDs is cut into thirds instead."
    notes = note_if(
        not p.exhaustive
        and any(np.bincount(t.by_line(t.y).astype(int)).max() == p.most_in_class for t in a.tasks),
        f"A class with over {p.most_in_class} lines is cut to that many at random; `most_in_class` sets that.",
    )
    lost = len(a.data.samples) - len(a.panel.samples)
    notes += note_if(lost, f"{count(lost, 'sample')} with only one kind of profile cannot be used.")
    return Section(paragraphs(shared.classes(a, rule).text, " ".join(notes)))


@in_place_of(_your_classes)
def classes(a: Analysis) -> Section:
    """Which responses are analysed, and who is sensitive in the first."""
    p, table, n_drugs = a.p, a.responses, a.response.shape[1]
    rule = (
        "These data have no replicate SDs, so a substitute rule applies: a sample is classed if it lies"
        f" {p.class_cut:g} between-sample SD or more from the mean."
    )
    if len(a.response) > p.n_samples:
        rule += f" Each response has its own random draw of {p.n_samples:,} samples."
    kept = note_if(
        not p.drugs and len(a.drugs) < n_drugs, f"{len(a.drugs)} of the {n_drugs} drugs are drawn at random."
    )
    kept.append(
        f"{shared.drugs_analysed(a)} They are responses to {count(table['compound'].nunique(), 'compound')},"
        f" with a median of {table['sensitive'].median():.0f} sensitive and {table['resistant'].median():.0f}"
        " resistant samples."
    )
    return Section(paragraphs(rule, " ".join(kept), shared.who_is_who(a, a.tasks[0].drug)))


def screen(a: Analysis) -> Section:
    """Each response's accuracy on each kind of feature."""
    text = (
        "The share of held-out samples that are called rightly, with N chosen in training, beside the share"
        " that always calling the larger class would get."
    )
    if len(a.tasks) > N_SHOWN:
        text += f" These are the first {N_SHOWN} of {len(a.tasks):,} responses; accuracies.csv has them all."
    headings = {"majority": "larger class"} | {f"{kind} nested": kind for kind in a.by_kind}
    table = a.responses.assign(**a.accuracies.table)
    return Section(text, {"accuracies": table}, _in_percent(table.head(N_SHOWN), headings))


def by_size(a: Analysis) -> Section:
    """Mean accuracy for each kind of feature and each N."""
    parts = []
    for kind, found in a.by_kind.items():
        best, quoted = a.best_n(kind, a.accuracies.table).value, QUOTED[kind]
        text = f"{_plural(kind).capitalize()} do best at N = {best:,.0f}."
        if quoted in a.p.sizes:
            where = "There" if quoted == best else f"At N = {quoted:,}"
            text += f" {where} their mean accuracy is {a.accuracies.mean(f'{kind} {quoted}'):.1%}."
        if len(found.genes) < a.p.sizes[-1]:
            text += f" There are only {len(found.genes):,}, so any larger N means all of them."
        parts.append(text)
    return Section(paragraphs(*parts))


def genome_scan(a: Analysis) -> Section | Skipped:
    """The LOD of every marker, for the response with the highest peak."""
    if "markers" not in a.kinds:
        return NO_MARKERS
    peak = a.genome_scan.iloc[best_position(a.genome_scan["lod"].to_numpy())]
    text = f"The highest LOD is {peak['lod']:.1f}, for {peak['drug']} at {peak['marker']}."
    if a.false_peaks is not None:
        text += (
            f" On shuffled profiles of {_checked(a)}, {a.false_peaks:.1%} of scans reach a LOD of"
            f" {a.p.strong_lod:g} by chance."
        )
    if "chromosome" not in peak:
        text += " These markers have no genetic map, so here a LOD measures association and not linkage."
    return Section(text, {"genome_scan": a.genome_scan})


def single_marker(a: Analysis) -> Section | Skipped:
    """Prediction from one marker, for responses with and without a strong LOD."""
    if "markers" not in a.kinds:
        return NO_MARKERS
    calls, lod, weak = a.accuracies, f"{a.p.strong_lod:g}", ~a.linked
    text = f"The single most correlated marker calls {calls.mean('single marker'):.1%} of held-out samples rightly."
    for among, words in [(a.linked, "reaches"), (weak, "is below")]:
        if among.all():
            text += f" Every peak LOD {words} {lod}."
        elif among.any():
            text += f" Where the peak LOD {words} {lod} ({count(among.sum(), 'response')}) it scores"
            text += f" {calls.mean('single marker', among=among):.1%}."
    text += f"\n\nIn the SVM's folds the same rule scores {calls.mean('single marker in folds'):.1%}."
    singly, in_folds = calls.table["single marker"], calls.table["single marker in folds"]
    if (low := singly < 0.3).any() and in_folds[low].mean() >= singly[low].mean() + 0.1:
        text += (
            f" The trap of leaving one out shows in {count(low.sum(), 'response')}, where it gives"
            f" {singly[low].mean():.0%} and the folds give {in_folds[low].mean():.0%}."
        )
    if weak.any():
        one, many = calls.mean("single marker", "mode", weak), calls.mean("markers nested", "majority", weak)
        text += (
            f"\n\nBelow a LOD of {lod} the mode classifier scores {calls.table['mode'][weak].mean():.1%}, and"
            f" one marker is {_versus(one)} that: {points(one)}. The SVM on markers is {_versus(many)} always"
            f" calling the larger class: {points(many)}."
        )
    return Section(text)


def linkage_and_accuracy(a: Analysis) -> Section | Skipped:
    """Each response's accuracy against its peak LOD, with many features and with one."""
    if "markers" not in a.kinds:
        return NO_MARKERS
    calls = a.accuracies
    panels = [
        a.responses[["drug"]].assign(
            lod=calls.lod, features=kind, genes=n, accuracy=calls.table[f"{kind} {n}"]
        )
        for kind, n in [("transcripts", 200), ("markers", 200), ("markers", 1)]
        if f"{kind} {n}" in calls.table
    ]
    if not panels:
        return Skipped("this comparison is made at N = 1 and N = 200, and sizes has neither.")
    parts = [f"Too few compounds ({calls.n_compounds(a.usual)}) to correlate accuracy with LOD."]
    if a.correlated_sizes:
        parts = [
            f"These correlations are over the {a.usual.sum()} responses with a peak LOD up to {OUTLIER_LOD}."
        ]
    for n in a.correlated_sizes:
        parts.append(
            f"With {count(n, 'marker')}, accuracy and LOD correlate at {a.with_lod(n, calls.table):.2f}."
        )
        if null := [a.with_lod(n, table).value for table in calls.shuffled_tables()]:
            parts[-1] += f" Shuffled profiles give {two(np.nanmean(null))}."
    if len(a.correlated_sizes) == 2:
        parts.append(f"One marker's correlation minus that of 200 is {a.lod_gain(calls.table):+.2f}.")
    return Section(paragraphs(*parts), {"accuracy_by_lod": pd.concat(panels)})


def head_to_head(a: Analysis) -> Section | Skipped:
    """Each response's best accuracy from markers against its best from transcripts."""
    if BOTH not in a.by_kind:
        return ONE_KIND

    def wins(lead: pd.Series) -> str:
        wide = (lead > 0.15 + TIE).sum()
        return f"{(lead > TIE).sum() or 'none'}" + (f" ({wide} by over 15 points)" if wide else "")

    calls = a.accuracies
    table = a.responses[["drug"]].assign(**{kind: calls.table[f"{kind} best"] for kind in a.kinds})
    gain, lead = calls.mean("markers best", "transcripts best"), table["transcripts"] - table["markers"]
    text = (
        f"At each response's best N, markers are {_versus(gain)} transcripts: {points(gain)}. With N chosen"
        f" in training the difference is {points(calls.mean('markers nested', 'transcripts nested'))}.\n\nOf"
        f" {count(len(lead), 'response')}, transcripts lead in {wins(lead)} and markers in {wins(-lead)}."
    )
    if calls.n_compounds() >= FEWEST_TO_CORRELATE:
        text += f" The two accuracies correlate at {calls.correlation(*table[a.kinds].to_numpy().T):.2f}."
    return Section(text, {"head_to_head": table})


def marker_share(a: Analysis) -> Section | Skipped:
    """The share of markers among the best features of both kinds, and whether scaling explains it."""
    if BOTH not in a.by_kind:
        return ONE_KIND
    shares, of_all = a.shares_by_scaling, a.markers.shape[1] / len(a.by_kind[BOTH].genes)
    text = (
        f"Markers are {of_all:.0%} of all features and {a.marker_shares.mean():.1%} of the best"
        f" {a.joint_size}. Responses with nothing but markers there: {(a.marker_shares == 1).sum()} of"
        f" {len(a.tasks)}.\n\nFor the two tests, features are ranked once on all classed samples of"
        f" {_checked(a)}. The markers' share is {shares['range']['real']:.0%} with features scaled to 0–1 and"
        f" {shares['standard']['real']:.0%} with z-scores."
    )
    if a.p.n_permutations:
        text += " With shuffled profiles it is {:.0%} and {:.0%}.".format(*shares.loc["shuffled"])
    if a.scaling_explains_share:
        text += " So the scaling alone produces the preference for markers."
    table = (
        shares.rename(columns=_SCALINGS).unstack().rename_axis(["scaling", "profiles"]).rename("marker_share")
    )
    return Section(text, {"marker_share": table.reset_index().assign(of_all_features=of_all)})


@paper_only
def mating_locus(a: Analysis) -> Section | Skipped:
    """Whether the transcript of the pheromone receptor says the same as the genotype at the mating locus."""
    if not (found := a.mating_locus):
        return Skipped("the example of STE2 needs the expression of the paper's strains.")
    return Section(
        f"STE2 expression links to the mating locus with a LOD of {found[0]:.0f}. Its level alone gives the"
        f" allele at the nearest marker in {found[1]:.0%} of held-out strains."
    )


@paper_only
def copper(a: Analysis) -> Section | Skipped:
    """Prediction of copper resistance from markers, and its linkage to CUP1."""
    if (k := a.copper) is None:
        return Skipped("the example of copper needs that response, in the paper's cross of yeast.")
    drug, best = a.tasks[k].drug, a.accuracies.mean("markers best", among=np.arange(len(a.tasks)) == k)
    return Section(
        f"Markers predict {drug} best at N = {a.best_n('markers', a.accuracies.table, k).value:,.0f}, with an"
        f" accuracy of {best:.0%}. Over all {a.response[drug].count():,} strains tested, the LOD at CUP1 is"
        f" {a.lod_at(k, 'CUP1'):.1f}."
    )


@paper_only
def named_compounds(a: Analysis) -> Section | Skipped:
    """The paper's other examples, which only the whole of Perlstein's table holds."""
    if not a.named:
        return Skipped("the other named compounds belong to the paper's own growth table.")
    text = (
        "The best accuracies for each named compound, at its most strongly linked dose and time. Compounds"
        f" linked to PHO84: {len(a.linked_to_pho84)}."
    )
    if absent := [compound.replace("_", " ") for compound in SPELLINGS if compound not in a.named]:
        text += f" Not among the responses analysed: {', '.join(absent)}."
    headings = {f"{kind} best": kind for kind in a.by_kind}
    table = a.responses.assign(**a.accuracies.table).iloc[list(a.named.values())][["drug", "lod", *headings]]
    return Section(
        text, {"named_compounds": table}, _in_percent(table, headings).assign(**{"peak LOD": table["lod"]})
    )


def _screen_tests(a: Analysis) -> str:
    sentences = [
        f"{_plural(kind).capitalize()} {'beat' if test.p <= ALPHA else 'do not clearly beat'} shuffles"
        f"{' within tissue' if way == 'tissue' else ''}: {test.observed:.1%} against {test.null.mean():.1%},"
        f" {shared.evidence_of(test)}."
        for (kind, way), test in a.screen_tests.items()
    ]
    scope = f"This test is of {_checked(a)}, scoring real and shuffled profiles alike with each response's best N."
    return " ".join([scope, *sentences])


@in_place_of(shared.shuffles)
def shuffles(a: Analysis) -> Section | Skipped:
    """Mean accuracy against the same after shuffling: ranking, tuning and the choice of N all repeated."""
    if not a.p.n_permutations:
        return shared.NO_PERMUTATIONS
    tests = {
        kind + (" within tissue" if way == "tissue" else ""): t for (kind, way), t in a.screen_tests.items()
    }
    return Section(_screen_tests(a), {"shuffles": shared.null_table(tests, MEASURE)})


def hindsight(a: Analysis) -> Section:
    """Each response's best N, picked on the test folds, beside the N picked in training and the mode."""
    kind, mean = a.kinds[0], a.accuracies.mean
    best, nested, gain = mean(f"{kind} best"), mean(f"{kind} nested"), mean(f"{kind} nested", "majority")
    text = (
        f"With each response's best N, {kind} reach {best:.1%}, against {mean('mode').value:.1%} for the mode"
        f" classifier. With N chosen in training they reach {nested:.1%}, which is {_versus(gain)} always"
        f" calling the larger class: {points(gain)}."
    )
    if a.worth_of_hindsight is not None:
        text += (
            f"\n\nOn shuffled profiles, where there is nothing to learn, the best N beats the average N by"
            f" {100 * a.worth_of_hindsight:.1f} points ({_checked(a)})."
        )
    table = comparison(
        [
            ("", "nested", "headline", nested),
            ("", "hindsight", "leak", best),
            ("", "mode", "baseline", mean("mode")),
            ("", "majority", "baseline", mean("majority")),
        ]
    )
    return Section(text, {"choice_of_n": labelled(table, a.assessment, MEASURE, **_LABELS)})


@in_place_of(shared.baselines)
def baselines(a: Analysis) -> Section:
    """The SVM beside the larger class, tissue alone, random features, and ranking outside the folds."""
    calls, parts = a.controlled, [f"These accuracies are for {_checked(a)}, with N chosen in training."]
    for kind in a.kinds:
        rivals = {"random ones": f"{kind} random", "tissue alone": "tissue"}
        leads = {
            words: calls.mean(f"{kind} nested", name) for words, name in rivals.items() if name in calls.table
        }
        found = listed(f"{_versus(lead)} {words}, by {points(lead)}" for words, lead in leads.items())
        honest, leaky = (calls.table[f"{kind} {name}"].mean() for name in ("nested", "leak"))
        parts.append(
            f"Ranked {kind} are {found}. Ranking them once on all samples would have reported {leaky:.0%} in"
            f" place of {honest:.0%}."
        )
    return Section(
        paragraphs(*parts), {"baselines": labelled(a.screen_baselines, a.assessment, MEASURE, **_LABELS)}
    )


def readings(a: Analysis) -> Section:
    """The accuracy under other readings of what the paper leaves open, one change at a time."""
    found = shared.readings(a, _LABELS, MEASURE)
    return Section(
        paragraphs(f"These are for {_checked(a)}, with N chosen in training.", found.text), found.tables
    )


@paper_only
def learning_curve(a: Analysis) -> Section | Skipped:
    """Accuracy with twice and four times as many samples, and in an exhaustive run eight times."""
    if not a.learning_curve:
        return Skipped("this needs at least twice as many samples as were drawn.")
    rows = [
        (kind, times * a.p.n_samples, *calls.mean(f"{kind} nested"))
        for kind in a.kinds
        for times, calls in a.learning_curve.items()
    ]
    table = pd.DataFrame(rows, columns=["features", "samples", "value", "low", "high"])
    ends = table.groupby("features", sort=False)["value"].agg(["first", "last"])
    changes = listed(f"{kind} go from {first:.0%} to {last:.0%}" for kind, first, last in ends.itertuples())
    text = (
        f"As the draw grows from {table['samples'].min():,} samples to {table['samples'].max():,}, {changes}."
        f" This is at N = {min(QUOTED['markers'], a.p.sizes[-1])}, for {_checked(a)}."
    )
    return Section(text, {"learning_curve": table})


@paper_only
def arithmetic(a: Analysis) -> Section:
    """Whether the paper agrees with itself."""
    return Section(
        f"Dropping {printed('sets_dropped'):.0f} of {printed('response_sets'):.0f} responses leaves"
        f" {sums()['sets_kept_sum']:.0f}; the results speak of {printed('responses_tested'):.0f} in one place."
        f" The {sums()['transcript_group']} responses in which transcripts lead are called a group of"
        f" {printed('transcript_group'):.0f} in the next sentence. The accuracy of 500 markers is given as"
        f" {printed('markers_accuracy'):.1%} and as {printed('markers_accuracy_restated'):.1%}, which could"
        " be one number, once rounded and once cut short. None of this bears on the conclusions."
    )


def _grouped(found: dict[str, str], rival: str) -> str:
    """How each kind of feature compares with a rival, in one clause if they agree."""
    if len(set(found.values())) == 1:
        return f"{listed(found)} are {next(iter(found.values()))} {rival}"
    return ", while ".join(f"{kind} are {words} {rival}" for kind, words in found.items())


def _against_shuffles(a: Analysis) -> str:
    if 1 / (a.p.n_permutations + 1) > ALPHA:
        return "There are too few shuffles for a test against chance."
    beats, lead = {key: test.p <= ALPHA for key, test in a.screen_tests.items()}, a.kinds[0]
    found = {kind: "better than" if beats[kind, "chance"] else "not clearly better than" for kind in a.kinds}
    text = f"In a test of {_checked(a)}, {_grouped(found, 'chance')}."
    if (lead, "tissue") in beats and beats[lead, "chance"]:
        text += f" The signal in {lead} {'holds within tissues' if beats[lead, 'tissue'] else 'may be only tissue'}."
    return text


def _limits(a: Analysis) -> str:
    if (n := a.accuracies.n_compounds()) < FEWEST_COMPOUNDS:
        return f"All this rests on {count(n, 'compound')}: an anecdote, not a test of the paper."
    return (
        "These data are a substitute: they test the paper's ideas, not its numbers."
        if a.evidence == "substitute"
        else ""
    )


@paper_only
def what_holds_up(a: Analysis) -> Section:
    """What the checks leave standing. A question that these data or parameters cannot answer is left out."""
    mean = a.accuracies.mean
    majority = {kind: _versus(mean(f"{kind} nested", "majority")) for kind in a.kinds}
    random = {kind: _versus(a.controlled.mean(f"{kind} nested", f"{kind} random")) for kind in a.kinds}
    parts = [
        f"Do the profiles predict response? {_against_shuffles(a)} A stricter test sets N chosen in training"
        f" against always calling the larger class: {_grouped(majority, 'that')}."
    ]
    if BOTH in a.by_kind:
        gain = mean("markers nested", "transcripts nested")
        better = "markers" if gain.value > 0 else "transcripts"
        parts.append(
            f"DNA, RNA or both? Markers are {_versus(gain)} transcripts, and the two together are"
            f" {_versus(mean('both nested', f'{better} nested'))} {better} alone."
        )
    parts += [
        "Would one marker do? In the same folds, the SVM on markers is"
        f" {_versus(mean('markers nested', 'single marker in folds'))} the single best marker.",
        f"Does the ranking matter? For {_checked(a)}, ranked {_grouped(random, 'random ones')}.",
    ]
    if a.worth_of_hindsight:
        parts.append(
            "Can accuracies at each response's best N be taken at face value? Hindsight adds"
            f" {100 * a.worth_of_hindsight:.0f} points even on shuffled profiles. That bears on the paper's"
            " comparison with the mode classifier and on its examples, and hardly on its means at a fixed N."
        )
    if a.scaling_explains_share:
        parts.append(
            "Does a joint ranking full of markers show that they know more? No: scaling to 0–1 fills it with"
            " markers even when the profiles are shuffled. That the authors scaled in this way is our inference."
        )
    return Section(paragraphs(*parts, _limits(a)))


def _in_brief(a: Analysis) -> str:
    table = a.accuracies.table
    nearest = {kind: min(a.p.sizes, key=lambda n: abs(n - QUOTED[kind])) for kind in a.by_kind}
    scores = listed(f"{table[f'{kind} {n}'].mean():.0%} with {kind}" for kind, n in nearest.items())
    text = (
        f"Here, over {count(len(a.tasks), 'response')}, the share of right calls is {scores}. Always calling"
        f" the larger class gets {table['majority'].mean():.0%}. {_against_shuffles(a)}"
    )
    if BOTH in a.by_kind:
        gain = a.accuracies.mean("markers nested", "transcripts nested")
        beside = gain.by_side(", as in the paper", ", the reverse of the paper", "")
        if gain.high < 0 and a.panel.name == "gdsc":
            beside += ", whose authors did expect expression to count for more in humans"
        text += f" Markers are {_versus(gain)} transcripts{beside}."
    else:
        text += " These data have no transcripts to compare."
    if a.scaling_explains_share:
        text += " Offered both, the method picks mostly markers, but here that is an effect of scaling."
    paper = (
        "The paper found that genetic markers and transcripts each predict whether a strain is sensitive"
        " about seven times in ten, that markers do slightly better, and that using both adds little."
    )
    return paragraphs(paper, text, _limits(a))


def _with_markers(a: Analysis) -> str:
    """The paper's own question, for a user who gave both kinds of feature."""
    if BOTH not in a.by_kind:
        return ""
    gain = a.accuracies.mean("markers nested", "transcripts nested")
    text = (
        f"All that is for transcripts. On average, markers are {_versus(gain)} transcripts: {points(gain)}."
    )
    if test := a.screen_tests.get(("markers", "chance")):
        text += f" For {_checked(a)}, their mean accuracy {shared.beats(test.p)} chance (p = {test.p:.2g})."
    return text


answer = partial(shared.answer, in_brief=_in_brief, also=_with_markers)
