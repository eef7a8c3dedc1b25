"""Sums over trials for which a compiled loop is faster than a matrix product."""

import numba
import numpy as np

from .kernels import index, kernel

_VECTOR = 16  # rows are padded to whole vectors, so that no loop has a scalar remainder


@kernel
def sum_powers(features: np.ndarray, rows: np.ndarray, bounds: np.ndarray, sums: np.ndarray) -> None:
    """Add the values and their squares to `sums` [part, window, power, feature], in double precision."""
    for window in range(len(features)):
        for part in range(len(sums)):
            first, stop = bounds[part], bounds[part + 1]
            for place in range(first, stop - 3, 4):
                i, j = index(rows[place]), index(rows[place + 1])
                k, m = index(rows[place + 2]), index(rows[place + 3])
                for column in range(features.shape[2]):
                    a, b = np.float64(features[window, i, column]), np.float64(features[window, j, column])
                    c, d = np.float64(features[window, k, column]), np.float64(features[window, m, column])
                    sums[part, window, 0, column] += a + b + c + d
                    sums[part, window, 1, column] += a * a + b * b + c * c + d * d
            for place in range(stop - (stop - first) % 4, stop):
                for column in range(features.shape[2]):
                    a = np.float64(features[window, index(rows[place]), column])
                    sums[part, window, 0, column] += a
                    sums[part, window, 1, column] += a * a


@numba.njit(nogil=True, cache=True)
def to_covariances(products: np.ndarray, means: np.ndarray, trials: int) -> np.ndarray:
    """`products` [window, feature, feature] / trials − the outer product of `means` [window, 1, feature].

    NumPy would take three passes over memory for this one.
    """
    out, share = np.empty_like(products), products.dtype.type(1 / trials)
    for window in range(len(out)):
        for row in range(out.shape[1]):
            mean = means[window, 0, row]
            for column in range(out.shape[2]):
                out[window, row, column] = (
                    products[window, row, column] * share - mean * means[window, 0, column]
                )
    return out


def sum_by_class(
    values: np.ndarray, labels: np.ndarray, classes: int, upper: bool = False, out: np.ndarray | None = None
) -> np.ndarray:
    """Sum `values` [window, trial, column] by `labels` [permutation, trial].

    Returns [window, permutation × class, column], at a cost that does not grow with the classes. `upper`
    says that the values below the diagonal are zero, and can be skipped.
    """
    windows, _, width = values.shape
    out = np.empty((windows, len(labels) * classes, width), values.dtype) if out is None else out
    values, labels = np.ascontiguousarray(values), np.ascontiguousarray(labels, np.int64)
    _sum_by_class(values, labels, upper, out.reshape(windows, -1, classes, width))
    return out


@kernel
def _sum_by_class(values: np.ndarray, labels: np.ndarray, upper: bool, out: np.ndarray) -> None:
    """Get the largest class's sum by subtraction from the total, which saves adding up its trials."""
    (windows, trials, width), classes = values.shape, out.shape[2]
    rows, sums = _padded(trials + 1, width, values.dtype), _padded(classes + 1, width, values.dtype)
    members, sizes = np.empty((classes, trials + 3), np.uint64), np.zeros(classes, np.int64)
    stop, total = index(rows.shape[1]), index(classes)
    for window in range(windows):
        for at in range(stop):
            sums[total, at] = 0
        for trial in range(trials):
            for at in range(width):
                rows[trial, at] = values[window, trial, at]
                sums[total, at] += values[window, trial, at]
        for permutation in range(len(labels)):
            largest = 0
            for trial in range(trials):
                own = index(labels[permutation, trial])
                members[own, index(sizes[own])] = trial
                sizes[own] += 1
            for code in range(classes):
                largest = code if sizes[code] > sizes[largest] else largest
            for at in range(width):
                out[window, permutation, largest, at] = sums[total, at]
            for code in range(classes):
                size, sizes[code] = sizes[code], 0
                if code == largest:
                    continue
                for place in range(size, size + 3):
                    members[code, place] = trials  # a row of zeros fills the last four
                for at in range(stop):
                    sums[code, at] = 0
                for place in range(0, size, 4):
                    i, j = members[code, place], members[code, place + 1]
                    k, m = members[code, place + 2], members[code, place + 3]
                    for at in range(index(np.int64(i) // _VECTOR * _VECTOR * upper), stop):
                        sums[code, at] += rows[i, at] + rows[j, at] + rows[k, at] + rows[m, at]
                for at in range(width):
                    out[window, permutation, code, at] = sums[code, at]
                    out[window, permutation, largest, at] -= sums[code, at]


@kernel
def _padded(rows: int, columns: int, dtype: np.dtype) -> np.ndarray:
    """Zeros, with the columns rounded up to whole vectors that each lie within a cache line."""
    columns = -(-columns // _VECTOR) * _VECTOR
    flat = np.zeros(rows * columns + _VECTOR, dtype)
    skipped = -np.int64(flat.ctypes.data) % 64 // flat.itemsize
    return flat[skipped : skipped + rows * columns].reshape(rows, columns)
