"""A pinned figure and the current one together: curves overlaid, maps side by side with their difference."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import theme
from .axes import colour_bar
from .panel import Panel
from .plot import Plot


@dataclass(frozen=True)
class Comparison:
    """A string is the sentence that says why there is no figure."""

    current: Panel | str | None
    pinned: Panel | str | None = None
    difference: Panel | None = None


def compare(current: Panel | str, pinned: Panel | str, now: str, before: str) -> Comparison:
    """`now` and `before` name the fields that differ, and are empty while none does."""
    if not now:
        return Comparison(current)
    if isinstance(current, str) or isinstance(pinned, str):
        return Comparison(
            current, f"Pinned: {pinned}" if isinstance(pinned, str) else _as_pinned(pinned, before)
        )
    labelled = replace(current, caption=f"Now: {now}. {current.caption}")
    if current.plot is None or pinned.plot is None or _frame(current.plot) != _frame(pinned.plot):
        return Comparison(labelled, _as_pinned(pinned, before))
    if _can_overlay(current.plot, pinned.plot):
        caption = f"Now: {now}. Pinned, dashed or hollow: {before} ({pinned.title}). {current.caption}"
        return Comparison(
            replace(current, plot=_overlay(current.plot, pinned.plot, before), table=None, caption=caption)
        )
    return Comparison(
        labelled, _as_pinned(pinned, before), _difference(current.plot, pinned.plot, now, before)
    )


def _as_pinned(panel: Panel, before: str) -> Panel:
    return replace(panel, caption=f"Pinned: {before}.", links=())


def _frame(plot: Plot) -> list[object]:
    """What two plots must share before one's values mean anything on the other's axes."""
    return [(axis.get("title"), axis.get("type")) for axes in plot.all_axes for axis in axes.axis.values()]


def _headings(plot: Plot) -> list[str]:
    return [heading["text"] for heading in plot.headings]


def _can_overlay(current: Plot, pinned: Plot) -> bool:
    ticks = [
        (plot.names, [axis.get("ticktext") for axes in plot.all_axes for axis in axes.axis.values()])
        for plot in (current, pinned)
    ]
    curves_only = all(trace["type"] == "scatter" for trace in current.traces + pinned.traces)
    readable = any(trace.get("hoverinfo") != "skip" for trace in pinned.traces)  # a raster is not
    return curves_only and readable and ticks[0] == ticks[1] and _headings(current) == _headings(pinned)


def _overlay(current: Plot, pinned: Plot, before: str) -> Plot:
    plot = deepcopy(current)
    for trace in pinned.traces:
        if trace.get("hoverinfo") != "skip":  # bands and other decoration are the current figure's alone
            line = {**trace.get("line", {}), "dash": "dash"}
            marker = {**trace.get("marker", {}), "symbol": "circle-open"}
            look = {"line": line, "marker": marker, "opacity": 0.65, "showlegend": False, "hoverinfo": "skip"}
            plot.traces.append({**trace, **look, "legendgroup": "pinned"})
    name = f"pinned: {before}" if len(before) < 40 else "pinned"
    plot.axes.line([np.nan], [np.nan], name, theme.NEUTRAL, dash="dash", legendgroup="pinned")
    for ours, theirs in zip(plot.all_axes, pinned.all_axes, strict=True):
        for which, axis in ours.axis.items():
            if "range" in axis and "range" in theirs.axis[which]:
                ends = sorted([*axis["range"], *theirs.axis[which]["range"]])
                axis["range"] = [ends[0], ends[-1]][:: 1 if axis["range"][0] < axis["range"][1] else -1]
            else:
                axis.pop("range", None)
    return plot


def _difference(current: Plot, pinned: Plot, now: str, before: str) -> Panel | None:
    """The current heatmaps minus the pinned ones; None unless both draw one quantity on like axes."""
    plot = deepcopy(current)
    ours, theirs = ([trace for trace in each.traces if trace["type"] == "heatmap"] for each in (plot, pinned))
    scales = [
        [trace["colorbar"]["title"] for trace in maps if trace.get("showscale")] for maps in (ours, theirs)
    ]
    if (
        not scales[0]
        or scales[0] != scales[1]
        or len(ours) != len(theirs)
        or _headings(current) != _headings(pinned)
    ):
        return None
    for mine, other in zip(ours, theirs, strict=True):
        rows, columns = (_matching(mine, other, which, current, pinned) for which in "yx")
        if rows is None or columns is None:
            return None
        padded = np.pad(other["z"], (0, 1), constant_values=np.nan)  # position -1: not in the pinned map
        mine["z"] = mine["z"] - padded[np.ix_(rows, columns)]
    changes = np.concatenate([trace["z"][np.isfinite(trace["z"])] for trace in ours])
    if not len(changes):
        return None
    reach = float(np.abs(changes).max())
    for trace in ours:
        for stale in ("text", "texttemplate", "hovertext", "hovertemplate", "customdata", "zmid"):
            trace.pop(stale, None)
        trace.update(
            colorscale=theme.DIVERGING, zmin=-(reach or 1), zmax=reach or 1, showscale=trace is ours[0]
        )
        trace["colorbar"] = colour_bar("Now − pinned")
    plot.traces = ours
    for axes in plot.all_axes:
        axes.whole_map = None
    plot.layout["annotations"] = plot.headings
    plot.layout["shapes"] = [shape for shape in plot.layout["shapes"] if shape["type"] != "path"]  # outlines
    extent = f"from {changes.min():+.2g} to {changes.max():+.2g}"
    title = f"Now minus pinned: {changes.mean():+.2g} on average, {extent}"
    return Panel(
        title if reach else "The two maps are the same", plot, caption=f"Now: {now}. Pinned: {before}."
    )


def _matching(
    mine: dict[str, Any], other: dict[str, Any], which: str, current: Plot, pinned: Plot
) -> np.ndarray | None:
    """For each of our rows or columns, the position of the same one in the pinned map."""
    keys = []
    for trace, plot in ((mine, current), (other, pinned)):
        centres, names = np.asarray(trace[which]), plot.names.get(trace[f"{which}axis"])
        if names is not None and len(names) != len(centres):  # averaged to fit the screen
            same = current.names.get(trace[f"{which}axis"]) == pinned.names.get(trace[f"{which}axis"])
            return np.arange(len(centres)) if same else None
        if names is None and np.array_equal(centres, np.arange(len(centres))):
            return None  # bare positions say nothing of what is in them
        keys.append(centres.tolist() if names is None else names)
    position = {key: index for index, key in enumerate(keys[1])}
    return np.array([position.get(key, -1) for key in keys[0]])
