"""What one session holds, in tables and sentences."""

from typing import Any

import numpy as np
import pandas as pd

from ..text import counted, listing
from .activity import BinnedCounts, SpikeTrains
from .clock import TICKS_PER_MS, TICKS_PER_SECOND
from .session import Session
from .totals import TrialTotals


def session_row(session: Session) -> dict[str, Any]:
    activity, lfp = session.activity, session.lfp
    holds, spikes = [], 0
    if isinstance(activity, SpikeTrains):
        holds, spikes = ["spike times"], len(activity.ticks)
    elif isinstance(activity, BinnedCounts):
        first, last = activity.edges[[0, -1]] / TICKS_PER_MS
        holds = [f"counts in {counted(len(activity.edges) - 1, 'bin')}, {first:g} to {last:g} ms"]
        spikes = int(activity.counts.sum(dtype=np.int64))
    if lfp is not None:
        holds.append(f"LFP, {counted(lfp.channel_count, 'channel')} at {lfp.rate_hz:g} Hz")
    events = [session.event_seconds(event) for event in session.events]
    return {
        "units": len(session.units),
        "trials": len(session.trials),
        "spikes": spikes,
        "holds": "; ".join(holds),
        "clock": "continuous" if session.origins is None else "per trial",
        "first_event_s": round(float(np.nanmin(events)), 3),
        "last_event_s": round(float(np.nanmax(events)), 3),
    }


def units_table(session: Session, totals: TrialTotals) -> pd.DataFrame:
    """The units' own columns, and their rates over the trials on which they were observed."""
    seconds = totals.seconds.sum(axis=0)
    rates_hz = (totals.counts * totals.observed).sum(axis=0) / np.where(seconds > 0, seconds, np.nan)
    # On one clock a trial's stretch runs to the next onset, and its tail says nothing of the trial.
    by_onset = isinstance(session.activity, SpikeTrains) and session.origins is None
    observed = _observed_at_onset(session, totals) if by_onset else totals.observed
    return session.units.assign(rate_hz=rates_hz.round(3), trials_observed=observed.sum(axis=0))


def _observed_at_onset(session: Session, totals: TrialTotals) -> np.ndarray:
    """bool [trial, unit]"""
    onsets, units = session.anchors("onset", totals.rows), np.arange(len(session.units))
    if isinstance(session.activity, BinnedCounts):
        onsets = totals.starts.clip(onsets, totals.stops - 1)
    return session.was_observed(totals.rows, units, onsets, onsets + 1)


def silences_table(session: Session, totals: TrialTotals) -> pd.DataFrame:
    """Trials are numbered from 1 in recorded order."""
    rows = []
    for silence in session.silences:
        numbers = 1 + totals.rows[(totals.stops > silence.start) & (totals.starts < silence.stop)]
        ends = np.clip([[silence.start], [silence.stop]], totals.starts.min(), totals.stops.max())
        seconds = session.observed.ticks_between(*ends)[0] / TICKS_PER_SECOND
        unit = "all units" if silence.unit is None else str(session.unit_ids[silence.unit])
        length_s = round(seconds, 1) if session.origins is None else np.nan
        rows.append((unit, numbers.min(), numbers.max(), length_s, round(silence.expected_spikes)))
    return pd.DataFrame(rows, columns=["unit", "first_trial", "last_trial", "length_s", "spikes_expected"])


def session_notes(session: Session, totals: TrialTotals | None) -> list[str]:
    """Everything that reading left out or assumed, and what analyses will have to leave out."""
    notes = list(session.notes)
    if not session.ordered:
        notes.append(
            "The trials are not in recorded order, so folds are stratified and drift cannot be tested."
        )
    if totals is None:
        return notes
    seen = _observed_at_onset(session, totals)
    if unseen := int((~seen.any(axis=1)).sum()):
        notes.append(f"Analyses leave out {counted(unseen, 'trial')} in unobserved or invalid time.")
    if partly := session.unit_ids[~seen[seen.any(axis=1)].all(axis=0)].tolist():
        notes.append(f"Observed on only some trials, from which their rates come: {listing(partly)}.")
    return notes + _silence_notes(session)


def _silence_notes(session: Session) -> list[str]:
    rows = dict.fromkeys(silence.unit for silence in session.silences if silence.unit is not None)
    whose = ["the whole population"] if any(silence.unit is None for silence in session.silences) else []
    whose += [session.unit_ids[row] for row in rows]
    if not whose:
        return []
    return [
        f"Units silent for far longer than their rate allows: {listing(whose)}. That time counts as "
        "recorded; set drop_silences to leave it out."
    ]
