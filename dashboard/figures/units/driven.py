"""Driven units: response against baseline, and the rates behind it."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.units.driven import Driven
from ...plotting import theme
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_name

_GROUPS = (
    ("none", "not driven", theme.NEUTRAL),
    ("rises", "rate rises", theme.HIGHLIGHT),
    ("falls", "rate falls", theme.ACCENT),
)


def units(result: Result[Driven]) -> Panel:
    table, is_peak, plot = result.table, result.request.rule == "peak", Plot()
    axes, baseline_hz = plot.axes, table["baseline_hz" if is_peak else "expected_hz"]
    top = baseline_hz.max() * 1.1
    axes.line([0, top], [0, top], colour=theme.NEUTRAL, width=1, dash="dash", hoverinfo="skip")
    marker = {"size": 9 if len(table) < 150 else 5}
    for direction, name, colour in _GROUPS:
        part = table[table["direction"] == direction]
        if ids := part["unit"].tolist():
            labels = list(map(unit_name, ids))
            axes.points(
                baseline_hz[part.index], part["response_hz"], name, colour, labels, marker, customdata=ids
            )
    axes.x_axis("Baseline (Hz)" if is_peak else "Expected from the baseline's trend (Hz)", rangemode="tozero")
    axes.y_axis("Peak rate (Hz)" if is_peak else "Rate in the clearest window (Hz)", rangemode="tozero")
    driven_ids = table["unit"][table["driven"]].tolist()
    links = [("Decode from the driven units", Link({"units": driven_ids}, page="timecourse"))]
    return Panel(
        result.findings["driven"],
        plot,
        table,
        caption="On the dashed line the two are equal. Click a unit to open its raster.",
        links=links if driven_ids else [],
    )


def rates(result: Result[Driven]) -> Panel:
    plot, time_ms = Plot(), result.arrays["time_ms"]
    for direction, name, colour in _GROUPS:
        if (chosen := (result.table["direction"] == direction).to_numpy()).any():
            plot.axes.line(time_ms, np.nanmean(result.arrays["rates_hz"][chosen], axis=0), name, colour)
    plot.axes.time_axis(result)
    plot.axes.y_axis("Mean rate (Hz)", rangemode="tozero")
    caveat = "Units are grouped by the trials that are shown."
    return Panel(result.findings["rates"], plot, caption="The mean over all stimuli.", caveats=[caveat])
