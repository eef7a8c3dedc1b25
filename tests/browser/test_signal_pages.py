def test_a_row_of_the_lfp_heatmap_shows_its_channel(real):
    real.open("lfp?data=v1-lfp-contrast").click("channels", down=0.1)
    assert real.fields["channel"] == 0 and real.titles()[0].startswith("Channel 0:")


def test_a_row_of_the_map_is_plotted(real):
    fields = "label=choice&start_ms=0&stop_ms=400&window_ms=100&step_ms=100&permutations=0"
    real.open(f"generalisation?data=premotor-decision&{fields}").click("map", down=0.6)
    assert real.titles()[1].startswith("The decoder trained at 200 ms")


def test_a_unit_s_bar_opens_its_raster(real):
    real.open("importance?data=premotor-decision&label=choice&permutations=0")
    unit = real.page.locator('[data-card="patterns"] .ytick', has_text="neuron").first.text_content()
    real.click("patterns", across=0.2, down=0.035)
    assert "/psth" in real.page.url and real.fields["unit"] == unit
