from ...analysis.core.result import Result
from ...analysis.methods.population.timecourse import Timecourse
from ..components.page import Card, Click, Page, set_window
from ..figures.population import timecourse
from ..plotting.panel import Link


def _show_window(result: Result[Timecourse], click: Click) -> Link:
    return Link({"at_ms": click.x})


PAGE = Page(
    Timecourse,
    "Time course",
    "timeline",
    "Decoding",
    10,
    [
        Card("curve", timecourse.curve, on_click=_show_window, on_range=set_window),
        Card(
            "hits",
            timecourse.hit_rates,
            on_click=_show_window,
            when=lambda request: not request.regresses,
            width=7,
        ),
        Card("confusion", timecourse.predictions, when=lambda request: not request.regresses, width=5),
        Card("predictions", timecourse.predictions, when=lambda request: request.regresses),
    ],
)
