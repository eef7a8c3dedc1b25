from ...analysis.core.result import Result
from ...analysis.methods.tuning.learning import Learning
from ..components.page import Card, Click, Page
from ..figures.tuning import learning
from ..figures.tuning.stimulus import clicked_stimulus
from ..plotting.panel import Link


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
