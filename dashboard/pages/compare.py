from typing import Any

from ...analysis.core.result import Result
from ...analysis.methods.studies.compare import Compare
from ..components.page import Card, Click, Page
from ..figures.studies import compare, questions
from ..plotting.panel import Link


def open_pair(result: Result[Any], click: Click) -> Link | None:
    return None if click.custom is None else Link({"pair": click.custom})


SCATTER = Card("pairs", compare.scatter, on_click=open_pair, width=5, height=330)
PAIR = Card("pair", compare.pair, width=7, height=300)
TESTS = Card("tests", compare.tests)

PAGE = Page(
    Compare,
    title="Compare",
    icon="scale",
    section="Across sessions",
    order=2,
    cards=[SCATTER, PAIR, Card("subjects", compare.subjects, height=200), TESTS],
    presets=questions.comparisons,
)
