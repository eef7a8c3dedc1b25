from spikelens.analysis.methods.information import Information
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import information
from spikelens.dashboard.figures.panel import Link
from spikelens.dashboard.figures.stimulus import clicked_stimulus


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
