"""What Kilosort, Phy and their plugins say of each cluster, in the tables beside the spikes."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...text import listing
from ..building.ids import check_distinct, matched, row_ids
from ..description import Description
from ..table import header_key, with_distinct_names
from .files import left_out_if_bad, shown
from .location import ROLES, Listing
from .tables import read_table

# Phy rewrites the first at every save, and once wrote the second. The last it writes, but never reads.
_DECISIONS = ("cluster_group.tsv", "cluster_groups.csv", "cluster_info.tsv")
_EXPORT = _DECISIONS[-1]


def read_clusters(spike_counts: pd.Series, files: Listing, notes: list[str]) -> pd.DataFrame:
    """A row for each cluster of `spike_counts`, with the columns of every table that names clusters."""
    decisions = next((files.files[name] for name in _DECISIONS if name in files.files), None)
    paths = cluster_tables(files)
    units = pd.DataFrame(index=spike_counts.index.rename("unit"))
    for path in sorted(paths, key=lambda path: (path.name.lower() == _EXPORT, path != decisions)):
        is_export, frame = path.name.lower() == _EXPORT, pd.DataFrame()
        if path == decisions and not is_export and path.stat().st_size:
            frame = _by_cluster(path)  # without it, noise would pass for units
        else:
            with left_out_if_bad(path.name, notes):
                frame = _by_cluster(path)
        if is_export and _is_stale(frame, spike_counts):
            notes.append(f"Left out {shown(path)}, whose spike counts are those of another sorting.")
            continue
        for name, values in frame.reindex(units.index).items():
            if name != "group" or path == decisions:
                units[name] = units[name].combine_first(values) if name in units else values
    return with_distinct_names(_with_quality(units, notes).reset_index())


def cluster_tables(files: Listing) -> list[Path]:
    tables = (path for path in files.ending(".tsv", ".csv") if path.stem.lower() not in ROLES)
    return list(filter(_names_clusters, tables))


def _names_clusters(path: Path) -> bool:
    if path.name.lower().startswith("cluster_"):
        return True
    try:
        with path.open("rb") as file:
            return b"cluster_id" in file.readline(1 << 16)
    except OSError:
        return True  # reading it gives the note that says why it is left out


def _by_cluster(path: Path) -> pd.DataFrame:
    table = read_table(path, Description(), ["cluster_id", "id"])
    keys = set(map(header_key, table.frame.columns))
    names = {"cluster_id" if "cluster_id" in keys else "id": "unit", "unit": "site_unit"}
    names |= {"group": "group", "kslabel": "KSLabel"} | ({} if "channel" in keys else {"ch": "channel"})
    frame = table.frame.rename(columns=lambda column: names.get(header_key(column), column))
    if "unit" not in frame:
        raise table.error("there is no column 'cluster_id'. Save it from Phy again, or delete it.")
    table = replace(table, frame=frame.loc[:, ~frame.columns.duplicated()].dropna(subset="unit"))
    (listed,) = matched(row_ids(table, "unit"))
    check_distinct(table, "cluster_id", listed, "Give each cluster one row.")
    if listed and isinstance(listed[0], str):
        raise table.error(f"cluster_id holds {listing(listed)}. It must hold whole numbers.")
    frame = table.frame.drop(columns="unit").set_axis(listed)
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))


def _is_stale(export: pd.DataFrame, spike_counts: pd.Series) -> bool:
    stated = pd.to_numeric(export.get("n_spikes", pd.Series()), errors="coerce").dropna()
    return bool((stated != spike_counts.reindex(stated.index, fill_value=0)).any())


def _with_quality(units: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """`quality` is the curator's decision. Kilosort's guess stands in only where nothing was curated."""
    # A curator's own column keeps its name.
    column = "sorting_quality" if "quality" in map(header_key, units.columns) else "quality"
    labels = {name: units[name].astype("str").str.lower() for name in ("group", "KSLabel") if name in units}
    is_curated = "group" in labels and (labels["group"].dropna() != "unsorted").any()
    if "KSLabel" in labels and not is_curated:
        notes.append(f"No cluster was curated in Phy, so {column} is Kilosort's own label.")
        return units.assign(**{column: labels["KSLabel"]})
    return units.assign(**{column: labels["group"].fillna("unsorted")}) if "group" in labels else units
