"""The lines themselves: their responses, their likeness and their genetics."""

import re

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram

from chemosense.figures.mariadason.parts import beside_published, dots, first_three, side_by_side, strips
from chemosense.figures.style import (
    CHANCE,
    OURS,
    RESISTANT,
    SENSITIVE,
    SERIES,
    Picture,
    brief,
    canvas,
    figure,
    legend_below,
)
from chemosense.wording import two

_CLASSES = {"sensitive": SENSITIVE, "intermediate": CHANCE, "resistant": RESISTANT}
MOST_NAMED = 60


@figure
def responses(table: pd.DataFrame, units: str) -> Picture:
    """The lines in order of response, as in the paper's Figures 2A and 7."""
    drugs = first_three(table)
    picture, grid = canvas(
        "The lines, from the most resistant to the most sensitive",
        f"Ranked responses of the lines to {', '.join(drugs)}, coloured by class.",
        height=0.7 + 2.0 * len(drugs),
        nrows=len(drugs),
        squeeze=False,
    )
    for axes, (drug, rows) in zip(grid[:, 0], drugs.items(), strict=True):
        ranked = rows.sort_values("response", kind="stable", ignore_index=True)
        for name, colour in _CLASSES.items():
            if len(part := ranked[ranked["class"] == name]):
                axes.scatter(part.index, part["response"], 18, colour, label=name, linewidths=0)
        if len(ranked) <= MOST_NAMED:
            axes.set_xticks(
                ranked.index, [brief(line, 14) for line in ranked["sample"]], rotation=90, fontsize=7
            )
            axes.grid(axis="x")
        else:
            axes.set_xlabel("lines, in order")
        axes.set(title=brief(drug), ylabel=brief(units, 24), xlim=(-1, len(ranked)))
    legend_below(picture)
    return picture


@figure
def tree(joins: pd.DataFrame, leaves: pd.DataFrame) -> Picture:
    """The dendrogram of the lines, as in Figure 1, with those from one patient in one colour."""
    picture, axes = canvas(
        "Lines clustered by their expression",
        f"Dendrogram of {len(leaves)} lines by average linkage; any known relatives share a colour.",
    )
    names = [brief(line, 16) for line in leaves["sample"]]
    drawn = dendrogram(joins.to_numpy(), labels=names, ax=axes, link_color_func=lambda _: "#555555")
    axes.tick_params(axis="x", labelrotation=90, labelsize=8 if len(leaves) < 50 else 6)
    groups = leaves["group"].to_numpy()[drawn["leaves"]]
    for group, colour in zip(leaves["group"].dropna().unique(), SERIES, strict=False):
        places = 5 + 10 * np.flatnonzero(groups == group)
        axes.scatter(places, 0 * places, 50, colour, label=f"one patient: {group}", clip_on=False, zorder=3)
    axes.set_ylabel("distance, 1 − r")
    legend_below(picture)
    return picture


@figure
def status(table: pd.DataFrame, units: str, published: float | None) -> Picture:
    """Response by genetic status, as in Figures 6C and 6D. `published` is the P for 5-FU and p53."""
    parts = list(table.groupby(["drug", "marker"], sort=False))[:4]
    picture, grid = side_by_side(
        "Response by genetic status, with the Mann-Whitney test",
        "Strip plots. " + "; ".join(f"{d} by {m}: P = {rows['p'].iloc[0]:.2g}" for (d, m), rows in parts),
        len(parts),
    )
    for axes, (key, rows) in zip(grid, parts, strict=True):
        levels = rows.sort_values("altered").groupby("status", sort=False)["response"]
        strips(
            axes, {re.sub("(?<=TP53) |(?<=MS)-", "\n", str(name)): v for name, v in levels}, [CHANCE, OURS]
        )
        beside = beside_published(published if key == ("5-Fluorouracil", "TP53") else None)
        axes.set_title(f"{brief(key[0], 20)}\nP = {rows['p'].iloc[0]:.2g}{beside}", fontsize=8.5)
    grid[0].set_ylabel(units)
    legend_below(picture)
    return picture


@figure
def two_drugs(table: pd.DataFrame, units: str, published: float | None) -> Picture:
    """Each line's response to one drug against another. `published` is the r of the paper's two drugs."""
    first, second = brief(table["first"].iloc[0], 24), brief(table["second"].iloc[0], 24)
    picture, axes = canvas(
        "The same lines under two drugs", f"Scatter plot of response to {second} against response to {first}."
    )
    dots(axes, table["x"], table["y"])
    beside = beside_published(published if {first, second} == {"5-Fluorouracil", "Camptothecin"} else None)
    axes.set_title(f"correlation {two(table['correlation'].iloc[0])}{beside}")
    axes.set(xlabel=f"{first}\n{units}", ylabel=f"{second}\n{units}", box_aspect=0.7)
    return picture
