from spikelens.analysis.methods.trial import Trial
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page, set_window
from spikelens.dashboard.figures import trial as figures
from spikelens.dashboard.figures.panel import Link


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
