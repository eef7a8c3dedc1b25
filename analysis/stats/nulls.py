"""Permutations of the labels that preserve their slow structure, so that drift cannot pass the test."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numba
import numpy as np
import pandas as pd

from ..text import as_sentence
from ..work import chunks
from .claims import Evidence
from .permutation import ALPHA as ALPHA
from .permutation import TIE, critical_value, permutation_p

STRETCH = 8  # trials, or blocks, that a local shuffle mixes
BLOCK_RUN = 6  # the median run of equal labels from which they count as blocks
FEWEST_WAYS = 20
_LISTED_WAYS = 200  # up to this many arrangements of blocks are listed, and used in turn

# For some of the permutations, int [permutation, trial]: the trial whose label each trial takes.
Draw = Callable[[slice, np.random.Generator], np.ndarray]


@dataclass(frozen=True, eq=False)
class Nulls:
    """One or two null distributions, of `permutations` draws each. Empty if there is no test."""

    draws: dict[str, Draw]
    permutations: int
    seed: int = 0
    obstacle: str = ""  # why the labels allow no test, as a clause

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"{as_sentence(self.obstacle)}, so the score has no p.",) if self.obstacle else ()

    def __len__(self) -> int:
        return len(self.draws) * self.permutations

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """int [permutation, trial], at most `size` rows at a time: `labels[batch]` are the null labels."""
        rngs = [np.random.default_rng([self.seed, 2, null]) for null in range(len(self.draws))]
        for batch in chunks(len(self), size):
            parts = []
            for null, draw in enumerate(self.draws.values()):
                offset = null * self.permutations
                part = slice(max(batch.start - offset, 0), min(batch.stop - offset, self.permutations))
                if part.start < part.stop:
                    parts.append(draw(part, rngs[null]))
            yield np.concatenate(parts)

    def by_null(self, maxima: np.ndarray) -> dict[str, np.ndarray]:
        """Split `maxima` [permutation] by the name of their null, and sort each part."""
        rows = np.reshape(maxima, (len(self.draws), self.permutations))
        return dict(zip(self.draws, np.sort(rows), strict=True))

    def p_values(self, scores: np.ndarray, maxima: np.ndarray) -> np.ndarray:
        """p for `scores` of any shape, from each permutation's best score; the largest over the nulls."""
        if not len(self):
            return np.full(np.shape(scores), np.nan)
        return np.max([permutation_p(scores, null) for null in self.by_null(maxima).values()], axis=0)

    def evidence(self, p: float) -> Evidence:
        """One of the `p_values` as evidence for a claim, or why these nulls cannot give any."""
        return (
            Evidence(obstacle=self.obstacle)
            if self.obstacle
            else Evidence.of_permutations(p, self.permutations)
        )

    def threshold(self, maxima: np.ndarray) -> float | None:
        """The score to exceed for p ≤ 0.05; None if there are too few permutations to reach that."""
        values = [critical_value(null) for null in self.by_null(maxima).values()]
        return max((value for value in values if value is not None), default=None)

    def describe(self) -> str:
        return " and ".join(f"{self.permutations:,} {name}s" for name in self.draws)


def make_nulls(
    codes: np.ndarray,
    permutations: int,
    seed: int = 0,
    *,
    ordered: bool = True,
    groups: np.ndarray | None = None,
    strata: np.ndarray | None = None,
) -> Nulls:
    """Set up the permutations that test a label.

    Ordered trials get two nulls. The local shuffle permutes labels among 8 neighbouring trials, or blocks if
    the label comes in long runs. The circular shift rotates the whole sequence of labels.

    Parameters
    ----------
    codes : int array [trial]
        Each trial's class index.
    permutations : int
        For each null; 0 for no test.
    seed : int
    ordered : bool
        Whether the trials are in recorded order. If not, there is one null, a plain shuffle.
    groups : int array [trial], optional
        Groups move whole, if the label is constant in each.
    strata : int array [trial], optional
        Labels move only within their stratum.

    Returns
    -------
    Nulls
        Empty, with a note, if the labels have fewer than 20 distinct shuffles.
    """
    if not permutations:
        return Nulls({}, 0)
    item, first = _items(codes, groups)
    stratum = np.zeros(len(first), np.int64) if strata is None else strata[first]
    members = [np.flatnonzero(stratum == value) for value in np.unique(stratum)]
    sequences = [codes[first[member]] for member in members]
    blocks = [_block_starts(sequence) if ordered else np.arange(len(sequence)) for sequence in sequences]
    stretch = STRETCH if ordered else len(codes)
    labels = [sequence[starts] for sequence, starts in zip(sequences, blocks, strict=True)]
    if sum(_log_ways(label, stretch) for label in labels) < math.log(FEWEST_WAYS) - TIE:
        cause = "comes in too few blocks to be told from time" if ordered else "has too few trials to shuffle"
        return Nulls({}, 0, obstacle=f"the label {cause}")

    def joined(draws: list[Draw]) -> Draw:
        def draw(part: slice, rng: np.random.Generator) -> np.ndarray:
            sources = np.empty((part.stop - part.start, len(first)), np.int64)
            for member, draw_stratum in zip(members, draws, strict=True):
                sources[:, member] = first[member][draw_stratum(part, rng)]
            return sources[:, item]

        return draw

    listing_rng = np.random.default_rng([seed, 6])
    shuffles = [
        _shuffler(label, starts, len(member), stretch, permutations, listing_rng)
        for label, starts, member in zip(labels, blocks, members, strict=True)
    ]
    if not ordered:
        return Nulls({"shuffle": joined(shuffles)}, permutations, seed)
    in_blocks = any(len(starts) < len(member) for starts, member in zip(blocks, members, strict=True))
    draws = {"block shuffle" if in_blocks else "local shuffle": joined(shuffles)}
    rng = np.random.default_rng([seed, 3])
    shifts = [rng.permutation(_new_shifts(sequence)) for sequence in sequences]
    if any(len(allowed) for allowed in shifts):
        pairs = zip(shifts, members, strict=True)
        draws["circular shift"] = joined([partial(_shift, allowed, len(member)) for allowed, member in pairs])
    return Nulls(draws, permutations, seed)


def _items(codes: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The items that are permuted, groups or trials: each trial's item, and each item's first trial."""
    if groups is not None:
        item = pd.factorize(groups)[0]
        first = np.unique(item, return_index=True)[1]
        if (codes == codes[first][item]).all():
            return item, first
    return np.arange(len(codes)), np.arange(len(codes))


def _block_starts(codes: np.ndarray) -> np.ndarray:
    """Where runs of equal labels start if they are long, or else every trial."""
    starts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])
    return starts if np.median(np.diff(np.r_[starts, len(codes)])) >= BLOCK_RUN else np.arange(len(codes))


def _log_ways(labels: np.ndarray, stretch: int) -> float:
    """The log of the number of distinct shuffles; 0 if no label recurs, as shuffles then only rename."""
    if np.bincount(labels).max() == 1:
        return 0.0
    part = np.arange(len(labels)) // stretch
    log_factorial = np.r_[0, np.cumsum(np.log(np.arange(1, len(labels) + 1)))]
    repeats = np.bincount(part * (labels.max() + 1) + labels)
    return float(log_factorial[np.bincount(part)].sum() - log_factorial[repeats].sum())


def _shuffler(
    labels: np.ndarray, starts: np.ndarray, length: int, stretch: int, count: int, rng: np.random.Generator
) -> Draw:
    """Shuffle blocks within stretches. If they have few arrangements, use all before repeating one.

    Independent draws could repeat the real arrangement so often that no effect would reach p ≤ 0.05.
    """

    def orders(rows: int, rng: np.random.Generator) -> np.ndarray:
        return np.argsort(rng.random((rows, len(starts))) + np.arange(len(starts)) // stretch, axis=1)

    if len(starts) == length or not 0 < (ways := _log_ways(labels, stretch)) <= math.log(_LISTED_WAYS):
        return lambda part, rng: _move_blocks(starts, length, orders(part.stop - part.start, rng))
    drawn = orders(round(20 * math.exp(ways)), rng)  # misses a given one with a chance of e⁻²⁰
    listed = drawn[~pd.DataFrame(labels[drawn]).duplicated().to_numpy()]
    turns = np.argsort(rng.random((-(-count // len(listed)), len(listed))), axis=1).ravel()
    return lambda part, _: _move_blocks(starts, length, listed[turns[part]])


def _move_blocks(starts: np.ndarray, length: int, order: np.ndarray) -> np.ndarray:
    """Expand an `order` of blocks [permutation, block] to the source of each trial [permutation, trial]."""
    if len(starts) == length:
        return order
    sizes = np.diff(np.r_[starts, length])
    block = np.repeat(np.arange(len(starts)), sizes)
    donor = order[:, block]
    return starts[donor] + (np.arange(length) - starts[block]) % sizes[donor]


def _shift(allowed: np.ndarray, length: int, part: slice, rng: np.random.Generator) -> np.ndarray:
    """No shift is used again until all have been."""
    turn = np.arange(part.start, part.stop)
    shifts = allowed[turn % len(allowed)] if len(allowed) else np.zeros_like(turn)
    return (np.arange(length) - shifts[:, None]) % length


def _new_shifts(codes: np.ndarray) -> np.ndarray:
    """The shifts that do more than rename the classes.

    The two sides of the seam are judged apart, so that a cyclic order cut short still counts as cyclic.
    """
    renames = _lag_renames(codes.astype(np.int64), int(codes.max()) + 1)[1:]
    return 1 + np.flatnonzero(~(renames & renames[::-1]))


@numba.njit(nogil=True, cache=True)
def _lag_renames(codes: np.ndarray, classes: int) -> np.ndarray:
    """For each lag, whether `codes[lag:]` is `codes[:-lag]` under other names."""
    renames = np.ones(len(codes), np.bool_)
    forward, backward = np.empty(classes, np.int64), np.empty(classes, np.int64)
    for lag in range(1, len(codes)):
        for code in range(classes):
            forward[code] = backward[code] = -1
        for trial in range(len(codes) - lag):
            old, new = codes[trial], codes[trial + lag]
            if forward[old] < 0 and backward[new] < 0:
                forward[old], backward[new] = new, old
            elif forward[old] != new:
                renames[lag] = False
                break
    return renames
