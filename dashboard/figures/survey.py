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
from spikelens.dashboard.figures.plot import Axes, Plot

_MOST_MAPS = 4
_MOST_NAMED = 16  # of sessions


def sessions(result: Result[SurveyRequest]) -> Panel:
    plot, grouped = Plot(bargap=0.3), result.table["group"].nunique() > 1
    title, caption = (_by_group if grouped else _one_by_one)(plot.axes, result)
    scores.score_axis(plot.axes, result)
    caption += " Click to decode a session" + " without the preset" * (result.request.preset != "none")
    return Panel(title, plot, caption=f"{caption}.".lstrip())


def _one_by_one(axes: Axes, result: Result[SurveyRequest]) -> tuple[str, str]:
    """Bars from chance: in the study's order while each can be named, and else best first."""
    table, chance, ranked = result.table, result.facts.get("chance", 0), len(result.table) > _MOST_NAMED
    table = table.sort_values("score", ascending=False, kind="stable") if ranked else table
    names, values = table["session"].tolist(), table["score"].to_numpy()
    labels = [f"{name}: {value:.2f}" for name, value in zip(names, values, strict=True)]
    places = np.arange(len(names)) + ranked
    axes.bars(places, values - chance, labels=labels, base=chance, customdata=names, hoverinfo="text")
    if ranked:
        axes.x_axis("Sessions, best first")
    else:
        axes.x_axis("Session", names, range=scores.bar_range(len(names)))
    if len(names) == 1:
        return f"{scores.decoded(result)} scores {values[0]:.2f} in the only session", ""
    axes.hline(values.mean(), "mean", theme.HIGHLIGHT, "solid")
    title = (
        f"{scores.decoded(result)} averages {values.mean():.2f} over {counted(len(names), 'session')}; "
        f"{names[values.argmax()]} is best, at {values.max():.2f}"
    )
    return title, ""


def _by_group(axes: Axes, result: Result[SurveyRequest]) -> tuple[str, str]:
    groups, names, values = (result.table[name].to_numpy() for name in ("group", "session", "score"))
    colours, means = scores.palette(groups), {}
    if len(result.request.by or ()) == 2:
        colours = scores.by_two_keys(list(colours))[0]
    for index, (group, colour) in enumerate(colours.items()):
        own = groups == group
        means[group] = values[own].mean()
        x = index + spread(np.arange(own.sum()), own.sum())
        axes.line([index - 0.32, index + 0.32], [means[group]] * 2, colour=colour, hoverinfo="y")
        axes.points(
            x, values[own], None, colour, names[own], customdata=names[own].tolist(), hoverinfo="text+y"
        )
    axes.x_axis("", list(colours), range=[-0.6, len(colours) - 0.4])
    low, high = (
        f"{means[group]:.2f} ({group})"
        for group in (min(means, key=means.__getitem__), max(means, key=means.__getitem__))
    )
    title = f"{scores.decoded(result)} averages from {low} to {high}"
    return title, "A point is a session, and a line its group's mean."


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
    title = f"Validation chose {'; '.join(chosen)}"
    return Panel(
        title, plot, caption="Mean score on the validation folds of all sessions of a kind; × is chosen."
    )
