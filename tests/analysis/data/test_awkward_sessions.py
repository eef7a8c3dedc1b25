"""Legitimate sessions that defaults must cope with."""

import numpy as np
import pytest

import spikelens

COUNTS = np.random.default_rng(0).poisson(1, (40, 2, 12))
TRIALS = {"onset": np.zeros(40), "side": ["left", "right"] * 20}


@pytest.mark.parametrize(
    ("edges", "bins"),
    [
        (np.arange(13) / 60, 12),
        (np.arange(-3, 10, dtype=np.float32) * np.float32(0.01), 12),
        (np.cumsum([0, *[0.01, 0.02, 0.05] * 4]), 4),
    ],
    ids=["frames", "float32", "uneven"],
)
def test_default_bins_land_on_any_counts_edges(edges, bins):
    session = spikelens.from_counts(TRIALS, COUNTS, edges)
    table = spikelens.run({"analysis": "psth", "data": session}, cache=False).table
    expected = COUNTS.reshape(40, 2, bins, -1).sum(axis=3).mean(axis=0) / (np.ptp(edges) / bins)
    np.testing.assert_allclose(table["rate_hz"], expected.ravel(), rtol=1e-5)


def test_driven_says_that_it_needs_time_before_the_event():
    session = spikelens.from_counts(TRIALS, COUNTS, np.arange(13) / 100)
    with pytest.raises(spikelens.InputError, match="no recorded time before onset"):
        spikelens.run({"analysis": "driven", "data": session}, cache=False)


def test_a_group_column_with_one_value_does_not_bind_all_trials_into_one_fold():
    request = {"analysis": "timecourse", "label": "side", "permutations": 0}
    plain, grouped = (
        spikelens.run(request | {"data": spikelens.from_counts(trials, COUNTS, np.arange(13) / 100)}, False)
        for trials in (TRIALS, TRIALS | {"group": ["control"] * 40})
    )
    assert grouped.table.equals(plain.table)


def test_a_stimulus_set_with_few_repeats_is_not_split_like_a_measurement():
    trials = TRIALS | {"angle": np.arange(40) % 10 * 18.0, "speed": np.arange(40) // 1.2}
    request = {"analysis": "psth", "data": spikelens.from_counts(trials, COUNTS, np.arange(13) / 100)}
    assert spikelens.run(request | {"label": "angle"}, False).table["angle"].nunique() == 10
    assert spikelens.run(request | {"label": "speed"}, False).table["speed"].nunique() == 2


def test_trials_after_the_spikes_end_are_pointed_out():
    session = spikelens.from_spikes({"onset": np.arange(1.0, 100, 10)}, {"a": np.arange(0, 60, 0.01)})
    assert "3 trials outside" in session.notes[0]


def test_milliseconds_typed_with_their_unit_are_pointed_out():
    session = spikelens.from_spikes({"onset": [1, 2], "reaction_ms": ["469 ms", "309 ms"]}, [[1.1, 2.1]])
    assert session.notes[0].startswith("reaction_ms is read as text, because it holds 469 ms")
