"""Single units: which units respond."""

from ...analysis.core.result import Result
from ...analysis.methods.units.driven import Driven
from ..components.page import Card, Click, Entry, Page
from ..figures.units import driven
from ..plotting.panel import Link


def _open_psth(result: Result[Driven], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom}, page="psth")


DRIVEN = Page(
    Driven,
    "Responsive units",
    [
        Card("units", driven.units, on_click=_open_psth, width=6, height=420),
        Card("rates", driven.rates, width=6, height=420),
    ],
    questions=["Which units respond to the stimulus?", "Which units are excited, and which suppressed?"],
)

ENTRY = Entry("Single units", "bolt", [DRIVEN])
