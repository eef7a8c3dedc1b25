from spikelens.analysis.methods.behaviour import BehaviourRequest
from spikelens.dashboard.components.page import Card, Page
from spikelens.dashboard.figures import behaviour

PAGE = Page(
    BehaviourRequest,
    title="Behaviour",
    icon="stopwatch",
    section="Across sessions",
    order=7,
    cards=[Card("histograms", behaviour.histograms), Card("skill", behaviour.skill, height=200)],
)
