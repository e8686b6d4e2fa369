"""Copying out the rows and columns of a fold. NumPy's own indexing costs more than most of the fits.

The copies are allocated outside the kernels, because NumPy gets huge pages for them and Numba does not.
"""

import numpy as np
from numba import njit

from chemosense.arrays import Floats, Indices


def take_rows(X: Floats, rows: Indices) -> tuple[Floats, bool]:
    """`X[rows]`, and whether it has a missing value."""
    taken = np.empty((len(rows), X.shape[1]))
    return taken, _copy_rows(X, rows, taken)


def take_block(X: Floats, rows: Indices, columns: Indices) -> tuple[Floats, bool]:
    """`X[rows][:, columns]`, and whether it has a missing value.

    >>> take_block(np.array([[1.0, 2.0], [3.0, np.nan]]), np.array([0]), np.array([1, 0]))
    (array([[2., 1.]]), False)
    """
    taken = np.empty((len(rows), len(columns)))
    return taken, copy_block(X, rows, columns, taken)


@njit(cache=True)
def _copy_rows(X: Floats, rows: Indices, taken: Floats) -> bool:
    gaps = 0
    for i in range(len(rows)):
        row = X[_within(rows[i], len(X))]
        for j in range(len(row)):
            taken[i, j] = row[j]
            gaps += row[j] != row[j]
    return gaps > 0


@njit(cache=True)
def copy_block(X: Floats, rows: Indices, columns: Indices, taken: Floats) -> bool:
    """`take_block` into a given array, for other kernels."""
    lowest, highest, gaps = 0, -1, 0
    for j in range(len(columns)):
        lowest, highest = min(lowest, columns[j]), max(highest, columns[j])
    if len(columns):
        _within(lowest or highest, X.shape[1])
    for i in range(len(rows)):
        row = X[_within(rows[i], len(X))]
        for j in range(len(columns)):
            taken[i, j] = row[np.uintp(columns[j])]
        for j in range(len(columns)):  # Apart, this loop vectorises.
            gaps += taken[i, j] != taken[i, j]
    return gaps > 0


@njit(cache=True)
def lowest_known(X: Floats, rows: Indices) -> Floats:
    """Each column's lowest known value in these rows, or zero if it has none, without a copy of them."""
    lowest = np.full(X.shape[1], np.inf)
    for row in checked_rows(rows, len(X)):
        for j in range(len(lowest)):
            lowest[j] = X[row, j] if X[row, j] < lowest[j] else lowest[j]
    for j in range(len(lowest)):
        lowest[j] = lowest[j] if lowest[j] < np.inf else 0.0
    return lowest


@njit(cache=True)
def checked_rows(rows: Indices, n_rows: int) -> Indices:
    """The rows, once they are known to be safe for a kernel that reads them in place."""
    for row in rows:
        _within(row, n_rows)
    return rows


@njit(cache=True)
def _within(position: int, size: int) -> int:
    if not 0 <= position < size:
        raise IndexError("A row or column number is out of range.")
    return position
