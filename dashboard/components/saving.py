"""The dialog that saves a view, and links into tours."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..library.tours import Tour
from .card import icon

CLOSE_BUTTON: Any = {"aria-label": "Close"}


def present_link(text: str, identity: str, tour: Tour) -> html.A:
    marker: dict[str, Any] = {"data-present": "true"}
    start = str(tour.steps[0].address((identity, 1)))
    return html.A(text, style=icon("player-play"), href=start, className="action", **marker)


def save_dialog() -> dmc.Modal:
    fields = [
        dmc.TextInput(id="save-name", label="Name"),
        dmc.Textarea(id="save-caption", label="Caption", description="Shown under the figures in a tour."),
        dmc.Autocomplete(
            id="save-tour", label="Add to a tour", description="Pick one, type a new name, or leave it empty."
        ),
        dmc.Button("Save view", id="save-confirm"),
        html.Div(id="save-outcome", role="status"),
    ]
    return dmc.Modal(
        dmc.Stack(fields, gap="sm"), id="save-dialog", title="Save this view", closeButtonProps=CLOSE_BUTTON
    )
