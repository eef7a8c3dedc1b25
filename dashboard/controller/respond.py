"""Answering a tab's message: apply what the user did, and say what to change on screen."""

from collections.abc import Callable

from dash import html
from dash.development.base_component import Component

from ...analysis.runtime.job import sentence_for
from ...analysis.runtime.jobs import Jobs
from ...analysis.text import counted
from ..address import HOME, Address
from ..components.naming import naming_pickers
from ..components.page import CustomPage
from ..pages import all_pages
from .actions import act
from .cards import show_cards
from .catalog import Catalog
from .dropping import applicable_view, left_behind
from .messages import Cancelled, Message, Progress, Reply
from .outcomes import Stopped, Turn
from .pickers import show_pickers
from .presenting import show_caption
from .screen import Screen
from .suggestions import read_suggestions
from .view import View, open_view, pinned_view
from .what_if import likely_requests, show_tools

_LISTS_STUDIES = "overview"


def respond(message: Message, catalog: Catalog, jobs: Jobs) -> Reply | Cancelled:
    types = [action.type for action in message.actions]
    if set(types) == {"cancel"}:
        jobs.keep_only(message.tab, message.turn, [])
        return Cancelled(cancelled=True)
    cancelled = types[-1:] == ["cancel"]  # the changes before it are kept, but not computed
    before = address = Address.parse(message.address)
    screen, view, stale, dropped, progress = Screen(message.shown), None, [], list[str](), None
    turn = (Stopped if cancelled else Turn)(jobs, message.tab, message.turn, message.polling)
    try:
        for action in message.actions:  # in a turn of their own, so that the old address's jobs are not kept
            address = act(address, action, catalog, Turn(jobs, message.tab, message.turn))
        if isinstance(page := all_pages().get(address.page), CustomPage):
            _show_instead(screen, page.name, page.layout)
        else:
            view, dropped = _view_after(before, address, catalog)
            address = view.address
            stale = show_cards(screen, view, pinned_view(view, catalog), turn, message)
            progress = _progress(view, turn)
            _show_frame(screen, view, catalog)
    except Exception as error:
        sentence = naming_pickers(sentence_for(error))
        notice = [html.Header(html.H2(sentence)), html.Footer(html.A("Start again", href=HOME))]
        view, screen = None, Screen(message.shown)  # without whatever was set before the error
        _show_instead(screen, sentence, lambda: html.Section(notice, className="card message"))
    if not message.polling:
        screen.set("dropped:sentences", "dropped", children=[html.P(sentence) for sentence in dropped])
    screen.leave("dropped")
    presenting = show_caption(screen, address, catalog)
    jobs.keep_only(turn.tab, turn.number, turn.needed)
    if view is not None and view.error is None and progress is None and not cancelled:
        jobs.prefetch(lambda: likely_requests(view, catalog))
    return Reply(
        address=str(address),
        page=address.page,
        carried=str(Address("", address.on_page("").fields)),
        bare=view is None,
        presenting=presenting,
        updates=screen.updates,
        cards=screen.cards,
        stale=stale,
        controls=screen.controls,
        shown=screen.shown,
        progress=None if cancelled else progress,
        cancelled=cancelled,
    )


def _view_after(before: Address, after: Address, catalog: Catalog) -> tuple[View, list[str]]:
    """The view that the user's actions lead to, and sentences for the values that it had to drop."""
    earlier = {"data": after.fields.get("data"), **before.fields}  # naming the data does not change it
    changed = {name for name in {*earlier, *after.fields} if earlier.get(name) != after.fields.get(name)}
    view, sentences = applicable_view(after, catalog, changed)
    if "data" in changed and after.page == before.page and after.tour == before.tour:
        sentences = left_behind(open_view(before, catalog), after) + sentences
    return view, sentences


def _progress(view: View, turn: Turn) -> Progress | None:
    if turn.unfinished:
        return Progress(fraction=turn.unfinished[0].fraction, text=turn.unfinished[0].text)
    share = read_suggestions(view)
    return Progress(fraction=share, text="Reading the sessions") if share < 1 else None


def _show_instead(screen: Screen, identity: str, layout: Callable[[], Component]) -> None:
    if screen.differs("cards", identity):
        screen.updates.append(("cards", {"children": html.Div(layout(), className="whole")}))


def _show_frame(screen: Screen, view: View, catalog: Catalog) -> None:
    show_pickers(screen, view, catalog)
    studies = _study_list(view, catalog) if view.page.name == _LISTS_STUDIES else None
    screen.set("heading", "heading", children=[html.H1(view.page.title), html.P(view.page.about)])
    screen.set("data-name", "data-name", children=view.data_name)
    screen.set("studies", "studies", children=studies)
    show_tools(screen, view)


def _study_list(view: View, catalog: Catalog) -> list[html.A]:
    return [
        html.A(
            [
                html.B(study.name),
                html.Small(f"{counted(len(study.sources), 'session')}. {study.description}"),
            ],
            href=str(Address(_LISTS_STUDIES, {"data": study.name})),
            className="on" if study.name == view.study.name else None,
        )
        for study in catalog.studies()
    ]
