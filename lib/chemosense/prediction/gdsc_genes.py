"""A user's table, brought to the genes of GDSC."""

from collections.abc import Sequence

import pandas as pd

from chemosense.data import ontology
from chemosense.data.gdsc import gdsc
from chemosense.data.tables.blocks import measured_values
from chemosense.data.tables.cohort import check_gaps, read_new_samples
from chemosense.data.tables.genes import average_repeats, gene_key
from chemosense.data.tables.limits import MAX_SAMPLES
from chemosense.data.tables.notes import Notes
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
    # Small numbers may be the names of samples, so they are no sign of where the genes are.
    ids = (str(number) for number in ontology.entrez_ids(genes).dropna() if number > MAX_SAMPLES)
    known = {*map(gene_key, genes), *ids}
    profiles, symbols = read_new_samples(expression, "expression", known, probe_map, sheet, notes)
    name, table = profiles.name, profiles.values
    # TCGA and GENCODE join a symbol to an id with a bar.
    parts = table.columns.to_series().str.split("|", n=1, expand=True)
    given = (symbols, *(parts[k] for k in parts))
    namings = (_matched(names.fillna(""), genes) for names in given if names is not None)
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
    if (gaps := check_gaps(values, name)).any():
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
