"""Selective units, and where their table leads."""

import pytest

ADDRESS = "selectivity?data=premotor-decision&label=choice"


@pytest.mark.parametrize(
    ("button", "page"), [("Keep these units", "selectivity"), ("Decode from them", "timecourse")]
)
def test_ticked_units_are_used_on_another_page_whatever_the_sorting(real, button, page):
    card = real.open(ADDRESS).page.locator("[data-card=units]")
    card.locator(".ag-header-cell[col-id=c0]").click()
    real.page.wait_for_timeout(500)  # the rows slide into place
    rows = [card.locator(f".ag-row[row-index='{index}']") for index in (1, 3)]
    for row in rows:
        row.get_by_role("checkbox").click()
    ticked = [row.locator("[col-id=c0]").inner_text() for row in rows]
    card.get_by_role("button", name=button).click()
    assert f"/{page}?" in real.settle().page.url
    assert sorted(map(str, real.fields["units"])) == sorted(ticked) and real.messages() == []


def test_ready_made_choices_hold_a_column_fixed(real):
    real.open(ADDRESS).choose("ready_made", "Beyond trial number")
    assert real.fields["covariates"] == ["trial_number"] and "beyond trial number" in real.titles()[0]
    real.choose("ready_made", "Against correct side")
    assert real.fields["versus"] == "correct_side" and "covariates" not in real.fields
    assert (real.messages(), real.collisions()) == ([], [])
