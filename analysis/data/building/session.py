"""Putting a Session together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted, listing
from ..activity import BinnedCounts, SpikeTrains
from ..clock import FOREVER, TICKS_PER_SECOND, Intervals, seconds_to_ticks
from ..derived import with_stated_labels
from ..description import Description
from ..lfp import Lfp
from ..session import Session
from ..table import Table, header_key
from . import ids
from .clocks import beyond_the_spikes, check_own_clocks, check_restarts, check_scale, misnamed_events
from .counts import Counts, checked_counts
from .noise import Noise
from .spikes import by_unit, on_own_clocks
from .trials import checked_trials, onsets_share_a_clock, order_on_one_clock, own_clocks
from .units import checked_observed, checked_units, without_invalid
from .unsaved import saved_stretches


def build_session(
    name: str,
    description: Description,
    trials: Table,
    activity: Table | Counts | None = None,
    *,
    units: Table | None = None,
    replaced_units: Table | None = None,
    observed: Table | None = None,
    invalid: Table | None = None,
    lfp: Lfp | None = None,
    notes: Sequence[str] = (),
) -> Session:
    """`activity` is a table of spikes, or counts. Arrays cut into trials follow the rows of `trials`.

    Units are left out that are labelled noise in `units`, or in a format's own `replaced_units`.
    """
    noise = Noise.among([replaced_units, units], description)
    activity, units = noise.removed_from_activity(activity, units)
    observed, invalid = (noise.removed_from(table, "observed") for table in (observed, invalid))
    trials = checked_trials(trials, description)
    if lfp is not None:
        _check_lfp(name, lfp, trials)
    session = Session(
        name, trials.frame, pd.DataFrame({"unit": np.empty(0, np.int64)}), lfp=lfp, meta=description.meta
    )
    session = _noted(session, *notes, *noise.notes, *trials.notes)
    if isinstance(activity, Table):
        session = _with_spikes(session, description, trials, activity, units)
    elif activity is not None:
        session = _with_counts(session, description, trials, activity, units)
    elif lfp is None:
        raise InputError(
            f"{name} has trials but no activity. Add spikes (unit, time), counts.npz or lfp.npz."
        )
    elif not lfp.is_continuous:
        session = _cut_into_trials(session, trials, abs(lfp.start_s) + lfp.sample_count / lfp.rate_hz)
    if session.origins is None:
        if isinstance(trains := session.activity, SpikeTrains) and observed is None:
            if (saved := saved_stretches(trains, trials.frame)) is not None:
                note = "Spikes were saved only around the trials, so the time between them is not recorded."
                session = _noted(replace(session, observed=saved), note)
            if invalid is None:
                session = _noted(session, *beyond_the_spikes(trains, trials.frame["onset"]))
        session = _with_observed(_in_recorded_order(session, trials), description, observed, invalid)
    elif observed is not None:
        raise observed.error(
            "each trial has its own clock here, so this table has none to refer to. Delete it, and give the "
            "trials start_time and stop_time."
        )
    elif lfp is not None and lfp.is_continuous:
        raise InputError(
            f"{name}: each trial has its own clock, but the LFP is continuous. Cut it into "
            "[trial, channel, sample]."
        )
    return with_stated_labels(session)


def _noted(session: Session, *notes: str) -> Session:
    return replace(session, notes=(*session.notes, *notes))


def _check_lfp(name: str, lfp: Lfp, trials: Table) -> None:
    shape = tuple(lfp.data.shape)
    if len(shape) not in (2, 3) or 0 in shape:
        raise InputError(
            f"{name}: the LFP has shape {shape}. Give it as [sample, channel] or [trial, channel, sample]."
        )
    if not 0 < lfp.rate_hz < np.inf or not np.isfinite(lfp.start_s):
        raise InputError(
            f"{name}: the LFP's rate must be a positive number of Hz, and its start a time in s."
        )
    if len(shape) == 3 and shape[0] != len(trials):
        raise InputError(
            f"{name}: the LFP has {counted(shape[0], 'trial')} and {trials.name} has {len(trials):,}. "
            "Give it as [trial, channel, sample], with one trial for each row."
        )
    if len(shape) == 2 and shape[1] > shape[0]:
        raise InputError(f"{name}: the LFP has shape {shape}. Transpose it to [sample, channel].")


def _in_recorded_order(session: Session, trials: Table) -> Session:
    order, notes = order_on_one_clock(trials)
    if (np.diff(order) < 0).any():
        session = replace(session, trials=session.trials.iloc[order].reset_index(drop=True))
        if isinstance(binned := session.activity, BinnedCounts):
            binned = replace(binned, counts=binned.counts[order], onsets=binned.onsets[order])
            session = replace(session, activity=binned)
        if session.lfp is not None and not session.lfp.is_continuous:
            session = replace(session, lfp=replace(session.lfp, data=session.lfp.data[order]))
    misnamed, event_notes = misnamed_events(trials.frame)
    return _noted(replace(session, misnamed_events=misnamed), *notes, *event_notes)


def _with_observed(
    session: Session, description: Description, observed: Table | None, invalid: Table | None
) -> Session:
    if observed is not None:
        shared, of_units, notes = checked_observed(observed, description, session.units["unit"].tolist())
        gaps = {unit: own.gaps() for unit, own in of_units.items()}
        session = _noted(replace(session, observed=shared).without(gaps), *notes)
    return session if invalid is None else without_invalid(session, invalid)


def _cut_into_trials(session: Session, trials: Table, span_s: float) -> Session:
    if onsets_share_a_clock(trials, span_s):
        return session
    origins, observed = own_clocks(trials, np.arange(len(trials)), span_s)
    return replace(session, origins=origins, observed=observed)


def _with_spikes(
    session: Session, description: Description, trials: Table, given: Table, listed: Table | None
) -> Session:
    spikes = given.with_roles(description.for_table("spikes"), ["unit", "time"], ["trial"])
    reading = description.reading
    times, per_second = spikes.numbers("time"), reading.per_second(reading.spike_times)
    codes, spiking = ids.encode(spikes.frame["unit"])
    units, unit_rows = checked_units(listed, description, spiking)
    session = _noted(replace(session, units=units.frame), *spikes.notes, *units.notes)
    usable = np.isfinite(times) & (codes >= 0)
    if not usable.any():
        raise spikes.error("there is no spike with a unit and a time. Add a row for each spike.")
    if unusable := len(usable) - int(np.count_nonzero(usable)):
        session = _noted(
            session, f"Left out {counted(unusable, 'row')} of {spikes.name} with no unit or time."
        )
        times, codes, spikes = times[usable], codes[usable], replace(spikes, frame=spikes.frame[usable])
    check_scale(spikes, times, per_second, codes, trials, bool(reading.spike_times and reading.trial_times))
    if "trial" in spikes:
        session = _with_trial_clocks(session, trials, spikes, times / per_second, unit_rows[codes])
    else:
        trains, falls = by_unit(times, TICKS_PER_SECOND / per_second, codes, unit_rows, len(units))
        check_restarts(spikes, trains, falls, units.frame["unit"].tolist(), trials.frame["onset"])
        for unit in np.flatnonzero(falls):
            trains.train(unit).sort()
        session = replace(session, activity=trains)
    assert isinstance(session.activity, SpikeTrains)
    if silent := units.frame["unit"][np.diff(session.activity.offsets) == 0].tolist():
        session = _noted(session, f"Kept {counted(len(silent), 'unit')} with no spikes: {listing(silent)}.")
    return session


def _with_trial_clocks(
    session: Session, trials: Table, spikes: Table, seconds: np.ndarray, units: np.ndarray
) -> Session:
    if "trial" not in trials:
        raise trials.error(f"there is no column 'trial', which {spikes.name} refers to. Add the trials' ids.")
    codes, named = ids.encode(spikes.frame["trial"])
    rows, spiking = ids.matched(ids.row_ids(trials, "trial"), named)
    if "group" not in trials:
        mend = "Give each row its own id; or, if they are stimuli of one trial, add a group column."
        ids.check_distinct(trials, "trial", rows, mend)
    lanes, known = pd.factorize(pd.Index(rows))
    spike_lanes = np.r_[known.get_indexer(spiking), -1]
    notes = []
    if unknown := [trial for trial, lane in zip(spiking, spike_lanes, strict=False) if lane < 0]:
        shifted = known.dtype.kind == "i" and min(spiking) - known.min() == max(spiking) - known.max() != 0
        if shifted or len(unknown) == len(spiking):
            raise spikes.error(
                f"it names the trials {listing(unknown)}, which {trials.name} lacks; that has "
                f"{listing(known)}. Use the same ids in both, counted from the same number."
            )
        notes.append(f"Left out the spikes of trials that {trials.name} lacks: {listing(unknown)}.")
    if blank := int((codes < 0).sum()):
        notes.append(f"Left out {counted(blank, 'spike')} with no trial.")
    if empty := known.difference(spiking, sort=False).tolist():
        notes.append(f"No unit has a spike in {counted(len(empty), 'trial')}, kept: {listing(empty)}.")
    if "start_time" not in trials or "stop_time" not in trials:
        notes.append(
            f"Trials lack start_time or stop_time, so time beyond their spikes ({seconds.min():g} to "
            f"{seconds.max():g} s on each trial's clock) is taken as observed and silent."
        )
    if known.dtype.kind == "i" and not known.is_monotonic_increasing:
        notes.append("Trial ids do not rise from row to row; the rows' order is taken as the recorded order.")
    origins, observed = own_clocks(trials, lanes, float(np.abs(seconds).max()))
    first_rows = np.unique(lanes, return_index=True)[1]
    lane_origins, lane = origins[first_rows], spike_lanes[codes]
    check_own_clocks(spikes, seconds, lane, trials.frame["onset"][first_rows].reset_index(drop=True))
    kept = lane >= 0
    trains = on_own_clocks(
        (seconds_to_ticks(seconds) + lane_origins[lane])[kept], units[kept], len(session.units)
    )
    return _noted(replace(session, activity=trains, origins=origins, observed=observed), *notes)


def _with_counts(
    session: Session, description: Description, trials: Table, given: Counts, listed: Table | None
) -> Session:
    counts, edges = checked_counts(given, trials)
    numbered = [str(unit) for unit in range(counts.shape[1])] if listed is None else []
    id_column = header_key(description.for_table("units").column("unit"))
    if listed is not None and not {id_column, "unit"} & set(map(header_key, listed.frame.columns)):
        listed = replace(listed, frame=listed.frame.assign(unit=np.arange(len(listed))))
    units, _ = checked_units(listed, description, numbered)
    if len(units) != counts.shape[1]:
        raise units.error(
            f"it has {counted(len(units), 'row')}, and {given.name} has {counted(counts.shape[1], 'unit')}. "
            "Give one row for each, in the same order."
        )
    session = _noted(replace(session, units=units.frame), *units.notes)
    session = _cut_into_trials(session, trials, np.abs(edges).max() / TICKS_PER_SECOND)
    timed = np.flatnonzero(session.trials["onset"].notna())
    onsets = np.full(len(trials), -FOREVER // 2)  # out of every window's reach
    onsets[timed] = session.anchors("onset", timed)
    if counts.dtype.kind == "f" and (missing := np.isnan(counts)).any():
        gaps = {}
        for unit in np.flatnonzero(missing.any(axis=(0, 2))):
            rows, bins = np.nonzero(missing[:, unit])
            gaps[int(unit)] = Intervals.merged(onsets[rows] + edges[bins], onsets[rows] + edges[bins + 1])
        session, counts = session.without(gaps), np.nan_to_num(counts)
    counts = np.ascontiguousarray(counts, np.uint8 if counts.max() < 256 else np.int32)
    return replace(session, activity=BinnedCounts(counts, edges, onsets))
