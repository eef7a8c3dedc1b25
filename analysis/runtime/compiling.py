"""Telling the user why the first use of an analysis is slow."""

import logging
from functools import cache

from numba.core import event

from ..work import announce

log = logging.getLogger(__name__)


class _Announcer(event.Listener):
    """numba calls it only for a kernel that is not in its cache on disk, and compiles one at a time."""

    depth = 0  # a kernel compiles those that it calls

    def on_start(self, compiling: event.Event) -> None:
        self.depth += 1
        if self.depth == 1:
            kernel = compiling.data["dispatcher"].py_func
            name = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}"
            log.info("Compiling %s; later starts reuse it", name)
            announce("Compiling for this machine, on first use only")

    def on_end(self, compiling: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            announce(None)


@cache
def announce_compiling() -> None:
    event.register("numba:compile", _Announcer())
