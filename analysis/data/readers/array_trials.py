"""The trials of a plain MATLAB or NumPy file: their columns, their times and their ids."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted, listing
from ..description import Description, state
from ..table import Table, header_key
from .array_activity import Activity, in_unit
from .array_files import ArrayFiles
from .array_tables import condition_table, table_of
from .location import Location


def trials_table(
    files: ArrayFiles, location: Location, description: Description, activity: Activity
) -> Table:
    """The named variables, the conditions, and the columns of a trials table beside the file."""
    stated, rows = description.variables, activity.trial_count
    parts = [location.table("trials", description)]
    if activity.conditions:
        assert rows is not None
        parts.append(condition_table(files, stated.conditions, activity.conditions, rows))
    if stated.trials:
        parts.append(table_of(files, stated.trials, rows, "trial"))
    table = side_by_side(*parts)
    # A role or an event may name its variable in full, and need not be listed among the trials.
    roles = description.for_table("trials").meta["columns"]
    named = [
        name for role, name in roles.items() if role not in ("unit", "time", "area") and isinstance(name, str)
    ]
    for name in dict.fromkeys([*named, *description.reading.events]):
        if name and (table is None or name not in table) and files.has(name):
            column = table_of(files, [name], rows if table is None else len(table), "trial")
            if table is not None:
                table = replace(table, frame=table.frame.drop(columns=column.frame.columns, errors="ignore"))
            table = side_by_side(
                table, replace(column, frame=column.frame.iloc[:, :1].set_axis([name], axis=1))
            )
    if table is None and rows is None:
        raise InputError(
            f"{files.name}: no variable is named for the trials. Name those of their onsets and labels. "
            + state('trials = ["<name>", ...]', "variables")
        )
    return Table(pd.DataFrame(index=range(rows or 0)), files.name) if table is None else table


def side_by_side(*parts: Table | None) -> Table | None:
    """Side by side."""
    tables = [table for table in parts if table is not None]
    if len({len(table) for table in tables}) > 1:
        sizes = listing(f"{table.name} has {len(table):,}" for table in tables)
        raise InputError(f"The rows cannot be matched by their order: {sizes}. Give each the same rows.")
    if not tables:
        return None
    frame = pd.concat([table.frame.reset_index(drop=True) for table in tables], axis=1)
    return Table(frame, tables[0].name, tuple(note for table in tables for note in table.notes))


def with_times(files: ArrayFiles, trials: Table, description: Description, activity: Activity) -> Table:
    """With an onset, and with a stated unit for any times that came from variables."""
    named, reading = description.for_table("trials"), description.reading
    keys = {header_key(name): name for name in trials.frame.columns}
    stated = {
        header_key(name)
        for name in (*map(named.column, ("onset", "start_time", "stop_time")), *reading.events)
    }
    times = [name for key, name in keys.items() if key in stated or key.endswith(("_time", "_times"))]
    times = [name for name in times if name not in reading.ignore_columns]
    bare = [name for name in times if trials.frame[name].dtype.kind in "iuf"]
    if bare and trials.name == files.name and reading.trial_times is None:
        raise InputError(
            f"{files.name} does not say in what unit the times of {listing(bare)} are. "
            + state('trial_times = "s", "ms", "us" or "samples"')
        )
    frame, notes = trials.frame.copy(), trials.notes
    for name in times:
        if frame[name].dtype.kind == "m":
            frame[name] = in_unit(frame[name].to_numpy(), reading.per_second(reading.trial_times))
    is_cut = activity.trial_count is not None or description.variables.spike_trials
    if is_cut and named.column("onset") in ("onset", "") and "onset" not in keys:
        frame["onset"] = 0.0
        notes += ("No onset is named, so it is time 0 of each trial.",)
    return Table(frame, trials.name, notes)


def with_ids(
    table: Table, role: str, description: Description, numbers: Sequence[object] | np.ndarray
) -> Table:
    """With a column `role`: the table's own ids if they tell its rows apart, and else `numbers`."""
    if len(table) != len(numbers):
        raise table.error(
            f"it has {counted(len(table), 'row')}, and {description.variables.activity} has "
            f"{counted(len(numbers), role)}. Give one row for each, in the same order, and check the order "
            "of the axes. " + state("axes", "variables")
        )
    source = description.for_table(f"{role}s").column(role)
    own = next(
        (name for name in table.frame.columns if source and header_key(name) == header_key(source)), None
    )
    is_id = own is not None and table.frame[own].is_unique and not table.frame[own].hasnans
    frame = table.frame.drop(columns=own) if is_id else table.frame
    frame = frame.rename(columns=lambda name: f"{name}_as_saved" if header_key(name) == role else name)
    return replace(table, frame=frame.assign(**{role: table.frame[own] if is_id else numbers}))


def with_spiking_trials(trials: Table, description: Description, activity: Activity) -> Table:
    """Where spikes name their trials and the trials have no ids, the spikes' numbers must be their rows'."""
    assert activity.spikes is not None
    ids = description.for_table("trials").column("trial")
    if header_key(ids) in map(header_key, trials.frame.columns):
        return trials.with_roles(description.for_table("trials"), [], ["trial"])
    named = activity.spikes["trial"].dropna().unique()
    for start in (0, 1):
        if set(named) <= set(range(start, start + len(trials))) and {0, len(trials)} & set(named):
            return replace(trials, frame=trials.frame.assign(trial=start + np.arange(len(trials))))
    raise trials.error(
        f"{description.variables.spike_trials} does not count the {counted(len(trials), 'trial')} from 0 or "
        "from 1. Name the variable of their ids. " + state('trial = "<its name>"', "columns")
    )
