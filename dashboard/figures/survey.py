"""A score for each session, and the C and gamma that the preset chose."""

from typing import Any

import numpy as np

from spikelens.analysis.errors import InputError
from spikelens.analysis.methods.survey import SurveyRequest
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import counted
from spikelens.dashboard.figures import scores, theme
from spikelens.dashboard.figures.marks import spread
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.figures.plot import Plot

_MOST_MAPS = 4


def sessions(result: Result[SurveyRequest]) -> Panel:
    table, plot = result.table, Plot()
    axes, colours = plot.axes, scores.palette(table["group"])
    if len(result.request.by or ()) == 2:
        colours = scores.by_two_keys(list(colours))[0]
    for index, (group, colour) in enumerate(colours.items()):
        part = table[table["group"] == group]
        x = index + spread(np.arange(len(part)), len(part))
        axes.line([index - 0.32, index + 0.32], [part["score"].mean()] * 2, colour=colour, hoverinfo="y")
        names = part["session"].tolist()
        axes.points(x, part["score"], None, colour, names, customdata=names, hoverinfo="text+y")
    axes.x_axis("", list(colours), range=[-0.6, len(colours) - 0.4])
    scores.score_axis(axes, result)
    means = table.groupby("group")["score"].mean()
    title = f"The mean score of {counted(len(table), 'session')} is {means.iloc[0]:.2f}"
    if len(means) > 1:
        low, high = (f"{means[group]:.2f} ({group})" for group in (means.idxmin(), means.idxmax()))
        title = f"Mean scores run from {low} to {high}"
    caption = "A point is a session, and a line its group's mean. Click to decode a session"
    return Panel(
        title, plot, caption=caption + (" without the preset." if result.request.preset != "none" else ".")
    )


def left_out(result: Result[SurveyRequest]) -> Panel:
    remarks = result.tables["remarks"]
    table = remarks[remarks["note"].str.startswith("Left out:")]
    if table.empty:
        return Panel("Every chosen session passes the inclusion rules")
    reasons = table.assign(note=table["note"].str.removeprefix("Left out: "))
    shown = reasons.rename(columns={"session": "Session", "note": "Reason"})
    return Panel(f"{counted(len(table), 'session is', 'sessions are')} left out", table=shown)


def shared_pair(result: Result[Any]) -> Panel:
    if "grid" not in result.tables:
        raise InputError("No C and gamma were searched for: gamma is set, or the kernel is linear.")
    grid = result.tables["grid"]
    kinds = list(dict.fromkeys(grid["kind"]))[:_MOST_MAPS]
    plot, chosen = Plot(1, len(kinds), titles=kinds, share_y=True, gaps=(0.03, 0.1)), []
    for axes, kind in zip(plot.cells, kinds, strict=True):
        part = grid[grid["kind"] == kind]
        cells = part.pivot(index="gamma", columns="C", values="score")
        limits = grid["score"].min(), grid["score"].max()
        axes.heatmap(
            cells,
            np.log2(cells.columns),
            np.log2(cells.index),
            "Validation score",
            limits,
            colourbar=kind == kinds[0],
        )
        best = part[part["chosen"]].iloc[0]
        cross = {"symbol": "x", "size": 11, "opacity": 1}
        axes.points([np.log2(best.C)], [np.log2(best.gamma)], colour=theme.HIGHLIGHT, marker=cross)
        axes.x_axis("log₂ C")
        axes.y_axis("log₂ gamma")
        chosen.append(f"C {best.C:.3g} and gamma {best.gamma:.3g}" + f" for {kind}" * (len(kinds) > 1))
    title = f"Validation chose {chosen[0]}"
    return Panel(
        title, plot, caption="Mean score on the validation folds of all sessions of a kind; × is chosen."
    )
