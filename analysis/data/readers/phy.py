"""The output folder of Kilosort 2 to 4, curated in Phy or not."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ..description import Description, state
from ..session import Session
from ..table import Table
from .files import check_per_spike, opening, read_npy, shown
from .folder import NO_TRIALS, with_side_files
from .location import Listing, Location
from .phy_labels import cluster_tables, read_clusters

_SAMPLE_RATE = re.compile(rb"^[ \t]*sample_rate[ \t]*=([^#\r\n]*)", re.MULTILINE)


def recognises(listing: Listing) -> bool:
    return bool(listing.files.keys() & {"spike_times.npy", "spike_clusters.npy", "spike_templates.npy"})


def own_files(folder: Path) -> list[Path]:
    listing = Listing.of(folder)
    names = ("params.py", "spike_times.npy", "spike_clusters.npy", "spike_templates.npy", "amplitudes.npy")
    return [*filter(None, map(listing.files.get, names)), *cluster_tables(listing)]


def read(location: Location, description: Description) -> Session:
    folder = Listing.of(location.data)
    files = folder.files
    rate = description.reading.sample_rate or _sample_rate(files.get("params.py"))
    unit = description.reading.spike_times or "samples"
    if rate is None and unit == "samples":
        raise InputError(
            f"{location.name} has no params.py that gives sample_rate as a number. "
            + state("sample_rate = <samples a second>")
            + ("" if location.tables("trials") else f" It also {NO_TRIALS}")
        )
    ids_path = files.get("spike_clusters.npy") or files.get("spike_templates.npy")
    if "spike_times.npy" not in files or ids_path is None:
        raise InputError(
            f"{location.name} needs spike_times.npy, and spike_clusters.npy or spike_templates.npy. "
            "Copy them from the sorter's output."
        )
    path = files["spike_times.npy"]
    check_per_spike(path, ids_path, *filter(None, map(files.get, ("spike_templates.npy", "amplitudes.npy"))))
    spikes = pd.DataFrame({"unit": read_npy(ids_path), "time": _samples(path, description)}, copy=False)
    notes: list[str] = []
    spike_counts = spikes["unit"].value_counts().sort_index()
    units = read_clusters(spike_counts.set_axis(spike_counts.index.astype(np.int64)), folder, notes)
    if ids_path.name.lower() == "spike_templates.npy":
        notes.append("There is no spike_clusters.npy, so the units are Kilosort's templates.")
    reading = description.reading.model_copy(update={"sample_rate": rate, "spike_times": unit})
    return with_side_files(
        location,
        replace(description, reading=reading),
        Table(spikes, shown(path)),
        units=Table(units, "the cluster labels"),
        notes=notes,
    )


def _sample_rate(path: Path | None) -> float | None:
    """params.py is searched as text. It is never run, and often is not valid Python (Windows paths)."""
    if path is None:
        return None
    with opening(path, "text"):
        stated = _SAMPLE_RATE.findall(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    try:
        rate = float(stated[-1])
    except (IndexError, ValueError):
        return None
    return rate if 0 < rate < np.inf else None


def _samples(path: Path, description: Description) -> np.ndarray:
    samples = read_npy(path)
    if samples.dtype.kind == "f" and not description.reading.spike_times and (samples % 1 > 0).any():
        raise InputError(
            f"{shown(path)} holds fractions, so its times may not be samples. "
            + state('spike_times = "s" or "samples"')
        )
    if samples.dtype == np.int32 and samples.min(initial=0) < -(2**30):
        raise InputError(
            f"{shown(path)} holds 32-bit times that have wrapped around to {samples.min():,}. "
            "Save them again from the sorter, as int64."
        )
    # Drift correction can move the first spikes before zero, which an unsigned array stores as huge.
    return (samples.view(np.int64) if samples.dtype == np.uint64 else samples).astype(np.float64)
