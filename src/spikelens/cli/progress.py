"""A progress bar on the terminal."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from spikelens.analysis.work import Monitor, monitored


class _Bar(Monitor):
    """It appears only once the work has taken a moment."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        self.bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task = self.bar.add_task("Reading", total=1)
        # By a timer, since compiling says so once and then reports nothing for seconds.
        self._timer = threading.Timer(0.3, self.bar.start)
        self._timer.start()

    def progress(self, fraction: float, text: str) -> None:
        self.bar.update(self._task, completed=fraction, description=text)

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        self.bar.stop()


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
        monitor.close()
