"""Clocks and units that cannot be right are refused, and unusual ones that can be are read."""

import numpy as np
import pandas as pd
import pytest
from writers import counts_of, recording

from spikelens import InputError
from spikelens.analysis.data import memory

MADE = recording(trials=12)
ONSETS = 1 + 2.0 * np.arange(40)
TRAIN = np.sort(np.random.default_rng(0).uniform(0, 80, 800)).round(4)
TRIAL = (TRAIN // 2).astype(int)


def seconds_read(onsets, train, **meta):
    return memory.from_spikes({"onset": onsets}, [train], **meta).activity.ticks / 1e9


def on_own_clocks(onsets, times):
    trials = pd.DataFrame({"trial": range(40), "onset": onsets}).sample(frac=1, random_state=0)
    return memory.from_spikes(trials, pd.DataFrame({"unit": 0, "time": times, "trial": TRIAL}))


def test_a_few_trials_early_in_a_long_recording_are_no_mistake_of_units():
    train = np.arange(0, 3600, 0.5)
    assert len(memory.from_spikes({"onset": [1.0, 3.0]}, [train]).activity.ticks) == len(train)


@pytest.mark.parametrize("pieces", [(0, 2, 1), (2, 1, 0), (1, 2, 0), (3, 0, 5, 1, 4, 2)])
def test_pieces_of_one_clock_out_of_order_are_no_restart(pieces):
    train = MADE.trains[0] / MADE.rate
    mixed = np.concatenate([np.array_split(train, len(pieces))[piece] for piece in pieces])
    assert np.allclose(memory.from_spikes(MADE.trials, [mixed]).activity.ticks / 1e9, train)


@pytest.mark.parametrize("lengths_s", [(20, 20), (6, 20), (20, 6), (20, 20, 20, 20)])
def test_blocks_of_any_length_that_restart_are_refused(lengths_s):
    rng = np.random.default_rng(0)
    train = np.concatenate([np.sort(rng.uniform(0, length, 3 * length)) for length in lengths_s])
    with pytest.raises(InputError, match="restarts"):
        memory.from_spikes(MADE.trials, [train])


@pytest.mark.parametrize("conditions", [2, 3, 40])
def test_trials_listed_by_condition_are_no_restart(conditions):
    order = np.argsort(np.random.default_rng(1).integers(0, conditions, 40)[TRIAL], kind="stable")
    assert seconds_read(ONSETS, TRAIN[order]) == pytest.approx(TRAIN)


def test_blocks_that_mingle_restart_though_they_reach_the_last_trial():
    with pytest.raises(InputError, match="restarts"):
        seconds_read(ONSETS, np.r_[TRAIN[::2], TRAIN[1::2]])


def test_a_sparse_unit_in_a_long_recording_is_no_mistake_of_units():
    train = np.arange(0.0, 8000, 4)
    assert seconds_read(ONSETS, train) == pytest.approx(train)


def test_trials_in_ms_early_in_a_long_recording_are_refused():
    with pytest.raises(InputError, match="trial_times"):
        seconds_read(1000 * ONSETS, np.arange(0, 3600, 0.5))


def test_both_tables_in_ms_are_refused_unless_stated():
    with pytest.raises(InputError, match=r"take minutes.*spike_times ="):
        seconds_read(1000 * ONSETS, 1000 * TRAIN)
    with pytest.raises(InputError, match="take minutes"):
        on_own_clocks(1000.0, 1000 * (TRAIN % 2))
    for unit, scale in (("ms", 1), ("s", 1000)):
        reading = {"spike_times": unit, "trial_times": unit}
        assert seconds_read(1000 * ONSETS, 1000 * TRAIN, reading=reading) == pytest.approx(scale * TRAIN)


def test_trials_far_apart_with_spikes_only_around_them_are_in_seconds():
    train = TRAIN % 2 - 1 + 1000 * ONSETS[TRIAL]
    assert seconds_read(1000 * ONSETS, train) == pytest.approx(train)


@pytest.mark.parametrize(
    ("onsets", "times"),
    [(ONSETS, TRAIN % 2 - 1), (ONSETS / 2, TRAIN % 2), (0.0, TRAIN), (40.0, TRAIN), (25.0, TRAIN % 2)],
)
def test_one_table_on_trial_clocks_and_the_other_not_is_refused(onsets, times):
    with pytest.raises(InputError, match="same moment of each trial"):
        on_own_clocks(onsets, times)


def test_both_tables_may_give_session_times_beside_trial_ids():
    assert np.array_equal(
        counts_of(on_own_clocks(ONSETS, TRAIN)), counts_of(on_own_clocks(0.0, TRAIN - ONSETS[TRIAL]))
    )


def test_events_are_the_columns_that_follow_the_onsets():
    trials = {
        "onset": ONSETS,
        "start_time": ONSETS - 1,
        "stop_time": ONSETS + 1,
        "cue": ONSETS + 0.25,
        "response_time": np.linspace(0.3, 0.6, 40),
        "go_time": 1000 * ONSETS,
        "contrast": np.resize([0.25, 0.5], 40),
    }
    session = memory.from_spikes(trials, [TRAIN])
    assert session.events == ["onset", "start_time", "stop_time", "cue"]
    assert session.labels == ["response_time", "go_time", "contrast"] and len(session.notes) == 2
    assert session.event_seconds("cue") == pytest.approx(ONSETS + 0.25)
    with pytest.raises(InputError, match="response_time is a label"):
        session.event_seconds("response_time")
