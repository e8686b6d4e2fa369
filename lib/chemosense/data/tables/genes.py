"""The names of genes: DepMap's spelling, symbols that Excel made into dates, and repeats."""

import re
from collections import Counter

import pandas as pd

from chemosense.data.tables.notes import Notes
from chemosense.wording import listing

_WITH_ENTREZ_ID = re.compile(r"(\S+) \((?:\d+|ENSG\d+|Unknown)\)")
_MONTH = "(?P<month>feb|mar|mär|mrz|apr|sep|oct|okt|nov|dec|dez)[a-z]?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<day>\d\d?)[-. /]+{_MONTH}([-. /]+\d+)?",
        rf"{_MONTH}[- ](?P<day>\d\d)",
        r"(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)([ T]00:00:00)?",
        r"\d\d?[/.]\d\d?[/.]20\d\d",
    )
]
_DATE_START = r"(?:\d{1,4}[-. /]|[FMASOND][a-zä]{2,3}[- ]\d)"
_FAMILIES = {"MARCH": (("mar", "mär", "mrz", "03"), range(3, 12)), "SEPT": (("sep", "09"), range(1, 15))}
_FAMILIES |= {"SEP": (("sep", "09"), range(15, 16)), "DEC": (("dec", "12"), range(1, 2))}
"""MARC1 and MARC2 become the same dates as MARCH1 and MARCH2, so those cannot be restored."""


def _restored(date: re.Match[str]) -> str | None:
    parts = date.groupdict()
    month, day = parts.get("month", "").lower(), int(parts.get("day", 0))
    if day == 1 and 2001 <= int(parts.get("year", 0)) <= 2015:
        return None  # Some locales take the symbol's number for the year.
    for family, (months, members) in _FAMILIES.items():
        if month in months and day in members:
            return f"{family}{day}"
    return None


def mend_names(names: list[str], notes: Notes | None = None) -> list[str]:
    """Gene names without DepMap's Entrez ids or Excel's dates. Genes that differed stay apart.

    >>> mend_names(["EGFR (1956)", "2-Sep", "1-Mar", "1-Mar"])
    ['EGFR', 'SEPT2', '1-Mar', '1-Mar (2)']
    """
    together = "\n" + "\n".join(names)
    if "(" in together:
        short = {name: match[1] for name in names if (match := _WITH_ENTREZ_ID.fullmatch(name))}
        times = Counter(short.values())
        names = [short[name] if times[short.get(name, "")] == 1 else name for name in names]
    if not re.search(f"\n{_DATE_START}", together):
        return names
    names, restored, lost = list(names), [], Counter[str]()
    for at, name in enumerate(names):
        date = next(filter(None, (form.fullmatch(name) for form in _DATES)), None)
        if date and (symbol := _restored(date)):
            names[at] = symbol
            restored.append(f"{name} → {symbol}")
        elif date:
            # Two such rows are different genes, and must not be averaged as repeats.
            lost[name] += 1
            names[at] = name if lost[name] == 1 else f"{name} ({lost[name]})"
    if notes and restored:
        notes.add(f"Restored gene symbols that a spreadsheet had made into dates: {listing(restored)}.")
    if notes and lost:
        notes.add(f"Kept under their dates, since more than one symbol would give them: {listing(lost)}.")
    return names


def average_repeats(values: pd.DataFrame) -> pd.DataFrame:
    """Average, within each sample, the columns that share a name. Each name keeps its first place."""
    names, matrix = values.columns, values.to_numpy()
    first, repeated = ~names.duplicated(), names.duplicated(keep=False)
    merged = matrix[:, first]
    means = pd.DataFrame(matrix[:, repeated].T).groupby(names[repeated]).mean()
    merged[:, names[first].get_indexer(means.index)] = means.to_numpy().T
    return pd.DataFrame(merged, values.index, names[first], copy=False)


def gene_key(name: str) -> str:
    """The form in which two spellings of a gene agree: upper case, without an Ensembl version.

    >>> gene_key("Egfr"), gene_key("ENSG00000146648.21")
    ('EGFR', 'ENSG00000146648')
    """
    name = name.upper()
    return name.partition(".")[0] if name.startswith("ENS") and "_" not in name else name
