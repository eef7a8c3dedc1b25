import json
from urllib.parse import parse_qs, urlsplit


def fields(tab):
    return {name: values[0] for name, values in parse_qs(urlsplit(tab.page.url).query).items()}


def make(tab, rule, *columns, names=None):
    tab.page.locator(".control.derive button").click()
    dialog = tab.page.locator("#derive")
    for name, value in zip(("rule", "column", "second"), (rule, *columns), strict=False):
        dialog.locator(f"[name={name}]").select_option(value)
    for value, name in (names or {}).items():
        dialog.locator(f'.values input[title="{value}"]').fill(name)
    dialog.get_by_role("button", name="Add label").click()
    return tab.settle()


def test_labels_are_made_from_each_other_kept_across_pages_and_removed(real):
    real.open("psth?data=neuropixels-contrast/cori-2016-12-17")
    make(real, "difference", "contrast_right", "contrast_left")
    signed = "contrast_right_minus_contrast_left"
    assert fields(real)["label"] == signed and not real.messages()
    sides = {"-1": "left", "-0.75": "left", "-0.5": "left", "-0.25": "left", "0": ""}
    make(real, "merge", signed, names=sides | dict.fromkeys(["0.25", "0.5", "0.75", "1"], "right"))
    assert list(json.loads(fields(real)["derive"])[f"merged_{signed}"]["into"]) == ["left", "right"]
    assert "right" in real.page.locator(".legend").first.text_content()
    make(real, "previous", "feedback")
    real.page.locator('#tabs a[data-page="population"]').click()
    assert not real.settle().messages() and fields(real)["label"] == "previous_feedback"

    real.page.locator(".control.derive button").click()
    assert real.page.get_by_role("button", name=f"Remove {signed}").is_disabled()
    real.page.get_by_role("button", name="Remove previous_feedback").click()
    assert not real.settle().messages()
    assert list(json.loads(fields(real)["derive"])) == [signed, f"merged_{signed}"]
