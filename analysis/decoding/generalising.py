"""Each cell's classifier, tested on the held-out trials of every cell."""

from dataclasses import dataclass, replace

import numba
import numpy as np

from ..work import THREADS, chunks
from .plan import Plan
from .probing import affine_form, evidence_for_each
from .tally import Tally
from .training import Training
from .validation import Decoder

_EVIDENCE_VALUES = 30_000_000  # over all the splits of one cross-validation
_PROBE_VALUES = 2_000_000
_CACHED_VALUES = 100_000
_MOST_ROWS = 128


@dataclass(frozen=True, eq=False)
class Generaliser:
    features: np.ndarray  # [cell, trial, feature]
    decoder: Decoder
    linear: bool  # the evidence is a weighted sum of the features, plus an offset

    def row_chunks(self, plan: Plan) -> list[slice]:
        """The training cells of each task. Quick linear rules are applied fastest many at a time."""
        if not self.linear or self.decoder.iterative:
            return self.decoder.cell_chunks(self.features, plan)
        cells, _, width = self.features.shape
        return chunks(cells, min(-(-cells // THREADS), _MOST_ROWS, _PROBE_VALUES // width**2))

    def scores(self, rows: slice, plan: Plan) -> np.ndarray:
        """[training cell of `rows`, test cell, labelling]"""
        arranged, training = plan.arrange(self.features), self.features[rows]
        cells, trials, width = arranged.shape
        # Reading off the weights costs about as much as a test trial for each feature.
        probed = self.linear and 2 * width <= cells * max(len(split.test) for split in plan.splits)
        counted = plan.classes == 2 and plan.weights is None and self.decoder.metric.of_confusion is not None
        maps = max(1, _EVIDENCE_VALUES // (cells * max(plan.classes, 1) * trials))
        scores = np.empty((len(training), cells, len(plan.labels)))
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
                scores[part, :, batch] = found.reshape(cells, -1, len(own.labels)).swapaxes(0, 1)
        return scores

    def _rule(self, fit: Training) -> tuple[np.ndarray, np.ndarray]:
        """Weights and offsets, [training cell, labelling, class, feature or 1], for features as they come."""
        weights, at_mean = affine_form(self.decoder.classifier, fit)
        return weights, at_mean - weights @ fit.mean.mT[:, None]

    def _tallied(self, fits: list[Training], arranged: np.ndarray, probed: bool) -> np.ndarray:
        """[test cell × training cell, labelling]"""
        block, (cells, _, width) = fits[0].block, arranged.shape
        tally = Tally(block.plan, cells * len(block.features), self.decoder.metric)
        for fit in fits:
            test = arranged[:, fit.split.test_index]
            if probed:
                weights, offsets = self._rule(fit)
                evidence = (weights.reshape(-1, width) @ test.mT).reshape(cells, *weights.shape[:3], -1)
                evidence += offsets
            else:
                evidence = evidence_for_each(self.decoder.classifier, fit, cells, test.__getitem__)
            tally.add(fit.index, evidence.reshape(-1, *evidence.shape[2:]))
        return tally.scores()

    def _of_two(self, fits: list[Training], arranged: np.ndarray) -> np.ndarray:
        """The same for two classes and a linear rule, where only the side of one threshold counts."""
        plan, rows, (cells, _, width) = fits[0].block.plan, len(fits[0].block.features), arranged.shape
        chosen, both = np.zeros((2, cells, rows * len(plan.labels)), np.int32)
        true, tested = 0, 0
        for fit in fits:
            weights, offsets = (pair[:, :, 1] - pair[:, :, 0] for pair in self._rule(fit))
            absent = fit.class_sizes[:, :, 0] == 0  # a class that did not train is never predicted
            thresholds = np.where(absent[:, 1], np.inf, np.where(absent[:, 0], -np.inf, -offsets[..., 0]))
            thresholds, weights = thresholds.astype(np.float32).ravel(), weights.reshape(-1, width).T.copy()
            truth = np.ascontiguousarray(np.tile(plan.tested[fit.index][0].T, rows))
            for part in chunks(cells, _CACHED_VALUES // truth.size):
                margins = (arranged[part, fit.split.test_index] @ weights).astype(np.float32, copy=False)
                _count_above(margins, thresholds, truth, chosen[part], both[part])
            true, tested = true + truth.sum(axis=0), tested + len(truth)
        confusion = np.stack(
            [tested - true - chosen + both, chosen - both, true - both, both], dtype=np.float64
        )
        assert self.decoder.metric.of_confusion is not None
        return self.decoder.metric.of_confusion(confusion.reshape(2, 2, -1).transpose(2, 0, 1))


@numba.njit(nogil=True, cache=True)
def _count_above(
    margins: np.ndarray, thresholds: np.ndarray, truth: np.ndarray, chosen: np.ndarray, both: np.ndarray
) -> None:
    """Of `margins` [cell, test, rule], count the trials read as the second class, and those rightly so."""
    for cell in range(margins.shape[0]):
        for trial in range(margins.shape[1]):
            for rule in range(margins.shape[2]):
                second = np.int32(margins[cell, trial, rule] > thresholds[rule])
                chosen[cell, rule] += second
                both[cell, rule] += second & truth[trial, rule]
