"""From the evidence of each split to a score, pooled over the splits."""

import numba
import numpy as np

from .metrics import Metric, roc_area
from .plan import Plan


class Tally:
    """Collects the held-out predictions of some cells under a plan."""

    def __init__(self, plan: Plan, cells: int, metric: Metric) -> None:
        self.plan, self.metric = plan, metric
        labellings, trials = plan.labels.shape
        self.confusion = np.zeros((cells, labellings, plan.classes, plan.classes))
        self.predicted = np.full((cells, trials), np.nan, np.float32)  # under the last labelling
        self._evidence: dict[int, np.ndarray] = {}

    def add(self, split: int, evidence: np.ndarray) -> None:
        """`evidence` is [cell, labelling, class, test], as a classifier gives it."""
        plan, test = self.plan, self.plan.splits[split].test
        if plan.classes:
            if plan.lacks_a_class[split]:
                evidence = np.where(plan.class_sizes[split, ..., None] == 0, -1e30, evidence)
            evidence = np.ascontiguousarray(evidence, np.float32)
            truth, weights = plan.tested[split]
            _count(evidence, test, truth, weights, self.confusion, self.predicted)
        else:
            self.predicted[:, test] = evidence[:, -1, 0]
        if self.metric.of_confusion is None:
            self._evidence[split] = evidence

    def scores(self) -> np.ndarray:
        """[cell, labelling]"""
        if self.metric.of_confusion is not None:
            return self.metric.of_confusion(self.confusion)
        by_split = [(evidence, *self.plan.tested[split]) for split, evidence in self._evidence.items()]
        evidence, truth, weights = (np.concatenate(each, axis=-1) for each in zip(*by_split, strict=True))
        if self.metric.of_values is not None:
            return self.metric.of_values(evidence[:, :, 0].astype(np.float64), truth)
        return _mean_roc_area(evidence, truth, weights)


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
    most, winner = np.empty(trials, np.float32), np.zeros(trials, np.int32)
    unweighted_pair = classes == 2
    for weight in weights:
        unweighted_pair &= weight == 1
    for cell in range(cells):
        for labelling in range(labellings):
            if unweighted_pair and labelling < labellings - 1:
                # Most permutations are of two classes, and three sums are far quicker than a scatter.
                true = chosen = both = 0
                for trial in range(trials):
                    second = evidence[cell, labelling, 1, trial] > evidence[cell, labelling, 0, trial]
                    true += truth[labelling, trial]
                    chosen += second
                    both += truth[labelling, trial] & second
                confusion[cell, labelling, 0, 0] += trials - true - chosen + both
                confusion[cell, labelling, 0, 1] += chosen - both
                confusion[cell, labelling, 1, 0] += true - both
                confusion[cell, labelling, 1, 1] += both
                continue
            for trial in range(trials):
                most[trial], winner[trial] = evidence[cell, labelling, 0, trial], 0
            for code in range(1, classes):
                for trial in range(trials):
                    value = evidence[cell, labelling, code, trial]
                    winner[trial] = code if value > most[trial] else winner[trial]
                    most[trial] = max(value, most[trial])
            for trial in range(trials):
                confusion[cell, labelling, truth[labelling, trial], winner[trial]] += weights[trial]
        for trial in range(trials):
            predicted[cell, test[trial]] = winner[trial]
