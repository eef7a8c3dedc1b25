"""The frame around every page: the rail, and the places that pickers and cards go."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from ..library.tours import shipped_tours
from ..plotting import theme
from .card import button, icon
from .page import CustomPage, Page
from .saving import present_link, save_dialog

_THEME: Any = {
    "fontFamily": theme.FONT["family"],
    "primaryColor": "blue",
    "primaryShade": 7,
    "defaultRadius": "md",
}


def _rail(pages: Iterable[Page | CustomPage]) -> html.Nav:
    items: list[Any] = []
    for section, members in groupby(pages, key=lambda page: page.section):
        items.append(html.H3(section))
        for page in members:
            data: dict[str, Any] = {"data-page": page.name}
            items.append(html.A(page.title, style=icon(page.icon), href=page.name, **data))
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


def shell(pages: Iterable[Page | CustomPage]) -> dmc.MantineProvider:
    progress = [html.Span(id="progress-text"), button("Cancel", "cancel"), button("Resume", "resume")]
    return dmc.MantineProvider(
        [
            html.Div(
                [
                    _rail(pages),
                    html.Header(id="bar"),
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
