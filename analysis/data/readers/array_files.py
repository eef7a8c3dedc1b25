"""Plain .mat, .npz and .npy files, whose variables are read only when they are asked for."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...text import choose_from, listing
from ..table import natural_order
from .files import check_unpacked, check_zip, opening, remembered, shown
from .matlab import read_whole, whole_variables
from .variables import Variable, usable, variables_in

ARRAY_SUFFIXES = (".mat", ".npz", ".npy")
_PICKLED = (
    "Python objects, which are never unpickled. Save plain arrays in their place: one for each unit, or one "
    "of all spike times and one of their units"
)


@remembered
def top_names(path: Path) -> list[str]:
    """Of a file's variables, from its headers. A .npy file's one array is called as the file is."""
    if path.suffix.lower() == ".mat":
        return whole_variables(path)
    if path.suffix.lower() == ".npy":
        return [path.stem]
    with opening(path, "an archive of NumPy arrays"), np.load(path, allow_pickle=False) as archive:
        return list(archive.files)


def tops_of(name: str, path: Path) -> list[str]:
    """The file's variables in which `name` may lie. It may have fields, a * or a :column."""
    parts = re.sub(r":\d+$", "", name).split(".")
    starts = [".".join(parts[: count + 1]) for count in range(len(parts))]
    return [top for top in top_names(path) if any(top == one or fnmatchcase(top, one) for one in starts)]


def _read(path: Path, tops: list[str]) -> list[Variable]:
    if path.suffix.lower() == ".mat":
        with opening(path, "a MATLAB file"):
            return [one for top, value in read_whole(path, tops).items() for one in variables_in(top, value)]
    with opening(path, "NumPy arrays"):
        if path.suffix.lower() == ".npy":
            check_unpacked(path, path.stat().st_size)
            with path.open("rb") as file:
                return _from_numpy(path.stem, file)
        check_zip(path)
        with np.load(path, allow_pickle=False) as archive:
            members = {member.removesuffix(".npy"): member for member in archive.zip.namelist()}
            return [one for top in tops for one in _from_numpy(top, archive.zip.open(members[top]))]


def _from_numpy(name: str, file: Any) -> list[Variable]:
    try:
        return variables_in(name, np.lib.format.read_array(file, allow_pickle=False))
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return [Variable(name, problem=_PICKLED)]


class ArrayFiles:
    """The variables of a session's own file, and then those of the files beside it."""

    def __init__(self, own: Path, others: Sequence[Path] = ()) -> None:
        self.own, self.others, self.name = own, others, shown(own)
        self.first_index = int(own.suffix.lower() == ".mat")  # as each language counts
        self.borrowed: dict[str, Path] = {}  # the variables that came from other files
        self._read: dict[tuple[Path, str], list[Variable]] = {}

    def in_file(self, path: Path, tops: Sequence[str] | None = None) -> list[Variable]:
        tops = top_names(path) if tops is None else tops
        if unread := [top for top in tops if (path, top) not in self._read]:
            found = _read(path, unread)
            for top in unread:
                self._read[path, top] = [one for one in found if f"{one.name}.".startswith(f"{top}.")]
        return list({one.name: one for top in tops for one in self._read[path, top]}.values())

    def has(self, name: str) -> bool:
        return any(one.name == name for one in self._near(name))

    def _near(self, name: str) -> list[Variable]:
        holders = (
            [self.own] if tops_of(name, self.own) else [one for one in self.others if tops_of(name, one)]
        )
        if len(holders) > 1:
            raise InputError(
                f"{self.name} has no variable {name}, and several files beside it have: "
                f"{listing(path.name for path in holders)}. Give each session's files a folder of their own."
            )
        if holders and holders[0] != self.own:
            self.borrowed[name] = holders[0]
        return self.in_file(holders[0], tops_of(name, holders[0])) if holders else []

    def matching(self, name: str) -> list[Variable]:
        """The variable, a matrix's column, the fields of a struct or table, or all that fit a pattern."""
        near = self._near(name)
        whole, _, column = name.rpartition(":")
        if found := [one for one in near if one.name == name]:
            return found
        if column.isdecimal() and (found := [one for one in near if one.name == whole]):
            return [self._column(usable(found[0], self.name), int(column))]
        if found := [one for one in near if one.name.startswith(f"{name}.") or fnmatchcase(one.name, name)]:
            return found
        known = [one.name for one in near] or top_names(self.own)
        raise InputError(f"{self.name} has no variable '{name}'. {choose_from(name, known)}")

    def one(self, name: str) -> Variable:
        """A pattern gives its variables as cells, in the natural order of their names."""
        found = self.matching(name)
        if "*" not in name:
            if len(found) > 1:
                names = listing((one.name for one in found), 20)
                raise InputError(f"{self.name}: {name} has several fields. Name one of {names}.")
            return usable(found[0], self.name)
        found = sorted((usable(one, self.name) for one in found), key=lambda one: natural_order(one.name))
        if len({one.outer for one in found}) > 1:
            raise InputError(f"{self.name}: the variables that fit {name} differ in shape. Narrow it.")
        entries = [entry for one in found for entry in one.entries]
        return Variable(name, (len(found), *found[0].outer), entries, entry_names=[one.name for one in found])

    def _column(self, matrix: Variable, number: int) -> Variable:
        """Counted from 1, across the matrix's shorter side."""
        shape = matrix.shape
        if len(shape) != 2 or shape[0] == shape[1] or not 1 <= number <= min(shape):
            raise InputError(
                f"{self.name}: {matrix.name} holds {matrix.summary}, so it has no column {number}. Columns "
                "are counted from 1, across the shorter side of a matrix."
            )
        values = matrix.dense().take(number - 1, axis=int(np.argmin(shape)))
        return variables_in(f"{matrix.name}:{number}", values)[0]
