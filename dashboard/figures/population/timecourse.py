"""The decoding score over time, and the predictions in one window."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.population.decode import Decode
from ....analysis.methods.population.timecourse import Timecourse
from ....analysis.stats.onsets import significant_runs
from ....analysis.stats.permutation import ALPHA
from ....analysis.wording.columns import axis_title, span_text, subject, value_name
from ...plotting import theme
from ...plotting.marks import class_key
from ...plotting.movement import mark_reactions
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.predictions import confusion_panel, regression_panel
from . import decode


def shown_window(result: Result[Timecourse]) -> int:
    """The row that was clicked, or else the best, among those computed so far."""
    scores, at_ms = result.table["score"].to_numpy(), result.request.at_ms
    if at_ms is None:
        return int(np.nanargmax(scores))
    return int(
        np.where(np.isnan(scores), np.inf, np.abs(result.table["stop_ms"].to_numpy() - at_ms)).argmin()
    )


def curve(result: Result[Timecourse]) -> Panel:
    table, facts = result.table, result.facts
    time_ms, scores = table["stop_ms"].to_numpy(), table["score"].to_numpy()
    low, high = decode.score_range(result, scores)
    top = high + 0.12 * (high - low)  # room for the word “reactions”
    plot = Plot(hovermode="x")
    axes = plot.axes
    ends = [table["start_ms"].iloc[0], time_ms[-1]]
    decode.mark_chance(axes, result, ends)
    axes.line(time_ms, scores, mode="lines" if len(table) > 12 else "lines+markers")
    if len(runs := result.tables["significant"]):
        # Half a step to each side, so that a single window shows too.
        half = (result.request.step_ms or 0) / 2
        first_ms, last_ms = (runs[name].to_numpy() for name in ("first_stop_ms", "last_stop_ms"))
        bars = np.c_[first_ms - half, last_ms + half, np.full(len(runs), np.nan)].ravel()
        axes.line(bars, np.full(len(bars), high), "significant", theme.PALETTE[2], width=4, hoverinfo="skip")
    shown = table.iloc[shown_window(result)]
    mark_reactions(axes, facts.get("first_reactions_ms"), *ends)
    axes.line(
        [shown.start_ms, shown.stop_ms],
        [shown.score] * 2,
        "best window" if result.request.at_ms is None else "chosen window",
        theme.HIGHLIGHT,
        hoverinfo="skip",
    )
    axes.points([shown.stop_ms], [shown.score], colour=theme.HIGHLIGHT, hoverinfo="skip")
    axes.time_axis(result, "Window's end", range=ends)
    axes.y_axis(facts["metric_title"], range=[low, top])
    caption = "Click a window for its predictions; drag to set the range."
    if facts["threshold"] is not None:
        caption += " Above the band p ≤ 0.05, corrected over windows."
    if any(
        event != result.request.align and ends[0] < at < ends[1] for event, at in facts["events_ms"].items()
    ):
        caption += " Event times are medians."
    return Panel(_finding(result), plot, caption=caption, links=decode.untested_links(result))


def _finding(result: Result[Timecourse]) -> str:
    time_ms, scores, p = (result.table[name].to_numpy() for name in ("stop_ms", "score", "p"))
    label, best = subject(result.request.label), np.nanargmax(scores)
    peak = f"{scores[best]:.2f} at {time_ms[best]:g} ms"
    if np.isnan(p).all():
        progress = "; still computing" if result.partial else ""
        return f"{label} decoding peaks at {peak}{progress}"
    runs = significant_runs(p)
    if not len(runs):
        return f"{label} is not decodable in any window; best {peak}"
    first, last = runs[0]
    if len(runs) > 1 and best > last:  # the peak lies after the first stretch
        when = f"in {len(runs)} stretches, first at {time_ms[first]:g} ms"
    elif (p <= ALPHA).all():
        when = "in every window"
    elif len(runs) > 1 or last == len(p) - 1:
        when = f"from {time_ms[first]:g} ms"
    elif first < last:
        when = f"from {time_ms[first]:g} to {time_ms[last]:g} ms"
    else:
        when = f"in one window only, at {time_ms[first]:g} ms"
    return f"{label} is decodable {when}; peak {peak}"


def predictions(result: Result[Timecourse]) -> Panel:
    window, arrays = shown_window(result), result.arrays
    start_ms, stop_ms = (result.table[name].iloc[window] for name in ("start_ms", "stop_ms"))
    when = f"At {span_text(start_ms, stop_ms)}"
    if result.request.regresses:
        tested = arrays["fold"] >= 0
        panel = regression_panel(result, arrays["true"][tested], arrays["predicted"][window, tested], when)
    else:
        panel = confusion_panel(result, arrays["confusion"][window], when)
    link = decode.link_to(Decode, result, start_ms=float(start_ms), stop_ms=float(stop_ms))
    return replace(panel, links=[("Decode this window alone", link)])


def hit_rates(result: Result[Timecourse]) -> Panel:
    confusion, classes = result.arrays["confusion"], result.facts["classes"]
    tested, time_ms = confusion.sum(axis=2), result.table["stop_ms"].to_numpy()
    hits = np.einsum("wcc->wc", confusion) / np.where(tested > 0, tested, np.nan)
    plot = Plot()
    axes = plot.axes
    if len(classes) <= 4:
        for name, rates, colour in zip(classes, hits.T, theme.class_colours(result), strict=True):
            axes.line(time_ms, rates, name, colour, width=1.5, yhoverformat=".0%")
        axes.hline(1 / len(classes), "chance")
        class_key(axes, result)
        axes.y_axis("Hit rate", range=[0, 1.02], tickformat=".0%")
    else:
        look: dict[str, Any] = {"colourbar": {"tickformat": ".0%"}, "zhoverformat": ".0%"}
        axes.heatmap(hits.T, time_ms, title="Hit rate", colorscale=theme.SHARES, **look)
        axes.y_axis(axis_title(result.request.label), classes, autorange="reversed")
    axes.time_axis(result, "Window's end")
    window, best = np.unravel_index(np.nanargmax(hits), hits.shape)
    which = value_name(result.request.label, classes[best])
    title = f"The highest hit rate is {hits[window, best]:.0%}, for {which} at {time_ms[window]:g} ms"
    caption = (
        "The share of a class's held-out trials that is read correctly; a favoured class is always high."
    )
    return Panel(title, plot, caption=caption)
