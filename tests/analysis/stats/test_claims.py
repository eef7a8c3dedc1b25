import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spikelens.analysis.stats.claims import Evidence, claim, winner
from spikelens.analysis.stats.finding import Finding, described
from spikelens.analysis.stats.onsets import find_onset


@pytest.mark.parametrize(
    ("evidence", "text", "verdict"),
    [
        (Evidence(0.05), "Choice is decodable from 240 ms; peak 0.87", "supported"),
        (Evidence(0.051), "No evidence that choice is decodable; peak 0.87", "no_evidence"),
        (
            Evidence.of_permutations(1 / 11, 10),
            "Peak 0.87; 10 permutations cannot reach p ≤ 0.05",
            "untestable",
        ),
        (Evidence.of_permutations(np.nan, 0), "Peak 0.87; not tested", "untestable"),
        (Evidence(), "Peak 0.87; the data allows no test", "untestable"),
    ],
)
def test_a_claim_is_worded_by_its_evidence(evidence, text, verdict):
    finding = claim("choice is decodable", evidence, "peak 0.87", "choice is decodable from 240 ms")
    assert (finding.text, finding.verdict) == (text, verdict)
    assert finding.p == (None if verdict == "untestable" else evidence.p)


def test_a_verdict_cannot_contradict_its_p():
    with pytest.raises(ValueError, match="cannot be supported"):
        Finding("Choice is decodable", "supported", 0.2)


def test_a_name_keeps_its_spelling_at_the_start_of_a_sentence():
    texts = [described(text).text for text in ("mPFC at -30 ms", "neuron_2 alone", "unit ACC-215")]
    assert texts == ["mPFC at −30 ms", "neuron_2 alone", "Unit ACC-215"]


@given(st.lists(st.floats(0, 0.1), min_size=2, max_size=5))
def test_a_winner_beats_chance_and_every_rival(p):
    rivals = {f"rival {index}": Evidence(value) for index, value in enumerate(p[1:])}
    finding = winner("area", "V1", Evidence(p[0]), rivals, "scores 0.5 to 0.7")
    assert ("The best area is V1" in finding.text) == (finding.verdict == "supported") == (max(p) <= 0.05)


def test_those_that_cannot_be_told_apart_are_named():
    finding = winner("area", "V1", Evidence(0.01), {"V2": Evidence(0.4), "MT": Evidence(0.01)}, "")
    assert finding.text == "No evidence that one area is best; V1 and V2 cannot be told apart"


@pytest.mark.parametrize(
    ("significant", "time_ms", "phrase"),
    [
        ("........", None, ""),
        ("....xxx.", 150, "from 150 ms"),
        ("..x..xxx", 200, "from 200 ms"),
        ("xxxx....", None, "already in the first window, before the event"),
        (".xxx....", 0, "from 0 ms, before the event"),
        ("x...xxxx", 150, "from 150 ms, and briefly before the event"),
        ("..x.x.x.", None, "in 3 isolated windows ending at 50, 150 and 250 ms"),
    ],
)
def test_an_onset_starts_a_sustained_run(significant, time_ms, phrase):
    stop_ms = np.arange(-50.0, 301, 50)
    onset = find_onset(stop_ms - 100, stop_ms, [0.01 if mark == "x" else 0.5 for mark in significant])
    assert (onset.time_ms, onset.phrase) == (time_ms, phrase)


def test_what_rounds_to_zero_has_no_sign_and_a_symbol_keeps_its_case():
    assert described("ω² -0.00 to -0.03 (-0.004), at -0 ms").text == "ω² 0.00 to −0.03 (−0.004), at 0 ms"
