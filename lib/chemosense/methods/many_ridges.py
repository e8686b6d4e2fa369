"""Ridge regression for many responses on one Gram matrix, each of which lacks some of the samples."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chemosense.arrays import Floats, Indices, Mask
from chemosense.methods.ridge import PENALTIES, least_error, ridge_duals, spread

_ALIKE = 1 / 8
"""Responses share an eigendecomposition if their samples differ by at most this share. It sets only speed."""


class ManyRidges(NamedTuple):
    """Duals and held-out predictions are responses × samples; 0 and NaN where a response lacks the sample."""

    duals: Floats
    intercepts: Floats
    held_out: Floats


def many_ridges(gram: Floats, responses: Floats, half: Mask) -> ManyRidges:
    """Fit each row of `responses` on the samples that it has, with the penalty of least leave-one-out error.

    A held-out prediction leaves its sample out, and takes the penalty that is best within the other `half`
    of the samples, so that the sample's response has no part in it.
    """
    penalties = PENALTIES * spread(gram)
    chosen = np.empty(responses.shape, np.intp)
    for side in (half, ~half):
        for k, _, _, residuals in _fits(gram, np.where(side, np.nan, responses), penalties):
            chosen[k, side] = least_error(residuals)
    duals, held_out = np.zeros(responses.shape), np.full(responses.shape, np.nan)
    for k, samples, candidates, residuals in _fits(gram, responses, penalties):
        duals[k, samples] = candidates[least_error(residuals)]
        held_out[k, samples] = responses[k, samples] - residuals[chosen[k, samples], np.arange(len(samples))]
    return ManyRidges(duals, np.nanmean(responses - duals @ gram, axis=1), held_out)


def _fits(
    gram: Floats, responses: Floats, penalties: Floats
) -> Iterator[tuple[int, Indices, Floats, Floats]]:
    """Each response's row, its samples, and their duals and leave-one-out residuals at every penalty."""
    known, waiting = ~np.isnan(responses), np.arange(len(responses))
    while len(waiting):
        fullest = known[waiting[known[waiting].sum(axis=1).argmax()]]
        alike = (known[waiting] != fullest).sum(axis=1) <= _ALIKE * fullest.sum()
        rows, waiting = waiting[alike], waiting[~alike]
        samples = np.flatnonzero(known[rows].any(axis=0))
        gaps = ~known[np.ix_(rows, samples)]
        lacked = gaps.any(axis=0)
        # The dual of a unit vector is a row of the map from responses to duals.
        filled = np.vstack([np.nan_to_num(responses[np.ix_(rows, samples)]), np.eye(len(samples))[lacked]])
        duals, diagonal = ridge_duals(gram[np.ix_(samples, samples)], filled, penalties)
        for gap in {gap.tobytes(): gap for gap in gaps}.values():
            # The map without some samples is the Schur complement of their block.
            their_rows = duals[len(rows) + np.flatnonzero(gap[lacked])].swapaxes(0, 1)
            update = np.linalg.inv(their_rows[:, :, gap]) @ their_rows
            remaining = (diagonal - np.einsum("pgs,pgs->ps", update, their_rows))[:, ~gap]
            for k in np.flatnonzero((gaps == gap).all(axis=1)):
                dual = (duals[k] - (duals[k][:, None, gap] @ update)[:, 0])[:, ~gap]
                yield rows[k], samples[~gap], dual, dual / remaining
