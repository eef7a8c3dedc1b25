"""The whole of a trial, the stretches between its events, and each unit's rate in them."""

import threading
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from cachetools import LRUCache, cached

from ..data.activity import SpikeTrains
from ..data.clock import ms_to_ticks
from ..data.session import Session
from .defaults import default_range_ms, recorded_range_ms, round_duration_ms, trial_spacing_ms
from .selection import Selection, select
from .windows import Windows

_AFTER_LAST_EVENT_MS = 500
_CLEAR_RESPONSE = 25  # the units' mean z²; about 1 without a response


def whole_trial_stop_ms(session: Session, align: str) -> float:
    """The end of a range that includes the trial's last event, as far as that was recorded.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.

    Returns
    -------
    float
        Milliseconds after `align`; never before the default range's end.
    """
    last_event_ms = max(select(session, align=align).facts()["events_ms"].values())
    recorded_ms = recorded_range_ms(session, align)[1]
    stop_ms = min(last_event_ms + _AFTER_LAST_EVENT_MS, recorded_ms, 0.9 * trial_spacing_ms(session))
    return max(default_range_ms(session, align)[1], stop_ms // 100 * 100)


@cached(LRUCache(256), key=lambda session, *rest: (session.fingerprint, *rest), lock=threading.Lock())
def response_stop_ms(session: Session, align: str, start_ms: float, stop_ms: float) -> float:
    """Where the response ends: the end of the window whose rates differ most from the baseline's.

    The window starts at the event. The label is not used.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.
    start_ms, stop_ms : float
        The baseline's start, below zero, and the latest end to consider.

    Returns
    -------
    float
        Milliseconds after `align`; `stop_ms` if there is no clear response.
    """
    selection = select(session, align=align).recorded_over(start_ms, stop_ms).complete()
    bins = Windows.bins(0, stop_ms, min(stop_ms, round_duration_ms(session, stop_ms / 20)))
    counts, ratio = selection.counts(bins).sum(axis=0).cumsum(axis=1), bins.stop_ms / -start_ms
    before = selection.counts(Windows.single(start_ms, 0)).sum(axis=0)
    squares, variance = (counts - ratio * before) ** 2, (counts + ratio * before) / 2 + 1
    if (squares / (variance + ratio**2 * before)).mean(axis=0).max() < _CLEAR_RESPONSE:
        return stop_ms
    # Take the longest window that is nearly as clear as the best, to keep late responses.
    clarity = (squares / variance).mean(axis=0)
    good = clarity >= 0.8 * clarity.max()
    return stop_ms if good[-1] else float(bins.stop_ms[good][-1])


def range_rates(selection: Selection, start_ms: float, stop_ms: float) -> np.ndarray:
    """Each unit's rate over one range, on each trial.

    Parameters
    ----------
    selection : Selection
        The trials and units.
    start_ms, stop_ms : float
        The range, after the aligning event.

    Returns
    -------
    array [trial, unit]
        Hz; NaN where the unit was not recorded throughout the range.
    """
    stretch = selection.stretch(start_ms, stop_ms)
    observed = selection.observed & selection.session.was_observed(selection.rows, selection.units, *stretch)
    rates, some = np.full(observed.shape, np.nan), observed.any(axis=1)
    if some.any():
        window = Windows.single(start_ms, stop_ms)
        rates[some] = selection.keep_trials(some).counts(window)[..., 0] / window.length_s
    return np.where(observed, rates, np.nan)


def epoch_rates(selection: Selection, start_ms: float, stop_ms: float) -> Iterator[tuple[str, np.ndarray]]:
    """Each unit's rate between consecutive events, at each trial's own event times.

    Binned data cannot be cut at those times, so it is cut at the aligning event only.

    Parameters
    ----------
    selection : Selection
        The trials and units.
    start_ms, stop_ms : float
        The range, after the aligning event.

    Returns
    -------
    iterator of (str, array [trial, unit])
        Each epoch's name, and Hz; NaN where a trial lacks the epoch.
    """
    activity, session = selection.session.activity, selection.session
    typical = {time: event for event, time in reversed(selection.facts()["events_ms"].items())}
    events = [typical[time] for time in sorted(typical) if start_ms < time < stop_ms]
    if not isinstance(activity, SpikeTrains):
        if start_ms < 0 < stop_ms:
            yield f"before {selection.align}", range_rates(selection, start_ms, 0)
            yield f"after {selection.align}", range_rates(selection, 0, stop_ms)
        return
    if not events:
        return
    zero = session.event_seconds(selection.align)
    delays_ms = [1000 * (session.event_seconds(event) - zero)[selection.rows] for event in events]
    edges_ms = np.stack(np.broadcast_arrays(start_ms, *delays_ms, stop_ms)).clip(start_ms, stop_ms)
    ticks = selection.anchors + ms_to_ticks(np.nan_to_num(edges_ms))
    cumulative = np.stack([np.searchsorted(activity.train(unit), ticks) for unit in selection.units], axis=-1)
    seconds = np.diff(edges_ms, axis=0)[..., None] / 1000
    rates = np.diff(cumulative, axis=0) / np.where((seconds > 0) & selection.observed, seconds, np.nan)
    short = [event.removesuffix("_time").replace("_", " ") for event in events]
    names = [f"before {short[0]}", *(f"{a} to {b}" for a, b in pairwise(short)), f"after {short[-1]}"]
    yield from zip(names, rates, strict=True)
