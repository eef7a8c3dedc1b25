"""Bayes' rule with equal priors, cross-validated: for one unit, and for the product over several."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spikelens.analysis.models.scalespace.likelihood import fit, kernel, prefers_normal, window_counts
from spikelens.analysis.work import chunks, parallel_map

Distribution = Literal["poisson", "normal", "auto"]
# A later class must win by this much, so that a tie goes to the first however the logarithms round.
_TIE_MARGIN = 1e-10
DECIMALS = 12  # of a score, which is a long sum: equal scores are then equal, and none exceeds 1
_EVIDENCE_PER_CHUNK = 100_000  # fits the processor's cache


@dataclass(frozen=True, eq=False)
class Bayes:
    """Scores maps for `labellings[labelling, trial]`, which are uint8."""

    folds: np.ndarray
    classes: int
    metric: str
    distribution: Distribution

    def scores(self, counts: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """[labelling, cell]."""
        normal = self.uses_normal(counts, labellings)
        return _unit_scores(counts, labellings, self.folds, normal, *self._payoffs(labellings))

    def uses_normal(self, counts: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """bool [labelling, fold]; the last entry is for all trials."""
        normal = np.full((len(labellings), self.folds.max() + 2), self.distribution == "normal")
        if self.distribution == "auto":
            prefers_normal(counts, labellings, self.folds, self.classes, normal)
        return normal

    def joint_scores(
        self,
        cumulative: np.ndarray,
        first: np.ndarray,
        last: np.ndarray,
        units: np.ndarray,
        labels: np.ndarray,
        every_step: bool = False,
    ) -> np.ndarray:
        """[step, cell]: the map of all `units` together; with `every_step`, of the first 1, 2, 3..."""
        normal = np.full((len(units), self.folds.max() + 2), self.distribution == "normal")
        if self.distribution == "auto":
            for row, unit in enumerate(units):
                normal[row] = self.uses_normal(window_counts(cumulative, unit, first, last), labels[None])
        (hits,), (guesses,) = self._payoffs(labels[None])
        steps = len(units) if every_step else 1

        def of_cells(part: slice) -> np.ndarray:
            return _joint_scores(
                cumulative, first[part], last[part], units, labels, self.folds, normal, hits, guesses, steps
            )

        size = max(32, _EVIDENCE_PER_CHUNK // (len(labels) * self.classes) // 32 * 32)
        return np.hstack(list(parallel_map(of_cells, chunks(len(first), size)))).round(DECIMALS)

    def _payoffs(self, labellings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both [labelling, class]: what a right answer adds to the score, and what any answer does.

        The three scores are linear in the confusion table, so it never has to be filled.
        """
        rows, trials = labellings.shape
        offsets = self.classes * np.arange(rows)[:, None]
        sizes = np.bincount((labellings + offsets).ravel(), minlength=rows * self.classes).reshape(rows, -1)
        nothing = np.zeros(sizes.shape)
        if self.metric == "accuracy":
            return nothing + 1 / trials, nothing
        if self.metric == "peirce":
            shares = sizes / trials
            scale = trials * np.maximum(1 - (shares**2).sum(axis=1, keepdims=True), 1 / trials)
            return nothing + 1 / scale, -shares / scale
        return 1 / (np.maximum(sizes, 1) * (sizes > 0).sum(axis=1, keepdims=True)), nothing


@kernel
def _unit_scores(
    counts: np.ndarray,
    labellings: np.ndarray,
    folds: np.ndarray,
    normal: np.ndarray,
    hits: np.ndarray,
    guesses: np.ndarray,
) -> np.ndarray:
    (trials, cells), classes = counts.shape, hits.shape[1]
    scores = np.zeros((len(labellings), cells))
    terms = np.empty((3, normal.shape[1], classes, cells))
    a, b, c = terms[0], terms[1], terms[2]
    best, earned, payoff = np.empty(cells), np.empty(cells), np.empty(classes)
    for row in range(len(labellings)):
        fit(counts, labellings[row], folds, normal[row], terms)
        score = scores[row]
        if classes == 2:  # only the difference matters, which takes one pass instead of four
            for power in range(3):
                for fold in range(normal.shape[1]):
                    pair = terms[power, fold]
                    for cell in range(cells):
                        pair[1, cell] -= pair[0, cell]
        for trial in range(trials):
            fold, true = folds[trial], labellings[row, trial]
            for kind in range(classes):
                payoff[kind] = guesses[row, kind] + (hits[row, kind] if kind == true else 0.0)
            if classes == 2:
                low, high = payoff[0], payoff[1]
                for cell in range(cells):
                    x = counts[trial, cell]
                    odds = a[fold, 1, cell] + x * (b[fold, 1, cell] + x * c[fold, 1, cell])
                    score[cell] += high if odds > _TIE_MARGIN else low
                continue
            best.fill(-np.inf)
            for kind in range(classes):
                gain = payoff[kind]
                for cell in range(cells):
                    x, leader, kept = counts[trial, cell], best[cell], earned[cell]
                    value = a[fold, kind, cell] + x * (b[fold, kind, cell] + x * c[fold, kind, cell])
                    earned[cell] = gain if value > leader + _TIE_MARGIN else kept
                    best[cell] = max(value, leader)
            for cell in range(cells):
                score[cell] += earned[cell]
    return scores


@kernel
def _joint_scores(
    cumulative: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    units: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    normal: np.ndarray,
    hits: np.ndarray,
    guesses: np.ndarray,
    steps: int,
) -> np.ndarray:
    trials, classes, cells = len(labels), len(hits), len(first)
    scores = np.zeros((steps, cells))
    evidence = np.zeros((trials, classes, cells))
    terms = np.empty((3, normal.shape[1], classes, cells))
    a, b, c = terms[0], terms[1], terms[2]
    best, earned = np.empty(cells), np.empty(cells)
    for position in range(len(units)):
        counts = window_counts(cumulative, units[position], first, last)
        fit(counts, labels, folds, normal[position], terms)
        step = position - len(units) + steps
        for trial in range(trials):
            fold = folds[trial]
            for kind in range(classes):
                for cell in range(cells):
                    x = counts[trial, cell]
                    value = a[fold, kind, cell] + x * (b[fold, kind, cell] + x * c[fold, kind, cell])
                    evidence[trial, kind, cell] += value
            if step < 0:
                continue
            best.fill(-np.inf)
            for kind in range(classes):
                gain = guesses[kind] + (hits[kind] if kind == labels[trial] else 0.0)
                for cell in range(cells):
                    value, leader, kept = evidence[trial, kind, cell], best[cell], earned[cell]
                    earned[cell] = gain if value > leader + _TIE_MARGIN else kept
                    best[cell] = max(value, leader)
            for cell in range(cells):
                scores[step, cell] += earned[cell]
    return scores
