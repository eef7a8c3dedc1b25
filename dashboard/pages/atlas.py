"""The atlas: where and when each label is encoded, over sessions and animals."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from ...analysis.core.context import Context
from ...analysis.core.result import Result
from ...analysis.core.sessions import varying_keys
from ...analysis.methods.atlas.atlas import Atlas
from ...analysis.methods.atlas.defaults import MOST_LABELS
from ...analysis.methods.atlas.fields import timecourse_of
from ...analysis.wording.columns import noun
from ..components.page import Card, Click, Entry, Page
from ..figures.atlas import lines, maps, rows, summary
from ..plotting.panel import Link


def _toggle(result: Result[Atlas], keys: pd.Series) -> Link | None:
    """Add a row to the chosen ones, or take it out."""
    if keys.empty:
        return None
    picked, key = rows.picked(result), keys.iloc[0]
    toggled = [other for other in picked if other != key] if key in picked else [*picked, key]
    return Link({"rows": toggled[-rows.MOST_CHOSEN :] or None})


def _at(items: Any, position: Any) -> Any:
    """The one item at a clicked position, as a slice, which is empty if there is none."""
    first = round(position) if isinstance(position, int | float) and position > -0.5 else len(items)
    return items[first : first + 1]


def _choose_in_summary(result: Result[Atlas], click: Click) -> Link | None:
    table, (labels, groups) = rows.in_order(result), summary.summary_axes(result)
    groups = _at(groups, click.x) if rows.has_groups(result) else groups
    return _toggle(
        result, table["key"][table["label"].isin(_at(labels, click.y)) & table["group"].isin(groups)]
    )


def _choose_in_map(result: Result[Atlas], click: Click) -> Link | None:
    clicked = _at(maps.map_rows(result), click.meta)
    return _toggle(result, _at(clicked[0], click.y)["key"]) if clicked else None


def _choose_in_table(result: Result[Atlas], click: Click) -> Link | None:
    return _toggle(result, _at(rows.in_order(result), click.custom)["key"])


def _choose_ticked(result: Result[Atlas], positions: list[int]) -> Link:
    keys = [key for position in positions for key in _at(rows.in_order(result), position)["key"]]
    return Link({"rows": keys[: rows.MOST_CHOSEN] or None})


def _session_link(page: str, result: Result[Atlas], sessions: pd.DataFrame) -> Link | None:
    """To a page of the first of these `chosen_sessions`, with its label, units, trials and windows."""
    if sessions.empty:
        return None
    request, row = result.request, sessions.iloc[0]
    timecourse = timecourse_of(request, row["label"])
    names = ["label", "classes", "split", "start_ms", "stop_ms"]
    if page != "psth":
        names += ["window_ms", "step_ms"]
    fields = {name: getattr(timecourse, name) for name in names}
    if request.unit_column:
        group = rows.of_rows(result.tables["rows"], sessions.head(1))["unit_group"].iloc[0]
        others = request.units if isinstance(request.units, Mapping) else {}
        fields["units"] = {**others, request.unit_column: [group]}
    if row["block"]:
        fields["where"] = {**(request.where or {}), request.split_by: [row["block"]]}
    return Link(fields, page, row["session"])


def _open_line(result: Result[Atlas], click: Click) -> Link | None:
    sessions = rows.of_rows(rows.chosen_sessions(result), _at(rows.chosen(result), click.meta))
    return _session_link("timecourse", result, sessions[sessions["session"] == str(click.custom)])


def _open_session(result: Result[Atlas], click: Click) -> Link | None:
    return _session_link("timecourse", result, _at(rows.chosen_sessions(result), click.custom))


def _open_ticked(page: str, result: Result[Atlas], positions: list[int]) -> Link | None:
    return _session_link(page, result, _at(rows.chosen_sessions(result), next(iter(positions), None)))


def _finding_cards() -> Iterator[Card]:
    """A sentence for each of several labels, in rows of three, or of two where that fills them."""

    def applies(position: int, width: int, request: Atlas) -> bool:
        count = len(request.label_names)
        return position < count and count > 1 and width == (6 if count in (2, 4) else 4)

    for width, prefix, most in ((4, "finding", MOST_LABELS), (6, "wide-finding", 4)):
        for position in range(most):
            draw, when = partial(rows.label_finding, position=position), partial(applies, position, width)
            yield Card(f"{prefix}-{position + 1}", draw, when=when, width=width)


def _presets(request: Atlas, context: Context) -> list[tuple[str, Link]]:
    presets = []
    if request.unit_column:
        presets += [
            (f"All units of each {noun(request.unit_column)}", Link({"unit_count": 0})),
            ("One row a label", Link({"by": "none"})),
        ]
    keys = varying_keys(context.study.sources, ("subject", "task", "context"))
    if context.session.role("context") and "context" not in keys:
        keys.append("context")
    names = {"subject": "animal"}
    return presets + [(f"Each {names.get(key, key)} apart", Link({"split_by": key})) for key in keys]


_SESSION_PAGES = {"Time course": "timecourse", "PSTH": "psth", "Units": "selectivity"}

ATLAS = Page(
    Atlas,
    "Atlas",
    [
        Card("summary", summary.summary, on_click=_choose_in_summary),
        *_finding_cards(),
        Card("maps", maps.maps, on_click=_choose_in_map),
        Card("curves", lines.group_curves, on_click=_open_line, height=340),
        Card("difference", lines.difference, when=lambda request: len(request.rows or ()) == 2, height=240),
        Card(
            "sessions",
            rows.sessions_table,
            on_click=_open_session,
            on_rows={title: partial(_open_ticked, page) for title, page in _SESSION_PAGES.items()},
            height=260,
        ),
        Card("rows", rows.rows_table, on_click=_choose_in_table, on_rows={"Draw these rows": _choose_ticked}),
    ],
    presets=_presets,
    questions=[
        "Which areas carry which variables, from when, and in how many animals?",
        "What does this recording encode?",
        "What is the decoding latency of each area, averaged over sessions?",
    ],
    opens_on_study=True,
)

ENTRY = Entry("Atlas", "atlas", [ATLAS])
