"""Half-open time windows around an event."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import settings
from ..data.clock import TICKS_PER_MS, ms_to_ticks
from ..errors import InputError


@dataclass(frozen=True, eq=False)
class Windows:
    """`[starts[i], stops[i])`, in ticks after the aligning event. They may overlap."""

    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def single(cls, start_ms: float, stop_ms: float) -> Self:
        return cls(ms_to_ticks([start_ms]), ms_to_ticks([stop_ms]))

    @classmethod
    def sliding(
        cls, start_ms: float, stop_ms: float, window_ms: float, step_ms: float, field: str = "window_ms"
    ) -> Self:
        """Windows of one length at even steps.

        Parameters
        ----------
        start_ms, stop_ms : float
            The first window starts at `start_ms`, and the last ends by `stop_ms`.
        window_ms, step_ms : float
            Each window's length, and the time from one start to the next.
        field : str
            The field that gave `window_ms`, for the error message.

        Returns
        -------
        Windows
        """
        start, stop, window, step = map(int, ms_to_ticks([start_ms, stop_ms, window_ms, step_ms]))
        if window > stop - start:
            raise InputError(
                f"{field} is {window_ms:g} ms, longer than the range from {start_ms:g} to {stop_ms:g} ms. "
                "Shorten it, or widen the range."
            )
        count = (stop - start - window) // max(step, 1) + 1
        settings.BINS.check(count, "This request", "Use longer steps or a shorter range")
        starts = start + step * np.arange(count, dtype=np.int64)
        return cls(starts, starts + window)

    @classmethod
    def bins(cls, start_ms: float, stop_ms: float, bin_ms: float) -> Self:
        """As many whole bins as fit."""
        return cls.sliding(start_ms, stop_ms, bin_ms, bin_ms, "bin_ms")

    def widened(self, before_ms: float, after_ms: float) -> Self:
        """The same windows, each starting `before_ms` earlier and stopping `after_ms` later."""
        before, after = ms_to_ticks([before_ms, after_ms])
        return type(self)(self.starts - before, self.stops + after)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        return type(self)(self.starts[index], self.stops[index])

    @property
    def start_ms(self) -> np.ndarray:
        return self.starts / TICKS_PER_MS

    @property
    def stop_ms(self) -> np.ndarray:
        return self.stops / TICKS_PER_MS

    @property
    def length_s(self) -> np.ndarray:
        return (self.stops - self.starts) / (1000 * TICKS_PER_MS)

    def as_edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sorted distinct edges, and the index among them of each start and of each stop."""
        edges, index = np.unique(np.r_[self.starts, self.stops], return_inverse=True)
        return edges, index[: len(self)], index[len(self) :]
