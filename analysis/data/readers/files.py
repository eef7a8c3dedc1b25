"""Opening files safely: nothing is unpickled, and nothing unpacks past the limit."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from spikelens.analysis import settings
from spikelens.analysis.errors import InputError
from spikelens.analysis.work import Cancelled


def shown(path: Path) -> str:
    """A file as messages name it, without the server's own folders."""
    return f"{path.parent.name}/{path.name}"


@contextmanager
def opening(path: Path, kind: str) -> Iterator[None]:
    """A damaged file can raise anything from inside a library; the user gets a sentence instead."""
    try:
        yield
    except (InputError, Cancelled):
        raise
    except Exception as error:
        reason = str(error.args[-1] if error.args else type(error).__name__)
        reason = reason.replace(str(path), path.name).strip().split("\n")[0][:200].rstrip(".")
        raise InputError(
            f"{shown(path)} cannot be read as {kind}: {reason}. Save or copy it again."
        ) from error


def check_unpacked(path: Path, size_bytes: float) -> None:
    settings.DECOMPRESSED_MB.check(size_bytes / 1e6, f"Unpacked, {shown(path)}")


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))


def read_npy(path: Path) -> np.ndarray:
    """The array; a single column, as MATLAB writes a vector, is flat."""
    with opening(path, "a NumPy array of numbers or text"), path.open("rb") as file:
        check_unpacked(path, path.stat().st_size)
        array = np.lib.format.read_array(file, allow_pickle=False)
    return array[:, 0] if array.shape[1:] == (1,) else array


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
