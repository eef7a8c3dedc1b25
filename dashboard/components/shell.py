"""The frame around every page: the rail, and the places that pickers and cards go."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from spikelens.dashboard.components.card import button, icon
from spikelens.dashboard.components.page import CustomPage, Page
from spikelens.dashboard.figures import theme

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
            items.append(html.A([icon(page.icon), page.title], href=page.name, **data))
    brand = [html.Img(src="assets/logo.svg", alt=""), html.B("Spikelens")]
    switch = button("", "theme", "sun-moon", "Light or dark", className="quiet")
    return html.Nav(
        [html.Div([*brand, switch], className="brand"), html.Div(items, className="pages")], id="rail"
    )


def shell(pages: Iterable[Page | CustomPage]) -> dmc.MantineProvider:
    tools = [button("Reset", "reset", "restore", "Back to the defaults for this data")]
    progress = [html.Span(id="progress-text"), button("Cancel", "cancel"), button("Resume", "resume")]
    return dmc.MantineProvider(
        [
            html.Div(
                [
                    _rail(pages),
                    html.Header(id="bar"),
                    html.Main([html.Div(progress, id="progress", role="status"), html.Div(id="cards")]),
                    html.Aside([html.Div(id="heading"), html.Div(tools, id="tools"), html.Div(id="side")]),
                ],
                id="shell",
            ),
            *(dcc.Store(id=name) for name in ("message", "reply", "navigate")),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )
