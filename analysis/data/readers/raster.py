"""Raster files of the Neural Decoding Toolbox and NeuroDecodeR: one file a site, as .mat or .csv."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import listing
from ..building.counts import Counts
from ..building.session import build_session
from ..building.trials import tidy_labels
from ..description import Description, state
from ..fingerprint import fingerprint
from ..session import Session
from ..table import Table, header_key
from .files import check_unpacked, opening, remembered, shown
from .location import Listing, Location
from .matlab import mat_variables, read_mat
from .tables import read_table

# R's make.names turns the minus of time.-500_-499 into a dot.
_BIN = re.compile(r"time\.([-.]?\d+(?:\.\d+)?)_([-.]?\d+(?:\.\d+)?)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class _Site:
    labels: Table
    info: dict[str, Any]
    counts: np.ndarray  # [trial, bin]
    edges_ms: np.ndarray


def site_name(path: Path) -> str:
    return re.sub(r"(?i)(?<=.)[_-]?raster_data$", "", path.stem)


def site_files(listing: Listing) -> list[Path]:
    return [path for path in listing.ending(".mat", ".csv") if "raster_data" in path.name or _is_raster(path)]


@remembered
def _is_raster(path: Path) -> bool:
    try:
        if path.suffix.lower() == ".mat":
            return "raster_data" in mat_variables(path)
        with path.open("rb") as file:
            return bool(re.search(rb"(?i)\btime\.[-.]?[\d.]+_", file.read(1 << 14)))
    except (InputError, OSError):
        return False


def recorded_together(paths: Sequence[Path]) -> bool:
    """Whether the files show one recording: the same session, or the same unsorted run of labels, in all."""
    try:
        first = _recording(paths[0])
        return len(paths) == 1 or (first is not None and all(_recording(path) == first for path in paths))
    except InputError:  # as sessions of their own, the other sites still open
        return False


@remembered
def _recording(path: Path) -> str | None:
    if path.suffix.lower() == ".mat":
        labels, info = _about(read_mat(path, ["raster_labels", "raster_site_info"]), path)
    else:
        site = _read_csv(path, Description())
        labels, info = site.labels, site.info
    frame = tidy_labels(labels).frame
    session = [(key, str(value)) for key, value in sorted(info.items()) if "session" in key.lower()]
    changes = int((frame != frame.shift()).any(axis=1).sum())
    # Sites that were recorded apart look alike once each one's trials are sorted by condition.
    if not session and changes <= len(frame.drop_duplicates()):
        return None
    return fingerprint([_run_of(labels), session, str(info.get("alignment_event_time"))])


def _run_of(labels: Table) -> str:
    return fingerprint(tidy_labels(labels).frame.sort_index(axis=1).astype("str"))


def read(location: Location, description: Description) -> Session:
    """One site, or the folder of sites that were recorded together."""
    paths = site_files(Listing.of(location.data)) if location.data.is_dir() else [location.data]
    sites = [(_read_mat if path.suffix.lower() == ".mat" else _read_csv)(path, description) for path in paths]
    first = sites[0]
    labels = _run_of(first.labels) if len(sites) > 1 else None
    for path, site in zip(paths[1:], sites[1:], strict=True):
        if (
            site.counts.shape != first.counts.shape
            or (site.edges_ms != first.edges_ms).any()
            or _run_of(site.labels) != labels
        ):
            raise InputError(
                f"{shown(path)} and {paths[0].name} differ in their labels or bins, so they cannot be one "
                "session. " + state("simultaneous = false")
            )
    units = pd.DataFrame([site.info for site in sites], index=range(len(sites)))
    names = {"unit": "site_unit"} | (
        {} if "channel" in map(str.lower, units) else {"recording_channel": "channel"}
    )
    units = units.rename(columns=lambda name: names.get(name.lower(), name))
    together = [f"The {len(sites):,} sites share their trials, and are taken as recorded together."]
    return build_session(
        location.name,
        description,
        replace(first.labels, frame=first.labels.frame.assign(onset=0.0)),
        Counts(np.stack([site.counts for site in sites], axis=1), first.edges_ms / 1000, first.labels.name),
        units=Table(units.assign(unit=list(map(site_name, paths))), location.name),
        notes=together * (len(sites) > 1),
    )


def _read_mat(path: Path, description: Description) -> _Site:
    content = read_mat(path, ["raster_data", "raster_labels", "raster_site_info"])
    labels, info = _about(content, path)
    if (counts := content.get("raster_data")) is None:
        raise InputError(f"{shown(path)} has no variable raster_data. Save it as raster_data[trial, ms].")
    with opening(path, "a raster file"):
        if hasattr(counts, "toarray"):
            check_unpacked(path, 8.0 * counts.shape[0] * counts.shape[1])
            counts = counts.toarray()
        counts = np.asarray(counts)
        counts = np.atleast_2d(counts if counts.dtype.kind in "biuf" else counts.astype(np.float64))
        aligned = float(info.pop("alignment_event_time", np.nan))
    if counts.ndim != 2 or len(counts) != len(labels):
        raise labels.error(
            f"raster_data has shape {counts.shape}, and the labels are of {len(labels):,} trials. "
            "Save it as raster_data[trial, ms]."
        )
    if np.isnan(aligned):
        note = "raster_site_info has no alignment_event_time, so the first column is taken as time 0."
        labels, aligned = replace(labels, notes=(*labels.notes, note)), 1
    return _Site(labels, info, counts, np.arange(counts.shape[1] + 1) - (aligned - 1))


def _about(content: dict[str, Any], path: Path) -> tuple[Table, dict[str, Any]]:
    """The labels, and those facts of the site that are single values."""
    given, info = content.get("raster_labels"), content.get("raster_site_info")
    if given is None:
        raise InputError(f"{shown(path)} has no variable raster_labels. Save a struct with a field a label.")
    fields = given if isinstance(given, dict) else {"label": given}
    columns = {
        name: _label_values(values)
        for name, values in fields.items()
        if isinstance(values, list | np.ndarray | str | int | float)
    }
    if len({len(values) for values in columns.values()}) != 1:
        sizes = listing(f"{name} has {len(values):,}" for name, values in columns.items())
        raise InputError(
            f"{shown(path)}: each of raster_labels needs one value a trial ({sizes}). "
            "Save them as numbers or as cell arrays of characters."
        )
    unread = [name for name in fields if name not in columns]
    notes = []
    if unread:
        notes.append(f"Left out labels that are neither numbers nor cell arrays: {listing(unread)}.")
    facts = (
        {key: value for key, value in info.items() if np.isscalar(value)} if isinstance(info, dict) else {}
    )
    return Table(pd.DataFrame(columns), shown(path), tuple(notes)), facts


def _label_values(values: Any) -> list[Any]:
    """A list of one value a trial, with None for an empty entry. A single trial's arrives as a scalar."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return np.atleast_1d(values).tolist()
    entries = [values] if np.isscalar(values) else values
    return [entry if isinstance(entry, str) or np.size(entry) else None for entry in entries]


def _read_csv(path: Path, description: Description) -> _Site:
    table = read_table(path, description, numeric=_BIN.fullmatch)
    bins = sorted(
        (*(float(re.sub(r"^\.", "-", end)) for end in match.groups()), match.string)
        for match in filter(None, map(_BIN.fullmatch, table.frame.columns))
    )
    if not bins or not len(table):
        raise table.error("it needs columns named like time.0_1, in ms, and a row for each trial.")
    starts, stops, names = map(np.array, zip(*bins, strict=True))
    if (apart := starts[1:] != stops[:-1]).any():
        at = apart.argmax()
        raise table.error(f"{names[at]} and {names[at + 1]} do not adjoin. Give bins with no gap or overlap.")
    block = table.frame[names]
    if any(dtype.kind not in "iuf" for dtype in set(block.dtypes)):
        block = pd.DataFrame({name: table.numbers(name) for name in names})
    rest = table.frame.drop(columns=names)
    facts = [name for name in rest.columns if name.lower().startswith("site_info.")]
    info = {name.split(".", 1)[1]: rest[name].iloc[0] for name in facts}
    labels = rest.drop(columns=facts).rename(
        columns=lambda name: (
            "trial" if header_key(name) == "trial_number" else re.sub(r"(?i)^labels\.", "", name)
        )
    )
    return _Site(replace(table, frame=labels), info, block.to_numpy(np.float64), np.r_[starts, stops[-1]])
