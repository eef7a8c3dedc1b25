"""A range that ends on each trial at an event, such as the stimulus's offset."""

from dataclasses import dataclass

import numpy as np

from ..data.activity import BinnedCounts, SpikeTrains
from ..data.clock import FOREVER, TICKS_PER_MS
from ..data.session import Session
from ..errors import InputError

NEVER = -FOREVER // 2  # the delay of an event that a trial lacks
_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Ending:
    """A window that is stated to stop at `stated` stops at each trial's own delay. Both are in ticks."""

    event: str
    stated: int
    delays: np.ndarray  # [row of the session's trials], after the aligning event
    is_matched: bool = False  # whether delays were shortened, to be alike in every class


def event_delays(session: Session, align: str, event: str) -> np.ndarray:
    """int [row]: the ticks from `align` to `event`. Binned counts end at their last edge before it."""
    timed = np.isfinite(session.event_seconds(align) + session.event_seconds(event, "stop_event"))
    rows, delays = np.flatnonzero(timed), np.full(len(timed), NEVER)
    stops = session.anchors(event, rows)
    if isinstance(binned := session.activity, BinnedCounts):
        onsets, edges = binned.onsets[rows], binned.edges
        slack = np.diff(edges).min() // 1000
        before = (np.searchsorted(edges, stops - onsets + slack, side="right") - 1).clip(0)
        stops = np.where(stops - onsets > edges[-1] + slack, stops, onsets + edges[before])
    delays[rows] = stops - session.anchors(align, rows)
    return delays


def usual_delay_ms(session: Session, align: str, event: str, start_ms: float) -> float:
    """The median time of the event in whole ms, over the trials in which it comes after `start_ms`."""
    delays_ms = event_delays(session, align, event) / TICKS_PER_MS
    if not (delays_ms > start_ms).any():
        raise InputError(
            f"stop_event: {event} never comes later than {start_ms:g} ms after {align}. "
            "Choose a later event, or an earlier start_ms."
        )
    return float(np.ceil(np.median(delays_ms[delays_ms > start_ms]) - 1e-6))


def counts_until(
    session: Session, rows: np.ndarray, units: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """[trial, unit]: the spikes in each trial's own stretch of ticks."""
    activity, counts = session.activity, np.zeros((len(rows), len(units)))
    assert activity is not None
    if isinstance(activity, SpikeTrains):
        for column, unit in enumerate(units):
            counts[:, column] = np.diff(np.searchsorted(activity.train(unit), [starts, stops]), axis=0)[0]
        return counts
    for length in np.unique(stops - starts):
        alike = stops - starts == length
        counts[alike] = activity.bins(rows[alike], starts[alike], units, np.array([0, length]))[..., 0]
    return counts


def differs_by_class(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the classes differ in the values' level or in their spread (Kruskal–Wallis tests)."""
    from scipy.stats import kruskal

    classes = np.unique(codes)
    return len(classes) > 1 and any(
        np.ptp(each) > 0 and kruskal(*(each[codes == code] for code in classes)).pvalue <= _ALPHA
        for each in (values, np.abs(values - np.median(values)))
    )


def matched_delays(delays: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Shorten delays until every class has the same distribution of them.

    A trial at some quantile of its class gets the shortest delay that any class has at that quantile.
    """
    # Ties are ranked at random, or the windows of a class with one delay would follow the time of day.
    order = np.lexsort((np.random.default_rng(0).random(len(delays)), delays))
    by_class = [order[codes[order] == code] for code in np.unique(codes)]
    quantiles = np.empty(len(delays))
    for trials in by_class:
        quantiles[trials] = (np.arange(len(trials)) + 0.5) / len(trials)
    return np.asarray(np.min([delays[own][(quantiles * len(own)).astype(int)] for own in by_class], axis=0))
