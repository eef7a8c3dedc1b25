"""A score for each session, and the C and gamma that the preset chose."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.studies.survey import Survey
from ....analysis.stats.finding import described
from ....analysis.text import counted
from ...plotting import maps, scores
from ...plotting.marks import spread
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ..population.grid import draw_grid, pair_text

_MOST_MAPS = 4
_ROW_PX = 20


def _colours(result: Result[Survey]) -> dict[str, str]:
    colours = scores.palette(result.table["group"])
    is_by_two_keys = len(result.request.by or ()) == 2 and all(group.count(", ") == 1 for group in colours)
    return scores.by_two_keys(list(colours))[0] if is_by_two_keys else colours


def _sorted(result: Result[Survey]) -> pd.DataFrame:
    table, sort = result.table, result.request.sort
    if sort == "score":
        return table.sort_values("above_chance", ascending=False, kind="stable")
    return table.sort_values("session", kind="stable") if sort == "name" else table


def _click_caption(result: Result[Survey]) -> str:
    return f"Click to decode a session{'' if result.request.preset == 'none' else ' without the preset'}."


def sessions(result: Result[Survey]) -> Panel:
    """A named bar from chance for each session, however many there are."""
    table, chance, plot = _sorted(result), scores.chance_level(result), Plot(bargap=0.3)
    names, values = table["session"], scores.as_drawn(result, table)["score"].to_numpy()
    names = names.where(~names.duplicated(keep=False), names + ", " + table["context"])
    labels = [f"{name}: {value:.2f}" for name, value in zip(names, values, strict=True)]
    style = {"orientation": "h", "base": chance, "customdata": table.index.tolist(), "hoverinfo": "text"}
    axes, colours = plot.axes, table["group"].map(_colours(result)).tolist()
    axes.bars(values - chance, np.arange(len(table)), None, colours, labels, **style)
    axes.vline(chance, "chance", dash="dash")
    axes.x_axis(scores.score_title(result), autorangeoptions={"include": [chance - 0.02, chance + 0.15]})
    axes.y_axis("", names.tolist(), range=[len(table) - 0.4, -0.6], showgrid=False)
    heading = result.findings["best" if result.facts["ranked"] == "session" else "scores"]
    return Panel(heading, plot, table, _click_caption(result), height=110 + _ROW_PX * max(len(table), 3))


def groups(result: Result[Survey]) -> Panel | None:
    if result.facts["ranked"] != "group":
        return None
    plot, colours, table = Plot(), _colours(result), scores.as_drawn(result, result.table)
    axes, means = plot.axes, table.groupby("group")["score"].mean()
    groups, names, values = (table[name].to_numpy() for name in ("group", "session", "score"))
    for index, (group, colour) in enumerate(colours.items()):
        own = groups == group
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
    scores.score_axis(axes, result)
    caption = f"A point is a session, and a line its group's mean. {_click_caption(result)}"
    return Panel(result.findings["best"], plot, result.table.sort_values("group", kind="stable"), caption)


def left_out(result: Result[Survey]) -> Panel:
    remarks = result.tables["remarks"]
    table = remarks[remarks["note"].str.startswith("Left out:")]
    if table.empty:
        return Panel(described("every chosen session passes the inclusion rules"))
    reasons = table.assign(note=table["note"].str.removeprefix("Left out: "))
    shown = reasons.rename(columns={"session": "Session", "note": "Reason"})
    return Panel(described(f"{counted(len(table), 'session is', 'sessions are')} left out"), table=shown)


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
    return Panel(described(f"the protocol uses {'; '.join(chosen)}"), plot, grid, caption)
