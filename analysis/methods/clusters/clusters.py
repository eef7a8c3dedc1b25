"""Hierarchical clustering of units by their activity over the trial."""

from collections.abc import Callable, Mapping
from dataclasses import replace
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
from ...text import counted, listing
from ...work import chunks, parallel_map, stage
from .clustering import Clustering
from .fields import Branch, ClusteringRequest
from .hierarchy import Tree, trace_distances
from .van_rossum import Coincidences

# From how often each group of trials is counted to [unit, unit].
Measure = Callable[[np.ndarray], np.ndarray]
_PAIRS_PER_TASK = 500_000
_DOMINANT = 0.7  # share of the units
_RELIABLE = 0.2  # correlation between the time courses of two halves of the trials


class _Measured(NamedTuple):
    traces: Traces
    groups: np.ndarray  # [trial]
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

    def with_usual_sizes(self, units: int) -> Self:
        return super().with_usual_sizes(units).filled(resamples=50 if units <= 200 else 10)

    def compute(self, context: Context) -> Result[Self]:
        rng = np.random.default_rng(self.seed)
        with stage("Averaging trials", 0, 0.3):
            pool = UnitPool.gather(
                self, context, lambda selection, notes: self._traces(selection, notes, rng)
            )
        mean_hz = np.concatenate([np.nanmean(each.rates_hz, axis=0) for each in pool.measured])
        if (count := int((fires := mean_hz > 0).sum())) < 2:
            raise InputError(
                f"units: clustering needs two units that fire in the range, and there are {count}. "
                "Choose more units or trials, or widen the range."
            )
        settings.CELLS.check(20 * count**2, "Comparing every pair of units", "Choose fewer units")
        with stage("Comparing units", 0.3, 0.5):
            traces = Traces.side_by_side([each.traces for each in pool.measured], fires)
            measure, everything = self._measure(pool, fires, traces), np.ones(len(traces.trials), np.int64)
            odd, ids = np.arange(len(everything)) % 2, pool.unit_ids[fires]
            whole, first, second = (
                traces.normalised(each, self.normalisation) for each in (everything, 1 - odd, odd)
            )
            if halved := self.held_out and len(odd) > 1:
                drawn = listed = self._cluster(measure, first, 1 - odd, ids)
            # A height or a branch is read off the drawn tree, and means nothing in another.
            if not halved:
                drawn = listed = self._cluster(measure, whole, everything, ids)
            elif self.cut is None and not self.branches:
                listed = self._cluster(measure, whole, everything, ids).numbered_like(drawn)
        members, activity = listed.members, second if halved else whole

        cluster, status = listed.assign(fires, whole)
        reliability = np.zeros(len(fires))
        reliability[fires] = correlation(first, second)
        units = pd.DataFrame(
            {
                "unit": pool.unit_ids,
                "cluster": cluster,
                "status": status,
                "rate_hz": mean_hz,
                "reliability": reliability,
            }
        )
        summary = pd.DataFrame({"cluster": np.arange(1, len(members) + 1), "units": members.sum(axis=1)})
        summary["reliability"] = [np.median(reliability[fires][inside]) for inside in members]
        if not pool.pooled and context.session.ordered:
            slopes = fit_lines(pool.selections[0].rows + 1, pool.measured[0].rates_hz).slope
            units["slope_hz_per_trial"] = slopes
            summary["rising"] = (members & (slopes[fires] > 0)).sum(axis=1)
            summary["falling"] = (members & (slopes[fires] < 0)).sum(axis=1)
        tables = {"units": units, "clusters": summary, "traces": self._mean_traces(drawn.members, activity)}
        arrays = {"activity": activity.astype(np.float32), "branches": drawn.branches, "drawn": drawn.labels}
        result = Result(
            self,
            tables | pool.tables(),
            [*pool.notes(), *listed.notes, *_status_notes(units), *self._doubts(summary, len(odd) > 1)],
            {**pool.facts(), "clusters": len(members), "cut": drawn.cut, "held_out": halved},
            {**arrays, **vars(drawn.tree)},
        )
        if not self.resamples or (groups := listed.repeats.sum()) < 2:
            return result
        context.publish(lambda: result)

        def overlaps(batch: np.ndarray) -> list[np.ndarray]:
            return [listed.overlap(Tree.grow(measure(repeats), self.linkage)) for repeats in batch]

        with stage("Resampling trials", 0.5, 1):
            resamples = rng.multinomial(groups, listed.repeats / groups, self.resamples)
            batches = [resamples[part] for part in chunks(len(resamples), _PAIRS_PER_TASK // count**2)]
            stability = np.vstack(list(parallel_map(overlaps, batches))).mean(axis=0)
        return replace(result, tables={**result.tables, "clusters": summary.assign(stability=stability)})

    def _traces(self, selection: Selection, notes: list[str], rng: np.random.Generator) -> _Measured:
        baseline, groups = measure_baseline(selection, *self.range_ms), deal_trials(len(selection.rows), rng)
        notes += baseline.notes if self.normalisation in ("baseline", "change") else ()
        return _Measured(
            Traces.measure(selection, self.bins, self.kernel, baseline, groups), groups, baseline.range_hz
        )

    def _measure(self, pool: UnitPool[_Measured], fires: np.ndarray, traces: Traces) -> Measure:
        if self.distance != "van_rossum":
            return lambda repeats: trace_distances(
                traces.normalised(repeats, self.normalisation), self.distance
            )
        if len(pool.selections) > 1:
            raise InputError(
                "distance: van Rossum compares spikes on the same trials. Choose another, or one session."
            )
        selection = pool.selections[0].keep_units(fires)
        pairs = Coincidences.measure(selection, self.range_ms, self.tau_ms, pool.measured[0].groups)
        if self.normalisation == "none":
            return lambda repeats: pairs.distances(repeats, np.ones(len(selection.units)))
        return lambda repeats: pairs.distances(repeats, 1 / traces.baseline_hz(repeats))

    def _doubts(self, summary: pd.DataFrame, has_halves: bool) -> list[str]:
        notes, sizes = [], summary["units"]
        by_level = self.distance == "cosine" and self.normalisation in ("none", "baseline", "peak")
        if by_level and len(sizes) > 2 and sizes.max() > _DOMINANT * sizes.sum():
            notes.append(
                f"One cluster holds {sizes.max():,} of {counted(sizes.sum(), 'unit')}: the cosine distance "
                "is small between all rates that stay near their baseline. To compare the responses alone, "
                "set normalisation to change."
            )
        if has_halves and len(noisy := summary["cluster"][summary["reliability"] < _RELIABLE]):
            notes.append(
                f"In cluster{'s' * (len(noisy) > 1)} {listing(noisy)}, most units' time courses "
                f"hardly repeat between halves of the trials (r < {_RELIABLE}): they are flat, or noise."
            )
        return notes

    def _cluster(
        self, measure: Measure, activity: np.ndarray, repeats: np.ndarray, ids: np.ndarray
    ) -> Clustering:
        distances = measure(repeats)
        tree = Tree.grow(distances, self.linkage, rank=activity.argmax(axis=1))
        branches, cut, smallest, notes = self.choose_branches(tree, ids)
        return Clustering(repeats, distances, tree, branches, tree.label(branches), cut, smallest, notes)

    def _mean_traces(self, members: np.ndarray, activity: np.ndarray) -> pd.DataFrame:
        bins, groups = self.bins, [activity[inside] for inside in members]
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

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        stability = (
            f" A cluster's stability is its mean Jaccard index with the most similar cluster in "
            f"{self.resamples} bootstrap resamples of the trials."
        )
        halves = " The drawn tree was grown on a random half of the trials, and the other half is shown."
        return super().methods_text(facts) + halves * facts["held_out"] + stability * bool(self.resamples)


def _status_notes(units: pd.DataFrame) -> list[str]:
    notes = []
    if len(silent := units["unit"][units["status"] == "silent"]):
        notes.append(
            f"Left {counted(len(silent), 'silent unit')} out of the tree ({listing(silent, 4)}); the table "
            "lists them with the flattest cluster."
        )
    if outliers := int((units["status"] == "outlier").sum()):
        notes.append(
            f"Left {counted(outliers, 'outlier')} out of the clusters; the table lists each with the nearest."
        )
    return notes
