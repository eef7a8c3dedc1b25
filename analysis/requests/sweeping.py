"""Which fields of a Request can be varied, and over which values unless told."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import prod
from numbers import Real
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np
from pydantic import Field, JsonValue

from spikelens.analysis.errors import InputError
from spikelens.analysis.features.defaults import default_range_ms, resolution_ms
from spikelens.analysis.requests.base import Request
from spikelens.analysis.requests.classifier import CLOSED_FORM
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import DURATIONS_MS, Values, picker_of
from spikelens.analysis.requests.trials import TrialRequest
from spikelens.analysis.text import as_text, choose_from, listing

# Two things to vary that are no field: the window's length, and the size of random subsets of the units.
LENGTH, UNIT_COUNT = "length_ms", "unit_count"
TITLES = {LENGTH: "Window length (ms)", UNIT_COUNT: "Units"}
_LADDERS: dict[str, Sequence[float]] = {"seed": range(8), "folds": (2, 5, 10, 20)}
_TIMES = ("start_ms", "stop_ms", "bin_ms", LENGTH)
_MOST_VALUES = 8
MOST_POINTS = 50_000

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


def has_usual_values(kind: type[Request], name: str) -> bool:
    if name in TITLES:
        return True
    info = kind.model_fields.get(name)
    if info is None or name in ("permutations", "split", "metric"):
        return False
    picker, parts = picker_of(info), list(_parts(info.annotation))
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


def check_grids(grids: Sequence[Mapping[str, Sequence[Any]]], sessions: int, subsets: int) -> None:
    sizes = (prod(map(len, grid.values())) * (subsets if UNIT_COUNT in grid else 1) for grid in grids)
    if (points := sessions * sum(sizes)) > MOST_POINTS:
        raise InputError(
            f"values: this sweep has {points:,} points, past the limit of {MOST_POINTS:,}. "
            "Use fewer values, subsets or sessions."
        )
    for grid in grids:
        if not all(is_number(ms) for name in ("start_ms", "stop_ms") for ms in grid.get(name, ())):
            raise InputError("values: each start_ms or stop_ms is a number of ms.")
        if not all(is_number(ms) and ms for ms in grid.get(LENGTH, ())):
            raise InputError(f"values: each {LENGTH} is a number of ms other than 0.")
        if not all(is_number(n) and n >= 1 and n % 1 == 0 for n in grid.get(UNIT_COUNT, ())):
            raise InputError(f"values: each {UNIT_COUNT} is a whole number from 1.")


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
        fitting = [ms for ms in (*DURATIONS_MS, 8, 16, 32, 64, span) if span % ms == 0 == ms % grain]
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


def _thinned(values: Sequence[float]) -> list[float]:
    count = min(len(values), _MOST_VALUES)
    return [values[index] for index in np.linspace(0, len(values) - 1, count).round().astype(int)]


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for part in get_args(annotation):
            yield from _parts(part)


def _choices(annotation: Any) -> list[Any]:
    parts = list(_parts(annotation))
    literals = [value for part in parts if get_origin(part) is Literal for value in get_args(part)]
    return literals or ([False, True] if bool in parts else [])


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def value_text(value: object) -> str:
    """A value of any field as a table's cell or a legend's entry."""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | tuple):
        return " + ".join(map(value_text, value))
    return "default" if value is None else as_text(value)


def table_cells(
    settings: Sequence[Mapping[str, Any]], names: Sequence[str]
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """From a setting to its cells. A column is of numbers, or else all text; a field not set is blank."""
    numeric = {name for name in names if all(is_number(each[name]) for each in settings if name in each)}
    return lambda setting: {
        name: setting.get(name, np.nan) if name in numeric else value_text(setting.get(name, ""))
        for name in names
    }
