from ...analysis.core.result import Result
from ...analysis.methods.activity.overview import Overview
from ..components.page import Card, Click, Page
from ..figures.activity import overview as figures
from ..plotting.panel import Link


def _open(result: Result, click: Click) -> Link | None:
    """The session or unit of a clicked bar, table row or heatmap row."""
    row = click.y if click.custom is None else click.custom
    if row is None:
        return None
    if result.facts["session_count"] > 1:
        return Link(session=result.table["session"].iloc[round(row)])
    return Link({"unit": result.tables["units"]["unit"].tolist()[round(row)]}, page="psth")


def _decode(result: Result, click: Click) -> Link | None:
    if click.meta is None:
        return None
    label = figures.drawn_labels(result)[click.meta]
    return Link({"label": label, "classes": None, "split": None}, page="timecourse")


PAGE = Page(
    Overview,
    "Overview",
    "layout-dashboard",
    "Data",
    0,
    [
        Card("contents", figures.contents, on_click=_open),
        Card("classes", figures.class_counts, on_click=_decode),
        Card("members", figures.members, on_click=_open),
        Card("labels", figures.labels, width=8, height=200),
        Card("rates", figures.unit_rates, width=4, height=200),
        Card("silences", figures.silences),
    ],
)
