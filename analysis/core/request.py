"""The Request: a frozen value that names the data, the analysis and every parameter."""

import os
from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from ..data.session import Session
from ..data.study import Source, Study
from ..errors import InputError
from ..text import choose_from
from .context import Context
from .params import param, picker_of
from .result import Result

Other = TypeVar("Other", bound="Request")


class Request(BaseModel):
    """The base of every analysis: a frozen, validated value that names the data and every parameter.

    A subclass lists the groups of fields that it uses before `Request`, sets `analysis` to its name, declares
    its own fields with `param`, and defines `compute`. It may also define `resolve`, `methods_text` and
    `idle_fields`. The first line of its docstring describes the analysis to users.

    Parameters
    ----------
    data : str, path, Session or Study
        What is analysed: a path, the name of a demo, or data in memory.
    seed : int
        Fixes every random choice.

    Raises
    ------
    InputError
        If a field is unknown, or its value is not allowed.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    analysis: ClassVar[str]
    # What `data` is: one session, a study, either of them, or either or nothing.
    scope: ClassVar[Literal["session", "study", "any", "optional"]] = "session"

    data: Any = param(None, "Data", "A session or study: its path, or the name of a demo.", place="hidden")
    seed: int = param(0, "Seed", "Fixes every random choice.", ge=0, le=2**32 - 1, place="folded")

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(_explain(type(self), fields, error)) from None

    @field_validator("data")
    @classmethod
    def _check_data(cls, data: Any) -> Any:
        if data is not None and not isinstance(data, str | os.PathLike | Session | Source | Study):
            raise ValueError("give a path, the name of a demo, a Session or a Study")
        return os.fspath(data) if isinstance(data, os.PathLike) else data

    @abstractmethod
    def compute(self, context: Context) -> Result[Self]:
        """Run the analysis. It is called on the resolved Request only."""

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        """What was done, as sentences for a paper's methods, from the resolved Request and its facts."""
        return ""

    def resolve(self, context: Context) -> Self:
        """This Request with its defaults taken from the data. Cheap, and changes nothing the second time.

        Raising `InputError` here says that the data does not suit the analysis.
        """
        return self

    def idle_fields(self, context: Context) -> set[str]:
        """The fields of the resolved Request that cannot change its Result. Their pickers are hidden."""
        return set()

    def filled(self, **defaults: Any) -> Self:
        """A copy with these values in the fields that are still None."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.replace(**unset) if any(value is not None for value in unset.values()) else self

    def replace(self, **changes: Any) -> Self:
        """A copy with these values, validated again."""
        return type(self)(**{**dict(self), **changes})

    def recast(self, other: type[Other], /, **changes: Any) -> Other:
        """A Request for another analysis, with the fields that the two have in common."""
        shared = {name: value for name, value in self if name in other.model_fields}
        return other(**{**shared, **changes})

    @classmethod
    @cache
    def display_fields(cls) -> frozenset[str]:
        return frozenset(name for name, info in cls.model_fields.items() if picker_of(info).display)

    def parameters(self, defaults: bool = False) -> dict[str, Any]:
        """The fields other than `data` as JSON values; those at their default only if asked for."""
        return self.model_dump(mode="json", exclude={"data"}, exclude_defaults=not defaults, warnings=False)


def _explain(request_class: type[Request], fields: Mapping[str, Any], error: ValidationError) -> str:
    problems = error.errors()
    if not problems[0]["loc"]:
        return problems[0]["msg"].removeprefix("Value error, ")
    name = str(problems[0]["loc"][0])
    if name not in request_class.model_fields:
        return (
            f"{request_class.analysis} has no field '{name}'. {choose_from(name, request_class.model_fields)}"
        )
    # A field of several types fails once for each.
    reasons = dict.fromkeys(
        problem["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
        for problem in problems
        if problem["loc"][:1] == (name,)
    )
    given = repr(fields.get(name))[:80]
    return (
        f"{name} cannot be {given}: {', or '.join(reasons)}. {request_class.model_fields[name].description}"
    )
