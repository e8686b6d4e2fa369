"""The paper's printed numbers, checked against each other."""

import numpy as np
import pandas as pd

from chemosense.claims.published import claim, printed_by
from chemosense.evaluation.association import textbook_p
from chemosense.studies.mariadason.protocol import SIZE

CORRELATIONS = ["fu", "random", "ts", "ts50", "ts500", "tp", "tp50", "tp500", "drugs"]
CORRELATIONS += ["apoptosis_growth", "apoptosis_colonies", "colonies_growth"]
"""Each has a claim for its r and one for its P."""
printed = printed_by("mariadason")


def nearest_p(name: str, n: int) -> float:
    """Of the P-values that a printed r allows before its rounding, the one nearest the printed P."""
    r, p = claim(f"mariadason.{name}_r"), claim(f"mariadason.{name}_p")
    half_step = 0.5 * 10.0 ** -len(r.printed.partition(".")[2])
    return float(np.clip(p.value, *textbook_p(abs(r.value) + np.array([half_step, -half_step]), n)))


def p_values() -> pd.DataFrame:
    """Each printed r and P, the P that follows from the paper's lines, and the most lines that would fit."""
    rows = []
    for name in CORRELATIONS:
        r, p = claim(f"mariadason.{name}_r"), claim(f"mariadason.{name}_p")
        fitting = (n for n in range(SIZE, 19, -1) if p.matches(nearest_p(name, n), or_truncated=True))
        rows.append((r.statement, r.value, p.value, textbook_p(r.value, SIZE), next(fitting, None)))
    return pd.DataFrame(rows, columns=["claim", "r", "printed P", f"P for {SIZE} lines", "lines that fit"])


def sums() -> dict[str, float]:
    """By claim, what the other printed figures imply. The overlaps agree if one count gives both."""
    genes = {drug: printed(f"{drug}_positive") + printed(f"{drug}_negative") for drug in ("fu", "cpt")}
    overlaps = [(claim(f"mariadason.{drug}_overlap"), n) for drug, n in genes.items()]
    agree = any(all(x.matches(shared / n) for x, n in overlaps) for shared in range(int(min(genes.values()))))
    implied = {f"{name}_p": nearest_p(name, SIZE) for name in CORRELATIONS} | {"overlaps_agree": agree}
    return implied | {f"{drug}_genes": n for drug, n in genes.items()} | {"lines": SIZE}
