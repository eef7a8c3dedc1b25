"""A score against one or two settings."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.studies.naming import setting_words, value_words
from ....analysis.methods.studies.scores import above_chance
from ....analysis.methods.studies.sweep import Sweep
from ....analysis.methods.studies.sweeping import LENGTH, UNIT_COUNT, is_number, value_text
from ....analysis.methods.studies.swept import swept_class
from ...plotting import scores, theme
from ...plotting.axes import Axes
from ...plotting.maps import colours_about
from ...plotting.marks import error_bars, spread
from ...plotting.movement import mark_reactions
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_MOST_LINES = 6  # with more values of a second field, a map is easier to read
_MOST_PANELS = 6


def setting_of(request: Sweep, row: pd.Series) -> dict[str, Any]:
    """The values that a row of a table has as numbers or text."""
    return {
        name: value
        for grid in request.grids
        for name, values in grid.items()
        for value in values
        if value_text(value) == value_text(row[name])
    }


def _setting_name(result: Result[Sweep], setting: dict[str, Any]) -> str:
    return setting_words(swept_class(result.request.of), setting)


def _in_words(result: Result[Sweep], table: pd.DataFrame) -> pd.DataFrame:
    """With the values that are not numbers as they are drawn."""
    names = {
        name: own for name, own in result.facts["value_names"].items() if table[name].dtype.kind not in "if"
    }
    return table.assign(**{name: table[name].map(own).fillna("") for name, own in names.items()})


def _caption(result: Result[Sweep], as_map: bool) -> str:
    request, sessions = result.request, result.facts["sessions"]
    text = f"Mean{'' if as_map else ' and 95% interval'} over sessions. " if sessions > 1 else ""
    if UNIT_COUNT in request.factors:
        over = "sessions" if sessions > 1 else "subsets"
        text = (
            f"Mean of {request.subsets} subsets of {request.pool} units; bootstrap 95% interval over {over}. "
        )
    if LENGTH in request.factors and (result.table[LENGTH] < 0).any():
        text += "A negative length is the control: a window that ends at the event. "
    if as_map:
        text += f"White is chance ({scores.chance_level(result):.2g}); a cross was not tried. "
    return text if UNIT_COUNT in request.factors else f"{text}Click to open a setting."


def summary(result: Result[Sweep]) -> Panel:
    request, means, finding = result.request, scores.as_drawn(result, result.table), result.findings["best"]
    factors = request.factors
    if request.grid_of is not None or not factors:
        return Panel(finding, table=_in_words(result, result.table).round(3))
    many = len(factors) == 2 and len(request.second_values or ()) > _MOST_LINES
    as_map = len(factors) == 2 and (request.draw or ("map" if many else "lines")) == "map"
    groups = list(dict.fromkeys(means["group"]))
    panels = groups[:_MOST_PANELS] if len(factors) == 2 and len(groups) > 1 else []
    columns = 2 if len(panels) == 4 else min(max(len(panels), 1), 3)
    rows = max(1, math.ceil(len(panels) / columns))
    plot = Plot(rows, columns, titles=panels, share_x=True, share_y=True, gaps=(0.03, 0.12))
    parts = [means[means["group"] == group] for group in panels] or [means]
    plot.hide_after(len(parts))
    for axes, part in zip(plot.all_axes, parts, strict=False):
        (_map if as_map else _lines)(axes, result, part)
    scores.fit_legend(plot)
    caveats = [f"The first {len(panels)} groups are drawn."] if 0 < len(panels) < len(groups) else []
    return Panel(
        finding,
        plot,
        _in_words(result, result.table),
        _caption(result, as_map),
        height=500 if rows > 1 else None,
        caveats=caveats,
    )


def _levels(field: object, values: Any) -> dict[Any, str]:
    """A field's values as the tables hold them, in the order in which they are drawn, with their names."""
    if all(map(is_number, values)):
        return {value: value_words(str(field), value) for value in sorted(values)}
    return {value_text(value): value_words(str(field), value) for value in values}


def _lines(axes: Axes, result: Result[Sweep], means: pd.DataFrame) -> None:
    request = result.request
    field, names = str(request.vary), _levels(request.vary, request.values)
    across = list(names)
    colours = scores.palette(
        _levels(request.second, request.second_values) if request.second else result.table["group"]
    )
    series, title = means[request.second or "group"], result.facts["titles"][field]
    dashes = dict.fromkeys(colours, "solid")
    if not request.second and len(request.by or ()) == 2 and not isinstance(across[0], str):
        colours, dashes = scores.by_two_keys(list(colours))
    for index, (level, colour) in enumerate(colours.items()):
        part, name = means[series == level], level if len(colours) > 1 else None
        if request.second and len(part):
            name = _setting_name(result, {request.second: setting_of(request, part.iloc[0])[request.second]})
        if isinstance(across[0], str):
            x = part[field].map(across.index) + spread(index, len(colours))
            _dots(axes, x, part, name, colour)
            continue
        control = (part[field] < 0) & (field == LENGTH)
        _dots(
            axes, part[field][control], part[control], None, colour, symbol="circle-open", line={"width": 2}
        )
        part = part[~control].sort_values(field)
        scores.mean_line(axes, part[field], part, name, colour, dashes[level])
    scores.score_axis(axes, result)
    if isinstance(across[0], str):
        axes.x_axis(title, list(names.values()), range=[-0.6, len(across) - 0.4])
    elif field in (LENGTH, "stop_ms"):
        margin = 0.03 * (across[-1] - across[0] or 1)
        first_ms, last_ms = across[0] - margin, across[-1] + margin
        axes.x_axis(title, range=[first_ms, last_ms])
        if (reactions_ms := result.facts["first_reactions_ms"]) is not None:
            if field == LENGTH:
                reactions_ms, first_ms = reactions_ms - request.range_ms[0], max(first_ms, 0)
            mark_reactions(axes, reactions_ms, first_ms, last_ms)
    else:
        wide = across[0] > 0 and across[-1] >= 20 * across[0]
        ticks = (
            {"tickvals": across, "ticktext": [f"{value:g}" for value in across]} if len(across) <= 12 else {}
        )
        axes.x_axis(title, type="log" if wide else "linear", **ticks)


def _dots(axes: Axes, x: Any, means: pd.DataFrame, name: object, colour: str, **marker: Any) -> None:
    if len(means):
        extras = {"customdata": means.index.tolist(), "hoverinfo": "y", "error_y": error_bars(means, colour)}
        axes.points(x, means["score"], name, colour, marker=marker, **extras)


def _map(axes: Axes, result: Result[Sweep], means: pd.DataFrame) -> None:
    request, every = result.request, scores.as_drawn(result, result.table)["score"]
    across, up = _levels(request.vary, request.values), _levels(request.second, request.second_values)
    pivoted = means.assign(row=means.index).pivot(
        index=request.second, columns=request.vary, values=["score", "row"]
    )
    score, row = (pivoted[name].reindex(index=list(up), columns=list(across)) for name in ("score", "row"))
    axes.heatmap(
        score,
        title=scores.score_title(result),
        colourbar=axes is axes.plot.axes,
        customdata=row.fillna(-1).astype(int).to_numpy().tolist(),
        hoverinfo="z",
        xgap=1,
        ygap=1,
        texttemplate="%{z:.2f}" if len(across) * axes.plot.columns <= 16 else "",
        **colours_about(scores.chance_level(result), every),
    )
    untried_rows, untried_columns = np.nonzero(score.isna().to_numpy())
    if len(untried_rows):  # blank would read as chance
        cross = {"symbol": "x-thin", "size": 12, "line": {"width": 1.5, "color": theme.NEUTRAL}}
        labels = ["not tried"] * len(untried_rows)
        axes.points(untried_columns, untried_rows, None, theme.NEUTRAL, labels, cross, hoverinfo="text")
    axes.x_axis(result.facts["titles"][request.vary], list(across.values()), range=[-0.5, len(across) - 0.5])
    axes.y_axis(result.facts["titles"][request.second], list(up.values()), range=[-0.5, len(up) - 0.5])


def curves(result: Result[Sweep]) -> Panel:
    table, factors, plot = result.tables["curves"], result.request.factors, Plot()
    if "chance" not in result.facts:
        table = table.assign(score=above_chance(table["score"], table["chance"]))
    settings = table.groupby(factors, sort=False, dropna=False)
    names = [_setting_name(result, setting_of(result.request, part.iloc[0])) for _, part in settings]
    ordinal = len(factors) == 1 and pd.api.types.is_numeric_dtype(table[factors[0]])
    colours = scores.palette(range(len(names)) if ordinal else names).values()
    for (_, part), name, colour in zip(settings, names, colours, strict=False):
        curve = part.groupby("stop_ms")["score"].mean()
        plot.axes.line(curve.index, curve, name if len(names) <= 10 else None, colour, hoverinfo="x+y+name")
    plot.axes.time_axis(result, "Window's end")
    scores.score_axis(plot.axes, result)
    mark_reactions(
        plot.axes, result.facts["first_reactions_ms"], table["stop_ms"].min(), table["stop_ms"].max()
    )
    scores.fit_legend(plot)
    averaged = ", averaged over sessions" if result.facts["sessions"] > 1 else ""
    means = table.groupby([*factors, "stop_ms"], sort=False, dropna=False, as_index=False)["score"].mean()
    return Panel(
        result.findings["curves"], plot, _in_words(result, means), f"One time course a setting{averaged}."
    )
