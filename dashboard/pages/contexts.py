"""Passive vs behaving: whether the stimulus is better encoded while the animal works."""

from ...analysis.core.result import Result
from ...analysis.methods.activity.population import PopulationRates
from ...analysis.methods.studies.breakdown import Breakdown
from ...analysis.methods.studies.contexts import Contexts
from ..components.page import Card, Entry, Page, set_window
from ..figures.activity import population
from ..figures.studies import anova, breakdown, compare, questions
from .settings import PAIR, SCATTER, TESTS


def rates_of_pair(result: Result[Contexts]) -> PopulationRates:
    names = compare.chosen_sides(result)["session"].unique().tolist()
    by = ["context" if len(names) > 1 else "none"]
    whole = {"start_ms": None, "stop_ms": None, "bin_ms": None}
    return result.request.recast(PopulationRates, sessions={"session": names}, by=by, **whole)


CONTEXTS = Page(
    Contexts,
    "Each pair",
    [
        SCATTER,
        PAIR,
        Card("subjects", compare.subjects, width=5, height=240),
        Card("rates", population.rates, request=rates_of_pair, on_range=set_window, width=7, height=240),
        TESTS,
    ],
    presets=questions.contexts,
    questions=[
        "Is the stimulus better encoded while the animal works?",
        "Does engagement or attention help?",
    ],
)


BREAKDOWN = Page(
    Breakdown,
    "By stimulus",
    [
        Card("by_value", breakdown.by_value),
        Card("overall", breakdown.overall, height=220),
        Card("anova", anova.effects, height=260),
        Card("follow_ups", anova.follow_ups, height=260),
    ],
    questions=["Does decoding depend on how hard the stimulus is?", "Does the decoder match the animal?"],
)

ENTRY = Entry("Passive vs behaving", "arrows-diff", [CONTEXTS, BREAKDOWN])
