"""Information, tuning curves and weights, before and after learning."""

import numpy as np

from ....analysis.core.result import Result
from ....analysis.methods.tuning.learning import Learning
from ....analysis.methods.tuning.wording import step_unit
from ....analysis.text import counted
from ....analysis.wording.columns import unit_of
from ....analysis.wording.numbers import rounded
from ...plotting import theme
from ...plotting.axes import LOWER_BAR, UPPER_BAR, Axes
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .stimulus import stimulus_axis, trained_caption

_CURVES = 14


def _stimulus_axis(axes: Axes, result: Result[Learning]) -> None:
    stimulus_axis(axes, result, None if result.request.inputs == "fitted" else "Stimulus (arbitrary units)")


def information(result: Result[Learning]) -> Panel:
    request, table, plot = result.request, result.table, Plot()
    plot.axes.line(table["stimulus"], table["before"], "before", theme.NEUTRAL)
    plot.axes.line(table["stimulus"], table["after"], "after", theme.ACCENT, 2.5)
    _stimulus_axis(plot.axes, result)
    unit = (
        step_unit(request).replace("octaves", "octave").replace("°", "degree")
        if request.inputs == "fitted"
        else "unit"
    )
    plot.axes.y_axis(
        f"Information × σ² (Hz²/{unit}²)", range=[0, 1.2 * table[["before", "after"]].max(axis=None)]
    )
    how = "in closed form" if result.facts["closed_form"] else f"in {counted(result.facts['steps'], 'step')}"
    layers = counted(request.depth, f"{request.transfer} layer")
    caption = (
        f"{result.facts['cells']} {request.inputs} cells under {layers}, "
        f"solved {how}; σ is the output's noise. Click a curve to train there."
    )
    return Panel(result.findings["gain"], plot, table, caption)


def tuning_curves(result: Result[Learning]) -> Panel:
    table, cells = result.tables["curves"], result.facts["cells"]
    stimuli = result.table["stimulus"].to_numpy()
    before, after = (table[column].to_numpy().reshape(cells, -1) for column in ("before_hz", "after_hz"))
    peaks = table["input_peak"].to_numpy()[:: len(stimuli)]
    inside = np.flatnonzero((peaks >= stimuli[0]) & (peaks <= stimuli[-1]))
    most_changed = np.abs(result.arrays["slope_change"]).argmax()
    step = max(1, round(len(inside) / _CURVES))
    shown = np.union1d(inside[(inside - most_changed) % step == 0], most_changed)
    plot = Plot(1, 2, titles=["Before", "After"], share_y=True, gaps=(0.04, 0))
    for axes, curves in zip(plot.all_axes, (before, after), strict=True):
        for unit, colour in zip(shown, theme.colours(shown.tolist()), strict=True):
            axes.line(stimuli, curves[unit], None, colour, 3 if unit == most_changed else 1.3)
        _stimulus_axis(axes, result)
        axes.y_axis("Rate (Hz)")
    caption = f"{len(shown)} of the last layer's {cells} units, that one in bold." + trained_caption(result)
    return Panel(result.findings["curves"], plot, table[table["unit"].isin(shown + 1)], caption)


def weight_changes(result: Result[Learning]) -> Panel:
    change, shares = result.arrays["change"], result.tables["layers"]["relative_change"].to_numpy()
    layers = np.flatnonzero(shares > 0) if shares.any() else np.arange(len(shares))
    titles = ["Weights before", *(f"Change, layer {layer + 1}" for layer in layers)]
    plot = Plot(1, len(titles), titles=titles, share_y=True, gaps=(0.045, 0))
    peaks = result.tables["curves"]["input_peak"].to_numpy()[:: len(result.table)]
    names, reach = [rounded(peak) for peak in peaks], float(np.abs(change).max())
    plot.axes.heatmap(result.arrays["weights"], title="Weight", colourbar=UPPER_BAR)
    for axes, layer in zip(plot.all_axes[1:], layers, strict=True):
        axes.heatmap(
            change[layer],
            None,
            None,
            "Change",
            (-reach, reach),
            0,
            LOWER_BAR if layer == layers[0] else False,
        )
    trained = float(np.interp(float(result.request.trained or 0), peaks, np.arange(len(peaks))))
    peak = f"peak ({unit_of(result.request.label)})" if result.request.inputs == "fitted" else "peak"
    for axes in plot.all_axes:
        axes.x_axis(f"Sending unit: {peak}", names)
        axes.y_axis(f"Receiving unit: {peak}", names)
        axes.vline(trained)
        axes.hline(trained, dash="dot")
    caption = "Units are in order of their input cell's peak; dotted lines are the trained stimulus."
    return Panel(result.findings["weights"], plot, caption=caption)
