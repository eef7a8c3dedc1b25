"""Classifiers that need only each class's sums, so that all labellings are one matrix product."""

import numpy as np

from spikelens.analysis.decoding.training import Training

VARIANCE_FLOOR = 1e-3  # of the feature's variance over all classes


def project(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """[cell, labelling, class, feature] on [cell, test, feature] gives [cell, labelling, class, test]."""
    flat = weights.reshape(len(weights), -1, weights.shape[-1]) @ features.mT
    return flat.reshape(*weights.shape[:-1], -1)


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Over the last axis, which is kept with length 1."""
    return np.vecdot(left, right)[..., None]


def prototype(training: Training, test: np.ndarray) -> np.ndarray:
    """The nearest class mean: x·m − ½ m·m."""
    means = training.class_means
    means -= training.mean[:, None]
    weights = means * (training.gain**2)[:, None]
    evidence = project(weights, test)
    evidence -= 0.5 * dot(weights, means) + dot(weights, training.mean[:, None])
    return evidence


def correlation(training: Training, test: np.ndarray) -> np.ndarray:
    """Pearson's r across features between the trial and each class mean; 0 if either is flat."""
    means = training.class_means
    patterns = training.scaled(means.reshape(len(means), -1, means.shape[-1])).reshape(means.shape)
    test = training.scaled(test)
    evidence = project(_centre(patterns), _centre(test))
    evidence *= _inverse_length(patterns)
    evidence *= _inverse_length(test).mT[:, None]
    return evidence


def _centre(vectors: np.ndarray) -> np.ndarray:
    vectors -= np.einsum("...f->...", vectors)[..., None] / vectors.shape[-1]
    return vectors


def _inverse_length(vectors: np.ndarray) -> np.ndarray:
    length = np.sqrt(dot(vectors, vectors))
    return 1 / np.where(length > 1e-6, length, np.inf)


def poisson(training: Training, test: np.ndarray) -> np.ndarray:
    """Naive Bayes on raw counts: Σ x ln r − r, with r = (spikes + 0.5) / trials."""
    rates = (training.class_sums + 0.5) * training.per_trial
    # Measured against the mean of all classes the terms are small, and so is their rounding error.
    overall = (training.mean + 0.5 / training.size)[:, None]
    evidence = project(np.log(rates / overall), test)
    evidence -= np.einsum("...f->...", rates - overall)[..., None]
    return evidence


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
    weights, test = means * precisions, test - training.mean
    evidence = project(weights, test)
    evidence += project(precisions, -0.5 * test * test)
    evidence -= 0.5 * (dot(weights, means) + np.einsum("...f->...", np.log(variances))[..., None])
    return evidence
