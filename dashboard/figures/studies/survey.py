"""A score for each session, and the C and gamma that the preset chose."""

from typing import Any

import numpy as np

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.studies.survey import Survey
from ....analysis.text import counted
from ...plotting import maps, scores, theme
from ...plotting.axes import Axes
from ...plotting.marks import spread
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ..population.grid import draw_grid, pair_text

_MOST_MAPS = 4
_MOST_NAMED_SESSIONS = 16


def sessions(result: Result[Survey]) -> Panel:
    plot, grouped = Plot(bargap=0.3), result.table["group"].nunique() > 1
    title, caption = (_by_group if grouped else _one_by_one)(plot.axes, result)
    scores.score_axis(plot.axes, result)
    caption += " Click to decode a session"
    if result.request.preset != "none":
        caption += " without the preset"
    return Panel(title, plot, caption=f"{caption}.".lstrip())


def _one_by_one(axes: Axes, result: Result[Survey]) -> tuple[str, str]:
    """Bars from chance: in the study's order while each can be named, and else best first."""
    table, chance, ranked = (
        result.table,
        result.facts.get("chance", 0),
        len(result.table) > _MOST_NAMED_SESSIONS,
    )
    table = table.sort_values("score", ascending=False, kind="stable") if ranked else table
    names, values = table["session"].tolist(), table["score"].to_numpy()
    labels = [f"{name}: {value:.2f}" for name, value in zip(names, values, strict=True)]
    places = np.arange(len(names)) + (1 if ranked else 0)
    axes.bars(
        places, values - chance, labels=labels, base=chance, customdata=table.index.tolist(), hoverinfo="text"
    )
    ends = [0, len(names) + 1] if ranked else scores.bar_range(len(names))
    axes.x_axis(*(("Sessions, best first",) if ranked else ("Session", names)), range=ends)
    if len(names) == 1:
        return f"{scores.decoded(result)} scores {values[0]:.2f} in the only session", ""
    axes.line(ends, [values.mean()] * 2, "mean", theme.HIGHLIGHT, 1.5, hoverinfo="y")
    title = (
        f"{scores.decoded(result)} averages {values.mean():.2f} over {counted(len(names), 'session')}; "
        f"{names[values.argmax()]} is best, at {values.max():.2f}"
    )
    return title, ""


def _by_group(axes: Axes, result: Result[Survey]) -> tuple[str, str]:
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
            x,
            values[own],
            None,
            colour,
            names[own],
            customdata=np.flatnonzero(own).tolist(),
            hoverinfo="text+y",
        )
    axes.x_axis("", list(colours), range=[-0.6, len(colours) - 0.4])
    low, high = (
        f"{means[group]:.2f} ({group})"
        for group in (min(means, key=means.__getitem__), max(means, key=means.__getitem__))
    )
    title = f"{scores.decoded(result)} averages from {low} to {high}"
    return title, "A point is a session, and a line its group's mean."


def left_out(result: Result[Survey]) -> Panel:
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
    plot, chosen = Plot(1, len(kinds), titles=kinds if len(kinds) > 1 else ()), []
    colours = maps.colours_about(result.facts.get("chance", 0), grid["score"])
    for axes, kind in zip(plot.all_axes, kinds, strict=True):
        part = grid[grid["kind"] == kind]
        best = part[part["chosen"]].iloc[0]
        draw_grid(axes, part, best, title="Validation score", colourbar=kind == kinds[0], **colours)
        if kind != kinds[0]:
            del axes.axis["y"]["title"]
        chosen.append(f"{pair_text(best)} for {kind}" if len(kinds) > 1 else pair_text(best))
    caption = "Mean score on the validation folds of all sessions of a kind; the chosen pair is framed."
    return Panel(f"Validation chose {'; '.join(chosen)}", plot, caption=caption)
