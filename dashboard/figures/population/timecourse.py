"""The decoding score over time, and the predictions in one window."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.problem.reading import counted_windows
from ....analysis.core.result import Result
from ....analysis.methods.population.decode import Decode
from ....analysis.methods.population.timecourse import Timecourse
from ....analysis.stats.finding import described
from ....analysis.text import as_text
from ....analysis.wording.columns import axis_title, noun, span_text
from ...plotting import theme
from ...plotting.marks import class_key
from ...plotting.movement import mark_reactions
from ...plotting.panel import Link, Panel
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
    if result.request.averages_sessions:
        return _average(result)
    table, facts = result.table, result.facts
    time_ms, scores = table["stop_ms"].to_numpy(), table["score"].to_numpy()
    low, high = decode.score_range(result, scores)
    top = high + 0.12 * (high - low)  # room for the word “reactions”
    plot = Plot(hovermode="x")
    axes = plot.axes
    ends = [table["start_ms"].iloc[0], time_ms[-1]]
    decode.mark_chance(axes, result, ends)
    axes.line(time_ms, scores, mode="lines" if len(table) > 12 else "lines+markers")
    decode.mark_significant(axes, result.tables["significant"].to_numpy(), result.request.step_ms or 0, high)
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
    caveats = []
    if facts["threshold"] is not None:
        caveats.append("Above the band p ≤ 0.05, corrected over windows.")
    if any(
        event != result.request.align and ends[0] < at < ends[1] for event, at in facts["events_ms"].items()
    ):
        caveats.append("Event times are medians.")
    links = decode.untested_links(result)
    if facts.get("pseudo_population"):
        caveats.insert(0, "Units pooled.")
        links.append(("Sessions averaged", Link({"study_view": "sessions_averaged"})))
    return Panel(result.finding, plot, table, caption, links, caveats=caveats)


def _average(result: Result[Timecourse]) -> Panel:
    table, sessions, plot = result.table, result.tables["sessions"], Plot(hovermode="x")
    axes, time_ms, known = plot.axes, table["stop_ms"].to_numpy(), table.dropna(subset="low")
    each = sessions.pivot_table("score", "session", "stop_ms")
    ends = [table["start_ms"].iloc[0], time_ms[-1]]
    low, high = decode.score_range(result, sessions["score"].to_numpy())
    decode.mark_chance(axes, result, ends)
    axes.strokes(each.columns.to_numpy(), each.dropna().to_numpy(), theme.faded(theme.NEUTRAL, 0.35))
    axes.band(known["stop_ms"], known["low"], known["high"], "95% interval")
    axes.line(time_ms, table["score"], "mean", width=3, mode="lines" if len(table) > 12 else "lines+markers")
    decode.mark_significant(axes, result.tables["significant"].to_numpy(), result.request.step_ms or 0, high)
    axes.time_axis(result, "Window's end", range=ends)
    axes.y_axis(result.facts["metric_title"], range=[low, high + 0.05 * (high - low)])
    how = ": the mean over animals of each one's sessions" if result.facts["subjects"] > 1 else ""
    caveat = f"Sessions averaged{how}. Thin lines are sessions."
    links = [("Units pooled", Link({"study_view": None})), *decode.untested_links(result)]
    return Panel(result.finding, plot, table, links=links, caveats=[caveat])


def beyond(result: Result[Timecourse]) -> Panel | None:
    panel = decode.beyond(result)
    if panel is None or "beyond" not in result.tables:
        return panel
    table, plot = result.tables["beyond"], Plot(hovermode="x")
    held = replace(result, facts={**result.facts, "threshold": result.facts["beyond_threshold"]})
    ends = [table["start_ms"].iloc[0], table["stop_ms"].iloc[-1]]
    decode.mark_chance(plot.axes, held, ends)
    plot.axes.line(table["stop_ms"], table["score"], mode="lines" if len(table) > 12 else "lines+markers")
    plot.axes.time_axis(result, "Window's end", range=ends)
    plot.axes.y_axis(result.facts["metric_title"], range=decode.score_range(held, table["score"].to_numpy()))
    return replace(panel, plot=plot, table=table)


def predictions(result: Result[Timecourse]) -> Panel:
    window, arrays = shown_window(result), result.arrays
    when = span_text(*(result.table[name].iloc[window] for name in ("start_ms", "stop_ms")))
    if result.request.regresses:
        table = result.tables["trials"].assign(true=arrays["true"], predicted=arrays["predicted"][window])
        panel = regression_panel(result, table[arrays["fold"] >= 0], when)
    else:
        panel = confusion_panel(result, arrays["confusion"][window], when)
    return replace(panel, links=[("Decode this window alone", _window_link(result, window))])


def _window_link(result: Result[Timecourse], window: int) -> Link:
    """The same score on its own. Only a sliding window can be smoothed, or have further features."""
    request, windows = result.request, counted_windows(result.request)
    ends = {"start_ms": float(windows.start_ms[window]), "stop_ms": float(windows.stop_ms[window])}
    if request.smoothing_kernel or request.history or request.trial_number:
        return Link({**ends, "window_ms": request.window_ms, "step_ms": request.step_ms, "at_ms": None})
    return decode.link_to(Decode, result, **ends)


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
    title = described(f"hit rate for each {noun(result.request.label)}")
    table = pd.DataFrame(hits, columns=[f"hit rate: {as_text(name)}" for name in classes])
    table = pd.concat([result.table[["start_ms", "stop_ms"]], table], axis=1)
    caption = (
        "The share of a class's held-out trials that is read correctly; a favoured class is always high."
    )
    return Panel(title, plot, table, caption)
