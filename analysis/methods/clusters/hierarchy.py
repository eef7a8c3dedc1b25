"""Agglomerative clustering: distances between traces, the tree, and ways to cut it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

Linkage = Literal["ward", "average", "complete", "single"]


def trace_distances(traces: np.ndarray, distance: str) -> np.ndarray:
    """The distance between every two units' time courses.

    Parameters
    ----------
    traces : array [unit, time]
        Mean rates over time.
    distance : {"cosine", "correlation", "euclidean"}
        `euclidean` is the root mean square difference, so that it does not depend on the number of bins.

    Returns
    -------
    array [unit, unit]
        A trace of zeros is at cosine distance 1 from every other; a constant one, at correlation distance 1.
    """
    if distance == "euclidean":
        centred = traces - traces.mean(axis=0)
        products = centred @ centred.T / traces.shape[1]
        squares = np.diag(products)
        return np.sqrt((squares[:, None] + squares - 2 * products).clip(min=0))
    least = 1e-9 * np.linalg.norm(traces, axis=1, keepdims=True)
    if distance == "correlation":
        traces = traces - traces.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(traces, axis=1, keepdims=True)
    directions = traces / np.where(lengths > least, lengths, np.inf)
    products = directions @ directions.T
    return np.subtract(1, products, out=products).clip(min=0, out=products)


@dataclass(frozen=True, eq=False)
class Tree:
    """A dendrogram. Nodes are numbered as in SciPy: the leaves, then the merges from the lowest up.

    With the leaves in drawing order, a node holds those from `first[node]`, `size[node]` of them.
    """

    children: np.ndarray  # [merge, 2], in drawing order
    heights: np.ndarray  # [merge]
    first: np.ndarray  # [node]
    size: np.ndarray  # [node]

    @classmethod
    def grow(cls, distances: np.ndarray, linkage: Linkage, rank: np.ndarray | None = None) -> Self:
        """Cluster the leaves agglomeratively.

        Parameters
        ----------
        distances : array [leaf, leaf]
            Symmetric distances.
        linkage : {"ward", "average", "complete", "single"}
            Whether two clusters are as far apart as the variance that their merger adds, or as their mean,
            farthest or nearest pair. Ward's needs distances that are Euclidean in some space.
        rank : array [leaf], optional
            Of two branches, the one whose leaves have the lower mean rank is drawn first.

        Returns
        -------
        Tree
        """
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import squareform

        merges = hierarchy.linkage(squareform(distances, checks=False), linkage)
        leaves, children = len(distances), merges[:, :2].astype(np.int64).tolist()
        size = [1] * leaves + merges[:, 3].astype(np.int64).tolist()
        if rank is not None:
            total = rank.tolist()
            for pair in children:
                if total[pair[0]] * size[pair[1]] > total[pair[1]] * size[pair[0]]:
                    pair.reverse()
                total.append(total[pair[0]] + total[pair[1]])
        first = [0] * len(size)
        for node, (one, other) in reversed(list(enumerate(children, leaves))):
            first[one], first[other] = first[node], first[node] + size[one]
        return cls(np.array(children), merges[:, 2], np.array(first), np.array(size))

    @property
    def leaves(self) -> int:
        return len(self.heights) + 1

    @property
    def positions(self) -> np.ndarray:
        """Each leaf's place in drawing order."""
        return self.first[: self.leaves]

    def holds(self, node: int) -> np.ndarray:
        """bool [leaf]"""
        return (self.positions >= self.first[node]) & (self.positions < self.first[node] + self.size[node])

    def joining(self, leaves: Sequence[int]) -> int:
        """The lowest node that holds all these leaves."""
        places = self.positions[list(leaves)]
        return int(np.argmax((self.first <= places.min()) & (self.first + self.size > places.max())))

    def merges_for(self, clusters: int, smallest: int) -> int:
        """The number of merges below the highest cut that gives `clusters` branches of `smallest` leaves.

        Larger branches count too. If no cut gives so many, the highest cut that gives the most is taken.
        """
        large = (self.size >= smallest).astype(np.int64)
        gained = large[self.children].sum(axis=1) - large[self.leaves :]
        from_top = np.append(gained, large[-1])[::-1].cumsum()
        return len(self.heights) - int(np.argmax(from_top >= min(clusters, from_top.max())))

    def branches_after(self, merges: int, smallest: int) -> np.ndarray:
        """The nodes of `smallest` leaves or more that stand alone after the first `merges` merges."""
        standing = self.size[: self.leaves + merges] >= smallest
        standing[self.children[:merges]] = False
        return np.flatnonzero(standing)

    def label(self, branches: np.ndarray) -> np.ndarray:
        """Each leaf's cluster, from 1 in drawing order; 0 outside all. The innermost branch wins."""
        owner = np.full(self.leaves, -1)
        for node in np.sort(branches)[::-1]:
            owner[self.first[node] : self.first[node] + self.size[node]] = node
        numbers = {node: number for number, node in enumerate(dict.fromkeys([-1, *owner.tolist()]))}
        return np.array([numbers[node] for node in owner.tolist()])[self.positions]

    def best_overlap(self, membership: np.ndarray, branches: np.ndarray) -> np.ndarray:
        """[cluster]: the Jaccard index with the most similar of `branches`, from bool [cluster, leaf]."""
        running = np.zeros((len(membership), self.leaves + 1))
        running[:, self.positions + 1] = membership
        running = running.cumsum(axis=1)
        shared = running[:, self.first[branches] + self.size[branches]] - running[:, self.first[branches]]
        return (shared / (running[:, -1:] + self.size[branches] - shared)).max(axis=1, initial=0)
