from ...analysis.core.context import Context
from ...analysis.methods.studies.reaction import Reaction
from ..components.page import Card, Page, set_window
from ..figures.studies import reaction as figures
from ..plotting.panel import Link


def presets(request: Reaction, context: Context) -> list[tuple[str, Link]]:
    reaction, correct = context.session.role("reaction_ms"), context.session.role("correct")
    times = {"label": reaction, "classes": None, "split": None}
    offered = [
        ("Fast against slow", Link(times)),
        ("Outer quartiles", Link({**times, "split": "quartiles"})),
        ("Regression", Link({**times, "regress": True})),
    ] * (reaction is not None)
    errors = Link({"label": correct, "classes": None, "split": None, "where": None})
    return offered + [("Correct against error", errors)] * (correct is not None)


PAGE = Page(
    Reaction,
    "Reaction time",
    "stopwatch",
    "Decoding",
    60,
    [Card("curves", figures.curves, on_range=set_window), Card("effects", figures.effects, height=900)],
    presets,
)
