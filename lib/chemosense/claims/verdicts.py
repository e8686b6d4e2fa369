"""The rules that hold our number against the paper's. The first that matches gives the verdict."""

from math import hypot, isnan, nan
from typing import Literal

from chemosense.claims.published import Claim
from chemosense.claims.results import Result
from chemosense.estimate import FEWEST_COMPOUNDS, Estimate

Verdict = Literal[
    "reproduced",
    "consistent",
    "depends on choices",
    "inconclusive",
    "differs",
    "described",
    "not run",
    "not testable",
]

EDITION = 2
"""Of these rules. A record keeps it, so that verdicts by earlier rules are shown as such."""


NEGLIGIBLE = 0.3
"""A null finding is confirmed by an interval within this distance of zero, in r or rank-biserial r."""


def verdict(claim: Claim, result: Result | None) -> Verdict:
    """The verdict on a claim. No result means that its download was absent."""
    if claim.kind == "untestable":
        return "not testable"
    if result is None:
        return "not run"
    if claim.kind == "described" or _is_magnitude_across_species(claim, result):
        return "described"
    if claim.kind == "fact":
        return _fact(claim, result)
    if result.compounds is not None and result.compounds < FEWEST_COMPOUNDS:
        return "described"

    chance = chance_of(claim, result)
    found = _by_interval(claim, result.estimate, chance)
    others = {_by_interval(claim, reading, chance) for reading in result.readings}
    if claim.headline and {found, *others} >= {"consistent", "differs"}:
        return "depends on choices"
    reproduced = result.evidence in ("original", "partial") and claim.matches(result.estimate.value)
    return "reproduced" if found == "consistent" and reproduced else found


def chance_of(claim: Claim | None, result: Result) -> Estimate:
    """The chance level from shuffling, or else the one that the claim declares, or else NaN."""
    return result.chance or Estimate(claim.chance_level if claim else nan)


def difference(ours: Estimate, published: Estimate) -> Estimate:
    """Ours minus the paper's. Their margins add in quadrature, side by side, as in Newcombe's interval.

    >>> f"{difference(Estimate(0.5, 0.2, 0.6), Estimate(0.8, 0.8, 1.2)):.1f}"
    '−0.3 (95% interval −0.8 to −0.2)'
    """
    value = ours.value - published.value
    below = hypot(ours.value - ours.low, published.high - published.value)
    above = hypot(ours.high - ours.value, published.value - published.low)
    return Estimate(value, value - below, value + above)


def _is_magnitude_across_species(claim: Claim, result: Result) -> bool:
    """Which way an effect points may carry over to another species; a printed size says nothing there."""
    is_magnitude = bool(claim.printed) and claim.kind != "null"
    return is_magnitude and result.other_species and result.evidence != "arithmetic"


def _fact(claim: Claim, result: Result) -> Verdict:
    value = result.estimate.value
    if claim.side:
        holds = claim.matches(value) or _direction(claim.side, Estimate(value, value, value)) == "consistent"
    else:
        holds = claim.matches(value, or_truncated=True)
    return "differs" if not holds else "consistent" if result.evidence == "substitute" else "reproduced"


def _by_interval(claim: Claim, ours: Estimate, chance: Estimate) -> Verdict:
    if any(map(isnan, ours)):
        return "inconclusive"
    if claim.kind == "direction":
        return _direction(claim.side, ours)
    published = claim.estimate
    if claim.statistic == "marker r":
        # Leaving one line out makes a useless marker's r negative, so no r below zero is worse than zero.
        ours, published = (Estimate(*(max(r, 0.0) for r in side)) for side in (ours, published))
    # The first test keeps rounding error from parting a value from an interval that ends on it.
    apart = not ours.holds(published.value) and not difference(ours, published).holds(0)

    if claim.kind == "null":
        if apart and not ours.holds(0):
            return "differs"
        return "consistent" if ours.low >= -NEGLIGIBLE and ours.high <= NEGLIGIBLE else "inconclusive"
    if apart:
        return "differs"
    papers_chance = claim.chance_level if claim.chance else chance.value
    unclear = ours.holds(chance.value) or published.holds(papers_chance) or chance.holds(published.value)
    return "inconclusive" if unclear else "consistent"


def _direction(side: str, ours: Estimate) -> Verdict:
    bound = float(side[1:])
    above, below = ours.low > bound, ours.high < bound
    claimed, opposite = {">": (above, below), "<": (below, above)}[side[0]]
    return "consistent" if claimed else "differs" if opposite else "inconclusive"
