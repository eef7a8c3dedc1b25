"""Tours and saved views. Their buttons and fields are handled by `assets/views.js`."""

import json
from typing import Any
from urllib.parse import urlencode

import flask
from dash import html

from ...analysis.data.study import Source, Study
from ...analysis.text import counted
from ..components.card import button
from ..components.page import CustomPage, Entry
from ..components.saving import download_button, present_link
from ..library.edits import AddView, Caption, Drop, Edit, Move, Remove, Rename
from ..library.origin import changed_data
from ..library.tours import SavedView, Step, Tour, own_tours, saved_views, shipped_tours


def _button(edit: Edit, symbol: str, hint: str, text: str = "", **props: Any) -> html.Button:
    return button(text, "edit", symbol, hint, **{"data-edit": edit.model_dump_json()}, **props)


def _field(edit: Caption | Rename, name: str, **props: Any) -> html.Textarea:
    """The browser alone holds what is being typed, so that no answer from the server can overwrite it."""
    target = json.dumps(edit.model_dump(exclude={"text", "was"}))
    data: dict[str, Any] = {"data-edit": target, "data-saved": edit.text, "aria-label": name, **props}
    return html.Textarea(edit.text, rows=1, placeholder=name, key=target, **data)


def _served(name: str) -> Source | Study:
    data: Source | Study = flask.current_app.extensions["catalog"].data(name)
    return data


def _data_changes(step: Step) -> list[html.Small]:
    return [html.Small(text, className="problem") for text in changed_data(step.saved_on, _served)]


def _step_row(identity: str, tour: Tour, index: int) -> html.Li:
    step = tour.steps[index]
    up, down = (Move(of=identity, step=step.id, to=to) for to in (max(0, index - 1), index + 1))
    return html.Li(
        [
            html.A(f"{index + 1}. {step.analysis}", href=str(step.address())),
            _field(Caption(of=identity, step=step.id, text=step.caption), "Caption"),
            _button(up, "arrow-up", "Move up", disabled=index == 0),
            _button(down, "arrow-down", "Move down", disabled=index == len(tour.steps) - 1),
            _button(Drop(of=identity, step=step.id), "x", "Take out of the tour"),
            *_data_changes(step),
        ],
        key=step.id,
    )


def _tour_card(identity: str, tour: Tour, editable: bool) -> html.Section:
    export = download_button("HTML", f"export/tour?{urlencode({'tour': identity})}")
    actions: list[Any] = [present_link("Present", identity, tour), export] if tour.steps else []
    name = (
        _field(Rename(of=identity, text=tour.name), "Tour's name", title="Rename") if editable else tour.name
    )
    parts = [html.Header(html.H2(name)), html.P(f"{tour.description} {counted(len(tour.steps), 'step')}.")]
    if editable:
        actions.append(_button(Remove(shelf="tours", of=identity), "trash", "Remove the tour"))
        parts.append(html.Ul([_step_row(identity, tour, index) for index in range(len(tour.steps))]))
    return html.Section([*parts, html.Nav(actions)], className="card own" if editable else "card")


def _view_row(identity: str, saved: SavedView, tours: dict[str, Tour]) -> html.Li:
    options = [html.Option(tour.name, value=key) for key, tour in tours.items()]
    named: dict[str, Any] = {"aria-label": "Tour to add it to"}
    return html.Li(
        [
            html.A(saved.name, href=str(saved.view.address())),
            html.Span(f"{saved.view.analysis} · {saved.view.fields.get('data', '')}"),
            html.Select([*options, html.Option("A new tour", value="")], **named),
            _button(AddView(of=identity, tour=""), "presentation", "Add it as the last step", "Add to tour"),
            _button(Remove(shelf="views", of=identity), "trash", "Remove the view"),
            *_data_changes(saved.view),
        ],
        key=identity,
    )


def library_content() -> list[Any]:
    (tours, unread_tours), (views, unread_views) = own_tours.all(), saved_views.all()
    rows = [_view_row(identity, saved, tours) for identity, saved in views.items()]
    hint = html.P("Press Save on any page to keep a view here, or to add it to a tour of your own.")
    return [
        *(html.P(text, className="problem") for text in [*unread_tours, *unread_views]),
        html.H1("Tours"),
        *(_tour_card(identity, tour, editable=False) for identity, tour in shipped_tours().items()),
        *(_tour_card(identity, tour, editable=True) for identity, tour in tours.items()),
        html.H1("Saved views"),
        html.Section([html.Ul(rows), hint], className="card own"),
    ]


TOURS = CustomPage(
    "tours",
    "Tours and views",
    lambda: html.Div(library_content(), id="library"),
    lambda app: None,
    about="Present a tour, or open a view that was saved.",
    questions=["Where are my saved views?", "How do I present results, or share them as slides?"],
)

ENTRY = Entry("Tours", "presentation", [TOURS])
