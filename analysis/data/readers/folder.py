"""The session folder: tables of trials, spikes, units and observed time, and arrays of counts and LFP."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...errors import InputError
from ..building.counts import Counts
from ..building.session import build_session
from ..description import Description
from ..lfp import Lfp
from ..session import Session
from ..table import Table, header_key
from .files import left_out_if_bad, read_npz, shown
from .location import Location

NO_TRIALS = (
    "has no trials. Put trials.csv (or .tsv, .parquet, .xlsx) in its folder, with a row for each trial, "
    "its onset in seconds, and its labels."
)


def read(location: Location, description: Description) -> Session:
    activity: Table | Counts | None = location.table("spikes", description)
    if path := location.file("counts.npz"):
        if activity is not None:
            raise InputError(f"{activity.name} and counts.npz both give the activity. Keep only one.")
        counts, edges_s = read_npz(path, "counts", "edges")
        activity = Counts(counts, edges_s, shown(path))
    return with_side_files(location, description, activity)


def with_side_files(
    location: Location,
    description: Description,
    activity: Table | Counts | None,
    *,
    trials: Table | None = None,
    units: Table | None = None,
    observed: Table | None = None,
    invalid: Table | None = None,
    lfp: Lfp | None = None,
    lfp_file: Path | None = None,
    notes: Sequence[str] = (),
) -> Session:
    """A session of what a format's own files gave, completed or replaced by a session folder's files.

    Spikes open without an LFP that cannot be used, and noise stays out though a table replaces its labels.
    """
    notes = list(notes)

    def preferring_side(stem: str, own: Table | None) -> Table | None:
        side = location.table(stem, description)
        if side is not None and own is not None:
            notes.append(f"{side.name} is used in place of {own.name}.")
        return own if side is None else side

    if (trials := preferring_side("trials", trials)) is None:
        raise InputError(f"{location.name} {NO_TRIALS}")
    build = partial(
        build_session,
        location.name,
        description,
        trials,
        activity,
        units=preferring_side("units", units),
        replaced_units=units if location.tables("units") else None,
        observed=preferring_side("observed", observed),
        invalid=invalid,
    )
    path = lfp_file or location.file("lfp.npz")
    if activity is None:
        return build(lfp=_read_lfp(path) if path else lfp, notes=notes)
    if path or lfp:
        with left_out_if_bad("the LFP", notes):  # a fault that lies elsewhere is raised again below
            return build(lfp=_read_lfp(path) if path else lfp, notes=notes)
    return build(notes=notes)


def with_onset(trials: Table, description: Description, usual: Sequence[str]) -> Table:
    """With the first of a format's `usual` columns as the onset, unless the table or the user names one."""
    named = description.for_table("trials").column("onset") != "onset" or "onset" in map(
        header_key, trials.frame.columns
    )
    column = next((name for name in usual if name in trials), None)
    if named or column is None:
        return trials
    notes = (*trials.notes, f"The onset is the trials' {column}.")
    return Table(trials.frame.assign(onset=trials.frame[column]), trials.name, notes)


def _read_lfp(path: Path) -> Lfp:
    data, rate, start = read_npz(path, "data", "rate", "start")
    if rate.size != 1 or start.size != 1:
        raise InputError(f"{shown(path)}: rate and start must each be one number, in Hz and seconds.")
    return Lfp(data[:, None] if data.ndim == 1 else data, float(rate.item()), float(start.item()))
