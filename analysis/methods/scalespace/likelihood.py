"""Poisson and normal fits to one unit's counts, for every fold at once.

`labels[trial]` and `folds[trial]` are numbered from 0. Arrays by fold have one more entry at the end: the
fit to all trials.
"""

import math
from dataclasses import dataclass

import numpy as np

from .lanes import inlined, kernel, log

# The variance of rounding to whole spikes. No fit is narrower, so constant counts have a likelihood.
ROUNDING_VARIANCE = 1 / 12
# A later class must win by this much, so that a tie goes to the first however the logarithms round.
TIE_MARGIN = 1e-10


@dataclass(frozen=True, eq=False)
class Counts:
    """Every unit's counts in every cell, as `cumulative[trial, unit, edge]` and each cell's two edges."""

    cumulative: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @property
    def units(self) -> int:
        return int(self.cumulative.shape[1])

    def of(self, unit: int) -> np.ndarray:
        return window_counts(self.cumulative, unit, self.first, self.last)


@kernel
def window_counts(cumulative: np.ndarray, unit: int, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """float32 [trial, cell], from `cumulative[trial, unit, edge]` and each cell's two edges."""
    counts = np.zeros((len(cumulative), len(first)), np.float32)
    for trial in range(len(counts)):
        row = cumulative[trial, unit]
        for cell in range(len(first) if row[-1] > row[0] else 0):
            counts[trial, cell] = row[np.uint64(last[cell])] - row[np.uint64(first[cell])]
    return counts


@kernel
def training_sums(values: np.ndarray, labels: np.ndarray, folds: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Fill `sums[fold, class, cell]` from the trials outside each fold. Returns how many they are."""
    fold_count, classes, cells = sums.shape
    sums.fill(0)
    sizes = np.zeros((fold_count, classes))
    for trial in range(len(labels)):
        fold, kind = folds[trial], labels[trial]
        sizes[fold, kind] += 1
        for cell in range(cells):
            sums[fold, kind, cell] += values[trial, cell]
    whole = fold_count - 1
    for kind in range(classes):
        total = sums[whole, kind]
        for fold in range(whole):
            sizes[whole, kind] += sizes[fold, kind]
            for cell in range(cells):
                total[cell] += sums[fold, kind, cell]
        for fold in range(whole):
            sizes[fold, kind] = sizes[whole, kind] - sizes[fold, kind]
            for cell in range(cells):
                sums[fold, kind, cell] = total[cell] - sums[fold, kind, cell]
    return sizes


@inlined
def polynomial(
    total: float, squares: float, share: float, normal: bool, fired: bool
) -> tuple[float, float, float]:
    """A count's log-likelihood as a + b·count + c·count², less what all classes have in common.

    A class is fitted from its training counts' sum and sum of squares, and 1 / their number. With no trial
    it is never chosen, and if no class `fired`, the count says nothing.
    """
    mean = (total if normal else total + 0.5) * share
    variance = max(squares * share - mean * mean, ROUNDING_VARIANCE)
    logarithm, precision = log(variance if normal else mean), 1 / variance
    a = -0.5 * (logarithm + mean * mean * precision) if normal else -mean
    b = mean * precision if normal else logarithm
    c = -0.5 * precision if normal else 0.0
    speaks, mute = fired & (share < np.inf), 0.0 if share < np.inf else -np.inf
    return a if speaks else mute, b if speaks else 0.0, c if speaks else 0.0


@kernel
def fit(
    counts: np.ndarray, labels: np.ndarray, folds: np.ndarray, normal: np.ndarray, terms: np.ndarray
) -> None:
    """Fill `terms[power, fold, class, cell]` with each `polynomial`. `normal[fold]` picks the fit."""
    a, b, c = terms[0], terms[1], terms[2]
    fold_count, classes, cells = a.shape
    sizes = training_sums(counts, labels, folds, b)
    if normal.any():
        training_sums(counts * counts, labels, folds, c)
    spikes = np.empty(cells)
    for fold in range(fold_count):
        spikes.fill(0)
        for kind in range(classes):
            for cell in range(cells):
                spikes[cell] += b[fold, kind, cell]
        for kind in range(classes):
            share, is_normal = 1 / sizes[fold, kind], normal[fold]
            for cell in range(cells):
                at = fold, kind, cell
                a[at], b[at], c[at] = polynomial(b[at], c[at], share, is_normal, spikes[cell] > 0)


@kernel
def prefers_normal(
    counts: np.ndarray, labellings: np.ndarray, folds: np.ndarray, classes: int, normal: np.ndarray
) -> None:
    """Fill `normal[labelling, fold]`: whether normal fits make the whole map's training counts likelier.

    A density cannot be compared with a probability, so each count is spread over its unit interval.
    """
    fold_count, cells = normal.shape[1], counts.shape[1]
    log_factorials = np.empty(int(counts.max()) + 1)
    for count in range(len(log_factorials)):
        log_factorials[count] = math.lgamma(count + 1.0)
    held_out = np.zeros(fold_count)  # Σ log(count!), the part of Poisson's likelihood that no label changes
    for trial in range(len(folds)):
        for cell in range(cells):
            held_out[folds[trial]] += log_factorials[np.uint64(counts[trial, cell])]
    squared, advantage = counts * counts, np.empty(cells)
    sums, squares = np.empty((fold_count, classes, cells)), np.empty((fold_count, classes, cells))
    for row in range(len(labellings)):
        sizes = training_sums(counts, labellings[row], folds, sums)
        training_sums(squared, labellings[row], folds, squares)
        for fold in range(fold_count):
            advantage.fill(0)
            for kind in range(classes):
                size, share = sizes[fold, kind], 1 / sizes[fold, kind]
                for cell in range(cells if size else 0):
                    total = sums[fold, kind, cell]
                    variance = squares[fold, kind, cell] * share - (total * share) ** 2 + ROUNDING_VARIANCE
                    gaussian = -size / 2 * (log(2 * math.pi * variance) + 1)
                    advantage[cell] += gaussian - total * log((total + 0.5) * share) + total + 0.5
            normal[row, fold] = advantage.sum() + held_out.sum() - held_out[fold] > 0
