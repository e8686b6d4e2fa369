"""The pinned table of transfer, in a few words for the terminal."""

import pandas as pd

from chemosense.estimate import Estimate
from chemosense.locations import DATA
from chemosense.wording import bracketed

PINNED = DATA / "transfer.csv"


def transfer_gist() -> str:
    """A heading, then a line for each cohort, whose verdict follows from its interval."""
    lines = ["How far these models carried to samples that they were not trained on (95% intervals):"]
    for row in pd.read_csv(PINNED).itertuples():
        found = Estimate(row.value, row.low, row.high)
        verdict = found.by_side(
            "better than chance", "worse than chance", "consistent with chance", row.chance
        )
        lines.append(f"  {row.cohort} (n = {row.n}): {row.measure} {bracketed(found, 'z.2f')}, {verdict}")
    return "\n".join(lines)
