"""Whether a unit's rate leaves the course of its baseline after the event, in either direction."""

import threading

import numpy as np
from cachetools import LRUCache, cached

from ...data.activity import SpikeTrains
from ...data.clock import ms_to_ticks
from ...data.session import Session
from ...features.defaults import (
    default_range_ms,
    recorded_range_ms,
    resolution_ms,
    round_duration_ms,
    trial_spacing_ms,
)
from ...features.selection import Selection, select
from ...features.windows import Windows
from ...stats.corrections import holm

_HALVINGS = 5  # the shortest window is the first 1/32 of the range after the event
_BASELINE_BINS = 16


@cached(LRUCache(256), key=lambda session, align: (session.fingerprint, align), lock=threading.Lock())
def response_range_ms(session: Session, align: str) -> tuple[float, float]:
    """The default range, with a baseline up to twice as long as the response, as a trend needs."""
    start_ms, stop_ms = default_range_ms(session, align)
    room_ms = min(2 * stop_ms, trial_spacing_ms(session) - stop_ms, -recorded_range_ms(session, align)[0])
    if not isinstance(session.activity, SpikeTrains) or not start_ms < 0 < stop_ms:
        return start_ms, stop_ms
    step_ms = round_duration_ms(session, stop_ms / 20)
    start_ms = min(start_ms, -(room_ms // step_ms) * step_ms)
    # Time at either end in which no unit ever fires was not saved, and would make every unit respond.
    bins = Windows.bins(start_ms, stop_ms, step_ms)
    fired = np.flatnonzero(select(session, align=align).counts(bins).any(axis=(0, 1)))
    if len(fired) and fired[0] > 0 and bins.stop_ms[fired[0]] < 0:
        start_ms = bins.stop_ms[fired[0]]
    if len(fired) and fired[-1] < len(bins) - 1 and bins.start_ms[fired[-1]] > 0:
        stop_ms = bins.start_ms[fired[-1]]
    return float(start_ms), float(stop_ms)


def response_windows(session: Session, stop_ms: float) -> Windows:
    """The windows that are searched. Later ones are longer, as later responses are."""
    step_ms = resolution_ms(session) or round_duration_ms(session, stop_ms / 100)
    inner_ms = np.floor(stop_ms / 2.0 ** np.arange(1, _HALVINGS + 1) / step_ms) * step_ms
    edges = np.unique(ms_to_ticks([0, *inner_ms, stop_ms]))
    first, last = np.triu_indices(len(edges), 1)
    searched = (first == 0) | (last - first <= 2)
    return Windows(edges[first[searched]], edges[last[searched]])


def baseline_bins(session: Session, start_ms: float) -> Windows:
    """Bins that fill the baseline, equal as far as the data's own bins allow."""
    step_ms = resolution_ms(session) or -start_ms / _BASELINE_BINS
    inner_ms = np.ceil(np.linspace(start_ms, 0, _BASELINE_BINS + 1)[1:] / step_ms - 1e-6) * step_ms
    edges = np.unique(ms_to_ticks([start_ms, *inner_ms]))
    return Windows(edges[:-1], edges[1:])


def measure_responses(
    selection: Selection, included: np.ndarray, start_ms: float, stop_ms: float
) -> dict[str, np.ndarray]:
    """Each unit's clearest window, its rates there, and p corrected over windows and units.

    A window must differ, in one direction, both from the baseline's straight line carried forward and from
    the baseline's last quarter. The first alone would take a ramp that levels off for a response, and the
    second alone one that goes on. `included` is bool [trial, unit].
    """
    from scipy.special import stdtr

    bins, windows = baseline_bins(selection.session, start_ms), response_windows(selection.session, stop_ms)
    before, after = (selection.counts(each) * included[..., None] for each in (bins, windows))
    trials = included.sum(axis=0)[:, None]
    spikes_before, spikes_after = before.sum(axis=(0, 2), dtype=float)[:, None], after.sum(0, dtype=float)
    pooled_hz = (spikes_before + spikes_after) / (bins.length_s.sum() + windows.length_s) / trials.clip(1)

    def t_against(weights: np.ndarray) -> np.ndarray:
        differences = after / windows.length_s - before @ weights
        mean = differences.sum(axis=0) / trials.clip(1)
        variance = ((differences**2).sum(axis=0) - trials * mean**2) / (trials - 1).clip(1)
        # A sparse unit often has no spike in a short window. That sample's variance is far too small.
        poisson = pooled_hz * (1 / windows.length_s + bins.length_s @ weights**2)
        return np.asarray(mean * np.sqrt(trials / np.maximum(variance, poisson).clip(1e-12)))

    trend, level = _forecasts(bins, windows)
    by_trend, by_level = t_against(trend), t_against(level)
    t = np.where(by_trend * by_level > 0, np.minimum(np.abs(by_trend), np.abs(by_level)), 0)
    best = np.arange(len(t)), t.argmax(axis=1)
    p = np.where(trials[:, 0] > 1, 2 * stdtr((trials[:, 0] - 1).clip(1), -t[best]), 1)
    return {
        "baseline_hz": (spikes_before / bins.length_s.sum() / trials.clip(1))[:, 0],
        "response_hz": (spikes_after / windows.length_s / trials.clip(1))[best],
        "p": holm((p * len(windows)).clip(max=1)),
        "expected_hz": (before.sum(axis=0, dtype=float) @ trend / trials.clip(1))[best].clip(0),
        "direction": np.where(by_level[best] > 0, "rises", "falls"),
        "start_ms": windows.start_ms[best[1]],
        "stop_ms": windows.stop_ms[best[1]],
    }


def _forecasts(bins: Windows, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """[bin, window], twice: from the baseline's counts to a window's rate, by its trend and by its end."""
    seconds, centres_ms = bins.length_s, (bins.start_ms + bins.stop_ms) / 2
    middle_ms = np.average(centres_ms, weights=seconds)
    slope = (centres_ms - middle_ms) / (seconds @ (centres_ms - middle_ms) ** 2 if len(bins) > 1 else 1)
    trend = 1 / seconds.sum() + np.outer(slope, (windows.start_ms + windows.stop_ms) / 2 - middle_ms)
    is_late = bins.stop_ms > bins.start_ms[0] / 4
    return trend, np.outer(is_late / seconds[is_late].sum(), np.ones(len(windows)))
