"""One piece of work that a page waits for: its progress, its partial Results, and when it gives way."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from ..core.request import Request
from ..core.result import Result
from ..errors import InputError
from ..work import THREADS, Cancelled, Monitor, monitored
from . import turns
from .run import Runner

log = logging.getLogger(__name__)
ABANDONED_S = 120  # a closed tab says nothing; it just stops asking
# How long a change waits for something to show, and how long work then waits for that to be painted.
FIRST_FIGURE_S = 0.4
_LONGEST_PREFETCH_S, _PAUSE_S = 15, 0.01


class Job(Monitor):
    """`result` is the latest partial Result until the job is `done`; `version` counts its changes."""

    def __init__(
        self, key: str, request: Request, tab: str | None, expected_s: float, rivals: Callable[[], list[str]]
    ) -> None:
        self.key, self.request = key, request
        self.tab = tab  # whose turns it uses; None while it is a prefetch
        self.result: Result | None = None
        self.error: str | None = None
        self.done = self.cancelled = False
        self.version, self.fraction, self.text = 0, 0.0, "Computing"
        self.started = self.asked = time.monotonic()
        self.expected_s, self.had_partial, self.held_s = expected_s, False, 0.0
        self._painted = threading.Event()
        self._rivals = rivals  # the tabs that have long jobs
        self._changed = threading.Condition()

    @property
    def long(self) -> bool:
        return time.monotonic() - self.started > turns.QUICK_S

    def progress(self, fraction: float, text: str) -> None:
        self.fraction, self.text = fraction, text

    def checkpoint(self) -> None:
        while True:
            if time.monotonic() - self.asked > (_LONGEST_PREFETCH_S if self.tab is None else ABANDONED_S):
                self.cancelled = True
            if self.cancelled:
                raise Cancelled
            if self._may_run():
                return
            time.sleep(_PAUSE_S)

    def _may_run(self) -> bool:
        if self.tab is None:
            return not turns.foreground_is_busy()
        return not (self.long or self.had_partial) or turns.may_run(self.tab, self._rivals())

    def wait(self, seconds: float, or_partial: bool = False) -> None:
        """Until the job is done, or has something to show."""
        with turns.waiting(), self._changed:
            self._changed.wait_for(lambda: self.done or (or_partial and self.result is not None), seconds)

    def go_on(self) -> None:
        """End the pause after the first partial Result: it is painted, or no longer wanted."""
        self._painted.set()

    def run(self, runner: Runner) -> None:
        threads = THREADS if self.tab else max(1, THREADS // 2)  # a prefetch leaves cores free
        try:
            with monitored(self, threads):
                self._show(replace(runner, on_partial=self._show_partial).run(self.request), done=True)
        except Cancelled:
            pass
        except Exception as error:
            self.fail(error)

    def _show_partial(self, result: Result) -> None:
        """Show a partial Result. After the first, pause long work so that the browser can paint it quickly.

        If the user changes a picker during the pause, the rest of the work is cancelled unstarted.
        """
        turns.leave_foreground()  # there is something to look at
        self._show(result)
        self.had_partial, began = True, time.monotonic()
        if self.tab is not None and began - self.started < FIRST_FIGURE_S < self.expected_s:
            self._painted.wait(FIRST_FIGURE_S)
            self.held_s += time.monotonic() - began
        self.go_on()

    def fail(self, error: Exception) -> None:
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
