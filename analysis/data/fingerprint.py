"""Fingerprints of content, and cheap stamps that say when files may have changed."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash


def _leaves(value: object) -> Iterator[object]:
    if is_dataclass(value):
        yield type(value).__name__
        yield from _leaves([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, Mapping | list | tuple):
        yield len(value)
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value


def fingerprint(value: object) -> str:
    """A digest of arrays, tables, and plain values, nested in dataclasses, mappings and lists."""
    digest = xxhash.xxh3_128()
    for leaf in _leaves(value):
        _add(digest, leaf)
    return digest.hexdigest()


def _add(digest: xxhash.xxh3_128, leaf: object) -> None:
    if isinstance(leaf, pd.DataFrame):
        for name, column in leaf.items():
            _add(digest, name)
            _add(digest, column.to_numpy())
    elif not isinstance(leaf, np.ndarray):
        digest.update(f"{leaf!r};".encode())
    elif leaf.dtype.kind in "biuf":
        digest.update(f"{leaf.dtype}{leaf.shape}".encode())
        digest.update(np.ascontiguousarray(leaf).reshape(-1).view(np.uint8).data)
    else:
        _add(digest, repr(leaf.tolist()))


def array_bytes(value: object) -> int:
    """The size of the arrays in a value, and of its tables at 8 bytes an entry."""
    return sum(
        leaf.nbytes if isinstance(leaf, np.ndarray) else 8 * leaf.size
        for leaf in _leaves(value)
        if isinstance(leaf, np.ndarray | pd.DataFrame)
    )


def file_stamp(paths: Iterable[Path]) -> str:
    """Changes whenever one of the files changes, appears or goes, without reading them."""
    names, stats = sorted(map(str, paths)), []
    for name in names:
        with suppress(OSError):
            stats.append((name, os.stat(name)))  # noqa: PTH116
    # File clocks tick coarsely. Once a fresh file's tick is over, any later edit gets another stamp.
    age_ns = time.time_ns() - max((stat.st_ctime_ns for _, stat in stats), default=0)
    if 0 <= age_ns < 20_000_000:
        time.sleep(0.02)
    return fingerprint(
        repr([names, [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for name, s in stats]])
    )
