"""Marks that many figures share: error bars, outlines, keys to classes and confusion maps."""

from typing import Any

import numpy as np
import pandas as pd

from spikelens.analysis.requests.result import Result
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import axis_title
from spikelens.dashboard.figures.plot import Axes, colour_bar, plain

MOST_IN_LEGEND = 6  # of classes


def error_bars(rows: pd.DataFrame, colour: str, column: str = "score") -> dict[str, Any]:
    """A trace's `error_x` or `error_y`, from the columns `low` and `high`."""
    above, below = (np.nan_to_num(np.abs(rows[end] - rows[column])) for end in ("high", "low"))
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.3, "width": 0}


def spread(position: Any, count: Any) -> Any:
    """The offset that sets `count` points side by side about one category."""
    return 0.5 * ((position + 0.5) / count - 0.5)


def class_key(axes: Axes, result: Result[Any], always: bool = False) -> None:
    """A colour bar that names the classes, in place of a legend that would crowd the figure."""
    classes = result.facts["classes"]
    if len(classes) <= (1 if always else MOST_IN_LEGEND):
        return
    axes.plot.layout["showlegend"] = False
    named = np.unique(np.linspace(0, len(classes) - 1, min(len(classes), 7)).round().astype(int)).tolist()
    ticks = {"tickvals": [code + 0.5 for code in named], "ticktext": [plain(classes[code]) for code in named]}
    scale = {"colorscale": stepped(theme.class_colours(result)), "cmin": 0, "cmax": len(classes)}
    marker = {**scale, "color": [0], "colorbar": {**colour_bar(axis_title(result.request.label)), **ticks}}
    axes.points([np.nan], [np.nan], marker={**marker, "showscale": True}, hoverinfo="skip")


def stepped(colours: list[str]) -> list[list[Any]]:
    """A colour scale with an equal, flat step for each colour."""
    return [[(code + end) / len(colours), colour] for code, colour in enumerate(colours) for end in (0, 1)]


def outline(axes: Axes, inside: np.ndarray, x_edges: np.ndarray, y_edges: np.ndarray) -> None:
    """One broken line around a heatmap's marked cells."""
    padded = np.pad(inside, 1)
    row, column = np.nonzero(np.diff(padded, axis=0)[:, 1:-1])
    level = x_edges[np.c_[column, column + 1]], y_edges[np.c_[row, row]]
    row, column = np.nonzero(np.diff(padded, axis=1)[1:-1])
    upright = x_edges[np.c_[column, column]], y_edges[np.c_[row, row + 1]]
    x, y = (
        np.pad(np.concatenate(pair).astype(float), ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        for pair in zip(level, upright, strict=True)
    )
    axes.line(x, y, None, theme.INK, 1, hoverinfo="skip")


def confusion_map(axes: Axes, counts: np.ndarray, most_written: int, **properties: Any) -> np.ndarray:
    """Draw counts [true, predicted] as shares of each true class, and return those."""
    tested, written = counts.sum(axis=1, keepdims=True), len(counts) <= most_written
    shares = counts / np.where(tested > 0, tested, np.nan)
    gap = 1 if len(counts) <= 20 else 0
    look = {"colorscale": theme.SHARES, "xgap": gap, "ygap": gap, "texttemplate": "%{z:.0%}" * written}
    scale = {"limits": (0, 1 if written else np.nanmax(shares)), "colourbar": not written}
    axes.heatmap(shares, title="Share of the true class", **{**look, **scale, **properties})
    return shares
