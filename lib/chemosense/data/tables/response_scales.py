"""The direction and the scale of a numeric response, and the values that lie off that scale."""

import numpy as np
import pandas as pd

from chemosense.data.tables.measures import MICROMOLAR
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.readings import Readings
from chemosense.data.tables.scales import ResponseScale
from chemosense.errors import InputError
from chemosense.wording import listing

_HIGHEST_LOG = 20
"""Of a concentration: the natural log of 0.5 M in nM."""


def check_direction(readings: Readings, sensitive: str, scale: ResponseScale | None, notes: Notes) -> None:
    """Refuse a `sensitive` that the measure contradicts, unless its name is known to be used both ways."""
    name, measure = readings.name, readings.measure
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


def evident_scale(readings: Readings, sensitive: str, notes: Notes) -> ResponseScale:
    """The scale that the headings, or failing them many of the values, point to."""
    name, measure, table = readings.name, readings.measure, readings.table
    values, units = table["value"], set(table["unit"]) - {""}
    if units == {"%"} or (sensitive == "high" and not units and not measure.scale):
        return "linear"  # No concentration rises with sensitivity.
    if measure.scale and measure.scale != "concentration":
        return measure.scale
    numbers = values.set_axis(table["drug"])[np.isfinite(values).to_numpy()]
    # Each drug's highest value is set aside, so that no one cell makes a tail.
    rest = numbers[numbers.groupby(level=0).rank(method="first", ascending=False).to_numpy() > 1]
    rest = rest[rest > 0]
    tail = (rest.groupby(level=0).mean() / rest.groupby(level=0).median()).median()
    if (negative := np.isfinite(values) & (values < 0)).any():
        are_few = len(set(values[negative])) < 2 or (negative.sum() < len(numbers) / 10 and tail > 1.5)
        if are_few or (measure.scale and numbers.quantile(0.95) > _HIGHEST_LOG):
            raise InputError(
                f"In {name}, {readings.cells_at(negative)} is negative, as no concentration is, but little "
                "else suggests logs. If it is a code or a failed fit, leave the cell empty. If not, set "
                "`response_scale` to 'log10', 'ln' or 'linear'."
            )
        if measure.scale:
            notes.doubt(f"{name} says {measure.name} but has negative values, so they were taken to be logs.")
        return "linear"
    # Of GDSC's ln IC50s that are all positive, 1.5% of sets of 12 would pass for unlogged, and 0.03% of 40.
    is_long = rest.max() > _HIGHEST_LOG or tail > 1.3 or rest.quantile(0.9) > 10 * rest.quantile(0.1)
    if sensitive == "low" and (units or table["is_bound"].any() or (measure.scale and is_long)):
        return "concentration"
    guess: ResponseScale | None = None
    is_wide = numbers.min() > 0 and tail > 1.5 and rest.max() >= 30 * rest.min()
    if rest.max() <= 1 if measure.scale else is_wide:
        guess = "concentration"
    elif not measure.scale and rest.max() <= 1.1 and rest.median() >= 0.4:
        guess = "linear"  # AUCs and viabilities crowd towards 1.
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


def check_scale(readings: Readings, scale: ResponseScale) -> None:
    """Refuse values that cannot be on this scale."""
    name, values, units = readings.name, readings.table["value"], set(readings.table["unit"]) - {"", "%"}
    if scale == "concentration" and (values <= 0).any():
        raise InputError(
            f"In {name}, {readings.cells_at(values <= 0)} cannot be a concentration. Write a bound such as "
            "'<0.001', or leave the cell empty. If these are not unlogged concentrations, set "
            "`response_scale` to 'log10', 'ln' or 'linear'."
        )
    if scale in ("log10", "ln") and (high := np.isfinite(values) & (values > _HIGHEST_LOG)).mean() > 0.25:
        raise InputError(
            f"Many values in {name} cannot be logs, as {readings.cells_at(high)}. Check `response_scale`."
        )
    if scale != "concentration" and len(units) > 1:
        raise InputError(f"{name} mixes the units {listing(sorted(units))}. Use one.")


def censored(readings: Readings, values: pd.Series, log10: pd.Series, unit: str, notes: Notes) -> pd.Series:
    """The values, with each wild one set to the nearest of its drug's others. No profile has a say.

    A value is wild if it is infinite, or if its concentration, whose `log10` is given, is an extrapolation:
    3.5 robust SDs from its drug's median, and over 1,000 times that or under a millionth of it, since a line
    may well be very sensitive. A bound, or 10 pM to 100 µM, may have been a dose, and is never wild.
    """
    drugs, log10 = readings.table["drug"], log10.mask(np.isinf(log10))
    above = log10 - log10.groupby(drugs).transform("median")
    far = above.abs() > 3.5 * 1.4826 * above.abs().groupby(drugs).transform("median")
    dosed = (log10 + np.log10(MICROMOLAR.get(unit, np.nan))).between(-5, 2) | readings.table["is_bound"]
    if not (wild := np.isinf(values) | (far & ~above.between(-6, 3) & ~dosed)).any():
        return values
    notes.doubt(
        f"In {readings.name}, values far beyond the rest were taken for extrapolations of a curve fit, and "
        f"set to the nearest other value of their drug: {readings.cells_at(wild, 3)}."
    )
    tame = values.mask(wild).groupby(drugs)
    return np.minimum(np.maximum(values, tame.transform("min")), tame.transform("max"))
