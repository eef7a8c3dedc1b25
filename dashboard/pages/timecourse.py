from spikelens.analysis.methods.timecourse import TimecourseRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page, set_window
from spikelens.dashboard.figures import timecourse
from spikelens.dashboard.figures.panel import Link


def _show_window(result: Result[TimecourseRequest], click: Click) -> Link:
    return Link({"at_ms": click.x})


PAGE = Page(
    TimecourseRequest,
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
