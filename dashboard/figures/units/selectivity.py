"""Selective units: a map of units and time, their share, two labels against each other, and their table."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.units.effects import strength
from ....analysis.methods.units.findings import MEASURE_NAMES
from ....analysis.methods.units.selectivity import Selectivity
from ....analysis.methods.units.shares import EVERY_UNIT
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import counted
from ....analysis.wording.columns import noun, subject, value_name
from ...plotting import theme
from ...plotting.axes import Axes
from ...plotting.marks import MOST_IN_LEGEND, unit_axis
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_hover, unit_name
from ...plotting.resolution import MOST_ROWS, averaged

_FEWEST_UNITS = 10  # of a group that is drawn in a map


def map_order(result: Result[Selectivity]) -> np.ndarray:
    """The rows of the units table, from the top of the map."""
    first_half, measure = result.arrays["halves"][:, 0], result.facts["measure"]
    if not _is_sorted(result):
        return np.arange(len(first_half))
    peak = np.nan_to_num(strength(measure, first_half)).argmax(axis=1)
    return np.argsort(-first_half[np.arange(len(peak)), peak], kind="stable")


def _is_sorted(result: Result[Selectivity]) -> bool:
    return result.request.order == "selectivity" and bool(
        np.isfinite(result.arrays["halves"]).any(axis=(0, 2)).all()
    )


def _measure_title(measure: str) -> str:
    return MEASURE_NAMES[measure].replace("partial", "Partial")


def _time_axis(axes: Axes, result: Result[Selectivity], ends_ms: np.ndarray) -> None:
    half_ms = (result.request.step_ms or result.request.span_ms) / 2
    axes.time_axis(result, "Window's end", range=[ends_ms[0] - half_ms, ends_ms[-1] + half_ms])


def unit_map(result: Result[Selectivity]) -> Panel:
    request, measure, plot = result.request, result.facts["measure"], Plot()
    order, ends_ms, is_sorted = map_order(result), request.windows.stop_ms, _is_sorted(result)
    every_trial = result.table[measure].to_numpy().reshape(len(order), -1)
    values = (result.arrays["halves"][:, 1] if is_sorted else every_trial)[order]
    # The top half percent saturate, so that one unit fades no other.
    reach = float(np.nanquantile(strength(measure, averaged(values, MOST_ROWS, 0)), 0.995))
    colours: dict[str, Any] = {"limits": (0, max(reach, 0.05)), "colorscale": theme.SHARES}
    caption = "Click a row to open that unit's raster."
    if measure == "auroc":
        colours = {"limits": (0.5 - max(reach, 0.1), 0.5 + max(reach, 0.1)), "centre": 0.5}
        lower, upper = (value_name(request.label, name) for name in result.facts["compared"])
        caption = f"Red: more spikes for {upper}. Blue: more for {lower}. {caption}"
    plot.axes.heatmap(
        values, ends_ms, title=_measure_title(measure), hovertemplate=unit_hover(len(order)), **colours
    )
    if len(ends_ms) == 1:  # Plotly draws a lone column 1 wide
        plot.axes.x_axis("Window's end (ms)", range=[ends_ms[0] - 0.5, ends_ms[0] + 0.5], tickvals=ends_ms)
    else:
        _time_axis(plot.axes, result, ends_ms)
    unit_axis(plot.axes, result.tables["units"]["unit"].to_numpy()[order])
    caveats = ["Sorted on alternate trials; the others are shown."] if is_sorted else []
    return Panel(result.findings["selective"], plot, caption=caption, caveats=caveats)


def share_over_time(result: Result[Selectivity]) -> Panel | None:
    if "onset" not in result.findings:
        return None
    table, plot = result.tables["shares"], Plot()
    curve = table[table["group"] == EVERY_UNIT]
    passing = curve[curve["p"] <= ALPHA]
    plot.axes.line(curve["stop_ms"], 100 * curve["share"], "selective")
    plot.axes.line(curve["stop_ms"], 100 * curve["chance"], "chance", theme.NEUTRAL, width=1, dash="dash")
    if len(passing):
        plot.axes.points(passing["stop_ms"], 100 * passing["share"], "above chance", marker={"size": 6})
    _time_axis(plot.axes, result, curve["stop_ms"].to_numpy())
    plot.axes.y_axis("Selective units (%)", rangemode="tozero")
    caption = "Each unit's p is corrected over its windows, so chance lies well below 5%."
    return Panel(result.findings["onset"], plot, curve, caption)


def share_by_group(result: Result[Selectivity]) -> Panel | None:
    if "groups" not in result.findings:
        return None
    groups, table = result.tables["groups"].iloc[1:], result.tables["shares"]
    table, plot, kind = table[table["group"] != EVERY_UNIT], Plot(), noun(result.request.by)
    shares = 100 * table.pivot(index="group", columns="stop_ms", values="share")
    ends_ms, caveats, height = shares.columns.to_numpy(), [], None
    if len(groups) > MOST_IN_LEGEND and 0 < (small := groups["units"] < _FEWEST_UNITS).sum() < len(groups):
        caveats.append(f"Not drawn: {counted(small.sum(), kind)} with under {_FEWEST_UNITS} units.")
        groups = groups[~small]
    names = [f"{name} ({units:,})" for name, units in zip(groups["group"], groups["units"], strict=True)]
    if len(ends_ms) == 1:
        plot.axes.bars(np.arange(len(groups)), 100 * groups["share"], labels=names)
        plot.axes.x_axis(f"{subject(kind)} (units)", names)
        plot.axes.y_axis("Selective units (%)")
    elif len(groups) <= MOST_IN_LEGEND:
        for group, name, colour in zip(groups["group"], names, theme.PALETTE, strict=False):
            plot.axes.line(ends_ms, shares.loc[group], name, colour)
        _time_axis(plot.axes, result, ends_ms)
        plot.axes.y_axis("Selective units (%)", rangemode="tozero")
    else:
        order = np.argsort(-groups["share"].to_numpy(), kind="stable")
        values = shares.loc[groups["group"]].to_numpy()[order]
        plot.axes.heatmap(values, ends_ms, title="Selective units (%)", colorscale=theme.SHARES)
        _time_axis(plot.axes, result, ends_ms)
        plot.axes.y_axis(f"{subject(kind)} (units)", np.array(names)[order], range=[len(names) - 0.5, -0.5])
        caveats.append("Rows are sorted by their share; their differences are not tested.")
        height = int(np.clip(16 * len(names) + 80, 320, 1000))
    return Panel(result.findings["groups"], plot, table, caveats=caveats, height=height)


def two_labels(result: Result[Selectivity]) -> Panel:
    request, table, plot = result.request, result.tables["versus"], Plot()
    first, second = result.facts["measure"], result.facts["versus_measure"]
    one, other = table["p"] <= ALPHA, table["versus_p"] <= ALPHA
    kinds = (
        (~one & ~other, "neither", theme.NEUTRAL),
        (one & ~other, noun(request.label), theme.PALETTE[0]),
        (other & ~one, noun(request.versus), theme.PALETTE[1]),
        (one & other, "both", theme.PALETTE[3]),
    )
    marker = {"size": 9 if len(table) < 150 else 4}
    for chosen, name, colour in kinds:
        if len(part := table[chosen]):
            labels, ids = list(map(unit_name, part["unit"])), part["unit"].tolist()
            plot.axes.points(
                part[first], part[f"versus_{second}"], name, colour, labels, marker, customdata=ids
            )
    plot.axes.vline(0.5 if first == "auroc" else 0, dash="dash")
    plot.axes.hline(0.5 if second == "auroc" else 0)
    plot.axes.x_axis(f"{_measure_title(first)}, {noun(request.label)}")
    plot.axes.y_axis(f"{_measure_title(second)}, {noun(request.versus)}")
    caveats = ["Each label is taken in the unit's clearest window for it. Up to 5% pass each test by chance."]
    return Panel(result.findings["versus"], plot, table, "Click a unit to open its raster.", caveats=caveats)


def ranked_units(result: Result[Selectivity]) -> pd.DataFrame:
    table, measure = result.tables["units"], result.facts["measure"]
    order = np.argsort(-strength(measure, table[measure].to_numpy()), kind="stable")
    return table.iloc[order].dropna(axis="columns", how="all").reset_index(drop=True)


def units_table(result: Result[Selectivity]) -> Panel:
    caption = "Each unit in its clearest window. Click a row to open its raster, or tick rows to use them."
    return Panel(result.findings["best"], table=ranked_units(result), caption=caption)
