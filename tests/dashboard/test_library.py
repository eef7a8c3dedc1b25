import errno
import json
import shutil
import subprocess
import sys
import time

import pytest
from talking import Talker, text_in

from spikelens import InputError
from spikelens.analysis.settings import SHIPPED
from spikelens.dashboard.application import create_app
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.library.edits import (
    AddView,
    Caption,
    Drop,
    Move,
    Remove,
    Rename,
    add_step,
    apply_all,
    save,
)
from spikelens.dashboard.library.tours import SavedView, Step, own_tours, saved_views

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
        "from spikelens.dashboard.library.edits import *\n"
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


def test_two_processes_keep_every_step_in_one_tour():
    script = (
        "from spikelens.dashboard.library.edits import *\n"
        "print(flush=True); input()\n"
        "for _ in range(25): add_step('Talk', Step(analysis='psth'))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    writers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(2)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
    for writer in writers:
        writer.communicate()
    assert [len(tour.steps) for tour in own_tours.all()[0].values()] == [50]


def test_edits_follow_a_step_of_a_released_file_and_can_be_undone(home):
    (home / "tours").mkdir()
    steps = [{"analysis": "psth", "caption": caption} for caption in "aab"]
    (home / "tours" / "t.json").write_text(json.dumps({"format": 1, "name": "Talk", "steps": steps}))
    before, view = own_tours.get("t"), saved_views.add(SavedView(name="c", view=STEP))
    first, second, _ = (step.id for step in before.steps)
    move = Move(of="t", step=first, to=2)
    edits = [Caption(of="t", step=first, text="z"), move, move, Drop(of="t", step=second)]
    done = apply_all([*edits, AddView(of=view, tour="t"), Rename(of="t", text="Monday")])
    with pytest.raises(InputError, match="has been taken out"):
        apply_all(edits[-1:])
    assert [step.caption for step in own_tours.get("t").steps] == ["b", "z", ""]
    apply_all([*apply_all([Remove(shelf="tours", of="t")]).undo, *done.undo])
    assert own_tours.get("t").model_dump() == before.model_dump()


def test_a_save_that_a_full_disk_refused_can_be_sent_again_and_is_kept_once(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    step = STEP.model_copy(update={"id": "once"})
    with monkeypatch.context() as patched, pytest.raises(InputError, match="Nothing was saved: No space"):
        patched.setattr("os.fsync", full)
        save("Rates", step, "Talk")
    for _ in range(2):
        save("Rates", step, "Talk")
    assert (len(saved_views.all()[0]), [len(tour.steps) for tour in own_tours.all()[0].values()]) == (1, [1])


def test_a_tour_says_when_its_name_for_the_data_stands_for_other_data(home):
    first, copy, other = (
        shutil.copytree(SHIPPED / "data" / "example-session", home / mouse / "day1")
        for mouse in ("mouse1", "backup", "mouse2")
    )
    (other / "spikes.csv").write_text("\n".join((first / "spikes.csv").read_text().splitlines()[:-1]))
    saving = {"id": "a", "address": "psth?data=day1", "name": "Rates", "tour": "Talk"}
    assert (
        create_app(Catalog([first])).server.test_client().post("/library/save", json=saving).status_code
        == 200
    )
    ((identity, tour),) = own_tours.all()[0].items()

    def caption(folder):
        tab = Talker(Catalog([folder])).open(str(tour.steps[0].address((identity, 1))))
        return text_in(tab.props["caption"])

    assert "Saved on" not in caption(copy)
    assert "Saved on mouse1/day1, but this is mouse2/day1." in caption(other)
