"""Fisher information, thresholds and Chernoff distances, group beside group."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.tuning.information import Information
from ....analysis.methods.tuning.wording import step_unit, unit_column
from ....analysis.text import counted
from ....analysis.wording.columns import axis_title
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from .polar import polar_axes
from .stimulus import (
    group_colours,
    group_plot,
    line_with_band,
    log_ticks,
    plot_per_group,
    stimulus_axis,
    stimulus_scale,
    trained_caption,
)

_THRESHOLD_RANGE = 30  # thresholds run to infinity where curves are flat, so the axis stops at this ratio


def _lines(result: Result[Information], table: pd.DataFrame, column: str, **options: Any) -> Plot:
    plot, colours = group_plot(result, **options), group_colours(result)
    for group, rows in table.groupby("group", sort=False):
        line_with_band(plot.axes, rows["stimulus"], rows, column, group, colours[group])
    stimulus_axis(plot.axes, result)
    if result.facts["stimulus"] != result.request.trained:
        plot.axes.vline(result.facts["stimulus"], "chosen", dash="dash")
    return plot


def _per_square(result: Result[Information]) -> str:
    unit = step_unit(result.request)
    return f"1/{ {'octaves': 'octave', '°': 'degree'}.get(unit, unit) }²"


def fisher(result: Result[Information]) -> Panel:
    request, table = result.request, result.table
    beside = {"columns": 2, "widths": [3, 1], "gaps": (0.03, 0)} if request.period else {}
    plot = _lines(result, table, "information", **beside)
    plot.axes.y_axis(f"Fisher information ({_per_square(result)})", rangemode="tozero")
    if request.period:
        polar = polar_axes(plot[0, 1], request, table["information"].max(), "")
        for group, rows in table.groupby("group", sort=False):
            polar.loop(rows["stimulus"], rows["information"], group_colours(result)[group])
    caption = (
        "The higher it is, the finer the steps that the rates can tell. It is cross-validated, for "
        f"{counted(result.facts['matched_units'], 'independent Poisson cell')} like the recorded units, "
        "tuned or not. Bands are 95% bootstrap intervals. Click a curve to choose a stimulus."
    )
    # The groups may be this page's default, and the other page has its own.
    link = Link({"by": list(request.by or ())}, page="discrimination")
    return Panel(result.finding, plot, table, caption, [("Simulate observers", link)])


def thresholds(result: Result[Information]) -> Panel:
    table, finding = result.table, result.findings["threshold"]
    least = table["threshold_low"].min()
    if not np.isfinite(least):
        return Panel(finding, caption="A threshold needs evidence that the rates depend on the stimulus.")
    columns = {"threshold": "threshold", "threshold_low": "low", "threshold_high": "high"}
    table = table[["group", "stimulus", *columns]]
    highest = 10 * _THRESHOLD_RANGE * least
    shown = table[list(columns)].clip(upper=highest).fillna(highest).rename(columns=columns)
    plot = _lines(result, shown.join(table[["group", "stimulus"]]), "threshold")
    ends = np.array([0.9 * least, min(1.1 * shown["high"].max(), _THRESHOLD_RANGE * least)])
    plot.axes.y_axis(
        f"Threshold ({step_unit(result.request)})", range=np.log10(ends).tolist(), **log_ticks(*ends)
    )
    plot.layout["showlegend"] = False
    return Panel(finding, plot, table, "The least step that an ideal observer tells (d′ = 1).")


def linear_fisher(result: Result[Information]) -> Panel:
    table, colours, finding = result.tables["linear_fisher"], group_colours(result), result.findings["linear"]
    if table.empty:
        return Panel(finding)
    plot = _lines(result, table, "information")
    plot.layout["showlegend"] = False
    caption = "Between neighbouring stimuli, in units recorded together, less the bias of finite trials."
    if table["group"].nunique() == 1:
        plot.axes.line(
            table["stimulus"], table["naive"], "uncorrected", colours[table["group"].iloc[0]], 1, "dash"
        )
        caption += " The dashed line is uncorrected."
    plot.axes.hline(0)
    plot.axes.y_axis(f"Linear Fisher ({_per_square(result)})")
    return Panel(finding, plot, table, caption)


def _distances(result: Result[Information], column: str = "distance") -> dict[str, np.ndarray]:
    """Each group's symmetric matrix [stimulus, stimulus]."""
    size, matrices = len(result.facts["classes"]), {}
    for group, rows in result.tables["chernoff"].groupby("group", sort=False):
        upper = np.zeros((size, size))
        upper[np.triu_indices(size, 1)] = rows[column]
        matrices[group] = upper + upper.T
    return matrices


def chernoff_maps(result: Result[Information]) -> Panel:
    table, stimuli, matrices = result.tables["chernoff"], result.facts["classes"], _distances(result)
    plot, height = plot_per_group(list(matrices), 270, share_y=True)
    for index, (axes, matrix) in enumerate(zip(plot.all_axes, matrices.values(), strict=False)):
        axes.heatmap(
            matrix, stimuli, stimuli, "Chernoff distance", (0, table["distance"].abs().max()), None, not index
        )
        stimulus_axis(axes, result)
        axes.y_axis(axis_title(unit_column(result.request)), **stimulus_scale(result))
    caption = "Brighter pairs are easier: an ideal observer's error is at most ½·exp(−distance)."
    caption += trained_caption(result)
    return Panel(result.findings["chernoff"], plot, table, caption, height=height)


def chernoff_profile(result: Result[Information]) -> Panel:
    stimuli = result.facts["classes"]
    row = stimuli.index(result.facts["nearest_stimulus"])
    matrices = {column: _distances(result, column) for column in ("distance", "low", "high")}
    table = pd.concat(
        [
            pd.DataFrame(
                {"group": group, "stimulus": stimuli} | {key: of[group][row] for key, of in matrices.items()}
            )
            for group in matrices["distance"]
        ]
    )
    plot = _lines(result, table, "distance")
    plot.axes.y_axis("Chernoff distance", rangemode="tozero")
    return Panel(result.findings["distances"], plot, table, "The chosen stimulus's row of the maps above.")
