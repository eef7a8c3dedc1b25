"""What a page declares. Pickers, addresses, jobs and exports come from the shell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from dash import Dash
from dash.development.base_component import Component

from ...analysis.core.context import Context
from ...analysis.core.request import Request
from ...analysis.core.result import Result
from ..plotting.panel import Link, Panel

Section = Literal["Data", "Activity", "Decoding", "Across sessions", "Coding"]


@dataclass(frozen=True)
class Click:
    """The clicked point, heatmap cell or table row."""

    x: Any = None
    y: Any = None
    custom: Any = None  # the point's `customdata`; for a table, the row's position
    meta: Any = None  # the trace's `meta`


@dataclass(frozen=True)
class Card:
    """`draw` also gets partial Results. It may raise `InputError`, whose sentence the card then shows."""

    name: str
    draw: Callable[[Result[Any]], Panel | None]  # None where this Result has nothing for the card
    # Another Request to draw, made from the page's Result, in place of that Result.
    request: Callable[[Result[Any]], Request] | None = None
    on_click: Callable[[Result[Any], Click], Link | None] | None = None
    # Dragging along x selects a range, which is handed over as its two ends.
    on_range: Callable[[Result[Any], float, float], Link | None] | None = None
    # Whether the card applies, from the page's resolved Request.
    when: Callable[[Any], bool] | None = None
    width: int = 12  # of 12
    height: int = 320  # of the figure, in pixels


def set_window(result: Result[Any], start_ms: float, stop_ms: float) -> Link | None:
    """An `on_range` that sets the shared window, on whole steps of the result's own."""
    request = result.request
    step = getattr(request, "step_ms", None) or getattr(request, "bin_ms", None) or 1
    start, stop = (
        request.start_ms + step * round((end - request.start_ms) / step) for end in (start_ms, stop_ms)
    )
    return Link({"start_ms": start, "stop_ms": stop}) if stop > start else None


@dataclass(frozen=True)
class Page:
    """The page of one analysis, at `/<analysis>`."""

    request: type[Request]
    title: str  # in the rail: one or two words
    icon: str  # a file in assets/icons, without its ending
    section: Section
    order: int  # within the section
    cards: Sequence[Card]
    # Ready-made settings that the data can serve. Choosing one first resets the page's own fields.
    presets: Callable[[Any, Context], Sequence[tuple[str, Link]]] | None = None

    @property
    def name(self) -> str:
        return self.request.analysis


@dataclass(frozen=True)
class CustomPage:
    """A page with no analysis behind it. `register` adds its callbacks, and any routes, to the app.

    To go to another page from a callback, output an address such as "psth?data=x" to the store "navigate".
    """

    name: str
    title: str
    icon: str
    section: Section
    order: int
    layout: Callable[[], Component]
    register: Callable[[Dash], None]
