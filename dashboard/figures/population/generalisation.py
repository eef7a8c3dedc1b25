"""The map of training time × test time, and one of its rows."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.population.generalisation import Generalisation
from ....analysis.stats.onsets import significant_runs
from ....analysis.stats.permutation import ALPHA
from ....analysis.wording.columns import noun, subject
from ...plotting import theme
from ...plotting.maps import OUTLINED, colours_about
from ...plotting.marks import outline
from ...plotting.movement import mark_reactions
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from . import decode


def _grids(result: Result[Generalisation]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The windows' ends, and the scores and p as [train, test]."""
    time_ms = result.table["test_stop_ms"].unique()
    scores, p = (result.table[name].to_numpy().reshape(len(time_ms), -1) for name in ("score", "p"))
    return time_ms, scores, p


def _best_pair(scores: np.ndarray, p: np.ndarray) -> tuple[int, int]:
    """The training and test window of the best score; of the best significant one, if there is any."""
    eligible = np.where(p <= ALPHA, scores, np.nan) if (p <= ALPHA).any() else scores
    train, test = np.unravel_index(np.nanargmax(eligible), scores.shape)
    return int(train), int(test)


def _shown_row(result: Result[Generalisation]) -> int:
    """The row that was clicked, or else the best, among those computed so far."""
    (time_ms, scores, p), at_ms = _grids(result), result.request.at_ms
    if at_ms is None:
        return _best_pair(scores, p)[0]
    return int(np.abs(time_ms[np.isfinite(scores[:, 0])] - at_ms).argmin())


def map_panel(result: Result[Generalisation]) -> Panel:
    (time_ms, scores, p), request, chance = _grids(result), result.request, result.facts["chance"]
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
    if (p <= ALPHA).any():
        caption += f" {OUTLINED}"
    return Panel(_finding(result), plot, caption=caption, links=decode.untested_links(result))


def _finding(result: Result[Generalisation]) -> str:
    (time_ms, scores, p), label = _grids(result), subject(result.request.label)
    train, test = _best_pair(scores, p)
    peak, significant = f"{scores[train, test]:.2f}", p <= ALPHA
    if np.isnan(p).all():
        where = f"trained at {time_ms[train]:g} ms and tested at {time_ms[test]:g} ms"
        progress = "; still computing" if result.partial else ""
        return f"{label} decoding peaks at {peak}, {where}{progress}"
    if not significant.any():
        failure = "does not transfer" if result.request.transfers else "is not decodable"
        return f"{label} {failure} at any pair of times; best {peak}"
    if result.request.transfers:
        return f"{label} transfers; peak {peak}, tested at {time_ms[test]:g} ms"
    # Count only pairs that do not overlap: windows that share spikes always generalise.
    starts_ms, decodable = result.table["test_start_ms"].unique(), np.diag(significant)
    apart = (starts_ms[:, None] >= time_ms) & np.outer(decodable, decodable)
    if not apart.any():
        return f"{label} is decodable too briefly to tell whether its code lasts; peak {peak}"
    share = significant[apart | apart.T].mean()
    return (
        f"The code for {noun(result.request.label)} holds across {share:.0%} of the pairs of decodable times"
    )


def row_panel(result: Result[Generalisation]) -> Panel:
    (time_ms, scores, p), row, facts = _grids(result), _shown_row(result), result.facts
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
    best, runs = scores[row].argmax(), significant_runs(p[row])
    reading = f"scores best at {time_ms[best]:g} ms: {scores[row, best]:.2f}"
    if len(runs):
        first, last = time_ms[runs[np.diff(runs).argmax()]]
        reading = f"holds from {first:g} to {last:g} ms" if first < last else f"holds only at {first:g} ms"
    elif np.isfinite(p).any():
        reading = "is significant nowhere"
    caption = "One row of the map, beside a decoder trained anew in each window. Times are windows' ends."
    if facts["threshold"] is not None and (scores[row] > facts["threshold"])[p[row] > ALPHA].any():
        caption += " A score above the band counts only if its training window is significant too."
    return Panel(f"Trained at {time_ms[row]:g} ms, the decoder {reading}", plot, caption=caption)
