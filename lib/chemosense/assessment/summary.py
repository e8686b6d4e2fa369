"""An assessment in words: the one answer that every notebook and `assess` give."""

from math import isnan
from typing import Any

import pandas as pd

from chemosense.assessment.assessment import Assessment
from chemosense.assessment.held_out import AUC, CORRELATION
from chemosense.assessment.shuffles import ALPHA
from chemosense.wording import two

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
    AUC: "the chance that a sensitive sample outscores a resistant one: 0.5 is guessing",
}


def labelled(table: pd.DataFrame, found: Assessment, measure: str = "", **labels: str) -> pd.DataFrame:
    """A `comparison` with a label for each id, and the name of what it measures."""
    words = LABELS | {name: f"{known.name} alone" for name, known in found.labels.items()} | labels
    return table.assign(label=table["id"].map(words), measure=measure or f"held-out {found.measure.name}")


def summary(found: Assessment) -> str:
    """Whether the profiles predict each drug better than chance, random genes and tissue."""
    table, n_permutations = found.signals, found.controls.n_permutations
    best = table.sort_values(["q", "score"], ascending=[True, False], kind="stable")
    parts = [_drug(signal, found) for signal in best.head(MOST_DRUGS_DESCRIBED).itertuples()]
    n_tested, n_signals = table["p"].count(), (table["q"] <= ALPHA).sum()
    if n_tested and 1 / (n_permutations + 1) > ALPHA:
        parts.insert(
            0,
            f"With n_permutations at {n_permutations}, p cannot reach {ALPHA}, so this run could not have"
            " shown a signal. Raise it to 99 or more.",
        )
    elif n_tested > 1:
        parts.insert(
            0,
            f"There is a signal for {n_signals or 'none'} of the {n_tested} drugs tested against chance, at a"
            f" false discovery rate of {ALPHA:.0%}.",
        )
    if len(table) > MOST_DRUGS_DESCRIBED:
        parts.append(f"signals.csv has all {len(table)} drugs.")
    if n_signals and "tissue" not in found.labels:
        parts.append("Tissue was not checked: that needs a samples table with more than one tissue.")
    meaning = _MEANINGS.get(found.measure, "the share of those calls that are right")
    parts.append(
        "How to read this: each sample was predicted by a model that was chosen and fitted without it. The"
        f" held-out {found.measure.name} is {meaning}, and 1 is perfect."
    )
    return "\n\n".join(parts)


def _drug(signal: Any, found: Assessment) -> str:
    score = f"held-out {found.measure.name} {two(signal.score)}"
    if isnan(signal.p):
        return f"{signal.drug}: {score}. It was not tested against chance, so this is no evidence either way."
    adjusted = f", or {signal.q:.2g} allowing for the other drugs" if signal.q - signal.p > 1e-9 else ""
    figures = f"{score}, against {two(signal.chance)} after shuffling; p = {signal.p:.2g}{adjusted}"
    if signal.q > ALPHA:
        return f"{signal.drug}: no evidence of a signal ({figures})."
    text = f"{signal.drug}: the profiles predict response better than chance ({figures})."
    if not isnan(signal.p_random):
        outcome = "beat" if signal.p_random <= ALPHA else "are not clearly better than"
        text += (
            f" The chosen genes {outcome} random ones, which score {two(signal.random_genes)}"
            f" (p = {signal.p_random:.2g})."
        )
    if not isnan(signal.p_within_tissue):
        outcome = "holds within tissues" if signal.p_within_tissue <= ALPHA else "may be no more than tissue"
        text += f" The signal {outcome} (p = {signal.p_within_tissue:.2g});"
        text += f" tissue alone scores {two(signal.tissue)}."
    return text
