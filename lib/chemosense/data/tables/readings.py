"""The layouts of a response table: wide either way round, or long. Each becomes a list of readings."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from chemosense.data.names import line_key
from chemosense.data.tables import headings
from chemosense.data.tables.cells import Cells
from chemosense.data.tables.choices import Columns
from chemosense.data.tables.exports import export_of
from chemosense.data.tables.matching import match_names, shared_names
from chemosense.data.tables.measures import Measure, drug_in, unit_in
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.numbers import is_missing, is_number
from chemosense.data.tables.orientation import numbers_the_rows
from chemosense.data.tables.repeats import apart_by_id, check_repeats, drug_names, one_screen
from chemosense.data.tables.response_columns import Wanted, column_kind, response_columns
from chemosense.errors import InputError
from chemosense.wording import listing, quote

_OF_SAMPLES = (
    *headings.TISSUE,
    *headings.MUTATION,
    *headings.BATCH,
    *headings.PATIENT,
    *headings.LINE,
    "cclename",
)


@dataclass(frozen=True, eq=False)
class Readings:
    """The responses as they were written."""

    name: str
    table: pd.DataFrame
    """One row for each reading: its `sample`, `drug`, `cell` and `unit`; once read, its `value` too."""
    measure: Measure
    """What the headings or the title say was measured."""
    separator: str = ""
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The other columns that have one value for each sample, such as its tissue."""

    def cells_at(self, which: pd.Series, most: int = 1) -> str:
        """Some of the readings, as a message names them."""
        rows = self.table.loc[which, ["cell", "sample", "drug"]].to_numpy()[:most]
        names = [f"{quote(cell.strip())} for {quote(line)} and {quote(drug)}" for cell, line, drug in rows]
        return "; ".join(names) + (f"; and {which.sum() - most:,} more" if 1 < most < which.sum() else "")


def possible_samples(cells: Cells, columns: Columns) -> set[str]:
    """Every name in a table that might be a sample's, before its layout is known."""
    return set(cells.header).union(*(cells.column(at) for at in _name_columns(cells, columns))) - {""}


def _has_decimals(cells: Cells, at: int) -> bool:
    return any("." in cell and is_number(cell) for cell in cells.body[:20, at])


def _name_columns(cells: Cells, columns: Columns) -> list[int]:
    if named := columns.find("sample", cells.header):
        return named
    ends = [
        at for at in (0, 1, 2, len(cells.header) - 1)[: len(cells.header)] if not _has_decimals(cells, at)
    ]
    found = dict.fromkeys(headings.find(cells.header, headings.SAMPLE + headings.UNSPECIFIC) + ends)
    return [at for at in found if cells.header[at] or not numbers_the_rows(cells.column(at))] or [0]


def lay_out(cells: Cells, known: Collection[str], wanted: Wanted, notes: Notes) -> Readings:
    """List the readings of a table that has some of the known samples, in a column or in its header."""
    columns, export = wanted.columns, export_of(cells.header)
    columns.check(("drug", "replicate", "screen"), cells.header, cells.name)
    cells, sample_at, drug_at = _by_samples(cells, known, columns, notes)
    header, samples = cells.header, cells.names(sample_at)
    named = columns.taken(header) - set(columns.find("response", header))
    others = [at for at in range(len(header)) if at not in {sample_at, *drug_at, *named}]
    if 0 in others and not headings.heading_key(header[0]) and all(map(str.isdigit, cells.column(0))):
        others.remove(0)  # Row numbers.
    values_at, measure = response_columns(cells, others, wanted, long=bool(drug_at))
    others = [at for at in others if at not in values_at]
    if drug_at:
        provider = export.provider and f", an export of {export.provider},"
        notes.add(f"The response in {cells.name}{provider} is its column {quote(header[values_at[0]])}.")
    if others and not wanted.among_genes:
        notes.add(f"Columns of {cells.name} not taken for responses: {listing(np.take(header, others), 20)}.")

    table = _melted(cells, samples, values_at, [export.meaning(header[at]) for at in values_at])
    if drug_at:
        table["drug"] = drug_names(cells, drug_at)
    table = one_screen(cells, _usable(cells, table, notes), columns, notes)
    table = table.assign(drug=apart_by_id(cells, table["drug"], notes)) if drug_at else table
    check_repeats(cells, table, others)
    of_rows = {at for role in ("drug", "replicate", "screen") for at in columns.find(role, header)}
    described = _per_sample(cells, samples, others, named - of_rows)
    return Readings(cells.name, _united(table, known), measure, cells.separator, described)


def _by_samples(
    cells: Cells, known: Collection[str], columns: Columns, notes: Notes
) -> tuple[Cells, int, list[int]]:
    """The table with its samples in a column; that column; and, if the table is long, those of the drugs."""
    header = cells.header
    shared = {at: shared_names(cells.column(at), known) for at in _name_columns(cells, columns)}
    sample_at = max(shared, key=shared.__getitem__)
    if shared_names(header, known) > shared[sample_at]:
        return _turned(cells, known, columns, notes), 0, []
    if not shared[sample_at]:
        raise InputError(
            f"{cells.name} shares no sample names with the profiles. It has "
            f"{listing(cells.column(sample_at), 3)}, and they have {listing(list(known)[:3])}. If another "
            "column has the names, set `columns` to 'sample=NAME'; or give a `samples` table with a column "
            "for each spelling."
        )
    if header[sample_at] in known and headings.heading_key(header[sample_at]) not in headings.IDENTIFIERS:
        raise InputError(
            f"{cells.name} seems to have no header: it starts with the sample {quote(header[sample_at])}. "
            "Add a row that names the columns."
        )
    if "drug" in columns.named or len(header) < 3:
        return cells, sample_at, columns.find("drug", header)
    found = columns.find("drug", list(map(export_of(header).meaning, header)), headings.DRUG)
    if not found and len(set(cells.body[:, sample_at])) < len(cells.body):
        found = [at for at in headings.find(header, ("name", "variable")) if at != sample_at]
    # A column that is headed "drug" and holds numbers with decimals is the response to that drug.
    return cells, sample_at, [at for at in found if not _has_decimals(cells, at)][:1]


def _turned(cells: Cells, known: Collection[str], columns: Columns, notes: Notes) -> Cells:
    """Turn a table that has a column for each sample, leaving out the columns that describe the drugs."""
    header = cells.header
    is_sample = match_names(header, list(known))[0] >= 0
    worded = [at for at in np.flatnonzero(~is_sample).tolist() if column_kind(cells, at) == "words"]
    usual = headings.find(header, headings.DRUG + headings.UNSPECIFIC) or worded or [0]
    if is_sample[(drug_at := columns.find("drug", header) or usual[:1])[0]]:
        raise InputError(
            f"{cells.name} has a column for each sample, but none that names the drugs. Add one."
        )
    drugs = apart_by_id(cells, drug_names(cells, drug_at), notes)
    drugs = drugs.mask(drugs == "", "row " + (drugs.index + 1).astype(str))
    described = {*worded, *headings.find(header, headings.OF_DRUGS), *columns.find("replicate", header)}
    rows = pd.DataFrame({"row": drugs.index, "sample": "all", "drug": drugs})
    check_repeats(cells, rows, sorted(described - {*drug_at, *columns.find("replicate", header)}))
    notes.left_out(
        [header[at] for at in sorted(described - {*drug_at})], "column", "that described the drugs"
    )
    samples = [at for at in range(len(header)) if at not in {*described, *drug_at}]
    body = np.column_stack([np.array(header, dtype=object)[samples], cells.body[:, samples].T])
    return replace(cells, header=["", *drugs], body=body, title=f"{cells.title} {header[drug_at[0]]}")


def _melted(cells: Cells, samples: pd.Series, values_at: list[int], meanings: list[str]) -> pd.DataFrame:
    """A row for each cell of these columns, with the drug and the unit that its heading gives."""
    column, row = np.divmod(np.arange(len(samples) * len(values_at)), len(samples))
    drugs = np.array([drug_in(heading) or heading or "response" for heading in meanings], dtype=object)
    if len(drugs) > 1:
        drugs = np.where(list(map(is_missing, meanings)), [f"column {at + 1}" for at in values_at], drugs)
    units = np.array([unit_in(heading) or unit_in(cells.title) for heading in meanings], dtype=object)[column]
    for at in headings.find(cells.header, ("unit", "units"))[:1]:
        typed = np.array([unit_in(f"({cell})") for cell in cells.column(at)], dtype=object)[row]
        units = np.where(typed == "", units, typed)
    text = {"sample": samples.to_numpy()[row], "drug": drugs[column], "unit": units}
    return pd.DataFrame(text | {"cell": cells.body[:, values_at].ravel(order="F")}, dtype=object).assign(
        row=row
    )


def _usable(cells: Cells, table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """The readings that name their sample and their drug, and whose line is what it is said to be."""
    for at in headings.find(cells.header, ("passedstrprofiling",)):
        failed = np.isin([cell.lower() for cell in cells.column(at)], ("false", "0", "no"))[table["row"]]
        notes.left_out(table["sample"][failed].unique(), "line", f"of {cells.name} that failed STR profiling")
        table = table[~failed]
    nameless = (table["sample"] == "") | (table["drug"] == "")
    notes.left_out(table["cell"][nameless], "value", f"of {cells.name} with no sample's or no drug's name")
    return table[~nameless]


def _per_sample(cells: Cells, samples: pd.Series, others: list[int], named: set[int]) -> pd.DataFrame:
    """Those of the other columns that could describe the samples, and that say one thing of each."""
    found = named | set(headings.find(cells.header, _OF_SAMPLES)).intersection(others)
    table = pd.DataFrame({cells.header[at]: cells.column(at) for at in sorted(found)}, samples.index)
    by_sample = table.mask(table == "").groupby(samples)
    varies = by_sample.nunique().max() > 1
    if torn := [cells.header[at] for at in named if varies[cells.header[at]]]:
        raise InputError(f"In {cells.name}, {quote(torn[0])} differs within a sample. Name another column.")
    return by_sample.first().loc[:, ~varies].fillna("")


def _united(table: pd.DataFrame, known: Collection[str]) -> pd.DataFrame:
    """Unite the spellings that a long table gives one sample for different drugs."""
    spellings = defaultdict(list)
    for name in table["sample"].unique():
        spellings[line_key(name)].append(name)
    profiled = Counter(map(line_key, known))
    for key, names in spellings.items():
        if len(names) > 1 and profiled[key] == 1:
            rows = table["sample"].isin(names)
            if table.loc[rows, ["sample", "drug"]].drop_duplicates()["drug"].is_unique:
                table.loc[rows, "sample"] = names[0]
    return table
