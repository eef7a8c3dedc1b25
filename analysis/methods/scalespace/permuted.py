"""One unit's map under many permutations of the labels at once.

The trials of a fold that have the same count get the same prediction, so each such group is decided once.
A set of trials is stored as bits, so one AND and a bit count give how many of a group are in a class.
Inner loops run over *lanes*, so that they are vectorised. A lane is one class under one permutation, and
has the index class × permutations + permutation.
"""

from typing import NamedTuple, Self

import numpy as np

from ...decoding.kernels import keep_winner
from .likelihood import TIE_MARGIN, polynomial
from .vectorised import bit_count, inlined, kernel

WORD = 64
_PERMUTATION_MULTIPLE = 16  # they are padded to it, since the remainder of a loop is not vectorised


def by_lane(values: np.ndarray) -> np.ndarray:
    """[..., lane] from [permutation, ..., class]."""
    rows = np.arange(len(values) + -len(values) % _PERMUTATION_MULTIPLE) % len(values)
    moved = np.ascontiguousarray(np.moveaxis(values[rows], 0, -1))
    return moved.reshape(*values.shape[1:-1], -1)


class PackedLabels(NamedTuple):
    """Permutations of the labels, laid out by fold and lane for the kernels."""

    trials: np.ndarray  # [fold, place]: the fold's trials, padded with −1
    members: np.ndarray  # uint64 [fold, word, lane]: a bit for each place whose trial is of the class
    per_trial: np.ndarray  # [fold, lane]: 1 / the class's training trials
    hit_payoffs: np.ndarray  # [lane]: what predicting the class adds to the score if it is right
    choice_payoffs: np.ndarray  # [lane]: what it adds whether right or not
    classes: int

    @classmethod
    def of(
        cls, permutations: np.ndarray, folds: np.ndarray, hit_payoffs: np.ndarray, choice_payoffs: np.ndarray
    ) -> Self:
        sizes, classes = np.bincount(folds), hit_payoffs.shape[1]
        trials = np.full((len(sizes), sizes.max() + -sizes.max() % WORD), -1)
        trials[np.arange(trials.shape[1]) < sizes[:, None]] = np.argsort(folds, kind="stable")
        placed = np.where(trials < 0, np.uint8(classes), permutations.take(trials, axis=1))
        bits = (
            np.packbits(placed == class_index, axis=2, bitorder="little") for class_index in range(classes)
        )
        members = by_lane(np.stack([each.view("<u8") for each in bits], axis=3))
        tested = np.stack([(placed == class_index).sum(axis=2) for class_index in range(classes)], axis=2)
        with np.errstate(divide="ignore"):
            per_trial = 1 / (tested.sum(axis=1, keepdims=True) - tested)
        return cls(
            trials, members, by_lane(per_trial), by_lane(hit_payoffs), by_lane(choice_payoffs), classes
        )


@inlined
def _tally(bits: np.ndarray, group: int, members: np.ndarray, fold: int, out: np.ndarray) -> None:
    """Fill `out[lane]`: how many of the group's trials are of the class."""
    own = bits[group, 0]
    for lane in range(len(out)):
        out[lane] = bit_count(own & members[fold, 0, lane])
    for word in range(1, bits.shape[1]):
        own = bits[group, word]
        if not own:
            continue
        for lane in range(len(out)):
            out[lane] += bit_count(own & members[fold, word, lane])


@kernel
def permuted_scores(counts: np.ndarray, packed: PackedLabels, normal: np.ndarray | None) -> np.ndarray:
    """[window, padded permutation], from one unit's counts. `normal[fold, lane]` picks the distribution.

    With None, all fits are Poisson, and the compiler leaves out what only normal ones need.
    """
    trials, members, per_trial, hit_payoffs, choice_payoffs, classes = packed
    (folds, words, lanes), windows = members.shape, counts.shape[1]
    rows, levels = lanes // classes, int(counts.max()) + 1
    scores = np.zeros((windows, rows))
    # A group is the trials of one fold with one count. Fold f has groups starts[f] to starts[f + 1].
    most = min(len(counts), folds * levels)
    bits, group_counts, sizes = np.empty((most, words), np.uint64), np.empty(most), np.empty(most)
    starts, group_of = np.zeros(folds + 1, np.int64), np.full(levels, -1)
    sums, squares, spikes = np.empty((folds + 1, lanes)), np.empty((folds + 1, lanes)), np.empty(folds + 1)
    a, b, c, tally = np.empty(lanes), np.empty(lanes), np.empty(lanes), np.empty(lanes, np.int32)
    best, earned = np.empty(rows), np.empty(rows)
    for window in range(windows):
        # Group each fold's trials by count, and sum the counts of each class.
        sums.fill(0)
        if normal is not None:
            squares.fill(0)
        spikes.fill(0)
        for fold in range(folds):
            groups = starts[fold]
            for place in range(trials.shape[1]):
                if trials[fold, place] < 0:
                    break
                count = np.uint64(counts[np.uint64(trials[fold, place]), window])
                if group_of[count] < 0:
                    group_of[count], group_counts[groups], sizes[groups] = groups, count, 0
                    for word in range(words):
                        bits[groups, word] = 0
                    groups += 1
                bits[group_of[count], place // WORD] |= np.uint64(1) << np.uint64(place % WORD)
                sizes[group_of[count]] += 1
            starts[fold + 1] = groups
            for group in range(starts[fold], groups):
                group_count = group_counts[group]
                group_of[np.uint64(group_count)] = -1
                if group_count:
                    spikes[fold] += group_count
                    spikes[folds] += group_count
                    _tally(bits, group, members, fold, tally)
                    for lane in range(lanes):
                        sums[fold, lane] += group_count * tally[lane]
                        if normal is not None:
                            squares[fold, lane] += group_count * group_count * tally[lane]
            for lane in range(lanes):
                sums[folds, lane] += sums[fold, lane]
                if normal is not None:
                    squares[folds, lane] += squares[fold, lane]

        # Fit on the other folds, by subtraction from the totals, and decide each group.
        for fold in range(folds):
            has_spikes = spikes[folds] > spikes[fold]
            for lane in range(lanes):
                total, square = (
                    sums[folds, lane] - sums[fold, lane],
                    squares[folds, lane] - squares[fold, lane],
                )
                is_normal = False if normal is None else normal[fold, lane]
                a[lane], b[lane], c[lane] = polynomial(
                    total, square, per_trial[fold, lane], is_normal, has_spikes
                )
            for group in range(starts[fold], starts[fold + 1]):
                group_count, size = group_counts[group], sizes[group]
                _tally(bits, group, members, fold, tally)
                best.fill(-np.inf)
                for class_index in range(classes):
                    for row in range(rows):
                        at = np.uint64(class_index * rows + row)
                        slope = b[at] if normal is None else b[at] + group_count * c[at]
                        payoff = hit_payoffs[at] * tally[at] + choice_payoffs[at] * size
                        best[row], earned[row] = keep_winner(
                            best[row], earned[row], a[at] + group_count * slope, payoff, TIE_MARGIN
                        )
                for row in range(rows):
                    scores[window, row] += earned[row]
    return scores
