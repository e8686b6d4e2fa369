"""The symbol and the place of each feature, from its own table or from a probe map."""

import re
from collections.abc import Collection

import pandas as pd

from chemosense.data.tables import headings
from chemosense.data.tables.cells import Cells
from chemosense.data.tables.genes import gene_key, mend_names
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.numbers import is_missing
from chemosense.data.tables.profiles import Profiles
from chemosense.errors import InputError
from chemosense.wording import count, listing, quote

_SYMBOL = re.compile(r"(?!ENS[A-Z]+\d)[A-Za-z][A-Za-z\d.@-]{1,24}")
"""Ensembl ids do not match, nor do the probes of the common arrays."""
_FIELDS = {
    "symbol": headings.SYMBOL,
    "description": headings.DESCRIPTION,
    "chromosome": ("chromosome", "chrom", "chr"),
    "position": ("position", "pos", "start"),
}


def describe_features(profiles: Profiles, probe_map: Cells | None, notes: Notes) -> pd.DataFrame:
    """The `symbol`, `description`, `chromosome` and `position` of each feature, where known."""
    labels = profiles.features.set_axis(profiles.values.columns)
    found = {
        field: labels.columns[at[0]]
        for field, words in _FIELDS.items()
        if (at := headings.find(list(labels), words))
    }
    # GTEx's and CCLE's GCT files keep the symbol under Description.
    if "symbol" not in found and "description" in found and _are_symbols(labels[found["description"]]):
        found["symbol"] = found.pop("description")
    features = labels[list(found.values())].set_axis(list(found), axis=1)
    if "symbol" in found:
        features["symbol"] = pd.array(_symbols(features["symbol"].tolist(), found["symbol"]), dtype="str")
    if "position" in found:
        features["position"] = pd.to_numeric(features["position"], errors="coerce")
    if probe_map is not None and (symbols := _mapped_symbols(features.index, probe_map, notes)) is not None:
        features["symbol"] = symbols
        mapped = f"{features['symbol'].count():,} of {count(len(features), 'probe')}"
        notes.add(f"{probe_map.name} gives a gene symbol to {mapped}.")
    return features


def _are_symbols(cells: Collection[str]) -> bool:
    return 2 * len({cell for cell in cells if _SYMBOL.fullmatch(cell)}) > len(cells)


def _symbols(cells: list[str], heading: str) -> list[str | None]:
    """The first symbol in each cell. Affymetrix's gene_assignment has an accession before it."""
    at = int(headings.heading_key(heading) == "geneassignment")
    first = mend_names([[*cell.split("//"), ""][at].strip() for cell in cells])
    return [None if is_missing(symbol) else symbol for symbol in first]


def _mapped_symbols(probes: pd.Index, cells: Cells, notes: Notes) -> pd.Series | None:
    """The symbol of each probe; None if they are symbols already, as when the map is for new samples."""
    keys = [gene_key(probe) for probe in probes]
    known = set(keys)
    columns = [[gene_key(cell) for cell in cells.column(at)] for at in range(len(cells.header))]
    probe_at = max(range(len(columns)), key=lambda at: len(known.intersection(columns[at])))
    if known.isdisjoint(columns[probe_at]):
        raise InputError(
            f"No column of {cells.name} holds the probes of the expression table, such as "
            f"{quote(probes[0])}. Give the map for this platform as `probe_map`, or none."
        )
    headed = headings.find(cells.header, headings.SYMBOL)
    if headed or len(columns) != 2:
        # A first column that is headed "gene" may hold ids.
        may_be_ids = not probe_at and headings.heading_key(cells.header[0]) in ("gene", "genes")
        has_symbols = headed == [probe_at] and not may_be_ids
    else:
        has_symbols = _are_symbols(known) and not _are_symbols(set(columns[1 - probe_at]))
    if has_symbols:
        notes.add(f"{cells.name} was not needed for a table of symbols, such as {quote(probes[0])}.")
        return None
    others = headed or (range(2) if len(columns) == 2 else [])
    if (symbol_at := next((at for at in others if at != probe_at), None)) is None:
        raise InputError(
            f"{cells.name} has the expression table's names under {quote(cells.header[probe_at])}, but no "
            f"other column of symbols among {listing(cells.header, 12)}. Head one 'symbol', or give no map."
        )
    pairs = zip(columns[probe_at], _symbols(cells.column(symbol_at), cells.header[symbol_at]), strict=True)
    # Reversed, so that a probe that is listed twice keeps its first symbol.
    mapping = {probe: symbol for probe, symbol in reversed(list(pairs)) if symbol}
    return pd.Series([mapping.get(key) for key in keys], index=probes, dtype="str")


def mapped_names(cells: Cells) -> set[str]:
    """The key of every probe in a probe map, among whatever else its first and its id columns hold."""
    columns = {0, 1, *headings.find(cells.header, headings.PROBE + headings.UNSPECIFIC)}
    columns -= set(headings.find(cells.header, headings.SYMBOL)[:1])
    return {gene_key(cell) for at in columns for cell in cells.column(at)} - {""}
