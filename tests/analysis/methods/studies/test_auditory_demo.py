"""What is planted in the simulated auditory study is found, and is not found once it is taken out."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from plotly.utils import PlotlyJSONEncoder

import spikelens
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.simulate import demo_parameters, simulated_study
from spikelens.analysis.data.study import Study
from spikelens.analysis.runtime.dispatch import request_class
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.address import Address
from spikelens.dashboard.pages import all_pages

BEHAVING_TONES = {"task": ["tones"], "context": ["behaving"]}
BEHAVING_SPEECH = {"task": ["speech"], "context": ["behaving"]}


@pytest.fixture(scope="module")
def unplanted():
    """Both contexts alike, a cortex that ignores what the rat heard, and an LFP that tells nothing."""
    parameters = demo_parameters("auditory")
    parameters["contexts"]["passive"] = parameters["contexts"]["behaving"]
    parameters["behaviour"]["percept_share"] = parameters["lfp"]["contrast_uv"] = 0
    return simulated_study("unplanted", parameters)


def run(analysis, data="demo-auditory", **fields):
    return spikelens.run({"analysis": analysis, "data": data, **fields})


def pair_tests(result):
    return result.tables["tests"].query("over == 'pairs'").set_index("group")


def test_behaving_beats_passive_for_tones_and_the_reverse_for_noise(unplanted):
    sessions = {"task": ["tones", "noise"]}
    tests = pair_tests(run("contexts", sessions=sessions))
    assert tests.loc["tones", "difference"] > 0.05 > -0.05 > tests.loc["noise", "difference"]
    assert (tests["p_t"] < 0.001).all()
    assert (pair_tests(run("contexts", unplanted, sessions=sessions))["p_t"] > 0.05).all()


def test_the_perceived_class_beats_the_true_one_at_small_shifts(unplanted):
    def better_at(data):
        tests = run("breakdown", data, sessions=BEHAVING_TONES, replicate="session").tables["follow_ups"]
        assert (tests["to"] == "perceived class").all()
        return tests["value"][(tests["p_bonferroni"] < 0.05) & (tests["difference"] > 0)].tolist()

    assert better_at("demo-auditory") == [1, 2, 4]
    assert better_at(unplanted) == []
    over_subjects = run("breakdown", sessions=BEHAVING_TONES).finding.text
    assert over_subjects.startswith("The perceived class is decoded better") and "6 animals" in over_subjects


def test_the_low_bands_of_the_lfp_carry_most_and_beat_spikes(unplanted):
    base = {"sessions": {**BEHAVING_SPEECH, "subject": ["rat1", "rat2"]}, "start_ms": 0, "stop_ms": 128}
    low, high = ["DC", "theta"], [f"gamma{hz}" for hz in range(30, 100, 10)] + ["high"]
    fields = {"features": "bands", "vary": "bands", "values": [low, high], **base}
    scores = run("sweep", **fields).table["score"].tolist()
    assert scores[0] > 0.75 and scores[1] < 0.56
    assert run("sweep", unplanted, **fields).table["score"].tolist() == pytest.approx([0.5, 0.5], abs=0.06)
    table = run("compare", vary="features", values=["spikes", "bands"], bin_ms=16, **base).table
    assert (table["bands"] > table["spikes"]).all()


def test_reference_words_are_decoded_and_a_session_without_lfp_gets_a_sentence():
    session = open_data("demo-auditory/rat1-day4-speech-behaving").load()
    study = Study.of("study", [session, replace(session, name="bare", lfp=None)][::-1])
    words = {"label": "word", "classes": ["bad", "gad", "sad", "tad"], "start_ms": 0, "stop_ms": 128}
    result = run("compare", study, vary="features", values=["spikes", "bands"], bin_ms=32, **words)
    assert result.facts["chance"] == 0.25 and result.table[["spikes", "bands"]].min(axis=None) > 0.45
    assert result.table["pair"].tolist() == [session.name]
    assert any("bare" in note and "LFP" in note for note in result.notes)


PAGES = ["contexts", "compare", "sweep", "breakdown", "survey", "population", "behaviour"]


@pytest.mark.parametrize("name", PAGES)
def test_every_card_draws_each_partial_result_or_says_why_not(name, monkeypatch):
    monkeypatch.setattr("spikelens.analysis.methods.studies.running._PUBLISH_EVERY_S", -1)
    sessions = {"subject": ["rat1"], "task": ["noise", "tones"]}
    extra = {"values": [-50, 50]} if name == "sweep" else {}
    results = []
    final = Runner(False, results.append).run(
        request_class(name)(data="demo-auditory", sessions=sessions, **extra)
    )
    for result in [*results[:3], final]:
        for card in all_pages()[name].cards:
            if card.request is None and (card.when is None or card.when(result.request)):
                try:
                    panel = card.draw(result)
                except spikelens.InputError:
                    assert result.partial
                    continue
                if panel is None:  # such as tests, which follow the last score
                    continue
                assert "nan" not in panel.title.lower()
                json.dumps(panel.plot and panel.plot.figure(), cls=PlotlyJSONEncoder)


@pytest.mark.parametrize("name", ["contexts", "compare", "sweep", "survey"])
def test_every_ready_made_setting_is_a_valid_request(name):
    bare = request_class(name)(data="demo-auditory")
    context = Runner().context(bare)
    offered = all_pages()[name].presets(bare.resolve(context), context)
    assert offered
    for _, link in offered:
        resolved = bare.replace(**link.fields).resolve(context)
        assert resolved.resolve(context) == resolved


def test_every_address_in_the_manual_is_a_valid_request():
    manual = (Path(__file__).parents[4] / "docs" / "auditory-cortex.md").read_text("utf-8")
    addresses = [Address.parse(text) for text in re.findall(r"`(/\w+\?[^`]+)`", manual)]
    assert len(addresses) == 13
    for address in addresses:
        request = request_class(address.page)(**{**address.fields, "data": "demo-auditory"})
        assert request.resolve(Runner().context(request)).stop_ms is not None
