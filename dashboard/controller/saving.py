"""Saving the current view."""

from typing import Any

from dash import Dash, Input, Output, State, html, set_props

from ...analysis.errors import InputError
from ..address import Address
from ..library.tours import SavedView, Step, add_step, own_tours, saved_views
from .catalog import Catalog
from .links import with_data
from .view import open_view


def save_view(address: Address, catalog: Catalog, name: str, caption: str, tour_name: str) -> None:
    if not name:
        raise InputError("Give the view a name.")
    view = open_view(address, catalog)
    if view.error is not None:
        raise InputError(f"This view does not work yet. {view.error}")
    fields = dict(with_data(view).fields)
    if (label := getattr(view.request, "label", None)) is not None:
        fields.setdefault("label", label)  # so that a new column in the data does not change the view
    step = Step(caption=caption or name, analysis=address.page, fields=fields, pin=address.pin)
    saved_views.add(SavedView(name=name, view=step))
    if tour_name:
        add_step(tour_name, step)


def register_saving(app: Dash, catalog: Catalog) -> None:
    @app.callback(Input("saving", "data"), prevent_initial_call=True)
    def open_dialog(saving: dict[str, Any]) -> None:
        set_props("save-name", {"value": saving["title"]})
        set_props("save-caption", {"value": ""})
        set_props("save-tour", {"data": sorted({tour.name for tour in own_tours.all()[0].values()})})
        set_props("save-outcome", {"children": ""})
        set_props("save-dialog", {"opened": True})

    @app.callback(
        Output("save-outcome", "children"),
        Input("save-confirm", "n_clicks"),
        State("saving", "data"),
        *(State(f"save-{field}", "value") for field in ("name", "caption", "tour")),
        prevent_initial_call=True,
    )
    def save(_: int, saving: dict[str, Any], *typed: str | None) -> Any:
        try:
            save_view(Address.parse(saving["address"]), catalog, *((text or "").strip() for text in typed))
        except InputError as error:
            return html.P(str(error), className="problem")
        set_props("save-dialog", {"opened": False})
        return ""
