import logging
import os
import pickle
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest
from synthetic import planted_session

import spikelens
from spikelens.analysis.methods.activity.psth import Psth
from spikelens.analysis.runtime import cache, keys


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "results"


@pytest.fixture
def computed(monkeypatch):
    """The requests that were really computed."""
    calls, compute = [], Psth.compute

    def counting(request, context):
        calls.append(request)
        time.sleep(0.05)
        return compute(request, context)

    monkeypatch.setattr(Psth, "compute", counting)
    return calls


@pytest.fixture
def files(tmp_path):
    session = tmp_path / "session"
    session.mkdir()
    (session / "trials.csv").write_text("onset\n1\n2\n")
    (session / "spikes.csv").write_text("unit,time\na,1.05\na,2.05\n")
    return {"analysis": "psth", "data": str(session), "start_ms": 0, "stop_ms": 200, "bin_ms": 100}


def psth(**fields):
    return spikelens.run({"analysis": "psth", "data": planted_session(), "label": "stimulus", **fields})


def test_a_cached_result_equals_the_computed_one(computed):
    first, second = psth(), psth()
    assert len(computed) == 1
    pd.testing.assert_frame_equal(first.table, second.table)
    assert (first.notes, first.facts) == (second.notes, second.facts)
    assert first.request.parameters() == second.request.parameters()


def test_spelled_out_defaults_and_display_fields_share_an_entry(computed):
    result = psth(bin_ms=psth().request.bin_ms, unit=3)
    assert len(computed) == 1
    assert result.request.unit == 3


def test_other_fields_other_code_and_cache_false_recompute(computed, monkeypatch, files):
    psth(), psth(bin_ms=7)
    monkeypatch.setattr(keys, "code_version", lambda: "an upgrade")
    psth()
    spikelens.run(files), spikelens.run(files, cache=False)
    assert len(computed) == 5


def test_changing_a_returned_table_changes_no_later_one():
    first = psth()
    first.table["rate_hz"] = -1
    assert (psth().table.rate_hz >= 0).all()


@pytest.mark.skipif(os.name == "nt", reason="Windows reports no time of last change apart from the date")
def test_an_edit_that_keeps_size_and_date_is_noticed(files, tmp_path):
    assert spikelens.run(files).table.rate_hz.tolist() == [10, 0]
    spikes = tmp_path / "session" / "spikes.csv"
    before = spikes.stat()
    spikes.write_text("unit,time\na,1.15\na,2.05\n")
    os.utime(spikes, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert spikelens.run(files).table.rate_hz.tolist() == [5, 5]


def test_it_survives_a_restart_and_loads_no_session(files):
    spikelens.run(files)
    script = (
        "import spikelens; from spikelens.analysis.data.study import Source; del Source.load\n"
        f"print(spikelens.run({files!r}).table.rate_hz.tolist())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[10.0, 0.0]"


def test_identical_concurrent_requests_compute_once(computed):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: psth(), range(6)))
    assert len(computed) == 1
    assert all(result.table.equals(results[0].table) for result in results)


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:99], lambda old: old[:900] + b"?" * 9 + old[909:]]
)
def test_a_damaged_entry_is_recomputed(computed, damage):
    expected = psth().table
    for key in [key for key in cache.store() if key.startswith("result:")]:
        cache.store().set(key, damage(cache.read(key)))
    assert psth().table.equals(expected)
    assert len(computed) == 2


def test_a_damaged_index_starts_an_empty_cache(computed, folder):
    folder.mkdir(parents=True)
    (folder / "cache.db").write_bytes(b"not a database" * 500)
    assert psth().table.equals(psth().table)
    assert len(computed) == 1


def test_a_pickle_is_neither_written_nor_loaded(folder, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    expected = psth().table
    with closing(sqlite3.connect(folder / "cache.db")) as database, database:
        assert {mode for (mode,) in database.execute("SELECT mode FROM Cache")} == {1}  # plain bytes
        database.execute("UPDATE Cache SET mode = 4, filename = NULL, value = ?", [pickle.dumps(Marker())])
    assert psth().table.equals(expected)
    assert not (tmp_path / "unpickled").exists()


def test_it_is_bounded_and_private(folder, monkeypatch):
    monkeypatch.setenv("SPIKELENS_CACHE_MB", "1")
    for seed in range(30):
        psth(bin_ms=1, seed=seed)
    assert sum(path.stat().st_size for path in folder.rglob("*.val")) <= 1e6
    assert os.name == "nt" or folder.stat().st_mode & 0o077 == 0


def test_the_index_can_name_no_other_file_and_set_no_attribute(folder, tmp_path):
    (other := tmp_path / "other").write_text("kept")
    cache.write("key", b"x" * 100_000)
    with closing(sqlite3.connect(folder / "cache.db")) as database, database:
        database.execute("UPDATE Cache SET filename = ?", [str(other)])
        database.execute("INSERT INTO Settings VALUES ('_disk', 'anything')")
    assert cache.read("key") is None
    cache.clear()
    assert other.exists()
    cache.store().close()
    cache._open.cache_clear()
    cache.write("key", b"new")
    assert cache.read("key") == b"new"


@pytest.mark.skipif(os.name == "nt", reason="it needs a limit on the size of files")
@pytest.mark.parametrize("room", [0, 300_000])
def test_a_full_disk_still_gives_results_and_is_left_no_halves(folder, room):
    import resource

    expected = psth(bin_ms=1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    if not room:
        cache.store().close()
        cache._open.cache_clear()
    files = set(folder.rglob("*.val"))
    logging.disable()  # the captured log is a file too
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        result = psth(bin_ms=1, seed=1)
        cache.write("large", b"x" * 1_000_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        logging.disable(logging.NOTSET)
    assert result.table.equals(expected.table)
    assert cache.read("large") is None
    assert all(path.stat().st_size != room for path in set(folder.rglob("*.val")) - files)


def test_a_process_killed_while_it_writes_leaves_a_usable_cache(computed):
    expected = psth().table
    script = (
        "from spikelens.analysis.runtime import cache\n"
        "for n in range(100_000):\n"
        "    cache.write(str(n % 8), bytes([n % 8]) * (2_000_000 if n % 2 else 20_000))\n"
        "    if n == 20: print(flush=True)"
    )
    for delay_s in (0, 0.003, 0.007, 0.02):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(delay_s)
            writer.kill()
        for n in range(8):
            assert cache.read(str(n)) == bytes([n]) * (2_000_000 if n % 2 else 20_000)
    assert psth().table.equals(expected)
    assert psth(seed=1).table.equals(psth(seed=1).table)
    assert len(computed) == 2
