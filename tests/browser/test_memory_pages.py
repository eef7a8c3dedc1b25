import re


def test_a_branch_leads_to_decoding_from_its_units(demo):
    demo.open("clusters?resamples=0")
    fork = demo.page.locator('[data-card="dendrogram"] .xy .point').nth(50)
    box = fork.bounding_box()
    demo.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    demo.page.wait_for_selector(".hovertext")
    demo.page.mouse.down()
    demo.page.mouse.up()
    link = demo.page.get_by_role("link", name="Decode from this branch")
    text = link.inner_text()
    link.click()
    demo.page.wait_for_url(re.compile("/timecourse"))
    demo.settle()
    units = text.split("(")[1].rstrip(")")
    assert units != "58 units"
    assert units in demo.page.locator(".facts").first.inner_text()


def test_drift_leads_from_a_row_to_its_unit_and_on_to_the_test(demo):
    demo.open("drift").click("units", down=0.99)
    assert f"Unit {demo.fields['unit']} loses" in demo.titles()[1]
    demo.page.get_by_role("link", name="Test against clusters").click()
    demo.page.wait_for_url(re.compile("/association"))
    assert demo.settle().titles()[0].startswith("No evidence that clusters differ")
