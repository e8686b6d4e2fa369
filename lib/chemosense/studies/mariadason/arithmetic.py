"""The paper's printed numbers, checked against each other."""

import numpy as np
import pandas as pd

from chemosense.claims.published import Claim, claim
from chemosense.evaluation.association import textbook_p
from chemosense.studies.mariadason.protocol import SIZE

CORRELATIONS = ["fu", "random", "ts", "ts50", "ts500", "tp", "tp50", "tp500", "drugs"]
CORRELATIONS += ["apoptosis_growth", "apoptosis_colonies", "colonies_growth"]
"""Each has a claim for its r and one for its P."""


def printed(name: str) -> Claim:
    """One of the paper's numbers."""
    return claim(f"mariadason.{name}")


def nearest_p(name: str, n: int) -> float:
    """Of the P-values that a printed r allows before its rounding, the one nearest the printed P."""
    r, p = printed(f"{name}_r"), printed(f"{name}_p")
    half_step = 0.5 * 10.0 ** -len(r.printed.partition(".")[2])
    return float(np.clip(p.value, *textbook_p(abs(r.value) + np.array([half_step, -half_step]), n)))


def p_values() -> pd.DataFrame:
    """Each printed r and P, the P that follows from the paper's lines, and the most lines that would fit."""
    rows = []
    for name in CORRELATIONS:
        r, p = printed(f"{name}_r").value, printed(f"{name}_p")
        fitting = (n for n in range(SIZE, 19, -1) if p.matches(nearest_p(name, n), or_truncated=True))
        rows.append((printed(f"{name}_r").statement, r, p.value, textbook_p(r, SIZE), next(fitting, None)))
    return pd.DataFrame(rows, columns=["claim", "r", "printed P", f"P for {SIZE} lines", "lines that fit"])


def n_genes(drug: str) -> float:
    """The length of a drug's list, from its two parts."""
    return printed(f"{drug}_positive").value + printed(f"{drug}_negative").value


def shared_genes() -> list[int]:
    """The counts of shared genes that give both printed overlaps."""
    counts, drugs = range(int(min(n_genes("fu"), n_genes("cpt")))), ("fu", "cpt")
    return [n for n in counts if all(printed(f"{drug}_overlap").matches(n / n_genes(drug)) for drug in drugs)]


def sums() -> dict[str, float]:
    """By claim, what the other printed figures imply."""
    implied = {f"{name}_p": nearest_p(name, SIZE) for name in CORRELATIONS}
    implied |= {f"{drug}_genes": n_genes(drug) for drug in ("fu", "cpt")}
    return implied | {"lines": SIZE, "overlaps_agree": float(bool(shared_genes()))}
