"""The widget for a Request's field, which follows from the field's type and its `Picker`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin

import dash_mantine_components as dmc
from dash import html
from pydantic.fields import FieldInfo

from ...analysis.core.params import from_text, literal_choices, member_types, picker_of, to_text
from ...analysis.text import as_text
from ...analysis.wording.options import written
from .conditions import from_tags, to_tags

Widget = Literal["conditions", "choices", "list", "switch", "choice", "typed choice", "number", "text"]
# Closed lists are left out of the page, or their hundreds of options would slow every change.
_DROPDOWN: Any = {"width": "max-content", "position": "bottom-start", "shadow": "md", "keepMounted": False}


@dataclass(frozen=True)
class Control:
    """Inputs under one label. The last one moves over `stops`, if there are any."""

    name: str
    title: str
    help: str
    inputs: list[Any]
    hidden: bool = False
    stops: list[float] | None = None

    def layout(self) -> html.Div:
        label = html.Span(self.title, title=self.help, className="label")
        look = f"control {self.name}"
        return html.Div([label, *self.inputs], id={"box": self.name}, className=look, hidden=self.hidden)


@cache
def widget_for(info: FieldInfo) -> Widget:
    types = {get_origin(member) or member for member in member_types(info.annotation)}
    has_options = picker_of(info).options is not None and picker_of(info).slider is None
    if dict in types:
        holds_anything = all(get_args(each)[1:] in ((), (Any,)) for each in member_types(info.annotation))
        return "text" if holds_anything else "conditions"
    if tuple in types:
        fixed = (has_options or literal_choices(info.annotation)) and not picker_of(info).free
        return "choices" if fixed else "list"
    if types == {bool}:
        return "switch"
    if has_options and (picker_of(info).free or {Literal, float} <= types):
        return "typed choice"
    if has_options or (Literal in types and not types & {int, float, str}):
        return "choice"
    return "number" if types <= {int, float} else "text"


def read_widget(info: FieldInfo, shown: Any) -> Any:
    """The field's value from its widget's; None for an empty one."""
    widget = widget_for(info)
    if shown in (None, "", []):
        return None
    if widget == "conditions":
        return from_tags(shown, of_units=picker_of(info).filters == "units")
    if widget in ("choices", "list"):
        return [from_text(item) for item in shown]
    if widget == "typed choice" and isinstance(shown, list):  # of its tags, the newest replaces the other
        shown = shown[-1]
    return from_text(shown) if isinstance(shown, str) else shown


def _common(key: str, title: str) -> dict[str, Any]:
    return {"id": {"input": key}, "size": "xs", "aria-label": title}


def select(key: str, title: str, value: Any, choices: Sequence[tuple[Any, str]], **props: Any) -> Any:
    data = [{"value": text, "label": label} for text, label in dict(choices).items()]
    settings = {"searchable": len(data) > 12, "limit": 200, "allowDeselect": False, **props}
    return dmc.Select(**_common(key, title), data=data, value=value, comboboxProps=_DROPDOWN, **settings)


def number(key: str, title: str, value: Any, unit: str = "", **props: Any) -> Any:
    shown = value if isinstance(value, int | float) and not isinstance(value, bool) else ""
    suffix = f" {unit}" if unit else ""
    return dmc.NumberInput(
        **_common(key, title), value=shown, suffix=suffix, debounce=True, hideControls=True, **props
    )


def field_control(
    name: str, info: FieldInfo, help: str, value: Any, options: Sequence[Any], hidden: bool
) -> Control:
    """`options` are the field's choices, a filter's suggestions, or a slider's stops."""
    widget, picker, title = widget_for(info), picker_of(info), info.title or name
    values = list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
    as_typed = picker.options is not None and not picker.own_words
    choices = [] if widget == "conditions" else _choices([*options, *values], as_typed)
    many = {
        **_common(name, title),
        "placeholder": "" if values and value != {} else picker.empty,
        "limit": 200,
        "clearable": True,
        "comboboxProps": _DROPDOWN,
    }
    inputs: list[Any]
    if widget == "conditions":
        inputs = [_tags(to_tags(value), options, splitChars=[], **many)]
    elif widget == "choices":
        data = [{"value": text, "label": label} for text, label in dict(choices).items()]
        chosen = list(dict.fromkeys(map(to_text, values)))
        inputs = [dmc.MultiSelect(**many, value=chosen, data=data, searchable=True, disabled=not data)]
    elif widget in ("list", "typed choice"):
        inputs = [_tags([to_text(each) for each in values], [to_text(each) for each in options], **many)]
    elif widget == "switch":
        inputs = [dmc.Switch(**_common(name, title) | {"id": {"switch": name}}, checked=value is True)]
    elif widget == "choice":
        shown = None if value is None else to_text(value)
        empty = {"placeholder": picker.empty, "clearable": info.default is None, "disabled": not choices}
        inputs = [select(name, title, shown, choices, **empty)]
    elif widget == "text":
        shown = "" if value is None else to_text(value)
        inputs = [dmc.TextInput(**_common(name, title), value=shown, placeholder=picker.empty, debounce=True)]
    else:
        inputs = [number(name, title, value, picker.unit, placeholder=picker.empty)]
        if picker.slider is not None:
            stops = list(options or picker.slider)
            inputs.append(_slider(name, title, value, stops))
            return Control(name, title, help, inputs, hidden, stops)
    return Control(name, title, help, inputs, hidden)


def _tags(tags: list[str], suggested: Sequence[str], **props: Any) -> Any:
    """Whenever its suggestions change, the widget drops the tags that are not among them."""
    data = list(dict.fromkeys([*suggested, *tags]))
    return dmc.TagsInput(value=list(dict.fromkeys(tags)), data=data, **props)


def _choices(options: list[Any], as_typed: bool) -> list[tuple[str, str]]:
    """Each option's text for the address, and its label. Names from the user's data stay as typed."""
    return [(to_text(each), as_text(each) if as_typed else written(each)) for each in options]


def _slider(name: str, title: str, value: Any, stops: list[float]) -> Any:
    """A slider whose value is an index into `stops`, so that uneven stops are evenly spaced."""
    target = value if isinstance(value, int | float) else stops[0]
    position = min(range(len(stops)), key=lambda index: abs(stops[index] - target))
    look = {"size": "sm", "label": None, "updatemode": "drag", "thumbLabel": title}
    return dmc.Slider(
        id={"input": f"{name}.slider"}, value=position, min=0, max=max(1, len(stops) - 1), **look
    )
