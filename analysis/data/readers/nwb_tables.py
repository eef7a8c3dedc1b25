"""The columns of an NWB file's tables."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..table import with_distinct_names
from .files import check_unpacked, shown


def values_of(data: Any, path: Path) -> np.ndarray:
    check_unpacked(path, np.prod(data.shape, dtype=float) * 8)
    return np.asarray(data[:])


def ragged(index: Any, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A ragged column's values, and how many of them each row has."""
    if not hasattr(index, "target"):
        return values_of(index.data, path), np.ones(len(index.data), np.int64)
    values = values_of(index.target.data, path)
    lengths = np.diff(values_of(index.data, path).astype(np.int64), prepend=0)
    if (lengths < 0).any() or lengths.sum() != len(values):
        raise InputError(
            f"{shown(path)}: {index.name} does not fit the {len(values):,} values of {index.target.name}; "
            f"it ends at {lengths.sum():,}. Export the file again."
        )
    return values, lengths


def by_row(column: Any, path: Path) -> list[np.ndarray]:
    values, lengths = ragged(column, path)
    return np.split(values, np.cumsum(lengths))[:-1]


def pointed_at(column: Any) -> Any:
    """The table whose rows a column's numbers stand for, if any."""
    from hdmf.common import DynamicTableRegion

    stored = getattr(column, "target", column)
    return stored.table if isinstance(stored, DynamicTableRegion) else None


def frame_of(table: Any, path: Path, follow: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """The columns with one number or text a row, `id` among them, and the names of the others.

    With `follow`, a column that points into another table gives what that table says, and not row numbers.
    """
    columns, others = {"id": pd.Series(values_of(table.id.data, path))}, []
    for name in table.colnames:
        values = None
        with suppress(InputError):  # a damaged column counts among the others
            values = _single_values(table[name], len(table), path)
        if values is None:
            others.append(name)
        elif follow and (target := pointed_at(table[name])) is not None:
            found = _looked_up(name, frame_of(target, path)[0].reindex(values).reset_index(drop=True))
            columns |= {key: one for key, one in found.items() if key == name or key not in table.colnames}
        else:
            columns[name] = values
    return with_distinct_names(pd.DataFrame(columns)), others


def _single_values(column: Any, rows: int, path: Path) -> pd.Series | None:
    import h5py
    from hdmf.common import EnumData
    from hdmf.utils import StrDataset

    stored = getattr(column, "target", column)
    data = stored.data
    if not isinstance(data, h5py.Dataset | StrDataset) or hasattr(stored, "target"):
        return None
    if len(data.shape) != 1 or len(data) > rows or data.dtype.kind not in "biufSUO":
        return None
    values, lengths = ragged(column, path)
    if (lengths > 1).any():
        return None
    if isinstance(stored, EnumData):
        values = values_of(stored.elements.data, path)[values]
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    return pd.Series(values, np.flatnonzero(lengths)).reindex(range(rows))


def _looked_up(name: str, rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The column itself becomes the first text of the other table, or its only column, or else its ids."""
    facts = rows.drop(columns="id")
    only = list(facts) if len(facts.columns) == 1 else []
    first = [*facts.select_dtypes(["str", "object"]), *only, "id"][0]
    return {name: rows[first]} | {f"{name}_{key}": facts[key] for key in facts if key != first}
