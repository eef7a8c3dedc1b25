"""Simulated observers beside theory: one panel for each group, one marker for each readout."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.tuning.discrimination import Discrimination
from ....analysis.methods.tuning.readouts import DISCRIMINATORS
from ....analysis.methods.tuning.wording import at_stimulus, step_unit
from ...plotting import theme
from ...plotting.marks import error_bars
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .stimulus import (
    group_colours,
    line_with_band,
    log_ticks,
    plot_per_group,
    stimulus_axis,
    trained_caption,
)

_MARKERS = dict(zip(DISCRIMINATORS, ("circle", "diamond-open", "x-thin-open"), strict=True))
_LIKELIEST = DISCRIMINATORS[0]


def _marker(readout: str) -> dict[str, Any]:
    return {
        "symbol": _MARKERS[readout],
        "size": 6 if readout == _LIKELIEST else 9,
        "line": {"width": 0 if readout == _LIKELIEST else 1.3},
    }


def _add_key(plot: Plot, readouts: list[str]) -> None:
    """Colour stands for the group, so the legend shows the readouts in grey."""
    for readout in readouts:
        if readout in _MARKERS:
            plot.axes.points([np.nan], [np.nan], readout, theme.NEUTRAL, marker=_marker(readout))
        else:
            plot.axes.line([np.nan], [np.nan], readout, theme.NEUTRAL)


def _panels(result: Result[Discrimination], table: str, against: str) -> tuple[Plot, int, pd.DataFrame]:
    rows, groups, colours = result.tables[table], result.facts["modelled_groups"], group_colours(result)
    rows = rows[rows["against"] == against]
    plot, height = plot_per_group(groups, 260, share_y=True)
    _add_key(plot, list(rows["readout"].unique()))
    for axes, group in zip(plot.all_axes, groups, strict=False):
        for readout, own in rows[rows["group"] == group].groupby("readout", sort=False):
            colour = colours[group]
            if readout in _MARKERS:
                bars = error_bars(own, theme.faded(colour, 0.5), "error")
                axes.points(
                    own[against], own["error"], readout, colour, marker=_marker(readout), error_y=bars
                )
            else:
                line_with_band(axes, own[against], own, "error", readout, colour)
        if against == "stimulus":
            stimulus_axis(axes, result)
        elif against == "size":
            axes.x_axis("Cells", type="log", tickvals=rows["size"].unique()[::2].tolist())
        else:
            axes.x_axis(f"Step ({step_unit(result.request)})", rangemode="tozero", nticks=5, tickangle=0)
        if table == "discrimination":
            axes.hline(0.5, "chance" if axes is plot.axes else "")
            axes.y_axis("Error", range=[-0.015, 0.56], tickformat=".0%")
        else:
            finite = rows["error"][np.isfinite(rows["error"]) & (rows["error"] > 0)]
            ends = np.array([0.7 * finite.min(), 1.4 * finite.max()])
            error = "RMS angular error" if result.request.period else "RMS error"
            axes.y_axis(
                f"{error} ({step_unit(result.request)})", range=np.log10(ends).tolist(), **log_ticks(*ends)
            )
    return plot, height, rows


def error_by_size(result: Result[Discrimination]) -> Panel:
    if result.table.empty:
        return Panel(result.finding, caption="No group has the tuned cells to simulate.")
    plot, height, rows = _panels(result, "discrimination", "size")
    caption = (
        f"Simulated Poisson cells, around {at_stimulus(result.request, result.facts['stimulus'])}. Theory is "
        "the error that their Fisher information predicts for large populations. "
        "Bands are 95% bootstrap intervals over units, and bars over the populations drawn."
    )
    return Panel(result.findings["size"], plot, rows, caption, height=height)


def error_by_step(result: Result[Discrimination]) -> Panel | None:
    if result.table.empty:
        return None
    plot, height, rows = _panels(result, "discrimination", "step")
    return Panel(result.findings["step"], plot, rows, height=height)


def d_primes(result: Result[Discrimination]) -> Panel | None:
    if result.table.empty:
        return None
    table, groups, plot = result.tables["d_prime"], result.facts["modelled_groups"], Plot()
    _add_key(plot, ["theory", *DISCRIMINATORS])
    for row, (group, own) in enumerate(table.groupby("group", sort=False)):
        colour, theory = group_colours(result)[group], own.iloc[0]
        fill = {"fillcolor": theme.faded(colour, 0.18), "line": {"width": 0}, "layer": "below"}
        plot.axes.shape("rect", x0=theory["low"], x1=theory["high"], y0=row - 0.4, y1=row + 0.4, **fill)
        plot.axes.line([theory["d_prime"]] * 2, [row - 0.4, row + 0.4], "theory", colour)
        for shift, readout in zip((-0.25, 0, 0.25), DISCRIMINATORS, strict=True):
            fit = own[own["readout"] == readout]
            bars = error_bars(fit, theme.faded(colour, 0.6), "d_prime")
            plot.axes.points(
                fit["d_prime"], [row + shift], readout, colour, marker=_marker(readout), error_x=bars
            )
    plot.axes.x_axis(f"d′ of {result.request.size} cells", rangemode="tozero", showgrid=True)
    plot.axes.y_axis("", groups, range=[len(groups) - 0.5, -0.5], visible=groups != ["all"])
    caption = (
        "d′ is the distance between the two stimuli's responses, in standard deviations. It is fitted to "
        "each curve of error against the number of cells."
    )
    return Panel(result.findings["d_prime"], plot, table, caption, height=120 + 45 * len(groups))


def estimation_by_size(result: Result[Discrimination]) -> Panel | None:
    if result.table.empty:
        return None
    plot, height, rows = _panels(result, "estimation", "size")
    caption = "The title gives maximum likelihood's error. No unbiased estimate beats the Cramér–Rao bound."
    return Panel(result.findings["estimation"], plot, rows, caption, height=height)


def estimation_by_stimulus(result: Result[Discrimination]) -> Panel | None:
    if result.table.empty:
        return None
    plot, height, rows = _panels(result, "estimation", "stimulus")
    caption = f"For {result.request.size} cells.{trained_caption(result)}"
    return Panel(result.findings["range"], plot, rows, caption, height=height)
