"""Sequential minimal optimisation: the solver of a support-vector classifier, given its kernel matrix.

A trial's coefficient is its multiplier times its class's sign, and lies between a low and a high bound. Its
residual is that sign less the decision value without the intercept. Each step raises one coefficient and
lowers another, until no two residuals that could be brought closer differ by more than the tolerance.

References
----------
Fan, Chen and Lin (2005), Journal of Machine Learning Research 6, 1889-1918: the choice of the two.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ..kernels import index, kernel

TOLERANCE = 1e-3  # as in scikit-learn
_LEAST_CURVATURE = 1e-12
UNFITTED = 1e300  # an intercept that is still to be found; fast arithmetic cannot test for NaN
_BARRED = -(2**31)
_STEPS_PER_TRIAL = 8  # between two choices of the trials that can still move


@kernel
def fit_pairs(
    matrix: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    coefficients: np.ndarray,
    intercepts: np.ndarray,
    steps_left: np.ndarray,
    work: int,
) -> bool:
    """Go on fitting each pair of classes, for about `work` steps × trials. Says whether all are finished.

    Parameters
    ----------
    matrix : array [trial, trial]
        The kernel. Residuals are kept in its precision.
    labels : int array [trial]
    costs : array [class]
        The largest multiplier of a class's trials; 0 for a class that has none.
    coefficients : array [other class, trial]
        Where to start, and the result. They are positive for the later class of a pair.
    intercepts : array [earlier class, later class]
        `UNFITTED` for the pairs that are still to be fitted.
    steps_left : int array [earlier class, later class]
        A pair whose count falls to 0 is finished, whether it has converged or not.
    work : int
    """
    for first in range(len(costs)):
        for second in range(first + 1, len(costs)):
            if intercepts[first, second] != UNFITTED or not costs[first] or not costs[second]:
                continue
            rows = _rows_of(labels, first, second)
            size, own = len(rows), matrix if len(rows) == len(labels) else _submatrix(matrix, rows)
            pair, low, high = np.empty(size), np.zeros(size), np.zeros(size)
            residuals = np.empty(size, matrix.dtype)
            for place, row in enumerate(rows):
                if labels[row] == first:
                    pair[place], low[place], residuals[place] = coefficients[second, row], -costs[first], -1
                else:
                    pair[place], high[place], residuals[place] = coefficients[first, row], costs[second], 1
            for place in range(size):
                _subtract(residuals, pair[place], own[place])
            allowed = min(steps_left[first, second], max(work // size, size))
            steps = _solve(own, residuals, pair, low, high, allowed)
            steps_left[first, second] -= steps
            work -= steps * size
            for place, row in enumerate(rows):
                coefficients[first + second - labels[row], row] = pair[place]
            if steps < allowed or not steps_left[first, second]:
                intercepts[first, second] = _intercept(residuals, pair, low, high)
            if work <= 0 or intercepts[first, second] == UNFITTED:
                return False
    return True


@kernel
def _solve(
    matrix: np.ndarray,
    residuals: np.ndarray,
    pair: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    allowed: int,
) -> int:
    """The steps taken; fewer than `allowed` if it converged. Trials that are stuck at a bound sit out."""
    size, steps = len(pair), 0
    while steps < allowed:
        top, bottom = _extremes(residuals, pair, low, high)
        if top - bottom < TOLERANCE:
            break
        rows, count = np.empty(size, np.int64), 0
        for row in range(size):
            rows[count] = row
            may_rise = pair[row] < high[row] and residuals[row] >= bottom
            count += may_rise or (pair[row] > low[row] and residuals[row] <= top)
        if 2 * count > size:
            steps += _descend(matrix, residuals, pair, low, high, min(size, allowed - steps))
            continue
        rows = rows[:count]
        moved, most = _take(pair, rows), min(_STEPS_PER_TRIAL * count + size, allowed - steps)
        bounds = _take(low, rows), _take(high, rows)
        steps += _descend(_submatrix(matrix, rows), _take(residuals, rows), moved, *bounds, most)
        for place, active in enumerate(rows):
            _subtract(residuals, moved[place] - pair[active], matrix[active])
            pair[active] = moved[place]
    return steps


@kernel
def _descend(
    matrix: np.ndarray, residuals: np.ndarray, pair: np.ndarray, low: np.ndarray, high: np.ndarray, most: int
) -> int:
    """Take at least one step and at most `most`, and say how many."""
    size, real = len(pair), matrix.dtype.type
    row_bits, diagonal = np.int32(1), np.empty(size, matrix.dtype)
    while row_bits < size:
        row_bits = np.int32(2 * row_bits + 1)
    # Each row's index if its coefficient can move that way, for `_key`.
    rising, falling, raised = np.empty(size, np.int32), np.empty(size, np.int32), -1
    for row in range(size):
        diagonal[row] = matrix[row, row]
        rising[row] = row if pair[row] < high[row] else _BARRED
        falling[row] = row if pair[row] > low[row] else _BARRED
        if rising[row] >= 0 and (raised < 0 or residuals[row] > residuals[raised]):
            raised = row
    for step in range(most):
        i = index(raised)
        top, own, widest, best = residuals[i], diagonal[i], np.int32(0), np.int32(raised)
        for row in range(size):
            gap = top - residuals[row]
            curvature = max(own + diagonal[row] - real(2) * matrix[i, row], real(_LEAST_CURVATURE))
            widest = max(widest, _key(gap, falling[row], row_bits))
            best = max(best, _key(gap * abs(gap) / curvature, falling[row], row_bits))
        if step and np.int32(widest).view(np.float32) < 0.99 * TOLERANCE:
            return step
        lowered = best & row_bits
        j = index(lowered)
        curvature = max(own + diagonal[j] - real(2) * matrix[i, j], real(_LEAST_CURVATURE))
        room_above, room_below = high[i] - pair[i], pair[j] - low[j]
        length = min(max(np.float64(top - residuals[j]), 0) / curvature, room_above, room_below)
        pair[i] = high[i] if length >= room_above else pair[i] + length
        pair[j] = low[j] if length >= room_below else pair[j] - length
        for row in (i, j):
            rising[row] = np.int32(row) if pair[row] < high[row] else _BARRED
            falling[row] = np.int32(row) if pair[row] > low[row] else _BARRED
        change = real(length)
        # Residuals are compared above that of the lowered trial, so that a key holds their differences.
        level, best = residuals[j] - change * (matrix[i, j] - diagonal[j]), np.int32(lowered)
        for row in range(size):
            residual = residuals[row] - change * (matrix[i, row] - matrix[j, row])
            residuals[row] = residual
            best = max(best, _key(residual - level, rising[row], row_bits))
        raised = int(best & row_bits)
    return most


@register_jitable(inline="always")
def _key(value: Any, row: Any, row_bits: Any) -> Any:
    """An integer that sorts as a positive `value` does, with `row` in place of its last digits.

    It is negative for a negative value or a barred row. The highest key then gives the best row in one
    vectorised pass, which a search for the highest value's index does not allow.
    """
    return np.int32(np.float32(value).view(np.int32) & ~row_bits | row)


@kernel
def _extremes(
    residuals: np.ndarray, pair: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[float, float]:
    """The highest residual of a coefficient that can rise, and the lowest of one that can fall."""
    top, bottom = -1e300, 1e300
    for row in range(len(pair)):
        top = max(top, residuals[row] if pair[row] < high[row] else top)
        bottom = min(bottom, residuals[row] if pair[row] > low[row] else bottom)
    return top, bottom


@kernel
def _intercept(residuals: np.ndarray, pair: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The mean residual of the trials on the margin, or with none, the middle of the range left open."""
    total, count = 0.0, 0
    for row in range(len(pair)):
        if low[row] < pair[row] < high[row]:
            total, count = total + residuals[row], count + 1
    top, bottom = _extremes(residuals, pair, low, high)
    return total / count if count else (top + bottom) / 2


@kernel
def _subtract(residuals: np.ndarray, coefficient: float, kernel_row: np.ndarray) -> None:
    if coefficient:
        factor = residuals.dtype.type(coefficient)
        for row in range(len(residuals)):
            residuals[row] -= factor * kernel_row[row]


@kernel
def _rows_of(labels: np.ndarray, first: int, second: int) -> np.ndarray:
    rows, count = np.empty(len(labels), np.int64), 0
    for row in range(len(labels)):
        rows[count] = row
        count += labels[row] == first or labels[row] == second
    return rows[:count]


@kernel
def _take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    taken = np.empty(len(rows), values.dtype)
    for place in range(len(rows)):
        taken[place] = values[index(rows[place])]
    return taken


@kernel
def _submatrix(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    taken = np.empty((len(rows), len(rows)), matrix.dtype)
    for place in range(len(rows)):
        for other in range(len(rows)):
            taken[place, other] = matrix[index(rows[place]), index(rows[other])]
    return taken
