from ...analysis.core.result import Result
from ...analysis.methods.scalespace.joint import Joint
from ...analysis.text import as_text
from ..components.page import Card, Click, Page
from ..figures.scalespace import joint as figures
from ..plotting.panel import Link


def _show_unit(result: Result[Joint], click: Click) -> Link:
    return Link({"unit": as_text(result.table["unit"].iloc[round(click.x)])})


PAGE = Page(
    Joint,
    title="Joint maps",
    icon="layers-union",
    section="Decoding",
    order=32,
    cards=[
        Card("map", figures.joint_map, width=6, height=250),
        Card("added", figures.added_unit, width=6, height=250),
        Card("gains", figures.gains, on_click=_show_unit, height=340),
    ],
)
