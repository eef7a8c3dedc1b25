"""Populations of Poisson cells with smooth tuning curves, and new ones like them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from .components import Components
from .curves import curve_rates, curve_slopes

_NEIGHBOURS = 3


def sample_like(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw rows from a Gaussian copula, which keeps the columns' distributions and rank correlations.

    Parameters
    ----------
    rows : array [row, column]
        The sample to imitate.
    count : int
        How many rows to draw.
    rng : Generator

    Returns
    -------
    array [count, column]
    """
    from scipy.special import ndtr, ndtri

    shares = (np.arange(len(rows)) + 0.5) / len(rows)
    # Ties are broken at random, or the order of the rows would pass for a correlation.
    ranks = np.lexsort((rng.random(rows.shape), rows), axis=0).argsort(axis=0)
    normal = ndtri(shares)[ranks]
    # rootᵀ·root is the correlation matrix of the normal scores.
    root = np.linalg.qr(normal / (np.linalg.norm(ndtri(shares)) or 1), mode="r")
    drawn = ndtr(rng.standard_normal((count, len(root))) @ root)
    for column, values in enumerate(np.sort(rows, axis=0).T):
        drawn[:, column] = np.interp(drawn[:, column], shares, values)
    return drawn


@dataclass(frozen=True, eq=False)
class Cells(ABC):
    """Independent Poisson cells whose rates are smooth functions of the position on the stimulus axis."""

    parameters: np.ndarray  # [cell, parameter]
    stimuli: np.ndarray  # the tested positions on the stimulus axis, in rising order
    # Curves stay above this: near 0 Hz, a Poisson cell's information has no bound.
    floor_hz: float
    period: float = field(default=0.0, kw_only=True)  # 0 for a line
    contrast: float = field(default=1.0, kw_only=True)  # below 1, every curve is flattened about its mean

    @abstractmethod
    def _curves(self, x: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _slopes(self, x: np.ndarray) -> np.ndarray: ...

    def __len__(self) -> int:
        return len(self.parameters)

    def __getitem__(self, cells: np.ndarray) -> Self:
        return replace(self, parameters=self.parameters[cells])

    def grid(self, points: int) -> np.ndarray:
        """Positions all over the tested range or the circle, denser where the stimuli are."""
        count = len(self.stimuli)
        if self.period:
            places = np.linspace(0, count, count * max(1, points // count), endpoint=False)
            return np.interp(places, np.arange(count + 1), np.r_[self.stimuli, self.stimuli[0] + self.period])
        return np.interp(np.linspace(0, count - 1, points), np.arange(count), self.stimuli)

    @cached_property
    def _flattening(self) -> tuple[np.ndarray, np.ndarray]:
        """The gain and offset, both [cell, 1], that keep a curve's mean and raise its trough to the floor."""
        curves = self._curves(self.grid(8 * len(self.stimuli) - 7))
        mean, lowest = curves.mean(axis=1, keepdims=True), curves.min(axis=1, keepdims=True)
        gain = self.contrast * ((mean - self.floor_hz) / np.maximum(mean - lowest, 1e-12)).clip(0, 1)
        return gain, mean * (1 - gain)

    def rates_hz(self, x: np.ndarray) -> np.ndarray:
        """[cell, x]."""
        gain, offset = self._flattening
        return np.asarray(np.maximum(gain * self._curves(x) + offset, self.floor_hz))

    def slopes(self, x: np.ndarray) -> np.ndarray:
        """[cell, x], in Hz per unit of the axis."""
        return np.asarray(self._flattening[0] * self._slopes(x))

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Self:
        """New cells like these."""


class FittedCells(Cells):
    """Gaussian curves on a line, or von Mises curves on a circle, with the parameters of `fit_curves`."""

    def _curves(self, x: np.ndarray) -> np.ndarray:
        return curve_rates(self.parameters, x, self.period)

    def _slopes(self, x: np.ndarray) -> np.ndarray:
        return curve_slopes(self.parameters, x, self.period)

    def sample(self, count: int, rng: np.random.Generator) -> Self:
        """Bumps and dips are drawn separately, so that no bump gets a dip's high baseline."""
        is_dip = self.parameters[:, 0] < 0
        drawn_dips, drawn = rng.choice(is_dip, count), np.empty((count, self.parameters.shape[1]))
        for dips in np.unique(drawn_dips):
            drawn[drawn_dips == dips] = sample_like(
                self.parameters[is_dip == dips], np.sum(drawn_dips == dips), rng
            )
        return replace(self, parameters=drawn)


@dataclass(frozen=True, eq=False)
class ComponentCells(Cells):
    """The parameters are scores on the components, whose stimuli are joined by cubic splines."""

    components: Components

    def _spline(self, x: np.ndarray, derivative: int) -> np.ndarray:
        from scipy.interpolate import CubicSpline

        basis = np.vstack([self.components.mean, self.components.shapes])
        knots = self.stimuli
        if self.period:
            knots, basis = np.r_[knots, knots[0] + self.period], np.c_[basis, basis[:, 0]]
        smooth = CubicSpline(knots, basis, axis=1, bc_type="periodic" if self.period else "natural")(
            x, derivative
        )
        return np.asarray(smooth[0] + self.parameters @ smooth[1:])

    def _curves(self, x: np.ndarray) -> np.ndarray:
        return self._spline(x, 0)

    def _slopes(self, x: np.ndarray) -> np.ndarray:
        return self._spline(x, 1)

    def sample(self, count: int, rng: np.random.Generator) -> Self:
        """Each new cell lies between a recorded one and one of those nearest to it.

        The scores of single-peaked curves lie on a curved surface, which a copula would not keep.
        """
        from scipy.spatial import KDTree

        if not self.parameters.size:
            return self[np.zeros(count, int)]
        own = self.parameters[rng.integers(len(self), size=count)]
        nearest = KDTree(self.parameters).query(own, range(2, min(_NEIGHBOURS + 1, len(self)) + 1))[1]
        other = self.parameters[rng.permuted(nearest, axis=1)[:, 0]]
        return replace(self, parameters=own + rng.uniform(0, 0.5, (count, 1)) * (other - own))
