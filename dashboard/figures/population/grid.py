"""The map of scores over C and gamma."""

from typing import Any

import numpy as np
import pandas as pd

from ....analysis.core.result import Result
from ....analysis.methods.population.decode import Decode
from ....analysis.methods.population.grid import SvmGrid
from ...plotting import maps
from ...plotting.axes import Axes
from ...plotting.panel import Panel
from ...plotting.plot import Plot
from .decode import link_to


def _value_text(value: float) -> str:
    """Grids are made of powers of two, whose small ones read best as fractions."""
    return f"1/{1 / value:,.0f}" if value < 1 and np.log2(value).is_integer() else f"{value:,g}"


def pair_text(pair: pd.Series) -> str:
    return f"C = {_value_text(pair['C'])} and gamma = {_value_text(pair['gamma'])}"


def draw_grid(axes: Axes, pairs: pd.DataFrame, chosen: pd.Series, **properties: Any) -> bool:
    """Draw the `score` of `pairs` by `C` and `gamma`, and frame `chosen`. True if that is on the edge."""
    scores = pairs.pivot(index="gamma", columns="C", values="score")
    shows_numbers = max(len(scores), len(scores.columns) * axes.plot.columns) <= 12
    axes.heatmap(scores, xgap=1, ygap=1, texttemplate="%{z:.2f}" if shows_numbers else "", **properties)
    x, y = scores.columns.get_loc(chosen["C"]), scores.index.get_loc(chosen["gamma"])
    maps.frame(axes, x, y)
    axes.x_axis("C: the cost of an error", list(map(_value_text, scores.columns)))
    axes.y_axis("Gamma: the kernel's sharpness", list(map(_value_text, scores.index)))
    return any(size > 2 and place in (0, size - 1) for place, size in zip((y, x), scores.shape, strict=True))


def score_map(result: Result[SvmGrid]) -> Panel:
    table, chance, plot = result.table, result.facts["chance"], Plot()
    best, colours = maps.highest_scoring(table), maps.colours_about(chance, table["score"])
    on_edge = draw_grid(plot.axes, table, best, title=result.facts["metric_title"], **colours)
    framed = f"Framed: the highest score, at {pair_text(best)}{', on the edge' if on_edge else ''}."
    return Panel(
        result.finding,
        plot,
        table,
        caption=f"{framed} White is chance ({chance:.2g}). Click a square to decode with that pair.",
        links=[("Get an unbiased score by nested selection", link_to(Decode, result, tune=True))],
    )
