"""Heatmaps of units × time, and one unit's raster and rates."""

from typing import Any

import numpy as np

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.features.filters import Value
from ....analysis.methods.activity.psth import Psth
from ....analysis.methods.activity.raster import Raster
from ....analysis.text import as_text, counted
from ....analysis.wording.columns import amount, axis_title, named
from ....analysis.wording.options import words
from ...plotting import theme
from ...plotting.axes import LOWER_BAR, UPPER_BAR
from ...plotting.fitting import plain
from ...plotting.marks import class_key, unit_axis
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.rates import peak_text, rate_colours, unit_hover, unit_name

_MOST_HEATMAPS = 7
_MOST_TICKS = 6000  # spikes drawn in a raster; more would merge into a solid block
_ORDERS = {"peak_time": "by peak time", "response": "by response", "selectivity": "by selectivity"}


def _middles(request: Psth) -> np.ndarray:
    return (request.bins.start_ms + request.bins.stop_ms) / 2


def _heatmap_colours(result: Result[Psth]) -> dict[str, Any]:
    how = result.request.normalisation
    values = result.arrays["heatmap"]
    look = rate_colours(values, how) | {"hovertemplate": unit_hover(values.shape[1])}
    return look | ({"title": "z-score"} if how == "zscore" else {})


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
    if has_difference:
        titles.append(f"{titles[1]} − {titles[0]}")
    count = len(titles)
    if 1 < count <= 4 and not isinstance(classes[0], str):
        titles[0] = words(named(request.label, classes[0]))
    plot = Plot(1, count, titles=titles if count > 1 else (), share_y=True, share_x=True, gaps=(0.025, 0))
    colours, middles = _heatmap_colours(result), _middles(request)
    for column, code in enumerate(shown):
        bar = column == 0 and (UPPER_BAR if has_difference else True)
        plot[0, column].heatmap(values[code], middles, colourbar=bar, **colours)
    if has_difference:
        difference = values[1] - values[0]
        symmetric: dict[str, Any] = colours | rate_colours(difference, "zscore") | {"title": "Difference"}
        plot[0, 2].heatmap(difference, middles, colourbar=LOWER_BAR, **symmetric)
    for axes in plot.all_axes:
        axes.time_axis(result, tickangle=0, tickvals=_inner_ticks(*request.range_ms, 3 if count > 4 else 5))
        unit_axis(axes, result.facts["unit_order"], _ORDERS[request.sort] if result.facts["held_out"] else "")
    captions = ["Click a row for that unit's raster, or drag to set the window."]
    if result.facts["held_out"]:
        captions.insert(0, "Sorted on half the trials, showing the other half.")
    if len(shown) < len(classes):
        captions.insert(0, f"{len(shown)} of {len(classes)} classes are shown; pick others under Classes.")
    return Panel(_population_finding(result), plot, caption=" ".join(captions))


def _population_finding(result: Result[Psth]) -> str:
    mean_hz = result.arrays["mean_hz"]
    if not mean_hz.any():
        return "No unit fires in this window"
    code, position = np.unravel_index(mean_hz.argmax(), mean_hz.shape)
    peak = peak_text(result, mean_hz.max(), _middles(result.request)[position], result.facts["classes"][code])
    return f"The mean rate {peak}"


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
    plot.axes.y_axis("Rate (Hz)", rangemode="tozero")
    if not rates.any():
        return Panel(f"{unit_name(unit)} is silent in this window", plot)
    best = rates.argmax()
    return Panel(f"{unit_name(unit)} {peak_text(result, rates[best], middles[best], names[best])}", plot)


def raster(result: Result[Raster]) -> Panel:
    table, facts, plot = result.table, result.facts, Plot()
    trials, stops = facts["trials"], np.cumsum(facts["trials_per_class"])
    step = max(1, -(-len(table) // _MOST_TICKS))
    drawn = table[table["line"] % step == 0]
    lines, times = drawn["line"].to_numpy(), drawn["time_ms"].to_numpy()
    codes, reach = np.searchsorted(stops, lines, "right"), max(0.45 * step, trials / 250)
    for code, colour in enumerate(theme.class_colours(result)):
        own = codes == code
        plot.axes.strokes(times[own, None], lines[own, None] + [-reach, reach], colour, 1.3)
    by_class = _class_ticks(facts["classes"], stops) if len(stops) > 1 else {}
    title = axis_title(result.request.label, "trials by") if by_class else "Trial"
    plot.axes.y_axis(title, range=[trials - 0.5, -0.5], showgrid=False, **by_class)
    plot.axes.time_axis(result, range=result.request.range_ms)
    unit = unit_name(next(iter(result.request.units or ())))
    return Panel(
        f"{unit}: {counted(len(table), 'spike')} in {counted(trials, 'trial')}",
        plot,
        caption=f"One trial in {step} is drawn." if step > 1 else "",
    )


def _class_ticks(classes: list[Value], stops: np.ndarray) -> dict[str, Any]:
    """Each class's name at the middle of its trials, unless the name above is too near."""
    ticks: dict[float, str] = {}
    for name, middle in zip(classes, (stops - np.diff(stops, prepend=0) / 2 - 0.5).tolist(), strict=True):
        if not ticks or middle - max(ticks) >= stops[-1] / 12.5:
            ticks[middle] = plain(name)
    return {"tickvals": list(ticks), "ticktext": list(ticks.values())}
