"""Bayes' rule for many labellings of the same counts, as a permutation test needs it.

The trials of a fold that have the same count get the same answer, so they are decided once. Sets of trials
are bits, so how many of them a labelling puts in a class is one AND and a count of bits. Inner loops run
along the labellings: a *lane* is a class in a labelling, numbered class × labellings + labelling.
"""

from typing import NamedTuple, Self

import numpy as np

from .lanes import bit_count, inlined, kernel
from .likelihood import TIE_MARGIN, polynomial

WORD = 64
_STRIDE = 16  # labellings are padded to a multiple of it, since a loop's remainder runs one at a time


def by_lane(values: np.ndarray) -> np.ndarray:
    """[..., lane] from [labelling, ..., class]."""
    rows = np.arange(len(values) + -len(values) % _STRIDE) % len(values)
    moved = np.ascontiguousarray(np.moveaxis(values[rows], 0, -1))
    return moved.reshape(*values.shape[1:-1], -1)


class Labellings(NamedTuple):
    trials: np.ndarray  # [fold, place]: the fold's trials, and then −1
    members: np.ndarray  # uint64 [fold, word, lane]: a bit for each place whose trial is of the class
    shares: np.ndarray  # [fold, lane]: 1 / the class's training trials
    hits: np.ndarray  # [lane]: what a right answer adds to the score
    guesses: np.ndarray  # [lane]: what any answer does
    classes: int

    @classmethod
    def of(cls, labellings: np.ndarray, folds: np.ndarray, hits: np.ndarray, guesses: np.ndarray) -> Self:
        sizes, classes = np.bincount(folds), hits.shape[1]
        trials = np.full((len(sizes), sizes.max() + -sizes.max() % WORD), -1)
        trials[np.arange(trials.shape[1]) < sizes[:, None]] = np.argsort(folds, kind="stable")
        placed = np.where(trials < 0, np.uint8(classes), labellings.take(trials, axis=1))
        bits = (np.packbits(placed == kind, axis=2, bitorder="little") for kind in range(classes))
        members = by_lane(np.stack([each.view("<u8") for each in bits], axis=3))
        tested = np.stack([(placed == kind).sum(axis=2) for kind in range(classes)], axis=2)
        with np.errstate(divide="ignore"):
            shares = 1 / (tested.sum(axis=1, keepdims=True) - tested)
        return cls(trials, members, by_lane(shares), by_lane(hits), by_lane(guesses), classes)


@inlined
def _tally(bits: np.ndarray, group: int, members: np.ndarray, fold: int, out: np.ndarray) -> None:
    """Fill `out[lane]`: how many of the group's trials are of the class."""
    own = bits[group, 0]
    for lane in range(len(out)):
        out[lane] = bit_count(own & members[fold, 0, lane])
    for word in range(1, bits.shape[1]):
        own = bits[group, word]
        for lane in range(len(out) if own else 0):
            out[lane] += bit_count(own & members[fold, word, lane])


@kernel
def relabelled_scores(counts: np.ndarray, labellings: Labellings, normal: np.ndarray | None) -> np.ndarray:
    """[cell, padded labelling], from one unit's counts. `normal[fold, lane]` picks the distribution.

    With None, all fits are Poisson, and the compiler leaves out what only normal ones need.
    """
    trials, members, shares, hits, guesses, classes = labellings
    (folds, words, lanes), cells = members.shape, counts.shape[1]
    rows, levels = lanes // classes, int(counts.max()) + 1
    scores = np.zeros((cells, rows))
    # A group is the trials of one fold with one count. Fold f has groups starts[f] to starts[f + 1].
    most = min(len(counts), folds * levels)
    bits, values, sizes = np.empty((most, words), np.uint64), np.empty(most), np.empty(most)
    starts, group_of = np.zeros(folds + 1, np.int64), np.full(levels, -1)
    sums, squares, spikes = np.empty((folds + 1, lanes)), np.empty((folds + 1, lanes)), np.empty(folds + 1)
    a, b, c, tally = np.empty(lanes), np.empty(lanes), np.empty(lanes), np.empty(lanes, np.int32)
    best, earned = np.empty(rows), np.empty(rows)
    for cell in range(cells):
        sums.fill(0)
        if normal is not None:
            squares.fill(0)
        spikes.fill(0)
        for fold in range(folds):
            groups = starts[fold]
            for place in range(trials.shape[1]):
                if trials[fold, place] < 0:
                    break
                count = np.uint64(counts[np.uint64(trials[fold, place]), cell])
                if group_of[count] < 0:
                    group_of[count], values[groups], sizes[groups] = groups, count, 0
                    for word in range(words):
                        bits[groups, word] = 0
                    groups += 1
                bits[group_of[count], place // WORD] |= np.uint64(1) << np.uint64(place % WORD)
                sizes[group_of[count]] += 1
            starts[fold + 1] = groups
            for group in range(starts[fold], groups):
                x = values[group]
                group_of[np.uint64(x)] = -1
                if x:
                    spikes[fold] += x
                    spikes[folds] += x
                    _tally(bits, group, members, fold, tally)
                    for lane in range(lanes):
                        sums[fold, lane] += x * tally[lane]
                        if normal is not None:
                            squares[fold, lane] += x * x * tally[lane]
            for lane in range(lanes):
                sums[folds, lane] += sums[fold, lane]
                if normal is not None:
                    squares[folds, lane] += squares[fold, lane]

        for fold in range(folds):
            fired = spikes[folds] > spikes[fold]
            for lane in range(lanes):
                total, square = (
                    sums[folds, lane] - sums[fold, lane],
                    squares[folds, lane] - squares[fold, lane],
                )
                is_normal = False if normal is None else normal[fold, lane]
                a[lane], b[lane], c[lane] = polynomial(total, square, shares[fold, lane], is_normal, fired)
            for group in range(starts[fold], starts[fold + 1]):
                x, size = values[group], sizes[group]
                _tally(bits, group, members, fold, tally)
                best.fill(-np.inf)
                for kind in range(classes):
                    for row in range(rows):
                        at, leader, kept = np.uint64(kind * rows + row), best[row], earned[row]
                        value = a[at] + x * (b[at] if normal is None else b[at] + x * c[at])
                        gain = hits[at] * tally[at] + guesses[at] * size
                        earned[row] = gain if value > leader + TIE_MARGIN else kept
                        best[row] = max(value, leader)
                for row in range(rows):
                    scores[cell, row] += earned[row]
    return scores
