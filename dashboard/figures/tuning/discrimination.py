"""Simulated observers beside theory: one panel for each group, one marker for each readout."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.tuning.discrimination import Discrimination
from ....analysis.methods.tuning.readouts import DISCRIMINATORS
from ....analysis.wording.numbers import rounded
from ...plotting import theme
from ...plotting.marks import error_bars
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .stimulus import (
    at_stimulus,
    group_colours,
    line_with_band,
    log_ticks,
    of_group,
    plot_per_group,
    step_text,
    step_unit,
    stimulus_axis,
    trained_caption,
)

_MARKERS = dict(zip(DISCRIMINATORS, ("circle", "diamond-open", "x-thin-open"), strict=True))
_LIKELIEST = DISCRIMINATORS[0]


def _marker(readout: str) -> dict[str, Any]:
    return {
        "symbol": _MARKERS[readout],
        "size": 6 if readout == _LIKELIEST else 9,
        "line": {"width": 0 if readout == _LIKELIEST else 1.3},
    }


def _add_key(plot: Plot, readouts: list[str]) -> None:
    """Colour stands for the group, so the legend shows the readouts in grey."""
    for readout in readouts:
        if readout in _MARKERS:
            plot.axes.points([np.nan], [np.nan], readout, theme.NEUTRAL, marker=_marker(readout))
        else:
            plot.axes.line([np.nan], [np.nan], readout, theme.NEUTRAL)


def _panels(result: Result[Discrimination], table: str, against: str) -> tuple[Plot, int, pd.DataFrame]:
    rows, groups, colours = result.tables[table], result.facts["modelled_groups"], group_colours(result)
    rows = rows[rows["against"] == against]
    plot, height = plot_per_group(groups, 260, share_y=True)
    _add_key(plot, list(rows["readout"].unique()))
    for axes, group in zip(plot.all_axes, groups, strict=False):
        for readout, own in rows[rows["group"] == group].groupby("readout", sort=False):
            colour = colours[group]
            if readout in _MARKERS:
                bars = error_bars(own, theme.faded(colour, 0.5), "error")
                axes.points(
                    own[against], own["error"], readout, colour, marker=_marker(readout), error_y=bars
                )
            else:
                line_with_band(axes, own[against], own, "error", readout, colour)
        if against == "stimulus":
            stimulus_axis(axes, result)
        elif against == "size":
            axes.x_axis("Cells", type="log", tickvals=rows["size"].unique()[::2].tolist())
        else:
            axes.x_axis(f"Step ({step_unit(result)})", rangemode="tozero", nticks=5, tickangle=0)
        if table == "discrimination":
            axes.hline(0.5, "chance" if axes is plot.axes else "")
            axes.y_axis("Error", range=[-0.015, 0.56], tickformat=".0%")
        else:
            finite = rows["error"][np.isfinite(rows["error"])]
            ends = np.array([0.7 * finite.min(), 1.4 * finite.max()])
            axes.y_axis(f"RMS error ({step_unit(result)})", range=np.log10(ends).tolist(), **log_ticks(*ends))
    return plot, height, rows


def _lowest(rows: pd.DataFrame) -> tuple[pd.Series, str]:
    """The errors by readout in the group that maximum likelihood does best in, and words that name it."""
    errors = rows.pivot_table("error", "group", "readout")
    group = errors[_LIKELIEST].idxmin()
    return errors.loc[group], of_group(group)


def error_by_size(result: Result[Discrimination]) -> Panel:
    plot, height, rows = _panels(result, "discrimination", "size")
    size = result.request.size
    errors, whose = _lowest(rows[rows["size"] == size])
    title = (
        f"{size} cells{whose} confuse stimuli {step_text(result, result.facts['step'], 3)} apart on "
        f"{errors[_LIKELIEST]:.1%} of trials; theory says {errors['theory']:.1%}"
    )
    caption = (
        f"Simulated Poisson cells, around {at_stimulus(result)}. Theory is the error that their "
        "Fisher information predicts for large populations. "
        "Bands are 95% bootstrap intervals over units, and bars over the populations drawn."
    )
    return Panel(title, plot, caption=caption, height=height)


def error_by_step(result: Result[Discrimination]) -> Panel:
    plot, height, rows = _panels(result, "discrimination", "step")
    step = rows["step"].min()
    errors, whose = _lowest(rows[rows["step"] == step])
    title = (
        f"A step of {step_text(result, step)} raises the error of {result.request.size} "
        f"cells{whose} to {errors[_LIKELIEST]:.0%}"
    )
    return Panel(title, plot, height=height)


def d_primes(result: Result[Discrimination]) -> Panel:
    table, groups, plot = result.tables["d_prime"], result.facts["modelled_groups"], Plot()
    _add_key(plot, ["theory", *DISCRIMINATORS])
    for row, (group, own) in enumerate(table.groupby("group", sort=False)):
        colour, theory = group_colours(result)[group], own.iloc[0]
        fill = {"fillcolor": theme.faded(colour, 0.18), "line": {"width": 0}, "layer": "below"}
        plot.axes.shape("rect", x0=theory["low"], x1=theory["high"], y0=row - 0.4, y1=row + 0.4, **fill)
        plot.axes.line([theory["d_prime"]] * 2, [row - 0.4, row + 0.4], "theory", colour)
        for shift, readout in zip((-0.25, 0, 0.25), DISCRIMINATORS, strict=True):
            fit = own[own["readout"] == readout]
            bars = error_bars(fit, theme.faded(colour, 0.6), "d_prime")
            plot.axes.points(
                fit["d_prime"], [row + shift], readout, colour, marker=_marker(readout), error_x=bars
            )
    plot.axes.x_axis(f"d′ of {result.request.size} cells", rangemode="tozero", showgrid=True)
    plot.axes.y_axis("", groups, range=[len(groups) - 0.5, -0.5], visible=groups != ["all"])
    means = table.groupby("readout")["d_prime"].mean()
    shares = means / (means["theory"] or np.inf)
    title = (
        f"Fitted d′ is {shares[_LIKELIEST]:.0%} of theory for maximum likelihood, "
        f"and {shares['SVM']:.0%} for the SVM"
    )
    caption = (
        "d′ is the distance between the two stimuli's responses, in standard deviations. It is fitted to "
        "each curve of error against the number of cells."
    )
    return Panel(title, plot, caption=caption, height=120 + 45 * len(groups))


def estimation_by_size(result: Result[Discrimination]) -> Panel:
    plot, height, rows = _panels(result, "estimation", "size")
    size = rows["size"].max()
    errors, whose = _lowest(rows[rows["size"] == size])
    title = (
        f"{size} cells{whose} estimate {at_stimulus(result)} to within "
        f"{step_text(result, errors[_LIKELIEST])}; the bound is {rounded(errors['bound'], 2)}"
    )
    caption = "The title gives maximum likelihood's error. No unbiased estimate beats the Cramér–Rao bound."
    return Panel(title, plot, caption=caption, height=height)


def estimation_by_stimulus(result: Result[Discrimination]) -> Panel:
    plot, height, rows = _panels(result, "estimation", "stimulus")
    errors = rows.pivot_table("error", ["group", "stimulus"], "readout")
    ratios = errors.div(errors["bound"], axis=0).median()
    title = (
        f"Maximum likelihood typically errs by {ratios[_LIKELIEST]:.1f}× the bound, and the linear "
        f"estimate by {ratios['optimal linear']:.1f}×"
    )
    return Panel(
        title, plot, caption=f"For {result.request.size} cells.{trained_caption(result)}", height=height
    )
