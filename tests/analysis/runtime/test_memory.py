"""The budget of memory, at a small scale, and what stays loaded."""

import threading
import time
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from synthetic import planted_session

import spikelens
from spikelens.analysis import budget, settings, work
from spikelens.analysis.core.params import param
from spikelens.analysis.core.problem import defaults
from spikelens.analysis.core.request import Request
from spikelens.analysis.core.result import Result
from spikelens.analysis.data import study as loading
from spikelens.analysis.data.study import Source
from spikelens.analysis.features import lfp as cutting
from spikelens.analysis.runtime import keys, workers
from spikelens.analysis.runtime.batch import run_batch
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.jobs import Jobs

HOLDING, STEPS = {}, {}


class Claims(Request):
    """Claims each size in turn, when the test has allowed that many steps."""

    analysis = "claims"
    scope = "optional"

    name: str = param("", "Name", "What the test calls it.")
    sizes_mb: tuple[int, ...] = param((), "Sizes", "What it claims.")

    def compute(self, context):
        try:
            for step, size_mb in enumerate(self.sizes_mb):
                settings.MEMORY_MB.check(size_mb, "This")
                HOLDING[self.name] = size_mb
                assert sum(HOLDING.copy().values()) <= 100
                while STEPS.get(self.name, 0) <= step:
                    work.checkpoint()
                    time.sleep(0.002)
        finally:
            HOLDING.pop(self.name, None)
        return Result(self, {"names": pd.DataFrame({"name": [self.name]})})


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture(autouse=True)
def small_budget(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("SPIKELENS_MEMORY_MB", "100")
    monkeypatch.setattr(keys, "code_fingerprint", lambda request: "")
    STEPS.clear()
    yield
    until(lambda: STEPS.update(dict.fromkeys(HOLDING.copy(), 9)) or not (budget._holders or budget._queue))


def start(jobs, name, *sizes_mb):
    return jobs.start(name, 1, Claims(name=name, sizes_mb=sizes_mb))


def test_the_budget_is_half_of_the_machine_or_of_its_container(tmp_path, monkeypatch):
    monkeypatch.delenv("SPIKELENS_MEMORY_MB")
    (tmp_path / "memory.max").write_text("600000000\n")
    monkeypatch.setattr(budget, "_CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(budget, "machine_mb", budget.machine_mb.__wrapped__)
    assert settings.MEMORY_MB.value == 300


def test_large_jobs_queue_in_order_and_small_ones_pass():
    jobs, large = Jobs(), {}
    for name in "abc":
        large[name] = start(jobs, name, 60)
        until(lambda name=name: name in HOLDING or large[name].is_queued)
    until(lambda: "Waiting" in large["c"].text)
    STEPS["small"] = 1
    small = start(jobs, "small", 1)
    until(lambda: small.done)
    jobs.keep_only("b", 2, [])
    until(lambda: not large["b"].is_queued)
    assert list(HOLDING) == ["a"]
    STEPS.update(a=1, c=1)
    until(lambda: jobs.idle)
    assert [(job.done, job.error) for job in large.values()] == [(True, None), (False, None), (True, None)]


def test_jobs_that_each_hold_some_and_want_more_do_not_deadlock():
    jobs = Jobs()
    started = [start(jobs, name, 40, 90) for name in "ab"]
    until(lambda: len(HOLDING) == 2)
    STEPS.update(a=2, b=2)
    until(lambda: jobs.idle)
    assert [(job.done, job.error) for job in started] == [(True, None)] * 2


@pytest.mark.parametrize("sessions", [1, 2])
def test_a_psth_of_tiny_bins_is_refused_before_counting(monkeypatch, sessions):
    data = spikelens.Study.of("s", [planted_session(name=f"day{day}", seed=day) for day in range(sessions)])
    monkeypatch.setattr(type(data.sources[0].load().activity), "totals", None)
    fields = {"label": "stimulus", "bin_ms": 0.01, "start_ms": -200, "stop_ms": 500}
    with pytest.raises(spikelens.InputError, match=r"^[^:]* MB of memory.*SPIKELENS_MEMORY_MB"):
        spikelens.run({"analysis": "psth", "data": data, **fields})


def test_what_is_too_large_for_a_workers_share_runs_alone():
    request = parse_request({"analysis": "psth", "data": Source.of(planted_session())})

    def refuse(*_):
        raise budget.OverBudget

    assert list(run_batch([request], workers.Workers(refuse, lambda: 1))) == [(request, None)]


class LongLfp:
    """200 s of 64 channels at 1 kHz, made as they are read. Eight are raised in every second trial."""

    shape = (202_000, 64)

    def __init__(self, on_read=lambda: None):
        self.on_read = on_read

    def __getitem__(self, samples):
        self.on_read()
        rows = np.arange(*samples.indices(self.shape[0]))
        volts = np.random.default_rng(samples.start).random((len(rows), 64), np.float32)
        volts[:, :8] += (rows // 1000 % 2)[:, None]
        return volts


def lfp_decoding(signal, **fields):
    trials = {"onset": 1.0 + np.arange(200), "side": ["left", "right"] * 100}
    session = spikelens.from_spikes(trials, None, lfp=spikelens.Lfp(signal, 1000.0, stamp=str(time.time())))
    fields |= {"label": "side", "start_ms": 0, "stop_ms": 1000}
    return {"analysis": "decode", "data": Source.of(session), **fields}


def test_a_large_lfp_is_decoded_in_chunks_by_default(monkeypatch):
    monkeypatch.setattr(defaults, "_MOST_FOURIER_VALUES", 1_000_000)
    monkeypatch.setattr(cutting, "_BLOCK_VALUES", 400_000)
    request = lfp_decoding(LongLfp(), permutations=0)
    result = spikelens.run(request)
    assert result.request.features == "bands" and result.table.score.item() > 0.9
    tracemalloc.start()
    spikelens.run(request, cache=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * np.prod(LongLfp.shape) / 3


@pytest.mark.parametrize("analysis", ["timecourse", "atlas", "generalisation"])
def test_default_windows_are_as_few_as_fit(monkeypatch, analysis):
    monkeypatch.setattr(defaults, "_MOST_SLIDING_VALUES", 5 * 200 * 8 * 26)
    request = lfp_decoding(LongLfp(), analysis=analysis, features="bands", channels=range(8), permutations=0)
    result = spikelens.run(request)
    assert result.request.step_ms == result.request.window_ms == 200 and result.table.score.min() > 0.9
    assert spikelens.run({**request, "step_ms": 100}).request.window_ms == 100


def test_the_labels_of_an_atlas_share_their_features():
    def peak(labels):
        trials = {"onset": 1.0 + np.arange(200)} | {name: np.arange(200) % 2 for name in "abcdef"}
        session = spikelens.from_spikes(trials, None, lfp=spikelens.Lfp(LongLfp(), 1000.0, stamp="long"))
        fields = {"labels": list(labels), "features": "bands", "classifier": "gaussian", "permutations": 0}
        tracemalloc.start()
        spikelens.run({"analysis": "atlas", "data": session, "start_ms": 0, "stop_ms": 1000, **fields}, False)
        held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return held

    assert peak("abcdef") < 1.3 * peak("a")


def test_all_its_fourier_coefficients_are_refused_before_any_is_read():
    request = lfp_decoding(LongLfp(partial(pytest.fail, "it was read")), features="fourier")
    with pytest.raises(spikelens.InputError, match="Set features to bands"):
        spikelens.run(request)


def test_reading_a_long_lfp_stops_at_the_next_block_when_cancelled(monkeypatch):
    monkeypatch.setattr(cutting, "_BLOCK_VALUES", 400_000)
    jobs, reads = Jobs(), []
    signal = LongLfp(lambda: reads.append(jobs.keep_only("tab", 2, [])))
    job = jobs.start("tab", 1, parse_request(lfp_decoding(signal, features="bands")))
    until(lambda: jobs.idle)
    assert (job.done, len(reads)) == (False, 1)


def test_after_ctrl_c_the_pool_stops_at_its_next_checkpoint():
    begun, stopped = threading.Event(), threading.Event()

    def item(number):
        if not number:
            begun.wait(60)
            raise KeyboardInterrupt
        begun.set()
        try:
            until(work.checkpoint)
        except work.Cancelled:
            stopped.set()

    with work.monitored(work.Monitor(), 2), pytest.raises(KeyboardInterrupt):
        work.parallel_each(item, [0, 1])
    assert stopped.wait(30)


def test_a_prefetch_displaces_no_session_in_use_and_is_not_read_twice(monkeypatch):
    monkeypatch.setattr(loading._loaded, "getsizeof", lambda session: loading._loaded.maxsize)
    reads, jobs = [], Jobs()

    def source(seed):
        session = planted_session(seed=seed)
        return replace(Source.of(session), read=lambda: reads.append(seed) or session)

    in_use, following = source(801), source(802)
    in_use.load()
    jobs.prefetch(lambda: [parse_request({"analysis": "psth", "data": following})])
    until(lambda: 802 in reads and jobs.idle)
    in_use.load(), following.load()
    assert reads == [801, 802]
