"""Pickers, address and cards agree after a change of session or filter, a link, a Ready-made and Cancel."""

import pytest
from talking import Talker

from spikelens.dashboard.address import Address
from spikelens.dashboard.controller.catalog import Catalog
from spikelens.dashboard.controller.links import follow
from spikelens.dashboard.controller.pickers import options_of
from spikelens.dashboard.controller.suggestions import read_suggestions
from spikelens.dashboard.controller.view import open_view
from spikelens.dashboard.plotting.panel import Link

CHARLIE, JACOB = "prefrontal-two-step/charlie-07", "prefrontal-two-step/jacob-08"
CORI, LEDERBERG = "neuropixels-contrast/cori-2016-12-17", "neuropixels-contrast/lederberg-2017-12-06"
QUICK = "start_ms=0&stop_ms=200&permutations=0"


@pytest.fixture(scope="module")
def catalog(recordings):
    return Catalog([recordings / name for name in ("prefrontal-two-step", "neuropixels-contrast")])


@pytest.fixture
def tab(catalog):
    return Talker(catalog)


def units_of(catalog, name):
    return catalog.find(name)[1].load().units


def test_an_area_that_the_next_session_lacks_is_dropped_and_the_page_draws(tab, catalog):
    assert "VISl" in set(units_of(catalog, CORI).area) - set(units_of(catalog, LEDERBERG).area)
    tab.open(f'decode?data={CORI}&{QUICK}&units={{"area":["VISl"]}}')
    assert (tab.dropped, tab.fields["units"]) == ([], {"area": ["VISl"]})
    tab.set("data", LEDERBERG)
    assert tab.dropped == [f"Units: dropped area = VISl, since {LEDERBERG} has none."]
    assert ("units" in tab.fields, tab.messages, tab.pickers["units"]) == (False, [], [])
    assert tab.set("seed", 1).dropped == []


def test_only_the_dead_part_of_a_filter_is_dropped_and_the_rest_is_named_on_the_card(tab):
    tab.open(f"decode?data={CHARLIE}&{QUICK}")
    tab.set("where", ["side = 1", "side = 77", "reaction_ms > 300", "reaction_ms < 0", "colour != red"])
    assert tab.pickers["where"] == ["side = 1", "reaction_ms > 300"]
    assert "dropped side = 77, reaction_ms < 0, colour != red" in tab.dropped[0]
    assert "Trials: side = 1, reaction_ms > 300" in tab.text_of("foot")


def test_a_value_of_any_session_applies_to_the_study_and_is_suggested(tab, catalog):
    areas = {area for source in catalog.find(CORI)[0].sources for area in source.load().units.area}
    rare = min(areas - set(units_of(catalog, CORI).area))
    view = open_view(Address("decode", {"data": "neuropixels-contrast"}), catalog)
    while read_suggestions(view) < 1:
        pass
    assert {f"area = {area}" for area in areas} <= set(options_of(view, "units"))
    assert tab.open(f'population?data=neuropixels-contrast&units={{"area":["{rare}"]}}').dropped == []


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        ("psth", {"units": [3, 4]}),
        ("psth", {"units": {"unit": [3, 4]}}),
        ("psth", {"unit": 3}),
        ("clusters", {"branches": [[3, 4]]}),
    ],
)
def test_ids_of_units_stay_with_their_session(tab, page, fields):
    address = Address(page, {"data": CORI, **fields})
    tab.send({"type": "set", "name": "data", "value": LEDERBERG}, {"type": "cancel"}, address=str(address))
    assert tab.fields == {"data": LEDERBERG}
    assert tab.dropped[0].startswith(f"Dropped what was chosen for {CORI}: ")


@pytest.mark.parametrize("page", ["psth", "drift", "scalespace", "joint"])
def test_a_unit_that_a_filter_leaves_out_leaves_its_picker(tab, catalog, page):
    first, *others = units_of(catalog, CHARLIE).unit.tolist()[:3]
    address = f"{page}?data={CHARLIE}&unit={first}"
    tab.send({"type": "set", "name": "units", "value": others}, {"type": "cancel"}, address=address)
    assert tab.fields == {"data": CHARLIE, "units": others}
    assert tab.pickers["unit"] in (None, *others)
    assert first in tab.dropped[0]


def test_a_label_that_the_data_lacks_is_dropped_with_its_classes_and_a_wrong_number_stays(tab):
    tab.open(f"decode?data={CHARLIE}&{QUICK}&label=colour&classes=[1]")
    assert not {"label", "classes"} & tab.fields.keys() and "“colour”" in tab.dropped[0] and not tab.messages
    tab.set("stop_ms", -50)
    assert (tab.fields["stop_ms"], tab.dropped) == (-50, [])
    assert tab.messages == ["Stop (-50) is not after Start (0). Move one of them."]


def test_a_column_that_works_as_a_label_stays_though_it_is_not_offered(tab):
    tab.open(f"decode?data={CHARLIE}&{QUICK}&label=reinforcer_time").set("data", JACOB)
    assert (tab.fields["label"], tab.dropped, tab.messages) == ("reinforcer_time", [], [])


def test_a_derived_label_is_offered_and_filtered_by(tab):
    derive = 'derive={"before":{"previous":"side"}}'
    tab.open(f'decode?data={CHARLIE}&{QUICK}&label=before&where={{"before":[1,2]}}&{derive}')
    assert (tab.dropped, tab.messages, tab.pickers["label"]) == ([], [], "before")


def test_split_takes_a_typed_threshold(tab):
    tab.open(f"decode?data={CHARLIE}&{QUICK}&label=reaction_ms").set("split", ["median", "412.5"])
    assert (tab.fields["split"], tab.pickers["split"], tab.dropped) == (412.5, ["412.5"], [])
    assert "above 412.5" in tab.text_of("foot")


def test_a_link_keeps_the_label_in_view_and_the_settings_that_both_pages_have(catalog):
    fields = {"data": CHARLIE, "classifier": "svm", "C": 4, "window_ms": 50, "where": {"side": [1, 2]}}
    view = open_view(Address("timecourse", fields), catalog)
    kept = {name: value for name, value in fields.items() if name != "window_ms"}
    led = follow(view, Link({"stop_ms": 300}, "decode"))
    assert led == Address("decode", kept | {"label": view.request.label, "stop_ms": 300})


def test_a_link_to_another_label_leaves_the_classes_behind(catalog):
    view = open_view(Address("decode", {"data": CHARLIE, "label": "side", "classes": [1, 2]}), catalog)
    assert "classes" not in follow(view, Link({"label": "reward_code"})).fields
    assert "classes" in follow(view, Link({"label": "side"})).fields


def test_a_ready_made_replaces_the_one_before_and_nothing_else(tab):
    address = f"reaction?data={CHARLIE}&classifier=prototype"
    for name, own in (
        ("Outer quartiles", {"split": "quartiles"}),
        ("Regression", {"regress": True}),
        ("Fast against slow", {}),
    ):
        tab.send({"type": "set", "name": "ready_made", "value": name}, {"type": "cancel"}, address=address)
        assert tab.fields == {"data": CHARLIE, "classifier": "prototype", "label": "reaction_ms", **own}
        assert tab.pickers["ready_made"] == name
        address = tab.address


@pytest.mark.parametrize("page", ["contexts", "psth", "decode"])
def test_the_rail_keeps_all_sessions(tab, page):
    address = f"{page}?data=prefrontal-two-step"
    reply = tab.send({"type": "set", "name": "seed", "value": 1}, {"type": "cancel"}, address=address).reply
    assert reply["carried"] == "?data=prefrontal-two-step"


def test_cancel_keeps_a_queued_change_and_starts_no_work(tab):
    tab.open(f"decode?data={CHARLIE}&{QUICK}")
    tab.send({"type": "set", "name": "permutations", "value": 99_999}, {"type": "cancel"})
    assert tab.fields["permutations"] == tab.pickers["permutations"] == 99_999
    assert tab.reply["cancelled"] and "score" in tab.reply["stale"] and tab.jobs.idle


def test_a_change_after_cancel_is_computed(tab):
    tab.open(f"decode?data={CHARLIE}&{QUICK}").send(
        {"type": "cancel"}, {"type": "set", "name": "seed", "value": 2}
    )
    assert (tab.fields["seed"], tab.reply["cancelled"], tab.reply["stale"]) == (2, False, [])
