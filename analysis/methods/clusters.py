"""Hierarchical clustering of units by their activity over the trial."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from spikelens.analysis import settings
from spikelens.analysis.errors import InputError
from spikelens.analysis.features.epochs import range_rates
from spikelens.analysis.features.normalisation import measure_baseline
from spikelens.analysis.features.selection import Selection
from spikelens.analysis.features.traces import Traces
from spikelens.analysis.features.van_rossum import Coincidences
from spikelens.analysis.models.hierarchy import Tree, trace_distances
from spikelens.analysis.models.trends import fit_lines
from spikelens.analysis.requests.clustering import Branch, ClusteringRequest
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import param
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import as_text, counted, listing
from spikelens.analysis.work import advance, stage

# From how often each group of trials is counted to [unit, unit].
Measure = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Clustering:
    """The tree of some of the trials, and the clusters taken from it."""

    repeats: np.ndarray  # [group of trials]: how often it counts
    distances: np.ndarray  # [unit, unit]
    tree: Tree
    branches: np.ndarray
    labels: np.ndarray  # [unit]: its cluster from 1, or 0 for an outlier
    cut: float | None
    smallest: int
    notes: list[str]

    @property
    def members(self) -> np.ndarray:
        """bool [cluster, unit]"""
        return self.labels == np.arange(1, self.labels.max() + 1)[:, None]

    def numbered_like(self, other: "Clustering") -> Self:
        """So that as many units as possible have the same number in both. Both have as many clusters."""
        from scipy.optimize import linear_sum_assignment

        _, match = linear_sum_assignment(self.members.astype(float) @ other.members.T, maximize=True)
        return replace(self, labels=np.r_[0, match + 1][self.labels])


class Clusters(ClusteringRequest):
    """Which units behave alike over the trial: a dendrogram beside their activity."""

    analysis = "clusters"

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
        request = super().resolve(context)
        units = len(request.choose(context.session).units)
        return request.filled(resamples=50 if units <= 200 else 10)

    def compute(self, context: Context) -> Result[Self]:
        everyone, rng = self.select(context.session), np.random.default_rng(self.seed)
        rates_hz = range_rates(everyone, *self.range_ms)
        fires = np.nansum(rates_hz, axis=0) > 0
        if fires.sum() < 2:
            raise InputError(
                f"units: clustering needs two units that fire in the range, and there are {fires.sum()}. "
                "Choose more units or trials, or widen the range."
            )
        selection = everyone.keep_units(fires)
        settings.CELLS.check(
            20 * int(fires.sum()) ** 2, "Comparing every pair of units", "Choose fewer units"
        )
        with stage("Comparing units", 0, 0.5):
            baseline = measure_baseline(selection, *self.range_ms)
            traces = Traces.measure(selection, self.bins, self.kernel, baseline, self.normalisation, rng)
            measure, everything = self._measure(selection, traces), np.ones(len(traces.trials), np.int64)
            shown = np.arange(len(everything)) % 2
            halved = self.held_out and len(shown) > 1
            grown, shown = (1 - shown, shown) if halved else (everything, everything)
            drawn = listed = self._cluster(measure, traces, grown, selection.unit_ids)
            # A height or a branch is read off the drawn tree, and means nothing in another.
            if halved and self.cut is None and not self.branches:
                listed = self._cluster(measure, traces, everything, selection.unit_ids).numbered_like(drawn)
        members, activity = listed.members, traces.normalised(shown)

        units = _unit_table(everyone.unit_ids, fires, listed, traces.normalised(everything))
        units["rate_hz"] = np.nanmean(rates_hz, axis=0)
        summary = pd.DataFrame({"cluster": np.arange(1, len(members) + 1), "units": members.sum(axis=1)})
        if context.session.ordered:
            units["slope_hz_per_trial"] = slopes = fit_lines(everyone.rows + 1, rates_hz).slope
            summary["rising"] = (members & (slopes[fires] > 0)).sum(axis=1)
            summary["falling"] = (members & (slopes[fires] < 0)).sum(axis=1)
        used_baseline = baseline.notes if self.normalisation in ("baseline", "change") else ()
        arrays = {"activity": activity.astype(np.float32), "branches": drawn.branches, "drawn": drawn.labels}
        result = Result(
            self,
            {"units": units, "clusters": summary, "traces": self._mean_traces(drawn.members, activity)},
            [*selection.notes, *used_baseline, *listed.notes, *_status_notes(units)],
            {**everyone.facts(), "clusters": len(members), "cut": drawn.cut, "held_out": halved},
            {**arrays, **asdict(drawn.tree)},
        )
        if not self.resamples or (groups := listed.repeats.sum()) < 2:
            return result
        context.publish(lambda: result)
        with stage("Resampling trials", 0.5, 1):
            repeats = rng.multinomial(groups, listed.repeats / groups, self.resamples)
            stability = self._stability(measure, repeats, listed)
        return replace(result, tables={**result.tables, "clusters": summary.assign(stability=stability)})

    def _measure(self, selection: Selection, traces: Traces) -> Measure:
        if self.distance != "van_rossum":
            return lambda repeats: trace_distances(traces.normalised(repeats), self.distance)
        pairs = Coincidences.measure(selection, self.range_ms, self.tau_ms, traces.groups)
        if self.normalisation == "none":
            return lambda repeats: pairs.distances(repeats, np.ones(len(selection.units)))
        return lambda repeats: pairs.distances(repeats, 1 / traces.baseline_hz(repeats))

    def _cluster(self, measure: Measure, traces: Traces, repeats: np.ndarray, ids: np.ndarray) -> Clustering:
        distances = measure(repeats)
        tree = Tree.grow(distances, self.linkage, rank=traces.normalised(repeats).argmax(axis=1))
        branches, cut, smallest, notes = self._choose_branches(tree, ids)
        return Clustering(repeats, distances, tree, branches, tree.label(branches), cut, smallest, notes)

    def _choose_branches(
        self, tree: Tree, ids: np.ndarray
    ) -> tuple[np.ndarray, float | None, int, list[str]]:
        """The nodes that are clusters, the height of any cut, the least size of a cluster, and notes."""
        notes = []
        if self.branches:
            found = [find_branch(tree, ids, branch) for branch in self.branches]
            if lost := found.count(None):
                notes.append(
                    f"Ignored {counted(lost, 'branch', 'branches')} whose units are not in the tree."
                )
            if lost < len(found):
                return np.unique([node for node in found if node is not None]), None, 1, notes
        assert self.clusters and self.smallest
        if self.cut is not None:
            merges = int(np.searchsorted(tree.heights, self.cut, side="right"))
            if not len(branches := tree.branches_after(merges, self.smallest)):
                raise InputError(
                    f"smallest: no branch below the cut has {self.smallest} units. Lower it or raise the cut."
                )
            return branches, self.cut, self.smallest, notes
        for smallest in range(max(1, min(self.smallest, tree.leaves // self.clusters)), 0, -1):
            merges = tree.merges_for(self.clusters, smallest)
            if len(branches := tree.branches_after(merges, smallest)) == self.clusters:
                break
        if len(branches) < self.clusters:
            notes.append(f"Only {tree.leaves} units fire, so there are as many clusters.")
        elif smallest < self.smallest:
            notes.append(
                f"No cut gives {self.clusters} clusters of at least {self.smallest} units, so they may be "
                f"as small as {smallest}."
            )
        cut = float(np.r_[0, tree.heights, 1.1 * tree.heights[-1]][merges : merges + 2].mean())
        return branches, cut, smallest, notes

    def _stability(self, measure: Measure, resamples: np.ndarray, clustering: Clustering) -> np.ndarray:
        """Each cluster's mean Jaccard index with its best match in a resample's tree, cut as finely."""
        members, smallest = clustering.members, clustering.smallest
        total = np.zeros(len(members))
        for done, repeats in enumerate(resamples, 1):
            tree = Tree.grow(measure(repeats), self.linkage, rank=np.zeros(members.shape[1]))
            if self.branches:  # a choice by hand cannot be repeated, so any branch may match
                branches = np.arange(len(tree.size))
            else:
                branches = tree.branches_after(tree.merges_for(len(members), smallest), smallest)
            total += tree.best_overlap(members, branches)
            advance(done / len(resamples))
        return total / len(resamples)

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


def find_branch(tree: Tree, ids: np.ndarray, branch: Branch) -> int | None:
    """The node that a branch names among the tree's units, if both of its units are there."""
    leaves = {as_text(unit): leaf for leaf, unit in enumerate(ids)}
    names = [as_text(unit) for unit in branch]
    return tree.joining([leaves[name] for name in names]) if set(names) <= leaves.keys() else None


def _unit_table(
    ids: np.ndarray, fires: np.ndarray, clustering: Clustering, activity: np.ndarray
) -> pd.DataFrame:
    """Every unit has a cluster: an outlier the nearest on average, and a silent unit the flattest."""
    members, distances = clustering.members, clustering.distances
    means = members / members.sum(axis=1, keepdims=True)
    cluster = np.full(len(ids), (means @ activity).std(axis=1).argmin() + 1)
    inside = members.any(axis=0)
    cluster[fires] = 1 + np.where(inside, members.argmax(axis=0), (means @ distances).argmin(axis=0))
    status = np.full(len(ids), "silent", object)
    status[fires] = np.where(inside, "member", "outlier")
    return pd.DataFrame({"unit": ids, "cluster": cluster, "status": status})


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
