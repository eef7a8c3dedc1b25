import threading
import time
from collections import defaultdict

import pandas as pd
import pytest

from spikelens.analysis import work
from spikelens.analysis.core.params import param
from spikelens.analysis.core.request import Request
from spikelens.analysis.core.result import Result
from spikelens.analysis.errors import InputError
from spikelens.analysis.runtime import job as one_job
from spikelens.analysis.runtime import jobs as job_table
from spikelens.analysis.runtime import keys, turns
from spikelens.analysis.runtime.jobs import Jobs
from spikelens.analysis.runtime.run import run

BEGUN, STEPS, RELEASED = [], defaultdict(int), set()


class Held(Request):
    """Works until the test releases its name."""

    analysis = "held"
    scope = "optional"

    name: str = param("", "Name", "What the test calls it.")
    child: str = param("", "Child", "Another to run first.")
    on_pool: bool = param(False, "On the pool", "Fills every thread of the pool.")

    def compute(self, context):
        BEGUN.append(self.name)
        if self.name == "bad":
            raise InputError("name: it is bad.")
        if self.child:
            context.run(Held(name=self.child))
        result = Result(self, {"names": pd.DataFrame({"name": [self.name]})})
        with work.stage("Holding", 0.25, 0.75):
            context.publish(lambda: result)
            work.parallel_each(self._hold, range(4 * work.THREADS if self.on_pool else 1))
        return result

    def _hold(self, _):
        while self.name not in RELEASED:
            work.advance(0.5)
            STEPS[self.name] += 1
            time.sleep(0.001)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def finished(job):
    job.wait(30)
    assert job.done
    return job.result.table.name.item()


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(job_table, "_IDLE_S", 0.02)
    # The globals that Held logs to would otherwise change its cache key at every step.
    monkeypatch.setattr(keys, "code_fingerprint", lambda request: "")
    BEGUN.clear(), STEPS.clear(), RELEASED.clear()
    table = Jobs()
    yield table
    table.prefetch(list)
    until(lambda: RELEASED.update(BEGUN) or table.idle)


@pytest.fixture
def all_long(monkeypatch):
    monkeypatch.setattr(one_job.Job, "long", True)
    monkeypatch.setattr(turns, "_TURN_S", 0.02)


def test_progress_and_a_partial_result_come_before_the_result(jobs):
    job = jobs.start("tab", 1, Held(name="a"))
    until(lambda: STEPS["a"])
    assert (job.fraction, job.text, job.done, job.result.partial) == (0.5, "Holding", False, True)
    RELEASED.add("a")
    assert finished(job) == "a"
    assert not job.result.partial


def test_an_error_becomes_its_sentence(jobs):
    job = jobs.start("tab", 1, Held(name="bad"))
    job.wait(30)
    assert (job.error, job.result) == ("name: it is bad.", None)


@pytest.mark.parametrize("on_pool", [False, True])
def test_a_cancelled_job_stops_caches_nothing_and_can_be_begun_again(jobs, on_pool):
    job = jobs.start("tab", 1, Held(name="a", on_pool=on_pool))
    until(lambda: STEPS["a"])
    jobs.keep_only("tab", 2, [])
    until(lambda: jobs.idle)
    RELEASED.add("a")
    assert not job.done
    assert finished(jobs.start("tab", 3, job.request)) == "a"
    assert BEGUN == ["a", "a"]


def test_a_newer_request_supersedes_and_a_late_message_changes_nothing(jobs):
    old, new = jobs.start("tab", 1, Held(name="old")), jobs.start("tab", 3, Held(name="new"))
    jobs.keep_only("tab", 3, [new])
    jobs.keep_only("tab", 2, [jobs.start("tab", 2, Held(name="late"))])
    RELEASED.add("new")
    assert finished(new) == "new"
    assert old.cancelled
    assert "late" not in BEGUN


def test_tabs_share_a_job_until_the_last_leaves(jobs):
    job = jobs.start("one", 1, Held(name="a"))
    assert jobs.start("two", 1, Held(name="a")) is job
    jobs.keep_only("one", 2, [])
    assert not job.cancelled
    jobs.keep_only("two", 2, [])
    assert job.cancelled


def test_the_job_of_a_closed_tab_is_dropped(jobs, monkeypatch):
    monkeypatch.setattr(one_job, "ABANDONED_S", 0.05)
    job = jobs.start("tab", 1, Held(name="a"))
    until(lambda: jobs.idle)
    assert job.cancelled


def test_jobs_past_the_bound_are_refused_until_there_is_room(jobs, monkeypatch):
    monkeypatch.setattr(job_table, "MOST_JOBS", 1)
    jobs.start("one", 1, Held(name="a"))
    refused = jobs.start("two", 1, Held(name="b"))
    jobs.keep_only("two", 1, [refused])
    assert "busy" in refused.error
    RELEASED.update("ab")
    until(lambda: jobs.idle)
    assert finished(jobs.start("two", 2, Held(name="b"))) == "b"


def test_a_job_that_fills_its_threads_holds_up_no_other(jobs):
    jobs.start("one", 1, Held(name="grid", on_pool=True))
    until(lambda: STEPS["grid"])
    RELEASED.add("quick")
    assert finished(jobs.start("two", 1, Held(name="quick", on_pool=True))) == "quick"


def test_long_jobs_give_way_to_the_foreground_unless_it_only_waits(jobs, monkeypatch):
    monkeypatch.setattr(turns, "_ASSURED_SHARE", 0)
    job = jobs.start("one", 1, Held(name="grid", on_pool=True))
    until(lambda: STEPS["grid"] and job.long and not turns.foreground_is_busy())
    in_front = turns._foreground_since  # so that the test's stay in front does not expire
    monkeypatch.setattr(turns, "foreground_is_busy", lambda: threading.main_thread().ident in in_front)
    with turns.foreground():
        before = STEPS["grid"]
        time.sleep(0.1)
        assert STEPS["grid"] <= before + 2 * work.THREADS
        RELEASED.add("grid")
        assert finished(job) == "grid"


def test_a_young_job_gives_way_once_it_has_something_to_show(jobs, monkeypatch):
    monkeypatch.setattr(turns, "_ASSURED_SHARE", 0)
    monkeypatch.setattr(turns, "QUICK_S", 1000)
    monkeypatch.setattr(turns, "_foreground_since", {})
    job = jobs.start("one", 1, Held(name="young"))
    until(lambda: STEPS["young"])
    assert not turns.foreground_is_busy()
    with turns.foreground():
        before = STEPS["young"]
        time.sleep(0.1)
        assert STEPS["young"] <= before + 2
    RELEASED.add("young")
    assert finished(job) == "young"


def test_every_tab_has_an_equal_share_even_under_a_busy_foreground(monkeypatch):
    tabs, shares = list("abcde"), defaultdict(int)
    monkeypatch.setattr(turns, "TABS_AT_ONCE", 2)
    for tick in range(500):
        monkeypatch.setattr(time, "monotonic", lambda tick=tick: 1000.0025 + tick * 0.005)
        with turns.foreground():
            running = [tab for tab in tabs if turns.may_run(tab, tabs)]
        assert len(running) <= 2
        for tab in running:
            shares[tab] += 1
    assert shares == dict.fromkeys(tabs, 500 * 0.2 * 2 / 5)


def test_jobs_that_wait_for_a_paused_one_do_not_deadlock(jobs, all_long, monkeypatch):
    monkeypatch.setattr(turns, "TABS_AT_ONCE", 1)
    started = [jobs.start(name, 1, Held(name=name, child="shared")) for name in "abc"]
    until(lambda: len(BEGUN) == 4 and STEPS["shared"] > 20)
    RELEASED.update(["shared", *"abc"])
    assert [finished(job) for job in started] == list("abc")
    assert BEGUN.count("shared") == 1


def test_prefetching_waits_for_idleness_skips_errors_and_fills_the_cache(jobs):
    RELEASED.add("next")
    jobs.start("tab", 1, Held(name="real"))
    jobs.prefetch(lambda: [Held(name="bad"), Held(name="next")])
    until(lambda: STEPS["real"] > 60)
    assert BEGUN == ["real"]
    RELEASED.add("real")
    until(lambda: "next" in BEGUN and jobs.idle)
    run(Held(name="next"))
    assert BEGUN == ["real", "bad", "next"]


def test_real_work_drops_the_prefetches(jobs):
    jobs.prefetch(lambda: [Held(name="first"), Held(name="second")])
    until(lambda: STEPS["first"])
    RELEASED.add("real")
    assert finished(jobs.start("tab", 1, Held(name="real"))) == "real"
    until(lambda: not any(thread.name == "spikelens-prefetch" for thread in threading.enumerate()))
    assert BEGUN == ["first", "real"]


def test_nothing_is_made_from_a_prefetch_that_was_dropped(jobs):
    def likely_requests():
        yield Held(name="first")
        BEGUN.append("what follows from it")

    jobs.prefetch(likely_requests)
    until(lambda: STEPS["first"])
    jobs.prefetch(list)
    until(lambda: not any(thread.name == "spikelens-prefetch" for thread in threading.enumerate()))
    assert BEGUN == ["first"]


def test_work_known_to_be_long_waits_until_its_first_figure_is_painted(jobs, monkeypatch):
    monkeypatch.setattr(one_job, "FIRST_FIGURE_S", 30)
    monkeypatch.setattr(Jobs, "expected_s", lambda *_: 60)
    job = jobs.start("tab", 1, Held(name="a"))
    job.wait(30, or_partial=True)
    job.wait(0.05)
    assert job.result.partial and not STEPS["a"]
    job.go_on()
    until(lambda: STEPS["a"])
    moved_on = jobs.start("tab", 2, Held(name="b"))
    moved_on.wait(30, or_partial=True)
    jobs.keep_only("tab", 3, [])
    until(lambda: jobs.idle)
    assert not STEPS["b"]


def test_the_latest_prefetch_wins_and_a_right_one_carries_on(jobs):
    jobs.prefetch(lambda: [Held(name="stale")])
    until(lambda: STEPS["stale"])
    jobs.prefetch(lambda: [Held(name="right")])
    until(lambda: STEPS["right"])
    job = jobs.start("tab", 1, Held(name="right"))
    jobs.prefetch(list)
    RELEASED.add("right")
    assert finished(job) == "right"
    assert BEGUN == ["stale", "right"]
