"""Populations of Poisson cells with smooth tuning curves, and new ones like them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from spikelens.analysis.models.tuning.components import Components
from spikelens.analysis.models.tuning.gaussian import gaussian, gaussian_slope


def sample_like(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """New rows with each column's distribution and the columns' rank correlations (a Gaussian copula)."""
    from scipy.special import ndtr, ndtri

    shares = (np.arange(len(rows)) + 0.5) / len(rows)
    # Ties are broken at random, or the order of the rows would pass for a correlation.
    ranks = np.lexsort((rng.random(rows.shape), rows), axis=0).argsort(axis=0)
    normal = ndtri(shares)[ranks]
    root = np.linalg.qr(normal / np.linalg.norm(ndtri(shares)), mode="r")  # rootᵀ·root is their correlation
    drawn = ndtr(rng.standard_normal((count, len(root))) @ root)
    for column, values in enumerate(np.sort(rows, axis=0).T):
        drawn[:, column] = np.interp(drawn[:, column], shares, values)
    return drawn


@dataclass(frozen=True, eq=False)
class Cells(ABC):
    parameters: np.ndarray  # [cell, parameter]
    stimuli: np.ndarray  # the tested positions on the stimulus axis
    # A curve that dips below this is raised to it: near 0 Hz, a Poisson cell's information has no bound.
    floor_hz: float

    @abstractmethod
    def _curves(self, x: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def slopes(self, x: np.ndarray) -> np.ndarray:
        """[cell, x], in Hz per unit of the axis."""

    def __len__(self) -> int:
        return len(self.parameters)

    def __getitem__(self, cells: np.ndarray) -> Self:
        return replace(self, parameters=self.parameters[cells])

    def grid(self, points: int) -> np.ndarray:
        """Positions all over the tested range, denser where the stimuli are."""
        count = len(self.stimuli)
        return np.interp(np.linspace(0, count - 1, points), np.arange(count), self.stimuli)

    @cached_property
    def _lift_hz(self) -> np.ndarray:
        lowest = self._curves(self.grid(8 * len(self.stimuli) - 7)).min(axis=1, keepdims=True)
        return np.asarray(np.maximum(self.floor_hz - lowest, 0))

    def rates_hz(self, x: np.ndarray) -> np.ndarray:
        """[cell, x]."""
        return np.asarray(np.maximum(self._curves(x) + self._lift_hz, self.floor_hz))

    def sample(self, count: int, rng: np.random.Generator) -> Self:
        return replace(self, parameters=sample_like(self.parameters, count, rng))


class GaussianCells(Cells):
    """The parameters are amplitude, peak, width and baseline."""

    def _curves(self, x: np.ndarray) -> np.ndarray:
        return gaussian(self.parameters, x)

    def slopes(self, x: np.ndarray) -> np.ndarray:
        return gaussian_slope(self.parameters, x)


@dataclass(frozen=True, eq=False)
class ComponentCells(Cells):
    """The parameters are scores on the components, which natural cubic splines join between stimuli."""

    components: Components

    def _spline(self, x: np.ndarray, derivative: int) -> np.ndarray:
        from scipy.interpolate import CubicSpline

        basis = np.vstack([self.components.mean, self.components.shapes])
        smooth = CubicSpline(self.stimuli, basis, axis=1, bc_type="natural")(x, derivative)
        return np.asarray(smooth[0] + self.parameters @ smooth[1:])

    def _curves(self, x: np.ndarray) -> np.ndarray:
        return self._spline(x, 0)

    def slopes(self, x: np.ndarray) -> np.ndarray:
        return self._spline(x, 1)
