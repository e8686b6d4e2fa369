"""Human genes, their former symbols and their Gene Ontology terms, as of 2022. Needs no download.

Symbols change, and our sources span twenty years, so genes are compared by Entrez id. A function that
takes `among` answers in the caller's own spelling.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from chemosense.data.embedded import embedded_table
from chemosense.errors import InputError

SIGNAL_TRANSDUCTION = "GO:0007165"
CYTOSKELETON = "GO:0005856"
EXTRACELLULAR_MATRIX = "GO:0031012"


def genes() -> pd.DataFrame:
    """Every human gene, indexed by Entrez id, with its current `symbol` and its `description`."""
    return embedded_table("genes")


def entrez_ids(symbols: Iterable[str]) -> pd.Series:
    """The Entrez id (Int64) of each symbol, current or former, in any case; NA if unknown or ambiguous.

    >>> entrez_ids(["EGFR", "RBM9", "no such gene"]).tolist()
    [1956, 23543, <NA>]
    """
    names = pd.Index(list(symbols), dtype="str")
    known = _ids_by_symbol()
    return pd.Series([known.get(name) for name in names.str.upper()], names, dtype="Int64", name="entrez")


def current_symbols(symbols: Iterable[str]) -> pd.Series:
    """Today's symbol for each given one, indexed by the given one; NaN if unknown or ambiguous.

    >>> current_symbols(["RBM9", "egfr"]).tolist()
    ['RBFOX2', 'EGFR']
    """
    return entrez_ids(symbols).map(genes()["symbol"]).astype("str").rename("symbol")


def match_genes(symbols: Iterable[str], among: Iterable[str]) -> pd.Series:
    """The name that each gene has in `among`, indexed by the given symbol; NaN where it is not there.

    An identical spelling wins. No name in `among` is given to two different symbols.

    >>> match_genes(["RBM9", "EGFR", "TP53"], among=["EGFR", "RBFOX2"]).tolist()
    ['RBFOX2', 'EGFR', nan]
    """
    names, targets = list(symbols), dict.fromkeys(among)
    matched = {name: name for name in names if name in targets}
    unclaimed = entrez_ids(name for name in targets if name not in matched).dropna().drop_duplicates()
    by_id = dict(zip(unclaimed, unclaimed.index, strict=True))
    for name, gene in entrez_ids(name for name in names if name not in matched).dropna().items():
        if gene in by_id:
            matched[name] = by_id.pop(gene)
    return pd.Series([matched.get(name) for name in names], names, dtype="str", name="match")


def term_names() -> pd.Series:
    """The name of each GO term that has a human gene, indexed by id.

    These are all the biological processes, and two cellular components: `CYTOSKELETON` and
    `EXTRACELLULAR_MATRIX`.

    >>> term_names()[SIGNAL_TRANSDUCTION]
    'signal transduction'
    """
    return embedded_table("go_terms")["name"]


def genes_under(*terms: str, among: Iterable[str] | None = None) -> list[str]:
    """The genes annotated to any of the GO terms or to their descendants.

    Returns those of `among`, in its order and spelling, or by default the current symbols of them all.

    >>> genes_under(CYTOSKELETON, EXTRACELLULAR_MATRIX, among=["ALB", "FN1", "VIM"])
    ['FN1', 'VIM']
    """
    members = embedded_table("go_terms")["genes"]
    for term in terms:
        if term not in members.index:
            raise InputError(
                f"{term!r} is not a biological process with human genes in the Gene Ontology of 2022. "
                f"Give a term's id, such as {SIGNAL_TRANSDUCTION}."
            )
    ids = np.unique(np.concatenate([members[term] for term in terms]))
    if among is None:
        return sorted(genes().loc[ids, "symbol"])
    candidates = entrez_ids(among)
    return candidates.index[candidates.isin(ids)].tolist()


def accession_symbols(accessions: Iterable[str]) -> pd.Series:
    """The current symbol for each GenBank accession of the 1990s, as early arrays name probes; else NaN.

    >>> accession_symbols(["M69066"]).tolist()
    ['MSN']
    """
    ids = embedded_table("gene_accessions")["entrez"].reindex(list(accessions))
    return ids.map(genes()["symbol"]).astype("str").rename("symbol")


@cache
def _ids_by_symbol() -> dict[str, int]:
    table = embedded_table("gene_symbols")
    return dict(zip(table.index.tolist(), table["entrez"].tolist(), strict=True))


def structural(symbols: pd.Series) -> pd.Series:
    """Whether each gene belongs to the cytoskeleton or the extracellular matrix."""
    return symbols.isin(genes_under(CYTOSKELETON, EXTRACELLULAR_MATRIX, among=symbols.unique()))
