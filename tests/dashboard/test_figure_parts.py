"""Pieces that many figures share."""

import re

import numpy as np
import pytest

import spikelens
from spikelens.dashboard.figures import columns, marks, psth
from spikelens.dashboard.figures.plot import Plot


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


def test_one_unit_gets_a_row_a_class_and_many_classes_get_a_key():
    result = spikelens.run({"analysis": "psth", "data": "demo-mt/pair", "label": "coherence", "units": [1]})
    (heatmap,) = psth.heatmaps(result).plot.traces
    assert len(heatmap["z"]) == len(result.facts["classes"]) == 15
    names = psth.unit_rates(result).plot.traces[-1]["marker"]["colorbar"]["ticktext"]
    assert (names[0], names[-1]) == ("-100", "100")
