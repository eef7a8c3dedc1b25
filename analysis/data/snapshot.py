"""One piece of work sees one version of each file, though files can be replaced at any moment.

Stamps are taken once and kept for the whole work, so cache keys and loaded sessions agree on them. Whatever
is read from disk is checked against its stamp, and if that has changed the work starts again.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from ..errors import InputError
from ..work import Cancelled

Value = TypeVar("Value")
_ATTEMPTS = 3
_snapshot: ContextVar[dict[Hashable, Any] | None] = ContextVar("snapshot", default=None)


class DataChanged(Cancelled):
    """It is no `InputError`, which a study would take as a reason to leave the session out."""


def on_one_version(work: Callable[[], Value]) -> Value:
    """The outcome of `work`, begun again if its data changes. Work inside it shares its snapshot."""
    if _snapshot.get() is not None:
        return work()
    for _ in range(_ATTEMPTS):
        token = _snapshot.set({})
        try:
            return work()
        except DataChanged as changed:
            message = str(changed)
        finally:
            _snapshot.reset(token)
    raise InputError(message)


def first_seen(key: Hashable, look: Callable[[], Value]) -> Value:
    """What `look` gave the first time that this work asked."""
    if (seen := _snapshot.get()) is None:
        return look()
    value: Value = seen[key] if key in seen else seen.setdefault(key, look())
    return value


def snapshot_identity() -> object:
    """For the key of a cache that has no stamp in it, and so must not outlive the work. None outside any."""
    return None if _snapshot.get() is None else first_seen("identity", object)


@contextmanager
def unchanged(name: str, stamp: str, current_stamp: Callable[[], str]) -> Iterator[None]:
    """Around reading files. A change also replaces any error, which a half-written file would cause."""

    def check() -> None:
        if current_stamp() != stamp:
            raise DataChanged(f"{name} changed while it was in use. Open it again once it is written.")

    check()
    try:
        yield
    except InputError:
        check()
        raise
    check()
