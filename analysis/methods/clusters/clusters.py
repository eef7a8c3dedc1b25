"""Hierarchical clustering of units by their activity over the trial."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.unit_pool import UnitPool
from ...decoding.metrics import correlation
from ...errors import InputError
from ...features.normalisation import measure_baseline
from ...features.selection import Selection
from ...features.traces import Traces, deal_trials
from ...stats.trends import fit_lines
from ...work import chunks, parallel_map, stage
from .clustering import Clustering, cluster_units
from .fields import Branch, ClusteringRequest, describe_clustering, estimate_unit_count, resolve_clustering
from .hierarchy import Tree, trace_distances
from .summaries import cluster_table, mean_traces, quality_notes, status_notes
from .van_rossum import Coincidences

# Takes how often each group of trials counts, and gives the distances [unit, unit].
Distances = Callable[[np.ndarray], np.ndarray]
_PAIRS_PER_TASK = 500_000


class _Measured(NamedTuple):
    traces: Traces
    groups: np.ndarray  # [trial]: trials are halved and resampled in these groups
    rates_hz: np.ndarray  # [trial, unit], over the range


@register
class Clusters(ClusteringRequest):
    """Which units behave alike over the trial: a dendrogram beside their activity."""

    analysis = "clusters"
    scope = "any"

    resamples: int | None = param(
        None,
        "Resamples",
        "How often the trials are resampled to measure each cluster's stability; 0 for never.",
        ge=0,
        le=10_000,
        slider=(0, 10, 20, 50, 100, 200, 500),
        place="folded",
    )
    branch: Branch | None = param(
        None, "Selected branch", "The lowest branch that holds these two units.", place="hidden", display=True
    )

    def resolve(self, context: Context) -> Self:
        request = resolve_clustering(self, context)
        return request.filled(resamples=50 if estimate_unit_count(request, context) <= 200 else 10)

    def compute(self, context: Context) -> Result[Any]:
        return _compute_clusters(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = describe_clustering(self, facts)
        if facts["held_out"]:
            text += " The drawn tree was grown on a random half of the trials, and the other half is shown."
        if self.resamples:
            text += (
                " A cluster's stability is its mean Jaccard index with the most similar cluster in "
                f"{self.resamples} bootstrap resamples of the trials."
            )
        return text


def _compute_clusters(request: Clusters, context: Context) -> Result[Clusters]:
    rng = np.random.default_rng(request.seed)
    with stage("Averaging trials", 0, 0.3):
        pool = UnitPool.gather(request, context, partial(_measure_traces, request, rng))
    mean_hz = np.concatenate([np.nanmean(each.rates_hz, axis=0) for each in pool.measured])
    fires = mean_hz > 0
    _check_unit_count(int(fires.sum()))
    with stage("Comparing units", 0.3, 0.5):
        traces = Traces.side_by_side([each.traces for each in pool.measured], fires)
        distances, ids = _distance_function(request, pool, fires, traces), pool.unit_ids[fires]
        all_groups = np.ones(len(traces.trials), np.int64)
        odd_groups = np.arange(len(all_groups)) % 2
        even_groups = 1 - odd_groups
        whole, first_half, second_half = (
            traces.normalised(groups, request.normalisation)
            for groups in (all_groups, even_groups, odd_groups)
        )
        has_halves = len(all_groups) > 1
        held_out = request.held_out and has_halves
        # `drawn` is the clustering in the figure, and `listed` the one in the table.
        activity, groups = (first_half, even_groups) if held_out else (whole, all_groups)
        drawn = listed = cluster_units(request, distances(groups), activity, groups, ids)
        # A height or a branch belongs to the drawn tree; only a number of clusters applies to another.
        if held_out and request.cut is None and not request.branches:
            listed = cluster_units(request, distances(all_groups), whole, all_groups, ids).numbered_like(
                drawn
            )

    members, shown = listed.members, second_half if held_out else whole
    cluster, status = listed.assign(fires, whole)
    reliability = np.zeros(len(fires))
    reliability[fires] = correlation(first_half, second_half)
    units = pd.DataFrame(
        {
            "unit": pool.unit_ids,
            "cluster": cluster,
            "status": status,
            "rate_hz": mean_hz,
            "reliability": reliability,
        }
    )
    if not pool.pooled and context.session.ordered:
        units["slope_hz_per_trial"] = fit_lines(pool.selections[0].rows + 1, pool.measured[0].rates_hz).slope
    summary = cluster_table(units[fires], members)
    tables = {"units": units, "clusters": summary, "traces": mean_traces(request.bins, drawn.members, shown)}
    arrays = {"activity": shown.astype(np.float32), "branches": drawn.branches, "drawn": drawn.labels}
    result = Result(
        request,
        tables | pool.tables(),
        [*pool.notes(), *listed.notes, *status_notes(units), *quality_notes(request, summary, has_halves)],
        {**pool.facts(), "clusters": len(members), "cut": drawn.cut, "held_out": held_out},
        {**arrays, **vars(drawn.tree)},
    )
    if not request.resamples or listed.repeats.sum() < 2:
        return result
    context.publish(lambda: result)
    with stage("Resampling trials", 0.5, 1):
        stability = _stability(request, listed, distances, rng)
    return replace(result, tables={**result.tables, "clusters": summary.assign(stability=stability)})


def _check_unit_count(count: int) -> None:
    if count < 2:
        raise InputError(
            f"units: clustering needs two units that fire in the range, and there are {count}. "
            "Choose more units or trials, or widen the range."
        )
    settings.CELLS.check(20 * count**2, "Comparing every pair of units", "Choose fewer units")


def _stability(
    request: Clusters, clustering: Clustering, distances: Distances, rng: np.random.Generator
) -> np.ndarray:
    """[cluster]: the mean Jaccard index with its best match, over bootstrap resamples of the trials."""

    def overlaps(batch: np.ndarray) -> list[np.ndarray]:
        return [clustering.overlap(Tree.grow(distances(repeats), request.linkage)) for repeats in batch]

    groups = clustering.repeats.sum()
    resamples = rng.multinomial(groups, clustering.repeats / groups, request.resamples)
    batches = [
        resamples[part] for part in chunks(len(resamples), _PAIRS_PER_TASK // clustering.distances.size)
    ]
    return np.vstack(list(parallel_map(overlaps, batches))).mean(axis=0)


def _measure_traces(
    request: Clusters, rng: np.random.Generator, selection: Selection, notes: list[str]
) -> _Measured:
    baseline, groups = measure_baseline(selection, *request.range_ms), deal_trials(len(selection.rows), rng)
    if request.normalisation in ("baseline", "change"):
        notes += baseline.notes
    return _Measured(
        Traces.measure(selection, request.bins, request.kernel, baseline, groups), groups, baseline.range_hz
    )


def _distance_function(
    request: Clusters, pool: UnitPool[_Measured], fires: np.ndarray, traces: Traces
) -> Distances:
    if request.distance != "van_rossum":
        return lambda repeats: trace_distances(
            traces.normalised(repeats, request.normalisation), request.distance
        )
    if len(pool.selections) > 1:
        raise InputError(
            "distance: van Rossum compares spikes on the same trials. Choose another, or one session."
        )
    selection = pool.selections[0].keep_units(fires)
    pairs = Coincidences.measure(selection, request.range_ms, request.tau_ms, pool.measured[0].groups)
    if request.normalisation == "none":
        return lambda repeats: pairs.distances(repeats, np.ones(len(selection.units)))
    return lambda repeats: pairs.distances(repeats, 1 / traces.baseline_hz(repeats))
