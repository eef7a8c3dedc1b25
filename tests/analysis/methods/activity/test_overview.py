"""The overview, silences, and the kernels beneath them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import load

import spikelens
from spikelens.analysis.data import memory
from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.data.clock import Intervals
from spikelens.analysis.methods.activity.overview import Overview
from spikelens.analysis.runtime.run import Runner

ONSETS = 1 + 2.0 * np.arange(200)
TRIALS = {"onset": ONSETS, "side": np.resize(["a", "b", "b", None], 200)}


def steady(seed=0, units=6, rate_hz=10):
    rng = np.random.default_rng(seed)
    return [np.sort(rng.uniform(0, 402, 402 * rate_hz)) for _ in range(units)]


def overview(data):
    return spikelens.run({"analysis": "overview", "data": data})


@given(
    st.lists(st.integers(-300, 300), max_size=300),
    st.lists(st.integers(-350, 350), min_size=1, max_size=8),
    st.sets(st.integers(-60, 60), min_size=2, max_size=9),
)
def test_counts_equal_plain_comparisons(spikes, anchors, edges):
    ticks, anchors, edges = np.sort(np.array(spikes, np.int64)), np.array(anchors), np.array(sorted(edges))
    before = (ticks < (anchors[:, None] + edges)[..., None]).sum(axis=2)
    trains, asked = SpikeTrains(ticks, np.array([0, len(ticks)])), (anchors, anchors, np.array([0]), edges)
    assert np.array_equal(trains.cumulative(*asked)[:, 0], before - before[:, :1])
    assert np.array_equal(trains.bins(*asked)[:, 0], np.diff(before))


@given(
    st.lists(st.tuples(st.integers(0, 50), st.integers(0, 9)), max_size=6),
    st.integers(-5, 60),
    st.integers(0, 30),
)
def test_ticks_between_equals_counting_them(stretches, start, length):
    starts, lengths = np.array(stretches, np.int64).reshape(-1, 2).T
    inside = {tick for first, size in stretches for tick in range(first, first + size)}
    ticks = Intervals.merged(starts, starts + lengths).ticks_between(
        np.array([start]), np.array([start + length])
    )
    assert ticks[0] == len(inside & set(range(start, start + length)))


def test_the_overview_counts_what_is_there():
    result = overview(memory.from_spikes(TRIALS, steady()))
    assert result.table.loc[0, ["units", "trials", "spikes", "last_event_s"]].tolist() == [
        6,
        200,
        24_120,
        399,
    ]
    assert result.facts["class_counts"] == {"side": [["a", 50], ["b", 100]]}
    assert result.tables["units"]["rate_hz"].to_numpy() == pytest.approx(10, abs=0.1)
    assert result.notes == ["side has no value in 50 trials, which analyses of it leave out."]


@pytest.mark.parametrize("seed", range(3))
def test_sparse_and_bursting_units_are_not_called_silent(seed):
    rng = np.random.default_rng(seed)
    bursts = [(rng.uniform(0, 402, (count, 1)) + 0.004 * np.arange(20)).ravel() for count in range(1, 100)]
    assert memory.from_spikes(TRIALS, [*map(np.sort, bursts), *steady(seed, 1)]).silences == []


def test_a_lost_unit_is_found_and_its_rate_restored():
    trains = steady()
    trains[2] = trains[2][trains[2] < 200.9]
    session = memory.from_spikes(TRIALS, trains)
    found = overview(session).tables["silences"]
    assert found[["unit", "first_trial", "last_trial"]].to_numpy().tolist() == [["2", 100, 200]]
    request = {
        "analysis": "psth",
        "data": session,
        "units": [2],
        "start_ms": 0,
        "stop_ms": 1000,
        "bin_ms": 1000,
    }
    assert spikelens.run(request).table["rate_hz"].item() == pytest.approx(5, abs=0.5)
    assert spikelens.run({**request, "drop_silences": True}).table["rate_hz"].item() == pytest.approx(
        10, abs=1
    )


def test_a_pause_of_the_whole_population_is_found_once_unless_it_is_declared():
    trains = [train[(train < 100) | (train > 160)] for train in steady()]
    (silence,) = memory.from_spikes(TRIALS, trains).silences
    assert silence.unit is None and [silence.start / 1e9, silence.stop / 1e9] == pytest.approx(
        [100, 160], abs=0.2
    )
    assert memory.from_spikes(TRIALS, trains, observed={"start": [0, 160], "stop": [100, 402]}).silences == []


def test_an_empty_trial_among_binned_counts_is_left_out():
    counts = np.random.default_rng(0).poisson(2, (30, 20, 5))
    counts[7] = 0
    session = memory.from_counts({"side": np.resize(["a", "b"], 30)}, counts, np.arange(6) / 10)
    assert spikelens.run({"analysis": "psth", "data": session, "drop_silences": True}).facts["trials"] == 29


def test_real_silences(recordings):
    assert set(overview(recordings / "prefrontal-two-step").tables["silences"]["unit"]) == {"ACC-215"}
    assert not any(load(recordings / name).silences for name in ("motor-pair", "premotor-decision"))


def test_a_study_shows_its_sessions_as_they_are_read():
    sessions = [memory.from_spikes(TRIALS, steady(units=1), name=name) for name in "abc"]
    partials = []
    Runner(False, partials.append).run(Overview(data=spikelens.Study.of("study", sessions)))
    assert [len(partial.table) for partial in partials] == [1, 2, 3]
