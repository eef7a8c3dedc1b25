"""Which time is analysed: default ranges, time that was not saved, and ranges that end at an event."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spikelens
from spikelens import InputError
from spikelens.analysis.features.defaults import default_range_ms
from spikelens.analysis.features.endings import matched_delays
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows


def simulated(seed=0, lengths_s=(0.3, 0.8), margin_s=None, hz=(15, 15), burst=0, end="stop_time", units=8):
    """Poisson spikes. With `margin_s` they are saved only so far around each trial."""
    rng = np.random.default_rng(seed)
    kind, onsets = rng.permutation(np.arange(120) % 2), 5 + 3.0 * np.arange(120)
    stops = onsets + np.take(lengths_s, kind) + rng.uniform(0, 0.1, 120)
    firsts, lasts = (
        (onsets - 1, onsets + 2) if margin_s is None else (onsets - 0.2 - margin_s, stops + margin_s)
    )
    trains = []
    for _ in range(units):
        sizes = rng.poisson(np.take(hz, kind) * (lasts - firsts))
        bursts = np.repeat(onsets, rng.poisson(burst, 120))
        steady = rng.uniform(np.repeat(firsts, sizes), np.repeat(lasts, sizes))
        trains.append(np.sort(np.r_[steady, bursts + rng.uniform(0, 0.05, len(bursts))]))
    trials = pd.DataFrame({"onset": onsets, "kind": np.array(["short", "long"])[kind], end: stops})
    return trials.assign(start_time=onsets - 0.2) if end == "stop_time" else trials, trains


def decode(data, **fields):
    asked = {"analysis": "decode", "data": spikelens.from_spikes(*data), "label": "kind", "permutations": 0}
    return spikelens.run(asked | fields, cache=False)


def test_time_that_was_not_saved_tells_no_class():
    result = decode(simulated(margin_s=0))
    assert result.request.stop_ms <= 300 and result.facts["trials"] == 120
    assert result.table["score"][0] < 0.62
    with pytest.raises(InputError, match="no trial of kind short is left without those not recorded"):
        decode(simulated(margin_s=0), stop_ms=600)
    assert any(
        "% of short but 0% of long" in note for note in decode(simulated(margin_s=0), stop_ms=350).notes
    )


@pytest.mark.parametrize(("margin_s", "every"), [(0, 1), (0.25, 1), (0, 10)])
def test_the_saved_stretches_are_found_with_margins_and_unlisted_trials(margin_s, every):
    trials, trains = simulated(margin_s=margin_s, lengths_s=(0.5, 0.5))
    trials = trials if every == 1 else trials.drop(trials.index[5::every])
    observed = spikelens.from_spikes(trials, trains).observed
    assert np.abs(observed.stops / 1e9 - trials["stop_time"] - margin_s).max() < 0.005
    assert np.abs(observed.starts / 1e9 - trials["start_time"] + margin_s).max() < 0.005


@pytest.mark.parametrize(("hz", "burst", "units"), [(15, 0, 8), (0.2, 0, 1), (0.02, 10, 1), (0.3, 10, 1)])
def test_a_continuous_recording_is_observed_throughout_however_sparse(hz, burst, units):
    for seed in range(5):
        session = spikelens.from_spikes(*simulated(seed, hz=(hz, hz), burst=burst, units=units))
        assert len(session.observed.starts) == 1


@pytest.mark.parametrize("end", ["offset_time", "stimOff_time", "offset", "stop_time"])
def test_a_default_range_ends_with_the_shortest_stimulus(end):
    session = spikelens.from_spikes(*simulated(end=end))
    assert 250 <= default_range_ms(session, "onset")[1] <= 300
    assert default_range_ms(session, end)[1] > 300


def test_a_default_range_outlasts_other_events():
    assert default_range_ms(spikelens.from_spikes(*simulated(end="laser_off_time")), "onset")[1] == 1000


def test_rates_up_to_an_event_equal_a_loop():
    trials, trains = simulated(end="offset_time")
    trials.loc[3, "offset_time"] = np.nan
    selection = select(spikelens.from_spikes(trials, trains)).ending_at("offset_time", 50, 400)
    window, timed = Windows.single(50, 400), trials.dropna()
    expected = [
        [((train >= start) & (train < stop)).sum() / (stop - start) for train in trains]
        for start, stop in zip(timed["onset"] + 0.05, timed["offset_time"], strict=True)
    ]
    assert np.allclose(selection.counts(window)[..., 0] / window.length_s, expected)


def test_binned_counts_end_at_the_last_edge_before_the_event():
    trials = {"onset": [0, 0, 0], "offset_time": [0.2, 0.39, 0.6]}
    session = spikelens.from_counts(trials, np.tile([1, 3, 5, 7], (3, 1, 1)), [0, 0.1, 0.2, 0.3, 0.4])
    selection = select(session).ending_at("offset_time", 0, 1000).recorded_over(0, 1000)
    assert selection.counts(Windows.single(0, 1000)).ravel().tolist() == [20, 30]
    assert default_range_ms(session, "onset") == (0, 200)


@pytest.mark.parametrize("classifier", ["lda", "poisson", "gaussian"])
def test_a_windows_length_tells_no_class(classifier):
    """Without matching, the burst at onset and the variance of a rate would each give the length away."""
    asked = {"stop_event": "offset_time", "classifier": classifier}
    results = [decode(simulated(seed, (0.1, 0.8), burst=3, end="offset_time"), **asked) for seed in range(4)]
    assert np.mean([result.table["score"][0] for result in results]) < 0.55
    assert "shortened" in results[0].methods()


def test_a_rate_is_decoded_up_to_the_event_though_no_later_spike_was_saved():
    result = decode(simulated(lengths_s=(0.5, 0.5), margin_s=0, hz=(10, 20)), stop_event="stop_time")
    assert result.table["score"][0] > 0.95 and result.facts["trials"] == 120
    assert result.request.start_ms == 0 and 530 < result.request.stop_ms < 570
    assert "from onset to the stop event" in result.methods()
    assert "from 0 ms to the stop event" in result.finding.text


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"bin_ms": 50}, "one bin"), ({"features": "bands"}, "one length"), ({"start_ms": 950}, "never comes")],
)
def test_what_cannot_end_at_an_event_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        decode(simulated(units=1), stop_event="stop_time", **fields)


@given(st.integers(0, 1000), st.integers(1, 4))
def test_matched_windows_are_alike_in_every_class_and_never_longer(seed, classes):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(12 * classes) % classes)
    delays = rng.integers(1, 6, len(codes)) + codes
    matched = matched_delays(delays, codes)
    assert (matched <= delays).all()
    assert len({tuple(np.sort(matched[codes == code])) for code in range(classes)}) == 1


def test_reaction_times_do_not_change_with_the_aligning_event(recordings):
    asked = {
        "analysis": "behaviour",
        "data": recordings / "prefrontal-two-step",
        "start_ms": 0,
        "stop_ms": 50,
    }
    at_onset, later = (
        spikelens.run(asked | {"align": event}).facts for event in ("onset", "reinforcer_time")
    )
    assert later["median_ms"] == at_onset["median_ms"] > 0
    assert later["before_stop"] == 1 and at_onset["before_stop"] < 0.01
