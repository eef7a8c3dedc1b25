"""Two figures' maps on one colour scale, and their difference where they are alike."""

import html
from copy import deepcopy
from typing import Any

import numpy as np

from ...analysis.text import joined
from . import theme
from .axes import Axes
from .maps import colours_about
from .plot import Plot

Trace = dict[str, Any]


class UnlikeError(Exception):
    """Why two figures cannot be subtracted, as the end of a sentence."""


def frame_of(plot: Plot) -> list[object]:
    """What two plots must share before one's values mean anything on the other's axes."""
    axes = [
        (each.titles[which], axis.get("type")) for each in plot.all_axes for which, axis in each.axis.items()
    ]
    return [axes, [heading["text"] for heading in plot.headings]]


def _maps(plot: Plot) -> list[Trace]:
    return [trace for trace in plot.traces if trace["type"] == "heatmap"]


def _limits(trace: Trace) -> tuple[float, float]:
    if "zmin" in trace:
        return trace["zmin"], trace["zmax"]
    values = trace["z"][np.isfinite(trace["z"])]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if (centre := trace.get("zmid")) is None:
        return low, high
    reach = max(high - centre, centre - low)
    return centre - reach, centre + reach


def _quantity(trace: Trace, plot: Plot) -> str:
    """The title of the colour bar by which a map is read, which may be a neighbour's; or else empty."""
    bars = (each for each in (trace, *_maps(plot)) if each.get("showscale"))
    own = (
        each
        for each in bars
        if (each.get("zmin"), each.get("zmax")) == (trace.get("zmin"), trace.get("zmax"))
    )
    return next((str(each["colorbar"]["title"]["text"]) for each in own), "")


def quantities(plot: Plot) -> str:
    return joined(dict.fromkeys(html.unescape(_quantity(trace, plot)) for trace in _maps(plot)))


def on_one_scale(current: Plot, pinned: Plot) -> tuple[Plot, Plot]:
    """Copies in which all maps of one quantity have the same limits. White stays at each map's own centre."""
    plots = deepcopy(current), deepcopy(pinned)
    by_quantity: dict[str, list[Trace]] = {}
    for plot in plots:
        for trace in _maps(plot):
            by_quantity.setdefault(_quantity(trace, plot), []).append(trace)
    by_quantity.pop("", None)
    for traces in by_quantity.values():
        ends = [end for trace in traces for end in _limits(trace)]
        for trace in traces:
            trace.update(zmin=min(ends), zmax=max(ends))
            if "zmid" in trace:
                trace["colorscale"] = colours_about(trace["zmid"], ends, 0)["colorscale"]
    return plots


def difference(current: Plot, pinned: Plot) -> Plot:
    """The current maps minus the pinned ones. Raises `UnlikeError` unless they are alike."""
    if frame_of(current) != frame_of(pinned):
        raise UnlikeError("the figures have different axes or panels")
    scales = [
        [(_quantity(each, plot), each.get("zmid")) for each in _maps(plot)] for plot in (current, pinned)
    ]
    if scales[0] != scales[1] or not all(quantity for quantity, _ in scales[0]):
        raise UnlikeError("the colours do not stand for one quantity with one chance level")
    drawn = {trace["xaxis"] for trace in _maps(current)}
    changes = {
        index: _change(ours, theirs)
        for index, (ours, theirs) in enumerate(zip(current.all_axes, pinned.all_axes, strict=True))
        if ours.x in drawn
    }
    known = np.concatenate([z[np.isfinite(z)] for _, _, z in changes.values()])
    if not len(known):
        raise UnlikeError("the maps have no value in common")
    reach = float(np.abs(known).max()) or 1
    plot = deepcopy(current)
    plot.traces = []
    for place, (index, (x, y, z)) in enumerate(changes.items()):
        plot.all_axes[index].heatmap(z, x, y, "Now − pinned", (-reach, reach), 0, colourbar=place == 0)
    # Only the lines that mark events stay: outlines and frames belong to one of the two maps.
    plot.layout["annotations"] = [
        note for note in plot.layout["annotations"] if note.get("name") in ("heading", "label")
    ]
    lines = (shape for shape in plot.layout["shapes"] if shape["type"] == "line")
    plot.layout["shapes"] = [
        line for line in lines if line["line"]["color"] == theme.NEUTRAL and line in pinned.layout["shapes"]
    ]
    return plot


def _change(ours: Axes, theirs: Axes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At full resolution, with the pinned map's rows and columns put in our order."""
    if ours.whole_map is None or theirs.whole_map is None:
        raise UnlikeError("a figure of several layers has no one value to subtract")
    (x, y, z), order = ours.whole_map, []
    for which in "yx":
        mine, other = _keys(ours, which), _keys(theirs, which)
        position = {key: index for index, key in enumerate(other)}
        if mine == other:
            order.append(list(range(len(mine))))
        elif len(mine) == len(other) == len(position) and set(mine) == set(other):
            order.append([position[key] for key in mine])
        else:
            raise UnlikeError("the maps are on different grids")
    return x, y, z.astype(float) - theirs.whole_map[2][np.ix_(*order)]


def _keys(axes: Axes, which: str) -> list[Any]:
    """What each row or column of a map stands for."""
    assert axes.whole_map is not None
    centres, known = axes.whole_map["xy".index(which)], axes.plot.names
    names = known.get(getattr(axes, which)) or known.get(axes.axis[which].get("matches", ""))
    if names is not None and len(names) == len(centres):
        return names
    if np.array_equal(centres, np.arange(len(centres))):
        raise UnlikeError("the maps' rows or columns have no names to match")
    return list(centres.tolist())
