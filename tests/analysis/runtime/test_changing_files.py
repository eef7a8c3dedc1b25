"""Files that are replaced, or that grow, while Spikelens uses them."""

import shutil

import numpy as np
import pytest
import writers

import spikelens
from spikelens.analysis.data import study as loading
from spikelens.analysis.data.readers import folder as folder_reader
from spikelens.analysis.data.references import open_data
from spikelens.analysis.methods.activity.psth import Psth
from spikelens.analysis.runtime import cache
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.jobs import Jobs, job_key
from spikelens.analysis.runtime.run import Runner

EARLY, LATE = [10, 0], [0, 10]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path / "cache"))


def write(folder, rates):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "trials.csv").write_text("onset\n1\n2\n")
    tenths = rates.index(10)
    (folder / "spikes.csv").write_text(f"unit,time\na,1.{tenths}5\na,2.{tenths}5\n")
    return folder


def psth(data):
    return parse_request({"analysis": "psth", "data": data, "start_ms": 0, "stop_ms": 200, "bin_ms": 100})


def rates(data):
    return spikelens.run(psth(data)).table.rate_hz.tolist()


def before(monkeypatch, owner, name, *actions):
    """The next calls of a function each begin with one of the actions."""
    function, waiting = getattr(owner, name), list(actions)

    def interrupted(*arguments, **keywords):
        if waiting:
            waiting.pop(0)()
        return function(*arguments, **keywords)

    monkeypatch.setattr(owner, name, interrupted)


@pytest.mark.parametrize("moment", [(folder_reader, "with_side_files"), (Psth, "resolve"), (Psth, "compute")])
def test_a_replaced_file_leaves_nothing_under_the_other_versions_key(tmp_path, monkeypatch, moment):
    folder = write(tmp_path / "one" / "day", EARLY)

    def replace():
        write(folder, LATE)
        loading._loaded.clear()

    before(monkeypatch, *moment, replace)
    assert rates(folder) in (EARLY, LATE)
    assert rates(folder) == LATE
    assert rates(write(tmp_path / "copy" / "day", EARLY)) == rates(write(folder, EARLY)) == EARLY


def test_a_link_that_is_switched_back_shows_its_own_sessions(tmp_path, monkeypatch):
    """Here the files' stamps recur, and a study's key is made of them."""
    for day in ("day1", "day2"):
        write(tmp_path / "early" / day, EARLY), write(tmp_path / "late" / day, LATE)

    def point_at(target):
        (tmp_path / "study").unlink(missing_ok=True)
        (tmp_path / "study").symlink_to(tmp_path / target)

    point_at("early")
    request, jobs = psth(open_data(tmp_path / "study")), Jobs()
    before(monkeypatch, Psth, "compute", lambda: point_at("late"))
    for turn, expected in enumerate([LATE, EARLY]):
        job = jobs.start(f"tab{turn}", 1, request)
        job.wait(60)
        assert job.result.table.rate_hz.tolist() == 2 * expected
        while not jobs.idle:
            job.wait(0.01)
        point_at("early")


def test_a_file_that_never_rests_is_a_sentence(tmp_path, monkeypatch):
    folder = write(tmp_path / "day", EARLY)
    before(monkeypatch, folder_reader, "with_side_files", *[lambda: write(folder, LATE)] * 3)
    with pytest.raises(spikelens.InputError, match="day changed while it was in use"):
        rates(folder)
    assert rates(folder) == LATE


def test_a_listing_older_than_its_description_shares_no_key_with_a_new_one(tmp_path):
    for day in ("day1", "day2"):
        write(tmp_path / "study" / day, EARLY)
    old = open_data(tmp_path / "study")
    (tmp_path / "study" / "day1" / "session.toml").write_text('subject = "b"')
    rates(old)
    new = open_data(tmp_path / "study")
    assert not Runner().has_cached(psth(new))
    assert job_key(psth(new)) != job_key(psth(old))


@pytest.mark.parametrize("is_linked", [False, True])
def test_an_lfp_that_is_read_later_is_of_the_same_version(tmp_path, monkeypatch, is_linked):
    import h5py
    from pynwb.ecephys import ElectricalSeries

    from spikelens.analysis.methods.activity.lfp import EvokedLfp

    file = writers.nwb_file(writers.recording())
    group = file.create_electrode_group("shank", "", "V1", file.create_device("probe"))
    file.add_electrode(group=group, location="V1")
    electrodes = file.create_electrode_table_region([0], "")
    file.add_acquisition(
        ElectricalSeries(name="lfp", data=np.ones((6000, 1)), electrodes=electrodes, rate=100.0)
    )
    folder = tmp_path / "day"
    folder.mkdir()
    holder, dataset = writers.save_nwb(file, folder) / "recording.nwb", "acquisition/lfp/data"
    if is_linked:
        with h5py.File(holder, "r+") as main, h5py.File(holder := folder / "samples.h5", "w") as other:
            main.copy(dataset, other, dataset)
            del main[dataset]
            main[dataset] = h5py.ExternalLink("samples.h5", dataset)

    def rewrite():
        with h5py.File(holder, "r+") as opened:
            opened[dataset][:] = 2

    held, request = spikelens.from_file(folder), {"analysis": "lfp", "subtract_baseline": False}
    before(monkeypatch, EvokedLfp, "compute", rewrite)
    assert set(spikelens.run({**request, "data": folder}).table["mean"]) == {2}
    with pytest.raises(spikelens.InputError, match="changed while it was in use"):
        spikelens.run({**request, "data": held})


@pytest.mark.parametrize(
    ("writer", "read_too"),
    [
        (writers.tables, "lfp.npz"),
        (writers.phy, "cluster_group.tsv"),
        (writers.alf, "clusters.channels.npy"),
        (writers.nwb, "units.csv"),
        (writers.raster_csv, "9_raster_data.csv"),
    ],
)
def test_only_files_that_are_read_are_watched(tmp_path, writer, read_too):
    source = open_data(writer(writers.recording(), tmp_path))
    stamp = source.stamp()
    for name in ("phy.log", "temp_wh.dat", "camera.csv", "notes.txt"):
        (tmp_path / name).write_text("frame,time\n")
    assert source.stamp() == stamp
    (tmp_path / read_too).write_text("")
    assert source.stamp() != stamp


def test_a_deleted_cache_fills_again(tmp_path):
    request = psth(write(tmp_path / "day", EARLY))
    spikelens.run(request)
    shutil.rmtree(tmp_path / "cache")
    assert not Runner().has_cached(request)
    spikelens.run(request)
    cache._open.cache_clear()  # as another process would find it
    assert Runner().has_cached(request)
