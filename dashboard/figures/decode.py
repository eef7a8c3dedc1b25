"""One decoding score, and the predictions behind it."""

import numpy as np

from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text
from spikelens.dashboard.figures import theme
from spikelens.dashboard.figures.panel import Link, Panel, p_text, words
from spikelens.dashboard.figures.plot import Plot, plain

BAND = "within chance (p > 0.05)"


def score_range(result: Result, scores: np.ndarray) -> list[float]:
    """From a little under chance to at least a good way above it, so that noise looks like noise."""
    chance = result.facts["chance"]
    low = min(np.nanmin(scores, initial=chance), chance - 0.05)
    high = max(np.nanmax(scores, initial=chance), result.facts.get("threshold") or chance, chance + 0.25)
    return [low - 0.03 * (high - low), high + 0.06 * (high - low)]


def untested_links(result: Result) -> list[tuple[str, Link]]:
    return [] if result.request.permutations else [("Test significance", Link({"permutations": 199}))]


def score(result: Result[DecodeRequest]) -> Panel:
    row, facts, label = result.table.iloc[0], result.facts, words(str(result.request.label))
    plot = Plot(bargap=0.45)
    axes = plot.axes
    axes.bars([row.score - row.chance], [0], base=row.chance, orientation="h", hoverinfo="skip")
    if facts["threshold"] is not None:
        axes.shade(row.chance, facts["threshold"])
        axes.vline(facts["threshold"], "p = 0.05")
    axes.vline(row.chance, dash="dash")
    axes.note("chance", row.chance, 1, xref=axes.x, xanchor="right", font={"size": 11})
    low, high = score_range(result, np.array([row.score]))
    axes.x_axis(facts["metric_title"], range=[low, max(high, 1)])
    axes.y_axis(visible=False, range=[-0.6, 0.9])
    span, value = f"from {row.start_ms:g} to {row.stop_ms:g} ms", f"{row.score:.2f} against {row.chance:.2f}"
    if np.isnan(row.p):
        title = f"{label} {span} scores {value} by chance"
    else:
        verdict = "is decodable" if row.p <= ALPHA else "is not decodable"
        title = f"{label} {verdict} {span}: {value} by chance, {p_text(row.p)}"
    return Panel(title, plot, links=[("See it over time", Link(page="timecourse")), *untested_links(result)])


def predictions(result: Result[DecodeRequest]) -> Panel:
    if "confusion" not in result.tables:
        table = result.tables["predictions"]
        return regression_panel(result, table["true"].to_numpy(), table["predicted"].to_numpy())
    classes = len(result.facts["classes"])
    return confusion_panel(result, result.tables["confusion"]["trials"].to_numpy().reshape(classes, classes))


def confusion_panel(result: Result, confusion: np.ndarray, when: str = "") -> Panel:
    """`confusion` is [true, predicted]; `when` ends the title."""
    classes, tested = result.facts["classes"], confusion.sum(axis=1, keepdims=True)
    shares = np.divide(confusion, tested, out=np.full(confusion.shape, np.nan), where=tested > 0)
    hover = [
        [plain(f"{as_text(true)} read as {as_text(read)}: {count:.4g} trials") for read, count in pairs]
        for true, pairs in zip(classes, (zip(classes, row, strict=True) for row in confusion), strict=True)
    ]
    plot = Plot()
    axes = plot.axes
    axes.heatmap(
        shares,
        title="Share of the true class",
        limits=(0, 1 if len(classes) <= 8 else np.nanmax(shares)),
        hovertext=hover,
        hoverinfo="text",
        xgap=1,
        ygap=1,
        **({"texttemplate": "%{z:.0%}"} if len(classes) <= 8 else {}),
    )
    label = result.request.score_label or result.request.label
    axes.x_axis(f"Predicted {result.request.label}", classes, constrain="domain")
    axes.y_axis(f"True {label}", classes, autorange="reversed", scaleanchor=axes.x, constrain="domain")
    hits = np.diag(shares)
    best, worst = np.nanargmax(hits), np.nanargmin(hits)
    title = f"Every class is read correctly on {hits[best]:.0%} of its trials{when}"
    if f"{hits[best]:.0%}" != f"{hits[worst]:.0%}":
        title = (
            f"Hits range from {hits[worst]:.0%} for {as_text(classes[worst])} "
            f"to {hits[best]:.0%} for {as_text(classes[best])}{when}"
        )
    return Panel(title, plot, caption="Each row shows how the held-out trials of one class were read.")


def regression_panel(result: Result, true: np.ndarray, predicted: np.ndarray, when: str = "") -> Panel:
    plot, label = Plot(), result.request.label
    axes = plot.axes
    axes.line([true.min(), true.max()], [true.min(), true.max()], colour=theme.NEUTRAL, width=1, dash="dash")
    axes.points(true, predicted, marker={"size": 5, "opacity": 0.5})
    axes.x_axis(f"True {label}")
    axes.y_axis(f"Predicted {label}")
    title = f"Predictions of {label} are typically off by {np.median(np.abs(predicted - true)):.3g}{when}"
    return Panel(title, plot, caption="One point a held-out trial; the title gives the median error.")
