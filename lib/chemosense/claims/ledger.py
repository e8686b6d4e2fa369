"""A notebook's ledger: it shows each section, keeps its numbers, and closes with the scorecard."""

import re
from collections.abc import Iterator
from math import isfinite, isnan
from pathlib import Path
from typing import Any

from IPython.display import display

from chemosense import markup
from chemosense.claims import scorecard
from chemosense.claims.published import Claim, claims_of
from chemosense.claims.record import MIME_TYPE, Entry, Record
from chemosense.claims.results import Result
from chemosense.claims.verdicts import chance_of, verdict
from chemosense.data.panel import OWN
from chemosense.files import earlier_tables, write_tables
from chemosense.sections import Section, Skipped


class Ledger:
    """Collects what a notebook reports. On a user's own data it makes no comparison with the paper.

    Creating one reserves the place, at the top of the notebook, where `close` puts the answer.
    """

    def __init__(self, blank: Record, out: Path | None, opening: str = "") -> None:
        if out is not None:
            earlier_tables(out)  # A folder that cannot be used stops the run before any work.
        self._blank, self._out, self._opening = blank, out, opening
        self._claims = {} if blank.panel == OWN else claims_of(blank.paper)
        self._sections: dict[str, Section | Skipped] = {}
        waiting = self._top("The answer appears here when the last cell has run.")
        self._handle = display(waiting, raw=True, display_id=True)

    def show(self, section: Section | Skipped) -> None:
        """Display a section, and keep its tables and numbers. Showing it again replaces them."""
        self._sections[section.name] = section
        display(section)

    def published(self, claim_id: str) -> float | None:
        """A published value to mark on a figure; None on a user's own data."""
        return self._claims[claim_id].value if self._claims else None

    def record(self, answer: str = "") -> Record:
        """Every number shown so far, with the verdict of each that answers a claim."""
        sections = self._sections.values()
        not_run = {s.name: s.reason for s in sections if isinstance(s, Skipped) and s.not_run}
        results = [(s.name, result) for s in sections if isinstance(s, Section) for result in s.results]
        if self._blank.panel == OWN:
            results = list(_told([s for s in sections if isinstance(s, Section)]))
        answered = {result.id: (name, result) for name, result in results if result.evidence and self._claims}
        if unknown := answered.keys() - self._claims.keys():
            raise ValueError(f"These results answer no claim: {', '.join(sorted(unknown))}.")

        entries = {}
        for claim in self._claims.values():
            if claim.id in answered:
                name, result = answered[claim.id]
                entries[claim.id] = _entry(name, result, claim)
            elif claim.kind == "untestable" or claim.section in not_run:
                entries[claim.id] = Entry(section=claim.section, verdict=verdict(claim, None))
        entries |= {result.id: _entry(name, result, None) for name, result in results if not result.evidence}
        return self._blank.model_copy(update={"answer": answer, "not_run": not_run, "entries": entries})

    def close(self, answer: Section | Skipped) -> None:
        """Write the tables, put the answer at the top, and show the scorecard with its record."""
        self._sections[answer.name] = answer
        text = answer.text if isinstance(answer, Section) else answer.reason
        record = self.record(text)
        written = self._write_tables()
        if self._handle:
            self._handle.update(self._top(text), raw=True)
        bundle: dict[str, Any] = _scorecard(record) if self._claims else _closing(text, written)
        display(bundle | {MIME_TYPE: record.model_dump(exclude_defaults=True)}, raw=True)

    def _top(self, answer: str) -> dict[str, str]:
        html = f"<blockquote>{markup.paragraphs(answer)}</blockquote>{markup.paragraphs(self._opening)}"
        return markup.bundle(html, f"{answer}\n\n{self._opening}")

    def _write_tables(self) -> list[str]:
        if self._out is None:
            return []
        made = [section for section in self._sections.values() if isinstance(section, Section)]
        tables = [(f"{name}.csv", table) for section in made for name, table in section.tables.items()]
        if len(dict(tables)) < len(tables):
            raise ValueError("Two sections gave a table the same name.")
        write_tables(self._out, dict(tables))
        return [f"{self._out.name}/{file}" for file, _ in tables]


def _told(sections: list[Section]) -> Iterator[tuple[str, Result]]:
    """What a user is told about each drug, from the tables of signals and predictions."""
    holder = {name: section for section in sections for name in section.tables}
    # An iterative fit gives its accuracies the tolerance of one prediction; its scores move far less.
    of_predictions = holder["predictions"].results if "predictions" in holder else ()
    tolerance = max([1e-6, *(result.tolerance for result in of_predictions)])
    for name in ("signals", "predictions", "new_predictions"):
        if name not in holder:
            continue
        by_drug = holder[name][name].set_index("drug")
        if name != "signals":
            by_drug = by_drug.groupby("drug", sort=False).agg(mean_score=("score", "mean"))
            tolerance = min(tolerance, 1e-3)
        for drug, row in by_drug.select_dtypes("number").iterrows():
            stem = f"{name}.{re.sub('[^a-z0-9]', '_', str(drug).lower())}"
            for column, value in row.items():
                if not isnan(value):
                    yield holder[name].name, Result(f"{stem}.{column}", value, tolerance=tolerance)


def _entry(section: str, result: Result, claim: Claim | None) -> Entry:
    chance = chance_of(claim, result).value
    ours, low, high, level = (float(x) if isfinite(x) else None for x in (*result.estimate, chance))
    return Entry(
        section=section,
        ours=ours,
        low=low,
        high=high,
        chance=level,
        evidence=result.evidence,
        verdict=verdict(claim, result) if claim else None,
        tolerance=float(result.tolerance),
        log=result.log,
    )


def _scorecard(record: Record) -> dict[str, str]:
    every = scorecard.rows(record)
    text = f"Of {len(every)} claims: {scorecard.summary(record)}."
    if any(entry.verdict == "differs" and entry.evidence == "substitute" for _, entry in record.judged()):
        text += " A value that differs on substitute data does not show that the paper was wrong."
    html = markup.paragraphs(text) + markup.table(scorecard.rows(record, headlines_only=True))
    return markup.bundle(html + markup.folded(f"All {len(every)} claims", markup.table(every)), text)


def _closing(answer: str, written: list[str]) -> dict[str, str]:
    tables = f"\n\nTables written: {', '.join(written)}." if written else ""
    return markup.bundle(markup.paragraphs(answer + tables), answer + tables)
