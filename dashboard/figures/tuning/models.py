"""The Gaussian and principal-component models of a population, and the cells that they draw."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.tuning.gaussian import PARAMETERS
from ....analysis.methods.tuning.population import FEWEST_CELLS
from ....analysis.methods.tuning.stimuli import from_axis, to_axis
from ....analysis.methods.tuning.tuning import Tuning
from ....analysis.stats.corrections import bonferroni
from ....analysis.stats.permutation import ALPHA
from ....analysis.text import counted
from ....analysis.wording.columns import unit_of
from ....analysis.wording.numbers import p_text, rounded
from ...plotting import theme
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from ...plotting.scores import number_text
from .stimulus import (
    group_colours,
    group_plot,
    step_text,
    step_unit,
    stimulus_axis,
    stimulus_scale,
    trained_caption,
)

_MOST_SHAPES, _EXAMPLE_CELLS, _MOST_POINTS = 5, 20, 300


def _axis_title(result: Result[Tuning], parameter: str) -> str:
    units = {"peak": unit_of(result.request.label), "width": step_unit(result)}
    return "R²" if parameter == "r2" else f"{parameter.capitalize()} ({units.get(parameter, 'Hz')})"


def distributions(result: Result[Tuning]) -> Panel:
    table, request = result.table, result.request
    tuned = table[table["tuned"]]
    shown = ["r2", *PARAMETERS] if len(tuned) else ["r2"]
    plot = group_plot(result, len(shown), gaps=(0.06, 0))
    for axes, parameter in zip(plot.all_axes, shown, strict=True):
        rows = table.dropna(subset="r2") if parameter == "r2" else tuned
        axis = request.axis if parameter == "peak" else "linear"
        values = to_axis(rows[parameter].to_numpy(), axis)
        edges = np.histogram_bin_edges(values, 10, (0, 1) if parameter == "r2" else None)
        for group, colour in group_colours(result).items():
            if len(own := values[rows["group"] == group]):
                shares = np.histogram(own, edges)[0] / len(own)
                steps = np.repeat(from_axis(edges, axis), 2), np.r_[0, np.repeat(shares, 2), 0]
                axes.line(*steps, group, colour, 1.6, fill="tozeroy", fillcolor=theme.faded(colour, 0.08))
        if parameter == "peak":
            stimulus_axis(axes, result, _axis_title(result, parameter))
        else:
            axes.x_axis(_axis_title(result, parameter), nticks=4, tickangle=0)
        axes.y_axis(
            "Share of units" if parameter == "r2" else "", tickformat=".0%", rangemode="tozero", nticks=5
        )
    plot.axes.vline(request.min_r2, dash="dash")
    if tuned.empty:
        return Panel(
            "No unit counts as tuned", plot, caption="R² of every unit's fit, and the least that counts."
        )
    medians = tuned.groupby("group", sort=False)["width"].median().sort_values()
    title = f"The median width is {step_text(result, medians.iloc[0])}"
    if len(medians) > 1:
        title += f" in “{medians.index[0]}”, and {rounded(medians.iloc[-1], 2)} in “{medians.index[-1]}”"
    return Panel(
        title, plot, caption=f"R² is of all units, the parameters of the tuned ones.{trained_caption(result)}"
    )


def correlations(result: Result[Tuning]) -> Panel:
    if "synthetic" not in result.tables:
        return Panel(
            f"Models of the population need {FEWEST_CELLS} tuned units in a group",
            caption="Set the window on the response, lower the R² that counts, or split by fewer keys.",
        )
    synthetic, table = result.tables["synthetic"], result.tables["correlations"]
    synthetic = synthetic[synthetic["model"] == "gaussian"]
    synthetic = synthetic.iloc[:: 1 + len(synthetic) // _MOST_POINTS]
    tuned = result.table[result.table["tuned"]]
    plot = Plot(2, 3, gaps=(0.09, 0.2))
    pairs = table.groupby(["first", "second"], sort=False)
    for axes, ((first, second), _) in zip(plot.all_axes, pairs, strict=True):
        faint = {"size": 3, "opacity": 0.45}
        axes.points(
            synthetic[first], synthetic[second], "synthetic", theme.NEUTRAL, marker=faint, hoverinfo="skip"
        )
        for group, colour in group_colours(result).items():
            own = tuned[tuned["group"] == group]
            names, name = own["name"].tolist(), "recorded" if group == "all" else group
            axes.points(own[first], own[second], name, colour, names, {"size": 5}, customdata=names)
        for label, parameter in ((axes.x_axis, first), (axes.y_axis, second)):
            scale: dict[str, Any] = stimulus_scale(result, 4) if parameter == "peak" else {"nticks": 5}
            label(_axis_title(result, parameter), **scale)
    caption = (
        "Spearman's ρ within each group; p is corrected for all pairs and groups. Click a unit for its curve."
    )
    tested = table.dropna().sort_values("p")
    if tested.empty:
        return Panel("Too few units are tuned to test correlations between parameters", plot, caption=caption)
    if (p := bonferroni(tested["p"])[0]) > ALPHA:
        return Panel("No two parameters are reliably correlated", plot, caption=caption)
    best = tested.iloc[0]
    where = "" if best["group"] == "all" else f" in “{best['group']}”"
    pair, rho = f"{best['first'].capitalize()} and {best['second']}", number_text(best["rho"])
    title = f"{pair} are correlated{where} (ρ = {rho}, {p_text(p)})"
    return Panel(title, plot, caption=caption)


def component_shapes(result: Result[Tuning]) -> Panel | None:
    if "components" not in result.tables:
        return None
    shapes, count = result.tables["components"], result.facts["components"]
    if not count:
        return Panel("No component predicts held-out trials better than the mean curve does")
    plot = Plot(legend={"x": 1.02, "y": 1, "title": {"text": "Variance", "font": {"size": 12}}})
    shares = result.tables["component_errors"]["variance_share"].to_numpy()
    for number, colour in zip(range(1, min(count, _MOST_SHAPES) + 1), theme.PALETTE, strict=False):
        own = shapes[shapes["component"] == number]
        name = f"PC{number}: {shares[number] - shares[number - 1]:.0%}"
        plot.axes.line(own["stimulus"], own["loading"], name, colour)
    plot.axes.hline(0)
    stimulus_axis(plot.axes, result)
    plot.axes.y_axis("Loading")
    verb = "holds" if count == 1 else "hold"
    title = f"{counted(count, 'component')} {verb} {shares[count]:.1%} of the variance"
    caption = "The shapes in which units' curves differ most."
    if count > _MOST_SHAPES:
        caption += f" The first {_MOST_SHAPES} are drawn."
    return Panel(title, plot, caption=caption)


def component_errors(result: Result[Tuning]) -> Panel | None:
    if "component_errors" not in result.tables:
        return None
    table, plot = result.tables["component_errors"], Plot(1, 2, gaps=(0.13, 0))
    best = int(table["held_out_error"].argmin())
    plot.axes.line(table["components"], table["training_error"], "Trials used", theme.NEUTRAL, 1.5, "dash")
    # The noise of the held-out trials dwarfs the dip, which the second panel magnifies.
    for axes, rows in zip(plot.all_axes, (table, table[max(best - 2, 0) :]), strict=True):
        axes.line(
            rows["components"], rows["held_out_error"], "Held out", mode="lines+markers", marker={"size": 5}
        )
        axes.vline(result.facts["components"], "kept")
        axes.x_axis("Components", dtick=1 + len(rows) // 7)
    plot.axes.y_axis("Mean squared error (Hz²)", rangemode="tozero")
    title = f"Held-out error is least with {counted(best, 'component')}"
    return Panel(title, plot, caption="The minimum is magnified on the right. Click to keep that many.")


def synthetic_cells(result: Result[Tuning]) -> Panel | None:
    if "synthetic" not in result.tables:
        return None
    synthetic, table, stimuli = result.tables["synthetic"], result.table, np.array(result.facts["classes"])
    recorded_hz = result.tables["curves"]["rate_hz"].to_numpy().reshape(len(table), -1)
    curves_by_title = {"Recorded": (recorded_hz[table["tuned"]], table["group"][table["tuned"]].to_numpy())}
    for model, own in synthetic.groupby("model", sort=False):
        name = "Gaussian model" if model == "gaussian" else "PCA model"
        curves_by_title[name] = result.arrays["synthetic_hz"][own.index], own["group"].to_numpy()
    plot = Plot(
        1, len(curves_by_title), titles=list(curves_by_title), share_y=True, gaps=(0.03, 0), showlegend=False
    )
    groups, colours, means = synthetic["group"].unique(), group_colours(result), []
    for axes, (rates_hz, names) in zip(plot.all_axes, curves_by_title.values(), strict=True):
        means.append(pd.DataFrame(rates_hz).groupby(names).mean())
        for group in means[-1].index.intersection(groups):
            own = rates_hz[names == group]
            examples = own[:: math.ceil(len(own) * len(groups) / _EXAMPLE_CELLS)]
            # NaN between the curves lets one trace draw them all.
            x = np.tile(np.r_[stimuli, np.nan], len(examples))
            y = np.c_[examples, np.full(len(examples), np.nan)].ravel()
            axes.line(x, y, None, theme.faded(colours[group], 0.45), 1, hoverinfo="skip")
            axes.line(stimuli, means[-1].loc[group], group, colours[group], 3)
        stimulus_axis(axes, result)
        axes.y_axis("Rate (Hz)", rangemode="tozero")
    misses = [
        f"{rounded(float(np.sqrt(np.nanmean((mean - means[0]) ** 2))), 2)} Hz ({name})"
        for name, mean in zip(list(curves_by_title)[1:], means[1:], strict=True)
    ]
    caption = "Thin lines are single cells, and thick ones the mean of a group, in the colours above."
    title = f"Synthetic cells miss the recorded mean curve by {' and '.join(misses)}"
    return Panel(title, plot, caption=caption + trained_caption(result))
