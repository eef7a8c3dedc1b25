"""The units and the groups of units that carry a label."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.population.importance import Importance
from ....analysis.stats.finding import described
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import axis_title, value_name
from ...plotting import theme
from ...plotting.marks import class_key, spread
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from . import decode

_MOST_BARS = 15


def _names(table: pd.DataFrame) -> list[str]:
    """Such as "12 (V1)"."""
    details = table.reindex(columns=["group", "session"]).astype("str").fillna("").to_numpy()
    names = []
    for unit, own in zip(map(as_text, table["unit"]), details, strict=True):
        extra = ", ".join(detail for detail in own if detail not in ("", unit))
        names.append(f"{unit} ({extra})" if extra else unit)
    return names


def _colours(result: Result[Importance]) -> dict[object, str]:
    if result.request.regresses:
        return dict(zip(("low", "high"), theme.PALETTE, strict=False))
    return dict(zip(result.facts["classes"], theme.class_colours(result), strict=True))


def patterns(result: Result[Importance]) -> Panel:
    top, colours, plot = result.table.head(_MOST_BARS), _colours(result), Plot(barmode="overlay")
    names, prefers, pattern = _names(top), top["prefers"].to_numpy(), top["pattern"].to_numpy()
    for name, colour in colours.items():
        if len(rows := np.flatnonzero(prefers == name)):
            labels = [f"{names[row]}, higher for {value_name(result.request.label, name)}" for row in rows]
            look = {"orientation": "h", "width": 0.75, "customdata": rows.tolist(), "hoverinfo": "x+text"}
            plot.axes.bars(pattern[rows], rows, name, colour, labels, **look)
    if not result.request.regresses:
        class_key(plot.axes, result)
    plot.axes.x_axis("Correlation with the decoder's output", rangemode="tozero")
    plot.axes.y_axis("Unit", names, range=[max(len(top), 6) - 0.5, -0.5], ticklen=3)
    caption = "Held-out; coloured by the class that raises the unit. Click to open it."
    return Panel(
        result.finding,
        plot,
        top,
        caption,
        decode.untested_links(result),
        caveats=["The order is not tested."],
    )


def losses(result: Result[Importance]) -> Panel:
    table, names, plot = result.table, _names(result.table), Plot()
    colours, size = table["prefers"].map(_colours(result)).tolist(), 9 if len(table) < 100 else 5
    plot.axes.hline(0)
    plot.axes.points(
        table["pattern"], table["loss"], None, colours, names, {"size": size}, customdata=table.index.tolist()
    )
    plot.axes.x_axis("Correlation with the decoder's output", rangemode="tozero")
    plot.axes.y_axis("Score lost without the unit")
    title = described(f"without any one unit, the score changes by at most {table['loss'].abs().max():.3f}")
    caption = "Low right: a unit is informative, but others say the same. High left: it cancels noise."
    return Panel(title, plot, table, caption)


def groups(result: Result[Importance]) -> Panel:
    if "groups" not in result.tables:
        waiting = "The groups follow the units."
        raise InputError(
            waiting if result.partial else "No groups were compared. Choose another column or scaling."
        )
    table, subsets, facts = result.tables["groups"], result.tables["subsets"], result.facts
    table, plot = table.sort_values("score", ascending=False, kind="stable"), Plot()
    axes, places = plot.axes, np.arange(len(table))
    ends = [-0.6, len(table) - 0.4]
    decode.mark_chance(axes, result, ends)
    draws = subsets.groupby("group")["score"]
    offsets = spread(draws.cumcount(), draws.transform("size"))
    x = subsets["group"].map(dict(zip(table["group"], places, strict=True))) + offsets
    if len(subsets) > len(table):
        axes.points(x, subsets["score"], "one subset", marker={"size": 5, "opacity": 0.5}, hoverinfo="skip")
    labels = [
        f"{row.group}: {counted(row.units, 'unit')}; without them all the score falls by {row.loss:z.3f}"
        for row in table.itertuples()
    ]
    has_intervals = "low" in table
    if has_intervals:
        axes.strokes(places[:, None], table[["low", "high"]].to_numpy(), theme.HIGHLIGHT, 2)
    mean = {"size": 11, "opacity": 1, "symbol": "diamond"}
    axes.points(
        places,
        table["score"],
        "mean",
        theme.HIGHLIGHT,
        labels,
        mean,
        customdata=table.index.tolist(),
        hoverinfo="y+text",
    )
    axes.x_axis(axis_title(result.request.unit_column), table["group"].tolist(), range=ends)
    drawn = np.r_[subsets["score"], table[["low", "high"]].to_numpy().ravel() if has_intervals else []]
    axes.y_axis(facts["metric_title"], range=decode.score_range(result, drawn))
    caption = f"Matched at {counted(facts['matched_units'], 'unit')} each; bars are 95% intervals. "
    if facts["threshold"] is not None:
        caption += "The band is for the means, corrected over groups. "
    return Panel(result.findings["best"], plot, table, caption + "Click a mean for that group's time course.")
