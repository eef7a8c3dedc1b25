"""What the figures against a numeric stimulus share."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....analysis.core.result import Result
from ....analysis.methods.tuning.wording import unit_column
from ....analysis.wording.columns import axis_title
from ...plotting import theme
from ...plotting.axes import Axes
from ...plotting.plot import Plot

_MOST_COLUMNS = 4


def log_ticks(low: float, high: float, most: int = 6) -> dict[str, Any]:
    """Options for a log axis whose ticks are written in full, where Plotly would print bare digits."""
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    for multiples in ([1, 2, 5], [1, 3], [1]):
        ticks = np.outer(decades, multiples).ravel()
        if len(ticks := ticks[(ticks >= low) & (ticks <= high)]) <= most:
            break
    return {"type": "log", **({"tickvals": ticks.tolist()} if len(ticks) > 1 else {})}


def stimulus_scale(result: Result[Any], most_ticks: int = 6) -> dict[str, Any]:
    if result.request.period in (180, 360):
        return {"dtick": result.request.period / (4 if most_ticks > 4 else 2)}
    if result.request.axis != "octave":
        return {"nticks": most_ticks}
    low, high = result.facts["classes"][0], result.facts["classes"][-1]
    return {**log_ticks(low, high, most_ticks), "tickformat": "~s" if low >= 1 else "~g"}


def stimulus_axis(axes: Axes, result: Result[Any], title: str | None = None, **options: Any) -> None:
    """Label x as the stimulus, and mark the trained one."""
    request, stimuli = result.request, result.facts["classes"]
    most_ticks = 4 if axes.plot.columns > 2 else 7
    axes.x_axis(
        axis_title(unit_column(request)) if title is None else title,
        tickangle=0,
        **stimulus_scale(result, most_ticks),
        **options,
    )
    trained = request.trained
    if trained is not None and request.period:
        trained = stimuli[0] + (trained - stimuli[0]) % request.period
    if trained is not None and (request.period or stimuli[0] <= trained <= stimuli[-1]):
        axes.vline(trained, "trained" if axes is axes.plot.axes and not axes.plot.headings else "")


def curve_name(result: Result[Any]) -> str:
    return "von Mises" if result.request.period else "Gaussian"


def trained_caption(result: Result[Any]) -> str:
    return "" if result.request.trained is None else " The dotted line is the trained stimulus."


def group_colours(result: Result[Any]) -> dict[str, str]:
    groups = result.facts["groups"]
    return dict(zip(groups, theme.colours(groups), strict=True))


def group_plot(result: Result[Any], columns: int = 1, **options: Any) -> Plot:
    """With a legend above it, where there are groups to tell apart."""
    return Plot(1, columns, showlegend=len(result.facts["groups"]) > 1, **options)


def plot_per_group(groups: list[str], row_height: int, **options: Any) -> tuple[Plot, int]:
    """Axes for each group, and the height in pixels that they need."""
    rows, columns = math.ceil(len(groups) / _MOST_COLUMNS), min(len(groups), _MOST_COLUMNS)
    titles = groups if groups != ["all"] else []
    plot = Plot(rows, columns, titles=titles, gaps=(0.03, 0.4 / rows), **options)
    plot.hide_after(len(groups))
    return plot, rows * row_height


def line_with_band(axes: Axes, x: ArrayLike, rows: pd.DataFrame, column: str, name: str, colour: str) -> None:
    axes.band(x, rows["low"], rows["high"], None, colour)
    axes.line(x, rows[column], name, colour)


def clicked_stimulus(result: Result[Any], x: float) -> float:
    """Short enough for an address, and on a line inside the tested range."""
    stimuli, short = result.facts["classes"], float(f"{x:.5g}")
    return short if result.request.period else float(np.clip(short, stimuli[0], stimuli[-1]))
