"""The dialog that saves a view, links into tours, downloads, and the notice of what happened."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..library.tours import Tour
from .card import button, icon

CLOSE_BUTTON: Any = {"aria-label": "Close"}


def present_link(text: str, identity: str, tour: Tour) -> html.A:
    marker: dict[str, Any] = {"data-present": "true"}
    start = str(tour.steps[0].address((identity, 1)))
    return html.A(text, style=icon("player-play"), href=start, className="action", **marker)


def download_button(text: str, address: str) -> html.Button:
    """Not a link, which would fail without a word when the server refuses or is gone."""
    return button(text, "download", "download", value=address)


def save_dialog() -> dmc.Modal:
    # With `debounce`, Dash hears of the text only afterwards, and cannot write a stale copy over typing.
    fields = [
        dmc.TextInput(id="save-name", label="Name", debounce=True),
        dmc.Textarea(
            id="save-caption",
            label="Caption",
            description="Shown under the figures in a tour.",
            debounce=True,
        ),
        dmc.Autocomplete(
            id="save-tour",
            label="Add to a tour",
            description="Pick one, type a new name, or leave it empty.",
            debounce=True,
        ),
        dmc.Button("Save view", id="save-confirm"),
        html.Div(id="save-outcome", role="status", className="problem"),
    ]
    return dmc.Modal(
        dmc.Stack(fields, gap="sm"), id="save-dialog", title="Save this view", closeButtonProps=CLOSE_BUTTON
    )


def notice() -> html.Div:
    """Filled by `assets/asking.js`."""
    close = button("", "close-notice", "x", "Dismiss this notice", className="quiet")
    return html.Div([html.Span(role="status"), button("Undo", "offer"), close], id="notice")
