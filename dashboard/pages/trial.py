from ...analysis.core.result import Result
from ...analysis.methods.activity.trial import Trial
from ..components.page import Card, Click, Page, set_window
from ..figures.activity import trial as figures
from ..plotting.panel import Link


def open_unit(result: Result[Trial], click: Click) -> Link:
    return Link({"unit": result.table["unit"].unique().tolist()[round(click.y)]}, "psth")


PAGE = Page(
    Trial,
    "Single trial",
    "barcode",
    "Activity",
    2,
    [
        Card("raster", figures.raster, on_range=set_window, height=340),
        Card("smoothed", figures.smoothed, on_click=open_unit, height=340),
    ],
)
