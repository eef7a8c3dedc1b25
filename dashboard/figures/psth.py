"""Heatmaps of units × time, and one unit's raster and rates."""

from typing import Any

import numpy as np

from spikelens.analysis.errors import InputError
from spikelens.analysis.features.filters import Value
from spikelens.analysis.methods.psth import Psth
from spikelens.analysis.methods.raster import Raster
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import amount, axis_title, named
from spikelens.dashboard.figures.marks import class_key, stepped
from spikelens.dashboard.figures.panel import Panel, words
from spikelens.dashboard.figures.plot import LOWER_BAR, UPPER_BAR, Plot, plain
from spikelens.dashboard.figures.rates import rate_colours

_MOST_HEATMAPS = 6
_MOST_DOTS = 4000  # beyond this a raster is drawn as an image


def _middles(request: Psth) -> np.ndarray:
    return (request.bins.start_ms + request.bins.stop_ms) / 2


def _heatmap_colours(result: Result[Psth]) -> dict[str, Any]:
    how = result.request.normalisation
    return rate_colours(result.arrays["heatmap"], how) | ({"title": "z-score"} if how == "zscore" else {})


def _classes_over_time(result: Result[Psth]) -> Panel:
    """For a single unit, whose heatmap of each class would be one row."""
    request, plot = result.request, Plot()
    plot.axes.heatmap(result.arrays["heatmap"][:, 0], _middles(request), **_heatmap_colours(result))
    plot.axes.time_axis(result)
    plot.axes.y_axis(axis_title(request.label or ""), result.facts["classes"], autorange="reversed", ticks="")
    return Panel(
        _population_finding(result), plot, caption="One unit, a row a class. Drag to set the window."
    )


def _inner_ticks(start_ms: float, stop_ms: float, most: int) -> list[float]:
    """Round times short of the right edge, where a label would run into the next heatmap's."""
    least = (stop_ms - start_ms) / most
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return list(np.arange(np.ceil(start_ms / step) * step, stop_ms - least / 3, step).tolist())


def heatmaps(result: Result[Psth]) -> Panel:
    request, values, classes = result.request, result.arrays["heatmap"], result.facts["classes"]
    if values.shape[1] == 1:
        return _classes_over_time(result)
    shown = np.unique(np.linspace(0, len(classes) - 1, _MOST_HEATMAPS).round().astype(int))
    titles = [amount(request.label, classes[code]) for code in shown]
    has_difference = len(classes) == 2
    count = len(shown) + has_difference
    if has_difference:
        titles.append(f"{titles[1]} − {titles[0]}")
    if 1 < count <= 4 and not isinstance(classes[0], str):
        titles[0] = words(named(request.label, classes[0]))
    plot = Plot(1, count, titles=titles, share_y=True, share_x=True, gaps=(0.035, 0))
    colours, middles = _heatmap_colours(result), _middles(request)
    for column, code in enumerate(shown):
        bar = column == 0 and (UPPER_BAR if has_difference else True)
        plot[0, column].heatmap(values[code], middles, colourbar=bar, **colours)
    if has_difference:
        difference = values[1] - values[0]
        symmetric: dict[str, Any] = rate_colours(difference, "zscore") | {"title": "Difference"}
        plot[0, 2].heatmap(difference, middles, colourbar=LOWER_BAR, **symmetric)
    for column, axes in enumerate(plot.cells):
        axes.time_axis(result, tickangle=0, tickvals=_inner_ticks(*request.range_ms, 3 if count > 4 else 5))
        axes.y_axis("Unit", result.facts["unit_order"], autorange="reversed", ticks="")
        if column != count // 2:
            del axes.axis["x"]["title"]
    captions = ["Click a row for that unit's raster, or drag to set the window."]
    if result.facts["held_out"]:
        captions.insert(0, "Sorted on half the trials, showing the other half.")
    if len(shown) < len(classes):
        captions.insert(0, f"{len(shown)} of {len(classes)} classes are shown; pick others under Classes.")
    return Panel(_population_finding(result), plot, caption=" ".join(captions))


def _population_finding(result: Result[Psth]) -> str:
    mean_hz, classes = result.arrays["mean_hz"], result.facts["classes"]
    if not mean_hz.any():
        return "No unit fires in this window"
    code, position = np.unravel_index(mean_hz.argmax(), mean_hz.shape)
    which = f", for {named(result.request.label, classes[code])}" if len(classes) > 1 else ""
    return (
        f"The mean rate peaks at {mean_hz.max():.3g} Hz, at {_middles(result.request)[position]:g} ms{which}"
    )


def chosen_unit(result: Result[Psth]) -> Value:
    if (wanted := result.request.unit) is None:
        return result.facts["most_selective"]
    for unit in result.facts["unit_order"]:
        if as_text(unit) == as_text(wanted):
            return unit
    raise InputError(f"unit: '{wanted}' is not among the units shown. Click a row of the heatmap.")


def unit_rates(result: Result[Psth]) -> Panel:
    unit, classes, table = chosen_unit(result), result.facts["classes"], result.table
    own = table[table["unit"] == unit]
    plot = Plot(showlegend=len(classes) > 1)
    middles, rates = ((own["start_ms"] + own["stop_ms"]) / 2).to_numpy(), own["rate_hz"].to_numpy()
    names = own.iloc[:, 1].to_numpy() if result.request.label else np.full(len(own), classes[0])
    for name, colour in zip(classes, theme.class_colours(result), strict=True):
        plot.axes.line(
            middles[names == name], rates[names == name], name, colour, 2 if len(classes) < 7 else 1.3
        )
    plot.axes.time_axis(result, range=result.request.range_ms)
    class_key(plot.axes, result)
    plot.axes.y_axis(f"Rate of unit {unit} (Hz)", rangemode="tozero")
    if not rates.any():
        return Panel(f"Unit {unit} is silent in this window", plot)
    best = rates.argmax()
    which = f", for {named(result.request.label, names[best])}" if len(classes) > 1 else ""
    return Panel(f"Unit {unit} peaks at {rates[best]:.3g} Hz, at {middles[best]:g} ms{which}", plot)


def raster(result: Result[Raster]) -> Panel:
    table, facts, plot = result.table, result.facts, Plot()
    lines, times = table["line"].to_numpy(), table["time_ms"].to_numpy()
    stops, colours = np.cumsum(facts["trials_per_class"]), theme.class_colours(result)
    starts = stops - facts["trials_per_class"]
    if len(table) <= _MOST_DOTS and len(colours) <= 8:
        for start, stop, colour in zip(starts, stops, colours, strict=True):
            own = (lines >= start) & (lines < stop)
            # One broken line is a single path, which paints far faster than a marker a spike.
            reach = max(0.45, facts["trials"] / 250) * np.array([-1, 1, np.nan])
            ticks = (lines[own, None] + reach).ravel()
            plot.axes.line(np.repeat(times[own], 3), ticks, None, colour, 1.3, hoverinfo="skip")
    else:
        _raster_image(plot, result, stops, colours)
    step = -(-len(stops) // 10)
    names = {
        "tickvals": ((starts + stops - 1) / 2)[::step].tolist(),
        "ticktext": list(map(plain, facts["classes"][::step])),
    }
    by_class = names if len(stops) > 1 else {}
    title = axis_title(result.request.label, "trials by") if by_class else "Trial"
    plot.axes.y_axis(title, range=[facts["trials"] - 0.5, -0.5], showgrid=False, **by_class)
    plot.axes.time_axis(result, range=result.request.range_ms)
    unit = next(iter(result.request.units or ()))
    return Panel(f"Unit {unit}: {counted(len(table), 'spike')} in {counted(facts['trials'], 'trial')}", plot)


def _raster_image(plot: Plot, result: Result[Raster], stops: np.ndarray, colours: list[str]) -> None:
    """Each pixel that holds a spike takes its class's colour."""
    trials, (start_ms, stop_ms) = result.facts["trials"], result.request.range_ms
    lines, times = result.table["line"].to_numpy(), result.table["time_ms"].to_numpy()
    rows, columns = min(trials, 200), 300
    # Where trials outnumber pixels, every so many is drawn: merging them would fill the image.
    drawn = np.linspace(0, trials - 1, rows).round().astype(int)
    keep = np.isin(lines, drawn)
    image = np.full((rows, columns), np.nan)
    column = ((times[keep] - start_ms) / (stop_ms - start_ms) * columns).astype(int).clip(max=columns - 1)
    image[np.searchsorted(drawn, lines[keep]), column] = np.searchsorted(stops, lines[keep], "right") + 0.5
    middles = start_ms + (np.arange(columns) + 0.5) * (stop_ms - start_ms) / columns
    look = {"colorscale": stepped(colours), "hoverinfo": "skip"}
    plot.axes.heatmap(
        image, middles, np.linspace(0, trials - 1, rows), "", (0, len(colours)), None, False, **look
    )
    if rows < trials:
        plot.axes.note(
            f"{rows} evenly spaced trials drawn", 1, 1, xanchor="right", yanchor="bottom", font={"size": 11}
        )
