"""The job table: work that pages wait for, shared between tabs and dropped when none wants it."""

import json
import logging
import threading
import time
from collections.abc import Collection

from cachetools import LRUCache, TTLCache

from spikelens.analysis.data.fingerprint import array_bytes, fingerprint
from spikelens.analysis.data.study import as_study
from spikelens.analysis.errors import InputError
from spikelens.analysis.requests.base import Request
from spikelens.analysis.requests.result import Result
from spikelens.analysis.runtime.run import Runner
from spikelens.analysis.work import Cancelled, Monitor, monitored

log = logging.getLogger(__name__)
_ABANDONED_S = 120  # a closed tab says nothing; it just stops asking
_KEPT_BYTES = 150e6


class Job(Monitor):
    """`result` is the latest partial Result until the job is `done`; `version` counts its changes."""

    def __init__(self, key: str, request: Request) -> None:
        self.key, self.request = key, request
        self.result: Result | None = None
        self.error: str | None = None
        self.done = self.cancelled = False
        self.version, self.fraction, self.text = 0, 0.0, "Computing"
        self.started = self.asked = time.monotonic()
        self._changed = threading.Condition()

    def progress(self, fraction: float, text: str) -> None:
        self.fraction, self.text = fraction, text

    def checkpoint(self) -> None:
        self.cancelled |= time.monotonic() - self.asked > _ABANDONED_S
        if self.cancelled:
            raise Cancelled

    def wait(self, seconds: float, or_partial: bool = False) -> None:
        """Until the job is done, or has something to show."""
        with self._changed:
            self._changed.wait_for(lambda: self.done or (or_partial and self.result is not None), seconds)

    def run(self) -> None:
        try:
            with monitored(self):
                self._show(Runner(on_partial=self._show).run(self.request), done=True)
        except Cancelled:
            pass
        except Exception as error:
            self.error = sentence_for(error)
            self._show(None, done=True)

    def _show(self, result: Result | None, done: bool = False) -> None:
        with self._changed:
            self.result, self.done = result, done
            self.version += 1
            self._changed.notify_all()


def sentence_for(error: Exception) -> str:
    """What a reader is told. A fault of ours goes to the log with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    log.error("An analysis failed", exc_info=error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer units, longer bins or a shorter range."
    return "Spikelens failed on this choice, which is a fault in it. The server's log has the details."


def job_key(request: Request) -> str:
    """Cheaper than the cache's key, since it reads no data. `request.data` must be opened already."""
    computed = {k: v for k, v in request.parameters().items() if k not in request.display_fields()}
    sources = as_study(request.data).sources if request.data is not None else ()
    data = [repr(request.data), *(f"{source.name}:{source.stamp()}" for source in sources)]
    return fingerprint(json.dumps([request.analysis, computed, data]))


def _size(job: Job) -> float:
    if job.result is None:
        return 1e4
    tables = sum(int(table.memory_usage().sum()) for table in job.result.tables.values())
    return min(_KEPT_BYTES, 1e5 + tables + array_bytes(job.result.arrays))


class Jobs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[str, Job] = {}
        self._finished: LRUCache[str, Job] = LRUCache(_KEPT_BYTES, getsizeof=_size)
        # Holding the jobs themselves keeps a tab's results alive however large they are.
        self._wanted: TTLCache[str, tuple[int, dict[str, Job]]] = TTLCache(1000, _ABANDONED_S)

    def start(self, tab: str, turn: int, request: Request) -> Job:
        """The job for a Request, begun if need be. `turn` rises with each message from the tab."""
        key = job_key(request)
        with self._lock:
            latest, wanted = self._wanted.get(tab, (0, {}))
            known = (wanted.get(key), self._running.get(key), self._finished.get(key))
            job = next((job for job in known if job and (job.done or not job.cancelled)), None)
            if turn < latest:  # overtaken: the tab has moved on, and will not read the answer
                return job or Job(key, request)
            if job is None:
                job = self._running[key] = Job(key, request)
                threading.Thread(target=self._run, args=(job,), name="spikelens-job", daemon=True).start()
            job.asked = time.monotonic()
            self._wanted[tab] = (turn, {**wanted, key: job})
            return job

    def keep_only(self, tab: str, turn: int, jobs: Collection[Job]) -> None:
        """Cancel the tab's other jobs, unless another tab waits for them."""
        with self._lock:
            latest, before = self._wanted.get(tab, (0, {}))
            if turn < latest:
                return
            self._wanted[tab] = (turn, {job.key: job for job in jobs})
            for job in before.values():
                if not any(job.key in wanted for _, wanted in self._wanted.values()):
                    job.cancelled = True

    @property
    def idle(self) -> bool:
        return not self._running

    def _run(self, job: Job) -> None:
        job.run()
        with self._lock:
            if self._running.get(job.key) is job:
                del self._running[job.key]
            if job.done and job.error is None:
                self._finished[job.key] = job
