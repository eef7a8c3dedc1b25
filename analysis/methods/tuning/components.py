"""Principal components of tuning curves, as many as predict held-out trials best."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Components:
    """The principal components of a population's tuning curves."""

    mean: np.ndarray  # [stimulus]
    shapes: np.ndarray  # [component, stimulus], the kept ones
    variance_shares: np.ndarray  # [component], of all
    # Mean squared errors with 0, 1, 2... components, against the trials left out and those used.
    held_out_error: np.ndarray
    training_error: np.ndarray

    def scores(self, curves: np.ndarray) -> np.ndarray:
        """[unit, component], from `curves[unit, stimulus]`."""
        return np.asarray((curves - self.mean) @ self.shapes.T)

    def curves(self, scores: np.ndarray) -> np.ndarray:
        """[unit, stimulus], rebuilt from `scores[unit, component]`."""
        return np.asarray(self.mean + scores @ self.shapes)

    def refitted(self, curves: np.ndarray) -> Self:
        """As many components, of other `curves[unit, stimulus]`."""
        mean, _, shapes = _decompose(curves)
        return replace(self, mean=mean, shapes=shapes[: len(self.shapes)])

    def in_order(self, stimuli: np.ndarray) -> Self:
        """With the stimuli rearranged by these indices."""
        return replace(self, mean=self.mean[stimuli], shapes=self.shapes[:, stimuli])


def _decompose(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, scores [unit, component], and shapes, each with the sign that makes its extreme positive."""
    mean = curves.mean(axis=0)
    centred = curves - mean
    shapes = np.linalg.eigh(centred.T @ centred)[1].T[::-1][: len(curves) - 1].copy()
    shapes *= np.sign(np.take_along_axis(shapes, np.abs(shapes).argmax(axis=1)[:, None], 1))
    return mean, centred @ shapes.T, shapes


def fit_components(sums: np.ndarray, trials: np.ndarray, count: int | None = None) -> Components:
    """Find the principal components of tuning curves, and cross-validate their number.

    Parameters
    ----------
    sums, trials : array [fold, unit, stimulus]
        Summed rates, and numbers of trials. Each unit needs each stimulus in two folds or more.
    count : int, optional
        How many components to keep. By default, the number with the least error on held-out folds.

    Returns
    -------
    Components
    """
    total, every = sums.sum(axis=0), trials.sum(axis=0)
    mean, scores, shapes = _decompose(total / every)
    errors = np.zeros((2, len(shapes) + 1))
    for held_sum, held in zip(sums, trials, strict=True):
        if not held.any():
            continue
        own_mean, own_scores, own_shapes = _decompose((total - held_sum) / (every - held))
        errors[1, :-1] += np.cumsum(own_scores.var(axis=0)[::-1])[::-1] * held.mean() / len(mean)
        residuals = held_sum / np.maximum(held, 1) - own_mean
        for kept in range(len(shapes) + 1):
            if kept:
                residuals -= own_scores[:, [kept - 1]] @ own_shapes[[kept - 1]]
            errors[0, kept] += np.vdot(residuals * held, residuals) / held.size
    errors /= every.mean()
    variances = scores.var(axis=0)
    kept = int(errors[0].argmin()) if count is None else count
    return Components(mean, shapes[:kept], variances / (variances.sum() or 1), *errors)
