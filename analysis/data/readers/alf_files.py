"""Which of an ALF folder's files count: their namespaces, timescales, parts and revisions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...text import listing
from .location import Listing

DEPTH = 4  # alf/probe00/sorter/#revision#
REVISION = re.compile("#.+#")
_NAME = re.compile(
    r"(?:_(?P<namespace>[^_.]+)_)?(?P<object>spikes|clusters|channels|electrodeSites|trials)"
    r"\.(?P<attribute>\w+)(?P<extra>(?:\.[\w-]+)*)\.(?P<extension>\w+)"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_EXTENSIONS = ("npy", "pqt", "parquet", "tsv", "csv")  # of two files for one attribute, the earlier is read
# The specification takes any suffix for a timescale, but response_choice and its like are in public data.
ON_ANOTHER_CLOCK = re.compile(r"(.*(times|intervals)|table)_[a-z]\w*", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    path: Path
    revision: str
    namespace: str
    object: str
    attribute: str
    part: tuple[str, ...]
    extension: str


Attributes = dict[str, list[Dataset]]  # each attribute's parts, in order


@dataclass(frozen=True)
class Collection:
    """A folder's datasets, with those of its revisions."""

    folder: Path
    name: str  # the path from the session's folder, without `alf`
    datasets: list[Dataset]

    def of(self, object_name: str) -> list[Dataset]:
        return [one for one in self.datasets if one.object == object_name]

    def attributes(self, object_name: str, essential: Sequence[str], notes: list[str]) -> Attributes:
        """The files to read for an object, and a note of the rest, but for those that a revision replaces.

        Where namespaces give the same attribute, the one that has an `essential` attribute is read.
        """
        every = self.of(object_name)
        readable = [one for one in every if one.extension in _EXTENSIONS]
        usable = [one for one in readable if not ON_ANOTHER_CLOCK.fullmatch(one.attribute)]
        leading = [one for one in usable if one.attribute in essential] or usable
        namespace = max(leading, key=_precedence).namespace if leading else ""
        versions = defaultdict(list)
        for one in usable:
            versions[one.attribute].append(one)
        chosen = {attribute: _parts(own, namespace) for attribute, own in versions.items()}
        passed_over = [
            one
            for one in usable
            if one not in chosen[one.attribute] and not _is_replaced(one, chosen[one.attribute][-1])
        ]
        for reason, datasets in (
            ("in a kind of file that is not read", [one for one in every if one not in readable]),
            ("on another clock", [one for one in readable if one not in usable]),
            ("for which another file is read", passed_over),
        ):
            if datasets:
                notes.append(f"Left out {self.shown(datasets)}, {reason}.")
        return chosen

    def shown(self, datasets: Sequence[Dataset]) -> str:
        return listing((self.name / one.path.relative_to(self.folder)).as_posix() for one in datasets)


def _precedence(dataset: Dataset) -> tuple[str, bool, bool]:
    return dataset.revision, dataset.namespace == "", dataset.namespace == "ibl"


def _is_replaced(dataset: Dataset, by: Dataset) -> bool:
    return dataset.revision < by.revision and dataset.namespace == by.namespace


def _parts(versions: list[Dataset], namespace: str) -> list[Dataset]:
    """One attribute's files in the order in which they are joined, each in its latest revision."""
    best = max(
        versions,
        key=lambda one: (one.namespace == namespace, _precedence(one), -_EXTENSIONS.index(one.extension)),
    )
    alike = [one for one in versions if (one.namespace, one.extension) == (best.namespace, best.extension)]
    latest = {one.part: one for one in sorted(alike, key=lambda one: one.revision)}
    whole = latest.pop((), None)
    if whole is not None and whole.revision == best.revision:
        return [whole]
    return [one for _, one in sorted(latest.items()) if whole is None or one.revision > whole.revision]


def datasets_in(files: Listing, revision: str = "") -> Iterator[Dataset]:
    for path in files.files.values():
        match = _NAME.fullmatch(path.name)
        # Neither a description of a dataset nor a session folder's trials.csv.gz is one.
        if match and not path.name.endswith((".metadata.json", ".csv.gz", ".tsv.gz")):
            part = tuple(extra for extra in match["extra"].split(".")[1:] if not _UUID.fullmatch(extra))
            names = match["namespace"] or "", match["object"], match["attribute"]
            yield Dataset(path, revision, *names, part, match["extension"])


def collections(root: Path, folder: Path, depth: int = DEPTH) -> Iterator[Collection]:
    files = Listing.of(folder)
    revisions = [inner for inner in files.folders if REVISION.fullmatch(inner.name)]
    datasets = list(datasets_in(files))
    for revision in revisions:
        datasets += datasets_in(Listing.of(revision), revision.name.strip("#"))
    yield Collection(folder, "/".join(p for p in folder.relative_to(root).parts if p != "alf"), datasets)
    for inner in files.folders if depth else ():
        if inner not in revisions:
            yield from collections(root, inner, depth - 1)
