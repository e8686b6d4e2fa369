"""What a notebook records in its own output, for the tests and the report to read."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from chemosense.claims.results import Evidence
from chemosense.claims.verdicts import Verdict

MIME_TYPE = "application/vnd.chemosense.record+json"


class Entry(BaseModel):
    """One reported number. A finding of our own has no verdict."""

    section: str = ""
    ours: float | None = None
    low: float | None = None
    high: float | None = None
    chance: float | None = None
    evidence: Evidence | None = None
    verdict: Verdict | None = None
    tolerance: float = 1e-6
    log: bool = False


class Record(BaseModel):
    """Everything that one execution of a notebook reported.

    `doubts` has whatever was assumed in reading a user's tables and could change the answer.
    `not_run` maps each section that lacked a download to the file and the remedy.
    """

    paper: str
    panel: str
    seed: int
    n_permutations: int
    answer: str = ""
    doubts: list[str] = []
    sources: list[str] = []
    not_run: dict[str, str] = {}
    entries: dict[str, Entry] = {}

    def judged(self) -> Iterator[tuple[str, Entry]]:
        """The entries that answer a claim."""
        return ((name, entry) for name, entry in self.entries.items() if entry.verdict)


def record_in(notebook: dict[str, Any]) -> Record | None:
    """The record in an executed notebook, if it ran to the end."""
    bundles = [output.get("data", {}) for cell in notebook["cells"] for output in cell.get("outputs", [])]
    found = [bundle[MIME_TYPE] for bundle in bundles if MIME_TYPE in bundle]
    return Record.model_validate(found[-1]) if found else None
