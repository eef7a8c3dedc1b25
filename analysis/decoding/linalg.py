"""Symmetric positive definite systems, by kernels that work on four rows at a time.

LAPACK's overhead exceeds the work of a small system, and NumPy calls it in double precision only.
Of a symmetric matrix only the upper triangle is read or written.
"""

from typing import Any

import numba
import numpy as np

# For every kernel of this package whose sums may be taken in any order.
kernel = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
VECTOR = 16  # rows are padded to whole vectors, so that no loop has a scalar remainder
index: Any = np.uint64  # spares the kernels a test for negative indices


def solve(matrices: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`rows` [..., row, n] times the inverse of `matrices` [..., n, n], or with no rows the inverse."""
    size = matrices.shape[-1]
    if rows is not None and is_few(rows.shape[-2], size):
        solved = np.array(rows, matrices.dtype, order="C")
        _substitute(_stacked(matrices), _stacked(solved))
        return solved
    roots = inverse_root(matrices)
    if rows is not None and rows.shape[-2] < size:
        return rows @ roots @ roots.mT
    inverse = roots @ roots.mT
    return inverse if rows is None else rows @ inverse


def is_few(rows: int, size: int) -> bool:
    """Whether so many rows are solved for sooner one by one than through the inverse."""
    return rows <= size // 8


def inverse_root(matrices: np.ndarray) -> np.ndarray:
    """The upper triangular R whose R Rᵀ is the inverse."""
    roots = np.zeros(matrices.shape, matrices.dtype)
    _invert(_stacked(matrices), _stacked(roots))
    return roots


def _stacked(matrices: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(matrices).reshape(-1, *matrices.shape[-2:])


@kernel
def subtract_rows(
    out: np.ndarray,
    row: int,
    rows: np.ndarray,
    picks: np.ndarray,
    factors: np.ndarray,
    count: int,
    start: int | np.int64,
    stop: int,
) -> None:
    """out[r] −= Σ factors[k, r] × rows[picks[k]], for four r from `row` and k below `count`, in fours."""
    e, f, g, h = index(row), index(row + 1), index(row + 2), index(row + 3)
    for first in range(0, count, 4):
        i, j, k, m = index(first), index(first + 1), index(first + 2), index(first + 3)
        ei, ej, ek, em = factors[i, e], factors[j, e], factors[k, e], factors[m, e]
        fi, fj, fk, fm = factors[i, f], factors[j, f], factors[k, f], factors[m, f]
        gi, gj, gk, gm = factors[i, g], factors[j, g], factors[k, g], factors[m, g]
        hi, hj, hk, hm = factors[i, h], factors[j, h], factors[k, h], factors[m, h]
        i, j, k, m = index(picks[i]), index(picks[j]), index(picks[k]), index(picks[m])
        for column in range(index(start), index(stop)):
            a, b, c, d = rows[i, column], rows[j, column], rows[k, column], rows[m, column]
            out[e, column] -= ei * a + ej * b + ek * c + em * d
            out[f, column] -= fi * a + fj * b + fk * c + fm * d
            out[g, column] -= gi * a + gj * b + gk * c + gm * d
            out[h, column] -= hi * a + hj * b + hk * c + hm * d


@kernel
def padded(rows: int, columns: int, dtype: np.dtype) -> np.ndarray:
    """Zeros in whole fours of rows and whole vectors of columns, each vector within a cache line."""
    rows, columns = -(-rows // 4) * 4, -(-columns // VECTOR) * VECTOR
    flat = np.zeros(rows * columns + VECTOR, dtype)
    skipped = -np.int64(flat.ctypes.data) % 64 // flat.itemsize
    return flat[skipped : skipped + rows * columns].reshape(rows, columns)


@kernel
def _factor(matrix: np.ndarray, upper: np.ndarray, gains: np.ndarray, order: np.ndarray) -> None:
    """Fill the padded `upper` with U, where A = UᵀU, and `gains` with the inverse of its diagonal."""
    size, stop, floor = len(matrix), upper.shape[1], np.finfo(matrix.dtype).eps
    for first in range(0, size, 4):
        start, last = first // VECTOR * VECTOR, min(first + 4, size)
        for row in range(first, first + 4):
            for column in range(index(start), index(stop)):
                upper[row, column] = 0
        for row in range(first, last):
            for column in range(index(row), index(size)):
                upper[row, column] = matrix[row, column]
        subtract_rows(upper, first, upper, order, upper, first, start, stop)
        for row in range(first, last):
            pivot = upper[row, row]
            for k in range(first, row):
                pivot -= upper[k, row] * upper[k, row]
            gains[row] = 1 / np.sqrt(max(pivot, floor * matrix[row, row]))
            _finish(upper, upper, first, row, gains[row], start, stop)
            for column in range(index(start), index(row)):
                upper[row, column] = 0


@numba.njit(inline="always")
def _finish(
    rows: np.ndarray, upper: np.ndarray, first: int, row: int, gain: float, start: int, stop: int
) -> None:
    """Eliminate the earlier rows of a four from `row`, and scale it."""
    for k in range(first, row):
        factor = upper[k, row]
        for column in range(index(start), index(stop)):
            rows[row, column] -= factor * rows[k, column]
    for column in range(index(start), index(stop)):
        rows[row, column] *= gain


@kernel
def _invert(matrices: np.ndarray, roots: np.ndarray) -> None:
    size = matrices.shape[1]
    upper, lower = padded(size, size, matrices.dtype), padded(size, size, matrices.dtype)
    gains, order = np.zeros(len(upper), upper.dtype), np.arange(len(upper))
    for item in range(len(matrices)):
        _factor(matrices[item], upper, gains, order)
        for first in range(0, size, 4):
            stop, last = (first // VECTOR + 1) * VECTOR, min(first + 4, size)
            for row in range(first, first + 4):
                for column in range(index(stop)):
                    lower[row, column] = column == index(row)
            subtract_rows(lower, first, lower, order, upper, first, np.int64(0), stop)
            for row in range(first, last):
                _finish(lower, upper, first, row, gains[row], 0, stop)
            for column in range(index(last)):
                for row in range(index(first), index(last)):
                    roots[item, column, row] = lower[row, column]


@kernel
def _substitute(matrices: np.ndarray, rows: np.ndarray) -> None:
    size = matrices.shape[1]
    upper = padded(size, size, matrices.dtype)
    gains, order, stop = np.zeros(len(upper), upper.dtype), np.arange(len(upper)), index(upper.shape[1])
    values, halfway = np.zeros(upper.shape[1], upper.dtype), np.zeros(len(upper), upper.dtype)
    for item in range(len(matrices)):
        _factor(matrices[item], upper, gains, order)
        for which in range(rows.shape[1]):
            for k in range(stop):
                values[k] = 0
            for column in range(size):
                values[column] = rows[item, which, column]
            for first in range(0, size, 4):
                e, f, g, h = index(first), index(first + 1), index(first + 2), index(first + 3)
                a = values[e] * gains[e]
                b = (values[f] - a * upper[e, f]) * gains[f]
                c = (values[g] - a * upper[e, g] - b * upper[f, g]) * gains[g]
                d = (values[h] - a * upper[e, h] - b * upper[f, h] - c * upper[g, h]) * gains[h]
                halfway[e], halfway[f], halfway[g], halfway[h] = a, b, c, d
                for k in range(index(first // VECTOR * VECTOR), stop):
                    values[k] -= a * upper[e, k] + b * upper[f, k] + c * upper[g, k] + d * upper[h, k]
            for k in range(stop):
                values[k] = 0
            for first in range(len(upper) - 4, -1, -4):
                e, f, g, h = index(first), index(first + 1), index(first + 2), index(first + 3)
                a, b, c, d = halfway[e], halfway[f], halfway[g], halfway[h]
                for k in range(index(first // VECTOR * VECTOR), stop):
                    known = values[k]
                    a, b = a - known * upper[e, k], b - known * upper[f, k]
                    c, d = c - known * upper[g, k], d - known * upper[h, k]
                values[h] = d = d * gains[h]
                values[g] = c = (c - d * upper[g, h]) * gains[g]
                values[f] = b = (b - d * upper[f, h] - c * upper[f, g]) * gains[f]
                values[e] = (a - d * upper[e, h] - c * upper[e, g] - b * upper[e, f]) * gains[e]
            for column in range(size):
                rows[item, which, column] = values[column]
