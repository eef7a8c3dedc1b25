"""Each unit's normalised mean rate over time, for the trials or for a resample of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .normalisation import Baseline, Normalisation, divisor_of, rescale
from .selection import Selection
from .smoothing import Kernel, mean_rates
from .windows import Windows

_GROUPS = 20


def deal_trials(trials: int) -> np.ndarray:
    """Each trial's group, of 20 of nearly equal size.

    Golden-ratio steps spread every group over the session, and fall in step with no cycle of conditions.
    """
    rank = np.argsort(np.argsort(np.arange(trials) * (1 + 5**0.5) / 2 % 1))
    return np.asarray(rank * min(trials, _GROUPS) // trials)


@dataclass(frozen=True, eq=False)
class Traces:
    """Rates summed over groups of trials, so that a resample is a weighted sum and needs no recount."""

    sums_hz: np.ndarray  # [group, unit, bin]
    trials: np.ndarray  # [group, unit], on which the unit was recorded
    baseline_sums_hz: np.ndarray  # [group, unit, 2]: before the stimulus, and over the range
    baseline_trials: np.ndarray  # [group, unit, 2]

    @classmethod
    def measure(
        cls, selection: Selection, bins: Windows, kernel: Kernel, baseline: Baseline, groups: np.ndarray
    ) -> Self:
        members = (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float64)
        trials = members @ selection.observed
        sums_hz = np.nan_to_num(mean_rates(selection, bins, kernel, groups), copy=False) * trials[..., None]
        rates_hz = baseline.before_hz, baseline.range_hz
        totals = np.stack([members @ np.where(np.isnan(each), 0, each) for each in rates_hz], axis=2)
        return cls(
            sums_hz, trials, totals, np.stack([members @ np.isfinite(each) for each in rates_hz], axis=2)
        )

    @classmethod
    def side_by_side(cls, parts: Sequence["Traces"]) -> Self:
        """Join several sessions' units. Missing groups are filled with zeros."""
        groups = max(len(part.trials) for part in parts)

        def padded(array: np.ndarray) -> np.ndarray:
            if len(array) == groups:
                return array
            return np.concatenate([array, np.zeros((groups - len(array), *array.shape[1:]))])

        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.hstack(list(map(padded, arrays))) for arrays in columns))

    def of_units(self, keep: np.ndarray) -> Self:
        return type(self)(*(array.compress(keep, axis=1) for array in vars(self).values()))

    def baseline_hz(self, repeats: np.ndarray) -> np.ndarray:
        means = _weighted(repeats, self.baseline_sums_hz) / np.maximum(
            _weighted(repeats, self.baseline_trials), 1
        )
        return divisor_of(*means.T)

    def normalised(self, repeats: np.ndarray, how: Normalisation) -> np.ndarray:
        """The normalised mean rates of one resample.

        Parameters
        ----------
        repeats : array [group]
            How many times each group of trials counts.
        how : str
            The scale, as for `rescale`.

        Returns
        -------
        array [unit, bin]
        """
        rates_hz = _weighted(repeats, self.sums_hz) / np.maximum(repeats @ self.trials, 1)[:, None]
        return rescale(rates_hz[None], how, self.baseline_hz(repeats))[0]


def _weighted(repeats: np.ndarray, sums: np.ndarray) -> np.ndarray:
    return np.asarray(repeats.astype(np.float64) @ sums.reshape(len(sums), -1)).reshape(sums.shape[1:])
