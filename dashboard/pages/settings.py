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
from ...analysis.methods.studies.sweep import Sweep, child_request
from ...analysis.methods.studies.sweep_grids import setting_fields
from ...analysis.methods.studies.sweeping import UNIT_COUNT, value_text
from ..components.page import Card, Click, Entry, Page
from ..figures.population import grid
from ..figures.population.decode import link_to
from ..figures.studies import ablation, anova, compare, questions, survey, sweep
from ..plotting import scores
from ..plotting.panel import Link


def open_setting(result: Result[Sweep], click: Click) -> Link | None:
    """The clicked setting on the page of its analysis; for several sessions, on the page that shows each."""
    request = result.request
    if click.custom not in result.table.index or UNIT_COUNT in request.factors:
        return None
    row, points = result.table.loc[click.custom], result.tables["points"]
    setting: dict[str, Any] = {
        name: value
        for grid in request.grids
        for name, values in grid.items()
        for value in values
        if value_text(value) == value_text(row[name])
    }
    if result.facts["sessions"] > 1 and request.of == "decode":
        changes = setting_fields(setting, request.start_ms)
        return Link(request.recast(Survey, **changes).parameters(), page="survey")
    fields = child_request(request, request.data, setting).parameters() | {"permutations": None}
    first = points[points["group"] == row["group"]].iloc[0]
    return Link(fields | scores.own_trials(result, points, first), request.of, first["session"])


SWEEP = Page(
    Sweep,
    "Sweep",
    [
        Card("summary", sweep.summary, on_click=open_setting, height=340),
        Card("curves", sweep.curves, when=lambda request: request.of == "timecourse"),
        Card("anova", anova.effects, height=260),
        Card("follow_ups", anova.follow_ups, height=260),
    ],
    presets=questions.sweeps,
)


def open_pair(result: Result[Any], click: Click) -> Link | None:
    return None if click.custom is None else Link({"pair": click.custom})


SCATTER = Card("pairs", compare.scatter, on_click=open_pair, width=5, height=330)
PAIR = Card("pair", compare.pair, width=7, height=300)
TESTS = Card("tests", compare.tests)

COMPARE = Page(
    Compare,
    "Compare",
    [SCATTER, PAIR, Card("subjects", compare.subjects, height=200), TESTS],
    presets=questions.comparisons,
)


def open_session(result: Result[Survey], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    row = result.table.loc[click.custom]
    fields = result.request.recast(Decode, permutations=None).parameters()
    return Link(fields | scores.own_trials(result, result.table, row), "decode", row["session"])


def under_preset(request: Survey) -> bool:
    return request.preset == "houck"


SURVEY = Page(
    Survey,
    "Each session",
    [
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


_WIDE = Link({"C_values": powers_of_two(-5, 15), "gamma_values": powers_of_two(-15, 5)})


def _decode_with_setting(result: Result[SvmGrid], click: Click) -> Link:
    C_values, gammas = (result.table[name].unique().tolist() for name in ("C", "gamma"))
    return link_to(Decode, result, C=C_values[round(click.x)], gamma=gammas[round(click.y)])


GRID = Page(
    SvmGrid,
    "C × gamma",
    [Card("map", grid.score_map, on_click=_decode_with_setting, height=420)],
    presets=lambda request, context: [("Wide grid, 11 × 11", _WIDE)],
)


def _open_bands(result: Result[Ablation], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    arm = result.table.loc[[click.custom], ["kept", "band", "with_dc", "group"]].merge(
        result.tables["points"]
    )
    bands = arm["bands"].iloc[0].split(" + ")
    if result.facts["sessions"] > 1:
        return Link(result.request.recast(Survey, bands=bands).parameters(), page="survey")
    block = scores.own_trials(result, result.tables["points"], arm.iloc[0])
    fields = result.request.recast(Decode, bands=bands).parameters()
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
)

ENTRY = Entry("Compare settings", "adjustments-horizontal", [SWEEP, COMPARE, SURVEY, GRID, ABLATION])
