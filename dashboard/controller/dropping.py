"""Dropping from an address the values that its data lacks, so that the page draws."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from ...analysis.core.params import Conditions, Values, literal_choices, picker_of
from ...analysis.data.session import find_column
from ...analysis.data.table import header_key
from ...analysis.errors import InputError
from ...analysis.features.filters import held_values, matching_rows
from ...analysis.text import as_text, listing
from ..address import Address
from ..components.conditions import to_tags
from ..components.naming import filter_fields, naming_pickers, setting_text
from ..components.widgets import widget_for
from .catalog import Catalog
from .pickers import options_of
from .suggestions import readable_sessions
from .view import View, open_view

_FILTER: TypeAdapter[Any] = TypeAdapter(Conditions | Values)


def applicable_view(address: Address, catalog: Catalog, changed: Collection[str]) -> tuple[View, list[str]]:
    """The view of an address without the values that do not apply, and a sentence for each of those.

    `changed` names the fields that the user has just changed. After a change of data or of a filter, any
    other value that the analysis refuses is dropped too. At other times it stays, for the user to mend.
    """
    view, sentences = open_view(address, catalog), []
    request_class = type(view.request)
    filters = filter_fields(request_class)
    moved = any(name in changed for name in ("data", *filters))
    # Derived labels and filters come first, since they decide what the other pickers offer.
    for name in sorted(request_class.model_fields, key=lambda name: (name != "derive", name not in filters)):
        info, value = request_class.model_fields[name], view.address.fields.get(name)
        if value is None or name == "data" or name in view.idle_fields:
            continue
        kept, lacking = (
            _held_conditions(view, name) if name in filters else _offered_values(view, name, moved)
        )
        if lacking:
            why = "it is not among the choices here" if name not in filters else f"{view.data_name} has none"
            sentences.append(f"{info.title}: dropped {listing(lacking, 4)}, since {why}.")
        elif moved and name in view.refused and name not in changed:
            reason = naming_pickers(view.refused[name], request_class)
            sentences.append(f"Dropped {setting_text(info, value)}. {reason}")
            kept = None
        else:
            continue
        view = open_view(view.address.changed(dict.fromkeys(picker_of(info).resets) | {name: kept}), catalog)
    return view, sentences


def left_behind(before: View, after: Address) -> list[str]:
    """The sentence for the values that were not taken along to other data."""
    fields = type(before.request).model_fields
    texts = [
        setting_text(fields[name], value)
        for name, value in before.address.fields.items()
        if name in fields and after.fields.get(name) != value and name != "data"
    ]
    return [f"Dropped what was chosen for {before.data_name}: {'; '.join(texts)}."] if texts else []


def _held_conditions(view: View, name: str) -> tuple[Any, list[str]]:
    """A filter without the conditions that no row of the data meets, and those conditions in words."""
    value, table_name = view.address.fields[name], picker_of(type(view.request).model_fields[name]).filters
    try:
        parsed = _FILTER.validate_python(value)
    except ValidationError:
        return value, []  # the card says what is wrong
    lists_ids = not isinstance(parsed, Mapping)
    if table_name == "sessions" or (lists_ids and (table_name != "units" or view.pools_sessions)):
        return value, []
    conditions = {"unit": parsed} if lists_ids else parsed
    unmet = conditions
    for session in readable_sessions(view.context.study.sources):
        table = session.units if table_name == "units" else session.trials
        unmet = {column: rest for column, wanted in unmet.items() if (rest := _unmet(table, column, wanted))}
        if not unmet:
            break
    kept = {column: _without(wanted, unmet.get(column, ())) for column, wanted in conditions.items()}
    kept = {column: wanted for column, wanted in kept.items() if wanted}
    return (kept.get("unit"), to_tags(unmet.get("unit"))) if lists_ids else (kept or None, to_tags(unmet))


def _unmet(table: pd.DataFrame, column: str, wanted: Any) -> Any:
    """Those of one column's values, or of its bounds, that keep no row."""
    with suppress(InputError):
        if isinstance(wanted, Mapping):
            met = [end for end in wanted if matching_rows(table, {column: {end: wanted[end]}}, "").any()]
            return _without(wanted, met)
        return _without(wanted, set(held_values(table[find_column(table, column, "")], wanted)))
    return wanted


def _without(wanted: Any, unwanted: Collection[Any]) -> Any:
    if isinstance(wanted, Mapping):
        return {end: bound for end, bound in wanted.items() if end not in unwanted}
    return [value for value in wanted if value not in unwanted]


def _offered_values(view: View, name: str, moved: bool) -> tuple[Any, list[str]]:
    """A field's value without the items that its picker does not offer, and those items."""
    value, info = view.address.fields[name], type(view.request).model_fields[name]
    options: list[Any] = []
    if _lists_all_its_values(view, name, moved):
        with suppress(InputError):
            options = [*literal_choices(info.annotation), *options_of(view, name)]
    # As the analyses do, take "Reaction ms" for reaction_ms, and "1" for 1.
    keys = {header_key(as_text(option)) for option in options}
    items = value if isinstance(value, list | tuple) else [value]
    lacking = [item for item in items if item not in options and header_key(as_text(item)) not in keys]
    if not (options and lacking):
        return value, []
    return _without(items, lacking) or None, [f"“{as_text(item)}”" for item in lacking]


def _lists_all_its_values(view: View, name: str, moved: bool) -> bool:
    info = type(view.request).model_fields[name]
    picker = picker_of(info)
    if picker.options is None or picker.own_words or widget_for(info) not in ("choice", "choices"):
        return False
    if name in view.refused:
        return True
    if view.pools_sessions:  # whose options may be those of its first sessions only
        return picker.display and moved
    if picker.display or widget_for(info) == "choices":
        return True
    # A column that is not offered, such as the trial's number, may serve all the same.
    return moved and view.error is None and _is_no_column(view, view.address.fields[name])


def _is_no_column(view: View, value: Any) -> bool:
    return all(
        value not in list(table) for table in (view.context.session.trials, view.context.session.units)
    )
