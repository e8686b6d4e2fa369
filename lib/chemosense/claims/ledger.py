"""A notebook's ledger: it shows each section, keeps its numbers, and closes with the scorecard."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from chemosense import markup
from chemosense.claims import scorecard
from chemosense.claims.namespace import Watch
from chemosense.claims.published import claims_of
from chemosense.claims.record import MIME_TYPE, Entry, Record
from chemosense.claims.results import Result
from chemosense.claims.verdicts import verdict
from chemosense.data.panel import OWN
from chemosense.errors import MissingDownload
from chemosense.files import earlier_files, write_files
from chemosense.sections import Section, Skipped

Reporters = Mapping[str, Callable[[], Iterable[Result]]]
"""By the name that a claim's `section` gives, a function that returns its numbers."""


class Ledger:
    """Collects what a notebook reports. On a user's own data it makes no comparison with the paper.

    Creating one reserves the place, at the top of the notebook, where `close` puts the answer. Once one of
    the notebook's `watched` variables has changed, it shows nothing more, so that two runs are never mixed.
    """

    def __init__(
        self,
        blank: Record,
        reporters: Reporters,
        out: Path | None,
        opening: str = "",
        watched: Collection[str] = (),
    ) -> None:
        if out is not None:
            earlier_files(out)  # A folder that cannot be used stops the run before any work.
        self._blank, self._reporters, self._out, self._opening = blank, reporters, out, opening
        self._claims = {} if blank.panel == OWN else claims_of(blank.paper)
        self._tables: dict[str, pd.DataFrame] = {}
        self._figures: dict[str, Any] = {}
        self._watch = Watch(watched)
        waiting = self._top("The last code cell gives the answer, and copies it here.")
        self._handle = display(waiting, raw=True, display_id=True)

    def show(self, section: Section | Skipped | pd.DataFrame, *figures: object, **to_save: Any) -> None:
        """Display a section and those of its figures that could be drawn.

        Its tables are kept, and so is a figure that is given a name, which is written as NAME.pdf.
        """
        self._watch.check()
        self._tables |= section.tables if isinstance(section, Section) else {}
        self._figures |= {name: figure for name, figure in to_save.items() if figure is not None}
        display(section, *(figure for figure in (*figures, *to_save.values()) if figure is not None))

    def published(self, claim_id: str) -> float | None:
        """A published value to mark on a figure; None on a user's own data."""
        return self._claims[claim_id].value if self._claims else None

    def record(self, answer: str = "") -> Record:
        """Every number of the study, with the verdict of each that answers a claim."""
        results: list[tuple[str, Result]] = []
        not_run = {}
        for name, reporter in self._reporters.items():
            try:
                results += [(name, result) for result in reporter()]
            except MissingDownload as absent:
                not_run[name] = str(absent)
        answered = {result.id: (name, result) for name, result in results if result.evidence and self._claims}
        if unknown := answered.keys() - self._claims.keys():
            raise ValueError(f"These results answer no claim: {', '.join(sorted(unknown))}.")

        entries = {}
        for claim in self._claims.values():
            if claim.id in answered:
                name, result = answered[claim.id]
                entries[claim.id] = Entry.of(name, result, claim)
            elif claim.kind == "untestable" or claim.section in not_run:
                entries[claim.id] = Entry(section=claim.section, verdict=verdict(claim, None))
        entries |= {
            result.id: Entry.of(name, result, None) for name, result in results if not result.evidence
        }
        return self._blank.model_copy(update={"answer": answer, "not_run": not_run, "entries": entries})

    def close(self, answer: Section) -> None:
        """Give the answer here and at the top, write the tables, and show the scorecard with its record.

        Every claim is computed now, whichever cells were run.
        """
        self._watch.check()
        record = self.record(answer.text)
        text = "\n\n".join([answer.text, *record.doubts])
        if self._handle:
            self._handle.update(self._top(text), raw=True)
        if self._out is not None:
            text += f"\n\n{self._write(self._out, answer)}"
        bundle: dict[str, Any] = markup.bundle(markup.paragraphs(text), text)
        if self._claims:
            display(bundle, raw=True)
            bundle = scorecard.bundle(record)
        display(bundle | {MIME_TYPE: record.model_dump(exclude_defaults=True)}, raw=True)

    def _write(self, out: Path, answer: Section) -> str:
        files: dict[str, Any] = {f"{name}.csv": x for name, x in {**answer.tables, **self._tables}.items()}
        files |= {f"{name}.pdf": figure.pdf() for name, figure in self._figures.items()} | {**answer.files}
        text = f"The files of the cells that were run are in {out.name}/: {', '.join(files)}."
        if kept := write_files(out, files):
            text += (
                f"\n\nAn earlier run's files differ, and are kept in {out.name}/{kept.relative_to(out)}/."
                " If you skipped cells, run them and then this one again."
            )
        return text

    def _top(self, answer: str) -> dict[str, str]:
        html = f"<blockquote>{markup.paragraphs(answer)}</blockquote>{markup.paragraphs(self._opening)}"
        return markup.bundle(html, f"{answer}\n\n{self._opening}")
