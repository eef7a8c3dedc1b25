"""Sharing one budget of memory between all the work of a process.

Work claims memory before it allocates, and holds its largest claim until it ends. If there is no room, it
gives up all that it holds, queues, and starts again. Nothing queues while it holds memory or a lock, so
nothing deadlocks.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from .errors import InputError
from .work import Cancelled, checkpoint, queueing

Value = TypeVar("Value")
_NEGLIGIBLE_SHARE = 0.01  # of the budget; small work never queues behind large
_POLL_S = 0.02
_CONTROL_GROUPS = Path("/sys/fs/cgroup")


class OverBudget(InputError):
    """The work needs more than the whole budget."""


@dataclass(eq=False)
class _NoRoom(Cancelled):
    """It is no `InputError`, or a study would leave sessions out by what memory there was."""

    size_mb: float
    budget_mb: float
    refusal: str


@dataclass(eq=False)
class _Account:
    held_mb: float = 0
    has_ended: bool = False  # threads of its pool may run on for a moment


_account: ContextVar[_Account | None] = ContextVar("account", default=None)
_lock = threading.Lock()
_holders: set[_Account] = set()
_queue: list[_Account] = []


@cache
def machine_mb() -> float:
    """The machine's memory, or less where a container, service or cluster job is limited to less."""
    import psutil

    sizes = [psutil.virtual_memory().total]
    files = [_CONTROL_GROUPS / "memory.max", _CONTROL_GROUPS / "memory/memory.limit_in_bytes"]
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition(":/")[2].strip())
        files += [_CONTROL_GROUPS / group / "memory.max" for group in (own, *own.parents)]
    for file in files:
        with suppress(OSError, ValueError):  # absent, or "max"
            sizes.append(int(file.read_text()))
    return float(min(sizes)) / 1e6


def claim(size_mb: float, budget_mb: float, refusal: str) -> None:
    """Before holding `size_mb` in all. `refusal` is the error's message if that is past the budget."""
    if (account := _account.get()) is None:
        if size_mb > budget_mb:
            raise OverBudget(refusal)
    elif size_mb > _NEGLIGIBLE_SHARE * budget_mb and not _take(account, size_mb, budget_mb):
        raise _NoRoom(size_mb, budget_mb, refusal)


def within_budget(work: Callable[[], Value]) -> Value:
    """The outcome of `work`, once there is room for what it claims. Work inside it shares its claim."""
    if _account.get() is not None:
        return work()
    needed = None
    while True:
        token = _account.set(account := _Account())
        try:
            if needed:
                _wait_for_room(account, *needed)
            return work()
        except _NoRoom as lacking:
            if lacking.size_mb > lacking.budget_mb:
                raise OverBudget(lacking.refusal) from None
            needed = lacking.size_mb, lacking.budget_mb
        finally:
            _account.reset(token)
            with _lock:
                _holders.discard(account)
                account.has_ended = True


def _take(account: _Account, size_mb: float, budget_mb: float) -> bool:
    with _lock:
        if account.has_ended:
            raise Cancelled
        if size_mb <= account.held_mb:
            return True
        is_next = account in _holders or not _queue or _queue[0] is account
        if not is_next or size_mb + sum(other.held_mb for other in _holders - {account}) > budget_mb:
            return False
        account.held_mb = size_mb
        _holders.add(account)
        return True


def _wait_for_room(account: _Account, size_mb: float, budget_mb: float) -> None:
    with _lock:
        _queue.append(account)
    try:
        with queueing("Waiting for other work to free memory"):
            while not _take(account, size_mb, budget_mb):
                checkpoint()
                time.sleep(_POLL_S)
    finally:
        with _lock:
            _queue.remove(account)
