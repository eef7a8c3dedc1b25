"""Bayes' rule with equal priors, cross-validated: for each unit, and for the product over several."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from ...decoding.kernels import keep_winner
from ...decoding.metrics import peirce_skill
from ...work import chunks, parallel_map
from .likelihood import TIE_MARGIN, Counts, fit, prefers_normal, window_counts
from .permuted import PackedLabels, by_lane, permuted_scores
from .together import joint_scores
from .vectorised import inlined, kernel

BayesMetric = Literal["balanced_accuracy", "accuracy", "peirce"]
Distribution = Literal["poisson", "normal", "auto"]
DECIMALS = 12  # a score is a long sum; rounded, equal scores compare equal and none exceeds 1
_VALUES_PER_CHUNK = 250_000  # fits the processor's cache
_WINDOW_MULTIPLE = 32  # a chunk holds a multiple of it, since the remainder of a loop is not vectorised
_UNITS_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class Bayes:
    """Naive Bayes on spike counts, scored for all windows of a map at once.

    Its methods take the class indices as uint8: `labels` [trial], or `permutations` [permutation, trial].

    Parameters
    ----------
    folds : array [trial]
        The fold in which each trial is tested, from 0.
    classes : int
        How many classes there are.
    metric : {"balanced_accuracy", "accuracy", "peirce"}
        How the predictions, pooled over folds, are scored.
    distribution : {"poisson", "normal", "auto"}
        What is fitted to each class's counts.

    References
    ----------
    Cassidente, Yan and Lee (2000). A Bayesian decision approach to evaluate local and contextual
    information in spike trains. Neurocomputing 32–33, 1013–1020.
    """

    folds: np.ndarray
    classes: int
    metric: str
    distribution: Distribution

    def uses_normal(self, counts: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        """bool [permutation, fold]: whether one unit gets normal fits. The last entry is for all trials."""
        normal = np.full((len(permutations), self.folds.max() + 2), self.distribution == "normal")
        if self.distribution == "auto":
            prefers_normal(counts, permutations, self.folds, self.classes, normal)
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
        """Each unit's map [unit, window], and that of all together [window]. `normal` is from `fits`."""
        (hit_payoffs,), (choice_payoffs,) = self._payoffs(labels[None])
        windows = len(counts.first)
        alone, together = np.empty((counts.units, windows)), np.empty(windows)

        def add(task: tuple[slice, slice]) -> np.ndarray:
            part, units = task
            decision_values = np.zeros((len(labels), self.classes, part.stop - part.start))
            own = np.ascontiguousarray(counts.cumulative[:, units]), counts.first[part], counts.last[part]
            alone[units, part] = _add_units(
                *own, labels, self.folds, normal[units], hit_payoffs, choice_payoffs, decision_values
            )
            return decision_values

        parts, blocks = self._window_chunks(windows), chunks(counts.units, _UNITS_PER_TASK)
        added = parallel_map(add, list(product(parts, blocks)))
        for part in parts:
            decision_values = next(added)
            for _ in blocks[1:]:
                decision_values += next(added)
            together[part] = _decide(decision_values, labels, hit_payoffs, choice_payoffs)
        return alone.round(DECIMALS), together.round(DECIMALS)

    def steps(self, counts: Counts, labels: np.ndarray, normal: np.ndarray, order: np.ndarray) -> np.ndarray:
        """[step, window]: the maps of the first 1, 2, 3... units of `order` together."""
        (hit_payoffs,), (choice_payoffs,) = self._payoffs(labels[None])

        def of_windows(part: slice) -> list[np.ndarray]:
            decision_values, steps = np.zeros((len(labels), self.classes, part.stop - part.start)), []
            for unit in order:
                own = counts.cumulative[:, unit, None].copy(), counts.first[part], counts.last[part]
                _add_units(
                    *own, labels, self.folds, normal[unit, None], hit_payoffs, choice_payoffs, decision_values
                )
                steps.append(_decide(decision_values, labels, hit_payoffs, choice_payoffs))
            return steps

        return np.hstack(list(parallel_map(of_windows, self._window_chunks(len(counts.first))))).round(
            DECIMALS
        )

    def permuted_scorer(self, permutations: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from one unit's counts [trial, window] to its maps [permutation, window]."""
        packed = PackedLabels.of(permutations, self.folds, *self._payoffs(permutations))

        def scores(counts: np.ndarray) -> np.ndarray:
            normal = None if self.distribution == "poisson" else self._normal_lanes(counts, permutations)
            return np.asarray(permuted_scores(counts, packed, normal).T[: len(permutations)])

        return scores

    def permuted_joint_maps(self, counts: Counts, permutations: np.ndarray) -> np.ndarray:
        """[permutation, window]: the map of all the units together."""
        packed, normal = PackedLabels.of(permutations, self.folds, *self._payoffs(permutations)), None
        if self.distribution != "poisson":
            lanes = parallel_map(
                lambda unit: self._normal_lanes(counts.of(unit), permutations), range(counts.units)
            )
            normal = np.array(list(lanes))
        return joint_scores(counts, packed, normal).T[: len(permutations)]

    def _normal_lanes(self, counts: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        return by_lane(self.uses_normal(counts, permutations)[..., None].repeat(self.classes, axis=2))

    def _window_chunks(self, windows: int) -> list[slice]:
        steps = _VALUES_PER_CHUNK // (len(self.folds) * self.classes * _WINDOW_MULTIPLE)
        return chunks(windows, _WINDOW_MULTIPLE * max(1, steps))

    def _payoffs(self, permutations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a prediction of each class adds to the score: if it is right, and whether right or not.

        Both are [permutation, class]. Given the class sizes, each score is a weighted sum of the confusion
        table, so the kernels add up these payoffs and never fill the table.
        """
        rows, trials = permutations.shape
        offsets = self.classes * np.arange(rows)[:, None]
        sizes = np.bincount((permutations + offsets).ravel(), minlength=rows * self.classes).reshape(rows, -1)
        zeros, one_trial = np.zeros(sizes.shape), np.full(sizes.shape, 1 / trials)
        if self.metric == "accuracy":
            return one_trial, zeros
        if self.metric == "peirce":
            shares = sizes / trials
            hit = peirce_skill(one_trial, zeros, shares[:, None])
            return hit, peirce_skill(zeros, one_trial * shares, shares[:, None])
        return 1 / (np.maximum(sizes, 1) * (sizes > 0).sum(axis=1, keepdims=True)), zeros


@inlined
def _add_winner(
    values: np.ndarray, payoffs: np.ndarray, best: np.ndarray, earned: np.ndarray, scores: np.ndarray
) -> None:
    """Add to `scores[window]` the `payoffs[class]` of the class with the highest `values[class, window]`.

    `best` and `earned` [window] are work space.
    """
    best.fill(-np.inf)
    for class_index in range(len(payoffs)):
        payoff = payoffs[class_index]
        for window in range(len(scores)):
            best[window], earned[window] = keep_winner(
                best[window], earned[window], values[class_index, window], payoff, TIE_MARGIN
            )
    for window in range(len(scores)):
        scores[window] += earned[window]


@kernel
def _add_units(
    cumulative: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    normal: np.ndarray,
    hit_payoffs: np.ndarray,
    choice_payoffs: np.ndarray,
    decision_values: np.ndarray,
) -> np.ndarray:
    """Add the units' log-likelihoods to `decision_values[trial, class, window]`. Returns their own maps."""
    trials, classes, windows = decision_values.shape
    scores = np.zeros((len(normal), windows))
    terms = np.zeros((3, normal.shape[1], classes, windows))
    a, b, c = terms[0], terms[1], terms[2]
    constants, silent = np.zeros(a.shape), np.empty(a.shape[:2])
    best, earned, payoffs = np.empty(windows), np.empty(windows), np.empty(classes)
    for unit in range(len(scores)):
        counts = window_counts(cumulative, unit, first, last)
        fit(counts, labels, folds, normal[unit], terms)
        silent.fill(0)
        for trial in range(trials):
            fold = folds[trial]
            if cumulative[trial, unit, 0] == cumulative[trial, unit, -1]:
                silent[fold, labels[trial]] += 1
                continue
            # As `_add_winner`, but in the same pass that computes the values: most of the time is spent here.
            best.fill(-np.inf)
            for class_index in range(classes):
                payoff = choice_payoffs[class_index]
                if class_index == labels[trial]:
                    payoff += hit_payoffs[class_index]
                for window in range(windows):
                    # The speed depends on the order of these loads and stores: benchmark any change.
                    count, leader, kept = counts[trial, window], best[window], earned[window]
                    rise = count * (b[fold, class_index, window] + count * c[fold, class_index, window])
                    decision_values[trial, class_index, window] += rise
                    value = a[fold, class_index, window] + rise
                    leader, kept = keep_winner(leader, kept, value, payoff, TIE_MARGIN)
                    earned[window], best[window] = kept, leader
            for window in range(windows):
                scores[unit, window] += earned[window]
        # Trials with no spike, often the majority, get the same prediction within a fold: decide it once.
        for fold in range(len(silent) - 1):
            for class_index in range(classes):
                payoffs[class_index] = (
                    choice_payoffs[class_index] * silent[fold].sum()
                    + hit_payoffs[class_index] * silent[fold, class_index]
                )
                for window in range(windows):
                    constants[fold, class_index, window] += a[fold, class_index, window]
            _add_winner(a[fold], payoffs, best, earned, scores[unit])
    for trial in range(trials):
        for class_index in range(classes):
            for window in range(windows):
                decision_values[trial, class_index, window] += constants[folds[trial], class_index, window]
    return scores


@kernel
def _decide(
    decision_values: np.ndarray, labels: np.ndarray, hit_payoffs: np.ndarray, choice_payoffs: np.ndarray
) -> np.ndarray:
    """The map [window] that follows from `decision_values[trial, class, window]`."""
    windows = decision_values.shape[2]
    scores, best, earned = np.zeros(windows), np.empty(windows), np.empty(windows)
    for trial in range(len(labels)):
        payoffs = choice_payoffs.copy()
        payoffs[labels[trial]] += hit_payoffs[labels[trial]]
        _add_winner(decision_values[trial], payoffs, best, earned, scores)
    return scores
