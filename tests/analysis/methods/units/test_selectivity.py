from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conformance.worlds import World, stimulus_effect
from sklearn.metrics import roc_auc_score
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

import spikelens
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.methods.units.significance import UnitTests

WINDOWS = {"start_ms": 0, "stop_ms": 300, "window_ms": 100, "step_ms": 100}


def run(data, **fields):
    return spikelens.run({"analysis": "selectivity", "data": data, **fields}, cache=False)


def made(trials=90, units=4, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "choice": rng.choice(["left", "right"], trials),
            "stimulus": rng.choice(["a", "b", "c"], trials),
            "side": rng.integers(2, size=trials),
            "pupil": rng.normal(size=trials),
        }
    )
    gain = (table["choice"] == "right") + (table["stimulus"] == "b") + (table["pupil"] > 0) * 1.0
    counts = rng.poisson(1 + gain.to_numpy()[:, None, None], (trials, units, 3))
    return table, counts


def session_of(table, counts):
    return spikelens.from_counts(table, counts, np.arange(4) / 10)


def columns(counts):
    return counts.reshape(len(counts), -1).T


@pytest.mark.parametrize("scale", [1, 200], ids=["few spikes", "many"])
@pytest.mark.parametrize("balance_over", [None, ["stimulus"], ["stimulus", "side"]])
def test_the_roc_area_is_scikit_learns_over_the_pairs_of_each_stratum(balance_over, scale):
    table, counts = made()
    result = run(session_of(table, scale * counts), label="choice", balance_over=balance_over, **WINDOWS)
    later = (table["choice"] == "right").to_numpy()
    strata = table.groupby(balance_over).indices.values() if balance_over else [np.arange(len(table))]
    pairs = [later[rows].sum() * (~later[rows]).sum() for rows in strata]
    areas = [[roc_auc_score(later[rows], column[rows]) for rows in strata] for column in columns(counts)]
    np.testing.assert_allclose(result.table["auroc"], np.average(areas, axis=1, weights=pairs), atol=1e-12)


def test_omega_squared_is_that_of_the_analysis_of_variance():
    table, counts = made(units=2)
    result = run(session_of(table, counts), label="stimulus", **WINDOWS)
    for column, ours in zip(columns(counts), result.table["omega_squared"], strict=True):
        anova = anova_lm(ols("y ~ stimulus", table.assign(y=column)).fit())
        error = anova["mean_sq"].iloc[1]
        assert ours == pytest.approx((anova["sum_sq"].iloc[0] - 2 * error) / (anova["sum_sq"].sum() + error))
    assert "auroc" not in result.table


def test_the_linear_model_is_that_of_statsmodels():
    table, counts = made(units=2)
    covariates = ["stimulus", "pupil", "trial_number"]
    result = run(session_of(table, counts), label="choice", covariates=covariates, **WINDOWS)
    models = result.tables["model"].groupby(["unit", "start_ms"])
    for column, (_, ours), row in zip(columns(counts), models, result.table.itertuples(), strict=True):
        data = table.assign(y=column, trial_number=np.arange(len(table)))
        fit = ols("y ~ choice + stimulus + pupil + trial_number", data).fit()
        squares = anova_lm(fit, typ=2)["sum_sq"][ours["term"]]
        np.testing.assert_allclose(ours["coefficient"], fit.params[1:], atol=1e-9)
        np.testing.assert_allclose(ours["partial_r2"], squares / (squares + fit.ssr), atol=1e-9)
        assert (row.coefficient, row.partial_r2) == pytest.approx(
            ours[["coefficient", "partial_r2"]].iloc[0].tolist()
        )


@pytest.mark.parametrize("field", ["balance_over", "covariates"])
def test_a_choice_that_only_follows_a_curved_stimulus_code_is_not_found(field):
    rng = np.random.default_rng(1)
    contrast = rng.integers(-2, 3, 300)
    table = pd.DataFrame({"contrast": contrast, "choice": rng.random(300) < 0.15 + 0.35 * np.abs(contrast)})
    session = session_of(table, rng.poisson(1 + 2 * np.abs(contrast)[:, None, None], (300, 30, 3)))
    assert run(session, label="choice", **WINDOWS).tables["units"]["selective"].all()
    held = run(session, label="choice", **{field: ["contrast"]}, **WINDOWS)
    assert held.finding.verdict == "no_evidence"
    assert held.tables["units"]["selective"].sum() <= 4


def test_every_arrangement_is_equally_likely_to_be_called_selective():
    statistics = (
        np.random.default_rng(0).random((50, 80)).argsort().reshape(1, 50, 40, 2).swapaxes(1, 2) + 1.0
    )
    tests = UnitTests(statistics)
    assert (tests.passing()[0, :, :, -1].sum(axis=0) == 2).all()
    assert np.array_equal(tests.passing()[0, 0, :, :-1], tests.p() <= 0.05)


def test_a_study_says_where_and_when_and_sets_two_labels_against_each_other():
    study = World(sessions=3, subjects=3).with_effects(stimulus_effect(1.5, area="B")).make(0)
    fields = {"start_ms": -100, "stop_ms": 400, "window_ms": 100, "step_ms": 100}
    result = run(study, label="stimulus", versus="reaction_ms", **fields)
    assert result.findings["groups"].text.endswith("in 1 of 3 areas: B")
    assert "from 200 ms" in result.findings["onset"].text
    shares = result.tables["shares"].set_index(["group", "stop_ms"])["share"]
    assert shares["B", 200] == 1 and shares["B", 0] < 0.2
    assert shares["all units", 200] == (result.table.query("stop_ms == 200")["p"] <= 0.05).mean()
    other = run(study, label="reaction_ms", **fields).tables["units"]["auroc"]
    assert result.tables["versus"]["versus_auroc"].tolist() == other.tolist()
    assert result.methods().startswith("The simulated data comprised 3 animals, 3 sessions, 36 units")


def test_a_unit_is_measured_on_the_trials_on_which_it_was_recorded():
    session = World().with_effects(stimulus_effect()).make(0)
    until = Intervals(*seconds_to_ticks(np.array([[0.0], [104.0]])))
    whole = run(replace(session, observed_by_unit={1: until}), label="stimulus", **WINDOWS).table
    early = run(session, label="stimulus", where={"onset": {"below": 104}}, **WINDOWS).table
    assert whole.query("unit == 1")["auroc"].tolist() == early.query("unit == 1")["auroc"].tolist()
    assert whole.query("unit == 2")["auroc"].tolist() != early.query("unit == 2")["auroc"].tolist()


def test_a_derived_label_in_a_window_that_ends_at_an_event_and_the_units_quality():
    onsets, lengths = 5.0 * np.arange(1, 41), np.tile([0.2, 0.3, 0.4, 0.5], 10)
    side = np.random.default_rng(0).integers(2, size=40)
    spikes = np.sort(np.r_[onsets + 0.1, onsets[side == 1] + 0.101, onsets + 2])
    trials = pd.DataFrame({"onset": onsets, "go_time": onsets + lengths, "side": side})
    session = spikelens.from_spikes(trials, {"a": spikes, "b": onsets[:20] + 0.1})
    derive = {"name": {"merge": "side", "into": {"x": [0], "y": [1]}}}
    units = run(session, label="name", derive=derive, stop_event="go_time").tables["units"].set_index("unit")
    assert units["auroc"]["a"] == pytest.approx(roc_auc_score(side, ((1 + side) / lengths).round(6)))
    assert units["presence"].tolist() == [1, 0.5]
    assert units["refractory_violations"].tolist() == [side.sum() / (len(spikes) - 1), 0]


def test_what_cannot_be_measured_is_named():
    table, counts = made()
    counts[:, 2] = 0
    session = session_of(table.assign(twin=table["choice"], block=np.arange(90) // 23 % 2), counts)
    result = run(session, label="choice", **WINDOWS)
    assert result.table.query("unit == 2")[["auroc", "p"]].drop_duplicates().values.tolist() == [[0.5, 1]]
    assert any(note.startswith("Silent units") and note.endswith(": 2.") for note in result.notes)
    assert "four blocks cannot be told from drift" in run(session, label="block", **WINDOWS).finding.text
    for fields, cause in [
        ({"units": [2]}, "every chosen unit is silent"),
        ({"classes": ["left"]}, "more than one class"),
        (
            {"where": {"pupil": {"above": table["pupil"].nlargest(4).min()}}, "label": "pupil"},
            "too few trials",
        ),
        ({"balance_over": "twin"}, "never varies with twin held fixed"),
        ({"covariates": "choice"}, "is the label itself"),
    ]:
        with pytest.raises(spikelens.InputError, match=cause):
            run(session, **{"label": "choice", **WINDOWS, **fields})


def test_premotor_units_signal_the_choice_only_after_the_stimulus(recordings):
    fields = {"start_ms": -200, "stop_ms": 400, "window_ms": 200, "step_ms": 200}
    table = run(recordings / "premotor-decision", label="choice", **fields).table
    selective = (table["p"] <= 0.05).groupby(table["stop_ms"]).sum()
    assert selective[0] <= 1 and selective[400] >= 12
