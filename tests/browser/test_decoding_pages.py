def test_a_click_shows_a_window_and_a_drag_sets_the_range(demo):
    demo.open("timecourse?data=demo-v1&permutations=19")
    before = demo.titles()[2]
    demo.click("curve", 0.9, 0.5)
    assert float(demo.fields["at_ms"]) > 250 and demo.titles()[2] != before
    demo.drag("curve", 0.3, 0.7)
    assert 0 < float(demo.fields["start_ms"]) < float(demo.fields["stop_ms"]) < 300


def test_a_cell_of_the_grid_opens_its_decoding(demo):
    demo.open("grid?data=demo-v1&C_values=[1,4]&gamma_values=[0.01,0.1]")
    demo.click("map", 0.75, 0.75)
    fields = demo.fields
    assert "/decode" in demo.page.url
    assert (fields["classifier"], float(fields["C"]), float(fields["gamma"])) == ("svm", 4, 0.01)


def test_a_pair_of_conditions_opens_its_transfer_with_the_same_classifier(real):
    address = "generalisation?data=premotor-decision&label=choice&across=difficulty&step_ms=200"
    real.open(f"{address}&classifier=prototype&permutations=0")
    real.click("conditions", 0.6, 0.3)
    assert "across" not in real.fields and real.fields["classifier"] == "prototype"
    assert "from difficulty" in real.titles()[0]


def test_paths_are_drawn_in_three_dimensions_and_then_in_two(real):
    paths = real.page.locator('[data-card="paths"]')
    real.open("trajectories?data=premotor-decision&label=choice&permutations=0&components=3")
    assert paths.locator(".gl-container canvas").is_visible() and "3 components" in real.titles()[0]
    real.type("components", 2)
    assert paths.locator(".gl-container canvas").count() == 0 and "2 components" in real.titles()[0]
