"""What-ifs, saved views, tours and exports."""

import io
import json
import os
import re
import subprocess
import sys

import pandas as pd
import pytest
from driver import Tab

from spikelens.dashboard.library.tours import shipped_tours

CURVE = "timecourse?data=premotor-decision"


def press(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).first.click()
    return tab.settle()


def download(tab, name, folder):
    with tab.page.expect_download() as started:
        tab.page.get_by_text(name, exact=True).last.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_pin_compare_sweep_and_reset(real):
    press(real.open(CURVE), "Pin").choose("classifier", "prototype")
    assert "pinned: classifier lda" in real.page.locator(".legendtext").all_text_contents()
    real.page.reload()
    assert "Now: classifier prototype." in real.settle().page.locator(".card footer").first.inner_text()

    press(press(real, "Unpin"), "Sweep classifier")
    assert (real.fields["vary"], real.messages()) == ("classifier", [])
    real.page.go_back()
    assert press(real.settle(), "Reset").fields == {"data": "premotor-decision"}


def test_a_pinned_map_gets_a_difference_map(real):
    press(real.open("psth?data=premotor-decision"), "Pin").choose("where", "difficulty = easy")
    assert real.titles()[2].startswith("Now minus pinned")


def test_exports_reproduce_the_figures_numbers(real, tmp_path):
    real.open(f"{CURVE}&classifier=poisson")
    drawn = real.page.evaluate("document.querySelector('.js-plotly-plot').data.map(t => Array.from(t.y))")
    real.page.get_by_label("Export").first.click()
    table = pd.read_csv(download(real, "scores.csv", tmp_path))
    assert any(values == pytest.approx(table.score.tolist()) for values in drawn)

    snippet = (
        real.page.locator("#export .python pre").inner_text()
        + "\nresult.table.to_csv('again.csv', index=False)"
    )
    fresh = {
        "cwd": tmp_path,
        "env": os.environ | {"SPIKELENS_CACHE_DIR": str(tmp_path / "cache")},
        "check": True,
    }
    subprocess.run([sys.executable, "-c", snippet], **fresh)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "again.csv"), table, check_exact=True)

    request = download(real, "request.json", tmp_path)
    assert json.loads(request.read_text())["window_ms"] == table.stop_ms[0] - table.start_ms[0]
    printed = subprocess.check_output([sys.executable, "-m", "spikelens", "run", request])
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(printed)), table, check_exact=True)

    assert "Genkin" in real.page.locator("#export .methods pre").inner_text()
    assert real.page.locator("#export .link pre").inner_text() == real.page.url
    real.page.locator("#export [name=width]").select_option("single")
    assert download(real, "PNG", tmp_path).read_bytes()[16:20] == round(89 / 25.4 * 600).to_bytes(4)
    width_pt = re.search(rb"/MediaBox \[0 0 ([\d.]+)", download(real, "PDF", tmp_path).read_bytes())[1]
    assert float(width_pt) == pytest.approx(89 / 25.4 * 72, abs=1)


def test_export_waits_for_the_page_and_starts_no_work_of_its_own(real):
    real.open("decode?data=premotor-decision&permutations=0")
    slow = "decode?data=premotor-decision&classifier=svm&permutations=99999"
    real.page.evaluate("address => spikelens.go(address)", slow)
    real.page.get_by_label("Export").first.click()
    real.page.get_by_text("Waiting for the result").wait_for()
    real.page.get_by_role("button", name="Cancel").click()
    real.page.get_by_text("Resume it to export").wait_for()
    real.page.go_back()
    real.page.get_by_text("Its numbers (CSV)").wait_for()


def test_an_image_of_simulated_data_says_so(demo, tmp_path):
    demo.open("psth").page.get_by_label("Export").first.click()
    assert "(simulated" in download(demo, "SVG", tmp_path).read_text("utf-8")


def test_make_edit_present_and_export_a_tour(demo, browser, tmp_path):
    for address, name in (
        ("psth?data=demo-v1&bin_ms=20", "</script><b>Rates</b>"),
        ("drift?data=demo-v1", "Drift"),
    ):
        press(demo.open(address), "Save")
        demo.page.locator("#save-name").fill(name)
        demo.page.locator("#save-tour").fill("Monday")
        demo.page.locator("#save-tour").press("Tab")
        demo.page.locator("#save-confirm").dblclick()
        demo.page.locator("#save-confirm").wait_for(state="hidden")
    demo.open("tours").page.get_by_label("Move down").first.click()
    demo.page.get_by_role("link", name="1. drift").wait_for()
    demo.page.locator("#library li textarea").first.select_text()
    demo.page.keyboard.type("Rates wander")
    demo.page.get_by_label("Move down").first.click(position={"x": 3, "y": 3})  # before the caption is saved
    demo.page.get_by_role("link", name="2. drift").wait_for()
    demo.page.get_by_label("Move up").last.click()
    demo.page.get_by_role("link", name="1. drift").wait_for()

    demo.page.get_by_label("Take out of the tour").first.dblclick(delay=80)
    demo.page.get_by_role("link", name="1. psth").wait_for()
    demo.page.get_by_role("button", name="Undo").click()
    demo.page.get_by_role("link", name="2. psth").wait_for()

    demo.page.context.set_offline(True)
    demo.page.get_by_label("Remove the tour").click()
    demo.page.get_by_text("The server does not answer").wait_for()
    demo.page.wait_for_timeout(200)
    demo.page.context.set_offline(False)
    demo.problems = [problem for problem in demo.problems if "DISCONNECTED" not in problem]

    exported = Tab(browser, "file:")
    assert download(demo, "HTML", tmp_path).name == "Monday.html"
    exported.page.goto((tmp_path / "Monday.html").as_uri())
    assert exported.page.locator("section > p").all_inner_texts() == ["Rates wander", "</script><b>Rates</b>"]
    assert exported.page.locator(".js-plotly-plot").count() == exported.page.locator(".plot").count() > 3
    assert exported.problems == []

    demo.page.get_by_role("link", name="Present").last.click()
    assert demo.settle().page.locator("#caption p").inner_text() == "Rates wander"
    assert not demo.page.locator("#rail").is_visible()
    demo.page.keyboard.press("ArrowRight")
    assert demo.settle().fields["bin_ms"] == 20
    assert "unit" in demo.click("heatmaps").fields  # the figures are live
    demo.page.keyboard.press("Escape")
    assert demo.settle().page.locator("#rail").is_visible()

    demo.open("tours").page.get_by_role("link", name="</script><b>Rates</b>").click()
    assert demo.settle().fields["bin_ms"] == 20


def test_the_first_visit_offers_each_tour_until_one_is_taken(new_tab, demo_server):
    demo = new_tab(demo_server).open("")
    links = demo.page.locator("#welcome a")
    assert links.all_inner_texts() == [tour.name for tour in shipped_tours().values()]
    links.first.click()
    assert demo.settle().page.locator("#caption p").is_visible()
    assert not demo.open("overview").page.locator("#welcome").is_visible()


@pytest.mark.parametrize("tour", shipped_tours().values(), ids=shipped_tours())
def test_every_step_of_a_tour_opens(demo, tour):
    demo.open("tours").page.locator("#welcome").get_by_text(tour.name).dispatch_event("click")
    for step in tour.steps:
        assert demo.settle().page.locator("#caption p").inner_text() == step.caption
        assert (demo.messages(), demo.page.locator("#dropped").inner_text()) == ([], ""), step.caption
        assert len(demo.titles()) >= len(step.cards) > 0
        assert demo.page.locator(f"[data-card={step.cards[0]}]").is_visible()
        demo.page.keyboard.press("ArrowRight")
