"""k nearest neighbours. They are found once, and vote under every permutation of the labels."""

import numba
import numpy as np

from ...work import chunks
from ..training import Training
from .closed_form import dot

_DISTANCES_PER_CHUNK = 200_000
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
    train, test = training.features, np.require(test, requirements=["C", "W"])
    known, unknown, gain = training.centred(train), training.centred(test), training.gain
    for windows in chunks(len(test), _DISTANCES_PER_CHUNK // (training.size * test.shape[1])):
        closeness = unknown[windows] @ known[windows].mT
        closeness -= 0.5 * dot(known[windows], known[windows]).mT
        squares = dot(unknown[windows], unknown[windows])
        _vote(
            closeness,
            squares,
            train[windows],
            test[windows],
            gain[windows],
            training.labels,
            k,
            votes[windows],
        )
    return training.unless_constant(votes / k)


@numba.njit(nogil=True, cache=True, fastmath={"reassoc"})
def _vote(
    closeness: np.ndarray,
    squares: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    gain: np.ndarray,
    labels: np.ndarray,
    k: int,
    votes: np.ndarray,
) -> None:
    """Add the neighbours' votes. Near ties for the last place are settled by exact distances."""
    nearest, values = np.zeros(k + 1, np.int64), np.empty(k + 1, closeness.dtype)
    for window in range(closeness.shape[0]):
        for asked in range(closeness.shape[1]):
            row = closeness[window, asked]
            _highest(row, values, nearest)
            doubtful = values[k - 1] - _ROUNDING * (squares[window, asked, 0] + abs(values[k - 1]))
            if values[k] >= doubtful:
                for trial in range(len(row)):
                    distance = np.inf
                    if row[trial] >= doubtful:
                        distance = 0.0
                        for feature in range(train.shape[2]):
                            gap = np.float64(train[window, trial, feature]) - test[window, asked, feature]
                            distance += (gap * gain[window, 0, feature]) ** 2
                    row[trial] = -np.float32(distance)  # the order of the terms cannot show in these digits
                _highest(row, values, nearest)
            for permutation in range(len(labels)):
                for place in range(k):
                    votes[window, permutation, labels[permutation, nearest[place]], asked] += 1


@numba.njit(nogil=True, cache=True)
def _highest(row: np.ndarray, values: np.ndarray, places: np.ndarray) -> None:
    """Fill `values` with the highest of `row`, falling, and `places` with where they are."""
    last = len(values) - 1
    for place in range(len(values)):
        values[place] = -np.inf
    for trial in range(len(row)):
        if row[trial] > values[last]:
            place = last
            while place and values[place - 1] < row[trial]:
                values[place], places[place] = values[place - 1], places[place - 1]
                place -= 1
            values[place], places[place] = row[trial], trial
