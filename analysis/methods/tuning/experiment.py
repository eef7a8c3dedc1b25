"""The sizes, steps and stimuli at which observers of a population are simulated."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...errors import InputError
from . import readouts
from .cells import Cells
from .fisher import poisson_fisher, threshold

TESTS, TRAINING = 200, 100  # trials of each stimulus, for each population
_SIZE_FACTORS = 2.0 ** np.arange(-4, 3)
_STEP_FACTORS = np.array([0.25, 0.5, 1, 1.5, 2])
_ESTIMATED_STIMULI, _ESTIMATED_ANGLES, _GRID_POINTS = 13, 12, 161


@dataclass(frozen=True, eq=False)
class Experiment:
    """What is simulated for each population, the same in every group. Stimuli are positions on the axis."""

    stimuli: np.ndarray
    period: float
    window_s: float
    position: float
    size: int
    sizes: np.ndarray
    step: float
    steps: np.ndarray

    @classmethod
    def around(
        cls, position: float, groups: list[Cells], window_s: float, size: int, step: float | None
    ) -> Self:
        """Plan the simulations around one stimulus.

        Parameters
        ----------
        position : float
            Where on the axis stimuli are discriminated.
        groups : list of Cells
            The cells of each group.
        window_s : float
            The length of the window in which spikes are counted.
        size : int
            The usual number of cells. Others are tried around it.
        step : float or None
            The usual distance between two stimuli. None picks one that gives the median group a d′ near 2.

        Returns
        -------
        Experiment
        """
        stimuli, period = groups[0].stimuli, groups[0].period
        widest = period / 2 or 2 * float(np.abs(stimuli[[0, -1]] - position).min())
        if not widest:
            raise InputError(
                "stimulus: it is at an end of the tested range, with no room for a step. Move it in."
            )
        if step is not None and step > widest:
            limit = "past half the circle" if period else "outside the tested range"
            raise InputError(f"step: {step:g} reaches {limit}. Keep it below {widest:.3g}.")
        typical = np.median(
            [poisson_fisher(cells, np.array([position]), window_s).mean() for cells in groups]
        )
        step = step or float(f"{min(float(2 * threshold(size * typical)), widest / 2.2):.2g}")
        sizes = np.unique(np.ceil(size * _SIZE_FACTORS)).astype(int)
        steps = step * _STEP_FACTORS
        return cls(stimuli, period, window_s, position, size, sizes, step, steps[steps <= widest])

    @cached_property
    def spread(self) -> np.ndarray:
        """Stimuli to estimate. A line's ends are left out, as an estimate there errs to one side only."""
        if self.period:
            return self.position + np.linspace(0, self.period, _ESTIMATED_ANGLES, endpoint=False)
        return np.quantile(self.stimuli, np.linspace(0, 1, _ESTIMATED_STIMULI + 2)[1:-1])

    @property
    def discriminated(self) -> tuple[np.ndarray, np.ndarray]:
        """The size and step of each point: all sizes first, then all steps."""
        return self._after_sizes(self.step, self.steps)

    @property
    def estimated(self) -> tuple[np.ndarray, np.ndarray]:
        """The size and stimulus of each point: all sizes first, then all stimuli."""
        return self._after_sizes(self.position, self.spread)

    def _after_sizes(self, usual: float, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[self.sizes, [self.size] * len(others)], np.r_[[usual] * len(self.sizes), others]

    def simulate(self, task: tuple[Cells, np.random.Generator]) -> dict[str, np.ndarray]:
        """Errors [readout, point] of one population. A smaller size uses its first cells."""
        cells, rng = task
        grid = cells.grid(_GRID_POINTS)
        grid_counts = cells.rates_hz(grid) * self.window_s

        def discriminate(step: float, sizes: list[int]) -> np.ndarray:
            counts = cells.rates_hz(self.position + np.array([-step, step]) / 2) * self.window_s
            return readouts.discrimination_errors(counts[: sizes[-1]].T, sizes, TESTS, TRAINING, rng)

        def estimate(x: np.ndarray, size: int) -> np.ndarray:
            counts = cells.rates_hz(x)[:size] * self.window_s
            return readouts.estimation_errors(
                grid, grid_counts[:size], x, counts, TESTS // 2, rng, self.period
            )

        by_size = discriminate(self.step, self.sizes.tolist())
        usual = by_size[:, self.sizes == self.size]
        by_step = [usual if step == self.step else discriminate(step, [self.size]) for step in self.steps]
        estimates = [estimate(np.array([self.position]), size) for size in self.sizes]
        return {
            "discrimination": np.hstack([by_size, *by_step]),
            "estimation": np.hstack([*estimates, estimate(self.spread, self.size)]),
        }
