"""A number with its interval."""

from math import isnan, nan
from typing import NamedTuple

FEWEST_COMPOUNDS = 10
"""A mean over fewer compounds is an anecdote: shown, not scored."""


class Estimate(NamedTuple):
    """A value with its 95% interval, if it has one.

    >>> f"{Estimate(0.75, 0.61, 0.86):.0%}"
    '75% (95% interval 61% to 86%)'
    """

    value: float
    low: float = nan
    high: float = nan

    def holds(self, number: float) -> bool:
        """Whether the number lies in the interval."""
        return self.low <= number <= self.high

    def by_side(self, above: str, below: str, unclear: str, of: float = 0) -> str:
        """The words that the interval supports, according to the side of a number on which it lies."""
        return above if self.low > of else below if self.high < of else unclear

    def __format__(self, spec: str) -> str:
        value, low, high = (format(number, spec).replace("-", "−") for number in self)
        return value if isnan(self.low) else f"{value} (95% interval {low} to {high})"
