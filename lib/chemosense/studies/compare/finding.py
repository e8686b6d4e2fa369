"""The result in words. Every word that judges is computed from an interval or a test."""

from collections.abc import Mapping

import pandas as pd

from chemosense.estimate import Estimate
from chemosense.studies.compare.contestants import BLIND, CONTENDERS
from chemosense.studies.compare.plan import NEW_LINES, NEW_TISSUE
from chemosense.studies.compare.tables import FDR, OVERALL, WITHIN, baselines, part, sides
from chemosense.wording import count, listed, two

_SETTINGS = {NEW_LINES: "Among lines of the same tissue", NEW_TISSUE: "In a new tissue"}


def finding(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Paragraphs: which method leads, whether any beats the baselines, and how that carries over."""
    summary, differences, tests = (
        part(tables[name], NEW_LINES, OVERALL) for name in ("summary", "differences", "drug_tests")
    )
    scores, references = summary.set_index("method"), baselines(summary["method"].tolist())
    best, *rest = scores.loc[list(CONTENDERS), "score"].sort_values(ascending=False, kind="stable").index
    level = [method for method in rest if method not in sides(differences, best)[1]]
    leader = (
        f"On new lines, over {count(scores['drugs'].iloc[0], 'drug')}, {best} has the highest mean Spearman"
        f" correlation: {Estimate(*scores.loc[best, ['score', 'low', 'high']]):.2f}. Then come "
        + listed(f"{method} {two(scores['score'][method])}" for method in rest)
        + (f". It cannot be told apart from {listed(level, last='or')}." if level else ". It beats all four.")
    )
    against = [
        f"The baseline “{name}” scores {two(scores['score'][name])}. {_verdicts(differences, name, 'it')}"
        for name in references
    ]
    won = tests["method"][(tests["against"] == references[0]) & (tests["result"] == "better")]
    wins = listed(f"{m} for {count((won == m).sum(), 'drug')}" for m in CONTENDERS if (won == m).any())
    against[0] += f" Drug by drug, at an FDR of {FDR:.0%}, it loses to {wins or 'no method'}."
    elsewhere = [_elsewhere(tables, test, references) for test in tables["summary"]["test"].unique()]
    return [text for text in (leader, *against, *elsewhere) if text]


def _elsewhere(tables: Mapping[str, pd.DataFrame], test: str, references: list[str]) -> str:
    scope = WITHIN if test in _SETTINGS else OVERALL
    summary, differences = (part(tables[name], test, scope) for name in ("summary", "differences"))
    if summary.empty:
        return ""
    scores = summary.set_index("method").loc[list(CONTENDERS), "score"]
    setting = _SETTINGS.get(test, f"Against {test}'s responses")
    return (
        f"{setting} ({count(summary['drugs'].iloc[0], 'drug')}), scores run from {two(scores.min())} to"
        f" {two(scores.max())} ({scores.idxmax()}). "
        + _verdicts(differences, references[0], "chance" if scope == WITHIN else references[0])
        + (f" {_verdicts(differences, BLIND, f'the {BLIND}')}" if BLIND in references else "")
    )


def _verdicts(differences: pd.DataFrame, against: str, called: str) -> str:
    better, worse = sides(differences, against)
    if len(better) == len(CONTENDERS):
        return f"All five methods beat {called}."
    sentence = f"{listed(better) or 'no method clearly'} beat{'s' if len(better) < 2 else ''} {called}"
    if worse:
        sentence += f"; {listed(worse)} {'does' if len(worse) == 1 else 'do'} worse"
    return f"{sentence[0].upper()}{sentence[1:]}."
