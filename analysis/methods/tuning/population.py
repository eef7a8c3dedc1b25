"""A population's fitted tuning curves, and the rule that says which units its models are made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...stats.finding import Finding
from ...stats.permutation import ALPHA
from ...text import counted, joined, listing
from ...wording.literature import cite
from .cells import Cells, ComponentCells, FittedCells
from .components import Components, fit_components
from .curves import fit_curves, peak_count
from .fields import Model, PopulationFields, StimulusRequest
from .gaussian import FEWEST_STIMULI
from .responses import Responses
from .significance import TuningTest, tuning_test

FEWEST_CELLS = 3  # that a group needs to be modelled


@dataclass(frozen=True, eq=False)
class Population:
    """Every unit's fit and test, and the parametric and principal-component models of the tuned units."""

    responses: Responses
    fields: PopulationFields
    parameters: np.ndarray  # [unit, parameter], with peak and width on the axis
    r2: np.ndarray  # [unit]
    test: TuningTest

    @cached_property
    def tuned(self) -> np.ndarray:
        """bool [unit]. With few stimuli a curve fits noise too, so the test must pass unless it is off."""
        fits_well = self.r2 > self.fields.min_r2
        return fits_well & (self.test.p <= ALPHA) if self.responses.request.permutations else fits_well

    @cached_property
    def groups(self) -> list[str]:
        return list(self.responses.units["group"].unique())

    def rows_of(self, group: str) -> np.ndarray:
        return np.flatnonzero(self.responses.units["group"] == group)

    def in_model(self, model: Model) -> np.ndarray:
        """bool [unit]. The PCA model needs every stimulus in two folds, so that one can be held out."""
        if model == "gaussian":
            return self.tuned
        folds_with_trials = (self.responses.by_fold[1] > 0).sum(axis=0)
        return self.tuned & (folds_with_trials > 1).all(axis=1)

    @cached_property
    def components(self) -> Components | None:
        """The principal components, shared by all groups; None with too few units."""
        usable = self.in_model("pca")
        if usable.sum() < FEWEST_CELLS:
            return None
        sums, trials = self.responses.by_fold
        return fit_components(sums[:, usable], trials[:, usable], self.fields.components)

    def members(self, model: Model) -> dict[str, np.ndarray]:
        """The rows of each group's units in the model, for the groups that have enough."""
        usable, names = self.in_model(model), self.responses.units["group"].to_numpy()
        rows = {group: np.flatnonzero(usable & (names == group)) for group in self.groups}
        return {group: own for group, own in rows.items() if len(own) >= FEWEST_CELLS}

    def cells(self, model: Model, rows: np.ndarray) -> Cells:
        """The units in these rows as Poisson cells."""
        trials = self.responses.trials[rows]
        floor_hz = rate_floor_hz(self.responses, float(np.median(trials[trials > 0])))
        if model == "gaussian":
            return fitted_cells(self.responses, self.parameters[rows], floor_hz)
        assert self.components is not None
        return component_cells(self.responses, self.components, self.responses.mean_hz()[rows], floor_hz)


def rate_floor_hz(responses: Responses, repeats: float) -> float:
    """Half a spike in all the repeats of one stimulus: a lower rate cannot be told from 0 Hz."""
    return 0.5 / (repeats * responses.request.window_s)


def fitted_cells(responses: Responses, parameters: np.ndarray, floor_hz: float) -> Cells:
    """Cells with these fits. A flat curve has no peak or width, and any will do."""
    stimuli = np.sort(responses.positions)
    return FittedCells(np.nan_to_num(parameters, nan=1), stimuli, floor_hz, period=responses.scale.period)


def component_cells(
    responses: Responses, components: Components, curves_hz: np.ndarray, floor_hz: float
) -> Cells:
    """Cells with `curves_hz[unit, stimulus]` rebuilt from the components."""
    order, scores = responses.along_axis, components.scores(curves_hz)
    return ComponentCells(
        scores,
        responses.positions[order],
        floor_hz,
        components.in_order(order),
        period=responses.scale.period,
    )


def fit_population(responses: Responses, fields: PopulationFields) -> Population:
    """Fit a curve to each unit's mean rates, and test whether its rate depends on the stimulus.

    Parameters
    ----------
    responses : Responses
        From `gather_responses`.
    fields : PopulationFields
        Says which units count as tuned, and how many components are kept.

    Returns
    -------
    Population
    """
    parameters, r2 = fit_curves(responses.positions, responses.mean_hz(), responses.scale.period)
    return Population(responses, fields, parameters, r2, tuning_test(responses))


def population_result(
    population: Population,
    tables: dict[str, pd.DataFrame],
    notes: list[str],
    facts: dict[str, Any],
    findings: dict[str, Finding],
    arrays: dict[str, np.ndarray] | None = None,
) -> Result[Any]:
    """An analysis's Result, with the table, notes and facts that all analyses of a population share."""
    responses = population.responses
    codes = np.concatenate([session.codes for session in responses.sessions])
    shared_facts = {
        **responses.facts,
        "trials": len(codes),
        "units": len(population.r2),
        "tuned": int(population.tuned.sum()),
        "classes": responses.stimuli.tolist(),
        "trials_per_class": np.bincount(codes).tolist(),
        "groups": population.groups,
        "sessions": len(responses.sessions),
        "subjects": len(set(responses.subjects) - {""}),
        "nulls": list(dict.fromkeys(name for session in responses.sessions for name in session.nulls.draws)),
    }
    return Result(
        responses.request,
        {**tables, "remarks": responses.remarks},
        [*notes, *_circle_notes(responses.request), *responses.notes],
        shared_facts | facts,
        arrays or {},
        findings,
    )


def describe_fits(request: StimulusRequest, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the fit, and the test of each unit."""
    curve = "f(x) = a·exp(−((x − b)/c)²) + d"
    if request.period:
        has_two = peak_count(request.period, len(facts["classes"])) == 2
        peaks = "two von Mises peaks of one width, half a period apart," if has_two else "one von Mises peak"
        curve = f"{peaks} on a baseline {cite('Swindale, 1998')}"
    text = f"Each unit's mean rates were fitted by least squares with {curve}."
    if not facts["nulls"]:
        return f"{text} No test of tuning was made."
    nulls = joined(f"{request.permutations:,} {name}s" for name in facts["nulls"])
    larger = ""
    if len(facts["nulls"]) > 1:
        larger = f", taking the larger p to guard against drift {cite('Harris, 2020')}"
    return (
        f"{text} The share of a unit's variance that the stimulus explains was tested against {nulls} of "
        f"the stimuli{larger}. Its sum over a set of units was tested against the same permutations."
    )


def describe_tuned(request: StimulusRequest, min_r2: float, facts: Mapping[str, Any]) -> str:
    """A sentence for a paper's methods: which units count as tuned."""
    test = f" and an uncorrected p ≤ {ALPHA}" if request.permutations else ""
    return f"Units with R² > {min_r2:g}{test} counted as tuned ({facts['tuned']:,} of {facts['units']:,})."


def _circle_notes(request: StimulusRequest) -> list[str]:
    if not request.period:
        return []
    return [f"The stimuli are taken to lie on a circle of {request.period:g}. For a line, set Period to 0."]


def untuned_notes(population: Population) -> list[str]:
    """A note for each reason that keeps units out of the population models."""
    names, min_r2 = population.responses.units["name"].to_numpy(), population.fields.min_r2
    is_silent = ~np.nan_to_num(population.responses.mean_hz()).any(axis=1)
    is_flat = population.parameters[:, 0] == 0
    has_no_fit, fits_well = np.isnan(population.r2), population.r2 > min_r2
    reasons = {
        "silent in this window": is_silent,
        "with the same rate for every stimulus": is_flat & ~is_silent,
        f"recorded with fewer than {FEWEST_STIMULI} stimuli": has_no_fit & ~is_silent,
        f"with R² ≤ {min_r2:g}": ~fits_well & ~is_flat & ~has_no_fit,
        "with a good fit to what may be noise or drift": fits_well & ~population.tuned,
    }
    return [
        f"The population model leaves out {counted(int(which.sum()), 'unit')} {why}: "
        f"{listing(names[which], 4)}."
        for why, which in reasons.items()
        if which.any()
    ]
