"""Spiking activity, as spike times or as counts that were binned before they reached us."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from spikelens.analysis.data.clock import TICKS_PER_MS, seconds_to_ticks
from spikelens.analysis.errors import InputError
from spikelens.analysis.text import listing
from spikelens.analysis.work import chunks, parallel_each

_CELLS_PER_CHUNK = 500_000
_index = np.uintp  # spares the kernels a test for negative indices


@dataclass(frozen=True, eq=False)
class SpikeTrains:
    """Unit `u` fired at `ticks[offsets[u]:offsets[u + 1]]`, sorted, on the session's clock."""

    ticks: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_seconds(cls, trains: Sequence[np.ndarray]) -> Self:
        ticks = np.concatenate([np.sort(seconds_to_ticks(train)) for train in trains])
        return cls(ticks, np.cumsum([0, *map(len, trains)]))

    def train(self, unit: int | np.integer) -> np.ndarray:
        return self.ticks[self.offsets[unit] : self.offsets[unit + 1]]

    def cumulative(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray
    ) -> np.ndarray:
        """int32 [trial, unit, edge]: spikes from `edges[0]` up to each edge, in ticks after each anchor."""
        return self._fill(np.zeros((len(anchors), len(units), len(edges)), np.int32), anchors, units, edges)

    def bins(self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """float32 [trial, unit, bin]: spikes from each edge to the next."""
        out = np.zeros((len(anchors), len(units), len(edges) - 1), np.float32)
        return self._fill(out, anchors, units, edges)

    def _fill(self, out: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray) -> np.ndarray:
        parallel_each(
            lambda part: _accumulate(self.ticks, self.offsets, anchors[part], units, edges, out[part]),
            chunks(len(anchors), _CELLS_PER_CHUNK // max(1, out[:1].size)),
        )
        return out


@numba.njit(nogil=True, cache=True)
def _accumulate(
    ticks: np.ndarray,
    offsets: np.ndarray,
    anchors: np.ndarray,
    units: np.ndarray,
    edges: np.ndarray,
    out: np.ndarray,
) -> None:
    """Counts into bins; or, if `out` has a place for every edge, running totals."""
    last = len(edges) - 1
    running = out.shape[2] > last
    low, high = edges[0], edges[last]
    bins_per_tick = last / max(1, high - low)
    for column in range(len(units)):
        train = ticks[offsets[units[column]] : offsets[units[column] + 1]]
        first = 0
        for trial in range(len(anchors)):
            anchor = anchors[trial]
            first = _first_from(train, anchor + low, first)
            for spike in range(first, len(train)):
                time = train[_index(spike)] - anchor
                if time >= high:
                    break
                # The guess is right for evenly spaced edges; the loops settle it for any.
                place = min(last - 1, int((time - low) * bins_per_tick))
                while time >= edges[_index(place + 1)]:
                    place += 1
                while time < edges[_index(place)]:
                    place -= 1
                out[trial, column, _index(place + running)] += 1
            if running:
                total = out[trial, column, 0]
                for edge in range(last + 1):
                    total += out[trial, column, edge]
                    out[trial, column, edge] = total


@numba.njit(inline="always")
def _first_from(train: np.ndarray, tick: int, near: int) -> int:
    """The first spike at or after a tick. Trials nearly always rise, so it gallops on from the last one's."""
    first = near if near == 0 or train[_index(near - 1)] < tick else 0
    step = 32
    while first + step <= len(train) and train[_index(first + step - 1)] < tick:
        first += step
        step *= 2
    while step > 1 and first < len(train):  # bisecting by arithmetic, since these branches are unpredictable
        step >>= 1
        first += step * (train[_index(min(first + step, len(train)) - 1)] < tick)
    return min(first, len(train))


@dataclass(frozen=True, eq=False)
class BinnedCounts:
    """`counts[trial, unit, bin]` between `edges`, in ticks after each trial's tick in `onsets`."""

    counts: np.ndarray
    edges: np.ndarray
    onsets: np.ndarray

    def cumulative(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray
    ) -> np.ndarray:
        """As `SpikeTrains.cumulative`; `rows` are the trials that the anchors belong to."""
        wanted = (anchors - self.onsets[rows])[:, None] + edges
        index = np.searchsorted(self.edges, wanted).clip(max=len(self.edges) - 1)
        if (self.edges[index] != wanted).any():
            stray = wanted[self.edges[index] != wanted][0] / TICKS_PER_MS
            raise InputError(
                f"These counts are already binned, and {stray:g} ms after onset is not one of their edges "
                f"({listing(self.edges / TICKS_PER_MS, 4)}, in ms). Align to onset, and put start_ms, "
                "stop_ms and every bin, window and step on those edges."
            )
        out = np.zeros((len(rows), len(units), len(edges)), np.int32)
        _accumulate_bins(self.counts, rows, units, index, out)
        return out

    def bins(self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray) -> np.ndarray:
        totals = self.cumulative(rows, anchors, units, edges)
        return np.subtract(totals[..., 1:], totals[..., :-1], out=np.empty_like(totals[..., 1:], np.float32))


@numba.njit(nogil=True, cache=True)
def _accumulate_bins(
    counts: np.ndarray, rows: np.ndarray, units: np.ndarray, index: np.ndarray, out: np.ndarray
) -> None:
    for trial in range(len(rows)):
        for column in range(len(units)):
            bins = counts[rows[trial], units[column]]
            total = 0
            for edge in range(1, index.shape[1]):
                for position in range(index[trial, edge - 1], index[trial, edge]):
                    total += int(bins[position])
                out[trial, column, edge] = total
