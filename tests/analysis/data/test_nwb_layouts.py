"""NWB files as pynwb writes them for tetrodes and probes, and with parts that are damaged."""

import h5py
import numpy as np
import pytest
import writers
from pynwb.ecephys import ElectricalSeries
from writers import counts_of, load, recording

pytestmark = pytest.mark.filterwarnings("ignore:Column 'electrodes' is predefined")
MADE = recording(trials=6)
COUNTS = MADE.counts(bin_ms=20)


def two_probes():
    """Rows 0 to 2 lie in V1, 3 to 5 in LP, and 6 and 7 on a second probe that alone knows its place."""
    file = writers.nwb_file(MADE)
    first = file.create_electrode_group("A", "", "unknown", file.create_device("left"))
    second = file.create_electrode_group("B", "", "CA1", file.create_device("right"))
    for row, area in enumerate(["V1"] * 3 + ["LP"] * 3 + ["unknown"] * 2):
        file.add_electrode(id=100 + row, group=first if row < 6 else second, location=area)
    return file


def add_electrodes(file, rows):
    ends = np.cumsum(list(map(len, rows))).tolist()
    flat = [row for own in rows for row in own]
    file.units.add_column("electrodes", "", data=flat, index=ends, table=file.electrodes)


def add_lfp(file, name="lfp", rows=(0, 6), data=None):
    electrodes = file.create_electrode_table_region(list(rows), "")
    data = np.ones((1500, len(rows))) if data is None else data
    file.add_acquisition(ElectricalSeries(name=name, data=data, electrodes=electrodes, rate=100.0))


def test_the_commonest_area_of_a_units_electrodes_and_else_its_groups(tmp_path):
    add_electrodes(file := two_probes(), [[2, 3, 4], [], [6, 7]])
    session = load(writers.save_nwb(file, tmp_path))
    places = session.units[["area", "probe", "channel"]].astype(object).fillna("-").to_numpy().tolist()
    assert places == [["LP", "A", 102], ["-", "-", "-"], ["CA1", "B", 106]]
    assert any("1 unit on electrodes in several areas" in note for note in session.notes)


@pytest.mark.parametrize("peak", ["max_electrode", "peak_channel_id", "waveform_mean"])
def test_units_that_list_a_whole_probe_lie_at_their_peak(tmp_path, peak):
    add_electrodes(file := two_probes(), [range(8)] * 3)
    rows = np.array([4, 0, 7])
    waveforms = np.eye(8)[rows][:, None] * np.array([0, -1, 1])[:, None]
    data = {"max_electrode": rows, "peak_channel_id": 100 + rows, "waveform_mean": waveforms}[peak]
    file.units.add_column(peak, "", data=data, table=file.electrodes if peak == "max_electrode" else False)
    units = load(writers.save_nwb(file, tmp_path)).units
    assert units["area"].tolist() == ["LP", "V1", "CA1"] and units["channel"].tolist() == [104, 100, 107]


def test_an_invalid_stretch_strikes_the_units_and_lfp_of_its_probe(tmp_path):
    add_electrodes(file := two_probes(), [[0], [3], [6]])
    add_lfp(file)
    file.add_invalid_time_interval(0.0, MADE.onsets[1] + 0.1, tags=["right"])
    file.add_invalid_time_interval(MADE.onsets[5] - 0.1, np.nan, tags=["all_probes"])
    session = load(writers.save_nwb(file, tmp_path))
    onsets = session.anchors("onset", np.arange(6))
    observed = session.was_observed(np.arange(6), np.arange(3), onsets, onsets + 1)
    assert observed.sum(axis=0).tolist() == [5, 5, 3]
    assert np.isnan(session.lfp.data[:]).sum(axis=0).tolist() == [0, np.ceil(100 * MADE.onsets[1] + 10)]


@pytest.mark.parametrize("fault", ["no electrodes", "lost link", "no rate", "transposed"])
def test_spikes_open_beside_a_damaged_series(tmp_path, fault):
    add_lfp(file := two_probes())
    with h5py.File(writers.save_nwb(file, tmp_path) / "recording.nwb", "r+") as stored:
        series = stored["acquisition/lfp"]
        if fault == "no rate":
            series["starting_time"].attrs["rate"] = np.nan
        elif fault == "no electrodes":
            del series["electrodes"]
        else:
            del series["data"]
            series["data"] = (
                np.ones((2, 1500)) if fault == "transposed" else h5py.ExternalLink("gone.nwb", "data")
            )
    session = load(tmp_path)
    assert session.lfp is None and np.array_equal(counts_of(session), COUNTS)
    assert any("lfp" in note.lower() for note in session.notes)


def test_spikes_open_beside_a_damaged_lfp_file(tmp_path):
    (writers.tables(MADE, tmp_path) / "lfp.npz").write_bytes(b"PK")
    assert np.array_equal(counts_of(tmp_path), COUNTS)
    assert load(tmp_path).notes[0].startswith("Left out the LFP")


def test_a_stimulus_table_gives_each_of_its_columns(tmp_path):
    from hdmf.common import DynamicTable

    file = writers.nwb_file(MADE)
    images = DynamicTable(name="images", description="", id=[7, 9])
    images.add_column("size", "", data=[2.0, 4.0])
    images.add_column("kind", "", data=["face", "house"])
    file.create_processing_module("stimuli", "").add(images)
    file.trials.add_column("image", "", data=[1, 0, 0, 1, 1, 0], table=images)
    file.trials.add_column("reward", "", data=[3.0, 5.0], index=[0, 1, 1, 1, 2, 2])
    trials = load(writers.save_nwb(file, tmp_path)).trials.fillna(0)
    assert trials[["image", "image_size", "reward"]][:2].to_numpy().tolist() == [
        ["house", 4, 0],
        ["face", 2, 3],
    ]
