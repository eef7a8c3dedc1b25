from spikelens.analysis.methods.timecourse import TimecourseRequest
from spikelens.dashboard.components.page import Card, Page, set_window
from spikelens.dashboard.figures import timecourse
from spikelens.dashboard.figures.panel import Link

PAGE = Page(
    TimecourseRequest,
    "Time course",
    "timeline",
    "Decoding",
    10,
    [
        Card(
            "curve",
            timecourse.curve,
            on_click=lambda result, click: Link({"at_ms": click.x}),
            on_range=set_window,
        ),
        Card("predictions", timecourse.predictions),
    ],
)
