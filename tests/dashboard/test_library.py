import json
import subprocess
import sys
import time

import pytest

from spikelens import InputError
from spikelens.dashboard.library.tours import SavedView, Step, add_step, own_tours, saved_views

STEP = Step(analysis="psth", fields={"data": "demo-v1", "where": {"pattern": ["vertical"]}})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_HOME", str(tmp_path))
    return tmp_path


def test_a_format_1_file_opens_whole(home):
    """The format as released. It must keep opening, so this text never changes."""
    (home / "tours").mkdir()
    (home / "tours" / "talk.json").write_text(
        '{"format": 1, "name": "Talk", "description": "For Monday", "steps": [{"caption": "Look", '
        '"analysis": "psth", "fields": {"data": "s", "bin_ms": 5}, "pin": {"data": "s"}, '
        '"cards": ["raster"]}]}'
    )
    (step,) = own_tours.get("talk").steps
    assert str(step.address()) == "psth?data=s&bin_ms=5&pin=%7B%22data%22:%22s%22%7D"
    assert (step.caption, step.cards) == ("Look", ["raster"])


def test_names_are_free_text_and_never_replace_each_other(home):
    names = ["../../escape", "same", "same", "SAME", "日本語"]
    for name in names:
        saved_views.add(SavedView(name=name, view=STEP))
    assert sorted(view.name for view in saved_views.all()[0].values()) == sorted(names)
    assert {path.parent for path in home.rglob("*.json")} == {home / "views"}
    with pytest.raises(InputError):
        saved_views.get("../views/" + next(iter(saved_views.all()[0])))


def test_an_edit_keeps_unknown_keys_and_removal_keeps_the_file(home):
    add_step("Talk", STEP)
    (path,) = home.glob("tours/*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"room": "B2"}))
    add_step("Talk", STEP)
    own_tours.remove(path.stem)
    kept = json.loads((home / "tours" / "removed" / path.name).read_text())
    assert (kept["room"], len(kept["steps"]), own_tours.all()) == ("B2", 2, ({}, []))


def test_unreadable_files_are_reported_and_left_alone(home):
    saved_views.add(SavedView(name="fine", view=STEP))
    (home / "views" / "cut.json").write_text('{"format": 1, "na')
    (home / "views" / "later.json").write_text('{"format": 2, "name": "x"}')
    views, problems = saved_views.all()
    assert len(views) == 1
    assert problems[0].startswith("cut.json cannot be read")
    assert "later Spikelens" in problems[1]


def test_a_process_killed_while_saving_loses_nothing(home):
    script = (
        "from spikelens.dashboard.library.tours import *\n"
        "while True:\n"
        "    add_step('Talk', Step(analysis='psth', caption='x' * 200_000)); print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        for _ in range(8):
            process.stdout.readline()
        time.sleep(0.003)
        process.kill()
        confirmed = 8 + len(process.stdout.readlines())
    tours, problems = own_tours.all()
    assert problems == []
    assert [len(tour.steps) - confirmed for tour in tours.values()] in ([0], [1])
