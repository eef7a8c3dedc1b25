"""The session folder: tables of trials, spikes, units and observed time, and arrays of counts and LFP."""

from pathlib import Path

from spikelens.analysis.data.building.session import Counts, build_session
from spikelens.analysis.data.description import Description
from spikelens.analysis.data.lfp import Lfp
from spikelens.analysis.data.readers.files import read_npz, shown
from spikelens.analysis.data.readers.location import Listing, Location
from spikelens.analysis.data.readers.tables import TABLE_SUFFIXES
from spikelens.analysis.data.session import Session
from spikelens.analysis.data.table import Table
from spikelens.analysis.errors import InputError


def holds_activity(listing: Listing) -> bool:
    return bool(listing.tables("spikes") or listing.files.keys() & {"counts.npz", "lfp.npz"})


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
    lfp: Lfp | None = None,
    notes: tuple[str, ...] = (),
) -> Session:
    """A session of what a format's own files gave, completed or overridden by the session folder's files."""
    given = {"trials": trials, "units": units, "observed": observed}
    for stem, own in given.items():
        if (side := location.table(stem, description)) is not None:
            given[stem] = side
            notes += (f"{side.name} is used in place of {own.name}.",) if own is not None else ()
    if (trials := given["trials"]) is None:
        raise InputError(
            f"{location.name} has no trials. Add a table named trials ({', '.join(TABLE_SUFFIXES)}) to its "
            "folder, with a row for each trial, an onset column in seconds, and the labels."
        )
    if path := location.file("lfp.npz"):
        lfp = _read_lfp(path)
    return build_session(
        location.name,
        description,
        trials,
        activity,
        units=given["units"],
        observed=given["observed"],
        lfp=lfp,
        notes=notes,
    )


def _read_lfp(path: Path) -> Lfp:
    data, rate, start = read_npz(path, "data", "rate", "start")
    if rate.size != 1 or start.size != 1:
        raise InputError(f"{shown(path)}: rate and start must each be one number, in Hz and seconds.")
    return Lfp(data[:, None] if data.ndim == 1 else data, float(rate.item()), float(start.item()))
