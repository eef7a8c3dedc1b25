from dataclasses import replace

import numpy as np
import pytest
from synthetic import planted_session

from spikelens.dashboard.address import Address
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.outcomes import Outcomes
from spikelens.dashboard.controller.slots import slots_of
from spikelens.dashboard.controller.view import open_view, pinned_view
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
    both = compare(
        unit_map(["a", "b"], [[5, 6], [7, 8]]), unit_map(["b", "a"], [[1, 0], [2, 0]]), "x 1", "x 2"
    )
    np.testing.assert_array_equal(both.difference.plot.traces[0]["z"], [[3, 6], [6, 8]])
    assert both.difference.numbers()["Now − pinned"].tolist() == [3, 6, 6, 8]
    assert (both.difference.title, both.difference.heading.verdict) == (
        "Now minus pinned: (x 1) − (x 2)",
        "descriptive",
    )
    scales = [
        (each.plot.traces[0]["zmin"], each.plot.traces[0]["zmax"]) for each in (both.current, both.pinned)
    ]
    assert scales == [(0, 8), (0, 8)]


@pytest.mark.parametrize(
    ("other", "same_data", "reason"),
    [
        (unit_map(["a"], [[1, 2]], times=(20, 30)), True, "different grids"),
        (unit_map(["b"], [[1, 2]]), True, "different grids"),
        (replace(unit_map(["a"], [[1, 2]]), subject=3), True, "same unit"),
        (unit_map(["a"], [[1, 2]]), False, "one recording"),
    ],
)
def test_unlike_maps_are_not_subtracted(other, same_data, reason):
    both = compare(unit_map(["a"], [[1, 2]]), other, "x 1", "x 2", same_data)
    assert both.difference is None
    assert reason in both.pinned.caption


def test_the_maps_of_two_units_are_not_subtracted_and_those_of_one_are():
    catalog = Catalog([planted_session(40, 2)])

    def cards(unit):
        fields = {"data": "planted", "permutations": 0, "step_ms": 100, "windows_ms": [100, 200]}
        address = Address("scalespace", fields | {"unit": unit, "seed": 1}, fields | {"unit": 0})
        view = open_view(address, catalog)
        return {slot.name: slot for slot in slots_of(view, pinned_view(view, catalog), Outcomes())}

    assert cards(1)["unit-difference"].draw()[0] is None
    slot = cards(0)["unit-difference"]
    now, before = (each.result.table.query("unit == 0")["score"].to_numpy() for each in slot.outcomes)
    assert sorted(slot.draw()[0].numbers()["Now − pinned"]) == pytest.approx(sorted(now - before), abs=1e-6)


def test_a_pinned_curve_keeps_its_chance_line_and_has_its_own_legend_entry():
    now, before = curve([0, 1], "Accuracy"), curve([0, 1], "Accuracy")
    now.plot.axes.hline(0.5, "chance")
    before.plot.axes.hline(0.25, "chance")
    both = compare(now, before, "x 1", "x 2").current
    assert {note["text"]: note["y"] for note in both.plot.layout["annotations"]} == {
        "chance": 0.5,
        "pinned chance": 0.25,
    }
    assert [trace["name"] for trace in both.plot.traces if trace["showlegend"]] == ["now: x 1", "pinned: x 2"]
    assert set(both.numbers()["Series"]) == {"now: x 1", "pinned: x 2"}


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
