"""The clusters taken from a tree: which units they hold, and how well they match those of a resample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import InputError
from ...text import as_text, counted
from .fields import Branch, ClusteringRequest
from .hierarchy import Tree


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

    @cached_property
    def members(self) -> np.ndarray:
        """bool [cluster, unit]"""
        return self.labels == np.arange(1, self.labels.max() + 1)[:, None]

    def overlap(self, other: Tree) -> np.ndarray:
        """[cluster]: the Jaccard index with its best match in another tree, cut into equally many."""
        if self.cut is None:  # a choice by hand cannot be repeated, so any branch may match
            branches = np.arange(len(other.size))
        else:
            branches = other.branches_after(other.merges_for(len(self.members), self.smallest), self.smallest)
        return other.best_overlap(self.members, branches)

    def nearest(self, in_tree: np.ndarray, activity: np.ndarray) -> np.ndarray:
        """Each unit's own or nearest cluster; for a unit that is not in the tree, the flattest."""
        means = self.members / self.members.sum(axis=1, keepdims=True)
        cluster = np.full(len(in_tree), (means @ activity).std(axis=1).argmin() + 1)
        cluster[in_tree] = np.where(self.labels > 0, self.labels, (means @ self.distances).argmin(axis=0) + 1)
        return cluster


def cluster_units(
    request: ClusteringRequest,
    distances: np.ndarray,
    activity: np.ndarray,
    repeats: np.ndarray,
    ids: np.ndarray,
) -> Clustering:
    """Grow the tree of `distances`, with units that peak early in `activity` drawn first, and cut it."""
    assert request.linkage is not None
    tree = Tree.grow(distances, request.linkage, rank=activity.argmax(axis=1))
    branches, cut, smallest, notes = _choose_branches(request, tree, ids)
    return Clustering(repeats, distances, tree, branches, tree.label(branches), cut, smallest, notes)


def _choose_branches(
    request: ClusteringRequest, tree: Tree, ids: np.ndarray
) -> tuple[np.ndarray, float | None, int, list[str]]:
    """The nodes that are clusters, the height of any cut, the least size of a cluster, and notes."""
    notes = []
    if request.branches:
        found = [find_branch(tree, ids, branch) for branch in request.branches]
        if lost := found.count(None):
            notes.append(f"Ignored {counted(lost, 'branch', 'branches')} whose units are not in the tree.")
        if lost < len(found):
            return np.unique([node for node in found if node is not None]), None, 1, notes
    assert request.clusters and request.smallest
    if request.cut is not None:
        merges = int(np.searchsorted(tree.heights, request.cut, side="right"))
        if not len(branches := tree.branches_after(merges, request.smallest)):
            raise InputError(
                f"smallest: no branch below the cut has {request.smallest} units. Lower it or raise the cut."
            )
        return branches, request.cut, request.smallest, notes
    for smallest in range(max(1, min(request.smallest, tree.leaves // request.clusters)), 0, -1):
        merges = tree.merges_for(request.clusters, smallest)
        if len(branches := tree.branches_after(merges, smallest)) == request.clusters:
            break
    if len(branches) < request.clusters:
        notes.append(f"Only {tree.leaves} units are in the tree, so there are as many clusters.")
    elif smallest < request.smallest:
        notes.append(
            f"No cut gives {request.clusters} clusters of at least {request.smallest} units, so they may be "
            f"as small as {smallest}."
        )
    # The cut is drawn halfway between the last merge that is kept and the next.
    cut = float(np.r_[0, tree.heights, 1.1 * tree.heights[-1]][merges : merges + 2].mean())
    return branches, cut, smallest, notes


def find_branch(tree: Tree, ids: np.ndarray, branch: Branch) -> int | None:
    """The node that a branch names among the tree's units, if both of its units are there."""
    leaves = {as_text(unit): leaf for leaf, unit in enumerate(ids)}
    names = [as_text(unit) for unit in branch]
    return tree.joining([leaves[name] for name in names]) if set(names) <= leaves.keys() else None
