"""The clusters taken from a tree: who belongs where, and whether they come back in a resample."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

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

    def numbered_like(self, other: "Clustering") -> Self:
        """So that as many units as possible have the same number in both. Both have as many clusters."""
        from scipy.optimize import linear_sum_assignment

        _, match = linear_sum_assignment(self.members.astype(float) @ other.members.T, maximize=True)
        return replace(self, labels=np.r_[0, match + 1][self.labels])

    def overlap(self, other: Tree) -> np.ndarray:
        """[cluster]: the Jaccard index with its best match in another tree, cut as finely."""
        if self.cut is None:  # a choice by hand cannot be repeated, so any branch may match
            branches = np.arange(len(other.size))
        else:
            branches = other.branches_after(other.merges_for(len(self.members), self.smallest), self.smallest)
        return other.best_overlap(self.members, branches)

    def assign(self, fires: np.ndarray, activity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every unit's cluster and status. An outlier has the nearest, and a silent one the flattest."""
        means = self.members / self.members.sum(axis=1, keepdims=True)
        cluster = np.full(len(fires), (means @ activity).std(axis=1).argmin() + 1)
        cluster[fires] = np.where(self.labels > 0, self.labels, (means @ self.distances).argmin(axis=0) + 1)
        status = np.full(len(fires), "silent", object)
        status[fires] = np.where(self.labels > 0, "member", "outlier")
        return cluster, status
