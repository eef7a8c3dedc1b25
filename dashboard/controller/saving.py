"""Saving the current view, and editing saved work: the server's half of `assets/views.js`."""

from collections.abc import Callable
from typing import Annotated, Any

import flask
from pydantic import BaseModel, Field, ValidationError

from ...analysis.errors import InputError
from ...analysis.runtime.job import sentence_for
from ..address import Address
from ..library.edits import Done, Edit, Trimmed, apply_all, save
from ..library.origin import origin_of
from ..library.tours import Step, own_tours
from ..pages.tours import library_content
from .catalog import Catalog
from .links import with_data
from .screen import as_json
from .view import open_view, pinned_view


class Saving(BaseModel):
    id: str = Field(min_length=1)  # made when the dialog opens, so that sending it again saves nothing more
    address: str
    name: Trimmed
    caption: Trimmed = ""
    tour: Trimmed = ""


class Editing(BaseModel):
    edits: list[Annotated[Edit, Field(discriminator="type")]]


def save_view(saving: Saving, catalog: Catalog) -> Done:
    if not saving.name:
        raise InputError("Give the view a name.")
    view = open_view(Address.parse(saving.address), catalog)
    if view.error is not None:
        raise InputError(f"This view does not work yet. {view.error}")
    fields, pinned = dict(with_data(view).fields), pinned_view(view, catalog)
    if (label := getattr(view.request, "label", None)) is not None:
        fields.setdefault("label", label)  # so that a new column in the data does not change the view
    step = Step(
        id=saving.id,
        caption=saving.caption or saving.name,
        analysis=view.address.page,
        fields=fields,
        pin=with_data(pinned).fields if pinned else None,
        as_tables=sorted(view.address.as_tables),
        saved_on={each.data_name: origin_of(each.source or each.study) for each in (view, pinned) if each},
    )
    return save(saving.name, step, saving.tour)


def _answer(work: Callable[[bytes], Done]) -> flask.Response:
    if not flask.request.is_json:  # which a form on another site cannot send
        return flask.Response("Send the message as application/json.", 415, mimetype="text/plain")
    try:
        done = work(flask.request.get_data())
    except ValidationError:
        sentence = "The server cannot read this message. If Spikelens was upgraded, reload the page."
        return flask.Response(sentence, 400, mimetype="text/plain")
    except Exception as error:
        return flask.Response(sentence_for(error), 400, mimetype="text/plain")
    return _json({"sentence": done.sentence, "undo": [edit.model_dump(mode="json") for edit in done.undo]})


def _json(value: Any) -> flask.Response:
    return flask.Response(as_json(value), mimetype="application/json")


def register_saving(server: flask.Flask, catalog: Catalog) -> None:
    @server.post("/library/save")
    def save_current() -> flask.Response:
        return _answer(lambda body: save_view(Saving.model_validate_json(body), catalog))

    @server.post("/library/edit")
    def edit() -> flask.Response:
        return _answer(lambda body: apply_all(Editing.model_validate_json(body).edits))

    @server.get("/library/content")
    def content() -> flask.Response:
        return _json(library_content())

    @server.get("/library/tour-names")
    def tour_names() -> flask.Response:
        return _json(sorted({tour.name for tour in own_tours.all()[0].values()}))
