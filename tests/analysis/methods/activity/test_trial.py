import numpy as np
import pandas as pd
import pytest
from synthetic import planted_session

import spikelens
from spikelens.dashboard.figures.activity import trial as figures


def run(data, **fields):
    return spikelens.run({"analysis": "trial", "data": data, **fields}, cache=False)


def test_the_raster_holds_the_spikes_and_events_of_the_file(recordings):
    folder = recordings / "premotor-decision"
    trial = pd.read_csv(folder / "trials.csv").iloc[4]
    spikes = pd.read_csv(folder / "spikes.csv.gz").query("trial == @trial.trial")
    times_ms = (1000 * (spikes["time"] - trial["onset"])).round(6)
    result = run(folder, number=5, start_ms=-200, stop_ms=600)
    expected = sorted(times_ms[(times_ms >= -200) & (times_ms < 600)])
    assert sorted(result.tables["spikes"]["time_ms"]) == pytest.approx(expected)
    assert result.table["spikes"].sum() == len(expected)
    assert result.facts["events_ms"]["response_time"] == pytest.approx(trial["reaction_ms"])


def test_a_short_trial_is_drawn_as_far_as_it_was_recorded(recordings):
    result = run(recordings / "premotor-decision", number=1, start_ms=-3000, stop_ms=3000, bin_ms=10)
    assert (result.table["start_ms"].min(), result.table["stop_ms"].max()) == (-1100, 1430)
    assert any("from -1100 to 1430 ms only" in note for note in result.notes)


def test_the_baseline_comes_from_all_chosen_trials():
    table = run(planted_session(trials=400), number=3, normalisation="baseline").table.query("rate_hz > 0")
    assert (table["rate_hz"] / table["normalised"]).to_numpy() == pytest.approx(10, rel=0.15)


def test_stepping_follows_the_filter():
    session = planted_session()
    numbers = np.flatnonzero(session.trials["stimulus"] == "s1") + 1
    result = run(session, where={"stimulus": ["s1"]}, number=numbers[1])
    assert [link.fields["number"] for _, link in figures.raster(result).links] == [numbers[0], numbers[2]]
    with pytest.raises(spikelens.InputError, match="not among"):
        run(session, where={"stimulus": ["s0"]}, number=numbers[1])


def test_binned_counts_are_drawn_as_counts(recordings):
    result = run(recordings / "neuropixels-contrast/cori-2016-12-17", units=range(250))
    counts = np.load(recordings / "neuropixels-contrast/cori-2016-12-17/counts.npz")["counts"][0, :250]
    assert (figures.raster(result).plot.traces[0]["z"] == counts).all()
    assert np.isfinite(figures.smoothed(result).plot.traces[0]["z"]).all()
