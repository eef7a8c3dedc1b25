"""Gaussian, von Mises and principal-component models of tuning curves, and synthetic cells from each."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import from_first_suitable
from ...core.unit_pool import unit_names
from ...data.session import Session, find_column
from ...errors import InputError
from ...features.filters import Value
from ...text import choose_from, counted
from ...wording.literature import cite
from .correlations import correlation_table, describe_correlations
from .curves import curve_rates, parameter_names
from .defaults import (
    MOST_LEVELS,
    idle_stimulus_fields,
    second_labels,
    with_session_defaults,
    with_study_defaults,
)
from .fields import PopulationFields, StimulusRequest
from .gathering import describe_responses, gather_responses
from .population import (
    FEWEST_CELLS,
    Population,
    describe_fits,
    describe_tuned,
    fit_population,
    population_result,
    untuned_notes,
)
from .responses import Responses
from .stimuli import Scale, is_angle, is_log_spaced
from .tuning_findings import tuning_findings
from .von_mises import concentration, selectivity_indices

AnyTuning = TypeVar("AnyTuning", bound="Tuning")


@register
class Tuning(PopulationFields, StimulusRequest):
    """Each unit's tuning curve with a Gaussian or von Mises fit, and models of the population's curves."""

    analysis = "tuning"

    second_label: str | None = param(
        None,
        "Response area by",
        'A second numeric label, such as sound level, to map rates against; "none" for no map.',
        options=lambda request, context: [*second_labels(context.session, request.label), "none"],
    )
    synthetic_cells: int = param(
        200, "Synthetic cells", "How many each model draws for each group.", ge=1, le=5000, place="folded"
    )
    unit: Value | None = param(
        None, "Unit", "The unit whose curve is shown.", options=unit_names, empty="best tuned", display=True
    )

    def resolve(self, context: Context) -> Self:
        request = from_first_suitable(self, context, lambda own: _with_defaults(self, own.session))
        return with_study_defaults(request, context)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_stimulus_fields(self, context)

    def compute(self, context: Context) -> Result[Self]:
        second_label = None if self.second_label == "none" else self.second_label
        responses = gather_responses(self, context, self.by, second_label)
        population = fit_population(responses, self)
        fits, components = _fits(self, population), population.components
        synthetic_tables, synthetic_arrays = _synthetic(self, population)
        correlations = correlation_table(population, np.random.default_rng([self.seed, 1]))
        tables = {"fits": fits, "curves": _curves(population), "correlations": correlations}
        tables |= _component_tables(population) | synthetic_tables
        facts = {
            "width_unit": self.axis_unit,
            "components": len(components.shapes) if components else None,
            "correlations_tested": int(correlations["p_corrected"].count()),
            "has_models": bool(synthetic_tables),
        }
        arrays = _heatmap_arrays(responses) | synthetic_arrays
        notes = [*_notes(self, population, fits), *untuned_notes(population)]
        return population_result(
            population, tables, notes, facts, tuning_findings(population, tables), arrays
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = (
            f"{describe_responses(self, facts)} {describe_fits(self, facts)} "
            f"{describe_tuned(self, self.min_r2, facts)}"
        )
        if self.period:
            text += (
                " Orientation and direction selectivity were the lengths of the rate-weighted mean vectors "
                f"at twice the angle and at the angle {cite('Mazurek et al., 2014')}."
            )
        if facts["correlations_tested"]:
            text += f" {describe_correlations(facts['correlations_tested'])}"
        if facts["components"] is not None:
            why = "" if self.components else ", the number with the least error on held-out trials"
            kept = counted(facts["components"], "principal component")
            text += f" A second model kept {kept} of the tuned units' curves{why}."
        if facts["has_models"]:
            text += (
                " Synthetic cells were drawn from a copula of the fitted parameters, and by interpolating "
                "between the component scores of neighbouring cells."
            )
        return text


def _with_defaults(request: AnyTuning, session: Session) -> AnyTuning:
    request = with_session_defaults(request, session)
    return request.replace(second_label=_second_label(request, session))


def _second_label(request: Tuning, session: Session) -> str:
    """The one that the Request names, checked against the session, or else the default."""
    usable = second_labels(session, request.label)
    if request.second_label is None:
        return usable[0] if usable else "none"
    if request.second_label == "none":
        return "none"
    second = find_column(session.trials, request.second_label, "second_label")
    if second not in usable:
        raise InputError(
            f"second_label: it must be another numeric label with 2 to {MOST_LEVELS} values, not "
            f"'{second}'. {choose_from('', [*usable, 'none'])}"
        )
    return second


def _parameter_table(parameters: np.ndarray, scale: Scale) -> pd.DataFrame:
    """With the peak in the label's unit."""
    table = pd.DataFrame(parameters, columns=parameter_names(scale.period))
    return table.assign(peak=scale.values(parameters[:, 1]))


def _fits(request: Tuning, population: Population) -> pd.DataFrame:
    responses, test = population.responses, population.test
    units, scale = responses.units, responses.scale
    fits = _parameter_table(population.parameters, scale).assign(
        r2=population.r2, p=test.p, tuned=population.tuned, width_unit=request.axis_unit
    )
    if scale.period:
        osi, dsi = selectivity_indices(responses.positions, responses.mean_hz(), scale.period)
        fits = fits.assign(osi=osi, dsi=dsi, kappa=concentration(fits["width"].to_numpy(), scale.period))
    fits = fits.assign(p_corrected=test.p_corrected, p_anova=responses.anova_p())
    return pd.concat([units[["unit"]], fits, units.drop(columns="unit")], axis=1)


def _heatmap_arrays(responses: Responses) -> dict[str, np.ndarray]:
    """The curves from each half of the trials, and the response areas if there is a second label."""
    # A heatmap is sorted on one half and shows the other, so that noise draws no diagonal.
    sorting, shown = (responses.mean_hz(slice(half, None, 2)) for half in (0, 1))
    arrays = {"sorting_hz": sorting.astype(np.float32), "shown_hz": shown.astype(np.float32)}
    levels = np.unique(np.concatenate([session.levels for session in responses.sessions]))
    levels = levels[np.isfinite(levels)]
    if 0 < len(levels) <= MOST_LEVELS:
        arrays |= {"levels": levels, "areas_hz": responses.areas(levels).astype(np.float32)}
    return arrays


def _synthetic(
    request: Tuning, population: Population
) -> tuple[dict[str, pd.DataFrame], dict[str, np.ndarray]]:
    """A table of the synthetic cells, with the parameters of the parametric ones, and their curves."""
    rng, count = np.random.default_rng(request.seed), request.synthetic_cells
    cells, rates_hz, scale = [], [], population.responses.scale
    for model in ("gaussian", "pca"):
        for group, rows in population.members(model).items():
            drawn = population.cells(model, rows).sample(count, rng)
            known = (
                drawn.parameters
                if model == "gaussian"
                else np.full((count, population.parameters.shape[1]), np.nan)
            )
            cells.append(_parameter_table(known, scale).assign(model=model, group=group))
            rates_hz.append(drawn.rates_hz(population.responses.positions))
    if not cells:
        return {}, {}
    table = pd.concat(cells, ignore_index=True)[["model", "group", *parameter_names(scale.period)]]
    return {"synthetic": table}, {"synthetic_hz": np.vstack(rates_hz).astype(np.float32)}


def _notes(request: Tuning, population: Population, fits: pd.DataFrame) -> list[str]:
    tuned = fits[fits["tuned"]]
    notes = [] if request.period else _line_notes(request, population.responses.stimuli, tuned)
    if dips := int((tuned["amplitude"] < 0).sum()):
        notes.append(f"The amplitude of {counted(dips, 'tuned unit')} is negative: the fit is a dip.")
    if lacking := int((population.tuned & ~population.in_model("pca")).sum()):
        notes.append(
            f"The PCA model leaves out {counted(lacking, 'unit')} without two trials of every stimulus."
        )
    if len(tuned) < FEWEST_CELLS:
        notes.append(f"There is no population model, which needs {FEWEST_CELLS} tuned units.")
    return notes


def _line_notes(request: Tuning, stimuli: np.ndarray, tuned: pd.DataFrame) -> list[str]:
    notes = []
    if request.axis == "octave":
        notes.append(f"Fitted on an octave axis: peak is in {request.label}, and width in octaves.")
    elif is_log_spaced(stimuli):
        notes.append(f"The values of {request.label} are log-spaced, so the octave axis may fit better.")
    if beyond := int((~tuned["peak"].between(stimuli[0], stimuli[-1])).sum()):
        notes.append(
            f"The fitted peak of {counted(beyond, 'tuned unit')} lies outside the tested range. Read it as "
            "at or beyond that end."
        )
    if request.axis == "linear" and is_angle(str(request.label)):
        notes.append(f"The fit does not wrap around. If {request.label} does, set Period.")
    return notes


def _curves(population: Population) -> pd.DataFrame:
    """A row for every unit and stimulus, in that order."""
    responses, components = population.responses, population.components
    mean_hz, size = responses.mean_hz(), len(responses.stimuli)
    fitted_hz = curve_rates(population.parameters, responses.positions, responses.scale.period)
    fitted_hz = np.where(population.parameters[:, :1] == 0, population.parameters[:, 3:4], fitted_hz)
    columns = {
        "trials": responses.trials.astype(int),
        "rate_hz": mean_hz,
        "standard_error_hz": responses.standard_error_hz(),
        "gaussian_hz": fitted_hz,  # von Mises, on a circle
        "pca_hz": components.curves(components.scores(mean_hz)) if components else mean_hz * np.nan,
    }
    table = responses.units[["unit", "session"]].iloc[np.repeat(np.arange(len(mean_hz)), size)]
    flat = {name: values.ravel() for name, values in columns.items()}
    return table.reset_index(drop=True).assign(stimulus=np.tile(responses.stimuli, len(mean_hz)), **flat)


def _component_tables(population: Population) -> dict[str, pd.DataFrame]:
    if (components := population.components) is None:
        return {}
    stimuli, count = population.responses.stimuli, len(components.shapes)
    shapes = {
        "component": np.repeat(np.arange(1, count + 1), len(stimuli)),
        "stimulus": np.tile(stimuli, count),
        "loading": components.shapes.ravel(),
    }
    errors = {
        "components": np.arange(len(components.held_out_error)),
        "held_out_error": components.held_out_error,
        "training_error": components.training_error,
        "variance_share": np.r_[0, np.cumsum(components.variance_shares)],
    }
    return {"components": pd.DataFrame(shapes), "component_errors": pd.DataFrame(errors)}
