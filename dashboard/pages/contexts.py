from ...analysis.core.result import Result
from ...analysis.methods.activity.population import PopulationRates
from ...analysis.methods.studies.contexts import Contexts
from ..components.page import Card, Page, set_window
from ..figures.activity import population
from ..figures.studies import compare, questions
from .compare import PAIR, SCATTER, TESTS


def rates_of_pair(result: Result[Contexts]) -> PopulationRates:
    names = compare.chosen_sides(result)["session"].unique().tolist()
    by = ["context" if len(names) > 1 else "none"]
    whole = {"start_ms": None, "stop_ms": None, "bin_ms": None}
    return result.request.derive(PopulationRates, sessions={"session": names}, by=by, **whole)


PAGE = Page(
    Contexts,
    title="Contexts",
    icon="arrows-diff",
    section="Across sessions",
    order=1,
    cards=[
        SCATTER,
        PAIR,
        Card("subjects", compare.subjects, width=5, height=240),
        Card("rates", population.rates, request=rates_of_pair, on_range=set_window, width=7, height=240),
        TESTS,
    ],
    presets=questions.contexts,
)
