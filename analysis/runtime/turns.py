"""Sharing one process fairly: long jobs give way to whoever is browsing, and take turns with each other.

Turns follow the clock and are never held. So a job that is paused while it holds a lock always runs again,
and whoever waits for that lock cannot deadlock with it.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..work import THREADS

QUICK_S = 1.0  # work is in the foreground for this long
TABS_AT_ONCE = max(2, THREADS // 4)
_TURN_S = 0.5
_ASSURED_SHARE = 0.2  # of each turn, in which long jobs run however busy the foreground is

_foreground_since: dict[int, float] = {}  # by thread


@contextmanager
def foreground() -> Iterator[None]:
    """Somebody waits for what this thread does."""
    _foreground_since[threading.get_ident()] = time.monotonic()
    try:
        yield
    finally:
        leave_foreground()


def leave_foreground() -> None:
    _foreground_since.pop(threading.get_ident(), None)


@contextmanager
def waiting() -> Iterator[None]:
    """This thread needs no core for now, so nothing should give way to it."""
    since = _foreground_since.pop(threading.get_ident(), None)
    try:
        yield
    finally:
        if since is not None:
            _foreground_since[threading.get_ident()] = since


def foreground_is_busy() -> bool:
    return time.monotonic() - max(_foreground_since.copy().values(), default=-QUICK_S) < QUICK_S


def may_run(tab: str, tabs: Sequence[str]) -> bool:
    """Whether a tab's long jobs may run now, among the tabs that have some."""
    turn, elapsed = divmod(time.monotonic() / _TURN_S, 1)
    if elapsed > _ASSURED_SHARE and foreground_is_busy():
        return False
    return tab not in tabs or (tabs.index(tab) - turn * TABS_AT_ONCE) % len(tabs) < TABS_AT_ONCE
