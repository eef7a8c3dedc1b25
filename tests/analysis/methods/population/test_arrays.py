import numpy as np
import pandas as pd
import pytest
from mne.decoding import SlidingEstimator, cross_val_multiscore
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import spikelens
from spikelens import decode_timecourse


def planted(classes=2, trials=120, seed=0):
    """Counts whose last two of four times depend on the class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(trials) % classes)
    rates = np.full((trials, 6, 4), 4.0)
    rates[:, :, 2:] += 4 * (y[:, None] == np.arange(6) % classes)[..., None]
    return rng.poisson(rates), y


X, Y = planted()
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("prototype", NearestCentroid()),
        ("logistic", LogisticRegression(class_weight="balanced", tol=1e-8)),
        ("svm", SVC(class_weight="balanced", gamma="auto")),
        (TREE, TREE),
    ],
    ids=["prototype", "logistic", "svm", "estimator"],
)
def test_scores_equal_those_of_mne(ours, theirs):
    teslas = 1e-13 * (X + np.random.default_rng(1).normal(size=X.shape))
    sliding = SlidingEstimator(make_pipeline(StandardScaler(), theirs), scoring="accuracy", verbose=False)
    expected = cross_val_multiscore(sliding, teslas, Y, cv=KFold(5), verbose=False).mean(axis=0)
    found = decode_timecourse(teslas, Y, ours, metric="accuracy", folds=5, permutations=0)
    np.testing.assert_allclose(found.scores, expected)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize(
    "fields",
    [{}, {"classifier": "poisson", "seed": 3}, {"classifier": "ridge"}, {"classifier": "knn", "k": 3}],
    ids=str,
)
def test_scores_and_p_equal_those_of_the_timecourse_analysis(fields, ordered):
    counts, y = planted(classes=3)
    session = spikelens.from_counts({"y": y}, counts, np.arange(5) / 10, ordered=ordered)
    windows = {"start_ms": 0, "stop_ms": 400, "window_ms": 100, "step_ms": 100}
    request = {"analysis": "timecourse", "data": session, "label": "y", **windows, **fields}
    table = spikelens.run(request, cache=False).table
    found = decode_timecourse(counts, y, ordered=ordered, **fields)
    np.testing.assert_array_equal(found.scores, table["score"])
    np.testing.assert_array_equal(found.p, table["p"])
    assert found.chance == table["chance"][0]
    assert np.isnan(found.p).all() == any("no p" in note for note in found.notes)


def test_a_planted_effect_is_found_at_its_times():
    names = pd.Series(np.array(["right", "left"])[Y], index=np.arange(len(Y))[::-1], dtype="category")
    found = decode_timecourse(X, names)
    assert list(found.p <= 0.05) == list(found.scores > found.threshold) == [False, False, True, True]
    assert found.classes == ["left", "right"] and (found.confusion.sum(axis=2) == 60).all()


def test_drift_passes_a_plain_shuffle_but_not_the_default_test():
    y, significant = np.arange(240) // 20 % 2, []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        drift, order = rng.normal(size=(240, 12, 2)).cumsum(axis=0), rng.permutation(240)
        safe = decode_timecourse(drift, y, permutations=39)
        plain = decode_timecourse(drift[order], y[order], permutations=39, ordered=False)
        significant.append([safe.p.min() <= 0.05, plain.p.min() <= 0.05])
    safe, plain = np.mean(significant, axis=0)
    assert safe <= 0.1 and plain >= 0.9


def test_trials_sorted_by_class_get_a_note_and_no_p():
    order = np.argsort(Y)
    found = decode_timecourse(X[order], Y[order])
    assert np.isnan(found.p).all() and found.threshold is None and "no p" in found.notes[-1]


def test_an_offset_changes_no_score():
    scores = [decode_timecourse(X + offset, Y, permutations=0).scores for offset in (0, 30_000, -0.5)]
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2)


def test_folds_can_be_assigned_and_groups_stay_whole():
    assigned, groups = np.arange(len(Y)) % 4, np.arange(len(Y)) // 7
    np.testing.assert_array_equal(decode_timecourse(X, Y, folds=assigned, permutations=0).fold, assigned)
    fold = decode_timecourse(X, Y, groups=groups, permutations=0).fold
    assert (pd.Series(fold).groupby(groups).nunique() == 1).all() and fold.max() == 9


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": X[:, :, 0]}, r"X: it has shape \(120, 6\)"),
        ({"X": X[:, :0]}, "X: it has shape"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": [[[1, 2]], [[1]]]}, "differ in length"),
        ({"X": np.where(np.arange(6)[:, None] == 2, np.nan, X)}, "trial 0, unit 2 has a missing"),
        ({"X": np.ma.masked_equal(X, 0)}, "missing"),
        ({"X": X - 0.5, "classifier": "poisson"}, "needs spike counts"),
        ({"y": Y[1:]}, "X has 120 trials"),
        ({"y": None}, "y: it has shape"),
        ({"y": [*Y[1:], None]}, "trial 119 has no value"),
        ({"y": [*Y[1:], "a"]}, "mixes text and numbers"),
        ({"y": 0 * Y}, "two classes or more"),
        ({"y": np.linspace(0, 1, 120)}, "ridge"),
        ({"y": Y.astype(str), "classifier": "ridge"}, "needs numbers"),
        ({"classifier": "forest"}, "classifier"),
        ({"metric": "r2"}, "does not score classes"),
        ({"folds": 1}, "folds"),
        ({"folds": KFold(5)}, "it is a KFold"),
        ({"folds": list(KFold(5).split(Y))}, "folds: it has shape"),
        ({"folds": Y}, "would lack that class"),
        ({"groups": [1, 2]}, "groups: it has shape"),
        ({"permutations": -1}, "permutations"),
        ({"shrinkge": 1}, "Did you mean 'shrinkage'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(changes, message):
    with pytest.raises(spikelens.InputError, match=message):
        decode_timecourse(**{"X": X, "y": Y, **changes})
