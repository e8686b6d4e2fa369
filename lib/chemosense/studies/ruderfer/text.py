"""The notebook's sections, in words that follow from the numbers."""

from functools import partial

import numpy as np
import pandas as pd

from chemosense.assessment.summary import labelled
from chemosense.estimate import FEWEST_COMPOUNDS, Estimate
from chemosense.evaluation.metrics import best_position
from chemosense.sections import Section, Skipped, say
from chemosense.studies import text as shared
from chemosense.studies.ruderfer import Analysis, claims
from chemosense.studies.ruderfer.analysis import BOTH, FEWEST_TO_CORRELATE, OUTLIER_LOD, QUOTED
from chemosense.studies.ruderfer.protocol import TIE
from chemosense.studies.text import beats, in_place_of, minor, paper_only
from chemosense.wording import count, listed, points, two

account, stability, new_samples = shared.account, shared.stability, shared.new_samples
inputs = minor(claims.inputs, "the paper's strains")
mating_locus = minor(claims.mating_locus, "the expression of the paper's strains")
copper = minor(claims.copper, "the response to copper, in the paper's cross of yeast")
_TABLE = "the paper's own growth table"
named_compounds = minor(claims.named_compounds, _TABLE, named_compounds=lambda a: a.named_table)
arithmetic = minor(claims.arithmetic)

N_SHOWN = 8
MEASURE = "mean held-out accuracy"
NO_MARKERS = Skipped("these data have no markers.")
ONE_KIND = Skipped("this needs both transcripts and markers, and these data have only one of them.")
_SCALINGS = {"range": "scaled to 0–1", "standard": "z-scored"}
_PLURALS = {"transcripts": "Transcripts", "markers": "Markers", BOTH: "The two together"}
_LABELS = {f"scaling_{name}": f"features {words}" for name, words in _SCALINGS.items()} | {
    "nested": "N chosen in training",
    "hindsight": "best N, picked on the test folds",
    "mode": "mode of the training fold",
    "majority": "always the larger class",
    "random_genes": "random features",
    "ranked_outside": "ranked once on all samples",
    "untuned": "no tuning: C = 1, gamma = 1/N",
    "another_draw": "another random draw",
    "no_cut": "classes split at the mean",
    "wide_cut": "classes beyond 0.75 SD",
}


def _versus(difference: Estimate) -> str:
    return difference.by_side("better than", "worse than", "not clearly different from")


def _checked(a: Analysis) -> str:
    n = len(a.reread)
    return listed(task.drug for task in a.reread) if n == 1 else f"the first {n} responses"


def _your_classes(a: Analysis) -> Section:
    p, rule, note = a.p, "", ""
    if any(a.has_replicate_sd(task.drug) for task in a.tasks):
        rule = f"""As in the paper, a line is classed if it lies {p.replicate_cut:g} of its own replicate SDs
            or more from the mean of all lines. A response without SDs is cut into thirds instead."""
    if not p.exhaustive and a.responses[["sensitive", "resistant"]].max(axis=None) == p.most_in_class:
        note = f"A class of over {p.most_in_class} lines is cut to that at random; see `most_in_class`."
    if lost := len(a.data.samples) - len(a.panel.samples):
        note += f" {count(lost, 'sample')} with only one kind of profile cannot be used."
    return shared.classes(a, rule, note)


@in_place_of(_your_classes)
def classes(a: Analysis) -> Section:
    """Which responses are analysed, and who is sensitive in the first."""
    p, table = a.p, a.responses
    rule = f"""These data have no replicate SDs, so a substitute rule applies: a sample is classed if it lies
        {p.class_cut:g} between-sample SD or more from the mean."""
    note = f"""They are responses to {count(table["compound"].nunique(), "compound")}, with a median of
        {table["sensitive"].median():.0f} sensitive and {table["resistant"].median():.0f} resistant ones."""
    if len(a.response) > p.n_samples:
        note += f" Each response has its own random draw of {p.n_samples:,} samples."
    if not p.drugs and len(a.drugs) < a.response.shape[1]:
        note += f" To save time, the drugs are drawn at random from {a.response.shape[1]}."
    return shared.classes(a, rule, note, [a.tasks[0].drug])


def screen(a: Analysis) -> Section:
    """Each response's accuracy on each kind of feature."""
    text = """The share of held-out samples that are called rightly, with N chosen in training, beside the
        share that always calling the larger class would get."""
    if len(a.tasks) > N_SHOWN:
        text += f" These are the first {N_SHOWN} of {len(a.tasks):,} responses; accuracies.csv has them all."
    headings = {"majority": "larger class"} | {f"{kind} nested": kind for kind in a.by_kind}
    shown = a.accuracy_table.set_index("drug")[list(headings)].rename(columns=headings).map("{:.0%}".format)
    return say(text, shown=shown.reset_index().head(N_SHOWN), accuracies=a.accuracy_table)


def by_size(a: Analysis) -> Section:
    """Mean accuracy for each kind of feature and each N."""
    text = ""
    for kind, found in a.by_kind.items():
        text += f"\n\n{_PLURALS[kind]} do best at N = {a.best_n(kind, a.accuracies.table).value:,.0f}."
        if (n := QUOTED[kind]) in a.p.sizes:
            text += f" At the published N = {n:,} they average {a.accuracies.mean(f'{kind} {n}'):.1%}."
        if len(found.genes) < a.p.sizes[-1]:
            text += f" There are only {len(found.genes):,}, so any larger N means all of them."
    return say(text)


def genome_scan(a: Analysis) -> Section | Skipped:
    """The LOD of every marker, for the response with the highest peak."""
    if "markers" not in a.kinds:
        return NO_MARKERS
    peak = a.genome_scan.iloc[best_position(a.genome_scan["lod"].to_numpy())]
    text = f"The highest LOD is {peak.lod:.1f}, for {peak.drug} at {peak.marker}."
    if a.false_peaks is not None:
        text += f""" On shuffled profiles of {_checked(a)}, {a.false_peaks:.1%} of scans reach a LOD of
            {a.p.strong_lod:g} by chance."""
    if "chromosome" not in peak:
        text += " These markers have no genetic map, so here a LOD measures association and not linkage."
    return say(text, genome_scan=a.genome_scan)


def single_marker(a: Analysis) -> Section | Skipped:
    """Prediction from one marker, for responses with and without a strong LOD."""
    if "markers" not in a.kinds:
        return NO_MARKERS
    mean, table, lod, weak = a.accuracies.mean, a.accuracies.table, f"{a.p.strong_lod:g}", ~a.linked
    text = f"The single most correlated marker calls {mean('single marker'):.1%} of held-out samples rightly."
    for among, words in [(a.linked, "reaches"), (weak, "is below")]:
        if among.all():
            text += f" Every peak LOD {words} {lod}."
        elif among.any():
            text += f""" Where the peak LOD {words} {lod} ({count(among.sum(), "response")}) it scores
                {mean("single marker", among=among):.1%}."""
    text += f"\n\nIn the SVM's folds the same rule scores {mean('single marker in folds'):.1%}."
    singly, in_folds = table["single marker"], table["single marker in folds"]
    if (low := singly < 0.3).any() and in_folds[low].mean() >= singly[low].mean() + 0.1:
        text += f""" The trap of leaving one out shows in {count(low.sum(), "response")}, where it gives
            {singly[low].mean():.0%} and the folds give {in_folds[low].mean():.0%}."""
    if weak.any():
        one, many = mean("single marker", "mode", weak), mean("markers nested", "majority", weak)
        text += f"""\n\nBelow a LOD of {lod} the mode classifier scores {table["mode"][weak].mean():.1%}, and
            one marker is {_versus(one)} that: {points(one)}. The SVM on markers is {_versus(many)} always
            calling the larger class: {points(many)}."""
    return say(text)


def linkage_and_accuracy(a: Analysis) -> Section | Skipped:
    """Each response's accuracy against its peak LOD, with many features and with one."""
    if "markers" not in a.kinds or a.accuracy_by_lod.empty:
        return Skipped("this needs markers, and 1 or 200 among the sizes.")
    calls = a.accuracies
    text = f"Too few compounds ({calls.n_compounds(a.usual)}) to correlate accuracy with LOD."
    if a.correlated_sizes:
        text = f"These are over the {a.usual.sum()} responses with a peak LOD up to {OUTLIER_LOD}."
    for n in a.correlated_sizes:
        r = a.with_lod(n, calls.table)
        text += f"\n\nWith {count(n, 'marker')}, accuracy and LOD correlate at {r:.2f}."
        if null := [a.with_lod(n, table).value for table in calls.shuffled_tables()]:
            text += f" Shuffled profiles give {two(float(np.nanmean(null)))}."
    if len(a.correlated_sizes) == 2:
        text += f"\n\nOne marker's correlation minus that of 200 is {a.lod_gain(calls.table):+.2f}."
    return say(text, accuracy_by_lod=a.accuracy_by_lod)


def head_to_head(a: Analysis) -> Section | Skipped:
    """Each response's best accuracy from markers against its best from transcripts."""
    if BOTH not in a.by_kind:
        return ONE_KIND
    calls = a.accuracies
    table = a.responses[["drug"]].assign(**{kind: calls.table[f"{kind} best"] for kind in a.kinds})
    gain, lead = calls.mean("markers best", "transcripts best"), table["transcripts"] - table["markers"]
    wins = [f"{sum(x > TIE)} ({sum(x > 0.15 + TIE)} by over 15 points)" for x in (lead, -lead)]
    text = f"""At each response's best N, markers are {_versus(gain)} transcripts: {points(gain)}. With N
        chosen in training the difference is {points(calls.mean("markers nested", "transcripts nested"))}.

        Of {count(len(lead), "response")}, transcripts are ahead in {wins[0]} and markers in {wins[1]}."""
    if calls.n_compounds() >= FEWEST_TO_CORRELATE:
        text += f" The two accuracies correlate at {calls.correlation(*table[a.kinds].to_numpy().T):.2f}."
    return say(text, head_to_head=table)


def marker_share(a: Analysis) -> Section | Skipped:
    """The share of markers among the best features of both kinds, and whether scaling explains it."""
    if BOTH not in a.by_kind:
        return ONE_KIND
    shares, of_all = a.shares_by_scaling, a.markers.shape[1] / len(a.by_kind[BOTH].genes)
    text = f"""Markers are {of_all:.0%} of all features and {a.marker_shares.mean():.1%} of the best
        {a.joint_size}. Responses with nothing but markers there: {(a.marker_shares == 1).sum()} of
        {len(a.tasks)}.

        For the two tests, features are ranked once on all classed samples of {_checked(a)}."""
    for profiles, (ranged, standard) in shares.iterrows():
        text += f""" With {profiles} profiles, the markers' share is {ranged:.0%} if features are scaled to
            0–1, and {standard:.0%} with z-scores."""
    text += " So the scaling alone produces the preference for markers." if a.scaling_explains_share else ""
    table = shares.rename(columns=_SCALINGS).unstack().rename_axis(["scaling", "profiles"])
    return say(text, marker_share=table.reset_index(name="marker_share").assign(of_all_features=of_all))


@in_place_of(shared.shuffles)
def shuffles(a: Analysis) -> Section | Skipped:
    """Mean accuracy against the same after shuffling: ranking, tuning and the choice of N all repeated."""
    if not a.p.n_permutations:
        return shared.NO_PERMUTATIONS
    text, tests = f"This tests {_checked(a)}, scoring real and shuffled profiles alike at the best N.\n\n", {}
    for (kind, way), test in a.screen_tests.items():
        tests[f"{kind} against {(rival := shared.rivals_in_words(a)[way])}"] = test
        text += f""" With {kind}, the SVM {beats(test)} {rival}: {test.observed:.1%} against
            {test.null.mean():.1%}, {shared.evidence_of(test)}."""
    return say(text, shuffles=shared.null_table(tests, MEASURE))


def hindsight(a: Analysis) -> Section:
    """Each response's best N, picked on the test folds, beside the N picked in training and the mode."""
    kind, mean = a.kinds[0], a.accuracies.mean
    gain = mean(f"{kind} nested", "majority")
    text = f"""With each response's best N, {kind} reach {mean(f"{kind} best"):.1%}, against
        {mean("mode").value:.1%} for the mode classifier. With N chosen in training they reach
        {mean(f"{kind} nested"):.1%}, which is {_versus(gain)} always calling the larger class:
        {points(gain)}."""
    if a.worth_of_hindsight is not None:
        text += f"""\n\nOn shuffled profiles, where there is nothing to learn, the best N beats the average N
            by {100 * a.worth_of_hindsight:.1f} points ({_checked(a)})."""
    return say(text, choice_of_n=labelled(a.choice_of_n, a.assessment, MEASURE, **_LABELS))


@in_place_of(shared.baselines)
def baselines(a: Analysis) -> Section:
    """The SVM beside the larger class, tissue alone, random features, and ranking outside the folds."""
    calls, text = a.controlled, f"These accuracies are for {_checked(a)}, with N chosen in training."
    for kind in a.kinds:
        ours, rivals = f"{kind} nested", {"random ones": f"{kind} random", "tissue alone": "tissue"}
        gains = {words: calls.mean(ours, name) for words, name in rivals.items() if name in calls.table}
        found = listed(f"{_versus(gain)} {words}, by {points(gain)}" for words, gain in gains.items())
        text += f"""\n\nRanked {kind} are {found}. Ranking them once on all samples would have reported
            {calls.table[f"{kind} leak"].mean():.0%} in place of {calls.table[ours].mean():.0%}."""
    return say(text, baselines=labelled(a.screen_baselines, a.assessment, MEASURE, **_LABELS))


def sensitivity_analysis(a: Analysis) -> Section:
    """The accuracy under other readings of what the paper leaves open, one change at a time."""
    return shared.sensitivity_analysis(
        a, _LABELS, MEASURE, f"These are for {_checked(a)}, with N chosen in training."
    )


@paper_only
def learning_curve(a: Analysis) -> Section | Skipped:
    """Accuracy with twice and four times as many samples, and in an exhaustive run eight times."""
    if not a.learning_curve:
        return Skipped("this needs at least twice as many samples as were drawn.")
    curve = a.learning_curve.items()
    rows = [(kind, k * a.p.n_samples, *x.mean(f"{kind} nested")) for kind in a.kinds for k, x in curve]
    table = pd.DataFrame(rows, columns=["features", "samples", "value", "low", "high"])
    ends = table.groupby("features", sort=False)["value"].agg(["first", "last"])
    changes = listed(f"{kind} go from {first:.0%} to {last:.0%}" for kind, first, last in ends.itertuples())
    text = f"""As the draw grows from {table["samples"].min():,} samples to {table["samples"].max():,},
        {changes}. This is at N = {min(QUOTED["markers"], a.p.sizes[-1])}, for {_checked(a)}."""
    return say(text, learning_curve=table)


def _limits(a: Analysis) -> str:
    if (n := a.accuracies.n_compounds()) < FEWEST_COMPOUNDS:
        return f"All this rests on {count(n, 'compound')}: an anecdote, not a test of the paper."
    substitute = "These data are a substitute: they test the paper's ideas, not its numbers."
    return substitute if a.evidence == "substitute" else ""


@paper_only
def what_holds_up(a: Analysis) -> Section:
    """The checks side by side, with what they say of the paper's own comparisons."""
    mean, words = a.accuracies.mean, shared.rivals_in_words(a)
    text = f"Shuffles and random features are for {_checked(a)}. Differences have N chosen in training."
    found: list[shared.Contest] = [(kind, words[way], test) for (kind, way), test in a.screen_tests.items()]
    found += [(kind, "the larger class", mean(f"{kind} nested", "majority")) for kind in a.by_kind]
    for kind in a.kinds:
        found.append((kind, "random features", a.controlled.mean(f"{kind} nested", f"{kind} random")))
        found += [(x, f"{kind} alone", mean(f"{x} nested", f"{kind} nested")) for x in a.by_kind if x != kind]
    found.append(("markers", "the single best marker", mean("markers nested", "single marker in folds")))
    if a.worth_of_hindsight:
        text += f"""\n\nCan accuracies at each response's best N be taken at face value? Hindsight adds
            {100 * a.worth_of_hindsight:.0f} points even on shuffled profiles. That bears on the paper's
            comparison with the mode classifier and on its examples, and hardly on its means at a fixed N."""
    if a.scaling_explains_share:
        text += """\n\nDoes a joint ranking full of markers show that they know more? No: scaling to 0–1 fills
            it with markers even when the profiles are shuffled. We only infer that the authors did so."""
    return shared.in_sum(found, text, _limits(a), of="features")


def _in_brief(a: Analysis) -> str:
    table, sizes = a.accuracies.table, np.array(a.p.sizes)
    nearest = {kind: sizes[np.abs(sizes - QUOTED[kind]).argmin()] for kind in a.by_kind}
    scores = listed(f"{table[f'{kind} {n}'].mean():.0%} with {kind}" for kind, n in nearest.items())
    text = f"""The paper found that genetic markers and transcripts each predict whether a strain is sensitive
        about seven times in ten, that markers do slightly better, and that using both adds little.

        Here, over {count(len(a.tasks), "response")}, the share of right calls is {scores}. Always calling the
        larger class gets {table["majority"].mean():.0%}."""
    if tests := [(kind, test) for (kind, way), test in a.screen_tests.items() if way == "chance"]:
        found = listed(f"{beats(test)} chance with {kind} (p = {test.p:.2g})" for kind, test in tests)
        text += f" In a test of {_checked(a)}, the method {found}."
    if BOTH in a.by_kind:
        gain = a.accuracies.mean("markers nested", "transcripts nested")
        beside = gain.by_side(", as in the paper", ", the reverse of the paper", "")
        if gain.high < 0 and a.panel.name == "gdsc":
            beside += ", whose authors did expect expression to count for more in humans"
        text += f" Markers are {_versus(gain)} transcripts{beside}."
    if a.scaling_explains_share:
        text += " Offered both, the method picks mostly markers, but here that is an effect of scaling."
    return f"{text}\n\n{_limits(a)}"


def _with_markers(a: Analysis) -> str:
    """The paper's own question, for a user who gave both kinds of feature."""
    if BOTH not in a.by_kind:
        return ""
    gain = a.accuracies.mean("markers nested", "transcripts nested")
    text = f"All that is for transcripts. On average, markers are {_versus(gain)} them: {points(gain)}."
    if test := a.screen_tests.get(("markers", "chance")):
        text += f" For {_checked(a)}, their mean accuracy {beats(test)} chance (p = {test.p:.2g})."
    return text


answer = partial(shared.answer, in_brief=_in_brief, also=_with_markers)
