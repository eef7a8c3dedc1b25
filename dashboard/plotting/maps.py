"""What the pages of scale-space maps draw alike: a map, and histograms of latencies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.core.result import Result
from ...analysis.decoding.metrics import METRICS
from ...analysis.stats.permutation import ALPHA
from . import theme
from .axes import Axes
from .marks import outline
from .plot import Plot

LABEL_COLOURS = (theme.PALETTE[2], theme.PALETTE[3])  # of a first and a second label
_MOST_BARS = 24
_LEAST_REACH = 0.15  # of the colours above chance, so that a map of noise stays pale
OUTLINED = "Outlined: p\N{NO-BREAK SPACE}≤\N{NO-BREAK SPACE}0.05, corrected over the map."


def as_grid(windows: pd.DataFrame, values: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values by window as [length, end], with NaN where a window does not fit; and the lengths and ends."""
    lengths, row = np.unique(windows["window_ms"].to_numpy(), return_inverse=True)
    ends, column = np.unique(windows["stop_ms"].to_numpy(), return_inverse=True)
    grid = np.full((*np.shape(values)[:-1], len(lengths), len(ends)), np.nan)
    grid[..., row, column] = values
    return grid, lengths, ends


def colours_about(centre: float, values: Any, least_reach: float = _LEAST_REACH) -> dict[str, Any]:
    """The part of the diverging scale that the values reach, so that it offers no impossible score."""
    values = np.asarray(values, float)
    low, high = min(np.nanmin(values), centre), max(np.nanmax(values), centre + least_reach)
    stops = [stop for stop, _ in theme.DIVERGING]
    channels = np.array([list(bytes.fromhex(str(colour)[1:])) for _, colour in theme.DIVERGING]).T
    shares = np.linspace(0, 1, 33)
    along = 0.5 + (low + shares * (high - low) - centre) / (2 * max(high - centre, centre - low))
    colours = (
        np.array([np.interp(along, np.array(stops), channel) for channel in channels])
        .T.round()
        .astype(np.uint8)
    )
    scale = [
        [float(share), "#" + colour.tobytes().hex()] for share, colour in zip(shares, colours, strict=True)
    ]
    return {"limits": (low, high), "colorscale": scale, "centre": centre}


def draw_map(
    axes: Axes,
    result: Result,
    windows: pd.DataFrame,
    title: str,
    centre: float,
    colourbar: bool | dict[str, Any] = True,
    least_reach: float = _LEAST_REACH,
) -> None:
    """`windows` has a `score`, which is white at `centre`. Windows with a small `p` are outlined."""
    grid, lengths, ends = as_grid(windows, windows["score"])
    half = result.request.step_ms / 2
    hover = "ends at %{x} ms<br>%{z:.3f}<extra></extra>"
    colours = colours_about(centre, windows["score"], least_reach)
    axes.heatmap(grid, ends, title=title, colourbar=colourbar, hovertemplate=hover, **colours)
    axes.time_axis(result, "Window's end", range=[ends[0] - half, ends[-1] + half])
    axes.y_axis("Window length (ms)", names=lengths, range=[-0.5, len(lengths) - 0.5])
    if "p" in windows:
        x, y = np.r_[ends - half, ends[-1] + half], np.arange(len(lengths) + 1) - 0.5
        outline(axes, as_grid(windows, windows["p"])[0] <= ALPHA, x, y)


def frame_window(axes: Axes, result: Result, windows: pd.DataFrame, window: pd.Series) -> None:
    row = int(np.searchsorted(np.unique(windows["window_ms"]), window["window_ms"]))
    frame(axes, window["stop_ms"], row, result.request.step_ms)


def frame(axes: Axes, x: float, y: float, width: float = 1) -> None:
    """Around one window of a map, in two colours so that it shows on any."""
    corners = {"x0": x - width / 2, "x1": x + width / 2, "y0": y - 0.5, "y1": y + 0.5}
    for colour, thickness in (("#FFFFFF", 4), (theme.INK, 2)):
        axes.shape("rect", **corners, line={"color": colour, "width": thickness})


def highest_scoring(windows: pd.DataFrame) -> pd.Series:
    return windows.iloc[int(np.argmax(windows["score"]))]


def score_title(result: Result) -> str:
    return METRICS[result.request.metric].title


def outline_caption(windows: pd.DataFrame, over: str = "the map") -> str:
    """Says what the outline is, if there is one."""
    return f"{OUTLINED.replace('the map', over)} " if (windows["p"] <= ALPHA).any() else ""


def corrected_as_titled(result: Result, windows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A unit's windows with the `p` of its card's title, and the caption of their outline.

    A unit that the page picked is corrected over all units.
    """
    if result.request.unit is not None or result.facts["units"] == 1:
        return windows, outline_caption(windows)
    windows = windows.assign(p=windows["p_over_units"])
    return windows, outline_caption(windows, "all units' maps")


def latency_caption(result: Result) -> str:
    return (
        f"When each significant unit first gets {result.request.criterion:.0%} of the way from chance to its "
        "peak, and the shortest window that does. Dashed lines are medians."
    )


def latency_histograms(result: Result, groups: Sequence[tuple[str | None, pd.DataFrame]]) -> Plot:
    """The earliest times and smallest windows, with medians, of each named table of significant units."""
    request = result.request
    plot = Plot(1, 2, gaps=(0.1, 0), barmode="group", bargap=0.15)
    earliest, smallest = plot.all_axes
    width = request.step_ms * np.ceil(request.span_ms / request.step_ms / _MOST_BARS)
    # Bars close on the right, since end times lie on the steps.
    tops = request.start_ms + width * np.arange(1, np.ceil(request.span_ms / width) + 1)
    lengths = np.array(request.windows_ms)
    most = 1
    for (name, table), colour in zip(groups, LABEL_COLOURS, strict=False):
        times, windows = table["earliest_ms"].to_numpy(), table["smallest_window_ms"].to_numpy()
        early = np.bincount(np.searchsorted(tops, times - 1e-6), minlength=len(tops))
        small = np.bincount(np.searchsorted(lengths, windows - 1e-6), minlength=len(lengths))
        earliest.bars(tops - (width - request.step_ms) / 2, early, name, colour, opacity=0.7)
        smallest.bars(np.arange(len(lengths)), small, name, colour, opacity=0.7, hoverinfo="y")
        most = max(most, early.max(), small.max())
        if len(times):
            position = np.interp(np.median(windows), lengths, np.arange(len(lengths)))
            earliest.vline(float(np.median(times)), colour=colour, dash="dash")
            smallest.vline(float(position), colour=colour, dash="dash")
    earliest.time_axis(result, "Earliest time", range=[request.start_ms, tops[-1] + request.step_ms / 2])
    smallest.x_axis("Smallest window (ms)", names=lengths)
    for axes in plot.all_axes:
        axes.y_axis("Units", rangemode="tozero", dtick=1 if most < 4 else None)
    return plot
