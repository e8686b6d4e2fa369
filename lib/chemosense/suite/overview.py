"""The plain lines that open the report and the README: what holds up of each paper, and of them all."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from chemosense.claims import scorecard
from chemosense.claims.published import Claim
from chemosense.claims.record import Entry, Record
from chemosense.suite.runs import Run
from chemosense.wording import count, listed

_HOLDS, _UNCLEAR, _FAILS = "it holds that", "it is unclear whether", "we do not find that"
_OUTCOMES = {
    "reproduced": _HOLDS,
    "consistent": _HOLDS,
    "depends on choices": "it depends on choices in the analysis whether",
    "inconclusive": _UNCLEAR,
    "differs": _FAILS,
}


class Overview(NamedTuple):
    """A line for each paper, by its id; and what they add up to, if there are several."""

    lines: dict[str, str]
    together: str


class _Told(NamedTuple):
    claim: Claim
    entry: Entry
    data: str
    outcome: str


def overview(records: Mapping[Run, Record]) -> Overview:
    """Each claim that has a gist is told once, from the first of these runs that could score it."""
    judged = {run: record for run, record in records.items() if scorecard.judged(record)}
    lines: dict[str, str] = {}
    every: list[_Told] = []
    for paper in dict.fromkeys(run.paper for run in judged):
        runs = {run: record for run, record in judged.items() if run.paper == paper}
        told: dict[str, _Told] = {}
        for run, record in runs.items():
            for claim, entry in scorecard.judged(record):
                if claim.gist and (outcome := _OUTCOMES.get(entry.verdict or "")):
                    told.setdefault(claim.id, _Told(claim, entry, claim.data or run.data, outcome))
        counted = [f"Of its claims, on {run.data}: {scorecard.summary(r)}." for run, r in runs.items()]
        cautions = dict.fromkeys(text for record in runs.values() for text in scorecard.cautions(record))
        lines[paper] = " ".join([*(_sentences(list(told.values())) if told else counted), *cautions])
        every += told.values()
    return Overview(lines, _together(every) if len(lines) > 1 and every else "")


def _sentences(told: list[_Told]) -> Iterator[str]:
    for data in dict.fromkeys(t.data for t in sorted(told, key=lambda t: bool(t.claim.data))):
        here = [t for t in told if t.data == data]
        here.sort(key=lambda t: list(_OUTCOMES.values()).index(t.outcome))
        clauses = []
        for outcome, alike in groupby(here, lambda t: t.outcome):
            joint = f", {'and' if outcome == _HOLDS else 'or'} {outcome.split()[-1]} "
            clauses.append(f"{outcome} {joint.join(map(_gist, alike))}")
        substitute = " (a substitute)" if any(t.entry.evidence == "substitute" for t in here) else ""
        yield f"On {data}{substitute}, {'; '.join(clauses)}."


def _gist(told: _Told) -> str:
    gist, ours = told.claim.gist, told.entry.ours
    return gist.partition(" (")[0] if ours is None else gist.format(ours=ours, published=told.claim.value)


def _together(told: list[_Told]) -> str:
    said = []
    for theme in dict.fromkeys(t.claim.theme for t in told if t.claim.theme):
        outcomes = [t.outcome for t in told if t.claim.theme == theme]
        held, failed = outcomes.count(_HOLDS), outcomes.count(_FAILS)
        rest = {"is unclear": len(outcomes) - held - failed, "is not found": failed}
        parts = [f"holds in {held} of {count(len(outcomes), 'test')}"]
        parts += [f"{words} in {n}" for words, n in rest.items() if n]
        said.append(f"That {theme} {listed(parts)}.")
    if any(t.entry.evidence == "substitute" for t in told):
        said.append("A test on substitute data cannot show that a paper was wrong.")
    return " ".join(said)
