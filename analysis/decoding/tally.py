"""From the decision values of each split to a score, pooled over the splits."""

from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from .kernels import find_winners
from .metrics import Metric, roc_area
from .plan import Plan


class Tally:
    """Collects the held-out predictions of some windows under a plan."""

    def __init__(self, plan: Plan, windows: int, metric: Metric) -> None:
        self.plan, self.metric = plan, metric
        permutations, trials = plan.labels.shape
        self.confusion = np.zeros((windows, permutations, plan.classes, plan.classes))
        self.predicted = np.full((windows, trials), np.nan, np.float32)  # under the last permutation
        self._decision_values: dict[int, np.ndarray] = {}

    def add(self, split: int, decision_values: np.ndarray) -> None:
        """`decision_values` is [window, permutation, class, test], as a classifier gives it."""
        plan, test = self.plan, self.plan.splits[split].test
        if plan.classes:
            if plan.lacks_a_class[split]:
                decision_values = np.where(plan.class_sizes[split, ..., None] == 0, -1e30, decision_values)
            decision_values = np.ascontiguousarray(decision_values, np.float32)
            truth, weights = plan.tested[split]
            _count(decision_values, test, truth, weights, self.confusion, self.predicted)
        else:
            self.predicted[:, test] = decision_values[:, -1, 0]
        if self.metric.of_confusion is None:
            self._decision_values[split] = decision_values

    def scores(self) -> np.ndarray:
        """The scores [window, permutation] of the splits added so far."""
        if self.metric.of_confusion is not None:
            return self.metric.of_confusion(self.confusion)
        by_split = [
            (decision_values, *self.plan.tested[split])
            for split, decision_values in self._decision_values.items()
        ]
        decision_values, truth, weights = (
            np.concatenate(each, axis=-1) for each in zip(*by_split, strict=True)
        )
        if self.metric.of_values is not None:
            return self.metric.of_values(decision_values[:, :, 0].astype(np.float64), truth)
        return _mean_roc_area(decision_values, truth, weights)


def _mean_roc_area(decision_values: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each tested class against the rest, ranked by its lead over the best other class."""
    if decision_values.shape[2] == 2:
        return roc_area(decision_values[:, :, 1] - decision_values[:, :, 0], truth == 1, weights)
    ranked = np.sort(decision_values, axis=2)
    best, second = ranked[:, :, -1:], ranked[:, :, -2:-1]
    positive = truth[:, None] == np.arange(decision_values.shape[2])[:, None]
    areas = roc_area(decision_values - np.where(decision_values == best, second, best), positive, weights)
    return np.mean(areas, axis=-1, where=positive.any(axis=-1))


@register_jitable
def confusion_of_two(trials: Any, true: Any, chosen: Any, both: Any) -> tuple[Any, Any, Any, Any]:
    """A 2 × 2 confusion table, row by row, from the trials that are of class 1, predicted so, and both."""
    return trials - true - chosen + both, chosen - both, true - both, both


@numba.njit(nogil=True, cache=True)
def _count(
    decision_values: np.ndarray,
    test: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    confusion: np.ndarray,
    predicted: np.ndarray,
) -> None:
    """Add one split's predictions to `confusion`, and write the last permutation's to `predicted`."""
    windows, permutations, classes, trials = decision_values.shape
    best, winner = np.empty(trials, np.float32), np.zeros(trials, np.int32)
    unweighted_pair = classes == 2
    for weight in weights:
        unweighted_pair &= weight == 1
    for window in range(windows):
        for permutation in range(permutations):
            values = decision_values[window, permutation]
            if unweighted_pair and permutation < permutations - 1:
                # For two classes, three running sums are much faster than indexing into the table.
                true = chosen = both = 0
                for trial in range(trials):
                    second = values[1, trial] > values[0, trial]
                    true += truth[permutation, trial]
                    chosen += second
                    both += truth[permutation, trial] & second
                for place, count in enumerate(confusion_of_two(trials, true, chosen, both)):
                    confusion[window, permutation, place // 2, place % 2] += count
                continue
            find_winners(values, np.float32(0), best, winner)
            for trial in range(trials):
                confusion[window, permutation, truth[permutation, trial], winner[trial]] += weights[trial]
        for trial in range(trials):
            predicted[window, test[trial]] = winner[trial]
