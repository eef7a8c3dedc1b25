"""The joint map of a set of units, and what each one adds."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.scalespace.joint import Joint, shown_step, step_finding
from ....analysis.text import as_text
from ...plotting import maps, theme
from ...plotting.fitting import plain
from ...plotting.panel import Panel
from ...plotting.plot import Plot

_GAIN, _COST = theme.HIGHLIGHT, theme.ACCENT
_MOST_MARKED = 100  # of units; more are drawn as lines, and counted in place of named


def joint_map(result: Result[Joint]) -> Panel:
    windows, plot = result.tables["map"], Plot()
    maps.draw_map(plot.axes, result, windows, maps.score_title(result), result.facts["chance"])
    advice = f"The highest peak alone is {result.table['peak_alone'].max():.2f}. Choose the set with Units."
    if len(result.table) == 1:
        advice = "A joint map needs two or more units of one session, to show what each adds."
    return Panel(result.findings["decodable"], plot, windows, maps.outline_caption(windows) + advice)


def added_unit(result: Result[Joint]) -> Panel | None:
    if len(result.table) == 1:
        return None
    step, steps = shown_step(result), result.arrays["steps"]
    change = steps[step] - (steps[step - 1] if step else result.facts["chance"])
    windows = result.tables["map"].drop(columns="p").assign(score=change)
    plot = Plot()
    maps.draw_map(plot.axes, result, windows, "Change in score", 0, least_reach=0.01)
    return Panel(
        step_finding(result),
        plot,
        windows.rename(columns={"score": "change"}),
        f"Red windows gain, by up to {max(0, change.max()):.2f}; blue ones lose, by up to "
        f"{max(0, -change.min()):.2f}.",
        caveats=["The changes are not tested."],
        subject=as_text(result.table["unit"].tolist()[step]),
    )


def gains(result: Result[Joint]) -> Panel | None:
    if len(table := result.table) == 1:
        return None
    names, few = [as_text(unit) for unit in table["unit"].tolist()], len(table) <= _MOST_MARKED
    steps, gain, shown = np.arange(len(table)), table["mean_gain"].to_numpy()[1:], shown_step(result)
    plot = Plot(2, share_x=True, heights=(3, 2), gaps=(0, 0.1))
    above, below = plot.all_axes
    if few:
        above.points(steps, table["peak_alone"], "the unit's own peak", theme.NEUTRAL, names, {"size": 6})
        below.bars(steps[1:], gain, None, [_GAIN if value > 0 else _COST for value in gain], names[1:])
    else:
        above.line(steps, table["peak_alone"].cummax(), "best single unit so far", theme.NEUTRAL, 1.5)
        below.line(steps[1:], gain, None, theme.NEUTRAL, 1, hovertext=list(map(plain, names[1:])))
    above.line(steps, table["peak"], "joint peak", mode="lines+markers" if len(table) < 30 else "lines")
    above.line(steps, table["mean"], "joint mean over the map", theme.PALETTE[2])
    above.hline(result.facts["chance"], "chance")
    above.y_axis(maps.score_title(result), autorangeoptions={"include": [result.facts["chance"] - 0.02]})
    below.y_axis("Change in mean", zeroline=True, zerolinecolor=theme.NEUTRAL)
    for axes in plot.all_axes:
        axes.shade(shown - 0.5, shown + 0.5)
        axes.x_axis(*(("Unit added", names) if few else ("Units before it",)), range=[-0.6, len(table) - 0.4])
    caption = "What a unit adds depends on those before it. Click one to see where it gains and costs."
    return Panel(result.findings["gains"], plot, table, caption, caveats=["The changes are not tested."])
