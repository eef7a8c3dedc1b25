"""A pinned figure and the current one together: curves overlaid, or maps side by side."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from ...analysis.stats.finding import described
from .fitting import plain
from .panel import Panel
from .pinned_maps import UnlikeError, difference, frame_of, on_one_scale, quantities
from .plot import Plot

_LONGEST_IN_LEGEND = 40  # characters of a setting


@dataclass(frozen=True)
class Comparison:
    """A string is the sentence that says why there is no figure."""

    current: Panel | str | None
    pinned: Panel | str | None = None
    difference: Panel | None = None
    overlaid: bool = False  # whether `current` holds the pinned curves too


def compare(
    current: Panel | str, pinned: Panel | str, now: str, before: str, same_data: bool = True
) -> Comparison:
    """`now` and `before` name the fields that differ, and are empty while none does."""
    if not now:
        return Comparison(current)
    if isinstance(current, str) or isinstance(pinned, str):
        return Comparison(
            current, f"Pinned: {pinned}" if isinstance(pinned, str) else _as_pinned(pinned, before)
        )
    current = _with_caveats(current, f"Now: {now}.")
    if current.plot is None or pinned.plot is None:
        return Comparison(current, _as_pinned(pinned, before))
    if _can_overlay(current.plot, pinned.plot):
        return Comparison(_overlaid(current, pinned, now, before), overlaid=True)
    ours, theirs = current.plot, pinned.plot
    change = None
    if all(any(trace["type"] == "heatmap" for trace in plot.traces) for plot in (ours, theirs)):
        try:
            _check_subjects(current, pinned, same_data)
            change = _difference_panel(current, pinned, difference(ours, theirs), now, before)
        except UnlikeError as why:
            pinned = replace(pinned, caption=f"No difference is drawn, since {why}.")
        else:
            pinned = replace(pinned, caption="")
        ours, theirs = on_one_scale(ours, theirs)
    else:
        pinned = replace(pinned, caption="")
    shown = _with_caveats(replace(pinned, plot=theirs, links=()), f"Pinned: {before}.")
    return Comparison(replace(current, plot=ours), shown, change)


def _with_caveats(panel: Panel, *first: str) -> Panel:
    return replace(panel, caveats=[*first, *panel.caveats])


def _as_pinned(panel: Panel, before: str) -> Panel:
    return _with_caveats(replace(panel, caption="", links=()), f"Pinned: {before}.")


def _check_subjects(current: Panel, pinned: Panel, same_data: bool) -> None:
    if current.subject != pinned.subject:
        raise UnlikeError(
            "the maps are not of the same unit, channel or condition. Choose one before you pin"
        )
    # Unit 3 of one session is not unit 3 of another.
    if not same_data and (current.subject is not None or (current.plot and current.plot.names)):
        raise UnlikeError("a name in one recording does not stand for the same thing in another")


def _difference_panel(current: Panel, pinned: Panel, plot: Plot, now: str, before: str) -> Panel:
    assert current.plot is not None
    shared = dict.fromkeys([*current.caveats[1:], *pinned.caveats])
    return Panel(
        described(f"Now minus pinned: ({now}) − ({before})"),
        plot,
        caveats=[f"Subtracted: {quantities(current.plot)}. The difference is not tested.", *shared],
        height=current.height,
    )


def _can_overlay(current: Plot, pinned: Plot) -> bool:
    ticks = [
        (plot.names, [axis.get("ticktext") for axes in plot.all_axes for axis in axes.axis.values()])
        for plot in (current, pinned)
    ]
    curves_only = all(trace["type"] == "scatter" for trace in current.traces + pinned.traces)
    readable = any(map(_is_curve, pinned.traces))  # a raster is not
    has_legend = all(plot.layout.get("showlegend", True) for plot in (current, pinned))
    return (
        curves_only
        and readable
        and has_legend
        and ticks[0] == ticks[1]
        and frame_of(current) == frame_of(pinned)
    )


def _is_curve(trace: dict[str, Any]) -> bool:
    """As opposed to bands and other decoration."""
    return bool(trace.get("hoverinfo") != "skip")


def _overlaid(current: Panel, pinned: Panel, now: str, before: str) -> Panel:
    assert current.plot is not None and pinned.plot is not None
    plot = deepcopy(current.plot)
    for trace in filter(_is_curve, plot.traces):
        if not trace["name"]:
            _enter(plot, trace, _legend_name("now", now), "now")
    for trace in filter(_is_curve, pinned.plot.traces):
        dash = "dash" if trace.get("line", {}).get("dash", "solid") == "solid" else "longdashdot"
        look = {"line": {**trace.get("line", {}), "dash": dash}, "opacity": 0.65, "hoverinfo": "skip"}
        copy = {**trace, **look, "marker": {**trace.get("marker", {}), "symbol": "circle-open"}}
        name = f"{trace['name']} (pinned)" if trace["name"] else _legend_name("pinned", before)
        _enter(plot, copy, name, f"pinned: {trace['name']}")
        plot.traces.append(copy)
    _add_levels(plot, pinned.plot)
    _widen(plot, pinned.plot)
    caveats = [current.caveats[0], f"Pinned, dashed or hollow: {before}."]
    if current.subject != pinned.subject:
        caveats.append(f"The pinned figure's title: {pinned.title}.")
    if not all(map(_is_curve, current.plot.traces)):
        caveats.append("Bands and marks belong to the solid curves.")
    caveats += current.caveats[1:]
    caveats += [f"Pinned: {caveat}" for caveat in pinned.caveats if caveat not in current.caveats]
    caption = (
        current.caption if current.subject != pinned.subject else f"Pinned: {pinned.title}. {current.caption}"
    )
    return replace(current, plot=plot, table=None, caveats=caveats, caption=caption)


def _legend_name(side: str, setting: str) -> str:
    return plain(f"{side}: {setting}") if len(setting) < _LONGEST_IN_LEGEND else side


def _enter(plot: Plot, trace: dict[str, Any], name: str, group: str) -> None:
    """Give a trace an entry in the legend, which lists each name once."""
    is_first = all(other["name"] != name for other in plot.traces)
    trace.update(name=name, legendgroup=group, showlegend=is_first)


def _levels(plot: Plot) -> set[tuple[str, float]]:
    """The horizontal lines across each of the axes, such as chance."""
    lines = (shape for shape in plot.layout["shapes"] if shape["type"] == "line")
    return {(line["yref"], line["y0"]) for line in lines if line["xref"].endswith("domain")}


def _add_levels(plot: Plot, pinned: Plot) -> None:
    """The pinned figure's own chance lines, where they are not ours."""
    for axis, level in sorted(_levels(pinned) - _levels(plot)):
        notes = (note for note in pinned.layout["annotations"] if (note["yref"], note["y"]) == (axis, level))
        axes = next(axes for axes in plot.all_axes if axes.y == axis)
        axes.hline(
            level,
            "pinned chance" if any(note["text"] == "chance" for note in notes) else "pinned",
            dash="dot",
        )


def _widen(plot: Plot, pinned: Plot) -> None:
    for ours, theirs in zip(plot.all_axes, pinned.all_axes, strict=True):
        for which, axis in ours.axis.items():
            other = theirs.axis[which]
            if "range" in axis and "range" in other:
                ends = sorted([*axis["range"], *other["range"]])
                axis["range"] = [ends[0], ends[-1]][:: 1 if axis["range"][0] < axis["range"][1] else -1]
            else:
                axis.pop("range", None)
