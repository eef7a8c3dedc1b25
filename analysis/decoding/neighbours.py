"""k nearest neighbours. They are found once, and vote under every labelling."""

import numba
import numpy as np

from spikelens.analysis.decoding.closed_form import dot
from spikelens.analysis.decoding.training import Training
from spikelens.analysis.work import chunks

_DISTANCES_PER_CHUNK = 200_000


def knn(training: Training, test: np.ndarray, k: int = 10) -> np.ndarray:
    """Each class's share of a plain vote. Of equally near trials, the earlier counts."""
    k = min(k, training.size)
    votes = np.zeros((len(test), len(training.labels), training.classes, test.shape[1]), np.float32)
    train, test = training.centred(training.features), training.centred(test)
    for cells in chunks(len(test), _DISTANCES_PER_CHUNK // (training.size * test.shape[1])):
        closeness = test[cells] @ train[cells].mT
        closeness -= 0.5 * dot(train[cells], train[cells]).mT
        _vote(closeness.astype(np.float32, copy=False), training.labels, k, votes[cells])
    return training.unless_constant(votes / k)


@numba.njit(nogil=True, cache=True)
def _vote(closeness: np.ndarray, labels: np.ndarray, k: int, votes: np.ndarray) -> None:
    nearest, values = np.zeros(k, np.int64), np.empty(k, np.float32)
    for cell in range(closeness.shape[0]):
        for test in range(closeness.shape[1]):
            for place in range(k):
                values[place] = -np.inf
            row = closeness[cell, test]
            for trial in range(len(row)):
                if row[trial] > values[k - 1]:
                    place = k - 1
                    while place and values[place - 1] < row[trial]:
                        values[place], nearest[place] = values[place - 1], nearest[place - 1]
                        place -= 1
                    values[place], nearest[place] = row[trial], trial
            for labelling in range(len(labels)):
                for neighbour in nearest:
                    votes[cell, labelling, labels[labelling, neighbour], test] += 1
