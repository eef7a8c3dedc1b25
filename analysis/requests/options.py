"""Choices that the data offers to a field, for `param(options=...)`."""

from typing import Any

from spikelens.analysis.features.filters import Value, chosen_units, is_numeric
from spikelens.analysis.requests.context import Context


def labels(request: Any, context: Context) -> list[str]:
    return context.session.labels


def numeric_labels(request: Any, context: Context) -> list[str]:
    return [label for label in context.session.labels if is_numeric(context.session.trials[label])]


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
