def test_the_home_page_is_the_atlas_whose_rows_lead_to_a_comparison_and_a_session(demo):
    demo.open("./")
    assert (
        demo.titles()[0] == "Stimulus, choice and reward are decodable, at least one of them in 6 of 7 areas"
    )
    assert demo.collisions() == []
    demo.click("maps", 0.5, 0.07).click("summary", 0.35, 0.16)
    assert demo.fields["rows"] == ["stimulus: V1", "stimulus: PPC"]
    assert any(title.startswith("V1 scores above PPC") for title in demo.titles())
    sessions = demo.page.locator('[data-card="sessions"]')
    sessions.scroll_into_view_if_needed()
    sessions.locator('.ag-row[row-index="0"] .ag-cell').last.click()
    demo.page.wait_for_url(lambda url: "/timecourse?" in url)
    fields = demo.settle().fields
    assert (fields["data"], fields["units"]) == ("demo-flow/mouse-a-naive", {"area": ["V1"]})
    assert (fields["label"], fields["window_ms"]) == ("stimulus", 60)
    assert demo.messages() == []
