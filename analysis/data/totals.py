"""Each unit's spikes in each whole trial, with no window chosen."""

from dataclasses import dataclass

import numpy as np

from .activity import BinnedCounts, SpikeTrains
from .clock import TICKS_PER_SECOND
from .recording import Recording


@dataclass(frozen=True, eq=False)
class TrialTotals:
    """A trial's stretch is its bins, its own clock, or else the time up to the next onset."""

    rows: np.ndarray  # the trials that have an onset
    starts: np.ndarray  # ticks
    stops: np.ndarray
    counts: np.ndarray  # [trial, unit]
    seconds: np.ndarray  # [trial, unit], for which the unit was observed

    @property
    def observed(self) -> np.ndarray:
        return self.seconds > 0


def trial_totals(session: Recording) -> TrialTotals:
    activity, units = session.activity, range(len(session.units))
    assert activity is not None
    rows = np.flatnonzero(np.isfinite(session.event_seconds("onset")))
    onsets = session.anchors("onset", rows)
    if isinstance(activity, BinnedCounts):
        starts, stops = onsets + activity.edges[0], onsets + activity.edges[-1]
        whole = activity.cumulative(rows, onsets, np.arange(len(units)), activity.edges[[0, -1]])
        counts = whole[..., 1].astype(np.int64)
    else:
        starts, stops = _stretches(session, activity, rows, onsets)
        counts = np.array(
            [np.diff(np.searchsorted(activity.train(u), [starts, stops]), axis=0)[0] for u in units]
        ).T
    ticks = np.repeat(session.observed.ticks_between(starts, stops)[:, None], len(units), axis=1)
    for unit, own in session.observed_by_unit.items():
        ticks[:, unit] = session.observed.without(own.gaps()).ticks_between(starts, stops)
    return TrialTotals(rows, starts, stops, counts, ticks / TICKS_PER_SECOND)


def _stretches(
    session: Recording, trains: SpikeTrains, rows: np.ndarray, onsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if session.origins is None:
        usual = int(np.median(np.diff(onsets))) if len(onsets) > 1 else TICKS_PER_SECOND
        return onsets, np.r_[onsets[1:], onsets[-1] + usual]
    # Trials without bounds reach no further than any trial's spikes do.
    origins = np.unique(session.origins)
    own_times = trains.ticks - origins[np.searchsorted(origins[:-1] + np.diff(origins) // 2, trains.ticks)]
    starts, stops = session.observed.around(onsets)
    if "start_time" not in session.trials:
        starts = np.maximum(starts, session.origins[rows] + own_times.min())
    if "stop_time" not in session.trials:
        stops = np.minimum(stops, session.origins[rows] + own_times.max() + 1)
    return starts, np.maximum(starts, stops)
