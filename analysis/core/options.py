"""Choices that the data offers to a field, for `param(options=...)`."""

from typing import Any

import pandas as pd

from ..data.session import find_column
from ..features.filters import Value, chosen_units, distinct, is_numeric
from ..features.labels import is_continuous
from .context import Context


def labels(request: Any, context: Context) -> list[str]:
    return context.session.labels


def numeric_labels(request: Any, context: Context) -> list[str]:
    return [label for label in context.session.labels if is_numeric(context.session.trials[label])]


def _label_column(request: Any, context: Context) -> pd.Series:
    return context.session.trials[find_column(context.session.trials, request.label, "label")]


def classes(request: Any, context: Context) -> list[Value]:
    if request.label is None:
        return []
    column = _label_column(request, context)
    return [] if is_continuous(column) else distinct(column)


def splits(request: Any, context: Context) -> list[Value]:
    """The two rules, and thresholds worth trying."""
    if request.label is None:
        return []
    column = _label_column(request, context)
    if not is_numeric(column):
        return []
    values = column.quantile([0.1, 0.25, 0.75, 0.9], "lower") if is_continuous(column) else column
    return ["median", "quartiles", *(float(value) for value in distinct(values[values < column.max()]))]


def events(request: Any, context: Context) -> list[str]:
    return context.session.events


def units(request: Any, context: Context) -> list[Value]:
    """The ids of the units that the request selects."""
    table = context.session.units
    return list(table["unit"].iloc[chosen_units(table, request.units)].tolist())


def unit_columns(request: Any, context: Context) -> list[str]:
    return [column for column in context.session.units.columns if column != "unit"]


def session_keys(request: Any, context: Context) -> list[str]:
    return context.study.session_keys
