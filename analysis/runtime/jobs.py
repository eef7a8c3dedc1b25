"""The job table: work that pages wait for, shared between tabs and dropped when none wants it."""

import json
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable

from cachetools import LRUCache, TTLCache

from ..core.request import Request
from ..data.fingerprint import array_bytes, fingerprint
from ..data.study import as_study, prefetching
from ..errors import InputError
from . import turns
from .job import ABANDONED_S, Job, sentence_for
from .run import Runner

log = logging.getLogger(__name__)
_KEPT_BYTES = 150e6
_IDLE_S = 0.4
MOST_JOBS = 100
_BUSY = "The server is busy with as many analyses as it takes. Try again shortly."


def job_key(request: Request) -> str:
    """Cheaper than the cache's key, since it reads no data. `request.data` must be opened already."""
    display = request.display_fields()
    computed = {name: value for name, value in request.parameters().items() if name not in display}
    sources = as_study(request.data).sources if request.data is not None else ()
    data = [repr(request.data), *(f"{source.name}:{source.stamp()}:{source.meta}" for source in sources)]
    return fingerprint(json.dumps([request.analysis, computed, data]))


def _timing_key(request: Request) -> tuple[str, str]:
    return request.analysis, repr(request.data)


def _size(job: Job) -> float:
    if job.result is None:
        return 1e4
    tables = sum(int(table.memory_usage().sum()) for table in job.result.tables.values())
    return min(_KEPT_BYTES, 1e5 + tables + array_bytes(job.result.arrays))


class Jobs:
    def __init__(self, runner: Runner | None = None) -> None:
        self._runner = runner or Runner()
        self._lock = threading.Lock()
        self._running: dict[str, Job] = {}
        self._finished: LRUCache[str, Job] = LRUCache(_KEPT_BYTES, getsizeof=_size)
        # Holding the jobs themselves keeps a tab's results alive however large they are.
        self._wanted: TTLCache[str, tuple[int, dict[str, Job]]] = TTLCache(1000, ABANDONED_S)
        self._took_s: LRUCache[tuple[str, str], float] = LRUCache(1000)  # by analysis and data
        self._prefetching: threading.Event | None = None  # set to drop the latest call of `prefetch`

    def start(self, tab: str, turn: int, request: Request) -> Job:
        """The job for a Request, begun if need be. `turn` rises with each message from the tab."""
        key = job_key(request)
        with self._lock:
            latest, wanted = self._wanted.get(tab, (0, {}))
            known = (wanted.get(key), self._running.get(key), self._finished.get(key))
            job = next((job for job in known if job and (job.done or not job.cancelled)), None)
            if turn < latest:  # overtaken: the tab has moved on, and will not read the answer
                return job or self._new(key, request, tab)
            if job is None:
                job = self._new(key, request, tab)
                if sum(not other.cancelled for other in self._running.values()) >= MOST_JOBS:
                    job.fail(InputError(_BUSY))
                    return job
                self._running[key] = job
                threading.Thread(
                    target=self._run_asked, args=(job,), name="spikelens-job", daemon=True
                ).start()
            job.asked = time.monotonic()
            if not job.done:
                job.tab = job.tab or tab  # a prefetch that is now asked for carries on
                self._drop_prefetching()
            self._wanted[tab] = (turn, {**wanted, key: job})
            return job

    def keep_only(self, tab: str, turn: int, jobs: Collection[Job]) -> None:
        """Cancel the tab's other jobs, unless another tab waits for them."""
        with self._lock:
            latest, before = self._wanted.get(tab, (0, {}))
            if turn < latest:
                return
            # A job that was refused is not remembered, so that asking again tries again.
            kept = {job.key: job for job in jobs if job.error != _BUSY}
            self._wanted[tab] = (turn, kept)
            for job in before.values():
                if not job.done and not any(job.key in wanted for _, wanted in self._wanted.values()):
                    job.cancelled = True
                    job.go_on()

    def expected_s(self, request: Request) -> float:
        """What this analysis last took on this data, if it gave partial Results; else 0."""
        return self._took_s.get(_timing_key(request), 0.0)

    def prefetch(self, make_requests: Callable[[], Iterable[Request]]) -> None:
        """Fill the cache with likely next Requests, in order, once the server has been idle for a moment.

        They are dropped when real work arrives, or at the next call. `make_requests` runs in the background.
        """
        with self._lock:
            self._drop_prefetching()
            self._prefetching = dropped = threading.Event()
        threading.Thread(
            target=self._prefetch_when_idle,
            args=(make_requests, dropped),
            name="spikelens-prefetch",
            daemon=True,
        ).start()

    @property
    def idle(self) -> bool:
        return not self._running

    def _tabs_with_long_jobs(self) -> list[str]:
        jobs = self._running.copy().values()
        return sorted({job.tab for job in jobs if job.tab is not None and job.long and not job.is_queued})

    def _new(self, key: str, request: Request, tab: str | None) -> Job:
        return Job(key, request, tab, self.expected_s(request), self._tabs_with_long_jobs)

    def _drop_prefetching(self) -> None:
        if self._prefetching is not None:
            self._prefetching.set()
        for job in self._running.values():
            if job.tab is None:
                job.cancelled = True

    @prefetching()
    def _prefetch_when_idle(
        self, make_requests: Callable[[], Iterable[Request]], dropped: threading.Event
    ) -> None:
        while not dropped.wait(_IDLE_S) and (not self.idle or turns.foreground_is_busy()):
            pass
        try:
            for request in () if dropped.is_set() else make_requests():
                key = job_key(request)
                with self._lock:
                    job = self._new(key, request, None)
                    if dropped.is_set():
                        return
                    if job.key in self._finished:
                        continue
                    self._running[job.key] = job
                self._run(job)
                if not job.done:  # the next Request may be made from this one's Result, by computing it
                    return
        except Exception as error:
            sentence_for(error)  # logs a fault of ours; bad input is ignored, since nobody asked

    def _run_asked(self, job: Job) -> None:
        with turns.foreground():
            self._run(job)
        if job.long:
            ending = "was cancelled" if not job.done else "failed" if job.error else "finished"
            took_s = time.monotonic() - job.started
            log.info("%s of %r %s after %.1f s", job.request.analysis, job.request.data, ending, took_s)

    def _run(self, job: Job) -> None:
        job.run(self._runner)
        is_kept = job.done and job.error is None and job_key(job.request) == job.key  # files may have changed
        with self._lock:
            if self._running.get(job.key) is job:
                del self._running[job.key]
            took_s = time.monotonic() - job.started - job.held_s
            if job.had_partial:  # cancelled work would have taken longer
                self._took_s[_timing_key(job.request)] = took_s if job.done else max(took_s, job.expected_s)
            if is_kept:
                self._finished[job.key] = job
