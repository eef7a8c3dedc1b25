"""Pinning, sweeping the field last changed, and choosing what to prefetch."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...analysis.core.params import picker_of
from ...analysis.core.request import Request
from ...analysis.errors import InputError
from ..address import Address
from ..components.card import button
from ..components.naming import value_text
from .catalog import Catalog
from .links import on_other_data, with_field
from .outcomes import Outcomes
from .pickers import options_of
from .screen import Screen
from .sweep_of import sweep_of
from .view import View, open_view


def show_tools(screen: Screen, view: View) -> None:
    pinned = view.address.pin is not None
    hint = "Keep this result, to see it together with what you try next"
    tools = [
        button("Unpin" if pinned else "Pin", "pin", "pin", hint, className="on" if pinned else None),
        button("Save", "save", "bookmark", "Save this view, or add it to a tour"),
        button("Reset", "reset", "restore", "Back to the defaults for this data"),
    ]
    if sweep_address(view) is not None:
        title = str(type(view.request).model_fields[_last_changed(view)].title).lower()
        tools.append(button(f"Sweep {title}", "sweep", "arrows-horizontal", "Try a range of its values"))
    screen.set("tools", "tools", children=tools)


def _last_changed(view: View) -> str:
    return next(reversed(list(view.address.fields)), "")


def sweep_address(view: View) -> Address | None:
    name = _last_changed(view)
    if view.error is None and name in type(view.request).model_fields:
        with suppress(InputError):
            if (sweep := sweep_of(view.request, name)) is not None:
                return Address(sweep.analysis, {"data": view.data_name, **sweep.parameters()})
    return None


def differences(view: View, pinned: View) -> tuple[str, str]:
    """A label for each of the two views, naming the fields that the user set differently."""
    values = [each.request.parameters(defaults=True) | {"data": each.data_name} for each in (view, pinned)]
    typed = dict.fromkeys(["data", *pinned.address.fields, *view.address.fields])
    names = [name for name in typed if values[0].get(name) != values[1].get(name)]
    fields = type(view.request).model_fields

    def label(name: str, value: object) -> str:
        text, title = value_text(fields[name], value), str(fields[name].title).lower()
        if name in ("where", "units", "sessions") and (not value or isinstance(value, dict)):
            return text if value else f"all {title}"
        return text if name == "data" else f"{title} {text}"

    now, before = (", ".join(label(name, own[name]) for name in names) for own in values)
    return now, before


def likely_requests(view: View, catalog: Catalog) -> Iterator[Request]:
    """What to prefetch: the next value of the field last changed, and then the next session."""
    addresses = []
    if (name := _last_changed(view)) in type(view.request).model_fields:
        picker, value = picker_of(type(view.request).model_fields[name]), getattr(view.request, name)
        if (picker.display or picker.slider) and value in (values := list(options_of(view, name)))[:-1]:
            addresses.append(with_field(view, name, values[values.index(value) + 1]))
    sources = list(view.study.sources)
    if view.source in sources[:-1] and view.page.request.scope != "study":
        addresses.append(on_other_data(view, sources[sources.index(view.source) + 1].name, same_study=True))
    for address in addresses:
        if (likely := open_view(replace(address, pin=None), catalog)).error is None:
            yield likely.request
            result = Outcomes().outcome(likely.request).result
            yield from (card.request(result) for card in view.page.cards if card.request and result)
