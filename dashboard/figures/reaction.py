"""The spread of decoding curves over a grid of settings, and which settings help."""

import pandas as pd

from spikelens.analysis.methods.reaction import Reaction
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import counted
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import subject
from spikelens.dashboard.figures.decode import score_range
from spikelens.dashboard.figures.panel import Link, Panel
from spikelens.dashboard.figures.plot import Plot
from spikelens.dashboard.figures.scores import number_text


def curves(result: Result[Reaction]) -> Panel:
    table, facts, plot = result.table, result.facts, Plot(hovermode="x unified")
    axes, time_ms = plot.axes, table["stop_ms"]
    mode = "lines" if len(table) > 40 else "lines+markers"
    axes.band(time_ms, table["worst"], table["best"], colour=theme.NEUTRAL)
    axes.line(time_ms, table["best"], "Best (optimistic)", theme.PALETTE[1], 1.5, "dot")
    axes.line(time_ms, table["mean"], "Mean", theme.PALETTE[2], 1.5)
    axes.line(time_ms, table["worst"], "Worst", theme.NEUTRAL, 1.5, "dot")
    axes.line(time_ms, table["score"], "Nested selection", theme.ACCENT, 3, mode=mode)
    axes.hline(facts["chance"], "chance")
    axes.time_axis(result, "End of the window")
    axes.y_axis(facts["metric_title"], range=score_range(result, table[["worst", "best"]].to_numpy()))
    peak = table.loc[table["score"].idxmax()]
    lead = (table["best"] - table["score"]).mean()
    done = f" ({facts['settings']} of {facts['grid_size']} settings so far)" if result.partial else ""
    label = subject(result.request.label)
    return Panel(
        f"{label} decoding peaks at {peak['score']:.2f} at {peak['stop_ms']:g} ms{done}",
        plot,
        caption=f"The best of {counted(facts['settings'], 'setting')} is picked after seeing the test "
        f"trials: on average it differs from the nested curve by {lead:+.3f}. Drag to look closer.",
        links=[("Test significance with one decoder", timecourse_link(result.request))],
    )


def timecourse_link(request: Reaction) -> Link:
    """A linear decoder, which is quick enough for every time point and for permutations."""
    shared = (
        "label",
        "split",
        "where",
        "start_ms",
        "stop_ms",
        "window_ms",
        "history",
        "trial_number",
        "scale",
    )
    fields = {name: value for name, value in request.parameters().items() if name in shared}
    decoder = {
        "classifier": "ridge" if request.regress else "lda",
        "smoothing": "exponential",
        "smoothing_ms": 25,
    }
    return Link({**fields, **decoder, "step_ms": request.window_ms}, "timecourse")


def _three_places(value: float) -> str:
    return number_text(value, 3)


def effects(result: Result[Reaction]) -> Panel:
    table = result.tables["effects"]
    if table.empty:
        return Panel("Waiting for a second setting to compare")
    winners = table.loc[table.groupby("choice", sort=False)["best"].idxmax()].set_index("choice")["value"]
    named = [
        f"{choice.lower()}: {winners[choice]}" for choice in ("Smoothing", "Decoder") if choice in winners
    ]
    shown = {
        "Choice": table["choice"],
        "Value": table["value"],
        "Mean score": table["mean"].map(_three_places),
        "Gain": table["gain"].map(_three_places),
        "Best score": table["best"].map(_three_places),
        "Nested picks (%)": (100 * table["chosen"]).round(),
    }
    return Panel(
        f"Best {'; best '.join(named)}" if named else "Which settings help",
        table=pd.DataFrame(shown),
        caption=f"Over the {counted(result.facts['telling'], 'time point')} where the mean curve is at least "
        "halfway from chance to its peak. Gain is a value's mean score, less the average of its choice.",
    )
