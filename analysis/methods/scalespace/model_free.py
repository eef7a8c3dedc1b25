"""Maps that fit no distribution: ROC area and mutual information of the counts themselves."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .lanes import kernel
from .likelihood import training_sums

MOST_LEVELS = 12  # of a count; with more, few trials would share one, and information could not show


@dataclass(frozen=True, eq=False)
class RocArea:
    """Each class against the rest, averaged. The training folds say whether more spikes mean the class."""

    folds: np.ndarray
    classes: int

    def scores(self, counts: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """[labelling, cell]."""
        areas = _roc_areas(_centred_ranks(counts), labellings, self.folds, self.classes)
        return areas.clip(0, 1)


@kernel
def _centred_ranks(counts: np.ndarray) -> np.ndarray:
    """How many trials have a lower count, less how many have a higher one."""
    trials, cells = counts.shape
    ranks = np.empty_like(counts)
    tally = np.empty(int(counts.max()) + 1)
    for cell in range(cells):
        tally.fill(0)
        for trial in range(trials):
            tally[int(counts[trial, cell])] += 1
        below = 0.0
        for count in range(len(tally)):
            tally[count], below = 2 * below + tally[count] - trials, below + tally[count]
        for trial in range(trials):
            ranks[trial, cell] = tally[int(counts[trial, cell])]
    return ranks


@kernel
def _roc_areas(ranks: np.ndarray, labellings: np.ndarray, folds: np.ndarray, classes: int) -> np.ndarray:
    """The area is ½ + (the class's mean rank − the rest's) / trials, to which each fold adds its share."""
    trials, cells = ranks.shape
    whole = folds.max() + 1
    areas = np.full((len(labellings), cells), 0.5)
    sums, both = np.empty((whole + 1, classes, cells)), np.empty(cells)
    for row in range(len(labellings)):
        sizes = training_sums(ranks, labellings[row], folds, sums)
        for fold in range(whole):
            both.fill(0)
            for kind in range(classes):
                for cell in range(cells):
                    both[cell] += sums[fold, kind, cell]
            for kind in range(classes):
                size, trained = sizes[whole, kind], sizes[fold, kind]
                others = sizes[fold].sum() - trained
                for cell in range(cells if trained and others else 0):
                    own = sums[fold, kind, cell]
                    direction = np.sign(own * others - (both[cell] - own) * trained)
                    tested = sums[whole, kind, cell] - own
                    # Centred ranks sum to zero, so the fold's own sum to −both.
                    difference = tested / size + (both[cell] + tested) / (trials - size)
                    areas[row, cell] += direction * difference / (2 * trials * classes)
    return areas


@dataclass(frozen=True, eq=False)
class Information:
    """Bits between count and class, less their exact mean over all shuffles of the labels."""

    classes: int

    def scores(self, counts: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """[labelling, cell]."""
        trials, cells = counts.shape
        above = (counts - counts.min(axis=0)).astype(np.int64)
        levels = above * MOST_LEVELS // np.maximum(above.max(axis=0) + 1, MOST_LEVELS)
        slots = (levels + MOST_LEVELS * np.arange(cells)).astype(np.uint32)
        totals = np.bincount(slots.ravel(), minlength=cells * MOST_LEVELS).reshape(cells, -1)
        # A shuffle keeps both margins of the table, so only Σ n log n of its body differs from the mean.
        scores = _sum_n_log_n(slots, labellings, self.classes, _n_log_n(trials))
        baselines: dict[tuple[int, ...], np.ndarray] = {}
        for score, labels in zip(scores, labellings, strict=True):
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
def _sum_n_log_n(slots: np.ndarray, labellings: np.ndarray, classes: int, n_log_n: np.ndarray) -> np.ndarray:
    trials, cells = slots.shape
    sums = np.zeros((len(labellings), cells))
    table = np.empty((classes, cells * MOST_LEVELS), np.uint32)
    for row in range(len(labellings)):
        table.fill(0)
        for trial in range(trials):
            tally = table[labellings[row, trial]]
            for cell in range(cells):
                tally[slots[trial, cell]] += 1
        for kind in range(classes):
            for cell in range(cells):
                total = 0.0
                for level in range(MOST_LEVELS):
                    total += n_log_n[table[kind, cell * MOST_LEVELS + level]]
                sums[row, cell] += total
    return sums
