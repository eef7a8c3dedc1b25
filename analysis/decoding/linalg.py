"""Stacks of symmetric positive definite systems, solved by SciPy's LAPACK.

The routines are called from compiled loops, because SciPy's Python wrappers hold the GIL, and NumPy's work
in double precision only. Only the upper triangle of a matrix is read. LAPACK stores matrices by column, so
it sees that triangle as the lower one.
"""

from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite.binding import add_symbol  # type: ignore[import-untyped]
from numba import types
from numba.extending import get_cython_function_address

_LOWER, _NOT_UNIT_DIAGONAL = ord("L"), ord("N")
_RETRIES = 6
_names: list[str] = []


def _routine(name: str, arguments: int) -> Any:
    """Declare a LAPACK routine by name. Unlike an address, a name lets numba cache its callers on disk."""
    _names.append(name)
    return types.ExternalFunction(f"spikelens_{name}", types.void(*[types.voidptr] * arguments))


# Cholesky factorisation, solving with the factor, and inverting it, in single and double precision.
_spotrf, _dpotrf = _routine("spotrf", 5), _routine("dpotrf", 5)
_spotrs, _dpotrs = _routine("spotrs", 8), _routine("dpotrs", 8)
_strtri, _dtrtri = _routine("strtri", 6), _routine("dtrtri", 6)


@cache
def _link_lapack() -> None:
    for name in _names:
        add_symbol(f"spikelens_{name}", get_cython_function_address("scipy.linalg.cython_lapack", name))


def solve(matrices: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`rows` [..., row, n] times the inverse of `matrices` [..., n, n], or with no rows the inverse."""
    size = matrices.shape[-1]
    if rows is not None and is_few(rows.shape[-2], size):
        _link_lapack()
        solved = np.array(rows, matrices.dtype, order="C")
        _solve_each(_stacked(matrices), _stacked(solved))
        return solved
    roots = inverse_root(matrices)
    if rows is not None and rows.shape[-2] < size:
        return rows @ roots @ roots.mT
    inverse = roots @ roots.mT
    return inverse if rows is None else rows @ inverse


def is_few(rows: int, size: int) -> bool:
    """Whether substitution solves for so many rows faster than multiplying by the inverse does."""
    return rows <= size // 8


def inverse_root(matrices: np.ndarray) -> np.ndarray:
    """For each of `matrices` [..., n, n], the upper triangular R whose R Rᵀ is its inverse."""
    _link_lapack()
    roots = np.zeros(matrices.shape, matrices.dtype)
    _invert_each(_stacked(matrices), _stacked(roots))
    return roots


def _stacked(matrices: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(matrices).reshape(-1, *matrices.shape[-2:])


@numba.njit(nogil=True, cache=True)
def _factor(matrix: np.ndarray, upper: np.ndarray) -> None:
    """Fill the upper triangle of `upper` with U, where `matrix` = UᵀU; with NaN if there is none.

    Rounding can leave a nearly singular matrix indefinite. Its diagonal is then raised until it factors.
    """
    size, status = np.full(1, len(matrix), np.int32), np.zeros(1, np.int32)
    triangle, raised = np.full(1, _LOWER, np.uint8), 0.0
    for _ in range(1 + _RETRIES):
        for row in range(len(matrix)):
            source, target = matrix[row, row:], upper[row, row:]
            for column in range(len(source)):
                target[column] = source[column]
            target[0] *= 1 + raised
        arguments = triangle.ctypes, size.ctypes, upper.ctypes, size.ctypes, status.ctypes
        _spotrf(*arguments) if matrix.itemsize == 4 else _dpotrf(*arguments)
        if status[0] == 0:
            return
        raised = max(10 * raised, np.finfo(matrix.dtype).eps)
    upper[:] = np.nan


@numba.njit(nogil=True, cache=True)
def _solve_each(matrices: np.ndarray, rows: np.ndarray) -> None:
    """Replace `rows` [matrix, row, n] by their products with the inverses."""
    size, count = np.full(1, rows.shape[2], np.int32), np.full(1, rows.shape[1], np.int32)
    triangle, status = np.full(1, _LOWER, np.uint8), np.zeros(1, np.int32)
    upper = np.zeros(matrices.shape[1:], matrices.dtype)
    for item in range(len(matrices)):
        _factor(matrices[item], upper)
        factor = triangle.ctypes, size.ctypes, count.ctypes, upper.ctypes, size.ctypes
        arguments = (*factor, rows[item].ctypes, size.ctypes, status.ctypes)
        _spotrs(*arguments) if matrices.itemsize == 4 else _dpotrs(*arguments)


@numba.njit(nogil=True, cache=True)
def _invert_each(matrices: np.ndarray, roots: np.ndarray) -> None:
    size, status = np.full(1, matrices.shape[1], np.int32), np.zeros(1, np.int32)
    triangle, diagonal = np.full(1, _LOWER, np.uint8), np.full(1, _NOT_UNIT_DIAGONAL, np.uint8)
    for item in range(len(matrices)):
        root = roots[item]
        _factor(matrices[item], root)
        arguments = triangle.ctypes, diagonal.ctypes, size.ctypes, root.ctypes, size.ctypes, status.ctypes
        _strtri(*arguments) if matrices.itemsize == 4 else _dtrtri(*arguments)
