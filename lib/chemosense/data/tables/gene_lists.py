"""A gene list with optional signs or weights, and its place among a panel's features."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from chemosense.data import ontology
from chemosense.data.tables import sources
from chemosense.data.tables.delimited import text_rows
from chemosense.data.tables.gene_sets import read_gmt
from chemosense.data.tables.genes import gene_key, mend_names
from chemosense.data.tables.headings import (
    GENE,
    IDENTIFIERS,
    NOT_EXPRESSION,
    SUMMARIES,
    find,
    heading_key,
    words,
)
from chemosense.data.tables.numbers import is_number
from chemosense.data.tables.workbooks import Sheet, workbook_rows
from chemosense.errors import InputError
from chemosense.wording import listing, quote

GeneSource: TypeAlias = "sources.Source | pd.Series | tuple[str, ...]"

_SIGNS = dict.fromkeys(words("+ ↑ up upregulated pos positive high higher sensitive"), 1.0)
_SIGNS |= dict.fromkeys(words("- − – ↓ down downregulated dn neg negative low lower resistant"), -1.0)
_SIZES = words("weight weights coefficient coef beta logfc log2fc log2foldchange avglog2fc")
_DIRECTIONS = words("sign direction regulation higherin updown")
_HEADINGS = {*IDENTIFIERS, *_SIZES, *_DIRECTIONS}
_NO_WEIGHTS = NOT_EXPRESSION | {"rank", "p", "q", "no", "number"}


@dataclass(frozen=True, eq=False)
class GeneList:
    """`weights` is by gene as listed, positive if it is higher in sensitive samples; NaN if none is given."""

    name: str
    weights: pd.Series

    @property
    def signed(self) -> bool:
        """Whether the list is a predictor by itself."""
        return bool(self.weights.notna().all())

    def among(self, symbols: pd.Series) -> pd.DataFrame:
        """A row for each feature of a listed gene: the `listed` name, its `column` and its `weight`.

        A feature is found by its name, or else by its symbol or an alias. Probes share their gene's weight.
        """
        wanted, names = {gene_key(x): x for x in self.weights.index}, list(map(gene_key, symbols.index))
        keys = [name if name in wanted else gene_key(x) for name, x in zip(names, symbols, strict=True)]
        listed = {key: wanted[gene] for gene, key in ontology.match_genes(wanted, keys).dropna().items()}
        found = pd.Series(keys).map(listed).dropna()
        table = pd.DataFrame({"listed": found.to_numpy(), "column": found.index})
        return table.assign(weight=table["listed"].map(self.weights / found.value_counts()))


def read_gene_list(source: GeneSource, symbols: pd.Series, sheet: Sheet = None) -> GeneList:
    """Read a list for a panel whose features have these symbols, which show which column holds the genes."""
    if isinstance(source, pd.Series):
        source = source.rename("weight").to_frame() if source.dtype.kind in "if" else source.to_frame()
    name = "`signature`" if isinstance(source, tuple) else sources.source_name(source, "signature")
    columns = zip_longest(*map(sources.clean_names, _rows(source, sheet)), fillvalue="")
    cells = pd.DataFrame(list(columns), dtype=object).T
    cells = cells.loc[(cells != "").any(axis=1), (cells != "").any()]
    on_one_line = len(cells) == 1 and cells.map(_sign).isna().all(axis=None)
    cells = pd.DataFrame((cells.T if on_one_line else cells).to_numpy())
    ours = {gene_key(gene) for gene in (*symbols.index, *symbols)}
    is_gene = cells.apply(lambda column: _known(column, ours))
    if not is_gene.any(axis=None):
        raise InputError(
            f"{name} names no gene that is known. List one gene on each line, spelt like"
            f" {quote(symbols.iloc[0])}, with any sign or weight beside it."
        )
    header, body = _split(cells, int(is_gene.any(axis=1).argmax()))
    signs = [_sign(heading) for heading in header]
    if not np.isnan(signs).any():  # A column of genes for each direction.
        weights = pd.Series(np.tile(signs, len(body)), body.to_numpy().ravel()).drop("", errors="ignore")
    else:
        headed = [at for at in find(header, GENE) if is_gene[at].any()] or cells.columns
        at = max(headed, key=lambda at: sum(gene_key(gene) in ours for gene in body[at].unique()))
        if not any(header) and (is_gene.mean() > 0.5 * is_gene[at].mean()).sum() > 1:
            raise InputError(
                f"{name} has genes in several columns. Put them in one, or head them up and down."
            )
        weights = _weights(
            header, body[~body[at].map(heading_key).isin({"", *SUMMARIES})].set_index(at), name
        )
    if len(sections := weights.index[weights.index.map(heading_key).isin(_SIGNS)].difference(list(symbols))):
        raise InputError(
            f"{name} has {listing(sections)} among its genes. Put each gene's direction beside it."
        )
    return GeneList(name, _one_each(weights.set_axis(mend_names(weights.index.tolist())), name))


def _rows(source: GeneSource, sheet: Sheet) -> Iterable[list[str]]:
    if isinstance(source, tuple):
        return [["gene"], *([gene] for gene in source)]
    if isinstance(source, str | PathLike) and str(source).lower().endswith(".gmt"):
        if len(sets := read_gmt(source)) > 1:
            raise InputError(f"`signature` holds {len(sets)} gene sets: {listing(sets, 3)}. Keep one.")
        return _rows(tuple(*sets.values()), sheet)
    if (form := sources.file_format(source)) == "frame":
        frame = sources.read_frame(source)
        return [list(map(sources.cell_text, row)) for row in (frame.columns, *frame.to_numpy(dtype=object))]
    path = sources.existing_file(source)
    if form == "workbook":
        return [list(map(sources.cell_text, row)) for row in workbook_rows(path, "signature", sheet)]
    with sources.open_text(path) as handle:
        return text_rows(handle, path.name)


def _known(column: pd.Series, ours: set[str]) -> pd.Series:
    """Some headings and directions are also the symbols of genes."""
    names = pd.Series(mend_names(column.tolist()))
    plain = names.map(heading_key).isin({*_HEADINGS, *_NO_WEIGHTS, *_SIGNS, "t", "stat"})
    return names.map(gene_key).isin(ours) | (ontology.entrez_ids(names).notna().to_numpy() & ~plain)


def _split(cells: pd.DataFrame, first_gene: int) -> tuple[list[str], pd.DataFrame]:
    """The header, if any, and the rows of genes. Those above the first known gene may be genes too."""
    for at in reversed(range(first_gene)):
        row = cells.loc[at].tolist()
        if {*map(heading_key, row)} & _HEADINGS or not np.isnan([*map(_sign, row)]).any():
            # R gives its row names no heading, which leaves the header one cell short.
            short = not row[-1] and all(row[:-1]) and not {*map(heading_key, row)} & IDENTIFIERS
            return ["", *row[:-1]] if short else row, cells[at + 1 :]
    filled, numbers = cells != "", cells.map(is_number)
    unlike = (filled != filled.loc[first_gene]) | (numbers != numbers.loc[first_gene])
    titles = (unlike.any(axis=1) | cells[0].str.contains("[ :#]"))[:first_gene]
    return [""] * cells.shape[1], cells.drop(titles.index[titles])


def _sign(cell: str) -> float:
    """A sign or a weight as a number; NaN for anything else."""
    text = cell.lower().lstrip("'")
    if is_number(text):
        return float(pd.to_numeric(text.replace("−", "-").replace(",", "."), errors="coerce"))
    return _SIGNS.get(text, _SIGNS.get(heading_key(text), np.nan))


def _weights(header: list[str], others: pd.DataFrame, name: str) -> pd.Series:
    """A column of sizes, one of directions, or both; each is known by its heading or else by its cells."""
    values, keys = others.map(_sign).astype(np.float64), [heading_key(heading) for heading in header]
    numbers = others.map(is_number).any()
    likely = [at for at in values if values[at].count() > len(values) / 2 and keys[at] not in _NO_WEIGHTS]
    directions = [at for at in values if keys[at] in _DIRECTIONS or (at in likely and not numbers[at])]
    sizes = [at for at in find(header, _SIZES) if at in values][:1]
    unknown = [
        at for at in likely if numbers[at] and not (len(values) > 1 and (np.diff(values[at]) == 1).all())
    ]
    if unknown and not sizes + directions:
        if len(unknown) > 1 or not ((values[unknown[0]] < 0).any() or (values[unknown[0]] == 1).all()):
            columns = listing(header[at] or f"column {int(at) + 1}" for at in unknown)
            raise InputError(
                f"In {name}, it is not clear whether {columns} gives the genes' directions. Head a column"
                " `weight` if negative means down, so take logs of ratios first; or remove the numbers."
            )
        sizes = unknown
    weights = pd.Series(np.nan, others.index)
    for at in sizes + directions:
        if "resist" in keys[at]:
            raise InputError(
                f"In {name}, {quote(header[at])} may be positive for resistance. Give a column `weight`"
                " that is positive for the genes that are higher in sensitive samples."
            )
        unread = ~np.isfinite(values[at]) | ((values[at] == 0) & (at in directions))
        if at in directions and (weights < 0).any():
            unread |= weights * values[at] < 0
        if unread.any():
            raise InputError(
                f"In {name}, the direction of {listing(others.index[unread], 3)} is missing, unreadable or"
                " given both ways. Give each a number, + or -, or up or down; or give none of them any."
            )
        weights = values[at] if weights.isna().all() else weights.abs() * np.sign(values[at])
    return weights


def _one_each(weights: pd.Series, name: str) -> pd.Series:
    """A gene that is listed for several probes gets their mean. One with no weight at all is dropped."""
    by_gene = weights.groupby(weights.index.map(gene_key), sort=False)
    if len(torn := weights.index[(by_gene.transform("min") < 0) & (by_gene.transform("max") > 0)]):
        raise InputError(f"{name} lists {listing(torn.unique())} as both up and down. Keep one direction.")
    means = by_gene.transform("mean")[by_gene.cumcount() == 0]
    if not (means != 0).any():
        raise InputError(f"{name} has no gene with a weight other than zero.")
    return means[means != 0]
