"""MATLAB files, v5 to v7.3, measured before they are unpacked."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .files import check_unpacked, may_unpack_too_far, open_hdf5, opening

_HEADER_BYTES = 128
_COMPRESSED = 15  # the type of a v7 variable that is a zlib stream


def mat_variables(path: Path) -> list[str]:
    import h5py
    from scipy.io import whosmat

    with opening(path, "a MATLAB file"):
        if not h5py.is_hdf5(path):
            return [name for name, _, _ in whosmat(path)]
    with open_hdf5(path, "a MATLAB file") as file:
        return list(file)


def read_mat(path: Path, names: list[str]) -> dict[str, Any]:
    """Simplified to lists and dicts, with vectors flat."""
    import pymatreader

    with _measured(path):
        return dict(pymatreader.read_mat(path, variable_names=names))


def whole_variables(path: Path) -> list[str]:
    """Unlike `mat_variables`, with the names of tables, strings and categoricals."""
    import matio

    with opening(path, "a MATLAB file"), warnings.catch_warnings(action="ignore"):
        return [name for name in matio.whosmat(path) if name and not name.startswith("__")]


def read_whole(path: Path, names: list[str]) -> dict[str, Any]:
    """With the shapes of cell and struct arrays, and with tables, strings and categoricals."""
    import matio

    with _measured(path):
        content = matio.load_from_mat(path, variable_names=names)
    return {name: content[name] for name in names}


@contextmanager
def _measured(path: Path) -> Iterator[None]:
    import h5py

    with opening(path, "a MATLAB file"), warnings.catch_warnings(action="ignore"):
        if h5py.is_hdf5(path):
            _check_hdf5(path)
        elif may_unpack_too_far(path):
            _check_streams(path)
        yield


def _check_hdf5(path: Path) -> None:
    sizes: list[int] = []
    with open_hdf5(path, "a MATLAB file") as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    check_unpacked(path, sum(sizes))


def _check_streams(path: Path) -> None:
    total = 0
    with path.open("rb") as file:
        order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
        while len(tag := file.read(8)) == 8:
            element_type, size = struct.unpack(f"{order}II", tag)
            after = file.tell() + size
            if (
                element_type == _COMPRESSED
            ):  # the stream starts with the variable's own tag, which holds its size
                _, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(file.read(1024), 8))
            total += size
            file.seek(after)
    check_unpacked(path, total)
