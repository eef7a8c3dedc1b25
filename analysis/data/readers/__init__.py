"""One file a format. Opening a path lists its sessions, and reads none of them."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...text import listing
from ..session import Session
from ..study import Source, Study
from .discovery import Found, find_in_file, find_in_folder
from .location import Listing


def open_path(path: Path) -> Source | Study:
    """The session at a path, or the study of all the sessions at any depth inside it."""
    return _opened(*_find(path))


def from_file(path: str | os.PathLike[str], **meta: Any) -> Session:
    """Read one session, with the keys of session.toml as keywords.

    Parameters
    ----------
    path : str or path
        A file or a session's folder, in any format.
    **meta
        Keys of session.toml, such as `variables` and `reading`. They override those of one beside the file.

    Returns
    -------
    Session
    """
    if not os.path.exists(path := Path(path).expanduser()):  # noqa: PTH110 (Path's raises on a long name)
        raise InputError(f"path: '{path}' does not exist. Give a session's file or folder.")
    path, found = _find(path)
    if len(found) > 1:
        raise InputError(f"{path.name} holds {len(found):,} sessions. Give the path of one.")
    return found[0].read(meta)


def open_all(path: Path) -> list[Source | Study]:
    """What `open_path` gives, and then each folder in it that is a study of its own."""
    path, found = _find(path)
    inner: dict[Path, list[Found]] = {}
    for one in found:
        if one.path.is_relative_to(path) and len(parts := one.path.relative_to(path).parts) > 1:
            inner.setdefault(path / parts[0], []).append(one)
    return [_opened(path, found), *(_opened(*study) for study in inner.items() if len(study[1]) > 1)]


def _find(path: Path) -> tuple[Path, list[Found]]:
    path = Path(os.path.abspath(path))  # noqa: PTH100 (unlike resolve, it leaves a link its own name)
    found = find_in_file(path) if path.is_file() else find_in_folder(path)
    if not found:
        raise InputError(
            f"{path.name} holds no session that can be read. Give an NWB, MATLAB, NumPy or raster file; a "
            "Phy, Kilosort or ALF folder; a folder with tables named trials and spikes; or a folder of "
            "these. Tables with other names can be added on the dashboard's Add data page."
        )
    return (path.parent if path.is_file() and found[0].path != path else path), found


def _opened(path: Path, found: list[Found]) -> Source | Study:
    if len(found) == 1 and found[0].path == path:
        return _source(found[0], found[0].location.name)
    places = [one.path.relative_to(path) for one in found]
    names = [(place.parent / one.location.name).as_posix() for place, one in zip(places, found, strict=True)]
    if len(set(names)) < len(names):  # such as a.nwb beside a folder a
        names = [place.as_posix() for place in places]
    used = {place.parts[0] for place in places if place.parts}
    unused = [folder.name for folder in Listing.of(path).folders if folder.name not in used]
    notes = (f"Left out folders that hold no session: {listing(unused)}.",) if unused else ()
    sources = tuple(_source(one, f"{path.name}/{name}") for one, name in zip(found, names, strict=True))
    return Study(path.name, sources, str(path), notes)


def _source(found: Found, name: str) -> Source:
    meta = {}
    with suppress(InputError):  # it is reported when the session is read
        meta = dict(found.describe().meta)
    return Source(name, found.read, found.stamp, meta, str(found.path) if found.path.exists() else None)
