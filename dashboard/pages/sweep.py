from typing import Any

from ...analysis.core.result import Result
from ...analysis.methods.studies.survey import Survey
from ...analysis.methods.studies.sweep import Sweep
from ...analysis.methods.studies.sweeping import UNIT_COUNT, value_text
from ..components.page import Card, Click, Page
from ..figures.studies import anova, questions, sweep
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
    changes = request.window_fields(setting)
    if result.facts["sessions"] > 1 and request.of == "decode":
        return Link(request.derive(Survey, **changes).parameters(), page="survey")
    fields = request.child(request.data, changes).parameters() | {"permutations": None}
    first = points[points["group"] == row["group"]].iloc[0]
    return Link(fields | scores.own_trials(result, points, first), request.of, first["session"])


PAGE = Page(
    Sweep,
    title="Sweep",
    icon="adjustments-horizontal",
    section="Across sessions",
    order=3,
    cards=[
        Card("summary", sweep.summary, on_click=open_setting, height=340),
        Card("curves", sweep.curves, when=lambda request: request.of == "timecourse"),
        Card("anova", anova.effects, height=260),
        Card("follow_ups", anova.follow_ups, height=260),
    ],
    presets=questions.sweeps,
)
