"""The spread of decoding curves over a grid of settings, and which settings help."""

from functools import partial

import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.studies.reaction import Reaction
from ....analysis.text import counted
from ...plotting import theme
from ...plotting.movement import mark_reactions
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.scores import number_text
from ..population.decode import score_range


def curves(result: Result[Reaction]) -> Panel:
    table, facts, plot = result.table, result.facts, Plot(hovermode="x unified")
    axes, time_ms = plot.axes, table["stop_ms"]
    mode = "lines" if len(table) > 40 else "lines+markers"
    axes.band(time_ms, table["worst"], table["best"], colour=theme.NEUTRAL)
    axes.line(time_ms, table["best"], "best setting (optimistic)", theme.PALETTE[1], 1.5, "dot")
    axes.line(time_ms, table["mean"], "mean", theme.PALETTE[2], 1.5)
    axes.line(time_ms, table["worst"], "worst", theme.NEUTRAL, 1.5, "dot")
    axes.line(time_ms, table["score"], "chosen on training trials", theme.ACCENT, 3, mode=mode)
    axes.hline(facts["chance"], "chance")
    ends = [table["start_ms"].iloc[0], time_ms.iloc[-1]]
    mark_reactions(axes, facts.get("first_reactions_ms"), *ends)
    axes.time_axis(result, "Window's end", range=ends)
    axes.y_axis(facts["metric_title"], range=score_range(result, table[["worst", "best"]].to_numpy()))
    lead = number_text((table["best"] - table["score"]).mean(), 3)
    return Panel(
        result.findings["decodable"],
        plot,
        table,
        caption=f"The blue curve is the fair one. The best of "
        f"{counted(facts['settings'], 'setting')} is picked after seeing the test trials, "
        f"and leads it by {lead} on average. The title's test is of one linear decoder. "
        "Drag to look closer.",
        links=[("See a linear decoder over time", _timecourse_link(result.request))],
    )


def _timecourse_link(request: Reaction) -> Link:
    """A linear decoder, which is quick enough for every time point and for permutations."""
    own = ("where", "start_ms", "stop_ms", "window_ms", "history", "trial_number", "scale", "folds")
    fields = {name: value for name, value in request.parameters().items() if name in (*own, "split")}
    decoder = {
        "classifier": "ridge" if request.regress else "lda",
        "smoothing": "exponential",
        "smoothing_ms": 25,
    }
    return Link({**fields, **decoder, "step_ms": request.window_ms}, "timecourse")


def effects(result: Result[Reaction]) -> Panel:
    table = result.tables["effects"]
    if table.empty:
        return Panel("Waiting for a second setting to compare")
    number, time_points = (
        partial(number_text, digits=3),
        counted(result.facts["informative_windows"], "time point"),
    )
    shown = {
        "Choice": table["choice"],
        "Value": table["value"],
        "Mean score": table["mean"].map(number),
        "Gain": table["gain"].map(number),
        "Best score": table["best"].map(number),
        "Chosen in training": table["chosen"].map("{:.0%}".format),
    }
    return Panel(
        result.findings["best"],
        table=pd.DataFrame(shown),
        caption=f"Over the {time_points} where the mean curve is at least "
        "halfway from chance to its peak. Gain is a value's mean score, less the average of its choice.",
    )
