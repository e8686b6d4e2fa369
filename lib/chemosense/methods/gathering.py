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
def extremes(X: Floats, rows: Indices, stop: int) -> tuple[Floats, Floats]:
    """The lowest and highest known value of the first `stop` columns in these rows; ±inf if there is none.

    >>> extremes(np.array([[np.nan, 2.0], [3.0, 1.0], [9.0, 9.0]]), np.array([0, 1]), 2)
    (array([3., 1.]), array([3., 2.]))
    """
    low, high, last = np.full(stop, np.inf), np.full(stop, -np.inf), len(checked_rows(rows, len(X))) - 1
    # One row to a pass compiles to masked stores, which are very slow on some processors.
    for i in range(0, len(rows), 3):
        x0, x1, x2 = X[rows[i]], X[rows[min(i + 1, last)]], X[rows[min(i + 2, last)]]
        for j in range(stop):
            low[j], high[j] = min(low[j], x0[j], x1[j], x2[j]), max(high[j], x0[j], x1[j], x2[j])
    return low, high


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
