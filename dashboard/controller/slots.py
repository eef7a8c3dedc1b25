"""The cards that a view has, with those that a pinned view adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ...analysis.core.result import Result
from ...analysis.runtime.job import sentence_for
from ...analysis.stats.finding import UNFINISHED
from ..components.page import Card
from ..plotting.panel import Panel
from ..plotting.pinned import Comparison, compare
from .outcomes import Outcome, Outcomes
from .presenting import focused
from .view import View
from .what_if import differences

Drawn = Panel | str | None  # a Panel, the sentence that says why there is none, or nothing to show


@dataclass(frozen=True)
class Slot:
    """Drawing waits for `draw`, so that a card whose `outcomes` have not changed costs nothing."""

    name: str
    card: Card
    outcomes: tuple[Outcome, ...]
    draw: Callable[[], tuple[Drawn, int]]  # with its width
    described: Result[Any] | None = None  # whose trials, units and notes go under the figure

    @property
    def result(self) -> Result[Any] | None:
        return self.outcomes[0].result

    @property
    def simulated(self) -> bool:
        return any(outcome.result is not None and outcome.result.simulated for outcome in self.outcomes)

    @property
    def waiting(self) -> bool:
        return any(outcome.result is None and outcome.error is None for outcome in self.outcomes)


def slots_of(view: View, pinned: View | None, outcomes: Outcomes) -> list[Slot]:
    cards = [card for card in view.page.cards if card.when is None or card.when(view.request)]
    cards = focused(cards, view.address)
    page = outcomes.page_outcome(view, replaces_others=pinned is None)
    slots = []
    for card in cards:
        now = outcomes.card_outcome(card, page)
        described = now.result if card is cards[0] else None
        if page.error is not None:  # said once
            slots.append(Slot(card.name, card, (now,), _fixed(page.error if card is cards[0] else None)))
        elif pinned is None or not (card.when is None or card.when(pinned.request)):
            slots.append(Slot(card.name, card, (now,), _alone(card, now), described))
        else:
            before = outcomes.card_outcome(card, outcomes.page_outcome(pinned))
            slots += _beside(card, now, before, differences(view, pinned), described)
    return slots


def draw_card(card: Card, outcome: Outcome) -> Drawn:
    if outcome.result is None:
        return outcome.error or ""
    try:
        panel = card.draw(outcome.result)
    except Exception as error:
        return sentence_for(error)
    return replace(panel, heading=UNFINISHED) if panel is not None and outcome.result.partial else panel


def _fixed(drawn: Drawn) -> Callable[[], tuple[Drawn, int]]:
    return lambda: (drawn, 12)


def _alone(card: Card, outcome: Outcome) -> Callable[[], tuple[Drawn, int]]:
    return lambda: (draw_card(card, outcome), card.width)


def _beside(
    card: Card, now: Outcome, before: Outcome, labels: tuple[str, str], described: Result[Any] | None
) -> list[Slot]:
    @cache
    def drawn() -> Comparison:
        current, pinned = draw_card(card, now), draw_card(card, before)
        if current is None or pinned is None:
            return Comparison(current)
        return compare(current, pinned, *labels)

    def width() -> int:
        return card.width if drawn().pinned is None or card.width > 8 else 6

    both = (now, before)
    return [
        Slot(card.name, card, both, lambda: (drawn().current, width()), described),
        Slot(f"{card.name}-pinned", card, both[::-1], lambda: (drawn().pinned, width())),
        Slot(f"{card.name}-difference", card, both, lambda: (drawn().difference, 12)),
    ]
