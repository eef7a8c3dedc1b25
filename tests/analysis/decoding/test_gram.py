"""Gram matrices from sparse counts, against their definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spikelens.analysis.decoding import gram
from spikelens.analysis.decoding.classifiers.discriminant import lda, ridge
from spikelens.analysis.decoding.folds import contiguous
from spikelens.analysis.decoding.plan import Plan, Split, splits_of
from spikelens.analysis.decoding.training import Training


def sparse_counts(windows=2, trials=70, units=150, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.exponential(0.15, units), (windows, trials, units)).astype(np.float32)


def trainings(features, splits=None, scale="pareto", classes=2, permutations=1):
    trials = features.shape[1]
    labels = np.array([np.roll(np.arange(trials) // 3 % max(classes, 2), k) for k in range(permutations)])
    plan = Plan(
        labels if classes else labels.astype(float), classes, splits or splits_of(contiguous(trials, 10))
    )
    return Training.of_each_split(features, plan, scale)


def assert_is_defined_gram(training):
    features = training.features.astype(float)
    scaled = (features - features.mean(axis=1, keepdims=True)) * training.gain
    expected = np.triu(scaled @ scaled.mT)
    np.testing.assert_allclose(np.triu(training.gram()), expected, atol=1e-5 * expected.max())


@given(st.integers(20, 100), st.integers(3, 13), st.sampled_from(["zscore", "pareto", "none"]), st.randoms())
def test_it_equals_the_definition_for_any_training_sets_in_any_order(trials, folds, scale, random):
    splits = [
        Split(np.array(sorted(random.sample(list(split.train), len(split.train) - 2))), split.test)
        for split in splits_of(np.arange(trials) % folds)
    ]
    each = trainings(sparse_counts(trials=trials, seed=folds), splits, scale)
    assert each[0].block.sparse_grams.suits.all()
    for training in random.sample(each, len(each)):
        assert_is_defined_gram(training)


def test_work_in_parts_gives_the_same(monkeypatch):
    whole = np.triu(trainings(sparse_counts())[7].gram())
    monkeypatch.setattr(gram, "_PRODUCTS_AT_ONCE", 1)
    np.testing.assert_array_equal(np.triu(trainings(sparse_counts())[7].gram()), whole)


def test_a_large_mean_costs_no_precision_and_leaves_other_windows_as_they_were():
    features = sparse_counts(windows=3)
    features[0, :, 0] = 1e4  # constant
    features[1, :, 0] += 200
    training = trainings(features)[3]
    assert training.block.sparse_grams.suits[3].tolist() == [True, False, True]
    assert_is_defined_gram(training)
    np.testing.assert_array_equal(np.triu(training.gram()[2]), np.triu(trainings(features[2:])[3].gram()[0]))


@pytest.mark.parametrize(
    ("rule", "classes", "permutations"), [(lda, 2, 1), (lda, 3, 1), (lda, 3, 9), (ridge, 0, 1)]
)
def test_wide_fits_equal_those_in_double_precision_and_ignore_test_trials(rule, classes, permutations):
    features, probe = sparse_counts(), sparse_counts(trials=20, seed=1)
    spoilt = features.copy()
    spoilt[:, 7:14] = 1e4
    answer, other, exact = (
        rule(trainings(x, classes=classes, permutations=permutations)[1], probe.astype(x.dtype))
        for x in (features, spoilt, features.astype(float))
    )
    np.testing.assert_array_equal(answer, other)
    np.testing.assert_allclose(answer, exact, atol=1e-4 * np.abs(exact).max())
