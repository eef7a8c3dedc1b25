import numpy as np

from spikelens.dashboard.plotting.panel import Panel
from spikelens.dashboard.plotting.pinned import compare
from spikelens.dashboard.plotting.plot import Plot


def unit_map(units, values, times=(10, 20), title="Rate (Hz)"):
    plot = Plot()
    plot.axes.heatmap(values, times, title=title)
    plot.axes.y_axis("Unit", units)
    return Panel("map", plot)


def curve(values, title):
    plot = Plot()
    plot.axes.line([0, 1], values)
    plot.axes.y_axis(title, range=[0, max(values)])
    return Panel("curve", plot)


def test_a_difference_map_matches_units_and_times_not_positions():
    now = unit_map(["a", "b", "c"], [[5, 6], [7, 8], [9, 9]])
    before = unit_map(["b", "a"], [[1, 0], [2, 0]], times=(20, 30))
    difference = compare(now, before, "x 1", "x 2").difference.plot.traces[0]["z"]
    np.testing.assert_array_equal(difference, [[np.nan, 4], [np.nan, 7], [np.nan, np.nan]])


def test_other_quantities_are_shown_side_by_side_only():
    maps = compare(unit_map(["a"], [[1, 2]]), unit_map(["a"], [[1, 2]], title="z-score"), "x 1", "x 2")
    curves = compare(curve([0, 1], "Accuracy"), curve([0, 2], "Bits"), "x 1", "x 2")
    assert maps.pinned and curves.pinned
    assert maps.difference is None


def test_curves_are_overlaid_on_an_axis_that_holds_both():
    both = compare(curve([0, 1], "Accuracy"), curve([0, 2], "Accuracy"), "x 1", "x 2")
    assert both.pinned is None
    assert [trace["y"][-1] for trace in both.current.plot.traces[:2]] == [1, 2]
    assert both.current.plot.layout["yaxis"]["range"] == [0, 2]
