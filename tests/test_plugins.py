"""The example of docs/adding-an-analysis.md, saved as separate files and run in new processes."""

import io
import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pandas as pd
import pytest
from driver import serving

import spikelens

GUIDE = (Path(__file__).parents[1] / "docs" / "adding-an-analysis.md").read_text("utf-8")
FILES = dict(re.findall(r"^```python\n# (\w+\.py)\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE))
REQUEST = {"analysis": "fano", "data": "session", "start_ms": 0, "stop_ms": 100}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The working folder. Its session has 1 and 3 spikes in the first bin, and 1 and 1 in the second."""
    for folder in ("plugin", "session"):
        (tmp_path / folder).mkdir()
    for name, code in FILES.items():
        (tmp_path / "plugin" / name).write_text(code, "utf-8")
    spikes = "".join(f"a,{time_s}\n" for time_s in (0.5, 1.01, 1.06, 2.01, 2.02, 2.03, 2.06, 3))
    (tmp_path / "session" / "spikes.csv").write_text(f"unit,time\n{spikes}")
    (tmp_path / "session" / "trials.csv").write_text("onset\n1\n2\n")
    (tmp_path / "request.json").write_text(json.dumps(REQUEST))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path


def install(folder, monkeypatch, **entry_points):
    """Leave what pip leaves of a package with these entry points."""
    (metadata := folder / "lab-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n")
    lines = [f"{name} = {module}" for name, module in entry_points.items()]
    (metadata / "entry_points.txt").write_text("\n".join(["[spikelens.plugins]", *lines]))
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "spikelens", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode(), done.stderr.decode(errors="replace")


def fano_of(table_csv):
    return pd.read_csv(io.StringIO(table_csv)).fano.tolist()


def test_the_example_imports_public_names_only():
    assert len(FILES) == GUIDE.count("```python") == 3
    assert not re.search(r"(from|import) spikelens\.", "".join(FILES.values()))


def test_a_file_runs_by_name_with_its_figure_and_methods(lab):
    plugin = ["--plugin", "plugin/fano_page.py"]
    table, methods = command("run", "request.json", "--figure", "fano.html", "--methods", *plugin)
    assert fano_of(table) == [1, 0]
    assert "in 50 ms bins" in methods
    assert "The lowest Fano factor is 0.00" in (lab / "fano.html").read_text("utf-8")


def test_workers_cache_it_until_its_file_is_edited(lab):
    batch = ["batch", "request.json", "--plugin", "plugin/fano.py", "--workers", "2"]
    assert "1 computed" in command(*batch)[0]
    assert "1 cached already" in command(*batch)[0]
    file = lab / "plugin" / "fano.py"
    before = file.stat()
    file.write_text(FILES["fano.py"].replace("ddof=1", "ddof=0"), "utf-8")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fano_of(command("run", "request.json", "--plugin", "plugin/fano.py")[0]) == [0.5, 0]


def test_an_entry_point_needs_no_option_and_outlives_a_broken_one(lab, monkeypatch):
    (lab / "plugin" / "broken.py").write_text("1 / 0")
    install(lab / "plugin", monkeypatch, broken="broken", fano="fano_page")
    table, log = command("run", "request.json")
    assert fano_of(table) == [1, 0]
    assert re.search("'broken'.*line 1 of .*ZeroDivisionError", log)


@pytest.mark.parametrize("origin", ["file", "entry point"])
def test_the_page_joins_the_built_in_ones(lab, monkeypatch, origin):
    options = ["--plugin", "plugin/fano_page.py"] if origin == "file" else []
    if origin == "entry point":
        install(lab / "plugin", monkeypatch, fano="fano_page")
    with serving("session", *options) as (address, _):
        layout = urllib.request.urlopen(address + "_dash-layout").read().decode()
    assert "Our analyses" in layout
    assert "Decoding" in layout


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        ("failing.py", "\nimport no_such_library", r"line 2 of .*failing\.py.*no_such_library"),
        ("unfinished.py", "def (", r"SyntaxError.*line 1"),
        ("json.py", "", "another module is called json"),
        ("notes.txt", "", "is not a Python file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, monkeypatch, name, code, cause):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / name).write_text(code)
    with pytest.raises(spikelens.InputError, match=cause):
        spikelens.load_plugin(tmp_path / name)


@pytest.mark.parametrize(("name", "cause"), [("psth", "is a built-in"), ("a/b", "needs a name")])
def test_a_taken_or_unusable_name_is_refused(name, cause):
    class Mine(spikelens.Request):
        analysis = name

    with pytest.raises(spikelens.InputError, match=cause):
        spikelens.register(Mine)
