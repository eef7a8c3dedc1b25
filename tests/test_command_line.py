import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from driver import CHROMIUM
from synthetic import planted_session

import spikelens
from spikelens.cli import main

DEMO = "demo-v1/monkey-a-2024-05-06"


@pytest.fixture
def cli(monkeypatch, capfd):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["spikelens", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return call


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "spikelens", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "numba", "pydantic", "dash"}


def test_every_public_name_loads_and_is_documented():
    assert [name for name in spikelens.__all__ if not getattr(spikelens, name).__doc__] == []


def test_run_prints_the_table_and_the_notes_apart(cli, tmp_path):
    request = {"analysis": "psth", "data": DEMO, "label": "pattern"}
    (tmp_path / "request.json").write_text(json.dumps(request), "utf-16")  # as PowerShell writes it
    code, out, err = cli("run", tmp_path / "request.json", "bin_ms=50")
    expected = spikelens.run(request | {"bin_ms": 50}).table.assign(simulated=True)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), expected)
    assert (code, err) == (0, "The data is simulated.\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "is not JSON"),
        ("[1]", "names its fields"),
        ('{"analysis": "psht"}', "Did you mean 'psth'"),
        ('{"analysis": "psth"}', "data: none is given"),
        ('{"analysis": "psth", "data": "nowhere"}', "'nowhere' does not exist"),
        ('{"analysis": "driven", "data": "demo-auditory"}', "works on one session"),
    ],
)
def test_bad_input_exits_2_with_a_sentence(cli, tmp_path, content, cause):
    (tmp_path / "request.json").write_text(content)
    code, out, err = cli("run", tmp_path / "request.json")
    assert (code, out) == (2, "")
    assert cause in err


def test_formulas_stay_text_and_numbers_stay_numbers(cli, tmp_path):
    labels = ["=1+1", "@x", "-3", "+cmd|x"]
    pd.DataFrame({"onset": [1, 2, 3, 4], "=kind": labels}).to_csv(tmp_path / "trials.csv", index=False)
    (tmp_path / "spikes.csv").write_text("unit,time\n-1,1.01\n-1,4.01\n")
    request = {
        "analysis": "psth",
        "data": str(tmp_path),
        "label": "=kind",
        "start_ms": -50,
        "stop_ms": 50,
        "bin_ms": 100,
    }
    (tmp_path / "request.json").write_text(json.dumps(request))
    assert cli("run", tmp_path / "request.json")[1].splitlines() == [
        "unit,'=kind,start_ms,stop_ms,rate_hz",
        "-1,'+cmd|x,-50.0,50.0,10.0",
        "-1,-3,-50.0,50.0,0.0",
        "-1,'=1+1,-50.0,50.0,10.0",
        "-1,'@x,-50.0,50.0,0.0",
    ]


def test_inspect_reports_a_real_session(cli, recordings):
    code, out, _ = cli("inspect", recordings / "prefrontal-two-step" / "jacob-08")
    assert code == 0
    assert all(text in out for text in ("650", "17", "reward_code", "ACC-215"))
    areas = pd.read_csv(recordings / "prefrontal-two-step" / "jacob-08" / "units.csv")["area"]
    assert f"ACC ({(areas == 'ACC').sum()})" in out


@pytest.mark.parametrize(("ending", "mark"), [("html", b"(simulated"), ("pdf", b"%PDF")])
def test_run_writes_figures(cli, tmp_path, ending, mark):
    if ending == "pdf" and CHROMIUM is None:
        pytest.skip("there is no Chromium on PATH")
    code, _, err = cli(
        "run", "psth", f"data={DEMO}", "--figure", tmp_path / f"f.{ending}", "--card", "raster", "--methods"
    )
    assert code == 0
    assert mark in (tmp_path / f"f.{ending}").read_bytes()
    assert "ms bins" in err


def test_run_styles_a_figure_as_python_does(cli, tmp_path):
    options = ["--width", "100", "--height", "70", "--font-size", "9", "--font", "standard", "--no-title"]
    assert cli("run", "psth", f"data={DEMO}", "--figure", tmp_path / "f.html", *options, "--caption")[0] == 0
    result = spikelens.run({"analysis": "psth", "data": DEMO})
    layout = result.figure(width=100, height=70, font_size=9, font="standard", title=False).layout
    page = (tmp_path / "f.html").read_text("utf-8")
    assert f"height:{layout.height}px; width:{layout.width}px" in page and layout.font.family in page
    assert result.finding.text not in page
    assert (tmp_path / "f.txt").read_text("utf-8") == f"{result.caption()}\n"
    code, _, err = cli("run", "psth", "data=nowhere", "--figure", tmp_path / "g.html", "--width", "huge")
    assert code == 2 and "width cannot be 'huge'" in err


def test_a_notebook_shows_a_figure_and_the_table(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda value, **_: shown.append(value))
    spikelens.run({"analysis": "psth", "data": planted_session(), "label": "stimulus"})._ipython_display_()
    assert shown[0].data[0].type == "heatmap"
    assert "<th>rate_hz</th>" in shown[1]["text/html"]
