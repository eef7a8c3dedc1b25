"""From the evidence of each split to a score, pooled over the splits."""

import numba
import numpy as np

from spikelens.analysis.decoding.metrics import Metric, roc_area
from spikelens.analysis.decoding.plan import Plan


class Tally:
    """Collects the held-out predictions of some cells under a plan."""

    def __init__(self, plan: Plan, cells: int, metric: Metric) -> None:
        self.plan, self.metric = plan, metric
        self.truth = plan.labels if plan.truth is None else plan.truth
        labellings, trials = self.truth.shape
        self.weights = np.ones(trials) if plan.weights is None else plan.weights
        self.confusion = np.zeros((cells, labellings, plan.classes, plan.classes))
        self.predicted = np.full((cells, trials), np.nan, np.float32)  # under the last labelling
        self._evidence: list[np.ndarray] = []
        self._tested: list[np.ndarray] = []

    def add(self, split: int, evidence: np.ndarray) -> None:
        """`evidence` is [cell, labelling, class, test], as a classifier gives it."""
        test = self.plan.splits[split].test
        if self.plan.classes:
            # A permutation can leave a class out of a training set.
            if (absent := self.plan.class_sizes[split] == 0).any():
                evidence = np.where(absent[..., None], -1e30, evidence)
            evidence = np.ascontiguousarray(evidence, np.float32)
            _count(evidence, test, self.truth, self.weights, self.confusion, self.predicted)
        else:
            self.predicted[:, test] = evidence[:, -1, 0]
        if self.metric.of_confusion is None:
            self._evidence.append(evidence)
            self._tested.append(test)

    def scores(self) -> np.ndarray:
        """[cell, labelling]"""
        if self.metric.of_confusion is not None:
            return self.metric.of_confusion(self.confusion)
        evidence, tested = np.concatenate(self._evidence, axis=-1), np.concatenate(self._tested)
        if self.metric.of_values is not None:
            return self.metric.of_values(evidence[:, :, 0].astype(np.float64), self.truth[:, tested])
        return _mean_roc_area(evidence, self.truth[:, tested], self.weights[tested])


def _mean_roc_area(evidence: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each tested class against the rest, ranked by its lead over the best other class."""
    if evidence.shape[2] == 2:
        return roc_area(evidence[:, :, 1] - evidence[:, :, 0], truth == 1, weights)
    ranked = np.sort(evidence, axis=2)
    best, second = ranked[:, :, -1:], ranked[:, :, -2:-1]
    positive = truth[:, None] == np.arange(evidence.shape[2])[:, None]
    areas = roc_area(evidence - np.where(evidence == best, second, best), positive, weights)
    return np.mean(areas, axis=-1, where=positive.any(axis=-1))


@numba.njit(nogil=True, cache=True)
def _count(
    evidence: np.ndarray,
    test: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    confusion: np.ndarray,
    predicted: np.ndarray,
) -> None:
    """Ties go to the first class."""
    cells, labellings, classes, trials = evidence.shape
    most, winner = np.empty(trials, np.float32), np.empty(trials, np.int32)
    for cell in range(cells):
        for labelling in range(labellings):
            for trial in range(trials):
                most[trial], winner[trial] = evidence[cell, labelling, 0, trial], 0
            for code in range(1, classes):
                for trial in range(trials):
                    value = evidence[cell, labelling, code, trial]
                    winner[trial] = code if value > most[trial] else winner[trial]
                    most[trial] = max(value, most[trial])
            table, true = confusion[cell, labelling], truth[labelling]
            for trial in range(trials):
                table[true[test[trial]], winner[trial]] += weights[test[trial]]
        for trial in range(trials):
            predicted[cell, test[trial]] = winner[trial]
