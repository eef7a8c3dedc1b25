"""Our solver against scikit-learn's `SVC`, which stops at the same tolerance by another path."""

from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spikelens.analysis.decoding.classifiers import svm as module
from spikelens.analysis.decoding.classifiers.kernel_matrix import fill_kernel
from spikelens.analysis.decoding.classifiers.svm import noting_unfinished_fits, svm, svm_grid
from spikelens.analysis.decoding.training import Training
from spikelens.analysis.work import Cancelled, Monitor, monitored

KERNELS = ["linear", "poly", "rbf"]


def problem(classes, trials=160, units=8, rate=6, seed=0):
    """Overlapping classes, of which the first is about four times as frequent as any other."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation((np.arange(trials + 80) % (classes + 3) - 3).clip(0))
    rates = rate * np.exp(0.2 * rng.normal(size=(classes, units)))
    features = rng.poisson(rates[labels])[None].astype(np.float32)
    return Training.of(features[:, :trials], labels[None, :trials], classes), features[:, trials:]


def reference(training, test, **settings):
    """The fitted `SVC`, and the test trials as it takes them."""
    scale = StandardScaler().fit(training.features[0].astype(float)).transform
    model = SVC(class_weight="balanced", **{"gamma": "auto", **settings})
    return model.fit(scale(training.features[0].astype(float)), training.labels[0]), scale(
        test[0].astype(float)
    )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("C", [0.1, 1, 30, 300])
@pytest.mark.parametrize("rate", [0.3, 6], ids=["duplicates", "dense"])
def test_margins_equal_scikit_learn(kernel, C, rate):
    training, test = problem(2, rate=rate)
    model, scaled = reference(training, test, C=C, kernel=kernel)
    expected = model.decision_function(scaled)
    np.testing.assert_allclose(svm(training, test, C, None, kernel)[0, 0, 1], expected, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("classes", [3, 22])
def test_many_unequal_classes_vote_as_in_scikit_learn(kernel, classes):
    training, test = problem(classes, 300)
    model, scaled = reference(training, test, kernel=kernel)
    assert (svm(training, test, kernel=kernel)[0, 0].argmax(axis=0) == model.predict(scaled)).mean() > 0.98


@pytest.mark.parametrize("classes", [2, 3])
def test_a_warm_started_grid_equals_scikit_learn(classes):
    """The smallest C leaves every multiplier at its bound, and the largest none."""
    training, test = problem(classes)
    costs, gammas = [2.0**power for power in range(-5, 16, 4)], [2**-11, 2**-4, 1.0]
    found = svm_grid(training, test, costs, gammas)[:, 0, 0].argmax(axis=1)
    models = [reference(training, test, C=C, gamma=gamma) for gamma in gammas for C in costs]
    assert (found == [model.predict(scaled) for model, scaled in models]).mean(axis=1).min() > 0.97


def test_a_grid_equals_its_settings_fitted_alone():
    training, test = problem(3)
    costs, gammas = [0.01, 0.1, 10, 1000, 1e5], [0.01, 1.0]
    alone = [svm(training, test, C, gamma).argmax(axis=2) for gamma in gammas for C in costs]
    assert (svm_grid(training, test, costs, gammas).argmax(axis=3) == alone).mean() > 0.998


@pytest.mark.parametrize("classes", [2, 3])
def test_class_weights_survive_a_missing_class(classes):
    training, test = problem(classes)
    with_gaps = Training.of(training.features, 2 * training.labels + 1, 2 * classes)
    np.testing.assert_array_equal(svm(with_gaps, test)[:, :, 1::2], svm(training, test))


@given(
    st.sampled_from(KERNELS),
    st.integers(1, 130),
    st.floats(1e-4, 10),
    st.integers(0, 99),
    st.sampled_from([3, 40]),
)
def test_kernels_equal_scikit_learn(kernel, trials, gamma, seed, width):
    features = (
        np.random.default_rng(seed).normal(0, (3 / width) ** 0.5, (trials + 5, width)).astype(np.float32)
    )
    matrix = np.empty((trials + 5, trials), np.float32)
    fill_kernel(matrix, features, kernel, gamma)
    exact = features.astype(float)
    expected = pairwise_kernels(exact, exact[:trials], kernel, filter_params=True, gamma=gamma, coef0=0)
    np.testing.assert_allclose(matrix, expected, rtol=1e-4, atol=1e-6 * np.abs(expected).max())


def test_a_fit_can_be_cancelled_midway():
    class Impatient(Monitor):
        calls = count()

        def checkpoint(self):
            if next(self.calls) == 2:  # the first comes before the fit
                raise Cancelled

    with monitored(Impatient()), pytest.raises(Cancelled):
        svm(*problem(2, 400, rate=0.5), C=1e8, kernel="linear")


@pytest.mark.parametrize("classes", [2, 3])
def test_a_fit_resumes_after_each_checkpoint(classes, monkeypatch):
    training, test = problem(classes)
    whole = svm(training, test, C=100)
    monkeypatch.setattr(module, "_WORK_PER_CHECKPOINT", 1)
    np.testing.assert_allclose(svm(training, test, C=100), whole, atol=0.01)


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(module, "_MOST_STEPS", 5)
    with noting_unfinished_fits(notes := []):
        svm(*problem(2))
    assert len(notes) == 1 and "did not converge" in notes[0]
