"""Straight lines through rates over trials, and whether their slopes go with a grouping of the units."""

from dataclasses import dataclass
from typing import Literal

import numba
import numpy as np

from ..work import advance, chunks
from .permutation import permutation_p

Statistic = Literal["rising", "slopes"]
STRETCHES = 20


@dataclass(frozen=True, eq=False)
class Lines:
    """One least-squares line a unit. A constant rate, or a single trial, gives a level line with r = 0."""

    slope: np.ndarray
    intercept: np.ndarray
    mean: np.ndarray
    r: np.ndarray


def fit_lines(numbers: np.ndarray, rates: np.ndarray) -> Lines:
    """Fit a least-squares line to each unit's rate over the session.

    Parameters
    ----------
    numbers : array [trial]
        Each trial's number.
    rates : array [trial, unit]
        NaN where the unit was not recorded.

    Returns
    -------
    Lines
        Its `slope`, `intercept`, `mean` and Pearson's `r` are each [unit].
    """
    seen = np.isfinite(rates)
    count = seen.sum(axis=0).clip(min=1)
    middle, mean = numbers @ seen / count, np.nansum(rates, axis=0) / count
    dx, dy = (numbers[:, None] - middle) * seen, np.where(seen, rates - mean, 0)
    sum_xx, sum_yy, sum_xy = (np.einsum("tu,tu->u", *pair) for pair in ((dx, dx), (dy, dy), (dx, dy)))
    # Rounding must not make a level line rise or fall.
    sloped = (sum_yy > 1e-20 * count * mean**2) & (sum_xy**2 > 1e-20 * sum_xx * sum_yy)
    slope = np.divide(sum_xy, sum_xx, out=np.zeros_like(sum_xy), where=sloped)
    r = np.divide(sum_xy, np.sqrt(sum_xx * sum_yy), out=np.zeros_like(sum_xy), where=sloped)
    return Lines(slope, mean - slope * middle, mean, r)


def trend_p(numbers: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """[unit]: the two-sided p of a straight line through the means of up to 20 stretches of trials.

    Neighbouring trials are not independent, but whole stretches nearly are unless the rate drifts. The
    parameters are those of `fit_lines`. A unit that was recorded in fewer than three stretches gets 1.
    """
    from scipy.special import betainc

    firsts = np.unique(np.arange(STRETCHES) * len(numbers) // STRETCHES)
    sums, counts = (
        np.add.reduceat(each, firsts) for each in (np.nan_to_num(rates), 1.0 * np.isfinite(rates))
    )
    middles = np.add.reduceat(numbers, firsts) / np.diff(np.r_[firsts, len(numbers)])
    r = fit_lines(middles, sums / np.where(counts > 0, counts, np.nan)).r
    freedom = (counts > 0).sum(axis=0) - 2
    return np.where(freedom > 0, betainc(freedom.clip(min=1) / 2, 0.5, (1 - r**2).clip(0, 1)), 1.0)


@dataclass(frozen=True, eq=False)
class LinkTest:
    """A statistic, and its values `nulls` [permutation] under the shuffles."""

    observed: float
    nulls: np.ndarray

    @property
    def p(self) -> float:
        return float(permutation_p(self.observed, self.nulls, tolerance=1e-12))


def associate(
    clusters: np.ndarray,
    slopes: np.ndarray,
    statistic: Statistic,
    permutations: int,
    rng: np.random.Generator,
    electrodes: np.ndarray | None = None,
) -> LinkTest:
    """Test whether slopes differ between clusters.

    Parameters
    ----------
    clusters, slopes : array [unit]
        Each unit's cluster, and the slope of its rate over trials.
    statistic : {"rising", "slopes"}
        The standard deviation over clusters of their share of rising units, or the share of the slopes'
        variance that lies between clusters.
    permutations : int
        How many shuffles are drawn.
    rng : Generator
        Draws the shuffles.
    electrodes : array [unit], optional
        If given, a shuffle exchanges whole electrodes that have equally many units, and shuffles the units
        within each.

    Returns
    -------
    LinkTest
        The observed statistic, its null values and its `p`.
    """
    _, codes, members = np.unique(clusters, return_inverse=True, return_counts=True)
    values = (slopes > 0).astype(np.float64) if statistic == "rising" else slopes - slopes.mean()

    def measure(sums: np.ndarray) -> np.ndarray:
        if statistic == "rising":
            return (sums / members[:, None]).std(axis=0, ddof=1)
        return (1 / members) @ sums**2 / (values @ values if np.ptp(values) else np.inf)

    _, blocks, sizes = np.unique(
        np.zeros(len(codes)) if electrodes is None else electrodes, return_inverse=True, return_counts=True
    )
    order, sizes = np.lexsort((blocks, sizes[blocks])), np.sort(sizes)
    layout = np.r_[0, np.cumsum(sizes)], np.searchsorted(sizes, sizes)
    nulls = np.empty(permutations)
    for part in chunks(permutations, 200_000 // len(codes)):
        shape = (part.stop - part.start, (len(codes) + 1) // 2)
        draws = rng.bit_generator.random_raw(shape).view(np.uint32)
        nulls[part] = measure(_shuffled_sums(values[order], codes[order], *layout, draws))
        advance(part.stop / permutations)
    return LinkTest(float(measure(np.bincount(codes, values)[:, None])[0]), nulls)


@numba.njit(nogil=True, cache=True)
def _shuffled_sums(
    values: np.ndarray, codes: np.ndarray, starts: np.ndarray, first_peer: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """The sums of `values` by cluster after each shuffle, [cluster, permutation].

    Units come in blocks (electrodes) that begin at `starts`, sorted by size. `first_peer[block]` is the first
    block of the same size. A Fisher-Yates shuffle runs within each block, and another over equal blocks.
    `draws` [permutation, unit] are random 32-bit integers: (draw × n) >> 32 lies in range(n).
    """
    sums = np.zeros((codes.max() + 1, len(draws)))
    for permutation in range(len(draws)):
        random = draws[permutation]
        for block in range(len(first_peer)):
            start, size = starts[block], starts[block + 1] - starts[block]
            for offset in range(1, size):
                here = np.uint64(start + offset)  # unsigned indices skip the check for negative ones
                there = np.uint64(start + (np.int64(random[here]) * (offset + 1) >> 32))
                values[here], values[there] = values[there], values[here]
            if block > first_peer[block]:
                peer = first_peer[block] + (np.int64(random[start]) * (block - first_peer[block] + 1) >> 32)
                for offset in range(size):
                    mine, theirs = start + offset, starts[peer] + offset
                    values[mine], values[theirs] = values[theirs], values[mine]
        for unit in range(len(values)):
            sums[np.uint64(codes[unit]), permutation] += values[unit]
    return sums
