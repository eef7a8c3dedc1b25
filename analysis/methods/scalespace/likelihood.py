"""Poisson and normal fits to one unit's counts, for every fold at once.

`labels[trial]` and `folds[trial]` are numbered from 0. Arrays by fold have one more entry at the end: the
fit to all trials.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...decoding.classifiers.closed_form import poisson_rate
from .vectorised import inlined, kernel, log

# The variance of rounding to whole spikes. It is the least of a fit, so constant counts have a likelihood.
ROUNDING_VARIANCE = 1 / 12
# A later class must win by this much, so that a tie goes to the first however the logarithms round.
TIE_MARGIN = 1e-10


@dataclass(frozen=True, eq=False)
class Counts:
    """Every unit's counts in every window, as `cumulative[trial, unit, edge]` and each window's two edges."""

    cumulative: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @property
    def units(self) -> int:
        return int(self.cumulative.shape[1])

    def of(self, unit: int) -> np.ndarray:
        """One unit's counts [trial, window]."""
        return window_counts(self.cumulative, unit, self.first, self.last)


@kernel
def window_counts(cumulative: np.ndarray, unit: int, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """float32 [trial, window], from `cumulative[trial, unit, edge]` and each window's two edges."""
    counts = np.zeros((len(cumulative), len(first)), np.float32)
    for trial in range(len(counts)):
        row = cumulative[trial, unit]
        if row[-1] == row[0]:
            continue
        for window in range(len(first)):
            counts[trial, window] = row[np.uint64(last[window])] - row[np.uint64(first[window])]
    return counts


@kernel
def training_sums(values: np.ndarray, labels: np.ndarray, folds: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Fill `sums[fold, class, window]` from the trials outside each fold. Returns how many they are."""
    fold_count, classes, windows = sums.shape
    sums.fill(0)
    sizes = np.zeros((fold_count, classes))
    for trial in range(len(labels)):
        fold, class_index = folds[trial], labels[trial]
        sizes[fold, class_index] += 1
        for window in range(windows):
            sums[fold, class_index, window] += values[trial, window]
    whole = fold_count - 1
    for class_index in range(classes):
        total = sums[whole, class_index]
        for fold in range(whole):
            sizes[whole, class_index] += sizes[fold, class_index]
            for window in range(windows):
                total[window] += sums[fold, class_index, window]
        for fold in range(whole):
            sizes[fold, class_index] = sizes[whole, class_index] - sizes[fold, class_index]
            for window in range(windows):
                sums[fold, class_index, window] = total[window] - sums[fold, class_index, window]
    return sizes


@inlined
def polynomial(
    total: float, squares: float, per_trial: float, normal: bool, has_spikes: bool
) -> tuple[float, float, float]:
    """A count's log-likelihood as a + b·count + c·count², less the term that all classes have in common.

    A class is fitted from the sum of its training counts, the sum of their squares, and 1 / their number.
    A class with no trials gets −inf. If the training trials of no class have a spike, every other gets 0.
    """
    mean = total * per_trial if normal else poisson_rate(total, per_trial)
    variance = max(squares * per_trial - mean * mean, ROUNDING_VARIANCE)
    logarithm, precision = log(variance if normal else mean), 1 / variance
    a = -0.5 * (logarithm + mean * mean * precision) if normal else -mean
    b = mean * precision if normal else logarithm
    c = -0.5 * precision if normal else 0.0
    has_trials = per_trial < np.inf
    is_fitted, unfitted = has_spikes & has_trials, 0.0 if has_trials else -np.inf
    return a if is_fitted else unfitted, b if is_fitted else 0.0, c if is_fitted else 0.0


@kernel
def fit(
    counts: np.ndarray, labels: np.ndarray, folds: np.ndarray, normal: np.ndarray, terms: np.ndarray
) -> None:
    """Fill `terms[power, fold, class, window]` with each `polynomial`. `normal[fold]` picks the fit."""
    # To save memory, b and c first hold the sums and the sums of squares that they are computed from.
    a, b, c = terms[0], terms[1], terms[2]
    fold_count, classes, windows = a.shape
    sizes = training_sums(counts, labels, folds, b)
    if normal.any():
        training_sums(counts * counts, labels, folds, c)
    spikes = np.empty(windows)
    for fold in range(fold_count):
        spikes.fill(0)
        for class_index in range(classes):
            for window in range(windows):
                spikes[window] += b[fold, class_index, window]
        for class_index in range(classes):
            per_trial, is_normal = 1 / sizes[fold, class_index], normal[fold]
            for window in range(windows):
                at = fold, class_index, window
                a[at], b[at], c[at] = polynomial(b[at], c[at], per_trial, is_normal, spikes[window] > 0)


@kernel
def prefers_normal(
    counts: np.ndarray, permutations: np.ndarray, folds: np.ndarray, classes: int, normal: np.ndarray
) -> None:
    """Fill `normal[permutation, fold]`: whether normal fits make the whole map's training counts likelier.

    A density cannot be compared with a probability, so each count is spread over its unit interval.
    """
    fold_count, windows = normal.shape[1], counts.shape[1]
    log_factorials = np.empty(int(counts.max()) + 1)
    for count in range(len(log_factorials)):
        log_factorials[count] = math.lgamma(count + 1.0)
    held_out = np.zeros(fold_count)  # Σ log(count!) of each fold: a term of Poisson's likelihood
    for trial in range(len(folds)):
        for window in range(windows):
            held_out[folds[trial]] += log_factorials[np.uint64(counts[trial, window])]
    squared, advantage = counts * counts, np.empty(windows)
    sums, squares = np.empty((fold_count, classes, windows)), np.empty((fold_count, classes, windows))
    for row in range(len(permutations)):
        sizes = training_sums(counts, permutations[row], folds, sums)
        training_sums(squared, permutations[row], folds, squares)
        for fold in range(fold_count):
            advantage.fill(0)
            for class_index in range(classes):
                size, per_trial = sizes[fold, class_index], 1 / sizes[fold, class_index]
                if size == 0:
                    continue
                for window in range(windows):
                    total = sums[fold, class_index, window]
                    variance = (
                        squares[fold, class_index, window] * per_trial
                        - (total * per_trial) ** 2
                        + ROUNDING_VARIANCE
                    )
                    gaussian = -size / 2 * (log(2 * math.pi * variance) + 1)
                    rate = poisson_rate(total, per_trial)
                    advantage[window] += gaussian - (total * log(rate) - size * rate)
            normal[row, fold] = advantage.sum() + held_out.sum() - held_out[fold] > 0
