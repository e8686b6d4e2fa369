"""From readings to responses: on a log scale if they are concentrations, and higher for more sensitive."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chemosense.arrays import Floats
from chemosense.data.panel import PanelScale
from chemosense.data.tables import limits
from chemosense.data.tables.classes import check_heading, class_values
from chemosense.data.tables.measures import MICROMOLAR, Measure, measure_in, split_quantity, unit_in
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.numbers import NumberReader, without_missing_code
from chemosense.data.tables.readings import Readings
from chemosense.data.tables.response_scales import censored, check_direction, check_scale, evident_scale
from chemosense.data.tables.scales import ResponseScale
from chemosense.errors import InputError
from chemosense.wording import listing, quote

_READ_AS = {
    "concentration": "unlogged concentrations, and their log10 was taken",
    "log10": "log10 concentrations",
    "ln": "natural logs of concentrations",
    "linear": "numbers to use as they stand",
}


@dataclass(frozen=True, eq=False)
class Response:
    """Samples × drugs, as a Panel holds them, under the response table's own names."""

    values: pd.DataFrame
    scale: PanelScale
    units: str
    unit: str | None = None
    """That of the concentrations whose logs were taken; None if none were."""
    sign: int = 1
    """−1 if those logs were then negated."""


def _with_numbers(readings: Readings, notes: Notes) -> Readings:
    """The readings with the `value` of each cell, any unit in it, and whether it `is_word` or `is_bound`."""
    codes, distinct = pd.factorize(readings.table["cell"].to_numpy())
    bounds, texts, units = np.array(list(map(split_quantity, distinct)), dtype=object).reshape(-1, 3)[codes].T
    values, is_word = NumberReader(readings.name, readings.separator).read_cells(texts)
    values = without_missing_code(values, readings.name, notes)
    units = readings.table["unit"].mask(units != "", units).mask(np.isnan(values), "")
    table = readings.table.assign(value=values, unit=units, is_word=is_word, is_bound=bounds != "")
    return replace(readings, table=table)


def _by_sample(readings: Readings, values: Floats, notes: Notes) -> pd.DataFrame:
    """Samples × drugs in the order of the file, with repeats averaged."""
    samples, drugs = (pd.Index(readings.table[side], dtype="str") for side in ("sample", "drug"))
    rows, columns = samples.unique().rename(None), drugs.unique()
    limits.check_text_cells(readings.name, len(rows) * len(columns))
    pairs = pd.Series(values, [samples, drugs]).groupby(level=[0, 1])
    if repeated := [", ".join(pair) for pair in pairs.count().loc[lambda times: times > 1].index]:
        notes.add(f"Averaged the repeats in {readings.name} of {listing(repeated, 3)}.")
    return pairs.mean().unstack().reindex(index=rows, columns=columns)


def interpret(readings: Readings, sensitive: str, scale: ResponseScale | None, notes: Notes) -> Response:
    """The responses that these readings mean."""
    readings, name = _with_numbers(readings, notes), readings.name
    measured, is_word, is_bound = (
        readings.table["value"].dropna(),
        readings.table["is_word"],
        readings.table["is_bound"],
    )
    if not measured.size and not is_word.any():
        raise InputError(f"{name} holds no responses for these samples: every value is missing.")
    levels = np.unique(measured)[:3].tolist()
    coded = levels in ([0, 1], [1, 2], [-1, 1]) and not is_bound.any()
    if scale == "classes" or (scale is None and (coded or is_word.sum() > measured.size)):
        return _classes(readings, sensitive, notes)
    if is_word.any():
        raise InputError(
            f"In {name}, {readings.cells_at(is_word)} is not a number. Correct it, write a bound such as "
            "'>10', or leave the cell empty. For two classes, set `response_scale` to 'classes'."
        )
    if sensitive not in ("low", "high"):
        raise InputError(
            f"The responses in {name} are numbers, so `sensitive` must be 'low' (as for an IC50 or an AUC) "
            f"or 'high' (as for an activity area), not {quote(sensitive)}."
        )
    if len(levels) == 1:
        raise InputError(
            f"Every response in {name} is {levels[0]:g}. Include samples that respond differently."
        )
    if is_bound.any():
        notes.doubt(f"In {name}, each bound was taken for the value: {readings.cells_at(is_bound, 2)}.")
    if not readings.measure.name:
        readings = replace(readings, measure=measure_in(name))
    check_direction(readings, sensitive, scale, notes)
    scale = scale or evident_scale(readings, sensitive, notes)
    check_scale(readings, scale)
    return _continuous(readings, sensitive, scale, notes)


def _classes(readings: Readings, sensitive: str, notes: Notes) -> Response:
    cells = readings.table["cell"]
    meaning, note = class_values(cells.unique(), sensitive, readings.name)
    for drug in readings.table["drug"].unique():
        check_heading(drug, meaning, sensitive, readings.name)
    notes.add(note)
    table = _by_sample(readings, cells.map(meaning).to_numpy(dtype=float), notes)
    if (torn := ((table > 0) & (table < 1)).any(axis=1)).any():
        raise InputError(
            f"{readings.name} puts {listing(table.index[torn])} in both classes. Keep one label for each."
        )
    return Response(table, "classes", "sensitive (1) or resistant (0)")


def _continuous(readings: Readings, sensitive: str, scale: ResponseScale, notes: Notes) -> Response:
    name, measure, values = readings.name, readings.measure, readings.table["value"]
    sign, units = -1 if sensitive == "low" else 1, set(readings.table["unit"]) - {"", "%"}
    unit = "µM" if len(units) > 1 else next(iter(units), unit_in(name))
    if measure.scale == "concentration" and scale == "linear" and values.min() < 0 and sign < 0:
        measure = replace(measure, name=f"log {measure.name}")
    label = _axis_label(measure, scale, sensitive, unit)
    notes.add(
        f"The responses in {name} were read as {_READ_AS[scale]}. {sensitive.capitalize()} values mean "
        f"sensitive, so the analysis uses {label}: higher is more sensitive."
    )
    if scale == "concentration":
        if len(units) > 1:
            notes.add(f"{name} mixes the units {listing(sorted(units))}; all became µM.")
        values = log10 = np.log10(values * _factors(readings, unit))
    else:  # Logs of unknown base get the wider limits of natural logs.
        are_logs = scale != "linear" or (measure.is_potency and "log" in measure.name)
        log10 = -sign * values / (1 if scale == "log10" else np.log(10) if are_logs else np.nan)
    table = _by_sample(readings, sign * censored(readings, values, log10, unit, notes).to_numpy(), notes)
    if scale == "concentration":
        return Response(table, "log10" if sign < 0 else "plus log10", label, unit, sign)
    return Response(table, scale, label)


def _axis_label(measure: Measure, scale: ResponseScale, sensitive: str, unit: str) -> str:
    log = {"concentration": "log10 ", "log10": "log10 ", "ln": "ln "}.get(scale, "")
    minus = "−" if sensitive == "low" or scale in ("log10", "ln") else ""
    if measure.sensitive == "high":  # Its name, such as pIC50, already says so.
        minus = log = ""
    label = minus + log + (measure.name or ("concentration" if log else "response"))
    return f"{label} ({unit})" if unit and (log or measure.is_potency) else label


def _factors(readings: Readings, unit: str) -> Floats:
    """What brings each concentration to one unit."""
    units = readings.table["unit"]
    others = set(units) - {unit, "", "%"}
    if others and not others | {unit} <= MICROMOLAR.keys():
        mixed = listing(sorted(set(units) - {""}))
        raise InputError(f"{readings.name} mixes units that cannot be converted: {mixed}. Use one.")
    factors = {other: MICROMOLAR[other] / MICROMOLAR[unit] for other in others}
    return units.map(factors).astype(float).fillna(1).to_numpy()


def standard_deviations(readings: Readings, response: Response) -> pd.DataFrame:
    """Replicate SDs under their table's own names, in the unit of the responses."""
    readings = _with_numbers(readings, Notes())
    values = readings.table["value"].to_numpy()
    if (faulty := readings.table["is_word"] | (values < 0) | np.isinf(values)).any():
        raise InputError(
            f"In {readings.name}, {readings.cells_at(faulty)} is not a standard deviation. Correct it, or "
            "leave the cell empty."
        )
    return _by_sample(readings, values * (_factors(readings, response.unit) if response.unit else 1), Notes())
