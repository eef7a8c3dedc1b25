"""The units and the groups of units that carry a label."""

from typing import Any

import numpy as np

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.errors import InputError
from spikelens.analysis.methods.importance import ImportanceRequest
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted
from spikelens.dashboard.figures import decode, theme
from spikelens.dashboard.figures.columns import axis_title, named, noun
from spikelens.dashboard.figures.marks import spread
from spikelens.dashboard.figures.panel import Panel, p_text, words
from spikelens.dashboard.figures.plot import Plot, plain

_MOST_BARS = 15
_MOST_NAMED_CLASSES = 6


def _names(result: Result[ImportanceRequest]) -> list[str]:
    """Such as "12 (V1)"."""
    table = result.table
    details = table.reindex(columns=["group", "session"]).astype("str").fillna("").to_numpy()
    names = []
    for unit, own in zip(map(as_text, table["unit"]), details, strict=True):
        extra = ", ".join(detail for detail in own if detail not in ("", unit))
        names.append(f"{unit} ({extra})" if extra else unit)
    return names


def _colours(result: Result[ImportanceRequest]) -> dict[object, str]:
    if result.request.regresses:
        return dict(zip(("low", "high"), theme.PALETTE, strict=False))
    return dict(zip(result.facts["classes"], theme.class_colours(result), strict=True))


def _undecodable(result: Result[ImportanceRequest]) -> bool:
    return (result.facts["p"] or 0) > ALPHA


def patterns(result: Result[ImportanceRequest]) -> Panel:
    top, names, colours = result.table.head(_MOST_BARS), _names(result)[:_MOST_BARS], _colours(result)
    plot = Plot(barmode="overlay", showlegend=len(colours) <= _MOST_NAMED_CLASSES)
    for name, colour in colours.items():
        if len(own := top[top["prefers"] == name]):
            labels = [f"{names[row]}, higher for {as_text(name)}" for row in own.index]
            look = {
                "orientation": "h",
                "width": 0.75,
                "customdata": own.index.tolist(),
                "hoverinfo": "x+text",
            }
            plot.axes.bars(own["pattern"], own.index, name, colour, labels, **look)
    plot.axes.x_axis("Correlation with the decoder's output", rangemode="tozero")
    plot.axes.y_axis("Unit", names, range=[len(top) - 0.5, -0.5], ticks="")
    label, facts = noun(result.request.label), result.facts
    title = f"Unit {names[0]} follows {label} most closely; all units together score {facts['score']:.2f}"
    if _undecodable(result):
        title = f"{words(label)} is not decodable ({p_text(facts['p'])}), so this order is noise"
    caption = "Held-out activation patterns, coloured by the class that raises the unit. Click to open it."
    return Panel(title, plot, caption=caption, links=decode.untested_links(result))


def losses(result: Result[ImportanceRequest]) -> Panel:
    table, names, plot = result.table, _names(result), Plot()
    colours, size = table["prefers"].map(_colours(result)).tolist(), 9 if len(table) < 100 else 5
    plot.axes.hline(0)
    plot.axes.points(
        table["pattern"], table["loss"], None, colours, names, {"size": size}, customdata=table.index.tolist()
    )
    plot.axes.x_axis("Correlation with the decoder's output", rangemode="tozero")
    plot.axes.y_axis("Score lost without the unit")
    most = int(table["loss"].to_numpy().argmax())
    title = f"Without unit {names[most]} the score falls most, by {table['loss'][most]:.3f}"
    if _undecodable(result) or table["loss"][most] < 0.0005:
        title = "No single unit is needed"
    caption = (
        "Low on the right: informative, but others say the same. High on the left: it cancels shared noise."
    )
    return Panel(title, plot, caption=caption)


def groups(result: Result[ImportanceRequest]) -> Panel:
    if "groups" not in result.tables:
        waiting = "The groups follow the units."
        raise InputError(
            waiting if result.partial else "No groups were compared. Choose another column or scaling."
        )
    table, subsets, facts = result.tables["groups"], result.tables["subsets"], result.facts
    table, plot = table.sort_values("score", ascending=False, kind="stable"), Plot()
    axes, places = plot.axes, np.arange(len(table))
    if facts["threshold"] is not None:
        axes.band(
            [-0.6, len(table) - 0.4], facts["chance"], facts["threshold"], "within chance", theme.NEUTRAL
        )
    axes.hline(facts["chance"], "chance")
    draws = subsets.groupby("group")["score"]
    offsets = spread(draws.cumcount(), draws.transform("size"))
    x = subsets["group"].map(dict(zip(table["group"], places, strict=True))) + offsets
    axes.points(x, subsets["score"], "one subset", marker={"size": 4, "opacity": 0.45}, hoverinfo="skip")
    labels = [
        f"{row.group}: {counted(row.units, 'unit')}; without them all the score falls by {row.loss:z.3f}"
        for row in table.itertuples()
    ]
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
    ticks: dict[str, Any] = {
        "tickvals": places.tolist(),
        "ticktext": [plain(name) for name in table["group"]],
    }
    axes.x_axis(axis_title(result.request.unit_column), range=[-0.6, len(table) - 0.4], **ticks)
    axes.y_axis(facts["metric_title"], range=decode.score_range(result, subsets["score"].to_numpy()))
    best, each = table.iloc[0], f"{counted(facts['matched_units'], 'unit')} each"
    title = (
        f"With {each}, {named(result.request.unit_column, best['group'])} scores best: {best['score']:.2f}"
    )
    if best["p"] > ALPHA:
        title = f"With {each}, no group is above chance"
    elif best["p"] <= ALPHA and len(table) > 1:
        title += f"; {(table['p'] <= ALPHA).sum()} of {len(table)} above chance"
    caption = "The band is for the means, corrected over groups. " * (facts["threshold"] is not None)
    return Panel(title, plot, caption=caption + "Click a mean for that group's time course.")
