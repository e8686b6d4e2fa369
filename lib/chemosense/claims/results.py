"""A number that we computed: an answer to a claim, or a finding of our own. Both are pinned."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from chemosense.estimate import Estimate

Evidence = Literal["original", "partial", "substitute", "arithmetic"]
"""Every input is the paper's; some are; none are; or the number follows from printed figures alone."""


def plain_id(*parts: object) -> str:
    """Names joined into an id.

    >>> plain_id("accuracy", "29-D16 48 h", "markers")
    'accuracy.29_d16_48_h.markers'
    """
    return ".".join(re.sub("[^a-z0-9]", "_", str(part).lower()) for part in parts)


@dataclass(frozen=True)
class Result:
    """A reported number.

    Attributes
    ----------
    id : the claim that it answers, or a `plain_id` for a finding.
    ours : the value; a direction, a null finding and an estimate need its interval too.
    evidence : what it was computed from; None marks a finding, which has no published counterpart.
    chance : the same statistic under shuffling, selection included: its mean and central 95%.
    compounds : for a mean over compounds, how many went into it.
    tolerance : how far it may move before the regression check fails. The default keeps counts exact.
    log : hold the tolerance on the log10 scale, for tiny p-values.
    readings : for a headline, the same statistic under each other fair reading of the paper's method.
    other_species : whether the data are of another species than the paper's.
    """

    id: str
    ours: Estimate | float
    evidence: Evidence | None = None
    chance: Estimate | None = None
    compounds: int | None = None
    tolerance: float = 1e-6
    log: bool = False
    readings: tuple[Estimate, ...] = ()
    other_species: bool = False

    @property
    def estimate(self) -> Estimate:
        """`ours` as plain floats, whether or not it has an interval."""
        return Estimate(*map(float, self.ours if isinstance(self.ours, Estimate) else [self.ours]))


def results(prefix: str, evidence: Evidence | None = None, /, **numbers: Any) -> list[Result]:
    """Numbers by the last part of their ids: answers to claims if there is evidence, and else findings."""
    return [Result(f"{prefix}.{name}", number, evidence) for name, number in numbers.items()]


def tiny_p(id: str, p: float, evidence: Evidence | None = None) -> Result:
    """A p-value, held on the log scale."""
    return Result(id, float(p), evidence, tolerance=1e-4, log=True)
