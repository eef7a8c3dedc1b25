"""A study's session.toml reaches every session beneath it."""

import pytest
import writers
from writers import load, recording

from spikelens import InputError
from spikelens.analysis.data.readers import open_path

MADE = recording(trials=6, units=1)


@pytest.mark.parametrize("write", [writers.tables, writers.phy, writers.alf])
def test_sessions_inherit_and_their_own_keys_win(write, tmp_path):
    for day in ("one", "two"):
        (tmp_path / "rat" / day).mkdir(parents=True)
        write(MADE, tmp_path / "rat" / day)
    (tmp_path / "session.toml").write_text('lab = "A"\nsubject = "?"\n[view]\nlabel = "side"\nstart_ms = 0')
    (tmp_path / "rat/session.toml").write_text('subject = "rat"')
    (tmp_path / "rat/two/session.toml").write_text('lab = "B"\n[view]\nstart_ms = 50')
    one, two = open_path(tmp_path).sources
    assert one.meta == {"lab": "A", "subject": "rat", "view": {"label": "side", "start_ms": 0}}
    assert two.load().meta == {"lab": "B", "subject": "rat", "view": {"label": "side", "start_ms": 50}}
    assert load(tmp_path / "rat/one").meta == one.meta
    (tmp_path / "session.toml").write_text('lab = "C"')
    assert one.load().meta["lab"] == "C"


def test_an_error_names_the_file_that_holds_it(tmp_path):
    (session := tmp_path / "study" / "day").mkdir(parents=True)
    (writers.tables(MADE, session) / "session.toml").write_text('subject = "rat"')
    (tmp_path / "study/session.toml").write_text("ordered = 3")
    with pytest.raises(InputError, match=r"study/session\.toml: ordered"):
        load(session)


def test_a_session_gives_nothing_to_one_that_was_copied_into_it(tmp_path):
    (writers.tables(MADE, tmp_path) / "session.toml").write_text('subject = "rat"')
    (tmp_path / "copy").mkdir()
    assert load(writers.tables(MADE, tmp_path / "copy")).meta == {}


def test_the_file_is_found_in_any_letter_case(tmp_path):
    (writers.tables(MADE, tmp_path) / "Session.TOML").write_text('subject = "rat"')
    assert load(tmp_path).meta == {"subject": "rat"}
