"""Recordings on one clock whose spikes were saved only during the trials."""

import numpy as np
import pandas as pd

from ..activity import SpikeTrains
from ..clock import TICKS_PER_MS, Intervals, seconds_to_ticks

_SLACK = TICKS_PER_MS  # for bounds and spikes that were rounded apart
_TELLING_SPIKES = 20  # so many are not missing by chance
_UNLISTED_SHARE = 0.25  # of the gaps, which may hold the spikes of trials that the table leaves out


def saved_stretches(trains: SpikeTrains, trials: pd.DataFrame) -> Intervals | None:
    """The trials' stretches, with any margin, if the time between them lacks the spikes that it should hold.

    None for a recording that runs on between trials, or whose trials have no bounds.
    """
    if "start_time" not in trials or "stop_time" not in trials:
        return None
    starts, stops = seconds_to_ticks(trials[["start_time", "stop_time"]].dropna().to_numpy().T)
    inside = Intervals.merged(starts - _SLACK, stops + _SLACK)
    if len(inside.starts) < 2:
        return None
    if _fires_between(trains, inside) or (margins := _margins(np.sort(trains.ticks), inside)) is None:
        return None
    return Intervals.merged(inside.starts - margins[0], inside.stops + margins[1])


def _fires_between(trains: SpikeTrains, inside: Intervals) -> bool:
    """Whether the busiest unit fires in the middle of most gaps, which spares sorting all the spikes."""
    firsts, ends = inside.stops[:-1], inside.starts[1:]
    busiest, reach = trains.train(np.diff(trains.offsets).argmax()), (ends - firsts) * 2 // 5
    return bool((_counts(busiest, firsts + reach, ends - reach) > 0).mean() > 0.75)


def _margins(fired: np.ndarray, inside: Intervals) -> tuple[int, int] | None:
    """How long before and after each trial spikes were saved; None if they were saved throughout."""
    firsts, ends = inside.stops[:-1], inside.starts[1:]
    rate = _counts(fired, inside.starts, inside.stops).sum() / (inside.stops - inside.starts).sum()
    between, expected = _counts(fired, firsts, ends), rate * (ends - firsts)
    held = between > 0
    # A unit that seldom fires between trials leaves single spikes there; an unlisted trial leaves many.
    if held.mean() <= _UNLISTED_SHARE and (not held.any() or np.median(between[held]) >= 5):
        return (0, 0) if expected[~held].sum() >= _TELLING_SPIKES and _is_rare(held, expected) else None
    spikes = fired[(fired >= firsts[0]) & (fired < ends[-1])]
    gap = np.searchsorted(firsts, spikes, side="right") - 1
    after, before = spikes - firsts[gap], ends[gap] - spikes
    margins = [
        int(own[(before > 0) & (own <= other)].max(initial=0))
        for own, other in ((before, after), (after, before))
    ]
    empty = (ends - firsts - sum(margins)).clip(0)
    fires_in_margins = between.sum() >= max(_TELLING_SPIKES, rate * sum(margins) * len(ends) / 4)
    if not fires_in_margins or np.median(empty) == 0:
        return None
    margin_rate = between.sum() / (ends - firsts - empty).sum()
    if margin_rate * np.median(empty) * len(ends) < 5 * _TELLING_SPIKES:
        return None
    # The outermost spike falls a little short of the true margin.
    short = int(10 / (margin_rate * len(ends)))
    return margins[0] + short * (margins[0] > 0), margins[1] + short * (margins[1] > 0)


def _is_rare(held: np.ndarray, expected: np.ndarray) -> bool:
    """Whether far fewer gaps hold spikes than the rate would fill, as is not so where most gaps are brief."""
    return bool(held.sum() <= _UNLISTED_SHARE * -np.expm1(-expected).sum())


def _counts(fired: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    return np.searchsorted(fired, stops) - np.searchsorted(fired, starts)
