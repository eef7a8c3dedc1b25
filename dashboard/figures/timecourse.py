"""The decoding score over time, and the predictions in one window."""

from dataclasses import replace

import numpy as np

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.methods.timecourse import TimecourseRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.figures import decode, theme
from spikelens.dashboard.figures.columns import amount, axis_title, subject
from spikelens.dashboard.figures.movement import mark_reactions
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.figures.plot import Plot


def shown_window(result: Result[TimecourseRequest]) -> int:
    """The row that was clicked, or else the best, among those computed so far."""
    table, at_ms = result.table.dropna(subset="score"), result.request.at_ms
    return int(table["score"].idxmax() if at_ms is None else (table["stop_ms"] - at_ms).abs().idxmin())


def curve(result: Result[TimecourseRequest]) -> Panel:
    table, facts = result.table, result.facts
    time_ms, scores = table["stop_ms"].to_numpy(), table["score"].to_numpy()
    low, high = decode.score_range(result, scores)
    top = high + 0.12 * (high - low)  # room for the word “reactions”
    plot = Plot(hovermode="x")
    axes = plot.axes
    if facts["threshold"] is not None:
        axes.band(time_ms[[0, -1]], facts["chance"], facts["threshold"], "within chance", theme.NEUTRAL)
    axes.hline(facts["chance"], "chance")
    axes.line(time_ms, scores, mode="lines" if len(table) > 12 else "lines+markers")
    if len(runs := result.tables["significant"]):
        # Half a step to each side, so that a single window shows too.
        half = (result.request.step_ms or 0) / 2
        ends = np.c_[runs["first_stop_ms"] - half, runs["last_stop_ms"] + half, np.full(len(runs), np.nan)]
        level = np.full(ends.size, high)
        axes.line(ends.ravel(), level, "significant", theme.PALETTE[2], width=4, hoverinfo="skip")
    shown = table.iloc[shown_window(result)]
    mark_reactions(axes, facts.get("first_reactions_ms"), table["start_ms"].iloc[0], time_ms[-1])
    axes.line(
        [shown.start_ms, shown.stop_ms],
        [shown.score] * 2,
        "chosen window",
        theme.HIGHLIGHT,
        hoverinfo="skip",
    )
    axes.points([shown.stop_ms], [shown.score], colour=theme.HIGHLIGHT, hoverinfo="skip")
    axes.time_axis(result, "End of the window", range=[table["start_ms"].iloc[0], time_ms[-1]])
    axes.y_axis(facts["metric_title"], range=[low, top])
    caption = "Click a window to see its predictions; drag to set the range."
    if facts["threshold"] is not None:
        caption += " Scores above the grey band are significant, corrected over all windows."
    return Panel(_finding(result), plot, caption=caption, links=decode.untested_links(result))


def _finding(result: Result[TimecourseRequest]) -> str:
    table, label = result.table, subject(result.request.label)
    best = table.loc[table["score"].idxmax()]
    peak = f"{best.score:.2f} at {best.stop_ms:g} ms"
    if table["p"].isna().all():
        return f"{label} decoding peaks at {peak}" + ("; still computing" if result.partial else "")
    significant = table["stop_ms"][table["p"] <= ALPHA]
    if significant.empty:
        return f"{label} is not decodable in any window; best {peak}"
    onset = "in every window" if len(significant) == len(table) else f"from {significant.iloc[0]:g} ms"
    runs = result.tables["significant"]
    if len(runs) > 1 and best.stop_ms > runs["last_stop_ms"].iloc[0]:  # the first is not the main one
        onset = f"in {len(runs)} stretches, first at {significant.iloc[0]:g} ms"
    return f"{label} is decodable {onset}; peak {peak}"


def predictions(result: Result[TimecourseRequest]) -> Panel:
    window, arrays = shown_window(result), result.arrays
    start_ms, stop_ms = result.table.loc[window, ["start_ms", "stop_ms"]]
    when = f" at {start_ms:g} to {stop_ms:g} ms"
    if result.request.regresses:
        tested = arrays["fold"] >= 0
        panel = decode.regression_panel(
            result, arrays["true"][tested], arrays["predicted"][window, tested], when
        )
    else:
        panel = decode.confusion_panel(result, arrays["confusion"][window], when)
    link = decode.link_to(DecodeRequest, result, start_ms=float(start_ms), stop_ms=float(stop_ms))
    return replace(panel, links=[("Decode this window alone", link)])


def hit_rates(result: Result[TimecourseRequest]) -> Panel:
    confusion, classes = result.arrays["confusion"], result.facts["classes"]
    tested, time_ms = confusion.sum(axis=2), result.table["stop_ms"].to_numpy()
    hits = np.einsum("wcc->wc", confusion) / np.where(tested > 0, tested, np.nan)
    plot = Plot()
    axes = plot.axes
    if len(classes) <= 4:
        for name, rates, colour in zip(classes, hits.T, theme.class_colours(result), strict=True):
            axes.line(time_ms, rates, name, colour, width=1.5)
        axes.hline(1 / len(classes), "chance")
        axes.y_axis("Hit rate", range=[0, 1.02])
    else:
        axes.heatmap(hits.T, time_ms, title="Hit rate")
        axes.y_axis(axis_title(result.request.label), classes, autorange="reversed")
    axes.time_axis(result, "End of the window")
    window, best = np.unravel_index(np.nanargmax(hits), hits.shape)
    which = amount(result.request.label, classes[best])
    title = f"The hit rate peaks at {hits[window, best]:.0%}, at {time_ms[window]:g} ms, for {which}"
    return Panel(title, plot, caption="The share of each class's held-out trials that is read correctly.")
