"""Driven units: response against baseline, and the rates behind it."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.units.driven import Driven
from ....analysis.text import counted
from ....analysis.wording.numbers import rounded
from ....analysis.wording.options import words
from ...plotting import theme
from ...plotting.axes import event_name
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_name

_GROUPS = ((True, "driven", theme.ACCENT), (False, "not driven", theme.NEUTRAL))


def units(result: Result[Driven]) -> Panel:
    table, request, plot = result.table, result.request, Plot()
    axes, top = plot.axes, table["baseline_hz"].max() * 1.1
    axes.line([0, top], [0, top], colour=theme.NEUTRAL, width=1, dash="dash", hoverinfo="skip")
    marker = {"size": 9 if len(table) < 150 else 5}
    for driven, name, colour in _GROUPS:
        part = table[table["driven"] == driven]
        ids = part["unit"].tolist()
        labels = list(map(unit_name, ids))
        axes.points(part["baseline_hz"], part["response_hz"], name, colour, labels, marker, customdata=ids)
    axes.x_axis("Baseline (Hz)", rangemode="tozero")
    axes.y_axis("Peak rate (Hz)" if request.rule == "peak" else "Response (Hz)", rangemode="tozero")
    event = words(event_name(request.align))
    driven_ids = table["unit"][table["driven"]].tolist()
    links = [("Decode from the driven units", Link({"units": driven_ids}, page="timecourse"))]
    return Panel(
        f"{event} drives {len(driven_ids) or 'none'} of {counted(len(table), 'unit')}",
        plot,
        caption="On the dashed line, response equals baseline. Click a unit to open its raster.",
        links=links if driven_ids else [],
    )


def rates(result: Result[Driven]) -> Panel:
    plot, time_ms, driven = Plot(), result.arrays["time_ms"], result.table["driven"].to_numpy()
    title = "No unit's rate rises reliably in this window"
    for is_driven, name, colour in _GROUPS:
        if (driven == is_driven).any():
            mean_hz = np.nanmean(result.arrays["rates_hz"][driven == is_driven], axis=0)
            plot.axes.line(time_ms, mean_hz, name, colour)
            if is_driven:
                title = (
                    f"Driven units peak at {rounded(mean_hz.max())} Hz, at {time_ms[mean_hz.argmax()]:g} ms"
                )
    plot.axes.time_axis(result)
    plot.axes.y_axis("Mean rate (Hz)", rangemode="tozero")
    return Panel(title, plot, caption="The mean over all stimuli and over the units of each kind.")
