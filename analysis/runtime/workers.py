"""Other processes that fill the cache: this machine's, or a Dask cluster's.

A worker never opens the cache, since SQLite is unsafe on network disks. It sends back the entries that it
would have written, and the client writes them.
"""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

from cachetools import TTLCache, cached

from .. import settings
from ..core.request import Request
from ..errors import InputError
from ..work import THREADS, Monitor, announce, checkpoint, monitored
from . import cache, plugins
from .keys import code_version
from .own_code import is_built_in
from .run import Runner

Entries = dict[str, bytes]
_THREADS_EACH = min(THREADS, 4)  # so that the last Requests of a batch use the cores that have come free
_SILENT_S = 20  # a scheduler that does not answer for this long is lost
_LOST = "the connection to the cluster was lost."


class WorkerError(Exception):
    """The worker failed, whatever the Request's merits."""


def _pickled(request: Request) -> bytes:
    """With the plugin files, which a worker must load before it can unpickle the Request."""
    files = [] if is_built_in(type(request)) else plugins.loaded_files
    return pickle.dumps((files, pickle.dumps(request)))


def _compute(version: str, pickled: bytes) -> Entries:
    if version != code_version():
        raise WorkerError("a worker has other versions of Spikelens or its libraries. Install the client's.")
    files, request = pickle.loads(pickled)
    for file in files:
        plugins.load_plugin(file)
    with cache.collected() as entries, monitored(Monitor(), _THREADS_EACH):
        Runner().run(pickle.loads(request))
    return entries


@dataclass(frozen=True)
class Workers:
    submit: Callable[[str, bytes], Future[Entries]]  # the arguments of `_compute`
    capacity: Callable[[], int]  # raises `WorkerError` once the workers are out of reach

    def fill(self, requests: Sequence[Request]) -> Iterator[Exception | None]:
        """For each Request in order, None once its Result has been given to the cache, or what went wrong.

        Results are written as they arrive, in any order, so an interruption loses only what is under way.
        """
        unsent = deque(enumerate(requests))
        sent: dict[Future[Entries], int] = {}
        outcomes: dict[int, Exception | None] = {}
        try:
            for due in range(len(requests)):
                while due not in outcomes:
                    try:
                        capacity = self.capacity()
                    except WorkerError as error:
                        outcomes |= {
                            index: _keep(one) if one.done() else error for one, index in sent.items()
                        }
                        outcomes |= {index: error for index, _ in unsent}
                        sent.clear()  # cancelling them would wait for the scheduler
                        break
                    while unsent and due not in outcomes and len(sent) <= 2 * capacity:
                        index, request = unsent.popleft()
                        try:
                            if Runner().has_cached(request):
                                outcomes[index] = None
                            else:
                                sent[self.submit(code_version(), _pickled(request))] = index
                        except Exception as error:
                            outcomes[index] = error
                    for future in wait(sent, 0 if due in outcomes else 0.1, FIRST_COMPLETED).done:
                        outcomes[sent.pop(future)] = _keep(future)
                    checkpoint()
                yield outcomes.pop(due)
        finally:
            for future in sent:
                future.cancel()


def _keep(future: Future[Entries]) -> Exception | None:
    if future.cancelled():
        return WorkerError(_LOST)
    try:
        entries = future.result()
    except Exception as error:
        return error
    for key, value in entries.items():
        cache.write(key, value)
    return None


def _begin_worker(lifeline: Connection, memory_mb: float) -> None:
    """In a worker: leave interruption to the client, and end when the client does, however it ends."""
    os.environ[settings.MEMORY_MB.variable] = str(memory_mb)

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_processes(count: int = THREADS) -> Iterator[Workers]:
    """Each process is a pool of its own, so one that dies takes only its own Request with it."""
    spawning, own = multiprocessing.get_context("spawn"), threading.local()
    lifeline, held = spawning.Pipe(duplex=False)
    memory_mb = settings.MEMORY_MB.value / count

    def in_own_process(version: str, pickled: bytes) -> Entries:
        if getattr(own, "process", None) is None:
            own.process = ProcessPoolExecutor(1, spawning, _begin_worker, (lifeline, memory_mb))
        try:
            return own.process.submit(_compute, version, pickled).result()
        except BrokenProcessPool:
            own.process = None
            raise WorkerError("its process died, perhaps for lack of memory. Try fewer --workers.") from None

    threads = ThreadPoolExecutor(count)
    with lifeline, held:
        try:
            yield Workers(lambda *task: threads.submit(in_own_process, *task), lambda: count)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """Dask itself gives the Requests of a lost worker to the others."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Spikelens with its extra 'cluster'.") from None
    try:
        get_address_host_port(address)  # a Client made with a malformed one hangs when it is collected
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {address} ({error}). Give the address that "
            "`dask scheduler` prints."
        ) from None

    def capacity() -> int:
        threads = None
        with suppress(OSError, TimeoutError, CancelledError):
            if client.status == "running":
                threads = sum(client.nthreads(callback_timeout=_SILENT_S).values())
        if threads is None:
            raise WorkerError(_LOST)
        if not threads:
            announce("Waiting for the cluster's workers")
        return threads

    try:
        executor = client.get_executor(pure=False)
        yield Workers(
            lambda *task: executor.submit(_compute, *task),
            cached(TTLCache(1, 2), lock=threading.Lock())(capacity),
        )
    finally:
        with suppress(OSError, TimeoutError):  # a lost scheduler acknowledges nothing
            client.close(timeout=2)
