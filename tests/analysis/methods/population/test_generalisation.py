from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import spikelens
from spikelens.analysis.core.problem.prepare import prepare
from spikelens.analysis.data.memory import from_counts
from spikelens.analysis.data.study import Study
from spikelens.analysis.decoding import generalising, probing
from spikelens.analysis.decoding.generalising import Generaliser
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.figures.population import generalisation as figures

EDGES = np.arange(5) / 10
WINDOWS = {"label": "kind", "start_ms": 0, "stop_ms": 400, "window_ms": 100, "step_ms": 100}


def run(data, analysis="generalisation", **fields):
    return spikelens.run({"analysis": analysis, "data": data, **WINDOWS, **fields}, cache=False)


def grid(result, column="score"):
    return result.table[column].to_numpy().reshape(4, 4)


def planted(trials=120, classes=2, effect=4.0, seed=0):
    """Nothing in the first window, one code in the next two, and its opposite in the last."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(trials) % classes)
    rates, units = np.full((trials, 6, 4), 8.0), np.arange(6) % classes
    rates[..., 1:3] += effect * (codes[:, None] == units)[..., None]
    rates[..., 3] += effect * (codes[:, None] != units)
    return codes, rng.poisson(rates)


def session_of(codes, counts, columns=None, **fields):
    return from_counts({"kind": codes, **(columns or {})}, counts, EDGES, **fields)


def slow_map(estimator, codes, counts, splits):
    predicted, true = [], np.concatenate([codes[test] for _, test in splits])
    for train, test in splits:
        model = make_pipeline(StandardScaler(), estimator)
        stacked = counts[test].transpose(2, 0, 1).reshape(-1, counts.shape[1])
        predicted.append(
            [model.fit(counts[train, :, at], codes[train]).predict(stacked).reshape(4, -1) for at in range(4)]
        )
    return np.array(
        [[balanced_accuracy_score(true, cell) for cell in row] for row in np.concatenate(predicted, 2)]
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("prototype", NearestCentroid()),
        ("svm", SVC(gamma="auto", class_weight="balanced")),
        ("knn", KNeighborsClassifier(10)),
    ],
)
def test_the_map_matches_scikit_learn(name, estimator, classes):
    codes, counts = planted(classes=classes, effect=2)
    fold = np.arange(120) * 4 // 120
    expected = slow_map(estimator, codes, counts, [(fold != each, fold == each) for each in range(4)])
    found = run(session_of(codes, counts), classifier=name, folds=4, permutations=0)
    np.testing.assert_allclose(grid(found), expected, atol=0.01)


@pytest.mark.parametrize(
    "fields",
    [
        *({"classifier": name} for name in ("lda", "prototype", "correlation", "poisson", "gaussian")),
        *({"classifier": name} for name in ("logistic", "knn", "svm", "ridge", "svr")),
        {"estimator": NearestCentroid()},
        {"metric": "roc_auc", "components": 3},
        {"best_units": 3, "scale": "none"},
        {"tune": True},
        {"balance": "subsample", "repeats": 2, "shuffle_noise": True},
        {"classes": [0, 1], "metric": "roc_auc", "trial_number": True},
    ],
    ids=str,
)
def test_the_diagonal_is_the_time_course(fields):
    session, fields = session_of(*planted(classes=3, effect=2)), {"folds": 4, "permutations": 0, **fields}
    course = run(session, "timecourse", **fields).table["score"]
    np.testing.assert_allclose(np.diag(grid(run(session, **fields))), course, atol=1e-4)


@given(st.sampled_from(probing.LINEAR), st.integers(2, 4), st.integers(0, 99), st.booleans())
def test_the_linear_shortcut_and_small_chunks_change_no_null(name, classes, seed, small):
    request = run(
        session_of(*planted(48, classes, seed=seed)), classifier=name, folds=3, permutations=0
    ).request
    problem = prepare(request.replace(permutations=2), Runner().context(request))
    plan = problem.design.plans(next(problem.nulls.batches(4)))[0]
    direct = Generaliser(problem.features.values, problem.decoder, False)
    expected = direct.scores(slice(1, 4), plan)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generalising, "_DECISION_VALUES", 1000)
        patch.setattr(probing, "_TEST_VALUES", 1)
        found = replace(direct, linear=not small).scores(slice(1, 4), plan)
    # Counts can tie exactly, and rounding then decides a trial.
    assert np.abs(found - expected).max() < 0.03 and np.median(np.abs(found - expected)) < 1e-5


@pytest.mark.parametrize("rare", [0, 1])
def test_a_class_that_a_permutation_leaves_out_of_training_is_not_predicted(rare):
    request = run(session_of(*planted(48)), folds=3, permutations=0).request
    problem = prepare(request, Runner().context(request))
    plan = replace(problem.plans[0], labels=np.where(np.arange(48) < 8, rare, 1 - rare)[None])
    fast, slow = (Generaliser(problem.features.values, problem.decoder, linear) for linear in (True, False))
    np.testing.assert_allclose(fast.scores(slice(4), plan), slow.scores(slice(4), plan))


def test_a_lasting_code_and_a_changed_one_are_told_apart():
    result = run(session_of(*planted()))
    expected = [[0, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]
    assert (grid(result, "p") <= 0.05).astype(int).tolist() == expected
    assert grid(result)[1, 3] < 0.25
    assert "33% of the pairs" in figures.map_panel(result).title


def test_noise_is_rarely_significant():
    found = [
        run(session_of(*planted(60, effect=0, seed=seed)), permutations=39).table["p"].min()
        for seed in range(60)
    ]
    assert np.mean(np.array(found) <= 0.05) <= 0.07


def test_training_on_noise_does_not_borrow_a_later_signal():
    results = [run(session_of(*planted(effect=30, seed=seed)), permutations=39) for seed in range(20)]
    beyond = [grid(result)[0].max() > result.facts["threshold"] for result in results]
    assert sum(beyond) > 5  # what the correction over the map would pass by itself
    assert sum(grid(result, "p")[0].min() <= 0.05 for result in results) <= 1


def test_no_test_trial_trains():
    """Every window is the same noise, which a nearest neighbour would recognise at any time."""
    codes, counts = planted(200, effect=0)
    same = np.repeat(counts[..., :1], 4, axis=2)
    assert grid(run(session_of(codes, same), classifier="knn", k=1)).max() < 0.6
    study = Study.of("two", [session_of(codes, same, name="a"), session_of(codes[::-1], same, name="b")])
    assert grid(run(study, classifier="knn", k=1)).max() < 0.6


def test_training_in_one_condition_and_testing_in_another():
    codes, counts = planted(240)
    reverse = np.arange(240) % 2 == 1
    session = session_of(
        np.where(reverse, 1 - codes, codes), counts, {"rule": np.where(reverse, "anti", "pro")}
    )
    result = run(session, train_where={"rule": ["pro"]}, test_where={"rule": ["anti"]})
    assert np.argwhere(grid(result, "p") <= 0.05).tolist() == [[1, 3], [2, 3], [3, 1], [3, 2]]
    assert result.tables["training"]["score"][1] > 0.8 > 0.25 > grid(result)[1, 1]


def test_training_on_one_session_and_testing_on_another():
    (codes, counts), (other_codes, other) = planted(), planted(80, seed=1)
    order = [5, 0, 3, 4, 1]  # in another order, and one is lost
    meta = {"subject": "rat", "date": "monday"}
    sessions = [
        session_of(codes, counts, name="passive", **meta),
        session_of(other_codes, other[:, order], units={"unit": order}, name="behaving", **meta),
        session_of(codes, counts + 1, name="stranger", subject="mouse"),
    ]
    study = Study.of("study", sessions)
    result = run(study, train_session="passive", classifier="prototype", match_means=False)
    both = np.r_[codes, other_codes], np.r_[counts, other][:, sorted(order)]
    expected = slow_map(NearestCentroid(), *both, [(np.arange(120), np.arange(120, 200))])
    np.testing.assert_allclose(grid(result), expected)
    assert result.request.test_session == "behaving" and result.facts["units"] == 5
    assert np.argwhere(grid(result, "p") <= 0.05).tolist() == [[1, 1], [1, 2], [2, 1], [2, 2], [3, 3]]
    for data, test_session, sentence in [
        (study, "stranger", "not the same"),
        (study, "passive", "the session that trains"),
        (study, "../behaving", "the study has no"),
        (sessions[0], "behaving", "needs a study"),
    ]:
        with pytest.raises(spikelens.InputError, match=sentence):
            run(data, train_session="passive", test_session=test_session)


def test_a_pseudo_population_has_the_time_course_as_its_diagonal():
    study = Study.of(
        "study", [session_of(*planted(40 + 20 * n, effect=3, seed=n), name=f"s{n}") for n in range(2)]
    )
    result = run(study, permutations=19, folds=4, pseudo_trials=0)
    np.testing.assert_allclose(
        np.diag(grid(result)),
        run(study, "timecourse", permutations=0, folds=4, pseudo_trials=0).table["score"],
    )
    assert grid(result, "p")[1, 2] <= 0.05


def test_a_map_past_the_limit_is_refused():
    with pytest.raises(spikelens.InputError, match="The map comes to"):
        run(session_of(*planted(20)), step_ms=0.1)


def test_choice_lasts_in_premotor_cortex(recordings):
    fields = {"label": "choice", "start_ms": -200, "stop_ms": 600, "window_ms": 200, "step_ms": 200}
    result = run(recordings / "premotor-decision", classifier="prototype", **fields)
    p = grid(result, "p")
    assert p[2:, 2:].max() <= 0.05 < min(p[0].min(), p[:, 0].min())
    # The range leaves out the shortest trials, so the reference value is met only roughly.
    assert grid(result)[2, 2] == pytest.approx(0.845, abs=0.03)
