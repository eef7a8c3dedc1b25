from spikelens.analysis.methods.grid import GridRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import grid
from spikelens.dashboard.figures.panel import Link


def _decode_cell(result: Result[GridRequest], click: Click) -> Link:
    C_values, gammas = (result.table[name].unique().tolist() for name in ("C", "gamma"))
    return grid.decode_link(result, C=C_values[round(click.x)], gamma=gammas[round(click.y)])


PAGE = Page(
    GridRequest,
    "C × gamma",
    "adjustments",
    "Decoding",
    80,
    [Card("map", grid.score_map, on_click=_decode_cell, height=420)],
)
