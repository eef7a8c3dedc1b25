"""What is particular to NWB, Phy, ALF and raster files, and samples that other tools wrote."""

import re

import numpy as np
import pandas as pd
import pytest
import writers
from writers import counts_of, load, recording, scores_of

import spikelens
from spikelens import InputError
from spikelens.analysis.data.readers import open_path

MADE = recording(trials=12)
COUNTS = MADE.counts(bin_ms=20)


def test_nwb_trials_in_invalid_times_are_left_out_and_counted(tmp_path):
    file = writers.nwb_file(MADE)
    file.add_invalid_time_interval(MADE.onsets[2] - 0.1, MADE.onsets[3] + 0.1)
    writers.save_nwb(file, tmp_path)
    assert np.array_equal(counts_of(tmp_path), np.delete(COUNTS, [2, 3], axis=0))
    assert any(note.startswith("Left out 2 trials") for note in scores_of(tmp_path).notes)
    assert any("2 trials" in note for note in spikelens.run({"analysis": "overview", "data": tmp_path}).notes)


def test_nwb_interval_tables_are_listed_and_can_be_picked_from_another_folder(tmp_path):
    for name in ("archive", "mine"):
        (tmp_path / name).mkdir()
    (
        writers.save_nwb(writers.nwb_file(MADE, ["flashes", "gratings"]), tmp_path / "archive")
        / "session.toml"
    ).unlink()
    with pytest.raises(InputError, match=r"flashes \(12 rows\), gratings \(12 rows\).*intervals ="):
        load(tmp_path / "archive" / "recording.nwb")
    (tmp_path / "mine" / "session.toml").write_text(
        '[reading]\npath = "../archive/recording.nwb"\nintervals = "gratings"'
    )
    session = load(tmp_path / "mine")
    assert session.name == "mine" and session.trials["onset"].equals(session.trials["start_time"])
    assert np.array_equal(counts_of(session, 0, 1200), COUNTS)


@pytest.mark.parametrize(
    "timing", [{"starting_time": 2.0, "rate": 250.0}, {"timestamps": 2 + np.arange(40) / 250}]
)
def test_nwb_under_processing_with_lfp_in_volts(tmp_path, timing):
    from pynwb.ecephys import LFP
    from pynwb.misc import Units

    file = writers.nwb_file(MADE)
    del file.fields["units"]
    group = file.create_electrode_group("shank", "", "cortex", file.create_device("probe"))
    for area in ("V1", "MT"):
        file.add_electrode(group=group, location=area)
    module = file.create_processing_module("ecephys", "")
    module.add(Units(name="sorted", electrode_table=file.electrodes))
    module["sorted"].add_unit(id=7, spike_times=MADE.onsets + 0.1, electrodes=[1], waveform_mean=np.ones(9))
    module.add(LFP())
    stored = np.arange(80, dtype=np.int16).reshape(40, 2)
    scale = {"conversion": 1e-6, "channel_conversion": [1.0, 2.0], "offset": 0.5}
    electrodes = file.create_electrode_table_region([0, 1], "")
    module["LFP"].create_electrical_series(name="lfp", data=stored, electrodes=electrodes, **scale, **timing)
    session = load(writers.save_nwb(file, tmp_path))
    assert session.units.to_dict("list") == {"unit": [7], "area": ["MT"], "channel": [1]}
    assert (session.lfp.rate_hz, session.lfp.start_s, session.lfp.sample_count) == (250, 2, 40)
    assert not isinstance(session.lfp.data, np.ndarray)
    assert session.lfp.data[5:9] == pytest.approx(stored[5:9] * [1e-6, 2e-6] + 0.5, abs=1e-12)


def test_nwb_index_that_does_not_fit_its_spikes(tmp_path):
    import h5py

    with h5py.File(writers.nwb(MADE, tmp_path) / "recording.nwb", "r+") as file:
        file["units/spike_times_index"][-1] -= 5
    with pytest.raises(InputError, match="spike_times_index does not fit"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (writers.phy, "spike_clusters.npy"),
        (writers.phy, "spike_templates.npy"),
        (writers.alf, "spikes.clusters.npy"),
        (writers.alf, "spikes.amps.npy"),
        (writers.alf, "trials.side.npy"),
    ],
)
def test_arrays_that_differ_in_length_are_refused(write, name, tmp_path):
    np.save(write(MADE, tmp_path) / name, np.zeros(7, int))
    with pytest.raises(InputError, match=f"differ in length.*{name} has 7"):
        load(tmp_path)


def test_phy_ids_come_from_the_spikes_and_labels_by_header(tmp_path):
    made = recording(trials=12, units=4)
    made.trains = dict(zip([3, 17, 40, 412], made.trains.values(), strict=True))
    writers.phy(made, tmp_path)
    (tmp_path / "cluster_group.tsv").write_text("group\tcluster_id\nnoise\t17\n\t40\ngood\t3\ngood\t5\n")
    (tmp_path / "cluster_info.tsv").write_text("id\tch\tgroup\n3\t12\tmua\n412\t\t\n")
    (tmp_path / "cluster_KSLabel.tsv").write_text("cluster_id\tKSLabel\n17\tgood\n40\tmua\n")
    session = load(tmp_path)
    table = session.units[["unit", "quality", "channel"]].astype(object).fillna("-")
    assert table.to_numpy().tolist() == [[3, "good", 12], [40, "unsorted", "-"], [412, "unsorted", "-"]]
    assert session.notes == ("Left out 1 cluster labelled noise: 17.",)
    assert np.array_equal(counts_of(session), made.counts(bin_ms=20)[:, [0, 2, 3]])


def test_phy_sample_rate_is_used_as_it_is_and_never_assumed_or_run(tmp_path):
    made = recording(trials=12, rate=30_000.271)
    writers.phy(made, tmp_path)
    (tmp_path / "spike_clusters.npy").rename(tmp_path / "spike_templates.npy")
    assert load(tmp_path).activity.train(0) / 1e9 == pytest.approx(made.trains[0] / 30_000.271, abs=1e-9)
    (tmp_path / "params.py").write_text(f"sample_rate = open({str(tmp_path / 'ran')!r}, 'w') and 30000\n")
    with pytest.raises(InputError, match="sample_rate ="):
        load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("labels", ["cluster_group.tsv", "cluster_groups.csv"])
def test_noise_stays_out_though_a_units_table_lists_it(tmp_path, labels):
    (writers.phy(MADE, tmp_path) / labels).write_text("cluster_id\tgroup\n1\tnoise\n")
    (tmp_path / "units.csv").write_text("Unit,area\n0,V1\n1,V2\n2,MT\n")
    assert load(tmp_path).units.to_dict("list") == {"unit": [0, 2], "area": ["V1", "MT"]}
    assert np.array_equal(counts_of(tmp_path), COUNTS[:, [0, 2]])


def test_samples_that_wrapped_in_32_bits_are_refused(tmp_path):
    writers.phy(recording(trials=12, first_sample=2**31 - 300_000), tmp_path, dtype=np.int32)
    with pytest.raises(InputError, match="wrapped around"):
        load(tmp_path)


def test_nwb_keeps_its_ids_beside_a_column_of_unit_letters(tmp_path):
    made = recording(trials=12)
    made.trains = dict(zip([5, 9, 11], made.trains.values(), strict=True))
    file = writers.nwb_file(made)
    file.units.add_column("unit", "", data=["a", "b", "a"])
    units = load(writers.save_nwb(file, tmp_path)).units
    assert units.to_dict("list") == {"unit": [5, 9, 11], "site_unit": ["a", "b", "a"]}


def test_a_pickled_attribute_of_clusters_is_left_out(tmp_path):
    np.save(writers.alf(MADE, tmp_path) / "clusters.acronym.npy", np.array(["V1"] * 3, object))
    assert re.match(r"Left out clusters\.acronym\.npy.*Object arrays", load(tmp_path).notes[0])
    assert np.array_equal(counts_of(tmp_path), COUNTS)


def test_sites_said_to_be_simultaneous_must_share_their_labels(tmp_path):
    path = writers.raster_csv(MADE, tmp_path) / "1_raster_data.csv"
    pd.read_csv(path)[::-1].to_csv(path, index=False)
    (tmp_path / "session.toml").write_text("[reading]\nsimultaneous = true")
    with pytest.raises(InputError, match="differ in their labels"):
        load(tmp_path)


def test_trials_beside_the_sorters_folder(tmp_path):
    (tmp_path / "kilosort4").mkdir()
    (writers.phy(MADE, tmp_path / "kilosort4") / "trials.csv").rename(tmp_path / "trials.csv")
    assert np.array_equal(counts_of(tmp_path), COUNTS)


def test_alf_as_the_ibl_lays_it_out(tmp_path):
    units, samples = MADE.flat()
    sortings = {"probe00/pykilosort": 9, "probe00/pykilosort/#2024-05-06#": 0, "probe01": 0}
    for place, late_s in sortings.items():
        (folder := tmp_path / "alf" / place).mkdir(parents=True)
        np.save(folder / "spikes.times.npy", samples / MADE.rate + late_s)
        np.save(folder / "spikes.times_ephysClock.npy", samples * 1.0)
        np.save(folder / "spikes.clusters.0f1e-2d3c.npy", units)
    pd.DataFrame({"label": [1.0, 0.33, 1.0]}).to_parquet(tmp_path / "alf/probe01/clusters.metrics.pqt")
    times = {"intervals_0": -1, "intervals_1": 1, "stimOn_times": 0, "feedback_times": 0.5}
    trials = MADE.labels.assign(**{name: MADE.onsets + delay for name, delay in times.items()})
    trials.to_parquet(tmp_path / "alf" / "_ibl_trials.table.pqt")
    session = load(tmp_path)
    assert session.units["unit"].tolist() == [
        f"probe0{probe}-{unit}" for probe in (0, 1) for unit in range(3)
    ]
    assert session.labels == ["side"] and session.units["label"].tolist()[3:] == [1, 0.33, 1]
    assert session.event_seconds("feedback_times") == pytest.approx(MADE.onsets + 0.5)
    assert np.array_equal(counts_of(session), np.tile(COUNTS, (1, 2, 1)))


def test_raster_sites_are_one_session_only_if_the_files_show_it(tmp_path):
    made = recording(trials=12)
    made.trials = made.trials.sort_values("side")
    for path in writers.raster_csv(made, tmp_path).iterdir():
        pd.read_csv(path).drop(columns="site_info.session_ID").to_csv(path, index=False)
    assert [source.short_name for source in open_path(tmp_path).sources] == ["0", "1", "2"]
    (tmp_path / "session.toml").write_text("[reading]\nsimultaneous = true")
    assert len(load(tmp_path).units) == 3


@pytest.mark.parametrize(
    ("sample", "lacks"),
    [
        ("kilosort", "params.py.*sample_rate.*no trials"),
        ("phy", "params.py.*sample_rate.*no trials"),
        ("alf-no-spikes", "no spikes.times.npy"),
        ("nwb-2.0/test_Units.nwb", "no interval table"),
        ("nwb-2.0/test_TimeIntervals.nwb", "no Units table"),
        ("nwb-units-only", "no trials"),
    ],
)
def test_samples_name_what_they_lack(formats, sample, lacks):
    with pytest.raises(InputError, match=lacks):
        load(formats / sample)


@pytest.mark.parametrize(
    ("sample", "rate", "units", "spikes"),
    [
        ("kilosort", 30_000, 15, 94_565),
        ("phy", 25_000, 62, 314),
        ("nwb-units-only", 1, 3, 21_354),
        ("nwb-2.0/test_Units.nwb", 1, 2, 6),
    ],
)
def test_samples_open_once_that_is_given(formats, tmp_path, sample, rate, units, spikes):
    (tmp_path / "session.toml").write_text(f"[reading]\npath = '{formats / sample}'\nsample_rate = {rate}")
    (tmp_path / "trials.csv").write_text("onset\n0.1\n0.3\n")
    session = load(tmp_path)
    assert (len(session.units), len(session.activity.ticks)) == (units, spikes)


def test_the_alf_sample_has_the_trials_of_the_converted_recording(formats, recordings, tmp_path):
    for path in (formats / "alf-no-spikes").iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    np.save(tmp_path / "spikes.times.npy", np.arange(80.0, 1400))
    np.save(tmp_path / "spikes.clusters.npy", np.arange(1320) % 1146)
    read, converted = load(tmp_path), load(recordings / "neuropixels-contrast" / "cori-2016-12-17")
    assert len(read.units) == 1146
    assert read.trials["onset"].to_numpy() == pytest.approx(converted.trials["onset"], abs=1e-4)
    assert read.trials["visualStim_contrastLeft"].equals(converted.trials["contrast_left"])


def test_the_raster_csv_sample_equals_its_mat_file(formats, recordings):
    text, mat = (
        load(formats / "raster-csv"),
        load(recordings / "it-objects" / "bp1001spk_01A_raster_data.mat"),
    )
    assert np.array_equal(counts_of(text, -500, 500, 1), counts_of(mat, -500, 500, 1))
    pd.testing.assert_frame_equal(text.trials, mat.trials, check_like=True)
    pd.testing.assert_frame_equal(text.units, mat.units)
