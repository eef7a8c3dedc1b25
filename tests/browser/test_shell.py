"""Pickers, the address, and clicks on figures."""

import pandas as pd
from driver import serving

PREMOTOR = "psth?data=premotor-decision"


def caption(tab):
    return tab.page.locator(".facts").first.inner_text()


def test_state_is_in_the_address_and_survives_back_reload_and_another_page(real):
    real.open(PREMOTOR)
    assert "Left: 536" in caption(real)
    real.choose("label", "difficulty")
    assert real.fields == {"data": "premotor-decision", "label": "difficulty"}
    assert "easy" in caption(real)

    real.page.go_back()
    assert "Left: 536" in caption(real.settle())
    assert real.page.locator(".control.label input").first.input_value() == "choice"

    real.page.go_forward()
    real.page.reload()
    assert "easy" in caption(real.settle())

    real.page.locator("#rail").get_by_role("link", name="Decoding").click()
    assert real.settle().titles()[0].startswith("Difficulty")


def test_tabs_follow_the_rail_and_the_label_outlasts_a_page_that_has_none(real):
    rail, tabs = real.open(f"{PREMOTOR}&label=difficulty").page.locator("#rail"), real.page.locator("#tabs")
    rail.get_by_role("link", name="Recordings").click()
    tabs.get_by_role("link", name="Behaviour").click()
    assert real.settle().titles()[0].startswith("Median reaction")
    assert real.page.locator(".control.label").count() == 0
    assert rail.locator("[aria-current]").all_inner_texts() == ["Recordings"]
    assert tabs.locator("[aria-current=page]").all_inner_texts() == ["Behaviour"]
    assert tabs.locator("nav:visible").count() == 1

    rail.get_by_role("link", name="PSTH").click()
    assert "easy" in caption(real.settle())


def test_filters_narrow_trials_and_units(real, recordings):
    trials = pd.read_csv(recordings / "premotor-decision" / "trials.csv")
    real.open(f"{PREMOTOR}&stop_ms=400")
    real.choose("where", "difficulty = easy").type("where", "reaction_ms >= 400")
    kept = ((trials.difficulty == "easy") & (trials.reaction_ms >= 400)).sum()
    real.type("units", "neuron_2").type("units", "neuron_6")
    assert caption(real).startswith(f"{kept} trials")
    assert caption(real).endswith("2 units")
    assert real.fields["units"] == ["neuron_2", "neuron_6"]


def test_pickers_keep_their_values_when_their_choices_change(real):
    real.open("psth?data=prefrontal-two-step/charlie-07&label=side&classes=[1,2]")
    real.type("where", "reaction_ms >= 333").choose("data", "jacob-08")
    real.page.wait_for_timeout(300)
    moved = real.settle().fields
    assert (moved["where"], moved["classes"]) == ({"reaction_ms": {"min": "333"}}, [1, 2])

    real.choose("study", "premotor-decision").page.wait_for_timeout(300)
    assert real.settle().fields == {"data": "premotor-decision"}
    real.page.go_back()
    real.settle().page.wait_for_timeout(300)
    assert real.settle().fields == moved


def test_editing_the_arms_keeps_what_is_compared(demo):
    demo.open("compare").type("values", "correct")
    assert demo.fields["vary"] == "label"
    assert "exactly two different values of label" in demo.messages()[0]


def test_a_heatmap_row_opens_its_unit_and_a_drag_sets_the_window(real):
    real.open(f"{PREMOTOR}&sort=table_order&start_ms=0&stop_ms=800&bin_ms=100")
    real.click("heatmaps", down=0.02)
    first = real.fields["unit"]
    assert real.titles()[1].startswith(f"{first}:")
    assert real.click("heatmaps", down=0.98).fields["unit"] != first

    real.drag("heatmaps", 0.25, 0.75)
    assert (real.fields["start_ms"], real.fields["stop_ms"]) == (200, 600)
    assert real.page.get_by_label("Start", exact=True).input_value() == "200 ms"


def test_a_slider_answers_while_it_moves_and_is_one_step_of_history(real):
    real.open(f"{PREMOTOR}&bin_ms=1")
    track = real.page.locator(".control.bin_ms .mantine-Slider-track").bounding_box()
    real.page.mouse.move(track["x"], track["y"] + 2)
    real.page.mouse.down()
    seen = []
    for share in (0.3, 0.6):
        real.page.mouse.move(track["x"] + share * track["width"], track["y"] + 2, steps=3)
        seen.append(real.settle().fields["bin_ms"])
    real.page.mouse.up()
    assert 1 < seen[0] < seen[1]
    assert real.page.locator(".control.bin_ms input").first.input_value() == f"{seen[1]} ms"
    real.page.go_back()
    assert real.settle().fields["bin_ms"] == 1


def test_a_tab_in_the_background_goes_on_to_the_finished_result(real):
    real.open("timecourse?data=premotor-decision&permutations=0")
    real.page.evaluate("() => { window.nextFrame = requestAnimationFrame; requestAnimationFrame = () => 0 }")
    try:
        real.open("timecourse?data=premotor-decision&permutations=999&seed=41")
    finally:
        real.page.evaluate("() => { requestAnimationFrame = nextFrame }")
    assert real.titles()[0].startswith("Choice is decodable from")


def test_bad_addresses_give_a_sentence_and_can_be_mended(real, recordings):
    for address, cause in {
        "nonsense": "There is no page 'nonsense'",
        f"psth?data={recordings / 'auditory-tones'}": "this server lists nothing called",
        "psth?data=../recordings/it-objects": "this server lists nothing called",
        f"{PREMOTOR}&bin_ms=-1": "Bin cannot be -1",
        f"{PREMOTOR}&where=[[": "Trials cannot be",
        f"{PREMOTOR}&start_ms=90000": "No trial was recorded",
        f"{PREMOTOR}&stop_ms=-900&start_ms=0": "Stop (-900) is not after Start (0)",
    }.items():
        (message,) = real.open(address).messages()
        assert cause in message
    assert real.open(f"{PREMOTOR}&bin_ms=-1").type("bin_ms", 50).messages() == []
    assert real.open(f"{PREMOTOR}&label=choise").messages() == []
    assert "dropped “choise”" in real.page.locator("#dropped").inner_text()


def test_markup_in_the_data_stays_text(new_tab, tmp_path):
    labels = ["<b>bold</b>", "<img src=x onerror=console.error(1)>"]
    trials = pd.DataFrame({"onset": range(1, 41), "<i>kind</i>": labels * 20})
    trials.to_csv(tmp_path / "trials.csv", index=False)
    pd.DataFrame({"unit": "<a href='x'>u</a>", "time": trials.onset + 0.1}).to_csv(
        tmp_path / "spikes.csv", index=False
    )
    with serving(tmp_path) as (server, _):
        tab = new_tab(server).open("psth")
        assert tab.page.locator(".legendtext").all_text_contents() == labels
        assert tab.page.locator(".ytick").first.text_content() == labels[0]
        assert "<a href='x'>u</a>" in tab.titles()[1]
        tab.open("overview")
        assert tab.page.locator("#cards :is(img, i)").count() == 0


def test_the_theme_switch_lasts(new_tab, demo_server):
    demo = new_tab(demo_server)
    demo.open("psth/").page.get_by_label("Light or dark").click()
    demo.page.wait_for_selector("html[data-mantine-color-scheme=dark]")
    demo.page.reload()
    tick = demo.settle().page.locator(".xtick text").first
    assert tick.evaluate("text => getComputedStyle(text).fill") == "rgb(197, 204, 217)"
