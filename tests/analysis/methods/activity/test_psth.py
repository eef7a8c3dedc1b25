from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import planted_session

import spikelens
from spikelens.analysis.core.unit_pool import unit_names
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.study import Study
from spikelens.analysis.methods.activity.psth import Psth
from spikelens.analysis.runtime.run import Runner

WINDOW = {"analysis": "psth", "start_ms": -200, "stop_ms": 500, "bin_ms": 100}


def test_rates_equal_a_histogram_of_the_files(recordings):
    folder = recordings / "premotor-decision"
    spikes = pd.read_csv(folder / "spikes.csv.gz").merge(
        trials := pd.read_csv(folder / "trials.csv"), on="trial"
    )
    spikes["start_ms"] = np.rint((spikes.time - spikes.onset) * 1e6) // 50_000 * 50
    counts = spikes.groupby(["unit", "choice", "start_ms"]).size()
    request = {"data": folder, "label": "choice", "start_ms": 0, "stop_ms": 400, "bin_ms": 50}
    table = spikelens.run(WINDOW | request).table.set_index(["unit", "choice", "start_ms"])
    seconds = 0.05 * trials.choice.value_counts()[table.index.get_level_values("choice")].to_numpy()
    assert len(table) == 14 * 2 * 8
    np.testing.assert_allclose(table.rate_hz, counts.reindex(table.index, fill_value=0) / seconds)


def test_a_planted_response_is_found_where_it_was_put():
    table = spikelens.run(WINDOW | {"data": planted_session(trials=600), "label": "stimulus"}).table
    driven = table.start_ms.between(100, 200) & (table.stimulus == "s" + (table.unit % 2).astype(str))
    np.testing.assert_allclose(table.rate_hz, np.where(driven, 40, 10), atol=4)


def test_without_a_label_all_trials_are_averaged():
    table = spikelens.run(WINDOW | {"data": planted_session()}).table
    assert list(table) == ["unit", "start_ms", "stop_ms", "rate_hz"]
    assert len(table) == 8 * 7


def test_sorting_noise_draws_no_sequence():
    result = spikelens.run(WINDOW | {"data": planted_session(units=300, effect_hz=0), "bin_ms": 20})
    peaks = result.arrays["heatmap"][0].argmax(axis=1)
    assert abs(np.corrcoef(peaks, np.arange(300))[0, 1]) < 0.2


def test_a_partly_observed_unit_has_the_rate_of_its_observed_trials():
    session = planted_session()
    early = {"onset": {"max": session.trials.onset[39]}}
    stop = seconds_to_ticks([session.trials.onset[39] + 1])
    partly = replace(session, observed_by_unit={2: Intervals(np.array([0]), stop)})
    result = spikelens.run(WINDOW | {"data": partly})
    expected = spikelens.run(WINDOW | {"data": session, "units": [2], "where": early}).table
    np.testing.assert_allclose(result.table.query("unit == 2").rate_hz, expected.rate_hz)
    assert any("1 unit" in note for note in result.notes)


def test_the_raster_holds_the_spikes_that_the_rates_count(recordings):
    for data, unit in (("auditory-tones", "A05"), ("neuropixels-contrast/cori-2016-12-17", 1068)):
        request = {"data": recordings / data, "units": [unit], "start_ms": 0, "stop_ms": 300}
        raster = spikelens.run({"analysis": "raster", **request})
        rates = spikelens.run({"analysis": "psth", "bin_ms": 100, **request}).table.rate_hz
        counts = np.bincount((raster.table.time_ms // 100).astype(int))
        np.testing.assert_allclose(counts, rates * 0.1 * raster.facts["trials"])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bin_ms": 5000}, "longer than the range"),
        ({"bin_ms": 1e-5}, "SPIKELENS_MAX_BINS"),
        ({"bins": 3}, "bin_ms"),
    ],
)
def test_bad_fields_are_refused(fields, cause):
    with pytest.raises(spikelens.InputError, match=cause):
        spikelens.run(WINDOW | {"data": planted_session()} | fields)


def test_a_study_has_each_sessions_units_side_by_side():
    sessions = [planted_session(30, 2, classes, seed=classes, name=f"day{classes}") for classes in (2, 3)]
    study, request = Study.of("days", sessions), WINDOW | {"label": "stimulus"}
    result = spikelens.run(request | {"data": study})
    parts = [spikelens.run(request | {"data": session}).table for session in sessions]
    named = [
        part.assign(unit=f"day{day}/" + part["unit"].astype(str))
        for day, part in zip((2, 3), parts, strict=True)
    ]
    pd.testing.assert_frame_equal(result.table, pd.concat(named, ignore_index=True))
    assert result.facts["trials_per_class"] == [25, 25, 10] and "pseudo-population" in result.notes[0]
    bare = Psth(data=study)
    assert unit_names(bare, Runner().context(bare)) == ["day2/0", "day2/1", "day3/0", "day3/1"]

    some = spikelens.run(request | {"data": study, "units": [1, "day3/0", "day3/7"]})
    assert set(some.table["unit"]) == {"day2/1", "day3/0", "day3/1"} and "day3/7" in some.notes[1]
    rasters = [
        spikelens.run({"analysis": "raster", "data": data, "units": [unit]}).table
        for data, unit in ((study, "day3/1"), (sessions[1], 1))
    ]
    pd.testing.assert_frame_equal(*rasters)
