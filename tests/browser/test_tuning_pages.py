def test_clicks_on_the_tuning_page(demo):
    demo.open("tuning?data=demo-learning")
    demo.click("curves", axes=2)
    unit = demo.fields["unit"]
    assert unit.startswith("expert")
    assert f"unit {unit} " in demo.titles()[1].lower()
    demo.click("area", down=0.1)
    assert demo.fields["where"] == {"level_db": [70]}


def test_a_click_on_a_chernoff_map_moves_the_comparison(demo):
    demo.open("information?data=demo-learning")
    demo.click("chernoff", across=0.26)
    assert demo.fields["stimulus"] == 5000
    assert "at frequency 5,000 hz" in demo.titles()[1].lower()
