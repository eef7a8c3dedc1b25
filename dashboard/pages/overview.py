from spikelens.analysis.methods.overview import Overview
from spikelens.analysis.requests.result import Result
from spikelens.dashboard.components.page import Card, Click, Page
from spikelens.dashboard.figures import overview as figures
from spikelens.dashboard.figures.panel import Link


def _open(result: Result, click: Click) -> Link | None:
    if result.facts["sessions"] > 1:
        return Link(session=result.table["session"].iloc[click.custom])
    if click.y is None:
        return None
    return Link({"unit": result.tables["units"]["unit"].tolist()[round(click.y)]}, page="psth")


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
        Card("labels", figures.labels),
        Card("rates", figures.unit_rates, width=5, height=220),
        Card("silences", figures.silences, width=7, height=220),
    ],
)
