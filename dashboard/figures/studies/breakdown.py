"""Scores against a trials column, beside the animal's."""

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.studies.breakdown import ANIMAL, PERCEIVED, TRUE, Breakdown
from ....analysis.wording.columns import axis_title, noun
from ...plotting import scores, theme
from ...plotting.marks import error_bars
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_COLOURS = {TRUE: theme.PALETTE[0], PERCEIVED: theme.PALETTE[1], ANIMAL: theme.NEUTRAL}


def by_value(result: Result[Breakdown]) -> Panel:
    means, plot = scores.as_drawn(result, result.table), Plot()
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
        level = [scores.as_drawn(result, result.tables["overall"])["score"].iloc[0]] * 2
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
    return Panel(result.finding, plot, result.table, caption)


def _is_single_series(result: Result[Breakdown]) -> bool:
    """With one group and no responses, the overall score needs no card of its own."""
    return len(result.tables["overall"]) == 1


def overall(result: Result[Breakdown]) -> Panel | None:
    if _is_single_series(result):
        return None
    means, plot = scores.as_drawn(result, result.tables["overall"]), Plot(barmode="group", bargap=0.3)
    axes, groups = plot.axes, list(dict.fromkeys(means["group"]))
    chance = scores.chance_level(result)
    for reader, colour in _COLOURS.items():
        if len(part := means[means["reader"] == reader]):
            extras = {"base": chance, "hoverinfo": "text", "error_y": error_bars(part, theme.NEUTRAL)}
            labels = [f"{reader}: {score:.2f}" for score in part["score"]]
            axes.bars(
                part["group"].map(groups.index), part["score"] - chance, reader, colour, labels, **extras
            )
    axes.x_axis("", groups, range=scores.bar_range(len(groups)))
    scores.score_axis(axes, result)
    return Panel(result.findings["overall"], plot, result.tables["overall"])
