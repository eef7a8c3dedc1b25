QUICK = "permutations=39&step_ms=25"


def test_a_tile_opens_its_unit_and_a_window_its_counts(demo):
    demo.open(f"scalespace?{QUICK}")
    best = demo.titles()[0]
    demo.click("gallery", 0.4, 0.55)
    assert demo.titles()[0] != best
    assert demo.titles()[0].startswith(f"Unit {demo.fields['unit']}, taken alone, tells")

    demo.click("unit", 0.97, 0.03)
    assert (float(demo.fields["end_ms"]), float(demo.fields["length_ms"])) == (350, 200)
    demo.page.get_by_text("Spikes from 150 to 350 ms").wait_for()


def test_a_combination_lists_its_units_and_a_row_opens_one(demo):
    demo.open(f"signatures?{QUICK}")
    demo.click("combinations", 0.05, 0.3)
    assert "“sharp fall” for pattern, “present” for figure ground" in demo.titles()[3]

    cell = demo.page.locator('[data-card="units"] .ag-row[row-index="1"] .ag-cell').first
    unit = cell.inner_text()
    cell.click()
    demo.page.get_by_text(f"Unit {unit}, taken alone, tells pattern").wait_for()


def test_a_step_shows_what_its_unit_adds(demo):
    demo.open(f"joint?units=[4,2,9]&{QUICK}")
    demo.click("gains", 0.5, 0.9, axes=1)
    assert str(demo.fields["unit"]) == "2"
    assert demo.titles()[1] == "Change in the map as unit 2 joins 1 other unit"
