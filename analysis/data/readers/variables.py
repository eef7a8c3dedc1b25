"""Whatever nests in a MATLAB or NumPy file, as variables with dotted names and plain axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from ... import settings
from ...errors import InputError


def shape_text(shape: Sequence[object]) -> str:
    return " × ".join(f"{size:,}" if isinstance(size, int) else str(size) for size in shape) or "1"


@dataclass(frozen=True, eq=False)
class Variable:
    """`entries` fill the `outer` axes, which are those of the cells and struct arrays around them.

    An entry is an array of numbers or of text, or None where it is empty. A plain array is a single entry.
    Axes of length 1 are dropped, since MATLAB adds them to every vector.
    """

    name: str
    outer: tuple[int, ...] = ()
    entries: Sequence[np.ndarray | None] = ()
    problem: str = ""  # why it cannot be used
    saved_shape: tuple[int, ...] = ()  # with its axes of length 1
    entry_names: Sequence[str] = ()  # if it was gathered from several variables

    @cached_property
    def _filled(self) -> list[np.ndarray]:
        return [entry for entry in self.entries if entry is not None]

    @cached_property
    def _sizes(self) -> np.ndarray:
        """[filled entry, inner axis]"""
        depth = max((entry.ndim for entry in self._filled), default=0)
        shapes = [entry.shape + (1,) * (depth - entry.ndim) for entry in self._filled]
        return np.array(shapes or [()], np.int64)

    @property
    def inner(self) -> tuple[int, ...]:
        """The shape that holds any entry."""
        return tuple(self._sizes.max(axis=0).tolist())

    @property
    def shape(self) -> tuple[int, ...]:
        return self.outer + self.inner

    @property
    def uneven_axes(self) -> list[int]:
        """Those along which the entries differ in length."""
        return (len(self.outer) + np.flatnonzero(np.ptp(self._sizes, axis=0))).tolist()

    @cached_property
    def is_text(self) -> bool:
        return any(entry.dtype.kind == "U" for entry in self._filled)

    @property
    def summary(self) -> str:
        if self.problem:
            return self.problem
        content = "text" if self.is_text else "numbers"
        if not self._filled:
            return "empty"
        if not (self.outer and self.inner):
            return f"{shape_text(self.shape)} {content}"
        spans = zip(self._sizes.min(axis=0).tolist(), self.inner, strict=True)
        inner = shape_text([most if fewest == most else f"{fewest:,}–{most:,}" for fewest, most in spans])
        return f"{shape_text(self.outer)} cells, each of {inner} {content}"

    def dense(self) -> np.ndarray:
        """One array of `shape`. Where an entry is empty or short, numbers are NaN and text is None."""
        if not self.outer and self._filled and not self.is_text:
            return self._filled[0]
        settings.DECOMPRESSED_MB.check(8 * prod(self.shape) / 1e6, f"As one array, {self.name}")
        if len(self._filled) == len(self.entries) > 0 and not (self.uneven_axes or self.is_text):
            return np.stack(self._filled).reshape(self.shape)
        inner, kinds = self.inner, {entry.dtype for entry in self._filled}
        dtype = np.dtype(object) if self.is_text else np.result_type(*kinds or [float])
        dtype = np.dtype(float) if dtype.kind in "biu" else dtype
        values = np.full((len(self.entries), *inner), {"O": None, "m": "NaT"}.get(dtype.kind, np.nan), dtype)
        for place, entry in enumerate(self.entries):
            if entry is not None:
                entry = entry.reshape(entry.shape + (1,) * (len(inner) - entry.ndim))
                within: tuple[Any, ...] = (place, *map(slice, entry.shape))
                values[within] = entry[()]
        if self.is_text:
            values[values == ""] = None
        return values.reshape(self.shape)


def variables_in(name: str, value: Any) -> list[Variable]:
    """The variable itself or, for a struct or table, each of its fields at any depth."""
    return list(_walk(name, (), [_plain(value)], getattr(value, "shape", ())))


def _walk(name: str, outer: tuple[int, ...], items: list[Any], saved: tuple[int, ...]) -> Iterator[Variable]:
    """`items` are as `_plain` gives them, one for each place along the `outer` axes."""
    filled = [item for item in items if item is not None]
    if reason := next((item for item in filled if isinstance(item, str)), None):
        yield Variable(name, problem=reason)
    elif filled and all(isinstance(item, dict) for item in filled):
        for key in dict.fromkeys(key for item in filled for key in item):
            fields = [None if item is None else _plain(item.get(key)) for item in items]
            yield from _walk(f"{name}.{key}", outer, fields, ())
    elif not any(isinstance(item, dict) or item.dtype == object for item in filled):
        yield Variable(name, outer, items, saved_shape=saved)
    elif all(isinstance(item, np.ndarray) and item.dtype == object for item in filled) and (
        len({item.shape for item in filled}) == 1
    ):
        shape = filled[0].shape
        cells = [None if item is None else item.ravel() for item in items]
        inside = [None if cell is None else _plain(cell[at]) for cell in cells for at in range(prod(shape))]
        yield from _walk(name, outer + shape, inside, saved)
    else:
        yield Variable(name, problem="cells or structs of unlike shapes, which are not read")


def _plain(value: Any) -> np.ndarray | dict[str, Any] | str | None:
    """An array (of objects, for cells), a struct's fields, None if empty, or why it is not read."""
    if value is None:
        return None
    if not isinstance(value, np.ndarray):
        if isinstance(value, pd.DataFrame):
            has_names = not isinstance(value.index, pd.RangeIndex)
            return {str(key): column for key, column in (value.reset_index() if has_names else value).items()}
        if (array := _as_array(value)) is None:
            name = getattr(value, "classname", type(value).__name__)
            return None if name == "MatlabCanonicalEmpty" else f"a {name} object, which is not read"
        value = array
    if not value.size:
        return None
    value = np.asarray(value).squeeze()
    if value.dtype.names:
        return {key: value[key] for key in value.dtype.names}
    if value.dtype == object:
        return value if value.ndim else _plain(value.item())
    if value.dtype.kind in "biufm":
        return value
    if value.dtype.kind not in "USTM":
        return f"{value.dtype} values, which are not read"
    text = np.strings.decode(value, "utf-8", "replace") if value.dtype.kind == "S" else value
    text = np.where(pd.isna(text.astype(object)), "", text if text.dtype.kind == "U" else text.astype(object))
    return np.asarray(np.strings.strip(text.astype(str)))  # MATLAB pads the rows of a char matrix


def _as_array(value: Any) -> np.ndarray | None:
    if isinstance(value, pd.Series):
        if isinstance(value.dtype, pd.StringDtype):
            return np.asarray(value.fillna(""), str)
        return _as_array(value.array) if value.dtype == "category" else np.asarray(value)
    if isinstance(value, pd.Categorical):
        return np.asarray(np.append(np.asarray(value.categories, str), "")[value.codes])
    if hasattr(value, "toarray"):
        settings.DECOMPRESSED_MB.check(8 * prod(value.shape) / 1e6, "Unpacked, a sparse matrix")
        return np.asarray(value.toarray())
    return np.asarray(value) if np.isscalar(value) else None


def usable(variable: Variable, file: str) -> Variable:
    if variable.problem:
        raise InputError(f"{file}: {variable.name} holds {variable.problem}.")
    return variable
