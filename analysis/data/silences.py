"""Stretches in which a unit, or the whole population, is silent for far longer than its rate allows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .activity import SpikeTrains
from .clock import FOREVER, TICKS_PER_SECOND, Intervals
from .recording import Recording
from .totals import trial_totals

_FEWEST_MISSING_SPIKES = 50
_FEWEST_TRIALS = 10
_FALSE_ALARMS = 1e-6  # a session, were silent trials independent
_SORTED_RUN = 4  # trials in a row with one value, on average
_COUNTS_TIME = re.compile(r"block|run|part|epoch|session|file|trial|repe", re.IGNORECASE)


@dataclass(frozen=True)
class Silence:
    unit: int | None  # a row of the units; None for all of them
    start: int  # ticks
    stop: int
    expected_spikes: float


def find_silences(session: Recording) -> list[Silence]:
    """The population's silences, then those of single units outside them.

    There are none if the order of the trials is unknown: neighbouring rows are then not a stretch of time.
    """
    if session.activity is None or not session.ordered:
        return []
    totals = trial_totals(session)
    starts, stops, counts, observed = totals.starts, totals.stops, totals.counts, totals.observed
    conditions, found = _sorted_conditions(session)[totals.rows], list[Silence]()
    if counts.shape[1] > 1 and isinstance(session.activity, SpikeTrains) and session.origins is None:
        found = _population_gaps(session, session.activity, starts[0], stops[-1])
    elif counts.shape[1] > 1:
        seen = np.flatnonzero(observed.any(axis=1))
        runs = _silent_runs((counts * observed).sum(axis=1)[seen], conditions[seen], 1, pooled=True)
        found = [
            Silence(None, int(starts[seen[first]]), int(stops[seen[last]]), expected)
            for first, last, expected in runs
        ]
    observed[~as_intervals(found).gaps().covers(starts, starts + 1) & ~counts.any(axis=1)] = False
    for unit in np.flatnonzero(((counts == 0) & observed).sum(axis=0) >= _FEWEST_TRIALS):
        seen = np.flatnonzero(observed[:, unit])
        for first, last, expected in _silent_runs(counts[seen, unit], conditions[seen], counts.shape[1]):
            start, stop = starts[seen[first]], stops[seen[last]]
            if isinstance(session.activity, SpikeTrains) and session.origins is None:
                fired = np.r_[-FOREVER, session.activity.train(unit), FOREVER]
                after = np.searchsorted(fired, start)
                start, stop = fired[after - 1] + 1, fired[after]
            found.append(Silence(int(unit), int(start), int(stop), expected))
    return found


def lost_units(session: Recording) -> np.ndarray:
    """The units that were not there all through a session.

    Parameters
    ----------
    session : Session
        The recording.

    Returns
    -------
    bool array [unit]
        True for a unit that has a silence of its own, that never fires, or that was not observed on some
        trials on which others were.
    """
    if session.activity is None:
        return np.zeros(len(session.units), bool)
    totals = trial_totals(session)
    seen = totals.observed[totals.observed.any(axis=1)]
    lost = ~np.asarray(seen.all(axis=0) & totals.counts.any(axis=0))
    lost[[silence.unit for silence in find_silences(session) if silence.unit is not None]] = True
    return lost


def _sorted_conditions(session: Recording) -> np.ndarray:
    """int [row]: each trial's combination of the labels that rows are sorted by, or that come in blocks.

    Labels that only tell the time, such as a block's number or the context, are no conditions.
    """
    conditions, context = np.zeros(len(session.trials), np.int64), session.role("context")
    contexts = session.coded(context)[1] if context else conditions
    for label in session.labels:
        if label in session.derived or _COUNTS_TIME.match(label):
            continue
        codes = session.coded(label)[1] + 1
        runs = 1 + np.count_nonzero(np.diff(codes))
        # A label with one common value has long runs in any order.
        by_chance = len(codes) * (1 - ((np.bincount(codes) / len(codes)) ** 2).sum())
        if runs > min(len(codes) / _SORTED_RUN, by_chance / 2):
            continue
        if np.ptp(contexts) == 0 or pd.Series(contexts).groupby(codes).nunique().max() > 1:
            conditions = np.unique(conditions * (codes.max() + 1) + codes, return_inverse=True)[1]
    return conditions


def as_intervals(silences: list[Silence]) -> Intervals:
    return Intervals.merged(*np.array([(one.start, one.stop) for one in silences], np.int64).reshape(-1, 2).T)


def _silent_runs(
    counts: np.ndarray, conditions: np.ndarray, tests: int, pooled: bool = False
) -> Iterator[tuple[int, int, float]]:
    """First and last trial, and the spikes expected, of each run of silent trials too long for chance.

    Chance comes from how many trials are silent, not from a Poisson law, which bursts would break. The spikes
    expected are those of the same `conditions` outside the run, so sharp tuning is not taken for a silence.
    """
    silent = counts == 0
    if silent.all():
        return
    firsts, ends = np.flatnonzero(np.diff(np.r_[False, silent, False])).reshape(-1, 2).T
    lengths = ends - firsts
    # That a given stretch of that length is all silent, were the silent trials placed at random.
    all_silent = np.cumprod(
        (silent.sum() - np.arange(silent.sum())) / (len(counts) - np.arange(silent.sum()))
    )
    chance = all_silent[lengths - 1] * ((~silent).sum() + 1) * tests
    flagged = (chance < _FALSE_ALARMS) & (lengths >= _FEWEST_TRIALS)
    flagged |= pooled and np.quantile(counts[~silent], 0.05) >= _FEWEST_MISSING_SPIKES
    spikes, sizes = np.bincount(conditions, counts), np.bincount(conditions)
    for first, end in zip(firsts[flagged].tolist(), ends[flagged].tolist(), strict=True):
        within = np.bincount(conditions[first:end], minlength=len(sizes))
        expected = float(within @ (spikes / np.maximum(sizes - within, 1)))
        if expected >= _FEWEST_MISSING_SPIKES:
            yield first, end - 1, expected


def _population_gaps(session: Recording, trains: SpikeTrains, first: int, last: int) -> list[Silence]:
    """Gaps between any two spikes that hold a second or more of observed time between these ticks."""
    fired = np.concatenate([[-FOREVER + 1], trains.ticks, [FOREVER - 1]])
    fired.sort()
    during = np.diff(np.searchsorted(fired, [first, last]))[0]
    wide = np.flatnonzero(np.diff(fired) >= TICKS_PER_SECOND)
    starts, stops = fired[wide] + 1, fired[wide + 1]
    lengths = session.observed.ticks_between(starts.clip(first, last), stops.clip(first, last))
    whole = session.observed.ticks_between(np.array([first]), np.array([last]))[0]
    expected = lengths * (during / max(1, whole))
    flagged = np.flatnonzero((lengths >= TICKS_PER_SECOND) & (expected >= _FEWEST_MISSING_SPIKES))
    return [Silence(None, int(starts[gap]), int(stops[gap]), float(expected[gap])) for gap in flagged]
