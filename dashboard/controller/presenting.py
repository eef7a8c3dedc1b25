"""Stepping through a tour."""

from dataclasses import replace

from dash import html

from ...analysis.errors import InputError
from ..address import Address
from ..components.page import Card
from ..library.origin import changed_data
from ..library.tours import Tour, find_tour
from .catalog import Catalog
from .screen import Screen


def _place(address: Address) -> tuple[Tour, int] | None:
    """The tour and the step's index. A link to a tour that is gone still opens its view."""
    try:
        tour = address.tour and find_tour(address.tour[0])
    except InputError:
        return None
    if not (address.tour and tour and tour.steps):
        return None
    return tour, min(max(address.tour[1], 1), len(tour.steps)) - 1


def stepped(address: Address, by: int) -> Address:
    place = _place(address)
    if place is None or address.tour is None or not 0 <= place[1] + by < len(place[0].steps):
        return address
    return place[0].steps[place[1] + by].address((address.tour[0], place[1] + by + 1))


def focused(cards: list[Card], address: Address) -> list[Card]:
    """The cards that the step is about, widened to fill the screen."""
    place = _place(address)
    step = place and place[0].steps[place[1]]
    chosen = [card for card in cards if step and step.analysis == address.page and card.name in step.cards]
    return [replace(card, width=12 if len(chosen) == 1 else 6) for card in chosen] or cards


def show_caption(screen: Screen, address: Address, catalog: Catalog) -> bool:
    """Returns whether a tour is being presented."""
    if (place := _place(address)) is None:
        return False
    tour, index = place
    heading = html.Small(f"{tour.name} · {index + 1} of {len(tour.steps)}")
    step = tour.steps[index]
    changes = [html.Div(text, className="problem") for text in changed_data(step.saved_on, catalog.data)]
    screen.set("caption", "caption", children=[heading, html.P(step.caption), *changes])
    return True
