"""Ranks and ROC areas of many columns at once, from histograms of the counts, with no sorting.

A column is one unit in one window. Counts are float32 [trial, column].
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...decoding.kernels import index, kernel
from .model import Design


class _Stratum(NamedTuple):
    trials: np.ndarray  # within the design
    levels: np.ndarray  # [row, column]: small whole numbers, in the order of the counts
    rows: np.ndarray  # where `trials` are in `levels`
    ties: np.ndarray  # [class, level, column]: how many trials are at each level

    @property
    def centred_ranks(self) -> np.ndarray:
        """[level, column]"""
        ties = self.ties.sum(axis=0, dtype=np.int32)
        return np.asarray(ties.cumsum(axis=0, dtype=np.int32) - (ties + len(self.trials)) / 2)


def _strata(counts: np.ndarray, design: Design, codes: np.ndarray) -> Iterator[_Stratum]:
    for trials in map(np.flatnonzero, design.members):
        levels, rows = counts, design.rows[trials]
        top = _largest_whole(levels, rows)
        if not 0 <= top < 4 * len(rows):
            from scipy.stats import rankdata

            levels = np.ascontiguousarray(rankdata(counts[rows], "dense", axis=0), np.float32)
            rows, top = np.arange(len(rows)), len(rows)
        ties = np.zeros((codes.max() + 1, top + 1, counts.shape[1]), np.int32)
        _count_ties(levels, rows, codes[trials], ties)
        yield _Stratum(trials, levels, rows, ties)


def centred_ranks(counts: np.ndarray, design: Design) -> np.ndarray:
    """float32 [trial, column]: each count's rank in its stratum, less the mean rank. Ties share a rank."""
    ranks = np.empty((len(design.rows), counts.shape[1]), np.float32)
    for each in _strata(counts, design, np.zeros_like(design.codes)):
        _look_up(each.levels, each.rows, each.centred_ranks.astype(np.float32), each.trials, ranks)
    return ranks


def roc_area(counts: np.ndarray, design: Design) -> np.ndarray:
    """The share of pairs from one stratum in which the later class has more spikes. Ties count half.

    Parameters
    ----------
    counts : array [trial, column]
    design : Design
        With two classes.

    Returns
    -------
    array [column]

    References
    ----------
    Britten, Newsome, Shadlen, Celebrini and Movshon (1996), Visual Neuroscience 13, 87–100.
    """
    later = design.members @ design.codes
    pairs = later @ (design.members.sum(axis=1) - later)
    strata = _strata(counts, design, design.codes)
    return np.asarray(0.5 + sum((each.ties[1] * each.centred_ranks).sum(axis=0) for each in strata) / pairs)


@kernel
def _largest_whole(counts: np.ndarray, rows: np.ndarray) -> int:
    """The largest count of these rows, or -1 if any is not a whole number from 0 up."""
    top, strays = np.int32(0), np.int32(0)
    for row in rows:
        for column in range(counts.shape[1]):
            count = counts[index(row), column]
            whole = np.int32(min(abs(count), np.float32(1e9)))
            top, strays = max(top, whole), np.int32(strays | (np.float32(whole) != count))
    return -1 if strays else int(top)


@kernel
def _count_ties(levels: np.ndarray, rows: np.ndarray, codes: np.ndarray, ties: np.ndarray) -> None:
    for trial in range(len(rows)):
        own, of_class = levels[rows[trial]], ties[codes[trial]]
        for column in range(len(own)):
            of_class[index(np.int32(own[column])), column] += 1


@kernel
def _look_up(
    levels: np.ndarray, rows: np.ndarray, of_level: np.ndarray, trials: np.ndarray, out: np.ndarray
) -> None:
    for trial in range(len(rows)):
        own, found = levels[rows[trial]], out[trials[trial]]
        for column in range(len(own)):
            found[column] = of_level[index(np.int32(own[column])), column]
