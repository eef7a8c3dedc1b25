"""The Gaussian and principal-component models of a population, and the cells that they draw."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.tuning.gaussian import PARAMETERS
from ....analysis.methods.tuning.stimuli import from_axis, to_axis
from ....analysis.methods.tuning.tuning import Tuning
from ....analysis.methods.tuning.wording import step_unit
from ....analysis.wording.columns import unit_of
from ...plotting import theme
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .stimulus import curve_name, group_colours, group_plot, stimulus_axis, stimulus_scale, trained_caption

_SHARES = {"r2": "R²", "osi": "OSI", "dsi": "DSI"}  # columns that run from 0 to 1
_MOST_SHAPES, _EXAMPLE_CELLS, _MOST_POINTS = 5, 20, 300


def _axis_title(result: Result[Tuning], parameter: str) -> str:
    request = result.request
    units = {
        "peak": step_unit(request) if request.period else unit_of(request.label),
        "width": step_unit(request),
    }
    return _SHARES.get(parameter) or f"{parameter.capitalize()} ({units.get(parameter, 'Hz')})"


def distributions(result: Result[Tuning]) -> Panel:
    table, request = result.table, result.request
    tuned = table[table["tuned"]]
    shown = ["r2", *(name for name in (*PARAMETERS, "osi", "dsi") if name in tuned and tuned[name].count())]
    plot = group_plot(result, len(shown), gaps=(0.06 if len(shown) < 6 else 0.05, 0))
    for axes, parameter in zip(plot.all_axes, shown, strict=True):
        rows = table.dropna(subset="r2") if parameter == "r2" else tuned
        axis = request.axis if parameter == "peak" else "linear"
        values = to_axis(rows[parameter].to_numpy(), axis)
        edges = np.histogram_bin_edges(values, 10, (0, 1) if parameter in _SHARES else None)
        for group, colour in group_colours(result).items():
            if len(own := values[rows["group"] == group]):
                shares = np.histogram(own, edges)[0] / len(own)
                steps = np.repeat(from_axis(edges, axis), 2), np.r_[0, np.repeat(shares, 2), 0]
                axes.line(*steps, group, colour, 1.6, fill="tozeroy", fillcolor=theme.faded(colour, 0.08))
        if parameter == "peak":
            stimulus_axis(axes, result, _axis_title(result, parameter))
        else:
            axes.x_axis(_axis_title(result, parameter), nticks=4, tickangle=0)
        axes.y_axis(
            "Share of units" if parameter == "r2" else "", tickformat=".0%", rangemode="tozero", nticks=5
        )
    plot.axes.vline(request.min_r2, dash="dash")
    caption = f"R² is of all units, the parameters of the tuned ones.{trained_caption(result)}"
    return Panel(result.findings["parameters"], plot, table, caption)


def correlations(result: Result[Tuning]) -> Panel:
    finding = result.findings["correlated"]
    if "synthetic" not in result.tables:
        return Panel(
            finding,
            caption="Set the window on the response, lower the R² that counts, or group by fewer keys.",
        )
    synthetic, table = result.tables["synthetic"], result.tables["correlations"]
    synthetic = synthetic[synthetic["model"] == "gaussian"]
    synthetic = synthetic.iloc[:: 1 + len(synthetic) // _MOST_POINTS]
    tuned = result.table[result.table["tuned"]]
    pairs = table.groupby(["first", "second"], sort=False)
    plot = Plot(len(pairs) // 3, 3, gaps=(0.09, 0.2))
    for axes, ((first, second), _) in zip(plot.all_axes, pairs, strict=True):
        faint = {"size": 3, "opacity": 0.45}
        axes.points(
            synthetic[first], synthetic[second], "synthetic", theme.NEUTRAL, marker=faint, hoverinfo="skip"
        )
        for group, colour in group_colours(result).items():
            own = tuned[tuned["group"] == group]
            names, name = own["name"].tolist(), "recorded" if group == "all" else group
            axes.points(own[first], own[second], name, colour, names, {"size": 5}, customdata=names)
        for label, parameter in ((axes.x_axis, first), (axes.y_axis, second)):
            scale: dict[str, Any] = stimulus_scale(result, 4) if parameter == "peak" else {"nticks": 5}
            label(_axis_title(result, parameter), **scale)
    caption = (
        "The errors of a fit correlate its parameters, so the test takes them from different trials and "
        "compares them with independent ones. Click a unit for its curve."
    )
    return Panel(finding, plot, table, caption, height=60 + 160 * len(pairs) // 3)


def component_shapes(result: Result[Tuning]) -> Panel | None:
    if "components" not in result.tables:
        return None
    shapes, count = result.tables["components"], result.facts["components"]
    if not count:
        return Panel(result.findings["components"], caption="Its only curve is the mean one.")
    plot = Plot(legend={"x": 1.02, "y": 1, "title": {"text": "Variance", "font": {"size": 12}}})
    shares = result.tables["component_errors"]["variance_share"].to_numpy()
    for number, colour in zip(range(1, min(count, _MOST_SHAPES) + 1), theme.PALETTE, strict=False):
        own = shapes[shapes["component"] == number]
        name = f"PC{number}: {shares[number] - shares[number - 1]:.0%}"
        plot.axes.line(own["stimulus"], own["loading"], name, colour)
    plot.axes.hline(0)
    stimulus_axis(plot.axes, result)
    plot.axes.y_axis("Loading")
    caption = "The shapes in which units' curves differ most."
    caveats = [f"The first {_MOST_SHAPES} are drawn."] if count > _MOST_SHAPES else []
    return Panel(result.findings["components"], plot, shapes, caption, caveats=caveats)


def component_errors(result: Result[Tuning]) -> Panel | None:
    if "component_errors" not in result.tables:
        return None
    table, plot = result.tables["component_errors"], Plot(1, 2, gaps=(0.13, 0))
    best = int(table["held_out_error"].argmin())
    plot.axes.line(table["components"], table["training_error"], "Trials used", theme.NEUTRAL, 1.5, "dash")
    # The noise of the held-out trials dwarfs the dip, which the second panel magnifies.
    for axes, rows in zip(plot.all_axes, (table, table[max(best - 2, 0) :]), strict=True):
        axes.line(
            rows["components"], rows["held_out_error"], "Held out", mode="lines+markers", marker={"size": 5}
        )
        axes.vline(result.facts["components"], "kept")
        axes.x_axis("Components", dtick=1 + len(rows) // 7)
    plot.axes.y_axis("Mean squared error (Hz²)", rangemode="tozero")
    caption = "The minimum is magnified on the right. Click to keep that many."
    return Panel(result.findings["errors"], plot, table, caption)


def synthetic_cells(result: Result[Tuning]) -> Panel | None:
    if "synthetic" not in result.tables:
        return None
    synthetic, table, stimuli = result.tables["synthetic"], result.table, np.array(result.facts["classes"])
    recorded_hz = result.tables["curves"]["rate_hz"].to_numpy().reshape(len(table), -1)
    curves_by_title = {"Recorded": (recorded_hz[table["tuned"]], table["group"][table["tuned"]].to_numpy())}
    for model, own in synthetic.groupby("model", sort=False):
        name = f"{curve_name(result)} model" if model == "gaussian" else "PCA model"
        curves_by_title[name] = result.arrays["synthetic_hz"][own.index], own["group"].to_numpy()
    plot = Plot(
        1, len(curves_by_title), titles=list(curves_by_title), share_y=True, gaps=(0.03, 0), showlegend=False
    )
    groups, colours = synthetic["group"].unique(), group_colours(result)
    for axes, (rates_hz, names) in zip(plot.all_axes, curves_by_title.values(), strict=True):
        means = pd.DataFrame(rates_hz).groupby(names).mean()
        for group in means.index.intersection(groups):
            own = rates_hz[names == group]
            examples = own[:: math.ceil(len(own) * len(groups) / _EXAMPLE_CELLS)]
            # NaN between the curves lets one trace draw them all.
            x = np.tile(np.r_[stimuli, np.nan], len(examples))
            y = np.c_[examples, np.full(len(examples), np.nan)].ravel()
            axes.line(x, y, None, theme.faded(colours[group], 0.45), 1, hoverinfo="skip")
            axes.line(stimuli, means.loc[group], group, colours[group], 3)
        stimulus_axis(axes, result)
        axes.y_axis("Rate (Hz)", rangemode="tozero")
    caption = "Thin lines are single cells, and thick ones the mean of a group, in the colours above."
    return Panel(result.findings["synthetic"], plot, synthetic, caption + trained_caption(result))
