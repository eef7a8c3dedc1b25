"""Poisson and normal fits to one unit's counts, for every fold at once.

`labels[trial]` and `folds[trial]` are numbered from 0. Arrays by fold have one more entry at the end: the
fit to all trials.
"""

import math

import numba
import numpy as np

# The variance of rounding to whole spikes. No fit is narrower, so constant counts have a likelihood.
ROUNDING_VARIANCE = 1 / 12
# Logarithms would take longer than all the rest of a Poisson map, and most totals are small.
_LOG_SPIKES = np.log(np.arange(2**15) + 0.5)

kernel = numba.njit(nogil=True, cache=True, error_model="numpy")


@kernel
def window_counts(cumulative: np.ndarray, unit: int, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """float32 [trial, cell], from `cumulative[trial, unit, edge]` and each cell's two edges."""
    counts = np.empty((len(cumulative), len(first)), np.float32)
    for trial in range(len(counts)):
        row = cumulative[trial, unit]
        for cell in range(len(first)):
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


@kernel
def fit(
    counts: np.ndarray, labels: np.ndarray, folds: np.ndarray, normal: np.ndarray, terms: np.ndarray
) -> None:
    """Fill `terms[power, fold, class, cell]`: a count's log-likelihood, as a polynomial in the count.

    `normal[fold]` picks the distribution. What all classes share is left out. A cell with no spike in
    training says nothing, and a class with no trial in training is never chosen.
    """
    constant, linear, square = terms[0], terms[1], terms[2]
    fold_count, classes, cells = constant.shape
    sizes = training_sums(counts, labels, folds, linear)
    if normal.any():
        training_sums(counts * counts, labels, folds, square)
    spikes = np.empty(cells)
    for fold in range(fold_count):
        spikes.fill(0)
        for kind in range(classes):
            for cell in range(cells):
                spikes[cell] += linear[fold, kind, cell]
        for kind in range(classes):
            a, b, c = constant[fold, kind], linear[fold, kind], square[fold, kind]
            share, log_size = 1 / sizes[fold, kind], math.log(sizes[fold, kind])
            if sizes[fold, kind] == 0:
                for cell in range(cells):
                    a[cell], b[cell], c[cell] = -np.inf, 0, 0
                continue
            if normal[fold]:
                for cell in range(cells):
                    mean = b[cell] * share
                    variance = max(c[cell] * share - mean * mean, ROUNDING_VARIANCE)
                    b[cell], c[cell] = mean / variance, -0.5 / variance
                    a[cell] = -0.5 * (math.log(variance) + mean * b[cell])
            else:
                for cell in range(cells):
                    a[cell], c[cell] = -(b[cell] + 0.5) * share, 0
                for cell in range(cells):
                    total = np.uint64(b[cell])
                    known = total < np.uint64(len(_LOG_SPIKES))
                    b[cell] = (_LOG_SPIKES[total] if known else math.log(b[cell] + 0.5)) - log_size
            for cell in range(cells):
                active = 1.0 if spikes[cell] > 0 else 0.0
                a[cell] *= active
                b[cell] *= active
                c[cell] *= active


@kernel
def prefers_normal(
    counts: np.ndarray, labellings: np.ndarray, folds: np.ndarray, classes: int, normal: np.ndarray
) -> None:
    """Fill `normal[labelling, fold]`: whether normal fits make the whole map's training counts likelier.

    A density cannot be compared with a probability, so each count is spread over its unit interval.
    """
    fold_count, cells = normal.shape[1], counts.shape[1]
    held_out = np.zeros(fold_count)  # Σ log(count!), the part of Poisson's likelihood that no label changes
    for trial in range(len(folds)):
        for cell in range(cells):
            if counts[trial, cell] > 1:
                held_out[folds[trial]] += math.lgamma(counts[trial, cell] + 1.0)
    squared = counts * counts
    sums, squares = np.empty((fold_count, classes, cells)), np.empty((fold_count, classes, cells))
    for row in range(len(labellings)):
        sizes = training_sums(counts, labellings[row], folds, sums)
        training_sums(squared, labellings[row], folds, squares)
        for fold in range(fold_count):
            advantage = held_out.sum() - held_out[fold]
            for kind in range(classes):
                size = sizes[fold, kind]
                for cell in range(cells if size else 0):
                    total = sums[fold, kind, cell]
                    variance = squares[fold, kind, cell] / size - (total / size) ** 2 + ROUNDING_VARIANCE
                    advantage -= size / 2 * (math.log(2 * math.pi * variance) + 1)
                    advantage -= total * math.log((total + 0.5) / size) - (total + 0.5)
            normal[row, fold] = advantage > 0
