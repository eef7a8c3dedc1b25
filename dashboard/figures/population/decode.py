"""One decoding score, and the predictions behind it."""

import numpy as np
from numpy.typing import ArrayLike

from ....analysis.core.request import Request
from ....analysis.core.result import Result
from ....analysis.methods.population.decode import Decode
from ....analysis.methods.population.timecourse import Timecourse
from ....analysis.wording.columns import noun
from ...plotting import theme
from ...plotting.axes import Axes
from ...plotting.panel import Link, Panel
from ...plotting.plot import Plot
from ...plotting.predictions import confusion_panel, regression_panel


def score_range(result: Result, scores: np.ndarray) -> list[float]:
    """The limits of a score axis. It reaches at least 0.25 above chance, so that noise is not magnified."""
    chance = result.facts["chance"]
    low = min(np.nanmin(scores, initial=chance), chance - 0.05)
    high = max(np.nanmax(scores, initial=chance), result.facts.get("threshold") or chance, chance + 0.25)
    return [low - 0.03 * (high - low), high + 0.08 * (high - low)]


def mark_chance(axes: Axes, result: Result, ends: ArrayLike, name: str | None = "not significant") -> None:
    """Draw the chance level, and between `ends` a band from it up to the threshold of significance."""
    chance, threshold = result.facts["chance"], result.facts["threshold"]
    if threshold is not None:
        axes.band(ends, chance, threshold, name, theme.NEUTRAL)
    axes.hline(chance)
    # The left is free of data, since a curve starts at its first window's end.
    axes.note("chance", 0, chance, yref=axes.y, yanchor="bottom", font={"size": 11})


def mark_significant(axes: Axes, runs_ms: np.ndarray, step_ms: float, height: float) -> None:
    """Draw a bar over each run [run, first and last end], half a step wider so that one window shows."""
    if len(runs_ms):
        bars = np.c_[runs_ms + np.array([-step_ms, step_ms]) / 2, np.full(len(runs_ms), np.nan)].ravel()
        axes.line(
            bars, np.full(len(bars), height), "significant", theme.PALETTE[2], width=4, hoverinfo="skip"
        )


def untested_links(result: Result) -> list[tuple[str, Link]]:
    return [] if result.request.permutations else [("Test significance", Link({"permutations": 199}))]


def link_to(request_class: type[Request], result: Result, **changes: object) -> Link:
    """A link to the same decoding on the page of another analysis, which may have other defaults."""
    request, declared = result.request, request_class.model_fields
    usual = {name: declared[name].default for name in ("classifier", "kernel")}
    own = {name: getattr(request, name) for name in usual if getattr(request, name) != usual[name]}
    window = {"start_ms": request.start_ms, "stop_ms": request.stop_ms}
    return Link({**own, **window, **changes}, page=request_class.analysis)


def balance_links(result: Result) -> list[tuple[str, Link]]:
    other = result.facts["related_label"]
    link = Link({"balance_over": [*(result.request.balance_over or ()), other]})
    return [] if result.request.regresses else [(f"Balance over {noun(other)}", link)]


def beyond(result: Result) -> Panel | None:
    if "beyond" not in result.findings:
        return None
    table = result.tables.get("beyond")
    caption = f"Decoded and tested again within each value of {noun(result.facts['related_label'])}."
    return Panel(
        result.findings["beyond"],
        table=None if table is None else table.round(3),
        caption="" if table is None else caption,
        links=balance_links(result),
    )


def score(result: Result[Decode]) -> Panel:
    row, facts = result.table.iloc[0], result.facts
    nulls = {name: scores[np.isfinite(scores)] for name, scores in result.arrays.items()}
    low, high = score_range(result, np.concatenate([[row.score], *nulls.values()]))
    plot = Plot()
    axes, edges, tallest = plot.axes, np.linspace(low, high, 61), 1
    for (name, scores), colour in zip(nulls.items(), (theme.NEUTRAL, theme.PALETTE[1]), strict=False):
        counts = np.histogram(scores, edges)[0]
        first, last = np.flatnonzero(counts)[[0, -1]] if counts.any() else (0, 0)
        steps = np.repeat(edges[first : last + 2], 2), np.pad(np.repeat(counts[first : last + 1], 2), 1)
        axes.line(*steps, f"{name}s", colour, 1.5, fill="tozeroy", fillcolor=theme.faded(colour, 0.2))
        tallest = max(tallest, counts.max())
    axes.line([row.score] * 2, [0, tallest], width=3, hoverinfo="skip")
    axes.points([row.score], [tallest], marker={"size": 13, "opacity": 1}, hoverinfo="x")
    side = "right" if row.score > (low + high) / 2 else "left"
    axes.note(
        "real labels", row.score, tallest, xref=axes.x, yref=axes.y, xanchor=side, yanchor="bottom", yshift=6
    )
    axes.vline(row.chance, "chance", dash="dash")
    if facts["threshold"] is not None:
        axes.vline(facts["threshold"], "p = 0.05")
    axes.x_axis(facts["metric_title"], range=[low, high])
    axes.y_axis("Permutations", range=[0, 1.14 * tallest], visible=bool(nulls))
    caption = "The histogram is the scores of rearranged labels." if nulls else ""
    if len(nulls) > 1:
        caption = (
            "Histograms are the scores of labels rearranged in two ways that allow for drift. The "
            "larger p counts."
        )
    return Panel(
        result.finding,
        plot,
        result.table,
        caption=caption,
        links=[
            ("See it over time", link_to(Timecourse, result, start_ms=None, stop_ms=None)),
            *untested_links(result),
        ],
    )


def predictions(result: Result[Decode]) -> Panel:
    if "confusion" not in result.tables:
        table = result.tables["predictions"]
        return regression_panel(result, table)
    classes = len(result.facts["classes"])
    return confusion_panel(result, result.tables["confusion"]["trials"].to_numpy().reshape(classes, classes))
