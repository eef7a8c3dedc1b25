"""The kernel matrices of a support-vector machine."""

from typing import Any, Literal

import numpy as np
from numba.extending import register_jitable

from ...work import chunks
from ..kernels import index, kernel
from .closed_form import dot

KernelName = Literal["linear", "poly", "rbf"]
DEGREE = 3
_ROWS_PER_PRODUCT = 192
_FEW_FEATURES = 32  # up to here, computing a product costs less than copying it
_LEAST_EXPONENT = -60  # smaller numbers are slow to compute with
_TILE = 16


def typical_value(features: np.ndarray, name: KernelName, gamma: float) -> float:
    """The mean kernel value of a trial of `features` [..., feature] with itself."""
    if name == "rbf":
        return 1.0
    squares = dot(features, features).astype(np.float64)
    return float(np.mean(squares if name == "linear" else (gamma * squares) ** DEGREE))


def fill_kernel(matrix: np.ndarray, features: np.ndarray, name: KernelName, gamma: float) -> None:
    """Fill `matrix` [trial, training trial] from `features` [trial, feature], whose first rows train.

    The training trials' part is symmetric, so with many features only its lower triangle is computed.
    """
    size = matrix.shape[1]
    columns, is_whole = features[:size].T, features.shape[1] <= _FEW_FEATURES
    for rows in chunks(len(matrix), len(matrix) if is_whole else _ROWS_PER_PRODUCT):
        np.matmul(features[rows], columns[:, : rows.stop], out=matrix[rows, : rows.stop])
    reach = size if is_whole else 1
    if name == "rbf":
        _to_gaussian(matrix, np.vecdot(features, features), gamma, reach)
    elif name == "poly":
        _to_power(matrix, gamma, reach)
    if not is_whole:
        _mirror(matrix)


@kernel
def _to_gaussian(products: np.ndarray, squares: np.ndarray, gamma: float, reach: int) -> None:
    """Each row is converted as far as `reach` columns from the diagonal."""
    real = products.dtype.type
    for row in range(len(products)):
        values, own = products[row], squares[row]
        for column in range(min(row + reach, len(values))):
            exponent = real(gamma) * (real(2) * values[column] - own - squares[column])
            exponent = max(min(exponent, real(0)), real(_LEAST_EXPONENT))
            values[column] = _single_exp(exponent) if products.itemsize == 4 else np.exp(exponent)


@register_jitable(inline="always")
def _single_exp(exponent: Any) -> Any:
    """exp in single precision, for an exponent of at most 0. Unlike the library's, a loop over it vectorises.

    A whole power of two is written into the float's bits, and Taylor's series gives the rest.
    """
    power = np.int32(exponent * np.float32(1 / np.log(2)) - np.float32(0.5))
    rest = exponent - np.float32(power) * np.float32(np.log(2))
    series = np.float32(1 / 24) + rest * (np.float32(1 / 120) + rest * np.float32(1 / 720))
    series = np.float32(1 / 2) + rest * (np.float32(1 / 6) + rest * series)
    series = np.float32(1) + rest * (np.float32(1) + rest * series)
    return series * np.int32((power + 127) << 23).view(np.float32)


@kernel
def _to_power(products: np.ndarray, gamma: float, reach: int) -> None:
    for row in range(len(products)):
        values = products[row]
        for column in range(min(row + reach, len(values))):
            values[column] = (products.dtype.type(gamma) * values[column]) ** DEGREE


@kernel
def _mirror(matrix: np.ndarray) -> None:
    """Copy the lower triangle to the upper one, a few rows at a time so that they stay in the cache."""
    size = matrix.shape[1]
    for first in range(0, size, _TILE):
        for column in range(first + 1, size):
            for row in range(index(first), index(min(first + _TILE, column))):
                matrix[row, index(column)] = matrix[index(column), row]
