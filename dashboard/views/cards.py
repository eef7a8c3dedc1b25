"""Filling a view's cards on screen."""

from typing import Any

from dash import html

from spikelens.dashboard.components.card import card_frame, card_style, describe, notes_list
from spikelens.dashboard.components.grid import grid
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.views.links import follow
from spikelens.dashboard.views.outcomes import Turn
from spikelens.dashboard.views.screen import Screen, packed
from spikelens.dashboard.views.slots import Slot, slots_of
from spikelens.dashboard.views.view import View


def show_cards(screen: Screen, view: View, pinned: View | None, turn: Turn) -> list[str]:
    """Returns the names of the cards that still show an earlier result."""
    slots = slots_of(view, pinned, turn)
    frames = [(slot.name, slot.card.width, slot.card.height, slot.name != slot.card.name) for slot in slots]
    if screen.differs("cards", [view.page.name, frames]):
        screen.forget("card:")
        screen.updates.append(("cards", {"children": [card_frame(*frame) for frame in frames]}))
    for slot in slots:
        prefix = f"card:{slot.name}:"
        basis = [str(view.address), *((outcome.version, outcome.error) for outcome in slot.outcomes)]
        if not slot.waiting and screen.differs(f"{prefix}basis", basis):
            _show(screen, view, slot, prefix)
        screen.leave(prefix)
    return [slot.name for slot in slots if slot.waiting]


def _show(screen: Screen, view: View, slot: Slot, prefix: str) -> None:
    (panel, width), card, name = slot.draw(), slot.card, slot.name
    if panel is None:
        screen.set(f"{prefix}look", {"card": name}, className="card unused")
        return
    other, described, is_own = None, slot.described, name == card.name
    if isinstance(panel, str):
        look, panel, described = "message", Panel(panel), None
    elif panel.plot is not None:
        look, figure = "plot", packed(panel.plot.figure())
        if card.on_range is not None and is_own:
            figure["layout"].update(dragmode="select", selectdirection="h")
        screen.set(f"{prefix}figure", {"graph": name}, figure=figure)
    elif panel.table is not None:
        look, other = "table", grid(name, panel.table)
    else:
        look = "words"
    height = panel.height or card.height
    if other is not None:
        height = min(height, 46 + 28 * len(other.rowData))
    look += " clickable" * bool(card.on_click and is_own)
    look += " simulated" * slot.simulated
    foot: list[Any] = [html.P(panel.caption)] if panel.caption else []
    if described is not None:
        foot = [html.P(describe(described), className="facts"), *foot, *notes_list(described)]
    if panel.links:
        foot.append(html.Nav([html.A(text, href=str(follow(view, link))) for text, link in panel.links]))
    screen.set(f"{prefix}look", {"card": name}, className=f"card {look}", style=card_style(width, height))
    screen.set(f"{prefix}title", {"title": name}, children=panel.title)
    screen.set(f"{prefix}other", {"other": name}, children=other)
    screen.set(f"{prefix}foot", {"foot": name}, children=foot)
