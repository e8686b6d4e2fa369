"""No paper, so no claim: what is pinned is the answer, and what only this notebook adds to it."""

from collections.abc import Iterator

from chemosense.claims.results import Result, plain_id
from chemosense.estimate import Estimate
from chemosense.studies import claims as shared
from chemosense.studies.signature.analysis import Analysis


def answer(a: Analysis) -> Iterator[Result]:
    """With the partial correlations, and how much of a list was found."""
    yield from shared.answer(a)
    for row in a.specificity.to_dict("records"):
        yield Result(
            plain_id("specificity", row["drug"]), Estimate(row["partial_r"], row["low"], row["high"])
        )
    if a.listed is not None:
        yield Result("list.found", a.listed["listed"].nunique())
