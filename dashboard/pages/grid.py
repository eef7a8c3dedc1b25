from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.methods.grid import GridRequest, powers_of_two
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import grid
from spikelens.dashboard.figures.decode import link_to
from spikelens.dashboard.figures.panel import Link

_WIDE = Link({"C_values": powers_of_two(-5, 15), "gamma_values": powers_of_two(-15, 5)})


def _decode_cell(result: Result[GridRequest], click: Click) -> Link:
    C_values, gammas = (result.table[name].unique().tolist() for name in ("C", "gamma"))
    return link_to(DecodeRequest, result, C=C_values[round(click.x)], gamma=gammas[round(click.y)])


PAGE = Page(
    GridRequest,
    "C × gamma",
    "adjustments",
    "Decoding",
    80,
    [Card("map", grid.score_map, on_click=_decode_cell, height=420)],
    presets=lambda request, context: [("Wide grid, 11 × 11", _WIDE)],
)
