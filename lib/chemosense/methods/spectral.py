"""Solving symmetric systems within the span of their leading eigenvectors.

A jackknife of principal-component regression is thousands of these, each of a few dozen rows. At that size
LAPACK spends its time on overhead, on eigenvectors that are not wanted, and on care for close eigenvalues.
The steps here are the textbook ones (Householder reduction, Sturm counts, Newton's method, twisted
factorisation), with inner loops that vectorise. They are accurate only where the leading eigenvalues stand
apart, so that is checked, and any other matrix is declined.

The kernels share one file because Numba's cache does not notice a change to a callee in another.
"""

import numpy as np
from numba import njit

from chemosense.arrays import Floats, Indices

GAP = 1e-6
"""The least distance of a leading eigenvalue from the next and from zero, as a share of the largest.

An eigenvector's error is about 1e-15 divided by this distance.
"""

_STRIDE = 8
"""Rows of T that a Sturm sequence takes between rescalings, and values in the widest SIMD register."""

_QUARTERINGS, _NEWTON_STEPS = 6, 6
"""Before Newton's method is first tried, which is enough for most matrices; and the most steps of a try."""

# Division by zero must give infinity, not raise. Sums may be taken in any order, as BLAS takes them.
kernel = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc"})


@kernel
def solve_along_blocks(matrix: Floats, b: Floats, sizes: Indices, rank: int) -> tuple[Floats, Floats]:
    """For each N, solve matrix[:N, :N] x = b[:N] within the leading `rank` eigenvectors, or all N if fewer.

    The matrix is positive semi-definite, with entries of moderate size. The solution is Σ v (v·b)/λ over
    the leading eigenvalues λ and their unit eigenvectors v.

    Returns
    -------
    solutions : array, sizes × len(b)
        Zero beyond the first N entries.
    held : array, one value for each N
        The sum of the leading eigenvalues, or NaN where the matrix was declined.

    Examples
    --------
    >>> solutions, held = solve_along_blocks(np.diag([4.0, 1.0, 2.0]), np.ones(3), np.array([2, 3]), 2)
    >>> np.allclose(solutions, [[1 / 4, 1, 0], [1 / 4, 0, 1 / 2]]), held.round(9)
    (True, array([5., 6.]))
    """
    solutions, held = np.zeros((len(sizes), len(b))), np.zeros(len(sizes))
    for i in range(len(sizes)):
        held[i] = _solve(matrix, b[: sizes[i]], min(rank, sizes[i]), solutions[i])
    return solutions, held


@kernel
def solve_along_sums(vectors: Floats, b: Floats, sizes: Indices, rank: int) -> tuple[Floats, Floats]:
    """As `solve_along_blocks`, but the matrix for N is Σ zzᵀ over the first N rows z of `vectors`.

    Sizes never decrease, and `rank` is at most len(b).
    """
    n = len(b)
    solutions, held = np.zeros((len(sizes), n)), np.zeros(len(sizes))
    gram, update, summed = np.zeros((n, n)), np.zeros((n, n)), 0
    for i in range(len(sizes)):
        if sizes[i] > summed:
            block, summed = vectors[summed : sizes[i]], sizes[i]
            np.dot(block.T, block, update)
            for row in range(n):
                for column in range(n):
                    gram[row, column] += update[row, column]
        held[i] = _solve(gram, b, rank, solutions[i])
    return solutions, held


@kernel
def _solve(matrix: Floats, b: Floats, rank: int, x: Floats) -> float:
    """Write the solution into x and return the sum of the leading eigenvalues, or return NaN to decline."""
    n = len(b)
    diagonal, beside, mirrors = _tridiagonalise(matrix, b)
    values = _leading_eigenvalues(diagonal, beside, rank)
    if not len(values):
        return np.nan
    solution = _solve_tridiagonal(diagonal, beside, values)
    # A pivot of exactly zero, which takes a very regular matrix, leaves an infinity or a NaN here.
    if not _dot(solution, solution, n) < np.inf:
        return np.nan
    for m in range(n):
        overlap = _dot(mirrors[m], solution, m + 1)
        for j in range(_padded(m + 1)):
            solution[j] -= overlap * mirrors[m, j]
    for j in range(n):
        x[j] = solution[j]
    return values.sum()


@kernel
def _tridiagonalise(matrix: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """Reflect the matrix to a tridiagonal T, and b onto the last axis.

    Returns T's diagonal; the entries beside it, followed by b's one coordinate; and the mirrors u of the
    reflections I − uuᵀ, which were applied from the last to the first.
    """
    n = len(b)
    # With b as one more row, clearing the rows from the bottom up deals with b first.
    width = _padded(n + 1)
    A, mirrors = np.zeros((width, width)), np.zeros((n + 1, width))
    for i in range(n):
        A[n, i] = b[i]
        for j in range(n):
            A[i, j] = matrix[i, j]
    diagonal, beside = np.zeros(n + 1), np.zeros(n)
    # A reflection with mirror v takes vwᵀ + wvᵀ from A. That waits for the next pass, which reads A anyway.
    w, product = np.zeros(width), np.zeros(width)
    for m in range(n, 0, -1):
        v, u = mirrors[m], mirrors[m - 1]
        diagonal[m] = A[m, m] - 2 * v[m] * w[m]
        v_m, w_m = v[m], w[m]
        for j in range(_padded(m)):
            u[j] = (A[m, j] - (v_m * w[j] + w_m * v[j])) * (j < m)
        beside[m - 1] = _make_mirror(u, m)
        _update_and_multiply(A, v, w, u, m, product)
        half = _dot(u, product, m) / 2
        for j in range(_padded(m)):
            w[j] = product[j] - half * u[j]
    diagonal[0] = A[0, 0] - 2 * mirrors[0, 0] * w[0]
    return diagonal[:n], beside, mirrors


@kernel
def _make_mirror(u: Floats, m: int) -> float:
    """Replace u[:m] by the mirror that reflects it onto axis m − 1, and return where on it u lands."""
    length = np.sqrt(_dot(u, u, m))
    # The far side of the axis, so that the subtraction cannot cancel.
    target = -length if u[m - 1] > 0 else length
    u[m - 1] -= target
    scale = 1 / np.sqrt(length * abs(u[m - 1])) if length > 1e-150 else 0.0
    for j in range(_padded(m)):
        u[j] *= scale
    return target


@kernel
def _update_and_multiply(A: Floats, v: Floats, w: Floats, u: Floats, m: int, product: Floats) -> None:
    """In the first m rows and columns, take vwᵀ + wvᵀ from A, then set `product` to Au.

    Rows go four at a time, and columns in whole SIMD registers. Running past m does no harm: u is zero there.
    """
    width = _padded(m)
    for j in range(width):
        product[j] = 0.0
    for i in range(0, m, 4):
        a0, a1, a2, a3 = A[i], A[i + 1], A[i + 2], A[i + 3]
        v0, v1, v2, v3 = v[i], v[i + 1], v[i + 2], v[i + 3]
        w0, w1, w2, w3 = w[i], w[i + 1], w[i + 2], w[i + 3]
        u0, u1, u2, u3 = u[i], u[i + 1], u[i + 2], u[i + 3]
        for j in range(width):
            x0 = a0[j] - (v0 * w[j] + w0 * v[j])
            x1 = a1[j] - (v1 * w[j] + w1 * v[j])
            x2 = a2[j] - (v2 * w[j] + w2 * v[j])
            x3 = a3[j] - (v3 * w[j] + w3 * v[j])
            a0[j], a1[j], a2[j], a3[j] = x0, x1, x2, x3
            product[j] += u0 * x0 + u1 * x1 + u2 * x2 + u3 * x3


@kernel
def _count_above(entries: Floats, squares: Floats, shifts: Floats, work: Floats) -> Floats:
    """Count T's eigenvalues above each shift, as the changes of sign in the minors of shift·I − T.

    Minors need no division, but must be scaled now and then to stay in range.
    """
    minors, earlier, above = work[0], work[1], work[2]
    for s in range(len(shifts)):
        minors[s], earlier[s], above[s] = 1.0, 0.0, 0.0
    for start in range(0, len(entries), _STRIDE):
        for s in range(len(shifts)):
            minor, before, changes = minors[s], earlier[s], 0
            for step in range(_STRIDE):
                i = np.uintp(start + step)
                minor, before = (shifts[s] - entries[i]) * minor - squares[i] * before, minor
                changes += (minor < 0) != (before < 0)
            scale = 1 / (abs(minor) + abs(before))
            minors[s], earlier[s], above[s] = minor * scale, before * scale, above[s] + changes
    return above


@kernel
def _converge(entries: Floats, squares: Floats, roots: Floats, work: Floats) -> bool:
    """Move each root to an eigenvalue of T, by Newton's method on the determinant; or return False."""
    minors, earlier, slopes, earlier_slopes = work[0], work[1], work[2], work[3]
    for _ in range(_NEWTON_STEPS):
        for s in range(len(roots)):
            minors[s], earlier[s], slopes[s], earlier_slopes[s] = 1.0, 0.0, 0.0, 0.0
        for start in range(0, len(entries), _STRIDE):
            for s in range(len(roots)):
                minor, before, slope, slope_before = minors[s], earlier[s], slopes[s], earlier_slopes[s]
                for step in range(_STRIDE):
                    i = np.uintp(start + step)
                    shifted = roots[s] - entries[i]
                    slope, slope_before = shifted * slope + (minor - squares[i] * slope_before), slope
                    minor, before = shifted * minor - squares[i] * before, minor
                scale = 1 / (abs(minor) + abs(before) + abs(slope))
                minors[s], earlier[s] = minor * scale, before * scale
                slopes[s], earlier_slopes[s] = slope * scale, slope_before * scale
        settled = True
        for s in range(len(roots)):
            move = minors[s] / slopes[s]
            roots[s] -= move
            settled &= abs(move) < GAP**2  # What is left is about its square, divided by the gap.
        if settled:
            return True
    return False


@kernel
def _leading_eigenvalues(diagonal: Floats, beside: Floats, rank: int) -> Floats:
    """T's largest eigenvalues; none unless each is over GAP from the next, and from zero.

    Their intervals are quartered until Newton's method finds roots, and counts prove them the right ones.
    """
    # No eigenvalue of a semi-definite tridiagonal matrix is more than twice its largest entry.
    unit = 1e-300
    for entry in diagonal:
        unit = max(unit, 2 * entry)
    entries, squares = np.zeros(_padded(len(diagonal))), np.zeros(_padded(len(diagonal)))
    for i in range(len(diagonal)):
        # Were T split in two, a minor of zero would make all the later ones zero.
        entries[i], squares[i] = diagonal[i] / unit, max((beside[i - 1] / unit) ** 2, 1e-60) if i else 0.0
    low, roots, width = np.zeros(rank), np.zeros(_padded(rank)), 1.0
    shifts, work = np.zeros(_padded(3 * rank)), np.zeros((4, _padded(3 * rank)))
    for s in range(len(shifts)):
        shifts[s] = 1.0
    while width > GAP / 100:
        width /= 4
        for k in range(rank):
            for cut in range(3):
                shifts[3 * k + cut] = low[k] + (cut + 1) * width
        above = _count_above(entries, squares, shifts, work)
        for k in range(rank):
            low[k] += width * ((above[3 * k] > k) + (above[3 * k + 1] > k) + (above[3 * k + 2] > k))
        for k in range(len(roots)):
            roots[k] = low[min(k, rank - 1)] + width / 2
        if width <= 0.25**_QUARTERINGS and _converge(entries, squares, roots, work):
            above = _count_above(entries, squares, roots - GAP * roots[0], work)
            apart = roots[rank - 1] > GAP * roots[0]
            for k in range(rank):
                apart &= above[k] == k + 1
            if apart:
                return roots[:rank] * unit
    return roots[:0]


@kernel
def _solve_tridiagonal(diagonal: Floats, beside: Floats, values: Floats) -> Floats:
    """Σ v (v·b)/λ over the given eigenvalues λ of T, with each eigenvector v from a twisted factorisation.

    T − λI is factorised from the top down and from the bottom up. The row where the two agree best is where
    v is largest, and from there the recurrences run stably outwards.
    """
    n, rank = len(diagonal), len(values)
    down, up = np.zeros((n, rank)), np.zeros((n, rank))
    for k in range(rank):
        down[0, k], up[n - 1, k] = diagonal[0] - values[k], diagonal[n - 1] - values[k]
    for i in range(1, n):
        j = n - 1 - i
        for k in range(rank):
            down[i, k] = diagonal[i] - values[k] - beside[i - 1] * beside[i - 1] / down[i - 1, k]
            up[j, k] = diagonal[j] - values[k] - beside[j] * beside[j] / up[j + 1, k]
    solution, v = np.zeros(_padded(n)), np.zeros(_padded(n))
    for k in range(rank):
        twist, least = 0, np.inf
        for i in range(n):
            residual = abs(down[i, k] + up[i, k] - (diagonal[i] - values[k]))
            if residual < least:
                twist, least = i, residual
        v[twist] = 1.0
        for i in range(twist - 1, -1, -1):
            v[i] = -beside[i] / down[i, k] * v[i + 1]
        for i in range(twist + 1, n):
            v[i] = -beside[i - 1] / up[i, k] * v[i - 1]
        weight = v[n - 1] * beside[n - 1] / (values[k] * _dot(v, v, n))
        for i in range(n):
            solution[i] += weight * v[i]
    return solution


@kernel
def _dot(a: Floats, b: Floats, n: int) -> float:
    """The product of the first n values, of which one side has zeros from there to a whole register."""
    total = 0.0
    for j in range(_padded(n)):
        total += a[j] * b[j]
    return total


@kernel
def _padded(n: int) -> int:
    """n rounded up to whole SIMD registers."""
    return (n + _STRIDE - 1) // _STRIDE * _STRIDE
