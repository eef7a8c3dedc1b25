"""ALF, of the International Brain Laboratory and of Steinmetz et al. 2019: a file for each attribute."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import listing
from ..description import Description
from ..session import Session
from ..table import Table
from .files import check_per_spike, holds_objects, read_npy, shown
from .folder import with_onset, with_side_files
from .location import Listing, Location
from .tables import read_table

DEPTH = 4  # alf/probe00/sorter/#revision#
# An optional _namespace_, the object, the attribute, and optional extra parts such as a UUID.
_NAME = re.compile(r"(?:_[^_.]+_)?(spikes|clusters|channels|trials)\.(\w+)(?:\.[\w-]+)*\.(?:npy|pqt|tsv|csv)")
_ONSETS = ("stimOn_times", "visualStim_times", "onset_times", "goCue_times", "start_time")
_PER_SPIKE = ("times", "clusters", "amps", "depths", "samples", "templates")
Attributes = dict[str, Path]


def recognises(listing: Listing) -> bool:
    named = (_NAME.fullmatch(path.name) for path in listing.ending(".npy", ".pqt"))
    return any(match and match[1] in ("spikes", "trials") for match in named) or any(
        folder.name == "alf" for folder in listing.folders
    )


def read(location: Location, description: Description) -> Session:
    collections = dict(_collections(Listing.of(location.data), DEPTH))
    probes, notes = _probes(location.data, collections)
    if not probes:
        raise InputError(
            f"{location.name} is an ALF folder with no spikes.times.npy. Add it and spikes.clusters.npy, "
            "there or in a folder for each probe."
        )
    parts = [_probe(collections[folder], notes) for folder in probes.values()]
    spikes, units = parts[0] if len(parts) == 1 else _joined(list(probes), parts)
    trials = None
    if holders := [objects["trials"] for objects in collections.values() if "trials" in objects]:
        trials = with_onset(_table(holders[0], f"{location.name}/trials.*"), description, _ONSETS)
    return with_side_files(
        location,
        description,
        Table(spikes, f"{location.name}/spikes.times.npy"),
        trials=trials,
        units=Table(units, f"{location.name}/clusters.*"),
        notes=notes,
    )


def _collections(listing: Listing, depth: int) -> Iterator[tuple[Path, dict[str, Attributes]]]:
    """Each folder's objects. A file in a revision's folder, #2024-05-06#, replaces earlier ones."""
    revisions = [folder for folder in listing.folders if re.fullmatch("#.+#", folder.name)]
    objects: dict[str, Attributes] = {}
    for holder in (listing, *map(Listing.of, revisions)):
        for path in holder.files.values():
            if match := _NAME.fullmatch(path.name):
                objects.setdefault(match[1], {})[match[2]] = path
    yield listing.folder, objects
    for folder in listing.folders if depth else ():
        if folder not in revisions:
            yield from _collections(Listing.of(folder), depth - 1)


def _probes(root: Path, collections: dict[Path, dict[str, Attributes]]) -> tuple[dict[str, Path], list[str]]:
    """One folder for each probe: of several sortings of the same spikes, only the last may count."""
    sortings: dict[str, list[Path]] = {}
    for folder, objects in collections.items():
        if "times" in objects.get("spikes", {}):
            parts = [part for part in folder.relative_to(root).parts if part != "alf"]
            probe = next(
                (part for part in parts if part.lower().startswith("probe")), parts[0] if parts else ""
            )
            sortings.setdefault(probe, []).append(folder)
    notes = [
        f"{probe} has {len(folders)} sortings, of which {shown(folders[-1])} is used."
        for probe, folders in sortings.items()
        if len(folders) > 1
    ]
    if len(sortings) > 1 and "" in sortings:
        del sortings[""]
        notes.append("Left out the spikes beside the probes' folders, which may be the same ones merged.")
    return {probe: folders[-1] for probe, folders in sortings.items()}, notes


def _probe(objects: dict[str, Attributes], notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    files = objects["spikes"]
    if "clusters" not in files:
        raise InputError(f"{shown(files['times'])} has no spikes.clusters.npy beside it. Add it.")
    check_per_spike(*(files[name] for name in _PER_SPIKE if name in files))
    spikes = pd.DataFrame({"unit": read_npy(files["clusters"]), "time": read_npy(files["times"])}, copy=False)
    described = objects.get("clusters", {})
    if pickled := [path for path in described.values() if holds_objects(path)]:
        notes.append(f"Left out {listing(map(shown, pickled))}: pickled Python objects are never read.")
    described = {name: path for name, path in described.items() if path not in pickled}
    units = _table(described, f"{files['times'].parent.name}/clusters.*").frame
    if not len(units):
        return spikes, pd.DataFrame({"unit": np.sort(spikes["unit"].dropna().unique())})
    if "peakChannel" in units and (path := objects.get("channels", {}).get("brainLocation")):
        sites = read_table(path, Description(), ["allen_ontology"]).frame
        if "allen_ontology" in sites:  # peakChannel counts from 1
            units["area"] = sites["allen_ontology"].reindex(units["peakChannel"] - 1).to_numpy()
    return spikes, units.rename(columns={"channels": "channel"}).assign(unit=np.arange(len(units)))


def _joined(
    probes: list[str], parts: list[tuple[pd.DataFrame, pd.DataFrame]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every probe numbers its clusters from 0, so ids take the probe's name."""
    ids, units = [], []
    for probe, (spikes, clusters) in zip(probes, parts, strict=True):
        named = f"{probe}-{{:.0f}}".format
        ids.append(pd.Categorical(spikes["unit"]).rename_categories(named))
        units.append(clusters.assign(unit=clusters["unit"].map(named), probe=probe))
    times = pd.concat([spikes["time"] for spikes, _ in parts], ignore_index=True)
    spikes = pd.DataFrame({"unit": pd.api.types.union_categoricals(ids), "time": times}, copy=False)
    return spikes, pd.concat(units, ignore_index=True)


def _table(files: Attributes, name: str) -> Table:
    """An object's attributes that have one value a row. A table's columns give way to files of their own."""
    columns: dict[str, np.ndarray | pd.Series] = {}
    lengths = {}
    for attribute, path in sorted(files.items(), key=lambda item: item[1].suffix == ".npy"):
        if re.search("waveforms|(times|intervals)_[a-z]", attribute, re.IGNORECASE):
            continue  # bulky, or on another device's clock
        if path.suffix != ".npy":
            frame = read_table(path, Description()).frame.reset_index(drop=True)
            columns.update(
                frame.rename(columns={"intervals_0": "start_time", "intervals_1": "stop_time"}).items()
            )
            lengths[path.name] = len(frame)
            continue
        values = np.atleast_1d(read_npy(path))
        lengths[path.name] = len(values)
        if values.ndim == 1:
            columns[attribute] = values
        elif attribute.endswith("intervals") and values.shape[1:] == (2,):
            prefix = attribute.removesuffix("intervals")
            columns[f"{prefix}start_time"], columns[f"{prefix}stop_time"] = values.T
    if len(set(lengths.values())) > 1:
        sizes = {length: f"{file} has {length:,}" for file, length in lengths.items()}
        raise InputError(f"{name} differ in length: {listing(sizes.values())}. Export them again together.")
    return Table(pd.DataFrame(columns), name)
