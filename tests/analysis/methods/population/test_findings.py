"""What the decoding analyses claim, on sessions whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conformance.worlds import World, stimulus_effect

import spikelens
from spikelens.analysis.data.memory import from_counts
from spikelens.analysis.methods.population.findings import timecourse_finding
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.figures.population import decode, timecourse

RESPONSE = {"start_ms": 100, "stop_ms": 300}
SLIDING = {"start_ms": -100, "stop_ms": 400, "window_ms": 100, "step_ms": 100}
CODES_STIMULUS = World(trials=160).with_effects(stimulus_effect(1.0))


def run(analysis, data, **fields):
    fields = {"label": "stimulus", "permutations": 39, **fields}
    return spikelens.run({"analysis": analysis, "data": data, **fields}, cache=False)


def with_columns(session, **columns):
    return replace(session, trials=session.trials.assign(**columns))


def counted_session(codes, rates, seed=0, **columns):
    counts = np.random.default_rng(seed).poisson(rates)[..., None]
    return from_counts({"stimulus": codes, **columns}, counts, [0, 0.1])


@pytest.mark.parametrize(
    ("significant", "words"),
    [
        ("00000", "No evidence that stimulus is decodable; peak 0.90 at 300 ms"),
        ("10100", "Stimulus is decodable in 2 isolated windows ending at 100 and 300 ms;"),
        ("10110", "Stimulus is decodable from 300 ms;"),
        ("11111", "Stimulus is decodable already in the first window;"),
    ],
)
def test_a_time_course_follows_the_onset_rule(significant, words):
    stop_ms, p = 100 * np.arange(1, 6), np.where(np.array(list(significant)) == "1", 0.01, 0.5)
    table = pd.DataFrame({"start_ms": stop_ms - 100, "stop_ms": stop_ms, "score": [0.6, 0.7, 0.9, 0.7, 0.6]})
    request = parse_request({"analysis": "timecourse", "label": "stimulus"})
    assert timecourse_finding(request, table.assign(p=p), {"obstacle": ""}).text.startswith(words)


@pytest.mark.parametrize("analysis", ["timecourse", "decode", "generalisation", "importance", "trajectories"])
def test_a_perfect_score_that_cannot_be_tested_is_untestable(analysis):
    blocks, mixed = np.repeat([0, 1] * 2, 20), np.random.default_rng(0).permutation(80) % 2
    for codes, permutations, reason in ((blocks, 39, "blocks"), (mixed, 10, "10 permutations cannot reach")):
        session = counted_session(codes, 5 + 30 * (codes[:, None] == np.arange(4) % 2))
        finding = run(analysis, session, permutations=permutations).finding
        assert (finding.verdict, finding.p) == ("untestable", None) and reason in finding.text


@pytest.mark.parametrize("fields", [{}, {"classifier": "poisson"}])
def test_a_response_that_only_follows_the_stimulus_is_not_decodable_beyond_it(fields):
    results = [
        run("decode", CODES_STIMULUS.make(seed), label="response", **RESPONSE, **fields) for seed in range(8)
    ]
    assert all(result.finding.verdict == "supported" for result in results)
    assert sum(result.findings["beyond"].verdict == "no_evidence" for result in results) >= 7
    assert "beyond stimulus" in results[0].findings["beyond"].text and "held fixed" in results[0].methods()


def test_a_weak_code_for_the_response_is_found_beside_a_strong_one_for_the_stimulus():
    world = World(trials=240).with_effects(stimulus_effect(1.5), stimulus_effect(0.4, "response"))
    result = run("timecourse", world.make(0), label="response", **SLIDING)
    assert result.findings["beyond"].text.startswith("Response is decodable beyond stimulus, from 200 ms")
    assert timecourse.beyond(result).heading == result.findings["beyond"]


def test_a_pseudo_population_is_tested_beyond_the_stimulus_too():
    study = replace(CODES_STIMULUS, sessions=2).make(0)
    result = run("decode", study, label="response", permutations=19, **RESPONSE)
    assert [finding.verdict for finding in result.findings.values()] == ["supported", "no_evidence"]


def test_a_recoding_or_an_unrelated_label_gives_no_second_finding():
    session = CODES_STIMULUS.make(0)
    first, trials = session.trials["stimulus"] == "s0", session.trials.drop(columns="response")
    session = with_columns(
        replace(session, trials=trials),
        renamed=np.where(first, "left", "right"),
        finer=np.where(first, 0, 10) + np.arange(160) % 3,
        measured=first + np.random.default_rng(0).random(160) / 2,
    )
    assert list(run("decode", session, **RESPONSE).findings) == ["decodable"]


def test_the_curve_is_shown_whole_before_each_test():
    shown, fields = [], {"data": CODES_STIMULUS.make(0), "label": "response", "classifier": "logistic"}
    request = parse_request({"analysis": "timecourse", **fields, **SLIDING, "permutations": 19, "folds": 3})
    result = Runner(use_cache=False, on_partial=shown.append).run(request)
    assert [each.table["p"].notna().all() for each in shown] == [False, True]
    assert all(each.table["score"].equals(result.table["score"]) for each in shown)


def test_balancing_over_two_labels_removes_what_either_explains():
    rng = np.random.default_rng(0)
    first, second = rng.integers(2, size=(2, 1200))
    codes = (rng.random(1200) < 0.15 + 0.35 * (first + second)).astype(int)
    session = counted_session(codes, 5 + 20 * np.c_[first, second], first=first, second=second)
    scores = [
        run("decode", session, balance_over=over, permutations=0).table["score"][0]
        for over in ("first", ["first", "second"])
    ]
    assert scores[0] > 0.62 and abs(scores[1] - 0.5) < 0.06


@pytest.mark.parametrize("analysis", ["decode", "timecourse", "generalisation"])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.8, 0.2)])
def test_a_shift_in_rate_does_not_hide_a_transfer(analysis, shares):
    behaving = np.arange(300) >= 150
    codes = (np.random.default_rng(0).random(300) < np.where(behaving, *shares)).astype(int)
    rates = (20 + 4 * codes[:, None] * np.ones(12)) * np.where(behaving, 1.6, 1)[:, None]
    session = counted_session(codes, rates, context=np.where(behaving, "behaving", "passive"))
    sides = {"train_where": {"context": ["passive"]}, "test_where": {"context": ["behaving"]}}
    result = run(analysis, session, **sides)
    assert result.finding.text.startswith("Stimulus transfers from context passive to context behaving")
    assert result.table["score"][0] > 0.88 and "shifted to the mean" in result.methods()
    assert run(analysis, session, match_means=False, permutations=0, **sides).table["score"][0] < 0.55


def test_weights_fitted_to_noise_do_not_transfer():
    world = World(contexts=True).with_effects(stimulus_effect(2.0, context="behaving"))
    sides = {"train_where": {"context": ["passive"]}, "test_where": {"context": ["behaving"]}}
    verdicts = [run("decode", world.make(seed), **RESPONSE, **sides).finding.verdict for seed in range(12)]
    assert verdicts.count("supported") <= 1


def test_identical_areas_have_intervals_and_no_winner():
    world = World(trials=160, units=36, unequal=True).with_effects(stimulus_effect(0.6))
    for seed in range(3):
        result = run("importance", world.make(seed), **RESPONSE)
        groups = result.tables["groups"]
        assert result.findings["best"].verdict == "no_evidence" and "cannot be told apart" in str(
            result.findings["best"]
        )
        assert len(groups) == 3 and groups.eval("0 <= low < score < high <= 1").all()


def test_the_best_area_is_named_and_its_interval_ends_at_one():
    world = World(trials=160, units=24).with_effects(stimulus_effect(2.0, area="B"))
    result = run("importance", world.make(0), **RESPONSE)
    assert result.findings["best"].text.startswith("The best area is B")
    assert result.tables["groups"]["high"].max() == 1


def test_a_grid_names_no_best_setting():
    request = {"analysis": "grid", "data": World().make(0), "label": "stimulus", "C_values": [1, 4]}
    result = spikelens.run(request, cache=False)
    assert result.findings["best"].verdict == "untestable" and "C =" not in result.finding.text
    assert "C of 1 and 4" in result.methods() and "(C 1" not in result.methods()


def test_cards_hold_their_own_numbers_and_the_table_s_trial_ids():
    session = with_columns(CODES_STIMULUS.make(0), trial=1001 + np.arange(160))
    course = run("timecourse", session, permutations=0, **{**SLIDING, "stop_ms": 430})
    confusion = timecourse.predictions(course).table
    assert list(confusion) == ["true", "predicted", "trials", "share"] and confusion["trials"].sum() == 160
    assert any("the time from there to 430 ms is not used" in note for note in course.notes)
    regression = run("decode", session, label="reaction_ms", classifier="ridge", permutations=0)
    assert decode.predictions(regression).table["trial"].tolist() == list(range(1001, 1161))


def test_a_smoothed_window_on_its_own_keeps_its_score():
    fields = {**SLIDING, "smoothing": "exponential", "smoothing_ms": 20, "permutations": 0}
    course = run("timecourse", CODES_STIMULUS.make(0), **fields)
    [(_, link)] = timecourse.predictions(course).links
    alone = run(link.page or "timecourse", course.request.data, **{**fields, **link.fields})
    assert alone.table["score"].tolist() == [course.table["score"].max()]


def test_a_study_is_pooled_unless_its_sessions_are_to_be_averaged():
    study, fields = (
        replace(CODES_STIMULUS, sessions=3, subjects=3, trials=60).make(0),
        {**SLIDING, "permutations": 0},
    )
    each = [run("timecourse", source, **fields).table["score"] for source in study.sources]
    averaged = run("timecourse", study, study_view="sessions_averaged", **{**fields, "permutations": 39})
    np.testing.assert_allclose(averaged.table["score"], np.mean(each, axis=0), atol=1e-6)
    assert averaged.finding.verdict == "supported" and "pseudo" not in averaged.methods()
    pooled = run("timecourse", study, **fields)
    assert pooled.facts["pseudo_population"]
    links = [text for result in (pooled, averaged) for text, _ in timecourse.curve(result).links]
    assert {"Sessions averaged", "Units pooled"} <= set(links)
