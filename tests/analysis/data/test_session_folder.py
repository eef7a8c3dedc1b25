"""The session folder, studies of mixed formats, and sessions made in Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
import writers
from writers import counts_of, load, recording

import spikelens
from spikelens import InputError
from spikelens.analysis import settings
from spikelens.analysis.data import memory
from spikelens.analysis.data.clock import Intervals
from spikelens.analysis.data.readers import open_all, open_path

MADE = recording(trials=12)


def edit(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def written(write, folder):
    folder.mkdir(parents=True)
    return write(MADE, folder)


def test_columns_and_time_units_can_be_stated(tmp_path):
    units, samples = MADE.flat()
    pd.DataFrame({"Cluster": units, "t": samples}).to_csv(tmp_path / "spikes.csv", index=False)
    MADE.labels.assign(go=MADE.onsets * 1000).to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "session.toml").write_text(
        'date = 2024-05-06\n[columns]\nunit = "cluster"\ntime = "t"\nonset = "go"\nresponse = "side"\n'
        '[reading]\nspike_times = "samples"\nsample_rate = 30000\ntrial_times = "ms"\n'
    )
    assert np.array_equal(counts_of(tmp_path), MADE.counts(bin_ms=20))
    session = load(tmp_path)
    assert (session.meta["date"], session.labels, session.role("response")) == (
        "2024-05-06",
        ["side"],
        "side",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject = rat", "session.toml cannot be read"),
        ('ordered = "no"', "ordered cannot be 'no'"),
        ('[reading]\nspike_time = "ms"', "Did you mean 'spike_times'"),
        ('[reading]\nspike_times = "samples"', "sample_rate ="),
        ('spike_times = "ms"', r"under a line \[reading\]"),
    ],
)
def test_a_bad_description_gets_a_sentence(tmp_path, text, message):
    (writers.tables(MADE, tmp_path) / "session.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_each_table_can_have_names_of_its_own(tmp_path):
    writers.trial_clocks(MADE, tmp_path)
    edit(tmp_path / "trials.csv", lambda table: table.rename(columns={"trial": "id"}))
    edit(tmp_path / "units.csv", lambda table: table.rename(columns={"unit": "id"}))
    (tmp_path / "session.toml").write_text('[columns.trials]\ntrial = "id"\n[columns.units]\nunit = "id"')
    assert np.array_equal(counts_of(tmp_path), MADE.counts(bin_ms=20))
    edit(writers.tables(MADE, tmp_path) / "spikes.csv", lambda table: table.assign(trial=0))
    (tmp_path / "session.toml").write_text('[columns.spikes]\ntrial = ""')
    assert np.array_equal(counts_of(tmp_path), MADE.counts(bin_ms=20))


def test_trials_in_ms_beside_spikes_in_seconds_are_refused(tmp_path):
    edit(writers.tables(MADE, tmp_path) / "trials.csv", lambda table: table[["onset"]] * 1000)
    with pytest.raises(InputError, match="trial_times"):
        load(tmp_path)


def test_ids_that_one_table_lacks_are_listed(tmp_path):
    (writers.tables(MADE, tmp_path) / "units.csv").write_text("unit,area\n0,V1\n9,V2\n")
    session = load(tmp_path)
    assert session.units["unit"].tolist() == [0, 9, 1, 2]
    assert session.notes[0].endswith("1, 2.") and session.notes[1] == "Kept 1 unit with no spikes: 9."
    (tmp_path / "units.csv").write_text("unit\na\nb\n")
    with pytest.raises(InputError, match="a, b, but the spikes are of 0, 1, 2"):
        load(tmp_path)


def test_trial_ids_that_do_not_match(tmp_path):
    trials = writers.trial_clocks(MADE, tmp_path) / "trials.csv"
    edit(trials, lambda table: table.assign(trial=table["trial"] + 1))
    with pytest.raises(InputError, match="names the trials 0, which"):
        load(tmp_path)
    edit(trials, lambda table: table.assign(trial=table["trial"] - 1).drop([3, 4]))
    assert load(tmp_path).notes[0].endswith("lacks: 3, 4.")
    assert np.array_equal(counts_of(tmp_path), np.delete(MADE.counts(bin_ms=20), [3, 4], axis=0))


def test_on_trial_clocks_rows_move_whole_and_bounds_are_what_was_observed(tmp_path):
    writers.trial_clocks(MADE, tmp_path)
    edit(tmp_path / "spikes.csv", lambda table: table.sample(frac=1, random_state=0))
    edit(tmp_path / "trials.csv", lambda table: table[::-1].assign(stop_time=[1.0] + [1.5] * 11))
    assert np.array_equal(counts_of(tmp_path), MADE.counts(bin_ms=20)[-2::-1])


def test_a_unit_observed_for_part_of_the_session_has_the_rate_of_that_part(tmp_path):
    made = recording(trials=12)
    middle = made.onsets[5] + 1.1
    made.trains[1] = made.trains[1][made.trains[1] < middle * made.rate]
    spans = [np.array([[0.0, 100]]), np.array([[0.0, middle]]), np.array([[0.0, 100]])]
    for name in ("tables", "nwb"):
        (tmp_path / name).mkdir()
    (writers.tables(made, tmp_path / "tables") / "observed.csv").write_text(
        f"start,stop,unit\n0,{middle},1\n"
    )
    writers.save_nwb(writers.nwb_file(made, observed=spans), tmp_path / "nwb")
    counts = made.counts(0, 1000, 1000)[..., 0]
    for name in ("tables", "nwb"):
        request = {
            "analysis": "psth",
            "data": tmp_path / name,
            "start_ms": 0,
            "stop_ms": 1000,
            "bin_ms": 1000,
        }
        rates = spikelens.run(request).table.sort_values("unit")["rate_hz"]
        assert rates.tolist() == pytest.approx(
            [counts[:, 0].mean(), counts[:6, 1].mean(), counts[:, 2].mean()]
        )


def test_counts_that_are_nan_were_not_observed():
    counts = np.ones((4, 2, 2))
    counts[0, 1, 1] = np.nan
    session = memory.from_counts({"side": list("abab")}, counts, [0, 0.1, 0.2])
    table = spikelens.run({"analysis": "psth", "data": session, "bin_ms": 100}).table
    assert table["rate_hz"].tolist() == pytest.approx([10] * 4)


@pytest.mark.parametrize(
    ("counts", "edges", "message"),
    [
        (np.ones((3, 1, 2)), [0, 1, 2], "shape"),
        (np.ones((2, 1, 2)), [0, 1], "one more edge"),
        (np.ones((2, 1, 2)), [0, 2, 1], "must rise"),
        (np.full((2, 1, 2), 0.5), [0, 1, 2], "not rates"),
        (np.full((2, 1, 2), -1), [0, 1, 2], "-1"),
    ],
)
def test_bad_counts_are_refused(counts, edges, message):
    with pytest.raises(InputError, match=message):
        memory.from_counts({"onset": [0, 0]}, counts, edges)


def test_lfp_cut_into_trials_moves_with_its_rows(tmp_path):
    (tmp_path / "trials.csv").write_text("onset,side\n30,c\n10,a\n20,b\n")
    np.savez(
        tmp_path / "lfp.npz",
        data=np.array([3.0, 1, 2])[:, None, None] * np.ones((2, 50)),
        rate=100,
        start=-0.1,
    )
    session = load(tmp_path)
    assert session.trials["side"].tolist() == ["a", "b", "c"] and session.lfp.data[:, 0, 0].tolist() == [
        1,
        2,
        3,
    ]


def test_single_precision_times_keep_their_bins():
    session = memory.from_spikes({"onset": [0.0]}, [np.arange(1, 50, dtype=np.float32) / np.float32(50)])
    assert counts_of(session, 0, 1000)[0, 0].tolist() == [0] + [1] * 49


def test_a_neo_block_has_a_clock_for_each_segment():
    import neo

    block = neo.Block()
    for times_ms in ([10, 30], [25]):
        block.segments.append(neo.Segment())
        block.segments[-1].spiketrains.append(neo.SpikeTrain(times_ms, 40, "ms", name="a", area="V1"))
    session = memory.from_neo({"onset": [0, 0]}, block)
    assert session.units.to_dict("list") == {"unit": ["a"], "area": ["V1"]}
    assert counts_of(session, 0, 40).tolist() == [[[1, 1]], [[0, 1]]]


def test_pynapple_metadata_become_columns():
    import pynapple as nap

    trains = {4: nap.Ts(np.array([1.1, 2.1])), 2: nap.Ts(np.array([1.3, 2.3]))}
    group = nap.TsGroup(trains, nap.IntervalSet(0, 2.2))
    group.set_info(area=["V1", "MT"])
    session = memory.from_pynapple(nap.IntervalSet([1, 2], [1.5, 2.5], metadata={"side": ["a", "b"]}), group)
    assert session.units.to_dict("list") == {"unit": [2, 4], "area": ["V1", "MT"]} and session.labels == [
        "side"
    ]
    assert counts_of(session, 0, 400, 200).tolist() == [[[0, 1], [1, 0]]]


def test_a_study_of_mixed_formats_lists_lazily_and_outlives_a_broken_session(tmp_path):
    study = tmp_path / "study"
    for name, write in {
        "day10": writers.nwb,
        "day2": writers.phy,
        "rat/a": writers.alf,
        "rat/b": writers.tables,
    }.items():
        written(write, study / name)
    (written(writers.binned, study / "day3") / "session.toml").write_text("= broken")
    (study / "day4.nwb").write_text("not HDF5")
    (study / "figures").mkdir()
    before = sorted(study.rglob("*"))
    assert [one.name for one in open_all(study)] == ["study", "rat"]
    source = pickle.loads(pickle.dumps(open_path(study).sources[3]))
    assert (source.name, source.meta["date"], len(source.load().units)) == ("study/day10", "2024-05-06", 3)
    result = spikelens.run({"analysis": "overview", "data": study})
    assert result.table["session"].tolist() == ["day4", "day2", "day3", "day10", "rat/a", "rat/b"]
    assert result.facts["unreadable"] == ["day4", "day3"] and "figures" in result.notes[0]
    assert sorted(study.rglob("*")) == before


def test_added_edited_and_removed_files_are_noticed(tmp_path):
    source = open_path(writers.tables(MADE, tmp_path))
    assert source.load() is source.load()
    (tmp_path / "observed.csv").write_text("start,stop\n0,5\n")
    assert source.load().observed.stops.tolist() == [5e9]
    (tmp_path / "observed.csv").write_text("start,stop\n0,6\n")
    assert source.load().observed.stops.tolist() == [6e9]
    (tmp_path / "observed.csv").unlink()
    assert source.load().observed.stops == Intervals.always().stops


def test_nothing_is_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    pickled = np.array([Marker()], object)
    np.savez(written(writers.binned, tmp_path / "a") / "counts.npz", counts=pickled, edges=[0, 1])
    np.save(written(writers.phy, tmp_path / "b") / "spike_clusters.npy", pickled)
    np.save(written(writers.alf, tmp_path / "c") / "trials.intervals.npy", pickled)
    for source in open_path(tmp_path).sources:
        with pytest.raises(InputError, match="cannot be read"):
            source.load()
    np.save(written(writers.alf, tmp_path / "d") / "trials.side.npy", pickled)
    assert "Left out trials.side.npy" in " ".join(load(tmp_path / "d").notes)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("name", ["parquet", "binned", "nwb", "phy", "alf", "raster_mat", "raster_mat73"])
def test_every_reader_keeps_to_the_limit(name, tmp_path, monkeypatch):
    writers.EVERY[name](MADE, tmp_path)
    monkeypatch.setenv("SPIKELENS_MAX_DECOMPRESSED_MB", "0.003")
    with pytest.raises(InputError, match="SPIKELENS_MAX_DECOMPRESSED_MB"):
        open_path(tmp_path / "0_raster_data.mat" if "raster" in name else tmp_path).load()


def test_the_example_session_decodes():
    result = spikelens.run({"analysis": "timecourse", "data": settings.SHIPPED / "data" / "example-session"})
    assert result.simulated and result.table["score"].max() > 0.9
