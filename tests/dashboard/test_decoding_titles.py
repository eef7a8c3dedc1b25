"""The findings that the decoding pages state, on results whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from synthetic import planted_session

import spikelens
from spikelens.analysis.wording.columns import value_name
from spikelens.dashboard.components.page import Click
from spikelens.dashboard.figures.scalespace import scalespace
from spikelens.dashboard.figures.studies import breakdown, compare, survey, sweep
from spikelens.dashboard.pages import all_pages


def run(analysis, session, **fields):
    return spikelens.run({"analysis": analysis, "data": session, "label": "stimulus", **fields})


@pytest.mark.parametrize(
    ("column", "value", "name"),
    [
        ("choice", "left", "left"),
        ("frequency_hz", 480.0, "480 Hz"),
        ("contrast", 0.5, "contrast 0.5"),
        ("rewarded", True, "rewarded True"),
        ("stimulus", "e2", "e2"),
    ],
)
def test_a_class_is_never_named_by_a_bare_number(column, value, name):
    assert value_name(column, value) == name


@pytest.mark.parametrize("effect_hz", [0, 30])
def test_significant_units_are_set_against_what_noise_gives(effect_hz):
    session = planted_session(trials=60, units=100, effect_hz=effect_hz)
    result = run("scalespace", session, windows_ms=[200], step_ms=100, permutations=39)
    verdicts = {card(result).heading.verdict for card in (scalespace.gallery, scalespace.latencies)}
    assert verdicts == {"supported" if effect_hz else "no_evidence"}


@pytest.mark.parametrize(("lengths_ms", "at_edge"), [([50, 100, 300], True), ([50, 300, 500], False)])
def test_a_sweep_says_when_its_best_value_is_its_largest(lengths_ms, at_edge):
    result = run("sweep", planted_session(effect_hz=10), start_ms=0, vary="length_ms", values=lengths_ms)
    title = sweep.summary(result).title
    assert "300 ms" in title and ("no larger window length was tried" in title) == at_edge


def test_one_session_gets_no_cards_that_need_several():
    session = planted_session()
    session = replace(session, trials=session.trials.assign(level_db=np.arange(120) % 3))
    compared = run("compare", session)
    assert "LDA" in compare.scatter(compared).title
    assert compare.subjects(compared) is None and compare.tests(compared) is None
    assert breakdown.overall(run("breakdown", session, column="level_db")) is None
    assert survey.sessions(run("survey", session)).title.endswith("in the only session")


@pytest.mark.parametrize(("page", "fields"), [("survey", {}), ("sweep", {"values": [300]})])
def test_a_click_on_a_block_opens_its_trials_alone(page, fields):
    session = planted_session()
    session = replace(session, trials=session.trials.assign(context=np.repeat(["passive", "behaving"], 60)))
    result = run(page, session, start_ms=0, **fields)
    assert len(result.table) == 2
    for row, group in result.table["group"].items():
        link = all_pages()[page].cards[0].on_click(result, Click(custom=row))
        assert (link.page, link.fields["where"]) == ("decode", {"context": [group]})
