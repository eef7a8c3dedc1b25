"""Two tests of response profiles: whether a unit has one, and whether two clusters differ in theirs.

Both treat groups of trials as replicates, and flip their signs to see what noise alone would give.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from ...features.traces import Traces
from ...stats.permutation import permutation_p
from ...work import advance, chunks

FALSE_DISCOVERY_RATE = 0.01
FEWEST_TRIALS = 10  # with fewer, the clearest response cannot pass
SIGN_FLIPS = 199
_MOST_POINTS = 40  # in time: more would add noise, and little shape
_VALUES_PER_CHUNK = 2_000_000


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each group's part of each unit's mean rate, centred over time. The parts add up to the profile."""

    parts: np.ndarray  # [unit, group, point]
    shares: np.ndarray  # [unit, group], of the unit's trials

    @classmethod
    def of(cls, traces: Traces) -> Self:
        bins, trials = traces.sums_hz.shape[2], traces.trials.sum(axis=0).clip(min=1)
        firsts = np.arange(0, bins, -(-bins // _MOST_POINTS))
        sums = np.add.reduceat(traces.sums_hz, firsts, axis=2) / np.diff(np.r_[firsts, bins])
        parts = (sums - sums.mean(axis=2, keepdims=True)) / trials[:, None]
        return cls(np.ascontiguousarray(parts.swapaxes(0, 1)), (traces.trials / trials).T)

    def repeat_p(self) -> np.ndarray:
        """[unit]: p for a flat profile, against one that repeats between halves of the trials.

        The statistic sums the products of every two groups' profiles, which averages over all ways to
        halve them. Its null, over sign flips of the groups, is matched in three moments.

        References
        ----------
        Kazi-Aoual, Hitier, Sabatier and Lebreton (1995). Refined approximations to permutation tests for
        multivariate inference. Computational Statistics and Data Analysis 20, 643-656.
        """
        from scipy.special import gammaincc

        products = self.parts @ self.parts.swapaxes(1, 2) * (1 - np.eye(self.parts.shape[1]))
        spread = np.sqrt(2 * (products**2).sum(axis=(1, 2)))
        products /= np.where(spread > 0, spread, np.inf)[:, None, None]
        skewness = (8 * (products @ products * products).sum(axis=(1, 2))).clip(min=0.1)
        shape = 4 / skewness**2  # of the gamma distribution with that skewness
        return np.asarray(gammaincc(shape, (shape + products.sum(axis=(1, 2)) * shape**0.5).clip(min=0)))

    def difference_p(self, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[cluster, cluster]: p for two clusters having one shape, up to each unit's gain and mean rate.

        The statistic is what one shape leaves unexplained of the two clusters' summed profiles. Noise cannot
        give any two sets of units more than its largest singular value. That is the null, so p is corrected
        for every way in which the clusters could have been formed, and for all pairs.

        Parameters
        ----------
        members : bool array [cluster, unit]
        rng : Generator
            Draws the signs, which are the same for all units so that shared noise stays shared.
        """
        groups, mean = self.parts.shape[1], self.parts.sum(axis=1)
        noise = (self.parts - self.shares[..., None] * mean[:, None]) * np.sqrt(groups / (groups - 1))
        scale = np.sqrt((noise**2).sum(axis=(1, 2))) + 1e-6 * np.linalg.norm(mean, axis=1)
        scale = np.where(scale > 0, scale, np.inf)
        sums = members / np.sqrt(members.sum(axis=1, keepdims=True)) @ (mean / scale[:, None])
        null = _largest_singular_values(noise / scale[:, None, None], rng)
        return permutation_p(_unexplained(sums), null)


def _unexplained(sums: np.ndarray) -> np.ndarray:
    """[row, row]: the distance of two rows from the nearest two that are positive multiples of one."""
    products = sums @ sums.T
    squares = np.diag(products)
    # The smaller eigenvalue of the two rows' products. Opposite responses count as unrelated ones.
    half_gap = np.hypot((squares[:, None] - squares) / 2, products.clip(min=0))
    return np.sqrt(((squares[:, None] + squares) / 2 - half_gap).clip(min=0))


def _largest_singular_values(noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[flip]: of the sum over groups of `noise` [unit, group, point], each group with a random sign."""
    units, groups, points = noise.shape
    signs = rng.choice(np.array([-1, 1], np.float32), (SIGN_FLIPS, groups))
    by_group, largest = noise.swapaxes(0, 1).reshape(groups, -1).astype(np.float32), np.empty(SIGN_FLIPS)
    for part in chunks(SIGN_FLIPS, _VALUES_PER_CHUNK // (units * points)):
        sums = (signs[part] @ by_group).reshape(-1, units, points)
        narrow = sums if units < points else sums.swapaxes(1, 2)
        largest[part] = np.linalg.eigvalsh(narrow @ narrow.swapaxes(1, 2))[:, -1]
        advance(part.stop / SIGN_FLIPS)
    return np.sqrt(largest.clip(min=0))


def distinct_shapes(differs: np.ndarray) -> int:
    """How many clusters all differ from each other, at least, from bool [cluster, cluster]."""
    most = 1 + int(differs.any())
    for first, second in combinations(np.argsort(-differs.sum(axis=1))[:12], 2):
        if differs[first, second]:
            size, candidates = 2, differs[first] & differs[second]
            while candidates.any():
                size, candidates = size + 1, candidates & differs[candidates.argmax()]
            most = max(most, size)
    return most
