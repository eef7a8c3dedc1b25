"""One trial's spikes, and the same spikes smoothed."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.activity.trial import Trial
from ....analysis.wording.columns import amount, subject
from ...plotting import theme
from ...plotting.marks import unit_axis
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import rate_colours, unit_hover
from ...plotting.resolution import MOST_ROWS, averaged

_MOST_TICKS = 15_000  # more are drawn as counts
_INK_ON_PAGE = [[0, theme.faded(theme.ACCENT, 0)], [1, theme.ACCENT]]


def _grid(result: Result[Trial], column: str) -> tuple[np.ndarray, np.ndarray]:
    """A column of the main table as [unit, bin], and the bins' middles."""
    values = result.table[column].to_numpy().reshape(result.facts["units"], -1)
    bins = result.table.iloc[: values.shape[1]]
    return values, ((bins["start_ms"] + bins["stop_ms"]) / 2).to_numpy()


def _units_over_time(result: Result[Trial], as_map: bool = True) -> Plot:
    plot = Plot(margin={**theme.LAYOUT["margin"], "r": 84})  # room for a colour bar keeps both cards aligned
    units = result.table["unit"].unique()
    plot.axes.time_axis(result, range=list(result.request.range_ms))
    unit_axis(plot.axes, units, as_map=as_map)
    return plot


def raster(result: Result[Trial]) -> Panel:
    spikes, (counts, times) = result.tables.get("spikes"), _grid(result, "spikes")
    if spikes is None or len(spikes) > _MOST_TICKS:
        plot, most = _units_over_time(result), np.quantile(averaged(counts, MOST_ROWS, 0), 0.99)
        plot.axes.heatmap(counts, times, None, "Spikes per bin", (0, most or 1), colorscale=_INK_ON_PAGE)
    else:
        plot = _units_over_time(result, as_map=False)
        rows = pd.Index(result.table["unit"].unique()).get_indexer(spikes["unit"])
        reach = max(0.4, len(counts) / 400)
        plot.axes.strokes(spikes[["time_ms"]], rows[:, None] + [-reach, reach], width=1.4)
    steps = (("Previous trial", result.facts["previous"]), ("Next trial", result.facts["next"]))
    return Panel(
        result.finding,
        plot,
        result.table if spikes is None else spikes,
        caption=" · ".join(
            f"{subject(name)}: {amount(name, value)}" for name, value in result.facts["labels"].items()
        ),
        links=[(text, Link({"number": number[0]})) for text, number in steps if number],
    )


def smoothed(result: Result[Trial]) -> Panel:
    request, plot = result.request, _units_over_time(result)
    values, times = _grid(result, "normalised")
    hover = unit_hover(len(values))
    plot.axes.heatmap(values, times, hovertemplate=hover, **rate_colours(values, request.normalisation))
    caption = f"{request.bin_ms:g} ms bins with {request.kernel}. Click a row to open that unit."
    return Panel(result.findings["rates"], plot, result.table, caption)
