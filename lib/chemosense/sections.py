"""What a notebook displays: a section, or the reason why there is none."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec

import pandas as pd

from chemosense import markup
from chemosense.claims.scorecard import number
from chemosense.errors import MissingDownload

MOST_ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Section:
    """One step of a study, to show. `section["name"]` is one of its tables.

    Attributes
    ----------
    text : what was found, in plain sentences; a blank line starts a paragraph. It is never read as markup.
    tables : tidy tables, each written to `<name>.csv` without its index.
    shown : a small table to show under the text.
    details : HTML to show under that.
    files : of an answer, any other files to write, by name.
    """

    text: str
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    shown: pd.DataFrame | None = None
    details: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self.tables[table]

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = markup.paragraphs(self.text)
        if self.shown is not None:
            head = self.shown.head(MOST_ROWS_SHOWN).to_dict("records")
            html += markup.table([{str(key): _cell(value) for key, value in row.items()} for row in head])
            if len(self.shown) > len(head):
                html += markup.paragraphs(f"The first {len(head)} of {len(self.shown):,} rows.")
        return markup.bundle(html + self.details, self.text)


def say(*parts: str, shown: pd.DataFrame | None = None, **tables: pd.DataFrame) -> Section:
    """A section. Each part starts a paragraph, as does a blank line; other line breaks mean nothing."""
    paragraphs = (" ".join(each.split()) for part in parts for each in re.split(r"\n\s*\n", part))
    return Section("\n\n".join(filter(None, paragraphs)), tables, shown)


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else number(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Skipped:
    """Why a section has no tables. It stands in for each of them, so that notebooks never branch.

    Attributes
    ----------
    reason : one sentence.
    not_run : True if a download is absent; False if the section does not apply to these data.
    """

    reason: str
    not_run: bool = False

    def __getitem__(self, table: str) -> "Skipped":
        return self

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        text = f"{'Not run' if self.not_run else 'Skipped'}: {self.reason}"
        return markup.bundle(f"<em>{markup.paragraphs(text)}</em>", text)


def first_skipped(*inputs: Any) -> Skipped | None:
    """The first of the inputs that was skipped, if any was."""
    return next((value for value in inputs if isinstance(value, Skipped)), None)


Inputs = ParamSpec("Inputs")


def section(function: Callable[Inputs, Section | Skipped]) -> Callable[Inputs, Section | Skipped]:
    """Mark a function as a section, which is reported as not run if a download is absent."""

    @wraps(function)
    def run(*args: Inputs.args, **kwargs: Inputs.kwargs) -> Section | Skipped:
        try:
            return function(*args, **kwargs)
        except MissingDownload as absent:
            return Skipped(str(absent), not_run=True)

    return run
