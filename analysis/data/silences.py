"""Stretches in which a unit, or the whole population, is silent for far longer than its rate allows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .activity import SpikeTrains
from .clock import FOREVER, TICKS_PER_SECOND, Intervals
from .recording import Recording
from .totals import trial_totals

_FEWEST_MISSING_SPIKES = 50
_FEWEST_TRIALS = 10
_FALSE_ALARMS = 1e-6  # a session, were silent trials independent


@dataclass(frozen=True)
class Silence:
    unit: int | None  # a row of the units; None for all of them
    start: int  # ticks
    stop: int
    expected_spikes: float


def find_silences(session: Recording) -> list[Silence]:
    """The population's silences, then those of single units outside them."""
    if session.activity is None:
        return []
    totals = trial_totals(session)
    starts, stops, counts, observed = totals.starts, totals.stops, totals.counts, totals.observed
    found: list[Silence] = []
    if counts.shape[1] > 1 and isinstance(session.activity, SpikeTrains) and session.origins is None:
        found = _population_gaps(session, session.activity, starts[0], stops[-1])
    elif counts.shape[1] > 1:
        seen = np.flatnonzero(observed.any(axis=1))
        found = [
            Silence(None, int(starts[seen[first]]), int(stops[seen[last]]), expected)
            for first, last, expected in _silent_runs((counts * observed).sum(axis=1)[seen], 1, pooled=True)
        ]
    observed[~as_intervals(found).gaps().covers(starts, starts + 1) & ~counts.any(axis=1)] = False
    for unit in np.flatnonzero(((counts == 0) & observed).sum(axis=0) >= _FEWEST_TRIALS):
        seen = np.flatnonzero(observed[:, unit])
        for first, last, expected in _silent_runs(counts[seen, unit], counts.shape[1]):
            start, stop = starts[seen[first]], stops[seen[last]]
            if isinstance(session.activity, SpikeTrains) and session.origins is None:
                fired = np.r_[-FOREVER, session.activity.train(unit), FOREVER]
                after = np.searchsorted(fired, start)
                start, stop = fired[after - 1] + 1, fired[after]
            found.append(Silence(int(unit), int(start), int(stop), expected))
    return found


def as_intervals(silences: list[Silence]) -> Intervals:
    return Intervals.merged(*np.array([(one.start, one.stop) for one in silences], np.int64).reshape(-1, 2).T)


def _silent_runs(counts: np.ndarray, tests: int, pooled: bool = False) -> Iterator[tuple[int, int, float]]:
    """First and last trial, and the spikes expected, of each run of silent trials too long for chance.

    Chance comes from how many trials are silent, not from a Poisson law, which bursts would break.
    """
    silent = counts == 0
    if silent.all():
        return
    firsts, ends = np.flatnonzero(np.diff(np.r_[False, silent, False])).reshape(-1, 2).T
    lengths = ends - firsts
    others = len(counts) - lengths
    expected = counts.sum() / others * lengths
    # That a given stretch of that length is all silent, were the silent trials placed at random.
    all_silent = np.cumprod(
        (silent.sum() - np.arange(silent.sum())) / (len(counts) - np.arange(silent.sum()))
    )
    chance = all_silent[lengths - 1] * ((~silent).sum() + 1) * tests
    flagged = (chance < _FALSE_ALARMS) & (lengths >= _FEWEST_TRIALS) & (expected >= _FEWEST_MISSING_SPIKES)
    flagged |= pooled and np.quantile(counts[~silent], 0.05) >= _FEWEST_MISSING_SPIKES
    yield from zip(firsts[flagged], ends[flagged] - 1, expected[flagged].tolist(), strict=True)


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
