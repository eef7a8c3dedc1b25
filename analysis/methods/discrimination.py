"""Simulated discrimination and estimation of the stimulus, beside what Fisher information predicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from spikelens.analysis.errors import InputError
from spikelens.analysis.features.stimuli import from_axis
from spikelens.analysis.models.tuning import readouts
from spikelens.analysis.models.tuning.cells import Cells
from spikelens.analysis.models.tuning.information import (
    bootstrap_weights,
    poisson_fisher,
    threshold,
    with_interval,
)
from spikelens.analysis.requests.coding import CodingRequest, resampled_units
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import param
from spikelens.analysis.requests.result import Result
from spikelens.analysis.work import parallel_map, stage

_SIZE_FACTORS = 2.0 ** np.arange(-4, 3)
_STEP_FACTORS = np.array([0.25, 0.5, 1, 1.5, 2])
_TESTS, _TRAINING = 200, 100  # trials of each stimulus, for each population
_ESTIMATED_STIMULI, _GRID_POINTS = 13, 161


class Discrimination(CodingRequest):
    """Errors of simulated observers of the modelled cells, against population size and stimulus step."""

    analysis = "discrimination"

    size: int = param(
        64,
        "Population size",
        "The cells that an observer reads. Sizes from a sixteenth of it to four times it are tried.",
        ge=4,
        le=512,
        slider=(16, 32, 64, 128, 256),
    )
    step: float | None = param(
        None,
        "Stimulus step",
        "The distance between the two stimuli, in octaves or the label's unit as the axis is. "
        "By default one that gives d′ near 2.",
        gt=0,
        empty="auto",
    )
    cells: Literal["recorded", "synthetic"] = param(
        "recorded", "Cells", "Populations are drawn from a group's own cells, or are new ones from its model."
    )
    populations: int = param(
        10, "Populations", "How many are drawn and simulated for each group.", ge=2, le=200, place="folded"
    )

    def compute(self, context: Context) -> Result[Self]:
        with stage("Fitting tuning curves", 0, 0.1):
            population = self.fit(context)
        members, notes = population.modelled(self.model)
        groups = {name: population.cells(self.model, rows) for name, rows in members.items()}
        design = self._design(self.position(population), list(groups.values()))
        facts = {**self.coding_facts(design.position), "step": design.step}
        rng = np.random.default_rng(self.seed)
        done: list[dict[str, pd.DataFrame]] = []

        def result() -> Result[Self]:
            tables = {name: pd.concat([each[name] for each in done], ignore_index=True) for name in done[0]}
            return population.result(tables, notes, {**facts, "modelled_groups": list(groups)})

        for index, (name, cells) in enumerate(groups.items()):
            with stage("Simulating observers", *np.interp([index, index + 1], [0, len(groups)], [0.1, 1])):
                drawn = self._draw(cells, design.sizes[-1], rng)
                runs = list(
                    parallel_map(design.simulate, list(zip(drawn, rng.spawn(len(drawn)), strict=True)))
                )
            tables = self._tables(design, cells, runs, resampled_units(population, members[name], rng), rng)
            done.append({key: table.assign(group=name)[["group", *table]] for key, table in tables.items()})
            context.publish(result)
        return result()

    def _design(self, position: float, groups: list[Cells]) -> "_Design":
        stimuli, window_s = groups[0].stimuli, self.span_ms / 1000
        widest = 2 * float(np.abs(stimuli[[0, -1]] - position).min())
        if not widest:
            raise InputError(
                "stimulus: it is at an end of the tested range, with no room for a step. Move it in."
            )
        if self.step is not None and self.step > widest:
            raise InputError(
                f"step: {self.step:g} reaches outside the tested range. Keep it below {widest:.3g}."
            )
        typical = np.median(
            [poisson_fisher(cells, np.array([position]), window_s).mean() for cells in groups]
        )
        step = self.step or float(f"{min(float(2 * threshold(self.size * typical)), widest / 2.2):.2g}")
        sizes = np.unique(np.ceil(self.size * _SIZE_FACTORS)).astype(int)
        steps = step * _STEP_FACTORS
        return _Design(stimuli, window_s, position, self.size, sizes, step, steps[steps <= widest])

    def _draw(self, cells: Cells, size: int, rng: np.random.Generator) -> list[Cells]:
        """Recorded cells are dealt across the populations, so that each is used about equally at any size."""
        count = size * self.populations
        if self.cells == "synthetic":
            cells = cells.sample(count, rng)
        order = np.concatenate([rng.permutation(len(cells)) for _ in range(-(-count // len(cells)))])
        return [cells[order[first : count : self.populations]] for first in range(self.populations)]

    def _tables(
        self,
        design: "_Design",
        cells: Cells,
        runs: list[dict[str, np.ndarray]],
        unit_weights: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, pd.DataFrame]:
        """Theory is resampled over the group's units, and simulations over the populations drawn."""
        run_weights = bootstrap_weights(np.zeros(len(runs)), rng)
        simulated = {key: np.tensordot(run_weights, [run[key] for run in runs], 1) for key in runs[0]}
        mean_fisher = unit_weights @ poisson_fisher(cells, design.estimated[1], design.window_s)
        here = mean_fisher[:, :1]
        sizes, steps = design.discriminated
        names = ["theory", *readouts.DISCRIMINATORS]
        by_size = simulated["discrimination"][..., : len(design.sizes)]
        d_prime = readouts.fit_d_prime(np.sqrt(design.sizes / self.size), by_size)[..., None]
        estimated_sizes, positions = design.estimated
        return {
            "discrimination": _rows(
                "error",
                names,
                readouts.error_at(steps * np.sqrt(sizes * here)),
                simulated["discrimination"],
                against=np.where(np.arange(len(sizes)) < len(design.sizes), "size", "step"),
                size=sizes,
                step=steps,
            ),
            "d_prime": _rows("d_prime", names, design.step * np.sqrt(self.size * here), d_prime),
            "estimation": _rows(
                "error",
                ["bound", *readouts.ESTIMATORS],
                threshold(estimated_sizes * mean_fisher),
                np.sqrt(simulated["estimation"]),
                against=np.where(np.arange(len(positions)) < len(design.sizes), "size", "stimulus"),
                size=estimated_sizes,
                stimulus=from_axis(positions, self.axis),
            ),
        }

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} For each group, {self.populations} populations of {self.cells} "
            f"cells were simulated. Stimuli {facts['step']:g} {self.axis_unit} apart around "
            f"{facts['stimulus']:g} were discriminated on {_TESTS} trials each by maximum likelihood, the "
            f"optimal linear rule, and a linear SVM trained on {_TRAINING} other trials each; errors were "
            "compared with H(d′/2), where d′ = |δ|·√(N·J). The errors of maximum-likelihood and optimal "
            "linear estimation were compared with the bound 1/√(N·J)."
        )


@dataclass(frozen=True, eq=False)
class _Design:
    """What is simulated for each population, the same in every group. Stimuli are positions on the axis."""

    stimuli: np.ndarray
    window_s: float
    position: float
    size: int
    sizes: np.ndarray
    step: float
    steps: np.ndarray

    @cached_property
    def spread(self) -> np.ndarray:
        """Stimuli to estimate, short of the ends, where an estimate can err to one side only."""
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
        """Errors [readout, point] of one population; a smaller one is its first cells."""
        cells, rng = task
        grid = cells.grid(_GRID_POINTS)
        grid_counts = cells.rates_hz(grid) * self.window_s

        def discriminate(step: float, sizes: list[int]) -> np.ndarray:
            counts = cells.rates_hz(self.position + np.array([-step, step]) / 2) * self.window_s
            return readouts.discrimination_errors(counts[: sizes[-1]].T, sizes, _TESTS, _TRAINING, rng)

        def estimate(x: np.ndarray, size: int) -> np.ndarray:
            counts = cells.rates_hz(x)[:size] * self.window_s
            return readouts.estimation_errors(grid, grid_counts[:size], x, counts, _TESTS // 2, rng)

        by_size = discriminate(self.step, self.sizes.tolist())
        usual = by_size[:, self.sizes == self.size]
        by_step = [usual if step == self.step else discriminate(step, [self.size]) for step in self.steps]
        estimates = [estimate(np.array([self.position]), size) for size in self.sizes]
        return {
            "discrimination": np.hstack([by_size, *by_step]),
            "estimation": np.hstack([*estimates, estimate(self.spread, self.size)]),
        }


def _rows(
    measure: str, names: list[str], theory: np.ndarray, simulated: np.ndarray, **points: np.ndarray
) -> pd.DataFrame:
    """From theory [1 + resample, point] and simulations [1 + resample, readout, point]."""
    values = np.concatenate([theory[:, None], simulated], axis=1)
    estimate, low, high = with_interval(values)
    columns = {name: np.tile(column, len(names)) for name, column in points.items()}
    measured = {measure: estimate.ravel(), "low": low.ravel(), "high": high.ravel()}
    return pd.DataFrame({"readout": np.repeat(names, theory.shape[1]), **columns, **measured})
