"""Groups of units, and the sets of equal size at which groups are compared."""

import numpy as np
import pandas as pd

from ...data.session import Session, find_column
from ...text import as_text
from .fields import ALL_UNITS


def group_members(session: Session, units: np.ndarray, column: str | None) -> dict[str, np.ndarray]:
    """Each group's positions among `units`, which are rows of the units table. A blank is in no group."""
    if column is None:
        return {ALL_UNITS: np.arange(len(units))}
    codes, values = pd.factorize(
        session.units[find_column(session.units, column, "by")].iloc[units], sort=True
    )
    names = map(as_text, values.tolist())
    return {name: np.flatnonzero(codes == code) for code, name in enumerate(names) if name.strip()}


def deal(units: np.ndarray, unit_count: int) -> list[np.ndarray]:
    """As many disjoint sets of `unit_count` as the units fill; for 0, one set of all.

    Units are dealt in turn, like cards, and those left over are evenly spaced. Every set therefore spans a
    probe's depth, and no seed decides which units are read.
    """
    if not unit_count:
        return [units]
    sets = len(units) // unit_count
    dealt = units[np.linspace(0, len(units) - 1, sets * unit_count).round().astype(int)]
    return [dealt[first::sets] for first in range(sets)]
