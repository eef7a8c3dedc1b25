"""Gaussian and principal-component models of tuning curves, and synthetic cells from each."""

from collections.abc import Mapping
from itertools import combinations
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
from ...stats.paired import spearman
from ...text import choose_from, counted
from .defaults import MOST_LEVELS, second_labels, with_session_defaults, with_study_defaults
from .fields import PopulationFields, StimulusRequest
from .gathering import describe_responses, gather_responses
from .gaussian import PARAMETERS, gaussian
from .population import FEWEST_CELLS, Population, describe_fits, fit_population, population_result
from .responses import Responses
from .stimuli import Axis, from_axis, is_angle, is_log_spaced

AnyTuning = TypeVar("AnyTuning", bound="Tuning")
_FEWEST_TO_TEST = 10  # with fewer units, the t test of a rank correlation is too lenient


@register
class Tuning(PopulationFields, StimulusRequest):
    """Each unit's tuning curve with a Gaussian fit, and models of the population's curves."""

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
        None, "Unit", "The unit whose curve is shown.", options=unit_names, empty="best fitted", display=True
    )

    def resolve(self, context: Context) -> Self:
        request = from_first_suitable(self, context, lambda own: _with_defaults(self, own.session))
        return with_study_defaults(request, context)

    def compute(self, context: Context) -> Result[Self]:
        second_label = None if self.second_label == "none" else self.second_label
        responses = gather_responses(self, context, self.by, second_label)
        population = fit_population(responses, self)
        fits, components = _fits(self, population), population.components
        synthetic_tables, synthetic_arrays = _synthetic(self, population)
        tables = {"fits": fits, "curves": _curves(population), "correlations": _correlations(population)}
        tables |= _component_tables(population) | synthetic_tables
        facts = {"width_unit": self.axis_unit, "components": len(components.shapes) if components else None}
        arrays = _heatmap_arrays(responses) | synthetic_arrays
        return population_result(population, tables, _notes(self, population, fits), facts, arrays)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = f"{describe_responses(self, facts)} {describe_fits(self, facts)}"
        if facts["components"] is not None:
            why = "" if self.components else ", the number with the least error on held-out trials"
            kept = counted(facts["components"], "principal component")
            text += f" A second model kept {kept} of their curves{why}."
        return text + (
            " Synthetic cells were drawn from a copula of the Gaussian parameters, and by interpolating "
            "between the component scores of neighbouring cells."
        )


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


def _parameter_table(parameters: np.ndarray, axis: Axis | None) -> pd.DataFrame:
    """With the peak in the label's unit."""
    return pd.DataFrame(parameters, columns=PARAMETERS).assign(peak=from_axis(parameters[:, 1], axis))


def _fits(request: Tuning, population: Population) -> pd.DataFrame:
    units = population.responses.units
    fits = _parameter_table(population.parameters, request.axis).assign(
        r2=population.r2, p=population.p, tuned=population.tuned, width_unit=request.axis_unit
    )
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
    """A table of the synthetic cells, with the parameters of the Gaussian ones, and their curves."""
    rng, count = np.random.default_rng(request.seed), request.synthetic_cells
    cells, rates_hz = [], []
    for model in ("gaussian", "pca"):
        for group, rows in population.members(model).items():
            drawn = population.cells(model, rows).sample(count, rng)
            known = drawn.parameters if model == "gaussian" else np.full((count, 4), np.nan)
            cells.append(_parameter_table(known, request.axis).assign(model=model, group=group))
            rates_hz.append(drawn.rates_hz(population.responses.positions))
    if not cells:
        return {}, {}
    table = pd.concat(cells, ignore_index=True)[["model", "group", *PARAMETERS]]
    return {"synthetic": table}, {"synthetic_hz": np.vstack(rates_hz).astype(np.float32)}


def _notes(request: Tuning, population: Population, fits: pd.DataFrame) -> list[str]:
    stimuli, tuned, notes = population.responses.stimuli, fits[fits["tuned"]], []
    if request.axis == "octave":
        notes.append(f"Fitted on an octave axis: peak is in {request.label}, and width in octaves.")
    elif is_log_spaced(stimuli):
        notes.append(f"The values of {request.label} are log-spaced, so the octave axis may fit better.")
    if beyond := int((~tuned["peak"].between(stimuli[0], stimuli[-1])).sum()):
        notes.append(
            f"The peak of {counted(beyond, 'tuned unit')} lies outside the tested range, so is uncertain."
        )
    near_an_end = np.minimum(tuned["peak"] - stimuli[0], stimuli[-1] - tuned["peak"]) < tuned["width"]
    if request.axis == "linear" and is_angle(str(request.label)) and near_an_end.any():
        notes.append(
            f"The fit does not wrap around. If {request.label} does, it misses part of the curve of "
            f"{counted(int(near_an_end.sum()), 'tuned unit')} with a peak near an end of the range."
        )
    if dips := int((tuned["amplitude"] < 0).sum()):
        notes.append(f"The amplitude of {counted(dips, 'tuned unit')} is negative: the fit is a dip.")
    if lacking := int((population.tuned & ~population.in_model("pca")).sum()):
        notes.append(
            f"The PCA model leaves out {counted(lacking, 'unit')} without two trials of every stimulus."
        )
    if len(tuned) < FEWEST_CELLS:
        notes.append(f"There is no population model, which needs {FEWEST_CELLS} tuned units.")
    return notes


def _curves(population: Population) -> pd.DataFrame:
    """A row for every unit and stimulus, in that order."""
    responses, components = population.responses, population.components
    mean_hz, size = responses.mean_hz(), len(responses.stimuli)
    fitted_hz = gaussian(population.parameters, population.responses.positions)
    columns = {
        "trials": responses.trials.astype(int),
        "rate_hz": mean_hz,
        "standard_error_hz": responses.standard_error_hz(),
        "gaussian_hz": np.where(population.parameters[:, :1] == 0, population.parameters[:, 3:], fitted_hz),
        "pca_hz": components.curves(components.scores(mean_hz)) if components else mean_hz * np.nan,
    }
    table = responses.units[["unit", "session"]].iloc[np.repeat(np.arange(len(mean_hz)), size)]
    flat = {name: values.ravel() for name, values in columns.items()}
    return table.reset_index(drop=True).assign(stimulus=np.tile(responses.stimuli, len(mean_hz)), **flat)


def _correlations(population: Population) -> pd.DataFrame:
    """Spearman's ρ between each two parameters of each group's tuned units."""
    rows = []
    for group, members in population.members("gaussian").items():
        values = dict(zip(PARAMETERS, population.parameters[members].T, strict=True))
        for first, second in combinations(PARAMETERS, 2):
            rho, p = spearman(values[first], values[second])
            rows.append(
                (group, first, second, rho, p if len(members) >= _FEWEST_TO_TEST else np.nan, len(members))
            )
    return pd.DataFrame(rows, columns=["group", "first", "second", "rho", "p", "units"])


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
