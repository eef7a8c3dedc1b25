"""Scores of held-out predictions, pooled over folds. Leading axes are kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


def _joint(confusion: np.ndarray) -> np.ndarray:
    return _ratio(confusion, confusion.sum(axis=(-2, -1), keepdims=True))


def balanced_accuracy(confusion: np.ndarray) -> np.ndarray:
    """The mean hit rate of the classes that were tested. `confusion` is [..., true, predicted]."""
    tested = np.einsum("...tp->...t", confusion)
    return _ratio(_ratio(np.einsum("...tt->...t", confusion), tested).sum(-1), (tested > 0).sum(-1))


def accuracy(confusion: np.ndarray) -> np.ndarray:
    return _ratio(np.einsum("...tt->...", confusion), np.einsum("...tp->...", confusion))


def peirce(confusion: np.ndarray) -> np.ndarray:
    """(Σ p(k, k) − Σ p(predicted k) p(true k)) / (1 − Σ p(true k)²)."""
    joint = _joint(confusion)
    true, predicted = joint.sum(-1), joint.sum(-2)
    return _ratio(np.einsum("...tt->...", joint) - (true * predicted).sum(-1), 1 - (true**2).sum(-1))


def information(confusion: np.ndarray) -> np.ndarray:
    """Mutual information between the true and the predicted class, in bits, with no bias correction."""
    joint = _joint(confusion)
    lift = _ratio(joint, joint.sum(-1, keepdims=True) * joint.sum(-2, keepdims=True))
    return np.maximum((joint * np.log2(np.where(lift > 0, lift, 1))).sum(axis=(-2, -1)), 0)


def roc_area(values: np.ndarray, positive: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The chance that a positive trial has a higher value than another, ties counting half.

    `values` is [..., trial]; the mask `positive` and the `weights` broadcast against it.
    """
    order = np.argsort(values, axis=-1)
    ordered, hits, misses = (
        np.take_along_axis(np.broadcast_to(array, values.shape), order, -1)
        for array in (values, positive * weights, ~positive * weights)
    )
    edge = np.ones((*values.shape[:-1], 1), bool)
    changes = ordered[..., 1:] != ordered[..., :-1]
    up_to = np.cumsum(misses, axis=-1)
    below = np.maximum.accumulate(np.where(np.concatenate([edge, changes], -1), up_to - misses, 0), axis=-1)
    at_run_ends = np.where(np.concatenate([changes, edge], -1), up_to, np.inf)
    not_above = np.minimum.accumulate(at_run_ends[..., ::-1], axis=-1)[..., ::-1]
    pairs = hits.sum(-1) * up_to[..., -1]
    return np.where(pairs > 0, _ratio((hits * (below + not_above)).sum(-1), 2 * pairs), 0.5)


def r_squared(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """1 − squared error / variance, over the last axis."""
    spread = ((true - true.mean(-1, keepdims=True)) ** 2).sum(-1)
    return _ratio(spread - ((true - predicted) ** 2).sum(-1), spread)


def correlation(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    predicted, true = (array - array.mean(-1, keepdims=True) for array in (predicted, true))
    return _ratio((predicted * true).sum(-1), np.sqrt((predicted**2).sum(-1) * (true**2).sum(-1)))


@dataclass(frozen=True)
class Metric:
    title: str
    level: float | None  # of chance; None for one in so many classes
    of_confusion: Callable[[np.ndarray], np.ndarray] | None = None
    of_values: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None

    def chance(self, classes: int) -> float:
        return 1 / classes if self.level is None else self.level


METRICS = {
    "balanced_accuracy": Metric("Balanced accuracy", None, balanced_accuracy),
    "accuracy": Metric("Accuracy", None, accuracy),
    "peirce": Metric("Peirce skill score", 0.0, peirce),
    "roc_auc": Metric("ROC area", 0.5),
    "information": Metric("Mutual information (bits)", 0.0, information),
    "r2": Metric("R²", 0.0, of_values=r_squared),
    "correlation": Metric("Correlation", 0.0, of_values=correlation),
}
