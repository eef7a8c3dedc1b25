"""A layered network that learns to tell stimuli apart near one of them, by minimising

    E = −½·σ²·I + ½·λ·‖ΔW‖²,   where σ²·I = ‖∂output/∂stimulus‖² at the trained stimulus.

Weights are [layer, to, from]. Rates are in units of a typical peak rate.
"""

from dataclasses import dataclass

import numpy as np

from ...work import checkpoint
from .stimuli import difference

_MOST_CHANGE = 30  # a ‖ΔW‖ past this counts as divergence; the first weights have a gain of 1
_MOST_STEPS = 2000
_TOLERANCE = 1e-5  # of the gradient, as a share of its first value


@dataclass(frozen=True)
class Learnt:
    change: np.ndarray  # ΔW
    steps: int


def local_weights(peaks: np.ndarray, reach: float, depth: int, period: float = 0) -> np.ndarray:
    """Make the initial weights, with which each unit averages the units below it that peak nearby.

    Parameters
    ----------
    peaks : array [unit]
        Each unit's preferred position on the stimulus axis.
    reach : float
        The width of the Gaussian average, on that axis.
    depth : int
        The number of layers.
    period : float
        The length of the axis if it is a circle.

    Returns
    -------
    array [layer, to, from]
        Each layer's largest singular value is 1, so it amplifies no pattern.
    """
    weights = np.exp(-((difference(peaks[:, None], peaks, period) / reach) ** 2))
    weights /= weights.sum(axis=1, keepdims=True)
    return np.tile(weights / np.linalg.norm(weights, 2), (depth, 1, 1))


def _transfer(drive: np.ndarray, linear: bool) -> tuple[np.ndarray, np.ndarray | float, np.ndarray | float]:
    """The rate with its first two derivatives. The sigmoid meets the linear unit at half the peak rate."""
    if linear:
        return drive, 1.0, 0.0
    tanh = np.tanh(2 * drive - 1)
    return (1 + tanh) / 2, 1 - tanh**2, -4 * tanh * (1 - tanh**2)


def respond(
    weights: np.ndarray, rates: np.ndarray, slopes: np.ndarray, linear: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Pass the input's rates and slopes through the layers.

    Parameters
    ----------
    weights : array [layer, to, from]
    rates, slopes : array [unit] or [unit, stimulus]
        The input's rates, and their derivatives by the stimulus.
    linear : bool
        Whether the units are linear, or sigmoid.

    Returns
    -------
    rates, slopes : array
        Those of the last layer, shaped like the input's.
    """
    for layer in weights:
        rates, gain, _ = _transfer(layer @ rates, linear)
        slopes = gain * (layer @ slopes)
    return rates, slopes


@dataclass(frozen=True, eq=False)
class Task:
    """`rates` and `slopes` are the input's, at the trained stimulus."""

    weights: np.ndarray
    rates: np.ndarray
    slopes: np.ndarray
    linear: bool

    def cost(self, change: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        """E and its gradient. A weight acts through the slope that it passes on, and through the gain."""
        weights, passed = self.weights + change, []
        signal = np.array([self.rates, self.slopes])
        for layer in weights:
            drive, drive_slope = signal @ layer.T
            rates, gain, bend = _transfer(drive, self.linear)
            passed.append((signal, gain, bend * drive_slope))
            signal = np.array([rates, gain * drive_slope])
        cost = (penalty * np.vdot(change, change) - signal[1] @ signal[1]) / 2
        gradient, by_rate, by_slope = penalty * change, np.zeros(len(signal[1])), -signal[1]
        for index, (below, gain, bending) in reversed(list(enumerate(passed))):
            by_drive = np.array([by_rate * gain + by_slope * bending, by_slope * gain])
            gradient[index] += by_drive.T @ below
            by_rate, by_slope = by_drive @ weights[index]
        return float(cost), gradient

    @property
    def has_closed_form(self) -> bool:
        return self.linear and len(self.weights) == 1

    def learn(self, penalty: float) -> Learnt | None:
        """Minimise E: in closed form for one linear layer, and otherwise by gradient descent.

        Parameters
        ----------
        penalty : float
            λ, the cost of changing the weights.

        Returns
        -------
        Learnt or None
            None if learning diverges, or has not settled by the last step.
        """
        if not self.has_closed_form:
            return self.descend(penalty)
        if (margin := penalty - self.slopes @ self.slopes) <= 1e-9 * penalty:
            return None
        return Learnt(np.outer(self.weights[0] @ self.slopes, self.slopes)[None] / margin, 0)

    def descend(self, penalty: float) -> Learnt | None:
        """Gradient descent from ΔW = 0. Its steps are kept short, so that it cannot skip a local minimum."""
        change, rate = np.zeros_like(self.weights), 1 / penalty
        cost, gradient = self.cost(change, penalty)
        enough, recent = _TOLERANCE * np.linalg.norm(gradient), [cost]
        for step in range(_MOST_STEPS):
            checkpoint()
            length, size = float(np.linalg.norm(gradient)), float(np.linalg.norm(change))
            if size > _MOST_CHANGE:
                return None
            if length <= enough:
                return Learnt(change, step)
            rate = min(rate, 0.05 * max(1, size) / length)
            moved = change - rate * gradient
            cost, next_gradient = self.cost(moved, penalty)
            # Barzilai and Borwein's rate crosses narrow valleys only if the cost may rise for a step or two.
            if cost > max(recent[-10:]):
                rate /= 3
                continue
            bend = float(np.vdot(gradient, gradient - next_gradient))
            rate *= length**2 / bend if bend > 0 else 4
            change, gradient = moved, next_gradient
            recent.append(cost)
        return None
