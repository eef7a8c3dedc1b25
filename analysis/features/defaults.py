"""Defaults taken from the data, so that every analysis opens on something worth seeing."""

import re

import numpy as np

from ..data.activity import BinnedCounts
from ..data.clock import TICKS_PER_MS
from ..data.session import Session
from ..data.table import header_key
from .filters import is_numeric
from .labels import is_continuous

_ROUND_MS = np.outer(10.0 ** np.arange(-1, 7), [1, 2, 5]).ravel()
_OFFSET = re.compile(r"(stim|stimulus|sound|tone|image|grating)?_?off(set)?(_time)?")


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
        The first label with classes, or else the first numeric one; the context comes last. If `numeric`,
        the one with the most stimulus values. None if no label suits.
    """
    trials = session.trials
    sizes = {label: len(session.coded(label)[0]) for label in session.labels}
    varied = [label for label, size in sizes.items() if size > 1]
    varied.sort(key=lambda label: label == session.role("context"))  # its few blocks allow no test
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


def offset_event(session: Session) -> str | None:
    """The event at which the stimulus ends: the role `offset_time`, or one named like `stim_off_time`."""
    if (named := session.role("offset_time")) in session.events:
        return named
    return next((event for event in session.events if _OFFSET.fullmatch(header_key(event))), None)


def earliest_ms(session: Session, align: str, event: str) -> float:
    """When the first trials reach an event that follows `align`; infinity if it does not as a rule.

    The very first trial counts, so that no class loses its short trials, unless it is an outlier.
    """
    delays_ms = np.round(1000 * (session.event_seconds(event) - session.event_seconds(align)), 6)
    delays_ms = delays_ms[np.isfinite(delays_ms)]
    if not len(delays_ms) or (delays_ms > 0).mean() < 0.9:
        return np.inf
    early_ms = np.quantile(delays_ms[delays_ms > 0], 0.02, method="lower")
    return float(delays_ms[delays_ms >= 0.75 * early_ms].min())


def default_range_ms(session: Session, align: str) -> tuple[float, float]:
    """A range around the event that nearly all trials recorded.

    It ends before the stimulus does, the trials do, and the next stimulus starts.

    Parameters
    ----------
    session : Session
        The recording.
    align : str
        The event at time zero.

    Returns
    -------
    start_ms, stop_ms : float
        Round numbers. For binned data, bin edges, from the first that was recorded.
    """
    first, last = recorded_range_ms(session, align)
    ends = [event for event in (offset_event(session), "stop_time") if event in session.events]
    end = min((earliest_ms(session, align, str(event)) for event in ends), default=np.inf)
    if isinstance(session.activity, BinnedCounts):
        edges_ms = first + (session.activity.edges - session.activity.edges[0]) / TICKS_PER_MS
        in_time = edges_ms[(edges_ms > max(first, 0)) & (edges_ms <= end + 1e-3)]
        return first, round(float(in_time[-1]), 6) if end < last and len(in_time) else last
    after = min(1000.0, 0.6 * trial_spacing_ms(session))
    before = after / (5 if align == "onset" else 2)
    start, stop = max(first, -before), min(last, after, end)
    if stop <= start:
        return first, last
    step_ms = _round_ms(min((stop - start) / 20, end / 5))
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
