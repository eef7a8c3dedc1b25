"""The two ways to rearrange a sequence of labels in time: shuffling locally, and shifting in a circle."""

import math
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

STRETCH = 8  # trials, or blocks, that a local shuffle mixes
BLOCK_RUN = 6  # the median run of equal labels from which they count as blocks
_LISTED_WAYS = 200  # up to this many arrangements are listed, and used in turn
_REPEATS_PER_SLIP = 5  # a shift repeats the labels if it matches at this many changes for each that it misses
_MOST_NET_SLIPS = 16  # this many more misses than matches end the look at a shift
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2

# For some of the permutations, int [permutation, trial]: the trial whose label each trial takes.
Draw = Callable[[slice, np.random.Generator], np.ndarray]


def run_starts(codes: np.ndarray) -> np.ndarray:
    """Where each run of equal labels starts."""
    return np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])


def block_starts(codes: np.ndarray) -> np.ndarray:
    """Where runs of equal labels start if they are long, or else every trial."""
    starts = run_starts(codes)
    return starts if np.median(np.diff(np.r_[starts, len(codes)])) >= BLOCK_RUN else np.arange(len(codes))


def stretches_within(folds: np.ndarray) -> np.ndarray:
    """Each trial's stretch, such that none spans two `folds` [trial], unless those are very short."""
    starts = run_starts(folds)
    lengths = np.diff(np.r_[starts, len(folds)])
    if np.median(lengths) < STRETCH / 2:
        return np.arange(len(folds)) // STRETCH
    start, length = np.repeat(starts, lengths), np.repeat(lengths, lengths)
    return np.asarray(start + (np.arange(len(folds)) - start) * -(-length // STRETCH) // length)


def log_ways(labels: np.ndarray, stretches: np.ndarray) -> float:
    """The log of the number of distinct shuffles; 0 if no label recurs, as shuffles then only rename."""
    if np.bincount(labels).max() == 1:
        return 0.0
    log_factorial = np.r_[0, np.cumsum(np.log(np.arange(1, len(labels) + 1)))]
    repeats = np.bincount(stretches * (labels.max() + 1) + labels)
    return float(log_factorial[np.bincount(stretches)].sum() - log_factorial[repeats].sum())


def log_renamings(labels: list[np.ndarray], stretch: int) -> float:
    """The log of the number of shuffles that only rename the classes of `labels`, which lists the strata's.

    Classes can swap names if they are equally frequent in every stretch of every stratum.
    """
    strata = np.repeat(np.arange(len(labels)), [len(each) for each in labels])
    stretches = np.concatenate([np.arange(len(each)) // stretch for each in labels])
    part, codes = stretches * len(labels) + strata, np.concatenate(labels)
    places = [np.sort(part[codes == code]).tobytes() for code in np.unique(codes)]
    return sum(math.lgamma(1 + places.count(each)) for each in set(places))


def shuffler(
    labels: np.ndarray,
    starts: np.ndarray,
    length: int,
    stretches: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> Draw:
    """Shuffle blocks within their `stretches`. If they have few arrangements, use each equally often.

    Independent draws would let the seed decide how often the real arrangement recurs, and with that p.
    """

    def orders(rows: int, rng: np.random.Generator) -> np.ndarray:
        return np.argsort(rng.random((rows, len(starts))) + stretches, axis=1)

    if len(starts) == length or not 0 < (ways := log_ways(labels, stretches)) <= math.log(_LISTED_WAYS):
        return lambda part, rng: _move_blocks(starts, length, orders(part.stop - part.start, rng))
    drawn = orders(round(20 * math.exp(ways)), rng)  # misses a given one with a chance of e⁻²⁰
    drawn = np.r_[np.arange(len(starts))[None], drawn]
    listed = drawn[~pd.DataFrame(labels[drawn]).duplicated().to_numpy()]
    # The real arrangement is first in the list, and the observed score counts as its first turn.
    turns = rng.permutation(np.resize(np.roll(np.arange(len(listed)), -1), count))
    return lambda part, _: _move_blocks(starts, length, listed[turns[part]])


def _move_blocks(starts: np.ndarray, length: int, order: np.ndarray) -> np.ndarray:
    """Expand an `order` of blocks [permutation, block] to the source of each trial [permutation, trial]."""
    if len(starts) == length:
        return order
    sizes = np.diff(np.r_[starts, length])
    block = np.repeat(np.arange(len(starts)), sizes)
    donor = order[:, block]
    return starts[donor] + (np.arange(length) - starts[block]) % sizes[donor]


def shifter(allowed: np.ndarray, length: int, count: int, rng: np.random.Generator) -> Draw:
    """Use `count` of the `allowed` shifts, spread evenly over the session. The seed only orders them.

    Golden-ratio steps spread any number of shifts, and fall in step with no period of the labels.
    """
    spread = allowed[np.argsort(allowed * _GOLDEN_RATIO % 1)]
    return partial(_shift, rng.permutation(np.resize(spread, count)), length)


def _shift(shifts: np.ndarray, length: int, part: slice, rng: np.random.Generator) -> np.ndarray:
    return sliding_window_view(np.tile(np.arange(length), 2), length)[length - shifts[part]]


def new_shifts(codes: np.ndarray) -> np.ndarray:
    """The shifts that do more than repeat the labels under other names.

    The names may change at the seam and at a few slips, so that a cyclic order still counts as cyclic if it
    is cut short or has lost some trials. Such shifts would carry a real effect into the null.
    """
    matches, slips = _matches_by_lag(codes.astype(np.int64), int(codes.max()) + 1)[:, 1:]
    shifts, slips = np.arange(1, len(codes)), slips + slips[::-1]
    repeats = _REPEATS_PER_SLIP * slips <= matches + matches[::-1]
    in_blocks = len(block_starts(codes)) < len(codes)
    if repeats.any() and slips[repeats.argmax()] and not in_blocks:
        # After a slip, any shift longer than the period falls in step with the labels for a while.
        # Long blocks keep those shifts, since their shortest ones leave most labels in place.
        return shifts[np.minimum(shifts, shifts[::-1]) < shifts[repeats.argmax()]]
    return shifts[~repeats]


@numba.njit(nogil=True, cache=True)
def _matches_by_lag(codes: np.ndarray, classes: int) -> np.ndarray:
    """[matches or slips, lag]: how often one renaming turns `codes[:-lag]` into `codes[lag:]`, and fails to.

    Only changes of label count. After a slip, the renaming is learnt anew.
    """
    counts = np.zeros((2, len(codes)), np.int64)
    forward, backward = np.empty(classes, np.int64), np.empty(classes, np.int64)
    for lag in range(1, len(codes)):
        matches = slips = 0
        forward[:] = backward[:] = -1
        for trial in range(len(codes) - lag):
            old, new = codes[trial], codes[trial + lag]
            if forward[old] == new:
                matches += old != codes[trial - 1]
                continue
            if forward[old] >= 0 or backward[new] >= 0:
                slips += 1
                if slips > matches + _MOST_NET_SLIPS:
                    slips = len(codes)
                    break
                forward[:] = backward[:] = -1
            forward[old], backward[new] = new, old
        counts[0, lag], counts[1, lag] = matches, slips
    return counts
