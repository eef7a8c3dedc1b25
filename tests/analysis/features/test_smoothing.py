from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from synthetic import planted_session, session_from_rates

from spikelens.analysis.data.activity import BinnedCounts, SpikeTrains
from spikelens.analysis.data.clock import Intervals, ms_to_ticks, seconds_to_ticks
from spikelens.analysis.data.session import Session
from spikelens.analysis.features.normalisation import normalise
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.smoothing import Kernel, mean_rates, smoothed_counts
from spikelens.analysis.features.windows import Windows

SESSION = planted_session(trials=6, units=3)
kernels = st.builds(Kernel, st.sampled_from(["gaussian", "exponential"]), st.floats(1, 100))


def one_spike(at_ms):
    spikes = SpikeTrains.from_seconds([np.array([1 + at_ms / 1000])])
    return select(Session("one", pd.DataFrame({"onset": [1.0]}), pd.DataFrame({"unit": [0]}), spikes))


def steady_counts():
    """200 Hz in every 10 ms bin from 0 to 400 ms."""
    counts = BinnedCounts(np.full((4, 2, 40), 2), ms_to_ticks(np.arange(0, 401, 10)), np.zeros(4, np.int64))
    return Session("binned", pd.DataFrame({"onset": np.zeros(4)}), pd.DataFrame({"unit": [0, 1]}), counts)


@given(kernels, st.integers(5, 90), st.integers(5, 60))
def test_smoothed_counts_match_a_sum_over_spikes(kernel, window_ms, step_ms):
    windows = Windows.sliding(0, 300, window_ms, step_ms)
    spread = {
        "gaussian": stats.truncnorm(-3, 3, scale=kernel.width_ms / 2.35482),
        "exponential": stats.truncexpon(5, scale=kernel.width_ms),
    }[kernel.shape]
    times = (SESSION.activity.train(1) / 1e6 - 1000 * SESSION.trials["onset"][2])[:, None]
    expected = (spread.cdf(windows.stop_ms - times) - spread.cdf(windows.start_ms - times)).sum(axis=0)
    assert smoothed_counts(select(SESSION), windows, kernel)[2, 1] == pytest.approx(expected, abs=1e-4)


@given(kernels, st.integers(-50, 50))
def test_a_spike_counts_only_in_windows_whose_stated_edges_hold_it(kernel, at_ms):
    chosen, windows = one_spike(at_ms), Windows.bins(-700, 700, 5)
    counts, stated = smoothed_counts(chosen, windows, kernel)[0, 0], kernel.widen(windows, chosen.session)
    assert counts.sum() == pytest.approx(1)
    assert not counts[(at_ms < stated.start_ms) | (at_ms >= stated.stop_ms)].any()


def test_widths_are_the_half_maximum_and_the_time_constant():
    bins = Windows.bins(-200, 200, 1)
    bell = mean_rates(one_spike(0), bins, Kernel("gaussian", 50))[0, 0]
    assert bell[[175, 225]] / bell[200] == pytest.approx(0.5, abs=1e-3)
    decay = mean_rates(one_spike(0), bins, Kernel("exponential", 25))[0, 0]
    assert not decay[:200].any()
    assert decay[235] / decay[210] == pytest.approx(np.exp(-1))


def test_spikes_beyond_the_range_are_drawn_on():
    kernel, chosen = Kernel("gaussian", 50), one_spike(-10)
    wide = mean_rates(chosen, Windows.bins(-200, 200, 10), kernel)
    assert mean_rates(chosen, Windows.bins(0, 100, 10), kernel) == pytest.approx(wide[..., 20:30])


@given(kernels)
def test_the_edge_of_binned_counts_is_not_silence(kernel):
    assert mean_rates(select(steady_counts()), Windows.bins(0, 400, 20), kernel) == pytest.approx(200)


def test_binned_counts_are_smoothed_for_decoding():
    counts = smoothed_counts(select(steady_counts()), Windows.bins(100, 300, 50), Kernel("gaussian", 50))
    assert counts == pytest.approx(10)


def test_spikes_in_unobserved_time_are_ignored_trial_by_trial():
    onsets = np.array([1.0, 3.0])
    steady = np.arange(0.0005, 4, 0.001)
    spikes = SpikeTrains.from_seconds([np.r_[steady, np.full(500, 1.13)], steady[steady > 2]])
    session = Session("gaps", pd.DataFrame({"onset": onsets}), pd.DataFrame({"unit": [0, 1]}), spikes)
    session = replace(
        session,
        observed=Intervals(seconds_to_ticks([1.0, 2.97]), seconds_to_ticks([1.12, 3.5])),
        observed_by_unit={1: Intervals(seconds_to_ticks([2.0]), seconds_to_ticks([4.0]))},
    )
    chosen = select(session).recorded_over(0, 100)
    rates = mean_rates(chosen, Windows.bins(0, 100, 10), Kernel("gaussian", 50), np.arange(2))
    assert np.isnan(rates[0, 1]).all()
    assert rates[[0, 1, 1], [0, 0, 1]] == pytest.approx(1000)


def normalised(how, start_ms=-500, session=None):
    """A unit that triples, one with a silent baseline, and a silent one."""
    rates = np.tile([[40.0, 120.0], [0, 50], [0, 0]], (200, 1, 1))
    chosen = select(session or session_from_rates(rates, [-500, 0, 500], {}))
    bins = Windows.bins(start_ms, 400, 100)
    values, notes = normalise(mean_rates(chosen, bins, Kernel()), how, chosen, (start_ms, 400))
    return values[0], " ".join(notes)


@pytest.mark.parametrize("start_ms", [-500, 0])
def test_baseline_division(start_ms):
    ratio, notes = normalised("baseline", start_ms)
    assert ratio[0, -4:].mean() == pytest.approx(3, rel=0.06)
    assert ratio[1].mean() == pytest.approx(1)
    assert "silent baseline of 1 unit: 1." in notes
    assert normalised("change", start_ms)[0][:2] == pytest.approx(ratio[:2] - 1)


def test_without_pre_stimulus_time_the_mean_over_the_range_divides():
    ratio, notes = normalised("baseline", 0, steady_counts())
    assert ratio == pytest.approx(1)
    assert "no pre-stimulus time" in notes


@pytest.mark.parametrize("how", ["baseline", "change", "zscore", "peak"])
def test_a_silent_unit_stays_zero(how):
    assert not normalised(how)[0][2].any()


def test_zscore_and_peak():
    assert normalised("zscore")[0][:2].std(axis=1) == pytest.approx(1)
    assert normalised("peak")[0][:2].max(axis=1) == pytest.approx(1)
    assert not normalised("zscore", 0, steady_counts())[0].any()
