"""Asking one fitted classifier about many versions of its test trials."""

from collections.abc import Callable

import numpy as np

from ..work import chunks
from .training import Classifier, Training

# The classifiers whose evidence is a weighted sum of the features, plus an offset.
LINEAR = ("lda", "prototype", "poisson", "logistic", "ridge")
_TEST_VALUES = 30_000_000  # of test features or their kernel matrix, at a time
_PROBE_DEVIATIONS = 1024  # far enough out that the rounding of the offset does not show in a weight


def evidence_for_each(
    classifier: Classifier, fit: Training, count: int, versions: Callable[[slice], np.ndarray]
) -> np.ndarray:
    """[version, cell, labelling, class, test], from a function that gives some [version, test, feature].

    The versions are stacked as further test trials, so they share one fit as far as memory allows.
    """
    (cells, _, width), tests, parts = fit.block.features.shape, len(fit.split.test), []
    for part in chunks(count, _TEST_VALUES // (cells * tests * max(width, fit.size))):
        stacked = versions(part).reshape(-1, width)
        evidence = classifier(fit, np.broadcast_to(stacked, (cells, *stacked.shape)))
        parts.append(np.moveaxis(evidence.reshape(*evidence.shape[:3], -1, tests), 3, 0))
    return np.concatenate(parts)


def affine_form(classifier: Classifier, fit: Training) -> tuple[np.ndarray, np.ndarray]:
    """The weights [cell, labelling, class, feature] of a linear rule, and its evidence at the training mean.

    They are read off its answers to one probe a feature, so any scaling or reduction is included.
    """
    mean, (cells, _, width), weights = fit.mean, fit.mean.shape, []
    moved = (mean + _PROBE_DEVIATIONS * np.sqrt(fit.variance + (fit.variance == 0)))[:, 0]
    for part in chunks(width, _TEST_VALUES // (cells * width)):
        probes = np.repeat(mean, part.stop - part.start + 1, axis=1)  # the last stays at the mean
        np.einsum("cff->cf", probes[:, :-1, part])[:] = moved[:, part]
        evidence = classifier(fit, probes).astype(mean.dtype, copy=False)
        weights.append(evidence[..., :-1] - evidence[..., -1:])
    return np.concatenate(weights, axis=3) / (moved - mean[:, 0])[:, None, None], evidence[..., -1:]
