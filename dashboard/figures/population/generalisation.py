"""The map of training time × test time, and one of its rows."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.population.generalisation import Generalisation
from ....analysis.methods.population.map_findings import as_grids, best_pair, row_finding
from ....analysis.stats.permutation import ALPHA
from ...plotting import theme
from ...plotting.maps import OUTLINED, colours_about
from ...plotting.marks import outline
from ...plotting.movement import mark_reactions
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from . import decode


def _shown_row(result: Result[Generalisation]) -> int:
    """The row that was clicked, or else the best, among those computed so far."""
    (time_ms, scores, p), at_ms = as_grids(result.table), result.request.at_ms
    if at_ms is None:
        return best_pair(scores, p)[0]
    return int(np.abs(time_ms[np.isfinite(scores[:, 0])] - at_ms).argmin())


def map_panel(result: Result[Generalisation]) -> Panel:
    (time_ms, scores, p), request, chance = as_grids(result.table), result.request, result.facts["chance"]
    half = (request.step_ms or 0) / 2
    edges = np.r_[time_ms - half, time_ms[-1] + half]
    ends = edges[[0, -1]].tolist()
    plot = Plot()
    axes = plot.axes
    hover = "trained at %{y} ms, tested at %{x} ms: %{z:.2f}<extra></extra>"
    # Clip low scores: r² has no lower bound, and would use up the colour scale.
    colours = colours_about(chance, np.maximum(scores, chance - max(np.nanmax(scores) - chance, 0.15)))
    title, bar = result.facts["metric_title"], {"len": 0.8}
    axes.heatmap(scores, time_ms, time_ms, title, colourbar=bar, hovertemplate=hover, **colours)
    axes.line(ends, ends, None, theme.NEUTRAL, 1, "dot", hoverinfo="skip")
    outline(axes, p <= ALPHA, edges, edges)
    axes.line(ends, [time_ms[_shown_row(result)]] * 2, None, theme.PALETTE[2], 1.5, hoverinfo="skip")
    axes.time_axis(result, "Test time", range=ends, constrain="domain")
    axes.y_axis("Training time (ms)", range=ends, constrain="domain", scaleanchor=axes.x)
    for event_ms in result.facts["events_ms"].values():
        if ends[0] < event_ms < ends[1]:
            axes.hline(event_ms, dash="dot")
    caption = "A square is one lasting code; a thin diagonal is a changing one. Click a row to plot it."
    caveats = [OUTLINED] if (p <= ALPHA).any() else []
    return Panel(result.finding, plot, result.table, caption, decode.untested_links(result), caveats=caveats)


def row_panel(result: Result[Generalisation]) -> Panel:
    (time_ms, scores, p), row, facts = as_grids(result.table), _shown_row(result), result.facts
    plot = Plot(hovermode="x")
    axes, drawn = plot.axes, [scores[row], np.diag(scores)]
    decode.mark_chance(axes, result, time_ms[[0, -1]], None)
    if result.request.transfers and "training" in result.tables:
        drawn.append(result.tables["training"]["score"].to_numpy())
        axes.line(time_ms, drawn[-1], "within training", theme.NEUTRAL, 1.5, "dash")
    axes.line(time_ms, np.diag(scores), "diagonal", width=1.5)
    axes.line(time_ms, scores[row], "this row", theme.PALETTE[2], 2.5)
    axes.points([time_ms[row]], [scores[row, row]], colour=theme.PALETTE[2], hoverinfo="skip")
    mark_reactions(axes, facts.get("first_reactions_ms"), time_ms[0], time_ms[-1])
    axes.time_axis(result, "Test time", range=time_ms[[0, -1]].tolist())
    axes.y_axis(facts["metric_title"], range=decode.score_range(result, np.concatenate(drawn)))
    caption = "One row of the map, beside a decoder trained anew in each window. Times are windows' ends."
    caveats = []
    if facts["threshold"] is not None and (scores[row] > facts["threshold"])[p[row] > ALPHA].any():
        caveats.append("A score above the band counts only if its training window is significant too.")
    table = result.table.iloc[row * len(time_ms) : (row + 1) * len(time_ms)]
    return Panel(
        row_finding(result, row), plot, table.assign(diagonal=np.diag(scores)), caption, caveats=caveats
    )
