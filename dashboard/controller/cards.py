"""Filling a view's cards on screen."""

import threading
from typing import Any

from cachetools import LRUCache, cached
from dash import html

from ..components.card import GRAPH_CONFIG, button, card_frame, card_style, describe, notes_list
from ..components.grid import grid
from ..plotting.panel import Panel
from .links import follow
from .outcomes import Turn
from .screen import Screen, as_json, packed
from .slots import Slot, slots_of
from .view import View

_KEPT_BYTES = 40e6


def show_cards(screen: Screen, view: View, pinned: View | None, turn: Turn) -> list[str]:
    """Returns the names of the cards that still show an earlier result."""
    slots = slots_of(view, pinned, turn)
    frames = [(slot.name, slot.card.width, slot.card.height, slot.name != slot.card.name) for slot in slots]
    if screen.differs("cards", [view.page.name, frames]):
        screen.forget("card:")
        screen.updates.append(("cards", {"children": [card_frame(*frame) for frame in frames]}))
    for slot in slots:
        if not slot.waiting and screen.differs(f"card:{slot.name}:basis", _basis(view, slot)):
            screen.set_card(slot.name, _encoded_parts(view, slot))
        screen.leave(f"card:{slot.name}")
    return [slot.name for slot in slots if slot.waiting]


def _basis(view: View, slot: Slot) -> bytes:
    """All that a card's content depends on."""
    outcomes = [(outcome.version, outcome.error) for outcome in slot.outcomes]
    return as_json([slot.name, str(view.address), outcomes])


@cached(LRUCache(_KEPT_BYTES, lambda parts: sum(map(len, parts.values()))), _basis, threading.Lock())
def _encoded_parts(view: View, slot: Slot) -> dict[str, bytes]:
    """A card's parts as JSON. Cached, since sliders return to earlier values and tabs share views."""
    return {name: as_json(part) for name, part in _parts(view, slot).items()}


def naming_pickers(sentence: str, view: View) -> str:
    """Replace the field's name at the start of an error with its picker's title."""
    name, _, rest = sentence.partition(": ")
    field = view.page.request.model_fields.get(name)
    return f"{field.title}: {rest}" if field else sentence


def _parts(view: View, slot: Slot) -> dict[str, Any]:
    """The figure, and the properties of each component of the card's frame."""
    (panel, width), card = slot.draw(), slot.card
    if panel is None:
        return {"card": {"className": "card unused"}}
    parts: dict[str, Any] = {}
    other, described, is_own = None, slot.described, slot.name == card.name
    if isinstance(panel, str):
        look, panel, described = "message", Panel(naming_pickers(panel, view)), None
    elif panel.plot is not None:
        figure = panel.plot.figure(width, panel.height or card.height)
        look, parts["figure"] = "plot", {**packed(figure), "config": GRAPH_CONFIG}
        if card.on_range is not None and is_own:
            parts["figure"]["layout"].update(dragmode="select", selectdirection="h")
    elif panel.table is not None:
        look, other = "table", grid(slot.name, panel.table, selectable=bool(card.on_rows) and is_own)
    else:
        look = "words"
    height = panel.height or card.height
    if other is not None:
        height = min(height, 46 + 28 * len(other.rowData))
    if card.on_click and is_own:
        look += " clickable"
    if slot.simulated:
        look += " simulated"
    foot: list[Any] = [html.P(panel.caption)] if panel.caption else []
    if described is not None:
        foot = [html.P(describe(described), className="facts"), *foot, *notes_list(described)]
    if other is not None and card.on_rows and is_own:
        foot.insert(0, html.Div([button(text, "rows") for text in card.on_rows], className="rows"))
    if panel.links:
        foot.append(html.Nav([html.A(text, href=str(follow(view, link))) for text, link in panel.links]))
    return parts | {
        "card": {"className": f"card {look}", "style": card_style(width, height)},
        "title": {"children": panel.title},
        "other": {"children": other},
        "foot": {"children": foot},
    }
