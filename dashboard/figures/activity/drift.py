"""Rates over the session, and the slopes of the lines through them."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.activity.drift import SHOWN, WHOLE, Drift
from ....analysis.methods.activity.findings import unit_drift_finding
from ....analysis.text import counted
from ....analysis.wording.options import words
from ...plotting import theme
from ...plotting.marks import unit_axis
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.rates import row_of, unit_name
from ...plotting.resolution import MOST_ROWS, averaged
from ...plotting.scores import number_text

RISING, FALLING = theme.HIGHLIGHT, theme.ACCENT
SLOPE_AXIS = "Slope (Hz per 100 trials)"
_MOST_STRETCHES = 50


def slopes_per_100(table: pd.DataFrame) -> np.ndarray:
    return 100 * table["slope_hz_per_trial"].to_numpy()


def slope_colours(slopes: np.ndarray) -> list[str]:
    return list(np.select([slopes > 0, slopes < 0], [RISING, FALLING], theme.NEUTRAL).tolist())


def _shown_row(result: Result[Drift]) -> int:
    wanted = result.facts["steepest"] if result.request.unit is None else result.request.unit
    return row_of(result.table, wanted)


def all_units(result: Result[Drift]) -> Panel:
    table, order = result.table, result.arrays["order"]
    numbers, rates = (
        result.tables["trials"]["number"].to_numpy()[SHOWN],
        result.arrays["rates_hz"][SHOWN, order],
    )
    step = -(-len(numbers) // _MOST_STRETCHES)
    firsts = np.arange(0, len(numbers), step)
    sums, counts = (
        np.add.reduceat(each, firsts) for each in (np.nan_to_num(rates), np.isfinite(rates).astype(float))
    )
    means = table["rate_hz"].to_numpy()[order]
    change = 100 * (sums / np.where(counts > 0, counts, np.nan) - means) / np.where(means > 0, means, 1)
    reach = min(100.0, float(np.nanquantile(np.abs(averaged(change, MOST_ROWS, 1)), 0.98))) or 1.0
    middles = np.add.reduceat(numbers, firsts) / np.diff(np.r_[firsts, len(numbers)])
    plot = Plot()
    hover = "Around trial %{x:.0f}: %{z}%<extra></extra>"
    plot.axes.heatmap(change.T, middles, None, "From the mean (%)", (-reach, reach), 0, hovertemplate=hover)
    plot.axes.x_axis("Trial number")
    unit_axis(plot.axes, table["unit"].to_numpy()[order], "by drift")
    return Panel(
        result.finding,
        plot,
        caption=f"Rate over {counted(step, 'trial')} against the unit's own mean. Click a row for its line.",
        caveats=["Every second trial is shown; the others sort the rows."],
        links=[("Test against clusters", Link(page="association"))],
    )


def one_unit(result: Result[Drift]) -> Panel:
    row, numbers = _shown_row(result), result.tables["trials"]["number"].to_numpy()
    line, rates = result.table.iloc[[row]].to_dict("records")[0], result.arrays["rates_hz"][:, row]
    ends, slope = numbers[np.isfinite(rates)][[0, -1]], line["slope_hz_per_trial"]
    plot = Plot()
    plot.axes.points(numbers, rates, colour=theme.NEUTRAL, marker={"size": 4, "opacity": 0.55})
    fitted = line["intercept_hz"] + slope * ends
    plot.axes.line(ends, fitted, colour=slope_colours(np.array([slope]))[0], width=3, hoverinfo="skip")
    plot.axes.x_axis("Trial number")
    plot.axes.y_axis("Rate (Hz)", rangemode="tozero")
    return Panel(
        unit_drift_finding(line),
        plot,
        result.tables["trials"].assign(rate_hz=rates).dropna(subset="rate_hz"),
        f"Least-squares line; r = {number_text(line['r'])}. Click a point to open that trial.",
        subject=line["unit"],
    )


def histogram(result: Result[Drift]) -> Panel | None:
    slopes = slopes_per_100(result.table)
    if len(slopes) == 1:
        return None
    # An even number of bins about zero, so that none mixes rising and falling units.
    reach = np.abs(slopes).max() or 1.0
    counts, edges = np.histogram(slopes, 2 * int(np.clip(len(slopes) ** 0.5, 5, 25)), (-reach, reach))
    middles, plot = (edges[1:] + edges[:-1]) / 2, Plot(bargap=0.06)
    plot.axes.bars(middles, counts, colour=slope_colours(middles))
    plot.axes.vline(0)
    plot.axes.x_axis(SLOPE_AXIS)
    plot.axes.y_axis("Units")
    rising, falling = (slopes > 0).sum(), (slopes < 0).sum()
    caption = (
        f"The fitted line rises in {counted(rising, 'unit')} and falls in {falling:,}, by chance or not."
    )
    return Panel(result.findings["slopes"], plot, caption=caption)


def epochs(result: Result[Drift]) -> Panel | None:
    table = result.tables["epochs"]
    names = table["epoch"].unique().tolist()
    if names == [WHOLE]:
        return None
    slopes = slopes_per_100(table).reshape(len(names), -1)
    plot = Plot()
    strips(plot, list(slopes), [result.table["unit"]] * len(names))
    row = _shown_row(result)
    name = unit_name(result.table["unit"].iloc[row])
    plot.axes.line(
        np.arange(len(names)) + _jitter(row), slopes[:, row], name, theme.NEUTRAL, 1.5, hoverinfo="skip"
    )
    plot.axes.x_axis(names=list(map(words, names)))
    return Panel(
        result.findings["epochs"],
        plot,
        table,
        caption="One point a unit; bars are means. Epochs follow each trial's own event times.",
    )


def _jitter(index: np.ndarray | int) -> np.ndarray | float:
    """Steps of the golden ratio spread any number of points evenly."""
    return 0.45 * (index * 0.618 % 1 - 0.5)


def strips(plot: Plot, slopes: list[np.ndarray], units: list[pd.Series]) -> None:
    """Groups of slopes side by side at 0, 1, 2..., each with its mean. A click carries the unit."""
    sizes, values, ids = list(map(len, slopes)), np.concatenate(slopes), pd.concat(units).tolist()
    across = np.concatenate([place + _jitter(np.arange(size)) for place, size in enumerate(sizes)])
    for colour, mine in ((RISING, values > 0), (FALLING, values < 0), (theme.NEUTRAL, values == 0)):
        own = [ids[index] for index in np.flatnonzero(mine)]
        labels, marker = list(map(unit_name, own)), {"size": 6 if max(sizes) < 150 else 3}
        hover = "%{hovertext}: %{y}<extra></extra>"
        plot.axes.points(
            across[mine], values[mine], None, colour, labels, marker, customdata=own, hovertemplate=hover
        )
    ends = (np.arange(len(slopes))[:, None] + [-0.32, 0.32, np.nan]).ravel()
    plot.axes.line(ends, np.repeat([each.mean() for each in slopes], 3), colour=theme.PALETTE[2], width=3)
    plot.axes.hline(0)
    plot.axes.y_axis(SLOPE_AXIS)
