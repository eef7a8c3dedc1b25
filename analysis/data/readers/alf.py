"""ALF, of the International Brain Laboratory and of Steinmetz et al. 2019: a file for each attribute."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import choose_from, listing
from ..areas import areas_in
from ..description import Description, state
from ..session import Session
from ..table import Table
from .alf_files import REVISION, Attributes, Collection, collections, datasets_in
from .alf_tables import ONSETS, described, trials_table
from .files import check_per_spike, left_out_if_bad, read_npy, shown
from .folder import with_onset, with_side_files
from .location import Listing, Location

_PER_SPIKE = ("amps", "depths", "samples", "templates")
_PROBE = re.compile("probe|imec|shank", re.IGNORECASE)
_PHY_ANNOTATIONS = {0: "noise", 1: "mua", 2: "good", 3: "unsorted"}


def recognises(files: Listing) -> bool:
    """Plugins of Phy leave files such as spikes._bc_duplicateSpikes.npy, which make no ALF folder."""
    own = [
        inner for inner in files.folders if REVISION.fullmatch(inner.name) or inner.name.startswith("task_")
    ]
    found = list(datasets_in(files))
    for inner in own:  # a task's folder that has spikes too is a session of its own
        datasets = list(datasets_in(Listing.of(inner)))
        if REVISION.fullmatch(inner.name) or all(one.object == "trials" for one in datasets):
            found += datasets
    return any(folder.name == "alf" for folder in files.folders) or any(
        one.object == "trials" or (one.object == "spikes" and one.attribute.startswith(("times", "clusters")))
        for one in found
        if one.extension in ("npy", "pqt", "parquet")
    )


def own_files(folder: Path) -> list[Path]:
    return [dataset.path for collection in collections(folder, folder) for dataset in collection.datasets]


def read(location: Location, description: Description) -> Session:
    found = list(collections(location.data, location.data))
    notes: list[str] = []
    spikes, units = _all_probes(location, found, description.reading.units, notes)
    if unread := [path for one in found if (path := one.folder / "spike_times.npy").is_file()]:
        notes.append(f"Left out {listing(map(shown, unread))} and Phy's labels; the ALF spikes are read.")
    trials = None
    if holders := [collection for collection in found if collection.of("trials")]:
        if location.tables("trials"):
            with left_out_if_bad("the ALF trials", notes):
                trials = _all_tasks(location, holders, description)
        else:
            trials = _all_tasks(location, holders, description)
    return with_side_files(
        location,
        description,
        Table(spikes, f"{location.name}/spikes.times.npy"),
        trials=trials,
        units=Table(units, f"{location.name}/clusters.*"),
        notes=notes,
    )


def _all_tasks(location: Location, holders: list[Collection], description: Description) -> Table:
    """The trials of one collection, or of all that follow one another, with a column that names them."""
    named = {collection.name or collection.folder.name: collection for collection in holders}
    if len(named) > 1 and (chosen := description.reading.intervals):
        if chosen not in named:
            raise InputError(f"{location.name} has no trials in '{chosen}'. {choose_from(chosen, named)}")
        named = {chosen: named[chosen]}
    tables: dict[str, Table] = {}
    notes = []
    for task, collection in named.items():
        table = trials_table(collection, f"{location.name if len(named) == 1 else task}/trials.*")
        if earlier := [other for other in tables if _overlap(tables[other], table)]:
            notes.append(
                f"Left out the trials in {task}, which cover the same time as those in {earlier[0]}. "
                "They can be chosen. " + state(f'intervals = "{task}"')
            )
        else:
            tables[task] = with_onset(table, description, ONSETS)
    notes += [note for table in tables.values() for note in table.notes]
    frames = [table.frame for table in tables.values()]
    if len(frames) > 1:
        column = "collection" if any("task" in frame for frame in frames) else "task"
        frames = [frame.assign(**{column: task}) for task, frame in zip(tables, frames, strict=True)]
        notes.append(f"The trials of {listing(tables)} are joined, and the column {column} tells them apart.")
    return Table(
        pd.concat(frames, ignore_index=True), f"{location.name}/trials.*", tuple(dict.fromkeys(notes))
    )


def _overlap(*tables: Table) -> bool:
    onsets = [table.frame.filter(ONSETS).select_dtypes("number").bfill(axis=1) for table in tables]
    if any(frame.empty for frame in onsets):
        return False
    first, second = (frame.iloc[:, 0] for frame in onsets)
    return bool(first.min() <= second.max() and second.min() <= first.max())


def _all_probes(
    location: Location, found: list[Collection], sorter: str | None, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The spikes and the units. A probe that cannot be read is left out, unless none can."""
    sortings = _sortings(found, sorter, notes)
    if not sortings:
        raise InputError(
            f"{location.name} is an ALF folder with no spikes.times.npy. Add it and spikes.clusters.npy, "
            f"there or in a folder for each probe. {' '.join(notes)}".strip()
        )
    if len(sortings) == 1:
        return _probe(*next(iter(sortings.values())), found, notes)
    probes = {}
    for probe, sorting in sortings.items():
        with left_out_if_bad(probe, notes):
            probes[probe] = _probe(*sorting, found, notes)
    if not probes:
        raise InputError(f"{location.name}: no probe can be read. {' '.join(notes)}")
    return _joined(probes)


def _sortings(
    found: list[Collection], sorter: str | None, notes: list[str]
) -> dict[str, tuple[Collection, Attributes]]:
    """One for each probe: of several sortings of the same spikes, only one may count."""
    every: dict[str, list[tuple[Collection, Attributes]]] = {}
    for collection in found:
        if "times" in (files := collection.attributes("spikes", ["times"], notes)):
            folders = collection.name.split("/")
            probe = "-".join(filter(_PROBE.search, folders)) or folders[0]
            every.setdefault(probe, []).append((collection, files))
        elif orphans := files.get("clusters") or files.get("table"):
            notes.append(f"Left out {collection.shown(orphans)}, with no spikes.times.npy beside it.")
    if len(every) > 1 and "" in every:
        del every[""]
        notes.append("Left out the spikes beside the probes' folders, which may be the same ones merged.")
    chosen = {}
    for probe, sortings in every.items():
        by_folder = {sorting[0].folder.name: sorting for sorting in sortings}
        chosen[probe] = by_folder.get(sorter or "", sortings[-1])
        used = chosen[probe][0].folder
        if others := [collection.folder.name for collection, _ in sortings if collection.folder != used]:
            notes.append(
                f"{probe} has {len(sortings)} sortings, of which {shown(used)} is used, and not "
                f"{listing(others)}. Another can be chosen. " + state(f'units = "{others[0]}"')
            )
    return chosen


def _probe(
    collection: Collection, files: Attributes, found: list[Collection], notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    spikes = _spikes(files)
    units = described(collection, "clusters", int(np.nan_to_num(spikes["unit"].max(), nan=-1)) + 1, notes)
    if not len(units):
        return spikes, pd.DataFrame({"unit": np.sort(spikes["unit"].dropna().unique())})
    channel_rows = units.get("channels", units["peakChannel"] - 1 if "peakChannel" in units else None)
    areas = areas_in(units)
    if areas is None and channel_rows is not None:
        areas = _areas_at(channel_rows, collection, found, notes)
    if areas is not None and "area" not in units:
        units["area"] = areas.array
    if "channel" not in units:
        units = units.rename(columns={"channels": "channel"})
    if "_phy_annotation" in units and "quality" not in units:
        units["quality"] = units["_phy_annotation"].map(_PHY_ANNOTATIONS)
    return spikes, units.assign(unit=np.arange(len(units)))


def _spikes(files: Attributes) -> pd.DataFrame:
    times = files["times"]
    if "clusters" not in files:
        raise InputError(f"{shown(times[0].path)} has no spikes.clusters.npy beside it. Add it.")
    clusters = files["clusters"]
    if [one.part for one in times] != [one.part for one in clusters] and len(times + clusters) > 2:
        raise InputError(
            f"{shown(times[0].path)}: the spikes' times and clusters are in different parts "
            f"({listing(one.path.name for one in times + clusters)}). Give each part both files."
        )
    further = [one for name in _PER_SPIKE for one in files.get(name, ()) if one.extension == "npy"]
    for time, cluster in zip(times, clusters, strict=True):
        together = [one for one in further if replace(one, path=time.path, attribute="times") == time]
        check_per_spike(time.path, cluster.path, *(one.path for one in together))
    parts = [
        pd.DataFrame({"unit": read_npy(cluster.path), "time": read_npy(time.path)}, copy=False)
        for time, cluster in zip(times, clusters, strict=True)
    ]
    if len(parts) == 1:
        return parts[0]
    # Joined by name, part10 comes before part2, which would pass for a clock that restarts.
    return pd.concat(sorted(parts, key=lambda part: part["time"].min()), ignore_index=True)


def _areas_at(
    rows: pd.Series, collection: Collection, found: list[Collection], notes: list[str]
) -> pd.Series | None:
    """The areas at these rows of a sorting's channels. Histology may be kept a folder up, for all sorters."""
    channels = described(collection, "channels", 0, notes)
    if (areas := areas_in(channels)) is not None:
        return areas.reindex(rows)
    raw_rows = channels["rawInd"].reindex(rows) if "rawInd" in channels else rows
    above = [one for one in found if one.folder == collection.folder.parent]
    places = [(one, "electrodeSites", raw_rows) for one in (collection, *above)]
    places += [(one, "channels", rows) for one in above if not one.of("spikes")]
    for holder, object_name, wanted in places:
        if (areas := areas_in(described(holder, object_name, 0, notes))) is not None:
            return areas.reindex(wanted)
    return None


def _joined(probes: dict[str, tuple[pd.DataFrame, pd.DataFrame]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every probe numbers its clusters and channels from 0, so their ids take the probe's name."""
    ids, units = [], []
    for probe, (spikes, clusters) in probes.items():

        def named(number: float, probe: str = probe) -> str:
            return f"{probe}-{number:.0f}"

        ids.append(pd.Categorical(spikes["unit"]).rename_categories(named))
        units.append(clusters.assign(unit=clusters["unit"].map(named), probe=probe))
        if "channel" in clusters and clusters["channel"].dtype.kind in "iuf":
            units[-1]["electrode"] = clusters["channel"].map(named, na_action="ignore")
    times = pd.concat([spikes["time"] for spikes, _ in probes.values()], ignore_index=True)
    spikes = pd.DataFrame({"unit": pd.api.types.union_categoricals(ids), "time": times}, copy=False)
    return spikes, pd.concat(units, ignore_index=True)
