"""Fewer features for a classifier, chosen on its training trials alone."""

import numpy as np

from ..training import Classifier, Training


def on_components(
    training: Training, test: np.ndarray, classifier: Classifier, components: int
) -> np.ndarray:
    """Classify the leading principal components of the scaled features, which are not scaled again."""
    train = training.centred(training.features)
    if train.shape[2] <= training.size:
        axes = np.linalg.eigh(train.mT @ train)[1][..., ::-1][..., :components]
    else:
        variances, scores = (part[..., ::-1][..., :components] for part in np.linalg.eigh(train @ train.mT))
        real = variances > 1e-6 * variances[:, :1]
        axes = train.mT @ (scores / np.sqrt(np.where(real, variances, np.inf))[:, None])
    # An axis's sign is arbitrary, yet a correlation across components depends on it.
    axes = axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1))
    reduced = Training.of(train @ axes, training.labels, training.classes, "none")
    return classifier(reduced, training.centred(test) @ axes)


def on_best_units(
    training: Training, test: np.ndarray, classifier: Classifier, count: int, units: np.ndarray
) -> np.ndarray:
    """Classify the `count` units whose features the label explains best. `units` is each feature's unit.

    For units of one feature that is the order of their ANOVA F. Features of unit −1 are always kept.
    """
    members = units == np.arange(units.max() + 1)[:, None]
    merit = _explained(training) @ (members / np.maximum(members.sum(axis=1, keepdims=True), 1)).T
    best = np.argsort(-merit, axis=-1, kind="stable")[..., :count]
    kept = members[best].any(axis=2) | (units < 0)
    train, test = training.scaled(training.features), training.scaled(test)
    decision_values = np.empty((*best.shape[:2], max(training.classes, 1), test.shape[1]))
    for window, permutation in np.ndindex(best.shape[:2]):
        fit, held_out = (
            x[window : window + 1].compress(kept[window, permutation], axis=2) for x in (train, test)
        )
        reduced = Training.of(fit, training.labels[permutation, None], training.classes, "none")
        decision_values[window, permutation] = classifier(reduced, held_out)[0, 0]
    return decision_values


def _explained(training: Training) -> np.ndarray:
    """[window, permutation, feature]: proportional to the share of the variance that the label explains."""
    if training.classes:
        between = (training.class_sizes * training.centred_means**2).sum(axis=2)
    else:
        targets = training.labels - training.labels.mean(axis=1, keepdims=True)
        between = (targets @ (training.features - training.mean)) ** 2
    return between / np.where(training.variance > 0, training.variance, np.inf)
