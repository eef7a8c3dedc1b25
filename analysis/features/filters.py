"""Choosing rows of the trials and units tables by their values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.session import find_column, value_key
from ..errors import InputError
from ..text import as_text, choose_from
from ..wording.columns import amount, noun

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
        if mend := rounding_mend(str(column.name), present.values(), missing):
            message += f" {mend}"
        raise InputError(message)
    return [present[key] for key in dict.fromkeys(keys) if key in present]


def rounding_mend(label: str, held: Iterable[object], wanted: Iterable[object]) -> str:
    """How to merge stimulus values that differ only by rounding, such as 22 and 22.5.

    Parameters
    ----------
    label : str
        The trials column.
    held, wanted : iterable
        Its values in one session, and those that were asked for or that other sessions have.

    Returns
    -------
    str
        Sentences with the rule to give to `derive`; empty unless every value that the session lacks has such
        a twin there.
    """
    own, others = (
        pd.to_numeric(pd.Series(list(each), dtype=object), errors="coerce") for each in (held, wanted)
    )
    lacking, spare = np.setdiff1d(others, own), np.setdiff1d(own, others)
    if own.hasnans or others.hasnans or own.nunique() < 2 or not len(lacking) or not len(spare):
        return ""
    twins = spare[np.abs(spare - lacking[:, None]).argmin(axis=1)]
    pairs = [sorted(pair, key=lambda value: len(as_text(value))) for pair in zip(twins, lacking, strict=True)]
    for rounded, exact in pairs:
        last_digit = 10.0 ** -len(as_text(rounded).partition(".")[2])
        step = np.sort(np.abs(np.unique(own) - (rounded if rounded in spare else exact)))[1]
        is_shorter = len(as_text(rounded)) < len(as_text(exact))
        if not is_shorter or abs(rounded - exact) >= min(last_digit, step / 5):
            return ""
    into = ", ".join(f'"{as_text(exact)}": [{as_text(rounded)}]' for rounded, exact in pairs)
    rule = f'{{"merged_{label}": {{"merge": "{label}", "into": {{{into}}}, "keep_others": true}}}}'
    return (
        f"Values of {label} such as {as_text(pairs[0][0])} and {as_text(pairs[0][1])} differ only by "
        f"rounding. Merge them in a new label, and choose that: `derive` {rule}"
    )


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
    """As in "difficulty easy or hard and reaction time at least 200 ms"."""
    parts = []
    for name, wanted in conditions.items():
        if isinstance(wanted, Mapping):
            bounds = [end for end in wanted if end in BOUNDS]
            parts += [f"{noun(name)} {_BOUND_WORDS[end]} {amount(name, wanted[end])}" for end in bounds]
            if "not" in wanted:
                parts.append(f"{noun(name)} other than {_either(name, wanted['not'])}")
        else:
            parts.append(f"{noun(name)} {_either(name, wanted)}")
    return " and ".join(parts)


def _either(name: str, values: Sequence[Value]) -> str:
    return " or ".join(amount(name, value) for value in values)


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
