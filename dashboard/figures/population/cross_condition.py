"""Generalisation across the values of a second label: over time, and for each pair of values."""

from typing import Any

import numpy as np

from ....analysis.core.result import Result
from ....analysis.stats.finding import described
from ....analysis.stats.onsets import significant_runs
from ....analysis.wording.columns import axis_title, noun, span_text
from ...plotting import theme
from ...plotting.maps import colours_about
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from . import decode
from .timecourse import shown_window


def curve(result: Result[Any]) -> Panel:
    table, other, plot = result.table, noun(result.request.across), Plot(hovermode="x")
    axes, time_ms, shown = plot.axes, table["stop_ms"].to_numpy(), table.iloc[shown_window(result)]
    ends = [table["start_ms"].iloc[0], time_ms[-1]]
    low, high = decode.score_range(result, table[["score", "within"]].to_numpy())
    decode.mark_chance(axes, result, ends, None)
    axes.line(time_ms, table["within"], f"same {other}", theme.NEUTRAL, 1.5, "dash")
    axes.line(time_ms, table["score"], f"other {other}")
    axes.points([shown.stop_ms], [shown.score], colour=theme.HIGHLIGHT, hoverinfo="skip")
    runs = time_ms[significant_runs(table["p"].to_numpy())]
    decode.mark_significant(axes, runs, result.request.step_ms, high)
    axes.time_axis(result, "Window's end", range=ends)
    axes.y_axis(result.facts["metric_title"], range=[low, high + 0.05 * (high - low)])
    caption = f"Trained on each {other} in turn and tested on the others. Click a window for its pairs."
    return Panel(result.finding, plot, table, caption, decode.untested_links(result))


def pairs(result: Result[Any]) -> Panel:
    shown, values, plot = result.table.iloc[shown_window(result)], result.facts["across_values"], Plot()
    table, axes = result.tables["conditions"], plot.axes
    table = table[table["stop_ms"] == shown.stop_ms]
    scores, across = table["score"].to_numpy().reshape(len(values), -1), result.request.across
    look: dict[str, Any] = {"xgap": 1, "ygap": 1, "texttemplate": "%{z:.2f}" if len(values) <= 6 else ""}
    axes.heatmap(scores, title=result.facts["metric_title"], **look, **colours_about(shown.chance, scores))
    ends = [-0.5, len(values) - 0.5]
    axes.x_axis(axis_title(across, "tested"), values, range=ends, constrain="domain")
    axes.y_axis(
        axis_title(across, "trained"), values, range=ends[::-1], constrain="domain", scaleanchor=axes.x
    )
    between = scores[~np.eye(len(values), dtype=bool)]
    title = (
        f"at {span_text(shown.start_ms, shown.stop_ms)}, the mean score is {np.diag(scores).mean():.2f} "
        f"within and {between.mean():.2f} across"
    )
    return Panel(described(title), plot, table, "Click a square for that transfer's map over time.")
