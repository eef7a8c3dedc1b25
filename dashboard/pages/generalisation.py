from itertools import permutations

from ...analysis.core.context import Context
from ...analysis.core.result import Result
from ...analysis.features.filters import distinct
from ...analysis.methods.population.generalisation import Generalisation
from ...analysis.text import as_text
from ..components.page import Card, Click, Page
from ..figures.population import generalisation
from ..plotting.panel import Link


def _show_row(result: Result[Generalisation], click: Click) -> Link:
    return Link({"at_ms": click.y})


def _transfers(request: Generalisation, context: Context) -> list[tuple[str, Link]]:
    """Between the values of each other label that has two or three."""
    trials, presets = context.session.trials, []
    for column in context.session.labels:
        if column != request.label and trials[column].nunique() in (2, 3):
            for train, test in permutations(distinct(trials[column]), 2):
                fields = {"train_where": {column: [train]}, "test_where": {column: [test]}}
                presets.append((f"{column}: {as_text(train)} → {as_text(test)}", Link(fields)))
    return presets


PAGE = Page(
    Generalisation,
    title="Generalisation",
    icon="grid-pattern",
    section="Decoding",
    order=20,
    cards=[
        Card("map", generalisation.map_panel, on_click=_show_row, width=7, height=340),
        Card("row", generalisation.row_panel, width=5, height=340),
    ],
    presets=_transfers,
)
