"""Demixing one condition's curves, its surrogates, and a fixed order and sign for its sources."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...work import checkpoint
from .potts import Demixing, dependency_removed, potts_ica

Algorithm = Literal["potts", "fastica"]


@dataclass(frozen=True)
class Components:
    matrix: np.ndarray  # [source, unit], on rates in Hz; source k has the spread of unit k
    dependency_removed: float
    surrogates: np.ndarray  # [surrogate]: the dependency removed from each
    steps: int
    converged: bool


def standardised(curves: np.ndarray) -> np.ndarray:
    return np.asarray((curves - curves.mean(axis=-1, keepdims=True)) / curves.std(axis=-1, keepdims=True))


def is_flat(curves: np.ndarray) -> np.ndarray:
    return np.asarray(~(np.ptp(curves, axis=-1) > 1e-9 * np.abs(curves).max(axis=-1)))


def has_full_rank(curves: np.ndarray) -> bool:
    """Whether `curves[unit, sample]` all vary, and none is a mixture of the others."""
    if is_flat(curves).any():
        return False
    return bool(np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(curves)))[0] > 1e-8)


def demix(
    curves: np.ndarray,
    algorithm: Algorithm = "potts",
    surrogates: Iterable[np.ndarray] = (),
    guide: np.ndarray | None = None,
) -> Components:
    """Find the independent sources of some curves.

    Parameters
    ----------
    curves : array [unit, sample]
        Rates in Hz, of full rank.
    algorithm : "potts" or "fastica"
    surrogates : iterable of arrays like `curves`
        Each is demixed too, to measure the dependency that is removed by chance.
    guide : array [source, unit], optional
        Another demixing matrix. Sources take the order and sign that best match its sources and the units.

    Returns
    -------
    Components
    """
    # A surrogate that cannot be demixed counts as a tie with the data.
    sets = standardised(np.array([curves, *(each if has_full_rank(each) else curves for each in surrogates)]))
    signals = sets[0]
    found = potts_ica(sets) if algorithm == "potts" else _fast_ica(sets)
    removed = dependency_removed(sets, found.matrices)
    templates = signals if guide is None else signals + standardised(guide @ curves)
    matrix, spread = _matched(found.matrices[0], signals, templates), curves.std(axis=1)
    in_hz = spread[:, None] * matrix / spread
    return Components(in_hz, float(removed[0]), removed[1:], int(found.steps[0]), bool(found.converged[0]))


def shifted_apart(curves: np.ndarray, count: int) -> np.ndarray:
    """[surrogate, unit, sample]: the curves, circularly shifted in time against one another.

    The shifts are evenly spaced, with the data as shift 0. For unrelated curves, the data are therefore
    exchangeable with the surrogates.
    """
    units, samples = curves.shape
    shifts = np.outer(np.arange(1, count + 1), np.arange(units)) * samples // (count + 1)
    return curves[np.arange(units)[:, None], (np.arange(samples) + shifts[..., None]) % samples]


def _fast_ica(signals: np.ndarray) -> Demixing:
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    # Convergence is reported from the step count. `catch_warnings` would not be thread-safe.
    warnings.filterwarnings("ignore", "FastICA did not converge", ConvergenceWarning)
    fits = []
    for each in signals:
        checkpoint()
        fits.append(FastICA(w_init=np.eye(len(each))).fit(each.T))
    steps = np.array([fit.n_iter_ for fit in fits])
    return Demixing(np.array([fit.components_ for fit in fits]), steps, steps < fits[0].max_iter)


def _matched(matrix: np.ndarray, signals: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Reorder, sign and scale the rows, so that each source has variance 1 and best matches its template."""
    from scipy.optimize import linear_sum_assignment

    matrix = matrix / (matrix @ signals).std(axis=1, keepdims=True)
    likeness = templates @ (matrix @ signals).T
    places, order = linear_sum_assignment(np.abs(likeness), maximize=True)
    return np.asarray(np.copysign(1, likeness[places, order])[:, None] * matrix[order])
