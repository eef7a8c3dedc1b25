"""The disk cache: bounded, private to the user, and free of pickles. Its failures cost only time."""

import logging
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import diskcache
from cachetools import TTLCache, cached

from .. import settings
from ..errors import InputError

log = logging.getLogger(__name__)
_FAILURES = (OSError, ValueError, sqlite3.Error, diskcache.Timeout)
_VALUE_FILE = re.compile(r"[0-9a-f]{2}[/\\][0-9a-f]{2}[/\\][0-9a-f]{28}\.val")
_PLAIN_BYTES = 1  # the mode that `_BytesOnly` gives its entries
_collected: ContextVar[dict[str, bytes] | None] = ContextVar("collected", default=None)


class _BytesOnly(diskcache.Disk):
    """diskcache would unpickle what an entry claims to be a pickle, and read or delete any file it names."""

    def __init__(self, directory: str, min_file_size: int, **unused: Any) -> None:
        super().__init__(directory, min_file_size)
        self.folder = Path(directory)

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def store(self, value: bytes, read: bool, key: Any = None) -> tuple[int, int, str | None, bytes | None]:
        if len(value) < self.min_file_size:
            return 0, _PLAIN_BYTES, None, value
        name, _ = self.filename()
        path = self.folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(value)
        except OSError:  # a partly written file has no entry, so nothing else would free its space
            self.remove(name)
            raise
        return len(value), _PLAIN_BYTES, name, None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode != _PLAIN_BYTES or not (filename is None or _VALUE_FILE.fullmatch(str(filename))):
            raise ValueError("the entry is not plain bytes")
        return value if filename is None else (self.folder / filename).read_bytes()

    def remove(self, file_path: str) -> None:
        if _VALUE_FILE.fullmatch(str(file_path)):
            super().remove(file_path)


class _CheckedCache(diskcache.Cache):
    """diskcache would make each setting that it finds in the folder an attribute or an SQL pragma."""

    def __init__(self, folder: Path, limit_mb: float) -> None:
        # Every setting is given, so that none is taken from the folder.
        own = {"size_limit": int(limit_mb * 1e6), "eviction_policy": "least-recently-used"}
        try:
            super().__init__(folder, timeout=2, disk=_BytesOnly, **diskcache.DEFAULT_SETTINGS | own)
        except sqlite3.Error:
            self.close()  # Windows cannot delete a damaged index while it is open
            raise
        self.index_id = _index_id(folder)

    def reset(self, key: str, value: Any = diskcache.ENOVAL, update: bool = True) -> Any:
        if key in diskcache.DEFAULT_SETTINGS:
            return super().reset(key, value, update)
        # The other keys are counters, such as the size, which are only read.
        if value is diskcache.ENOVAL and isinstance(count := super().reset(key), int):
            return count
        raise sqlite3.DatabaseError(f"the setting {key!r} is unknown or damaged")


def _folder() -> Path:
    return settings.cache_folder() / "results"


def _index_id(folder: Path) -> int | None:
    with suppress(FileNotFoundError):
        return (folder / "cache.db").stat().st_ino
    return None


@cached({}, condition=threading.Condition())
def _open(folder: Path, limit_mb: float) -> diskcache.Cache:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return _CheckedCache(folder, limit_mb)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # locked or full, but not damaged
            raise
        log.warning("The cache's index is damaged; starting an empty cache.")
        for path in [*folder.glob("cache.db*"), *folder.glob("*/*/*.val")]:
            path.unlink(missing_ok=True)
        return _CheckedCache(folder, limit_mb)


def store() -> diskcache.Cache:
    """The cache, opened anew if someone has deleted it."""
    folder, limit_mb = _folder(), settings.CACHE_MB.value
    if (opened := _open(folder, limit_mb)).index_id == _index_id(folder):
        return opened
    _open.cache_clear()
    return _open(folder, limit_mb)


def _note_failure(action: str, error: Exception) -> None:
    if "no such table" in str(error):  # deleted just as a thread connected, which left an empty index
        _open.cache_clear()
    _warn(f"Could not {action} the cache: {error}")


@cached(TTLCache(100, ttl=60), lock=threading.Lock())
def _warn(message: str) -> None:
    """At most once a minute."""
    log.warning("%s", message)


@contextmanager
def collected() -> Iterator[dict[str, bytes]]:
    """Within the block, read and write the yielded dict in place of the disk."""
    entries: dict[str, bytes] = {}
    token = _collected.set(entries)
    try:
        yield entries
    finally:
        _collected.reset(token)


def holds(key: str) -> bool:
    with suppress(*_FAILURES):
        return key in store()
    return False


def read(key: str) -> bytes | None:
    if (entries := _collected.get()) is not None:
        return entries.get(key)
    try:
        value = store().get(key)
    except _FAILURES as error:
        _note_failure("read from", error)
        return None
    return value if isinstance(value, bytes) else None


def write(key: str, value: bytes) -> None:
    if (entries := _collected.get()) is not None:
        entries[key] = value
        return
    try:
        if len(value) < store().size_limit:
            store().set(key, value)
    except _FAILURES as error:
        _note_failure("write to", error)


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _FAILURES as error:
        raise InputError(f"The cache in {_folder()} cannot be used ({error}). Delete that folder.") from None


def usage() -> tuple[int, int]:
    """How many entries, and how many bytes."""
    with _reported():
        return len(store()), store().volume()


def clear() -> None:
    """Empty the cache. Files go first, partly written ones too, so that a full disk has room."""
    with _reported():
        for path in _folder().glob("*/*/*.val"):
            path.unlink(missing_ok=True)
        store().clear(retry=True)
