from spikelens.analysis.methods.decode import DecodeRequest
from spikelens.analysis.methods.survey import SurveyRequest
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import scores, survey
from spikelens.dashboard.figures.panel import Link


def open_session(result: Result[SurveyRequest], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    row = result.table.loc[click.custom]
    fields = result.request.derive(DecodeRequest, permutations=None).parameters()
    return Link(fields | scores.own_trials(result, result.table, row), "decode", row["session"])


def under_preset(request: SurveyRequest) -> bool:
    return request.preset == "houck"


PAGE = Page(
    SurveyRequest,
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
