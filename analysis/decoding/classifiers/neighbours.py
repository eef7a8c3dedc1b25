"""k nearest neighbours. They are found once, and vote under every permutation of the labels."""

import numba
import numpy as np

from ...work import chunks
from ..kernels import index, kernel
from ..training import Training
from .closed_form import dot

_DISTANCES_PER_CHUNK = 200_000
_VECTOR = 32
_ROUNDING = 1e-4  # far more than a matrix product loses, as a share of its terms


def knn(training: Training, test: np.ndarray, k: int = 10) -> np.ndarray:
    """A vote of the nearest training trials. Of equally near trials, the earlier counts.

    Parameters
    ----------
    training : Training
    test : array [window, test, feature]
    k : int
        How many trials vote.

    Returns
    -------
    array [window, permutation, class, test]
        Each class's share of the votes.
    """
    k = min(k, training.size)
    votes = np.zeros((len(test), len(training.labels), training.classes, test.shape[1]), np.float32)
    features, rows = np.ascontiguousarray(training.block.features), training.split.train
    test, mean, gain = np.require(test, requirements=["C", "W"]), training.mean, training.gain
    unknown = training.centred(test)
    squares, unknown = dot(unknown, unknown), np.dstack([unknown, np.ones_like(unknown[..., :1])])
    for part in chunks(len(test), _DISTANCES_PER_CHUNK // (training.size * test.shape[1])):
        closeness = unknown[part] @ _known(features[part], rows, mean[part], gain[part]).mT
        unscaled = features[part], rows, test[part], gain[part]
        _vote(closeness, squares[part], *unscaled, training.labels, k, votes[part])
    return training.unless_constant(votes / k)


@kernel
def _known(features: np.ndarray, rows: np.ndarray, mean: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The scaled training trials, each followed by −½ of its squared length, in one pass over memory."""
    windows, _, width = features.shape
    known = np.empty((windows, len(rows), width + 1), features.dtype)
    for window in range(windows):
        shift, factor = mean[window, 0].copy(), gain[window, 0].copy()
        for trial in range(len(rows)):
            row, square = index(rows[trial]), features.dtype.type(0)
            for column in range(width):
                value = (features[window, row, column] - shift[column]) * factor[column]
                known[window, trial, column] = value
                square += value * value
            known[window, trial, width] = -square / 2
    return known


@numba.njit(nogil=True, cache=True, fastmath={"reassoc"})
def _vote(
    closeness: np.ndarray,
    squares: np.ndarray,
    features: np.ndarray,
    rows: np.ndarray,
    test: np.ndarray,
    gain: np.ndarray,
    labels: np.ndarray,
    k: int,
    votes: np.ndarray,
) -> None:
    """Add the neighbours' votes. Near ties for the last place are settled by exact distances."""
    nearest, values = np.zeros(k + 1, np.int64), np.empty(k + 1, closeness.dtype)
    lanes = np.empty(_VECTOR * -(-5 * k // (2 * _VECTOR)), closeness.dtype)
    for window in range(closeness.shape[0]):
        for asked in range(closeness.shape[1]):
            row = closeness[window, asked]
            _highest(row, _lower_bound(row, k + 1, lanes), values, nearest)
            doubtful = values[k - 1] - _ROUNDING * (squares[window, asked, 0] + abs(values[k - 1]))
            if values[k] >= doubtful:
                for trial in range(len(row)):
                    distance = np.inf
                    if row[trial] >= doubtful:
                        distance, known = 0.0, features[window, rows[trial]]
                        for feature in range(features.shape[2]):
                            gap = np.float64(known[feature]) - test[window, asked, feature]
                            distance += (gap * gain[window, 0, feature]) ** 2
                    row[trial] = -np.float32(distance)  # the order of the terms cannot show in these digits
                _highest(row, row.dtype.type(-np.inf), values, nearest)
            for permutation in range(len(labels)):
                for place in range(k):
                    votes[window, permutation, labels[permutation, nearest[place]], asked] += 1


@numba.njit(nogil=True, cache=True)
def _lower_bound(row: np.ndarray, count: int, lanes: np.ndarray) -> float:
    """A value that `count` of `row` reach, and few more. It spares `_highest` most of its insertions.

    The row is dealt into `lanes`, whose maxima take a vectorised pass; the bound is the `count`-th highest.
    """
    bound, width = row.dtype.type(-np.inf), len(lanes)
    if len(row) < 2 * width:
        return bound
    lanes[:] = bound
    for first in range(0, len(row) - width + 1, width):
        for lane in range(width):
            value = row[index(first + lane)]
            lanes[lane] = value if value > lanes[lane] else lanes[lane]
    for value in lanes:
        reached = np.int32(0)
        for lane in range(width):
            reached = np.int32(reached + (lanes[lane] >= value))
        bound = max(bound, value if reached >= count else bound)
    return bound


@numba.njit(nogil=True, cache=True)
def _highest(row: np.ndarray, least: float, values: np.ndarray, places: np.ndarray) -> None:
    """Fill `values` with the highest of `row`, falling, and `places` with where they are.

    None of them is below `least`.
    """
    last = len(values) - 1
    for place in range(len(values)):
        values[place] = -np.inf
    for trial in range(len(row)):
        if row[trial] >= least and row[trial] > values[last]:
            place = last
            while place and values[place - 1] < row[trial]:
                values[place], places[place] = values[place - 1], places[place - 1]
                place -= 1
            values[place], places[place] = row[trial], trial
