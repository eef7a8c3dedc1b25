"""Filling a view's cards from their jobs."""

import time
from dataclasses import dataclass, field
from typing import Any

from dash import html

from spikelens.analysis.requests.base import Request
from spikelens.analysis.requests.result import Result
from spikelens.analysis.runtime.jobs import Job, Jobs, sentence_for
from spikelens.analysis.runtime.run import as_asked
from spikelens.dashboard.components.card import card_frame, card_style, describe, grid, notes_list
from spikelens.dashboard.components.page import Card
from spikelens.dashboard.figures.panel import Panel
from spikelens.dashboard.views.links import follow
from spikelens.dashboard.views.screen import Screen, packed
from spikelens.dashboard.views.view import View

# How long a message waits for a finished job, and then for a partial Result. A finished figure that comes
# a moment later is better than painting twice.
_FINISHED_S, _PARTIAL_S, _POLL_S = 0.08, 0.4, 0.3


@dataclass(frozen=True)
class Outcome:
    """What a card has to draw from at this moment."""

    result: Result[Any] | None = None
    error: str | None = None
    version: object = None


@dataclass
class Turn:
    """One message from a tab, and the jobs that it needs."""

    jobs: Jobs
    tab: str
    number: int
    polling: bool = False
    needed: list[Job] = field(default_factory=list)
    unfinished: list[Job] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    def outcome(self, request: Request, replaces_others: bool = False) -> Outcome:
        job = self.jobs.start(self.tab, self.number, request)
        if replaces_others and not job.done and job.version == 0 and not self.polling:
            self.jobs.keep_only(self.tab, self.number, [job])  # free the cores before waiting
        self.needed.append(job)
        job.wait(self.began + (_POLL_S if self.polling else _FINISHED_S) - time.monotonic())
        job.wait(self.began + _PARTIAL_S - time.monotonic(), or_partial=True)
        # Read in this order, a change in between costs one more poll and never a stale figure.
        done, version, result = job.done, job.version, job.result
        if not done:
            self.unfinished.append(job)
        shown = {name: getattr(request, name) for name in request.display_fields()}
        basis = (job.key, job.started, version, sorted(shown.items()))
        return Outcome(result and as_asked(result, request), job.error, basis)

    def card_outcome(self, card: Card, page: Outcome) -> Outcome:
        if card.request is None or page.result is None:
            return page
        try:
            return self.outcome(card.request(page.result))
        except Exception as error:
            return Outcome(error=sentence_for(error))


def cards_of(view: View) -> list[Card]:
    return [card for card in view.page.cards if card.when is None or card.when(view.request)]


def draw(card: Card, outcome: Outcome) -> Panel | str:
    """The card's Panel, or the sentence that says why there is none."""
    if outcome.result is None:
        return outcome.error or ""
    try:
        return card.draw(outcome.result)
    except Exception as error:
        return sentence_for(error)


def show_frames(screen: Screen, page: str, frames: list[tuple[str, int, int]]) -> None:
    if screen.differs("cards", [page, frames]):
        screen.forget("card:")
        screen.updates.append(("cards", {"children": [card_frame(*frame) for frame in frames]}))


def show_cards(screen: Screen, view: View, turn: Turn) -> list[str]:
    """Returns the names of the cards that still show an earlier result."""
    cards = cards_of(view)
    show_frames(screen, view.page.name, [(card.name, card.width, card.height) for card in cards])
    page = Outcome(error=view.error) if view.error else turn.outcome(view.request, replaces_others=True)
    stale = []
    for card in cards:
        outcome, slot = turn.card_outcome(card, page), f"card:{card.name}:"
        if outcome.result is None and outcome.error is None:
            stale.append(card.name)
            screen.leave(slot)
        elif page.error is not None and card is not cards[0]:
            hide(screen, card.name)
        elif screen.differs(f"{slot}basis", [outcome.version, outcome.error, str(view.address)]):
            facts = outcome.result if card is cards[0] else None
            width = 12 if page.error else card.width
            show_panel(screen, view, card, card.name, draw(card, outcome), width, facts)
        else:
            screen.leave(slot)
    return stale


def hide(screen: Screen, name: str) -> None:
    screen.set(f"card:{name}:look", {"card": name}, className="card unused")


def show_panel(
    screen: Screen,
    view: View,
    card: Card,
    name: str,
    panel: Panel | str,
    width: int,
    facts: Result[Any] | None,
) -> None:
    """`facts` is a Result whose trials, units and notes go under the figure."""
    slot, other, look = f"card:{name}:", None, "message"
    if isinstance(panel, str):
        panel, facts = Panel(panel), None
    elif panel.plot is not None:
        look = "plot clickable" if card.on_click else "plot"
        figure = packed(panel.plot.figure())
        if card.on_range is not None:
            figure["layout"].update(dragmode="select", selectdirection="h")
        screen.set(f"{slot}figure", {"graph": name}, figure=figure)
    elif panel.table is not None:
        look, other = "table clickable" if card.on_click else "table", grid(name, panel.table)
    else:
        look = "words"
    height = panel.height or card.height
    if other is not None:
        height = min(height, 50 + 28 * len(other.rowData))
    look += " simulated" * (view.study.simulated if view.source is None else view.source.simulated)
    links = [html.A(text, href=str(follow(view, link))) for text, link in panel.links]
    foot = [
        *([html.P(describe(facts), className="facts")] if facts else []),
        *([html.P(panel.caption)] if panel.caption else []),
        *(notes_list(facts) if facts else []),
        *([html.Nav(links)] if links else []),
    ]
    screen.set(f"{slot}look", {"card": name}, className=f"card {look}", style=card_style(width, height))
    screen.set(f"{slot}title", {"title": name}, children=panel.title)
    screen.set(f"{slot}other", {"other": name}, children=other)
    screen.set(f"{slot}foot", {"foot": name}, children=foot)
