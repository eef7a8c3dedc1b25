"""What is served under `/export`: the dialog, and the files that it offers."""

import io
import json
import re
from collections.abc import Mapping

import flask

from ...analysis.errors import InputError
from ...analysis.runtime.job import sentence_for
from ...analysis.runtime.jobs import Jobs
from ...analysis.runtime.spreadsheet import safe_csv, table_csv
from ...analysis.text import choose_from
from ..controller.catalog import Catalog
from ..controller.outcomes import Outcomes
from ..controller.screen import as_json
from ..library.tours import find_tour
from .awaited import awaited
from .cards import Exported, exported_card
from .dialog import export_dialog
from .figures import sheet_of
from .files import rendered
from .provenance import request_fields
from .style import Style
from .tour_file import tour_html

_FOR_EXCEL = "utf-8-sig"  # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark


def _file(what: str, query: Mapping[str, str], catalog: Catalog, outcomes: Outcomes) -> tuple[str, bytes]:
    if what == "tour":
        tour = find_tour(query.get("tour", ""))
        name = " ".join(re.sub(r'[\x00-\x1f\\/:*?"<>|]', " ", tour.name).split())[:80].strip(". ")
        return f"{name or 'tour'}.html", tour_html(tour, catalog, outcomes).encode()
    card = exported_card(query, catalog, outcomes)
    if what == "dialog":
        return "dialog.json", as_json(export_dialog(card, query.get("base", "")))
    if what == "numbers":
        return f"{card.name}.csv", _numbers(card).encode(_FOR_EXCEL)
    if what in ("figure", "pdf"):
        sheet = sheet_of(
            card.exhibit(), Style.of({key: query[key] for key in Style.model_fields if key in query})
        )
        return (
            (f"{card.name}.pdf", rendered(sheet, "pdf")) if what == "pdf" else ("figure.json", as_json(sheet))
        )
    side = query.get("side", "")
    result = card.results.get(side) or next(iter(card.results.values()))
    stem = f"{card.address.page}-pinned" if side == "pinned" else card.address.page
    if what == "request":
        return f"{stem}-request.json", json.dumps(request_fields(result), indent=2).encode()
    if (name := query.get("table", "")) not in result.tables:
        raise InputError(f"table: there is no table '{name}'. {choose_from(name, result.tables)}")
    return f"{stem}-{name}.csv", table_csv(result, name).encode(_FOR_EXCEL)


def _numbers(card: Exported) -> str:
    table = card.exhibit().panel.numbers()
    if settings := card.slot.settings():
        table = table.assign(Now=settings[0], Pinned=settings[1])
    return safe_csv(table, card.slot.simulated)


def register_exports(server: flask.Flask, catalog: Catalog, jobs: Jobs) -> None:
    @server.get("/export/<any(dialog, figure, pdf, numbers, table, request, tour):what>")
    def download(what: str) -> flask.Response:
        try:
            with awaited(jobs) as outcomes:
                name, content = _file(what, flask.request.args, catalog, outcomes)
        except Exception as error:
            return flask.Response(
                sentence_for(error), 400 if isinstance(error, InputError) else 500, mimetype="text/plain"
            )
        return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=name)
