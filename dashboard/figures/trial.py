"""One trial's spikes, and the same spikes smoothed."""

import numpy as np
import pandas as pd

from spikelens.analysis.methods.trial import Trial
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import amount, subject
from spikelens.dashboard.figures.panel import Link, Panel
from spikelens.dashboard.figures.plot import Plot
from spikelens.dashboard.figures.rates import rate_colours

_MOST_TICKS = 15_000  # more are drawn as counts


def _grid(result: Result[Trial], column: str) -> tuple[np.ndarray, np.ndarray]:
    """A column of the main table as [unit, bin], and the bins' middles."""
    values = result.table[column].to_numpy().reshape(result.facts["units"], -1)
    bins = result.table.iloc[: values.shape[1]]
    return values, ((bins["start_ms"] + bins["stop_ms"]) / 2).to_numpy()


def _units_over_time(result: Result[Trial]) -> Plot:
    plot, units = Plot(), result.table["unit"].unique()
    plot.axes.time_axis(result, range=list(result.request.range_ms))
    plot.axes.y_axis("Unit", names=units, range=[len(units) - 0.5, -0.5])
    plot.layout["margin"] = {
        **theme.LAYOUT["margin"],
        "r": 84,
    }  # room for a colour bar keeps both cards aligned
    return plot


def raster(result: Result[Trial]) -> Panel:
    plot, spikes, (counts, times) = (
        _units_over_time(result),
        result.tables.get("spikes"),
        _grid(result, "spikes"),
    )
    if spikes is None or len(spikes) > _MOST_TICKS:
        plot.axes.heatmap(
            counts, times, title="Spikes per bin", limits=(0, max(1, np.quantile(counts, 0.999)))
        )
    else:
        rows = pd.Index(result.table["unit"].unique()).get_indexer(spikes["unit"])
        ticks = (rows[:, None] + [-0.4, 0.4, np.nan]).astype(np.float32).ravel()
        across = np.repeat(spikes["time_ms"].to_numpy(np.float32), 3)
        plot.axes.line(across, ticks, width=1.4, hovertemplate="%{x:.1f} ms<extra></extra>")
    steps = (("Previous trial", result.facts["previous"]), ("Next trial", result.facts["next"]))
    return Panel(
        f"Trial {result.request.number}: {counted(int(counts.sum()), 'spike')} from "
        f"{counted(len(counts), 'unit')}",
        plot,
        caption=" · ".join(
            f"{subject(name)}: {amount(name, value)}" for name, value in result.facts["labels"].items()
        ),
        links=[(text, Link({"number": number[0]})) for text, number in steps if number],
    )


def smoothed(result: Result[Trial]) -> Panel:
    request, plot = result.request, _units_over_time(result)
    (values, times), rates = _grid(result, "normalised"), _grid(result, "rate_hz")[0]
    plot.axes.heatmap(values, times, **rate_colours(values, request.normalisation))
    row, column = np.unravel_index(rates.argmax(), rates.shape)
    unit = as_text(result.table["unit"].unique()[row])
    return Panel(
        f"Unit {unit} fires fastest: {rates.max():.0f} Hz at {times[column]:g} ms"
        if rates.any()
        else "No unit fired in this trial",
        plot,
        caption=f"{request.bin_ms:g} ms bins with {request.kernel}. Click a row to open that unit.",
    )
