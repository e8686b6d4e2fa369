"""Delimited text: its separator, and its rows as pandas reads them."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any, TextIO

import numpy as np
import pandas as pd

from chemosense.arrays import Floats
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
    names = range(max(width, len(first)) + 1)  # One column to spare shows a row that is too long.
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        body = _read_csv(handle, separator, names=names, nrows=most_rows + 1, **options)
    if len(body) > most_rows:
        raise limits.too_large(name, f"it has over {most_rows:,} rows of {width:,} columns")
    for at in body.columns[width:]:
        for cell in body[0][body[at].notna() & (body[at] != "")][:1]:
            raise _ragged_row(name, cell, "more")
    return body


def read_wide_body(
    handle: TextIO, name: str, separator: str, n_labels: int, n_values: int, **options: Any
) -> tuple[list[list[str]], Floats] | None:
    """The rest of a file as columns of labels and then numbers, or None if a row holds anything else.

    pandas spends time and memory on each column, so here it is given all the numbers as one.
    """
    cut = re.escape(separator)
    label = rf' *+(?:"([^"]*)"|([^"{cut}\n]*))(?:{cut}|\n)'
    start, labels, values = re.compile(label * n_labels), [], bytearray()
    while lines := handle.readlines(1 << 22):
        rests = []
        for line in (line if line[-1] == "\n" else f"{line}\n" for line in lines if line != "\n"):
            if not (found := start.match(line)):
                return None
            cells = (found[2 * k + 1] or found[2 * k + 2] or "" for k in range(n_labels))
            labels.append(["" if cell in options["na_values"] else cell for cell in cells])
            is_footnote = separator not in line
            rests.append(separator * (n_values - 1) + "\n" if is_footnote else line[found.end() :])
        if any(rest.count(separator) != n_values - 1 for rest in rests):
            return None
        limits.check_matrix(name, len(labels), n_values)
        column = io.BytesIO("".join(rests).replace(separator, "\n").encode())
        try:
            read = _read_csv(column, separator, names=[0], dtype=float, skip_blank_lines=False, **options)
        except ValueError:
            return None
        if len(read) != len(rests) * n_values:
            return None
        values += read[0].to_numpy().data  # It grows where it lies, so that no second copy is needed.
    return list(map(list, zip(*labels, strict=True))), np.frombuffer(values).reshape(-1, n_values)


def _read_csv(handle: IO[Any], separator: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(handle, sep=separator, keep_default_na=False, skipinitialspace=True, **options)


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
