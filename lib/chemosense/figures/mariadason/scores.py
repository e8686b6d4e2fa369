"""Held-out predictions, beside their controls."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from chemosense.figures.mariadason.parts import (
    beside_published,
    dots,
    first_three,
    observed_on_predicted,
    side_by_side,
    strips,
)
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
    mark_published,
)
from chemosense.wording import two


@figure
def predictions(table: pd.DataFrame, summary: pd.DataFrame, units: str, published: float | None) -> Picture:
    """Held-out predictions against what was observed, as in Figure 4A. `published` is the r for 5-FU."""
    drugs, scores = first_three(table), summary.set_index("drug")["score"]
    classes = not pd.api.types.is_numeric_dtype(table["observed"])
    found = {drug: f"{'AUC' if classes else 'r'} = {two(scores[drug])}" for drug in drugs}
    picture, grid = side_by_side(
        f"Each line predicted from the others, with {summary['genes'].iloc[0]} genes",
        "Held-out predictions and observed responses. " + "; ".join(map(": ".join, found.items())),
        len(drugs),
    )
    for axes, (drug, rows) in zip(grid, drugs.items(), strict=True):
        if classes:
            groups = {
                name: rows.loc[rows["observed"] == name, "score"] for name in ("resistant", "sensitive")
            }
            strips(axes, groups, [RESISTANT, SENSITIVE])
            axes.axhline(0, color=CHANCE, linewidth=1, label="called sensitive above this", zorder=0)
            axes.set_ylabel("held-out score")
        else:
            observed_on_predicted(axes, rows["observed"], rows["predicted"], units)
        beside = beside_published(published if drug == "5-Fluorouracil" else None)
        axes.set_title(f"{brief(drug, 26)}\n{found[drug]}{beside}")
    legend_below(picture)
    return picture


@figure
def paths(ours: pd.DataFrame, random: pd.DataFrame, metric: str, best: dict[str, float | None]) -> Picture:
    """The score at each N beside draws of random genes, as in Figures 4C, 4D and 8.

    `best` has the published best N of each drug.
    """
    drugs = first_three(ours)
    peaks = [f"{drug} peaks at {rows['genes'].iloc[rows['score'].argmax()]}" for drug, rows in drugs.items()]
    picture, grid = side_by_side(
        "How the score depends on the number of genes",
        f"Held-out {metric} against the number of genes, chosen or random. {'; '.join(peaks)}.",
        len(drugs),
        sharey=True,
    )
    for axes, (drug, rows) in zip(grid, drugs.items(), strict=True):
        axes.plot(
            rows["genes"], rows["score"], color=OURS, linewidth=2, label="best-correlated genes", zorder=3
        )
        for _, draw in random[random["drug"] == drug].groupby("draw"):
            axes.plot(
                draw["genes"], draw["score"], color=CHANCE, linewidth=0.8, label="a draw of random genes"
            )
        mark_published(axes, best.get(drug), label="published best N")
        axes.set(title=brief(drug, 26), xlabel="number of genes, N")
        axes.grid(axis="y")
    grid[0].set_ylabel(f"held-out {metric}")
    legend_below(picture)
    return picture


@figure
def random_genes(draws: pd.DataFrame, summary: pd.DataFrame, metric: str, published: float | None) -> Picture:
    """The scores of many draws of random genes, of which Figure 4B shows one. `published` is for 5-FU."""
    drugs, scores = first_three(draws), summary.set_index("drug")["score"]
    means = [
        f"{drug}: {two(rows['score'].mean())} against {two(scores[drug])}" for drug, rows in drugs.items()
    ]
    picture, grid = side_by_side(
        f"The chosen genes among draws of {summary['genes'].iloc[0]} random ones",
        f"Histograms of held-out {metric}. Random genes against chosen ones, {'; '.join(means)}.",
        len(drugs),
        height=2.7,
        sharex=True,
        sharey=True,
    )
    bins = np.histogram_bin_edges(draws["score"], 24)
    for axes, (drug, rows) in zip(grid, drugs.items(), strict=True):
        axes.hist(rows["score"], bins, color=CHANCE, label="random genes")
        axes.axvline(scores[drug], color=OURS, linewidth=2.2, label="best-correlated genes")
        mark_published(
            axes, published if drug == "5-Fluorouracil" else None, label="the paper's random genes"
        )
        axes.set(title=brief(drug, 26), xlabel=f"held-out {metric}")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    grid[0].set_ylabel("draws")
    legend_below(picture)
    return picture


@figure
def single_markers(
    table: pd.DataFrame, units: str, metric: str, published: dict[str, float | None]
) -> Picture:
    """Single genes against response, and their held-out predictions, as in Figures 5, 6A and 6B."""
    genes, drug = first_three(table, "gene"), table["drug"].iloc[0]
    picture, grid = canvas(
        f"One gene at a time as a predictor of response to {brief(drug)}",
        f"Scatter plots for {', '.join(genes)}: response against expression, and against its prediction.",
        height=0.7 + 2.2 * len(genes),
        nrows=len(genes),
        ncols=2,
        squeeze=False,
    )
    for (left, right), (gene, rows) in zip(grid, genes.items(), strict=True):
        dots(left, rows["expression"], rows["observed"])
        left.set(title=brief(gene), xlabel="mRNA, on a log scale", ylabel=units)
        observed_on_predicted(right, rows["observed"], rows["predicted"], units)
        beside = beside_published(published.get(gene) if drug == "5-Fluorouracil" else None)
        right.set_title(f"held-out {metric} = {two(rows['score'].iloc[0])}{beside}")
    legend_below(picture)
    return picture


@figure
def general_sensitivity(table: pd.DataFrame, units: str) -> Picture:
    """The first drug against the mean of all others, and the prediction of what that mean leaves."""
    drug, rows = next(iter(first_three(table).items()))
    picture, (left, right) = side_by_side(
        f"{brief(drug)}: sensitivity to drugs in general, and what is left",
        f"Scatter plots: response to {drug} against mean response to other drugs; residual against"
        " prediction.",
        2,
    )
    dots(left, rows["general"], rows["response"])
    left.set(xlabel="mean response to the other drugs, in SD", ylabel=units)
    left.set_title(f"shared with other drugs: r = {two(rows['general_r'].iloc[0])}")
    observed_on_predicted(right, rows["left"], rows["predicted"], units)
    right.set(xlabel=f"predicted residual, {units}", ylabel="observed residual")
    right.set_title(f"the residual: held-out r = {two(rows['left_r'].iloc[0])}")
    legend_below(picture)
    return picture


@figure
def chance_at_thirty(table: pd.DataFrame, published: float) -> Picture:
    """The r of 30 shuffled lines, at a fixed N and at the best N, beside the paper's."""
    choices = first_three(table, "choice")
    picture, grid = side_by_side(
        "What a study of 30 lines finds when there is nothing to find",
        "Histograms of jackknife r on shuffled profiles, at a fixed N and at the best N, with the paper's r.",
        2,
        height=2.7,
        sharex=True,
        sharey=True,
    )
    for axes, (name, rows) in zip(grid, choices.items(), strict=True):
        axes.hist(rows["r"], np.histogram_bin_edges(table["r"], 24), color=CHANCE, label="shuffled")
        mark_published(axes, published)
        axes.set(title=f"{name}: {(rows['r'] >= published).mean():.0%} reach it", xlabel="held-out r")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    grid[0].set_ylabel("shuffles")
    legend_below(picture)
    return picture
