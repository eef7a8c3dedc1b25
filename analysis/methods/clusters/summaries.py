"""The tables and notes that describe clusters. `members` is bool [cluster, unit]."""

import numpy as np
import pandas as pd

from ...features.windows import Windows
from ...text import counted, listing
from .fields import ClusteringRequest

DOMINANT = 0.7  # share of the units
_RELIABLE = 0.2  # correlation between the time courses of two halves of the trials
STABLE = 0.75  # mean Jaccard index


def cluster_table(units: pd.DataFrame, members: np.ndarray) -> pd.DataFrame:
    """One row a cluster, from the rows of the units in the tree."""
    summary = pd.DataFrame({"cluster": np.arange(1, len(members) + 1), "units": members.sum(axis=1)})
    summary["reliability"] = [np.median(units["reliability"][inside]) for inside in members]
    if "slope_hz_per_trial" in units:
        slopes = units["slope_hz_per_trial"].to_numpy()
        summary["rising"] = (members & (slopes > 0)).sum(axis=1)
        summary["falling"] = (members & (slopes < 0)).sum(axis=1)
    return summary


def mean_traces(bins: Windows, members: np.ndarray, activity: np.ndarray) -> pd.DataFrame:
    """Each cluster's mean and standard error over its units, from `activity` [unit, bin]."""
    groups = [activity[inside] for inside in members]
    errors = [group.std(axis=0) / np.sqrt(max(1, len(group) - 1)) for group in groups]
    return pd.DataFrame(
        {
            "cluster": np.repeat(np.arange(1, len(groups) + 1), len(bins)),
            "start_ms": np.tile(bins.start_ms, len(groups)),
            "stop_ms": np.tile(bins.stop_ms, len(groups)),
            "mean": np.concatenate([group.mean(axis=0) for group in groups]),
            "standard_error": np.concatenate(errors),
        }
    )


def quality_notes(request: ClusteringRequest, summary: pd.DataFrame, has_halves: bool) -> list[str]:
    """Warn of one cluster that holds most units, and of clusters that may be noise."""
    notes, sizes = [], summary["units"]
    by_level = request.distance == "cosine" and request.normalisation in ("none", "baseline", "peak")
    if by_level and len(sizes) > 2 and sizes.max() > DOMINANT * sizes.sum():
        notes.append(
            f"One cluster holds {sizes.max():,} of {counted(sizes.sum(), 'unit')}: the cosine distance "
            "is small between all rates that stay near their baseline. To compare the responses alone, "
            "set normalisation to change."
        )
    if (
        has_halves
        and not request.responsive_only
        and len(noisy := summary["cluster"][summary["reliability"] < _RELIABLE])
    ):
        notes.append(
            f"In {'clusters' if len(noisy) > 1 else 'cluster'} {listing(noisy)}, most units' time courses "
            f"hardly repeat between halves of the trials (r < {_RELIABLE}): they are flat, or noise."
        )
    return notes


def status_notes(units: pd.DataFrame) -> list[str]:
    """Say which units are in no cluster, and why."""
    notes = []
    if len(silent := units["unit"][units["status"] == "silent"]):
        notes.append(f"Left {counted(len(silent), 'silent unit')} out of the tree: {listing(silent, 4)}.")
    if unresponsive := int((units["status"] == "unresponsive").sum()):
        notes.append(
            f"Set aside {counted(unresponsive, 'unit')} whose time course does not repeat between halves of "
            "the trials."
        )
    if outliers := int((units["status"] == "outlier").sum()):
        notes.append(f"Left {counted(outliers, 'outlier')} out of the clusters.")
    return notes
