"""The two ways by which data comes into the product's own folder."""

import hashlib
import io
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import writers

from spikelens import InputError
from spikelens.analysis.data import fetch
from spikelens.analysis.data.uploads import Draft, uploads_folder

MADE = writers.recording(trials=12)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A folder of raster files, served on loopback in place of the data set's source."""
    (folder := tmp_path / "source").mkdir()
    files = sorted(writers.raster_mat(MADE, folder).iterdir())
    lines = [f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in files]
    (tmp_path / "checksums").write_text("\n".join(lines))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv(fetch.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(
            fetch.DATASETS,
            "it-objects",
            replace(fetch.DATASETS["it-objects"], checksums=tmp_path / "checksums"),
        )
        yield folder
        server.shutdown()


def test_fetched_data_opens_with_its_credit(source, home, capsys):
    folder = fetch.fetch("it-objects")
    assert folder == home / "fetched" / "it-objects" and "100%" in capsys.readouterr().err
    assert np.array_equal(writers.counts_of(folder), MADE.counts(bin_ms=20))
    assert "Desimone" in writers.load(folder).meta["credit"]


def test_a_bad_download_is_not_kept_and_a_second_try_resumes(source, home):
    last = source / "2_raster_data.mat"
    whole = last.read_bytes()
    last.write_bytes(whole[:-1])
    with pytest.raises(InputError, match=r"2_raster_data\.mat.*checksum"):
        fetch.fetch("it-objects")
    last.unlink()
    with pytest.raises(InputError, match="404"):
        fetch.fetch("it-objects")
    assert not (home / "fetched" / "it-objects").exists()
    last.write_bytes(whole)
    (source / "0_raster_data.mat").unlink()
    assert len(writers.load(fetch.fetch("it-objects")).units) == 3


def test_the_shipped_checksums_are_those_of_the_recordings(recordings):
    listed = dict(line.split() for line in fetch.DATASETS["it-objects"].checksums.read_text().splitlines())
    files = (recordings / "it-objects").glob("*.mat")
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def draft_of(**contents):
    draft = Draft()
    for slot, text in contents.items():
        draft.receive(slot, "My File.CSV", io.BytesIO(text.encode()), len(text))
    return draft


def test_an_upload_is_hidden_until_accepted_and_replaces_nothing():
    stated = {"columns": {"time": "ms"}, "reading": {"spike_times": "ms"}}
    first, second = (draft_of(spikes=f"unit,ms\n{unit},1500\n", trials="onset\n1\n") for unit in "ab")
    assert not list(uploads_folder().glob("[!.]*"))
    folder = uploads_folder() / first.accept("day 1", stated)
    for name in ("day 1", "DAY 1", "served", "../day 2", ".hidden", ""):
        with pytest.raises(InputError, match="name"):
            second.accept(name, stated, ["served"])
    with pytest.raises(InputError, match="no column 'time'"):
        second.accept("day 2", {})
    assert list(uploads_folder().glob("[!.]*")) == [folder]
    session = writers.load(folder)
    assert session.units["unit"].tolist() == ["a"] and session.activity.ticks.tolist() == [1.5e9]


def test_uploads_that_are_refused_leave_nothing(monkeypatch):
    monkeypatch.setenv("SPIKELENS_MAX_UPLOAD_MB", "1")
    draft = Draft()
    for name, size, message in [
        ("a.csv", 2e6, "SPIKELENS_MAX_UPLOAD_MB"),
        ("a.csv", 9, "incomplete"),
        ("a.toml", 4, "ends in"),
        ("a.nwb", 4, "cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            draft.receive("spikes", name, io.BytesIO(b"unit"), size)
    assert not [path for path in uploads_folder().rglob("*") if path.is_file()]
    with pytest.raises(InputError, match="Reload"):
        Draft("../elsewhere").take_off("spikes.csv")


def test_an_uploaded_nwb_file_may_not_point_at_another(tmp_path):
    import h5py

    path = writers.nwb(MADE, tmp_path) / "recording.nwb"
    with h5py.File(path, "r+") as file:
        file["acquisition/raw"] = h5py.ExternalLink("other.nwb", "/acquisition/raw")
    with path.open("rb") as content, pytest.raises(InputError, match="acquisition/raw in another file"):
        Draft().receive("spikes", path.name, content, path.stat().st_size)
