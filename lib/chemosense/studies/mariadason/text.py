"""The notebook's sections, in words that follow from the numbers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from chemosense.assessment import Test
from chemosense.data.colon import RELATED_GROUPS, paper_lines
from chemosense.evaluation.nulls import chance_level
from chemosense.sections import Section, Skipped, say
from chemosense.studies import text as shared
from chemosense.studies.mariadason import Analysis, claims
from chemosense.studies.mariadason.analysis import FEWEST_OTHER_DRUGS, FEWEST_WITH_A_STATUS, MOST_CLUSTERED
from chemosense.studies.mariadason.arithmetic import p_values, printed
from chemosense.studies.mariadason.protocol import SIZE, Rival
from chemosense.studies.text import beats, evidence_of, in_place_of, minor, paper_only
from chemosense.wording import bracketed, listed, two

account, shuffles, baselines = shared.account, shared.shuffles, shared.baselines
stability, new_samples = shared.stability, shared.new_samples

_SUBSETS = f"the paper's own drugs, in more lines than its {SIZE}"
gene_lists = minor(claims.gene_lists, _SUBSETS, enrichment=lambda a: a.enrichment)
named_genes = minor(claims.named_genes, "the paper's own drugs", named_genes=lambda a: a.named_genes)
arithmetic = minor(claims.arithmetic, printed_p_values=lambda _: p_values())

_CORRELATIONS = {True: "Pearson's r", False: "Spearman's ρ"}
_STATUSES = {
    "TP53": ("TP53 status", "TP53 wild-type", "TP53 mutant"),
    "msi": ("MSI status", "MS-stable", "MS-unstable"),
    "mutation": ("mutation status", "wild-type", "mutant"),
}
_READINGS = {f"{s}_{m}".lower(): f"{s}, {m}" for s in ("GDSC2", "GDSC1") for m in ("IC50", "AUC")} | {
    "centred": "genes only centred",
    "standardised": "genes standardised",
    "components_3": "3 components",
    "components_1": "1 component",
    "unfiltered": "no expression filter",
    "colorectal_lines": "all colorectal lines",
    "paper_lines": "the paper's lines and relatives",
}

sensitivity_analysis = partial(shared.sensitivity_analysis, labels=_READINGS)


def classes(a: Analysis) -> Section:
    """The lines, genes and drugs that are analysed, with each departure from the paper."""
    text = ""
    if a.panel.name == "gdsc":
        own, relatives = (paper_lines()[kind].isin(a.response.index).sum() for kind in ("line", "relative"))
        text = f"""The paper's arrays and its table of responses are lost, so these data are a substitute:
            {len(a.response)} colorectal lines in {a.p.screen}, of which {own} are the paper's own and
            {relatives} are relatives of its lines. The response is viability, as {a.panel.response_units},
            where the paper measured apoptosis."""
    if dropped := a.block.values.shape[1] - a.X.shape[1]:
        text += f""" {dropped:,} genes are left out, without regard to response, for being constant, or
            missing or at the table's lowest value in over three quarters of the samples."""
    if a.protocol.screen(a.tasks[0]):
        text += f""" To leave out genes near background, each model keeps the
            {a.protocol.n_expressed:,} of {a.X.shape[1]:,} with the highest minimum in training."""
    components = {task.drug: a.protocol.method_for(task).n_components for task in a.tasks}
    if fewer := [f"{n} for {drug}" for drug, n in components.items() if n < a.p.n_components]:
        text += f" With so few lines, the number of components is cut to {listed(fewer, 3)}."
    if a.assessment.held_out[0].times_tested.max() > 1:
        text += " With so many lines, rounds of ten folds replace the jackknife."
    if a.tasks[0].classes:
        text += """ The response is two classes, so the regression is on 1 for sensitive and 0 for resistant.
            The score is its prediction less one half, and AUC takes the place of r."""
    return shared.classes(a, note=f"{text} N is fixed at {a.protocol.n_genes}.")


def _leaves(groups: pd.Series) -> pd.DataFrame:
    return groups.where(groups.duplicated(keep=False)).rename_axis("sample").reset_index(name="group")


def _your_tree(a: Analysis) -> Section | Skipped:
    if a.own_tree is None:
        return Skipped(f"a tree is drawn for up to {MOST_CLUSTERED} samples, and needs at least 10 genes.")
    left, right, distance, _ = a.own_tree.iloc[0]
    text = f"""On the most variable genes, the most alike samples are {a.lines.index[int(left)]} and
        {a.lines.index[int(right)]} (r = {two(1 - distance)}). If any come from one donor, give them one group
        in `samples`."""
    return say(text, tree=a.own_tree, leaves=_leaves(a.lines))


@in_place_of(_your_tree)
def clustering(a: Analysis) -> Section:
    """Whether lines from one patient find each other."""
    joins, groups, together = a.relatives
    text = f"""GDSC has no two lines from one of the paper's patients, so this uses CCLE's profiles of
        {len(groups)} of the paper's lines. Of the {len(together)} related pairs among them, these join each
        other before any other line: {listed(filter(together.get, together)) or "none"}."""
    return say(text, tree=joins, leaves=_leaves(groups))


def correlated_genes(a: Analysis) -> Section:
    """How many genes go with each drug's response, and which go most closely."""
    text = ""
    for task, _ in a.fits:
        genes, n = a.ranked_genes[a.ranked_genes["drug"] == task.drug], a.gene_counts(task)
        strongest = listed(f"{gene.symbol} ({two(gene.r)})" for gene in genes.head(5).itertuples())
        text += f"""\n\n{task.drug}: {n["positive"] + n["negative"]:,} of {len(genes):,} genes have
            P < {a.p.alpha:g}, where chance gives {a.p.alpha * len(genes):,.0f} on average; {n["positive"]:,}
            are higher in sensitive lines and {n["negative"]:,} in resistant ones. A false discovery rate of
            5% keeps {n["discoveries"]:,}. The strongest correlations: {strongest}."""
    return say(text)


def jackknife(a: Analysis) -> Section:
    """Each drug's held-out score, and whether its predictions are of the right size."""
    table, measure, text = a.jackknife, a.assessment.measure.name, ""
    for row in table.head(len(a.fits)).itertuples():
        text += f"""\n\n{row.drug}: with {row.genes} genes, the squared error is {abs(row.q2):.0%}
            {"below" if row.q2 > 0 else "above"} that of always predicting the training mean."""
        if not a.tasks[0].classes and not np.isnan(row.equality_p):
            text += f""" The line through the points has slope {two(row.slope)} and intercept
                {two(row.intercept)}, and {"departs" if row.equality_p < 0.05 else "does not clearly depart"}
                from the line of equality (P = {row.equality_p:.2g})."""
    columns = {
        f"held-out {measure} (95% interval)": [bracketed(each, ".2f") for each in a.estimates],
        "Q²": table["q2"].map(two),
        "variance in the components": table["component_variance"].map("{:.0%}".format),
        "best N, with hindsight": table["best_genes"],
        f"{measure} at that N": table["best_score"].map(two),
    }
    shown = table[["drug", "lines"]].assign(**columns).iloc[np.argsort(-table["score"].round(9))]
    return say(text, shown=shown, jackknife=table)


def random_genes(a: Analysis) -> Section | Skipped:
    """The same jackknife on genes drawn at random from those that pass the expression filter."""
    tests = {task.drug: test for task, test in zip(a.tasks, a.assessment.against_random, strict=True) if test}
    if not tests:
        return Skipped("the model already uses every gene, so there are no others to draw.")
    text = ""
    for drug, test in list(tests.items())[: len(a.fits)]:
        mean, low, high = map(two, chance_level(test.null))
        text += f"""\n\n{drug}: {a.protocol.n_genes} random genes give {a.assessment.measure.name} = {mean} on
            average, and 95% of {len(test.null)} draws lie between {low} and {high}. The signature, at
            {two(test.observed)}, {beats(test)} them ({evidence_of(test, "draw")})."""
    paths = pd.concat(
        pd.DataFrame({"drug": task.drug, "draw": k + 1, "genes": draw.sizes, "score": draw.by_size})
        for task, draws in zip(a.tasks, a.random_paths, strict=False)
        for k, draw in enumerate(draws)
    )
    scores = pd.concat(pd.DataFrame({"drug": drug, "score": test.null}) for drug, test in tests.items())
    return say(text, random_genes=scores, random_paths=paths)


def _rivals(a: Analysis) -> Iterator[tuple[str, str, Rival]]:
    yield from ((a.tasks[0].drug, symbol, rival) for symbol, (rival, *_) in a.single_markers.items())
    yield from ((a.tasks[k].drug, _STATUSES[column][0], s.rival) for (k, column), s in a.statuses.items())


def _rival_table(a: Analysis, *, genes: bool) -> pd.DataFrame:
    columns = ["drug", "marker", f"its held-out {a.assessment.measure.name}"]
    columns += ["the signature's gain (95% interval)", "squared error that the signature saves"]
    rows = [
        (drug, name, two(rival.held.score), bracketed(rival.lead, ".2f"), bracketed(rival.saved, ".0%"))
        for drug, name, rival in _rivals(a)
        if (name in a.single_markers) == genes
    ]
    return pd.DataFrame(rows, columns=columns)


def single_markers(a: Analysis) -> Section | Skipped:
    """The jackknife of the first drug on one gene at a time, beside the signature's."""
    if not a.single_markers:
        return Skipped("to try genes that are known to matter for your drug, name them in `marker_genes`.")
    text = ""
    for symbol, (rival, normal, direct) in a.single_markers.items():
        text += f""" {symbol} mRNA and sensitivity to {a.tasks[0].drug} have {_CORRELATIONS[normal]} =
            {direct:.2f}. The signature {beats(rival.lead)} that gene alone."""
    return say(text, shown=_rival_table(a, genes=True), single_markers=a.marker_points)


def status(a: Analysis) -> Section | Skipped:
    """The responses of lines with and without a mutation, or microsatellite instability."""
    if not a.statuses:
        return Skipped(f"this needs {FEWEST_WITH_A_STATUS} lines with a mutation and as many without.")
    text, frames = "", []
    for (k, column), (altered, response, p, effect, _) in a.statuses.items():
        drug, levels = a.tasks[k].drug, _STATUSES[column][1:]
        differ = f"are {'more' if effect.value > 0 else 'less'} sensitive than"
        text += f"""\n\n{drug}: the {altered.sum()} {levels[1]} lines
            {differ if p < 0.05 else "do not clearly differ from"} the other {(~altered).sum()} (rank-biserial
            r = {two(effect.value)}, P = {p:.2g})."""
        table = {"group": altered.index, "drug": drug, "marker": column, "altered": altered}
        frames.append(pd.DataFrame(table).assign(status=np.take(levels, altered), response=response, p=p))
    return say(text, shown=_rival_table(a, genes=False), status=pd.concat(frames))


def two_drugs(a: Analysis) -> Section | Skipped:
    """How far the responses to the first two drugs agree."""
    if not a.two_drugs:
        return Skipped("this needs two drugs with continuous responses, in ten of the same lines.")
    both, normal, agreement = a.two_drugs
    (first, second), ranks = both.columns, both.rank(ascending=False, method="min").astype(int)
    apart = (ranks[first] - ranks[second]).abs().idxmax()
    text = f"""Over {len(both):,} lines, the responses to {first} and {second} have {_CORRELATIONS[normal]} =
        {agreement:.2f}. They disagree most on {apart}, which ranks {ranks[first][apart]} for the first and
        {ranks[second][apart]} for the second, where 1 is the most sensitive."""
    table = {"group": both.index, "first": first, "second": second, "x": both[first], "y": both[second]}
    return say(text, two_drugs=pd.DataFrame(table).assign(correlation=agreement.value))


def general_sensitivity(a: Analysis) -> Section | Skipped:
    """What is predicted once each line's mean response to the other drugs is taken out."""
    if not a.specific:
        return Skipped(f"this needs continuous responses to at least {FEWEST_OTHER_DRUGS} other drugs.")
    text, frames = "", []
    for task, (general, r, held, left, test) in zip(a.tasks, a.specific, strict=False):
        text += f"""\n\n{task.drug}: response has r = {two(r)} with a line's mean standardised response to the
            other drugs. What is left is predicted with r = {left:.2f}."""
        text += f" That {beats(test)} chance ({evidence_of(test)})." if test else ""
        table = {"sample": a.lines.index[task.rows], "drug": task.drug, "response": task.y}
        table["general"] = general
        table |= {"left": held.observed, "predicted": held.scores, "general_r": r, "left_r": left.value}
        frames.append(pd.DataFrame(table))
    return say(text, general_sensitivity=pd.concat(frames))


def _contests(a: Analysis) -> Iterator[shared.Contest]:
    found, words = a.assessment, shared.rivals_in_words(a)
    for task, tests, random in zip(a.tasks, found.shuffles, found.against_random, strict=True):
        yield from ((task.drug, words[name], test) for name, test in tests.items())
        yield task.drug, "random genes", random
    yield from ((drug, name, rival.lead) for drug, name, rival in _rivals(a))
    for task, specific in zip(a.tasks, a.specific, strict=False):
        yield task.drug, "chance once general sensitivity is removed", specific.test


def what_holds_up(a: Analysis) -> Section:
    """The signature against each of its rivals."""
    return shared.in_sum(_contests(a), gain="a gain of {:+.2f}".format)


@paper_only
def chance_at_thirty(a: Analysis) -> Section | Skipped:
    """How often 30 lines give the paper's r with nothing to find, and random genes as poor as its draw."""
    if a.thirty_lines is None:
        return Skipped(f"this needs shuffles, and 5-fluorouracil in {SIZE} lines.")
    r, random_r, n = printed("fu_r").value, printed("random_r").value, len(a.thirty_lines)
    found = a.luck_at_thirty(r, random_r)
    text = f"""In {n} subsets of {SIZE} lines with shuffled profiles, r reaches the paper's {two(r)} in
        {found["fixed"]:.0%} at N = {a.protocol.n_genes}, and in {found["best"]:.0%} at the best of
        {len(a.protocol.sizes)} values of N. The paper's N was the best of every N, so the second share, or a
        little more, is the one to set beside its P.

        On the same subsets, unshuffled, one draw of random genes gives r = {two(found["random"].value)} on
        average, and {round(found["random_as_poor"].value * n)} of the {n} draws do no better than the paper's
        {random_r:g}. Both comparisons are inferences from our lines to theirs."""
    table = pd.DataFrame(a.thirty_lines[:, :2], columns=[f"N = {a.protocol.n_genes}", "best N"])
    return say(text, thirty_lines=table.melt(var_name="choice", value_name="r"))


@paper_only
def named_lines(a: Analysis) -> Section | Skipped:
    """The paper's examples of response, and a simulation of the worst that its related lines could do."""
    if "fu" not in a.of_the_paper:
        return Skipped("this needs 5-fluorouracil.")
    sensitive, resistant = a.example_ranks
    text = f"""The paper's examples of sensitivity to 5-fluorouracil, {listed(sensitive.index)}, rank
        {listed(map(str, sensitive))} of our {len(a.response)} lines. Its examples of resistance,
        {listed(resistant.index)}, rank {listed(map(str, resistant))}."""
    if a.twins is not None:
        text += f"""\n\n{sum(map(len, RELATED_GROUPS.values()))} of the paper's {SIZE} lines have a relative
            among the others, which its jackknife leaves in training. This is a simulation of the worst case.
            We give real profiles shuffled responses, so that there is nothing to learn, and copy some of
            them, response and all, into families of the paper's sizes. Over {len(a.twins)} rounds, leaving
            out one line gives a mean r of {two(a.twins[:, 0].mean())}, and leaving out its whole family
            {two(a.twins[:, 1].mean())}. Real relatives differ in profile and in response, so their effect
            should be smaller; without the paper's data it cannot be measured."""
    return say(text)


def _with_p(rival: str, found: object) -> str:
    return f"{rival} (p = {found.p:.2g})" if isinstance(found, Test) else rival


def _in_brief(a: Analysis) -> str:
    text = f"""The paper reports that expression predicts how colon cancer lines respond to 5-fluorouracil and
        camptothecin, and that its chosen genes beat both random genes and single markers. Its data are lost,
        so we test it on a substitute: {len(a.response)} colorectal lines of {a.p.screen}, each predicted from
        the others by a signature of {a.protocol.n_genes} genes."""
    contests = [contest for contest in _contests(a) if not contest[1].endswith("best N")]
    for k, (task, _) in enumerate(a.fits):
        text += f"\n\n{task.drug}: predicted and observed responses have r = {a.estimates[k]:.2f}."
        found = {_with_p(rival, x): beats(x) for drug, rival, x in contests if drug == task.drug and x}
        for outcome in dict.fromkeys(found.values()):
            rivals = (rival for rival in found if found[rival] == outcome)
            text += f" It {outcome} {listed(rivals, len(found), 'or' if 'not' in outcome else 'and')}."
        scores = a.readings.loc[a.readings["facet"] == task.drug, "value"]
        text += f" Other choices of data and method give {two(scores.min())} to {two(scores.max())}."
    return text


answer = partial(shared.answer, in_brief=_in_brief)
