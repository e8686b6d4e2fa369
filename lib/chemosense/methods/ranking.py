"""Ordering features by merit, the same way on every machine."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from chemosense.arrays import Floats, Indices

RESOLUTION = 1e9
"""Merits closer than one part in this many of the largest are tied, whatever BLAS computed them."""

# A rounded merit is a whole number of 30 bits, so it can be selected and sorted by counting, a digit at a
# time. Unsigned subscripts spare Numba its test for a negative index.
_KEY_BITS = 30
_DIGIT_BITS = 8
_COARSE_BITS = 9
_FEW = 400


@njit(cache=True)
def best_first(merit: Floats, n_best: int) -> Indices:
    """The positions of the `n_best` largest merits, largest first, with ties in their given order.

    Merits must be finite and not negative. The time is linear in their number.

    >>> best_first(np.array([0.2, 0.9, 0.2, 0.5]), 3)
    array([1, 3, 0])
    """
    shortfall = _shortfall(merit)
    return _sorted_by(shortfall, _contenders(shortfall, n_best))[:n_best]


@njit(cache=True)
def _shortfall(merit: Floats) -> NDArray[np.uint32]:
    """How many steps of the resolution each merit lies below the largest."""
    # Floats that are not negative are in the order of their bits, and only a maximum of integers vectorises.
    top_bits = np.int64(0)
    for j in range(len(merit)):
        top_bits = max(top_bits, np.float64(merit[j]).view(np.int64))
    top = np.int64(top_bits).view(np.float64)
    steps = RESOLUTION / top if top > 1e-290 else 0.0  # below that, the quotient would overflow
    shortfall = np.empty(len(merit), np.uint32)
    for j in range(len(merit)):
        shortfall[j] = np.int32(RESOLUTION - np.rint(merit[j] * steps))
    return shortfall


@njit(cache=True)
def _contenders(keys: NDArray[np.uint32], n_best: int) -> Indices:
    """The positions, in order, of the `n_best` smallest keys and of those that share their leading bits."""
    shift = _KEY_BITS - _COARSE_BITS
    counts = np.zeros(1 << _COARSE_BITS, np.uint32)
    for j in range(len(keys)):
        counts[np.uintp((keys[j] >> shift) & (len(counts) - 1))] += 1
    n_bins = n_found = 0
    while n_found < min(n_best, len(keys)):
        n_found += counts[n_bins]
        n_bins += 1
    # Writing every position and advancing only past a contender avoids a branch that cannot be predicted.
    positions = np.empty(n_found + 1, np.intp)
    found = 0
    for j in range(len(keys)):
        positions[np.uintp(found)] = j
        found += ((keys[j] >> shift) & (len(counts) - 1)) < n_bins
    return positions[:n_found]


@njit(cache=True)
def _sorted_by(keys: NDArray[np.uint32], positions: Indices) -> Indices:
    """The positions in order of their keys: a stable radix sort, which overwrites `positions`."""
    last_digit = (1 << _DIGIT_BITS) - 1
    spare = np.empty(len(positions), np.intp)
    # A few keys seldom share their two leading digits, and insertion is quicker for those that do.
    lowest = _KEY_BITS - 2 * _DIGIT_BITS if len(positions) <= _FEW else 0
    for shift in range(lowest, _KEY_BITS, _DIGIT_BITS):
        starts = np.zeros(last_digit + 1, np.uint32)
        for j in range(len(positions)):
            starts[np.uintp((keys[np.uintp(positions[j])] >> shift) & last_digit)] += 1
        total = 0
        for value in range(len(starts)):
            starts[value], total = total, total + starts[value]
        for j in range(len(positions)):
            digit = np.uintp((keys[np.uintp(positions[j])] >> shift) & last_digit)
            spare[starts[digit]] = positions[j]
            starts[digit] += 1
        positions, spare = spare, positions
    if not lowest:
        return positions
    for j in range(1, len(positions)):
        position, k = positions[j], j
        while k and keys[np.uintp(positions[np.uintp(k - 1)])] > keys[np.uintp(position)]:
            positions[k], k = positions[k - 1], k - 1
        positions[np.uintp(k)] = position
    return positions
