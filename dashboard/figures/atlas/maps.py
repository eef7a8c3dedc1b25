"""A heatmap for each label, groups × time, with the size of each row beside it."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.atlas.atlas import Atlas
from ....analysis.methods.atlas.rows import group_noun
from ....analysis.methods.atlas.tables import above_chance
from ....analysis.stats.finding import described
from ....analysis.stats.onsets import significant_runs
from ....analysis.text import counted
from ....analysis.wording.columns import subject
from ...plotting import theme
from ...plotting.axes import Axes
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .rows import chosen, has_groups, in_order
from .summary import ABOVE_CHANCE, colour_limit

_MOST_STACKED_ROWS = 32  # with more, the maps stand side by side
_MOST_COUNTED_ROWS = 150
_HEADING_PX, _MARGINS_PX = 44, 76
_BARE: dict[str, Any] = {"ticks": "", "showline": False, "showgrid": False, "fixedrange": True}


def map_rows(result: Result[Atlas]) -> list[pd.DataFrame]:
    """The rows of each map. Without groups, all labels share one."""
    rows = in_order(result)
    return [own for _, own in rows.groupby("label", sort=False)] if has_groups(result) else [rows]


def maps(result: Result[Atlas]) -> Panel:
    of_maps, request = map_rows(result), result.request
    tallest, is_wide = max(map(len, of_maps)), sum(map(len, of_maps)) <= _MOST_STACKED_ROWS
    columns = 1 if is_wide else 2 if len(of_maps) == 4 else min(len(of_maps), 3)
    lines = -(-len(of_maps) // columns)
    row_px = 30 if tallest <= 3 else 19 if is_wide else 13
    heading_px = _HEADING_PX if columns == 1 else _HEADING_PX + 20
    inner_px = lines * min(tallest, _MOST_COUNTED_ROWS) * row_px + (lines - 1) * heading_px
    titles = [text for rows in of_maps for text in (subject(rows["label"].iloc[0]), "")]
    plot = Plot(
        lines,
        2 * columns,
        titles=titles if has_groups(result) else (),
        gaps=(0, heading_px / inner_px),
        margin={"l": 56, "r": 8, "t": 24, "b": _MARGINS_PX - 24},
    )
    for index, rows in enumerate(of_maps):
        axes, beside = plot.all_axes[2 * index : 2 * index + 2]
        _place(axes, beside, index % columns, columns, result.facts["expected_sessions"] > 1)
        _draw_map(result, axes, rows, index)
        is_lowest = index + columns >= len(of_maps)
        axes.time_axis(
            result, "Window's end", range=_edges_ms(result)[[0, -1]].tolist(), nticks=9 // columns + 2
        )
        if not is_lowest:
            del axes.axis["x"]["title"]
        _draw_sizes(result, beside, rows, is_wide)
    plot.hide_after(2 * len(of_maps))
    order = "onset" if request.order == "onset" else "peak score"
    title = f"{counted(result.tables['rows']['group'].nunique(), group_noun(request))} over time, by {order}"
    return Panel(
        described(title if has_groups(result) else "each label over time"),
        plot,
        result.table,
        "Click rows to draw their time courses below.",
        height=inner_px + _MARGINS_PX,
        caveats=_caveats(result),
    )


def _caveats(result: Result[Atlas]) -> list[str]:
    caveats = []
    if result.table["p"].notna().any():
        caveats.append("Boxed: p ≤ 0.05, corrected over the whole atlas.")
        if result.facts["subjects"] > 1:
            caveats.append("Animals: how many show it on their own.")
    if result.request.unit_count:
        caveats.append(f"Scores are means over sets of {counted(result.request.unit_count, 'unit')}.")
    return caveats


def _place(axes: Axes, beside: Axes, column: int, columns: int, has_sessions: bool) -> None:
    """Across the figure: the rows' names, the map and the sizes, once for each column."""
    names_share, sizes_share = (0.075, 0.125) if columns > 1 else (0, 0.21 if has_sessions else 0.08)
    width = (1 + names_share) / columns
    left, right = column * width, min((column + 1) * width - names_share, 1)
    axes.axis["x"]["domain"] = (left, right - sizes_share)
    beside.axis["x"]["domain"] = (right - sizes_share + 0.004, right)


def _edges_ms(result: Result[Atlas]) -> np.ndarray:
    """Each window is drawn about its end, a step wide."""
    stop_ms, step_ms = result.table["stop_ms"].unique(), result.request.step_ms or 1
    return np.append(stop_ms, stop_ms[-1] + step_ms) - step_ms / 2


def _draw_map(result: Result[Atlas], axes: Axes, rows: pd.DataFrame, index: int) -> None:
    table, count, limit = result.table, len(result.tables["rows"]), colour_limit(result)
    scores = above_chance(table["score"], table["chance"]).to_numpy().reshape(count, -1)[rows.index]
    p, edges_ms = table["p"].to_numpy().reshape(count, -1)[rows.index], _edges_ms(result)
    bar = index == 0 and {
        "lenmode": "pixels",
        "len": 150 if count > 6 else 80,
        "y": 1,
        "yanchor": "top",
        "nticks": 5,
    }
    hover = "%{y} at %{x} ms: %{z}<extra></extra>"
    stop_ms = table["stop_ms"].unique()
    axes.heatmap(
        scores, stop_ms, None, ABOVE_CHANCE, (-limit, limit), 0, bar, meta=index, hovertemplate=hover
    )
    _box_significant(axes, p, edges_ms)
    names = rows["group"].tolist() if has_groups(result) else list(map(subject, rows["label"]))
    axes.y_axis("", names, range=[len(rows) - 0.5, -0.5], ticks="", showline=False, ticklabelstandoff=5)
    for key, colour in chosen(result)[["key", "colour"]].to_numpy():
        for position in np.flatnonzero(rows["key"] == key).tolist():
            tab = {
                "xsizemode": "pixel",
                "xanchor": 0,
                "x0": -5,
                "x1": -1,
                "y0": position - 0.45,
                "y1": position + 0.45,
            }
            axes.shape("rect", xref=f"{axes.x} domain", fillcolor=colour, line={"width": 0}, **tab)


def _box_significant(axes: Axes, p: np.ndarray, edges_ms: np.ndarray) -> None:
    """A box around each significant stretch. An outline of several rows would not say which side is in."""
    boxes = np.array(
        [(row, *run) for row, own in enumerate(p) for run in significant_runs(own)], int
    ).reshape(-1, 3)
    row, left_ms, right_ms = boxes[:, :1], edges_ms[boxes[:, 1]], edges_ms[boxes[:, 2] + 1]
    x = np.c_[left_ms, right_ms, right_ms, left_ms, left_ms]
    axes.strokes(x, row + 0.5 * np.array([-1, -1, 1, 1, -1]), theme.INK, width=0.8)


def _draw_sizes(result: Result[Atlas], axes: Axes, rows: pd.DataFrame, is_wide: bool) -> None:
    """Units, sessions and, if there are several, animals."""
    sizes = {"units": [f"{units:,}" for units in rows["units"]]}
    if result.facts["expected_sessions"] > 1:
        sizes["sessions" if is_wide else "sess."] = rows["sessions"].astype(str).tolist()
    if result.facts["subjects"] > 1:
        seen = rows["subjects_seen"].astype(str) + (" of " if is_wide else "/")
        sizes["animals"] = (seen.where(rows["p"].notna(), "") + rows["subjects"].astype(str)).tolist()
    places = np.array([0.16, 0.47, 0.83] if len(sizes) == 3 else [0.25, 0.75] if len(sizes) == 2 else [0.5])
    font = {"size": 11 if is_wide else 9}
    headings = {"tickvals": places.tolist(), "ticktext": list(sizes), "tickangle": 0, "tickfont": font}
    is_counted = len(rows) <= _MOST_COUNTED_ROWS
    axes.x_axis(range=[0, 1], side="top", visible=is_counted, **headings, **_BARE)
    axes.y_axis(range=[len(rows) - 0.5, -0.5], showticklabels=False, **_BARE)
    if is_counted:
        x, y = np.repeat(places, len(rows)), np.tile(np.arange(len(rows)), len(sizes))
        text = [value for column in sizes.values() for value in column]
        look = {"mode": "text", "textfont": {**font, "color": theme.NEUTRAL}, "hoverinfo": "skip"}
        axes.trace("scatter", x=x, y=y, text=text, **look)
