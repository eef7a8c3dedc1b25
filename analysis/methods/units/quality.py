"""How well each unit was recorded: its rate, its presence and its refractory violations."""

import numpy as np

from ...data.activity import SpikeTrains
from ...data.clock import ms_to_ticks
from ...data.session import Session
from ...data.totals import trial_totals

_REFRACTORY_MS = 1.5
_STRETCH_TRIALS = 10


def unit_quality(session: Session, units: np.ndarray) -> dict[str, np.ndarray]:
    """Measures of the whole session, for units by their rows.

    Returns
    -------
    dict of arrays [unit]
        `rate_hz`; `presence`, the share of stretches of 10 trials in which the unit fires; and
        `refractory_violations`, the share of its intervals under 1.5 ms, which is NaN for binned counts.
    """
    totals = trial_totals(session)
    counts, seconds = (totals.counts * totals.observed)[:, units], totals.seconds[:, units].sum(axis=0)
    starts = np.arange(0, max(len(counts) - _STRETCH_TRIALS + 1, 1), _STRETCH_TRIALS)
    violations = np.full(len(units), np.nan)
    if isinstance(session.activity, SpikeTrains):
        refractory = ms_to_ticks([_REFRACTORY_MS])[0]
        for position, unit in enumerate(units):
            if len(intervals := np.diff(session.activity.train(unit))):
                violations[position] = (intervals < refractory).mean()
    return {
        "rate_hz": counts.sum(axis=0) / np.where(seconds > 0, seconds, np.nan),
        "presence": (np.add.reduceat(counts, starts, axis=0) > 0).mean(axis=0),
        "refractory_violations": violations,
    }
