"""A user's table, brought to the genes of GDSC."""

from collections.abc import Sequence

import pandas as pd

from chemosense.data import ontology
from chemosense.data.gdsc import gdsc
from chemosense.data.tables.blocks import measured_values
from chemosense.data.tables.cells import read_cells
from chemosense.data.tables.features import describe_features, mapped_names
from chemosense.data.tables.genes import average_repeats, gene_key
from chemosense.data.tables.limits import MAX_SAMPLES
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.profiles import read_profiles
from chemosense.data.tables.sources import Source
from chemosense.data.tables.workbooks import Sheet
from chemosense.errors import InputError
from chemosense.wording import count, listing

FEWEST_GENES = 500


def on_gdsc_genes(
    expression: Source | Sequence[Source], notes: Notes, probe_map: Source | None = None, sheet: Sheet = None
) -> pd.DataFrame:
    """Samples × the genes of GDSC that the table names, in GDSC's order and spelling, on the table's scale.

    Names alone decide which genes are shared: were values to count, samples would affect each other's scores.
    """
    genes = gdsc().blocks["transcripts"].values.columns
    cells = None if probe_map is None else read_cells(probe_map, "probe_map", sheet, Notes())
    # Small numbers may be the names of samples, so they are no sign of where the genes are.
    ids = (str(number) for number in ontology.entrez_ids(genes).dropna() if number > MAX_SAMPLES)
    known = {*map(gene_key, genes), *ids, *(() if cells is None else mapped_names(cells))}
    profiles = read_profiles(expression, "expression", sheet, notes, known_genes=known, otherwise="rows")
    name, table = profiles.name, profiles.values
    symbols = describe_features(profiles, cells, notes).get(
        "symbol", pd.Series(index=table.columns, dtype="str")
    )
    # TCGA and GENCODE join a symbol to an id with a bar.
    parts = table.columns.to_series().str.split("|", n=1, expand=True)
    namings = (_matched(names.fillna(""), genes) for names in (symbols, *(parts[k] for k in parts)))
    matched = max(namings, key=pd.Series.nunique).dropna()
    shared = genes[genes.isin(matched)]
    if len(shared) < FEWEST_GENES:
        raise InputError(
            f"Too few genes are shared: {name} has {len(shared):,} of GDSC's {len(genes):,}, and at least "
            f"{FEWEST_GENES} are needed. Its genes are {listing(table.columns, 3)}. Symbols and Entrez ids "
            "are recognised; Ensembl ids and probes need a column headed 'symbol', or a `probe_map`."
        )
    (notes.doubt if 2 * len(shared) < len(genes) else notes.add)(
        f"{name} has {len(shared):,} of GDSC's {len(genes):,} genes, and the models were trained on those."
    )
    # Put in order first, so that a large table is copied only once.
    matched = matched.sort_values(key=shared.get_indexer)
    values = measured_values(table[matched.index], name, notes).set_axis(matched.tolist(), axis=1)
    values = values if matched.is_unique else average_repeats(values)
    gaps = len(shared) - values.count(axis=1)
    if len(patchy := values.index[2 * gaps > len(shared)]):
        raise InputError(
            f"In {name}, {listing(patchy)} lack over half of the shared genes. Remove those samples, or the "
            "genes that were not measured."
        )
    if gaps.any():
        (notes.doubt if 20 * gaps.max() > len(shared) else notes.add)(
            f"Each missing value counts as its gene's mean rank in GDSC, which blurs the sample's scores. "
            f"{listing([gaps.idxmax()])} lacks the most: {count(gaps.max(), 'gene')}."
        )
    return values


def _matched(names: pd.Series, genes: pd.Index) -> pd.Series:
    """GDSC's gene for each symbol, former symbol or Entrez id; NaN where it has none."""
    keys = names.str.strip().map(gene_key)
    ids = pd.to_numeric(keys.where(keys.str.fullmatch("[0-9]+")))
    keys = ids.map(ontology.genes()["symbol"].str.upper()).fillna(keys)
    # Sorted, so that the order of the table does not choose between two aliases of a gene.
    theirs = ontology.match_genes(genes.map(gene_key), among=sorted(keys)).set_axis(genes).dropna()
    return keys.map(dict(zip(theirs, theirs.index, strict=True)))
