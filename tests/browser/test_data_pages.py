"""The overview's clicks, and adding data without leaving the browser."""

import os

import numpy as np
import pandas as pd
import pytest
import writers
from driver import serving
from scipy.io import savemat

MADE = writers.recording()


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """Uploads would show in every other test's list of studies."""
    home = {"SPIKELENS_HOME": str(tmp_path_factory.mktemp("home")), "SPIKELENS_MAX_UPLOAD_MB": "1"}
    with serving(env=os.environ | home) as (address, _):
        yield address


@pytest.fixture
def tab(kept_tabs, own_server):
    """On an empty Add data page."""
    tab = kept_tabs(own_server).open("add_data")
    with tab.page.expect_response(lambda response: '"clear"' in (response.request.post_data or "")):
        tab.page.get_by_text("Start afresh").click()
    yield tab
    problems, tab.problems = tab.problems, []
    assert problems == []


def upload(page, slot, path):
    with page.expect_file_chooser() as chooser:
        page.click(f'[data-slot="{slot}"]')
    chooser.value.set_files(path)


def answer(page, tile, question, option):
    page.locator(".tile").nth(tile).get_by_role("textbox", name=question, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def accept(tab, name):
    spikes = '.shapelayer path[style*="stroke: rgb(31, 127, 196)"]'
    tab.page.wait_for_selector(f"#upload-preview {spikes}")
    tab.page.get_by_role("textbox", name="Name", exact=True).fill(name)
    tab.page.click("#upload-accept")
    tab.page.wait_for_url("**/overview?data=*")
    tab.page.wait_for_selector('[data-card="contents"].plot')
    return tab.settle().titles()[0]


def test_tables_with_other_names_and_units_reach_a_decoding_figure(tab, tmp_path):
    units, samples = MADE.flat()
    pd.DataFrame({"Cell": units, "t": samples / 30}).to_csv(
        tmp_path / "s.csv", sep=";", decimal=",", index=False
    )
    MADE.labels.assign(flash=MADE.onsets).to_excel(tmp_path / "log.xlsx", index=False)
    (tmp_path / "huge.csv").write_bytes(bytes(2_000_000))
    upload(tab.page, "spikes", tmp_path / "huge.csv")
    tab.page.get_by_text("SPIKELENS_MAX_UPLOAD_MB").wait_for()
    upload(tab.page, "spikes", tmp_path / "s.csv")
    upload(tab.page, "trials", tmp_path / "log.xlsx")
    answer(tab.page, 1, "Onset", "flash")
    tab.page.get_by_text("both taken as seconds").wait_for()
    assert tab.page.is_disabled("#upload-accept")
    said = tab.page.inner_text("#upload-preview")
    assert said.startswith("s.csv: spike times") and "“Times are in” (Spikes)" in said
    tab.page.reload()
    answer(tab.page, 0, "Times are in", "milliseconds")
    assert accept(tab, "day 1").startswith("3 units and 24 trials")
    tab.click("classes", 0.45, 0.7)
    assert (
        "/timecourse" in tab.page.url
        and tab.fields == {"data": "day 1", "label": "side"}
        and not tab.messages()
    )


def test_a_header_that_names_its_unit_answers_the_question(tab, tmp_path):
    units, samples = MADE.flat()
    pd.DataFrame({"Neuron": units, "Time (ms)": samples / 30}).to_csv(tmp_path / "s.csv", index=False)
    MADE.labels.assign(shown_ms=MADE.onsets * 1000).to_csv(tmp_path / "t.csv", index=False)
    upload(tab.page, "spikes", tmp_path / "s.csv")
    upload(tab.page, "trials", tmp_path / "t.csv")
    assert accept(tab, "in ms") == f"3 units and 24 trials over {MADE.onsets[-1] - MADE.onsets[0]:.0f} s"


def test_an_nwb_file_with_several_interval_tables(tab, tmp_path):
    writers.save_nwb(writers.nwb_file(MADE, ["flashes", "gratings"]), tmp_path)
    upload(tab.page, "spikes", tmp_path / "recording.nwb")
    answer(tab.page, 1, "Table in the NWB file", "gratings (24 rows)")
    answer(tab.page, 1, "Onset", "stimulus_time")
    assert accept(tab, "from nwb").startswith("3 units and 24 trials")


def test_a_matlab_file_is_added_renamed_removed_and_restored(tab, tmp_path):
    trains = np.empty(3, object)
    trains[:] = [train / 30 for train in MADE.trains.values()]
    trials = {"flash": MADE.onsets, "side": MADE.labels["side"].to_numpy(object)}
    savemat(tmp_path / "day 2.mat", {"trains": trains, "trial": trials})
    (tmp_path / "wrong.csv").write_text("unit\n7\n")
    page = tab.page
    upload(page, "units", tmp_path / "wrong.csv")
    page.get_by_label("Take off wrong.csv").click()
    upload(page, "spikes", tmp_path / "day 2.mat")
    page.get_by_text("3 cells, each of").wait_for()
    answer(page, 0, "Spike times", "trains")
    answer(page, 0, "Axis 1 (3 long)", "units")
    answer(page, 0, "Times are in", "milliseconds")
    answer(page, 1, "Variables: labels and events", "trial (all its fields)")
    page.keyboard.press("Escape")
    answer(page, 1, "Onset", "flash")
    answer(page, 1, "Times are in", "seconds")
    assert accept(tab, "चूहा").startswith("3 units and 24 trials")
    tab.open("add_data")
    page.get_by_label("Edit चूहा").click()
    page.get_by_text("Save changes").wait_for()
    page.get_by_role("textbox", name="Study", exact=True).fill("rats")
    assert accept(tab, "day 2").startswith("3 units and 24 trials") and tab.fields["data"] == "rats/day 2"
    tab.open("add_data")
    page.get_by_label("Remove rats/day 2").click()
    page.get_by_label("Restore rats/day 2").click()
    page.get_by_label("Edit rats/day 2").wait_for()


def test_the_overview_leads_to_a_session_and_leaves_its_silences_out(real):
    real.open("overview?data=prefrontal-two-step").page.get_by_role("gridcell", name="jacob-08").first.click()
    real.page.wait_for_url("**jacob-08*")
    assert "ACC-215 falls silent for long" in real.settle().titles()
    real.page.get_by_text("Leave the silences out").click()
    real.page.get_by_text("Long silences are taken as not recorded, for ACC-215").wait_for()
