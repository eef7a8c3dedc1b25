"""A progress bar on the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from spikelens.analysis.work import Monitor, monitored


class _Bar(Monitor):
    """It appears only once the work has taken a moment."""

    def __init__(self) -> None:
        self.bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task = self.bar.add_task("", total=1)
        self._shown_from = time.monotonic() + 0.3

    def progress(self, fraction: float, text: str) -> None:
        self.bar.update(self._task, completed=fraction, description=escape(text))
        if time.monotonic() > self._shown_from:
            self.bar.start()


@contextmanager
def progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from spikelens.analysis.runtime.compiling import announce_compiling

    announce_compiling()
    monitor = _Bar()
    try:
        with monitored(monitor):
            yield
    finally:
        monitor.bar.stop()
