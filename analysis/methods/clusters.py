"""Hierarchical clustering of units by their activity over the trial."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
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
    held_out: bool = param(
        False,
        "Show held-out trials",
        "Grows the tree on half of the trials and draws the other half, where noise cannot pass for a type.",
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
            measure, (grown, drawn) = self._measure(selection, traces), self._split(len(traces.trials))
            activity, distances = traces.normalised(drawn), measure(grown)
        tree = Tree.grow(distances, self.linkage, rank=traces.normalised(grown).argmax(axis=1))
        branches, cut, notes = self._choose_branches(tree, selection.unit_ids)
        labels = tree.label(branches)
        members = labels == np.arange(1, labels.max() + 1)[:, None]

        units = _unit_table(everyone.unit_ids, fires, members, distances, activity)
        units["rate_hz"] = np.nanmean(rates_hz, axis=0)
        summary = pd.DataFrame({"cluster": np.arange(1, len(members) + 1), "units": members.sum(axis=1)})
        if context.session.ordered:
            units["slope_hz_per_trial"] = slopes = fit_lines(everyone.rows + 1, rates_hz).slope
            summary["rising"] = (members & (slopes[fires] > 0)).sum(axis=1)
            summary["falling"] = (members & (slopes[fires] < 0)).sum(axis=1)
        used_baseline = baseline.notes if self.normalisation in ("baseline", "change") else ()
        result = Result(
            self,
            {"units": units, "clusters": summary, "traces": self._mean_traces(members, activity)},
            [*selection.notes, *used_baseline, *notes, *_status_notes(units)],
            {**everyone.facts(), "clusters": len(members), "cut": cut},
            {"activity": activity.astype(np.float32), "branches": branches, **asdict(tree)},
        )
        if not self.resamples or grown.sum() < 2:
            return result
        context.publish(lambda: result)
        with stage("Resampling trials", 0.5, 1):
            repeats = rng.multinomial(grown.sum(), grown / grown.sum(), self.resamples)
            stability = self._stability(measure, repeats, members)
        return replace(result, tables={**result.tables, "clusters": summary.assign(stability=stability)})

    def _split(self, groups: int) -> tuple[np.ndarray, np.ndarray]:
        """How often each group of trials counts in the tree, and in the activity that is drawn."""
        if not self.held_out:
            return np.ones(groups, np.int64), np.ones(groups, np.int64)
        if groups < 2:
            raise InputError("held_out: one trial cannot be halved. Keep more trials.")
        return 1 - np.arange(groups) % 2, np.arange(groups) % 2

    def _measure(self, selection: Selection, traces: Traces) -> Measure:
        if self.distance != "van_rossum":
            return lambda repeats: trace_distances(traces.normalised(repeats), self.distance)
        pairs = Coincidences.measure(selection, self.range_ms, self.tau_ms, traces.groups)
        if self.normalisation == "none":
            return lambda repeats: pairs.distances(repeats, np.ones(len(selection.units)))
        return lambda repeats: pairs.distances(repeats, 1 / traces.baseline_hz(repeats))

    def _choose_branches(self, tree: Tree, ids: np.ndarray) -> tuple[np.ndarray, float | None, list[str]]:
        """The nodes that are clusters, the height of the cut if there is one, and notes."""
        notes = []
        if self.branches:
            found = [find_branch(tree, ids, branch) for branch in self.branches]
            if lost := found.count(None):
                notes.append(
                    f"Ignored {counted(lost, 'branch', 'branches')} whose units are not in the tree."
                )
            if lost < len(found):
                return np.unique([node for node in found if node is not None]), None, notes
        assert self.clusters and self.smallest
        if self.cut is None:
            merges = tree.merges_for(self.clusters, self.smallest)
            cut = float(np.r_[0, tree.heights, 1.1 * tree.heights[-1]][merges : merges + 2].mean())
        else:
            merges, cut = int(np.searchsorted(tree.heights, self.cut, side="right")), self.cut
        branches = tree.branches_after(merges, self.smallest)
        if not len(branches):
            raise InputError(
                f"smallest: no branch below the cut has {self.smallest} units. Lower it, or raise the cut."
            )
        if self.cut is None and len(branches) < self.clusters:
            notes.append(
                f"No cut gives {self.clusters} clusters of at least {counted(self.smallest, 'unit')}; "
                f"this one gives {len(branches)}."
            )
        return branches, cut, notes

    def _stability(self, measure: Measure, resamples: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Each cluster's mean Jaccard index with its best match in a resample's tree, cut as finely."""
        total, smallest = np.zeros(len(members)), self.smallest or 1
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
        halves = " The tree was grown on a random half of the trials, and the other half is shown."
        return super().methods_text(facts) + halves * self.held_out + stability * bool(self.resamples)


def find_branch(tree: Tree, ids: np.ndarray, branch: Branch) -> int | None:
    """The node that a branch names among the tree's units, if both of its units are there."""
    leaves = {as_text(unit): leaf for leaf, unit in enumerate(ids)}
    names = [as_text(unit) for unit in branch]
    return tree.joining([leaves[name] for name in names]) if set(names) <= leaves.keys() else None


def _unit_table(
    ids: np.ndarray, fires: np.ndarray, members: np.ndarray, distances: np.ndarray, activity: np.ndarray
) -> pd.DataFrame:
    """Every unit has a cluster: an outlier the nearest on average, and a silent unit the flattest."""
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
