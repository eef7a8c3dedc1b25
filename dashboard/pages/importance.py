from ...analysis.core.result import Result
from ...analysis.methods.population.importance import Importance
from ..components.page import Card, Click, Page
from ..figures.population import importance
from ..plotting.panel import Link

_WHOLE_RANGE = {"start_ms": None, "stop_ms": None}


def _open_unit(result: Result[Importance], click: Click) -> Link | None:
    if click.custom not in result.table.index:
        return None
    row = result.table.loc[[click.custom]].to_dict("records")[0]
    shared = {"label": result.request.label, **_WHOLE_RANGE}
    if result.request.reads_lfp and str(row["unit"]).startswith("LFP "):
        return Link({**shared, "channel": int(row["unit"].removeprefix("LFP "))}, "lfp", row.get("session"))
    return Link({**shared, "unit": row["unit"]}, "psth", row.get("session"))


def _open_group(result: Result[Importance], click: Click) -> Link | None:
    if "groups" not in result.tables or click.custom not in result.tables["groups"].index:
        return None
    name = result.tables["groups"]["group"][click.custom]
    units = {result.request.unit_column: result.facts["group_filters"][name]}
    return Link({"label": result.request.label, "units": units, **_WHOLE_RANGE}, page="timecourse")


PAGE = Page(
    Importance,
    title="Which units",
    icon="chart-bar",
    section="Decoding",
    order=25,
    cards=[
        Card("patterns", importance.patterns, on_click=_open_unit, width=7, height=310),
        Card("losses", importance.losses, on_click=_open_unit, width=5, height=310),
        Card(
            "groups",
            importance.groups,
            on_click=_open_group,
            when=lambda request: bool(request.unit_column),
            height=280,
        ),
    ],
)
