from spikelens.analysis.methods.learning import Learning
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import learning
from spikelens.dashboard.figures.panel import Link
from spikelens.dashboard.figures.stimulus import clicked_stimulus


def _train_at(result: Result[Learning], click: Click) -> Link:
    return Link({"trained": clicked_stimulus(result, click.x)})


PAGE = Page(
    Learning,
    title="Learning",
    icon="topology-full",
    section="Coding",
    order=7,
    cards=[
        Card("information", learning.information, on_click=_train_at, height=210),
        Card("curves", learning.tuning_curves, on_click=_train_at, height=230),
        Card("weights", learning.weight_changes, height=300),
    ],
)
