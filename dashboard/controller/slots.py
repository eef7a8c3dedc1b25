"""The cards that a view has, with those that a pinned view adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...analysis.core.params import picker_of
from ...analysis.core.result import Result
from ...analysis.runtime.job import sentence_for
from ...analysis.stats.finding import UNFINISHED
from ..components.page import Card
from ..plotting.display import Display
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
    # Where its figure shows the pinned Result too, the settings in which the two differ: now, and pinned.
    settings: Callable[[], tuple[str, str] | None] = lambda: None
    is_difference: bool = False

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
            slots += _beside(
                card, now, before, differences(view, pinned), view.data_name == pinned.data_name, described
            )
    return slots


def draw_card(card: Card, outcome: Outcome) -> Drawn:
    if outcome.result is None:
        return outcome.error or ""
    try:
        panel = Display.of(outcome.result).drawn(partial(card.draw, outcome.result))
    except Exception as error:
        return sentence_for(error)
    return replace(panel, heading=UNFINISHED) if panel is not None and outcome.result.partial else panel


def _fixed(drawn: Drawn) -> Callable[[], tuple[Drawn, int]]:
    return lambda: (drawn, 12)


def _alone(card: Card, outcome: Outcome) -> Callable[[], tuple[Drawn, int]]:
    return lambda: (draw_card(card, outcome), card.width)


def _beside(
    card: Card,
    now: Outcome,
    before: Outcome,
    labels: tuple[str, str],
    same_data: bool,
    described: Result[Any] | None,
) -> list[Slot]:
    both = (now, before)

    @cache
    def drawn() -> Comparison:
        current, pinned = draw_card(card, now), draw_card(card, before)
        if current is None or pinned is None:
            return Comparison(current)
        names = [
            Display.of(each.result).text(label) if each.result else label
            for each, label in zip(both, labels, strict=True)
        ]
        current, pinned = _with_subject(current, card, now, before), _with_subject(pinned, card, before, now)
        return compare(current, pinned, names[0], names[1], same_data)

    def width() -> int:
        return card.width if drawn().pinned is None or card.width > 8 else 6

    return [
        Slot(
            card.name,
            card,
            both,
            lambda: (drawn().current, width()),
            described,
            lambda: labels if drawn().overlaid else None,
        ),
        Slot(f"{card.name}-pinned", card, both[::-1], lambda: (drawn().pinned, width())),
        Slot(
            f"{card.name}-difference",
            card,
            both,
            lambda: (drawn().difference, 12),
            None,
            lambda: labels,
            is_difference=True,
        ),
    ]


def _with_subject(panel: Panel | str, card: Card, own: Outcome, other: Outcome) -> Panel | str:
    """The panel, with the unit or channel that a picker chose as its subject, if it depends on that."""
    if isinstance(panel, str) or panel.subject is not None or own.result is None or other.result is None:
        return panel
    request, fields = own.result.request, type(own.result.request).model_fields
    chosen = {
        name: getattr(request, name) for name in request.display_fields() if picker_of(fields[name]).options
    }
    theirs = {name: getattr(other.result.request, name, None) for name in chosen}
    if chosen == theirs or not _drawn_values(panel):
        return panel
    redrawn = draw_card(card, Outcome(replace(own.result, request=request.model_copy(update=theirs))))
    return panel if _drawn_values(redrawn) == _drawn_values(panel) else replace(panel, subject=chosen)


def _drawn_values(panel: Drawn) -> list[bytes]:
    """Those of its maps, or if it has none, of its curves."""
    traces = panel.plot.traces if isinstance(panel, Panel) and panel.plot else []
    maps = [trace["z"].tobytes() for trace in traces if trace["type"] == "heatmap"]
    return maps or [np.asarray(trace["y"]).tobytes() for trace in traces if "y" in trace]
