"""Marks that many figures share: error bars, outlines, keys to classes and confusion maps."""

from typing import Any

import numpy as np
import pandas as pd

from ...analysis.core.result import Result
from ...analysis.text import counted
from ...analysis.wording.columns import axis_title
from . import theme
from .axes import Axes, Items, colour_bar
from .fitting import plain
from .resolution import MOST_ROWS, group_size

MOST_IN_LEGEND = 6  # of classes
_MOST_NAMED_UNITS = 100


def error_bars(rows: pd.DataFrame, colour: str, column: str = "score") -> dict[str, Any]:
    """A trace's `error_x` or `error_y`, from the columns `low` and `high`."""
    above, below = (np.nan_to_num(np.abs(rows[end] - rows[column])) for end in ("high", "low"))
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.3, "width": 0}


def spread(position: Any, count: Any) -> Any:
    """The offset that sets `count` points side by side about one category."""
    return 0.5 * ((position + 0.5) / count - 0.5)


def class_key(axes: Axes, result: Result[Any]) -> None:
    """A title for the legend of classes, or a colour bar in place of one that would crowd the figure."""
    classes = result.facts["classes"]
    title = axis_title(result.request.label or "")
    if len(classes) <= MOST_IN_LEGEND:
        if not any(isinstance(name, str) for name in classes):  # bare numbers do not say what they are of
            legend = theme.LAYOUT["legend"]
            axes.plot.layout["legend"] = {**legend, "title": {**legend["title"], "text": plain(title)}}
        return
    axes.plot.layout["showlegend"] = False
    named = np.unique(np.linspace(0, len(classes) - 1, min(len(classes), 7)).round().astype(int)).tolist()
    ticks = {"tickvals": [code + 0.5 for code in named], "ticktext": [plain(classes[code]) for code in named]}
    scale = {"colorscale": _stepped(theme.class_colours(result)), "cmin": 0, "cmax": len(classes)}
    marker = {**scale, "color": [0], "colorbar": {**colour_bar(title), **ticks}}
    axes.points([np.nan], [np.nan], marker={**marker, "showscale": True}, hoverinfo="skip")


def _stepped(colours: list[str]) -> list[list[Any]]:
    """A colour scale with an equal, flat step for each colour."""
    return [[(code + end) / len(colours), colour] for code, colour in enumerate(colours) for end in (0, 1)]


def unit_axis(axes: Axes, units: Items, order: str = "", as_map: bool = True) -> None:
    """Units as rows from the top. Among very many a few ids say nothing, so the title counts them."""
    many, size = len(units) > _MOST_NAMED_UNITS, group_size(len(units), MOST_ROWS)
    title = counted(len(units), "unit") if many else "Unit"
    if as_map and size > 1:
        title += f" ({size} a row)"
    if order:
        title += f", {order}"
    unnamed: dict[str, Any] = {"tickvals": []} if many else {}
    axes.y_axis(title, units, range=[len(units) - 0.5, -0.5], ticks="", **unnamed)


def outline(axes: Axes, inside: np.ndarray, x_edges: np.ndarray, y_edges: np.ndarray) -> None:
    """Draw a line around the marked parts of a heatmap."""
    padded = np.pad(inside, 1)
    row, column = np.nonzero(np.diff(padded, axis=0)[:, 1:-1])
    level = x_edges[np.c_[column, column + 1]], y_edges[np.c_[row, row]]
    row, column = np.nonzero(np.diff(padded, axis=1)[1:-1])
    upright = x_edges[np.c_[column, column]], y_edges[np.c_[row, row + 1]]
    x, y = (np.concatenate(pair) for pair in zip(level, upright, strict=True))
    axes.strokes(x, y, theme.INK)
