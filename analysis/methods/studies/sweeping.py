"""Which fields of a Request can be varied, and over which values unless told."""

import json
from collections.abc import Sequence
from functools import cache
from numbers import Real
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from pydantic import Field, JsonValue

from ...core.classifier import CLOSED_FORM
from ...core.context import Context
from ...core.params import DURATIONS_MS, Values, literal_choices, member_types, picker_of
from ...core.request import Request
from ...core.trials import TrialRequest
from ...errors import InputError
from ...features.defaults import default_range_ms, resolution_ms
from ...text import as_text, choose_from, listing

# Two things to vary that are no field: the window's length, and the size of random subsets of the units.
LENGTH, UNIT_COUNT = "length_ms", "unit_count"
TITLES = {LENGTH: "Window length (ms)", UNIT_COUNT: "Units"}
_LADDERS: dict[str, Sequence[float]] = {"seed": range(8), "folds": (2, 5, 10, 20)}
_TIMES = ("start_ms", "stop_ms", "bin_ms", LENGTH)
_MOST_VALUES = 8

# Values of any field, so lists and filters too.
Settings = Annotated[tuple[JsonValue, ...], Field(min_length=1, max_length=500), get_args(Values)[-1]]


def title_of(kind: type[Request], name: str) -> str:
    if name not in kind.model_fields:
        return TITLES.get(name, name)
    info = kind.model_fields[name]
    return f"{info.title} ({unit})" if (unit := picker_of(info).unit) else str(info.title)


def check_name(kind: type[Request], name: str, what: str, others: Sequence[str] = ()) -> None:
    """Refuse what is not a computed field of `kind`. Above all, no request chooses another's data."""
    names = [
        *others,
        *(field for field in kind.model_fields if field not in {"data", *kind.display_fields()}),
    ]
    if name not in names:
        raise InputError(f"{what}: {kind.analysis} has no field '{name}' to set. {choose_from(name, names)}")


def idle_because(request: Request, name: str) -> dict[str, Sequence[object]]:
    """The fields whose present values give `name` no effect, with the values that would."""
    info = type(request).model_fields.get(name)
    needs = picker_of(info).when if info else {}
    return {
        other: values for other, values in needs.items() if getattr(request, other) not in (*values, None)
    }


@cache
def has_usual_values(kind: type[Request], name: str) -> bool:
    if name in TITLES:
        return True
    info = kind.model_fields.get(name)
    if info is None or name in ("permutations", "split", "metric"):
        return False
    picker, parts = picker_of(info), member_types(info.annotation)
    if picker.display or picker.place == "hidden" or any(get_origin(part) in (tuple, dict) for part in parts):
        return False
    return bool(name in (*_TIMES, *_LADDERS) or picker.slider or picker.options or _choices(info.annotation))


def check_varied(request: Request, kind: type[Request], names: Sequence[str]) -> None:
    for name in names:
        check_name(kind, name, "vary", list(TITLES))
        for other, values in idle_because(request, name).items():
            if other not in names:
                raise InputError(
                    f"vary: {name} has no effect here. Set {other} to one of: {listing(values)}."
                )


def offered_fields(request: Request, kind: type[Request]) -> list[str]:
    names = [*TITLES, *kind.model_fields]
    return [name for name in names if has_usual_values(kind, name) and not idle_because(request, name)]


def usual_part(name: str, values: list[Any]) -> list[Any]:
    """Those of a field's choices that a sweep takes unless told: of the classifiers, the quick ones."""
    quick = [value for value in values if value in CLOSED_FORM and value != "ridge"]
    return quick if name == "classifier" else values[: _MOST_VALUES + 1]


def usual_values(request: TrialRequest, kind: type[Request], name: str, context: Context) -> list[Any]:
    """Values worth trying for a field of a resolved Request; none where only the user can know."""
    if name == UNIT_COUNT or not has_usual_values(kind, name):
        return []
    if name in _TIMES:
        return _usual_times(request, name, context)
    info = kind.model_fields[name]
    picker = picker_of(info)
    if name in ("window_ms", "step_ms"):
        grain, span = resolution_ms(context.session) or 1, request.span_ms
        return _thinned([ms for ms in DURATIONS_MS if span / 100 <= ms <= span / 2 and ms % grain == 0])
    if picker.options:
        return list(picker.options(request, context))
    return _thinned(_LADDERS.get(name) or picker.slider or []) or _choices(info.annotation)


def _usual_times(request: TrialRequest, name: str, context: Context) -> list[float]:
    (start, stop), span = request.range_ms, request.span_ms
    grain = resolution_ms(context.session) or 1
    if name == "bin_ms":
        tried = (*DURATIONS_MS, 8, 16, 32, 64, span / 4, span / 2, span)
        fitting = [ms for ms in tried if span % ms == 0 == ms % grain]
        return _thinned(sorted({ms for ms in fitting if ms >= span / 50})) or [span]
    first, last = default_range_ms(context.session, request.align)
    longest = span if name == "start_ms" else max(span, last - start)
    grain = max(grain, getattr(request, "bin_ms", None) or 0, getattr(request, "window_ms", None) or 0)
    ladder = [ms for ms in DURATIONS_MS if longest / 25 <= ms <= longest and ms % grain == 0]
    lengths = _thinned(ladder) or [span]
    if name == LENGTH:
        controls = [-ms for ms in lengths if ms <= min(span, -first)]
        return [*controls[-1:], *lengths]
    return [start + ms for ms in lengths] if name == "stop_ms" else [stop - ms for ms in reversed(lengths)]


def nested_times(request: TrialRequest, context: Context) -> dict[str, list[float]]:
    """Lengths and bins to cross. Each is twice the last, so a bin that fits a window also fills it."""
    first, last = default_range_ms(context.session, request.align)
    longest, shortest = max(request.span_ms, last - request.range_ms[0]), resolution_ms(context.session)
    doubled = ((shortest or 0.625) * 2**power for power in range(30))
    ladder = [ms for ms in doubled if ms <= longest][-6:] or [longest]
    ladder = [int(ms) if ms % 1 == 0 else ms for ms in ladder]
    controls = [-ms for ms in ladder if ms <= -first]
    return {LENGTH: [*controls[-1:], *ladder], "bin_ms": ladder[:-1] or ladder}


def _thinned(values: Sequence[float]) -> list[float]:
    count = min(len(values), _MOST_VALUES)
    return [values[index] for index in np.linspace(0, len(values) - 1, count).round().astype(int)]


def _choices(annotation: Any) -> list[Any]:
    return literal_choices(annotation) or ([False, True] if bool in member_types(annotation) else [])


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def value_text(value: object) -> str:
    """A value of any field as a table's cell or a legend's entry."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | tuple):
        return " + ".join(map(value_text, value))
    return "default" if value is None else as_text(value)
