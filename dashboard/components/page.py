"""What a page declares. Pickers, addresses, jobs and exports come from the shell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dash import Dash
from dash.development.base_component import Component

from ...analysis.core.context import Context
from ...analysis.core.request import Request
from ...analysis.core.result import Result
from ..plotting.panel import Link, Panel


@dataclass(frozen=True)
class Click:
    """Where a figure or table was clicked.

    Parameters
    ----------
    x, y
        The point's coordinates. On a heatmap, the centres of its column and row.
    custom
        The point's `customdata`; for a table, the row's position.
    meta
        The trace's `meta`.
    """

    x: Any = None
    y: Any = None
    custom: Any = None
    meta: Any = None


@dataclass(frozen=True)
class Card:
    """One figure or table of a page.

    Parameters
    ----------
    name
        Unique on its page. Tours and exports choose a card by it.
    draw
        Makes the Panel from a Result, which may be partial; None hides the card. If it raises
        `InputError`, the card shows that sentence.
    request
        Makes another Request from the page's Result. The card then draws that Request's Result.
    on_click
        Gets the Result and a `Click`, and returns where to go, or None to stay.
    on_range
        The same for a range dragged along x, which it gets as its lower and upper end.
    when
        Says from the page's resolved Request whether the card applies.
    width
        In twelfths of the page.
    height
        Of the figure, in pixels.
    on_rows
        For a card that shows a table: buttons, by their text, that act on the rows that the reader ticks.
        Each gets the Result and the rows' positions in the Panel's table, however the reader sorted it.
    """

    name: str
    draw: Callable[[Result[Any]], Panel | None]
    request: Callable[[Result[Any]], Request] | None = None
    on_click: Callable[[Result[Any], Click], Link | None] | None = None
    on_range: Callable[[Result[Any], float, float], Link | None] | None = None
    when: Callable[[Any], bool] | None = None
    width: int = 12
    height: int = 320
    on_rows: Mapping[str, Callable[[Result[Any], list[int]], Link | None]] = field(default_factory=dict)


def set_window(result: Result[Any], start_ms: float, stop_ms: float) -> Link | None:
    """An `on_range` that sets the shared window.

    Parameters
    ----------
    result
        The Result that the card shows.
    start_ms, stop_ms
        The dragged range, which is rounded to the Result's steps or bins.

    Returns
    -------
    Link or None
        None if the range rounds to nothing.
    """
    request = result.request
    step = getattr(request, "step_ms", None) or getattr(request, "bin_ms", None) or 1
    start, stop = (
        request.start_ms + step * round((end - request.start_ms) / step) for end in (start_ms, stop_ms)
    )
    return Link({"start_ms": start, "stop_ms": stop}) if stop > start else None


@dataclass(frozen=True)
class Page:
    """The page of one analysis, at `/<analysis>`. Its pickers follow from the Request's fields.

    Parameters
    ----------
    request
        The analysis's Request class.
    title
        On the page's tab: one or two words.
    cards
        In reading order. The first is the analysis's main figure.
    presets
        Gets the resolved Request and its Context, and lists named settings that the data can serve.
        Choosing one undoes the one that was chosen, and changes only the fields that it names.
    questions
        What a reader might ask that this page answers. The search box looks through them.
    opens_on_study
        Whether a study opens with all its sessions, and not on its first.
    """

    request: type[Request]
    title: str
    cards: Sequence[Card]
    presets: Callable[[Any, Context], Sequence[tuple[str, Link]]] | None = None
    questions: Sequence[str] = ()
    opens_on_study: bool = False

    @property
    def name(self) -> str:
        return self.request.analysis

    @property
    def about(self) -> str:
        return (self.request.__doc__ or "").strip().split("\n")[0]


@dataclass(frozen=True)
class CustomPage:
    """A page with no analysis behind it. `register` adds its callbacks, and any routes, to the app.

    To go to another page from a callback, output an address such as "psth?data=x" to the store "navigate".
    """

    name: str
    title: str
    layout: Callable[[], Component]
    register: Callable[[Dash], None]
    about: str = ""
    questions: Sequence[str] = ()


@dataclass(frozen=True)
class Entry:
    """One line of the rail. Its pages are tabs, in this order, and it opens on the first."""

    title: str
    icon: str  # a file in assets/icons, without its ending
    pages: Sequence[Page | CustomPage]
