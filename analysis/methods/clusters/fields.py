"""The fields that group units by their activity."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from ...core.context import Context
from ...core.params import param
from ...core.whole_trial import SmoothedRequest
from ...errors import InputError
from ...features.filters import Value
from ...text import as_text, counted
from .hierarchy import Linkage, Tree

# A branch is named by two units, as the lowest that holds both. That keeps a meaning when the tree changes.
Branch = tuple[Value, Value]


class ClusteringRequest(SmoothedRequest):
    clusters: int | None = param(
        None,
        "Clusters",
        "How many clusters the tree is cut into.",
        ge=1,
        le=10_000,
        slider=(2, 3, 4, 5, 6, 7, 8, 10, 12),
        when={"branches": (None,), "cut": (None,)},
    )
    cut: float | None = param(
        None,
        "Cut at distance",
        "Cuts the tree at this height, in place of a number of clusters.",
        ge=0,
        empty="none",
        when={"branches": (None,)},
        place="folded",
    )
    smallest: int | None = param(
        None,
        "Smallest cluster",
        "Units in smaller branches are outliers. By default 1, or a hundredth of the units if that is more.",
        ge=1,
        le=10_000,
        slider=(1, 2, 3, 5, 10, 20, 50),
        when={"branches": (None,)},
        place="folded",
    )
    branches: Annotated[tuple[Branch, ...], Field(min_length=1, max_length=100)] | None = param(
        None,
        "Branches",
        "Clusters chosen by hand, in place of a cut: each is the lowest branch that holds two given units.",
        place="hidden",
    )
    distance: Literal["cosine", "correlation", "euclidean", "van_rossum"] = param(
        "cosine", "Distance", "Between mean rates over time; van Rossum compares spikes, trial by trial."
    )
    tau_ms: float = param(
        200,
        "Time constant",
        "How far apart two spikes can be and still count as alike.",
        unit="ms",
        ge=0.1,
        le=10_000,
        slider=(2, 5, 10, 25, 50, 100, 200, 500),
        when={"distance": ("van_rossum",)},
    )
    linkage: Linkage = param(
        "average", "Linkage", "Two clusters are as far apart as their mean, farthest or nearest pair."
    )
    held_out: bool = param(
        True,
        "Show held-out trials",
        "Draws the tree of half of the trials beside the other half, where noise cannot pass for a type.",
        place="folded",
    )

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        if len(sources := context.study.sources) == 1:
            return request.with_usual_sizes(len(request.choose(context.session).units))
        # Counting a study's units would read every session, so the first stands for them all.
        listed = request.units if isinstance(request.units, tuple) else ()
        return request.with_usual_sizes(len(listed) or len(context.session.units) * len(sources))

    def with_usual_sizes(self, units: int) -> Self:
        return self.filled(clusters=min(6, max(2, round(units**0.5))), smallest=max(1, units // 100))

    def choose_branches(self, tree: Tree, ids: np.ndarray) -> tuple[np.ndarray, float | None, int, list[str]]:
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

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        distance = {
            "van_rossum": f"the single-trial van Rossum distance (time constant {self.tau_ms:g} ms)",
            "euclidean": "the Euclidean distance between their trial-averaged rates",
        }.get(self.distance, f"the {self.distance} distance between their trial-averaged rates")
        how = "chosen by hand from" if self.branches else "cut from"
        return (
            f"{super().methods_text(facts)} Units were clustered by {distance} with {self.linkage} linkage, "
            f"and {facts['clusters']} clusters were {how} the tree."
        )


def find_branch(tree: Tree, ids: np.ndarray, branch: Branch) -> int | None:
    """The node that a branch names among the tree's units, if both of its units are there."""
    leaves = {as_text(unit): leaf for leaf, unit in enumerate(ids)}
    names = [as_text(unit) for unit in branch]
    return tree.joining([leaves[name] for name in names]) if set(names) <= leaves.keys() else None
