"""The bar of shared pickers, and a page's own, for one view."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from inspect import get_annotations
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from cachetools import LRUCache, cached
from dash import html

from spikelens.analysis.data.session import Session
from spikelens.analysis.errors import InputError
from spikelens.analysis.features import defaults
from spikelens.analysis.requests.fields import literal_choices, picker_of
from spikelens.analysis.requests.trials import saved_view
from spikelens.dashboard.components.conditions import suggested_tags
from spikelens.dashboard.components.widgets import (
    Control,
    control,
    field_control,
    kind_of,
    number,
    select,
)
from spikelens.dashboard.figures.panel import Link
from spikelens.dashboard.views.catalog import Catalog
from spikelens.dashboard.views.screen import Screen
from spikelens.dashboard.views.view import View


def show_pickers(screen: Screen, view: View, catalog: Catalog) -> None:
    fields = type(view.request).model_fields
    # The page's own fields first, then those that it inherits, nearest first.
    declared = (name for kind in type(view.request).__mro__ for name in get_annotations(kind))
    places = {name: picker_of(fields[name]).place for name in declared if name in fields}

    def controls(*names: str) -> list[Control]:
        return [_field(view, name) for name in names if name in fields]

    window = [_window(view)] if places.get("start_ms") == "bar" else []
    upper = [*_data(view, catalog), *controls("align"), *window]
    lower = controls("label", "classes", "split", "where", "units")
    rows = [html.Div([each.layout for each in row], className="row") for row in (upper, lower) if row]
    screen.set_controls("bar", rows, upper + lower)

    side = [*_presets(view), *controls(*(name for name in places if places[name] == "side"))]
    folded = controls(*(name for name in places if places[name] == "folded" and name != "seed"), "seed")
    more = html.Details([html.Summary("More settings"), *(each.layout for each in folded)])
    screen.set_controls("side", [*(each.layout for each in side), more], side + folded)


def _value(view: View, name: str) -> Any:
    """A value that does not work is still shown, for the user to mend."""
    if view.error is not None and name in view.address.fields:
        return view.address.fields[name]
    return getattr(view.request, name)


def _field(view: View, name: str) -> Control:
    info = type(view.request).model_fields[name]
    picker = picker_of(info)
    hidden = picker.place == "hidden" or any(
        _value(view, key) not in values for key, values in picker.when.items()
    )
    if name in ("label", "classes", "split"):
        use = getattr(view.request, "label_use", None)
        hidden |= use == "none" or (use == "numeric" and name == "split")
    options = literal_choices(info.annotation)
    with suppress(InputError):  # the card says what is wrong
        options = [] if hidden else [*options, *options_of(view, name)]
    return field_control(name, info, _value(view, name), options, hidden)


def options_of(view: View, name: str) -> Sequence[Any]:
    info = type(view.request).model_fields[name]
    picker = picker_of(info)
    if kind_of(info) == "conditions":
        if "sessions" in (picker.filters, name):
            rows = [source.meta for source in view.study.sources]
            return suggested_tags(pd.DataFrame(rows, columns=view.study.session_keys).astype("str"))
        return _suggestions(view.context.session, picker.filters)
    if picker.options is not None:
        return picker.options(view.request, view.context)
    if picker.slider is not None and picker.unit == "ms" and name.startswith(("bin", "window", "step")):
        grain, longest = defaults.resolution_ms(view.context.session), math.inf
        if getattr(view.request, "stop_ms", None) is not None:
            longest = getattr(view.request, "span_ms", longest)
        return [stop for stop in picker.slider if stop <= longest and not (grain and stop % grain)]
    return picker.slider or []


@cached(LRUCache(64), key=lambda session, table: (session.fingerprint, table), lock=threading.Lock())
def _suggestions(session: Session, table: str) -> list[str]:
    return suggested_tags(session.units if table == "units" else session.trials[session.labels])


def _data(view: View, catalog: Catalog) -> list[Control]:
    studies = [(study.name, study.name) for study in (*catalog.studies(), view.study)]
    study, scope = view.study, view.page.request.scope
    whole = [(study.name, f"All {len(study.sources)} sessions")] if len(study.sources) > 1 else []
    sessions = [(source.name, source.short_name) for source in study.sources]
    choices = (
        sessions if scope == "session" else (whole or sessions) if scope == "study" else whole + sessions
    )
    chosen = view.data_name if view.data_name in dict(choices) else choices[0][0]
    return [
        control("study", "Study", "A folder of sessions.", select("study", "Study", study.name, studies)),
        control("data", "Session", "One recording.", select("data", "Session", chosen, choices, limit=1000)),
    ]


def _window(view: View) -> Control:
    ends = [_value(view, name) for name in ("start_ms", "stop_ms")]
    low, high, step = -1000.0, 2000.0, 10.0
    with suppress(InputError):
        low, high, step = _window_limits(
            view.context.session, getattr(view.request, "align", "onset"), view.page.name
        )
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
        size="sm",
        label=None,
        updatemode="drag",
        thumbFromLabel="Start of the window",
        thumbToLabel="End of the window",
    )
    first, last = number("start_ms", "Start", ends[0], "ms"), number("stop_ms", "Stop", ends[1], "ms")
    return control("window", "Window", "The range of time around the event.", first, slider, last)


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


def _presets(view: View) -> list[Control]:
    if view.page.presets is None:
        return []
    presets = presets_of(view)
    matching = (name for name, link in presets.items() if view.address.changed(link.fields) == view.address)
    chosen = max(matching, key=lambda name: len(presets[name].fields), default=None)
    widget = select(
        "ready_made", "Ready-made", chosen, [(name, name) for name in presets], placeholder="Choose…"
    )
    return [
        control("ready_made", "Ready-made", "Settings for a common question.", widget, hidden=not presets)
    ]
