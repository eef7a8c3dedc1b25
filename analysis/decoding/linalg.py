"""Solving many small symmetric positive definite systems."""

import numpy as np


def solve(matrices: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`rows` [..., row, n] times the inverse of `matrices` [..., n, n]; with no rows, the inverse."""
    if rows is None:
        return np.linalg.inv(matrices)
    if rows.shape[-2] > rows.shape[-1] / 4:
        return rows @ np.linalg.inv(matrices)
    return np.linalg.solve(matrices, rows.mT).mT
