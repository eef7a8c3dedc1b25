"""The numbers that a plot shows, as one tidy table."""

import html
from typing import Any

import numpy as np
import pandas as pd

from .axes import Axes
from .plot import Plot

Trace = dict[str, Any]


def plot_table(plot: Plot) -> pd.DataFrame:
    """A row for each point, bar or value of a map, in columns named as the axes are."""
    parts = []
    for axes, heading in zip(plot.all_axes, _headings(plot), strict=True):
        own = [trace for trace in plot.traces if trace["xaxis"] == axes.x and _holds_data(trace)]
        bands = [trace for trace in own if _is_band(trace)]
        columns = [_columns(trace, axes, bands) for trace in own if not _is_band(trace)]
        columns += [{"Series": _name(band)} | _band_columns(band, axes) for band in bands]  # without a curve
        parts += [pd.DataFrame({"Panel": heading, **each}) for each in columns if each]
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, ignore_index=True).dropna(axis="columns", how="all")


def _headings(plot: Plot) -> list[str | None]:
    by_axes = {heading["xref"].removesuffix(" domain"): heading["text"] for heading in plot.headings}
    return [html.unescape(by_axes.get(axes.x, "")) or None for axes in plot.all_axes]


def _holds_data(trace: Trace) -> bool:
    """What cannot be hovered over is decoration, but for a band and for a pinned curve."""
    return (
        trace.get("hoverinfo") != "skip"
        or _is_band(trace)
        or trace.get("legendgroup", "").startswith("pinned: ")
    )


def _is_band(trace: Trace) -> bool:
    return trace.get("fill") == "toself" and np.array_equal(trace["x"], trace["x"][::-1])


def _name(trace: Trace) -> str | None:
    return html.unescape(trace["name"]) or None


def _columns(trace: Trace, axes: Axes, bands: list[Trace]) -> dict[str, Any]:
    """Takes the trace's own band out of `bands`."""
    if trace["type"] == "heatmap":
        return _map_columns(trace, axes)
    if trace["type"] == "pie":
        return {"Label": [html.unescape(label) for label in trace["labels"]], "Value": trace["values"]}
    points = {which: np.asarray(trace[which]) for which in "xy" if which in trace}
    measured = "x" if trace.get("orientation") == "h" else "y"
    if "base" in trace:  # a bar is given by its length
        points[measured] = points[measured] + trace["base"]
    drawn = ~np.any([pd.isna(values) for values in points.values()], axis=0)  # NaN only breaks a line
    if not points or not drawn.any():
        return {}
    columns: dict[str, Any] = {"Series": _name(trace)}
    if isinstance(labels := trace.get("hovertext"), list):
        columns["Label"] = np.array([html.unescape(label) for label in labels], object)[drawn]
    for which, values in points.items():
        title = _title(axes, which)
        columns[f"{title} ({which})" if title in columns else title] = _named(axes, which, values[drawn])
    return columns | {end: values[drawn] for end, values in _interval(trace, points, bands).items()}


def _interval(trace: Trace, points: dict[str, np.ndarray], bands: list[Trace]) -> dict[str, np.ndarray]:
    """The ends of a trace's error bars, or of the band in its colour."""
    for which in points:
        if "array" in (bars := trace.get(f"error_{which}") or {}):
            above, below = np.asarray(bars["array"]), np.asarray(bars.get("arrayminus", bars["array"]))
            return {"Low": points[which] - below, "High": points[which] + above}
    for index, band in enumerate(bands):
        x, low, high = _edges(band)
        if band["line"]["color"] == trace.get("line", {}).get("color") and np.array_equal(x, trace["x"]):
            del bands[index]
            return {"Low": low, "High": high}
    return {}


def _edges(band: Trace) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    half = len(band["x"]) // 2
    return band["x"][:half], band["y"][:half], band["y"][half:][::-1]


def _band_columns(band: Trace, axes: Axes) -> dict[str, Any]:
    x, low, high = _edges(band)
    return {_title(axes, "x"): _named(axes, "x", x), "Low": low, "High": high}


def _map_columns(trace: Trace, axes: Axes) -> dict[str, Any]:
    x, y, z = axes.whole_map or (trace["x"], trace["y"], trace["z"])
    rows, columns = np.nonzero(~pd.isna(np.asarray(z)))
    across, up = _title(axes, "x"), _title(axes, "y")
    bars = (each.get("colorbar", {}) for each in (trace, *axes.plot.traces))
    value = next(filter(None, (bar.get("title", {}).get("text") for bar in bars)), "Value")
    return {
        f"{up} (y)" if up == across else up: _named(axes, "y", np.asarray(y))[rows],
        across: _named(axes, "x", np.asarray(x))[columns],
        html.unescape(value): np.asarray(z)[rows, columns],
    }


def _neighbours(axes: Axes, which: str) -> list[Axes]:
    """The axes, then those in its column (for x) or row (for y), then the rest: one may label them all."""
    others = sorted(
        axes.plot.all_axes, key=lambda each: each.axis[which]["domain"] != axes.axis[which]["domain"]
    )
    return [axes, *others]


def _title(axes: Axes, which: str) -> str:
    own_scale = getattr(axes, which) in axes.plot.names and "matches" not in axes.axis[which]
    candidates = [axes] if own_scale else _neighbours(axes, which)
    return next(filter(None, (each.titles[which] for each in candidates)), "Name" if own_scale else which)


def _named(axes: Axes, which: str, positions: np.ndarray) -> np.ndarray:
    """On an axis of names, the name of each position. Points may be set a little to one side of theirs."""
    known = axes.plot.names
    names = known.get(getattr(axes, which)) or known.get(axes.axis[which].get("matches", ""))
    if not names or positions.dtype.kind not in "iuf":
        return positions
    return np.array(names, object)[np.clip(positions.round().astype(int), 0, len(names) - 1)]
