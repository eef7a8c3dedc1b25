from ...analysis.core.result import Result
from ...analysis.methods.population.decode import Decode
from ...analysis.methods.population.grid import SvmGrid, powers_of_two
from ..components.page import Card, Click, Page
from ..figures.population import grid
from ..figures.population.decode import link_to
from ..plotting.panel import Link

_WIDE = Link({"C_values": powers_of_two(-5, 15), "gamma_values": powers_of_two(-15, 5)})


def _decode_cell(result: Result[SvmGrid], click: Click) -> Link:
    C_values, gammas = (result.table[name].unique().tolist() for name in ("C", "gamma"))
    return link_to(Decode, result, C=C_values[round(click.x)], gamma=gammas[round(click.y)])


PAGE = Page(
    SvmGrid,
    "C × gamma",
    "adjustments",
    "Decoding",
    80,
    [Card("map", grid.score_map, on_click=_decode_cell, height=420)],
    presets=lambda request, context: [("Wide grid, 11 × 11", _WIDE)],
)
