from ...analysis.core.result import Result
from ...analysis.methods.population.decode import Decode
from ...analysis.methods.studies.survey import Survey
from ..components.page import Card, Click, Page
from ..figures.studies import survey
from ..plotting import scores
from ..plotting.panel import Link


def open_session(result: Result[Survey], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    row = result.table.loc[click.custom]
    fields = result.request.derive(Decode, permutations=None).parameters()
    return Link(fields | scores.own_trials(result, result.table, row), "decode", row["session"])


def under_preset(request: Survey) -> bool:
    return request.preset == "houck"


PAGE = Page(
    Survey,
    title="Each session",
    icon="list-numbers",
    section="Across sessions",
    order=5,
    cards=[
        Card("sessions", survey.sessions, on_click=open_session, height=420),
        Card(
            "grid",
            survey.shared_pair,
            when=lambda request: under_preset(request) and request.classifier == "svm",
            height=280,
        ),
        Card("left_out", survey.left_out, when=under_preset),
    ],
    presets=lambda request, context: [("Houck's protocol", Link({"preset": "houck", "classifier": "svm"}))],
)
