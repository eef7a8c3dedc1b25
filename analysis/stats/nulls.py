"""Permutations of the labels that preserve their slow structure, so that drift cannot pass the test."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..text import as_sentence, spelt
from ..work import chunks
from .claims import Evidence
from .permutation import ALPHA as ALPHA
from .permutation import TIE, critical_value, permutation_p
from .rearranging import STRETCH as STRETCH
from .rearranging import (
    Draw,
    block_starts,
    log_renamings,
    log_ways,
    new_shifts,
    run_starts,
    shifter,
    shuffler,
    stretches_within,
)

FEWEST_WAYS = 20  # the real arrangement is one of them, so with fewer no effect can reach p ≤ 0.05


@dataclass(frozen=True, eq=False)
class Nulls:
    """One or two null distributions, of `permutations` draws each. Empty if there is no test."""

    draws: dict[str, Draw]
    permutations: int
    seed: int = 0
    obstacle: str = ""  # why the labels allow no test, as a clause
    mend: str = ""  # what may remove the obstacle, as a clause
    cause: str = ""  # the obstacle at more length, if the note needs that

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.obstacle:
            return ()
        note = f"{as_sentence(self.cause or self.obstacle)}, so the score has no p."
        return (f"{note} {as_sentence(self.mend)}." if self.mend else note,)

    def __len__(self) -> int:
        return len(self.draws) * self.permutations

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """int [permutation, trial], at most `size` rows at a time: `labels[batch]` are the null labels."""
        rngs = self._generators()
        for batch in chunks(len(self), size):
            parts = []
            for null, draw in enumerate(self.draws.values()):
                offset = null * self.permutations
                part = slice(max(batch.start - offset, 0), min(batch.stop - offset, self.permutations))
                if part.start < part.stop:
                    parts.append(draw(part, rngs[null]))
            yield np.concatenate(parts)

    def rounds(self, size: int) -> Iterator[np.ndarray]:
        """Like `batches`, but `size` of each null side by side: int [null, permutation, trial]."""
        rngs = self._generators()
        for part in chunks(self.permutations, size):
            yield np.array([draw(part, rng) for draw, rng in zip(self.draws.values(), rngs, strict=True)])

    def _generators(self) -> list[np.random.Generator]:
        return [np.random.default_rng([self.seed, 2, null]) for null in range(len(self.draws))]

    def by_null(self, maxima: np.ndarray) -> dict[str, np.ndarray]:
        """Split `maxima` [permutation] by the name of their null, and sort each part.

        A test that stopped early has NaN for the permutations that it did not run. They are dropped.
        """
        rows = np.sort(np.reshape(maxima, (len(self.draws), self.permutations)))
        return {name: row[~np.isnan(row)] for name, row in zip(self.draws, rows, strict=True)}

    def p_values(self, scores: np.ndarray, maxima: np.ndarray) -> np.ndarray:
        """p for `scores` of any shape, from each permutation's best score; the largest over the nulls."""
        if not len(self):
            return np.full(np.shape(scores), np.nan)
        return np.max([permutation_p(scores, null) for null in self.by_null(maxima).values()], axis=0)

    def evidence(self, p: float) -> Evidence:
        """One of the `p_values` as evidence for a claim, or why these nulls cannot give any."""
        if self.obstacle:
            return Evidence(obstacle=f"{self.obstacle}; {self.mend}" if self.mend else self.obstacle)
        return Evidence.of_permutations(p, self.permutations)

    def threshold(self, maxima: np.ndarray) -> float | None:
        """The score to exceed for p ≤ 0.05; None if there are too few permutations to reach that."""
        values = [critical_value(null) for null in self.by_null(maxima).values()]
        return max((value for value in values if value is not None), default=None)

    def describe(self, ran: Mapping[str, np.ndarray] | None = None) -> str:
        """The nulls that are planned, or those that `ran`, as `by_null` gives them."""
        counts = {name: self.permutations if ran is None else len(ran[name]) for name in self.draws}
        return " and ".join(f"{count:,} {name}s" for name, count in counts.items())

    def stop_notes(self, ran: Mapping[str, np.ndarray]) -> tuple[str, ...]:
        """A sentence, if the test stopped early."""
        if sum(map(len, ran.values())) == len(self):
            return ()
        return (f"The test stopped after {self.describe(ran)}, as it could no longer reach p ≤ {ALPHA}.",)


def make_nulls(
    codes: np.ndarray,
    permutations: int,
    seed: int = 0,
    *,
    ordered: bool = True,
    groups: np.ndarray | None = None,
    strata: np.ndarray | None = None,
    folds: np.ndarray | None = None,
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
    folds : int array [trial], optional
        Of the cross-validation that is tested. Where the local shuffle stands alone, it keeps within them.

    Returns
    -------
    Nulls
        Empty, with an obstacle, if the labels have fewer than 20 shuffles that differ by more than names.
    """
    if not permutations:
        return Nulls({}, 0)
    item, first = _items(codes, groups)
    stratum = np.zeros(len(first), np.int64) if strata is None else strata[first]
    members = [np.flatnonzero(stratum == value) for value in np.unique(stratum)]
    sequences = [codes[first[member]] for member in members]
    blocks = [block_starts(sequence) if ordered else np.arange(len(sequence)) for sequence in sequences]
    stretch = STRETCH if ordered else len(codes)
    labels = [sequence[starts] for sequence, starts in zip(sequences, blocks, strict=True)]
    is_sorted = ordered and len(run_starts(codes)) == len(np.unique(codes)) > 1
    if is_sorted or not _has_enough_ways(labels, stretch):
        return _untestable(codes, first, ordered, is_sorted)

    def joined(draws: list[Draw]) -> Draw:
        if len(draws) == 1 and len(first) == len(codes):  # one stratum of single trials
            return draws[0]

        def draw(part: slice, rng: np.random.Generator) -> np.ndarray:
            sources = np.empty((part.stop - part.start, len(first)), np.int64)
            for member, draw_stratum in zip(members, draws, strict=True):
                sources[:, member] = first[member][draw_stratum(part, rng)]
            return sources[:, item]

        return draw

    in_blocks = any(len(starts) < len(member) for starts, member in zip(blocks, members, strict=True))
    shifts = [new_shifts(sequence) for sequence in sequences if ordered]
    stretches = [np.arange(len(starts)) // stretch for starts in blocks]
    if ordered and folds is not None and not in_blocks and not any(map(len, shifts)):
        # A periodic order balances every fold. Shuffles across their edges would not, and would score lower
        # under drift: too little to show in a session, but enough to in a mean over many.
        stretches = [stretches_within(folds[first[member]]) for member in members]
    listing_rng = np.random.default_rng([seed, 6])
    shuffles = [
        shuffler(label, starts, len(member), own, permutations, listing_rng)
        for label, starts, member, own in zip(labels, blocks, members, stretches, strict=True)
    ]
    if not ordered:
        return Nulls({"shuffle": joined(shuffles)}, permutations, seed)
    draws = {"block shuffle" if in_blocks else "local shuffle": joined(shuffles)}
    rng = np.random.default_rng([seed, 3])
    if any(map(len, shifts)):
        pairs = zip(shifts, members, strict=True)
        draws["circular shift"] = joined(
            [shifter(allowed, len(own), permutations, rng) for allowed, own in pairs]
        )
    return Nulls(draws, permutations, seed)


def _has_enough_ways(labels: list[np.ndarray], stretch: int) -> bool:
    """Whether the strata's `labels` have enough shuffles. A renamed label is decoded just as well."""
    ways = sum(log_ways(each, np.arange(len(each)) // stretch) for each in labels)
    return ways - log_renamings(labels, stretch) >= math.log(FEWEST_WAYS) - TIE


def _untestable(codes: np.ndarray, first: np.ndarray, ordered: bool, is_sorted: bool) -> Nulls:
    """Say why there are too few shuffles. `first` is the first trial of each item that is permuted."""
    labels = codes[first]
    if ordered:
        labels = labels[run_starts(labels) if is_sorted else block_starts(labels)]
    if _has_enough_ways([labels], STRETCH if ordered else len(labels)):
        return Nulls({}, 0, obstacle="the label varies too little among the trials that may be exchanged")
    if len(labels) == len(codes) or not ordered:
        items = spelt(len(labels), "trial" if len(labels) == len(codes) else "group")
        return Nulls({}, 0, obstacle=f"{items} cannot be rearranged in enough ways")
    return Nulls(
        {},
        0,
        obstacle=f"{spelt(len(labels), 'block')} cannot be told from drift",
        mend="if the rows were sorted by class, set ordered = false" if is_sorted else "",
        cause="the label comes in too few blocks to be told from time",
    )


def _items(codes: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The items that are permuted, groups or trials: each trial's item, and each item's first trial."""
    if groups is not None:
        item = pd.factorize(groups)[0]
        first = np.unique(item, return_index=True)[1]
        if (codes == codes[first][item]).all():
            return item, first
    return np.arange(len(codes)), np.arange(len(codes))
