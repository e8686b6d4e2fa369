"""Where a table starts among its first rows: the titles above the header, and the units beneath it."""

import re
from collections import Counter
from dataclasses import dataclass

from chemosense.data.tables.headings import IDENTIFIERS, heading_key
from chemosense.data.tables.matching import CELLMINER_NAME
from chemosense.data.tables.numbers import is_missing, is_number
from chemosense.data.tables.sources import clean_names
from chemosense.errors import InputError
from chemosense.wording import quote

Rows = list[list[str]]

_UNIT = re.compile(
    r"[(\[].*[)\]]|units?|%"
    r"|(-?(log\d*|ln) ?)?\(?([munpµμ]?m|[munpµμ]?(g|mol)/m?l|tpm|[fr]pkm|counts?|a\.?u\.?)\)?",
    re.IGNORECASE,
)
_COLUMNS_SEEN = 60
"""How much of each row is enough to tell a header from data."""


@dataclass(frozen=True)
class Layout:
    """The top of a table: its header, with as many cells as a row has, and what stands around that."""

    header: list[str]
    units: list[str]
    """The row of units beneath the header; empty cells if there is none."""
    title: str
    """Whatever stands above the header."""
    above: list[str]
    """The cells of the row just above the header."""
    start: int
    """The number of rows before the data."""
    top: Rows
    """The first rows of data."""


def find_layout(rows: Rows, name: str) -> Layout:
    """Find the header among the first rows of a table."""
    filled = [at for at, row in enumerate(rows) if any(cell.strip() for cell in row[1:])]
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError(f"{name} is empty. Save or export it again.")
    if not filled:
        raise InputError(f"{name} has only one column. It needs a column of names and a column of values.")
    at = 0 if _is_lone_heading(rows) else _header_row(rows, filled)
    below = [row for row in filled if row > at]
    units = clean_names(rows[below[0]]) if below and _is_units(rows[below[0]]) else []
    start = below.pop(0) + 1 if units else at + 1
    if not below:
        raise InputError(f"{name} has no rows of values beneath its header. Save or export it again.")
    top = [rows[row] for row in below]
    header = _aligned(clean_names(rows[at]), top)
    _check_is_header(header, name)
    if any(map(CELLMINER_NAME.match, header[:20])):
        header = [re.sub(" [a-z]$", "", heading) for heading in header]  # The letters of its footnotes.
    title = " ".join(cell for row in rows[:at] for cell in row if cell)
    above = clean_names(rows[at - 1]) if at else []
    top = [padded(row, len(header)) for row in top]
    return Layout(header, padded(units, len(header)), title, padded(above, len(header)), start, top)


def padded(row: list[str], width: int) -> list[str]:
    """A row with empty cells added, to be at least this wide."""
    return row + [""] * (width - len(row))


def _names(row: list[str]) -> list[str]:
    return [cell for cell in row[1:_COLUMNS_SEEN] if cell.strip()]


def _is_lone_heading(rows: Rows) -> bool:
    """Whether the first row is all the header that R writes for one column, and not a title."""
    if list(map(len, rows[:3])) != [1, 2, 2] or _has_identifier(rows[1]) or rows[0][0].startswith("#"):
        return False
    value = rows[1][1]
    return is_number(value) or is_missing(value) or any(row[1:] == [value] for row in rows[2:])


def _header_row(rows: Rows, filled: list[int]) -> int:
    # A header may start with #, but not where a header of plain words follows, as in cBioPortal's files.
    plain = [at for at in filled if not rows[at][0].startswith("#")]
    if plain and _has_identifier(rows[plain[0]] if filled.index(plain[0]) > 1 else rows[plain[0]][:1]):
        filled = plain
    lower = [rows[at] for at in filled[len(filled) // 2 :][-9:]]
    typical = sorted(lower, key=lambda row: len(_names(row)))[len(lower) // 2]

    def spans_table(row: list[str]) -> bool:
        if row[0].rstrip().endswith(":") or (row[0].startswith(("#", "!")) and len(row) != len(typical)):
            return False
        lacks_corner = len(row) == len(typical) - 1
        return _has_identifier(row) or 2 * (len(_names(row)) + lacks_corner) > len(_names(typical))

    spanning = (at for at in filled[:-1] if spans_table(rows[at]))
    numeric = [at for at, cell in enumerate(typical[:_COLUMNS_SEEN]) if at and is_number(cell)]
    header = next(spanning, filled[0])
    for following in spanning:
        if not _gives_way(rows[header], rows[following], numeric):
            break
        header = following
    return header


def _has_identifier(row: list[str]) -> bool:
    return any(heading_key(cell) in IDENTIFIERS for cell in row[:8] + row[-2:])


def _gives_way(row: list[str], following: list[str], numeric: list[int]) -> bool:
    """Whether a row is a title or a row of group names, and the next is nearer to being the header."""
    over_numbers = [following[at] for at in numeric if at < len(following)]
    if any(re.match(r"\s*[<>≤≥]", cell) for cell in over_numbers) or _is_units(following):
        return False
    if 2 * sum(is_number(cell) or is_missing(cell) for cell in over_numbers) > len(over_numbers):
        return False
    more_names = len(set(_names(following))) - len(set(_names(row)))
    if _has_identifier(row) != _has_identifier(following):
        return _has_identifier(following) and more_names >= 0
    if _has_identifier(row):
        return more_names > 0
    return bool(numeric) and (more_names > 0 or (more_names == 0 and len(row) != len(following)))


def _is_units(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row[1:_COLUMNS_SEEN] if cell.strip() not in ("", "-")]
    names_nothing = is_missing(row[0]) or _UNIT.fullmatch(row[0].strip()) is not None
    return names_nothing and bool(cells) and all(_UNIT.fullmatch(cell) for cell in cells)


def _aligned(header: list[str], top: Rows) -> list[str]:
    """R writes no heading for its row names, which leaves the header one cell short."""
    width = Counter(map(len, top)).most_common(1)[0][0]
    if width != len(header) + 1 or not any(row[-1].strip() for row in top if len(row) == width):
        return header
    splits_a_number = heading_key(header[0]) in IDENTIFIERS and is_number(top[0][1])
    return header if splits_a_number else ["", *header]


def _check_is_header(header: list[str], name: str) -> None:
    cells = _names(header)
    decimals = [cell for cell in cells if ("." in cell or "," in cell) and is_number(cell)]
    if 2 * len(decimals) > len(cells) and header[0] and not _has_identifier(header):
        raise InputError(
            f"{name} seems to have no header: its first row holds numbers such as {quote(decimals[0])}. "
            "Add a row that names the columns."
        )
