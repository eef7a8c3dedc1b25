"""A table as it reached us, with the name that errors call it by."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..text import listing
from .description import Description, TimeUnit, state
from .entries import numbers_in

_KNOWN = {"onset", "trial", "group", "context", "unit", "time", "start", "stop", "area", "channel"}
_KNOWN |= {"response", "reaction_ms", "correct", "position", "start_time", "stop_time"}
_IN_SECONDS = re.compile(r"\s*[(\[]s(?:ec|econds)?[)\]]\s*$", re.IGNORECASE)


def header_key(name: object) -> str:
    """A form in which headers are equal that differ in case, padding, spaces for underscores, a closing (s),
    or the # with which NumPy starts one."""
    return "_".join(_IN_SECONDS.sub("", str(name).removeprefix("# ")).split()).casefold()


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    name: str
    notes: tuple[str, ...] = ()
    time_unit: TimeUnit | None = None  # where the format fixes it

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.name}: {problem}")

    def with_roles(
        self, description: Description, required: Sequence[str], optional: Sequence[str] = ()
    ) -> Self:
        """With known columns under their lower-case names, and `[columns]` applied; "" means none."""
        keys = [header_key(name) for name in self.frame.columns]
        if twice := [key for key, uses in Counter(keys).items() if uses > 1]:
            raise self.error(f"two columns are named '{twice[0]}'. Rename one.")
        names = {
            key: key
            if key in _KNOWN
            else re.sub(f"(?i)[ _]time({_IN_SECONDS.pattern})?$", "_time", str(name).strip())
            for key, name in zip(keys, self.frame.columns, strict=True)
        }
        given = self.frame.set_axis(list(names.values()), axis=1).reset_index(drop=True)
        sources = {role: names.get(header_key(description.column(role))) for role in (*required, *optional)}
        frame = given.copy(deep=False)
        for role, source in sources.items():
            if source is None and role in required and (role not in given or role == "onset"):
                raise self.error(
                    f"there is no column '{description.column(role)}', only {listing(given.columns, 20)}. "
                    f"Rename the one that holds the {role}, or say which it is. "
                    + state(f'{role} = "<its name>"', "columns")
                )
            if source not in (None, role):
                frame[role] = given[source]
        # An event that also serves as the onset stays an event.
        spent = {
            name
            for name in sources.values()
            if name and name not in sources and not name.endswith(("_time", "_times"))
        }
        unwanted = [
            *description.reading.ignore_columns,
            *(role for role in optional if not description.column(role)),
        ]
        ignored = {names.get(header_key(name)) for name in unwanted} - set(required)
        return replace(self, frame=frame.drop(columns=[name for name in spent | ignored if name]))

    def numbers(self, column: str) -> np.ndarray:
        """A column that must hold numbers: int64, or float64 with NaN where it has none."""
        values = self.frame[column]
        if values.dtype.kind == "m":
            return np.asarray(values.dt.total_seconds())
        if values.dtype.kind in "iuf":
            whole = values.dtype.kind != "f" and not values.hasnans
            return values.to_numpy(np.int64) if whole else as_float64(values)
        numbers, wrong = numbers_in(pa.array(values.astype("str")))
        if wrong.any():
            raise self.error(
                f"{column} must hold numbers, and holds '{values[wrong].iloc[0]}' ({rows_text(wrong)}). "
                "Write plain numbers, and leave an entry empty where there is none."
            )
        return numbers


def with_distinct_names(frame: pd.DataFrame) -> pd.DataFrame:
    """For columns that tools wrote, and users cannot rename: beside Amplitude, amplitude is amplitude_2."""
    names: dict[str, str] = {}
    for given in map(str, frame.columns):
        numbered = chain([given], (f"{given}_{number}" for number in count(2)))
        name = next(name for name in numbered if header_key(name) not in names)
        names[header_key(name)] = name
    return frame.set_axis(list(names.values()), axis=1)


def with_index_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """With a named index, such as trial ids, among the columns."""
    named = [name for name in frame.index.names if name and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def as_float64(values: pd.Series) -> np.ndarray:
    if values.dtype == np.float32:
        # By way of its shortest decimal form, or 0.02 would become 0.0199999996 and change bins.
        return np.asarray(pa.array(values.to_numpy()).cast(pa.string()).cast(pa.float64()))
    return (
        np.asarray(values, np.float64)
        if values.dtype == np.float64
        else values.to_numpy(np.float64, na_value=np.nan)
    )


def rows_text(mask: np.ndarray) -> str:
    """The marked rows, counted from 1 below the header."""
    rows = np.flatnonzero(mask) + 1
    more = f" and {len(rows) - 8:,} more" if len(rows) > 8 else ""
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows[:8])}{more}"


def natural_order(name: object) -> list[tuple[int, str]]:
    """A sort key that puts neuron_2 before neuron_10."""
    parts = re.split(r"(\d{1,18})", str(name))
    return [(int(part) if index % 2 else -1, part) for index, part in enumerate(parts)]
