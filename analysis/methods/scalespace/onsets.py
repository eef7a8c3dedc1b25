"""A label's onset in each unit and in all together, with intervals, and whether two labels' onsets differ."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...features.selection import Selection
from ...features.windows import Windows
from ...work import parallel_map
from .contrast import Contrast

RESAMPLES = 199
ONSET_COLUMNS = ["onset_ms", "onset_low_ms", "onset_high_ms"]


@dataclass(frozen=True, eq=False)
class Onsets:
    """The first of each unit's values is that of the data, and the others are of bootstrap resamples."""

    each_ms: np.ndarray  # [unit, 1 + resample]: the start of the window in which the classes differ most
    pooled_ms: np.ndarray  # [1 + resample]: the one start that suits all units best; NaN without units
    bins: Windows

    @classmethod
    def of(cls, selection: Selection, is_used: np.ndarray, bins: Windows, seed: list[int]) -> Self:
        """Those of the units that are used. The pooled onset resamples units as well as trials."""
        rows = np.flatnonzero(is_used)
        if not len(rows):
            return cls(np.empty((0, 1 + RESAMPLES)), np.full(1 + RESAMPLES, np.nan), bins)

        def fits_of(row: int) -> np.ndarray:
            # The same seed redraws the same trials for every unit, which keeps their correlations.
            return Contrast.of(selection, row, bins).onset_fits(RESAMPLES, np.random.default_rng([*seed, 0]))

        fits = np.array(list(parallel_map(fits_of, rows.tolist())))
        weights = np.ones((1 + RESAMPLES, len(rows)))
        weights[1:] = np.random.default_rng([*seed, 1]).multinomial(
            len(rows), weights[0] / len(rows), RESAMPLES
        )
        pooled = np.einsum("ru,urb->rb", weights, fits)
        return cls(bins.start_ms[fits.argmax(2)], bins.start_ms[pooled.argmax(1)], bins)

    @property
    def bin_ms(self) -> float:
        return float(self.bins.stop_ms[0] - self.bins.start_ms[0])

    def table(self, onsets_ms: np.ndarray) -> pd.DataFrame:
        """`ONSET_COLUMNS` for [row, 1 + resample]. The 95% interval takes in the bin on either side."""
        ranked, tail = np.sort(onsets_ms[:, 1:], axis=1), (1 + RESAMPLES) // 40
        low = np.minimum(ranked[:, tail - 1], onsets_ms[:, 0]) - self.bin_ms
        high = np.maximum(ranked[:, -tail], onsets_ms[:, 0]) + self.bin_ms
        columns = onsets_ms[:, 0], np.maximum(low, self.bins.start_ms[0]), high
        return pd.DataFrame(dict(zip(ONSET_COLUMNS, columns, strict=True))).round(6)


def order_p(first: Onsets, second: Onsets) -> float:
    """The two-sided bootstrap p that the pooled onsets lie more than a bin apart."""
    lags_ms = second.pooled_ms - first.pooled_ms
    against = np.sign(lags_ms[0]) * lags_ms[1:] <= first.bin_ms + 1e-6
    return min(1.0, 2 * (1 + int(against.sum())) / (1 + RESAMPLES))
