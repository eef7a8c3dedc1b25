"""Where a session's files are."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ...errors import InputError
from ..description import Description
from ..table import Table, natural_order
from .files import shown
from .tables import TABLE_SUFFIXES, read_table

ROLES = {"trials": ["onset"], "spikes": ["unit", "time"], "units": ["unit"], "observed": ["start", "stop"]}


@dataclass(frozen=True)
class Listing:
    """A folder's visible entries, in natural order. `files` is keyed by lower-case name."""

    folder: Path
    files: dict[str, Path]
    folders: list[Path]

    @classmethod
    def of(cls, folder: Path) -> "Listing":
        """Empty for a folder that cannot be read."""
        files, folders = {}, []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: natural_order(entry.name)):
                if entry.name.startswith((".", "~$", "__MACOSX")):
                    continue
                if entry.is_dir():
                    folders.append(folder / entry.name)
                elif entry.is_file():
                    files[entry.name.lower()] = folder / entry.name
        return cls(folder, files, folders)

    def tables(self, stem: str) -> list[Path]:
        return [self.files[stem + suffix] for suffix in TABLE_SUFFIXES if stem + suffix in self.files]

    def ending(self, *suffixes: str) -> list[Path]:
        return [path for name, path in self.files.items() if name.endswith(suffixes)]


def description_in(folder: Path) -> Path:
    """Its session.toml in whatever letter case, or where one would be."""
    with suppress(OSError):
        return _description_in(folder, folder.stat().st_mtime_ns)
    return folder / "session.toml"


@lru_cache(4_096)  # every session of a study asks of the same folders
def _description_in(folder: Path, changed_ns: int) -> Path:
    names = [path.name for path in folder.iterdir() if path.name.lower() == "session.toml"]
    return folder / max(names, default="session.toml")


@dataclass(frozen=True)
class Location:
    """`data` is a file or a folder. Tables that go with it are sought in each of `sides` in turn."""

    name: str
    data: Path
    sides: Sequence[Path]
    descriptions: Sequence[Path]
    companions: Sequence[Path] = ()  # files of arrays that may hold further variables

    def file(self, name: str) -> Path | None:
        return next(filter(None, (Listing.of(side).files.get(name) for side in self.sides)), None)

    def tables(self, stem: str) -> list[Path]:
        return next(filter(None, (Listing.of(side).tables(stem) for side in self.sides)), [])

    def table(self, stem: str, description: Description) -> Table | None:
        paths = self.tables(stem)
        if len(paths) > 1:
            raise InputError(f"{shown(paths[0])} and {paths[1].name} both give the {stem}. Keep only one.")
        return read_table(paths[0], description.for_table(stem), ROLES[stem]) if paths else None

    def usual_files(self) -> set[Path]:
        """The files that are read in any format, with the places where a description may appear."""
        paths = {*self.descriptions, *self.companions, *([] if self.data.is_dir() else [self.data])}
        for side in map(Listing.of, self.sides):
            paths.update(path for stem in ROLES for path in side.tables(stem))
            paths.update(filter(None, map(side.files.get, ("counts.npz", "lfp.npz"))))
        return paths
