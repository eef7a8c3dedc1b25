"""One decoding score, and the predictions behind it."""

import numpy as np

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.methods.timecourse import TimecourseRequest
from spikelens.analysis.requests.base import Request
from spikelens.analysis.requests.result import Result
from spikelens.analysis.requests.scoring import FOLDS
from spikelens.analysis.text import as_text
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.columns import amount, axis_title, noun, subject
from spikelens.dashboard.figures.marks import confusion_map
from spikelens.dashboard.figures.panel import Link, Panel, p_text, rounded
from spikelens.dashboard.figures.plot import Plot, plain


def score_range(result: Result, scores: np.ndarray) -> list[float]:
    """From a little under chance to at least a good way above it, so that noise looks like noise."""
    chance = result.facts["chance"]
    low = min(np.nanmin(scores, initial=chance), chance - 0.05)
    high = max(np.nanmax(scores, initial=chance), result.facts.get("threshold") or chance, chance + 0.25)
    return [low - 0.03 * (high - low), high + 0.08 * (high - low)]


def untested_links(result: Result) -> list[tuple[str, Link]]:
    return [] if result.request.permutations else [("Test significance", Link({"permutations": 199}))]


def link_to(kind: type[Request], result: Result, **changes: object) -> Link:
    """To the same decoding on another page."""
    fields = result.request.derive(kind, permutations=None).parameters()
    # Defaults stay out of the address, where they would count as chosen.
    usual = {"folds": FOLDS, "repeats": 1} if not result.request.pseudo_trials else {}
    fields = {name: value for name, value in fields.items() if value != usual.get(name)}
    return Link({**fields, **changes}, page=kind.analysis)


def score(result: Result[DecodeRequest]) -> Panel:
    row, facts, label = result.table.iloc[0], result.facts, subject(result.request.label)
    nulls = {kind: scores[np.isfinite(scores)] for kind, scores in result.arrays.items()}
    low, high = score_range(result, np.concatenate([[row.score], *nulls.values()]))
    plot = Plot(barmode="overlay", bargap=0)
    axes, edges, tallest = plot.axes, np.linspace(low, high, 61), 1
    for (kind, scores), colour in zip(nulls.items(), (theme.NEUTRAL, theme.PALETTE[1]), strict=False):
        counts = np.histogram(scores, edges)[0]
        axes.bars((edges[1:] + edges[:-1]) / 2, counts, f"{kind}s", colour, opacity=0.6)
        tallest = max(tallest, counts.max())
    axes.line([row.score] * 2, [0, tallest], width=3)
    axes.points([row.score], [tallest], "real labels", marker={"size": 13, "opacity": 1}, hoverinfo="x")
    axes.vline(row.chance, dash="dash")
    axes.note("chance", row.chance, 1, xref=axes.x, xanchor="right", font={"size": 11})
    if facts["threshold"] is not None:
        axes.vline(facts["threshold"], "p = 0.05")
    axes.x_axis(facts["metric_title"], range=[low, high])
    axes.y_axis("Permutations", range=[0, 1.15 * tallest], visible=bool(nulls))
    span, value = (
        f"in the window {row.start_ms:g} to {row.stop_ms:g} ms",
        f"{row.score:.2f} (chance {row.chance:.2f})",
    )
    if np.isnan(row.p):
        title = f"{label} {span} scores {value}"
    else:
        verdict = "is decodable" if row.p <= ALPHA else "is not decodable"
        title = f"{label} {verdict} {span}: {value}, {p_text(row.p)}"
    return Panel(
        title,
        plot,
        caption="The bars are the scores that rearranged labels reach." * bool(nulls),
        links=[
            ("See it over time", link_to(TimecourseRequest, result, start_ms=None, stop_ms=None)),
            *untested_links(result),
        ],
    )


def predictions(result: Result[DecodeRequest]) -> Panel:
    if "confusion" not in result.tables:
        table = result.tables["predictions"]
        return regression_panel(result, table["true"].to_numpy(), table["predicted"].to_numpy())
    classes = len(result.facts["classes"])
    return confusion_panel(result, result.tables["confusion"]["trials"].to_numpy().reshape(classes, classes))


def confusion_panel(result: Result, confusion: np.ndarray, when: str = "") -> Panel:
    """`confusion` is [true, predicted]; `when` ends the title."""
    classes = result.facts["classes"]
    hover = [
        [plain(f"{as_text(true)} read as {as_text(read)}: {count:.4g} trials") for read, count in pairs]
        for true, pairs in zip(classes, (zip(classes, row, strict=True) for row in confusion), strict=True)
    ]
    plot = Plot()
    axes = plot.axes
    shares = confusion_map(axes, confusion, 7, hovertext=hover, hoverinfo="text")
    label = result.request.score_label or result.request.label
    axes.x_axis(axis_title(result.request.label, "predicted"), classes)
    axes.y_axis(axis_title(label, "true"), classes, autorange="reversed")
    hits = np.diag(shares)
    best, worst = np.nanargmax(hits), np.nanargmin(hits)
    title = f"{hits[best]:.0%} of each class is read correctly{when}"
    if f"{hits[best]:.0%}" != f"{hits[worst]:.0%}":
        title = (
            f"Hits{when} run from {hits[worst]:.0%} ({amount(label, classes[worst])}) "
            f"to {hits[best]:.0%} ({amount(label, classes[best])})"
        )
    return Panel(title, plot, caption="Each row is one class's held-out trials.")


def regression_panel(result: Result, true: np.ndarray, predicted: np.ndarray, when: str = "") -> Panel:
    plot, label = Plot(), result.request.label
    axes = plot.axes
    axes.line([true.min(), true.max()], [true.min(), true.max()], colour=theme.NEUTRAL, width=1, dash="dash")
    axes.points(true, predicted, marker={"size": 5, "opacity": 0.5})
    axes.x_axis(axis_title(label, "true"))
    axes.y_axis(axis_title(label, "predicted"))
    error = amount(label, rounded(float(np.median(np.abs(predicted - true)))))
    title = f"Predictions of {noun(label)}{when} are typically off by {error}"
    return Panel(title, plot, caption="One point a held-out trial; the title gives the median error.")
