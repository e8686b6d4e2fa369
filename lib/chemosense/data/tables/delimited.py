"""Delimited text: its separator, and its rows as pandas reads them."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import pandas as pd

from chemosense.data.tables import limits
from chemosense.data.tables.layout import Layout, find_layout
from chemosense.errors import InputError
from chemosense.wording import quote

_SEPARATORS = "\t;,| "
_MOST_IN_A_LIST = 10_000_000


def _first_lines(handle: TextIO, name: str) -> list[str]:
    """Enough of a file to see its layout: some way past any titles and comments."""
    lines: list[str] = []
    rows = size = 0
    while (rows < 12 or (size < 1500 and rows < 60)) and len(lines) < 5000:
        if not (line := handle.readline(limits.MAX_LINE_CHARACTERS)):
            break
        if len(line) == limits.MAX_LINE_CHARACTERS:
            raise limits.too_large(name, f"a line has over {len(line):,} characters")
        lines.append(line)
        if line.lstrip(_SEPARATORS + "\n")[:1] not in "#!":
            rows, size = rows + 1, size + len(line)
    return lines


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _ragged_row(name: str, first_cell: str, more_or_fewer: str) -> InputError:
    return InputError(
        f"In {name}, the row that starts with {quote(first_cell)} has {more_or_fewer} cells than the header. "
        "Look for a separator or decimal comma in a cell without quotes, a lost cell, or a file cut short."
    )


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    body = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in lines if line.strip()]
    body = [line for line in body if line[:1] not in "#!"]

    def agreement(separator: str) -> int:
        widths = Counter(line.count(separator) for line in body if separator in line)
        # Half weight for the rest, so that short rows do not hand the choice to a comma in a description.
        return max(widths.values(), default=0) + widths.total()

    best = max(_SEPARATORS[:-1], key=agreement)
    return best if agreement(best) >= len(body) / 2 or agreement(" ") <= agreement(best) else " "


def text_layout(handle: TextIO, name: str) -> tuple[Layout, str]:
    """The layout and separator of a text file, which is left at its first row of data."""
    lines = _first_lines(handle, name)
    separator = _find_separator(lines)
    layout = find_layout(list(split_rows(lines, separator)), name)
    handle.seek(0)
    rows = split_rows(iter(handle.readline, ""), separator)
    for _ in range(layout.start):
        next(rows)
    return layout, separator


def text_rows(handle: TextIO, name: str) -> list[list[str]]:
    """Every row of a short file that may have one column and no header."""
    separator = _find_separator(_first_lines(handle, name))
    handle.seek(0)
    if len(text := handle.read(_MOST_IN_A_LIST + 1)) > _MOST_IN_A_LIST:
        raise limits.too_large(name, f"it has over {_MOST_IN_A_LIST:,} characters")
    return list(split_rows(text.splitlines(), separator))


def read_body(
    handle: TextIO, name: str, separator: str, width: int, most_rows: int, **options: Any
) -> pd.DataFrame:
    """The rest of a file, in `width` columns and some empty ones. A row that is too long is refused."""
    start = handle.tell()
    first = next((row for row in split_rows(iter(handle.readline, ""), separator) if row), [])
    handle.seek(start)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        body = pd.read_csv(
            handle,
            sep=separator,
            names=range(max(width, len(first)) + 1),  # One column to spare shows a row that is too long.
            nrows=most_rows + 1,
            keep_default_na=False,
            skipinitialspace=True,
            **options,
        )
    if len(body) > most_rows:
        raise limits.too_large(name, f"it has over {most_rows:,} rows of {width:,} columns")
    for at in body.columns[width:]:
        for cell in body[0][body[at].notna() & (body[at] != "")][:1]:
            raise _ragged_row(name, cell, "more")
    return body


def check_rows(handle: TextIO, name: str, separator: str, width: int) -> None:
    """Refuse a row that has lost cells, or whose open quotation mark takes in the rows below."""
    for row in split_rows(handle, separator):
        if "\n" in "".join(row) and any("\n" in cell and cell.count(separator) >= width - 1 for cell in row):
            raise InputError(
                f"In {name}, a quotation mark in the row that starts with {quote(row[0])} is not closed, "
                "and takes in the rows below. Close or remove it."
            )
        if len(row) < width and any(map(str.strip, row[1:])):
            raise _ragged_row(name, row[0], "fewer")
