"""When an effect starts, from the windows in which it is significant."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..text import counted, joined
from .permutation import ALPHA


@dataclass(frozen=True)
class Onset:
    """`time_ms` is None unless a sustained run starts after the first window. `phrase` always says when."""

    time_ms: float | None
    phrase: str  # follows a verb: "from 240 ms", "in 2 isolated windows, ending at 620 and 700 ms"


def significant_runs(p: np.ndarray) -> np.ndarray:
    """int [run, 2]: the first and last window of each unbroken run with p ≤ 0.05."""
    edges = np.flatnonzero(np.diff(np.r_[False, p <= ALPHA, False]))
    return edges.reshape(-1, 2) - [0, 1]


def sustained_runs(start_ms: np.ndarray, stop_ms: np.ndarray, p: np.ndarray) -> np.ndarray:
    """int [run, 2]: the significant runs of three windows or more, or of two that share no spikes."""
    runs = significant_runs(p)
    first, last = runs.T
    return runs[(last - first >= 2) | (start_ms[last] >= stop_ms[first])]


def find_onset(start_ms: ArrayLike, stop_ms: ArrayLike, p: ArrayLike) -> Onset:
    """The start of the first sustained run of significant windows, timed at that window's end.

    Parameters
    ----------
    start_ms, stop_ms : array [window]
        The windows in order, relative to the event.
    p : array [window]
        Corrected over the windows.

    Returns
    -------
    Onset
        With an empty phrase if no window is significant. The phrase gives no latency for a run that starts
        in the first window, calls isolated windows isolated, and points out significance before the event.
    """
    start_ms, stop_ms, p = np.asarray(start_ms), np.asarray(stop_ms), np.asarray(p)
    ends_ms, runs = stop_ms[p <= ALPHA], sustained_runs(start_ms, stop_ms, p)
    if not len(ends_ms):
        return Onset(None, "")
    if not len(runs):
        windows = counted(len(ends_ms), "isolated window") if len(p) > 1 else "the window"
        onset = Onset(None, f"in {windows} ending at {joined(ends_ms.tolist(), 3)} ms")
    elif runs[0, 0] == 0:
        onset = Onset(None, "already in the first window")
    else:
        time_ms = float(stop_ms[runs[0, 0]])
        onset = Onset(time_ms, f"from {time_ms:g} ms")
    if ends_ms[0] > 0:
        return onset
    is_stated = not len(runs) or stop_ms[runs[0, 0]] <= 0
    early = "before the event" if is_stated else "and briefly before the event"
    return Onset(onset.time_ms, f"{onset.phrase}, {early}")
