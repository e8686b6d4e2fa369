"""Matching the names of cell lines across tables, and telling repeated names apart."""

import re
import unicodedata
from collections import Counter


def line_key(name: str) -> str:
    """The form in which two spellings of a line agree: upper case, no punctuation, no leading NCI.

    >>> {line_key(name) for name in ["NCI-H1975", "ncih1975", "NCI H1975", "H1975"]}
    {'H1975'}
    """
    key = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).upper()
    return key.removeprefix("NCI") or key


def numbered(names: list[str]) -> list[str]:
    """Unique names: the second A549 becomes A549 (2)."""
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique
