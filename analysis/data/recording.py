"""The part of a Session that says when spikes were recorded, for the code that Session itself calls."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import pandas as pd

from .activity import BinnedCounts, SpikeTrains
from .clock import Intervals


class Recording(Protocol):
    """Each member is described in `Session`."""

    @property
    def trials(self) -> pd.DataFrame: ...
    @property
    def units(self) -> pd.DataFrame: ...
    @property
    def activity(self) -> SpikeTrains | BinnedCounts | None: ...
    @property
    def origins(self) -> np.ndarray | None: ...
    @property
    def observed(self) -> Intervals: ...
    @property
    def observed_by_unit(self) -> Mapping[int, Intervals]: ...
    def event_seconds(self, event: str) -> np.ndarray: ...
    def anchors(self, event: str, rows: np.ndarray) -> np.ndarray: ...
