"""Pieces that many figures share."""

import re
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spikelens
from spikelens.analysis.methods.activity.raster import Raster
from spikelens.analysis.wording import columns
from spikelens.dashboard.figures.activity import psth
from spikelens.dashboard.plotting import marks, resolution, theme
from spikelens.dashboard.plotting.plot import Plot


@pytest.mark.parametrize(
    ("column", "value", "title", "phrase"),
    [
        ("frequency_hz", 4800.0, "Frequency (Hz)", "frequency 4800 Hz"),
        ("shift_percent", 2, "Shift (%)", "shift 2%"),
        ("reaction_ms", "slow", "Reaction time (ms)", "reaction time slow"),
        ("contrast_left", 0.5, "Contrast left", "contrast left 0.5"),
        ("ms", 3, "Ms", "ms 3"),
    ],
)
def test_a_unit_in_a_columns_name_is_written_as_a_unit(column, value, title, phrase):
    assert (columns.axis_title(column), columns.named(column, value)) == (title, phrase)


def test_an_outline_has_the_outer_sides_of_the_marked_cells_only():
    plot = Plot()
    marks.outline(plot.axes, np.array([[True, True, False]]), np.array([0, 10, 20, 30]), np.array([5, 6]))
    (shape,) = plot.layout["shapes"]
    x, y = np.array(re.findall(r"\d+", shape["path"]), int).reshape(-1, 2, 2).transpose(2, 0, 1)
    level = {(left, left + 10, height, height) for left in (0, 10) for height in (5, 6)}
    assert set(map(tuple, np.c_[x, y])) == level | {(0, 0, 5, 6), (20, 20, 5, 6)}


def test_one_unit_gets_a_row_a_class_and_many_classes_an_even_selection():
    result = spikelens.run({"analysis": "psth", "data": "demo-mt/pair", "label": "coherence", "units": [1]})
    (heatmap,) = psth.heatmaps(result).plot.traces
    assert len(heatmap["z"]) == len(result.facts["classes"]) == 15
    raster = spikelens.run(result.request.recast(Raster, smoothing="none"))
    names = [trace["name"] for trace in psth.unit_rates(raster).plot.traces if trace["name"]]
    assert (names[0], names[-1], len(names)) == ("-100", "100", 6)


def test_a_crowded_raster_draws_every_spike_of_evenly_spaced_trials(recordings):
    request = {"analysis": "raster", "data": recordings / "premotor-decision", "units": ["neuron_7"]}
    result = spikelens.run(request)
    panel = psth.raster(result)
    step = int(re.search(r"One trial in (\d+)", panel.footnote)[1])
    (path,) = (shape["path"] for shape in panel.plot.layout["shapes"] if shape["type"] == "path")
    times = np.array(re.findall(r"M([^,]+)", path), float)
    np.testing.assert_allclose(times, result.table.query(f"line % {step} == 0")["time_ms"], atol=1e-3)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 3000))
def test_a_tall_heatmap_is_averaged_onto_an_even_grid(rows):
    plot = Plot()
    plot.axes.heatmap(np.arange(rows)[:, None])
    y, z = plot.traces[0]["y"], plot.traces[0]["z"][:, 0]
    assert min(rows, resolution.MOST_ROWS / 2) <= len(y) <= resolution.MOST_ROWS
    assert np.allclose(np.diff(y, 2), 0)
    assert np.abs(y - z).max() <= 0.5


def test_names_are_thinned_to_the_card_and_all_show_on_hover():
    plot = Plot()
    plot.axes.y_axis("Unit", [f"<u{number}>" for number in range(20)])
    before = deepcopy(plot.layout)
    tall, short = (plot.figure(12, height)["layout"]["yaxis"] for height in (500, 200))
    assert len(tall["ticktext"]) == 20 and 3 < len(short["ticktext"]) < 10
    assert short["ticktext"][1] == f"&lt;u{short['tickvals'][1]}&gt;"
    assert short["labelalias"]["19"] == "&lt;u19&gt;"
    assert plot.layout == before


def test_labels_of_lines_step_aside_or_give_way():
    plot = Plot()
    for x, label in ((500, "test"), (505, "response"), (510, "reward"), (999, "a long last one")):
        plot.axes.vline(x, label)
    plot.axes.x_axis(range=[0, 1000])
    sides = {note["text"]: note["xanchor"] for note in plot.figure()["layout"]["annotations"]}
    assert sides == {"test": "right", "response": "left", "a long last one": "right"}


def test_a_label_on_a_log_axis_is_placed_by_its_logarithm():
    plot = Plot()
    plot.axes.line([10, 10_000], [0, 1])
    plot.axes.x_axis(type="log")
    plot.axes.vline(1000, "trained")
    assert [note["x"] for note in plot.figure()["layout"]["annotations"]] == [3]


@pytest.mark.parametrize("count", [3, 9, 40])
def test_ordered_classes_have_colours_of_their_own_that_grow_lighter(count):
    colours = theme.colours(list(range(count)))
    lightness = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) @ [0.21, 0.72, 0.07]
    assert (np.diff(lightness) > 0).all()
