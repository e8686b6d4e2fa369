"""The figures of the `signature` notebook."""

import numpy as np
import pandas as pd

from chemosense.figures.mariadason.parts import first_three, observed_on_predicted, side_by_side, strips
from chemosense.figures.style import (
    CHANCE,
    OURS,
    RESISTANT,
    SENSITIVE,
    Picture,
    brief,
    canvas,
    figure,
    legend_below,
)
from chemosense.wording import two

MOST_DRUGS = 30


@figure
def predictions(table: pd.DataFrame, signals: pd.DataFrame, units: str) -> Picture:
    """Held-out predictions against what was observed, for the first three drugs."""
    drugs, scores = first_three(table), signals.set_index("drug")
    found = {drug: f"{scores.at[drug, 'measure']} = {two(scores['score'][drug])}" for drug in drugs}
    picture, grid = side_by_side(
        "Each sample, predicted without its own response",
        "Held-out predictions and observed responses. " + "; ".join(map(": ".join, found.items())),
        len(drugs),
    )
    for axes, (drug, rows) in zip(grid, drugs.items(), strict=True):
        if pd.api.types.is_numeric_dtype(rows["observed"]):
            observed_on_predicted(axes, rows["observed"], rows["predicted"], units)
        else:
            groups = {x: rows.loc[rows["observed"] == x, "score"] for x in ("resistant", "sensitive")}
            strips(axes, groups, [RESISTANT, SENSITIVE])
            axes.axhline(0, color=CHANCE, linewidth=1, label="called sensitive above this", zorder=0)
            axes.set_ylabel("held-out score")
        axes.set_title(f"{brief(drug, 26)}\n{found[drug]}")
    legend_below(picture)
    return picture


@figure
def by_drug(signals: pd.DataFrame, specificity: pd.DataFrame) -> Picture:
    """The best drugs' scores beside chance, random genes and tissue; and what general sensitivity leaves."""
    rows = signals.nlargest(MOST_DRUGS, "score").merge(specificity, "left", "drug", suffixes=("", "_left"))
    measure, place = f"held-out {signals['measure'].iloc[0]}", np.arange(len(rows))
    picture, grid = canvas(
        "Each drug beside its baselines" if len(rows) == len(signals) else f"The best {len(rows)} drugs",
        f"Dot plot of {measure}: " + "; ".join(f"{x.drug} {x.score:.2f}" for x in rows.head(5).itertuples()),
        height=1.6 + 0.22 * len(rows),
        ncols=2 if len(specificity) else 1,
        sharey=True,
        squeeze=False,
    )
    left, right = grid[0, 0], grid[0, -1]
    left.hlines(place, rows["low"], rows["high"], color=OURS)
    left.scatter(rows["score"], place, 30, OURS, label="this analysis", zorder=3)
    baselines = {
        "chance": ("|", "shuffled"),
        "random_genes": ("s", "random genes"),
        "tissue": ("^", "tissue alone"),
    }
    for column, (marker, label) in baselines.items():
        if rows[column].notna().any():
            left.plot(rows[column], place, marker, color="#555555", markerfacecolor="none", label=label)
    left.set_yticks(place, [brief(drug, 26) for drug in rows["drug"]])
    left.set(xlabel=measure, ylim=(len(rows) - 0.4, -0.6))
    if len(specificity):
        right.axvline(0, color=CHANCE, linewidth=1)
        right.hlines(place, rows["low_left"], rows["high_left"], color=OURS)
        right.scatter(rows["partial_r"], place, 30, OURS)
        right.set_xlabel("partial r, given sensitivity to other drugs")
    legend_below(picture)
    return picture
