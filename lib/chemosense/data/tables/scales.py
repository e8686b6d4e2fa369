"""The scales that a user's expression may be on, and the logs that the analyses take."""

from typing import Literal

import numpy as np
import pandas as pd

from chemosense.arrays import Floats
from chemosense.data.panel import Block
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.orientation import PROBE_ID
from chemosense.errors import InputError
from chemosense.wording import listing, quote

ExpressionScale = Literal["log", "intensity", "counts", "tpm", "ratio"]
"""Logs, or anything else to be analysed as it stands; unlogged array intensities; read counts; TPM, FPKM
and other unlogged values that are already scaled for sequencing depth; or unlogged fold changes."""

ResponseScale = Literal["concentration", "log10", "ln", "linear", "classes"]
"""An unlogged concentration, such as an IC50; its log to either base; any other number; or two classes."""

_UNITS = {
    "log": "log expression",
    "intensity": "intensity",
    "counts": "log2(CPM + 1)",
    "tpm": "log2(TPM + 1)",
    "ratio": "log2 ratio",
}
TREATMENT = {
    "log": "logs, and analysed as they stand",
    "intensity": "unlogged array intensities; analyses that need logs take log2 after a floor",
    "counts": "read counts, and turned into log2(counts per million + 1) within each sample",
    "tpm": "unlogged TPM or the like, and turned into log2(value + 1)",
    "ratio": "unlogged ratios, and their log2 was taken",
}
_HIGHEST_LOG = 25
"""A log2 above this would be 33 million reads or units."""


def log_values(block: Block) -> pd.DataFrame:
    """A block's values on a log scale: log2 of intensities, raised to 1 first; any others unchanged.

    >>> log_values(Block(pd.DataFrame({"EGFR": [-20.0, 8.0]}), "intensity", "intensity"))["EGFR"].tolist()
    [0.0, 3.0]
    """
    if block.scale != "intensity":
        return block.values
    logs = np.log2(np.maximum(block.values.to_numpy(), 1))
    return pd.DataFrame(logs, block.values.index, block.values.columns, copy=False)


def find_scale(
    values: pd.DataFrame, name: str, has_calls: bool, setting: str, notes: Notes
) -> ExpressionScale:
    """The scale that an expression table is evidently on. Raises InputError if that is open."""
    matrix = values.to_numpy()
    peaks = np.fmax.reduce(matrix, axis=1)
    logged = (peaks <= _HIGHEST_LOG) & (np.nan_to_num(matrix[:, :500]) % 1 != 0).any(axis=1)
    if logged.any() and (peaks > 1000).any() and np.median(peaks[~logged]) > 1000 and _many_high(matrix):
        raise InputError(
            f"In {name}, {listing(values.index[logged])} seem to be logs and the other samples do not. "
            f"Put every sample on one scale, or set `{setting}` if they are."
        )
    probes = np.mean([bool(PROBE_ID.fullmatch(gene)) for gene in values.columns[:200]]) > 0.5
    scale, is_plain = _evident_scale(matrix, has_calls, bool(probes))
    span = f"run from {_cell(values, np.nanargmin(matrix))} to {_cell(values, np.nanargmax(matrix))}"
    if scale is None or contradiction(matrix, scale):
        raise InputError(
            f"The values in {name} {span}, which leaves their scale open. Correct any that is mistyped, or "
            f"set `{setting}` to 'log' (analyse them as they stand), 'ratio' (unlogged fold changes), "
            "'intensity' (unlogged array values), 'counts' (reads) or 'tpm' (unlogged TPM, FPKM or "
            "normalised counts)."
        )
    (notes.add if is_plain else notes.doubt)(
        f"The values in {name} {span}, and were taken to be {TREATMENT[scale]}. If not, set `{setting}`."
    )
    return scale


def _cell(values: pd.DataFrame, place: np.intp) -> str:
    sample, gene = divmod(int(place), values.shape[1])
    return f"{values.iat[sample, gene]:.4g} ({quote(values.columns[gene])} in {quote(values.index[sample])})"


def _many_high(matrix: Floats) -> bool:
    """One or two high genes among logs are more likely typing errors, or annotation such as a weight."""
    return bool((np.fmax.reduce(matrix, axis=0) > _HIGHEST_LOG).sum() > min(2, matrix.shape[1] // 10))


def _evident_scale(matrix: Floats, has_calls: bool, has_probes: bool) -> tuple[ExpressionScale | None, bool]:
    """The scale, if there is evidence for one, and whether that leaves no doubt."""
    some = matrix.ravel(order="K")[:: matrix.size // 200_000 + 1]
    some = np.sort(some[~np.isnan(some)])
    # Not the very lowest, so that a stray 0 or −1 decides nothing.
    low, middle, high = some[min(len(some) // 2000 + 1, len(some) - 1)], np.median(some), np.nanmax(matrix)
    whole = bool((some == np.round(some)).all())
    # Logs that are this near zero would cross it, or pile up on it.
    near_zero = low >= 0 and middle < 3 and np.quantile(some, 0.9) < 10 and np.mean(some == 0) < 0.02
    if near_zero and not whole and _skewed_genes(matrix):
        return None, False
    if (high <= _HIGHEST_LOG and not (whole and some[0] == 0)) or (low >= 5 and high <= 45 and not whole):
        return "log", True  # The second is too narrow to be unlogged: protein intensities, or Ct values.
    if low < 0 and np.quantile(np.abs(some), 0.99) <= _HIGHEST_LOG:
        return "log", bool(high <= 100)  # z-scores or log ratios, with a few far out.
    if high <= 100 or not _many_high(matrix):
        return None, False
    totals = np.nansum(matrix, axis=1)
    if low >= 0 and not has_calls and np.allclose(totals, 1e6, rtol=0.02):
        return "tpm", True
    if has_calls or has_probes or (low < 0 and middle > 10) or (low >= 1 and middle > 25 and not whole):
        return "intensity", has_calls or has_probes
    # Estimated counts are not whole, but they add up to a library, far above a million.
    if low == 0 and (whole or np.median(totals) > 3e6):
        return "counts", whole
    return ("tpm" if 0 <= low < 1 and np.median(totals) <= 3e6 else None), False


def _skewed_genes(matrix: Floats) -> bool:
    """Whether the typical gene varies widely and has a long upper tail, as it does before logs are taken."""
    genes = pd.DataFrame(matrix[:, :: matrix.shape[1] // 500 + 1])
    mean, sd = genes.mean(), genes.std()
    return bool((sd / mean).median() > 0.25 and ((mean - genes.median()) / sd).median() > 0.1)


def contradiction(values: Floats, scale: ExpressionScale) -> str | None:
    """Why these values cannot be on this scale, if they cannot."""
    if scale in ("counts", "tpm", "ratio") and np.nanmin(values) < 0:
        return "some are negative"
    if scale == "ratio" and np.nanmin(values) == 0:
        return "some are 0, which has no log"
    if scale == "intensity" and np.nanmax(values) <= _HIGHEST_LOG:
        return f"none is above {_HIGHEST_LOG}, as if they were logs already"
    if scale == "counts" and np.nanmax(values) <= _HIGHEST_LOG and (np.nan_to_num(values) % 1 != 0).any():
        return f"they are not whole and none is above {_HIGHEST_LOG}, as if they were logs already"
    return None


def as_block(values: pd.DataFrame, scale: ExpressionScale, name: str, setting: str) -> Block:
    """Expression on the scale that a Panel holds. Each sample is transformed without regard to the others."""
    matrix = values.to_numpy()
    if why := contradiction(matrix, scale):
        raise InputError(f"`{setting}` is {scale!r}, but of the values in {name} {why}. Set another scale.")
    if scale == "counts":
        # Summed a row at a time, so that a sample's total does not depend on its neighbours even by rounding.
        depth = np.array([np.nansum(np.ascontiguousarray(row)) for row in matrix])
        if not depth.all():
            raise InputError(f"In {name}, {listing(values.index[depth == 0])} have no reads. Remove them.")
        matrix = matrix * (1e6 / depth[:, None])
    if scale in ("counts", "tpm", "ratio"):
        logs = matrix + (0 if scale == "ratio" else 1)
        values = pd.DataFrame(np.log2(logs, out=logs), values.index, values.columns, copy=False)
    return Block(values, "intensity" if scale == "intensity" else "log", _UNITS[scale], file_scale=scale)
