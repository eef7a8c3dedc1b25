"""Tours and saved views: present, export, reorder and remove."""

from typing import Any
from urllib.parse import urlencode

from dash import ALL, Dash, Input, Output, ctx, dcc, html, no_update

from ...analysis.data.fingerprint import fingerprint
from ...analysis.errors import InputError
from ...analysis.text import counted
from ..components.card import icon
from ..components.page import CustomPage, Entry
from ..components.saving import present_link
from ..library.tours import Step, Tour, own_tours, saved_views, shipped_tours


def _target(identity: str, step: Step | None = None, index: int = -1) -> dict[str, Any]:
    """A step is named by its content too, so that an edit from an outdated page cannot hit another."""
    return {"of": identity, "index": index, "was": fingerprint(step.model_dump()) if step else ""}


def _button(edit: str, target: dict[str, Any], symbol: str, hint: str) -> html.Button:
    label: dict[str, Any] = {"aria-label": hint}
    return html.Button(
        style=icon(symbol), id={"edit": edit, **target}, title=hint, className="action", **label
    )


def _step_row(identity: str, index: int, step: Step) -> html.Li:
    target = _target(identity, step, index)
    return html.Li(
        [
            html.A(f"{index + 1}. {step.analysis}", href=str(step.address())),
            dcc.Input(
                id={"caption": "step", **target}, value=step.caption, debounce=True, placeholder="Caption"
            ),
            _button("up", target, "arrow-up", "Move up"),
            _button("down", target, "arrow-down", "Move down"),
            _button("drop", target, "x", "Take out of the tour"),
        ]
    )


def _tour_card(identity: str, tour: Tour, editable: bool) -> html.Section:
    export = f"export/tour?{urlencode({'tour': identity})}"
    actions: list[Any] = [
        html.A("HTML", style=icon("download"), href=export, download="", className="action")
    ]
    actions = [present_link("Present", identity, tour), *actions] if tour.steps else []
    parts = [
        html.Header(html.H2(tour.name)),
        html.P(f"{tour.description} {counted(len(tour.steps), 'step')}."),
    ]
    if editable:
        actions.append(_button("remove-tour", _target(identity), "trash", "Remove the tour"))
        parts.append(html.Ul([_step_row(identity, *numbered) for numbered in enumerate(tour.steps)]))
    return html.Section([*parts, html.Nav(actions)], className="card own" if editable else "card")


def _content(problem: str | None = None) -> list[Any]:
    (tours, unread_tours), (views, unread_views) = own_tours.all(), saved_views.all()
    rows = [
        html.Li(
            [
                html.A(saved.name, href=str(saved.view.address())),
                html.Span(f"{saved.view.analysis} · {saved.view.fields.get('data', '')}"),
                _button("remove-view", _target(identity), "trash", "Remove the view"),
            ]
        )
        for identity, saved in views.items()
    ]
    hint = html.P("Press Save on any page to keep a view here, or to add it to a tour of your own.")
    return [
        *(html.P(text, className="problem") for text in [problem, *unread_tours, *unread_views] if text),
        html.H1("Tours"),
        *(_tour_card(identity, tour, editable=False) for identity, tour in shipped_tours().items()),
        *(_tour_card(identity, tour, editable=True) for identity, tour in tours.items()),
        html.H1("Saved views"),
        html.Section([html.Ul(rows), hint], className="card own"),
    ]


def _edited(tour: Tour, target: dict[str, Any], caption: Any) -> Tour:
    steps, index, edit = list(tour.steps), target["index"], target.get("edit")
    if index >= len(steps) or _target("", steps[index])["was"] != target["was"]:
        raise InputError("This tour was changed in another tab. It is shown as it is now; try again.")
    step = steps.pop(index)
    if edit is None:
        steps.insert(index, step.model_copy(update={"caption": caption}))
    elif edit != "drop":
        steps.insert(max(0, index + (1 if edit == "down" else -1)), step)
    return tour.model_copy(update={"steps": steps})


def _register(app: Dash) -> None:
    any_target = {"of": ALL, "index": ALL, "was": ALL}

    @app.callback(
        Output("library", "children"),
        Input({"edit": ALL, **any_target}, "n_clicks"),
        Input({"caption": ALL, **any_target}, "value"),
        prevent_initial_call=True,
    )
    def edit(*_: Any) -> Any:
        # Components that have just appeared all trigger at once; a person changes one.
        if len(ctx.triggered) != 1 or (value := ctx.triggered[0]["value"]) is None:
            return no_update
        target = dict(ctx.triggered_id)
        try:
            if target.get("edit") == "remove-view":
                saved_views.remove(target["of"])
            elif target.get("edit") == "remove-tour":
                own_tours.remove(target["of"])
            else:
                own_tours.edit(target["of"], lambda tour: _edited(tour, target, value))
        except InputError as error:
            return _content(str(error))
        return _content()


TOURS = CustomPage("tours", "Tours and views", lambda: html.Div(_content(), id="library"), _register)

ENTRY = Entry("Tours", "presentation", [TOURS])
