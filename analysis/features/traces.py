"""Each unit's normalised mean rate over time, for the trials or for a resample of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spikelens.analysis.features.normalisation import Baseline, Normalisation, rescale
from spikelens.analysis.features.selection import Selection
from spikelens.analysis.features.smoothing import Kernel, mean_rates
from spikelens.analysis.features.windows import Windows

_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Traces:
    """Trials are dealt into groups, so that a resample is a weighted sum and counts no spike again."""

    groups: np.ndarray  # [trial]
    sums_hz: np.ndarray  # [group, unit, bin]
    trials: np.ndarray  # [group, unit], on which the unit was recorded
    baseline: Baseline
    normalisation: Normalisation

    @classmethod
    def measure(
        cls,
        selection: Selection,
        bins: Windows,
        kernel: Kernel,
        baseline: Baseline,
        normalisation: Normalisation,
        rng: np.random.Generator,
    ) -> Self:
        groups = rng.permutation(len(selection.rows)) % _GROUPS
        trials = (groups == np.arange(groups.max() + 1)[:, None]) @ selection.observed.astype(np.float64)
        sums_hz = np.nan_to_num(mean_rates(selection, bins, kernel, groups)) * trials[..., None]
        return cls(groups, sums_hz, trials, baseline, normalisation)

    def baseline_hz(self, repeats: np.ndarray) -> np.ndarray:
        return self.baseline.divisor(np.repeat(np.arange(len(self.groups)), repeats[self.groups]))

    def normalised(self, repeats: np.ndarray) -> np.ndarray:
        """[unit, bin], with each group of trials counted `repeats` times."""
        rates_hz = np.tensordot(repeats, self.sums_hz, 1) / (repeats @ self.trials).clip(min=1)[:, None]
        return rescale(rates_hz[None], self.normalisation, self.baseline_hz(repeats))[0]
