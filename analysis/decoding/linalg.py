"""Solving many small symmetric positive definite systems, for which LAPACK's overhead exceeds the work."""

import numba
import numpy as np

_LARGEST_SMALL = 600


def solve(matrices: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`rows` [..., row, n] times the inverse of `matrices` [..., n, n], or with no rows the inverse.

    The matrices may be overwritten.
    """
    size = matrices.shape[-1]
    if size > _LARGEST_SMALL:
        return np.linalg.inv(matrices) if rows is None else np.linalg.solve(matrices, rows.mT).mT
    factors = np.ascontiguousarray(matrices).reshape(-1, size, size)
    _factor(factors)
    if rows is not None and rows.shape[-2] <= size // 8:
        solved = np.array(rows, matrices.dtype, order="C")
        _substitute(factors, solved.reshape(len(factors), -1, size))
        return solved
    roots = np.zeros(matrices.shape, matrices.dtype)
    _invert(factors, roots.reshape(factors.shape))
    if rows is not None and rows.shape[-2] < size:
        return rows @ roots.mT @ roots
    inverse = np.ascontiguousarray(roots.mT) @ roots
    return inverse if rows is None else rows @ inverse


_kernel = numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
_VECTOR = 16  # rows are worked on in whole vectors; what that spoils beyond the diagonal is never read


@_kernel
def _factor(matrices: np.ndarray) -> None:
    """Replace each A's upper triangle by U, with A = UᵀU."""
    size, floor = matrices.shape[1], np.finfo(matrices.dtype).eps
    for index in range(len(matrices)):
        upper = matrices[index]
        for row in range(size):
            least, start = floor * upper[row, row], row // _VECTOR * _VECTOR
            _eliminate(upper, upper, row, start, size)
            upper[row, row] = max(upper[row, row], least)
            gain = 1 / np.sqrt(upper[row, row])
            for column in range(np.uint64(start), np.uint64(size)):
                upper[row, column] *= gain


@_kernel
def _invert(factors: np.ndarray, roots: np.ndarray) -> None:
    """Fill the zeros of `roots` with V = U⁻ᵀ, so that A⁻¹ = VᵀV."""
    size = factors.shape[1]
    for index in range(len(factors)):
        upper, root = factors[index], roots[index]
        for row in range(size):
            root[row, row], stop = 1, min(size, (row // _VECTOR + 1) * _VECTOR)
            _eliminate(root, upper, row, 0, stop)
            for column in range(stop):
                root[row, column] /= upper[row, row]


@_kernel
def _substitute(factors: np.ndarray, rows: np.ndarray) -> None:
    size = factors.shape[1]
    for index in range(len(factors)):
        upper = factors[index]
        for which in range(rows.shape[1]):
            values = rows[index, which]
            for row in range(size):
                values[row] = known = values[row] / upper[row, row]
                for column in range(np.uint64(row + 1), np.uint64(size)):
                    values[column] -= known * upper[row, column]
            for row in range(size - 1, -1, -1):
                rest = values[row]
                for column in range(np.uint64(row + 1), np.uint64(size)):
                    rest -= upper[row, column] * values[column]
                values[row] = rest / upper[row, row]


@numba.njit(nogil=True, cache=True, fastmath=True, inline="always")
def _eliminate(rows: np.ndarray, upper: np.ndarray, row: int, start: int, stop: int) -> None:
    """rows[row] −= Σ upper[k, row] × rows[k] over the earlier rows k, four at a time."""
    for k in range(0, row - 3, 4):
        a, b, c, d = upper[k, row], upper[k + 1, row], upper[k + 2, row], upper[k + 3, row]
        for column in range(np.uint64(start), np.uint64(stop)):
            rows[row, column] -= (
                a * rows[k, column]
                + b * rows[k + 1, column]
                + c * rows[k + 2, column]
                + d * rows[k + 3, column]
            )
    for k in range(row // 4 * 4, row):
        a = upper[k, row]
        for column in range(np.uint64(start), np.uint64(stop)):
            rows[row, column] -= a * rows[k, column]
