"""PottsICA: relative gradient steps on the entropies of soft histograms, which harden by annealing.

`signals` are [set, unit, sample], each of mean 0 and variance 1. A demixing matrix's rows are scaled so that
its sources have variance 1 too, which makes every histogram's bins a third of a standard deviation wide.
"""

from dataclasses import dataclass
from functools import cache

import numba
import numpy as np

BIN_CENTRES = (np.arange(24) + 0.5) / 3 - 4
BETAS = (1.0, 2.2, 4.6, 10.0)
# Memberships are tabulated, and interpolated between these points: far cheaper than a softmax a sample.
_REACH, _POINTS_PER_UNIT = 5, 16
_MOST_STEPS = 500  # at each β
_LONGEST_STEP, _SHORTEST_STEP, _FLAT_GRADIENT = 0.3, 1e-4, 1e-3


@dataclass(frozen=True)
class Demixing:
    matrices: np.ndarray  # [set, source, unit]
    steps: np.ndarray  # [set]
    converged: np.ndarray  # bool [set]


def potts_ica(signals: np.ndarray) -> Demixing:
    """Find the demixing matrices that minimise the mutual information between the sources.

    Parameters
    ----------
    signals : array [set, unit, sample]
        Each of mean 0 and variance 1. Every set is demixed on its own.

    Returns
    -------
    Demixing

    References
    ----------
    Wu and Chiu (2001), Independent component analysis using Potts models, IEEE Transactions on Neural
    Networks.
    """
    matrices, steps = _identities(signals), np.zeros(len(signals), np.int64)
    for beta in BETAS:
        costs, taken = _run(signals, matrices, beta, _MOST_STEPS)
        steps += taken
    # Annealing can end in a minimum that is worse than no demixing at all.
    if (is_worse := costs > _run(signals, _identities(signals), BETAS[-1], 0)[0]).any():
        restarted = _identities(signals[is_worse])
        taken[is_worse] = _run(signals[is_worse], restarted, BETAS[-1], _MOST_STEPS)[1]
        matrices[is_worse] = restarted
        steps[is_worse] += taken[is_worse]
    return Demixing(matrices, steps, taken < _MOST_STEPS)


def dependency_removed(signals: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """[set]: Σ H(signal) + ln|det W| − Σ H(source) in nats, for any matrices W."""
    before, after = (_run(signals, each, BETAS[-1], 0)[0] for each in (_identities(signals), matrices.copy()))
    return np.asarray(before - after)


def _identities(signals: np.ndarray) -> np.ndarray:
    return np.tile(np.eye(signals.shape[1]), (len(signals), 1, 1))


@cache
def _memberships(beta: float) -> np.ndarray:
    """[point, bin]."""
    points = np.linspace(-_REACH, _REACH, 2 * _REACH * _POINTS_PER_UNIT + 1)
    weights = np.exp(-np.minimum(beta * (points[:, None] - BIN_CENTRES) ** 2, 60))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _run(signals: np.ndarray, matrices: np.ndarray, beta: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Improves `matrices` in place. Returns each set's cost and number of steps."""
    costs, steps = np.empty(len(signals)), np.zeros(len(signals), np.int64)
    _descend(np.ascontiguousarray(signals), matrices, _memberships(beta), most, costs, steps)
    return costs, steps


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _descend(
    signals: np.ndarray,
    matrices: np.ndarray,
    table: np.ndarray,
    most: int,
    costs: np.ndarray,
    steps: np.ndarray,
) -> None:
    """W ← (I − rate·G)·W, at Barzilai and Borwein's rate, cut back until the cost falls."""
    sets, units, samples = signals.shape
    sources, trial = np.empty((units, samples)), np.empty((units, units))
    gradient, next_gradient = np.empty((units, units)), np.empty((units, units))
    for index in range(sets):
        matrix, rate = matrices[index], 0.5
        costs[index] = _cost(signals[index], matrix, table, sources, gradient)
        while steps[index] < most:
            squared = 0.0
            for value in gradient.flat:
                squared += value**2
            length = np.sqrt(squared)
            rate = min(rate, _LONGEST_STEP / length)
            if not (length > _FLAT_GRADIENT and rate * length > _SHORTEST_STEP):
                break
            for row, column in np.ndindex(units, units):
                trial[row, column] = matrix[row, column]
                for other in range(units):
                    trial[row, column] -= rate * gradient[row, other] * matrix[other, column]
            steps[index] += 1
            cost = _cost(signals[index], trial, table, sources, next_gradient)
            if not cost < costs[index]:
                rate /= 3
                continue
            costs[index], bend = cost, 0.0
            for row, column in np.ndindex(units, units):
                bend += float(gradient[row, column] * (gradient[row, column] - next_gradient[row, column]))
                matrix[row, column], gradient[row, column] = trial[row, column], next_gradient[row, column]
            rate *= squared / bend if bend > 0 else 4.0


@numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _cost(
    signals: np.ndarray, matrix: np.ndarray, table: np.ndarray, sources: np.ndarray, gradient: np.ndarray
) -> float:
    """Σ H(source) − ln|det W|, less the bins' fixed width. Rescales W's rows, and fills in `gradient`."""
    (units, samples), (points, bins) = signals.shape, table.shape
    for row in range(units):
        power = 0.0
        sources[row] = 0.0
        for column in range(units):
            weight = matrix[row, column]
            for sample in range(samples):
                sources[row, sample] += weight * signals[column, sample]
        for sample in range(samples):
            power += sources[row, sample] ** 2
        scale = np.sqrt(samples / power)
        for sample in range(samples):
            sources[row, sample] *= scale
        for column in range(units):
            matrix[row, column] *= scale

    cost = -np.log(abs(np.linalg.det(matrix)))
    on_points, marginal, scores = np.empty(points), np.empty(bins), np.empty(samples)
    for row in range(units):
        on_points[:] = 0.0
        for sample in range(samples):
            point, beyond = _place(sources[row, sample])
            on_points[point] += 1 - beyond
            on_points[point + 1] += beyond
        marginal[:] = 0.0
        for point in range(points):
            share = on_points[point] / samples
            for position in range(bins):
                marginal[position] += share * table[point, position]
        for position in range(bins):
            surprise = -np.log(marginal[position])
            cost += marginal[position] * surprise
            marginal[position] = surprise
        # The entropy's derivative by a sample is the slope of the surprise expected at its value.
        for point in range(points):
            expected = 0.0
            for position in range(bins):
                expected += table[point, position] * marginal[position]
            on_points[point] = expected
        own = 0.0
        for sample in range(samples):
            point, _ = _place(sources[row, sample])
            inside = abs(sources[row, sample]) < _REACH
            scores[sample] = inside * (on_points[point + 1] - on_points[point]) * _POINTS_PER_UNIT
            own += scores[sample] * sources[row, sample]
        rescaling = 1 - own / samples
        for column in range(units):
            total = 0.0
            for sample in range(samples):
                total += (scores[sample] + rescaling * sources[row, sample]) * sources[column, sample]
            gradient[row, column] = total / samples if column != row else 0.0
    return float(cost)


@numba.njit(nogil=True, cache=True)
def _place(value: float) -> tuple[int, float]:
    """The tabulated point at or below a value, and how far it is on to the next."""
    position = (max(-_REACH, min(_REACH - 1e-9, value)) + _REACH) * _POINTS_PER_UNIT
    return int(position), position - int(position)
