from spikelens.analysis.methods.driven import DrivenRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import driven
from spikelens.dashboard.figures.panel import Link


def open_unit(result: Result[DrivenRequest], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom}, page="psth")


PAGE = Page(
    DrivenRequest,
    title="Driven units",
    icon="bolt",
    section="Activity",
    order=60,
    cards=[
        Card("units", driven.units, on_click=open_unit, width=6, height=420),
        Card("rates", driven.rates, width=6, height=420),
    ],
)
