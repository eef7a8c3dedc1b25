"""Opening files safely: nothing is unpickled, and nothing unpacks past the limit."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ... import settings
from ...errors import InputError
from ...text import listing
from ...work import Cancelled
from ..fingerprint import file_stamp

Seen = TypeVar("Seen")


def shown(path: Path) -> str:
    """A file as messages name it, without the server's own folders."""
    return f"{path.parent.name}/{path.name}"


@contextmanager
def opening(path: Path, format_name: str) -> Iterator[None]:
    """A damaged file can raise anything from inside a library; the user gets a sentence instead."""
    try:
        yield
    except (InputError, Cancelled):
        raise
    except MemoryError as error:
        raise InputError(
            f"{shown(path)} does not fit in memory, or is damaged and overstates its size. Split it, or save "
            "it again."
        ) from error
    except Exception as error:
        reason = str(error.args[-1] if error.args else type(error).__name__)
        reason = reason.replace(str(path), path.name).strip().split("\n")[0][:200].rstrip(".")
        raise InputError(
            f"{shown(path)} cannot be read as {format_name}: {reason}. Save or copy it again."
        ) from error


@contextmanager
def left_out_if_bad(part: str, notes: list[str]) -> Iterator[None]:
    """Around reading a part that the session can do without: what is wrong with it becomes a note."""
    try:
        yield
    except InputError as error:
        notes.append(f"Left out {part}. {error}")


@contextmanager
def open_hdf5(path: Path, format_name: str) -> Iterator[Any]:
    """Without a lock, which would shut the file's owner out, and which many network drives refuse."""
    import h5py

    with opening(path, format_name), h5py.File(path, "r", locking=False) as file:
        yield file


def remembered(look: Callable[[Path], Seen]) -> Callable[[Path], Seen]:
    """Looks into a file once, and again only when it has changed."""
    by_stamp = lru_cache(20_000)(lambda path, stamp: look(path))
    return lambda path: by_stamp(path, file_stamp([path]))


def check_unpacked(path: Path, size_bytes: float) -> None:
    settings.DECOMPRESSED_MB.check(size_bytes / 1e6, f"Unpacked, {shown(path)}")


def may_unpack_too_far(path: Path) -> bool:
    """Deflate packs no tighter than 1,032 to 1, so a small file needs no measuring."""
    return path.stat().st_size * 1_032 > settings.DECOMPRESSED_MB.value * 1e6


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))


def read_npy(path: Path) -> np.ndarray:
    """The array; a single column or row, as MATLAB writes a vector, is flat."""
    with opening(path, "a NumPy array of numbers or text"), path.open("rb") as file:
        check_unpacked(path, path.stat().st_size)
        array = np.lib.format.read_array(file, allow_pickle=False)
    is_vector = array.ndim == 2 and 1 in array.shape and array.shape != (1, 2)  # that is one interval
    return array.ravel() if is_vector else array


def check_per_spike(*paths: Path) -> None:
    """Each file must hold one number for each spike. Only their headers are read."""
    shapes = {}
    for path in paths:
        with opening(path, "a NumPy array of numbers"):
            array = np.lib.format.open_memmap(path, mode="r")
        if (
            array.dtype.kind not in "iuf"
            or array.ndim == 0
            or array.size != max(array.shape) * bool(array.size)
        ):
            raise InputError(
                f"{shown(path)} holds {array.dtype} of shape {array.shape}. Save a number a spike."
            )
        shapes[path.name] = array.size
    if len(set(shapes.values())) > 1:
        sizes = listing(f"{name} has {size:,}" for name, size in shapes.items())
        raise InputError(
            f"{paths[0].parent.name}: the arrays with a value for each spike differ in length ({sizes}). "
            "Take them all from one run of the sorter."
        )


def read_npz(path: Path, *names: str) -> list[np.ndarray]:
    with opening(path, "an archive of NumPy arrays of numbers"):
        check_zip(path)
        with np.load(path, allow_pickle=False) as archive:
            if missing := [name for name in names if name not in archive]:
                raise InputError(
                    f"{shown(path)} has no array '{missing[0]}'. Save it with the arrays {', '.join(names)}."
                )
            arrays = [archive[name] for name in names]
    for name, array in zip(names, arrays, strict=True):
        if array.dtype.kind not in "biuf":
            raise InputError(f"{shown(path)}: '{name}' holds {array.dtype}. Save it as real numbers.")
    return arrays
