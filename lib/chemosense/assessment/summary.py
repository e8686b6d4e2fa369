"""An assessment in words: the one answer that every notebook and `assess` give."""

from math import isnan
from typing import Any

import pandas as pd

from chemosense.assessment.assessment import Assessment
from chemosense.assessment.held_out import ACCURACY, AUC, BALANCED_ACCURACY, CORRELATION
from chemosense.assessment.shuffles import ALPHA, least_p
from chemosense.sections import say
from chemosense.wording import listed, two

MOST_DRUGS_DESCRIBED = 5

LABELS = {
    "as_run": "as run",
    "random_genes": "random genes (95% of draws)",
    "constant": "the same prediction for all",
    "nested": "N chosen inside the fold",
    "hindsight": "N chosen with hindsight",
    "ranked_outside": "genes ranked on all samples",
}
_MEANINGS = {
    CORRELATION: "the correlation of those predictions with what was measured: 0 is no association",
    BALANCED_ACCURACY: "the share of right calls, averaged over the two classes: 0.5 is guessing",
    ACCURACY: "the share of right calls",
    AUC: "the chance that a sensitive sample outscores a resistant one: 0.5 is guessing",
}


def labelled(table: pd.DataFrame, found: Assessment, measure: str = "", **labels: str) -> pd.DataFrame:
    """A `comparison` with a label for each id, and the name of what it measures."""
    words = LABELS | {name: f"{known.name} alone" for name, known in found.labels.items()} | labels
    return table.assign(label=table["id"].map(words), measure=measure or f"held-out {found.measure.name}")


def summary(found: Assessment) -> str:
    """Whether the profiles predict each drug better than chance, random genes, tissue and batch."""
    table, n_permutations = found.signals, found.controls.n_permutations
    best = table.sort_values(["q", "score", "drug"], ascending=[True, False, True])
    parts = [_named(row.drug, _drug(row, found)) for row in best.head(MOST_DRUGS_DESCRIBED).itertuples()]
    n_tested, n_signals, opening = table["p"].count(), (table["q"] <= ALPHA).sum(), ""
    if n_tested and 1 / (n_permutations + 1) > ALPHA:
        opening = f"""With n_permutations at {n_permutations}, p cannot reach {ALPHA}, so this run could not
            have shown a signal. Raise it to 99 or more."""
    elif n_tested > 1:
        opening = f"""There is a signal for {n_signals or "none"} of the {n_tested} drugs tested against
            chance, at a false discovery rate of {ALPHA:.0%}."""
    if len(table) > MOST_DRUGS_DESCRIBED:
        parts.append(f"signals.csv has all {len(table)} drugs.")
    if n_signals and "tissue" not in found.labels:
        parts.append("Tissue was not checked: no two tissues were named.")
    if pairs := listed(f"{first} with {second}" for first, second in found.copies):
        parts.append(f"These are alike enough to be near-copies, so were held out together as one: {pairs}.")
    closing = f"""How to read this: each sample was predicted by a model that was chosen and fitted without
        it. The held-out {found.measure.name} is {_MEANINGS[found.measure]}, and 1 is perfect."""
    return say(opening, *parts, closing).text


def _named(drug: str, text: str) -> str:
    return f"{drug}: {text}" if drug else text[0].upper() + text[1:]


def _drug(signal: Any, found: Assessment) -> str:
    score = f"Held-out {found.measure.name} is {found.estimates[signal.Index]:z.2f}"
    batch = f" Batch alone scores {two(signal.batch)}." if "batch" in found.labels else ""
    if isnan(signal.p):
        why = "Response is confounded with batch, which leaves nothing to shuffle"
        why = why if found.controls.n_permutations else "It was not tested against chance"
        return f"{score}.{batch} {why}, so this is no evidence either way."
    adjusted = f", or {signal.q:.2g} allowing for the other drugs" if signal.q - signal.p > 1e-9 else ""
    shuffling = "shuffling within batch" if batch else "shuffling"
    figures = f"{score}, against {two(signal.chance)} after {shuffling}; p = {signal.p:.2g}{adjusted}.{batch}"
    if signal.q > ALPHA:
        return f"no evidence of a signal from this model. {figures} {_power(signal, found)}"
    text = f"the profiles predict response better than chance. {figures}"
    if not isnan(signal.p_random):
        outcome = "beat" if signal.p_random <= ALPHA else "are not clearly better than"
        text += f" The chosen genes {outcome} random ones, which score {two(signal.random_genes)}"
        text += f" (p = {signal.p_random:.2g})."
    if not isnan(signal.p_within_tissue):
        outcome = "holds within tissues" if signal.p_within_tissue <= ALPHA else "may be no more than tissue"
        text += f" The signal {outcome} (p = {signal.p_within_tissue:.2g})."
    elif "tissue" in found.labels:
        text += " The signal may be no more than tissue: within a tissue there is nothing to shuffle."
    return text + (f" Tissue alone scores {two(signal.tissue)}." if "tissue" in found.labels else "")


def _power(signal: Any, found: Assessment) -> str:
    floor, least = least_p(found.tasks[signal.Index]), found.detectable(signal.Index)
    few = f"With {signal.lines} independent samples,"
    if floor > ALPHA:
        return f"""{few} even perfect calls could be luck, and p cannot fall below {floor:.2g}. More of those
            would help, and more replicates would not."""
    if least >= 1:
        return f"{few} even a strong signal would often be missed."
    return f"{few} it takes a true score of about {two(least)} to be found reliably."
