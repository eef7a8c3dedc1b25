"""Times that carry their own unit, as Neo's do, or whose unit is fixed, as pynapple's is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .description import Description
from .table import header_key

_TIME_ROLES = ("onset", "start_time", "stop_time", "start", "stop", "time")


def is_quantity(values: Any) -> bool:
    return hasattr(values, "rescale")


def in_seconds(quantity: Any) -> np.ndarray:
    return np.asarray(quantity.magnitude, np.float64) * float(quantity.units.rescale("s").magnitude)


def without_quantities(columns: Any, description: Description, per_second: float) -> Any:
    """A table's columns, with times that carry a unit in the one that is stated for plain numbers."""
    if not isinstance(columns, Mapping | pd.DataFrame):
        return columns
    times = {header_key(name) for role in _TIME_ROLES for name in (role, description.column(role))}
    plain = columns.copy(deep=False) if isinstance(columns, pd.DataFrame) else dict(columns)
    for name, values in columns.items():
        key = header_key(name)
        try:
            if (quantity := _as_quantity(values)) is None:
                continue
            if key in times or key.endswith(("_time", "_times")):
                plain[name] = in_seconds(quantity) * per_second
            elif key.endswith("_ms"):
                plain[name] = in_seconds(quantity) * 1e3
            else:
                plain[name] = quantity.magnitude
        except ValueError as error:
            raise InputError(
                f"{name}: give all its values in units of one kind, such as time ({error})."
            ) from None
    return plain


def _as_quantity(values: Any) -> Any:
    """The column as one quantity, if it is one or lists some; entries that have no unit are missing."""
    if isinstance(values, pd.Series):
        values = values.to_numpy() if values.dtype == object else values.values
    if is_quantity(values):
        return values
    if not isinstance(values, list | tuple) and getattr(values, "dtype", None) != np.dtype(object):
        return None
    first = next((value for value in values if is_quantity(value) or not _is_missing(value)), None)
    if first is None or not is_quantity(first):
        return None
    if not all(is_quantity(value) or _is_missing(value) for value in values):
        raise ValueError("some have no unit")
    units = first.units
    return (
        np.array([value.rescale(units).item() if is_quantity(value) else np.nan for value in values]) * units
    )


def _is_missing(value: Any) -> bool:
    return pd.isna(value) is True
