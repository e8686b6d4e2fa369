"""The paper's own sums, worked again from the figures that it prints."""

import pandas as pd
from scipy import stats

from chemosense.claims.published import printed_by

printed = printed_by("staunton")


def tails() -> pd.DataFrame:
    """Both tails for each named classifier, at each size that the antifolate's test set could have had."""
    sizes = range(int(printed("smallest_test_set")), int(printed("largest_test_set")) + 1)
    cases = [("cytochalasin D", "cytochalasin", int(printed("cytochalasin_test_lines")))]
    fitting = (n for n in sizes if (n * printed("antifolate_accuracy")).is_integer())
    cases += [("NSC 633713", "antifolate", n) for n in fitting]
    rows = []
    for compound, name, tested in cases:
        right = round(tested * printed(f"{name}_accuracy"))
        at_least, more = stats.binom.sf([right - 1, right], tested, 0.5)
        rows.append((compound, right, tested, at_least, more, printed(f"{name}_p")))
    columns = ["compound", "right calls, j", "test lines", "P(X ≥ j)", "P(X > j)", "printed bound"]
    return pd.DataFrame(rows, columns=columns)


def sums() -> dict[str, float]:
    """By claim, what the other printed figures imply."""
    structural = printed("cytochalasin_cytoskeleton_genes") / printed("cytochalasin_genes")
    implied = {
        "share_arithmetic": printed("significant_count") / printed("compounds_selected"),
        "expected_by_chance": 0.05 * printed("compounds_selected"),
        "cytochalasin_cytoskeleton_arithmetic": structural,
    }
    for name, row in zip(("cytochalasin", "antifolate"), tails().to_dict("records"), strict=False):
        implied |= {f"{name}_p": row["P(X ≥ j)"], f"{name}_p_paper_tail": row["P(X > j)"]}
    return implied
