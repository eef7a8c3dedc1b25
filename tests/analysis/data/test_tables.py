"""Tables as people and their programs really save them."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writers import load

from spikelens import InputError

SPIKES = "unit,time\n1,1.6\n2,3.25\n1,1200.5\n"
TRIALS = "onset,side,contrast,correct\n1.5,left,0.25,True\n3.25,right,,False\n1200.125,,1,True\n"
SAVED_BY = {
    "Excel, CSV UTF-8": "\ufeff"
    + TRIALS.replace("True", "TRUE").replace("False", "FALSE").replace("\n", "\r\n"),
    "Excel, German": "sep=;\nonset;side;contrast;correct\n"
    "1,5;left;0,25;TRUE\n3,25;right;;FALSE\n1.200,125;;1;TRUE\n",
    "Excel, thousands": TRIALS.replace("1200.125", '"1,200.125"'),
    "Excel, Macintosh": TRIALS.replace("\n", "\r"),
    "Excel, spare cells": TRIALS.replace("\n", ",,\n") + ",,,,,\n,,,,,\n",
    "Excel, totals": TRIALS + "Total,,1.25,\n",
    "R, write.csv": '"","onset","side","contrast","correct"\n"1",1.5,"left",0.25,TRUE\n'
    '"2",3.25,"right",NA,FALSE\n"3",1200.125,NA,1,TRUE\n',
    "R, write.csv2": '"";"onset";"side";"contrast";"correct"\n"1";1,5;"left";0,25;TRUE\n'
    '"2";3,25;"right";NA;FALSE\n"3";1200,125;NA;1;TRUE\n',
    "R, write.table": '"onset" "side" "contrast" "correct"\n"1" 1.5 "left" 0.25 TRUE\n'
    '"2" 3.25 "right" NA FALSE\n"3" 1200.125 NA 1 TRUE\n',
    "MATLAB": TRIALS.replace("right,,", "right,NaN,").replace("125,,", "125,<undefined>,"),
    "pandas, index": ",onset,side,contrast,correct\n"
    "0,1.5,left,0.25,True\n1,3.25,right,,False\n2,1200.125,,1.0,True\n",
    "a title and gaps": "Mouse 12, day 3\n\n" + TRIALS.replace("\n", "\n\n").rstrip(),
    "a unit in the header": TRIALS.replace("onset", "Onset (s)"),
    "padding and case": TRIALS.replace("onset", " Onset").replace("correct", "CORRECT ").replace(",", " , "),
}


@pytest.fixture
def session(tmp_path_factory):
    """Loads a folder of files given as name=text, with `_` for the dot."""

    def write_and_load(**files):
        folder = tmp_path_factory.mktemp("session")
        usual = {"trials_csv": TRIALS, "spikes_csv": SPIKES}
        usual = {name: text for name, text in usual.items() if not any(key[:6] == name[:6] for key in files)}
        for name, content in (usual | files).items():
            path = folder / name.replace("_", ".")
            if hasattr(content, "save"):
                content.save(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(folder)

    return write_and_load


def test_the_clean_table(session):
    expected = {"onset": [1.5, 3.25, 1200.125], "side": ["left", "right", None], "contrast": [0.25, None, 1]}
    pd.testing.assert_frame_equal(
        session().trials, pd.DataFrame(expected).assign(correct=[True, False, True])
    )


@pytest.mark.parametrize("text", SAVED_BY.values(), ids=SAVED_BY)
def test_saved_forms_read_like_the_clean_table(session, text):
    pd.testing.assert_frame_equal(session(trials_csv=text).trials, session().trials)


@pytest.mark.parametrize(
    "text",
    [
        "# unit,time\n1,1.6\n2,3.25\n1,1200.5\n",
        "Unit;Time\r\n1;1,6\r\n2;3,25\r\n;\r\n1;1200,5",
        "unit,time\n1.000000e+00,1.600000e+00\n2.000000e+00,3.250000e+00\n1.000000e+00,1.200500e+03\n",
        "sorted on Monday\nunit\ttime\n1.0\t1.6\n2.0\t3.25\nNA\t9\n2.0\tNaN\n1.0\t1200.5\n",
    ],
)
def test_saved_forms_of_spikes(session, text):
    read = session(spikes_csv=text)
    assert read.units["unit"].tolist() == [1, 2]
    assert (read.activity.ticks / 1e9).tolist() == [1.6, 1200.5, 3.25]


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the day"])
    sheet = book.create_sheet("trials")
    for row in rows:
        sheet.append(row)
    return book


def test_a_workbook_with_a_title_numbers_as_text_and_merged_labels(session):
    book = workbook(
        [], [None, "Day 3"], [None, "Onset", "side"], [None, 1.5, "NA"], [None, "3.25"], [None, 7, "01"]
    )
    book["trials"].merge_cells("C4:C5")
    assert session(trials_xlsx=book).trials.to_dict("list") == {
        "onset": [1.5, 3.25, 7],
        "side": ["NA", "NA", "01"],
    }


def test_ids_that_differ_only_in_padding_stay_distinct(session):
    rows = [["unit", "time"], ["01", 1.5], ["1", 2.5], ["1", 3.5]]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    for read in (session(spikes_csv=text), session(spikes_xlsx=workbook(*rows))):
        assert dict(zip(read.units["unit"], np.diff(read.activity.offsets), strict=True)) == {"01": 1, "1": 2}


def test_r_tells_the_label_na_from_no_label(session):
    read = session(trials_csv='"onset","region"\n1,"NA"\n2,NA\n3,"EU"\n')
    assert read.trials["region"].fillna("-").tolist() == ["NA", "-", "EU"]


def test_an_accent_is_one_class_however_it_is_encoded_and_near_spellings_are_noted(session):
    read = session(trials_csv="onset,side\n1,caf\u00e9\n2,cafe\u0301\n3,left\n4,Left.\n")
    assert read.trials["side"].nunique() == 3 and read.notes[0].endswith("kept apart: Left., left.")


def test_an_event_may_be_named_in_words(session):
    assert session(trials_csv="Onset,Go Time\n1,1.5\n3,3.5\n").event_seconds("go_time").tolist() == [1.5, 3.5]


def test_an_ambiguous_comma_is_asked_about(session):
    text = 'onset,side\n"1,500",a\n"3,250",b\n'
    with pytest.raises(InputError, match=r"'1,500' may part decimals or thousands.*decimal ="):
        session(trials_csv=text)
    stated = session(trials_csv=text, spikes_csv="unit,time\n1,2\n", session_toml='[reading]\ndecimal = ","')
    assert stated.trials["onset"].tolist() == [1.5, 3.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("onset,side\n", "no trials"),
        ("when,side\n1,a\n", r"no column 'onset', only when, side.*\[columns\]"),
        ("Onset (ms),side\n1,a\n2,b\n", r"no column 'onset', only Onset \(ms\), side"),
        ("onset,Onset\n1,2\n", "two columns are named 'onset'"),
        ("onset,side\n1,a\nsoon,b\n", r"holds 'soon' \(row 2\)"),
        ("onset,go_time\n1,1.5\n3,late\n", r"go_time must hold numbers"),
        ("onset,side\n1,a\n2,b,c\n", "the row '2,b,c' has 3 values"),
        ("onset,side\n1,5,a\n3,25,b\n", "has 3 values"),
        ("onset,side\n1,früh\n".encode("cp1252"), "not UTF-8"),
        (TRIALS.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_gets_a_sentence_that_names_it(session, text, message):
    with pytest.raises(InputError, match=rf"trials\.csv.*{message}"):
        session(trials_csv=text)


@given(
    st.binary(max_size=60) | st.text('onset,;"\n\t 1.5e-NA', max_size=40).map(str.encode), st.integers(0, 60)
)
def test_any_damage_reads_or_gets_a_sentence(tmp_path_factory, junk, place):
    folder = tmp_path_factory.mktemp("session")
    (folder / "spikes.csv").write_text(SPIKES)
    (folder / "trials.csv").write_bytes(TRIALS.encode()[:place] + junk + TRIALS.encode()[place:])
    try:
        assert load(folder).trials["onset"].dtype == np.float64
    except InputError as error:
        assert ".csv" in str(error)


def test_what_unpacks_past_the_limit_is_refused(session, monkeypatch):
    monkeypatch.setenv("SPIKELENS_MAX_DECOMPRESSED_MB", "1")
    stray = workbook(["onset"], [1])
    stray["trials"]["ZZ900"] = "x"
    for files in (
        {"spikes_csv_gz": gzip.compress(SPIKES.encode() + b"1,2\n" * 300_000)},
        {"trials_xlsx": stray},
    ):
        with pytest.raises(InputError, match="SPIKELENS_MAX_DECOMPRESSED_MB"):
            session(**files)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        (["01", "1", "2"], ["01", "1", "2"]),
        (["0.5", "0.50", "1"], [0.5, 0.5, 1]),
        (["2", "2.0", "2.50"], [2, 2, 2.5]),
    ],
)
def test_numbered_labels_stay_apart_and_numbers_stay_numbers(session, written, read):
    rows = [["onset", "item"], *([onset, item] for onset, item in enumerate(written, 1))]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    for loaded in (session(trials_csv=text), session(trials_xlsx=workbook(*rows))):
        assert loaded.trials["item"].tolist() == read
        assert any("kept apart" in note for note in loaded.notes) == (read == written)


def test_an_id_with_a_thousands_mark_matches_the_plain_one(session):
    read = session(spikes_csv='unit,time\n"1,200",2\n7,3\n', units_csv="unit,area\n7,V1\n1200,CA1\n")
    assert read.units.to_dict("list") == {"unit": [7, 1200], "area": ["V1", "CA1"]} and not read.notes


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_stated_encoding_is_read(session, encoding):
    read = session(
        trials_csv="onset\tside\r\n1\tfrüh\r\n2\tspät\r\n".encode(encoding),
        spikes_csv="unit,time\n1,2\n".encode(encoding),
        session_toml=f'[reading]\nencoding = "{encoding}"',
    )
    assert read.trials["side"].tolist() == ["früh", "spät"]
