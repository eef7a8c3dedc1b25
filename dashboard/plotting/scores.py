"""What figures of scores over sessions share: their words, lines with intervals, and chance."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.core.result import Result
from ...analysis.wording.numbers import p_text
from . import theme
from .axes import Axes
from .plot import Plot

_LEGEND_LINE = 60  # characters of names that fit above a wide plot


def score_title(result: Result[Any]) -> str:
    """Scores with different chance levels are drawn from chance, 0, to no error, 1."""
    title = str(result.facts.get("metric_title", "Score"))
    return title if "chance" in result.facts else f"{title} above chance (0 to 1)"


def chance_level(result: Result[Any]) -> float:
    return float(result.facts.get("chance", 0))


def as_drawn(result: Result[Any], table: pd.DataFrame) -> pd.DataFrame:
    """The table with `score`, and any `low` and `high`, on the scale that `score_title` names."""
    if "chance" in result.facts:
        return table
    columns = {"score": "above_chance", "low": "above_low", "high": "above_high"}
    return table.assign(**{name: table.get(above, np.nan) for name, above in columns.items()})


def score_axis(axes: Axes, result: Result[Any]) -> None:
    """Label the score's axis, and extend it well above chance so that noise is not magnified."""
    chance = chance_level(result)
    axes.y_axis(score_title(result))
    axes.y_axis(autorangeoptions={"include": [chance - 0.02, chance + 0.15]})
    axes.hline(chance, "chance" if axes is axes.plot.axes else "")


def fit_legend(plot: Plot) -> None:
    """Move a legend that would wrap from above the plot to its side."""
    if sum(len(trace["name"]) for trace in plot.traces if trace["showlegend"]) > _LEGEND_LINE:
        plot.layout["legend"] = {"x": 1.01, "xanchor": "left", "y": 1, "yanchor": "top", "tracegroupgap": 2}


def own_trials(result: Result[Any], table: pd.DataFrame, row: pd.Series) -> dict[str, Any]:
    """The field that keeps a row's block, where `table` has its session in several contexts."""
    if table["context"][table["session"] == row["session"]].nunique() == 1:
        return {}
    return {"where": {**(result.request.where or {}), "context": [row["context"]]}}


def bar_range(count: int) -> list[float]:
    """Of an axis of categories, with room at the sides that keeps one or two bars slim."""
    margin = max(0.5, (6 - count) / 2)
    return [-margin, count - 1 + margin]


def palette(names: Iterable[Any]) -> dict[Any, str]:
    names = list(dict.fromkeys(names))
    return dict(zip(names, theme.colours(names), strict=True))


def dashes(names: Sequence[Any]) -> dict[Any, str]:
    return dict(zip(dict.fromkeys(names), cycle(("solid", "dash", "dot", "dashdot", "longdash"))))


def by_two_keys(groups: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """A colour for each value of the first session key, and a dash for each of the second."""
    firsts, seconds = zip(*(group.rsplit(", ", 1) for group in groups), strict=True)
    colours, styles = palette(firsts), dashes(seconds)
    return (
        {group: colours[first] for group, first in zip(groups, firsts, strict=True)},
        {group: styles[second] for group, second in zip(groups, seconds, strict=True)},
    )


def mean_line(
    axes: Axes, x: Any, means: pd.DataFrame, name: object, colour: str, dash: str = "solid", **properties: Any
) -> None:
    """`means` has `score`, `low` and `high`. Each point carries its row of the table, for a click."""
    known = means["low"].notna().to_numpy()
    if known.sum() > 1:
        axes.band(np.asarray(x)[known], means["low"][known], means["high"][known], colour=colour)
    style = {"mode": "lines+markers", "marker": {"size": 7}, "customdata": means.index.tolist()}
    axes.line(x, means["score"], name, colour, dash=dash, **style, **properties)


def number_text(value: float, digits: int = 2) -> str:
    return "" if np.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def p_in_table(p: float) -> str:
    return "" if np.isnan(p) else p_text(p).lstrip("p=\N{NO-BREAK SPACE}")
