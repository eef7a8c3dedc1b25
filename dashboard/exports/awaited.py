"""Results for a download, through the job table: shared with the pages, and dropped with the download."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import flask

from ...analysis.core.request import Request
from ...analysis.errors import InputError
from ...analysis.runtime.jobs import Jobs
from ...analysis.runtime.run import as_asked
from ..controller.outcomes import Outcome, Outcomes

MOST_WAITING = 2  # a browser has six connections to a server, and its tabs need some of them
_WAIT_S = 0.3
_places = threading.BoundedSemaphore(MOST_WAITING)


@dataclass
class _Awaited(Outcomes):
    jobs: Jobs
    tab: str

    def outcome(self, request: Request, replaces_others: bool = False) -> Outcome:
        job = self.jobs.start(self.tab, 0, request)
        job.go_on()
        job.wait(_WAIT_S)
        if not job.done:
            if not _places.acquire(blocking=False):
                raise InputError("Other exports are still being computed. Try again when they have finished.")
            try:
                while not job.done:
                    if flask.request.environ.get("waitress.client_disconnected", bool)():
                        raise InputError("The download was cancelled.")
                    job = self.jobs.start(self.tab, 0, request)  # which says that it is still wanted
                    job.wait(_WAIT_S)
            finally:
                _places.release()
        return Outcome(job.result and as_asked(job.result, request), job.error)


@contextmanager
def awaited(jobs: Jobs) -> Iterator[Outcomes]:
    """Outcomes for the HTTP request under way. Work that nobody else wants ends with it."""
    tab = f"export {secrets.token_hex(8)}"
    try:
        yield _Awaited(jobs, tab)
    finally:
        jobs.keep_only(tab, 0, [])
