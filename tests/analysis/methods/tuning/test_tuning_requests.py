"""Tuning, information and discrimination as users run them, and their figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic import session_from_rates

import spikelens
from spikelens import InputError
from spikelens.analysis.core.trials import select_trials
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.study import Study
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.methods.tuning.gaussian import PARAMETERS, gaussian
from spikelens.dashboard.pages import all_pages

ANGLES = np.arange(-40, 41, 10.0)
PLANTED = np.array([[40, -15, 14, 5], [25, 3, 20, 10], [60, 22, 11, 2], [-30, 5, 18, 40]], float)
ANALYSES = ("tuning", "information", "discrimination")


def tuned_session(planted=PLANTED, values=ANGLES, label="angle", repeats=60, x=None, seed=0, **options):
    """The planted rates from 0 to 500 ms, against `x` if that is not the label's values."""
    codes = np.random.default_rng(seed).permutation(np.tile(np.arange(len(values)), repeats))
    rates = gaussian(np.asarray(planted, float), values if x is None else x).T[codes, :, None]
    return session_from_rates(rates, [0, 500], {label: values[codes]}, seed, **options)


def run(analysis, data, **fields):
    window = {} if isinstance(data, str) else {"start_ms": 0, "stop_ms": 500}
    quick = {"populations": 2, "size": 16} if analysis == "discrimination" else {}
    return spikelens.run({"analysis": analysis, "data": data, **window, **quick, **fields}, cache=False)


def titles(result):
    """Draws every card of the result's page. A card that cannot be drawn says why."""
    found = []
    for card in all_pages()[result.request.analysis].cards:
        if card.when is None or card.when(result.request):
            try:
                if panel := card.draw(result):
                    found.append(panel.title)
            except InputError as error:
                found.append(str(error))
    assert not {"nan", "inf", "None"} & set(" ".join(found).replace("×", " ").replace("%", " ").split())
    assert result.request.methods_text(result.facts)
    return found


def noted(result, text):
    return any(text in note for note in result.notes)


def test_planted_parameters_are_recovered():
    table = run("tuning", tuned_session(repeats=300), label="angle").table
    assert table[list(PARAMETERS)].to_numpy() == pytest.approx(PLANTED, abs=1.5)
    assert (table["r2"] > 0.99).all() and set(table["width_unit"]) == {"angle"}


def test_a_frequency_is_fitted_in_octaves_with_its_peak_in_hertz():
    tones = np.geomspace(500, 16_000, 11)
    session = tuned_session([[40, np.log2(3000), 0.8, 5]], tones, "frequency_hz", 200, np.log2(tones))
    result = run("tuning", session)
    assert result.table.loc[0, ["peak", "width"]].tolist() == pytest.approx([3000, 0.8], rel=0.04)
    assert noted(result, "width in octaves")
    assert run("tuning", session, axis="linear").table.loc[0, "width"] > 1000


def test_curves_errors_and_p_match_pandas_and_scipy():
    session = tuned_session([[3, 0, 20, 10]], repeats=12)
    result = run("tuning", session)
    counts = select_trials(result.request, session).counts(Windows.single(0, 500))[:, 0, 0]
    rates = pd.Series(2.0 * counts, dtype=float).groupby(session.trials["angle"])
    curves = result.tables["curves"]
    assert curves["rate_hz"].tolist() == pytest.approx(rates.mean().tolist())
    assert curves["standard_error_hz"].tolist() == pytest.approx(rates.sem().tolist())
    assert result.table.loc[0, "p_anova"] == pytest.approx(stats.f_oneway(*(own for _, own in rates)).pvalue)


def test_correlations_match_scipy():
    result = run("tuning", "demo-learning/naive-1", by="none")
    tuned = result.table[result.table["tuned"]]
    for row in result.tables["correlations"].itertuples():
        assert (row.rho, row.p) == pytest.approx(tuple(stats.spearmanr(tuned[row.first], tuned[row.second])))


def test_noise_that_a_gaussian_fits_stays_out_of_the_model():
    result = run("tuning", tuned_session([[0, 0, 1, 10]] * 300, ANGLES[:6], repeats=20))
    assert (result.table["r2"] > 0.6).mean() > 0.3
    assert result.table["tuned"].mean() < 0.07
    assert noted(result, "what may be noise")


def test_silent_and_flat_units_stay_in_the_table_with_a_note():
    session = tuned_session(np.vstack([[0, 0, 1, 0], PLANTED, [0, 0, 1, 10]]))
    result = run("tuning", session, unit=0)
    assert result.table["tuned"].tolist() == [False, True, True, True, True, False]
    assert noted(result, "silent in this window: 0.")
    assert "Unit 0 is silent in this window" in titles(result)
    with_silent, without = (run("information", session, units=ids).table for ids in ([0, 1, 2, 3], [1, 2, 3]))
    kept = ["stimulus", "information", "threshold"]
    pd.testing.assert_frame_equal(with_silent[kept], without[kept])


def test_a_silent_session_has_notes_and_no_information():
    session = tuned_session([[0, 0, 1, 0]] * 3)
    assert titles(run("tuning", session))[0].startswith("No evidence that the units are tuned")
    for analysis in ANALYSES[1:]:
        with pytest.raises(InputError, match="Every unit is silent"):
            run(analysis, session)


def test_one_trial_of_each_stimulus_is_fitted_but_not_tested():
    session = tuned_session(PLANTED * [20, 1, 1, 20], repeats=1)
    result = run("tuning", session)
    assert "no stimulus is repeated" in titles(result)[0] and not result.table["tuned"].any()
    assert run("tuning", session, permutations=0).table["tuned"].all()
    for analysis in ANALYSES[1:]:
        with pytest.raises(InputError, match="Too few trials"):
            run(analysis, session)


def test_unobserved_trials_are_not_silence():
    session = tuned_session()
    middle = seconds_to_ticks(session.trials["onset"].to_numpy()[[270]]) - 1000
    seen = replace(session, observed_by_unit={0: Intervals(np.array([0]), middle)})
    result = run("tuning", seen)
    half = run("tuning", session, where={"onset": {"max": session.trials["onset"][269]}})
    assert result.table.loc[0, "amplitude"] == pytest.approx(half.table.loc[0, "amplitude"])
    assert np.isfinite(run("information", seen).tables["linear_fisher"]["information"]).all()


def test_a_measurement_is_binned_and_blocks_are_pointed_out():
    values = np.sort(np.random.default_rng(0).uniform(-40, 40, 1500))
    result = run("tuning", tuned_session(values=values, repeats=1), label="angle")
    assert result.table["peak"].tolist() == pytest.approx(PLANTED[:, 1], abs=1.5)
    assert noted(result, "cut into 24 bins") and not noted(result, "told from drift")
    blocked = session_from_rates(np.full((90, 1, 1), 10.0), [0, 500], {"angle": np.repeat(ANGLES, 10)})
    assert noted(run("tuning", blocked), "told from drift")


@pytest.mark.parametrize(
    ("analysis", "fields", "message"),
    [
        ("tuning", {"classes": [0, 10, 20]}, "has 3 values here .* at least 5"),
        ("tuning", {"axis": "octave"}, "has 4 values here"),
        ("tuning", {"by": "layer"}, "no session key or units column"),
        ("tuning", {"second_label": "angle"}, "another numeric label"),
        ("information", {"stimulus": 90}, "outside the tested range"),
        ("information", {"linear_units": 5}, "no session has 5 units"),
        ("discrimination", {"step": 100}, "reaches outside the tested range"),
        ("discrimination", {"stimulus": 40}, "no room for a step"),
    ],
)
def test_impossible_choices_are_explained(analysis, fields, message):
    with pytest.raises(InputError, match=message):
        run(analysis, tuned_session(), **fields)


def test_linear_fisher_of_too_many_units_is_refused():
    with pytest.raises(InputError, match="12 units need more than 15 trials"):
        run("information", tuned_session(np.tile(PLANTED, (3, 1)), repeats=7), linear_units=12)


def test_information_of_a_planted_population():
    result = run("information", tuned_session(repeats=1000), stimulus=-5)

    def rates(x):
        return gaussian(PLANTED, np.array([x]))[:, 0]

    expected = (0.5 * ((rates(-4.999) - rates(-5.001)) / 0.002) ** 2 / rates(-5)).sum()
    found = result.tables["groups"].iloc[0]
    assert found[["information", "threshold"]].tolist() == pytest.approx([expected, expected**-0.5], rel=0.06)
    linear = (0.5 * ((rates(0) - rates(-10)) / 10) ** 2 / ((rates(0) + rates(-10)) / 2)).sum()
    assert result.tables["linear_fisher"].set_index("stimulus")["information"][-5] == pytest.approx(
        linear, rel=0.15
    )
    u, v, alpha = 0.5 * rates(-10), 0.5 * rates(20), np.linspace(0, 1, 1001)[:, None]
    distance = (alpha * u + (1 - alpha) * v - u**alpha * v ** (1 - alpha)).sum(axis=1).max()
    assert result.tables["chernoff"].set_index(["first", "second"])["distance"][-10, 20] == pytest.approx(
        distance, rel=0.04
    )


def test_groups_of_unlike_size_are_matched():
    areas = {"area": ["small"] * 4 + ["large"] * 16}
    result = run("information", tuned_session(np.tile(PLANTED, (5, 1)), repeats=300, units=areas), by="area")
    assert result.facts["matched_units"] == 4 and set(result.tables["linear_fisher"]["units"]) == {4}
    assert result.tables["ratios"].loc[0, "ratio"] < 1.15
    assert titles(result)[0].startswith("No evidence that one group is best")


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_study_whose_sessions_differ(analysis):
    sessions = [
        tuned_session(name="a", day=1),
        tuned_session(values=ANGLES[:-1] + 5, name="b", seed=1, day=2, units={"unit": list("wxyz")}),
        tuned_session(label="other", name="c", day=3),
    ]
    result = run(analysis, Study.of("mixed", sessions), by="day")
    assert result.facts["groups"] == ["day 1", "day 2"] and noted(result, "Left out c")
    assert titles(result)


def test_listed_units_of_a_study_are_found_by_name_and_missing_ones_are_noted():
    study = Study.of("pair", [tuned_session(name="a"), tuned_session(name="b", seed=1)])
    result = run("tuning", study, units=["a/0", "b/1", 2, 99])
    assert result.table["name"].tolist() == ["a/0", "a/2", "b/1", "b/2"]
    assert noted(result, "no usable session has: 99.")


def test_the_demo_s_planted_cells_are_recovered():
    table = run("tuning", "demo-learning").table
    true = pd.concat(
        [source.load().units for source in open_data("demo-learning").sources], ignore_index=True
    )
    driven = true["true_amplitude_hz"] > 0
    assert (table["tuned"] == driven).mean() > 0.98
    assert np.log2(table["peak"] / true["true_peak_hz"])[driven].abs().median() < 0.05
    for name, unit in (("amplitude", "hz"), ("width", "octaves"), ("baseline", "hz")):
        assert (table[name] / true[f"true_{name}_{unit}"])[driven].median() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("model", ["gaussian", "pca"])
def test_training_shows_in_regular_spiking_cells_only(model):
    ratios = run("information", "demo-learning", model=model).tables["ratios"]
    top, last = ratios.iloc[0], ratios.iloc[-1]
    assert (top["group"], top["against"]) == ("expert, regular spiking", "naive, regular spiking")
    assert top["low"] > 1.5
    assert "fast" in last["group"] and "fast" in last["against"] and last["low"] < 1 < last["high"]


@pytest.mark.parametrize("cells", ["recorded", "synthetic"])
def test_simulated_observers_follow_theory(cells):
    fields = {"units": {"cell_type": ["fast spiking"]}, "by": "none", "size": 64, "populations": 8}
    tables = run("discrimination", "demo-learning", cells=cells, **fields).tables
    errors = tables["discrimination"].pivot_table("error", ["size", "step"], "readout").loc[64:]
    assert errors["maximum likelihood"].tolist() == pytest.approx(errors["theory"].tolist(), abs=0.03)
    d_prime = tables["d_prime"].set_index("readout")["d_prime"]
    assert d_prime["maximum likelihood"] == pytest.approx(d_prime["theory"], rel=0.1)
    largest = tables["estimation"].query("size == 256").set_index("readout")["error"]
    assert largest["maximum likelihood"] == pytest.approx(largest["bound"], rel=0.1)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_real_tones(recordings, analysis):
    data = str(recordings / "auditory-tones")
    result = run(analysis, data, start_ms=0, stop_ms=50)
    assert result.request.axis == "octave" and result.facts["tuned"] > 20
    assert titles(result)


def test_the_real_tones_tell_nothing_before_they_sound(recordings):
    assert run("tuning", str(recordings / "auditory-tones"), start_ms=-50, stop_ms=0).facts["tuned"] == 0


@pytest.mark.parametrize(("gain", "stop_ms"), [(0, 1000), (1, 250)])
def test_the_default_window_ends_with_a_clear_response(gain, stop_ms):
    angles = np.random.default_rng(0).permutation(np.arange(180) % 9 * 20)
    rates = np.full((180, 4, 3), 10.0)
    rates[..., 1] += gain * 90 * np.exp(-(((angles[:, None] - [0, 60, 80, 100]) / 30) ** 2))
    session = session_from_rates(rates, [-300, 0, 200, 1000], {"orientation": angles})
    result = spikelens.run({"analysis": "tuning", "data": session})
    assert result.request.range_ms == pytest.approx((0, stop_ms), abs=50)
