"""Single units: which units are selective, and which respond."""

from functools import partial

from ...analysis.core.context import Context
from ...analysis.core.result import Result
from ...analysis.methods.units.driven import Driven
from ...analysis.methods.units.fields import other_labels
from ...analysis.methods.units.selectivity import Selectivity
from ...analysis.text import as_text
from ...analysis.wording.columns import noun
from ..components.page import Card, Click, Entry, Page, set_window
from ..figures.units import driven, selectivity
from ..plotting.panel import Link


def _open_psth(result: Result[Driven], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom}, page="psth")


def _open_unit(result: Result[Selectivity], unit: object) -> Link | None:
    """A unit of a study opens in its own session."""
    table = result.tables["units"]
    rows = table[table["unit"].map(as_text) == as_text(unit)]
    if rows.empty:
        return None
    if "session" not in rows:
        return Link({"unit": rows["unit"].tolist()[0]}, "psth")
    session = rows["session"].iloc[0]
    return Link({"unit": as_text(unit).removeprefix(f"{session}/"), "units": None}, "psth", session)


def _open_in_map(result: Result[Selectivity], click: Click) -> Link | None:
    units = result.tables["units"]["unit"].iloc[selectivity.map_order(result)].tolist()
    is_row = isinstance(click.y, int | float) and 0 <= round(click.y) < len(units)
    return _open_unit(result, units[round(click.y)]) if is_row else None


def _in_rows(result: Result[Selectivity], rows: list[int]) -> list[object]:
    units = selectivity.ranked_units(result)["unit"].tolist()
    return [units[row] for row in rows if isinstance(row, int) and 0 <= row < len(units)]


def _open_in_table(result: Result[Selectivity], click: Click) -> Link | None:
    return next((_open_unit(result, unit) for unit in _in_rows(result, [click.custom])), None)


def _use_units(page: str, result: Result[Selectivity], rows: list[int]) -> Link | None:
    units = _in_rows(result, rows)
    return Link({"units": units}, page) if units else None


def _presets(request: Selectivity, context: Context) -> list[tuple[str, Link]]:
    session, presets = context.session, []
    others = [name for name in other_labels(request, context) if name in session.trials]
    for name in [name for name in others if len(session.coded(name)[0]) > 1][:2]:
        presets += [
            (f"Balanced over {noun(name)}", Link({"balance_over": [name]})),
            (f"Against {noun(name)}", Link({"versus": name})),
        ]
    if session.ordered:
        presets.append(("Beyond trial number", Link({"covariates": ["trial_number"]})))
    return presets


_USES = {"Keep these units": "selectivity", "Decode from them": "timecourse", "Show their PSTHs": "psth"}

SELECTIVITY = Page(
    Selectivity,
    "Selective units",
    [
        Card("map", selectivity.unit_map, on_click=_open_in_map, height=400),
        Card(
            "versus",
            selectivity.two_labels,
            on_click=lambda result, click: _open_unit(result, click.custom),
            when=lambda request: request.versus is not None,
            height=420,
        ),
        Card("share", selectivity.share_over_time, on_range=set_window, height=260),
        Card("groups", selectivity.share_by_group, when=lambda request: request.by != "none"),
        Card(
            "units",
            selectivity.units_table,
            on_click=_open_in_table,
            on_rows={title: partial(_use_units, page) for title, page in _USES.items()},
            height=360,
        ),
    ],
    presets=_presets,
    questions=[
        "Which single units are selective, and when (ROC area, auROC)?",
        "What is each unit's choice probability, or its regression beyond stimulus, pupil or time?",
        "What share of each area's neurons is selective, and how good are the units (refractory violations)?",
    ],
)

DRIVEN = Page(
    Driven,
    "Responsive units",
    [
        Card("units", driven.units, on_click=_open_psth, width=6, height=420),
        Card("rates", driven.rates, width=6, height=420),
    ],
    questions=["Which units respond to the stimulus?", "Which units are excited, and which suppressed?"],
)

ENTRY = Entry("Single units", "bolt", [SELECTIVITY, DRIVEN])
