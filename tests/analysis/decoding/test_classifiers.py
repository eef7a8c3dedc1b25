"""One conformance suite that every classifier passes, and each one against its reference."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from spikelens.analysis.decoding.classifiers import closed_form
from spikelens.analysis.decoding.classifiers.discriminant import lda, ridge
from spikelens.analysis.decoding.classifiers.estimators import fitted
from spikelens.analysis.decoding.classifiers.logistic import logistic
from spikelens.analysis.decoding.classifiers.neighbours import knn
from spikelens.analysis.decoding.classifiers.reduction import on_best_units, on_components
from spikelens.analysis.decoding.classifiers.svm import svm
from spikelens.analysis.decoding.folds import contiguous, stratified
from spikelens.analysis.decoding.linalg import solve
from spikelens.analysis.decoding.metrics import METRICS
from spikelens.analysis.decoding.plan import Plan, Split, splits_of
from spikelens.analysis.decoding.search import Candidates, tuned
from spikelens.analysis.decoding.training import Training
from spikelens.analysis.decoding.validation import Decoder, cross_validate

BALANCED = METRICS["balanced_accuracy"]
CLASSIFIERS = {
    "prototype": closed_form.prototype,
    "correlation": closed_form.correlation,
    "poisson": closed_form.poisson,
    "gaussian": closed_form.gaussian,
    "lda": lda,
    "logistic": logistic,
    "knn": knn,
    "svm": svm,
    "linear svm": partial(svm, kernel="linear"),
    "estimator": partial(fitted, estimator=GaussianNB()),
    "pca": partial(on_components, classifier=lda, components=4),
    "best units": partial(on_best_units, classifier=lda, count=6, units=np.arange(12)),
    "tuned": partial(tuned, candidates=Candidates.of_svm([0.1, 10], [0.01, 0.1], "rbf"), metric=BALANCED),
}
REGRESSORS = {
    "ridge": partial(ridge, shrinkage=0.1),
    "svr": partial(svm, kernel="linear"),
    "estimator": partial(fitted, estimator=Ridge()),
    "best units": partial(
        on_best_units, classifier=partial(ridge, shrinkage=0.1), count=6, units=np.arange(12)
    ),
}
every_classifier = pytest.mark.parametrize("rule", CLASSIFIERS.values(), ids=CLASSIFIERS)


def counts(classes=3, trials=90, units=12, effect=0.6, seed=0):
    """Poisson counts [1, trial, unit] with unequal classes."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(trials) % (classes + 1) % classes)
    rates = 8 * np.exp(effect * rng.normal(size=(classes, units)))
    return rng.poisson(rates[labels])[None].astype(np.float32), labels


def plan_of(labels, classes, folds=5):
    return Plan(np.atleast_2d(labels), classes, splits_of(contiguous(labels.shape[-1], folds)))


def outcome(rule, features, labels, classes, metric=BALANCED):
    return cross_validate(features, [plan_of(labels, classes)], Decoder(rule, metric))


@every_classifier
@pytest.mark.parametrize("classes", [2, 4])
def test_signal_is_found_and_noise_is_not(rule, classes):
    assert outcome(rule, *counts(classes, 120), classes).scores[0] > 0.9
    noise = [outcome(rule, *counts(classes, 120, effect=0, seed=seed), classes).scores for seed in range(5)]
    assert np.mean(noise) == pytest.approx(1 / classes, abs=0.06)


@every_classifier
@pytest.mark.parametrize("classes", [2, 3])
def test_batches_equal_one_at_a_time(rule, classes):
    windows = np.concatenate([counts(classes, effect=0.1, seed=seed)[0] for seed in (0, 1)])
    permutations = np.array([counts(classes, seed=seed)[1] for seed in (0, 1, 2)])
    decoder = Decoder(rule, BALANCED)
    together = decoder.tally(windows, plan_of(permutations, classes)).confusion
    for window, permutation in np.ndindex(2, 3):
        alone = decoder.tally(windows[window, None], plan_of(permutations[permutation], classes)).confusion
        np.testing.assert_array_equal(together[window, permutation], alone[0, 0])


@pytest.mark.parametrize(
    ("rule", "classes"),
    [(rule, 3) for rule in CLASSIFIERS.values()] + [(rule, 0) for rule in REGRESSORS.values()],
    ids=[*CLASSIFIERS, *REGRESSORS],
)
def test_nothing_is_learnt_from_test_trials(rule, classes):
    """Whatever the test trials and their labels are, the fitted model answers a probe to the last bit."""
    features, labels = counts(effect=0.2)
    probe, labels = counts(trials=20, seed=5)[0], labels if classes else labels.astype(float)
    spoilt, relabelled = features.copy(), labels.copy()
    spoilt[:, 18:36] = 1e4 * counts(trials=18, seed=9)[0]
    relabelled[18:36] = 0
    answers = [
        rule(Decoder(rule, BALANCED).trainings(x, plan_of(y, classes))[1], probe)
        for x, y in ((features, labels), (spoilt, relabelled))
    ]
    np.testing.assert_array_equal(*answers)


@every_classifier
@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn")
def test_ties_go_to_the_first_class(rule):
    for labels in (np.arange(60) % 2, np.random.default_rng(0).choice(3, 60, p=[0.6, 0.2, 0.2])):
        silence = np.zeros((1, 60, 12), np.float32)
        assert not outcome(rule, silence, labels, labels.max() + 1).predicted.any()


@every_classifier
@pytest.mark.filterwarnings("error")
def test_a_class_missing_from_training_is_never_predicted(rule):
    features, labels = counts(2)
    labels[:5] = 2
    labels = 2 - labels
    predicted = outcome(rule, features, labels, 3).predicted[0]
    assert (predicted[:18] != 0).all()
    assert (predicted[5:18] == labels[5:18]).mean() > 0.8


@pytest.mark.parametrize("rule", REGRESSORS.values(), ids=REGRESSORS)
def test_regressors_find_a_signal_and_no_other(rule):
    features = counts(effect=0, trials=150)[0]
    target = 300 + 20 * features[0, :, :3].sum(axis=1, dtype=float)
    windows = np.concatenate([features, counts(effect=0, trials=150, seed=1)[0]])
    signal, noise = outcome(rule, windows, target, 0, METRICS["r2"]).scores
    assert signal > 0.95 and noise < 0.05


def plain_shrinkage(train):
    variances = train.var(axis=0)[np.ptp(train, axis=0) > 0]
    return (0.1 + 3 * len(variances) / len(train)) * variances.mean()


def plain_lda(train, labels, test, shrinkage=None):
    shrinkage = shrinkage or plain_shrinkage(train)
    means = np.array([train[labels == code].mean(axis=0) for code in np.unique(labels)])
    within = np.cov(train - means[labels], rowvar=False, bias=True) + shrinkage * np.eye(train.shape[1])
    weights = np.linalg.solve(within, means.T)
    return test @ weights - 0.5 * np.diag(means @ weights)


def plain_correlation(train, labels, test):
    means = np.array([train[labels == code].mean(axis=0) for code in np.unique(labels)])
    return np.corrcoef(test, means)[: len(test), len(test) :].argmax(axis=1)


def by(estimator):
    return lambda train, labels, test: estimator.fit(train, labels).predict(test)


def equal_prior_gaussian(train, labels, test):
    classes = labels.max() + 1
    return by(GaussianNB(priors=np.full(classes, 1 / classes)))(train, labels, test)


REFERENCES = {
    "prototype": (closed_form.prototype, by(NearestCentroid())),
    "correlation": (closed_form.correlation, plain_correlation),
    "gaussian": (closed_form.gaussian, equal_prior_gaussian),
    "lda": (lda, lambda *data: plain_lda(*data).argmax(axis=1)),
    "stated": (partial(lda, shrinkage=0.1), lambda *data: plain_lda(*data, 0.1).argmax(axis=1)),
    "knn": (knn, by(KNeighborsClassifier(10))),
    "logistic": (logistic, by(LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=999))),
    "rbf": (svm, by(SVC(gamma="auto", class_weight="balanced"))),
    "linear": (
        partial(svm, kernel="linear", C=0.1),
        by(SVC(kernel="linear", C=0.1, class_weight="balanced")),
    ),
    "poly": (partial(svm, kernel="poly"), by(SVC(kernel="poly", gamma="auto", class_weight="balanced"))),
    "pca": (
        partial(on_components, classifier=closed_form.prototype, components=3),
        by(make_pipeline(PCA(3, svd_solver="full"), NearestCentroid())),
    ),
    "best units": (
        lambda fit, test: on_best_units(fit, test, closed_form.prototype, 4, np.arange(test.shape[2])),
        by(make_pipeline(SelectKBest(k=4), NearestCentroid())),
    ),
}


def train_and_test(classes, units):
    """Our training set and test features, and the same z-scored for a reference."""
    features, labels = counts(classes, 300, units, effect=0.5 / np.sqrt(units))
    train, test = features[:, :110], features[:, 110:]
    scaler = StandardScaler().fit(train[0].astype(float))
    scaled_train, scaled_test = (scaler.transform(x[0].astype(float)) for x in (train, test))
    return Training.of(train, labels[None, :110], classes), test, (scaled_train, labels[:110], scaled_test)


@pytest.mark.parametrize(("rule", "reference"), REFERENCES.values(), ids=REFERENCES)
@pytest.mark.parametrize(("classes", "units"), [(2, 12), (5, 12), (2, 200), (5, 200)])
def test_predictions_equal_the_reference(rule, reference, classes, units):
    training, test, plain = train_and_test(classes, units)
    np.testing.assert_array_equal(rule(training, test)[0, 0].argmax(axis=0), reference(*plain))


@pytest.mark.parametrize(("classes", "units"), [(2, 12), (5, 12), (2, 200), (22, 200)])
def test_graded_decision_values_equal_the_reference(classes, units):
    training, test, plain = train_and_test(classes, units)
    model = LogisticRegression(class_weight="balanced", tol=1e-9, max_iter=999).fit(*plain[:2])
    for rule, expected in ((lda, plain_lda(*plain).T), (logistic, model.predict_log_proba(plain[2]).T)):
        decision_values = rule(training, test)[0, 0]
        np.testing.assert_allclose(
            decision_values - decision_values[0], expected - expected[0], rtol=2e-3, atol=0.02
        )


@pytest.mark.parametrize("C", [1e-6, 100, 1e6])
@pytest.mark.parametrize(("classes", "units"), [(2, 12), (3, 40)])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_logistic_converges_at_extreme_costs(C, classes, units):
    training, test, plain = train_and_test(classes, units)
    expected = by(LogisticRegression(C=C, class_weight="balanced", solver="newton-cg", tol=1e-12))(*plain)
    assert (logistic(training, test, C)[0, 0].argmax(axis=0) == expected).mean() > 0.95


def test_lda_scores_as_scikit_learn_does():
    features, labels = counts(2, 600, effect=0.1)
    model = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis(priors=[0.5, 0.5]))
    expected = outcome(partial(fitted, estimator=model), features, labels, 2).scores
    np.testing.assert_allclose(outcome(lda, features, labels, 2).scores, expected, atol=0.02)


@pytest.mark.parametrize(("classes", "units"), [(2, 12), (3, 200)])
def test_the_adaptive_ridge_ignores_the_features_unit_and_silent_features(classes, units):
    features, labels = counts(classes, 150, units, effect=0.1)
    scaled = features[0].astype(float) / np.sqrt(features[0, :110].std(axis=0))
    expected = plain_lda(scaled[:110], labels[:110], scaled[110:]).T
    for changed in (features, features / 1024, np.dstack([features, np.zeros_like(features[..., :5])])):
        training = Training.of(changed[:, :110], labels[None, :110], classes, "pareto")
        decision_values = lda(training, changed[:, 110:])[0, 0]
        np.testing.assert_allclose(decision_values - decision_values[0], expected - expected[0], atol=0.01)


def test_poisson_is_naive_bayes_on_raw_counts():
    features, labels = counts(effect=0.1)
    sizes = np.bincount(labels)[:, None]
    rates = (np.array([features[0, labels == code].sum(axis=0) for code in range(3)]) + 0.5) / sizes
    expected = (features[0] @ np.log(rates).T - rates.sum(axis=1)).argmax(axis=1)
    decision_values = closed_form.poisson(Training.of(features, labels[None], 3), features)
    np.testing.assert_array_equal(decision_values[0, 0].argmax(axis=0), expected)


@pytest.mark.parametrize("units", [12, 200])
def test_regressors_equal_the_reference(units):
    classified, test, (train, _, held_out) = train_and_test(2, units)
    target = 500 + 40 * train[:, 0] + np.random.default_rng(0).normal(0, 20, len(train))
    training = Training.of(classified.features, target[None], 0)
    for shrinkage in (0.1, None):
        model = Ridge((shrinkage or plain_shrinkage(train)) * len(train)).fit(train, target)
        np.testing.assert_allclose(
            ridge(training, test, shrinkage).ravel(), model.predict(held_out), atol=0.01
        )
    scores = SVR(gamma="auto").fit(train, (target - target.mean()) / target.std()).predict(held_out)
    np.testing.assert_allclose(svm(training, test).ravel(), target.mean() + target.std() * scores, atol=0.2)


def test_nested_selection_equals_a_grid_search_on_the_training_trials():
    training, test, (_, labels, _) = train_and_test(2, 12)
    model = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    grid = {"svc__C": [0.3, 30], "svc__gamma": [0.003, 0.3]}
    search = GridSearchCV(model, grid, scoring="balanced_accuracy", cv=PredefinedSplit(stratified(labels, 3)))
    decision_values = tuned(training, test, Candidates.of_svm(*grid.values(), "rbf"), BALANCED)
    np.testing.assert_array_equal(
        decision_values[0, 0].argmax(axis=0), by(search)(training.features[0], labels, test[0])
    )


@given(st.integers(1, 70), st.integers(1, 80), st.integers(0, 99))
def test_solve_equals_lapack(size, rows, seed):
    rng = np.random.default_rng(seed)
    x, right = rng.normal(size=(2, size + 3, size)), rng.normal(size=(2, rows, size))
    matrices = x.mT @ x + 0.1 * np.eye(size)
    expected = right @ np.linalg.inv(matrices)
    np.testing.assert_allclose(solve(matrices, right), expected, atol=1e-8)


def test_a_spoilt_matrix_does_not_spoil_the_next():
    matrices = np.stack([np.full((21, 21), np.nan), 2 * np.eye(21)])
    np.testing.assert_allclose(solve(matrices)[1], np.eye(21) / 2)
    np.testing.assert_allclose(solve(matrices, np.ones((2, 1, 21)))[1], 0.5)


@pytest.mark.parametrize(("classes", "permutations"), [(2, 1), (2, 30), (3, 1), (3, 30), (13, 3)])
@pytest.mark.parametrize(("units", "rate"), [(53, 2), (150, 0.1), (150, 5)], ids=["tall", "sparse", "dense"])
def test_every_way_to_the_discriminant_agrees(classes, permutations, units, rate):
    rng = np.random.default_rng(units)
    features = rng.poisson(rate * rng.gamma(2, 0.5, units), (2, 103, units)).astype(np.float32)
    labels = rng.permuted(np.tile(np.arange(103) % classes, (permutations, 1)), axis=1)
    for fit in Decoder(lda, BALANCED).trainings(features, plan_of(labels, classes, folds=6))[::2]:
        decision_values, train = lda(fit, fit.held_out)[1, -1], fit.features[1].astype(float)
        scale = StandardScaler().fit(train).transform
        expected = plain_lda(scale(train), fit.labels[-1], scale(fit.held_out[1].astype(float))).T
        np.testing.assert_allclose(
            decision_values - decision_values[0], expected - expected[0], rtol=2e-3, atol=0.02
        )


@pytest.mark.parametrize(("units", "rate"), [(5, 1), (14, 0.05), (14, 0.3)])
def test_of_equally_near_trials_the_earlier_vote(units, rate):
    rng = np.random.default_rng(0)
    features, labels = rng.poisson(rate, (500, units)).astype(np.float32), rng.integers(2, size=400)
    train, test = features[:400].astype(float), features[400:]
    distances = (((test[:, None] - train) / train.std(axis=0)) ** 2).sum(axis=2).round(9)
    expected = labels[np.argsort(distances, axis=1, kind="stable")[:, :10]].mean(axis=1)
    votes = knn(Training.of(features[None, :400], labels[None], 2), test[None])
    np.testing.assert_allclose(votes[0, 0, 1], expected, atol=1e-6)


@given(st.integers(2, 200), st.integers(1, 40), st.integers(0, 99))
def test_of_equally_near_neighbours_the_earlier_votes(trials, k, seed):
    rng = np.random.default_rng(seed)
    features, test = (rng.poisson(0.7, (size, 3)).astype(np.float32) for size in (trials, 9))
    features[:2] = [[0], [1]]  # so that every feature varies
    labels = np.arange(trials) % 2
    order = np.argsort(((test[:, None] - features) ** 2).sum(axis=2), axis=1, kind="stable")
    votes = knn(Training.of(features[None], labels[None], 2, "none"), test[None], k)
    np.testing.assert_allclose(votes[0, 0, 1], labels[order[:, :k]].mean(axis=1), atol=1e-6)


@given(st.sampled_from([2, 3, 13]), st.floats(0, 0.6), st.integers(0, 99))
def test_subsampled_training_sets_have_their_own_sums(classes, dropped, seed):
    rng, fold = np.random.default_rng(seed), np.arange(200) // 20
    features, labels = rng.poisson(2, (2, 200, 5)).astype(np.float32), np.arange(200)[None] % classes
    splits = [Split(each.train[rng.random(180) >= dropped], each.test) for each in splits_of(fold)]
    for shared in Training.of_each_split(features, Plan(labels, classes, splits), "zscore"):
        alone = Training.of(shared.features, shared.labels, classes)
        np.testing.assert_array_equal(shared.class_sums, alone.class_sums)
        np.testing.assert_allclose(
            shared.block.covariances(shared.index), alone.block.covariances(0), atol=1e-5
        )
