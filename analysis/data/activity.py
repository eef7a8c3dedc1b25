"""Spiking activity, as spike times or as counts that were binned before they reached us."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import InputError
from ..text import listing
from ..work import THREADS, chunks, parallel_each
from . import counting
from .clock import TICKS_PER_MS, seconds_to_ticks

_FEWEST_VALUES, _MOST_VALUES = 250_000, 5_000_000  # of a task


def _in_tasks(fill: Callable[[slice], None], length: int, values_each: int) -> None:
    values = min(max(length * values_each // (2 * THREADS), _FEWEST_VALUES), _MOST_VALUES)
    parallel_each(fill, chunks(length, -(-values // max(1, values_each))))


class Activity(ABC):
    """Edges, starts and stops are in ticks after each anchor, and `rows` are the anchors' trials."""

    def cumulative(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray
    ) -> np.ndarray:
        """int32 [trial, unit, edge]: spikes from `edges[0]` up to each edge."""
        return self._fill(
            rows, anchors, units, edges, np.zeros((len(rows), len(units), len(edges)), np.int32)
        )

    def bins(self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """float32 [trial, unit, bin]: spikes from each edge to the next."""
        out = np.zeros((len(rows), len(units), len(edges) - 1), np.float32)
        return self._fill(rows, anchors, units, edges, out)

    def totals(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray
    ) -> np.ndarray:
        """int32 [unit, bin]: `bins` summed over the trials."""
        out = np.zeros((len(units), len(edges) - 1), np.int32)
        _in_tasks(
            lambda part: self._add(rows, anchors, units[part], edges, out[None, part]),
            len(units),
            len(rows) * len(edges),
        )
        return out

    @abstractmethod
    def by_window(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> np.ndarray:
        """float32 [window, trial, unit], as decoders read them, for windows that slide evenly."""

    @abstractmethod
    def _add(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray, out: np.ndarray
    ) -> None:
        """See `counting.count_between`."""

    def _fill(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray, out: np.ndarray
    ) -> np.ndarray:
        _in_tasks(
            lambda part: self._add(rows[part], anchors[part], units, edges, out[part]), len(out), out[:1].size
        )
        return out


@dataclass(frozen=True, eq=False)
class SpikeTrains(Activity):
    """Unit `u` fired at `ticks[offsets[u]:offsets[u + 1]]`, sorted, on the session's clock."""

    ticks: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_seconds(cls, trains: Sequence[np.ndarray]) -> Self:
        ticks = np.concatenate([np.sort(seconds_to_ticks(train)) for train in trains])
        return cls(ticks, np.cumsum([0, *map(len, trains)]))

    def train(self, unit: int | np.integer) -> np.ndarray:
        return self.ticks[self.offsets[unit] : self.offsets[unit + 1]]

    def by_window(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> np.ndarray:
        steps, lengths = np.diff(starts), stops - starts
        step = int(steps[0] if len(steps) else lengths[0])
        assert step > 0 and (steps == step).all() and (lengths == lengths[0]).all(), "the windows must slide"
        given = self.ticks, self.offsets, units, anchors + starts[0], lengths[0], step
        out = np.empty((len(starts), len(rows), len(units)), np.float32)
        _in_tasks(
            lambda part: counting.count_sliding(*given, part.start, part.stop, out),
            len(rows),
            out[:, :1].size,
        )
        return out

    def _add(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray, out: np.ndarray
    ) -> None:
        counting.count_between(self.ticks, self.offsets, anchors, units, edges, out)


@dataclass(frozen=True, eq=False)
class BinnedCounts(Activity):
    """`counts[trial, unit, bin]` between `edges`, in ticks after each trial's tick in `onsets`."""

    counts: np.ndarray
    edges: np.ndarray
    onsets: np.ndarray

    def by_window(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, starts: np.ndarray, stops: np.ndarray
    ) -> np.ndarray:
        firsts, ends = (self._places(rows, anchors, edges) for edges in (starts, stops))
        given = self.counts, rows, units, firsts, ends
        out = np.empty((len(starts), len(rows), len(units)), np.float32)
        _in_tasks(
            lambda part: counting.sum_windows(*given, part.start, part.stop, out), len(rows), out[:, :1].size
        )
        return out

    def _add(
        self, rows: np.ndarray, anchors: np.ndarray, units: np.ndarray, edges: np.ndarray, out: np.ndarray
    ) -> None:
        counting.add_bins(self.counts, rows, units, self._places(rows, anchors, edges), out)

    def _places(self, rows: np.ndarray, anchors: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """[trial, edge]: which of the recorded edges each is."""
        lags, lag = np.unique(anchors - self.onsets[rows], return_inverse=True)
        wanted = lags[:, None] + edges
        # Multiples of a frame's length miss its edges by nanoseconds.
        slack = np.diff(self.edges).min() // 1000
        places = np.searchsorted(self.edges, wanted - slack).clip(max=len(self.edges) - 1)
        if len(strays := wanted[np.abs(self.edges[places] - wanted) > slack]):
            raise InputError(
                f"These counts are already binned, and {strays[0] / TICKS_PER_MS:g} ms after onset is not "
                f"one of their edges ({listing(self.edges / TICKS_PER_MS, 4)}, in ms). Align to onset, and "
                "put start_ms, stop_ms and every bin, window and step on those edges."
            )
        return places[lag]
