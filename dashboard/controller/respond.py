"""Answering a tab's message: apply what the user did, and say what to change on screen."""

from collections.abc import Callable

from dash import html
from dash.development.base_component import Component

from ...analysis.runtime.job import sentence_for
from ...analysis.runtime.jobs import Jobs
from ...analysis.text import counted
from ..address import HOME, Address
from ..components.page import CustomPage
from ..pages import all_pages
from .actions import act
from .cards import show_cards
from .catalog import Catalog
from .messages import Cancelled, Message, Progress, Reply
from .outcomes import Turn
from .pickers import show_pickers
from .presenting import show_caption
from .screen import Screen
from .view import View, open_view, pinned_view
from .what_if import likely_requests, show_tools


def respond(message: Message, catalog: Catalog, jobs: Jobs) -> Reply | Cancelled:
    if any(action.type == "cancel" for action in message.actions):
        jobs.keep_only(message.tab, message.turn, [])
        return Cancelled(cancelled=True)
    address, screen = Address.parse(message.address), Screen(message.shown)
    turn = Turn(jobs, message.tab, message.turn, message.polling)
    view, stale = None, []
    try:
        for action in message.actions:
            address = act(address, action, catalog, turn)
        turn = Turn(jobs, message.tab, message.turn, message.polling)  # without the old address's jobs
        if isinstance(page := all_pages().get(address.page), CustomPage):
            _show_instead(screen, page.name, page.layout)
        else:
            view = open_view(address, catalog)
            stale = _show_view(screen, view, catalog, turn)
    except Exception as error:
        sentence = sentence_for(error)
        notice = [html.Header(html.H2(sentence)), html.Footer(html.A("Start again", href=HOME))]
        view, screen = None, Screen(message.shown)  # without whatever was set before the error
        _show_instead(screen, sentence, lambda: html.Section(notice, className="card message"))
    presenting = show_caption(screen, address)
    jobs.keep_only(turn.tab, turn.number, turn.needed)
    waiting = turn.unfinished[0] if turn.unfinished else None
    return Reply(
        address=str(address),
        page=address.page,
        carried=_carried_query(address, view),
        bare=view is None,
        presenting=presenting,
        updates=screen.updates,
        cards=screen.cards,
        stale=stale,
        controls=screen.controls,
        shown=screen.shown,
        progress=None if waiting is None else Progress(fraction=waiting.fraction, text=waiting.text),
    )


def _show_instead(screen: Screen, identity: str, layout: Callable[[], Component]) -> None:
    if screen.differs("cards", identity):
        screen.updates.append(("cards", {"children": html.Div(layout(), className="whole")}))


def _show_view(screen: Screen, view: View, catalog: Catalog, turn: Turn) -> list[str]:
    """Returns the names of the cards that still show an earlier result."""
    stale = show_cards(screen, view, pinned_view(view, catalog), turn)
    show_pickers(screen, view, catalog)
    about = (view.page.request.__doc__ or "").strip().split("\n")[0]
    studies = _study_list(view, catalog) if view.page.name == HOME else None
    screen.set("heading", "heading", children=[html.H1(view.page.title), html.P(about)])
    screen.set("studies", "studies", children=studies)
    show_tools(screen, view)
    if not turn.unfinished and view.error is None:
        turn.jobs.prefetch(lambda: likely_requests(view, catalog))
    return stale


def _carried_query(address: Address, view: View | None) -> str:
    """The shared pickers' values, for links to other pages."""
    fields = dict(address.on_page("").fields)
    if view is not None and view.page.request.scope == "study" and view.source is None and "data" in fields:
        # Nobody chose "all sessions" here, so the next page should not pool them.
        fields["data"] = view.study.sources[0].name
    return str(Address("", fields))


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
