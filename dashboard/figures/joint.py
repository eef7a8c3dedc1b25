"""The joint map of a set of units, and what each one adds."""

import numpy as np

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.methods.joint import Joint
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted
from spikelens.dashboard.figures import maps, theme
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.figures.plot import Plot

_GAIN, _COST = theme.HIGHLIGHT, theme.ACCENT


def _shown_step(result: Result[Joint]) -> int:
    """The first unit is measured against chance, not against other units, so it is never the default."""
    return maps.shown_unit(result, result.table, np.r_[-1, result.table["mean_gain"].abs().iloc[1:]])


def joint_map(result: Result[Joint]) -> Panel:
    cells, chance = result.tables["map"], result.facts["chance"]
    plot, best = Plot(), maps.best_cell(cells)
    maps.draw_map(plot.axes, result, cells, maps.score_title(result), chance)
    outline = " Outlined: p ≤ 0.05, corrected over the map." if best["p"] <= ALPHA else ""
    return Panel(
        f"Joint peak of {counted(len(result.table), 'unit')}: {best['score']:.2f} {maps.window_text(best)} "
        f"({maps.verdict(result, best['p'])})",
        plot,
        caption=f"The best unit alone reaches {result.table['peak_alone'].max():.2f}.{outline} "
        "Choose the set with Units, above.",
    )


def added_unit(result: Result[Joint]) -> Panel:
    step, steps = _shown_step(result), result.arrays["steps"]
    change = steps[step] - (steps[step - 1] if step else result.facts["chance"])
    cells = result.tables["map"].drop(columns="p").assign(score=change)
    plot = Plot()
    maps.draw_map(plot.axes, result, cells, "Change in score", 0)
    unit = as_text(result.table["unit"].iloc[step])
    against = f"the {step} units before it" if step > 1 else "the unit before it" if step else "chance"
    return Panel(
        f"Unit {unit} gains up to {max(0, change.max()):.2f} and costs up to {max(0, -change.min()):.2f}",
        plot,
        caption=f"The joint map with this unit, against {against}. Red cells gain, blue ones lose.",
    )


def gains(result: Result[Joint]) -> Panel:
    table = result.table
    names = [as_text(unit) for unit in table["unit"].tolist()]
    steps, gain = np.arange(len(table)), table["mean_gain"].to_numpy()
    plot = Plot(2, share_x=True, heights=(3, 2), gaps=(0, 0.1))
    scores, changes = plot[0, 0], plot[1, 0]
    scores.line(steps, table["peak"], "joint peak", mode="lines+markers" if len(table) < 60 else "lines")
    scores.line(steps, table["mean"], "joint mean over the map", theme.PALETTE[2])
    size = {"size": 7 if len(table) < 60 else 3}
    scores.points(steps, table["peak_alone"], "the unit's own peak", theme.NEUTRAL, names, size)
    scores.hline(result.facts["chance"], "chance")
    scores.y_axis(maps.score_title(result))
    changes.bars(steps[1:], gain[1:], None, [_GAIN if value > 0 else _COST for value in gain[1:]], names[1:])
    changes.y_axis("Change in mean", zeroline=True, zerolinecolor=theme.NEUTRAL)
    for axes in plot.cells:
        axes.shade(_shown_step(result) - 0.5, _shown_step(result) + 0.5)
        axes.x_axis("Unit added", names=names, range=[-0.6, len(table) - 0.4])
    title = (
        f"Of {counted(len(table) - 1, 'added unit')}, {(gain[1:] > 0).sum():,} raised the map's mean and "
        f"{(gain[1:] < 0).sum():,} lowered it"
        if len(table) > 1
        else "One unit alone: choose more under Units to see what each adds"
    )
    return Panel(
        title,
        plot,
        caption="What a unit adds depends on those before it. Click one to see where it gains and costs.",
    )
