"""What the Add data form asks, what its answers store, and putting an upload right."""

import io
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
import writers

import spikelens
from spikelens import InputError
from spikelens.analysis.data import stored_uploads
from spikelens.analysis.data.uploads import Draft, uploads_folder
from spikelens.dashboard.components.upload_questions import form_of
from spikelens.dashboard.pages.add_data import begin_edit

SPIKES, TRIALS = b"unit,time\na,1.5\n", b"onset,side\n1,left\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIKELENS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def drop(draft, slot, name, content):
    draft.receive(slot, name, io.BytesIO(content), len(content))
    return draft


def small(draft=None):
    return drop(drop(draft or Draft(), "spikes", "my spikes.csv", SPIKES), "trials", "log.csv", TRIALS)


def accepted(draft, name, study=""):
    return writers.load(uploads_folder() / draft.accept(name, form_of(draft).stated(), study=study))


@pytest.mark.parametrize("renamed", [False, True])
def test_premotor_decision_keeps_its_late_rate_and_all_that_is_stated(recordings, renamed):
    folder = recordings / "premotor-decision"
    trials, answers = (
        pd.read_csv(folder / "trials.csv"),
        {"subject": "T", "date": "2020-01-02", "context": "behaving"},
    )
    if renamed:
        names = {
            "start_time": "TrialStart",
            "stop_time": "over",
            "response_time": "Move",
            "reaction_ms": "RT",
        }
        trials = trials.assign(reaction_ms=trials["reaction_ms"] / 1000).rename(columns=names)
        answers |= {
            "columns.trials.stop_time": "over",
            "reading.events": ["Move"],
            "reading.reaction_s": "RT",
        }
    draft = drop(Draft(), "spikes", "s.csv.gz", (folder / "spikes.csv.gz").read_bytes())
    drop(draft, "trials", "t.csv", trials.to_csv(index=False).encode()).answer(answers)
    session = accepted(draft, "day 1", "monkeys")
    request = {"analysis": "psth", "data": session, "start_ms": 1500, "stop_ms": 2000, "bin_ms": 500}
    assert spikelens.run(request, cache=False).table["rate_hz"].mean() == pytest.approx(19.9, abs=0.05)
    assert session.labels == ["choice", "correct_side", "difficulty", "reaction_ms"]
    assert session.trials[session.role("reaction_ms")][0] == 372
    assert ("Move_time" if renamed else "response_time") in session.events
    assert [session.meta[key] for key in ("subject", "date", "context")] == ["T", "2020-01-02", "behaving"]


def test_messages_name_the_users_file_and_a_control_that_mends_it():
    draft = drop(small(), "trials", "Versuch ä.csv", "onset,side\n1,größer\n".encode("cp1252"))
    problem = form_of(draft).sections["trials"].problem
    assert problem.startswith("Versuch ä.csv is not UTF-8") and problem.endswith("“Text encoding” (About).")
    draft.answer({"reading.encoding": "cp1252"})
    assert accepted(draft, "चूहा").trials["side"].tolist() == ["größer"]


def test_answers_outlast_a_file_that_they_do_not_fit_and_serve_the_next_session():
    draft = drop(small(), "trials", "a.csv", b"start,flash\n0,1\n")
    draft.answer({"columns.trials.onset": "flash", "subject": "rat3", "date": "2020-01-02"})
    assert form_of(drop(draft, "trials", "other.csv", TRIALS)).values["columns.trials.onset"] == "onset"
    assert accepted(drop(draft, "trials", "a.csv", b"start,flash\n0,1\n"), "a").trials["onset"][0] == 1
    assert draft.files() == [] and draft.answers == {"columns.trials.onset": "flash", "subject": "rat3"}


def test_npy_files_add_up_and_no_axis_is_suggested():
    draft = Draft()
    for name, array in {"X": np.ones((4, 3, 2), int), "my side": np.arange(4) % 2}.items():
        np.save(content := io.BytesIO(), array)
        drop(draft, "spikes", f"{name}.npy", content.getvalue())
    draft.answer({"variables.counts": "X", "variables.trials": ["my_side"]})
    with pytest.raises(InputError, match=r"Axis 1 \(4 long\)"):
        form_of(draft).check_complete()
    draft.answer({f"variables.axes.{at}": axis for at, axis in enumerate(["trial", "bin", "unit"])})
    draft.answer({"variables.bin_ms": 50, "variables.start_ms": 0})
    session = accepted(draft, "arrays")
    assert session.activity.counts.shape == (4, 2, 3) and session.labels == ["my_side"]


def test_an_edit_keeps_what_was_written_by_hand_and_can_be_undone():
    accepted(small(), "day")
    path = uploads_folder() / "day/session.toml"
    path.write_text(before := f'genotype = "wt"\nordered = false\n{path.read_text()}[view]\nlabel = "side"\n')
    begin_edit(draft := small(), "day")
    drop(draft, "trials", "mended.csv", b"onset,side\n1,right\n").answer({"subject": "rat3"})
    assert writers.load(path.parent).trials["side"][0] == "left"
    assert accepted(draft, "day").trials["side"][0] == "right"
    assert tomllib.loads(path.read_text()) == tomllib.loads(before) | {"subject": "rat3"}
    assert [file.name for file in draft.files()] == ["my spikes.csv", "log.csv"]  # the new one that waited
    stored_uploads.restore(*stored_uploads.removed())
    assert path.read_text() == before and writers.load(path.parent).trials["side"][0] == "left"
    assert len(stored_uploads.removed()) == 1


def test_an_upload_of_the_first_release_reads_the_same_once_renamed(recordings, home):
    shutil.copytree(recordings.parent / "released/0.1.0", home, copy_function=shutil.copyfile)
    for folder in (home, *home.glob("**/")):
        folder.chmod(0o700)
    before = writers.load(home / "uploads/my upload")
    begin_edit(draft := Draft(), "my upload")
    after = accepted(draft, "renamed")
    assert after.trials.equals(before.trials) and np.array_equal(after.activity.ticks, before.activity.ticks)
    assert list(stored_uploads.stored()) == ["renamed"]


def test_names_that_clash_and_paths_are_refused():
    accepted(small(), "a", "rats"), accepted(small(), "b", "rats"), accepted(small(), "alone")
    for name, study in [
        ("A", "rats"),
        ("rats", ""),
        ("c", "alone"),
        ("c", "Rats"),
        ("c", "served"),
        ("c", ".."),
    ]:
        with pytest.raises(InputError, match="name"):
            small().accept(name, {}, ["served", "rats", "alone"], study)
    (draft := small()).answer({"more": '[reading]\npath = "../alone"'})
    with pytest.raises(InputError, match="cannot name a path"):
        accepted(draft, "c")
    assert len(spikelens.open_data(uploads_folder() / "rats").sources) == 2
    for name in ("rats/a", "rats/b", "alone"):
        stored_uploads.remove(name)
    assert stored_uploads.stored() == {} and len(stored_uploads.removed()) == 3
