"""Defaults taken from the data, so that every analysis opens on something worth seeing."""

import numpy as np

from ..data.activity import BinnedCounts
from ..data.clock import TICKS_PER_MS
from ..data.session import Session
from .filters import is_numeric
from .labels import is_continuous

_ROUND_MS = np.outer(10.0 ** np.arange(-1, 7), [1, 2, 5]).ravel()


def default_label(session: Session, numeric: bool = False) -> str | None:
    """The label that an analysis opens with.

    Parameters
    ----------
    session : Session
        The recording.
    numeric : bool
        Whether the label must be a numeric stimulus value, as for a tuning curve.

    Returns
    -------
    str or None
        The first label with classes, or else the first numeric one. If `numeric`, the one with the most
        stimulus values. None if no label suits.
    """
    trials = session.trials
    sizes = {label: len(session.coded(label)[0]) for label in session.labels}
    varied = [label for label, size in sizes.items() if size > 1]
    if numeric:
        stimuli = [
            label for label in varied if is_numeric(trials[label]) and not is_continuous(trials[label])
        ]
        return max(stimuli, key=sizes.__getitem__, default=None)
    with_classes = (label for label in varied if sizes[label] <= min(50, len(trials) / 2))
    return next(with_classes, next((label for label in varied if is_numeric(trials[label])), None))


def recorded_range_ms(session: Session, align: str, share: float = 0.98) -> tuple[float, float]:
    """How far before and after an event the trials were recorded.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.
    share : float
        The share of the trials that must reach each end.

    Returns
    -------
    start_ms, stop_ms : float
        Either may be infinite.
    """
    rows = np.flatnonzero(np.isfinite(session.event_seconds(align)))
    anchors = session.anchors(align, rows)
    starts, stops = session.observed.around(anchors)
    if isinstance(session.activity, BinnedCounts):
        onsets, edges = session.activity.onsets[rows], session.activity.edges
        starts, stops = np.maximum(starts, onsets + edges[0]), np.minimum(stops, onsets + edges[-1])
    elif session.activity is None and (lfp := session.lfp) is not None and not lfp.is_continuous:
        starts = session.anchors("onset", rows) + lfp.start_s * 1000 * TICKS_PER_MS
        stops = starts + lfp.sample_count / lfp.rate_hz * 1000 * TICKS_PER_MS
    recorded = stops > starts
    if not recorded.any():
        return -np.inf, np.inf
    before, after = ((ends - anchors)[recorded] / TICKS_PER_MS for ends in (starts, stops))
    first, last = np.quantile(before, share, method="higher"), np.quantile(after, 1 - share, method="lower")
    return float(first), float(last)


def trial_spacing_ms(session: Session) -> float:
    """The usual time from one onset to the next, or infinity where trials share no clock."""
    onsets = session.event_seconds("onset")
    gaps = np.diff(np.unique(onsets[np.isfinite(onsets)]))
    return 1000 * float(np.median(gaps)) if len(gaps) and session.origins is None else np.inf


def default_range_ms(session: Session, align: str) -> tuple[float, float]:
    """A range around the event that nearly all trials recorded, ending before the next stimulus.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.

    Returns
    -------
    start_ms, stop_ms : float
        Round numbers. For binned data, the whole recorded range.
    """
    first, last = recorded_range_ms(session, align)
    if isinstance(session.activity, BinnedCounts):
        return first, last
    after = min(1000.0, 0.6 * trial_spacing_ms(session))
    before = after / (5 if align == "onset" else 2)
    start, stop = max(first, -before), min(last, after)
    if stop <= start:
        return first, last
    step_ms = _round_ms((stop - start) / 20)
    return float(np.ceil(start / step_ms) * step_ms) + 0.0, float(np.floor(stop / step_ms) * step_ms)


def _round_ms(about_ms: float) -> float:
    return float(_ROUND_MS[np.argmin(np.abs(np.log(_ROUND_MS / about_ms)))])


def resolution_ms(session: Session) -> float | None:
    """The bin width of binned data, which every duration must be a multiple of; None for spike times."""
    if not isinstance(session.activity, BinnedCounts):
        return None
    edges = session.activity.edges - session.activity.edges[0]
    widths = np.diff(edges)
    if np.ptp(widths) <= widths.min() // 1000:  # even up to rounding, as frames of 1/60 s are
        return float(edges[-1] // len(widths) / TICKS_PER_MS)
    # Uneven bins: take the shortest step whose multiples are all bin edges.
    steps = (step for step in edges[1:] if (edges % step == 0).sum() == edges[-1] // step + 1)
    return float(next(steps) / TICKS_PER_MS)


def round_duration_ms(session: Session, about_ms: float) -> float:
    """A round duration that this session's spikes can be counted in.

    Parameters
    ----------
    session : Session
        The recording.
    about_ms : float
        The duration wanted.

    Returns
    -------
    float
        The nearest of 1, 2 or 5 times a power of ten; for binned data, rounded to whole bins.
    """
    duration, step_ms = _round_ms(about_ms), resolution_ms(session)
    return duration if step_ms is None else max(1, int(duration / step_ms)) * step_ms
