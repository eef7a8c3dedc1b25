from ...analysis.core.result import Result
from ...analysis.methods.activity.psth import Psth
from ...analysis.methods.activity.raster import Raster
from ..components.page import Card, Click, Page, set_window
from ..figures.activity import psth
from ..plotting.panel import Link


def open_unit(result: Result[Psth], click: Click) -> Link:
    units = result.facts["unit_order"]
    return Link({"unit": units[round(click.y) if len(units) > 1 else 0]})


def raster_request(result: Result[Psth]) -> Raster:
    return result.request.derive(Raster, units=[psth.chosen_unit(result)])


PAGE = Page(
    Psth,
    title="PSTH",
    icon="grid-dots",
    section="Activity",
    order=1,
    cards=[
        Card("heatmaps", psth.heatmaps, on_click=open_unit, on_range=set_window, height=280),
        Card("raster", psth.raster, request=raster_request, width=6, height=230),
        Card("rates", psth.unit_rates, on_range=set_window, width=6, height=230),
    ],
)
