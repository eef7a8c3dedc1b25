"""Choosing rows of the trials and units tables by their values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.session import find_column, value_key
from ..errors import InputError
from ..text import as_text, choose_from

Value = bool | int | float | str
# For each column, the values to keep, or comparisons: any of `BOUNDS`, and `not` with values to leave out.
Filter = Mapping[str, Sequence[Value] | Mapping[str, Any]]
BOUNDS = {"min": np.greater_equal, "max": np.less_equal, "above": np.greater, "below": np.less}
_BOUND_WORDS = {"min": "at least", "max": "at most", "above": "above", "below": "below"}


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def distinct(column: pd.Series) -> list[Value]:
    """The column's values in sorted order, as plain Python values."""
    return sorted(column.dropna().unique().tolist())


def held_values(column: pd.Series, values: Sequence[Value]) -> list[Value]:
    """Those of `values` that the column holds, as they were given."""
    present = {value_key(value, column) for value in distinct(column)}
    return [value for value in values if value_key(value, column) in present]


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
    present = {value_key(value, column): value for value in distinct(column)}
    keys = [value_key(value, column) for value in values]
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
        For each column, the values to keep, or any of `min` (≥), `max` (≤), `above` (>), `below` (<) and
        `not` (values to leave out). A row with no value passes `not` alone.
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
        else:
            keep &= _passes(column, wanted, what)
    return keep


def _passes(column: pd.Series, comparisons: Mapping[str, Any], what: str) -> np.ndarray:
    unwanted = {value_key(value, column) for value in comparisons.get("not", ())}
    held = [value for value in distinct(column) if value_key(value, column) in unwanted] if unwanted else []
    keep: np.ndarray = ~column.isin(held).to_numpy(bool)
    for end in comparisons.keys() & BOUNDS.keys():
        if not is_numeric(column):
            raise InputError(
                f"{what}: '{column.name}' is not numeric, so it has no range. List the values to keep."
            )
        keep &= BOUNDS[end](column.to_numpy(np.float64, na_value=np.nan), comparisons[end])
    return keep


def in_words(conditions: Filter) -> str:
    """As in "difficulty easy or hard and reaction_ms at least 200"."""
    parts = []
    for name, wanted in conditions.items():
        if isinstance(wanted, Mapping):
            parts += [f"{name} {_BOUND_WORDS[end]} {wanted[end]:g}" for end in wanted if end in BOUNDS]
            if "not" in wanted:
                parts.append(f"{name} other than {' or '.join(map(as_text, wanted['not']))}")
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
