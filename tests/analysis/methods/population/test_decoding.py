"""`decode`, `timecourse` and `grid`, as users call them."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestCentroid
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens import InputError
from spikelens.analysis.core.problem.design import design_nulls, session_design
from spikelens.analysis.core.problem.trials import decoded_trials
from spikelens.analysis.data.activity import SpikeTrains
from spikelens.analysis.features.matrix import spike_features
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import Runner

SESSION = planted_session()
COURSE = {"start_ms": -200, "stop_ms": 500, "window_ms": 100, "step_ms": 50}


def decode(data=SESSION, **fields):
    defaults = {"analysis": "decode", "label": "stimulus", "start_ms": 100, "stop_ms": 300}
    if fields.get("analysis") != "grid":
        defaults["permutations"] = 0
    return spikelens.run({**defaults, "data": data, **fields}, cache=False)


def score(data=SESSION, **fields):
    return decode(data, **fields).table["score"].item()


def course(data=SESSION, **fields):
    return decode(data, **{"analysis": "timecourse", "permutations": None, **COURSE, **fields})


def with_columns(session=SESSION, **columns):
    return replace(session, trials=session.trials.assign(**columns))


def steady(rates_hz, **labels):
    """Rates [trial, unit] that hold from 100 to 300 ms."""
    return session_from_rates(rates_hz[..., None], [100, 300], labels)


@given(st.integers(1, 300), st.integers(1, 120), st.integers(-300, 0), st.booleans())
def test_sliding_counts_equal_the_general_ones(window_ms, step_ms, start_ms, backwards):
    on_edges = SpikeTrains.from_seconds([np.round(np.linspace(9, 250, 9000), 3)] * 8)
    for activity in (SESSION.activity, on_edges):
        selection = select(replace(SESSION, activity=activity))
        selection = replace(selection, rows=selection.rows[:: -1 if backwards else 1])
        windows = Windows.sliding(start_ms, 400, window_ms, step_ms)
        expected = selection.counts(windows).transpose(2, 0, 1)
        np.testing.assert_array_equal(spike_features(selection, windows).values, expected)


def test_the_planted_stretch_is_significant_and_no_other():
    result = course()
    table = result.table
    assert table["start_ms"].tolist() == list(range(-200, 401, 50))
    assert table["stop_ms"][table["p"] <= 0.05].tolist() == [150, 200, 250, 300, 350]
    assert (table["p"].min(), table["chance"][0]) == (1 / 200, 0.5)
    assert result.tables["significant"].to_numpy().tolist() == [[150, 350]]
    assert "199 local shuffles and 199 circular shifts" in result.request.methods_text(result.facts)


def test_the_score_is_published_before_its_test():
    partials = []
    request = parse_request({"analysis": "timecourse", "data": SESSION, **COURSE})
    final = Runner(False, lambda result: partials.append(result.table)).run(request).table
    assert partials[-1]["p"].isna().all() and partials[-1]["score"].equals(final["score"])


@pytest.mark.parametrize("fields", [{}, {"balance": "subsample"}, {"fold_scheme": "stratified"}], ids=str)
def test_each_permutation_reruns_the_whole_cross_validation(fields):
    weak = planted_session(60, effect_hz=1.5)
    result = decode(weak, permutations=19, **fields)
    request = result.request
    selection = decoded_trials(request, weak)
    sources = next(design_nulls(request, selection, session_design(request, selection)).batches(38))
    labels = weak.trials["stimulus"].to_numpy()
    nulls = np.array([score(with_columns(weak, stimulus=labels[rows]), **fields) for rows in sources])
    assert result.facts["threshold"] == pytest.approx(nulls.max())
    reached = (nulls.reshape(2, 19) >= result.table["score"][0] - 1e-9).sum(axis=1).max()
    assert result.table["p"][0] == (1 + reached) / 20


def test_memory_does_not_grow_with_permutations():
    def peak(permutations):
        tracemalloc.start()
        decode(permutations=permutations)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    decode(permutations=19)
    assert peak(5000) < 1.3 * peak(400)


def test_predictions_name_their_rows_and_add_up_to_the_confusion_table():
    session = with_columns(late=np.arange(120) >= 30)
    tables = decode(session, where={"late": [True]}, start_ms=0, stop_ms=120, bin_ms=40).tables
    predictions = tables["predictions"]
    assert predictions["true"].tolist() == session.trials["stimulus"][predictions["row"]].tolist()
    assert predictions["row"].tolist() == list(range(30, 120))
    assert (
        tables["confusion"]["trials"].tolist() == predictions.groupby(["true", "predicted"]).size().tolist()
    )


def test_bins_reveal_a_code_in_timing():
    codes = np.random.default_rng(0).integers(2, size=100)
    rates = 10 + 40.0 * (codes[:, None, None] == np.arange(2)) * np.ones((1, 6, 1))
    session = session_from_rates(rates, [100, 200, 300], {"stimulus": codes})
    assert score(session) < 0.65 < 0.95 < score(session, bin_ms=100)


@pytest.mark.parametrize("classifier", ["prototype", "correlation", "poisson", "gaussian", "lda", "svm"])
def test_a_silent_unit_changes_no_score(classifier):
    weak = planted_session(101, effect_hz=2)
    silent = SpikeTrains(weak.activity.ticks, np.r_[0, weak.activity.offsets])
    more = replace(weak, activity=silent, units=pd.DataFrame({"unit": range(9)}))
    fields = {"classifier": classifier, "metric": "roc_auc"}
    assert score(more, **fields) == score(weak, **fields)


@pytest.mark.parametrize("classifier", ["correlation", "poisson", "svm"])
def test_a_unit_that_fires_alike_on_every_trial_changes_no_score(classifier):
    weak = planted_session(101, effect_hz=2)
    trains = [weak.activity.train(unit) / 1e9 for unit in range(8)]
    stuck = SpikeTrains.from_seconds([*trains, weak.trials["onset"].to_numpy() + 0.2])
    more = replace(weak, activity=stuck, units=pd.DataFrame({"unit": range(9)}))
    fields = {"classifier": classifier, "metric": "roc_auc"}
    assert score(more, **fields) == score(weak, **fields)


def test_nested_selection_reports_what_it_chose_for_the_real_labels():
    result = decode(planted_session(effect_hz=60), tune=True, permutations=2)
    assert result.tables["chosen"].to_dict("records") == [{"shrinkage": 10, "fits": 10}]
    assert "Nested selection most often chose shrinkage 10: in 10 of 10 fits." in result.notes
    chosen = course(classifier="svm", tune=True, folds=2, start_ms=350).tables["chosen"]
    assert list(chosen) == ["C", "gamma", "fits"] and chosen["fits"].sum() == 4


def test_folds_from_a_column():
    session = with_columns(part=np.arange(120) % 3)
    assert decode(session, folds="part").tables["predictions"]["fold"].tolist() == [0, 1, 2] * 40


def test_a_code_that_reverses_between_contexts_generalises_below_chance():
    rng = np.random.default_rng(0)
    codes, context = rng.integers(2, size=(2, 160))
    session = steady(
        10 + 30.0 * ((codes ^ context)[:, None] == np.arange(8) % 2), stimulus=codes, context=context
    )
    within, across = (
        decode(session, train_where={"context": [0]}, test_where={"context": [tested]}) for tested in (0, 1)
    )
    assert within.table["score"][0] > 0.95 and across.table["score"][0] < 0.05
    assert across.tables["predictions"]["row"].tolist() == np.flatnonzero(context).tolist()


def test_scoring_against_another_column():
    session = with_columns(opposite=SESSION.trials["stimulus"].map({"s0": "s1", "s1": "s0"}))
    assert score(session, score_label="opposite") == pytest.approx(1 - score(session))


def test_balancing_over_the_stimulus_removes_its_share_of_choice():
    rng = np.random.default_rng(0)
    stimulus = rng.integers(2, size=400)
    choice = np.where(rng.random(400) < 0.8, stimulus, 1 - stimulus)
    sensory = 10 + 30.0 * (stimulus[:, None] == np.arange(8) % 2)
    fields = {"label": "choice", "balance_over": "stimulus", "permutations": 19}
    confounded = steady(sensory, stimulus=stimulus, choice=choice)
    balanced = decode(confounded, **fields).table.iloc[0]
    assert score(confounded, label="choice") > 0.75
    assert abs(balanced.score - 0.5) < 0.08 and balanced.p > 0.05
    both = steady(sensory + 20.0 * (choice[:, None] == np.arange(8) // 4), stimulus=stimulus, choice=choice)
    assert decode(both, **fields).table["p"][0] == 0.05


def test_subsampling_caps_every_class_and_the_validation_fold_never_trains():
    request = decode(train_per_class=7, folds=20, validation="test").request
    selection = decoded_trials(request, SESSION)
    tests, validations = (
        session_design(request.replace(validation=use), selection).plans()[0].splits
        for use in ("test", "validate")
    )
    for test, validation in zip(tests, validations, strict=True):
        assert np.bincount(selection.codes[test.train]).tolist() == [7, 7]
        assert test.train.tolist() == validation.train.tolist()
        assert len({*test.train, *test.test, *validation.test}) == 14 + 6 + 6
    assert session_design(request, selection).fewest_training == 7


def test_repeats_average_random_folds():
    weak = planted_session(effect_hz=2)
    spread = [
        np.std([score(weak, fold_scheme="random", repeats=repeats, seed=seed) for seed in range(8)])
        for repeats in (1, 12)
    ]
    assert 0 < spread[1] < spread[0] / 1.5


def test_shuffling_removes_what_noise_correlations_gave():
    """Shared noise hides the signal in each unit, and cancels between the two."""
    rng = np.random.default_rng(0)
    codes, shared = rng.integers(2, size=200), rng.uniform(100, 2000, (200, 1))
    session = steady(shared + 400.0 * codes[:, None] * [1, 0], stimulus=codes)
    assert score(session, shrinkage=0.01) > 0.9 > 0.7 > score(session, shrinkage=0.01, shuffle_noise=True)
    assert score(shuffle_noise=True) > 0.95


@pytest.mark.parametrize(
    "fields",
    [
        {"classifier": "knn", "tune": True},
        {"classifier": "svm", "tune": True, "components": 3},
        {"classifier": "logistic", "tune": True},
        {"tune": True, "best_units": 4},
        {"scale": "baseline", "classifier": "correlation"},
        {"scale": "baseline", "shuffle_noise": True},
        {"scale": "none", "shrinkage": 0},
        {"metric": "information"},
        {"metric": "peirce", "classifier": "poisson", "best_units": 4},
    ],
    ids=str,
)
def test_options_keep_a_strong_signal(fields):
    assert score(**fields) > 0.85


def test_regression():
    rng = np.random.default_rng(0)
    speed = rng.uniform(0, 1, 150)
    session = steady(10 + 200 * speed[:, None] * np.ones(8), speed=1000 + speed, other=rng.random(150))
    result = decode(session, label="speed", classifier="ridge", permutations=None)
    assert result.request.metric == "r2" and result.table["score"][0] > 0.9 and result.table["p"][0] == 0.005
    assert score(session, label="speed", classifier="svr", metric="correlation") > 0.9
    assert score(session, label="speed", classifier=LinearRegression()) > 0.9
    assert decode(session, label="other", classifier="ridge", permutations=99).table["p"][0] > 0.05


def test_any_estimator_works_from_python_and_is_never_cached():
    weak = planted_session(effect_hz=2)
    assert score(weak, classifier=NearestCentroid()) == score(weak, classifier="prototype")
    request = {"analysis": "decode", "data": weak, "start_ms": 100, "stop_ms": 300, "metric": "roc_auc"}
    few, many = (BaggingClassifier(n_estimators=count, random_state=0) for count in (1, 3))
    assert (
        len({spikelens.run({**request, "classifier": each}).table["score"][0] for each in (few, many)}) == 2
    )


@pytest.mark.parametrize(
    "fields", [{"smoothing": "gaussian"}, {"smoothing": "exponential", "history": 2}], ids=str
)
def test_no_information_appears_before_its_cause(fields):
    strong = planted_session(effect_hz=200)
    table = course(strong, start_ms=-50, window_ms=10, step_ms=10, **fields).table
    significant = table[table["p"] <= 0.05]
    assert 100 < significant["stop_ms"].min() <= 160 and significant["start_ms"].max() < 300


def test_the_trial_number_is_a_feature_only_when_asked():
    session = with_columns(planted_session(effect_hz=0), half=np.arange(120) // 60)
    plain, told = (course(session, label="half", trial_number=asked) for asked in (False, True))
    assert plain.table["score"].mean() < 0.6 and told.table["score"].min() > 0.85
    assert told.table["p"].isna().all() and "told from time" in told.notes[0]


def test_the_grid_is_published_fold_by_fold():
    partials = []
    request = parse_request({"analysis": "grid", "data": SESSION, "C_values": [1], "gamma_values": [0.1, 99]})
    final = Runner(False, lambda result: partials.append(result.table)).run(request).table
    assert len(partials) == 10 and partials[0]["score"].notna().all() and partials[-1].equals(final)


def test_the_default_grid_starts_at_the_event_and_centres_on_the_features():
    result = decode(analysis="grid", C_values=[1], start_ms=None, bin_ms=75)
    assert result.request.start_ms == 0 and len(result.table) == 7
    assert 2**-0.5 <= result.table["gamma"][4] * result.facts["features"] <= 2**0.5


def test_the_grid_takes_its_own_saved_view_and_not_that_of_decode():
    view = {"grid": {"start_ms": -100}, "decode": {"bin_ms": 100}}
    session = replace(SESSION, meta={**SESSION.meta, "view": view})
    request = decode(session, analysis="grid", C_values=[1], start_ms=None).request
    assert (request.start_ms, request.bin_ms) == (-100, None)


def test_the_grid_equals_single_decodings():
    weak = planted_session(effect_hz=3)
    table = decode(weak, analysis="grid", C_values=[10, 0.5], gamma_values=[0.01, 1]).table
    assert table["score"].tolist() == [
        score(weak, classifier="svm", C=C, gamma=gamma)
        for C, gamma in zip(table["C"], table["gamma"], strict=True)
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"classes": ["s0"]}, "one class"),
        ({"folds": 1}, "folds"),
        ({"folds": "nothing"}, "no column 'nothing'"),
        ({"classifier": "sklearn.svm.SVC"}, "classifier"),
        ({"estimator": "sklearn.svm.SVC"}, "from Python only"),
        ({"classifier": "ridge"}, "needs a number"),
        ({"metric": "r2"}, "does not score classes"),
        ({"classifier": "poisson", "components": 2}, "needs spike counts"),
        ({"balance_over": "stimulus"}, "occur with every class"),
        ({"train_where": {"stimulus": ["s0"]}}, "'s1' has 0 trials"),
        ({"test_where": {"stimulus": ["s0"]}}, "all of one class"),
        ({"score_label": "onset"}, "none of the classes"),
        ({"folds": 2, "validation": "test"}, "training set is empty"),
        ({"bin_ms": 500}, "longer than the range"),
        ({"analysis": "grid", "C_values": [0]}, "C_values"),
    ],
    ids=str,
)
def test_impossible_choices_are_explained(fields, message):
    with pytest.raises(InputError, match=message):
        decode(**fields)


def test_a_fit_that_does_not_converge_is_reported(monkeypatch):
    assert not decode(classifier="svm").notes
    monkeypatch.setattr("spikelens.analysis.decoding.classifiers.svm._MOST_STEPS", 3)
    assert "did not converge" in decode(classifier="svm").notes[0]


@pytest.mark.parametrize(("slow_from", "in_parts"), [(1, True), (1e12, False)])
def test_a_tested_curve_appears_in_parts_only_if_it_is_slow(monkeypatch, slow_from, in_parts):
    monkeypatch.setattr("spikelens.analysis.core.problem.problem._SLOW_PRODUCTS", slow_from)
    monkeypatch.setattr("spikelens.analysis.decoding.validation._CHUNK_VALUES", 10_000)
    request, shown = {"analysis": "timecourse", "data": planted_session(), "permutations": 19}, []
    Runner(use_cache=False, on_partial=shown.append).run(parse_request(request))
    assert shown[0].table.score.isna().any() == in_parts
