"""The frame around every page: the rail, the tabs, and the places that pickers and cards go."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from ..library.tours import shipped_tours
from ..plotting import theme
from .card import button, icon
from .page import Entry
from .saving import present_link, save_dialog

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


def _holding(entry: Entry) -> dict[str, Any]:
    """The attribute by which the browser's script finds the open page's entry and tabs."""
    return {"data-holds": " ".join(page.name for page in entry.pages)}


def _tabs(entries: Sequence[Entry]) -> html.Div:
    rows = [
        html.Nav([_page_link(page.title, page.name) for page in entry.pages], **_holding(entry))
        for entry in entries
    ]
    return html.Div(rows, id="tabs")


def _rail(entries: Sequence[Entry]) -> html.Nav:
    items = [
        _page_link(entry.title, entry.pages[0].name, style=icon(entry.icon), **_holding(entry))
        for entry in entries
    ]
    brand = [html.Img(src="assets/logo.svg", alt=""), html.B("Spikelens")]
    switch = button("", "theme", "sun-moon", "Light or dark", className="quiet")
    return html.Nav(
        [html.Div([*brand, switch], className="brand"), html.Div(items, className="pages")], id="rail"
    )


def _welcome() -> html.Div:
    """Shown until it is dismissed, once for each browser."""
    links = [present_link(tour.name, identity, tour) for identity, tour in shipped_tours().items()]
    close = button("", "dismiss", "x", "Dismiss", className="quiet")
    return html.Div([html.B("New here? Take a short tour."), html.Nav(links), close], id="welcome")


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
    return dmc.MantineProvider(
        [
            html.Div(
                [
                    _rail(entries),
                    html.Header(id="bar"),
                    _tabs(entries),
                    _presenter(),
                    html.Main(
                        [html.Div(progress, id="progress", role="status"), _welcome(), html.Div(id="cards")]
                    ),
                    html.Aside(
                        [
                            html.Div(id="heading"),
                            html.Div(id="tools"),
                            html.Div(id="side"),
                            html.Nav(id="studies"),
                        ]
                    ),
                ],
                id="shell",
            ),
            *(dcc.Store(id=name) for name in ("navigate", "exporting", "saving")),
            dmc.Modal(id="export-dialog", title="Export", size="xl"),
            save_dialog(),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )
