"""The figures of the checks that all four notebooks share."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from chemosense.arrays import Floats
from chemosense.figures.style import (
    CHANCE,
    LEAK,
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

_ROLES = {
    "headline": (OURS, "o", "this analysis"),
    "reading": (OURS, "D", "another choice"),
    "baseline": ("#6E6E6E", "s", "baseline"),
    "leak": (LEAK, "X", "with a leak"),
}


@figure
def null_distribution(null: pd.DataFrame) -> Picture:
    """Histograms of a statistic under shuffling, from the columns test, measure, shuffled, observed and p."""
    xlabel = null["measure"].iloc[0]
    tests = list(null.groupby("test", sort=False))[:9]
    found = "; ".join(
        f"{name}: observed {t['observed'].iloc[0]:.3g}, p = {t['p'].iloc[0]:.2g}" for name, t in tests
    )
    columns = 2 if len(tests) == 4 else min(len(tests), 3)
    lines = -(-len(tests) // columns)
    picture, grid = canvas(
        "The whole analysis, repeated on shuffled profiles",
        f"Histograms of {xlabel} after shuffling, with the observed value marked. {found}.",
        height=1.1 + 1.8 * lines,
        nrows=lines,
        ncols=columns,
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    bins = _bins(null[["shuffled", "observed"]].dropna().to_numpy())
    for axes, (name, test) in zip(grid.flat, tests, strict=False):
        axes.hist(test["shuffled"].dropna(), bins, color=CHANCE, label="shuffled")
        axes.axvline(test["observed"].iloc[0], color=OURS, linewidth=2.2, label="observed")
        axes.set_title(
            fill(f"{brief(name, 70)}: p\xa0=\xa0{test['p'].iloc[0]:.2g}", 96 // columns), fontsize=9
        )
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    for axes in grid.flat[len(tests) :]:
        axes.set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("shuffles")
    for axes in grid.flat[len(tests) - columns : len(tests)]:
        axes.set_xlabel(fill(xlabel, 100 // columns))
        axes.tick_params(labelbottom=True)
    legend_below(picture)
    return picture


def _bins(values: Floats) -> Floats:
    """About 30 bins. Accuracies come in steps, so each bin is a whole number of steps, or gaps appear."""
    distinct = np.unique(values.round(9))
    if len(distinct) < 2:
        return np.histogram_bin_edges(values, 30)
    step = np.diff(distinct).min()
    width = step * np.ceil(np.ptp(distinct) / step / 30)
    return np.arange(distinct[0] - step / 2, distinct[-1] + width, width)


@figure
def comparison(
    table: pd.DataFrame, title: str, published: float | None = None, chance: float | None = None
) -> Picture:
    """A dot and interval for each row of the columns label, role, measure, value, low and high.

    A role is headline, reading, baseline or leak. The column `facet` puts up to three side by side.
    """
    facets, xlabel = list(table.groupby("facet", sort=False))[:3], table["measure"].iloc[0]
    labels = list(dict.fromkeys(label for _, rows in facets for label in rows["label"]))
    values = "; ".join(f"{row.label} {row.value:.2f}" for row in facets[0][1].itertuples())
    picture, grid = canvas(
        title,
        f"Dot plot of {xlabel}: {values}.",
        height=1.4 + 0.27 * len(labels),
        ncols=len(facets),
        sharex=True,
        sharey=True,
        squeeze=False,
    )
    for axes, (name, rows) in zip(grid.flat, facets, strict=True):
        _dots(axes, rows, labels)
        if chance is not None:
            axes.axvline(chance, color=CHANCE, linewidth=1, label="chance", zorder=0)
        mark_published(axes, published)
        axes.set(title=brief(name), xlabel=fill(xlabel, 70 // len(facets)), ylim=(len(labels) - 0.4, -0.6))
        axes.grid(axis="y")
    grid[0, 0].set_yticks(range(len(labels)), [brief(label, 56) for label in labels])
    legend_below(picture, 5)
    return picture


def _dots(axes: Axes, rows: pd.DataFrame, labels: list[str]) -> None:
    for role, part in rows.groupby("role", sort=False):
        colour, marker, legend = _ROLES[str(role)]
        place, face = (
            [labels.index(label) for label in part["label"]],
            "white" if role == "reading" else colour,
        )
        axes.hlines(place, part["low"], part["high"], color=colour, linewidth=1.4)
        axes.scatter(part["value"], place, 34, face, marker=marker, edgecolors=colour, label=legend, zorder=3)


@figure
def against_chance(table: pd.DataFrame, null: Floats, p: float) -> Picture:
    """One score among its shuffles, if there are any, and on the same axis its rows of a `comparison`."""
    labels, measure, score = table["label"].tolist(), table["measure"].iloc[0], table["value"].iloc[0]
    picture, (top, bottom) = canvas(
        "The held-out score beside chance and its baselines",
        f"Dot plot of {measure}: " + "; ".join(f"{row.label} {row.value:.2f}" for row in table.itertuples()),
        height=(2.9 if len(null) else 1.4) + 0.27 * len(labels),
        nrows=2,
        sharex=True,
        height_ratios=[1.3 if len(null) else 0.01, 0.27 * len(labels)],
    )
    if len(null):
        top.hist(null, _bins(null), color=CHANCE, label="shuffled")
        top.axvline(score, color=OURS, linewidth=2.2)
        top.set(ylabel="shuffles", title=f"p = {p:.2g}")
        top.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    top.set_visible(len(null) > 0)
    _dots(bottom, table, labels)
    bottom.set(xlabel=measure, ylim=(len(labels) - 0.4, -0.6), yticks=range(len(labels)), yticklabels=labels)
    bottom.grid(axis="y")
    legend_below(picture)
    return picture


@figure
def stability(selected: pd.DataFrame, errors: pd.DataFrame, n_shown: int = 15) -> Picture:
    """The features chosen most often and the samples missed most often, from the stability section."""
    worst = errors[errors["wrong"] > 0].head(n_shown)
    picture, (left, right) = canvas(
        "How steadily features are chosen, and which samples are missed",
        f"Bar charts. Chosen most often: {', '.join(selected['feature'].head(5))}."
        f" Missed most often: {', '.join(worst['sample'].head(5))}.",
        height=max(3, 1.4 + 0.17 * len(worst)),
        ncols=2,
    )
    left.stairs(selected["share"], fill=True, color=OURS)
    left.set(xlabel="features, from the most often chosen", ylabel="share of fits that chose it", ylim=(0, 1))
    left.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    left.yaxis.set_major_formatter(PercentFormatter(1))
    left.margins(x=0.02)
    missed = worst["sensitive_missed"] / worst["tested"]
    right.barh(range(len(worst)), missed, color=SENSITIVE, label="sensitive, called resistant")
    right.barh(
        range(len(worst)),
        worst["share"] - missed,
        left=missed,
        color=RESISTANT,
        label="resistant, called sensitive",
    )
    names = [f"{brief(row.sample, 20)} ({row.tested})" for row in worst.itertuples()]
    right.set_yticks(range(len(worst)), names, fontsize=8)
    right.set_xlabel("share of its calls that were wrong\n(number of calls in brackets)")
    right.invert_yaxis()
    right.set_xlim(0, 1)
    right.xaxis.set_major_formatter(PercentFormatter(1))
    legend_below(picture)
    return picture
