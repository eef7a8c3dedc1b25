"""Gaussian and principal-component models of tuning curves, and synthetic cells from each."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.unit_pool import unit_names
from ...data.session import find_column
from ...errors import InputError
from ...features.filters import Value
from ...text import choose_from, counted
from .gathering import MOST_LEVELS, second_labels
from .gaussian import PARAMETERS, gaussian
from .stimuli import from_axis, is_angle, is_log_spaced
from .tuned import FEWEST_CELLS, Population, TunedRequest

_FEWEST_TO_TEST = 10  # with fewer units, the t test of a rank correlation is too lenient


@register
class Tuning(TunedRequest):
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

    def _with_defaults(self, context: Context) -> Self:
        request, session = super()._with_defaults(context), context.session
        usable = second_labels(session, request.label)
        if request.second_label in (None, "none"):
            return request.filled(second_label=next(iter(usable), "none"))
        second = find_column(session.trials, str(request.second_label), "second_label")
        if second not in usable:
            raise InputError(
                f"second_label: it must be another numeric label with 2 to {MOST_LEVELS} values, not "
                f"'{second}'. {choose_from('', [*usable, 'none'])}"
            )
        return request.replace(second_label=second)

    def compute(self, context: Context) -> Result[Self]:
        population = self.fit(context, None if self.second_label == "none" else self.second_label)
        responses, fits = population.responses, self._fits(population)
        tables = {"fits": fits, "curves": _curves(population), "correlations": _correlations(population)}
        tables |= _component_tables(population)
        # A heatmap is sorted on one half of the trials and shows the other.
        sorting, shown = (responses.mean_hz(slice(half, None, 2)) for half in (0, 1))
        arrays = {"sorting_hz": sorting.astype(np.float32), "shown_hz": shown.astype(np.float32)}
        levels = np.unique(np.concatenate([each.levels for each in responses.sessions]))
        if 0 < len(levels := levels[np.isfinite(levels)]) <= MOST_LEVELS:
            arrays |= {"levels": levels, "areas_hz": responses.areas(levels).astype(np.float32)}
        synthetic_tables, synthetic_arrays = self._synthetic(population)
        components = population.components
        facts = {"width_unit": self.axis_unit, "components": components and len(components.shapes)}
        notes = self._notes(population, fits)
        return population.result(tables | synthetic_tables, notes, facts, arrays | synthetic_arrays)

    def _parameter_table(self, parameters: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(parameters, columns=PARAMETERS)
        return table.assign(peak=from_axis(parameters[:, 1], self.axis))

    def _fits(self, population: Population) -> pd.DataFrame:
        units = population.responses.units
        fits = self._parameter_table(population.parameters).assign(
            r2=population.r2, p=population.p, tuned=population.tuned, width_unit=self.axis_unit
        )
        return pd.concat([units[["unit"]], fits, units.drop(columns="unit")], axis=1)

    def _synthetic(self, population: Population) -> tuple[dict[str, pd.DataFrame], dict[str, np.ndarray]]:
        """The new cells' curves, and the parameters of the Gaussian ones."""
        rng, count = np.random.default_rng(self.seed), self.synthetic_cells
        cells, rates_hz = [], []
        for model in ("gaussian", "pca"):
            for group, rows in population.members(model).items():
                drawn = population.cells(model, rows).sample(count, rng)
                known = drawn.parameters if model == "gaussian" else np.full((count, 4), np.nan)
                cells.append(self._parameter_table(known).assign(model=model, group=group))
                rates_hz.append(drawn.rates_hz(population.positions))
        if not cells:
            return {}, {}
        table = pd.concat(cells, ignore_index=True)[["model", "group", *PARAMETERS]]
        return {"synthetic": table}, {"synthetic_hz": np.vstack(rates_hz).astype(np.float32)}

    def _notes(self, population: Population, fits: pd.DataFrame) -> list[str]:
        stimuli, tuned, notes = population.responses.stimuli, fits[fits["tuned"]], []
        if self.axis == "octave":
            notes.append(f"Fitted on an octave axis: peak is in {self.label}, and width in octaves.")
        elif is_log_spaced(stimuli):
            notes.append(f"The values of {self.label} are log-spaced, so the octave axis may fit better.")
        if beyond := int((~tuned["peak"].between(stimuli[0], stimuli[-1])).sum()):
            notes.append(
                f"The peak of {counted(beyond, 'tuned unit')} lies outside the tested range, so is uncertain."
            )
        ends = np.minimum(tuned["peak"] - stimuli[0], stimuli[-1] - tuned["peak"]) < tuned["width"]
        if self.axis == "linear" and is_angle(str(self.label)) and ends.any():
            notes.append(
                f"The fit does not wrap around. If {self.label} does, it misses part of the curve of "
                f"{counted(int(ends.sum()), 'tuned unit')} with a peak near an end of the range."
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

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = super().methods_text(facts)
        if facts["components"] is not None:
            why = "" if self.components else ", the number with the least error on held-out trials"
            kept = counted(facts["components"], "principal component")
            text += f" A second model kept {kept} of their curves{why}."
        return text + (
            " Synthetic cells were drawn from a copula of the Gaussian parameters, and by interpolating "
            "between the component scores of neighbouring cells."
        )


def _curves(population: Population) -> pd.DataFrame:
    """A row for every unit and stimulus, in that order."""
    responses, components = population.responses, population.components
    mean_hz, size = responses.mean_hz(), len(responses.stimuli)
    fitted_hz = gaussian(population.parameters, population.positions)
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
    """Spearman's, between the parameters of each group's tuned units."""
    from scipy.special import betainc

    rows = []
    for group, members in population.members("gaussian").items():
        rho = pd.DataFrame(population.parameters[members]).corr("spearman").to_numpy()
        p = betainc(len(members) / 2 - 1, 0.5, (1 - rho**2).clip(0, 1))  # the t test, two-sided
        p = np.where(len(members) < _FEWEST_TO_TEST, np.nan, p)
        for pair in combinations(range(4), 2):
            rows.append((group, PARAMETERS[pair[0]], PARAMETERS[pair[1]], rho[pair], p[pair], len(members)))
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
