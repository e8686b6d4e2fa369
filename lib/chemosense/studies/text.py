"""The sections that every notebook has, and the mark for those that concern only the paper."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import TypeVar

import pandas as pd

from chemosense import markup
from chemosense.assessment.shuffles import ALPHA, Test
from chemosense.assessment.summary import labelled, summary
from chemosense.data.panel import Panel
from chemosense.estimate import Estimate
from chemosense.evaluation.nulls import chance_level
from chemosense.sections import Section, Skipped, section
from chemosense.studies.analysis import BaseAnalysis
from chemosense.studies.claims import STEADY
from chemosense.studies.drugs import full_name
from chemosense.wording import by_reason, count, listed, note_if, permutation_p, two

A = TypeVar("A", bound=BaseAnalysis)
Words = Callable[[A], Section | Skipped]

NO_PERMUTATIONS = Skipped("n_permutations is 0, so nothing is shuffled.")
_NOT_YOURS = Skipped("this concerns the paper's own study, and not your data.")


def paper_only(words: Words[A], yours: Words[A] = lambda _: _NOT_YOURS) -> Words[A]:
    """Mark a section that is about the paper. On a user's tables it is skipped, or gives way to `yours`."""
    return wraps(words)(section(lambda a: yours(a) if a.is_own else words(a)))


def in_place_of(yours: Words[A]) -> Callable[[Words[A]], Words[A]]:
    """Mark the paper's own version of a section that every user gets alike."""
    return lambda words: paper_only(words, yours)


def paragraphs(*parts: str) -> str:
    """Those parts that are not empty, as paragraphs."""
    return "\n\n".join(filter(None, parts))


def beats(p: float) -> str:
    """What a p-value allows one to say."""
    return "beats" if p <= ALPHA else "does not clearly beat"


def evidence_of(test: Test, tries: str = "shuffle") -> str:
    """A test's p-value, marked if it is at its floor."""
    return permutation_p(test.p, len(test.null), tries)


def described(panel: Panel) -> Section:
    """What a panel holds: counts, scales, units and direction."""
    blocks = " and ".join(f"{b.values.shape[1]:,} {name}" for name, b in panel.blocks.items())
    units = " ".join(f"{name.capitalize()}: {block.units}." for name, block in panel.blocks.items())
    tissues = "" if panel.tissue is None else f" from {panel.tissue.nunique()} tissues"
    groups = "" if panel.groups is None else f" in {panel.groups.nunique():,} replicate groups"
    n_samples, n_responses = panel.response.shape
    text = (
        f"{n_samples:,} samples{groups}{tissues}, with {blocks}, and {count(n_responses, 'drug response')}."
        f" {units} Response: {panel.response_units}; higher means more sensitive."
    )
    notes = markup.bullets([*panel.provenance, *panel.notes])
    return Section(
        text, details=notes if panel.is_own else markup.folded("Sources, and what was left out", notes)
    )


def account(a: BaseAnalysis) -> Section:
    """What was read."""
    return described(a.data)


def who_is_who(a: BaseAnalysis, drug: str) -> str:
    """The most sensitive and the most resistant lines by name, so that swapped labels get noticed."""
    by_line = a.classes[a.classes["drug"] == drug].groupby(["class", "group"], sort=False)["response"].mean()
    sensitive = by_line["sensitive"].sort_values(ascending=False, kind="stable").index
    resistant = by_line["resistant"].sort_values(kind="stable").index
    return f"Sensitive to {full_name(drug)}: {listed(sensitive)}. Resistant: {listed(resistant)}."


def drugs_analysed(a: BaseAnalysis) -> str:
    """How many drugs are analysed, and why others are not."""
    text = f"Of {count(len(a.tasks) + len(a.left_out), 'drug')}, {len(a.tasks):,} can be analysed."
    return f"{text} Left out: {by_reason(a.left_out)}" if a.left_out else text


def classes(a: BaseAnalysis, rule: str = "") -> Section:
    """Which drugs are analysed, by what rule for the classes, and who is in them."""
    if a.tasks[0].classes and not rule:
        given = a.panel.response_scale == "classes"
        rule = f"The classes are {'those that were given' if given else 'the outer thirds of the response'}."
    replicates = note_if(not a.lines.is_unique, "Replicates share a fold, and each line counts once.")
    names = (who_is_who(a, a.tasks[k].drug) for k in a.assessment.featured)
    return Section(paragraphs(" ".join([drugs_analysed(a), rule, *replicates]), *names))


def null_table(tests: Mapping[str, Test], measure: str) -> pd.DataFrame:
    """A row for each shuffle of each test."""
    frames = (
        pd.DataFrame({"test": name, "measure": measure, "shuffled": t.null, "observed": t.observed, "p": t.p})
        for name, t in tests.items()
    )
    return pd.concat(frames, ignore_index=True)


def shuffles(a: BaseAnalysis) -> Section | Skipped:
    """Each drug against the whole procedure on shuffled profiles, freely and within tissue."""
    found = a.checked
    if not any(found.shuffles):
        return Skipped("batch leaves nothing to shuffle.") if a.p.n_permutations else NO_PERMUTATIONS
    tissue = found.labels["tissue"].name if "tissue" in found.labels else ""
    titles = {"chance": "", "tissue": f", within {tissue}"}
    titles |= {f"best_size_{name}": f", best N{words}" for name, words in titles.items()}
    tests = {
        task.drug + titles[name]: test
        for task, each in zip(found.tasks, found.shuffles, strict=True)
        for name, test in each.items()
    }
    parts = []
    for k in found.featured:
        if not (free := (each := found.shuffles[k]).get("chance")):
            continue
        level = chance_level(free.null)
        text = (
            f"{found.tasks[k].drug}: 95% of shuffles give {found.measure.name} between {two(level.low)} and"
            f" {two(level.high)}, and the observed {two(free.observed)} {beats(free.p)} chance"
            f" ({evidence_of(free)})."
        )
        if within := each.get("tissue"):
            text += f" It {beats(within.p)} shuffles within {tissue} (p = {within.p:.2g})."
        if best := each.get("best_size_chance"):
            text += (
                f" Picking the best of {len(found.protocol.sizes)} values of N afterwards adds"
                f" {two(best.null.mean() - level.value)} to an average shuffle. Held to that standard, the"
                f" best observed score, {two(best.observed)}, {beats(best.p)} chance (p = {best.p:.2g})."
            )
        parts.append(text)
    return Section(paragraphs(*parts), {"shuffles": null_table(tests, f"held-out {found.measure.name}")})


def baselines(a: BaseAnalysis) -> Section:
    """What simpler predictors score, and what leaks would have claimed."""
    found = a.checked
    table, parts = labelled(a.baselines, found), []
    for k, (drug, rows) in enumerate(table.groupby("facet", sort=False)):
        value = rows.set_index("id")["value"].map(two)
        text = f"{drug}: the held-out {found.measure.name} is {value['as_run']}"
        text += f", and {value['nested']} when each fold chooses N for itself." if "nested" in value else "."
        if random := found.against_random[k]:
            text += (
                f" It {beats(random.p)} random genes, which average {value['random_genes']}"
                f" ({evidence_of(random, 'draw')})."
            )
        labels = [f"{known.name} gives {value[name]}" for name, known in found.labels.items()]
        text += f" Knowing only a sample's {listed(labels)}." if labels else ""
        leaks = [f"{two(row.value)} with {row.label}" for row in rows.itertuples() if row.role == "leak"]
        text += f" A leak would have claimed {listed(leaks)}." if leaks else ""
        parts.append(text)
    return Section(paragraphs(*parts), {"baselines": table})


def readings(a: BaseAnalysis, labels: Mapping[str, str], measure: str = "") -> Section:
    """The headline under the other choices that the paper, or its substitute, leaves open."""
    table, parts = labelled(a.readings, a.assessment, measure, **labels), []
    for facet, rows in table.round(9).groupby("facet", sort=False):
        ours = Estimate(*rows.iloc[0][["value", "low", "high"]])
        low, high = (rows.loc[k] for k in (rows["value"].idxmin(), rows["value"].idxmax()))
        text = (
            f"{rows['measure'].iloc[0]} is {ours:.2f} as run. Over {count(len(rows), 'reading')} it goes from"
            f" {two(low['value'])} ({low['label']}) to {two(high['value'])} ({high['label']})."
        )
        parts.append(f"{facet}: the {text}" if facet else f"The {text}")
    return Section(paragraphs(*parts), {"readings": table})


def stability(a: BaseAnalysis) -> Section:
    """How often each feature is chosen, and which samples are always missed."""
    chosen, errors, task = a.selection_frequency, a.assessment.sample_errors, a.tasks[a.featured]
    leading = f"; those chosen most often include {', '.join(chosen['feature'][:8])}" if len(chosen) else ""
    features = (
        f"Taking the best {max(map(len, a.selections))} features of {len(a.selections):,} fits for"
        f" {full_name(task.drug)}, {len(chosen):,} are chosen at least once, and"
        f" {(chosen['share'] >= STEADY).sum():,} in at least nine fits out of ten{leading}."
    )
    scope = "over all the drugs" if a.protocol.n_genes is None else "at each N, for that drug"
    always = errors.loc[errors["always_wrong"], "sample"]
    samples = (
        f"A sample's calls are counted {scope}. Of {len(errors):,} samples, those always called wrongly"
        f" are: {listed(always, 6) or 'none'}."
    )
    if not task.classes:
        samples += " Only the outer thirds are called: sensitive if predicted above the training median."
    return Section(paragraphs(features, samples), {"selection_frequency": chosen, "sample_errors": errors})


def new_samples(a: BaseAnalysis) -> Section | Skipped:
    """Predictions for the samples of `new_expression`."""
    table = a.new_predictions
    if table is None or a.new_cohort is None:
        return Skipped("no new_expression table was given.")
    sentences = [*a.new_cohort.notes, "These predictions are only as good as the held-out results above."]
    if a.is_own and a.p.n_permutations:
        weak = a.checked.signals.query("not q <= @ALPHA")["drug"]
        sentences += note_if(len(weak), f"Do not rely on those for {listed(weak)}, which showed no signal.")
    if a.new_cohort.centred:
        meaning = (
            "Centring gives any cohort the training mean, so no class or concentration can be read from it."
            " The score only puts these samples in order, from resistant to sensitive."
        )
    elif a.tasks[0].classes:
        meaning = (
            "The score is positive for sensitive, and is not a probability. There is no middle class: a"
            " sample of middling response is still called one way or the other."
        )
    else:
        meaning = (
            f"Predictions are in {a.panel.response_units}, so higher means more sensitive. Low to high is a"
            " 95% prediction interval, from the held-out errors."
        )
    shown = table.dropna(axis=1).rename(columns={"held_out": f"held-out {a.assessment.measure.name}"})
    return Section(paragraphs(" ".join(sentences), meaning), {"new_predictions": table}, shown)


def answer(a: A, in_brief: Callable[[A], str], also: Callable[[A], str] = lambda _: "") -> Section:
    """What heads the notebook: the summary for a user, or else the paper `in_brief`; with the main tables."""
    tables = {
        "classes": a.classes,
        "drugs_left_out": pd.DataFrame(a.left_out.items(), columns=["drug", "reason"]),
        "predictions": a.predictions,
        "score_by_genes": a.score_by_genes,
        "ranked_genes": a.ranked_genes,
    }
    if a.is_own:
        return Section(paragraphs(summary(a.checked), also(a)), tables | {"signals": a.checked.signals})
    return Section(in_brief(a), tables)
