"""One decoding score, and the predictions behind it."""

import numpy as np
from numpy.typing import ArrayLike

from ....analysis.core.fields.folds import FOLDS
from ....analysis.core.request import Request
from ....analysis.core.result import Result
from ....analysis.methods.population.decode import Decode
from ....analysis.methods.population.timecourse import Timecourse
from ....analysis.stats.permutation import ALPHA
from ....analysis.wording.columns import span_text, subject
from ....analysis.wording.numbers import p_text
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


def untested_links(result: Result) -> list[tuple[str, Link]]:
    return [] if result.request.permutations else [("Test significance", Link({"permutations": 199}))]


def link_to(request_class: type[Request], result: Result, **changes: object) -> Link:
    """A link to the same decoding on the page of another analysis."""
    fields = result.request.recast(request_class, permutations=None).parameters()
    # Defaults stay out of the address, where they would count as chosen.
    usual = {"folds": FOLDS, "repeats": 1} if not fields.get("pseudo_trials") else {}
    fields = {name: value for name, value in fields.items() if value != usual.get(name)}
    return Link({**fields, **changes}, page=request_class.analysis)


def score(result: Result[Decode]) -> Panel:
    row, facts, label = result.table.iloc[0], result.facts, subject(result.request.label)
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
    span, value = f"at {span_text(row.start_ms, row.stop_ms)}", f"{row.score:.2f}"
    if np.isnan(row.p):
        title = f"{label} decoding scores {value} {span}; chance is {row.chance:.2f}"
    else:
        verdict = "is decodable" if row.p <= ALPHA else "is not decodable"
        title = f"{label} {verdict} {span}: {value} ({p_text(row.p)})"
    caption = "The histogram is the scores of rearranged labels." if nulls else ""
    if len(nulls) > 1:
        caption = (
            "Histograms are the scores of labels rearranged in two ways that allow for drift. The "
            "larger p counts."
        )
    return Panel(
        title,
        plot,
        caption=caption,
        links=[
            ("See it over time", link_to(Timecourse, result, start_ms=None, stop_ms=None)),
            *untested_links(result),
        ],
    )


def predictions(result: Result[Decode]) -> Panel:
    if "confusion" not in result.tables:
        table = result.tables["predictions"]
        return regression_panel(result, table["true"].to_numpy(), table["predicted"].to_numpy())
    classes = len(result.facts["classes"])
    return confusion_panel(result, result.tables["confusion"]["trials"].to_numpy().reshape(classes, classes))
