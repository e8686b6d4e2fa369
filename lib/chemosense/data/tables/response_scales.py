"""The direction and the scale of a numeric response, and the values that lie off that scale."""

import numpy as np
import pandas as pd

from chemosense.arrays import Floats, Mask
from chemosense.data.tables.measures import MICROMOLAR, Measure
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.readings import Readings
from chemosense.data.tables.scales import ResponseScale
from chemosense.errors import InputError
from chemosense.wording import quote

_HIGHEST_LOG = 20
"""Of a concentration: the natural log of 0.5 M in nM."""


def cells_at(readings: Readings, which: Mask, most: int = 1) -> str:
    """Some of the readings, as a message names them."""
    rows = readings.table.loc[which, ["cell", "sample", "drug"]].to_numpy()[:most]
    names = [f"{quote(cell.strip())} for {quote(sample)} and {quote(drug)}" for cell, sample, drug in rows]
    return "; ".join(names) + (f"; and {which.sum() - most:,} more" if 1 < most < which.sum() else "")


def check_direction(
    name: str, measure: Measure, sensitive: str, scale: ResponseScale | None, notes: Notes
) -> None:
    """Refuse a `sensitive` that the measure contradicts, unless its name is known to be used both ways."""
    if measure.sensitive in (None, sensitive):
        return
    usual = f"{measure.sensitive} values of {measure.name} mean sensitive"
    # The NCI heads minus a log "GI50". Only `response_scale` can say that these are such values.
    may_be_turned = measure.scale == "concentration"
    if measure.either_way or (may_be_turned and scale not in (None, "concentration")):
        notes.doubt(
            f"As `sensitive` says, {sensitive} values in {name} are sensitive, though {usual} as a rule."
        )
        return
    turned = " If the values are minus logs, as the NCI's are, set `response_scale` to 'log10' instead."
    raise InputError(
        f"`sensitive` is {sensitive!r}, but in {name} {usual}. Set `sensitive` to {measure.sensitive!r}, or "
        f"name another measure in `columns`, as in 'response=NAME'.{turned if may_be_turned else ''}"
    )


def evident_scale(
    readings: Readings, values: Floats, measure: Measure, sensitive: str, has_bounds: bool, notes: Notes
) -> ResponseScale:
    """The scale that the headings, or failing them many of the values, point to."""
    name, units = readings.name, set(readings.table["unit"]) - {""}
    if units == {"%"} or (measure.scale and measure.scale != "concentration"):
        return "linear" if units == {"%"} else measure.scale or "linear"
    if sensitive == "high" and not units:
        return "linear"  # No concentration rises with sensitivity.
    numbers = pd.Series(values, readings.table["drug"].to_numpy())[np.isfinite(values)]
    # Each drug's highest value is set aside, so that no one cell makes a tail.
    rest = numbers[numbers.groupby(level=0).rank(method="first", ascending=False).to_numpy() > 1]
    rest = rest[rest > 0]
    tail = (rest.groupby(level=0).mean() / rest.groupby(level=0).median()).median()
    if (negative := np.isfinite(values) & (values < 0)).any():
        are_few = len(set(values[negative])) < 2 or (negative.sum() < len(numbers) / 10 and tail > 1.5)
        if are_few or (measure.scale and numbers.quantile(0.95) > _HIGHEST_LOG):
            raise InputError(
                f"In {name}, {cells_at(readings, negative)} is negative, as no concentration is, but little "
                "else suggests logs. If it is a code or a failed fit, leave the cell empty. If not, set "
                "`response_scale` to 'log10', 'ln' or 'linear'."
            )
        if measure.scale:
            notes.doubt(f"{name} says {measure.name} but has negative values, so they were taken to be logs.")
        return "linear"
    # Of GDSC's ln IC50s that are all positive, 1.5% of sets of 12 would pass for unlogged, and 0.03% of 40.
    is_long = rest.max() > _HIGHEST_LOG or tail > 1.3 or rest.quantile(0.9) > 10 * rest.quantile(0.1)
    if sensitive == "low" and (units or has_bounds or (measure.scale and is_long)):
        return "concentration"
    guess: ResponseScale | None
    if readings.measure.scale:
        guess = "concentration" if rest.max() <= 1 else None
    elif numbers.min() > 0 and tail > 1.5 and rest.max() >= 30 * rest.min():
        guess = "concentration"
    else:  # AUCs and viabilities crowd towards 1.
        guess = "linear" if not measure.scale and rest.max() <= 1.1 and rest.median() >= 0.4 else None
    if guess is None or sensitive == "high":
        raise InputError(
            f"The responses in {name} run from {numbers.min():.3g} to {numbers.max():.3g}, and could be logs "
            "already or not. Set `response_scale` to 'concentration' (such as an IC50, to be logged), "
            "'log10' or 'ln' (logs already), or 'linear' (such as an AUC, to be used as it stands)."
        )
    notes.doubt(
        f"{name} gives no unit, so `response_scale` was taken to be {guess!r}, from the values alone."
    )
    return guess


def extrapolated(readings: Readings, log10: Floats, unit: str) -> Mask:
    """Which concentrations, given as their log10, no dose could have shown. No profile has a say.

    Such a value is 3.5 robust SDs from its drug's median, and 1,000 times that or a millionth of it: a line
    may well be very sensitive. Where the unit is known, 10 pM to 100 µM may have been a dose.
    """
    drugs, logs = readings.table["drug"].to_numpy(), pd.Series(log10).mask(np.isinf(log10))
    above = logs - logs.groupby(drugs).transform("median")
    far = above.abs() > 3.5 * 1.4826 * above.abs().groupby(drugs).transform("median")
    dosed = (logs + np.log10(MICROMOLAR.get(unit, np.nan))).between(-5, 2)
    return (far & ~above.between(-6, 3) & ~dosed).to_numpy()


def censored(readings: Readings, values: Floats, wild: Mask, notes: Notes) -> Floats:
    """The values, with each wild one set to the nearest of its drug's others."""
    if wild.any():
        notes.doubt(
            f"In {readings.name}, what lay far beyond the rest, as a curve fit's extrapolations do, was set "
            f"to the nearest other value of its drug: {cells_at(readings, wild, 3)}."
        )
        tame = pd.Series(values).mask(wild).groupby(readings.table["drug"].to_numpy())
        return np.clip(values, tame.transform("min").to_numpy(), tame.transform("max").to_numpy())
    return values
