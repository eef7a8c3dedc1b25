"""Simulated discrimination and estimation of the stimulus, beside what Fisher information predicts."""

import math
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...text import listing
from ...wording.literature import cite
from ...work import parallel_map, stage
from . import readouts
from .cells import Cells
from .coding import compared_position, describe_cells, idle_coding_fields, position_facts, resampled_units
from .coding_findings import discrimination_findings, information_finding
from .defaults import idle_stimulus_fields, resolve_stimulus
from .experiment import TESTS, TRAINING, Experiment
from .fields import CodingFields, PopulationFields, StimulusRequest
from .fisher import bootstrap_weights, poisson_fisher, threshold, with_interval
from .gathering import describe_responses, gather_responses
from .held_out import HeldOut, describe_held_out, held_out_groups
from .population import (
    FEWEST_CELLS,
    Population,
    describe_fits,
    describe_tuned,
    fit_population,
    population_result,
    untuned_notes,
)
from .stimuli import Scale
from .wording import step_text, stimulus_text

_COLUMNS = {
    "discrimination": ["group", "readout", "against", "size", "step", "error", "low", "high"],
    "d_prime": ["group", "readout", "d_prime", "low", "high"],
    "estimation": ["group", "readout", "against", "size", "stimulus", "error", "low", "high"],
}
_MATCHED_POINTS = 61


@register
class Discrimination(CodingFields, PopulationFields, StimulusRequest):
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

    def resolve(self, context: Context) -> Self:
        return resolve_stimulus(self, context)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_stimulus_fields(self, context) | idle_coding_fields(self)

    def compute(self, context: Context) -> Result[Self]:
        with stage("Fitting tuning curves", 0, 0.1):
            responses = gather_responses(self, context, self.by)
            population = fit_population(responses, self)
            held_out, repeats, notes = held_out_groups(population, self.model)
        members = population.members(self.model)
        groups = {
            name: _matched(population.cells(self.model, members[name]), own, self.window_s)
            for name, own in held_out.items()
            if own.has_information and name in members
        }
        notes += [*_left_out_notes(population, groups), *untuned_notes(population)]
        position = compared_position(responses, self.stimulus)
        facts = {**position_facts(responses, position), "modelled_groups": list(groups), "repeats": repeats}
        informative = {"information": information_finding(population, held_out)}
        if not groups:
            empty = {name: pd.DataFrame(columns=columns) for name, columns in _COLUMNS.items()}
            return population_result(population, empty, notes, facts | {"step": None}, informative)
        design = Experiment.around(position, list(groups.values()), self.window_s, self.size, self.step)
        facts["step"] = design.step
        rng = np.random.default_rng(self.seed)
        done: list[dict[str, pd.DataFrame]] = []

        def result() -> Result[Self]:
            tables = {name: pd.concat([each[name] for each in done], ignore_index=True) for name in _COLUMNS}
            findings = discrimination_findings(self, self.size, tables, facts) | informative
            return population_result(population, tables, notes, facts, findings)

        for index, (name, cells) in enumerate(groups.items()):
            with stage("Simulating observers", *np.interp([index, index + 1], [0, len(groups)], [0.1, 1])):
                drawn = _draw_populations(self, cells, design.sizes[-1], rng)
                runs = list(
                    parallel_map(design.simulate, list(zip(drawn, rng.spawn(len(drawn)), strict=True)))
                )
            unit_weights = resampled_units(responses, members[name], rng)
            tables = _tables(self, responses.scale, design, cells, runs, unit_weights, rng)
            done.append({key: table.assign(group=name)[_COLUMNS[key]] for key, table in tables.items()})
            context.publish(result)
        return result()

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        opening = (
            f"{describe_responses(self, facts)} {describe_fits(self, facts)} "
            f"{describe_tuned(self, self.min_r2, facts)}"
        )
        if not facts["modelled_groups"]:
            return f"{opening} No group had both three tuned units and evidence of information to simulate."
        errors = "angular errors" if self.period else "errors"
        return (
            f"{opening} {describe_cells(self)} {describe_held_out(facts)} The tuned units' curves were "
            "flattened until their mean information was no more than their group's cross-validated one per "
            f"recorded unit. For each group, {self.populations} populations of {self.cells} "
            f"cells were simulated. Stimuli {step_text(self, facts['step'], 3)} apart around "
            f"{stimulus_text(self, facts['stimulus'])} were discriminated on {TESTS} trials each by maximum "
            f"likelihood, the optimal linear rule, and a linear SVM trained on {TRAINING} other trials each; "
            f"errors were compared with H(d′/2), where d′ = |δ|·√(N·J) "
            f"{cite('Seung and Sompolinsky, 1993')}. The {errors} of maximum-likelihood and optimal linear "
            f"estimation {cite('Salinas and Abbott, 1994')} were compared with the bound 1/√(N·J)."
        )


def _matched(cells: Cells, held_out: HeldOut, window_s: float) -> Cells:
    """The cells flattened until they carry, over all stimuli, what a recorded unit does on held-out trials.

    Otherwise noise in the fits, and leaving out the untuned units, would both make observers too good.
    """
    x, contrasts = cells.grid(_MATCHED_POINTS), np.linspace(0, 1, 21)
    reached = [poisson_fisher(replace(cells, contrast=each), x, window_s).mean() for each in contrasts]
    wanted = max(held_out.fisher(x, window_s).mean(), 0)
    return replace(cells, contrast=float(np.interp(np.sqrt(wanted), np.sqrt(reached), contrasts)))


def _left_out_notes(population: Population, simulated: Container[str]) -> list[str]:
    lacking = [f"'{group}'" for group in population.groups if group not in simulated]
    need = f"needs {FEWEST_CELLS} tuned units, and evidence that its rates depend on the stimulus"
    return [f"Left out {listing(lacking)}: to be simulated, a group {need}."] if lacking else []


def _draw_populations(
    request: Discrimination, cells: Cells, size: int, rng: np.random.Generator
) -> list[Cells]:
    """Populations of `size` cells. Cells are dealt out in turn, so each is used about equally often."""
    count = size * request.populations
    if request.cells == "synthetic":
        cells = cells.sample(count, rng)
    order = np.concatenate([rng.permutation(len(cells)) for _ in range(math.ceil(count / len(cells)))])
    return [cells[order[first : count : request.populations]] for first in range(request.populations)]


def _tables(
    request: Discrimination,
    scale: Scale,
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
    at_position = mean_fisher[:, :1]
    sizes, steps = design.discriminated
    names = ["theory", *readouts.DISCRIMINATORS]
    by_size = simulated["discrimination"][..., : len(design.sizes)]
    d_prime = readouts.fit_d_prime(np.sqrt(design.sizes / request.size), by_size)[..., None]
    estimated_sizes, positions = design.estimated
    return {
        "discrimination": _rows(
            "error",
            names,
            readouts.error_at(steps * np.sqrt(sizes * at_position)),
            simulated["discrimination"],
            against=np.where(np.arange(len(sizes)) < len(design.sizes), "size", "step"),
            size=sizes,
            step=steps,
        ),
        "d_prime": _rows("d_prime", names, design.step * np.sqrt(request.size * at_position), d_prime),
        "estimation": _rows(
            "error",
            ["bound", *readouts.ESTIMATORS],
            threshold(estimated_sizes * mean_fisher),
            np.sqrt(simulated["estimation"]),
            against=np.where(np.arange(len(positions)) < len(design.sizes), "size", "stimulus"),
            size=estimated_sizes,
            stimulus=scale.values(positions),
        ),
    }


def _rows(
    measure: str, names: list[str], theory: np.ndarray, simulated: np.ndarray, **points: np.ndarray
) -> pd.DataFrame:
    """A table from theory [1 + resample, point] and simulations [1 + resample, readout, point]."""
    values = np.concatenate([theory[:, None], simulated], axis=1)
    estimate, low, high = with_interval(values)
    columns = {name: np.tile(column, len(names)) for name, column in points.items()}
    measured = {measure: estimate.ravel(), "low": low.ravel(), "high": high.ravel()}
    return pd.DataFrame({"readout": np.repeat(names, theory.shape[1]), **columns, **measured})
