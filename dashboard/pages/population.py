"""Population: the structure of the units' joint activity."""

from ...analysis.core.result import Result
from ...analysis.methods.ica.ica import Ica
from ..components.page import Card, Click, Entry, Page, set_window
from ..figures.ica import ica
from ..plotting.panel import Link


def _pick_condition(result: Result[Ica], click: Click) -> Link | None:
    return None if click.custom is None else Link({"condition": result.facts["classes"][click.custom]})


def _set_separation(result: Result[Ica], start_ms: float, stop_ms: float) -> Link | None:
    window = set_window(result, start_ms, stop_ms)
    return window and Link({f"separation_{end}": value for end, value in window.fields.items()})


ICA = Page(
    Ica,
    "Components",
    [
        Card("dependency", ica.dependency, on_click=_pick_condition, height=250),
        Card("sources", ica.sources, on_range=_set_separation, height=370),
        Card("separation", ica.separation, height=230),
        Card("joint", ica.joint, width=6, height=220),
        Card("convergence", ica.convergence, width=6, height=220),
    ],
)

ENTRY = Entry("Population", "arrows-split", [ICA])
