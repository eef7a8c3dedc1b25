"""Maps that fit no distribution: ROC area and mutual information of the counts themselves."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .likelihood import training_sums
from .vectorised import kernel

MOST_LEVELS = 12  # counts are pooled into at most so many, so that each level has enough trials


@dataclass(frozen=True, eq=False)
class RocArea:
    """Each class against the rest, averaged. The training folds say whether more spikes mean the class."""

    folds: np.ndarray
    classes: int

    def scores(self, counts: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        """[permutation, window], from one unit's counts [trial, window]."""
        areas = _roc_areas(_centred_ranks(counts), permutations, self.folds, self.classes)
        return areas.clip(0, 1)


@kernel
def _centred_ranks(counts: np.ndarray) -> np.ndarray:
    """How many trials have a lower count, less how many have a higher one."""
    trials, windows = counts.shape
    ranks = np.empty_like(counts)
    tally = np.empty(int(counts.max()) + 1)
    for window in range(windows):
        tally.fill(0)
        for trial in range(trials):
            tally[int(counts[trial, window])] += 1
        below = 0.0
        for count in range(len(tally)):
            tally[count], below = 2 * below + tally[count] - trials, below + tally[count]
        for trial in range(trials):
            ranks[trial, window] = tally[int(counts[trial, window])]
    return ranks


@kernel
def _roc_areas(ranks: np.ndarray, permutations: np.ndarray, folds: np.ndarray, classes: int) -> np.ndarray:
    """The area is ½ + (the class's mean rank − the rest's) / trials, to which each fold adds its share."""
    trials, windows = ranks.shape
    whole = folds.max() + 1
    areas = np.full((len(permutations), windows), 0.5)
    sums, training_total = np.empty((whole + 1, classes, windows)), np.empty(windows)
    for row in range(len(permutations)):
        sizes = training_sums(ranks, permutations[row], folds, sums)
        for fold in range(whole):
            training_total.fill(0)
            for class_index in range(classes):
                for window in range(windows):
                    training_total[window] += sums[fold, class_index, window]
            for class_index in range(classes):
                size, trained = sizes[whole, class_index], sizes[fold, class_index]
                others = sizes[fold].sum() - trained
                if trained == 0 or others == 0:
                    continue
                for window in range(windows):
                    own = sums[fold, class_index, window]
                    direction = np.sign(own * others - (training_total[window] - own) * trained)
                    tested = sums[whole, class_index, window] - own
                    # Centred ranks sum to zero, so the test fold's sum is minus the training sum.
                    difference = tested / size + (training_total[window] + tested) / (trials - size)
                    areas[row, window] += direction * difference / (2 * trials * classes)
    return areas


@dataclass(frozen=True, eq=False)
class Information:
    """Bits between count and class, less their exact mean over all shuffles of the labels."""

    classes: int

    def scores(self, counts: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        """[permutation, window], from one unit's counts [trial, window]."""
        trials, windows = counts.shape
        above = (counts - counts.min(axis=0)).astype(np.int64)
        levels = above * MOST_LEVELS // np.maximum(above.max(axis=0) + 1, MOST_LEVELS)
        slots = (levels + MOST_LEVELS * np.arange(windows)).astype(np.uint32)
        totals = np.bincount(slots.ravel(), minlength=windows * MOST_LEVELS).reshape(windows, -1)
        # A shuffle keeps both margins of the table, so only Σ n log n of its body differs from the mean.
        scores = _sum_n_log_n(slots, permutations, self.classes, _n_log_n(trials))
        baselines: dict[tuple[int, ...], np.ndarray] = {}
        for score, labels in zip(scores, permutations, strict=True):
            sizes = tuple(np.bincount(labels).tolist())
            if sizes not in baselines:
                by_total = np.sum([_shuffled_n_log_n(size, trials) for size in sizes], axis=0)
                baselines[sizes] = by_total[totals].sum(axis=1)
            score -= baselines[sizes]
        return scores / trials


def _n_log_n(most: int) -> np.ndarray:
    numbers = np.arange(most + 1)
    return numbers * np.log2(np.maximum(numbers, 1))


@lru_cache(maxsize=1024)
def _shuffled_n_log_n(size: int, trials: int) -> np.ndarray:
    """For 0, 1, 2... trials drawn at random, the mean of n log n, with n of them from a class of `size`."""
    taken, values = np.arange(size + 1), _n_log_n(size)
    chances, means = 1.0 * (taken == 0), np.zeros(trials + 1)
    for drawn in range(trials):
        moving = chances * (size - taken) / (trials - drawn)
        chances = (chances - moving).clip(min=0)
        chances[1:] += moving[:-1]
        means[drawn + 1] = chances @ values
    return means


@kernel
def _sum_n_log_n(
    slots: np.ndarray, permutations: np.ndarray, classes: int, n_log_n: np.ndarray
) -> np.ndarray:
    trials, windows = slots.shape
    sums = np.zeros((len(permutations), windows))
    table = np.empty((classes, windows * MOST_LEVELS), np.uint32)
    for row in range(len(permutations)):
        table.fill(0)
        for trial in range(trials):
            tally = table[permutations[row, trial]]
            for window in range(windows):
                tally[slots[trial, window]] += 1
        for class_index in range(classes):
            for window in range(windows):
                total = 0.0
                for level in range(MOST_LEVELS):
                    total += n_log_n[table[class_index, window * MOST_LEVELS + level]]
                sums[row, window] += total
    return sums
