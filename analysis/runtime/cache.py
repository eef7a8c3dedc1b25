"""The disk cache: bounded, private to the user, and free of pickles. Its failures cost only time."""

import logging
import sqlite3
from functools import cache
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_BINARY, MODE_RAW

from spikelens.analysis import settings

log = logging.getLogger(__name__)
_FAILURES = (OSError, ValueError, sqlite3.Error, diskcache.Timeout)


class _BytesOnly(diskcache.Disk):
    """diskcache would unpickle whatever an entry claims to be a pickle."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode not in (MODE_RAW, MODE_BINARY):
            raise ValueError("the entry is not plain bytes")
        return super().fetch(mode, filename, value, read)


@cache
def _open(folder: Path, limit_mb: float) -> diskcache.Cache:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = {"size_limit": int(limit_mb * 1e6), "eviction_policy": "least-recently-used"}
    try:
        return diskcache.Cache(folder, timeout=2, disk=_BytesOnly, **options)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # locked or full, but not damaged
            raise
        log.warning("The cache's index is damaged; starting an empty cache.")
        for path in [*folder.glob("cache.db*"), *folder.glob("*/*/*.val")]:
            path.unlink(missing_ok=True)
        return diskcache.Cache(folder, timeout=2, disk=_BytesOnly, **options)


def store() -> diskcache.Cache:
    return _open(settings.cache_folder() / "results", settings.CACHE_MB.value)


def read(key: str) -> bytes | None:
    try:
        value = store().get(key)
    except _FAILURES as error:
        log.warning("Could not read from the cache: %s", error)
        return None
    return value if isinstance(value, bytes) else None


def write(key: str, value: bytes) -> None:
    try:
        if len(value) < store().size_limit:
            store().set(key, value)
    except _FAILURES as error:
        log.warning("Could not write to the cache: %s", error)
