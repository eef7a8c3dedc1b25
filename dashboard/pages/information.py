from ...analysis.core.result import Result
from ...analysis.methods.tuning.information import Information
from ..components.page import Card, Click, Page
from ..figures.tuning import information
from ..figures.tuning.stimulus import clicked_stimulus
from ..plotting.panel import Link


def _compare_at(result: Result[Information], click: Click) -> Link:
    return Link({"stimulus": clicked_stimulus(result, click.x)})


PAGE = Page(
    Information,
    title="Information",
    icon="chart-histogram",
    section="Coding",
    order=5,
    cards=[
        Card("fisher", information.fisher, on_click=_compare_at, height=280),
        Card("threshold", information.thresholds, on_click=_compare_at, width=6, height=250),
        Card("linear", information.linear_fisher, width=6, height=250),
        Card("chernoff", information.chernoff_maps, on_click=_compare_at, height=270),
        Card("distances", information.chernoff_profile, height=250),
    ],
)
