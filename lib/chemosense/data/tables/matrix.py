"""A large table of numbers as it lies in its file, before it is known which way round that is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from chemosense.arrays import Floats
from chemosense.data.names import numbered
from chemosense.data.tables import limits
from chemosense.data.tables.delimited import check_rows, read_body, read_wide_body, split_rows, text_layout
from chemosense.data.tables.headings import IDENTIFIERS, NOT_EXPRESSION, heading_key
from chemosense.data.tables.layout import Rows, find_layout, padded
from chemosense.data.tables.numbers import NumberReader, is_missing, is_number
from chemosense.data.tables.sources import cell_text, clean_names
from chemosense.errors import InputError
from chemosense.wording import quote

Labels = dict[str, list[str]]
Words = Mapping[str, float]

_USUAL_MISSING = ["", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL"]
"""What pandas is told of. A column with any other spelling is read cell by cell."""
_WIDE = 2000
"""From about this many columns of values, `read_wide_body` is the quicker."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """Values under their headings, with the columns and the rows of text that describe them."""

    name: str
    values: Floats
    columns: list[str]
    row_labels: Labels
    column_labels: Labels
    present: Floats | None = None


def text_matrix(handle: TextIO, path: Path, words: Words) -> Matrix:
    """A matrix in CSV, TSV and the like."""
    layout, separator = text_layout(handle, path.name)
    labels, described = _text_around(layout.header, layout.top, words)
    limits.check_line_count(path, len(layout.header) - len(labels))
    rows = (row for row in split_rows(iter(handle.readline, ""), separator) if any(map(str.strip, row[1:])))
    for _ in described:
        next(rows)
    numbers = NumberReader(path.name, separator, words)
    with suppress(InputError):  # Later rows may yet show which is the decimal mark.
        numbers.learn(cell for row in layout.top[:12] for cell in row[len(labels) : 60])
    return body_matrix(handle, layout.header, labels, described, numbers)


def body_matrix(
    handle: TextIO, header: list[str], labels: list[int], described: Rows, numbers: NumberReader
) -> Matrix:
    """The matrix in the rest of a text file, whose header and columns of labels are known."""
    name, separator, width, start = numbers.name, numbers.separator, len(header), handle.tell()
    limits.check_matrix(name, 1, width - len(labels))
    most_rows = min(limits.MAX_FEATURES, limits.MAX_VALUES // width)
    mark = numbers.mark or ("," if separator == ";" else ".")
    spelling: dict[str, Any] = {"decimal": mark, "na_values": _USUAL_MISSING}
    columns, is_plain = range(len(labels), width), separator != " " and not numbers.is_in_doubt
    if is_plain and len(columns) >= _WIDE and labels == list(range(len(labels))):
        wide = read_wide_body(handle, name, separator, len(labels), len(columns), **spelling)
        if wide and len(wide[1]):
            return _labelled(name, header, dict(enumerate(wide[0])), columns, wide[1], described)
        handle.seek(start)
    types = {"dtype": object} if numbers.is_in_doubt else {"converters": dict.fromkeys(labels, str)}
    body = read_body(handle, name, separator, width, most_rows, **spelling, **types)
    # pandas fills a short row with missing values, so a gap in the last column needs a second look.
    last = max((at for at, heading in enumerate(header) if heading), default=0)
    has_gaps = (body[last].isna() & body.iloc[:, 1:20].notna().any(axis=1)).any()
    if has_gaps or any("\n" in "".join(body[at].dropna().tolist()) for at in labels):
        handle.seek(start)
        check_rows(handle, name, separator, last + 1)
    return _matrix(header, body, labels, described, numbers)


def sheet_matrix(rows: list[list[Any]], name: str, words: Words) -> Matrix:
    """A matrix in the rows of a workbook."""
    layout = find_layout([[cell_text(cell) for cell in row] for row in rows[:40]], name)
    labels, described = _text_around(layout.header, layout.top, words)
    rows = [row for row in rows[layout.start :] if any(cell != "" for cell in row[1:])][len(described) :]
    return _matrix(layout.header, pd.DataFrame(rows), labels, described, NumberReader(name, words=words))


def frame_matrix(frame: pd.DataFrame, name: str, words: Words) -> Matrix:
    """A matrix in a DataFrame, which is never changed."""
    header, top = frame.columns.tolist(), np.full((len(frame[:12]), frame.shape[1]), "0.5", dtype=object)
    # Of a column of numbers, only the first could be anything but values.
    for at in [at for at, kind in enumerate(frame.dtypes) if at == 0 or kind.kind not in "fiub"]:
        top[:, at] = [cell_text(cell) for cell in frame.iloc[:12, at]]
    labels, described = _text_around(header, top.tolist(), words) if top.size else ([], [])
    return _matrix(header, frame[len(described) :], labels, described, NumberReader(name, words=words))


def _text_around(header: list[str], top: Rows, words: Words) -> tuple[list[int], Rows]:
    """The columns that name or describe the rows; and the rows of text between the header and the numbers."""

    def is_value(cell: str) -> bool:
        return cell.replace(".", "", 1).isdigit() or is_number(cell) or cell.strip().lower() in words

    def is_text(cells: Sequence[str]) -> bool:
        return not any(map(is_value, cells)) and not all(map(is_missing, cells))

    first = next((at for at, row in enumerate(top) if any(map(is_value, row[1:]))), 0)
    described = top[:first] if all(is_text(row[len(row) // 2 :]) for row in top[:first]) else []
    columns, keys = list(zip(*top[len(described) :], strict=False)), list(map(heading_key, header))
    wordy = {at for at in range(len(header)) if not is_value(columns[at][0]) and is_text(columns[at])}
    labels = wordy | {at for at, key in enumerate(keys) if key in NOT_EXPRESSION}
    # Ids may be numbers, such as 5637 or an Entrez id.
    ids = columns[0]
    whole = all(cell.strip().isdigit() or not is_number(cell) for cell in ids)
    are_ids = whole and 2 * len(set(ids)) > len(ids) and not wordy and IDENTIFIERS.isdisjoint(keys)
    mostly_words = 2 * sum(not (is_value(cell) or is_missing(cell)) for cell in ids) > len(ids)
    return sorted(labels | ({0} if not header[0] or mostly_words or are_ids else set())), described


def _matrix(
    header: list[str], body: pd.DataFrame, labels: list[int], described: Rows, numbers: NumberReader
) -> Matrix:
    """Convert what pandas has not. A column that is mostly text is a label; stray text is refused."""
    name, columns = numbers.name, np.delete(np.arange(len(header)), labels)
    if not len(body) or not len(columns):
        raise InputError(f"{name} holds no numbers. It needs names, and a column of values beside them.")
    limits.check_matrix(name, len(body), len(columns))
    typed = np.array([kind.kind in "fiub" for kind in body.dtypes])[columns]
    values = body.iloc[:, columns[typed]].to_numpy(dtype=float, na_value=np.nan, copy=True)
    if not typed.all():
        cells = body.iloc[:, columns[~typed]].to_numpy(dtype=object)
        spelt, is_word = numbers.read_cells(cells)
        n_words, n_numbers = is_word.sum(axis=0), np.isfinite(spelt).sum(axis=0)
        for row, at in np.argwhere(is_word & (n_words <= n_numbers))[:1]:
            place = cell_text(body.iat[row, labels[0]]) if labels else row + 1
            raise InputError(
                f"In {name}, {quote(cells[row, at])} in row {quote(place)}, column "
                f"{quote(header[columns[~typed][at]])}, is not a number. Correct it, or leave the cell empty "
                "if the value is missing."
            )
        labels = labels + columns[~typed][n_words > 0].tolist()
        columns = np.concatenate([columns[typed], columns[~typed][n_words == 0]])
        values, columns = np.hstack([values, spelt[:, n_words == 0]])[:, columns.argsort()], np.sort(columns)
    texts = {at: list(map(cell_text, body.iloc[:, at].tolist())) for at in labels}
    return _labelled(name, header, texts, columns, values, described)


def _labelled(
    name: str, header: list[str], texts: dict[int, list[str]], columns: Any, values: Floats, described: Rows
) -> Matrix:
    rows = [clean_names(padded(row, len(header))) for row in described]
    return Matrix(
        name,
        values,
        [header[at] for at in columns],
        dict(zip(numbered([header[at] for at in texts]), map(clean_names, texts.values()), strict=True)),
        {row[0]: [row[at] for at in columns] for row in rows},
    )
