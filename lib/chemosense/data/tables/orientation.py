"""Whether a matrix has its genes in rows or in columns, and which column of text names its rows."""

import re
from collections.abc import Collection
from typing import Literal

from chemosense.data.tables import headings, limits
from chemosense.data.tables.genes import gene_key, mend_names
from chemosense.data.tables.matching import shared_names, shorter_names
from chemosense.data.tables.matrix import Labels, Matrix

GenesIn = Literal["rows", "columns"]

PROBE_ID = re.compile(r".+_(at|st)|ILMN_\d+|A_\d+_P\d+", re.IGNORECASE)
_GENE = re.compile(
    PROBE_ID.pattern + r"|ENS[A-Z]*[GT]\d{6}.*|[NX][MR]_\d+.*|\S+ \(\d+\)|\S+\|\d+|Y[A-P][LR]\d{3}[WC].*"
    r"|(gene|probe|feature|marker)[ _.-]?\d+|rs\d{3,}|C\d+orf\d+|(SLC|COL|CYP|ALDH)\d+[A-Z]\d+|ABC[A-G]\d+"
    r"|(RP[LS]|MRP[LS]|ZNF|TMEM|CCDC|LINC|KRT|CDK|CASP|MAPK|DDX|USP|PSM[A-D]|NDUF[ABS]|EIF|RAB)\d+\w*"
    r"|TP53|EGFR|KRAS|BRAF|MYC|PTEN|GAPDH|ACTB|BRCA[12]|TSPAN6|A1BG|A2M|VIM|CDH1|ESR1",
    re.IGNORECASE,
)
_SAMPLE = re.compile(
    r"(ACH-|GSM|DATA\.|SIDM|[SE]RR)\d+.*|(TCGA|GTEX|NCI|SK|MDA)[-. ].+|(sample|patient|line|cell|s)[ _.-]?\d+"
    r"|A-?549|MCF-?7|HeLa|K-?562|HCT-?116|HT-?29|PC-?[39]",
    re.IGNORECASE,
)


def by_shared_names(matrix: Matrix, samples: Collection[str], genes: Collection[str]) -> GenesIn | None:
    """The orientation under which the matrix has more of the samples or genes known from elsewhere."""

    def known_samples(names: list[str]) -> int:
        if not samples or len(names) > 2 * limits.MAX_SAMPLES:
            return 0
        shared = max(shared_names(naming, samples) for naming in (names, *shorter_names(names)))
        return shared if shared > min(5, len(names) // 100) else 0  # A few genes are called as lines are.

    def known_genes(names: list[str]) -> int:
        return len({gene_key(name) for name in mend_names(names)}.intersection(genes)) if genes else 0

    down = list(_telling(matrix.row_labels).values())
    across = [matrix.columns, *matrix.column_labels.values()]
    height, width = matrix.values.shape
    # Shares, not counts: among thousands of numbered genes, some have the name of a numbered sample.
    rows = max(map(known_samples, across)) / width + max(map(known_genes, down)) / height
    columns = max(map(known_samples, down)) / height + known_genes(matrix.columns) / width
    return None if rows == columns else "rows" if rows > columns else "columns"


def by_appearance(matrix: Matrix) -> GenesIn | None:
    """The orientation that the names or the headings imply. Shape says nothing: samples may be the more."""
    lead = max(map(_gene_likeness, matrix.row_labels.values()), key=abs) - _gene_likeness(matrix.columns)
    keys = set(map(headings.heading_key, matrix.row_labels))
    heads_genes, heads_samples = not keys.isdisjoint(headings.GENE), not keys.isdisjoint(headings.SAMPLE)
    # Clear names outrank the corner's heading, which stays behind when a spreadsheet transposes a table.
    if abs(lead) >= 0.3 or (abs(lead) >= 0.01 and heads_genes == heads_samples):
        return "rows" if lead > 0 else "columns"
    if heads_genes != heads_samples and ((lead > 0) == heads_genes or abs(lead) < 0.04):
        return "rows" if heads_genes else "columns"
    return None


def _gene_likeness(names: list[str]) -> float:
    some = names[:: len(names) // 500 + 1]
    return sum(bool(_GENE.fullmatch(name)) - bool(_SAMPLE.fullmatch(name)) for name in some) / len(some)


def numbers_the_rows(cells: list[str]) -> bool:
    """Whether a column is the running number that R and pandas write in front of a table."""
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + at) for at in range(len(cells))]


def _telling(labels: Labels) -> Labels:
    found = {
        heading: cells for heading, cells in labels.items() if any(cells) and not numbers_the_rows(cells)
    }
    return found or labels


def naming_column(labels: Labels, genes_in: GenesIn) -> str:
    """The heading of the column that names the rows: one of ids if there is one, so that none is merged."""
    of_genes = (*headings.PROBE, "", *headings.UNSPECIFIC, *headings.SYMBOL)
    of_samples = (*headings.SAMPLE_ID, "", *headings.SAMPLE, *headings.UNSPECIFIC)
    rank = {key: at for at, key in enumerate(reversed(of_genes if genes_in == "rows" else of_samples), 1)}

    def merit(heading: str) -> tuple[bool, bool, bool, int]:
        key, cells, distinct = headings.heading_key(heading), labels[heading], len(set(labels[heading]))
        # Whole numbers under no heading may be what is left of row numbers after a filter.
        is_number = not heading and all(map(str.isdigit, cells))
        could_name = (key in rank or key not in headings.ANNOTATIONS) and not is_number
        are_ids = distinct == len(cells) and (key in rank or " " not in "".join(cells))
        return could_name, are_ids, 2 * distinct > len(cells), rank.get(key, 0)

    return max(_telling(labels), key=merit)
