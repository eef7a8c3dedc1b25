"""Tuning curves: the population's, and one unit's with its fits and response area."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.tuning.gaussian import PARAMETERS, gaussian
from ....analysis.methods.tuning.stimuli import from_axis, to_axis
from ....analysis.methods.tuning.tuning import Tuning
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import axis_title, named, noun
from ....analysis.wording.numbers import p_text
from ...plotting import theme
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_name
from .stimulus import plot_per_group, step_text, stimulus_axis, stimulus_text, trained_caption


def heatmap_rows(result: Result[Tuning], group: str) -> np.ndarray:
    """A group's rows of the table, by their best stimulus in the half of the trials that is not shown."""
    rows = np.flatnonzero(result.table["group"] == group)
    best = np.nan_to_num(result.arrays["sorting_hz"][rows]).argmax(axis=1)
    return rows[np.argsort(best, kind="stable")]


def heatmaps(result: Result[Tuning]) -> Panel:
    facts, shown = result.facts, result.arrays["shown_hz"]
    caption = "Sorted on half the trials, showing the other half."
    if np.isnan(shown).all():
        shown = result.arrays["sorting_hz"]
        caption = "No stimulus is repeated, so noise alone draws a diagonal."
    least, most = np.fmin.reduce(shown, axis=1, keepdims=True), np.fmax.reduce(shown, axis=1, keepdims=True)
    scaled = (shown - least) / np.where(most > least, most - least, 1)
    plot, height = plot_per_group(facts["groups"], 250)
    for index, (axes, group) in enumerate(zip(plot.all_axes, facts["groups"], strict=False)):
        rows = heatmap_rows(result, group)
        axes.heatmap(
            scaled[rows], facts["classes"], None, "Rate, least to most", (0, 1), None, not index, meta=index
        )
        stimulus_axis(axes, result)
        names = result.table["name"].iloc[rows].tolist()
        axes.y_axis("Units, by best stimulus" if index == 0 else "", names, autorange="reversed", tickvals=[])
    title = (
        f"{facts['tuned']:,} of {counted(facts['units'], 'unit')} {'is' if facts['tuned'] == 1 else 'are'} "
        f"tuned to {noun(result.request.label)} (R² above {result.request.min_r2:g})"
    )
    caption += f" Click a row for that unit's curve.{trained_caption(result)}"
    return Panel(title, plot, caption=caption, height=height)


def _chosen_row(result: Result[Tuning]) -> int:
    table, wanted = result.table, result.request.unit
    if wanted is None:
        return int((table["r2"].fillna(-1) + table["tuned"]).argmax())
    rows = np.flatnonzero(table["name"] == as_text(wanted))
    if not len(rows):
        raise InputError(f"unit: '{wanted}' is not among the units shown. Click a row of the heatmap.")
    return int(rows[0])


def unit_curve(result: Result[Tuning]) -> Panel:
    row, axis, size = _chosen_row(result), result.request.axis, len(result.facts["classes"])
    fit, curve = result.table.iloc[row], result.tables["curves"].iloc[row * size : (row + 1) * size]
    plot, stimuli = Plot(), curve["stimulus"].to_numpy()
    if np.isfinite(fit["peak"]):
        x = np.linspace(to_axis(stimuli[0], axis), to_axis(stimuli[-1], axis), 200)
        parameters = fit[list(PARAMETERS)].to_numpy(np.float64)
        parameters[1] = to_axis(parameters[1], axis)
        plot.axes.line(from_axis(x, axis), gaussian(parameters[None], x)[0], "Gaussian")
    if curve["pca_hz"].notna().all():
        name = "PCA, " + counted(result.facts["components"], "component")
        plot.axes.line(stimuli, curve["pca_hz"], name, theme.PALETTE[1], 1.5, "dash")
    errors = {
        "array": curve["standard_error_hz"].to_numpy(),
        "color": theme.NEUTRAL,
        "thickness": 1.2,
        "width": 0,
    }
    plot.axes.points(stimuli, curve["rate_hz"], None, theme.NEUTRAL, marker={"size": 6}, error_y=errors)
    stimulus_axis(plot.axes, result)
    plot.axes.y_axis("Rate (Hz)", rangemode="tozero")
    caption = "Points are means with their standard errors."
    if not fit["tuned"]:
        caption += " The unit is left out of the population models."
    return Panel(f"{unit_name(fit['name'])} {_finding(result, fit)}", plot, caption=caption)


def _finding(result: Result[Tuning], fit: pd.Series) -> str:
    if np.isnan(fit["r2"]):
        return "was recorded with too few stimuli for a fit"
    if fit["amplitude"] == 0:
        return "has flat tuning" if fit["baseline"] else "is silent in this window"
    if fit["r2"] <= result.request.min_r2:
        return f"is poorly fitted by a Gaussian (R² {fit['r2']:.2f})"
    if not fit["tuned"]:
        return f"varies no more than noise would ({p_text(fit['p'])})"
    return (
        f"{'peaks' if fit['amplitude'] > 0 else 'dips'} at {stimulus_text(result, fit['peak'], 3)}, "
        f"width {step_text(result, fit['width'])} (R² {fit['r2']:.2f})"
    )


def response_area(result: Result[Tuning]) -> Panel:
    request, row = result.request, _chosen_row(result)
    name, stimuli = unit_name(result.table["name"].iloc[row]), result.facts["classes"]
    if "areas_hz" not in result.arrays or np.isnan(area := result.arrays["areas_hz"][row]).all():
        raise InputError(f"second_label: these trials give no map against {request.second_label}.")
    plot, levels = Plot(), result.arrays["levels"].tolist()
    plot.axes.heatmap(area, stimuli, None, "Rate (Hz)")
    stimulus_axis(plot.axes, result)
    plot.axes.y_axis(axis_title(request.second_label), levels)
    if not np.nanmax(area):
        return Panel(f"{name} is silent at every {noun(request.second_label)}", plot)
    level, stimulus = np.unravel_index(np.nanargmax(area), area.shape)
    where = f"{stimulus_text(result, stimuli[stimulus])} and {named(request.second_label, levels[level])}"
    return Panel(
        f"{name} fires most at {where}",
        plot,
        caption=f"Click a row to fit at that {noun(request.second_label)} alone.",
    )
