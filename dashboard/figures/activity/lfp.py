"""Evoked field potentials and their spectra."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.activity.findings import by_label
from ....analysis.methods.activity.lfp import EvokedLfp
from ....analysis.stats.finding import Finding, described
from ...plotting import theme
from ...plotting.axes import event_name
from ...plotting.marks import MOST_IN_LEGEND, class_key
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot

_MOST_DECADES = 4.5  # of a spectrum: below lies only the roll-off of the recording's filter


def _grid(result: Result[EvokedLfp], table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as [class, channel, point]."""
    return table[column].to_numpy().reshape(len(result.facts["classes"]), result.facts["channels"], -1)


def _over_trials(result: Result[EvokedLfp], by_class: np.ndarray) -> np.ndarray:
    return np.average(by_class, axis=0, weights=result.facts["trials_per_class"])


def _shown(result: Result[EvokedLfp]) -> tuple[int, int]:
    """The channel's place among those analysed, and its number."""
    ids, wanted = result.facts["channel_ids"], result.request.channel
    if wanted is None:
        place = int(np.ptp(_over_trials(result, _grid(result, result.table, "mean")), axis=1).argmax())
        return place, ids[place]
    if wanted not in ids:
        raise InputError(f"channel: {wanted} is not among the channels shown. Click a row of the heatmap.")
    return ids.index(wanted), wanted


def _potential(result: Result[EvokedLfp]) -> tuple[float, str]:
    """The factor that converts the potential for display, and its unit: volts are shown as microvolts."""
    return (1e6, "µV") if result.facts["unit"] == "V" else (1.0, result.facts["unit"])


def _heading(result: Result[EvokedLfp], what: str) -> Finding:
    return described(f"Channel {_shown(result)[1]}: {what}{by_label(result.request.label, result.facts)}")


def evoked(result: Result[EvokedLfp]) -> Panel:
    (place, channel), (factor, unit), classes = _shown(result), _potential(result), result.facts["classes"]
    means, errors = (
        factor * _grid(result, result.table, name)[:, place] for name in ("mean", "standard_error")
    )
    time_ms, few = _grid(result, result.table, "time_ms")[0, 0], len(classes) <= MOST_IN_LEGEND
    plot = Plot(showlegend=len(classes) > 1)
    for name, mean, error, colour in zip(classes, means, errors, theme.class_colours(result), strict=True):
        if few:
            plot.axes.band(time_ms, mean - error, mean + error, colour=colour)
        plot.axes.line(time_ms, mean, name, colour, 1.8 if few else 1)
    plot.axes.time_axis(result, range=result.request.range_ms)
    class_key(plot.axes, result)
    plot.axes.y_axis(f"Potential ({unit})")
    band = ", ± one standard error" if few else ""
    caption = f"Mean over trials{band}. Drag to set the window."
    links = [
        ("Decode it over time", Link({"features": "bands"}, page="timecourse")),
        ("Which bands carry it", Link(page="ablation")),
    ]
    return Panel(_heading(result, "evoked potential"), plot, caption=caption, links=links, subject=channel)


def channels(result: Result[EvokedLfp]) -> Panel:
    (factor, unit), ids = _potential(result), result.facts["channel_ids"]
    mean = factor * _over_trials(result, _grid(result, result.table, "mean"))
    if not result.facts["baseline_subtracted"]:
        mean = mean - mean.mean(axis=1, keepdims=True)
    plot, place = Plot(), _shown(result)[0]
    axes = plot.axes
    axes.heatmap(mean, _grid(result, result.table, "time_ms")[0, 0], title=f"Potential ({unit})", centre=0)
    outline = {"y0": place - 0.5, "y1": place + 0.5, "line": {"color": theme.PALETTE[2], "width": 1.5}}
    axes.shape("rect", xref="x domain", x0=0, x1=1, **outline)
    axes.time_axis(result, range=result.request.range_ms)
    axes.y_axis("Channel", ids, range=[len(ids) - 0.5, -0.5], ticks="")
    return Panel(result.finding, plot, caption="Mean over all trials. Click a row to show that channel.")


def spectra(result: Result[EvokedLfp]) -> Panel:
    (place, channel), (factor, unit), classes = _shown(result), _potential(result), result.facts["classes"]
    # Each segment's mean is removed, and a one-sided density is halved at the last frequency.
    periods = {
        period: (
            _grid(result, part, "frequency_hz")[0, 0, 1:-1],
            factor**2 * _grid(result, part, "power")[:, place, 1:-1],
        )
        for period, part in result.tables["spectra"].groupby("period")
    }
    hz, power = periods["response"]
    if len(hz) < 2 or not power.any(axis=1).all():
        raise InputError(f"Channel {channel} is flat here, or the window is too short for a spectrum.")
    plot, event = Plot(showlegend=True), event_name(result.request.align)
    for name, own, colour in zip(classes, power, theme.class_colours(result), strict=True):
        plot.axes.line(hz, own, name, colour, 1.8 if len(classes) <= MOST_IN_LEGEND else 1, showlegend=False)
    caption = (
        f"Each trial's spectrum from {result.facts['response_from_ms']:g} ms on, averaged; colours as above."
    )
    if "baseline" in periods and (before := _over_trials(result, periods["baseline"][1])).all():
        before_hz = periods["baseline"][0]
        plot.axes.line(before_hz, before, f"before {event}", theme.NEUTRAL, 1.5, "dash")
    plot.axes.x_axis("Frequency (Hz)", rangemode="tozero")
    plot.axes.y_axis(f"Power ({unit}²/Hz)", type="log", exponentformat="power", dtick=1)
    if power.min() < power.max() / 10**_MOST_DECADES:
        plot.axes.y_axis(range=(np.log10(power.max()) + np.array([-_MOST_DECADES, 0.3])).tolist())
    return Panel(_heading(result, "power spectrum"), plot, caption=caption, subject=channel)
