"""The paper's own arithmetic: what its printed percentages imply, and what those tables would show."""

from functools import cache
from itertools import product
from typing import NamedTuple

import pandas as pd
from scipy import stats

from chemosense.claims.published import claim, printed_by
from chemosense.data import lung
from chemosense.studies.balko.protocol import CHIPS, N_SENSITIVE

MODELS = (10, 50, 180)
printed = printed_by("balko")


class Calls(NamedTuple):
    """A cohort's tumours, counted by call and by phospho-EGFR."""

    called_high: int
    called_low: int
    others_high: int
    others_low: int

    @property
    def called(self) -> int:
        """The tumours called sensitive."""
        return self.called_high + self.called_low


def _fitting(cohort: str, model: int, n_low: int) -> list[Calls]:
    """Every table with this many low tumours that gives the two printed percentages."""
    n_high = int(printed(f"{cohort}_tumours")) - n_low
    high, low = claim(f"balko.{cohort}_high_{model}"), claim(f"balko.{cohort}_low_{model}")
    return [
        Calls(a, b, n_high - a, n_low - b)
        for a, b in product(range(n_high + 1), range(n_low + 1))
        if 0 < a + b < n_high + n_low
        and high.matches(a / (a + b), or_truncated=True)
        and low.matches((n_low - b) / (n_high + n_low - a - b), or_truncated=True)
    ]


@cache
def duke_tables() -> list[tuple[Calls, ...]]:
    """Every set of three tables that fits the percentages. All three count the same stained tumours."""
    lows = range(1, int(printed("duke_tumours")))
    return [tables for n_low in lows for tables in product(*(_fitting("duke", m, n_low) for m in MODELS))]


def moffitt_table(model: int) -> Calls:
    """The table that follows from the count called sensitive and the share of those with high staining."""
    total, n_low = int(printed("moffitt_tumours")), int(printed("moffitt_unstained"))
    called = round(printed(f"moffitt_called_{model}") * total)
    high = round(printed(f"moffitt_high_{model}") * called)
    return Calls(high, called - high, total - n_low - high, n_low - called + high)


def implied_tables() -> dict[tuple[str, int], Calls]:
    """By cohort and model, the counts behind the percentages."""
    cohorts = {"Moffitt": map(moffitt_table, MODELS), "Duke": duke_tables()[0]}
    return {(name, m): x for name, tables in cohorts.items() for m, x in zip(MODELS, tables, strict=True)}


def implied_table() -> pd.DataFrame:
    """Those counts as shares, with Fisher's exact test, one-sided in the paper's favour."""
    rows = []
    for key, c in implied_tables().items():
        high = c.called_high / c.called, (c.called_high + c.others_high) / sum(c)
        test = stats.fisher_exact([c[:2], c[2:]], alternative="greater")
        rows.append((*key, f"{c.called} of {sum(c)}", *high, test.pvalue))
    shares = ["high phospho-EGFR among those", "high among all"]
    return pd.DataFrame(rows, columns=["cohort", "genes", "called sensitive", *shares, "p"])


def table_3(role: str | None = None) -> pd.DataFrame:
    """Whether each rule calls each of the test samples rightly, or those in one role."""
    calls = lung.table3()
    right = calls.filter(like="by_").eq(calls["sensitive"], axis=0)
    return right if role is None else right[calls["role"] == role]


def girard() -> dict[int, float]:
    """At each cut, how many of Girard's lines are right, and the chance that a coin does as well."""
    n = len(lung.GIRARD_LINES)
    counts = [round(printed(f"girard_{cut}um") * n) for cut in (2, 3)]
    return {count: float(stats.binom.sf(count - 1, n, 0.5)) for count in counts}


def duke_mutants() -> tuple[int, float]:
    """How many of the mutants were called, and the chance that as many random calls catch so many."""
    n_mutants, calls = int(printed("duke_mutants")), duke_tables()[0][-1]
    found = round(printed("mutants_called") * n_mutants)
    return found, float(stats.hypergeom.sf(found - 1, sum(calls), calls.called, n_mutants))


def sums() -> dict[str, float]:
    """By claim, what the other printed figures imply."""
    tables = implied_tables()
    whole = [calls for (_, model), calls in tables.items() if model == MODELS[-1]]
    moffitt = {m: tables["Moffitt", m] for m in MODELS}
    return {
        **{f"moffitt_implied_{m}": c.others_low / (sum(c) - c.called) for m, c in moffitt.items()},
        **{f"table3_{rule}": share for rule, share in table_3().mean().items()},
        "tumours_called": sum(calls.called for calls in whole) / sum(map(sum, whole)),
        "duke_percentages": float(bool(duke_tables())),
        "stained_called": sum(c.called_high > c.others_high for (_, m), c in tables.items() if m > MODELS[0]),
        "sensitive_chips": sum(CHIPS[:N_SENSITIVE]),
        "resistant_chips": sum(CHIPS[N_SENSITIVE:]),
        "line_out_count": 1 - printed("a549_missed") / sum(CHIPS),
        "girard_lines": len(lung.GIRARD_LINES),
        "girard_missed": len(lung.GIRARD_LINES) - max(girard()),
    }
