"""session.toml: what a session is, and how to read its files."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..errors import InputError
from ..text import choose_from
from .display import ColumnDisplay

TimeUnit = Literal["s", "ms", "us", "samples"]
Axis = Literal["trial", "unit", "condition", "bin", "spike"]
_OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


class Reading(BaseModel):
    """The `[reading]` table: what the files themselves do not say."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    path: str | None = None
    spike_times: TimeUnit | None = None
    trial_times: TimeUnit | None = None
    sample_rate: float | None = Field(default=None, gt=0)
    decimal: Literal[".", ","] | None = None
    encoding: Literal["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "mac-roman", "cp932", "gbk"] = "utf-8"
    ignore_columns: tuple[str, ...] = ()
    events: tuple[str, ...] = ()  # trials columns that are events, though they do not end in _time
    reaction_s: str | None = None  # the column of reaction times, if it is in seconds
    intervals: str | None = None
    units: str | None = None
    lfp: str | None = None
    simultaneous: bool | None = None
    keep_noise: bool = False

    def per_second(self, unit: TimeUnit | None) -> float:
        if unit != "samples":
            return {None: 1.0, "s": 1.0, "ms": 1e3, "us": 1e6}[unit]
        if self.sample_rate is None:
            raise InputError(
                "Times are in samples, and the sample rate is not given. "
                + state("sample_rate = <samples a second>")
            )
        return self.sample_rate


class Variables(BaseModel):
    """The `[variables]` table: what the variables of a plain MATLAB or NumPy file are."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    spikes: str | None = None
    counts: str | None = None
    axes: Annotated[tuple[Axis, ...], _OneOrMore] = ()
    spike_units: str | None = None
    spike_trials: str | None = None
    bin_ms: float | None = Field(default=None, gt=0)
    start_ms: float | None = None
    bin_times: str | None = None
    bins_from: Literal["onset", "trial"] | None = None
    bin_marks: Literal["start", "centre", "end"] | None = None
    trials: Annotated[tuple[str, ...], _OneOrMore] = ()
    units: Annotated[tuple[str, ...], _OneOrMore] = ()
    conditions: Annotated[tuple[str, ...], _OneOrMore] = ()

    @property
    def activity(self) -> str | None:
        return self.spikes or self.counts


class _Checked(BaseModel):
    model_config = ConfigDict(defer_build=True)

    ordered: bool = Field(True, strict=True)
    simulated: bool = Field(False, strict=True)
    columns: dict[str, str | dict[str, str]] = {}
    view: dict[str, Any] = {}
    display: dict[str, ColumnDisplay] = {}
    reading: Reading | None = None
    variables: Variables | None = None


@dataclass(frozen=True)
class Description:
    meta: Mapping[str, Any] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of(cls, values: Mapping[str, Any], source: str = "session.toml") -> Self:
        # Through JSON, TOML's dates become ISO text. Accents are composed, as they are in labels.
        meta = json.loads(
            unicodedata.normalize("NFC", json.dumps(values, default=_as_json, ensure_ascii=False))
        )
        try:
            reading = _Checked(**meta).reading or Reading()
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                tables: dict[object, type[BaseModel]] = {"variables": Variables, "display": ColumnDisplay}
                table = tables.get(problem["loc"][0], Reading)
                mend = choose_from(problem["loc"][-1], table.model_fields)
                raise InputError(f"{source}: there is no setting {key}. {mend}") from None
            raise InputError(f"{source}: {key} cannot be {problem['input']!r}. {problem['msg']}.") from None
        if misplaced := sorted(
            meta.keys() & {"spike_times", "trial_times", "intervals", "decimal", "encoding", "keep_noise"}
        ):
            raise InputError(f"{source}: {misplaced[0]} has no effect there. Put it under a line [reading].")
        if isinstance(meta.get("context"), str):
            meta["context"] = meta["context"].strip().lower()
        if isinstance(meta.get("date"), str):  # sessions pair by their day, whatever the hour
            meta["date"] = re.sub(r"^(\d{4}-\d\d-\d\d)[Tt ].*", r"\1", meta["date"].strip())
        meta.pop("reading", None)
        return cls(meta, reading)

    @classmethod
    def read(cls, paths: Iterable[Path], overrides: Mapping[str, Any] | None = None) -> Self:
        """From those of the files that exist; a later one overrides an earlier one, key by key."""
        values: dict[str, Any] = {}
        for path in filter(os.path.isfile, paths):
            source = f"{path.parent.name}/{path.name}"
            try:
                stated = tomllib.loads(path.read_text("utf-8-sig"))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"{source} cannot be read: {error}. It must be TOML in UTF-8, with text in quotes."
                ) from None
            cls.of(stated, source)  # so that an error names the file that holds it
            values = overridden(values, stated)
        return cls.of(overridden(values, overrides or {}))

    @property
    def variables(self) -> Variables:
        return Variables(**self.meta.get("variables", {}))

    def column(self, role: str) -> str:
        """The name that `[columns]` gives to a role."""
        return str(self.meta.get("columns", {}).get(role, role))

    def for_table(self, stem: str) -> Self:
        """With a table's own names, such as those under `[columns.trials]`, in place of the shared ones."""
        shared = self.meta.get("columns", {})
        own = shared[stem] if isinstance(shared.get(stem), dict) else {}
        return type(self)({**self.meta, "columns": shared | own}, self.reading)

    def with_defaults(self, **meta: Any) -> Self:
        """With what a data file says of itself, where session.toml is silent."""
        return type(self)({**meta, **self.meta}, self.reading)


def overridden(values: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Key by key, and within a table entry by entry."""
    merged = dict(values)
    for key, value in later.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged


def _as_json(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def state(setting: str, table: str = "reading") -> str:
    """The mend for something that only the user knows."""
    return f"State it in session.toml, under [{table}]: {setting}."
