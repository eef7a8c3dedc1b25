"""An NWB file's units: their spikes, where they lay, and when they were observed."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...text import counted
from ..areas import areas_in, known_areas
from ..building.ids import encode
from ..description import Description
from ..table import Table, header_key
from .files import left_out_if_bad, opening, shown
from .nwb_tables import by_row, frame_of, pointed_at, ragged, values_of

_TETRODE = 4


def read_units(
    file: Any, table: Any, description: Description, path: Path
) -> tuple[Table, Table, Table | None]:
    """The spikes, the units, and what was observed of them."""
    name = f"{shown(path)}, {table.name}"
    frame = frame_of(table, path)[0].drop(columns=["spike_times", "obs_intervals"], errors="ignore")
    notes: list[str] = []
    with left_out_if_bad("the units' electrodes", notes), opening(path, "NWB"):
        frame = _with_places(frame, file, table, path, notes)
    # A column of that name may give the ids, or only a letter for each unit of an electrode.
    if "unit" not in frame or frame["unit"].duplicated().any():
        frame = frame.rename(columns={"id": "unit", "unit": "site_unit"})
    units = Table(frame.drop(columns="electrodes", errors="ignore"), name)
    units = units.with_roles(description.for_table("units"), ["unit"])
    codes, ids = encode(units.frame["unit"])
    if len(ids) < len(codes):
        codes, ids = np.arange(len(codes)), list(map(str, range(len(codes))))
        units = replace(units, frame=units.frame.assign(unit=ids, given_id=units.frame["unit"]))
        notes.append("Unit ids repeat, so units are numbered by row from 0.")

    def of_each(lengths: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(np.repeat(codes.astype(np.int32), lengths), ids, validate=False)

    times, lengths = ragged(table["spike_times"], path)
    spikes = Table(pd.DataFrame({"unit": of_each(lengths), "time": times}, copy=False), name)
    units = replace(units, notes=tuple(notes))
    if "obs_intervals" not in table:
        return spikes, units, None
    spans, lengths = ragged(table["obs_intervals"], path)
    if not len(spans):
        return spikes, units, None
    observed = open_ended(*spans.reshape(-1, 2).T).assign(unit=of_each(lengths))
    # A stretch of no length says that a unit was never observed.
    never = pd.DataFrame({"unit": of_each((lengths == 0).astype(int)), "start": 0.0, "stop": 0.0})
    observed = pd.concat([observed, never], ignore_index=True)
    return spikes, units, Table(observed, f"{shown(path)}, obs_intervals", time_unit="s")


def open_ended(starts: np.ndarray, stops: np.ndarray) -> pd.DataFrame:
    """A stretch that lacks one of its ends runs to that end of the recording."""
    spans = pd.DataFrame({"start": starts, "stop": stops})
    return spans.fillna({"start": -np.inf, "stop": np.inf}).where(spans.notna().any(axis=1), axis=0)


def _with_places(frame: pd.DataFrame, file: Any, table: Any, path: Path, notes: list[str]) -> pd.DataFrame:
    """With `channel`, `probe` and `area`: the unit's own, else its electrodes', else its group's."""
    groups = list(table["electrode_group"].data[:]) if "electrode_group" in table else [None] * len(frame)
    areas = _areas_or_blanks(frame)
    places: dict[str, Any] = {}
    if file.electrodes is not None and (rows := _electrode_rows(frame, table, file.electrodes, path)):
        sites = frame_of(file.electrodes, path)[0]
        site_areas, site_groups = _areas_or_blanks(sites), file.electrodes["group"].data[:]
        site_names = site_areas.to_numpy(object, na_value=None)
        votes = [Counter(filter(None, site_names[own])) for own in rows]
        if mixed := sum(len(vote) > 1 for vote, lacks in zip(votes, areas.isna(), strict=True) if lacks):
            notes.append(
                f"For {counted(mixed, 'unit')} on electrodes in several areas, the commonest is taken."
            )
        areas = areas.fillna(
            pd.Series([max(vote, key=vote.__getitem__, default=None) for vote in votes], dtype="str")
        )
        groups = [site_groups[own[0]] if len(own) else group for own, group in zip(rows, groups, strict=True)]
        if max(map(len, rows)) <= _TETRODE:  # which goes by its first channel
            places["channel"] = sites["id"].reindex([min(own, default=-1) for own in rows]).array
    areas = areas.fillna(known_areas(pd.Series([group and group.location for group in groups])))
    if areas.notna().any():
        places["area"] = areas
    if len(file.electrode_groups) > 1 and any(groups):
        places["probe"] = [group and group.name for group in groups]
    if "area" in frame and "area" in places and frame["area"].dtype.kind not in "biuf":
        frame = frame.assign(area=areas)
    own_columns = set(map(header_key, frame.columns))
    return frame.assign(**{name: places[name] for name in sorted(places.keys() - own_columns)})


def _areas_or_blanks(frame: pd.DataFrame) -> pd.Series:
    areas = areas_in(frame)
    return pd.Series(index=frame.index, dtype="str") if areas is None else areas


def _electrode_rows(frame: pd.DataFrame, table: Any, electrodes: Any, path: Path) -> list[np.ndarray]:
    """Each unit's rows of the electrodes: only that of its largest waveform, where the file tells which."""
    regions = [name for name in table.colnames if pointed_at(table[name]) is electrodes]
    peaks = [name for name in (*regions, "max_electrode") if name != "electrodes" and name in frame]
    if "peak_channel_id" in frame:  # the Allen Institute's
        ids = pd.Index(values_of(electrodes.id.data, path))
        rows = list(ids.get_indexer(frame["peak_channel_id"])[:, None])
    elif peaks:  # the IBL's, and SpikeInterface's
        rows = list(frame[peaks[0]].fillna(-1).to_numpy(np.int64)[:, None])
    elif regions:
        rows = _at_largest_waveform(by_row(table[regions[0]], path), table, path)
    else:
        return []
    return [own[(own >= 0) & (own < len(electrodes))] for own in rows]


def _at_largest_waveform(rows: list[np.ndarray], table: Any, path: Path) -> list[np.ndarray]:
    data: Any = table["waveform_mean"].data if "waveform_mean" in table else np.empty(0)
    width = data.shape[2] if len(data.shape) == 3 else 0
    if width <= _TETRODE or any(len(own) != width for own in rows):
        return rows
    sizes = np.ptp(np.nan_to_num(values_of(data, path)), axis=1)
    return [own[[peak]] for own, peak in zip(rows, sizes.argmax(axis=1), strict=True)]
