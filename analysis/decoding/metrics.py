"""Scores of held-out predictions, pooled over folds. Leading axes are kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..text import choose_from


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
    """The share of right predictions. `confusion` is [..., true, predicted]."""
    return _ratio(np.einsum("...tt->...", confusion), np.einsum("...tp->...", confusion))


def peirce(confusion: np.ndarray) -> np.ndarray:
    """The Peirce skill score: 0 at chance, and 1 with no error.

    Parameters
    ----------
    confusion : array [..., true, predicted]

    Returns
    -------
    array [...]

    References
    ----------
    Peirce (1884), Science 4, 453-454.
    """
    joint = _joint(confusion)
    true, predicted = joint.sum(-1), joint.sum(-2)
    return peirce_skill(np.einsum("...tt->...", joint), (true * predicted).sum(-1), true)


def peirce_skill(correct: np.ndarray, by_chance: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(correct − by chance) / (1 − Σ shares²), or 0 if there is only one class.

    `correct` is the share of right predictions, `by_chance` is Σ p(predicted k) p(true k), and `shares`
    [..., class] are the p(true k). For two classes this is the hit rate minus the false-alarm rate.
    """
    return _ratio(correct - by_chance, 1 - (shares**2).sum(-1))


def information(confusion: np.ndarray) -> np.ndarray:
    """Mutual information between the true and the predicted class, with no bias correction.

    Parameters
    ----------
    confusion : array [..., true, predicted]

    Returns
    -------
    array [...], in bits
    """
    joint = _joint(confusion)
    lift = _ratio(joint, joint.sum(-1, keepdims=True) * joint.sum(-2, keepdims=True))
    return np.maximum((joint * np.log2(np.where(lift > 0, lift, 1))).sum(axis=(-2, -1)), 0)


def roc_area(values: np.ndarray, positive: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The area under the ROC curve: the chance that a positive trial outranks a negative one.

    Parameters
    ----------
    values : array [..., trial]
        Ties count half.
    positive : bool array
    weights : array or float
        Both broadcast against `values`.

    Returns
    -------
    array [...]
        0.5 where all trials are positive, or none is.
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
    """Pearson's r over the last axis; 0 where either array is constant."""
    predicted, true = (array - array.mean(-1, keepdims=True) for array in (predicted, true))
    return _ratio((predicted * true).sum(-1), np.sqrt((predicted**2).sum(-1) * (true**2).sum(-1)))


@dataclass(frozen=True)
class Metric:
    """A score of confusion tables or of predicted values. ROC area is neither, and `Tally` computes it."""

    title: str
    level: float | None  # the score at chance; None for 1 / classes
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


def check_metric(name: str, regresses: bool) -> None:
    """Refuse a metric of classes for a regression, and the other way round."""
    suited = [each for each, metric in METRICS.items() if bool(metric.of_values) == regresses]
    if name not in suited:
        work = "a regression" if regresses else "classes"
        raise InputError(f"metric: {name} does not score {work}. {choose_from('', suited)}")
