"""Versioned JSON documents in the user's own folder, apart from the cache."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...analysis import settings
from ...analysis.errors import InputError

_LOCK_WAIT_S = 10


def new_id() -> str:
    return secrets.token_hex(6)


@contextmanager
def editing() -> Iterator[None]:
    """Be the only writer to the library, among all threads and servers that share it. Blocks may nest."""
    try:
        home = settings.home_folder()
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "library.lock", timeout=_LOCK_WAIT_S, is_singleton=True):
            yield
    except Timeout:
        raise InputError("Nothing was saved: another server keeps the library locked. Try again.") from None
    except OSError as error:
        raise InputError(f"Nothing was saved: {error.strerror}. Check SPIKELENS_HOME and its disk.") from None


class Document(BaseModel):
    # Keys that this release does not know are kept when it rewrites a file.
    model_config = ConfigDict(frozen=True, extra="allow")

    format: Literal[1] = 1
    name: str = Field(min_length=1)


Stored = TypeVar("Stored", bound=Document)


def read_document(path: Path, model: type[Stored]) -> Stored:
    try:
        return model.model_validate_json(path.read_text("utf-8-sig"))
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise InputError(f"{path.name} was saved by a later Spikelens. Upgrade to open it.") from None
        place = ".".join(map(str, problem["loc"]))
        raise InputError(
            f"{path.name} cannot be read: {place} {problem['msg']}. Mend or remove it."
        ) from None
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read: {getattr(error, 'strerror', error)}.") from None


@dataclass(frozen=True)
class Store(Generic[Stored]):
    """One file a document. A document's identity is its file's name, which never changes."""

    folder_name: str
    model: type[Stored]

    @property
    def folder(self) -> Path:
        return settings.home_folder() / self.folder_name

    def all(self) -> tuple[dict[str, Stored], list[str]]:
        """The documents by identity, and a sentence for each file that cannot be read."""
        documents, problems = {}, []
        for path in sorted(self.folder.glob("*.json")):
            try:
                documents[path.stem] = read_document(path, self.model)
            except InputError as error:
                problems.append(str(error))
        return documents, problems

    def get(self, identity: str) -> Stored:
        return read_document(self._path(identity), self.model)

    def add(self, document: Stored) -> str:
        """Store a new document and return its identity. It never replaces one of the same name."""
        slug = re.sub(r"[^a-z0-9]+", "-", document.name.lower())[:40].strip("-")
        identity = f"{slug}-{new_id()}".lstrip("-")
        with editing():
            self._write(self.folder / f"{identity}.json", document)
        return identity

    def edit(self, identity: str, change: Callable[[Stored], Stored]) -> None:
        with editing():
            self._write(self._path(identity), change(self.get(identity)))

    def remove(self, identity: str) -> None:
        """Move a document into a `removed` folder, from which `restore` moves it back."""
        with editing():
            path = self._path(identity)
            (self.folder / "removed").mkdir(exist_ok=True)
            path.replace(self.folder / "removed" / path.name)

    def restore(self, identity: str) -> None:
        with editing():
            if _find(self.folder, identity) is None:
                if (path := _find(self.folder / "removed", identity)) is None:
                    raise InputError(f"There is no '{identity}' among the removed {self.folder_name}.")
                path.replace(self.folder / path.name)

    def _path(self, identity: str) -> Path:
        if (path := _find(self.folder, identity)) is None:
            raise InputError(
                f"There is no '{identity}' among the saved {self.folder_name}. It may have been removed."
            )
        return path

    def _write(self, path: Path, document: Stored) -> None:
        """Write atomically, so that a crash cannot leave half a file."""
        draft = path.with_suffix(".draft")
        self.folder.mkdir(exist_ok=True)
        try:
            with draft.open("w", encoding="utf-8") as file:
                file.write(document.model_dump_json(indent=2) + "\n")
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


def _find(folder: Path, identity: str) -> Path | None:
    """An identity is compared with the files that exist, and never made into a path."""
    return next((path for path in folder.glob("*.json") if path.stem == identity), None)
