"""Straight lines through rates over trials, and whether their slopes go with a grouping of the units."""

from dataclasses import dataclass
from typing import Literal

import numba
import numpy as np

from ..work import advance, chunks

Statistic = Literal["rising", "slopes"]


@dataclass(frozen=True, eq=False)
class Lines:
    """One least-squares line a unit. A constant rate, or a single trial, gives a level line with r = 0."""

    slope: np.ndarray
    intercept: np.ndarray
    mean: np.ndarray
    r: np.ndarray


def fit_lines(numbers: np.ndarray, rates: np.ndarray) -> Lines:
    """Fit rates[trial, unit], NaN where not recorded, against the trials' numbers."""
    seen = np.isfinite(rates)
    count = seen.sum(axis=0).clip(min=1)
    middle, mean = numbers @ seen / count, np.nansum(rates, axis=0) / count
    across, up = (numbers[:, None] - middle) * seen, np.where(seen, rates - mean, 0)
    run, rise, both = (np.einsum("tu,tu->u", *pair) for pair in ((across, across), (up, up), (across, up)))
    # Rounding must not make a level line rise or fall.
    sloped = (rise > 1e-20 * count * mean**2) & (both**2 > 1e-20 * run * rise)
    slope = np.divide(both, run, out=np.zeros_like(both), where=sloped)
    r = np.divide(both, np.sqrt(run * rise), out=np.zeros_like(both), where=sloped)
    return Lines(slope, mean - slope * middle, mean, r)


@dataclass(frozen=True, eq=False)
class Association:
    observed: float
    nulls: np.ndarray

    @property
    def p(self) -> float:
        # Equal statistics differ in their last digits when they are summed in another order.
        return (1 + int(np.count_nonzero(self.nulls >= self.observed - 1e-12))) / (1 + len(self.nulls))


def associate(
    clusters: np.ndarray,
    slopes: np.ndarray,
    statistic: Statistic,
    permutations: int,
    rng: np.random.Generator,
    electrodes: np.ndarray | None = None,
) -> Association:
    """Test whether slopes differ between clusters.

    `rising` is the standard deviation over clusters of their share of rising units, and `slopes` the share
    of the slopes' variance that lies between clusters. With `electrodes`, a permutation exchanges whole
    electrodes that have equally many units, and shuffles the units within each.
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
    return Association(float(measure(np.bincount(codes, values)[:, None])[0]), nulls)


@numba.njit(nogil=True, cache=True)
def _shuffled_sums(
    values: np.ndarray, codes: np.ndarray, starts: np.ndarray, first_peer: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """[cluster, permutation]. Fisher-Yates twice: a block among its peers of equal size, then within it."""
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
