"""Bayes' rule with equal priors, cross-validated: for each unit, and for the product over several."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from ...work import chunks, parallel_map
from .lanes import kernel
from .likelihood import TIE_MARGIN, Counts, fit, prefers_normal, window_counts
from .permuted import Labellings, by_lane, relabelled_scores
from .together import joint_scores

Distribution = Literal["poisson", "normal", "auto"]
DECIMALS = 12  # of a score, which is a long sum: equal scores are then equal, and none exceeds 1
_EVIDENCE_PER_CHUNK = 250_000  # fits the processor's cache
_CELLS_STEP = 32  # of a chunk's size, since a loop's remainder runs one at a time
_UNITS_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class Bayes:
    """Scores maps for `labels[trial]` or `labellings[labelling, trial]`, which are uint8."""

    folds: np.ndarray
    classes: int
    metric: str
    distribution: Distribution

    def uses_normal(self, counts: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """bool [labelling, fold]; the last entry is for all trials."""
        normal = np.full((len(labellings), self.folds.max() + 2), self.distribution == "normal")
        if self.distribution == "auto":
            prefers_normal(counts, labellings, self.folds, self.classes, normal)
        return normal

    def fits(self, counts: Counts, labels: np.ndarray) -> np.ndarray:
        """bool [unit, fold]: `uses_normal` of every unit."""
        if self.distribution != "auto":
            return np.full((counts.units, self.folds.max() + 2), self.distribution == "normal")
        units = range(counts.units)
        return np.vstack(
            list(parallel_map(lambda unit: self.uses_normal(counts.of(unit), labels[None]), units))
        )

    def maps(self, counts: Counts, labels: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's map [unit, cell], and that of all together [cell]. `normal` is from `fits`."""
        (hits,), (guesses,) = self._payoffs(labels[None])
        cells = len(counts.first)
        alone, together = np.empty((counts.units, cells)), np.empty(cells)

        def add(task: tuple[slice, slice]) -> np.ndarray:
            part, units = task
            evidence = np.zeros((len(labels), self.classes, part.stop - part.start))
            own = np.ascontiguousarray(counts.cumulative[:, units]), counts.first[part], counts.last[part]
            alone[units, part] = _add_units(*own, labels, self.folds, normal[units], hits, guesses, evidence)
            return evidence

        parts, blocks = self._cell_chunks(cells), chunks(counts.units, _UNITS_PER_TASK)
        added = parallel_map(add, list(product(parts, blocks)))
        for part in parts:
            evidence = next(added)
            for _ in blocks[1:]:
                evidence += next(added)
            together[part] = _decide(evidence, labels, hits, guesses)
        return alone.round(DECIMALS), together.round(DECIMALS)

    def steps(self, counts: Counts, labels: np.ndarray, normal: np.ndarray, order: np.ndarray) -> np.ndarray:
        """[step, cell]: the maps of the first 1, 2, 3... units of `order` together."""
        (hits,), (guesses,) = self._payoffs(labels[None])

        def of_cells(part: slice) -> list[np.ndarray]:
            evidence, steps = np.zeros((len(labels), self.classes, part.stop - part.start)), []
            for unit in order:
                own = counts.cumulative[:, unit, None].copy(), counts.first[part], counts.last[part]
                _add_units(*own, labels, self.folds, normal[unit, None], hits, guesses, evidence)
                steps.append(_decide(evidence, labels, hits, guesses))
            return steps

        return np.hstack(list(parallel_map(of_cells, self._cell_chunks(len(counts.first))))).round(DECIMALS)

    def relabelled(self, labellings: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """From one unit's counts to its maps [labelling, cell]."""
        packed = Labellings.of(labellings, self.folds, *self._payoffs(labellings))

        def scores(counts: np.ndarray) -> np.ndarray:
            normal = None if self.distribution == "poisson" else self._normal_lanes(counts, labellings)
            return np.asarray(relabelled_scores(counts, packed, normal).T[: len(labellings)])

        return scores

    def relabelled_together(self, counts: Counts, labellings: np.ndarray) -> np.ndarray:
        """[labelling, cell]: the map of all the units together."""
        packed, normal = Labellings.of(labellings, self.folds, *self._payoffs(labellings)), None
        if self.distribution != "poisson":
            lanes = parallel_map(
                lambda unit: self._normal_lanes(counts.of(unit), labellings), range(counts.units)
            )
            normal = np.array(list(lanes))
        return joint_scores(counts, packed, normal).T[: len(labellings)]

    def _normal_lanes(self, counts: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        return by_lane(self.uses_normal(counts, labellings)[..., None].repeat(self.classes, axis=2))

    def _cell_chunks(self, cells: int) -> list[slice]:
        steps = _EVIDENCE_PER_CHUNK // (len(self.folds) * self.classes * _CELLS_STEP)
        return chunks(cells, _CELLS_STEP * max(1, steps))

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
def _add_units(
    cumulative: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    normal: np.ndarray,
    hits: np.ndarray,
    guesses: np.ndarray,
    evidence: np.ndarray,
) -> np.ndarray:
    """Add the units' log-likelihoods to `evidence[trial, class, cell]`. Returns their own maps."""
    trials, classes, cells = evidence.shape
    scores = np.zeros((len(normal), cells))
    terms = np.zeros((3, normal.shape[1], classes, cells))
    a, b, c = terms[0], terms[1], terms[2]
    constants, silent = np.zeros(a.shape), np.empty(a.shape[:2])
    best, earned = np.empty(cells), np.empty(cells)
    for unit in range(len(scores)):
        counts = window_counts(cumulative, unit, first, last)
        fit(counts, labels, folds, normal[unit], terms)
        silent.fill(0)
        for trial in range(trials):
            fold = folds[trial]
            if cumulative[trial, unit, 0] == cumulative[trial, unit, -1]:
                silent[fold, labels[trial]] += 1
                continue
            best.fill(-np.inf)
            for kind in range(classes):
                gain = guesses[kind] + (hits[kind] if kind == labels[trial] else 0.0)
                for cell in range(cells):
                    x, leader, kept = counts[trial, cell], best[cell], earned[cell]
                    rise = x * (b[fold, kind, cell] + x * c[fold, kind, cell])
                    evidence[trial, kind, cell] += rise
                    value = a[fold, kind, cell] + rise
                    earned[cell] = gain if value > leader + TIE_MARGIN else kept
                    best[cell] = max(value, leader)
            for cell in range(cells):
                scores[unit, cell] += earned[cell]
        # A fold's trials with no spike at all, often most of them, get one answer.
        for fold in range(len(silent) - 1):
            best.fill(-np.inf)
            for kind in range(classes):
                gain = guesses[kind] * silent[fold].sum() + hits[kind] * silent[fold, kind]
                for cell in range(cells):
                    value, leader, kept = a[fold, kind, cell], best[cell], earned[cell]
                    constants[fold, kind, cell] += value
                    earned[cell] = gain if value > leader + TIE_MARGIN else kept
                    best[cell] = max(value, leader)
            for cell in range(cells):
                scores[unit, cell] += earned[cell]
    for trial in range(trials):
        for kind in range(classes):
            for cell in range(cells):
                evidence[trial, kind, cell] += constants[folds[trial], kind, cell]
    return scores


@kernel
def _decide(evidence: np.ndarray, labels: np.ndarray, hits: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    trials, classes, cells = evidence.shape
    scores, best, earned = np.zeros(cells), np.empty(cells), np.empty(cells)
    for trial in range(trials):
        best.fill(-np.inf)
        for kind in range(classes):
            gain = guesses[kind] + (hits[kind] if kind == labels[trial] else 0.0)
            for cell in range(cells):
                value, leader, kept = evidence[trial, kind, cell], best[cell], earned[cell]
                earned[cell] = gain if value > leader + TIE_MARGIN else kept
                best[cell] = max(value, leader)
        for cell in range(cells):
            scores[cell] += earned[cell]
    return scores
