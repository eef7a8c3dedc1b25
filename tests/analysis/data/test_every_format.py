"""Faults that have broken other tools, in every format that can hold them."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from writers import CUT, EVERY, ONE_CLOCK, arrays, counts_of, load, recording, scores_of

import spikelens
from spikelens import InputError


def formats(among, *but):
    return pytest.mark.parametrize(
        "write", [pytest.param(among[name], id=name) for name in among if name not in but]
    )


def small(**options):
    return recording(**{"trials": 12, "units": 2, **options})


@settings(max_examples=4)
@given(
    st.integers(0, 2**32), st.integers(10, 30), st.integers(2, 4), st.sampled_from([30_000, -500_000, 2**31])
)
def test_every_format_gives_identical_counts_and_scores(tmp_path_factory, seed, trials, units, first_sample):
    made = recording(seed, trials, units, first_sample)
    expected = scores_of(arrays(made, None)).table
    for name, write in EVERY.items():
        data = write(made, tmp_path_factory.mktemp("session"))
        assert np.array_equal(counts_of(data), made.counts(bin_ms=20)), name
        assert load(data).units["unit"].tolist() == list(made.trains), name
        pd.testing.assert_frame_equal(scores_of(data).table, expected, check_exact=True, obj=name)


@formats(EVERY)
def test_a_spike_on_an_edge_is_in_the_later_of_50_bins(write, tmp_path):
    made = small()
    made.trains[0] = (np.rint(made.onsets * made.rate)[:, None] + 600 * np.arange(51)).ravel()
    made.trains[1] = made.trains[0] - 1
    counts = counts_of(write(made, tmp_path), -20, 1000)
    assert counts[0, 0].tolist() == [0] + [1] * 50 and (counts[:, 0] == counts[0, 0]).all()
    assert (counts[:, 1] == 1).all()


@formats(ONE_CLOCK)
@pytest.mark.parametrize("first_sample", [-300_000, 2**32 - 300_000])
def test_times_below_zero_or_beyond_32_bits_do_not_wrap(write, first_sample, tmp_path):
    made = small(first_sample=first_sample)
    assert np.array_equal(counts_of(write(made, tmp_path)), made.counts(bin_ms=20))


@formats(EVERY)
def test_trials_with_no_label_are_left_out_and_counted(write, tmp_path):
    made = small()
    made.trials.loc[[0, 5], "side"] = None
    data = write(made, tmp_path)
    assert load(data).trials["side"].fillna("-").tolist() == made.trials["side"].fillna("-").tolist()
    assert "Left out 2 trials with no value in side." in scores_of(data).notes


@formats(ONE_CLOCK)
def test_trials_with_no_onset_are_left_out_and_counted(write, tmp_path):
    made, rest = small(), small()
    made.trials.loc[[0, 5], "onset"] = np.nan
    rest.trials = rest.trials.drop([0, 5])
    result = scores_of(write(made, tmp_path))
    assert "Left out 2 trials with no value in onset." in result.notes
    pd.testing.assert_frame_equal(result.table, scores_of(arrays(rest, None)).table)


@formats({**ONE_CLOCK, "binned": CUT["binned"]})
def test_rows_out_of_order_read_as_if_sorted(write, tmp_path):
    made, mixed, rng = small(), small(), np.random.default_rng(0)
    mixed.trials = made.trials.sample(frac=1, random_state=rng)
    mixed.trains = {0: rng.permutation(made.trains[0]), 1: np.roll(made.trains[1], 70)}
    data = write(mixed, tmp_path)
    assert np.array_equal(counts_of(data), made.counts(bin_ms=20))
    assert load(data).trials["side"].tolist() == made.trials["side"].tolist()


@formats(ONE_CLOCK)
def test_onsets_that_are_all_zero_are_refused_by_row(write, tmp_path):
    made = small()
    made.trials["onset"] = 0.0
    with pytest.raises(InputError, match="onset is 0 in rows 1, 2, 3"):
        load(write(made, tmp_path))


@formats({**ONE_CLOCK, "binned": CUT["binned"]}, "neo")
def test_a_stop_before_its_start_is_refused_by_row(write, tmp_path):
    made = small()
    made.bounds["stop_time"] = made.onsets + np.where(np.isin(range(12), [2, 7]), -1, 1)
    with pytest.raises(InputError, match="stop precedes the start in rows 3, 8"):
        load(write(made, tmp_path))


@formats(EVERY, "phy", "kilosort4")  # where ids come from the spikes
def test_units_with_no_spikes_stay_and_change_no_score(write, tmp_path):
    made, padded = small(), small()
    padded.trains = {0: [], 1: made.trains[0], 2: [], 3: made.trains[1], 4: []}
    padded.trains = {unit: np.array(train, int) for unit, train in padded.trains.items()}
    data = write(padded, tmp_path)
    rates = spikelens.run({"analysis": "psth", "data": data, "bin_ms": 100}).table.groupby("unit")["rate_hz"]
    assert (rates.max() == 0).to_dict() == {0: True, 1: False, 2: True, 3: False, 4: True}
    pd.testing.assert_frame_equal(scores_of(data).table, scores_of(arrays(made, None)).table)


@formats(ONE_CLOCK, "pynapple")  # which sorts its times before they reach us
def test_a_clock_that_restarts_is_refused(write, tmp_path):
    made = small()
    made.trains = {unit: train % 350_000 for unit, train in made.trains.items()}
    with pytest.raises(InputError, match="clock restarts: the times of unit 0"):
        load(write(made, tmp_path))


@formats(ONE_CLOCK)
@pytest.mark.parametrize("factor", [1000, 30_000])
def test_spikes_in_another_unit_are_refused_with_both_spans(write, factor, tmp_path):
    made = small()
    made.trains = {unit: train * factor for unit, train in made.trains.items()}
    with pytest.raises(InputError, match="spike_times =") as error:
        load(write(made, tmp_path))
    spans = [float(text.replace(",", "")) for text in re.findall(r"to ([\d,.e+]+\d)", str(error.value))]
    assert spans == pytest.approx([made.flat()[1].max() / made.rate, made.onsets[-1] + 1], rel=1e-4)


@formats(EVERY)
def test_labels_stay_as_typed(write, tmp_path):
    made = small()
    made.trials["side"] = typed = ["None", "NA", "<b>x</b>", "=1+1", "01", "1"] * 2
    if write is EVERY["xlsx"]:  # where that would be a formula
        made.trials["side"] = typed = [text.lstrip("=") for text in typed]
    assert load(write(made, tmp_path)).trials["side"].tolist() == typed


@formats(EVERY)
def test_one_class_is_refused_by_name(write, tmp_path):
    made = small()
    made.trials["side"] = "left"
    with pytest.raises(InputError, match="left"):
        scores_of(write(made, tmp_path))


def test_a_class_with_fewer_trials_than_folds_is_scored_with_a_note():
    made = recording()
    made.trials["side"] = ["rare"] * 2 + ["common"] * 22
    result = scores_of(arrays(made, None))
    assert np.isfinite(result.table["score"]).all()
    assert any("folds" in note for note in result.notes)
