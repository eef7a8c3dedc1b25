def test_a_click_picks_a_condition_and_a_drag_sets_the_separation_window(demo):
    demo.open("ica?data=demo-mt")
    demo.drag("sources", 0.2, 0.4)
    fields = demo.fields
    assert 400 < fields["separation_start_ms"] < fields["separation_stop_ms"] < 950
    demo.page.locator(".js-plotly-plot").first.locator(".point").nth(9).click(force=True)
    demo.page.wait_for_url("**condition=3.2*")
    demo.settle()
    assert demo.titles()[1].startswith("At coherence 3.2,")


def test_a_penalty_that_diverges_is_explained(demo):
    demo.open("learning?inputs=idealised&penalty=2")
    assert "by 4," in demo.titles()[0]
    demo.type("penalty", "0.5")
    assert "diverges" in demo.messages()[0]
