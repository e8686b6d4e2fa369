"""The notebook's sections, in words that follow from the numbers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from chemosense.assessment.controls import MOST_FEATURED
from chemosense.assessment.shuffles import ALPHA, Test
from chemosense.data.colon import RELATED_GROUPS, paper_lines
from chemosense.evaluation.folds import MOST_LEFT_OUT_SINGLY
from chemosense.evaluation.metrics import balanced_accuracy
from chemosense.evaluation.nulls import chance_level
from chemosense.sections import Section, Skipped
from chemosense.studies import text as shared
from chemosense.studies.mariadason.analysis import (
    CATEGORIES,
    CLUSTERING_GENES,
    FEWEST_OTHER_DRUGS,
    FEWEST_WITH_A_STATUS,
    MOST_CLUSTERED,
    N_SUBSETS,
    Analysis,
)
from chemosense.studies.mariadason.arithmetic import p_values, printed, shared_genes
from chemosense.studies.mariadason.protocol import SIZE, Rival, on_lines
from chemosense.studies.text import beats, evidence_of, in_place_of, paper_only, paragraphs
from chemosense.wording import bracketed, listed, note_if, two

account, shuffles, baselines = shared.account, shared.shuffles, shared.baselines
stability, new_samples = shared.stability, shared.new_samples

OTHER_DRUGS = Skipped("this applies only to the paper's own drugs.")
NO_SUBSETS = Skipped(f"this needs shuffles, and more lines than the paper's {SIZE}.")
NARROW = 0.02
"""Above this p, another 99 shuffles could well carry a win past 0.05."""

_CORRELATIONS = {True: "Pearson's r", False: "Spearman's ρ"}
_STATUSES = {
    "TP53": ("TP53 status", "TP53 wild-type", "TP53 mutant"),
    "msi": ("MSI status", "MS-stable", "MS-unstable"),
    "mutation": ("mutation status", "wild-type", "mutant"),
}
_READINGS = {
    "centred": "genes only centred",
    "standardised": "genes standardised",
    "components_3": "3 components",
    "components_1": "1 component",
    "unfiltered": "no expression filter",
    "colorectal_lines": "all colorectal lines",
    "paper_lines": "the paper's lines and relatives",
    **{f"{s}_{m}".lower(): f"{s}, {m}" for s in ("GDSC2", "GDSC1") for m in ("IC50", "AUC")},
}
_CATEGORIES = {
    "replication_repair": "DNA replication and repair",
    "protein_handling": "protein processing, targeting, folding",
    "replication": "DNA replication",
    "targeting": "protein targeting",
    "folding": "protein folding",
    "channels": "ion transport across membranes",
    "drug_metabolism": "xenobiotic metabolism and transport",
}
_PRINTED = {
    "fu": "5-FU, 50 genes",
    "random": "5-FU, random genes",
    "drugs": "5-FU with camptothecin",
    "apoptosis_growth": "apoptosis with GI50",
    "apoptosis_colonies": "apoptosis with colonies",
    "colonies_growth": "colonies with GI50",
    **{f"{name}{dose}": f"{name.upper()}, {dose or 5} µM" for name in ("ts", "tp") for dose in ("", 50, 500)},
}
_ANSWERS = {
    "beats": "yes",
    "narrowly beats": "narrowly",
    "outscores": "in part",
    "does not clearly beat": "not clearly",
    "loses to": "no",
}


def _filter(a: Analysis) -> str:
    text = "The paper kept only genes that were above background in every line"
    if a.protocol.screen(a.tasks[0]):
        return (
            f"{text}; here each model keeps the {a.protocol.n_expressed:,} of {a.X.shape[1]:,} genes with the"
            " highest minimum over its training lines."
        )
    return f"{text}. No such cut is made here; `n_expressed` makes one by rank."


def _your_lines(a: Analysis) -> Section:
    dropped = a.block.values.shape[1] - a.X.shape[1]
    components = {task.drug: a.protocol.method_for(task).n_components for task in a.tasks}
    fewer = [f"{n} for {drug}" for drug, n in components.items() if n < a.p.n_components]
    notes = [
        f"{a.X.shape[1]:,} genes are analysed, with N fixed at {a.protocol.n_genes}.",
        *note_if(
            dropped,
            f"{dropped:,} genes are left out, without regard to response, for being constant, or missing or at"
            " the table's lowest value in over three quarters of the samples.",
        ),
        _filter(a),
        *note_if(fewer, f"Components are limited to a third of the lines: {listed(fewer, 3)}."),
        *note_if(
            any(len(task.lines) > MOST_LEFT_OUT_SINGLY for task in a.tasks),
            f"With more than {MOST_LEFT_OUT_SINGLY} lines, rounds of ten folds replace the jackknife.",
        ),
        *note_if(
            a.tasks[0].classes,
            "The response is two classes, so the regression is on 1 for sensitive and 0 for resistant. The"
            " score is its prediction less one half, and AUC takes the place of r.",
        ),
        *note_if(len(a.tasks) > MOST_FEATURED, f"The figures are for the first {MOST_FEATURED} in `drugs`."),
    ]
    return Section(paragraphs(" ".join(notes), shared.classes(a).text))


@in_place_of(_your_lines)
def classes(a: Analysis) -> Section:
    """The lines, genes and drugs that are analysed, and who is sensitive."""
    own, relatives = (paper_lines()[kind].isin(a.response.index).sum() for kind in ("line", "relative"))
    text = (
        "The paper's arrays and its table of responses are lost, so these data are a substitute:"
        f" {len(a.response)} colorectal lines in {a.p.screen}, of which {own} are the paper's own and"
        f" {relatives} are relatives of its lines. The response is viability, as {a.panel.response_units},"
        f" where the paper measured apoptosis. {_filter(a)}"
    )
    return Section(paragraphs(text, shared.classes(a).text))


def _tree_tables(joins: pd.DataFrame, groups: pd.Series) -> dict[str, pd.DataFrame]:
    return {"tree": joins, "leaves": pd.DataFrame({"sample": groups.index, "group": groups.to_numpy()})}


def _your_tree(a: Analysis) -> Section | Skipped:
    if a.own_tree is None:
        return Skipped(f"a tree is drawn for up to {MOST_CLUSTERED} samples, and needs at least 10 genes.")
    left, right, distance, _ = a.own_tree.iloc[0]
    text = (
        f"On the {min(a.X.shape[1], CLUSTERING_GENES)} most variable genes, the most alike samples are"
        f" {a.lines.index[int(left)]} and {a.lines.index[int(right)]} (r = {two(1 - distance)}). If any come"
        " from one donor, give them one group in `samples`."
    )
    return Section(text, _tree_tables(a.own_tree, a.lines.where(a.lines.duplicated(keep=False))))


@in_place_of(_your_tree)
def clustering(a: Analysis) -> Section:
    """Whether lines from one patient find each other."""
    joins, groups, together = a.relatives
    text = (
        f"GDSC has no two lines from one of the paper's patients, so this uses CCLE's profiles of {len(groups)}"
        f" of the paper's lines. Of the {len(together)} related pairs among them, {sum(together.values())}"
        f" join each other before any other line: {listed(filter(together.get, together)) or 'none'}."
    )
    return Section(text, _tree_tables(joins, groups))


def correlated_genes(a: Analysis) -> Section:
    """How many genes go with each drug's response, and which go most closely."""
    parts = []
    for task, _ in a.fits:
        genes, n = a.ranked_genes[a.ranked_genes["drug"] == task.drug], a.gene_counts(task)
        strongest = listed(f"{gene.symbol} ({two(gene.r)})" for gene in genes.head(5).itertuples())
        parts.append(
            f"{task.drug}: {n['positive'] + n['negative']:,} of {len(genes):,} genes have P < {a.p.alpha:g},"
            f" where chance gives {a.p.alpha * len(genes):,.0f} on average; {n['positive']:,} are higher in"
            f" sensitive lines and {n['negative']:,} in resistant ones. A false discovery rate of 5% keeps"
            f" {n['discoveries']:,}. The strongest correlations: {strongest}."
        )
    return Section(paragraphs(*parts))


def jackknife(a: Analysis) -> Section:
    """Each drug's held-out score, and whether its predictions are of the right size."""
    table, measure, parts = a.jackknife, a.assessment.measure.name, []
    for (task, held), row in zip(a.fits, table.itertuples(), strict=False):
        text = f"{task.drug}: with {row.genes} genes,"
        if task.classes:
            text += f" the calls have a balanced accuracy of {balanced_accuracy(task.y, held.scores):.0%}."
        else:
            text += f" the squared error is {abs(row.q2):.0%} {'below' if row.q2 > 0 else 'above'} that of"
            text += " always predicting the training mean."
        if not task.classes and not np.isnan(row.equality_p):
            text += (
                f" The line through the points has slope {two(row.slope)} and intercept {two(row.intercept)},"
                f" and {'departs' if row.equality_p < 0.05 else 'does not clearly depart'} from the line of"
                f" equality (P = {row.equality_p:.2g})."
            )
        parts.append(text)
    shown = table[["drug", "lines"]].assign(
        **{
            f"held-out {measure} (95% interval)": [bracketed(each, ".2f") for each in a.assessment.estimates],
            "Q²": table["q2"].map(two),
            "variance in the components": table["component_variance"].map("{:.0%}".format),
            "best N, with hindsight": table["best_genes"],
            f"{measure} at that N": table["best_score"].map(two),
        }
    )
    return Section(paragraphs(*parts), {"jackknife": table}, shown.iloc[np.argsort(-table["score"].round(9))])


def random_genes(a: Analysis) -> Section | Skipped:
    """The same jackknife on genes drawn at random from those that pass the expression filter."""
    tests = {task.drug: test for task, test in zip(a.tasks, a.assessment.against_random, strict=True) if test}
    if not tests:
        return Skipped("the model already uses every gene, so there are no others to draw.")
    parts = [
        f"{drug}: {a.protocol.n_genes} random genes give {a.assessment.measure.name} = {two(level.value)} on"
        f" average, and 95% of {len(test.null)} draws lie between {two(level.low)} and {two(level.high)}. The"
        f" signature, at {two(test.observed)}, {beats(test.p)} them ({evidence_of(test, 'draw')})."
        for drug, test in list(tests.items())[:MOST_FEATURED]
        for level in [chance_level(test.null)]
    ]
    paths = [
        pd.DataFrame({"drug": task.drug, "draw": k + 1, "genes": draw.sizes, "score": draw.by_size})
        for task, draws in zip(a.tasks, a.random_paths, strict=False)
        for k, draw in enumerate(draws)
    ]
    scores = pd.concat(pd.DataFrame({"drug": drug, "score": test.null}) for drug, test in tests.items())
    return Section(paragraphs(*parts), {"random_genes": scores, "random_paths": pd.concat(paths)})


def _rivals(a: Analysis) -> Iterator[tuple[str, str, Rival]]:
    yield from ((a.tasks[0].drug, symbol, rival) for symbol, (rival, *_) in a.single_markers.items())
    yield from ((a.tasks[k].drug, _STATUSES[column][0], s.rival) for (k, column), s in a.statuses.items())


def _rival_table(a: Analysis, names: list[str]) -> pd.DataFrame:
    columns = ["drug", "marker", f"its held-out {a.assessment.measure.name}"]
    columns += ["the signature's lead (95% interval)", "squared error that the signature saves"]
    rows = [
        (drug, name, two(rival.held.score), bracketed(rival.lead, ".2f"), bracketed(rival.saved, ".0%"))
        for drug, name, rival in _rivals(a)
        if name in names
    ]
    return pd.DataFrame(rows, columns=columns)


def single_markers(a: Analysis) -> Section | Skipped:
    """The jackknife of the first drug on one gene at a time, beside the signature's."""
    if not a.single_markers:
        return Skipped("to try genes that are known to matter for your drug, name them in `marker_genes`.")
    task, sentences, frames = a.tasks[0], [], []
    for symbol, (rival, normal, direct) in a.single_markers.items():
        sentences.append(
            f"{symbol} mRNA and sensitivity to {task.drug} have {_CORRELATIONS[normal]} = {direct:.2f}."
        )
        observed, predicted = on_lines(task, rival.held)
        table = {"group": a.lines.unique()[task.lines], "drug": task.drug, "gene": symbol}
        table |= {"expression": task.by_line(a.X[task.rows, a.marker_columns[symbol]]), "observed": observed}
        frames.append(pd.DataFrame(table | {"predicted": predicted, "score": rival.held.score}))
    text = " ".join(
        [*sentences, _in_words({name: _contest(r)[0] for name, (r, *_) in a.single_markers.items()})]
    )
    return Section(text, {"single_markers": pd.concat(frames)}, _rival_table(a, list(a.single_markers)))


def status(a: Analysis) -> Section | Skipped:
    """The responses of lines with and without a mutation, or microsatellite instability."""
    if not a.statuses:
        return Skipped(
            f"this needs a mutation column in `samples`, with {FEWEST_WITH_A_STATUS} lines of each status."
        )
    parts, frames = [], []
    for (k, column), (altered, response, p, effect, _) in a.statuses.items():
        drug, levels = a.tasks[k].drug, _STATUSES[column][1:]
        differ = f"are {'more' if effect.value > 0 else 'less'} sensitive than"
        parts.append(
            f"{drug}: the {altered.sum()} {levels[1]} lines {differ if p < 0.05 else 'do not clearly differ from'}"
            f" the other {(~altered).sum()} (rank-biserial r = {two(effect.value)}, P = {p:.2g})."
        )
        table = {"group": altered.index, "drug": drug, "marker": column, "altered": altered}
        frames.append(
            pd.DataFrame(table | {"status": np.take(levels, altered), "response": response, "p": p})
        )
    names = [words[0] for words in _STATUSES.values()]
    return Section(paragraphs(*parts), {"status": pd.concat(frames)}, _rival_table(a, names))


def two_drugs(a: Analysis) -> Section | Skipped:
    """How far the responses to the first two drugs agree."""
    if not a.two_drugs:
        return Skipped("this needs two drugs with continuous responses, in ten of the same lines.")
    both, normal, agreement = a.two_drugs
    (first, second), ranks = both.columns, both.rank(ascending=False, method="min").astype(int)
    apart = (ranks[first] - ranks[second]).abs().idxmax()
    text = (
        f"Over {len(both):,} lines, the responses to {first} and {second} have {_CORRELATIONS[normal]} ="
        f" {agreement:.2f}. They disagree most on {apart}, which ranks {ranks[first][apart]} for the first and"
        f" {ranks[second][apart]} for the second, where 1 is the most sensitive."
    )
    table = {"group": both.index, "first": first, "second": second, "x": both[first], "y": both[second]}
    return Section(text, {"two_drugs": pd.DataFrame(table | {"correlation": agreement.value})})


def general_sensitivity(a: Analysis) -> Section | Skipped:
    """What is predicted once each line's mean response to the other drugs is taken out."""
    if not a.specific:
        return Skipped(f"this needs continuous responses to at least {FEWEST_OTHER_DRUGS} other drugs.")
    parts, frames = [], []
    for task, (general, r, held, left, test) in zip(a.tasks, a.specific, strict=False):
        parts.append(
            f"{task.drug}: response has r = {two(r)} with a line's mean standardised response to"
            f" {a.standardised_responses.columns.difference([task.drug]).size:,} other drugs. What is left is"
            f" predicted with r = {left:.2f}."
        )
        parts[-1] += f" That {beats(test.p)} chance ({evidence_of(test)})." if test else ""
        table = {
            "sample": a.lines.index[task.rows],
            "drug": task.drug,
            "general": general,
            "response": task.y,
        }
        table |= {"left": held.observed, "predicted": held.scores, "general_r": r, "left_r": left.value}
        frames.append(pd.DataFrame(table))
    return Section(paragraphs(*parts), {"general_sensitivity": pd.concat(frames)})


readings = partial(shared.readings, labels=_READINGS)


def _contest(found: Test | Rival) -> tuple[str, str]:
    """The outcome of a comparison as a verb, and its evidence in a few words."""
    if isinstance(found, Test):
        narrow = max(NARROW, 1 / (len(found.null) + 1)) < found.p <= ALPHA
        return "narrowly beats" if narrow else beats(found.p), f"p = {found.p:.2g}"
    if found.lead.low > 0:
        if found.saved.low > 0:
            return "beats", "ahead in score and in squared error"
        return "outscores", "ahead in score, but not clearly in squared error"
    return (
        "loses to" if found.lead.high < 0 else "does not clearly beat",
        f"a lead of {two(found.lead.value)}",
    )


def _in_words(outcomes: dict[str, str]) -> str:
    """One drug's rivals as sentences, grouped by outcome.

    >>> _in_words({"ERCC1": "does not clearly beat", "tissue": "does not clearly beat"})
    'The signature does not clearly beat ERCC1 or tissue.'
    """
    sentences: list[str] = []
    for outcome in _ANSWERS:
        if rivals := [rival for rival, found in outcomes.items() if found == outcome]:
            names = listed(rivals, last="or" if outcome == "does not clearly beat" else "and")
            caveat = ", though not clearly in squared error" if outcome == "outscores" else ""
            sentences.append(f"{'It' if sentences else 'The signature'} {outcome} {names}{caveat}.")
    return " ".join(sentences)


def what_holds_up(a: Analysis) -> Section:
    """The signature against each of its rivals, in one table."""
    found, within = a.assessment, f"shuffles within {getattr(a.labels.get('tissue'), 'name', '')}"
    words = {"chance": "chance", "tissue": within}
    words |= {f"best_size_{name}": f"{rival} at the best N" for name, rival in words.items()}
    contests: list[tuple[str, str, Test | Rival | None]] = []
    for task, tests, random in zip(a.tasks, found.shuffles, found.against_random, strict=True):
        contests += [(task.drug, words[name], test) for name, test in tests.items() if name in words]
        contests.append((task.drug, "random genes", random))
    contests += _rivals(a)
    specific = zip(a.tasks, a.specific, strict=False)
    contests += [(task.drug, "chance, once general sensitivity is removed", s.test) for task, s in specific]
    rows = [(drug, rival, *_contest(each)) for drug, rival, each in contests if each]
    table = pd.DataFrame(rows, columns=["drug", "rival", "outcome", "evidence"])
    cells = table.assign(cell=[f"{_ANSWERS[outcome]} ({evidence})" for *_, outcome, evidence in rows])
    shown = cells.pivot(index="rival", columns="drug", values="cell").reindex(
        index=table["rival"].unique(), columns=[task.drug for task, _ in a.fits]
    )
    return Section(
        "Each p is for one test, with no allowance for the number of tests or of drugs.",
        {"contests": table},
        shown.fillna("not tested").rename_axis("Does the signature beat…").reset_index(),
    )


@paper_only
def chance_at_thirty(a: Analysis) -> Section | Skipped:
    """How often 30 lines give the paper's r with nothing to find, and random genes as poor as its draw."""
    if "fu" not in a.of_the_paper:
        return OTHER_DRUGS
    if a.thirty_lines is None:
        return NO_SUBSETS
    r, random_r, n = printed("fu_r").value, printed("random_r").value, len(a.thirty_lines)
    found = a.luck_at_thirty(r, random_r)
    text = (
        f"In {n} subsets of {SIZE} lines with shuffled profiles, r reaches the paper's {two(r)} in"
        f" {found['fixed']:.0%} at N = {a.protocol.n_genes}, and in {found['best']:.0%} at the best of"
        f" {len(a.protocol.sizes)} values of N. The paper's N was also its best, so the second share is the one"
        " to set beside its P."
    )
    text += "" if a.p.exhaustive else " It tried every N, which would raise that share a little."
    text += (
        f"\n\nOn the same subsets, unshuffled, one draw of random genes gives r = {two(found['random'].value)}"
        f" on average, and {round(found['random_as_poor'].value * n)} of the {n} draws do no better than the"
        f" paper's {random_r:g}. Both comparisons are inferences from our lines to theirs."
    )
    table = pd.DataFrame(a.thirty_lines[:, :2], columns=[f"N = {a.protocol.n_genes}", "best N"])
    return Section(text, {"thirty_lines": table.melt(var_name="choice", value_name="r")})


@paper_only
def named_lines(a: Analysis) -> Section | Skipped:
    """The paper's examples of response, and a simulation of the worst that its related lines could do."""
    if "fu" not in a.of_the_paper:
        return OTHER_DRUGS
    task, (sensitive, resistant) = a.tasks[a.of_the_paper["fu"]], a.example_ranks
    text = (
        f"The paper's examples of sensitivity to {task.drug}, {listed(sensitive.index)}, rank"
        f" {listed(map(str, sensitive))} of our {len(task.y)} lines. Its examples of resistance,"
        f" {listed(resistant.index)}, rank {listed(map(str, resistant))}."
    )
    if a.twins is not None:
        text += (
            f"\n\n{sum(map(len, RELATED_GROUPS.values()))} of the paper's {SIZE} lines have a relative among"
            " the others, which its jackknife leaves in training. This is a simulation of the worst case. We"
            " give real profiles shuffled responses, so that there is nothing to learn, and copy some of them,"
            f" response and all, into families of the paper's sizes. Over {len(a.twins)} rounds, leaving out"
            f" one line gives a mean r of {two(a.twins[:, 0].mean())}, and leaving out its whole family"
            f" {two(a.twins[:, 1].mean())}. Real relatives differ in profile and in response, so their effect"
            " should be smaller; without the paper's data it cannot be measured."
        )
    return Section(text)


@paper_only
def gene_lists(a: Analysis) -> Section | Skipped:
    """The length, overlap and functions of the lists of correlated genes, in subsets of 30 lines."""
    if not a.gene_lists:
        return NO_SUBSETS if a.of_the_paper else OTHER_DRUGS
    parts, rows = [], []
    for key, found in a.gene_lists.items():
        drug, chance = a.tasks[a.of_the_paper[key]].drug, found["chance"]
        text = f"{drug}: in {SIZE} lines, {found['gene_share']:.1%} of the genes have P < {a.p.alpha:g}."
        text += f" Shuffled lines give {chance.low:.1%} to {chance.high:.1%}." if chance else ""
        text += (
            f" {found['overlap'].value:.0%} of its list is on the other drug's." if "overlap" in found else ""
        )
        parts.append(text)
        tests = {name: found[f"{name}_test"] for name in CATEGORIES[key]}
        rows += [(drug, _CATEGORIES[name], test.members, found[name], test.p) for name, test in tests.items()]
    table = pd.DataFrame(
        [(*row[:3], *row[3], row[4]) for row in rows],
        columns=["drug", "category", "genes", "fold", "low", "high", "P"],
    )
    parts.append(
        f"Clearly enriched: {(table['low'] > 1).sum() or 'none'} of the {len(table)} categories that the paper"
        f" names. Fold enrichment is the mean over {N_SUBSETS} subsets. P is for the list from all the lines,"
        " and treats co-expressed genes as independent."
    )
    folds = {"fold enrichment (95% interval)": [bracketed(row[3], ".2f") for row in rows]}
    shown = table[["drug", "category", "genes"]].assign(**folds, P=table["P"].map("{:.2g}".format))
    return Section(paragraphs(*parts), {"enrichment": table}, shown)


@paper_only
def named_genes(a: Analysis) -> Section | Skipped:
    """The correlation with response of each gene that the paper names."""
    if not a.named_genes:
        return OTHER_DRUGS
    rows = [(a.tasks[k].drug, symbol, *r) for (k, symbol), r in a.named_genes.items()]
    table = pd.DataFrame(rows, columns=["drug", "gene", "r", "low", "high"])
    clear = [f"{symbol} ({two(r.value)})" for (_, symbol), r in a.named_genes.items() if not r.holds(0)]
    text = (
        f"The panel has {len(table)} of the genes that the paper names, counting RFC3, TOP2A and MTHFD2 for"
        " families whose member it does not give. The interval of r excludes zero for"
        f" {listed(clear, 10) or 'none of them'}."
    )
    intervals = {"r with sensitivity (95% interval)": [bracketed(r, ".2f") for r in a.named_genes.values()]}
    return Section(text, {"named_genes": table}, table[["drug", "gene"]].assign(**intervals))


@paper_only
def arithmetic(a: Analysis) -> Section:
    """Whether each printed P follows from its r, and whether the gene counts agree."""
    table = p_values().replace({"correlation": _PRINTED})
    odd = table[table["lines that fit"] != SIZE]
    text = f"{len(table) - len(odd)} of {len(table)} printed P-values follow from their r and {SIZE} lines,"
    text += " allowing for rounding."
    if len(odd):
        fits = listed(f"{label} fits {lines:.0f} lines" for label, lines in odd.iloc[:, [0, -1]].to_numpy())
        text += (
            f" Of the others, {fits}. A few lines may have lacked a measurement; these are also rank"
            " correlations, whose P can be computed in more than one way."
        )
    counts = " or ".join(map(str, shared_genes())) or "no count of"
    return Section(
        f"{text} The two overlaps of the gene lists fit {counts} shared genes.",
        {"printed_p_values": table},
        table,
    )


def _in_brief(a: Analysis) -> str:
    parts = [
        "The paper reports that expression predicts how colon cancer lines respond to 5-fluorouracil and"
        " camptothecin, and that its chosen genes beat both random genes and single markers. Its data are"
        f" lost, so we test it on a substitute: {len(a.response)} colorectal lines of {a.p.screen}, each"
        f" predicted from the others by a signature of {a.protocol.n_genes} genes."
    ]
    for k, (task, _) in enumerate(a.fits):
        chance, random = a.assessment.shuffles[k].get("chance"), a.assessment.against_random[k]
        text = (
            f"{task.drug}: predicted and observed responses have r = {a.assessment.estimates[k]:.2f}, which"
        )
        text += (
            f" {_contest(chance)[0]} chance ({evidence_of(chance)})."
            if chance
            else " was not tested against chance."
        )
        rivals = {"random genes": random} | {
            name: rival for drug, name, rival in _rivals(a) if drug == task.drug
        }
        text += f" {_in_words({name: _contest(each)[0] for name, each in rivals.items() if each})}"
        if a.specific and (test := a.specific[k].test):
            text += (
                f" With each line's sensitivity to drugs in general taken out, it {_contest(test)[0]} chance."
            )
        scores = a.readings.loc[a.readings["facet"] == task.drug, "value"]
        parts.append(
            f"{text} Other choices of data and method put r between {two(scores.min())} and {two(scores.max())}."
        )
    return paragraphs(*parts)


answer = partial(shared.answer, in_brief=_in_brief)
