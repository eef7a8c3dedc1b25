import json
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from synthetic import planted_session
from typer.testing import CliRunner

from spikelens import InputError, Study, run
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.study import Source
from spikelens.analysis.methods.activity.psth import Psth
from spikelens.analysis.runtime import workers
from spikelens.analysis.runtime.batch import run_batch, spread
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import Runner
from spikelens.cli import app
from spikelens.dashboard.address import Address
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.view import open_view

PSTH = {"analysis": "psth", "label": "side", "start_ms": 0, "stop_ms": 200}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def study(tmp_path):
    for number in range(1, 7):
        folder = tmp_path / "study" / f"day{number}"
        folder.mkdir(parents=True)
        (folder / "trials.csv").write_text("onset,side\n1,l\n2,r\n3,l\n4,r\n")
        (folder / "spikes.csv").write_text(f"unit,time\na,1.0{number}\na,2.1{number}\na,4.{number}\n")
    return tmp_path / "study"


def batch(folder, content, *arguments):
    (file := folder.parent / "batch.json").write_text(json.dumps(content))
    return CliRunner().invoke(app, ["batch", str(file), str(folder), *arguments])


def test_a_batch_reports_failures_resumes_and_fills_what_the_dashboard_reads(study, monkeypatch):
    good = (broken := study / "day2" / "trials.csv").read_text()
    broken.write_text("onset\n1\n2\n")
    first = batch(study, [PSTH, PSTH], "--workers", "2")
    assert (first.exit_code, first.stdout) == (1, "6 requests: 5 computed, 0 cached already, 1 failed.\n")
    assert "psth of study/day2 failed: label" in first.stderr
    broken.write_text(good)
    second = batch(study, PSTH, "--workers", "1")
    assert (second.exit_code, second.stdout) == (0, "6 requests: 1 computed, 5 cached already, 0 failed.\n")

    view = open_view(
        Address.parse("psth?data=study/day3&label=side&start_ms=0&stop_ms=200"), Catalog([study])
    )
    expected = run(view.request, cache=False).table
    monkeypatch.setattr(Psth, "compute", None)
    pd.testing.assert_frame_equal(run(view.request).table, expected)


def test_a_tour_runs_on_other_data_and_the_cache_command_clears_it(study):
    step = {"analysis": "psth", "fields": {"data": "elsewhere/day1", "label": "side"}}
    assert "6 computed" in batch(study, {"version": 1, "name": "A", "steps": [step]}, "--workers", "1").stdout
    assert " 0 entries" not in CliRunner().invoke(app, ["cache"]).stdout
    assert " 0 entries" in CliRunner().invoke(app, ["cache", "clear"]).stdout


def test_a_batch_says_when_the_cache_kept_nothing(study, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_MB", "0")
    done = batch(study, PSTH, "--workers", "1")
    assert done.exit_code == 1
    assert "did not keep 6 results" in done.stderr


def test_what_runs_on_each_session_and_what_on_the_study(study):
    def names(fields, data=None):
        return [request.data.name for request in spread([fields], data)]

    days = [f"study/day{number}" for number in range(1, 7)]
    assert (
        names({"analysis": "drift", "data": study}) == names({"analysis": "decode"}, open_data(study)) == days
    )
    assert names({"analysis": "contexts"}, open_data(study)) == ["study"]
    assert names({"analysis": "decode", "data": study}) == ["study"]
    with pytest.raises(InputError, match="Request 2: psth has no field 'bins'"):
        spread([PSTH, {**PSTH, "bins": 3}], open_data(study))


def test_a_process_that_dies_fails_its_own_request_only_and_none_outlives_the_batch(study):
    sources = list(open_data(study).sources[:3])
    sources[1] = replace(sources[1], read=partial(os._exit, 1))
    others = set(multiprocessing.active_children())
    with workers.local_processes(1) as processes:
        errors = [error for _, error in run_batch(spread([PSTH], Study("s", tuple(sources))), processes)]
        (child,) = set(multiprocessing.active_children()) - others
    assert [type(error).__name__ for error in errors] == ["NoneType", "WorkerError", "NoneType"]
    assert multiprocessing.connection.wait([child.sentinel], 30)


def test_a_sweep_is_right_even_when_no_worker_can_help(study, monkeypatch, caplog):
    def refuse(*_):
        raise InputError("there is no such folder here")

    requests = spread([PSTH], open_data(study))
    results = list(Runner(workers=workers.Workers(refuse, lambda: 2)).run_each(requests))
    assert all(one.table.equals(run(one.request, cache=False).table) for one in results)
    assert caplog.text.count("a worker could not") == len(results) == 6
    with pytest.raises(workers.WorkerError, match="other versions"):
        workers._compute("an older one", b"")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A scheduler's address, its two worker processes, and the cache folder that they must not make."""
    distributed = pytest.importorskip("distributed")
    unused = tmp_path_factory.mktemp("dask") / "cache"
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, scheduler_kwargs={"dashboard": False}, **loopback
    ) as scheduler:
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address, "--nthreads=1"]
        command += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        environment = os.environ | {"SPIKELENS_CACHE_DIR": str(unused)}
        processes = [subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with distributed.Client(scheduler, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, processes, unused
        finally:
            for process in processes:
                process.kill()
                process.wait()


@pytest.mark.parametrize(
    ("analysis", "of_session"),
    [("survey", "population.decode.Decode"), ("atlas", "atlas.session.SessionAtlas")],
)
def test_a_study_on_a_cluster_equals_the_local_one(dask, monkeypatch, analysis, of_session):
    data = Study.of(
        "planted", [planted_session(seed=seed, name=f"day{seed}", effect_hz=3) for seed in range(4)]
    )
    request = parse_request({"analysis": analysis, "data": data, "label": "stimulus"})
    expected = run(request, cache=False).table
    monkeypatch.setattr(f"spikelens.analysis.methods.{of_session}.compute", None)
    with workers.cluster(dask[0]) as cluster:
        pd.testing.assert_frame_equal(Runner(workers=cluster).run(request).table, expected)


def test_a_batch_on_a_cluster_equals_the_local_one_though_a_worker_is_killed(dask, study, monkeypatch):
    address, processes, workers_cache = dask
    requests = spread([{**PSTH, "seed": seed} for seed in range(6)], open_data(study))
    errors = []
    with monkeypatch.context() as patch, workers.cluster(address) as cluster:
        patch.setattr(Source, "load", None)  # the client reads no session, and so computes nothing
        for _, error in run_batch(requests, cluster):
            errors.append(error)
            if len(errors) == 6:
                processes[0].kill()
        results = [run(request) for request in requests]
    assert errors == [None] * 36
    for request, result in zip(requests, results, strict=True):
        pd.testing.assert_frame_equal(result.table, run(request, cache=False).table)
    assert not workers_cache.exists()


@pytest.mark.parametrize("address", ["nope://127.0.0.1:1", "tcp://127.0.0.1:port", "127.0.0.1"])
def test_a_malformed_scheduler_address_is_a_sentence(address, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", None)  # nothing is dialled
    with pytest.raises(InputError, match="--scheduler"), workers.cluster(address):
        pass


def test_fetch_prints_the_folder_and_the_credit(tmp_path, monkeypatch):
    monkeypatch.setattr("spikelens.analysis.data.fetch.fetch", lambda name, folder: folder / name)
    done = CliRunner().invoke(app, ["fetch", "it-objects", str(tmp_path)])
    assert done.stdout == f"{tmp_path / 'it-objects'}\n"
    assert "Zhang" in done.stderr


def test_a_batch_ends_when_the_scheduler_dies(study, tmp_path):
    pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    command = [sys.executable, "-m", "dask", "scheduler", "--host=127.0.0.1", "--port=0", "--no-dashboard"]
    command += ["--dashboard-address=127.0.0.1:0", f"--scheduler-file={file}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            while not (file.exists() and file.read_text().rstrip().endswith("}")):
                assert scheduler.poll() is None
                time.sleep(0.05)
            with workers.cluster(json.loads(file.read_text())["address"]) as cluster:
                threading.Timer(0.5, scheduler.kill).start()  # with no workers, one is sent and five wait
                errors = [str(error) for _, error in run_batch(spread([PSTH], open_data(study)), cluster)]
        finally:
            scheduler.kill()
    assert errors == ["the connection to the cluster was lost."] * 6
