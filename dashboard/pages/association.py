from functools import partial

from ...analysis.core.result import Result
from ...analysis.methods.clusters.association import Association
from ..components.page import Card, Click, Page
from ..figures.clusters import association as figures
from ..plotting.panel import Link


def open_unit(result: Result[Association], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom}, "drift")


PAGE = Page(
    Association,
    "Drift test",
    "arrows-shuffle",
    "Activity",
    5,
    [
        Card("clusters", figures.slopes_by_cluster, on_click=open_unit, height=270),
        Card("rising", partial(figures.null_histogram, statistic="rising"), width=6, height=250),
        Card("slopes", partial(figures.null_histogram, statistic="slopes"), width=6, height=250),
    ],
)
