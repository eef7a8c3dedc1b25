"""The integer clock. Times are whole nanoseconds, so a spike on an edge always lands in the later bin."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

TICKS_PER_SECOND = 1_000_000_000
TICKS_PER_MS = 1_000_000
FOREVER = 2**62


def seconds_to_ticks(seconds: ArrayLike) -> np.ndarray:
    return np.rint(np.asarray(seconds, dtype=np.float64) * TICKS_PER_SECOND).astype(np.int64)


def ms_to_ticks(ms: ArrayLike) -> np.ndarray:
    return np.rint(np.asarray(ms, dtype=np.float64) * TICKS_PER_MS).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Sorted, disjoint, half-open stretches of the clock, in ticks."""

    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def always(cls) -> Self:
        return cls(np.array([-FOREVER]), np.array([FOREVER]))

    @classmethod
    def merged(cls, starts: np.ndarray, stops: np.ndarray) -> Self:
        """From stretches in any order, joining those that touch or overlap."""
        if not len(starts):
            return cls(np.empty(0, np.int64), np.empty(0, np.int64))
        order = np.argsort(starts)
        starts, stops = starts[order], np.maximum.accumulate(stops[order])
        gap = starts[1:] > stops[:-1]
        return cls(starts[np.r_[True, gap]], stops[np.r_[gap, True]])

    def gaps(self) -> Self:
        starts, stops = np.r_[-FOREVER, self.stops], np.r_[self.starts, FOREVER]
        return type(self)(starts[starts < stops], stops[starts < stops])

    def without(self, other: "Intervals") -> Self:
        gaps = self.gaps()
        return self.merged(np.r_[gaps.starts, other.starts], np.r_[gaps.stops, other.stops]).gaps()

    def around(self, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The start and stop of the stretch that holds each tick; an empty stretch where none does."""
        starts, stops = np.r_[-FOREVER, self.starts], np.r_[-FOREVER, self.stops]
        index = np.searchsorted(starts, ticks, side="right") - 1
        inside = ticks < stops[index]
        return np.where(inside, starts[index], ticks), np.where(inside, stops[index], ticks)

    def covers(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return self.around(starts)[1] >= stops

    def ticks_between(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """How much of each stretch lies inside these intervals."""
        if not len(starts):
            return np.empty(0, np.int64)
        own_starts, own_stops = (
            np.r_[starts.min(), ends].clip(starts.min(), stops.max()) for ends in (self.starts, self.stops)
        )
        totals, ticks = np.cumsum(own_stops - own_starts), np.array([starts, stops])
        index = np.searchsorted(own_starts, ticks, side="right") - 1
        elapsed = totals[index] - (own_stops[index] - ticks).clip(0)
        return elapsed[1] - elapsed[0]
