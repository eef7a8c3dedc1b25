"""Threads for numerical work, with progress and cooperative cancelling."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache, partial
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Output = TypeVar("Output")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Once glibc has freed a block, up to 32 MB, it reuses the memory of smaller ones: see mallopt(3). Otherwise
# every task's arrays are mapped afresh, which can take as long as the arithmetic.
bytes(31 * 2**20)


class Cancelled(Exception):
    """Nobody waits for this work any more."""


class Monitor:
    """Watches one piece of work. This one shows nothing and never cancels."""

    is_queued = False  # it waits for other work to end

    def progress(self, fraction: float, text: str) -> None:
        """Hear how far the work has come."""

    def checkpoint(self) -> None:
        """Raise `Cancelled`, or wait, if the work should not go on now. Called from any of its threads."""


_monitor: ContextVar[Monitor] = ContextVar("monitor", default=Monitor())  # noqa: B039
_stage: ContextVar[tuple[float, float, str]] = ContextVar("stage", default=(0.0, 1.0, "Computing"))
_on_pool: ContextVar[bool] = ContextVar("on_pool", default=False)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_new_pool = partial(ThreadPoolExecutor, thread_name_prefix="spikelens-work")
_pool: ContextVar[ThreadPoolExecutor] = ContextVar("pool", default=_new_pool(THREADS))  # noqa: B039


@contextmanager
def monitored(monitor: Monitor, threads: int = THREADS) -> Iterator[None]:
    """The work inside has a pool of its own, so it never queues behind work that is slow or paused."""
    pool = _new_pool(threads)
    monitor_token, pool_token = _monitor.set(monitor), _pool.set(pool)
    try:
        yield
    finally:
        _monitor.reset(monitor_token)
        _pool.reset(pool_token)
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def stage(text: str | None, start: float = 0.0, stop: float = 1.0) -> Iterator[None]:
    """Give the work inside a name, and the share from `start` to `stop` of the enclosing stage."""
    low, high, outer_text = _stage.get()
    token = _stage.set((low + start * (high - low), low + stop * (high - low), text or outer_text))
    try:
        advance(0.0)
        yield
    finally:
        _stage.reset(token)


def advance(fraction: float) -> None:
    """Report progress through the current stage. Cancelled work stops here."""
    if not _on_pool.get():
        low, high, text = _stage.get()
        _monitor.get().progress(low + fraction * (high - low), text)
    checkpoint()


def checkpoint() -> None:
    """Cancelled work stops here, and long work gives way. Cheap enough to call between any two fits."""
    if (abandoned := _abandoned.get()) is not None and abandoned.is_set():
        raise Cancelled
    _monitor.get().checkpoint()


def announce(text: str | None) -> None:
    """Name a delay that is no part of the stage, or with None go back to the stage's name."""
    low, _, stage_text = _stage.get()
    _monitor.get().progress(low, text or stage_text)


@contextmanager
def queueing(text: str) -> Iterator[None]:
    """Around waiting for other work to end. `text` says what for."""
    monitor = _monitor.get()
    monitor.is_queued = True
    announce(text)
    try:
        yield
    finally:
        monitor.is_queued = False
        announce(None)


def chunks(length: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def parallel_map(function: Callable[[Item], Output], items: Sequence[Item]) -> Iterator[Output]:
    """Yield `function(item)` in order, computed on the thread pool. The work can be cancelled between items.

    Parameters
    ----------
    function : callable
        It gains from threads only if it releases the GIL, as NumPy and `nogil` kernels do.
    items : sequence
        Few are queued at a time, so that outputs do not pile up.

    Returns
    -------
    iterator
        The outputs, in the order of the items.
    """
    if _on_pool.get() or len(items) < 2:
        for item in items:
            checkpoint()
            yield function(item)
        return

    abandoned = threading.Event()  # after an error or Ctrl-C, items under way stop at their next checkpoint

    def on_pool(item: Item) -> Output:
        _on_pool.set(True)
        _abandoned.set(abandoned)
        checkpoint()
        return function(item)

    queued: deque[Future[Output]] = deque()
    try:
        with single_threaded_blas():
            for done in range(len(items)):
                for item in items[done + len(queued) : done + 2 * THREADS]:
                    queued.append(_pool.get().submit(copy_context().run, on_pool, item))
                output = queued.popleft().result()
                advance((done + 1) / len(items))
                yield output
    finally:
        abandoned.set()
        for future in queued:
            future.cancel()


def parallel_each(function: Callable[[Item], object], items: Sequence[Item]) -> None:
    """`parallel_map` for functions that fill an array."""
    deque(parallel_map(function, items), maxlen=0)


@lru_cache(maxsize=1)
def _blas_libraries(modules_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController().select(user_api="blas")


_blas_lock = threading.Lock()
_blas_limits = ExitStack()
_blas_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads fight with the pool's. The setting is global, so the last to leave restores it."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limits.enter_context(_blas_libraries(len(sys.modules)).limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limits.close()
