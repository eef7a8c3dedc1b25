"""Filling a view's cards on screen."""

import threading
from typing import Any

import pandas as pd
from cachetools import LRUCache, cached
from dash import html

from ..components.card import (
    GRAPH_CONFIG,
    button,
    card_frame,
    card_style,
    describe,
    notes_list,
    verdict_props,
)
from ..components.grid import grid
from ..components.naming import filters_text, naming_pickers
from ..plotting.display import Display
from ..plotting.panel import Panel
from .links import follow
from .messages import Message
from .outcomes import Turn
from .screen import Screen, as_json, packed
from .slots import Slot, slots_of
from .view import View

_KEPT_BYTES = 40e6
_MOST_ROWS = 10_000  # of a figure's numbers, on screen


def show_cards(screen: Screen, view: View, pinned: View | None, turn: Turn, message: Message) -> list[str]:
    """Returns the names of the cards that still show an earlier result."""
    slots, room = slots_of(view, pinned, turn), message.room
    frames = [(slot.name, slot.card.width, slot.card.height, slot.name != slot.card.name) for slot in slots]
    # The tab asks again as soon as it has painted unfinished work, and what it cannot see waits until then.
    put_off = message.unseen if turn.unfinished and not turn.polling else []
    if screen.differs("cards", [view.page.name, frames]):
        screen.forget("card:")
        screen.updates.append(("cards", {"children": [card_frame(*frame) for frame in frames]}))
        put_off = []
    stale = [slot.name for slot in slots if slot.waiting or slot.name in put_off]
    for slot in slots:
        if slot.name not in stale and screen.differs(f"card:{slot.name}:basis", _basis(view, slot, room)):
            screen.set_card(slot.name, _encoded_parts(view, slot, room))
        screen.leave(f"card:{slot.name}")
    return stale


def _basis(view: View, slot: Slot, room: int | None) -> bytes:
    """All that a card's content depends on."""
    outcomes = [(outcome.version, outcome.error) for outcome in slot.outcomes]
    return as_json([slot.name, str(view.address), outcomes, room])


@cached(LRUCache(_KEPT_BYTES, lambda parts: sum(map(len, parts.values()))), _basis, threading.Lock())
def _encoded_parts(view: View, slot: Slot, room: int | None) -> dict[str, bytes]:
    """A card's parts as JSON. Cached, since sliders return to earlier values and tabs share views."""
    return {name: as_json(part) for name, part in _parts(view, slot, room).items()}


def _parts(view: View, slot: Slot, room: int | None) -> dict[str, Any]:
    """The figure, and the properties of each component of the card's frame."""
    (drawn, width), card = slot.draw(), slot.card
    if drawn is None:
        return {"card": {"className": "card unused"}}
    panel = Panel(naming_pickers(drawn, view.page.request)) if isinstance(drawn, str) else drawn
    is_own, as_table = slot.name == card.name, panel.plot is not None and slot.name in view.address.as_tables
    height, least_width = panel.height or card.height, 0
    parts: dict[str, Any] = {"other": {"children": None}}
    foot = [] if isinstance(drawn, str) else _foot(view, slot, panel)
    if as_table:
        look, (parts["other"]["children"], remarks) = "table numbers", _numbers(slot.name, panel.numbers())
        foot = [*remarks, *foot]
    elif panel.plot is not None:
        if room and panel.plot.columns > 2:  # too many axes to squeeze, so the figure scrolls sideways
            least_width = min(12, 2 + 2 * panel.plot.columns)
        figure = panel.plot.figure(max(room, least_width) if room else width, height)
        look, parts["figure"] = "plot", {**packed(figure), "config": GRAPH_CONFIG}
        if card.on_range is not None and is_own:
            parts["figure"]["layout"].update(dragmode="select", selectdirection="h")
    elif panel.table is not None:
        buttons = [button(text, "rows") for text in card.on_rows if is_own]
        look, parts["other"]["children"] = "table", grid(slot.name, panel.table, selectable=bool(buttons))
        foot = [html.Div(buttons, className="rows"), *foot] if buttons else foot
        height = min(height, 46 + 28 * len(panel.table))
    else:
        look = "message" if isinstance(drawn, str) else "words"
    if card.on_click and is_own and not as_table:
        look += " clickable"
    if slot.simulated:
        look += " simulated"
    return parts | {
        "card": {"className": f"card {look}", "style": card_style(width, height, least_width)},
        "title": {"children": panel.title},
        "verdict": verdict_props(panel.heading),
        "numbers": {"aria-pressed": str(as_table).lower()},
        "foot": {"children": foot},
    }


def _numbers(name: str, table: pd.DataFrame) -> tuple[Any, list[html.P]]:
    remark = f"The first {_MOST_ROWS:,} of {len(table):,} rows. Export gives them all."
    return grid(name, table.head(_MOST_ROWS)), [html.P(remark)] if len(table) > _MOST_ROWS else []


def _foot(view: View, slot: Slot, panel: Panel) -> list[Any]:
    foot: list[Any] = [html.P(naming_pickers(panel.footnote, view.page.request))] if panel.footnote else []
    if (result := slot.described) is not None:
        display = Display.of(result)
        lines = {"facts": describe(result), "filters": filters_text(result.request, view.idle_fields)}
        foot = [
            *(html.P(display.text(text), className=look) for look, text in lines.items() if text),
            *foot,
            *notes_list(result),
        ]
    if panel.links:
        links = [html.A(text, href=str(follow(view, link))) for text, link in panel.links]
        foot.append(html.Div(links, className="links"))
    return foot
