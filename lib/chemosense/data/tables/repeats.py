"""Which rows of a response table repeat one reading, and which are of another compound or screen."""

import numpy as np
import pandas as pd

from chemosense.data.tables import headings
from chemosense.data.tables.cells import Cells, one_spelling
from chemosense.data.tables.choices import Columns
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.numbers import is_missing
from chemosense.data.tables.response_columns import column_kind
from chemosense.errors import InputError
from chemosense.wording import listed, listing, quote


def drug_names(cells: Cells, drug_at: list[int]) -> pd.Series:
    """Each row's drug, in the first spelling of it. One with no name goes by its id, or else stays empty."""
    names, ids = one_spelling(cells.names(drug_at[0])), _ids(cells)
    if ids.any():
        # Beside ids, an empty cell is a compound with no name, unless a row with its id has one.
        written = names.mask((names == "") | (np.array(cells.column(drug_at[0])) == ""))
        names = written.fillna(written.groupby(ids).transform("first").fillna(ids).where(ids != "", names))
    for at in drug_at[1:]:
        names = (names + " " + cells.names(at)).str.strip()
    return names


def apart_by_id(cells: Cells, drugs: pd.Series, notes: Notes) -> pd.Series:
    """The same names, with its id after any that stands for several compounds."""
    ids = _ids(cells)[drugs.index]
    if (shared := (ids.mask(ids == "").groupby(drugs).transform("nunique") > 1) & (drugs != "")).any():
        notes.add(f"In {cells.name}, compounds were kept apart by id: {listing(drugs[shared].unique())}.")
    return drugs.mask(shared, drugs + " (" + ids + ")")


def _ids(cells: Cells) -> pd.Series:
    for at in headings.find(cells.header, headings.DRUG_ID):
        ids = one_spelling(cells.names(at)).str.removesuffix(".0")
        return ids.mask(ids.str.isdigit() & cells.header[at].upper().startswith("NSC"), "NSC " + ids)
    return pd.Series("", range(len(cells.body)))


def one_screen(cells: Cells, rows: pd.DataFrame, columns: Columns, notes: Notes) -> pd.DataFrame:
    """For each drug, one screen: the last by name, of those with two thirds of the largest's samples."""
    if not (found := columns.find("screen", cells.header, headings.SCREEN)):
        return rows
    screens, heading = cells.names(found[0])[rows["row"]].to_numpy(), cells.header[found[0]]
    tested = rows["sample"].mask(rows["cell"].map(is_missing))
    sizes = tested.groupby([rows["drug"], screens]).nunique()
    kept = dict(sizes.index[3 * sizes >= 2 * sizes.groupby(level=0).transform("max")].tolist())
    times = (sizes > 0).groupby(level=0).sum()
    if several := [f"{quote(kept[drug])} for {quote(drug)}" for drug in times.index[times > 1]]:
        notes.doubt(
            f"Screens may differ by an offset, so of those in {cells.name} one was used for each drug: "
            f"{listed(several)}. To average them, set `columns` to 'replicate={heading}'."
        )
        if len(several) > 5:
            notes.add(f"The screen of each drug that had several: {', '.join(several)}.")
    return rows[screens == rows["drug"].map(kept)]


def check_repeats(cells: Cells, rows: pd.DataFrame, others: list[int]) -> None:
    """Refuse to average rows of one sample and drug that another column tells apart, as a dose would."""
    pairs = rows.drop_duplicates(["row", "drug"])
    repeats = pairs.duplicated(["sample", "drug"]).sum()
    for at in others if repeats else []:
        heading, key = cells.header[at], headings.heading_key(cells.header[at])
        factor = cells.body[pairs["row"], at]
        told_apart = repeats - pairs.assign(factor=factor).duplicated(["sample", "drug", "factor"]).sum()
        # A remark here and there is no factor.
        is_factor = 2 * told_apart >= repeats and np.mean(factor != "") > 0.9
        is_factor &= key not in headings.REPEATS + headings.SAMPLE and column_kind(cells, at) == "words"
        if is_factor or (key in headings.CONDITIONS and told_apart):
            raise InputError(
                f"{cells.name} has several rows for a sample that differ in {quote(heading)}. To keep them "
                f"apart, set `columns` to 'drug={heading}', after 'drug=NAME,' if another column names the "
                f"drugs. To average them, set it to 'replicate={heading}'."
            )
