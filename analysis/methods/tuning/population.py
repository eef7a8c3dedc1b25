"""A population's fitted tuning curves, and the rule that says which units its models are made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...errors import InputError
from ...stats.permutation import ALPHA
from ...text import counted, listing
from .cells import Cells, ComponentCells, GaussianCells
from .components import Components, fit_components
from .fields import Model, PopulationFields
from .gaussian import FEWEST_STIMULI, fit_gaussians
from .responses import Responses

FEWEST_CELLS = 3  # that a group needs to be modelled


@dataclass(frozen=True, eq=False)
class Population:
    """Every unit's Gaussian fit, and the Gaussian and principal-component models of the tuned units."""

    responses: Responses
    fields: PopulationFields
    parameters: np.ndarray  # [unit, 4], with peak and width on the axis
    r2: np.ndarray  # [unit]
    p: np.ndarray  # [unit], of the ANOVA over stimuli

    @property
    def tuned(self) -> np.ndarray:
        """bool [unit]. With few stimuli a Gaussian fits noise well too, so the ANOVA must not fail either."""
        return (self.r2 > self.fields.min_r2) & ~(self.p > ALPHA)

    @cached_property
    def groups(self) -> list[str]:
        return list(self.responses.units["group"].unique())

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
        responses = self.responses
        # The floor is half a spike in all the trials of one stimulus: a lower rate cannot be told from 0 Hz.
        trials = responses.trials[rows]
        floor_hz = 0.5 / (float(np.median(trials[trials > 0])) * responses.request.span_ms / 1000)
        if model == "gaussian":
            return GaussianCells(self.parameters[rows], responses.positions, floor_hz)
        assert self.components is not None
        scores = self.components.scores(responses.mean_hz()[rows])
        return ComponentCells(scores, responses.positions, floor_hz, self.components)


def fit_population(responses: Responses, fields: PopulationFields) -> Population:
    """Fit a Gaussian to each unit's mean rates, and test whether its rate depends on the stimulus.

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
    parameters, r2 = fit_gaussians(responses.positions, responses.mean_hz())
    return Population(responses, fields, parameters, r2, responses.anova_p())


def modelled_groups(population: Population, model: Model) -> tuple[dict[str, np.ndarray], list[str]]:
    """Find the groups that have enough tuned units, for an analysis that needs at least one.

    Parameters
    ----------
    population : Population
    model : {"gaussian", "pca"}

    Returns
    -------
    members : dict of array
        The rows of each such group's units.
    notes : list of str
        On the groups that are left out.
    """
    members = population.members(model)
    if not members:
        mend = "Set the window on the response, lower min_r2, or split by fewer keys."
        if model == "pca" and population.members("gaussian"):
            mend = "The PCA model needs two trials of every stimulus; choose the Gaussian model."
        raise InputError(
            f"{population.in_model(model).sum()} of {counted(len(population.r2), 'unit')} can be modelled as "
            f"tuned to {population.responses.request.label}, and a group needs {FEWEST_CELLS}. {mend}"
        )
    notes = []
    if lacking := [f"'{group}'" for group in population.groups if group not in members]:
        notes.append(f"Left out {listing(lacking)}: fewer than {FEWEST_CELLS} tuned units.")
    return members, notes


def population_result(
    population: Population,
    tables: dict[str, pd.DataFrame],
    notes: list[str],
    facts: dict[str, Any],
    arrays: dict[str, np.ndarray] | None = None,
) -> Result[Any]:
    """An analysis's Result, with the table, notes and facts that all analyses of a population share."""
    responses = population.responses
    codes = np.concatenate([session.codes for session in responses.sessions])
    shared_facts = {
        "trials": len(codes),
        "units": len(population.r2),
        "tuned": int(population.tuned.sum()),
        "classes": responses.stimuli.tolist(),
        "trials_per_class": np.bincount(codes).tolist(),
        "groups": population.groups,
    }
    return Result(
        responses.request,
        {**tables, "remarks": responses.remarks},
        [*notes, *_untuned_notes(population), *responses.notes],
        shared_facts | facts,
        arrays or {},
    )


def describe_fits(fields: PopulationFields, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the fit, and which units count as tuned."""
    return (
        "Each unit's mean rates were fitted by least squares with "
        f"f(x) = a·exp(−((x − b)/c)²) + d. The {facts['tuned']} units with R² > {fields.min_r2:g} whose "
        f"rate depended on the stimulus (one-way ANOVA, p ≤ {ALPHA}) entered the population models."
    )


def _untuned_notes(population: Population) -> list[str]:
    names, min_r2 = population.responses.units["name"].to_numpy(), population.fields.min_r2
    is_silent = ~np.nan_to_num(population.responses.mean_hz()).any(axis=1)
    is_flat = population.parameters[:, 0] == 0
    has_no_fit, fits_well = np.isnan(population.r2), population.r2 > min_r2
    reasons = {
        "silent in this window": is_silent,
        "with the same rate for every stimulus": is_flat & ~is_silent,
        f"recorded with fewer than {FEWEST_STIMULI} stimuli": has_no_fit & ~is_silent,
        f"with R² ≤ {min_r2:g}": ~fits_well & ~is_flat & ~has_no_fit,
        f"with a good fit to what may be noise (ANOVA p > {ALPHA})": fits_well & ~population.tuned,
    }
    return [
        f"The population model leaves out {counted(int(which.sum()), 'unit')} {why}: "
        f"{listing(names[which], 4)}."
        for why, which in reasons.items()
        if which.any()
    ]
