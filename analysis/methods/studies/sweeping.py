"""Which fields of a Request can be varied, and over which values unless told."""

import json
from collections.abc import Sequence
from functools import cache
from numbers import Real
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from pydantic import Field, JsonValue

from ...core.context import Context
from ...core.fields.trials import TrialFields
from ...core.params import DURATIONS_MS, Values, literal_choices, member_types, picker_of
from ...core.request import Request
from ...core.trials import stop_event
from ...decoding.classifiers import CLOSED_FORM, REGRESSORS
from ...errors import InputError
from ...features.defaults import default_range_ms, recorded_range_ms, resolution_ms, trial_spacing_ms
from ...text import as_text, choose_from, listing

# These can be varied but are not fields: the window's length, and the size of random subsets of the units.
LENGTH, UNIT_COUNT = "length_ms", "unit_count"
TITLES = {LENGTH: "Window length (ms)", UNIT_COUNT: "Units"}
_USUAL_NUMBERS: dict[str, Sequence[float]] = {"seed": range(8), "folds": (2, 5, 10, 20)}
_TIMES = ("start_ms", "stop_ms", "bin_ms", LENGTH)
_MOST_VALUES = 8

# The values that a field takes in turn. Each may be a list or a filter.
Settings = Annotated[tuple[JsonValue, ...], Field(min_length=1, max_length=500), get_args(Values)[-1]]


def title_of(request_class: type[Request], name: str) -> str:
    """A field's title, with its unit."""
    if name not in request_class.model_fields:
        return TITLES.get(name, name)
    info = request_class.model_fields[name]
    return f"{info.title} ({unit})" if (unit := picker_of(info).unit) else str(info.title)


def check_name(request_class: type[Request], name: str, what: str, others: Sequence[str] = ()) -> None:
    """Refuse a name that is not a field to compute with. That includes `data`, which could name any path."""
    names = [
        *others,
        *(
            field
            for field in request_class.model_fields
            if field not in {"data", *request_class.display_fields()}
        ),
    ]
    if name not in names:
        raise InputError(
            f"{what}: {request_class.analysis} has no field '{name}' to set. {choose_from(name, names)}"
        )


def _unmet_conditions(request: Request, name: str) -> dict[str, Sequence[object]]:
    """The fields whose present values keep `name` from having an effect, and the values that it needs."""
    if name in (LENGTH, "stop_ms", "bin_ms") and stop_event(request) is not None:
        return {"stop_event": ["none"]}
    info = type(request).model_fields.get(name)
    needs = picker_of(info).when if info else {}
    return {
        other: values for other, values in needs.items() if getattr(request, other) not in (*values, None)
    }


@cache
def has_usual_values(request_class: type[Request], name: str) -> bool:
    if name in TITLES:
        return True
    info = request_class.model_fields.get(name)
    if info is None or name in ("permutations", "split", "metric"):
        return False
    picker, parts = picker_of(info), member_types(info.annotation)
    if picker.display or picker.place == "hidden" or any(get_origin(part) in (tuple, dict) for part in parts):
        return False
    return bool(
        name in (*_TIMES, *_USUAL_NUMBERS) or picker.slider or picker.options or _choices(info.annotation)
    )


def check_varied(request: Request, request_class: type[Request], names: Sequence[str]) -> None:
    """Refuse to vary a field that does not exist, or that would have no effect."""
    for name in names:
        check_name(request_class, name, "vary", list(TITLES))
        for other, values in _unmet_conditions(request, name).items():
            if other not in names:
                raise InputError(
                    f"vary: {name} has no effect here. Set {other} to one of: {listing(values)}."
                )


def offered_fields(request: Request, request_class: type[Request]) -> list[str]:
    """The fields that a picker offers to vary: those with an effect, and with usual values."""
    names = [*TITLES, *request_class.model_fields]
    return [
        name
        for name in names
        if has_usual_values(request_class, name) and not _unmet_conditions(request, name)
    ]


def default_values(name: str, values: list[Any], present: Any) -> list[Any]:
    """A sweep's choices by default: the first few, or the quick classifiers, and the present one."""
    if all(map(is_number, values)):
        return values
    chosen = values[: _MOST_VALUES + 1]
    if name == "classifier":
        regresses = present in REGRESSORS
        chosen = [value for value in values if value in CLOSED_FORM and (value in REGRESSORS) == regresses]
    return [*chosen, present] if present in values and present not in chosen else chosen


def usual_values(
    request: TrialFields, request_class: type[Request], name: str, context: Context
) -> list[Any]:
    """Values worth trying for a field, around a resolved Request's own; none where only the user can know."""
    if name == UNIT_COUNT or not has_usual_values(request_class, name):
        return []
    if name in _TIMES:
        return _usual_times(request, name, context)
    info = request_class.model_fields[name]
    picker, present = picker_of(info), getattr(request, name, None)
    if name in ("window_ms", "step_ms"):
        grain, span = resolution_ms(context.session) or 1, request.span_ms
        return _around(present, [ms for ms in DURATIONS_MS if span / 100 <= ms <= span and ms % grain == 0])
    if picker.options:
        return list(picker.options(request, context))
    numbers = _USUAL_NUMBERS.get(name) or picker.slider
    return _around(present, numbers) if numbers else _choices(info.annotation)


def _usual_times(request: TrialFields, name: str, context: Context) -> list[float]:
    (start, stop), span, session = request.range_ms, request.span_ms, context.session
    grain, bin_ms = resolution_ms(session) or 1, getattr(request, "bin_ms", None)
    if name == "bin_ms":
        tried = (*DURATIONS_MS, 8, 16, 32, 64, span / 4, span / 2, span)
        fitting = [ms for ms in tried if span % ms == 0 == ms % grain]
        return _around(bin_ms or span, [ms for ms in fitting if ms >= min(span / 50, (bin_ms or span) / 4)])
    first, last = default_range_ms(session, request.align)
    recorded_from, recorded_to = recorded_range_ms(session, request.align)
    grain = max(grain, bin_ms or 0, getattr(request, "window_ms", None) or 0)
    steps = [ms for ms in DURATIONS_MS if ms % grain == 0] or [grain * 2**power for power in range(6)]
    if name == "start_ms":
        steps = [ms for ms in steps if ms >= span / 50]
        earlier = [
            start - ms
            for ms in steps
            if ms <= span and start - ms >= max(recorded_from, min(first, start - span / 2))
        ]
        return _around(start, [*earlier, *(start + ms for ms in steps if ms < span)])
    # Past the usual end too, but not into the next trial.
    longest = max(span, min(max(last, stop + span), recorded_to, trial_spacing_ms(session)) - start)
    shortest = min(max(span, last - start) / 25, span / 4)
    beyond = [ms for ms in (1.5 * span, 2 * span) if ms > DURATIONS_MS[-1] and ms % grain == 0]
    lengths = _around(span, [ms for ms in (*steps, *beyond) if shortest <= ms <= longest])
    if name == "stop_ms":
        return [start + ms for ms in lengths]
    controls = [-ms for ms in lengths if ms <= min(span, -first)]
    return [*controls[-1:], *lengths]


def _around(present: Any, values: Sequence[float]) -> list[float]:
    """A few of the values in rising order, among them the present one and its neighbour on each side."""
    if not is_number(present):
        return _thinned(sorted(set(values)), _MOST_VALUES)
    below = sorted({value for value in values if value < present}, reverse=True)
    above = sorted({value for value in values if value > present})
    from_below = min(
        len(below),
        max(_MOST_VALUES - 1 - len(above), (_MOST_VALUES - 1) * len(below) // max(len(values), 1), 2),
    )
    chosen = sorted([*_thinned(below, from_below), present, *_thinned(above, _MOST_VALUES - 1 - from_below)])
    return [int(value) if value % 1 == 0 else value for value in chosen]


def nested_times(request: TrialFields, context: Context) -> dict[str, list[float]]:
    """Lengths and bins to cross. Each is twice the last, so a bin that fits a window also fills it."""
    first, last = default_range_ms(context.session, request.align)
    longest, shortest = max(request.span_ms, last - request.range_ms[0]), resolution_ms(context.session)
    doubled = ((shortest or 0.625) * 2**power for power in range(30))
    durations = [ms for ms in doubled if ms <= longest][-6:] or [longest]
    durations = [int(ms) if ms % 1 == 0 else ms for ms in durations]
    controls = [-ms for ms in durations if ms <= -first]
    return {LENGTH: [*controls[-1:], *durations], "bin_ms": durations[:-1] or durations}


def _thinned(values: Sequence[float], most: int) -> list[float]:
    count = min(len(values), most)
    return [values[index] for index in np.linspace(0, len(values) - 1, count).round().astype(int)]


def _choices(annotation: Any) -> list[Any]:
    return literal_choices(annotation) or ([False, True] if bool in member_types(annotation) else [])


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def value_text(value: object) -> str:
    """A value of any field as text for a table or a legend."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | tuple):
        return " + ".join(map(value_text, value))
    return "default" if value is None else as_text(value)
