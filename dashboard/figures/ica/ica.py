"""Dependency removed, sources beside rates, and how well each tells the conditions apart."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.ica.findings import condition_finding, shown_condition
from ....analysis.methods.ica.ica import Ica
from ....analysis.stats.finding import UNFINISHED, described
from ....analysis.wording.columns import axis_title, named
from ...plotting import theme
from ...plotting.axes import Axes
from ...plotting.fitting import plain
from ...plotting.marks import class_key
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.rates import unit_name
from ...plotting.scores import number_text

_MOST_ROWS = 6  # of units and sources drawn
_KINDS = {  # the legend's text and the colour for each value of the separation table's `kind`
    "unit": ("units", theme.NEUTRAL),
    "source, one matrix": ("sources, all conditions demixed alike", theme.ACCENT),
    "source, own matrix": ("sources, each condition demixed apart", theme.PALETTE[5]),
}


def _named(result: Result[Ica], row: int) -> str:
    return named(result.request.label, result.facts["classes"][row])


def _condition_axis(axes: Axes, result: Result[Ica]) -> None:
    classes = result.facts["classes"]
    axes.x_axis(axis_title(result.request.label), classes, range=[-0.5, len(classes) - 0.5])


def dependency(result: Result[Ica]) -> Panel:
    table, plot = result.table, Plot()
    x, removed = np.arange(len(table)), table["dependency_removed"].to_numpy()
    caption = "How much less the sources (independent components) depend on each other than the rates do. "
    if (threshold := result.facts["threshold"]) is not None:
        plot.axes.band([-0.5, len(x) - 0.5], 0, threshold, "within chance", theme.NEUTRAL)
        caption += "Curves shifted apart in time stay in the band in every condition, 19 times in 20. "
    if result.request.surrogates:
        steps = np.repeat(x, 2) + np.tile([-0.5, 0.5], len(x))
        means = np.repeat(table["surrogate_mean"].to_numpy(), 2)
        plot.axes.line(steps, means, "mean by chance", theme.NEUTRAL, 1, "dash", hoverinfo="skip")
    if not any(isinstance(name, str) for name in result.facts["classes"]):
        plot.axes.line(x, removed, None, theme.NEUTRAL, 1.2, hoverinfo="skip")
    sizes = np.full(len(x), 10)
    with suppress(InputError):  # the cards below say why
        sizes[shown_condition(result)] = 16
    labels, colours = [_named(result, row) for row in range(len(x))], theme.class_colours(result)[: len(x)]
    marker = {"size": sizes, "opacity": 1}
    plot.axes.points(x, removed, None, colours, labels, marker, customdata=x.tolist(), cliponaxis=False)
    _condition_axis(plot.axes, result)
    plot.axes.y_axis("Dependency removed (nats)", rangemode="tozero")
    caption += "Click a condition to pick it out below."
    return Panel(result.findings["dependency"], plot, table.drop(columns=["steps", "converged"]), caption)


def _curves(result: Result[Ica], column: str) -> np.ndarray:
    """[condition, unit, bin]."""
    return np.asarray(result.tables["curves"][column]).reshape(len(result.table), result.facts["units"], -1)


def sources(result: Result[Ica]) -> Panel:
    request, units, chosen = result.request, result.facts["unit_ids"][:_MOST_ROWS], shown_condition(result)
    titles = [name for row, unit in enumerate(units) for name in (unit_name(unit), f"Source {row + 1}")]
    plot = Plot(len(units), 2, titles=titles, share_x=True, gaps=(0.1, 0.3 / len(units)))
    middles, colours = (request.bins.start_ms + request.bins.stop_ms) / 2, theme.class_colours(result)
    both = [_curves(result, column).astype(np.float32) for column in ("rate_hz", "source_hz")]
    shown = [code for code in range(len(result.table)) if code != chosen]
    for row, column in np.ndindex(len(units), 2):
        axes = plot[row, column]
        for code in (*shown, chosen):
            look = (colours[code], 2.4) if code == chosen else (theme.faded(colours[code], 0.75), 1)
            axes.line(middles, both[column][code, row], result.facts["classes"][code], *look, legendrank=code)
        if request.separation_ms != request.range_ms:
            axes.shade(*request.separation_ms)
        axes.time_axis(result, range=request.range_ms)
        axes.y_axis("Scaled to Hz" if column else "Rate (Hz)")
    class_key(plot.axes, result)
    before, after = (number_text(_strongest_correlation(each[chosen])) for each in both)
    most = "up to " if result.facts["units"] > 2 else ""
    caption = (
        f"That condition's curves are bold. Their correlation is {most}{before} for the rates, and {after} "
        "for the sources. Drag to set the window in which separation is measured."
    )
    caveats = [f"Waves under {result.facts['spline_ms']:.0f} ms are smoothed away."]
    if len(units) < result.facts["units"]:
        caveats.append(f"The first {len(units)} of {result.facts['units']} units and sources are drawn.")
    heading = described(f"at {_named(result, chosen)}, each unit's rate beside its source")
    return Panel(
        heading, plot, result.tables["curves"], caption, height=70 + 150 * len(units), caveats=caveats
    )


def _strongest_correlation(curves: np.ndarray) -> float:
    pairs = np.corrcoef(curves)[np.triu_indices(len(curves), 1)]
    return float(pairs[np.abs(pairs).argmax()])


def separation(result: Result[Ica]) -> Panel:
    if "separation" not in result.tables:
        return Panel(UNFINISHED)
    if (table := result.tables["separation"]).empty:
        raise InputError("Separation needs two demixed conditions, and more trials than conditions.")
    plot, x = Plot(barmode="overlay"), np.arange(len(table)) + np.arange(len(table)) // (len(table) // 3) / 2
    for kind, (name, colour) in _KINDS.items():
        own = (table["kind"] == kind).to_numpy()
        plot.axes.bars(
            x[own], table["explained"][own], name, colour, table["signal"][own].tolist(), width=0.8
        )
    ticks = (x[:, None] + [-0.45, 0.45, np.nan]).ravel()
    plot.axes.line(
        ticks, np.repeat(table["shuffled_95"].to_numpy(), 3), None, theme.HIGHLIGHT, hoverinfo="skip"
    )
    names = table["signal"].str.replace("^unit (.*)", lambda found: unit_name(found[1]), regex=True)
    step = -(-len(table) // 9)
    plot.axes.x_axis(tickvals=x[::step].tolist(), ticktext=[plain(name) for name in names[::step]])
    plot.axes.y_axis("Variance explained", tickformat=".0%", nticks=5)
    start, stop = result.request.separation_ms
    caption = f"Single trials, {start:g} to {stop:g} ms."
    if (threshold := result.facts["separation_threshold"]) is not None:
        plot.axes.hline(threshold)
        caption += (
            " Orange marks what 95% of label shuffles stay under for one bar; the dashed line is p = 0.05 "
            "for all grey and dark blue bars together."
        )
    caveats = ["Demixing each condition apart gives the label away, and is not tested."]
    return Panel(result.findings["separation"], plot, table, caption, caveats=caveats)


def joint(result: Result[Ica]) -> Panel:
    chosen, units = shown_condition(result), result.facts["unit_ids"]
    plot, colour = Plot(1, 2, gaps=(0.22, 0)), theme.class_colours(result)[chosen]
    names = [f"{unit_name(unit)} (Hz)" for unit in units[:2]], ["Source 1", "Source 2"]
    table = pd.DataFrame({"start_ms": result.request.bins.start_ms, "stop_ms": result.request.bins.stop_ms})
    for axes, column, (across, up) in zip(plot.all_axes, ("rate_hz", "source_hz"), names, strict=True):
        first, second = _curves(result, column)[chosen, :2]
        axes.points(first, second, None, colour, marker={"size": 5, "opacity": 0.7})
        table[across], table[up] = first, second
        axes.x_axis(across)
        axes.y_axis(up)
    caption = "One point a time bin: rates on the left, sources on the right."
    return Panel(condition_finding(result), plot, table, caption)


def convergence(result: Result[Ica]) -> Panel:
    table, plot = result.table, Plot()
    x, demixed = np.arange(len(table)), table["dependency_removed"].notna().to_numpy()
    settled = table["converged"].to_numpy()
    for name, which, colour in ((None, settled, theme.ACCENT), ("not converged", ~settled, theme.HIGHLIGHT)):
        if (which := which & demixed).any():
            plot.axes.bars(x[which], table["steps"][which], name, colour, width=0.7)
    _condition_axis(plot.axes, result)
    plot.axes.y_axis("Steps")
    return Panel(result.findings["convergence"], plot, table[[table.columns[0], "steps", "converged"]])
