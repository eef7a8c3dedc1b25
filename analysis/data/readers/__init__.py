"""One file a format. `open_path` tells them apart by file names, and reads no spikes."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from spikelens.analysis.data.description import Description
from spikelens.analysis.data.readers import folder
from spikelens.analysis.data.readers.location import Listing, Location
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.study import Source, Study
from spikelens.analysis.errors import InputError

_DEEPEST = 5
Reader = Callable[[Location, Description], Session]


@dataclass(frozen=True)
class _Found:
    path: Path
    location: Location
    reader: Reader


def open_path(path: Path) -> Source | Study:
    """The session at a path, or the study of all sessions at any depth inside it."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
    if path.is_file():
        path = path.parent
    found = list(_search(path, _DEEPEST))
    if not found:
        raise InputError(
            f"{path.name} holds no session. A session is a folder with trials and spikes tables."
        )
    if found[0].path == path:
        return _source(found[0], found[0].location.name)
    names = [f"{path.name}/{one.path.relative_to(path).as_posix()}" for one in found]
    return Study(path.name, tuple(map(_source, found, names)), str(path))


def _search(path: Path, depth: int) -> Iterator[_Found]:
    listing = Listing.of(path)
    if folder.holds_activity(listing) or listing.tables("trials"):
        yield _Found(path, Location(path.name, path, [path], [path / "session.toml"]), folder.read)
    elif depth:
        for inner in listing.folders:
            yield from _search(inner, depth - 1)


def _source(found: _Found, name: str) -> Source:
    source = Source(name, partial(_read, found), found.location.stamp, {}, str(found.path))
    try:
        return replace(source, meta=found.location.describe().meta)
    except InputError:  # it is reported when the session is read
        return source


def _read(found: _Found) -> Session:
    return found.reader(found.location, found.location.describe())
