"""Each window's classifier, tested on the held-out trials of every window."""

from dataclasses import dataclass, replace

import numba
import numpy as np

from ..work import THREADS, chunks
from .plan import Plan
from .probing import affine_form, decision_values_for_each
from .tally import Tally, confusion_of_two
from .training import Training
from .validation import Decoder

_DECISION_VALUES = 30_000_000  # over all the splits of one cross-validation
_PROBE_VALUES = 2_000_000
_CACHED_VALUES = 100_000
_MOST_ROWS = 128


@dataclass(frozen=True, eq=False)
class Generaliser:
    """Temporal generalisation: train in one window, and test in all.

    References
    ----------
    King and Dehaene (2014), Trends in Cognitive Sciences 18, 203-210.
    """

    features: np.ndarray  # [window, trial, feature]
    decoder: Decoder
    linear: bool  # whether decision values are a weighted sum of the features, plus an offset

    def row_chunks(self, plan: Plan) -> list[slice]:
        """The training windows of each task. Quick linear rules are applied fastest many at a time."""
        if not self.linear or self.decoder.iterative:
            return self.decoder.window_chunks(self.features, plan)
        windows, _, width = self.features.shape
        return chunks(windows, min(-(-windows // THREADS), _MOST_ROWS, _PROBE_VALUES // width**2))

    def scores(self, rows: slice, plan: Plan) -> np.ndarray:
        """Scores [training window of `rows`, test window, permutation]."""
        arranged, training = plan.arrange(self.features), self.features[rows]
        windows, trials, width = arranged.shape
        # Reading off the weights costs about as much as a test trial for each feature.
        probed = self.linear and 2 * width <= windows * max(len(split.test) for split in plan.splits)
        counted = plan.classes == 2 and plan.weights is None and self.decoder.metric.of_confusion is not None
        maps = max(1, _DECISION_VALUES // (windows * max(plan.classes, 1) * trials))
        scores = np.empty((len(training), windows, len(plan.labels)))
        for batch in chunks(len(plan.labels), maps):
            own = replace(
                plan, labels=plan.labels[batch], truth=None if plan.truth is None else plan.truth[batch]
            )
            for part in chunks(len(training), min(maps // len(own.labels), _PROBE_VALUES // width**2)):
                fits = self.decoder.trainings(training[part], own)
                found = (
                    self._of_two(fits, arranged)
                    if probed and counted
                    else self._tallied(fits, arranged, probed)
                )
                scores[part, :, batch] = found.reshape(windows, -1, len(own.labels)).swapaxes(0, 1)
        return scores

    def _rule(self, fit: Training) -> tuple[np.ndarray, np.ndarray]:
        """Weights and offsets for unscaled features, [window, permutation, class, feature or 1]."""
        weights, at_mean = affine_form(self.decoder.classifier, fit)
        return weights, at_mean - weights @ fit.mean.mT[:, None]

    def _tallied(self, fits: list[Training], arranged: np.ndarray, probed: bool) -> np.ndarray:
        """Scores [test window × training window, permutation], for any classifier and metric."""
        block, (windows, _, width) = fits[0].block, arranged.shape
        tally = Tally(block.plan, windows * len(block.features), self.decoder.metric)
        for fit in fits:
            test = arranged[:, fit.split.test_index]
            if probed:
                weights, offsets = self._rule(fit)
                decision_values = (weights.reshape(-1, width) @ test.mT).reshape(
                    windows, *weights.shape[:3], -1
                )
                decision_values += offsets
            else:
                decision_values = decision_values_for_each(
                    self.decoder.classifier, fit, windows, test.__getitem__
                )
            tally.add(fit.index, decision_values.reshape(-1, *decision_values.shape[2:]))
        return tally.scores()

    def _of_two(self, fits: list[Training], arranged: np.ndarray) -> np.ndarray:
        """`_tallied` for two classes and a linear rule, where a prediction is one comparison."""
        plan, rows, (windows, _, width) = fits[0].block.plan, len(fits[0].block.features), arranged.shape
        chosen, both = np.zeros((2, windows, rows * len(plan.labels)), np.int32)
        true, tested = 0, 0
        for fit in fits:
            weights, offsets = (pair[:, :, 1] - pair[:, :, 0] for pair in self._rule(fit))
            absent = fit.class_sizes[:, :, 0] == 0  # a class that did not train is never predicted
            thresholds = np.where(absent[:, 1], np.inf, np.where(absent[:, 0], -np.inf, -offsets[..., 0]))
            thresholds, weights = thresholds.astype(np.float32).ravel(), weights.reshape(-1, width).T.copy()
            truth = np.ascontiguousarray(np.tile(plan.tested[fit.index][0].T, rows))
            for part in chunks(windows, _CACHED_VALUES // truth.size):
                margins = (arranged[part, fit.split.test_index] @ weights).astype(np.float32, copy=False)
                _count_above(margins, thresholds, truth, chosen[part], both[part])
            true, tested = true + truth.sum(axis=0), tested + len(truth)
        confusion = np.stack(confusion_of_two(tested, true, chosen, both), dtype=np.float64)
        assert self.decoder.metric.of_confusion is not None
        return self.decoder.metric.of_confusion(confusion.reshape(2, 2, -1).transpose(2, 0, 1))


@numba.njit(nogil=True, cache=True)
def _count_above(
    margins: np.ndarray, thresholds: np.ndarray, truth: np.ndarray, chosen: np.ndarray, both: np.ndarray
) -> None:
    """From `margins` [window, test, rule], count predictions of class 1 (`chosen`) and hits (`both`)."""
    for window in range(margins.shape[0]):
        for trial in range(margins.shape[1]):
            for rule in range(margins.shape[2]):
                second = np.int32(margins[window, trial, rule] > thresholds[rule])
                chosen[window, rule] += second
                both[window, rule] += second & truth[trial, rule]
