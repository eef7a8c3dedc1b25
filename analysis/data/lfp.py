"""Local field potentials."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Lfp:
    """A local field potential, sampled at `rate_hz`.

    `data` is [sample, channel] on the session's clock, or [trial, channel, sample] cut around onset.

    A continuous `data` may be lazy: anything with `shape`, whose slices of samples are arrays. A lazy one
    gives its identity as `stamp`, since its content cannot be hashed.
    """

    data: Any
    rate_hz: float
    start_s: float = 0.0  # of the first sample: on the clock if continuous, else after onset
    timestamps_s: np.ndarray | None = None  # in place of `start_s`, when samples are not evenly spaced
    unit: str = "a.u."
    stamp: str = ""

    @property
    def is_continuous(self) -> bool:
        return len(self.data.shape) == 2

    @property
    def channel_count(self) -> int:
        return int(self.data.shape[1])

    @property
    def sample_count(self) -> int:
        return int(self.data.shape[0 if self.is_continuous else 2])
