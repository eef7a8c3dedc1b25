from ...analysis.core.result import Result
from ...analysis.methods.activity.drift import Drift
from ..components.page import Card, Click, Page
from ..figures.activity import drift as figures
from ..plotting.panel import Link


def show_row(result: Result[Drift], click: Click) -> Link:
    return Link({"unit": result.table["unit"].tolist()[result.arrays["order"][round(click.y)]]})


def show_point(result: Result[Drift], click: Click) -> Link | None:
    return None if click.custom is None else Link({"unit": click.custom})


def open_trial(result: Result[Drift], click: Click) -> Link:
    return Link({"number": round(click.x)}, "trial")


PAGE = Page(
    Drift,
    "Drift",
    "trending-up",
    "Activity",
    4,
    [
        Card("units", figures.all_units, on_click=show_row, height=300),
        Card("unit", figures.one_unit, on_click=open_trial, width=6, height=250),
        Card("slopes", figures.histogram, width=6, height=250),
        Card("epochs", figures.epochs, on_click=show_point),
    ],
)
