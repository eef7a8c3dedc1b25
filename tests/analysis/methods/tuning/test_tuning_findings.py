"""What the tuning analyses claim, where it is easy to claim too much."""

import json
from dataclasses import replace

import numpy as np
import pytest
from conformance.worlds import wander
from synthetic import session_from_rates

import spikelens
from spikelens.analysis.data.study import Study
from spikelens.analysis.methods.tuning.gaussian import gaussian, gaussian_slope

LEVELS = np.arange(0, 90, 10.0)


def cells(count, tuned_share=1.0, amplitude_hz=30):
    amplitudes = amplitude_hz * (np.arange(count) % 5 < 5 * tuned_share)
    return np.c_[amplitudes, np.linspace(0, 80, count), np.full(count, 18), np.full(count, 5)]


def session(planted, repeats=12, seed=0, **options):
    levels = np.random.default_rng(seed).permutation(np.tile(LEVELS, repeats))
    return session_from_rates(
        gaussian(planted, levels).T[..., None], [0, 200], {"level": levels}, seed, **options
    )


def run(analysis, data, **fields):
    return spikelens.run(
        {"analysis": analysis, "data": data, "start_ms": 0, "stop_ms": 200, **fields}, cache=False
    )


def true_information(planted, x):
    return (0.2 * gaussian_slope(planted, x) ** 2 / gaussian(planted, x)).sum(axis=0)


@pytest.mark.parametrize("design", ["one block each", "three blocks each", "staircase"])
def test_drift_does_not_pass_for_tuning(design):
    rng = np.random.default_rng(0)
    codes = {
        "one block each": np.repeat(np.arange(9), 30),
        "three blocks each": np.repeat(np.concatenate([rng.permutation(9) for _ in range(3)]), 10),
        "staircase": np.abs((8 + np.cumsum(rng.choice([-1, 1], 270))) % 16 - 8),
    }[design]
    rates_hz = 20 * np.exp(0.4 * wander(rng, (270, 200, 1)))
    result = run("tuning", session_from_rates(rates_hz, [0, 200], {"level": LEVELS[codes]}))
    assert (result.table["p_anova"] <= 0.05).mean() > 0.2
    assert result.table["tuned"].mean() <= 0.05
    assert result.finding.verdict == ("untestable" if design == "one block each" else "no_evidence")


@pytest.mark.parametrize(("repeats", "tuned_share"), [(8, 1), (40, 1), (8, 0.2), (40, 0.2)])
def test_information_is_that_of_the_recorded_units_however_many_repeats(repeats, tuned_share):
    planted = cells(150, tuned_share)
    table = run("information", session(planted, repeats)).table
    true = true_information(planted, table["stimulus"].to_numpy())
    assert table["information"].mean() == pytest.approx(true.mean(), rel=0.15)


def test_observers_read_what_the_recorded_units_carry():
    planted = cells(150, 0.2)
    result = run("discrimination", session(planted, 8), size=16, populations=2, step=5)
    true = 5 * np.sqrt(16 * true_information(planted, LEVELS[3:6]).mean() / 150)
    assert result.tables["d_prime"]["d_prime"][0] == pytest.approx(true, rel=0.2)


def test_untuned_units_give_no_threshold_and_no_observers():
    noise = [session(cells(200, 0), seed=seed) for seed in range(3)]
    results = [run("information", each) for each in noise]
    empty = [result for result in results if result.finding.verdict == "no_evidence"]
    assert len(empty) >= 2 and all(result.table["threshold"].isna().all() for result in empty)
    assert empty[0].findings["threshold"].text.startswith("No threshold")
    assert run("discrimination", noise[results.index(empty[0])]).table.empty


def study(shares, repeats, subjects):
    sessions = [
        session(cells(20, share), own, seed, name=f"s{seed}", arm="ab"[seed % 2], subject=subject)
        for seed, (share, own, subject) in enumerate(zip(shares, repeats, subjects, strict=True))
    ]
    return run("information", Study.of("arms", sessions), by="arm")


def test_groups_are_matched_in_repeats_and_compared_over_subjects():
    unequal = study([1] * 6, [8, 40] * 3, "uvwxyz")
    assert unequal.finding.verdict == "no_evidence" and unequal.facts["repeats"] == 8
    different = study([1, 0.2] * 3, [20] * 6, "uvwxyz")
    assert "“a” has the most information per unit, over 6 subjects" in different.finding.text
    assert "t test over subjects" in different.methods()
    assert "in these two animals" in study([1, 0.2] * 3, [20] * 6, "uvuvuv").finding.text
    assert study([1, 0.2] * 3, [20] * 6, "uvuwux").finding.verdict == "untestable"


def test_independent_parameters_are_not_called_correlated():
    planted = np.random.default_rng(0).uniform([15, 10, 12, 3], [40, 70, 30, 10], (200, 4))
    result = run("tuning", session(planted, 8))
    assert result.tables["correlations"]["p"].min() < 0.001
    assert result.findings["correlated"].verdict == "no_evidence"


def test_a_peak_past_the_stimuli_is_given_as_a_bound():
    result = run("tuning", session(np.array([[80, -15, 30, 5.0]]), 100))
    assert result.findings["unit"].text.startswith("Unit 0 peaks at or below 0;")


def test_a_window_that_ends_at_an_event_gives_rates():
    whole = session(cells(10), 40)
    lengths_s = np.random.default_rng(1).uniform(0.1, 0.2, len(whole.trials))
    ended = replace(whole, trials=whole.trials.assign(offset_time=whole.trials["onset"] + lengths_s))
    result = spikelens.run(
        {"analysis": "tuning", "data": ended, "label": "level", "stop_event": "offset_time"}
    )
    assert result.table["amplitude"].median() == pytest.approx(30, rel=0.1)
    assert "from onset to offset" in result.methods()


def test_stimuli_that_differ_by_rounding_are_pointed_out_and_can_be_merged():
    exact = session(cells(10), name="exact")
    exact = replace(exact, trials=exact.trials.assign(level=exact.trials["level"] * 2.25))
    cut = replace(exact, name="cut", trials=exact.trials.assign(level=np.floor(exact.trials["level"])))
    both = Study.of("both", [exact, cut])
    apart = run("tuning", both)
    (note,) = (note for note in apart.notes if "rounding" in note)
    assert apart.facts["sessions"] == 2 and len(apart.facts["classes"]) == 13
    derive = json.JSONDecoder().raw_decode(note[note.index("{") :])[0]
    merged = run("tuning", both, derive=derive, label=next(iter(derive)))
    assert len(merged.facts["classes"]) == 9 and merged.table["tuned"].all()
