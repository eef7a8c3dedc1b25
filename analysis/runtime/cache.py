"""The disk cache: bounded, private to the user, and free of pickles. Its failures cost only time."""

import logging
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import diskcache
from cachetools import cached
from diskcache.core import DBNAME, DEFAULT_SETTINGS, METADATA, MODE_BINARY, MODE_RAW

from .. import settings
from ..errors import InputError

log = logging.getLogger(__name__)
_FAILURES = (OSError, ValueError, sqlite3.Error, diskcache.Timeout)
_VALUE_FILE = re.compile(r"[0-9a-f]{2}[/\\][0-9a-f]{2}[/\\][0-9a-f]{28}\.val")
_collected: ContextVar[dict[str, bytes] | None] = ContextVar("collected", default=None)


class _BytesOnly(diskcache.Disk):
    """diskcache would unpickle what an entry claims to be a pickle, and read or delete any file it names."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode != MODE_RAW and not (mode == MODE_BINARY and _VALUE_FILE.fullmatch(str(filename))):
            raise ValueError("the entry is not plain bytes")
        return super().fetch(mode, filename, value, read)

    def remove(self, file_path: str) -> None:
        if _VALUE_FILE.fullmatch(str(file_path)):
            super().remove(file_path)

    def _write(self, full_path: str, *arguments: Any) -> int:
        try:
            return super()._write(full_path, *arguments)
        except OSError:  # or a full disk would stay full of halves that no entry names
            Path(full_path).unlink(missing_ok=True)
            raise


def _folder() -> Path:
    return settings.cache_folder() / "results"


def _check_settings(folder: Path) -> None:
    """diskcache makes each row of its Settings table an attribute or a pragma, whatever its name."""
    with closing(sqlite3.connect(folder / DBNAME)) as database, suppress(sqlite3.OperationalError):
        stored = dict(database.execute("SELECT key, value FROM Settings"))
        usual = DEFAULT_SETTINGS | METADATA
        if any(name not in usual or type(value) is not type(usual[name]) for name, value in stored.items()):
            raise sqlite3.DatabaseError("unknown settings")


@cached({}, condition=threading.Condition())
def _open(folder: Path, limit_mb: float) -> diskcache.Cache:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Every setting is given, so that none is taken from the folder.
    options = DEFAULT_SETTINGS | {"size_limit": int(limit_mb * 1e6), "eviction_policy": "least-recently-used"}
    try:
        _check_settings(folder)
        return diskcache.Cache(folder, timeout=2, disk=_BytesOnly, **options)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # locked or full, but not damaged
            raise
        log.warning("The cache's index is damaged; starting an empty cache.")
        for path in [*folder.glob(f"{DBNAME}*"), *folder.glob("*/*/*.val")]:
            path.unlink(missing_ok=True)
        return diskcache.Cache(folder, timeout=2, disk=_BytesOnly, **options)


def store() -> diskcache.Cache:
    return _open(_folder(), settings.CACHE_MB.value)


@contextmanager
def collected() -> Iterator[dict[str, bytes]]:
    """Inside, the cache is this dict, and the disk is left alone."""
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
        log.warning("Could not read from the cache: %s", error)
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
        log.warning("Could not write to the cache: %s", error)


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
    """Also the files of writes that were cut short, which go first so that a full disk has room."""
    with _reported():
        for path in _folder().glob("*/*/*.val"):
            path.unlink(missing_ok=True)
        store().clear(retry=True)
