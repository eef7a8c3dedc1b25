"""Fisher information, thresholds and Chernoff distances of groups of units, at matched numbers."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...data.session import Session
from ...text import counted, listing
from ...work import advance, stage
from .cells import Cells
from .coding import compared_position, describe_cells, position_facts, resampled_units
from .defaults import resolve_stimulus, second_labels
from .fields import CodingFields, PopulationFields, StimulusRequest
from .fisher import chernoff_terms, poisson_fisher, threshold, with_interval
from .gathering import describe_responses, gather_responses
from .linear_fisher import linear_fisher_table
from .population import Population, describe_fits, fit_population, modelled_groups, population_result
from .stimuli import from_axis

_CURVE_POINTS = 121


@register
class Information(CodingFields, PopulationFields, StimulusRequest):
    """How finely each group of units tells stimuli apart: Fisher information and Chernoff distance."""

    analysis = "information"

    matched_units: int | None = param(
        None,
        "Matched units",
        "Every group is scaled to this many tuned units; by default as many as the smallest has.",
        ge=1,
        le=1_000_000,
        empty="auto",
        place="folded",
    )
    linear_units: int | None = param(
        None,
        "Units per set",
        "How many units, recorded together, linear Fisher information is measured in. "
        "By default half the trials of a stimulus, and at most 20.",
        ge=1,
        le=2000,
        empty="auto",
        place="folded",
    )

    def resolve(self, context: Context) -> Self:
        return resolve_stimulus(self, context)

    def compute(self, context: Context) -> Result[Self]:
        with stage("Fitting tuning curves", 0, 0.5):
            responses = gather_responses(self, context, self.by)
            population = fit_population(responses, self)
        members, notes = modelled_groups(population, self.model)
        size = self.matched_units or min(len(rows) for rows in members.values())
        position, rng = compared_position(responses, self.stimulus), np.random.default_rng(self.seed)
        with stage("Resampling units", 0.5, 0.8):
            tables, chernoff = _poisson_tables(self, population, members, size, position, rng)
        with stage("Linear Fisher information", 0.8, 1):
            linear, linear_notes = linear_fisher_table(responses, self.linear_units, rng)
        tables |= {"linear_fisher": linear, "chernoff": chernoff}
        notes += [*linear_notes, *_other_label_notes(self, context.session)]
        facts = {**position_facts(self, position), "matched_units": size}
        return population_result(population, tables, notes, facts)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{describe_responses(self, facts)} {describe_fits(self, facts)} {describe_cells(self)} "
            "Fisher information (T·f′²/f) and Chernoff distance were averaged "
            f"over each group's tuned units and scaled to {counted(facts['matched_units'], 'unit')}. Linear "
            "Fisher information was measured between neighbouring stimuli in disjoint sets of simultaneously "
            "recorded units, and corrected for the bias of finite trials."
        )


def _poisson_tables(
    request: Information,
    population: Population,
    members: Mapping[str, np.ndarray],
    size: int,
    position: float,
    rng: np.random.Generator,
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The tables of Fisher information, and that of Chernoff distances, for `size` cells of each group."""
    fisher, chernoff, at_position = [], [], {}
    for index, (group, rows) in enumerate(members.items()):
        advance(index / len(members))
        cells = population.cells(request.model, rows)
        weights = size * resampled_units(population.responses, rows, rng)
        x = np.unique(np.r_[cells.grid(_CURVE_POINTS), position])
        information = weights @ poisson_fisher(cells, x, request.window_s)
        at_position[group] = information[:, np.searchsorted(x, position)]
        fisher.append(_with_group(group, _fisher(from_axis(x, request.axis), information)))
        distances = _chernoff(cells, weights, population.responses.stimuli, request.window_s)
        chernoff.append(_with_group(group, distances))
    stimulus = position_facts(request, position)["stimulus"]
    groups = _with_group(list(members), _fisher(stimulus, np.column_stack(list(at_position.values()))))
    tables = {
        "fisher": pd.concat(fisher, ignore_index=True),
        "groups": groups.assign(tuned=[len(rows) for rows in members.values()]),
        "ratios": _ratios(at_position),
    }
    return tables, pd.concat(chernoff, ignore_index=True)


def _chernoff(cells: Cells, weights: np.ndarray, stimuli: np.ndarray, window_s: float) -> pd.DataFrame:
    """A row for each pair of stimuli.

    Resamples keep the whole group's α. The distance is at its maximum there, so α barely affects it.
    """
    counts = cells.rates_hz(cells.stimuli) * window_s
    rows = []
    for first in range(len(stimuli) - 1):
        distances = weights @ chernoff_terms(counts[:, [first]], counts[:, first + 1 :])
        rows.append(with_interval(distances))
    firsts, seconds = np.triu_indices(len(stimuli), 1)
    columns = dict(zip(("distance", "low", "high"), np.hstack(rows), strict=True))
    return pd.DataFrame({"first": stimuli[firsts], "second": stimuli[seconds], **columns})


def _other_label_notes(request: Information, session: Session) -> list[str]:
    varied = [name for name in second_labels(session, request.label) if name not in (request.where or {})]
    if not varied:
        return []
    return [f"Rates are averaged over {listing(varied)}, which linear Fisher information counts as noise."]


def _with_group(group: str | list[str], table: pd.DataFrame) -> pd.DataFrame:
    table.insert(0, "group", group)
    return table


def _fisher(stimuli: np.ndarray | float, information: np.ndarray) -> pd.DataFrame:
    """Information and threshold with their intervals, from `information[1 + resample, row]`."""
    estimate, low, high = with_interval(information)
    table = {"stimulus": stimuli, "information": estimate, "low": low, "high": high}
    bounds = {"threshold": estimate, "threshold_low": high, "threshold_high": low}
    return pd.DataFrame(table | {name: threshold(values) for name, values in bounds.items()})


def _ratios(information: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """For each pair of groups, the larger information over the smaller; the top two come first."""
    ranked = sorted(information, key=lambda group: -information[group][0])
    rows = []
    for larger, smaller in combinations(ranked, 2):
        ratio = information[larger] / np.maximum(information[smaller], 1e-100)
        rows.append((larger, smaller, *with_interval(ratio)))
    return pd.DataFrame(rows, columns=["group", "against", "ratio", "low", "high"])
