"""Sessions that load when first used, and studies of them."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

from cachetools import LRUCache, cached

from .. import settings
from .fingerprint import array_bytes
from .session import Session
from .snapshot import on_one_version

_LOADED_BYTES = settings.LOADED_MB.value * 1e6
_MOST_LOADED = 150
_is_prefetch: ContextVar[bool] = ContextVar("is_prefetch", default=False)


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """Where a session comes from. It can be listed, and sent to a worker, without reading any spikes."""

    name: str  # as the server lists it: "session" or "study/session"
    read: Callable[[], Session]
    stamp: Callable[[], str]  # cheap; differs between sessions, and whenever the content may have changed
    meta: Mapping[str, Any] = field(default_factory=dict)
    reference: str | None = None  # what opens it from Python: a path or a demo's name

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    @classmethod
    def of(cls, session: Session, name: str | None = None) -> Self:
        """A session that is already in memory."""
        stamp = partial(getattr, session, "fingerprint")
        return cls(name or session.name, partial(_same, session), stamp, session.meta)

    @property
    def short_name(self) -> str:
        return self.name.split("/", 1)[-1]

    @property
    def simulated(self) -> bool:
        return bool(self.meta.get("simulated", False))

    def load(self) -> Session:
        return on_one_version(partial(_load_ahead if _is_prefetch.get() else _load, self))


def _same(session: Session) -> Session:
    return session


def _weight(session: Session) -> float:
    """Tables and lazy signals take more than their arrays show. One past the allowance stays loaded alone."""
    return min(max(array_bytes(session), _LOADED_BYTES / _MOST_LOADED), _LOADED_BYTES)


@contextmanager
def prefetching() -> Iterator[None]:
    """Sessions read within the block displace none in use. Only the latest is kept, until it is asked for."""
    token = _is_prefetch.set(True)
    try:
        yield
    finally:
        _is_prefetch.reset(token)


_loaded: LRUCache[str, Session] = LRUCache(_LOADED_BYTES, getsizeof=_weight)
_last_read: LRUCache[str, Session] = LRUCache(1)
_loading, _reading = threading.Condition(), threading.Condition()


@cached(_last_read, key=lambda source: source.stamp(), condition=_reading)
def _read(source: Source) -> Session:
    return source.read()


@cached(_loaded, key=lambda source: source.stamp(), condition=_loading)
def _load(source: Source) -> Session:
    session, stamp = _read(source), source.stamp()
    with _reading:
        _last_read.pop(stamp, None)
    return session


def _load_ahead(source: Source) -> Session:
    stamp = source.stamp()
    with _loading:
        session = _loaded.get(stamp)
    return _read(source) if session is None else session


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Sessions that are analysed together. Each of `sources` reads one of them when asked."""

    name: str
    sources: tuple[Source, ...]
    reference: str | None = None
    notes: tuple[str, ...] = ()  # what listing it left out
    description: str = ""

    def __repr__(self) -> str:
        return f"Study({self.name!r}, {len(self.sources)} sessions)"

    @classmethod
    def of(cls, name: str, sessions: list[Session]) -> Self:
        """Make a study of sessions that are already in memory.

        Parameters
        ----------
        name : str
            The study's name. Its sessions are listed as `name/session`.
        sessions : list of Session
            As made by `from_spikes` or `from_counts`.

        Returns
        -------
        Study
        """
        return cls(name, tuple(Source.of(session, f"{name}/{session.name}") for session in sessions))

    @property
    def simulated(self) -> bool:
        return any(source.simulated for source in self.sources)

    @property
    def session_keys(self) -> list[str]:
        """The keys of session.toml that sessions can be grouped by."""
        pairs = (pair for source in self.sources for pair in source.meta.items())
        keys = dict.fromkeys(key for key, value in pairs if not isinstance(value, Mapping | list))
        return [key for key in keys if key not in ("credit", "ordered", "simulated")]


def as_study(data: Source | Study) -> Study:
    return data if isinstance(data, Study) else Study(data.name, (data,), data.reference)
