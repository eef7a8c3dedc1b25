"""The tests of many units' maps: each on its own, corrected over the units, and how many pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...stats.permutation import ALPHA, permutation_p
from ...work import stage
from .cohort import Cohort

_NULLS = 2  # a cohort with a single null counts it twice


@dataclass(frozen=True, eq=False)
class Significance:
    """Units are in the cohorts' order. What was not tested is NaN."""

    p: np.ndarray  # [unit, window], corrected over the unit's map
    p_over_units: np.ndarray  # [unit, window], corrected over all the maps
    thresholds: np.ndarray  # [unit]: the score to exceed for `p` ≤ 0.05
    count_p: float = np.nan  # that more units pass on their own than under the permutations

    @classmethod
    def untested(cls, units: int, windows: int) -> Self:
        return cls(
            np.full((units, windows), np.nan), np.full((units, windows), np.nan), np.full(units, np.nan)
        )

    @classmethod
    def of(cls, cohorts: Sequence[Cohort], maps: Sequence[np.ndarray], chance: float) -> Self:
        """Test each cohort's `maps` [unit, window]. At least one cohort must have nulls.

        A permutation serves all the units of a cohort, which keeps their correlations.
        """
        units = sum(map(len, maps))
        tests, stop = cls.untested(units, maps[0].shape[1]), 0
        excess = np.full(tests.p.shape, np.nan)
        tested, null_excess = np.zeros(units, bool), []
        for cohort, scores in zip(cohorts, maps, strict=True):
            rows, stop, nulls = slice(stop, stop + len(scores)), stop + len(scores), cohort.nulls
            if not len(nulls):
                continue
            with stage(None, rows.start / units, rows.stop / units):
                peaks = cohort.null_peaks()
            tests.p[rows] = [nulls.p_values(row, own) for row, own in zip(scores, peaks, strict=True)]
            tests.thresholds[rows] = np.array([nulls.threshold(own) for own in peaks], np.float64)
            # Scores on fewer trials are noisier, and would otherwise set the level for all units.
            weight = np.sqrt(len(cohort.labels))
            by_null = peaks.reshape(len(peaks), -1, nulls.permutations)
            null_excess.append(weight * (by_null.repeat(_NULLS // len(nulls.draws), axis=1) - chance))
            excess[rows], tested[rows] = weight * (scores - chance), True
        observed, permuted = excess[tested], np.concatenate(null_excess)
        by_each_null = [permutation_p(observed, maxima) for maxima in permuted.max(axis=0)]
        tests.p_over_units[tested] = np.max(by_each_null, axis=0)
        return cls(tests.p, tests.p_over_units, tests.thresholds, _count_p(observed.max(axis=1), permuted))


def _count_p(peaks: np.ndarray, null_peaks: np.ndarray) -> float:
    """From `peaks` [unit] and `null_peaks` [unit, null, permutation]. Each permutation is tested in turn."""
    from scipy.stats import rankdata

    pooled = np.dstack([peaks[:, None].repeat(_NULLS, axis=1), null_peaks]).round(9)
    passes = rankdata(-pooled, "max", axis=2) / pooled.shape[2] <= ALPHA
    observed = passes[..., 0].all(axis=1).sum()
    return max(float(permutation_p(observed, counts)) for counts in passes[..., 1:].sum(axis=0))
