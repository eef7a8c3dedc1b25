"""Plain MATLAB and NumPy files, read as `[variables]` in session.toml says. Nothing in them is guessed."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted, listing
from ..building.counts import Counts, checked_counts
from ..clock import TICKS_PER_SECOND
from ..description import Description, Variables, state
from ..session import Session
from ..table import Table
from .array_activity import Activity, read_activity
from .array_bins import after_onset, bin_edges_s
from .array_files import ArrayFiles, tops_of
from .array_tables import table_of
from .array_trials import side_by_side, trials_table, with_ids, with_spiking_trials, with_times
from .folder import with_side_files
from .location import Location

_MOST_LISTED = 60
_WHAT_TO_STATE = """Say what they are on the dashboard's Add data page, or in a session.toml beside it:

  [variables]
  spikes = "<name>"              # spike times; or counts = "<name>", with bin_ms and start_ms
  axes = ["trial", "unit"]       # in the order shown, from trial, unit, condition, bin and spike
  trials = ["<name>", "<name>"]  # labels and events, with a value for each trial
  [columns]
  onset = "<name>"               # unless each trial's times count from its onset
  [reading]
  spike_times = "ms"             # or "s", "us" or "samples"; likewise trial_times"""


def holds_activity(path: Path, stated: Variables) -> bool:
    """A damaged file counts too, so that it is reported as a session."""
    try:
        return bool(stated.activity and tops_of(stated.activity, path))
    except InputError:
        return bool(stated.activity)


def files_of(location: Location, stated: Variables) -> ArrayFiles:
    """A folder of .npy files is opened at any of them, so the activity may lie in another."""
    paths = [location.data, *location.companions]
    holders = [path for path in paths if holds_activity(path, stated)]
    own = holders[0] if holders and location.data.suffix.lower() == ".npy" else location.data
    return ArrayFiles(own, [path for path in paths if path != own and path not in holders])


def read(location: Location, description: Description) -> Session:
    stated = description.variables
    files = files_of(location, stated)
    if not stated.activity:
        raise InputError(_contents(files))
    if stated.spikes and stated.counts:
        raise InputError(
            f"{files.name}: both spike times and counts are named. Keep one. "
            + state("spikes or counts", "variables")
        )
    variable = files.one(stated.activity)
    activity = read_activity(files, variable, description)
    trials = trials_table(files, location, description, activity)
    units = side_by_side(
        table_of(files, stated.units, activity.unit_count, "unit") if stated.units else None,
        location.table("units", description),
    )
    notes = _notes(files, stated, activity, trials)
    trials = with_times(files, trials, description, activity)
    if activity.trial_count is not None:
        trials = with_ids(trials, "trial", description, files.first_index + np.arange(activity.trial_count))
    elif stated.spike_trials:
        trials = with_spiking_trials(trials, description, activity)
    if activity.unit_count is not None:
        ids = variable.entry_names if stated.axes[:1] == ("unit",) else ()
        if units is None:
            units = Table(pd.DataFrame(index=range(activity.unit_count)), files.name)
        units = with_ids(
            units, "unit", description, ids or files.first_index + np.arange(activity.unit_count)
        )
    observed = location.table("observed", description)
    if activity.counts is None:
        given: Table | Counts = Table(_spikes(activity, trials, units, stated), files.name)
    else:
        given = Counts(activity.counts, bin_edges_s(files, activity.counts.shape[2], description), files.name)
        if activity.trial_count is None:
            assert units is not None
            given, span = _at_bin_centres(given, units, description)
            observed = span if observed is None else observed
            notes.append(
                "The bins run through the whole session, so each spike is placed at its bin's centre. Times "
                "are no finer than those bins."
            )
        else:
            given, moving_notes = after_onset(given, trials, _as_built(description, activity))
            notes += moving_notes
    return with_side_files(
        replace(location, sides=()),
        _as_built(description, activity),
        given,
        trials=trials,
        units=units,
        observed=observed,
        lfp_file=location.file("lfp.npz"),
        notes=notes,
    )


def _contents(files: ArrayFiles) -> str:
    paths = [files.own, *(path for path in files.others if path.suffix.lower() == ".npy")]
    variables = [one for path in paths for one in files.in_file(path)]
    width = max((len(one.name) for one in variables[:_MOST_LISTED]), default=0)
    lines = [f"  {one.name:{width}}  {one.summary}" for one in variables[:_MOST_LISTED]]
    if len(variables) > _MOST_LISTED:
        lines.append(f"  and {len(variables) - _MOST_LISTED:,} more")
    holder = files.name if len(paths) == 1 else files.own.parent.name
    return "\n\n".join(
        [f"{holder} holds {counted(len(variables), 'variable')}:", "\n".join(lines), _WHAT_TO_STATE]
    )


def _notes(files: ArrayFiles, stated: Variables, activity: Activity, trials: Table) -> list[str]:
    notes = [
        f"{name} is taken from {path.name}." for name, path in files.borrowed.items() if path.suffix != ".npy"
    ]
    # Only a table of trials shows that the missing axis is that of the units.
    if activity.lacks_unit_axis and activity.trial_count is not None and trials.frame.empty:
        raise InputError(
            f"{files.name}: {stated.activity} has one axis fewer than is stated. "
            + state("axes", "variables")
        )
    if activity.lacks_unit_axis or not ("unit" in stated.axes or stated.spike_units):
        notes.append(f"{stated.activity} has no axis of units, and is taken as one unit.")
    unused = [path for path in files.others if path not in files.borrowed.values() and path.name != "lfp.npz"]
    if unused:
        notes.append(
            f"Not read, having no variable {stated.activity}: {listing(path.name for path in unused)}."
        )
    return notes


def _spikes(activity: Activity, trials: Table, units: Table | None, stated: Variables) -> pd.DataFrame:
    """With ids in place of positions."""
    spikes = activity.spikes
    assert spikes is not None
    if units is not None and activity.unit_count is not None:
        spikes = spikes.assign(unit=pd.Categorical.from_codes(spikes["unit"], units.frame["unit"]))
    if stated.spike_trials:
        return spikes
    if activity.trial_count is None:
        return spikes.drop(columns="trial")
    return spikes.assign(trial=pd.Categorical.from_codes(spikes["trial"], trials.frame["trial"]))


def _at_bin_centres(binned: Counts, units: Table, description: Description) -> tuple[Table, Table]:
    """The spikes of counts[1, unit, bin], and the time that the bins cover."""
    counts, edges = checked_counts(binned, Table(pd.DataFrame(index=[0]), binned.name))
    edges_s = edges / TICKS_PER_SECOND
    if counts.dtype.kind == "f" and np.isnan(counts).any():
        raise InputError(
            f"{binned.name}: the counts hold NaN. Write 0 there, and add a table named observed."
        )
    unit, bins = np.nonzero(counts[0])
    repeats = counts[0, unit, bins].astype(np.int64)
    centres = (
        (edges_s[:-1] + edges_s[1:]) / 2 * description.reading.per_second(description.reading.spike_times)
    )
    ids = pd.Categorical.from_codes(unit.repeat(repeats), units.frame["unit"])
    spikes = pd.DataFrame({"unit": ids, "time": centres[bins].repeat(repeats)})
    span = pd.DataFrame({"start": edges_s[:1], "stop": edges_s[-1:]})
    return Table(spikes, binned.name), Table(span, binned.name, time_unit="s")


def _as_built(description: Description, activity: Activity) -> Description:
    """The ids are in place under their roles' names. Trials that are sorted by condition have no order."""
    columns = dict(description.meta.get("columns", {}))
    columns["spikes"] = {role: role for role in ("unit", "time", "trial")}
    if activity.trial_count is not None or description.variables.spike_trials:
        onset = description.for_table("trials").column("onset") or "onset"
        columns["trials"] = {**columns.get("trials", {}), "trial": "trial", "onset": onset}
    if activity.unit_count is not None:
        columns["units"] = {**columns.get("units", {}), "unit": "unit"}
    built = replace(description, meta={**description.meta, "columns": columns})
    return built.with_defaults(ordered=False) if activity.conditions else built
