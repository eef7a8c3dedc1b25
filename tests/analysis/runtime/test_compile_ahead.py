import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spikelens.analysis import kernel_cache
from spikelens.analysis.methods import MODULES
from spikelens.analysis.runtime import compile_ahead, rehearsal
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import run

STEPS = """
import pathlib, sys, time
for name in ("first", "second"):
    print(flush=True), sys.stdin.readline()
    pathlib.Path(sys.argv[1], name).touch()
    while not pathlib.Path(sys.argv[1], "go").exists():
        time.sleep(0.01)
"""


def test_no_step_begins_while_the_server_is_busy(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_ahead, "_IDLE_S", 0)
    busy = threading.Event()
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(
            compile_ahead.run_when_idle, [sys.executable, "-c", STEPS, tmp_path], busy.is_set
        )
        while not (tmp_path / "first").exists() and not outcome.done():
            time.sleep(0.01)
        busy.set()
        (tmp_path / "go").touch()
        time.sleep(0.3)
        went_on = (tmp_path / "second").exists()
        busy.clear()
    assert not went_on and outcome.result() and (tmp_path / "second").exists()


def test_it_is_done_once_but_an_unfinished_one_is_taken_up_again(tmp_path, monkeypatch):
    assert compile_ahead._marker().parent.is_dir()
    outcomes = [False, True, True]
    monkeypatch.setattr(compile_ahead, "_marker", lambda: tmp_path / "marker")
    monkeypatch.setattr(compile_ahead, "run_when_idle", lambda *_: outcomes.pop(0))
    for _ in range(3):
        compile_ahead._compile_once(bool)
    assert outcomes == [True]


def test_the_rehearsal_begins_with_the_home_page_and_covers_every_analysis():
    requests = [parse_request(fields) for fields in rehearsal.requests()]
    assert {request.analysis for request in requests} == set(MODULES)
    assert requests[0].analysis == "atlas" and run(requests[0], cache=False).table.score.notna().any()


def test_the_rehearsal_ends_with_the_server():
    ended = subprocess.run(compile_ahead._COMMAND, input=b"", capture_output=True, timeout=120, check=False)
    assert (ended.returncode, ended.stdout.strip(), ended.stderr) == (1, b"", b"")


@pytest.mark.skipif(os.name == "nt", reason="Windows calls every folder writable")
def test_with_nowhere_to_write_kernels_go_to_a_private_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr("numba.config.reload_config", lambda: None)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    kernel_cache.ensure_kernel_cache()
    (folder,) = tmp_path.iterdir()
    assert os.environ["NUMBA_CACHE_DIR"] == str(folder) and not folder.stat().st_mode & 0o077
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(ImportError, match="Set NUMBA_CACHE_DIR"):
        kernel_cache.ensure_kernel_cache()
