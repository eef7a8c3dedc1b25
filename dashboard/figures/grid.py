"""The map of scores over C and gamma."""

import numpy as np

from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.methods.grid import GridRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.figures import maps
from spikelens.dashboard.figures.columns import subject
from spikelens.dashboard.figures.decode import link_to
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.figures.plot import Plot


def _name(value: float) -> str:
    """Powers of two as such, since grids are made of them."""
    power = np.log2(value)
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"2{raised}" if power.is_integer() else f"{value:g}"


def score_map(result: Result[GridRequest]) -> Panel:
    table, chance = result.table, result.facts["chance"]
    scores = table.pivot(index="gamma", columns="C", values="score")
    best = table.loc[table["score"].idxmax()]
    plot = Plot()
    axes = plot.axes
    axes.heatmap(
        scores,
        title=result.facts["metric_title"],
        hovertext=[[f"C {C:g}, gamma {gamma:g}" for C in scores.columns] for gamma in scores.index],
        hoverinfo="text+z",
        xgap=1,
        ygap=1,
        texttemplate="%{z:.2f}" if max(scores.shape) <= 12 else "",
        **maps.colours_about(chance, scores),
    )
    x, y = scores.columns.get_loc(best.C), scores.index.get_loc(best.gamma)
    maps.frame(axes, x, y)
    axes.x_axis("C: the cost of a training error", [_name(value) for value in scores.columns])
    axes.y_axis("Gamma: larger is a narrower kernel", [_name(value) for value in scores.index])
    title = (
        f"{subject(result.request.label)} decoding peaks at {best.score:.2f} with C = {_name(best.C)} and "
        f"gamma = {_name(best.gamma)}"
    )
    if any(size > 2 and place in (0, size - 1) for place, size in zip((y, x), scores.shape, strict=True)):
        title += ", on the grid's edge"
    return Panel(
        "Scores of the folds fitted so far…" if result.partial else title,
        plot,
        caption=f"White is chance ({chance:.2g}). Click a cell to decode with that pair.",
        links=[("Get an unbiased score by nested selection", link_to(DecodeRequest, result, tune=True))],
    )
