from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted_session

import spikelens
from spikelens import InputError
from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.session import Session
from spikelens.analysis.features.labels import is_continuous, make_classes
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows

stretches = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 10)), max_size=5)


def intervals(pairs):
    starts, lengths = np.array(pairs, np.int64).reshape(-1, 2).T
    ticks = {tick for start, length in pairs for tick in range(start, start + length)}
    return Intervals.merged(starts, starts + lengths), ticks


@given(stretches, stretches, st.integers(0, 45), st.integers(1, 8))
def test_intervals_agree_with_sets_of_ticks(recorded, invalid, start, length):
    (kept, kept_ticks), (cut, cut_ticks) = intervals(recorded), intervals(invalid)
    covered = kept.without(cut).covers(np.array([start]), np.array([start + length]))[0]
    assert covered == (set(range(start, start + length)) <= kept_ticks - cut_ticks)


@given(st.integers(0, 1000), st.integers(1, 60), st.integers(1, 60), st.integers(-100, 100))
def test_counts_equal_a_loop_over_samples(seed, window_ms, step_ms, start_ms):
    """At 30 kHz, with most spikes exactly on a millisecond, and so on an edge."""
    rng = np.random.default_rng(seed)
    onsets = 3_000_000_000 + np.sort(rng.choice(2000, 5, replace=False)) * 30
    samples = [
        3_000_000_000 + rng.integers(0, 2300, size) * 30 + (rng.random(size) < 0.3) for size in (300, 0, 40)
    ]
    spikes = SpikeTrains.from_seconds([each / 30_000 for each in samples])
    session = Session(
        "s", pd.DataFrame({"onset": onsets / 30_000}), pd.DataFrame({"unit": [0, 1, 2]}), spikes
    )
    windows = Windows.sliding(start_ms, start_ms + 150, window_ms, step_ms)
    starts = onsets[:, None] + 30 * np.arange(start_ms, start_ms + 150 - window_ms + 1, step_ms)
    expected = [
        ((each >= starts[..., None]) & (each < starts[..., None] + 30 * window_ms)).sum(-1)
        for each in samples
    ]
    np.testing.assert_array_equal(select(session).counts(windows), np.stack(expected, axis=1))


@pytest.mark.parametrize(
    ("values", "split", "names", "codes"),
    [
        ([1, 2, 3, 4, 5], "median", ["up to 3", "above 3"], [0, 0, 0, 1, 1]),
        ([1, 5, 5, 5], "median", ["up to 1", "above 1"], [0, 1, 1, 1]),
        ([1, 2, 3, 4, 5], "quartiles", ["up to 2", "from 4"], [0, 0, -1, 1, 1]),
        ([0, 0.25, 1], 0.0, ["up to 0", "above 0"], [0, 1, 1]),
        (["b", "a", "b"], None, ["a", "b"], [1, 0, 1]),
    ],
)
def test_classes(values, split, names, codes):
    made, index = make_classes(pd.Series(values), split)
    assert (made, index.tolist()) == (names, codes)


def test_measurements_are_told_from_stimulus_values(recordings):
    premotor = pd.read_csv(recordings / "premotor-decision" / "trials.csv")
    tones = pd.read_csv(recordings / "auditory-tones" / "trials.csv")
    assert is_continuous(premotor.reaction_ms)
    assert not is_continuous(tones.frequency_hz)


@pytest.mark.parametrize(("recorded_trials", "kept"), [(10, (120, 7)), (115, (115, 8))])
def test_a_decoder_loses_a_briefly_recorded_unit_or_else_a_few_trials(recorded_trials, kept):
    session = planted_session()
    stop = seconds_to_ticks([session.trials.onset[recorded_trials] - 0.5])
    session = replace(session, observed_by_unit={2: Intervals(np.array([0]), stop)})
    selection = select(session).recorded_over(0, 300).complete()
    assert selection.observed.shape == kept
    assert selection.observed.all()
    assert selection.notes[0].startswith("Left out")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"label": "stimulis"}, "Did you mean 'stimulus'"),
        ({"label": "stimulus", "classes": ["s0", "s9"]}, "has no value 's9'"),
        ({"label": "stimulus", "split": "median"}, "not numeric"),
        ({"where": {"stimulus": {"min": 1}}}, "no range"),
        ({"where": {"onset": {"max": -1}}}, "no trial passes"),
        ({"units": [1, 99]}, "has no value '99'"),
        ({"align": "stimulus"}, "align: there is no column"),
    ],
)
def test_impossible_choices_name_their_cause(fields, cause):
    with pytest.raises(InputError, match=cause):
        select(planted_session(), **fields)


def test_a_recording_with_contexts_opens_on_its_stimulus(recordings):
    request = {"analysis": "decode", "data": recordings / "ferret-engagement/ARM007c", "permutations": 0}
    assert spikelens.run(request).request.label == "stimulus"
