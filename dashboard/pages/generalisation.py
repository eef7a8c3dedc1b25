from itertools import permutations

from spikelens.analysis.features.filters import distinct
from spikelens.analysis.methods.generalisation import GeneralisationRequest
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import generalisation
from spikelens.dashboard.figures.panel import Link


def _show_row(result: Result[GeneralisationRequest], click: Click) -> Link:
    return Link({"at_ms": click.y})


def _transfers(request: GeneralisationRequest, context: Context) -> list[tuple[str, Link]]:
    """Between the values of each other label that has two or three."""
    trials, presets = context.session.trials, []
    for column in context.session.labels:
        if column != request.label and trials[column].nunique() in (2, 3):
            for train, test in permutations(distinct(trials[column]), 2):
                fields = {"train_where": {column: [train]}, "test_where": {column: [test]}}
                presets.append((f"{column}: {as_text(train)} → {as_text(test)}", Link(fields)))
    return presets


PAGE = Page(
    GeneralisationRequest,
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
