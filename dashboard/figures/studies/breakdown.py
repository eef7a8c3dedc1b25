"""Scores against a trials column, beside the animal's."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.studies.breakdown import ANIMAL, PERCEIVED, TRUE, Breakdown
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import as_text, listing
from ....analysis.wording.columns import amount, axis_title, named, noun
from ...plotting import scores, theme
from ...plotting.marks import error_bars
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_COLOURS = {TRUE: theme.PALETTE[0], PERCEIVED: theme.PALETTE[1], ANIMAL: theme.NEUTRAL}


def _title(result: Result[Breakdown]) -> str:
    column, tests = result.request.column, result.tables.get("follow_ups")
    if tests is not None:
        better = tests[
            (tests["p_bonferroni"] <= ALPHA) & ((tests["difference"] > 0) == (tests["to"] == PERCEIVED))
        ]
        if len(better):
            values = list(map(as_text, better["value"].unique()))
            where = named(column, scores.and_list(values) if len(values) <= 8 else listing(values))
            return f"The perceived class is decoded better than the true one at {where}"
    means = result.table[result.table["reader"] == TRUE].groupby("value")["score"].mean()
    if round(means.min(), 2) == round(means.max(), 2):
        return f"{scores.decoded(result)} scores {means.max():.2f} whatever the {noun(column)}"
    low, high = (f"{means[at]:.2f} ({amount(column, at)})" for at in (means.idxmin(), means.idxmax()))
    return f"{scores.decoded(result)} by {noun(column)} runs from {low} to {high}"


def by_value(result: Result[Breakdown]) -> Panel:
    means, plot = result.table, Plot()
    if means.empty:
        raise InputError(f"No session with a column '{result.request.column}' has been decoded yet.")
    axes, values, groups = plot.axes, list(dict.fromkeys(means["value"])), list(dict.fromkeys(means["group"]))
    for (group, reader), part in means.groupby(["group", "reader"], sort=False):
        name = None if _is_single_series(result) else f"{reader} ({group})" if len(groups) > 1 else reader
        dash = scores.dashes(groups)[group]
        x, colour = part["value"].map(values.index), _COLOURS[str(reader)]
        if isinstance(values[0], str):  # no order to draw a line through
            axes.points(x, part["score"], name, colour, hoverinfo="y+name", error_y=error_bars(part, colour))
        else:
            scores.mean_line(axes, x, part, name, colour, dash, hoverinfo="y+name")
    ends = [-0.4, len(values) - 0.6]
    if _is_single_series(result):
        level = [result.tables["overall"]["score"].iloc[0]] * 2
        axes.line(ends, level, "all trials", _COLOURS[TRUE], 1, "dot", hoverinfo="y")
    names = [f"{value:.5g}" if isinstance(value, float) else value for value in values]
    axes.x_axis(axis_title(result.request.column), names, range=ends)
    scores.score_axis(axes, result)
    scores.fit_legend(plot)
    caption = f"One decoder, trained on every {noun(result.request.column)} and scored on each. "
    if result.facts["sessions"] > 1:
        caption += "Mean and 95% interval over sessions. "
    if (means["reader"] == ANIMAL).any():
        caption += "The perceived class is the one that the animal's response implies."
    return Panel(_title(result), plot, caption=caption)


def _is_single_series(result: Result[Breakdown]) -> bool:
    """With one group and no responses, the overall score needs no card of its own."""
    return len(result.tables["overall"]) == 1


def overall(result: Result[Breakdown]) -> Panel | None:
    if _is_single_series(result):
        return None
    means, plot = result.tables["overall"], Plot(barmode="group", bargap=0.3)
    axes, groups = plot.axes, list(dict.fromkeys(means["group"]))
    chance = result.facts.get("chance", 0)
    for reader, colour in _COLOURS.items():
        if len(part := means[means["reader"] == reader]):
            extras = {"base": chance, "hoverinfo": "text", "error_y": error_bars(part, theme.NEUTRAL)}
            labels = [f"{reader}: {score:.2f}" for score in part["score"]]
            axes.bars(
                part["group"].map(groups.index), part["score"] - chance, reader, colour, labels, **extras
            )
    axes.x_axis("", groups, range=scores.bar_range(len(groups)))
    scores.score_axis(axes, result)
    decoded = means[means["reader"] == TRUE]
    best = decoded.iloc[np.argmax(decoded["score"])]
    where = f" at best ({best['group']})" if len(groups) > 1 else ""
    return Panel(f"Over all trials the true class scores {best.score:.2f}{where}", plot)
