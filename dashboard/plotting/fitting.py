"""Fitting a figure's labels to its card on the smallest screen, so that none is clipped or overlaps."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np

from ...analysis.text import as_text
from . import theme
from .resolution import MOST_ROWS

Layout = dict[str, Any]
_LINE_PX = 14
_SMALLEST_FONT_PX = 10
_LEGEND_PX = 26
_HEADING_PX = 20
_LABEL_PX = 13  # the row of small labels just above the axes
_COLOUR_BAR_PX = 60
_LONGEST_NAME_PX = 180
_SLANTED_PX, _LONGEST_SLANTED_PX = 18, 80
_MOST_TICKS = 24


def plain(value: object) -> str:
    """Text that Plotly shows as typed: no tags, templates or TeX."""
    return html.escape(as_text(value), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def fitted(
    layout: Layout, traces: Sequence[Layout], names: Mapping[str, Sequence[str]], width: int, height: int
) -> Layout:
    """A copy of `layout` for a card `width` twelfths wide and `height` pixels high."""
    layout = {key: dict(value) if isinstance(value, dict) else value for key, value in layout.items()}
    notes = [dict(note) for note in layout["annotations"]]
    axes = {key.replace("axis", ""): axis for key, axis in layout.items() if key[1:5] == "axis"}
    labels, headings = ([note for note in notes if note.get("name") == role] for role in ("label", "heading"))
    sizes = _make_room(layout, traces, _LABEL_PX * bool(labels) + _HEADING_PX * bool(headings), width, height)
    lengths = {key: sizes[key[0]] * (axis["domain"][1] - axis["domain"][0]) for key, axis in axes.items()}
    for key, axis in axes.items():
        if other := axis.get("scaleanchor"):  # a square map
            lengths[key] = lengths[other] = min(lengths[key], lengths[other])
    for key, own in names.items():
        if "tickvals" not in axes[key]:
            at_foot = axes[axes[key]["anchor"]]["domain"][0] < 0.01
            axes[key].update(_named_ticks(key[0], own, lengths[key], at_foot))
        if len(own) <= MOST_ROWS:  # for the hover label
            axes[key]["labelalias"] = {str(place): plain(name) for place, name in enumerate(own)}
    labelled_rows = {_top(label, axes) for label in labels}
    for heading in headings:
        heading["yshift"] = _LABEL_PX * (_top(heading, axes) in labelled_rows)
        whole, room = html.unescape(heading["text"]), lengths[heading["xref"].removesuffix(" domain")] + 12
        if (short := _shortened(whole, room)) != whole:
            heading.update(text=plain(short), hovertext=heading["text"])
    for key in {label["xref"] for label in labels}:
        own_labels = [label for label in labels if label["xref"] == key]
        drawn = [trace["x"] for trace in traces if trace["xaxis"] == key and "x" in trace]
        _place_labels(own_labels, axes[key], drawn, lengths[key])
    layout["annotations"] = [note for note in notes if note.get("visible", True)] + _fit_titles(axes, lengths)
    return layout


def _make_room(layout: Layout, traces: Sequence[Layout], lift: int, width: int, height: int) -> Layout:
    """Put the legend `lift` pixels above the axes. Returns the pixels that all axes have along x and y."""
    margin, legend = layout["margin"], layout["legend"]
    has_bar = any(trace.get("showscale") or trace.get("marker", {}).get("showscale") for trace in traces)
    has_legend = layout.get("showlegend", True) and any(trace["showlegend"] for trace in traces)
    above = has_legend and legend.get("orientation") == "h"
    margin["t"] = max(margin["t"], lift + 4 + _LEGEND_PX * above)
    across = 73 * width - 40 - margin["l"] - max(margin["r"], _COLOUR_BAR_PX * has_bar)
    up = max(height - margin["t"] - margin["b"], 2 * _LINE_PX)
    if above:
        legend["y"] = 1 + (lift + 1) / up
    return {"x": across, "y": up}


def _top(note: Layout, axes: Mapping[str, Layout]) -> float:
    return float(axes[note["yref"].removesuffix(" domain")]["domain"][1])


def _pixels(text: str, size: int = theme.FONT["size"]) -> float:
    """The width of a line in the theme's font, a little generously."""
    narrow = sum(map(text.count, " .,:;()'-1fijlrt"))
    return size * (0.64 * len(text) - 0.3 * narrow)


def _shortened(text: str, room: float) -> str:
    width = _pixels(text)
    return text if width <= room else text[: max(1, int(len(text) * room / width) - 1)].rstrip() + "…"


def _named_ticks(which: str, names: Sequence[str], length: float, may_slant: bool) -> Layout:
    """All the names if they fit, smaller, on two lines or slanted if need be; or else evenly spaced ones."""
    room = length / max(1, len(names))
    if which == "y":
        if _SMALLEST_FONT_PX <= room < _LINE_PX:
            return _ticks(names) | {"tickfont": {"size": min(11, int(room))}}
        needed = float(_LINE_PX)
    else:
        sample = [_shortened(name, _LONGEST_NAME_PX) for name in names[:: 1 + len(names) // 100]]
        needed = 7 + max(map(_pixels, sample), default=0)
        wrapped = 7 + max((_pixels(line) for name in sample for line in _two_lines(name)), default=0)
        if wrapped <= room < needed:
            return _ticks(names, write=_wrapped)
        worded = any(name[:1].isalpha() for name in sample)  # a number that is left out can be guessed
        if may_slant and worded and _SLANTED_PX <= room < needed <= _LONGEST_SLANTED_PX:
            return _ticks(names) | {"tickangle": -40}
    if needed <= room:
        return _ticks(names)
    # Names that are thinned anyway may as well have air between them.
    return _ticks(names, max(ceil(1.3 * needed / room), ceil(len(names) / _MOST_TICKS)))


def _ticks(names: Sequence[str], step: int = 1, write: Callable[[str], str] = plain) -> Layout:
    signed = (re.sub(r"^-(?=\d)", "\N{MINUS SIGN}", name) for name in names[::step])
    texts = [write(_shortened(name, _LONGEST_NAME_PX)) for name in signed]
    return {"tickvals": list(range(0, len(names), step)), "ticktext": texts, "tickangle": 0}


def _wrapped(text: str) -> str:
    return "<br>".join(map(plain, _two_lines(text)))


def _two_lines(text: str) -> list[str]:
    """Broken at the space nearest its middle."""
    spaces = [found.start() for found in re.finditer(" ", text)]
    at = min(spaces, key=lambda place: abs(2 * place - len(text)), default=None)
    return [text] if at is None else [text[:at], text[at + 1 :]]


def _fit_titles(axes: Mapping[str, Layout], lengths: Mapping[str, float]) -> list[Layout]:
    """Break long titles in two. One that a row of axes repeats becomes a note under it, which is returned."""
    alike: dict[tuple[Any, ...], list[str]] = {}
    for key, axis in axes.items():
        if "title" in axis and axis.get("visible", True):
            alike.setdefault((key[0], axis["title"]["text"], *axes[axis["anchor"]]["domain"]), []).append(key)
    notes = []
    for (which, text, bottom, _), keys in alike.items():
        too_long = _pixels(html.unescape(text)) > lengths[keys[0]] + 30
        if which == "x" and len(keys) > (1 if too_long else 2):
            middle = (axes[keys[0]]["domain"][0] + axes[keys[-1]]["domain"][1]) / 2
            place = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "top", "yshift": -24}
            notes.append({"text": text, "x": middle, "y": bottom, "showarrow": False, **place})
            for key in keys:
                del axes[key]["title"]
        elif too_long:
            for key in keys:
                axes[key]["title"] = {**axes[key]["title"], "text": _wrapped(html.unescape(text))}
    return notes


def _place_labels(labels: list[Layout], axis: Layout, drawn: list[Any], length: float) -> None:
    """Each is centred over its line if there is room, or else ends or starts there, or else is left out."""
    xs = np.concatenate([[label["x"] for label in labels], *drawn]).astype(float)
    if (
        axis.get("type") == "log"
    ):  # where Plotly takes text and ranges by their logarithm, and shapes by value
        xs = np.log10(np.where(xs > 0, xs, np.nan))
    first, last = axis.get("range", (np.nanmin(xs), np.nanmax(xs)))
    places = length * (xs[: len(labels)] - first) / ((last - first) or 1)
    order, free_from, free_to = np.argsort(places), -14.0, length + 14
    for index, next_at in zip(order, [*places[order[1:]], free_to], strict=True):
        label, at = labels[index], places[index]
        width = 4 + _pixels(html.unescape(label["text"]), label["font"]["size"])
        starts = {"center": at - width / 2, "right": at - width, "left": at}
        if fitting := [side for side, start in starts.items() if free_from <= start <= free_to - width]:
            side = min(fitting, key=lambda side: starts[side] + width > next_at)
            label.update(x=float(xs[index]), xanchor=side)
            free_from = starts[side] + width
        else:
            label["visible"] = False
