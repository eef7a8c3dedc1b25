"""Which units' rates differ between classes: the test behind the unit that the PSTH page opens on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.folds import label_nulls
from ...features.normalisation import mean_of_known
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.nulls import Nulls
from ...stats.permutation import permutation_p

PARTS = 4  # of the range, each tested beside the whole
# The roots of Poisson counts have a variance near 1/4. The floor keeps a few chance spikes from scoring.
_LEAST_VARIANCE = 0.15
_VALUES_PER_CHUNK = 2_000_000


@dataclass(frozen=True, eq=False)
class Contrast:
    """One session's counts, on a scale on which a unit that varies from trial to trial gains nothing."""

    values: np.ndarray  # float32 [trial, window, unit], standardised; 0 where not recorded
    codes: np.ndarray
    nulls: Nulls

    @classmethod
    def measure(cls, selection: Selection, bins: Windows, permutations: int, seed: int) -> "Contrast":
        edges = np.unique(np.arange(PARTS + 1) * len(bins) // PARTS)
        counts = selection.counts(Windows(bins.starts[edges[:-1]], bins.stops[edges[1:] - 1])).swapaxes(1, 2)
        roots = np.sqrt(np.concatenate([counts, counts.sum(axis=1, keepdims=True)], axis=1).clip(min=0))
        known = np.where(selection.observed[:, None], roots, np.nan)
        centred = np.nan_to_num(known - mean_of_known(known).astype(np.float32), copy=False)
        variance = (centred**2).sum(axis=0) / selection.observed.sum(axis=0)
        values = centred / np.sqrt(variance.clip(min=_LEAST_VARIANCE), dtype=np.float32)
        return cls(values, selection.codes, label_nulls(selection, permutations, seed))

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """[row of `codes`, unit]: the largest sum of squares between classes, over the windows."""
        members = (codes[:, None] == np.arange(self.codes.max() + 1)[:, None]).astype(np.float32)
        members /= np.sqrt(members.sum(axis=2, keepdims=True).clip(min=1))
        sums = members.reshape(-1, len(self.codes)) @ self.values.reshape(len(self.codes), -1)
        sums = sums.reshape(*members.shape[:2], *self.values.shape[1:])
        return np.asarray(np.einsum("pcwu,pcwu->pwu", sums, sums).max(axis=1))

    def maxima(self) -> np.ndarray:
        """[null, permutation]: the highest score of any unit. A lone null stands for both."""
        size = _VALUES_PER_CHUNK // ((self.codes.max() + 1) * max(self.values[0].size, len(self.codes)))
        best = [self.scores(self.codes[batch]).max(axis=1) for batch in self.nulls.batches(max(1, size))]
        return np.broadcast_to(
            np.concatenate(best).reshape(-1, self.nulls.permutations), (2, self.nulls.permutations)
        )


def corrected_p(contrasts: Sequence[Contrast], scores: Sequence[np.ndarray]) -> np.ndarray:
    """[unit], corrected over the windows and units of all sessions; NaN in a session that allows no test."""
    maxima = [contrast.maxima() for contrast in contrasts if len(contrast.nulls)]
    nulls = np.max(maxima, axis=0) if maxima else []
    return np.concatenate(
        [
            np.max([permutation_p(own, null, tolerance=1e-3) for null in nulls], axis=0)
            if len(contrast.nulls)
            else np.full(len(own), np.nan)
            for contrast, own in zip(contrasts, scores, strict=True)
        ]
    )
