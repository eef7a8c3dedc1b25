"""Finding the sessions in a folder, by the names of its files."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..description import Description
from ..fingerprint import file_stamp
from ..session import Session
from ..snapshot import first_seen, on_one_version, unchanged
from . import alf, arrays, folder, nwb, phy, raster
from .array_files import ARRAY_SUFFIXES
from .files import opening
from .location import Listing, Location, description_in

_DEEPEST = 6
Reader = Callable[[Location, Description], Session]
# What a reader takes from its file or folder, beyond `Location.usual_files`.
_OWN_FILES: dict[Reader, Callable[[Path], Iterable[Path]]] = {
    alf.read: alf.own_files,
    nwb.read: nwb.linked_files,
    phy.read: phy.own_files,
    raster.read: lambda path: raster.site_files(Listing.of(path)),
}


@dataclass(frozen=True)
class Found:
    path: Path  # what opens it
    location: Location
    reader: Reader

    def describe(self, overrides: Mapping[str, Any] | None = None) -> Description:
        description = Description.read(self.location.descriptions, overrides)
        if self.reader is nwb.read:
            return description.with_defaults(**nwb.own_meta(self.location.data))
        if self.reader is raster.read and self.location.data.is_file():
            # A single site says little, so the dashboard opens their folder as one pseudo-population.
            return description.with_defaults(view={"whole_study": True, **description.meta.get("view", {})})
        return description

    def read(self, overrides: Mapping[str, Any] | None = None) -> Session:
        def read() -> Session:
            # Whatever is wrong with one session, the rest of its study must open.
            with (
                unchanged(self.location.name, self.stamp(), self._current_stamp),
                opening(self.path, "a session"),
            ):
                return self.reader(self.location, self.describe(overrides))

        return on_one_version(read)

    def stamp(self) -> str:
        """Of the files that are read, and of no log, lock file or raw recording beside them."""
        return first_seen((self.path, self.location.data, self.location.name), self._current_stamp)

    def _current_stamp(self) -> str:
        own = _OWN_FILES[self.reader](self.location.data) if self.reader in _OWN_FILES else ()
        return f"{self.location.name}:{file_stamp({*self.location.usual_files(), *own})}"

    def under(self, owner: Path, alone: bool) -> "Found":
        """With another folder's tables; if it is the only session, as that folder's own."""
        old = self.location
        location = replace(old, name=owner.name if alone else old.name, sides=(owner, *old.sides))
        found = Found(owner if alone else self.path, location, self.reader)
        return found.overridden_by(owner) if alone else found

    def overridden_by(self, owner: Path) -> "Found":
        own = self.location.descriptions
        *inherited, stated = _descriptions(owner)
        descriptions = (*(path for path in inherited if path not in own), *own, stated)
        return replace(self, location=replace(self.location, descriptions=descriptions))


def _descriptions(path: Path) -> tuple[Path, ...]:
    """Where a folder's session.toml and those of the studies around it may be, the outermost first.

    A session thus reads the same whether it is opened alone or with its study.
    """
    studies = takewhile(_may_be_a_study, path.parents[:_DEEPEST])
    return tuple(map(description_in, reversed([path, *studies])))


def _may_be_a_study(path: Path) -> bool:
    """False for a folder whose session.toml is about a session of its own."""
    if not os.path.isfile(stated := description_in(path)):  # noqa: PTH113 (Path's raises if access is denied)
        return True
    return not (_holds_activity(Listing.of(path)) or _stated([stated]).reading.path)


def _holds_activity(listing: Listing) -> bool:
    return bool(listing.tables("spikes")) or "counts.npz" in listing.files


def _in_folder(path: Path, reader: Reader) -> Found:
    return Found(path, Location(path.name, path, (path,), _descriptions(path)), reader)


def _in_file(path: Path, name: str, reader: Reader) -> Found:
    descriptions = (*_descriptions(path.parent), path.with_suffix(".toml"))
    return Found(path, Location(name, path, (), descriptions), reader)


def find_in_file(path: Path) -> list[Found]:
    """An NWB or raster file is a session; any other file stands for the folder that it is part of."""
    listing = Listing.of(path.parent)
    if path.suffix.lower() == ".nwb":
        one = _in_file(path, path.stem, nwb.read)
        alone = len(listing.ending(".nwb")) == 1
        return [replace(one, location=replace(one.location, sides=(path.parent,) * alone))]
    if raster.site_files(replace(listing, files={path.name.lower(): path})):
        return [_in_file(path, raster.site_name(path), raster.read)]
    if path.suffix.lower() in ARRAY_SUFFIXES:
        stated = _stated_arrays(listing)
        own = [one for one in stated if one.path == path]
        if len(stated) == 1 and not own:
            return find_in_folder(path.parent, 0)
        is_part = _holds_activity(listing) or alf.recognises(listing) or phy.recognises(listing)
        if own or path.suffix.lower() == ".mat" or not (is_part or path.name.lower() == "lfp.npz"):
            one = own[0] if own else _of_arrays(path, listing.ending(*ARRAY_SUFFIXES))
            alone = len(stated or _unstated_arrays(listing)) == 1
            return [replace(one, location=replace(one.location, sides=(path.parent,) * alone))]
    known = ("session.toml", "params.py", "counts.npz", "lfp.npz", "trials.", "spikes.", "units.", "spike_")
    return find_in_folder(path.parent, 0) if path.name.lower().startswith(known) else []


def find_in_folder(path: Path, depth: int = _DEEPEST, follow: bool = True) -> list[Found]:
    """Files of arrays that nothing describes are sessions only where there is no other."""
    found = _find_in_folder(path, depth, follow, unstated=False)
    if all(map(_is_empty, found)):
        return _find_in_folder(path, depth, follow, unstated=True)
    return found


def _is_empty(found: Found) -> bool:
    listing = Listing.of(found.path)
    return found.reader is folder.read and not (_holds_activity(listing) or "lfp.npz" in listing.files)


def _find_in_folder(path: Path, depth: int, follow: bool, unstated: bool) -> list[Found]:
    listing = Listing.of(path)
    stated = listing.files.get("session.toml")
    if stated and follow and (target := _stated([stated]).reading.path):
        return _elsewhere(path, path / Path(target).expanduser())
    if not (of_arrays := _stated_arrays(listing)):
        if _holds_activity(listing):
            return [_in_folder(path, folder.read)]
        for recognises, reader in ((alf.recognises, alf.read), (phy.recognises, phy.read)):
            if recognises(listing):
                return [_in_folder(path, reader)]
    files = [_in_file(file, file.stem, nwb.read) for file in listing.ending(".nwb")]
    files += of_arrays or _sites(listing)
    if unstated and not files:
        files = _unstated_arrays(listing)
    # A link back to an outer folder would list its sessions again.
    inner = [
        one
        for one in listing.folders
        if not (one.is_symlink() and path.resolve().is_relative_to(one.resolve()))
    ]
    found = files + [
        one for child in inner if depth for one in _find_in_folder(child, depth - 1, follow, unstated)
    ]
    has_trials = bool(listing.tables("trials"))
    if has_trials and found and all(one.reader is alf.read for one in found):
        return [_in_folder(path, alf.read)]
    if has_trials and found:  # one table of trials for the sorters' folders beneath it
        return [one if one.location.tables("trials") else one.under(path, len(found) == 1) for one in found]
    if len(found) == len(files) == 1:
        return [
            replace(found[0], path=path, location=replace(found[0].location, name=path.name, sides=(path,)))
        ]
    if not found and (has_trials or listing.files.keys() & {"lfp.npz", "session.toml"}):
        return [_in_folder(path, folder.read)]
    return found


def _stated(paths: Sequence[Path]) -> Description:
    try:
        return Description.read(paths)
    except InputError:  # it is reported when a session is read
        return Description()


def _of_arrays(path: Path, beside: Sequence[Path]) -> Found:
    one = _in_file(path, path.stem, arrays.read)
    return replace(one, location=replace(one.location, companions=[file for file in beside if file != path]))


def _stated_arrays(listing: Listing) -> list[Found]:
    """The files that hold the variable which their session.toml names as the spikes or counts."""
    if not (paths := listing.ending(*ARRAY_SUFFIXES)):
        return []
    shared = _descriptions(listing.folder)
    usual = _stated(shared).variables

    def is_session(path: Path) -> bool:
        own = listing.files.get(f"{path.stem.lower()}.toml")
        return arrays.holds_activity(path, _stated([*shared, own]).variables if own else usual)

    sessions = list(filter(is_session, paths))
    others = [path for path in paths if path not in sessions]
    return [_of_arrays(path, others) for path in sessions]


def _unstated_arrays(listing: Listing) -> list[Found]:
    """Each .mat or .npz file, or else the .npy files together. Reading one lists its variables."""
    paths = [path for path in listing.ending(*ARRAY_SUFFIXES) if path.name.lower() != "lfp.npz"]
    whole = [path for path in paths if path.suffix.lower() != ".npy"]
    return [_of_arrays(path, paths) for path in whole or paths[:1]]


def _sites(listing: Listing) -> list[Found]:
    if not (paths := raster.site_files(listing)):
        return []
    stated = _stated(_descriptions(listing.folder)).reading.simultaneous
    if len(paths) > 1 and (raster.recorded_together(paths) if stated is None else stated):
        return [_in_folder(listing.folder, raster.read)]
    return [_in_file(path, raster.site_name(path), raster.read) for path in paths]


def _elsewhere(owner: Path, target: Path) -> list[Found]:
    """A session.toml that names its data's path, for data in a folder that cannot be written to."""
    found = find_in_folder(target, follow=False) if target.is_dir() else []
    if target.is_file() and target.suffix.lower() in (".nwb", ".csv", *ARRAY_SUFFIXES):
        found = find_in_file(target)
    if not found:
        return [_in_folder(owner, _missing)]
    return [
        one.under(owner, True)
        if len(found) == 1
        else replace(one.under(owner, False).overridden_by(owner), path=owner / one.path.relative_to(target))
        for one in found
    ]


def _missing(location: Location, description: Description) -> Session:
    raise InputError(
        f"{location.name}/session.toml: path is '{description.reading.path}', where there is no session. "
        "Mend it, or connect the drive."
    )
