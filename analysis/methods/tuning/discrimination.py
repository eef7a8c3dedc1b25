"""Simulated discrimination and estimation of the stimulus, beside what Fisher information predicts."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...work import parallel_map, stage
from . import readouts
from .cells import Cells
from .coding import CodingRequest, resampled_units
from .experiment import TESTS, TRAINING, Experiment
from .fisher import bootstrap_weights, poisson_fisher, threshold, with_interval
from .stimuli import from_axis


@register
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
        position, window_s = self.position(population), self.span_ms / 1000
        design = Experiment.around(position, list(groups.values()), window_s, self.size, self.step)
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

    def _draw(self, cells: Cells, size: int, rng: np.random.Generator) -> list[Cells]:
        """Recorded cells are dealt across the populations, so that each is used about equally at any size."""
        count = size * self.populations
        if self.cells == "synthetic":
            cells = cells.sample(count, rng)
        order = np.concatenate([rng.permutation(len(cells)) for _ in range(-(-count // len(cells)))])
        return [cells[order[first : count : self.populations]] for first in range(self.populations)]

    def _tables(
        self,
        design: Experiment,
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
            f"{facts['stimulus']:g} were discriminated on {TESTS} trials each by maximum likelihood, the "
            f"optimal linear rule, and a linear SVM trained on {TRAINING} other trials each; errors were "
            "compared with H(d′/2), where d′ = |δ|·√(N·J). The errors of maximum-likelihood and optimal "
            "linear estimation were compared with the bound 1/√(N·J)."
        )


def _rows(
    measure: str, names: list[str], theory: np.ndarray, simulated: np.ndarray, **points: np.ndarray
) -> pd.DataFrame:
    """From theory [1 + resample, point] and simulations [1 + resample, readout, point]."""
    values = np.concatenate([theory[:, None], simulated], axis=1)
    estimate, low, high = with_interval(values)
    columns = {name: np.tile(column, len(names)) for name, column in points.items()}
    measured = {measure: estimate.ravel(), "low": low.ravel(), "high": high.ravel()}
    return pd.DataFrame({"readout": np.repeat(names, theory.shape[1]), **columns, **measured})
