"""Classifiers that need only each class's sums, so that all permutations are one matrix product."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from ..training import Training

VARIANCE_FLOOR = 1e-3  # of the feature's variance over all classes


def project(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Multiply `weights` [window, permutation, class, feature] by `features` [window, test, feature]."""
    flat = weights.reshape(len(weights), -1, weights.shape[-1]) @ features.mT
    return flat.reshape(*weights.shape[:-1], -1)


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The dot product over the last axis, which is kept with length 1."""
    return np.vecdot(left, right)[..., None]


def prototype(training: Training, test: np.ndarray) -> np.ndarray:
    """The nearest class mean: x·m − ½ m·m."""
    means = training.centred_means
    weights = means * (training.gain**2)[:, None]
    decision_values = project(weights, test)
    decision_values -= 0.5 * dot(weights, means) + dot(weights, training.mean[:, None])
    return decision_values


def correlation(training: Training, test: np.ndarray) -> np.ndarray:
    """Pearson's r across features between the trial and each class mean; 0 if either is flat."""
    means = training.class_means
    patterns = training.scaled(means.reshape(len(means), -1, means.shape[-1])).reshape(means.shape)
    patterns -= _total(patterns) / test.shape[2]
    # Against a centred pattern the trial needs no centring, except to find its length.
    test = training.scaled(test)
    decision_values = project(patterns, test)
    decision_values *= _inverse_root(dot(patterns, patterns))
    decision_values *= _inverse_root(dot(test, test) - _total(test) ** 2 / test.shape[-1]).mT[:, None]
    return decision_values


def _total(vectors: np.ndarray) -> np.ndarray:
    """The sum over the last axis, which BLAS finds several times faster than `sum`."""
    flat = vectors.reshape(-1, vectors.shape[-1]) @ np.ones(vectors.shape[-1], vectors.dtype)
    return flat.reshape(*vectors.shape[:-1], 1)


def _inverse_root(squares: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(np.where(squares > 1e-12, squares, np.inf))


@register_jitable(inline="always")
def poisson_rate(spikes: Any, per_trial: Any) -> Any:
    """A class's mean count for naive Bayes, from its total of spikes and 1 / its trials; also in kernels.

    Half a spike is added (Jeffreys' prior), so that one spike cannot rule out a class that had none.
    """
    return (spikes + 0.5) * per_trial


def poisson(training: Training, test: np.ndarray) -> np.ndarray:
    """Naive Bayes on raw counts: Σ x ln r − r, with r = (spikes + 0.5) / trials."""
    rates = poisson_rate(training.class_sums, training.per_trial)
    # Measured against the mean of all classes the terms are small, and so is their rounding error.
    overall = (training.mean + 0.5 / training.size)[:, None]
    decision_values = project(np.log(rates / overall), test)
    decision_values -= _total(rates - overall)
    return decision_values


def gaussian(training: Training, test: np.ndarray) -> np.ndarray:
    """Naive Bayes with a normal fit per class and feature. No scaling can change it."""
    overall = training.variance[:, None]
    inverse = 1 / np.where(overall > 0, overall, np.inf)
    means = training.class_means
    variances = training.class_squares * training.per_trial
    variances -= means * means
    variances *= inverse
    np.maximum(variances, VARIANCE_FLOOR, out=variances)
    precisions = inverse / variances
    means -= training.mean[:, None]
    weights, test = means * precisions, training.centred(test, scaled=False)
    decision_values = project(weights, test)
    decision_values -= 0.5 * project(precisions, np.square(test, out=test))
    decision_values -= 0.5 * (dot(weights, means) + _total(np.log(variances)))
    return decision_values
