"""The van Rossum distance between units, from their spikes on the same trials."""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from ...data.activity import SpikeTrains
from ...data.clock import TICKS_PER_MS, ms_to_ticks
from ...features.defaults import resolution_ms
from ...features.selection import Selection
from ...features.windows import Windows
from ...work import parallel_each


@dataclass(frozen=True, eq=False)
class Coincidences:
    """Σ exp(−|s − t| / τ) over the pairs of spikes of two units, kept by group of trials for resampling."""

    between: np.ndarray  # [group, unit, unit], summed over the group's trials
    within: np.ndarray  # [trial, unit], of a unit with itself
    observed: np.ndarray  # [trial, unit]
    groups: np.ndarray  # [trial]

    @classmethod
    def measure(
        cls, selection: Selection, range_ms: tuple[float, float], tau_ms: float, groups: np.ndarray
    ) -> Self:
        """Sum the coincidences of every two units. Binned counts are taken as spikes at their bins' middles.

        Parameters
        ----------
        selection : Selection
            The trials and units.
        range_ms : (float, float)
            The time around each trial's event in which spikes count.
        tau_ms : float
            The time constant of the exponential kernel.
        groups : array [trial]
            Each trial's group, from 0.

        Returns
        -------
        Coincidences
        """
        activity, anchors, units = selection.session.activity, selection.anchors, len(selection.units)
        between = np.zeros((groups.max() + 1, units, units), np.float32)
        within = np.zeros(selection.observed.shape)

        def from_spikes(group: int) -> None:
            assert isinstance(activity, SpikeTrains)
            trials = np.flatnonzero(groups == group)
            bounds = anchors[trials] + ms_to_ticks(range_ms)[:, None]
            found = [
                activity.offsets[unit] + activity.train(unit).searchsorted(bounds) for unit in selection.units
            ]
            runs = np.stack(found, axis=-1)
            first, last = runs[0], np.where(selection.observed[trials], runs[1], runs[0])
            between[group], within[trials] = _sum_pairs(activity.ticks, first, last, tau_ms * TICKS_PER_MS)

        def from_counts(group: int) -> None:
            part, bins = selection.keep_trials(groups == group), Windows.bins(*range_ms, bin_ms or 1)
            counts = part.counts(bins) * part.observed[..., None]
            decay = np.exp(-np.abs(bins.start_ms[:, None] - bins.start_ms) / tau_ms).astype(np.float32)
            spread = counts @ decay
            between[group] = np.tensordot(spread, counts, axes=([0, 2], [0, 2]))
            within[groups == group] = (spread * counts).sum(axis=2)

        bin_ms = resolution_ms(selection.session)
        parallel_each(from_counts if bin_ms else from_spikes, range(len(between)))
        return cls(between, within, selection.observed.astype(np.float64), groups)

    def distances(self, repeats: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[unit, unit]: the root mean square over trials, each group counted `repeats` times.

        Each spike of a unit has its `weights`; at weight 1, one extra spike adds ½ to the square. Units
        that were never recorded together are as far apart as the farthest pair.
        """
        counted = self.observed * repeats[self.groups, None]
        own = (self.within * weights**2).T @ counted
        shared = np.tensordot(repeats.astype(np.float32), self.between, 1) * np.outer(weights, weights)
        together = self.observed.T @ counted
        squares = ((own + own.T) / 2 - shared).clip(min=0) / together.clip(min=1)
        return np.sqrt(np.where(together > 0, squares, squares.max()))


@numba.njit(nogil=True, cache=True)
def _sum_pairs(
    ticks: np.ndarray, first: np.ndarray, last: np.ndarray, tau: float
) -> tuple[np.ndarray, np.ndarray]:
    """Exact, in one pass over each trial's spikes `ticks[first[trial, unit] : last[trial, unit]]`."""
    trials, units = first.shape
    earlier, within = np.zeros((units, units)), np.zeros((trials, units))
    next_spike, traces = np.empty(units, np.int64), np.empty(units)
    never = np.iinfo(np.int64).max
    for trial in range(trials):
        for unit in range(units):
            next_spike[unit] = ticks[first[trial, unit]] if first[trial, unit] < last[trial, unit] else never
            traces[unit] = 0
        before = -1
        while True:
            now, fired = never, 0
            for unit in range(units):
                if next_spike[unit] < now:
                    now, fired = next_spike[unit], unit
            if now == never:
                break
            decay = np.exp(-abs(now - before) / tau)
            for unit in range(units):
                traces[unit] *= decay
                earlier[fired, unit] += traces[unit]
            earlier[fired, fired] += 0.5
            within[trial, fired] += 2 * traces[fired] + 1
            traces[fired] += 1
            before = now
            first[trial, fired] += 1
            next_spike[fired] = (
                ticks[first[trial, fired]] if first[trial, fired] < last[trial, fired] else never
            )
    return earlier + earlier.T, within
