"""Fisher information, thresholds and Chernoff distances, group beside group."""

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.errors import InputError
from ....analysis.methods.tuning.information import Information
from ....analysis.methods.tuning.stimuli import to_axis
from ....analysis.text import counted
from ....analysis.wording.columns import axis_title, named
from ....analysis.wording.numbers import rounded
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from .stimulus import (
    at_stimulus,
    group_colours,
    group_plot,
    line_with_band,
    log_ticks,
    of_group,
    plot_per_group,
    step_text,
    step_unit,
    stimulus_axis,
    stimulus_scale,
    stimulus_text,
    trained_caption,
)

_THRESHOLD_RANGE = 30  # thresholds run to infinity where curves are flat, so the axis stops at this ratio


def _lines(result: Result[Information], table: pd.DataFrame, column: str) -> Plot:
    plot, colours = group_plot(result), group_colours(result)
    for group, rows in table.groupby("group", sort=False):
        line_with_band(plot.axes, rows["stimulus"], rows, column, group, colours[group])
    stimulus_axis(plot.axes, result)
    if result.facts["stimulus"] != result.request.trained:
        plot.axes.vline(result.facts["stimulus"], "chosen", dash="dash")
    return plot


def _per_square(result: Result[Information]) -> str:
    return f"1/{step_unit(result).replace('octaves', 'octave')}²"


def fisher(result: Result[Information]) -> Panel:
    request, table, ratios = result.request, result.table, result.tables["ratios"]
    plot = _lines(result, table, "information")
    plot.axes.y_axis(f"Fisher information ({_per_square(result)})", rangemode="tozero")
    if ratios.empty:
        best = table.loc[table["information"].idxmax()]
        title = f"Fisher information is highest near {named(request.label, rounded(best['stimulus']))}"
    elif (top := ratios.iloc[0])["low"] > 1:
        title = (
            f"At {at_stimulus(result)}, “{top['group']}” has {rounded(top['ratio'], 2)}× the information of "
            f"“{top['against']}” ({rounded(top['low'], 2)} to {rounded(top['high'], 2)})"
        )
    else:
        title = f"At {at_stimulus(result)}, no group has reliably the most information"
    caption = (
        "The higher it is, the finer the steps that the rates can tell, for "
        f"{counted(result.facts['matched_units'], 'independent Poisson cell')} like the tuned units. "
        "Bands are 95% bootstrap intervals. Click a curve to choose a stimulus."
    )
    kept = request.model_dump(
        mode="json", include={"by", "sessions", "axis", "trained", "stimulus", "model", "min_r2"}
    )
    return Panel(
        title, plot, caption=caption, links=[("Simulate observers", Link(kept, page="discrimination"))]
    )


def thresholds(result: Result[Information]) -> Panel:
    table, unit = result.table, step_unit(result)
    least = table["threshold_low"].min()
    if not np.isfinite(least):
        return Panel("The modelled curves are flat, so no step can be told")
    columns = {"threshold": "threshold", "threshold_low": "low", "threshold_high": "high"}
    shown = table[list(columns)].clip(upper=10 * _THRESHOLD_RANGE * least).rename(columns=columns)
    plot = _lines(result, shown.join(table[["group", "stimulus"]]), "threshold")
    ends = np.array([0.9 * least, min(1.1 * shown["high"].max(), _THRESHOLD_RANGE * least)])
    plot.axes.y_axis(f"Threshold ({unit})", range=np.log10(ends).tolist(), **log_ticks(*ends))
    plot.layout["showlegend"] = False
    best = result.tables["groups"].sort_values("threshold").iloc[0]
    step = step_text(result, best["threshold"])
    if len(result.facts["groups"]) > 1:
        step += " at best"
    title = f"At {at_stimulus(result)} the threshold is {step}{of_group(best['group'])}"
    return Panel(title, plot, caption="The least step that an ideal observer tells (d′ = 1).")


def linear_fisher(result: Result[Information]) -> Panel:
    table, colours = result.tables["linear_fisher"], group_colours(result)
    if table.empty:
        raise InputError(
            "Linear Fisher information needs more than 4 trials of two neighbouring stimuli together."
        )
    plot = _lines(result, table, "information")
    plot.layout["showlegend"] = False
    caption = "Between neighbouring stimuli, in units recorded together, tuned or not."
    if table["group"].nunique() == 1:
        plot.axes.line(
            table["stimulus"], table["naive"], "uncorrected", colours[table["group"].iloc[0]], 1, "dash"
        )
        caption += " The dashed line is uncorrected."
    plot.axes.hline(0)
    plot.axes.y_axis(f"Linear Fisher ({_per_square(result)})")
    best = table.loc[table["information"].idxmax()]
    share = 1 - table["information"].sum() / (table["naive"].sum() or 1)
    units = counted(best["units"], "unit")
    peak = stimulus_text(result, best["stimulus"], 3) + of_group(best["group"])
    title = f"Measured on trials, the information of {units} peaks near {peak}"
    if not (table["low"] > 0).any():
        title = f"Measured on trials, there is no reliable information in {units}"
    elif 0 < share < 1:
        caption += f" The bias correction removed {share:.0%}."
    return Panel(title, plot, caption=caption)


def _distances(result: Result[Information], column: str = "distance") -> dict[str, np.ndarray]:
    """Each group's symmetric matrix [stimulus, stimulus]."""
    size, matrices = len(result.facts["classes"]), {}
    for group, rows in result.tables["chernoff"].groupby("group", sort=False):
        upper = np.zeros((size, size))
        upper[np.triu_indices(size, 1)] = rows[column]
        matrices[group] = upper + upper.T
    return matrices


def chernoff_maps(result: Result[Information]) -> Panel:
    table, stimuli, matrices = result.tables["chernoff"], result.facts["classes"], _distances(result)
    plot, height = plot_per_group(list(matrices), 270, share_y=True)
    for index, (axes, matrix) in enumerate(zip(plot.all_axes, matrices.values(), strict=False)):
        axes.heatmap(
            matrix, stimuli, stimuli, "Chernoff distance", (0, table["distance"].max()), None, not index
        )
        stimulus_axis(axes, result)
        axes.y_axis(axis_title(result.request.label), **stimulus_scale(result))
    best = table.loc[table["distance"].idxmax()]
    pair = f"{stimulus_text(result, best['first'])} and {stimulus_text(result, best['second'])}"
    title = f"Stimuli {pair} are easiest to tell apart{of_group(best['group'])}"
    caption = "Brighter pairs are easier: an ideal observer's error is at most ½·exp(−distance)."
    caption += trained_caption(result)
    return Panel(title, plot, caption=caption, height=height)


def chernoff_profile(result: Result[Information]) -> Panel:
    stimuli, axis = np.array(result.facts["classes"]), result.request.axis
    row = int(np.abs(to_axis(stimuli, axis) - to_axis(result.facts["stimulus"], axis)).argmin())
    matrices = {column: _distances(result, column) for column in ("distance", "low", "high")}
    table = pd.concat(
        [
            pd.DataFrame(
                {"group": group, "stimulus": stimuli} | {key: of[group][row] for key, of in matrices.items()}
            )
            for group in matrices["distance"]
        ]
    )
    plot = _lines(result, table, "distance")
    plot.axes.y_axis("Chernoff distance", rangemode="tozero")
    neighbours = table[np.abs(table.index - row) == 1].groupby("group", as_index=False)["distance"].mean()
    best = neighbours.loc[neighbours["distance"].idxmax()]
    title = (
        f"The distance from {stimulus_text(result, stimuli[row])} to its neighbours is "
        f"{rounded(best['distance'], 2)}"
    )
    if len(neighbours) > 1:
        title += " at most"
    return Panel(
        title + of_group(best["group"]),
        plot,
        caption="The chosen stimulus's row of the maps above.",
    )
