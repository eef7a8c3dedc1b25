"""Tuning curves: the population's, and one unit's with its fits and response area."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.tuning.curves import curve_rates, parameter_names
from ....analysis.methods.tuning.stimuli import from_axis, to_axis
from ....analysis.methods.tuning.tuning import Tuning
from ....analysis.methods.tuning.tuning_findings import area_finding, shown_row, unit_finding
from ....analysis.text import counted
from ....analysis.wording.columns import axis_title, noun
from ...plotting import theme
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .polar import polar_axes
from .stimulus import curve_name, plot_per_group, stimulus_axis, trained_caption


def heatmap_rows(result: Result[Tuning], group: str) -> np.ndarray:
    """A group's rows of the table, by their best stimulus in the half of the trials that is not shown."""
    rows = np.flatnonzero(result.table["group"] == group)
    best = np.nan_to_num(result.arrays["sorting_hz"][rows]).argmax(axis=1)
    return rows[np.argsort(best, kind="stable")]


def heatmaps(result: Result[Tuning]) -> Panel:
    facts, shown = result.facts, result.arrays["shown_hz"]
    caveat = "Sorted on half the trials, showing the other half."
    if np.isnan(shown).all():
        shown = result.arrays["sorting_hz"]
        caveat = "No stimulus is repeated, so noise alone draws a diagonal."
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
    caption = f"Click a row for that unit's curve.{trained_caption(result)}"
    table = result.table[["name", "group"]].join(pd.DataFrame(shown, columns=_rate_columns(result)))
    table = table.iloc[np.concatenate([heatmap_rows(result, group) for group in facts["groups"]])]
    return Panel(result.findings["tuned"], plot, table, caption, height=height, caveats=[caveat])


def _rate_columns(result: Result[Tuning]) -> list[str]:
    return [f"Rate at {stimulus:.10g} (Hz)" for stimulus in result.facts["classes"]]


def unit_curve(result: Result[Tuning]) -> Panel:
    request, row, size = result.request, shown_row(result), len(result.facts["classes"])
    fit, curve = result.table.iloc[row], result.tables["curves"].iloc[row * size : (row + 1) * size]
    stimuli, period = curve["stimulus"].to_numpy(), request.period or 0
    plot = Plot(1, 2, widths=[3, 2], gaps=(0.03, 0)) if period else Plot()
    x, fitted_hz = _fitted_curve(request, stimuli, fit)
    if np.isfinite(fit["peak"]):
        plot.axes.line(x, fitted_hz, curve_name(result))
    if period:
        polar = polar_axes(plot[0, 1], request, np.fmax.reduce(np.r_[curve["rate_hz"], fitted_hz]), "Hz")
        polar.loop(x, fitted_hz, theme.ACCENT)
        polar.points(stimuli, curve["rate_hz"], theme.NEUTRAL)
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
    return Panel(unit_finding(result), plot, curve, caption)


def _fitted_curve(request: Tuning, stimuli: np.ndarray, fit: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Stimuli and rates, over the tested range or once round the circle."""
    period = request.period or 0
    first, last = to_axis(stimuli[[0, -1]], request.axis)
    x = np.linspace(first, first + period if period else last, 200)
    parameters = fit[list(parameter_names(period))].to_numpy(np.float64, copy=True)
    parameters[1] = to_axis(parameters[1], request.axis)
    return from_axis(x, request.axis), curve_rates(parameters[None], x, period)[0]


def response_area(result: Result[Tuning]) -> Panel:
    request, row, stimuli = result.request, shown_row(result), result.facts["classes"]
    if "areas_hz" not in result.arrays or np.isnan(area := result.arrays["areas_hz"][row]).all():
        raise InputError(f"second_label: these trials give no map against {request.second_label}.")
    plot, levels = Plot(), result.arrays["levels"].tolist()
    plot.axes.heatmap(area, stimuli, None, "Rate (Hz)")
    stimulus_axis(plot.axes, result)
    plot.axes.y_axis(axis_title(request.second_label), levels)
    table = pd.DataFrame({request.second_label: levels}).join(
        pd.DataFrame(area, columns=_rate_columns(result))
    )
    caption = f"Click a row to fit at that {noun(request.second_label)} alone."
    return Panel(area_finding(result), plot, table, caption, subject=result.table["name"].iloc[row])
