"""Compiling the kernels while the server is idle, so that later pages do not wait for it.

Another process does it, at the lowest priority, and fills numba's cache on disk. In the server itself a
compilation could not be paused, and would hold a lock that every first call of a kernel needs.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from .keys import code_version

log = logging.getLogger(__name__)
VARIABLE = "SPIKELENS_COMPILE_AHEAD"
_IDLE_S, _POLL_S = 1.0, 0.05
_COMMAND = (sys.executable, "-P", "-m", f"{__package__}.rehearsal")


def compile_ahead(is_busy: Callable[[], bool]) -> None:
    """Begin in the background, unless it was done for this version or is turned off."""
    if os.environ.get(VARIABLE) != "0":
        threading.Thread(target=_compile_once, args=(is_busy,), name="spikelens-compile", daemon=True).start()


def _compile_once(is_busy: Callable[[], bool]) -> None:
    with suppress(OSError, psutil.Error):  # each kernel is then compiled on its first use
        if not (marker := _marker()).exists() and run_when_idle(_COMMAND, is_busy):
            marker.touch()
            log.info("Compiled the analyses ahead of their use")


def _marker() -> Path:
    """It lies among the compiled kernels, so that it is deleted with them."""
    from ..decoding.sums import sum_powers

    return (
        Path(str(sum_powers.stats.cache_path)) / f"compiled-{sys.implementation.cache_tag}-{code_version()}"
    )


def run_when_idle(command: Sequence[str], is_busy: Callable[[], bool]) -> bool:
    """Whether the command succeeded. It prints a line before each step, and waits for one in reply."""
    idle_since = time.monotonic()

    def wait_until_idle() -> None:
        nonlocal idle_since
        while True:
            if is_busy():
                idle_since = time.monotonic()
            elif time.monotonic() - idle_since >= _IDLE_S:
                return
            time.sleep(_POLL_S)

    wait_until_idle()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = subprocess.PIPE
    with subprocess.Popen(
        command, 0, stdin=pipes, stdout=pipes, stderr=subprocess.DEVNULL, env=environment
    ) as process:
        assert process.stdin is not None and process.stdout is not None
        psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        for _ in process.stdout:
            wait_until_idle()
            process.stdin.write(b"\n")
    return not process.returncode
