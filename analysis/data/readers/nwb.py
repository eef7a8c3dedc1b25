"""Neurodata Without Borders, version 2."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import choose_from, counted, listing
from ..building.ids import encode
from ..description import Description, state
from ..session import Session
from ..table import Table
from .files import check_unpacked, open_hdf5, remembered, shown
from .folder import NO_TRIALS, with_onset, with_side_files
from .location import Location
from .nwb_lfp import read_lfp


@remembered
def own_meta(path: Path) -> dict[str, str]:
    """The subject and date, quickly enough for a list of sessions."""
    with open_hdf5(path, "NWB") as file:
        places = {"subject": "general/subject/subject_id", "date": "session_start_time"}
        meta = {key: str(file[place].asstr()[()]) for key, place in places.items() if place in file}
    return {key: text[:10] if key == "date" else text for key, text in meta.items() if text}


def read(location: Location, description: Description) -> Session:
    path, reading = location.data, description.reading
    with _opened(path) as file:
        lfp, notes = read_lfp(path, _of_type(file, "ElectricalSeries"), reading.lfp)
        spikes = units = observed = trials = invalid = None
        sorted_units = {name: one for name, one in _of_type(file, "Units").items() if "spike_times" in one}
        if sorted_units:
            spikes, units, observed = _units(
                _pick(sorted_units, reading.units, "units", path, notes), description, path
            )
        elif lfp is None:
            raise InputError(
                f"{shown(path)} has no Units table with spike_times, and no LFP. Add the sorted spikes to it."
            )
        intervals = _of_type(file, "TimeIntervals")
        if bad := intervals.pop("invalid_times", None):
            spans = _frame(bad, path)[0][["start_time", "stop_time"]].set_axis(["start", "stop"], axis=1)
            invalid = Table(spans, f"{shown(path)}, invalid_times", time_unit="s")
        if not location.tables("trials"):
            if not reading.intervals and all(
                len(one) < 2 and name != "trials" for name, one in intervals.items()
            ):
                lacking = f"only one row in {listing(intervals)}" if intervals else "no interval table"
                raise InputError(f"{shown(path)} has {lacking}, and so {NO_TRIALS}")
            trials = _trials(_pick(intervals, reading.intervals, "intervals", path, notes), description, path)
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
    with _opened(path) as file:
        tables = _of_type(file, "TimeIntervals")
        return {name: _frame(table, path)[0] for name, table in tables.items() if name != "invalid_times"}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from pynwb import NWBHDF5IO

    with (
        open_hdf5(path, "NWB") as file,
        warnings.catch_warnings(action="ignore"),
        NWBHDF5IO(file=file, mode="r") as io,
    ):
        yield io.read()


def _of_type(file: Any, type_name: str) -> dict[str, Any]:
    """The file's objects of a type or its subtypes, wherever they lie, by names that tell them apart."""
    found = [one for one in file.all_children() if any(base.__name__ == type_name for base in type(one).__mro__)]
    names = [one.name for one in found]
    named = {
        one.name if names.count(one.name) == 1 or one.parent is file else f"{one.parent.name}/{one.name}": one
        for one in found
    }
    return dict(sorted(named.items()))


def _pick(tables: Mapping[str, Any], chosen: str | None, setting: str, path: Path, notes: list[str]) -> Any:
    usual = "trials" if setting == "intervals" else "units"
    if chosen is not None and chosen not in tables:
        raise InputError(f"{shown(path)} has no table '{chosen}'. {choose_from(chosen, tables)}")
    if chosen is None and usual not in tables and len(tables) > 1:
        sizes = listing((f"{name} ({counted(len(table), 'row')})" for name, table in tables.items()), 40)
        raise InputError(
            f"{shown(path)} has several tables that could be the {usual}: {sizes}. Pick one. "
            + state(f'{setting} = "{next(iter(tables))}"')
        )
    name = chosen or (usual if usual in tables else next(iter(tables)))
    if chosen is None and (name.lower() != usual or len(tables) > 1):
        others = f", and not {listing(other for other in tables if other != name)}" if len(tables) > 1 else ""
        notes.append(f"The {usual} are taken from the table {name}{others}.")
    return tables[name]


def _values(data: Any, path: Path) -> np.ndarray:
    check_unpacked(path, np.prod(data.shape, dtype=float) * 8)
    return np.asarray(data[:])


def _ragged(index: Any, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A ragged column's values, and how many of them each row has."""
    if not hasattr(index, "target"):
        return _values(index.data, path), np.ones(len(index.data), np.int64)
    values = _values(index.target.data, path)
    lengths = np.diff(_values(index.data, path).astype(np.int64), prepend=0)
    if (lengths < 0).any() or lengths.sum() != len(values):
        raise InputError(
            f"{shown(path)}: {index.name} does not fit the {len(values):,} values of {index.target.name}; "
            f"it ends at {lengths.sum():,}. Export the file again."
        )
    return values, lengths


def _frame(table: Any, path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The columns with one number or text a row, `id` among them, and the names of the others."""
    columns, others = {"id": _values(table.id.data, path)}, []
    for name in table.colnames:
        column = table[name]
        data = getattr(column, "target", column).data
        plain = len(getattr(data, "shape", ())) == 1 and type(data).__name__ in ("Dataset", "StrDataset")
        if plain and len(data) == len(table) and data.dtype.kind in "biufSUO":
            values, lengths = _ragged(column, path)
            if (lengths == 1).all():
                columns[name] = values
                continue
        others.append(name)
    return pd.DataFrame(columns), others


def _trials(table: Any, description: Description, path: Path) -> Table:
    frame, others = _frame(table, path)
    if "tags" in others and hasattr(table["tags"], "target"):
        tags, lengths = _ragged(table["tags"], path)
        frame["tags"] = [", ".join(own) for own in np.split(tags.astype(str), np.cumsum(lengths)[:-1])]
    dropped = [name for name in others if name not in ("tags", "timeseries")]
    notes = []
    if dropped:
        notes.append(f"Left out trial columns that hold several values a row: {listing(dropped)}.")
    frame = frame.drop(columns="id") if "trial" in frame else frame.rename(columns={"id": "trial"})
    return with_onset(Table(frame, f"{shown(path)}, {table.name}", tuple(notes)), description, ["start_time"])


def _units(table: Any, description: Description, path: Path) -> tuple[Table, Table, Table | None]:
    """The spikes, the units, and what was observed of them."""
    name = f"{shown(path)}, {table.name}"
    frame = _frame(table, path)[0].drop(columns=["spike_times", "obs_intervals"], errors="ignore")
    # A column of that name may give the ids, or only a letter for each unit of an electrode.
    if "unit" not in frame or frame["unit"].duplicated().any():
        frame = frame.rename(columns={"id": "unit", "unit": "site_unit"})
    units = Table(frame, name)
    units = units.with_roles(description.for_table("units"), ["unit"])
    codes, ids = encode(units.frame["unit"])
    if len(ids) < len(codes):
        codes, ids = np.arange(len(codes)), list(map(str, range(len(codes))))
        frame = units.frame.assign(unit=ids, given_id=units.frame["unit"])
        units = replace(units, frame=frame, notes=("Unit ids repeat, so units are numbered by row from 0.",))
    if "electrodes" in units:
        sites = getattr(table["electrodes"], "target", table["electrodes"]).table
        rows = units.frame.pop("electrodes")
        place = {"channel": _values(sites.id.data, path), "area": _values(sites["location"].data, path)}
        for column in sorted(place.keys() - {column.lower() for column in units.frame}):
            units.frame[column] = place[column][rows]

    def of_each(lengths: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(np.repeat(codes.astype(np.int32), lengths), ids, validate=False)

    times, lengths = _ragged(table["spike_times"], path)
    spikes = Table(pd.DataFrame({"unit": of_each(lengths), "time": times}, copy=False), name)
    if "obs_intervals" not in table:
        return spikes, units, None
    spans, lengths = _ragged(table["obs_intervals"], path)
    observed = pd.DataFrame(spans.reshape(-1, 2), columns=["start", "stop"]).assign(unit=of_each(lengths))
    return (
        spikes,
        units,
        Table(observed, f"{shown(path)}, obs_intervals", time_unit="s") if len(observed) else None,
    )
