"""What every simulated study shares: spikes drawn from rates."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from ..clock import Intervals
from ..lfp import Lfp


@dataclass(frozen=True)
class Simulated:
    """One simulated session. Columns of `units` that start with `true_` hold what was planted."""

    trials: pd.DataFrame
    units: pd.DataFrame
    spikes: SpikeTrains
    observed: Intervals = field(default_factory=Intervals.always)
    lfp: Lfp | None = None


def poisson_train(
    rates_hz: np.ndarray, onsets_s: np.ndarray, edges_s: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One unit's spike times in seconds, from `rates_hz[trial, bin]` between edges relative to each onset."""
    widths = np.diff(edges_s)
    expected = np.cumsum(rates_hz.clip(min=0) * widths, dtype=np.float64)
    # One draw a spike, not one a bin: far fewer at the rates of real neurons.
    bins = np.searchsorted(expected, np.sort(rng.random(rng.poisson(expected[-1]))) * expected[-1])
    trial, position = np.divmod(bins, len(widths))
    return onsets_s[trial] + edges_s[position] + rng.random(len(bins)) * widths[position]
