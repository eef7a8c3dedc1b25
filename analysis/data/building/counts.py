"""Checking spike counts that were binned before they reached us."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted
from ..clock import seconds_to_ticks
from ..table import Table, as_float64


@dataclass(frozen=True, eq=False)
class Counts:
    """`counts[trial, unit, bin]`, NaN where not observed, between `edges_s` after onset."""

    counts: np.ndarray
    edges_s: np.ndarray
    name: str


def checked_counts(given: Counts, trials: Table) -> tuple[np.ndarray, np.ndarray]:
    """The counts, and their edges in ticks."""
    counts, edges_s = given.counts, as_float64(pd.Series(given.edges_s.ravel()))
    if counts.ndim != 3 or 0 in counts.shape or counts.shape[::2] != (len(trials), len(edges_s) - 1):
        raise InputError(
            f"{given.name}: counts has shape {counts.shape}, for {counted(len(trials), 'trial')} and "
            f"{counted(len(edges_s), 'edge')}. Give counts[trial, unit, bin], with one more edge than bins."
        )
    if not (np.abs(edges_s) < 1e6).all() or (np.diff(edges := seconds_to_ticks(edges_s)) <= 0).any():
        raise InputError(f"{given.name}: edges must rise from each to the next, in seconds after onset.")
    # Even bins that were computed in float32 miss their round edges by some nanoseconds.
    whole_us = edges.round(-3)
    if np.ptp(np.diff(whole_us)) == 0 and np.abs(edges - whole_us).max() <= 1e-6 * np.abs(edges).max():
        edges = whole_us
    if counts.dtype.kind not in "bu" or counts.itemsize > 2:
        wrong = (counts < 0) | (counts > 1e6)
        if counts.dtype.kind == "f":
            wrong |= np.floor(counts) < counts
        if wrong.any():
            raise InputError(
                f"{given.name}: it holds {counts[wrong][0]:g}, which is not a number of spikes. "
                "Give whole counts, not rates."
            )
    return counts, edges
