"""Heatmaps of units × time, and one unit's raster and rates."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....analysis.core.result import Result
from ....analysis.features.filters import Value
from ....analysis.features.smoothing import Kernel
from ....analysis.methods.activity.findings import unit_rate_finding
from ....analysis.methods.activity.psth import Psth
from ....analysis.methods.activity.raster import Raster
from ....analysis.text import counted
from ....analysis.wording.columns import amount, axis_title, named
from ....analysis.wording.options import words
from ...plotting import theme
from ...plotting.axes import LOWER_BAR, UPPER_BAR
from ...plotting.fitting import plain
from ...plotting.marks import MOST_IN_LEGEND, class_key, unit_axis
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.rates import draw_rate_curve, draw_rates, rate_colours, row_of, unit_hover

_MOST_HEATMAPS = 7
_MOST_TICKS = 6000  # spikes drawn in a raster; more would merge into a solid block
_ORDERS = {"peak_time": "by peak time", "response": "by response", "selectivity": "by selectivity"}


def _even_selection(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def _selection_caveats(shown: int, count: int) -> list[str]:
    return [f"{shown} of {count} classes are drawn, evenly spaced."] if shown < count else []


def _smoothing_caveats(kernel: Kernel) -> list[str]:
    return [f"Smoothed with {kernel}."] if kernel else []


def _order_caveats(result: Result[Psth]) -> list[str]:
    halves = ["Sorted on half the trials, showing the other half."] if result.facts["held_out"] else []
    return halves + _smoothing_caveats(Kernel(*result.facts["drawn_kernel"]))


def _heatmap_colours(result: Result[Psth]) -> dict[str, Any]:
    how = result.request.normalisation
    values = result.arrays["heatmap"]
    look = rate_colours(values, how) | {"hovertemplate": unit_hover(values.shape[1])}
    return look | ({"title": "z-score"} if how == "zscore" else {})


def _classes_over_time(result: Result[Psth], values: np.ndarray, look: dict[str, Any]) -> Plot:
    """One unit's [class, bin]."""
    request, plot = result.request, Plot()
    draw_rates(plot.axes, values, request.bins, **look)
    plot.axes.time_axis(result)
    plot.axes.y_axis(
        axis_title(request.label or "trials"), result.facts["classes"], autorange="reversed", ticks=""
    )
    return plot


def _inner_ticks(start_ms: float, stop_ms: float, most: int) -> list[float]:
    """Round times short of the right edge, where a label would run into the next heatmap's."""
    least = (stop_ms - start_ms) / most
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return list(np.arange(np.ceil(start_ms / step) * step, stop_ms - least / 3, step).tolist())


def heatmaps(result: Result[Psth]) -> Panel:
    request, values, classes = result.request, result.arrays["heatmap"], result.facts["classes"]
    if values.shape[1] == 1:
        plot = _classes_over_time(result, values[:, 0], _heatmap_colours(result))
        caption = "One unit, a row a class. Drag to set the window."
        return Panel(result.finding, plot, caption=caption, caveats=_order_caveats(result))
    shown = _even_selection(len(classes), _MOST_HEATMAPS)
    titles = [amount(request.label, classes[code]) for code in shown]
    has_difference = len(classes) == 2
    if has_difference:
        titles.append(f"{titles[1]} − {titles[0]}")
    count = len(titles)
    if 1 < count <= 4 and not isinstance(classes[0], str):
        titles[0] = words(named(request.label, classes[0]))
    plot = Plot(1, count, titles=titles if count > 1 else (), share_y=True, share_x=True, gaps=(0.025, 0))
    colours = _heatmap_colours(result)
    for column, code in enumerate(shown):
        bar = column == 0 and (UPPER_BAR if has_difference else True)
        draw_rates(plot[0, column], values[code], request.bins, colourbar=bar, **colours)
    if has_difference:
        difference = values[1] - values[0]
        symmetric: dict[str, Any] = colours | rate_colours(difference, "zscore") | {"title": "Difference"}
        draw_rates(plot[0, 2], difference, request.bins, colourbar=LOWER_BAR, **symmetric)
    for axes in plot.all_axes:
        axes.time_axis(result, tickangle=0, tickvals=_inner_ticks(*request.range_ms, 3 if count > 4 else 5))
        unit_axis(axes, result.facts["unit_order"], _ORDERS[request.sort] if result.facts["held_out"] else "")
    if request.by is not None:
        _mark_groups(plot, result)
    caption = "Click a row for that unit's raster, or drag to set the window."
    caveats = _selection_caveats(len(shown), len(classes)) + _order_caveats(result)
    return Panel(result.finding, plot, caption=caption, caveats=caveats, height=420 if request.by else None)


def _mark_groups(plot: Plot, result: Result[Psth]) -> None:
    """Rule off the groups of rows, and name them in place of the units."""
    request = result.request
    groups = result.tables["units"][request.by].to_numpy()[result.arrays["order"]]
    stops = np.r_[np.flatnonzero(groups[1:] != groups[:-1]) + 1, len(groups)]
    for axes in plot.all_axes:
        axes.strokes([request.range_ms], stops[:-1, None] - 0.5, theme.INK)
    plot.axes.y_axis(**_group_ticks(groups[stops - 1].tolist(), stops, most=24))


def _chosen_row(result: Result[Psth]) -> int:
    wanted = result.facts["most_selective"] if result.request.unit is None else result.request.unit
    return row_of(result.tables["units"], wanted)


def chosen_unit(result: Result[Psth]) -> Value:
    return result.tables["units"]["unit"].tolist()[_chosen_row(result)]


def unit_map(result: Result[Psth]) -> Panel | None:
    """Every class of the chosen unit, and its test. A lone unit's map is the first card."""
    units, classes, row = result.tables["units"], result.facts["classes"], _chosen_row(result)
    if len(classes) == 1 or len(units) == 1:
        return None
    look = {"title": "Rate (Hz)", "hovertemplate": "%{y}<br>%{x} ms: %{z} Hz<extra></extra>"}
    return Panel(
        unit_rate_finding(units.iloc[[row]].to_dict("records")[0], result.request.label, result.facts),
        _classes_over_time(result, result.arrays["drawn_hz"][:, row], look),
        caption=f"A row a class. A unit's test is corrected over all {counted(len(units), 'unit')}.",
        height=int(np.clip(80 + 16 * len(classes), 170, 320)),
        caveats=_smoothing_caveats(Kernel(*result.facts["drawn_kernel"])),
        subject=chosen_unit(result),
    )


def unit_rates(result: Result[Raster]) -> Panel:
    classes, table, bins = result.facts["classes"], result.tables["rates"], len(result.request.bins)
    shown, colours = _even_selection(len(classes), MOST_IN_LEGEND), theme.class_colours(result)
    plot = Plot(showlegend=len(classes) > 1)
    for code in shown:
        draw_rate_curve(plot.axes, table[code * bins : (code + 1) * bins], classes[code], colours[code])
    plot.axes.time_axis(result, range=result.request.range_ms)
    class_key(plot.axes, replace(result, facts=result.facts | {"classes": [classes[code] for code in shown]}))
    plot.axes.y_axis("Rate (Hz)", rangemode="tozero")
    return Panel(
        result.findings["rates"],
        plot,
        table,
        "Mean ± one standard error over trials.",
        caveats=_selection_caveats(len(shown), len(classes)) + _smoothing_caveats(result.request.kernel),
        subject=_raster_unit(result),
    )


def _raster_unit(result: Result[Raster]) -> Value:
    return next(iter(result.request.units or ("",)))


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
    by_class = _group_ticks(facts["classes"], stops) if len(stops) > 1 else {}
    title = axis_title(result.request.label, "trials by") if by_class else "Trial"
    plot.axes.y_axis(title, range=[trials - 0.5, -0.5], showgrid=False, **by_class)
    plot.axes.time_axis(result, range=result.request.range_ms)
    caveats = [f"One trial in {step} is drawn."] if step > 1 else []
    return Panel(result.finding, plot, table, caveats=caveats, subject=_raster_unit(result))


def _group_ticks(names: list[Value], stops: np.ndarray, most: float = 12.5) -> dict[str, Any]:
    """Each group's name at the middle of its rows, unless that of a larger group is too near."""
    sizes, ticks = np.diff(stops, prepend=0), dict[float, str]()
    for group in np.argsort(-sizes, kind="stable"):
        middle = float(stops[group] - sizes[group] / 2 - 0.5)
        if all(abs(middle - other) >= stops[-1] / most for other in ticks):
            ticks[middle] = plain(names[group])
    return {"tickvals": list(ticks), "ticktext": list(ticks.values())}
