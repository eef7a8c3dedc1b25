"""What the units tables say of a pool's units, such as their area."""

from typing import Any

import numpy as np

from ..text import as_text
from .unit_pool import UnitPool

UNKNOWN = "unknown"


def unit_values(pool: UnitPool[Any], column: str) -> np.ndarray | None:
    """[unit]: a column of the units tables as text; None if no session has it."""
    tables = [selection.session.units.iloc[selection.units] for selection in pool.selections]
    if not any(column in table for table in tables):
        return None
    parts = (table.reindex(columns=[column])[column].astype(object) for table in tables)
    return np.array([as_text(value) for part in parts for value in part.where(part.notna(), UNKNOWN)], object)
