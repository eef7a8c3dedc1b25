from spikelens.analysis.methods.joint import Joint
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import joint as figures
from spikelens.dashboard.figures.panel import Link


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
