"""Where a link or a changed picker leads."""

from dataclasses import replace
from typing import Any

from ...analysis.core.params import picker_of
from ..address import Address
from ..components.widgets import widget_for
from ..plotting.panel import Link
from .view import View


def follow(view: View, link: Link) -> Address:
    address = with_data(view)
    if link.session is not None:
        named = (source for source in view.study.sources if link.session in (source.short_name, source.name))
        address = on_other_data(view, next(named, view.source or view.study).name, same_study=True)
    if link.page not in (None, address.page):
        address = address.on_page(str(link.page))
    return address.changed(link.fields)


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
            return same_study and field != "units"
        picker = picker_of(declared[field])
        if same_study:
            names_units = picker.filters == "units" and not isinstance(value, dict)
            return not names_units and not (picker.display and declared[field].default is None)
        return declared[field].default is not None and picker.options is None

    fields = {field: value for field, value in view.address.fields.items() if carries_over(field, value)}
    return replace(view.address, fields={"data": name, **{k: v for k, v in fields.items() if k != "data"}})
