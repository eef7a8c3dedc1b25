from spikelens.analysis.methods.contexts import ContextsRequest
from spikelens.analysis.methods.population import PopulationRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Page, set_window
from spikelens.dashboard.figures import compare, population, questions
from spikelens.dashboard.pages.compare import PAIR, SCATTER, TESTS


def rates_of_pair(result: Result[ContextsRequest]) -> PopulationRequest:
    names = compare.chosen_sides(result)["session"].unique().tolist()
    by = ["context" if len(names) > 1 else "none"]
    whole = {"start_ms": None, "stop_ms": None, "bin_ms": None}
    return result.request.derive(PopulationRequest, sessions={"session": names}, by=by, **whole)


PAGE = Page(
    ContextsRequest,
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
