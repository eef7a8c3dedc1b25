"""What the user did, as a change of address."""

from dataclasses import replace
from typing import Any

from ..address import Address
from ..components.page import Click
from ..components.widgets import read_widget
from ..plotting.panel import Link
from .catalog import Catalog
from .links import follow, on_other_data, with_data, with_field
from .messages import Action, ClickPoint, PressButton, SelectRange, SetPicker, SwitchTable, UseRows
from .outcomes import Turn
from .pickers import chosen_preset, presets_of
from .presenting import stepped
from .view import View, open_view, opening_source
from .what_if import sweep_address


def act(address: Address, action: Action, catalog: Catalog, turn: Turn) -> Address:
    if action.type in ("previous", "next"):
        return stepped(address, 1 if action.type == "next" else -1)
    if action.type == "leave":
        return replace(address, tour=None)
    if isinstance(action, SwitchTable):
        return replace(address, as_tables=address.as_tables ^ {action.card})
    view = open_view(address, catalog)
    match action:
        case SetPicker():
            return _set(view, action.name, action.value, catalog)
        case ClickPoint() | SelectRange() | UseRows():
            return _on_figure(view, action, turn)
        case PressButton(type="pin"):
            named = with_data(view)
            return replace(named, pin=named.fields if address.pin is None else None)
        case PressButton(type="sweep"):
            return sweep_address(view) or address
        case PressButton(type="reset"):
            return replace(address, fields={"data": view.data_name})
    return address


def _set(view: View, name: str, value: Any, catalog: Catalog) -> Address:
    fields = type(view.request).model_fields
    if name == "study":
        study, _ = catalog.find(value)
        return on_other_data(view, (opening_source(study, view.page) or study).name, same_study=False)
    if name == "data":
        return on_other_data(view, value, same_study=True)
    if name == "window":
        return with_data(view).changed({"start_ms": value[0], "stop_ms": value[1]})
    if name == "ready_made" and value in (presets := presets_of(view)):
        replaced = presets.get(chosen_preset(view, presets) or "", Link())
        return follow(
            replace(view, address=view.address.changed(dict.fromkeys(replaced.fields))), presets[value]
        )
    return with_field(view, name, read_widget(fields[name], value)) if name in fields else view.address


def _on_figure(view: View, action: ClickPoint | SelectRange | UseRows, turn: Turn) -> Address:
    card = next((card for card in view.page.cards if card.name == action.card), None)
    if card is None or view.error is not None:
        return view.address
    result, link = turn.card_outcome(card, turn.outcome(view.request)).result, None
    if result is not None and isinstance(action, ClickPoint) and card.on_click is not None:
        link = card.on_click(result, Click(**action.point.model_dump()))
    elif result is not None and isinstance(action, SelectRange) and card.on_range is not None:
        link = card.on_range(result, *sorted(action.range))
    elif result is not None and isinstance(action, UseRows) and action.button in card.on_rows:
        link = card.on_rows[action.button](result, sorted(action.rows))
    return view.address if link is None else follow(view, link)
