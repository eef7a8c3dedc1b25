"""When the classes' mean rates differ, and in what shape: onsets and signatures.

Both are fits of a shape to the difference, with its height left free, so a weaker effect has the same best
fit. A map would not do: how soon a score nears its peak depends on the strength of the effect.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...features.defaults import round_duration_ms
from ...features.selection import Selection
from ...features.windows import Windows

SIGNATURES = ("gradual decay", "sharp fall", "sustained", "rising", "none")
_BINS = 80
_DECAYS = (1 / 8, 1 / 4, 1 / 2)  # time constants, as shares of the range after the event
_FALLS = np.geomspace(1 / 40, 3 / 4, 16)  # durations, likewise
_SHAPE_ALPHA = 0.005


def contrast_bins(selection: Selection, start_ms: float, stop_ms: float) -> Windows:
    """About 80 bins over the range, whatever the map's step."""
    span_ms = stop_ms - start_ms
    return Windows.bins(
        start_ms, stop_ms, min(round_duration_ms(selection.session, span_ms / _BINS), span_ms)
    )


@dataclass(frozen=True, eq=False)
class Contrast:
    """One unit's `counts` [trial, bin], and each trial's class index."""

    counts: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, selection: Selection, row: int, bins: Windows) -> Self:
        """That of the selection's unit in this row, on the trials on which it was recorded."""
        own = selection.keep_units(np.arange(len(selection.units)) == row)
        own = own.keep_trials(own.observed[:, 0])
        return cls(own.counts(bins)[:, 0], own.codes)

    @cached_property
    def _by_class(self) -> list[np.ndarray]:
        return [self.counts[self.codes == code] for code in range(self.codes.max() + 1)]

    @cached_property
    def variance(self) -> np.ndarray:
        """[bin], within classes. It is averaged with its mean over time, so that no quiet bin dominates."""
        squares = np.sum([len(own) * own.var(axis=0) for own in self._by_class], axis=0)
        by_bin = squares / max(len(self.codes) - len(self._by_class), 1)
        return np.asarray(np.maximum((by_bin + by_bin.mean()) / 2, 1e-6))

    def deviations(self, resamples: int = 0, rng: np.random.Generator | None = None) -> np.ndarray:
        """[1 + resample, class, bin]: each class's mean less the overall one, times √(its trials).

        The first is of the data; the others redraw each class's trials with replacement.
        """
        sizes, means = np.bincount(self.codes)[:, None], []
        for own in self._by_class:
            uses = np.ones((1 + resamples, len(own)), np.float32)
            if rng is not None:  # counting the draws is many times faster than `multinomial`
                drawn = rng.integers(len(own), size=(resamples, len(own)), dtype=np.int32)
                drawn += len(own) * np.arange(resamples, dtype=np.int32)[:, None]
                uses[1:] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
            means.append((uses @ own).astype(np.float64) / len(own))
        stacked = np.stack(means, axis=1)
        return np.asarray(np.sqrt(sizes) * (stacked - (sizes * stacked).sum(1, keepdims=True) / sizes.sum()))

    def onset_fits(self, resamples: int, rng: np.random.Generator) -> np.ndarray:
        """[1 + resample, bin]: the largest χ² between the classes of any window that starts with the bin."""
        sums = np.pad(self.deviations(resamples, rng).cumsum(axis=2), [(0, 0), (0, 0), (1, 0)])
        sums, noise = sums.astype(np.float32), np.r_[0, self.variance.cumsum()]
        first, last = np.ogrid[: len(noise), : len(noise)]
        precision = np.where(last > first, 1 / np.maximum(noise[last] - noise[first], 1e-9), 0)
        # Σ (b − a)² over classes is Σ a² + Σ b² − 2 Σ ab, for all pairs of edges at once.
        fits, squares = sums.mT @ (-2 * sums), (sums**2).sum(axis=1)
        fits += squares[:, :, None]
        fits += squares[:, None]
        fits *= precision.astype(np.float32)
        return np.asarray(fits.max(axis=2)[:, :-1])

    def signature(self, shapes: dict[str, np.ndarray]) -> str:
        """Name the shape that fits best, of those from `signature_shapes`.

        It is "sustained" unless another beats that by more than noise would, since a weak unit's noise
        has peaks and troughs of its own.
        """
        from scipy.special import chdtri

        (deviations,) = self.deviations()
        fits = {
            name: np.max(((curves @ deviations.T) ** 2).sum(axis=1) / (curves**2 @ self.variance), initial=0)
            for name, curves in shapes.items()
        }
        freedom = len(deviations) - 1
        fits["sustained"] += chdtri(freedom, _SHAPE_ALPHA) - freedom
        return max(fits, key=fits.__getitem__)


def signature_shapes(bins: Windows) -> dict[str, np.ndarray]:
    """For each signature, its curves [curve, bin] from every onset, as docs/scale-space.md lists them."""
    starts, last = bins.start_ms, bins.stop_ms[-1]
    first = max(starts[0], 0) if last > 0 else starts[0]
    span = last - first
    since = ((starts + bins.stop_ms) / 2 - starts[:, None]).clip(min=0) / span  # [onset, bin]
    steps, remaining = 1.0 * (since > 0), (last - starts) / span
    is_early = remaining >= 1 / 2
    shapes = {
        "sustained": [steps[is_early]],
        "rising": [steps[~is_early], since, since**2],
        "gradual decay": [(steps * np.exp(-since / decay))[remaining >= 1 / 4] for decay in _DECAYS],
        "sharp fall": [(steps * (since <= fall))[remaining - fall >= 1 / 8] for fall in _FALLS],
    }
    stacked = {name: np.vstack(curves) for name, curves in shapes.items()}
    return {name: curves[curves.any(axis=1)] for name, curves in stacked.items()}
