"""The one exchange between a tab and the server: what the user did, and what to change on screen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dash import html

from ...analysis.runtime.job import sentence_for
from ...analysis.runtime.jobs import Jobs
from ...analysis.text import counted
from ..address import HOME, Address
from ..components.page import CustomPage
from ..pages import all_pages
from .actions import act
from .cards import show_cards
from .catalog import Catalog
from .outcomes import Turn
from .pickers import show_pickers
from .presenting import show_caption
from .screen import Screen
from .view import View, open_view, pinned_view
from .what_if import likely_requests, show_tools


def respond(message: Mapping[str, Any], catalog: Catalog, jobs: Jobs) -> dict[str, Any]:
    address, screen = Address.parse(message["address"]), Screen(message["shown"])
    turn = Turn(jobs, str(message["tab"]), int(message["turn"]), polling=bool(message.get("polling")))
    reply: dict[str, Any] = {"stale": [], "bare": True}
    try:
        if any(action["kind"] == "cancel" for action in message["actions"]):
            jobs.keep_only(turn.tab, turn.number, [])
            return {"cancelled": True}
        for action in message["actions"]:
            address = act(address, action, catalog, turn)
        turn = Turn(jobs, turn.tab, turn.number, turn.polling)
        if isinstance(page := all_pages().get(address.page), CustomPage):
            _show_instead(screen, page.name, page.layout)
        else:
            reply = _show_view(screen, open_view(address, catalog), catalog, turn)
    except Exception as error:
        sentence = sentence_for(error)
        notice = [html.Header(html.H2(sentence)), html.Footer(html.A("Start again", href="overview"))]
        screen = Screen(message["shown"])  # without whatever was set before the error
        _show_instead(screen, sentence, lambda: html.Section(notice, className="card message"))
    presenting = show_caption(screen, address)
    jobs.keep_only(turn.tab, turn.number, turn.needed)
    waiting = turn.unfinished[0] if turn.unfinished else None
    return {
        "address": str(address),
        "page": address.page,
        "carried": str(replace(address.on_page(""), tour=None)),
        "presenting": presenting,
        "updates": screen.updates,
        "cards": screen.cards,
        "shown": screen.shown,
        "controls": screen.controls,
        "progress": waiting and {"fraction": waiting.fraction, "text": waiting.text},
        **reply,
    }


def _show_instead(screen: Screen, identity: str, layout: Any) -> None:
    if screen.differs("cards", identity):
        screen.updates.append(("cards", {"children": html.Div(layout(), className="whole")}))


def _show_view(screen: Screen, view: View, catalog: Catalog, turn: Turn) -> dict[str, Any]:
    stale = show_cards(screen, view, pinned_view(view, catalog), turn)
    show_pickers(screen, view, catalog)
    about = (view.page.request.__doc__ or "").strip().split("\n")[0]
    studies = _study_list(view, catalog) if view.page.name == HOME else None
    screen.set("heading", "heading", children=[html.H1(view.page.title), html.P(about)])
    screen.set("studies", "studies", children=studies)
    show_tools(screen, view)
    if not turn.unfinished and view.error is None:
        turn.jobs.prefetch(lambda: likely_requests(view, catalog))
    carried = replace(view.address.on_page(""), tour=None)
    if view.page.request.scope == "study" and view.source is None and "data" in carried.fields:
        # Nobody chose "all sessions" here, so the next page should not pool them.
        carried = replace(carried, fields={**carried.fields, "data": view.study.sources[0].name})
    return {"stale": stale, "bare": False, "carried": str(carried)}


def _study_list(view: View, catalog: Catalog) -> list[html.A]:
    return [
        html.A(
            [
                html.B(study.name),
                html.Small(f"{counted(len(study.sources), 'session')}. {study.description}"),
            ],
            href=str(Address(HOME, {"data": study.name})),
            className="on" if study.name == view.study.name else None,
        )
        for study in catalog.studies()
    ]
