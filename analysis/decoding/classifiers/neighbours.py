"""k nearest neighbours. They are found once, and vote under every permutation of the labels."""

import numba
import numpy as np
from numba.extending import register_jitable

from ...work import chunks
from ..kernels import index, kernel
from ..training import Training
from .closed_form import dot

_DISTANCES_PER_CHUNK = 200_000
_GROUP = 8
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
        closeness = _known(features[part], rows, mean[part], gain[part]) @ unknown[part].mT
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
    """Add the neighbours' votes, from `closeness` [window, trial, test].

    Near ties for the last place are settled by exact distances.
    """
    (windows, trials, tests), real = closeness.shape, closeness.dtype
    tops, highest = np.empty((-(-trials // _GROUP), tests), real), np.empty((k + 1, tests), real)
    groups, candidates = np.empty(len(tops), np.uint64), np.empty(trials, np.uint64)
    near, values, nearest = np.empty(trials, real), np.empty(k + 1, real), np.zeros(k + 1, np.uint64)
    for window in range(windows):
        own = closeness[window]
        _group_maxima(own, tops, highest)
        for asked in range(tests):
            square = squares[window, asked, 0]
            least = _less_rounding(highest[k - 1, asked], square)
            count = _reaching(own, tops, asked, least, groups, candidates, near)
            if count > k:
                _highest(near, count, values, nearest)
                doubtful = _less_rounding(values[k - 1], square)
                if values[k] >= doubtful:
                    trained, unknown, factor = features[window], test[window, asked], gain[window, 0]
                    for place in range(count):
                        known, is_near = trained[rows[candidates[place]]], near[place] >= doubtful
                        near[place] = -_distance(known, unknown, factor) if is_near else -np.inf
                    _highest(near, count, values, nearest)
            for place in range(min(k, count)):
                trial = candidates[nearest[place] if count > k else index(place)]
                for permutation in range(len(labels)):
                    votes[window, permutation, labels[permutation, trial], asked] += 1


@register_jitable(inline="always")
def _distance(known: np.ndarray, unknown: np.ndarray, gain: np.ndarray) -> np.float32:
    """Squared, and rounded to digits in which the order of the terms cannot show."""
    total = 0.0
    for feature in range(len(known)):
        total += ((np.float64(known[feature]) - unknown[feature]) * gain[feature]) ** 2
    return np.float32(total)


@numba.njit(nogil=True, cache=True)
def _reaching(
    closeness: np.ndarray,
    tops: np.ndarray,
    asked: int,
    least: float,
    groups: np.ndarray,
    candidates: np.ndarray,
    near: np.ndarray,
) -> int:
    """Count the trials that reach `least`; list them in `candidates`, and their closeness in `near`.

    Only the `groups` whose maximum reaches it are searched. Neither loop has a branch to mispredict.
    """
    reaching = count = 0
    for group in range(len(tops)):
        groups[index(reaching)] = group
        reaching += tops[group, index(asked)] >= least
    for place in range(reaching):
        first = groups[place] * index(_GROUP)
        for trial in range(first, min(first + index(_GROUP), index(len(closeness)))):
            candidates[index(count)], near[index(count)] = trial, closeness[trial, index(asked)]
            count += closeness[trial, index(asked)] >= least
    return count


@register_jitable
def _less_rounding(closeness: float, square: float) -> float:
    return closeness - _ROUNDING * (square + abs(closeness))


@numba.njit(nogil=True, cache=True)
def _group_maxima(closeness: np.ndarray, tops: np.ndarray, highest: np.ndarray) -> None:
    """Fill `tops` with the maximum of each group of trials, and `highest` with the highest of those, falling.

    The k-th is reached by k trials and few more, so only those need sorting. Loops run over the test trials,
    and are vectorised. The last row of `highest` is scratch.
    """
    (trials, tests), last = closeness.shape, len(highest) - 1
    highest[:] = -np.inf
    for group in range(len(tops)):
        first = group * _GROUP
        for asked in range(tests):
            top = closeness[index(first), asked]
            for member in range(1, _GROUP):
                value = closeness[index(min(first + member, trials - 1)), asked]
                top = value if value > top else top
            tops[group, asked] = highest[last, asked] = top
        for place in range(last):
            for asked in range(tests):
                held, value = highest[place, asked], highest[last, asked]
                highest[place, asked] = value if value > held else held
                highest[last, asked] = held if value > held else value


@numba.njit(nogil=True, cache=True)
def _highest(near: np.ndarray, count: int, values: np.ndarray, places: np.ndarray) -> None:
    """Fill `values` with the highest of `near[:count]`, falling, and `places` with where they are."""
    last = len(values) - 1
    for place in range(len(values)):
        values[place] = -np.inf
    for candidate in range(count):
        if near[candidate] > values[last]:
            place = last
            while place and values[place - 1] < near[candidate]:
                values[place], places[place] = values[place - 1], places[place - 1]
                place -= 1
            values[place], places[place] = near[candidate], candidate
