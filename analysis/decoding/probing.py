"""Applying one fitted classifier to many versions of its test trials."""

from collections.abc import Callable

import numpy as np

from ..work import chunks
from .training import Classifier, Training

# The classifiers whose decision values are a weighted sum of the features, plus an offset.
LINEAR = ("lda", "prototype", "poisson", "logistic", "ridge")
_TEST_VALUES = 30_000_000  # of test features or their kernel matrix, at a time
_PROBE_DEVIATIONS = 1024  # far enough out that the rounding of the offset does not show in a weight


def decision_values_for_each(
    classifier: Classifier, fit: Training, count: int, versions: Callable[[slice], np.ndarray]
) -> np.ndarray:
    """Decision values [version, window, permutation, class, test] for `count` versions of the test trials.

    `versions` returns some of them, [version, test, feature]. They are stacked as further test trials, so
    that they share one fit as far as memory allows.
    """
    (windows, _, width), tests, parts = fit.block.features.shape, len(fit.split.test), []
    for part in chunks(count, _TEST_VALUES // (windows * tests * max(width, fit.size))):
        stacked = versions(part).reshape(-1, width)
        decision_values = classifier(fit, np.broadcast_to(stacked, (windows, *stacked.shape)))
        parts.append(np.moveaxis(decision_values.reshape(*decision_values.shape[:3], -1, tests), 3, 0))
    return np.concatenate(parts)


def affine_form(classifier: Classifier, fit: Training) -> tuple[np.ndarray, np.ndarray]:
    """A linear classifier's weights [window, permutation, class, feature], and its output at the mean.

    Each weight is measured by moving one feature away from the training mean, so it includes any scaling or
    reduction.
    """
    mean, (windows, _, width), weights = fit.mean, fit.mean.shape, []
    moved = (mean + _PROBE_DEVIATIONS * np.sqrt(fit.variance + (fit.variance == 0)))[:, 0]
    for part in chunks(width, _TEST_VALUES // (windows * width)):
        probes = np.repeat(mean, part.stop - part.start + 1, axis=1)  # the last stays at the mean
        np.einsum("cff->cf", probes[:, :-1, part])[:] = moved[:, part]
        decision_values = classifier(fit, probes).astype(mean.dtype, copy=False)
        weights.append(decision_values[..., :-1] - decision_values[..., -1:])
    return np.concatenate(weights, axis=3) / (moved - mean[:, 0])[:, None, None], decision_values[..., -1:]
