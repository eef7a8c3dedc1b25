from ...analysis.core.result import Result
from ...analysis.methods.scalespace.signatures import Signatures
from ...analysis.text import as_text
from ..components.page import Card, Click, Page
from ..figures.scalespace import signatures as figures
from ..plotting.panel import Link


def _list_units(result: Result[Signatures], click: Click) -> Link:
    return Link({"combination": click.custom, "unit": None})


def _open_unit(result: Result[Signatures], click: Click) -> Link:
    return Link({"unit": as_text(figures.listed_units(result)["unit"].iloc[click.custom])})


PAGE = Page(
    Signatures,
    title="Signatures",
    icon="fingerprint",
    section="Decoding",
    order=31,
    cards=[
        Card("unit", figures.unit_maps, height=250),
        Card("combinations", figures.combinations, on_click=_list_units, width=6, height=260),
        Card("units", figures.unit_list, on_click=_open_unit, width=6, height=260),
        Card("latencies", figures.latencies, height=250),
    ],
)
