"""A card's export dialog, and the downloads that it links to."""

import io
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode, urljoin

import flask
from dash import Dash, Input, Output, html

from ...analysis.core.result import Result
from ...analysis.errors import InputError
from ...analysis.runtime.job import sentence_for
from ...analysis.runtime.jobs import Jobs
from ...analysis.runtime.spreadsheet import safe_csv, table_csv
from ...analysis.text import choose_from
from ..address import Address
from ..components.card import button, icon
from ..controller.catalog import Catalog
from ..controller.links import with_data
from ..controller.outcomes import Outcomes
from ..controller.screen import as_json
from ..controller.slots import Slot, slots_of
from ..controller.view import open_view, pinned_view
from ..library.tours import find_tour
from ..plotting.panel import Panel
from .awaited import awaited
from .figures import standalone, subtitle
from .provenance import methods_paragraph, python_snippet, request_fields
from .tour_file import tour_html

_FOR_EXCEL = "utf-8-sig"  # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark


def _exported(
    query: Mapping[str, str], catalog: Catalog, outcomes: Outcomes
) -> tuple[Address, Slot, Result[Any]]:
    view = open_view(replace(Address.parse(query.get("address", "")), tour=None), catalog)
    slots = {slot.name: slot for slot in slots_of(view, pinned_view(view, catalog), outcomes)}
    slot = slots.get(query.get("card", ""))
    if slot is None:
        raise InputError(f"card: this page has no such card. {choose_from(query.get('card'), slots)}")
    if slot.result is None:
        raise InputError(slot.outcomes[0].error)
    return with_data(view), slot, slot.result


def _download(text: str, what: str, query: Mapping[str, str]) -> html.A:
    return html.A(
        text,
        style=icon("download"),
        href=f"export/{what}?{urlencode(query)}",
        download="",
        className="action",
    )


def _copyable(title: str, text: str) -> html.Section:
    return html.Section([html.H3([title, button("Copy", "copy")]), html.Pre(text)], className=title.lower())


def _dialog(exporting: Mapping[str, str], catalog: Catalog, outcomes: Outcomes) -> list[Any]:
    address, slot, result = _exported(exporting, catalog, outcomes)
    query = {"address": str(address), "card": slot.name}
    source = {"data-source": f"export/figure?{urlencode(query)}", "data-name": f"{address.page}-{slot.name}"}
    downloads = [
        *(button(ending.upper(), "image", "download", value=ending, **source) for ending in ("svg", "png")),
    ]
    panel, _ = slot.draw()
    if isinstance(panel, Panel) and (panel.plot is not None or panel.table is not None):
        downloads.append(_download("Its numbers (CSV)", "numbers", query))
    whole = [_download(f"{name}.csv", "table", query | {"table": name}) for name in result.tables]
    return [
        html.H3("This card"),
        html.Div(downloads, className="downloads"),
        html.H3("The whole analysis"),
        html.Div([*whole, _download("request.json", "request", query)], className="downloads"),
        _copyable("Link", urljoin(exporting["base"], str(address))),
        _copyable("Methods", methods_paragraph(result)),
        _copyable("Python", python_snippet(result)),
    ]


def _file(what: str, query: Mapping[str, str], catalog: Catalog, outcomes: Outcomes) -> tuple[str, bytes]:
    if what == "tour":
        return "tour.html", tour_html(find_tour(query.get("tour", "")), catalog, outcomes).encode()
    address, slot, result = _exported(query, catalog, outcomes)
    if what == "request":
        return f"{address.page}-request.json", json.dumps(request_fields(result), indent=2).encode()
    if what in ("figure", "numbers"):
        panel, width = slot.draw()
        if not isinstance(panel, Panel):
            raise InputError(panel or "This card has no figure.")
        if what == "numbers":
            return f"{address.page}-{slot.name}.csv", safe_csv(panel.numbers(), slot.simulated).encode(
                _FOR_EXCEL
            )
        return "figure.json", as_json(
            standalone(panel, subtitle(panel, result), slot.simulated, width, slot.card.height)
        )
    if (name := query.get("table", "")) not in result.tables:
        raise InputError(f"table: there is no table '{name}'. {choose_from(name, result.tables)}")
    return f"{address.page}-{name}.csv", table_csv(result, name).encode(_FOR_EXCEL)


def register_exports(app: Dash, catalog: Catalog, jobs: Jobs) -> None:
    @app.callback(Output("export-dialog", "children"), Input("exporting", "data"), prevent_initial_call=True)
    def fill_dialog(exporting: dict[str, str]) -> Any:
        try:
            with awaited(jobs) as outcomes:
                return html.Div(_dialog(exporting, catalog, outcomes), id="export")
        except Exception as error:
            return html.P(sentence_for(error), className="problem")

    @app.server.get("/export/<any(figure, numbers, table, request, tour):what>")
    def download(what: str) -> flask.Response:
        try:
            with awaited(jobs) as outcomes:
                name, content = _file(what, flask.request.args, catalog, outcomes)
        except InputError as error:
            return flask.Response(str(error), 400, mimetype="text/plain")
        return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=name)
