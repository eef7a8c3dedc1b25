from ...analysis.methods.activity.behaviour import Behaviour
from ..components.page import Card, Page
from ..figures.activity import behaviour

PAGE = Page(
    Behaviour,
    title="Behaviour",
    icon="stopwatch",
    section="Across sessions",
    order=7,
    cards=[Card("histograms", behaviour.histograms), Card("skill", behaviour.skill, height=200)],
)
