"""The bar of shared pickers, and a page's own, for one view."""

import math
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from inspect import get_annotations
from typing import Any

import dash_mantine_components as dmc
from cachetools import LRUCache, cached
from dash import html

from ...analysis.core.fields.trials import LabelFields
from ...analysis.core.params import from_text, literal_choices, picker_of, to_text
from ...analysis.core.request import Request
from ...analysis.core.trials import saved_view
from ...analysis.data.session import Session
from ...analysis.errors import InputError
from ...analysis.features import defaults
from ..address import Address
from ..components.derive import derive_control
from ..components.naming import filter_fields, naming_pickers
from ..components.widgets import Control, field_control, number, select, widget_for
from ..plotting.panel import Link
from .catalog import Catalog
from .screen import Recipe, Screen
from .suggestions import suggested_tags
from .view import View

_UPPER, _LOWER = (
    ("study", "data", "align", "window"),
    ("label", "derive", "classes", "split", "where", "units"),
)
_OWN_BOXES = ("start_ms", "stop_ms")  # of the window


def show_pickers(screen: Screen, view: View, catalog: Catalog) -> None:
    places = _places(type(view.request))
    shared = [name for name, place in places.items() if place == "bar" and name not in _OWN_BOXES]
    lower = [*_LOWER, *(name for name in shared if name not in _UPPER + _LOWER)]
    bar = [*_data(view, catalog), *(_field(view, name) for name in shared)]
    if places.get("start_ms") == "bar" and not view.idle_fields.issuperset(_OWN_BOXES):
        bar.append(_window(view))

    def in_rows(layouts: dict[str, Any]) -> list[html.Div]:
        rows = ([layouts[name] for name in names if name in layouts] for names in (_UPPER, lower))
        return [html.Div(row, className="row") for row in rows if row]

    def rare_ones_folded(layouts: dict[str, Any]) -> list[Any]:
        rare = [layouts.pop(name) for name in list(layouts) if places.get(name) == "folded"]
        return [*layouts.values(), html.Details([html.Summary("More settings"), *rare], id="folded")]

    own = [_field(view, name) for name, place in places.items() if place in ("side", "folded")]
    screen.set_controls("bar", bar, in_rows)
    screen.set_controls("side", [*_presets(view), *own], rare_ones_folded)
    active = [name for name in filter_fields(view.page.request) if _value(view, name)]
    folded = [name for name in active if places[name] == "folded" and name not in view.idle_fields]
    if (
        screen.differs("folded", [view.page.name, folded]) and folded
    ):  # an active filter is never out of sight
        screen.updates.append(("folded", {"open": True}))


@cache
def _places(request_class: type[Request]) -> dict[str, str]:
    """The page's own fields first, then those that it inherits, nearest first."""
    fields = request_class.model_fields
    declared = (name for base in request_class.__mro__ for name in get_annotations(base) if name in fields)
    return {name: picker_of(fields[name]).place for name in declared}


def _value(view: View, name: str) -> Any:
    """A value that does not work is still shown, for the user to mend."""
    if view.error is not None and name in view.address.fields:
        return view.address.fields[name]
    return getattr(view.request, name)


def _field(view: View, name: str) -> Recipe:
    if name == "derive":
        rules = getattr(view.request, name)
        return Recipe(name, lambda *basis: derive_control(view.context, rules), (view.data_name, rules))
    info = type(view.request).model_fields[name]
    picker = picker_of(info)
    hidden = picker.place == "hidden" or any(
        _value(view, key) not in values for key, values in picker.when.items()
    )
    hidden |= name in view.idle_fields
    if name == "split" and isinstance(view.request, LabelFields):
        hidden |= view.request.label_use == "numeric"
    options = literal_choices(info.annotation)
    with suppress(InputError):  # the card says what is wrong
        options = [] if hidden else [*options, *options_of(view, name)]
    if picker.options is not None and view.error is None:  # with nothing to choose from, it does nothing
        hidden |= (
            not options if _value(view, name) is None else options == [_value(view, name)] == [info.default]
        )
    structure = widget_for(info), info.title, info.description, picker.slider is None
    build = partial(field_control, name, info, naming_pickers(info.description or "", view.page.request))
    return Recipe(name, build, (_value(view, name), options, hidden), structure)


def options_of(view: View, name: str) -> Sequence[Any]:
    info = type(view.request).model_fields[name]
    picker = picker_of(info)
    if widget_for(info) == "conditions":
        return suggested_tags(view, picker.filters)
    if picker.options is not None:
        return picker.options(view.request, view.context)
    if picker.slider is not None and picker.unit == "ms" and name.startswith(("bin", "window", "step")):
        grain, longest = defaults.resolution_ms(view.context.session), math.inf
        if getattr(view.request, "stop_ms", None) is not None:
            longest = getattr(view.request, "span_ms", longest)
        return [stop for stop in picker.slider if stop <= longest and not (grain and stop % grain)]
    return picker.slider or []


def _data(view: View, catalog: Catalog) -> list[Recipe]:
    studies = [(study.name, study.name) for study in (*catalog.studies(), view.study)]
    study, scope = view.study, view.page.request.scope
    whole = [(study.name, f"All {len(study.sources)} sessions")] if len(study.sources) > 1 else []
    sessions = [(source.name, source.short_name) for source in study.sources]
    choices = (
        sessions if scope == "session" else (whole or sessions) if scope == "study" else whole + sessions
    )
    chosen = view.data_name if view.data_name in dict(choices) else choices[0][0]
    return [
        Recipe("study", partial(_choice, "study", "Study", "A folder of sessions."), (study.name, studies)),
        Recipe("data", partial(_choice, "data", "Session", "One recording."), (chosen, choices)),
    ]


def _choice(name: str, title: str, help: str, value: str | None, choices: list[tuple[str, str]]) -> Control:
    widget = select(name, title, value, choices, placeholder="Choose…", limit=1000)
    return Control(name, title, help, [widget], hidden=not choices)


def _window(view: View) -> Recipe:
    limits = -1000.0, 2000.0, 10.0
    with suppress(InputError):
        limits = _window_limits(view.context.session, getattr(view.request, "align", "onset"), view.page.name)
    ends = [_value(view, "start_ms"), _value(view, "stop_ms")]
    return Recipe("window", _window_control, (ends, *limits, "stop_ms" in view.idle_fields))


def _window_control(ends: list[Any], low: float, high: float, step: float, is_stop_idle: bool) -> Control:
    start, stop = (
        end if isinstance(end, int | float) else limit for end, limit in zip(ends, (low, high), strict=True)
    )
    slider = dmc.RangeSlider(
        id={"input": "window"},
        value=[start, stop],
        min=min(low, start),
        max=max(high, stop),
        step=step,
        minRange=step,
        disabled=is_stop_idle,
        size="sm",
        label=None,
        updatemode="drag",
        thumbFromLabel="Start of the window",
        thumbToLabel="End of the window",
    )
    first, last = (
        number("start_ms", "Start", ends[0], "ms"),
        number("stop_ms", "Stop", ends[1], "ms", disabled=is_stop_idle),
    )
    return Control("window", "Window", "The range of time around the event.", [first, slider, last])


@cached(LRUCache(64), key=lambda session, *rest: (session.fingerprint, *rest), lock=threading.Lock())
def _window_limits(session: Session, align: str, analysis: str) -> tuple[float, float, float]:
    """Well beyond the default range, but within what half the trials recorded."""
    start, stop = defaults.default_range_ms(session, align)
    if (saved := saved_view(session.meta, analysis)).get("align", "onset") == align:
        start, stop = saved.get("start_ms", start), saved.get("stop_ms", stop)
    first, last = defaults.recorded_range_ms(session, align, share=0.5)
    span = max(stop - start, 100)
    low, high = max(first, start - span), min(last, stop + 2 * span)
    step = defaults.round_duration_ms(session, max(high - low, 1) / 300)
    if defaults.resolution_ms(session):
        return low, high, step
    return math.ceil(low / step) * step, math.floor(high / step) * step, step


def presets_of(view: View) -> dict[str, Link]:
    with suppress(InputError):
        return dict(view.page.presets(view.request, view.context)) if view.page.presets else {}
    return {}


def chosen_preset(view: View, presets: Mapping[str, Link]) -> str | None:
    """The Ready-made whose values the address holds; of several, the one that names most."""
    fields = Address.parse(str(view.address)).fields  # as JSON, in which a tuple is a list

    def holds(link: Link) -> bool:
        return all(fields.get(name) == from_text(to_text(value)) for name, value in link.fields.items())

    matching = [name for name, link in presets.items() if holds(link)]
    return max(matching, key=lambda name: len(presets[name].fields), default=None)


def _presets(view: View) -> list[Recipe]:
    if view.page.presets is None:
        return []
    presets = presets_of(view)
    build = partial(_choice, "ready_made", "Ready-made", "Settings for a common question.")
    return [Recipe("ready_made", build, (chosen_preset(view, presets), [(name, name) for name in presets]))]
