"""Neurodata Without Borders, version 2."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import choose_from, counted, listing
from ..description import Description, state
from ..session import Session
from ..table import Table
from .files import open_hdf5, remembered, shown
from .folder import NO_TRIALS, with_onset, with_side_files
from .location import Location
from .nwb_lfp import read_lfp
from .nwb_tables import by_row, frame_of, values_of
from .nwb_units import open_ended, read_units


@remembered
def own_meta(path: Path) -> dict[str, str]:
    """The subject and date, quickly enough for a list of sessions."""
    with open_hdf5(path, "NWB") as file:
        places = {"subject": "general/subject/subject_id", "date": "session_start_time"}
        meta = {key: str(file[place].asstr()[()]) for key, place in places.items() if place in file}
    return {key: text[:10] if key == "date" else text for key, text in meta.items() if text}


@remembered
def linked_files(path: Path) -> list[Path]:
    """The other files that hold parts of this one, such as its LFP."""
    from h5py.h5l import TYPE_EXTERNAL

    linked = []
    with suppress(InputError), open_hdf5(path, "NWB") as file:  # damage is reported when it is read

        def note(name: bytes, link: Any) -> None:
            if link.type == TYPE_EXTERNAL:
                linked.append(path.parent / os.fsdecode(file.id.links.get_val(name)[0]))

        file.id.links.visit(note, info=True)
    return linked


def read(location: Location, description: Description) -> Session:
    from pynwb.ecephys import ElectricalSeries
    from pynwb.misc import Units

    path, reading = location.data, description.reading
    notes: list[str] = []
    with _opened(path, notes) as file:
        invalid_times = _invalid_times(file, path)
        series = _named(file, lambda one: isinstance(one, ElectricalSeries))
        lfp = read_lfp(path, series, reading.lfp, invalid_times, notes)
        spikes = units = observed = trials = None
        if sortings := _named(file, lambda one: isinstance(one, Units) and "spike_times" in one):
            sorting = _pick(sortings, reading.units, "units", path, notes)
            spikes, units, observed = read_units(file, sorting, description, path)
        elif lfp is None:
            raise InputError(
                f"{shown(path)} has no Units table with spike_times, and no LFP. Add the sorted spikes "
                f"to it. {' '.join(notes)}".strip()
            )
        invalid = _by_unit(invalid_times, units, list(file.electrode_groups), path)
        if not location.tables("trials"):
            tables = _trial_tables(file)
            if not reading.intervals and not _candidates(tables, "trials"):
                lacking = f"only one row in {listing(tables)}" if tables else "no interval table"
                raise InputError(f"{shown(path)} has {lacking}, and so {NO_TRIALS}")
            trials = _trials(_pick(tables, reading.intervals, "intervals", path, notes), description, path)
    return with_side_files(
        location,
        description,
        spikes,
        trials=trials,
        units=units,
        observed=observed,
        invalid=invalid,
        lfp=lfp,
        notes=notes,
    )


def interval_tables(path: Path) -> dict[str, pd.DataFrame]:
    """Every table that could be the trials."""
    with _opened(path, []) as file:
        return {name: frame_of(table, path, follow=True)[0] for name, table in _trial_tables(file).items()}


@contextmanager
def _opened(path: Path, notes: list[str]) -> Iterator[Any]:
    from pynwb import NWBHDF5IO

    with (
        open_hdf5(path, "NWB") as file,
        warnings.catch_warnings(action="ignore"),
        NWBHDF5IO(file=file, mode="r") as io,
    ):
        yield _sound_parts(io, notes)


def _sound_parts(io: Any, notes: list[str]) -> Any:
    """pynwb refuses a whole file for one damaged object, so such objects are taken out of what it reads."""
    from hdmf.build import ConstructError

    while True:
        try:
            return io.read()
        except ConstructError as error:
            damaged, reason = error.args
            place = damaged.path.removeprefix("root/")
            is_optional = place.startswith(
                ("acquisition/", "processing/", "stimulus/", "analysis/", "scratch/")
            )
            if not is_optional or damaged.parent.groups.pop(damaged.name, None) is None:
                raise
            notes.append(f"Left out {place}, which is damaged. {reason.splitlines()[0][:200].rstrip('.')}.")


def _named(file: Any, is_wanted: Callable[[Any], bool]) -> dict[str, Any]:
    """The file's objects, wherever they lie, each by as much of its path as tells it from the others."""
    found = [one for one in file.all_children() if is_wanted(one)]
    paths = [[one.name, *(up.name for up in one.get_ancestors() if up is not file)] for one in found]
    endings = [["/".join(reversed(path[: size + 1])) for size in range(len(path))] for path in paths]
    uses = Counter(ending for own in endings for ending in own)
    named: dict[str, Any] = {}
    for one, own in zip(found, endings, strict=True):
        name = next((ending for ending in own if uses[ending] == 1), own[-1])
        named[f"{name} ({len(named) + 1})" if name in named else name] = one
    return dict(sorted(named.items()))


def _trial_tables(file: Any) -> dict[str, Any]:
    from pynwb.epoch import TimeIntervals
    from pynwb.event import EventsTable

    return _named(
        file, lambda one: isinstance(one, TimeIntervals | EventsTable) and one is not file.invalid_times
    )


def _candidates(tables: Mapping[str, Any], usual: str) -> list[str]:
    """Those to choose among. A single interval is the recording's span, and no trial."""
    if usual in tables and len(tables[usual]):
        return [usual]
    return [name for name, table in tables.items() if len(table) > (1 if usual == "trials" else 0)]


def _pick(tables: Mapping[str, Any], chosen: str | None, setting: str, path: Path, notes: list[str]) -> Any:
    usual = "trials" if setting == "intervals" else "units"
    if chosen is not None:
        if chosen not in tables:
            raise InputError(f"{shown(path)} has no table '{chosen}'. {choose_from(chosen, tables)}")
        return tables[chosen]
    name, *rivals = _candidates(tables, usual) or tables
    if rivals:
        sizes = listing((f"{name} ({counted(len(table), 'row')})" for name, table in tables.items()), 40)
        raise InputError(
            f"{shown(path)} has several tables that could be the {usual}: {sizes}. Pick one. "
            + state(f'{setting} = "{name}"')
        )
    if name.lower() != usual or len(tables) > 1:
        others = f", and not {listing(other for other in tables if other != name)}" if len(tables) > 1 else ""
        notes.append(f"The {usual} are taken from the table {name}{others}.")
    return tables[name]


def _trials(table: Any, description: Description, path: Path) -> Table:
    frame, others = frame_of(table, path, follow=True)
    if "tags" in others and hasattr(table["tags"], "target"):
        frame["tags"] = [", ".join(own.astype(str)) for own in by_row(table["tags"], path)]
    dropped = [name for name in others if name not in ("tags", "timeseries")]
    notes = []
    if dropped:
        notes.append(f"Left out trial columns that hold several values a row: {listing(dropped)}.")
    frame = frame.drop(columns="id") if "trial" in frame else frame.rename(columns={"id": "trial"})
    trials = Table(frame, f"{shown(path)}, {table.name}", tuple(notes))
    trials = with_onset(trials, description, ["start_time", "timestamp"])
    if "start_time" not in frame and "onset" not in frame and "onset" in trials:
        return replace(trials, frame=trials.frame.drop(columns="timestamp"))  # it would pass for a label
    return trials


def _invalid_times(file: Any, path: Path) -> pd.DataFrame:
    """`start`, `stop`, and the `probes` that tags name, as in Allen's files; none stands for all."""
    table, groups = file.invalid_times, file.electrode_groups
    if table is None or not len(table):
        return pd.DataFrame(columns=["start", "stop", "probes"])
    spans = open_ended(*(values_of(table[end].data, path) for end in ("start_time", "stop_time")))
    probes = []
    for tags in by_row(table["tags"], path) if "tags" in table else [np.empty(0)] * len(spans):
        words = set(tags.astype(str))
        named = [name for name, group in groups.items() if words & {name, group.device.name}]
        probes.append(named if len(named) < len(groups) else [])
    return spans.assign(probes=probes)


def _by_unit(invalid: pd.DataFrame, units: Table | None, groups: list[str], path: Path) -> Table | None:
    """A row for each unit on the named probes, or on an unknown one; no unit stands for all."""
    placed = (pd.DataFrame() if units is None else units.frame).reindex(columns=["unit", "probe"])
    is_unplaced = ~placed["probe"].isin(groups)
    struck = [
        placed["unit"][placed["probe"].isin(probes) | is_unplaced].tolist() if probes else [None]
        for probes in invalid["probes"]
    ]
    if not any(struck):
        return None
    rows = invalid.assign(unit=struck)[list(map(bool, struck))].explode("unit")
    return Table(rows.drop(columns="probes"), f"{shown(path)}, invalid_times", time_unit="s")
