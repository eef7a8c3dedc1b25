"""An atlas at a glance: the peak score of each label in each group."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.atlas.atlas import Atlas
from ....analysis.methods.atlas.tables import above_chance
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import counted
from ....analysis.wording.columns import subject
from ...plotting import theme
from ...plotting.fitting import plain
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from .rows import has_groups, in_order

ABOVE_CHANCE = "Above chance"
_MOST_LEVEL_NAMES, _MOST_UPRIGHT_NAMES = 12, 72


def colour_limit(result: Result[Atlas]) -> float:
    """The end of the colour scale that all of an atlas's maps share."""
    return max(float(above_chance(result.table["score"], result.table["chance"]).abs().max()), 0.1)


def summary_axes(result: Result[Atlas]) -> tuple[list[str], list[str]]:
    """The labels and the groups. Groups stand with the label that they are significant for, in its order."""
    rows = in_order(result)
    groups = pd.concat([rows[rows["p"] <= ALPHA], rows])["group"]
    return rows["label"].unique().tolist(), groups.unique().tolist()


def summary(result: Result[Atlas]) -> Panel:
    rows, (labels, groups) = in_order(result), summary_axes(result)
    rows = rows.assign(above_chance=above_chance(rows["peak"], rows["chance"]))
    if has_groups(result):
        plot, height = (
            _grid(result, rows, labels, groups),
            28 * len(labels) + (84 if len(groups) > _MOST_LEVEL_NAMES else 40),
        )
        caption = "Each row's peak, from chance (0) to perfect (1)."
        mark = "A dot"
    else:
        plot, height = _bars(rows), 28 * len(labels) + 62
        caption, mark = "Each label's peak, from chance (0) to perfect (1).", "Colour"
    links, caveats = [], []
    if rows["p"].notna().any():
        caveats.append(f"{mark} marks p ≤ 0.05 in these recordings, corrected over the whole atlas.")
    if result.partial:
        caption += (
            f" So far {result.facts['sessions']} of {counted(result.facts['expected_sessions'], 'session')}."
        )
    elif not result.request.permutations:
        links.append(("Test it", Link({"permutations": 199})))
    table = rows[["label", "group", "peak", "chance", "above_chance", "peak_ms", "p"]]
    return Panel(result.finding, plot, table, caption, links, max(height, 120), caveats)


def _grid(result: Result[Atlas], rows: pd.DataFrame, labels: list[str], groups: list[str]) -> Plot:
    plot = Plot(margin={"l": 56, "r": 16, "t": 8, "b": 28})
    axes, limit = plot.axes, colour_limit(result)
    x, y = (
        pd.Index(groups).get_indexer(pd.Index(rows["group"])),
        pd.Index(labels).get_indexer(pd.Index(rows["label"])),
    )
    peaks = np.full((len(labels), len(groups)), np.nan)
    peaks[y, x] = rows["above_chance"]
    gap, hover = 3 if len(groups) <= 24 else 1, "%{y}, %{x}: %{z}<extra></extra>"
    look = {"xgap": gap, "ygap": 3, "hovertemplate": hover}
    axes.heatmap(peaks, None, None, ABOVE_CHANCE, (-limit, limit), 0, {"nticks": 5}, **look)
    is_significant = (rows["p"] <= ALPHA).to_numpy()
    colours = np.where(rows["above_chance"] > 0.65 * limit, "#FFFFFF", theme.INK)[is_significant].tolist()
    marker = {"size": 7 if len(groups) <= 24 else 4.5, "opacity": 1, "line": {"width": 0}}
    axes.points(x[is_significant], y[is_significant], colour=colours, marker=marker, hoverinfo="skip")
    ticks = {}
    if _MOST_LEVEL_NAMES < len(groups) <= _MOST_UPRIGHT_NAMES:
        names = [plain(name if len(name) <= 14 else name[:13] + "…") for name in groups]
        font = {"size": 11 if len(groups) <= 40 else 8.5}
        ticks = {"tickvals": list(range(len(groups))), "ticktext": names, "tickangle": -90, "tickfont": font}
    bare = {"ticks": "", "showline": False, "fixedrange": True}
    axes.x_axis("", groups, range=[-0.5, len(groups) - 0.5], **bare, **ticks)
    axes.y_axis("", list(map(subject, labels)), range=[len(labels) - 0.5, -0.5], **bare)
    return plot


def _bars(rows: pd.DataFrame) -> Plot:
    plot = Plot(margin={"l": 56, "r": 16, "t": 8, "b": 44})
    colours = np.where(rows["p"] <= ALPHA, theme.ACCENT, theme.NEUTRAL).tolist()
    plot.axes.bars(rows["above_chance"], np.arange(len(rows)), colour=colours, orientation="h", width=0.62)
    lowest = min(0, rows["above_chance"].min())
    plot.axes.x_axis(
        "Peak score above chance", range=[lowest, max(1, rows["above_chance"].max())], showgrid=True
    )
    plot.axes.y_axis("", list(map(subject, rows["label"])), range=[len(rows) - 0.5, -0.5], ticks="")
    return plot
