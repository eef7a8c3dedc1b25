"""Choosing rows of the trials and units tables by their values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.session import find_column
from ..errors import InputError
from ..text import as_text, choose_from

Value = bool | int | float | str
# For each column, the values to keep, or a range with `min` and `max`, both included.
Filter = Mapping[str, Sequence[Value] | Mapping[Any, float]]


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def distinct(column: pd.Series) -> list[Value]:
    """The column's values in sorted order, as plain Python values."""
    return sorted(column.dropna().unique().tolist())


def _key(value: Value, column: pd.Series) -> str:
    """A form in which a value from a URL or JSON equals the same value in the column."""
    if column.dtype.kind in "biuf":
        text = {"true": "1", "false": "0"}.get(str(value).lower(), str(value))
        try:
            return str(int(text)) if text.lstrip("-").isdecimal() else as_text(float(text) + 0.0)
        except ValueError:
            return text
    return as_text(value)


def held_values(column: pd.Series, values: Sequence[Value]) -> list[Value]:
    """Those of `values` that the column holds, as they were given."""
    present = {_key(value, column) for value in distinct(column)}
    return [value for value in values if _key(value, column) in present]


def find_values(column: pd.Series, values: Sequence[Value], what: str, every: bool = True) -> list[Value]:
    """Look up values from an address or JSON in a column, where "1", 1 and 1.0 are the same value.

    Parameters
    ----------
    column : Series
        A column of the trials or units table.
    values : sequence
        The values wanted.
    what : str
        The field that asked, for the error message.
    every : bool
        Whether any missing value is an error. Otherwise it is one only if all are missing.

    Returns
    -------
    list
        The values as the column holds them, in the order given.
    """
    present = {_key(value, column): value for value in distinct(column)}
    keys = [_key(value, column) for value in values]
    missing = [value for value, key in zip(values, keys, strict=True) if key not in present]
    if missing and (every or len(missing) == len(values)):
        message = (
            f"{what}: '{column.name}' has no value '{as_text(missing[0])}'. "
            f"{choose_from(missing[0], present.values())}"
        )
        if what.endswith("where") and is_numeric(column):
            message += ' A range is written {"min": 1, "max": 2}.'
        raise InputError(message)
    return [present[key] for key in dict.fromkeys(keys) if key in present]


def matching_rows(table: pd.DataFrame, conditions: Filter, what: str) -> np.ndarray:
    """Which rows of a table meet every condition.

    Parameters
    ----------
    table : DataFrame
        Trials, units or sessions.
    conditions : dict
        For each column, the values to keep, or a range with `min` and `max`, both included.
    what : str
        The field that asked, for the error message.

    Returns
    -------
    bool array [row]
    """
    keep = np.ones(len(table), bool)
    for name, wanted in conditions.items():
        column = table[find_column(table, name, what)]
        if not isinstance(wanted, Mapping):
            keep &= column.isin(find_values(column, wanted, what, every=False)).to_numpy(bool)
        elif is_numeric(column):
            numbers = column.to_numpy(np.float64, na_value=np.nan)
            keep &= (numbers >= wanted.get("min", -np.inf)) & (numbers <= wanted.get("max", np.inf))
        else:
            raise InputError(f"{what}: '{name}' is not numeric, so it has no range. List the values to keep.")
    return keep


def in_words(conditions: Filter) -> str:
    """As in "difficulty easy or hard and reaction_ms at least 200"."""
    parts = []
    for name, wanted in conditions.items():
        if isinstance(wanted, Mapping):
            ends = {"min": "at least", "max": "at most"}
            parts += [f"{name} {ends[end]} {bound:g}" for end, bound in wanted.items()]
        else:
            parts.append(f"{name} {' or '.join(map(as_text, wanted))}")
    return " and ".join(parts)


def chosen_units(units: pd.DataFrame, wanted: Sequence[Value] | Filter | None) -> np.ndarray:
    """The rows of the units table that the `units` field chooses.

    Parameters
    ----------
    units : DataFrame
        The session's units table.
    wanted : sequence, dict or None
        Unit ids, conditions on the columns, or None for all units.

    Returns
    -------
    int array
        Row positions. Listed ids keep their order.
    """
    if wanted is None:
        return np.arange(len(units))
    if isinstance(wanted, Mapping):
        rows = np.flatnonzero(matching_rows(units, wanted, "units"))
    else:
        rows = pd.Index(units["unit"]).get_indexer(find_values(units["unit"], wanted, "units"))
    if not len(rows):
        raise InputError("units: no unit passes this filter. Loosen it.")
    return np.asarray(rows, np.int64)
