"""Recordings: what is in the data, and adding more."""

from ...analysis.core.result import Result
from ...analysis.methods.activity.behaviour import Behaviour
from ...analysis.methods.activity.drift import Drift
from ...analysis.methods.activity.overview import Overview
from ..components.page import Card, Click, Entry, Page
from ..figures.activity import behaviour, drift, overview
from ..plotting.panel import Link
from .add_data import ADD_DATA


def _open_row(result: Result, click: Click) -> Link | None:
    """The session or unit of a clicked bar, table row or heatmap row."""
    row = click.y if click.custom is None else click.custom
    if row is None:
        return None
    if result.facts["session_count"] > 1:
        return Link(session=result.table["session"].iloc[round(row)])
    return Link({"unit": result.tables["units"]["unit"].tolist()[round(row)]}, page="psth")


def _decode_label(result: Result, click: Click) -> Link | None:
    if click.meta is None:
        return None
    label = overview.drawn_labels(result)[click.meta]
    return Link({"label": label, "classes": None, "split": None}, page="timecourse")


OVERVIEW = Page(
    Overview,
    "Overview",
    [
        Card("contents", overview.contents, on_click=_open_row),
        Card("classes", overview.class_counts, on_click=_decode_label),
        Card("members", overview.members, on_click=_open_row),
        Card("labels", overview.labels, width=8, height=200),
        Card("rates", overview.unit_rates, width=4, height=200),
        Card("silences", overview.silences),
    ],
    questions=["What is in my data, and what was left out or assumed?"],
)


BEHAVIOUR = Page(
    Behaviour,
    "Behaviour",
    [Card("histograms", behaviour.histograms), Card("skill", behaviour.skill, height=200)],
    questions=[
        "How fast and how well does the animal react?",
        "Does the window end before the reaction time?",
    ],
)


def _show_drift_row(result: Result[Drift], click: Click) -> Link:
    return Link({"unit": result.table["unit"].tolist()[result.arrays["order"][round(click.y)]]})


def _show_drift_point(result: Result[Drift], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom})


def _open_trial(result: Result[Drift], click: Click) -> Link:
    return Link({"number": round(click.x)}, "trial")


DRIFT = Page(
    Drift,
    "Drift",
    [
        Card("units", drift.all_units, on_click=_show_drift_row, height=300),
        Card("unit", drift.one_unit, on_click=_open_trial, width=6, height=250),
        Card("slopes", drift.histogram, width=6, height=250),
        Card("epochs", drift.epochs, on_click=_show_drift_point),
    ],
    questions=["Do my neurons drift: do rates rise or fall over the session?", "Is the recording stable?"],
)

ENTRY = Entry("Recordings", "layout-dashboard", [OVERVIEW, BEHAVIOUR, DRIFT, ADD_DATA])
