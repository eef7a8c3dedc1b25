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
from ...core.problem.reading import unused_time_notes
from ...core.registry import register
from ...core.result import Result
from ...core.unit_columns import unit_values
from ...core.unit_pool import UnitPool
from ...decoding.metrics import correlation
from ...errors import InputError
from ...features.normalisation import measure_baseline
from ...features.selection import Selection
from ...features.traces import Traces, deal_trials
from ...stats.corrections import false_discovery
from ...stats.permutation import ALPHA
from ...stats.trends import fit_lines
from ...wording.literature import cite
from ...work import chunks, parallel_map, stage
from .clustering import Clustering, cluster_units
from .fields import Branch, ClusteringRequest, describe_clustering, estimate_unit_count, resolve_clustering
from .findings import cluster_findings, without_clusters
from .hierarchy import Tree, trace_distances
from .profiles import FALSE_DISCOVERY_RATE, FEWEST_TRIALS, SIGN_FLIPS, Profiles
from .summaries import STABLE, cluster_table, mean_traces, quality_notes, status_notes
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
        if facts["shapes_tested"]:
            text += (
                " Two clusters counted as different in shape if what one common time course left unexplained "
                "of their summed, noise-scaled rates exceeded the largest singular value of the noise, in "
                f"{SIGN_FLIPS} sign flips of the residuals of groups of trials. This corrects for every way "
                "of forming the clusters."
            )
        if facts["resampled"]:
            text += (
                " A cluster's stability is its mean Jaccard index with the most similar cluster in "
                f"{self.resamples} bootstrap resamples of the trials {cite('Hennig, 2007')}. It counted as "
                f"stable from {STABLE}, if it also differed in shape from every other."
            )
        return text


def _compute_clusters(request: Clusters, context: Context) -> Result[Clusters]:
    with stage("Averaging trials", 0, 0.3):
        pool = UnitPool.gather(request, context, partial(_measure_traces, request))
    traces = Traces.side_by_side([each.traces for each in pool.measured])
    groups = len(traces.trials)
    units = _units_table(request, pool, traces)
    in_tree, counts = (units["status"] == "outlier").to_numpy(), units["status"].value_counts()
    _check_unit_count(len(units) - counts.get("silent", 0), int(in_tree.sum()))
    is_screened = request.responsive_only and groups >= FEWEST_TRIALS
    facts = pool.facts() | {
        "silent": int(counts.get("silent", 0)),
        "unresponsive": int(counts.get("unresponsive", 0)) if is_screened else None,
        "held_out": request.held_out and groups > 1,
        "clusters": 0,
        "shapes_tested": False,
        "resampled": False,
    }
    notes = [*pool.notes(), *unused_time_notes(request, request.bins)]
    if request.responsive_only and not is_screened:
        notes.append(f"With fewer than {FEWEST_TRIALS} trials, no unit is set aside as unresponsive.")
    if in_tree.sum() < 2:
        tables = {"units": units, "clusters": cluster_table(units[:0], np.zeros((0, 0), bool))}
        return Result(
            request, tables, [*notes, *status_notes(units)], facts, findings=without_clusters(units)
        )
    return _clustered(
        Result(request, {"units": units}, notes, facts), context, pool, traces.of_units(in_tree)
    )


def _units_table(request: Clusters, pool: UnitPool[_Measured], traces: Traces) -> pd.DataFrame:
    """Before clustering: the units that go into the tree are outliers, until a cluster takes them."""
    mean_hz = np.concatenate([np.nanmean(each.rates_hz, axis=0) for each in pool.measured])
    status, odd = np.where(mean_hz > 0, "outlier", "silent").astype(object), np.arange(len(traces.trials)) % 2
    if request.responsive_only and len(odd) >= FEWEST_TRIALS:
        is_flat = false_discovery(Profiles.of(traces).repeat_p()[mean_hz > 0]) > FALSE_DISCOVERY_RATE
        status[np.flatnonzero(mean_hz > 0)[is_flat]] = "unresponsive"
    unassigned = pd.array([None] * len(status), "Int64")
    units = pd.DataFrame({"unit": pool.unit_ids, "cluster": unassigned, "status": status})
    if (areas := unit_values(pool, "area")) is not None:
        units["area"] = areas
    units["rate_hz"] = mean_hz
    units["reliability"] = correlation(*(traces.normalised(half, "none") for half in (odd, 1 - odd)))
    if not pool.pooled and pool.selections[0].session.ordered:
        units["slope_hz_per_trial"] = fit_lines(pool.selections[0].rows + 1, pool.measured[0].rates_hz).slope
    return units


def _clustered(
    screened: Result[Clusters], context: Context, pool: UnitPool[_Measured], traces: Traces
) -> Result[Clusters]:
    """Grow and cut the tree of the units that `traces` holds, and test its clusters."""
    request, units, rng = screened.request, screened.table, np.random.default_rng(screened.request.seed)
    in_tree, groups = (units["status"] == "outlier").to_numpy(), np.arange(len(traces.trials))
    grown, shown = (1 - groups % 2, groups % 2) if screened.facts["held_out"] else (np.ones_like(groups),) * 2
    with stage("Comparing units", 0.3, 0.5):
        distances, activity = (
            _distance_function(request, pool, in_tree, traces),
            traces.normalised(grown, request.scale),
        )
        clustering = cluster_units(request, distances(grown), activity, grown, pool.unit_ids[in_tree])
        members, is_tested = clustering.members, len(clustering.members) > 1 and len(groups) >= FEWEST_TRIALS
        p = Profiles.of(traces).difference_p(members, rng) if is_tested else None
    is_member = clustering.labels > 0
    units.loc[np.flatnonzero(in_tree)[is_member], "cluster"] = clustering.labels[is_member]
    units.loc[units["cluster"].notna(), "status"] = "member"
    units["nearest"] = clustering.nearest(in_tree, activity)
    summary, activity = cluster_table(units[in_tree], members), traces.normalised(shown, request.scale)
    if p is not None:
        summary["p"] = (p - np.eye(len(p))).max(axis=1)  # that of the cluster which it is most like
    facts = {"clusters": len(members), "cut": clustering.cut, "shapes_tested": is_tested}
    result = Result(
        request,
        {"units": units, "clusters": summary, "traces": mean_traces(request.bins, members, activity)}
        | pool.tables(),
        [
            *screened.notes,
            *clustering.notes,
            *status_notes(units),
            *quality_notes(request, summary, len(groups) > 1),
        ],
        screened.facts | facts | {"outliers": int((~is_member).sum())},
        {"activity": activity.astype(np.float32), "branches": clustering.branches, **vars(clustering.tree)},
        cluster_findings(summary, len(units), p),
    )
    if not request.resamples or grown.sum() < 2:
        return result
    context.publish(lambda: result)
    with stage("Resampling trials", 0.5, 1):
        summary = summary.assign(stability=_stability(request, clustering, distances, rng))
    summary["stable"] = (summary["stability"] >= STABLE) & (summary.get("p", 1) <= ALPHA)
    return replace(
        result,
        tables=result.tables | {"clusters": summary},
        facts=result.facts | {"resampled": True},
        findings=cluster_findings(summary, len(units), p),
    )


def _check_unit_count(firing: int, in_tree: int) -> None:
    if firing < 2:
        raise InputError(
            f"units: clustering needs two units that fire in the range, and there are {firing}. "
            "Choose more units or trials, or widen the range."
        )
    settings.CELLS.check(20 * in_tree**2, "Comparing every pair of units", "Choose fewer units")


def _stability(
    request: Clusters, clustering: Clustering, distances: Distances, rng: np.random.Generator
) -> np.ndarray:
    """[cluster]: the mean Jaccard index with its best match, over bootstrap resamples of the trials."""

    def overlaps(batch: np.ndarray) -> list[np.ndarray]:
        assert request.linkage is not None
        return [clustering.overlap(Tree.grow(distances(repeats), request.linkage)) for repeats in batch]

    groups = clustering.repeats.sum()
    resamples = rng.multinomial(groups, clustering.repeats / groups, request.resamples)
    batches = [
        resamples[part] for part in chunks(len(resamples), _PAIRS_PER_TASK // clustering.distances.size)
    ]
    return np.vstack(list(parallel_map(overlaps, batches))).mean(axis=0)


def _measure_traces(request: Clusters, selection: Selection, notes: list[str]) -> _Measured:
    baseline, groups = measure_baseline(selection, *request.range_ms), deal_trials(len(selection.rows))
    if request.normalisation in ("baseline", "change"):
        notes += baseline.notes
    return _Measured(
        Traces.measure(selection, request.bins, request.kernel, baseline, groups), groups, baseline.range_hz
    )


def _distance_function(
    request: Clusters, pool: UnitPool[_Measured], in_tree: np.ndarray, traces: Traces
) -> Distances:
    def between_traces(repeats: np.ndarray) -> np.ndarray:
        distances = trace_distances(traces.normalised(repeats, request.scale), str(request.distance))
        # One less a cosine is half the squared Euclidean distance between the traces at unit length.
        is_chord = request.linkage == "ward" and request.distance != "euclidean"
        return np.sqrt(2 * distances) if is_chord else distances

    if request.distance != "van_rossum":
        return between_traces
    if len(pool.selections) > 1:
        raise InputError(
            "distance: van Rossum compares spikes on the same trials. Choose another, or one session."
        )
    selection = pool.selections[0].keep_units(in_tree)
    pairs = Coincidences.measure(selection, request.range_ms, request.tau_ms, pool.measured[0].groups)
    if request.normalisation == "none":
        return lambda repeats: pairs.distances(repeats, np.ones(len(selection.units)))
    return lambda repeats: pairs.distances(repeats, 1 / traces.baseline_hz(repeats))
