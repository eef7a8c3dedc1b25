"""Held-out predictions against the truth: a confusion map, or a scatter for a regression."""

from typing import Any

import numpy as np
import pandas as pd

from ...analysis.core.result import Result
from ...analysis.stats.finding import Finding, described
from ...analysis.wording.columns import amount, axis_title, noun
from ...analysis.wording.numbers import rounded
from . import theme
from .axes import Axes, Items
from .fitting import plain
from .panel import Panel
from .plot import Plot


def short_bar(length_px: int) -> dict[str, Any]:
    """A colour bar of shares that does not outgrow a square map on a tall card."""
    return {"tickformat": ".0%", "lenmode": "pixels", "len": length_px}


def confusion_map(
    axes: Axes, counts: np.ndarray, classes: Items, most_written: int, **properties: Any
) -> np.ndarray:
    """Draw counts [true, predicted] as shares of each true class, on a square grid, and return the shares."""
    tested, written = counts.sum(axis=1, keepdims=True), len(counts) <= most_written
    shares = counts / np.where(tested > 0, tested, np.nan)
    names, gap = [plain(name) for name in classes], 1 if len(counts) <= 20 else 0
    look = {
        "colorscale": theme.SHARES,
        "limits": (0, 1 if written else np.nanmax(shares)),
        "colourbar": not written and short_bar(200),
        "xgap": gap,
        "ygap": gap,
        "texttemplate": "%{z:.0%}" if written else "",
        "hoverinfo": "text",
        "hovertext": [
            [f"{true} read as {read}: {count:.4g} trials" for read, count in zip(names, row, strict=True)]
            for true, row in zip(names, counts.tolist(), strict=True)
        ],
    }
    axes.heatmap(shares, title="Share of the true class", **{**look, **properties})
    if look["colourbar"]:  # the room that the bar and the names take, so that ticks are thinned for the rest
        axes.plot.layout["margin"] = {**axes.plot.layout["margin"], "l": 84, "r": 84}
    ends = [-0.5, len(names) - 0.5]
    axes.x_axis("", classes, range=ends, constrain="domain")
    axes.y_axis("", classes, range=ends[::-1], constrain="domain", scaleanchor=axes.x)
    return shares


def confusion_panel(result: Result, confusion: np.ndarray, when: str = "") -> Panel:
    """`confusion` is [true, predicted]; `when` is the window, for the title."""
    classes, plot = result.facts["classes"], Plot()
    shares = confusion_map(plot.axes, confusion, classes, 7)
    label = result.request.score_label or result.request.label
    plot.axes.x_axis(axis_title(result.request.label, "predicted"))
    plot.axes.y_axis(axis_title(label, "true"))
    low, high = (f"{extreme(np.diag(shares)):.0%}" for extreme in (np.nanmin, np.nanmax))
    rates = f"hit rates are {low} to {high}" if low != high else f"each hit rate is {low}"
    table = pd.MultiIndex.from_product([classes, classes], names=["true", "predicted"]).to_frame(index=False)
    table = table.assign(trials=confusion.ravel(), share=shares.ravel())
    caption = "A row is one class's held-out trials; the diagonal holds those read correctly."
    return Panel(_described(when, rates), plot, table, caption)


def regression_panel(result: Result, table: pd.DataFrame, when: str = "") -> Panel:
    """`table` has a row for each tested trial, with `true` and `predicted`."""
    plot, label = Plot(), result.request.label
    axes, true, predicted = plot.axes, table["true"].to_numpy(), table["predicted"].to_numpy()
    axes.line([true.min(), true.max()], [true.min(), true.max()], colour=theme.NEUTRAL, width=1, dash="dash")
    axes.points(true, predicted, marker={"size": 5, "opacity": 0.5})
    axes.x_axis(axis_title(label, "true"))
    axes.y_axis(axis_title(label, "predicted"))
    error = amount(label, rounded(float(np.median(np.abs(predicted - true)))))
    title = _described(when, f"predictions of {noun(label)} are typically off by {error}")
    return Panel(title, plot, table, "One point a held-out trial; the title gives the median error.")


def _described(when: str, text: str) -> Finding:
    return described(f"at {when}, {text}" if when else text)
