from ...analysis.core.result import Result
from ...analysis.methods.units.driven import Driven
from ..components.page import Card, Click, Page
from ..figures.units import driven
from ..plotting.panel import Link


def open_unit(result: Result[Driven], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom}, page="psth")


PAGE = Page(
    Driven,
    title="Driven units",
    icon="bolt",
    section="Activity",
    order=60,
    cards=[
        Card("units", driven.units, on_click=open_unit, width=6, height=420),
        Card("rates", driven.rates, width=6, height=420),
    ],
)
