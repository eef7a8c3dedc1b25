def click_marker(tab, card, index):
    """The `index`th marker of the card's plot."""
    box = tab.page.locator(f'[data-card="{card}"] .scatterlayer .point').nth(index).bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.page.wait_for_timeout(150)
    tab.page.mouse.down()
    tab.page.mouse.up()
    tab.page.wait_for_timeout(100)
    tab.settle()


def test_a_click_opens_the_pair(demo):
    demo.open('contexts?data=demo-auditory&sessions={"subject":["rat1"]}')
    click_marker(demo, "pairs", 2)
    assert demo.fields["pair"] == "rat1-day3-noise-passive / rat1-day3-noise-behaving"
    assert demo.titles()[1].startswith("rat1, 2024-03-06") and not demo.messages()


def test_a_point_of_a_sweep_opens_its_decoding(demo):
    demo.open("sweep?data=demo-auditory/rat1-day1-tones-behaving&vary=length_ms&values=[20,40,80]")
    click_marker(demo, "summary", 1)
    assert "/decode" in demo.page.url and float(demo.fields["stop_ms"]) == 40
