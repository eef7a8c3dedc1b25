"""Where a link or a changed picker leads."""

from dataclasses import replace
from inspect import get_annotations
from typing import Any

from ...analysis.core.params import picker_of
from ...analysis.core.request import Request
from ..address import SHARED_FIELDS, Address
from ..components.widgets import widget_for
from ..plotting.panel import Link
from .view import View, page_of


def follow(view: View, link: Link) -> Address:
    """A link changes what it names, and what depends on that, as the classes do on the label."""
    address = with_data(view)
    if link.session is not None:
        named = (source for source in view.study.sources if link.session in (source.short_name, source.name))
        address = on_other_data(view, next(named, view.source or view.study).name, same_study=True)
    if link.page not in (None, address.page):
        address = _on_page(view, address, str(link.page))
    declared = type(view.request).model_fields
    changed = [
        name for name in link.fields.keys() & declared if link.fields[name] != getattr(view.request, name)
    ]
    outdated = [other for name in changed for other in picker_of(declared[name]).resets]
    return address.changed(dict.fromkeys(outdated)).changed(link.fields)


def _on_page(view: View, address: Address, name: str) -> Address:
    """Another page, with the label in view, the shared pickers, and the settings that both pages have."""
    here, there = type(view.request), page_of(Address(name)).request
    kept = {
        field: value
        for field, value in address.fields.items()
        if field not in SHARED_FIELDS and _group_of(field, here) is _group_of(field, there) is not None
    }
    if "label" not in address.fields and "label" in there.model_fields.keys() - view.idle_fields:
        kept["label"] = getattr(view.request, "label", None)  # each page has a default of its own
    return address.on_page(name).changed(kept)


def _group_of(field: str, request_class: type[Request]) -> type | None:
    """The class that first declares a field. Two fields of one name mean the same if they have one group."""
    return next((base for base in reversed(request_class.__mro__) if field in get_annotations(base)), None)


def with_data(view: View) -> Address:
    """The view's address with its data named, so that it means the same on any later day."""
    return replace(view.address, fields={"data": view.data_name} | dict(view.address.fields))


def with_field(view: View, name: str, value: Any) -> Address:
    fields = type(view.request).model_fields
    info = fields[name]
    # Classes only make sense with their label, so write any field that resets this one into the address.
    owners = [owner for owner in fields if name in picker_of(fields[owner]).resets]
    kept = {owner: getattr(view.request, owner) for owner in owners if owner not in view.address.fields}
    address = with_data(view).changed({**kept, **dict.fromkeys(picker_of(info).resets), name: value})
    if widget_for(info) == "conditions" and value is None and name not in view.address.fields:
        return address.changed({name: {}})  # the filter came from the data's own view, and is cleared
    if name == "label" and value is None and getattr(view.request, "label_use", None) == "optional":
        return replace(address, fields={**address.fields, "label": None})  # none, not the default
    return address


def on_other_data(view: View, name: str, same_study: bool) -> Address:
    """The address for other data, without the fields that would not apply to it.

    Sessions of a study share their columns but not their units. Other studies share neither.
    """
    declared = type(view.request).model_fields

    def carries_over(field: str, value: Any) -> bool:
        if field not in declared:
            return same_study and (field != "units" or isinstance(value, dict))
        picker = picker_of(declared[field])
        if same_study:
            names_units = picker.filters == "units" and not isinstance(value, dict)
            return not names_units and not (picker.display and declared[field].default is None)
        return declared[field].default is not None and picker.options is None

    fields = {field: value for field, value in view.address.fields.items() if carries_over(field, value)}
    fields.pop("data", None)
    address = replace(view.address, fields={"data": name, **fields})
    if isinstance(units := fields.get("units"), dict) and "unit" in units:  # ids beside other conditions
        others = {column: wanted for column, wanted in units.items() if column != "unit"}
        return address.changed({"units": others or None})
    return address
