"""The frame around every page: the rail, the tabs, and the places that pickers and cards go."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from ..library.tours import shipped_tours
from ..plotting import theme
from .card import button, icon
from .page import CustomPage, Entry, Page
from .saving import CLOSE_BUTTON, notice, present_link, save_dialog

_THEME: Any = {
    "fontFamily": theme.FONT["family"],
    "primaryColor": "blue",
    "primaryShade": 7,
    "defaultRadius": "md",
}


def _page_link(text: str, page_name: str, **props: Any) -> html.A:
    """The browser's script adds the shared pickers' values to its address."""
    data: dict[str, Any] = {"data-page": page_name, **props}
    return html.A(text, href=page_name, **data)


def _named(text: str) -> dict[str, Any]:
    return {"aria-label": text}


def _holding(entry: Entry) -> dict[str, Any]:
    """The attribute by which the browser's script finds the open page's entry and tabs."""
    return {"data-holds": " ".join(page.name for page in entry.pages)}


def _tabs(entries: Sequence[Entry]) -> html.Div:
    rows = [
        html.Nav([_tab(page) for page in entry.pages], **_named(entry.title), **_holding(entry))
        for entry in entries
    ]
    return html.Div(rows, id="tabs")


def _tab(page: Page | CustomPage) -> html.A:
    """The search box finds a page by what its tab carries."""
    questions = "\n".join(filter(None, [*page.questions, page.about]))
    return _page_link(page.title, page.name, **{"data-questions": questions})


def _search() -> html.Div:
    """A plain element, since Dash cannot empty a box of its own before it has heard of the typing."""
    named = _named("Find a page by your question")
    box = html.Textarea(id="question", placeholder="Ask or search  /", rows=1, wrap="off", **named)
    return html.Div([box, html.Div(id="found", role="status")], id="search", role="search")


def _rail(entries: Sequence[Entry]) -> html.Nav:
    items = [
        _page_link(entry.title, entry.pages[0].name, style=icon(entry.icon), **_holding(entry))
        for entry in entries
    ]
    brand = [html.Img(src="assets/logo.svg", alt=""), html.B("Spikelens")]
    switch = button("", "theme", "sun-moon", "Light or dark", className="quiet")
    parts = [html.Div([*brand, switch], className="brand"), _search(), html.Div(items, className="pages")]
    return html.Nav(parts, id="rail", **_named("Subjects"))


def _welcome() -> html.Div:
    """Shown until it is dismissed, once for each browser."""
    links = [present_link(tour.name, identity, tour) for identity, tour in shipped_tours().items()]
    close = button("", "dismiss", "x", "Dismiss", className="quiet")
    return html.Div(
        [html.B("New here? Take a short tour."), html.Div(links, className="links"), close], id="welcome"
    )


def _presenter() -> html.Footer:
    buttons = [
        button("", "previous", "chevron-left", "Previous step (←)"),
        button("", "next", "chevron-right", "Next step (→)"),
        button("", "controls", "adjustments-horizontal", "Show or hide the pickers"),
        button("", "leave", "x", "Leave the tour (Esc)"),
    ]
    return html.Footer([html.Div(id="caption"), html.Nav(buttons)], id="presenter")


def shell(entries: Sequence[Entry]) -> dmc.MantineProvider:
    progress = [html.Span(id="progress-text"), button("Cancel", "cancel"), button("Resume", "resume")]
    # A narrow screen folds the pickers away behind this line.
    folding = [html.B(id="data-name"), button("Settings", "controls", "adjustments-horizontal")]
    main = [
        html.Div(progress, id="progress", role="status"),
        _welcome(),
        html.Div(id="dropped", role="status"),
    ]
    return dmc.MantineProvider(
        [
            html.Div(
                [
                    button("Skip to the figures", "skip"),
                    _rail(entries),
                    html.Div(folding, id="folding"),
                    html.Header(id="bar"),
                    _tabs(entries),
                    _presenter(),
                    html.Main([*main, html.Div(id="cards")], tabIndex="-1"),
                    html.Aside(
                        [
                            html.Div(id="heading"),
                            html.Div(id="tools"),
                            html.Div(id="side"),
                            html.Div(id="studies"),
                        ]
                    ),
                ],
                id="shell",
            ),
            dcc.Store(id="navigate"),
            dmc.Modal(id="export-dialog", title="Export", size="xl", closeButtonProps=CLOSE_BUTTON),
            save_dialog(),
            notice(),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )
