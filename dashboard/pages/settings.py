"""Compare settings: how decoding depends on its settings and on the session."""

from typing import Any

from ...analysis.core.context import Context
from ...analysis.core.result import Result
from ...analysis.core.sessions import key_text
from ...analysis.methods.population.decode import Decode
from ...analysis.methods.population.grid import SvmGrid, powers_of_two
from ...analysis.methods.studies.ablation import Ablation
from ...analysis.methods.studies.compare import Compare
from ...analysis.methods.studies.survey import Survey
from ...analysis.methods.studies.sweep import Sweep
from ...analysis.methods.studies.sweep_grids import setting_fields
from ...analysis.methods.studies.sweeping import UNIT_COUNT
from ..components.page import Card, Click, Entry, Page
from ..figures.population import grid
from ..figures.population.decode import link_to
from ..figures.studies import ablation, anova, compare, questions, survey, sweep
from ..plotting import scores
from ..plotting.panel import Link


def _defaults_in_use(request: Any) -> dict[str, Any]:
    """A study takes these from its first session. A link names them, since another session's may differ."""
    return {name: getattr(request, name) for name in ("features", "start_ms", "stop_ms")}


def open_setting(result: Result[Sweep], click: Click) -> Link | None:
    """The clicked setting on the page of its analysis; for several sessions, on the page that shows each."""
    request = result.request
    if click.custom not in result.table.index or UNIT_COUNT in request.factors:
        return None
    row, points = result.table.loc[click.custom], result.tables["points"]
    changes = setting_fields(sweep.setting_of(request, row), request.start_ms)
    fields = {**_defaults_in_use(request), **(request.fixed or {}), **changes}
    if result.facts["sessions"] > 1 and request.of == "decode":
        return Link(fields, page="survey")
    first = points[points["group"] == row["group"]].iloc[0]
    if request.of == "scalespace":
        del fields["features"]
    return Link(fields | scores.own_trials(result, points, first), request.of, first["session"])


SWEEP = Page(
    Sweep,
    "Vary a setting",
    [
        Card("summary", sweep.summary, on_click=open_setting, height=340),
        Card("curves", sweep.curves, when=lambda request: request.of == "timecourse"),
        Card("anova", anova.effects, height=260),
        Card("follow_ups", anova.follow_ups, height=260),
    ],
    presets=questions.sweeps,
    questions=["Which window, bin or classifier decodes best?", "How many units are needed?"],
)


def open_pair(result: Result[Any], click: Click) -> Link | None:
    return None if click.custom is None else Link({"pair": click.custom})


SCATTER = Card("pairs", compare.scatter, on_click=open_pair, width=5, height=330)
PAIR = Card("pair", compare.pair, width=7, height=300)
TESTS = Card("tests", compare.tests)

COMPARE = Page(
    Compare,
    "Two settings",
    [SCATTER, PAIR, Card("subjects", compare.subjects, height=200), TESTS],
    presets=questions.comparisons,
    questions=["Does one area, label or classifier beat another?", "Is the LFP better than spikes?"],
)


def open_session(result: Result[Survey], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    row = result.table.loc[click.custom]
    fields = {
        **_defaults_in_use(result.request),
        "metric": result.request.metric,
        "bin_ms": result.request.bin_ms,
    }
    return Link(fields | scores.own_trials(result, result.table, row), "decode", row["session"])


def under_preset(request: Survey) -> bool:
    return request.preset == "houck"


SURVEY = Page(
    Survey,
    "Each session",
    [
        Card("sessions", survey.sessions, on_click=open_session, height=420),
        Card("groups", survey.groups, on_click=open_session, height=300),
        Card(
            "grid",
            survey.shared_pair,
            when=lambda request: under_preset(request) and request.classifier == "svm",
            height=280,
        ),
        Card("left_out", survey.left_out, when=under_preset),
    ],
    presets=lambda request, context: [("Houck's protocol", Link({"preset": "houck", "classifier": "svm"}))],
    questions=["How well does each session decode?", "Which session or animal is best?"],
)


_WIDE = Link({"C_values": powers_of_two(-5, 15), "gamma_values": powers_of_two(-15, 5)})


def _decode_with_setting(result: Result[SvmGrid], click: Click) -> Link:
    C_values, gammas = (result.table[name].unique().tolist() for name in ("C", "gamma"))
    return link_to(Decode, result, C=C_values[round(click.x)], gamma=gammas[round(click.y)])


GRID = Page(
    SvmGrid,
    "SVM grid",
    [Card("map", grid.score_map, on_click=_decode_with_setting, height=420)],
    presets=lambda request, context: [("Wide grid, 11 × 11", _WIDE)],
    questions=["Which C and gamma suit the SVM?"],
)


def _open_bands(result: Result[Ablation], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    arm = result.table.loc[[click.custom], ["kept", "band", "with_dc", "group"]].merge(
        result.tables["points"]
    )
    fields = {**_defaults_in_use(result.request), "bands": arm["bands"].iloc[0].split(" + ")}
    if result.facts["sessions"] > 1:
        return Link(fields, page="survey")
    block = scores.own_trials(result, result.tables["points"], arm.iloc[0])
    return Link(fields | block, "decode", arm["session"].iloc[0])


def _band_presets(request: Any, context: Context) -> list[tuple[str, Link]]:
    recorded = {(key_text(source, "task"), key_text(source, "context")) for source in context.study.sources}
    if len(context.study.sources) < 2 or ("speech", "behaving") not in recorded:
        return []
    fields = {"sessions": {"task": ["speech"], "context": ["behaving"]}, "metric": "peirce"}
    return [("Houck 4.11: bands", Link({**fields, "start_ms": 0, "stop_ms": 128, "bin_ms": 4}))]


ABLATION = Page(
    Ablation,
    "LFP bands",
    [
        Card("alone", ablation.alone, on_click=_open_bands, height=260),
        Card("left_out", ablation.left_out, on_click=_open_bands, height=240),
    ],
    presets=_band_presets,
    questions=["Which frequency bands of the LFP carry the label?"],
)

ENTRY = Entry("Compare settings", "adjustments-horizontal", [SWEEP, COMPARE, SURVEY, GRID, ABLATION])
