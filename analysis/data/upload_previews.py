"""A first look into an uploaded file, before anything is known of it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import pandas as pd

from .description import Description, Reading
from .fingerprint import file_stamp
from .readers import nwb
from .readers.array_files import ArrayFiles
from .readers.location import ROLES
from .readers.tables import read_table
from .readers.variables import Variable

_SHOWN_ROWS = 5


@dataclass(frozen=True)
class Preview:
    head: pd.DataFrame
    rows: int

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        return cls(table.head(_SHOWN_ROWS).astype(object), len(table))

    @property
    def columns(self) -> list[str]:
        return [str(name) for name in self.head.columns]


def previews(path: Path, reading: Reading) -> dict[str, Preview]:
    """A table under its slot's name, or each of an NWB file's tables that could be the trials."""
    return _previews(path, file_stamp([path]), Reading(encoding=reading.encoding, decimal=reading.decimal))


@lru_cache(64)
def _previews(path: Path, stamp: str, reading: Reading) -> dict[str, Preview]:
    if path.suffix == ".nwb":
        return {name: Preview.of(table) for name, table in nwb.interval_tables(path).items()}
    slot = path.name.partition(".")[0]
    return {slot: Preview.of(read_table(path, Description(reading=reading), ROLES[slot]).frame)}


def array_files(paths: list[Path]) -> ArrayFiles:
    """The latest set stays in memory, since every answer looks into it again."""
    return _array_files(tuple(paths), file_stamp(paths))


@lru_cache(1)
def _array_files(paths: tuple[Path, ...], stamp: str) -> ArrayFiles:
    return ArrayFiles(paths[0], paths[1:])


def variables_of(files: ArrayFiles) -> dict[str, Variable]:
    """By name; of two with one name, that of the earlier file."""
    variables: dict[str, Variable] = {}
    for path in (files.own, *files.others):
        for variable in files.in_file(path):
            variables.setdefault(variable.name, variable)
    return variables
