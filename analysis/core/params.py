"""Declaring a parameter once, for the picker, the URL, the command line and the reference."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np
from pydantic import BeforeValidator, Field
from pydantic.fields import FieldInfo
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from ..features.filters import Value


@dataclass(frozen=True)
class Picker:
    """How a field is offered. The widget follows from the field's type and from these hints."""

    unit: str = ""
    # The choices that the data offers, from the resolved Request and its Context.
    options: Callable[[Any, Any], Sequence[Value]] | None = None
    # Whether those options are our own words, such as the names of fields, and not names in the data.
    own_words: bool = False
    # Whether a list also takes values that are not among the options.
    free: bool = False
    # Stops for a slider. Values between or beyond them stay valid in a Request.
    slider: Sequence[float] | None = None
    # Shown only while other fields have one of these values.
    when: Mapping[str, Sequence[object]] = field(default_factory=dict)
    # Fields that go back to their defaults when this one is changed.
    resets: Sequence[str] = ()
    # The table that a field of conditions filters.
    filters: Literal["trials", "units", "sessions"] = "trials"
    # What an empty picker means.
    empty: str = "default"
    place: Literal["bar", "side", "folded", "hidden"] = "side"
    # Changes only how the Result is drawn: not in the cache key, and never seen by `compute`.
    display: bool = False


def param(
    default: Any,
    title: str,
    help: str,
    *,
    ge: float | None = None,
    gt: float | None = None,
    le: float | None = None,
    **picker: Any,
) -> Any:
    """Declare a field of a Request. Its picker, address, option and reference all follow from this.

    Parameters
    ----------
    default : Any
        The value when none is given. None stands for a default that `resolve` takes from the data.
    title : str
        The picker's name.
    help : str
        A sentence on what the field does.
    ge, gt, le : float, optional
        The bounds of a number.
    **picker
        Attributes of `Picker`, such as `unit`, `slider`, `options`, `when`, `place` and `display`.

    Returns
    -------
    FieldInfo
        To assign to an annotated attribute of the class.
    """
    info = Field(default, title=title, description=help, ge=ge, gt=gt, le=le)
    info.metadata.append(Picker(**picker))
    return info


def picker_of(info: FieldInfo) -> Picker:
    return next((item for item in info.metadata if isinstance(item, Picker)), Picker(place="hidden"))


def member_types(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from member_types(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from member_types(member)
    elif annotation is not NoneType:
        yield annotation


def literal_choices(annotation: Any) -> list[Any]:
    """The values that a type spells out, for itself or for its items."""
    choices: list[Any] = []
    for member in member_types(annotation):
        if get_origin(member) is Literal:
            choices += get_args(member)
        elif get_origin(member) is tuple:
            choices += literal_choices(get_args(member)[0])
    return choices


def _as_list(value: Any) -> Any:
    """One value stands for a list of one, and NumPy's and pandas' values for Python's."""
    if isinstance(value, Mapping):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    items = value if isinstance(value, list | tuple | set | range) else [value]
    return [item.item() if isinstance(item, np.generic) else item for item in items]


Values = Annotated[tuple[Value, ...], Field(min_length=1), BeforeValidator(_as_list)]
Numbers = Annotated[tuple[float, ...], Field(min_length=1), BeforeValidator(_as_list)]
# A column is >= min, <= max, > above, < below, and != each value of not.
Comparisons = TypedDict(
    "Comparisons", {"min": float, "max": float, "above": float, "below": float, "not": Values}, total=False
)
Conditions = dict[str, Comparisons | Values]

DURATIONS_MS = (1, 2, 4, 5, 10, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 500, 1000)


def from_text(text: str) -> Any:
    """A field's value as typed in an address, a picker or a command line: JSON, or else plain text."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def to_text(value: Any) -> str:
    """The shortest text that `from_text` reads back as the value."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, str) and value and from_text(value) == value:
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=lambda item: item.tolist())
