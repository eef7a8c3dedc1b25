"""The dashboard from the keyboard, on a small screen, and as axe-core judges it."""

import pytest
from axe_playwright_python.sync_playwright import Axe

DECODE = "decode?data=premotor-decision&permutations=0"
PSTH = "psth?data=premotor-decision&sort=table_order&start_ms=0&stop_ms=800&bin_ms=100"


def serious_faults(tab):
    violations = Axe().run(tab.page, options={"resultTypes": ["violations"]}).response["violations"]
    return [
        (violation["id"], node["html"][:200])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


def press(tab, *keys):
    for key in keys:
        tab.page.keyboard.press(key)
    return tab.settle()


def test_axe_finds_nothing_serious_in_light_or_dark(real):
    real.open(f'{DECODE}&as_tables=predictions&where={{"difficulty":["easy","none"]}}')
    real.page.get_by_text("More settings").click()
    real.page.locator("#question").fill("drift")
    assert serious_faults(real) == []
    real.page.get_by_label("Export").first.click()
    real.page.wait_for_selector("#export")
    real.page.wait_for_function("!document.getAnimations().length")
    assert serious_faults(real) == []
    real.page.keyboard.press("Escape")
    real.page.emulate_media(color_scheme="dark")
    try:
        real.page.wait_for_selector("html[data-mantine-color-scheme=dark]")
        real.page.locator("#export").wait_for(state="hidden")
        for address in (PSTH, "add_data"):
            assert serious_faults(real.open(address)) == [], address
    finally:
        real.page.emulate_media(color_scheme="light")


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("Do my neurons drift?", "drift"),
        ("dendrogram", "clusters"),
        ("when is the choice decodable", "timecourse"),
    ],
)
def test_a_question_finds_its_page(real, question, page):
    real.open("tours").page.locator("#question").fill(question)
    assert real.page.locator("#found a").first.get_attribute("href") == page


def test_escape_empties_the_search_box_however_soon_it_follows_the_typing(real):
    real.open("tours").page.locator("#question").focus()
    real.page.evaluate("""() => {
      document.execCommand("insertText", false, "drift");
      document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
    }""")
    assert real.settle().page.locator("#question").input_value() == ""
    assert real.page.locator("#found a").count() == 0


def test_the_keyboard_reaches_a_page_a_picker_a_point_and_a_row(real):
    real.open(DECODE).page.locator("main").focus()
    real.page.keyboard.press("/")
    real.page.keyboard.type("psth")
    assert press(real, "Enter").page.url.endswith("/psth?data=premotor-decision")

    real.open(PSTH).page.locator(".control.label input").first.focus()
    press(real, "ArrowDown").page.wait_for_selector("[role=option]")
    assert press(press(real, "ArrowDown", "ArrowDown"), "Enter").fields["label"] != "choice"

    real.page.locator('[data-card="heatmaps"] [data-action="export"]').focus()
    press(real, "Tab", "ArrowDown").page.wait_for_selector(".hovertext")
    first = press(real, "Enter").fields["unit"]
    assert press(real, "ArrowDown", "Enter").fields["unit"] != first

    real.open("overview?data=prefrontal-two-step").page.get_by_role("gridcell", name="jacob-08").first.focus()
    assert press(real, "Enter").fields["data"] == "prefrontal-two-step/jacob-08"


def test_rows_are_ticked_and_used_from_the_keyboard(real):
    real.open('atlas?data=prefrontal-two-step/charlie-07&labels=["side"]&permutations=0')
    card = real.page.locator('[data-card="rows"]')
    card.get_by_role("gridcell", name="ACC", exact=True).first.focus()
    before = press(real, "Space").fields
    card.get_by_role("button", name="Draw these rows").press("Enter")
    real.page.wait_for_url("**ACC*")
    assert "DLPFC" not in real.settle().page.url and real.fields.items() >= before.items()


@pytest.mark.parametrize("size", [(390, 750), (820, 1100)], ids=["phone", "tablet"])
def test_a_small_screen_has_a_figure_in_view_and_its_pickers_a_tap_away(real, size):
    real.page.set_viewport_size({"width": size[0], "height": size[1]})
    try:
        figure = real.open(DECODE).page.locator(".card.plot .graph").first.bounding_box()
        assert figure["width"] > 0.85 * size[0] and figure["y"] + figure["height"] < size[1]
        assert real.collisions() == []
        real.page.get_by_role("button", name="Settings").click()
        assert real.page.evaluate("document.documentElement.scrollWidth") == size[0]
        assert real.choose("classifier", "prototype").fields["classifier"] == "prototype"
        real.page.get_by_role("button", name="Settings").click()
    finally:
        real.page.set_viewport_size({"width": 1280, "height": 720})
