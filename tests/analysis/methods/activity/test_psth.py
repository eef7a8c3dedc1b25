from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic import planted_session, session_from_rates
from writers import load

import spikelens
from spikelens.analysis.core.unit_pool import unit_names
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.study import Study
from spikelens.analysis.methods.activity.psth import Psth
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.figures.activity import psth as figures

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
        ({"bin_ms": 0.01, "label": "stimulus", "data": planted_session(4, 200)}, "Use longer bins"),
        ({"by": "colour"}, "cannot be grouped"),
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


def test_the_unit_that_the_page_opens_on_is_selective(recordings):
    folder = recordings / "neuropixels-contrast/cori-2016-12-18"
    result = spikelens.run({"analysis": "psth", "data": folder, "label": "contrast_left"})
    session = load(folder)
    counts = session.activity.counts[:, session.unit_ids == result.facts["most_selective"]]
    quarters = pd.DataFrame(counts.reshape(len(counts), 4, -1).sum(axis=2))
    by_class = [own for _, own in quarters.groupby(session.trials["contrast_left"])]
    assert stats.kruskal(*by_class).pvalue.min() < 1e-6
    assert stats.kruskal(*(own.sum(axis=1) for own in by_class)).pvalue < 1e-3
    assert result.findings["unit"].verdict == "supported"


def test_a_bursty_unit_is_not_taken_for_a_selective_one():
    rates, sides = np.full((100, 2, 1), 10.0), np.random.default_rng(0).permutation(100) % 2
    rates[np.flatnonzero(sides)[:2], 0] = 2000
    rates[sides == 1, 1] = 16
    session = session_from_rates(rates, [-200, 500], {"side": sides})
    result = spikelens.run(WINDOW | {"data": session, "label": "side"})
    assert result.facts["most_selective"] == 1
    assert result.finding.text == "Rates differ with side in at least 1 of 2 units"


def test_few_spikes_smooth_the_figures_but_not_the_table():
    def run(rate_hz, **fields):
        session = session_from_rates(np.full((100, 3, 1), rate_hz), [-200, 400], {})
        return spikelens.run({"analysis": "psth", "data": session, "stop_ms": 400, **fields})

    sparse, dense = run(1.0), run(100.0)
    assert sparse.request.bin_ms > dense.request.bin_ms and dense.facts["drawn_kernel"][0] == "none"
    pd.testing.assert_frame_equal(sparse.table, run(1.0, smoothing="none").table)
    assert sparse.arrays["drawn_hz"].std() < 0.6 * sparse.table["rate_hz"].std()
    assert "For display only" in sparse.methods() and "Smoothed" in figures.heatmaps(sparse).footnote


def test_rows_are_grouped_by_area():
    areas = np.resize(["V1", "CA1", "LGd"], 9)
    session = session_from_rates(np.full((20, 9, 1), 20.0), [-200, 500], {}, units={"area": areas})
    result = spikelens.run(WINDOW | {"data": session, "by": "area"})
    assert areas[result.facts["unit_order"]].tolist() == sorted(areas)
    assert figures.heatmaps(result).plot.layout["yaxis"]["ticktext"] == ["CA1", "LGd", "V1"]


def test_a_rate_has_its_standard_error_and_one_bin_is_a_point():
    session = planted_session()
    session = replace(session, trials=session.trials.assign(trial=501 + np.arange(len(session.trials))))
    request = {"analysis": "raster", "data": session, "units": [0], "start_ms": 0, "stop_ms": 250}
    result = spikelens.run(request | {"bin_ms": 200})
    counts = result.table.query("time_ms < 200")["trial"].value_counts()
    rates_hz = counts.reindex(session.trials["trial"], fill_value=0) / 0.2
    (point,) = figures.unit_rates(result).plot.traces
    assert point["mode"] == "markers"
    assert (*point["y"], *point["error_y"]["array"]) == pytest.approx((rates_hz.mean(), rates_hz.sem()))
    assert "to 250 ms is not used" in result.notes[0]
    population = spikelens.run(request | {"analysis": "population", "bin_ms": 200, "label": "stimulus"})
    errors = rates_hz.groupby(session.trials["stimulus"].to_numpy()).sem()
    assert population.table["error_hz"].tolist() == pytest.approx(errors.tolist())


def test_reaction_times_keep_the_trials_that_lack_the_aligning_event():
    session = planted_session()
    times_ms = 300.0 + np.arange(len(session.trials))
    cue = (session.trials["onset"] + 0.1).where(times_ms < 320)
    session = replace(session, trials=session.trials.assign(reaction_ms=times_ms, cue_time=cue))
    plain, aligned = (
        spikelens.run({"analysis": "behaviour", "data": session, "align": event})
        for event in ("onset", "cue_time")
    )
    pd.testing.assert_frame_equal(plain.table, aligned.table)
