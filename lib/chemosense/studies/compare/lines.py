"""From a panel to what is compared: one row for each line, the drugs to run, and their other screens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chemosense.data.drugs import named_drugs, same_drugs
from chemosense.data.gdsc import gdsc_response
from chemosense.data.panel import Block, Panel
from chemosense.data.tables.scales import log_values
from chemosense.evaluation.classes import FEWEST_IN_A_CLASS, extremes
from chemosense.evaluation.copies import named_with_copies
from chemosense.evaluation.seeds import stream
from chemosense.studies.compare.parameters import FEWEST_LINES, Parameters
from chemosense.wording import by_reason

OTHER_SCREENS = ("GDSC1", "CCLE")


@dataclass(frozen=True, eq=False)
class Lines:
    """The data of a comparison. Every table has the same rows.

    Attributes
    ----------
    expression : on a log scale.
    labels : `tissue` and `cancer_type`, each only if the lines have several.
    drugs : those to run.
    response : lines × every drug of the panel.
    other_screens : for each, lines × those of the drugs that it tested too.
    left_out : why each of the other drugs that were asked for cannot be run.
    copies : the names of the near-copies that were averaged into these lines.
    of_lines : how many lines the whole panel has.
    is_subset : whether some of the panel's lines or drugs were passed over by choice.
    """

    expression: Block
    labels: pd.DataFrame
    drugs: list[str]
    response: pd.DataFrame
    other_screens: Mapping[str, pd.DataFrame]
    left_out: Mapping[str, str]
    copies: Sequence[tuple[str, str]]
    of_lines: int
    is_subset: bool


def prepare(panel: Panel, p: Parameters) -> Lines:
    """Average replicates and near-copies, so that a line has one fold and counts once; then draw as asked."""
    block, samples = panel.blocks["transcripts"], panel.samples.index
    logs = log_values(block)
    line, pairs = named_with_copies(logs, samples.to_series() if panel.groups is None else panel.groups)
    every_line = line.unique().tolist()
    kept = drawn(every_line, p.n_lines or len(every_line), p.seed, "lines")

    def by_line(table: pd.DataFrame) -> pd.DataFrame:
        return table.loc[samples].groupby(line.to_numpy()).mean().loc[kept]

    response = by_line(panel.response)
    if panel.response_scale == "classes":
        response = response.where(response.isin([0, 1]))
    asked = named_drugs(p.drugs, list(response)) or list(response)
    left_out = {drug: why for drug in asked if (why := _obstacle(response[drug], p))}
    usable = [drug for drug in asked if drug not in left_out]
    if not usable:
        raise p.refusal("no_drug", reasons=by_reason(left_out))
    drugs = drawn(usable, p.n_drugs or len(usable), p.seed, "drugs")
    labels = panel.samples.filter(["tissue", "cancer_type"]).groupby(line.to_numpy()).first().loc[kept]
    present = None if block.present is None else by_line(block.present) >= 0.5
    screens = () if panel.is_own else OTHER_SCREENS
    return Lines(
        expression=replace(block, values=by_line(logs), scale="log", present=present),
        labels=labels.loc[:, labels.nunique() > 1],
        drugs=drugs,
        response=response,
        other_screens={screen: by_line(same_drugs(gdsc_response(screen), drugs)) for screen in screens},
        left_out=left_out,
        copies=[(a, b) for a, b in pairs if line[a] in kept],
        of_lines=len(every_line),
        is_subset=len(kept) < len(every_line) or len(drugs) + len(left_out) < response.shape[1],
    )


def drawn(names: Sequence[str], count: int, seed: int, purpose: str) -> list[str]:
    """A seeded draw of up to `count` names, in their given order."""
    return [names[k] for k in np.sort(stream(seed, "compare", purpose).permutation(len(names))[:count])]


def _obstacle(response: pd.Series, p: Parameters) -> str:
    if response.count() < FEWEST_LINES:
        return str(p.refusal("few_lines", n_lines=response.count(), fewest=FEWEST_LINES))
    classes = extremes(response.to_numpy())
    sizes = {"n_sensitive": (classes == 1).sum(), "n_resistant": (classes == 0).sum()}
    too_few = min(sizes.values()) < FEWEST_IN_A_CLASS
    return str(p.refusal("small_class", fewest=FEWEST_IN_A_CLASS, **sizes)) if too_few else ""
