"""A table read as text: responses, annotations and probe maps, whose ids and labels must stay as typed."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemosense.data.tables import array_formats, limits, sources
from chemosense.data.tables.delimited import read_body, text_layout
from chemosense.data.tables.headings import IDENTIFIERS, SUMMARIES, heading_key
from chemosense.data.tables.layout import Layout, find_layout
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.numbers import is_missing, is_number
from chemosense.data.tables.sources import Source, cell_text, clean_names
from chemosense.data.tables.workbooks import Sheet, workbook_rows
from chemosense.errors import InputError

Text = NDArray[np.object_]

_as_text = np.frompyfunc(cell_text, 1, 1)


@dataclass(frozen=True, eq=False)
class Cells:
    """The header and the rows of a table, with every cell a string."""

    name: str
    header: list[str]
    body: Text
    title: str = ""
    separator: str = ""

    def column(self, at: int) -> list[str]:
        """The cleaned cells of one column."""
        codes, distinct = pd.factorize(self.body[:, at])
        return np.array(clean_names(list(distinct)), dtype=object)[codes].tolist()

    def names(self, at: int) -> pd.Series:
        """A column of samples or drugs. If half of it is empty, its cells were merged."""
        names = self.column(at)
        return pd.Series(_unmerged(names) if 2 * names.count("") >= len(names) else names, dtype=object)


def read_cells(source: Source, role: str, sheet: Sheet, notes: Notes) -> Cells:
    """Read a file or a DataFrame as text, without its titles, empty rows, empty columns and totals.

    Of a GEO series matrix, this is the description of the samples.
    """
    name, form = sources.source_name(source, role), sources.file_format(source)
    if form == "frame":
        frame = sources.read_frame(source)
        limits.check_text_cells(name, frame.size)
        return _trimmed(Cells(name, frame.columns.tolist(), _as_text(frame.to_numpy(dtype=object))), notes)
    path = sources.existing_file(source)
    if form == "GEO series matrix":
        with sources.open_text(path) as handle:
            header, described = array_formats.series_samples(handle, name)
        body = np.array([header[1:], *described.values()], dtype=object).T
        return _trimmed(Cells(name, ["sample", *described], body), notes)
    if form == "workbook":
        rows = [[cell_text(cell) for cell in row] for row in workbook_rows(path, role, sheet)]
        layout, separator = find_layout(rows[:60], name), ""
        body = np.array(rows[layout.start :], dtype=object)
    else:
        with sources.open_text(path) as handle:
            layout, separator = text_layout(handle, name)
            width = len(layout.header)
            body = read_body(handle, name, separator, width, limits.MAX_TEXT_CELLS // width, dtype=object)
            body = body.fillna("").to_numpy()[:, :width]
    return _trimmed(Cells(name, _full_headings(layout), body, layout.title, separator), notes)


def _unmerged(cells: list[str]) -> list[str]:
    """Give each empty cell the text before it: a spreadsheet saves a merged cell's text only once."""
    return list(accumulate(cells, lambda before, cell: cell or before, initial=""))[1:]


def _full_headings(layout: Layout) -> list[str]:
    """Each heading with its unit and, if other columns have the same heading, with the text above it."""
    times, headings = Counter(layout.header), []
    for at, (over, heading, unit) in enumerate(
        zip(_unmerged(layout.above), layout.header, layout.units, strict=False)
    ):
        if heading and times[heading] > 1 and over != layout.above[0]:
            heading = f"{over} {heading}"
        unit = unit.strip("()[]-")
        headings.append(f"{heading} ({unit})" if at and unit else heading)
    return headings


def _trimmed(cells: Cells, notes: Notes) -> Cells:
    filled = cells.body != ""
    rows = filled.sum(axis=1) > 1
    if not rows.any():
        raise InputError(f"{cells.name} needs a column of names and, beside it, a column of values.")
    lone = cells.body[~rows][filled[~rows]]
    notes.left_out([cell for cell in lone if cell.strip()], "row", f"of {cells.name} with only one cell")
    columns = np.flatnonzero(filled[rows].any(axis=0))
    notes.left_out(filter(None, np.delete(cells.header, columns)), "empty column", f"of {cells.name}")
    for at in np.flatnonzero(rows)[-len(SUMMARIES) :]:
        rows[at] = heading_key(cells.body[at, columns[0]]) not in SUMMARIES
    header = [cells.header[at] for at in columns]
    body = cells.body[np.ix_(rows, columns)]
    if not len(body):
        raise InputError(f"{cells.name} has totals, but no rows of samples. Save or export it again.")
    if _starts_with_headings(body):
        first = clean_names(list(body[0]))
        header = [f"{over} {under}".strip() for over, under in zip(_unmerged(header), first, strict=True)]
        header[0], body = first[0] or header[0], body[1:]
    return Cells(cells.name, header, body, cells.title, cells.separator)


def _starts_with_headings(body: Text) -> bool:
    """Whether the first row names no sample and has words over numbers, as drugs beneath "IC50" do."""
    first, names = body[0], body[1:10, 0]
    if heading_key(first[0]) not in {"", *IDENTIFIERS} or not all(names):
        return False
    if any(is_number(cell.lstrip("<>≤≥= ")) for cell in first):
        return False
    return any(not is_missing(column[0]) and any(map(is_number, column)) for column in body[:10].T)


def one_spelling(cells: pd.Series, key: Callable[[str], str] | None = None) -> pd.Series:
    """Each cell in the first of its spellings, or empty if it is missing.

    Unless `key` says more, only case, width and a full stop are ignored: (+)-JQ1 is not (-)-JQ1.
    """
    key = key or (lambda cell: unicodedata.normalize("NFKC", cell).casefold().rstrip("."))
    first = {key(cell): cell for cell in cells.unique()[::-1] if not is_missing(cell)}
    return cells.map({cell: first.get(key(cell), "") for cell in cells.unique()})
