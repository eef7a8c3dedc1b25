"""A score against one or two settings."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.studies.sweep import Sweep
from ....analysis.methods.studies.sweeping import LENGTH, UNIT_COUNT, value_text
from ....analysis.text import counted
from ...plotting import scores
from ...plotting.axes import Axes
from ...plotting.maps import colours_about
from ...plotting.marks import error_bars, spread
from ...plotting.movement import mark_reactions
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_MOST_LINES = 6  # with more values of a second field, a map is easier to read
_MOST_PANELS = 6


def _valued(result: Result[Sweep], name: str, value: Any) -> str:
    """Such as "window length 50 ms" or "classifier LDA"."""
    if name == UNIT_COUNT:
        return counted(int(value), "unit")
    field, _, unit = result.facts["titles"][name].removesuffix(")").partition(" (")
    text = scores.option_name(name, value)
    return f"{field if len(field) == 1 else field.lower()} {text} {unit}".strip()


def _setting(result: Result[Sweep], row: pd.Series) -> str:
    given = (name for name in result.facts["titles"] if not pd.isna(row[name]) and row[name] != "")
    return " and ".join(_valued(result, name, row[name]) for name in given)


def _edge(result: Result[Sweep], best: pd.Series) -> str:
    """A warning that a larger value may do better still."""
    tried = {name: result.table[name] for name in result.request.factors if name != UNIT_COUNT}
    numeric = {name: values for name, values in tried.items() if values.dtype.kind in "if"}
    at_edge = [
        name for name, values in numeric.items() if values.nunique() > 2 and best[name] == values.max()
    ]
    if not at_edge or result.partial:
        return ""
    if len(at_edge) == len(result.request.factors):
        return ", the largest tried"
    return f", the largest {scores.factor_name(result, at_edge[0])} tried"


def _title(result: Result[Sweep]) -> str:
    means = result.table
    best = means.loc[means["score"].idxmax()]
    group = f" ({best['group']})" if means["group"].nunique() > 1 else ""
    own = means["score"][means["group"] == best["group"]]
    if round(own.max(), 2) == round(own.min(), 2):
        return f"{scores.decoded(result)} stays at {best.score:.2f} over these settings{group}"
    peak = f"{best.score:.2f}{group} with {_setting(result, best)}"
    return f"{scores.decoded(result)} peaks at {peak}{_edge(result, best)}"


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
    if as_map and "chance" in result.facts:
        text += f"White is chance ({result.facts['chance']:.2g}). "
    return text if UNIT_COUNT in request.factors else f"{text}Click to open a setting."


def summary(result: Result[Sweep]) -> Panel:
    request, means = result.request, result.table
    factors = request.factors
    if request.grid_of is not None or not factors:
        return Panel(_title(result), table=means.round(3))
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
    caption = _caption(result, as_map) + (
        f" The first {len(panels)} groups are drawn." if 0 < len(panels) < len(groups) else ""
    )
    return Panel(_title(result), plot, caption=caption, height=500 if rows > 1 else None)


def _levels(values: Any) -> list[Any]:
    """A field's values as the tables hold them, in the order in which they are drawn."""
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    return sorted(set(values)) if numeric else list(dict.fromkeys(map(value_text, values)))


def _names(field: object, values: list[Any]) -> list[str]:
    return [scores.option_name(field, value) for value in values]


def _lines(axes: Axes, result: Result[Sweep], means: pd.DataFrame) -> None:
    request = result.request
    field, across = str(request.vary), _levels(request.values)
    colours = scores.palette(_levels(request.second_values) if request.second else result.table["group"])
    series, title = means[request.second or "group"], result.facts["titles"][field]
    dashes = dict.fromkeys(colours, "solid")
    if not request.second and len(request.by or ()) == 2 and not isinstance(across[0], str):
        colours, dashes = scores.by_two_keys(list(colours))
    for index, (level, colour) in enumerate(colours.items()):
        part, name = means[series == level], level if len(colours) > 1 else None
        if request.second and isinstance(level, str):
            name = scores.option_name(request.second, level)
        elif request.second:
            name = _valued(result, request.second, level)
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
        axes.x_axis(title, _names(field, across), range=[-0.6, len(across) - 0.4])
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
    request, every = result.request, result.table["score"]
    across, up = _levels(request.values), _levels(request.second_values)
    pivoted = means.assign(row=means.index).pivot(
        index=request.second, columns=request.vary, values=["score", "row"]
    )
    score, row = (pivoted[name].reindex(index=up, columns=across) for name in ("score", "row"))
    chance = result.facts.get("chance")
    colours = {"limits": (every.min(), every.max())} if chance is None else colours_about(chance, every)
    axes.heatmap(
        score,
        title=scores.score_title(result),
        colourbar=axes is axes.plot.axes,
        customdata=row.fillna(-1).astype(int).to_numpy().tolist(),
        hoverinfo="z",
        xgap=1,
        ygap=1,
        texttemplate="%{z:.2f}" if len(across) * axes.plot.columns <= 16 else "",
        **colours,
    )
    axes.x_axis(result.facts["titles"][request.vary], _names(request.vary, across))
    axes.y_axis(result.facts["titles"][request.second], _names(request.second, up))


def curves(result: Result[Sweep]) -> Panel:
    table, factors, plot = result.tables["curves"], result.request.factors, Plot()
    settings = table.groupby(factors, sort=False, dropna=False)
    names = [_setting(result, part.iloc[0]) for _, part in settings]
    ordinal = len(factors) == 1 and pd.api.types.is_numeric_dtype(table[factors[0]])
    colours = scores.palette(range(len(names)) if ordinal else names).values()
    peaks = []
    for (_, part), name, colour in zip(settings, names, colours, strict=False):
        curve = part.groupby("stop_ms")["score"].mean()
        plot.axes.line(curve.index, curve, name if len(names) <= 10 else None, colour, hoverinfo="x+y+name")
        peaks.append(curve.idxmax())
    plot.axes.time_axis(result, "Window's end")
    scores.score_axis(plot.axes, result)
    mark_reactions(
        plot.axes, result.facts["first_reactions_ms"], table["stop_ms"].min(), table["stop_ms"].max()
    )
    scores.fit_legend(plot)
    when = " and ".join(
        dict.fromkeys(f"{time:g}" for time in np.array(peaks)[[np.argmin(peaks), np.argmax(peaks)]])
    )
    title = f"The curves peak {'between' if ' and ' in when else 'at'} {when} ms"
    averaged = ", averaged over sessions" if result.facts["sessions"] > 1 else ""
    return Panel(title, plot, caption=f"One time course a setting{averaged}.")
