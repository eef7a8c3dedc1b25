"""The balanced accuracy of `lda` under hundreds of permutations of several labels, from one factorisation.

A training set's shrunk total covariance does not depend on the labels, so it is whitened once.
Permutations are taken in tiles of `LANES`, which lie along the last axis of every array.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...decoding.classifiers.discriminant import shrunk_covariance
from ...decoding.kernels import index, kernel
from ...decoding.lanes import LANES, add_product, empty_lanes, load, spread, store, where_greater
from ...decoding.linalg import inverse_root
from ...decoding.plan import Plan
from ...decoding.training import Training
from ...work import checkpoint
from .weights import weigh_by_classes, weigh_by_features

_ROWS = 5  # of a product, at once: as many running sums as the registers hold
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Whitened:
    """Features, and how each split's training set whitens them. Trials are in the order of their splits."""

    features: np.ndarray  # [window, feature, trial], less their overall mean so that sums lose no digits
    means: np.ndarray  # [window, split, feature], of the training trials
    factors: np.ndarray  # [window, split, feature, feature], lower triangular
    tested: np.ndarray  # [window, trial, feature], whitened by the split that tests the trial

    @classmethod
    def of(cls, trainings: list[Training], shrinkage: float | None) -> Self:
        overall = trainings[0].block.features.mean(axis=1, keepdims=True)
        roots = [inverse_root(shrunk_covariance(training, shrinkage)) for training in trainings]
        tested = [(each.held_out - each.mean) @ root for each, root in zip(trainings, roots, strict=True)]
        arrays = (
            np.concatenate([training.held_out - overall for training in trainings], axis=1).mT,
            np.concatenate([training.mean - overall for training in trainings], axis=1),
            np.stack([root.mT for root in roots], axis=1),
            np.concatenate(tested, axis=1),
        )
        return cls(*map(np.ascontiguousarray, arrays))


@dataclass(frozen=True, eq=False)
class Permuted:
    """A plan's permutations in tiles, the last filled up with copies. Trials are in the splits' order."""

    count: int
    bounds: np.ndarray  # [split + 1]: where each split's test trials start
    members: np.ndarray  # [tile, class, trial, lane]: 1 where the trial is of that class
    sizes: np.ndarray  # [tile, split, class, lane], in training
    worth: np.ndarray  # [tile, class, lane]: what a right prediction adds to the score

    @classmethod
    def of(cls, plan: Plan) -> Self:
        count = len(plan.labels)
        tiles = np.arange(-(-count // LANES) * LANES).clip(max=count - 1).reshape(-1, LANES)
        labels = plan.labels[:, np.concatenate([split.test for split in plan.splits])][tiles].mT
        members = empty_lanes((len(tiles), plan.classes, labels.shape[1]))
        members[:] = labels[:, None] == np.arange(plan.classes)[:, None, None]
        sizes = plan.class_sizes[:, tiles].transpose(1, 0, 3, 2)
        arrays = members, sizes, 1 / (plan.classes * members.sum(axis=2))
        bounds = np.cumsum([0, *(len(split.test) for split in plan.splits)])
        return cls(count, bounds, *(np.ascontiguousarray(array, np.float32) for array in arrays))


def is_plain(plan: Plan) -> bool:
    """Whether every trial is tested once, on its own label, and trains every other split with all classes."""
    trials = plan.labels.shape[1]
    return (
        plan.classes > 1
        and plan.truth is None
        and plan.weights is None
        and plan.donors is None
        and sum(len(split.test) for split in plan.splits) == trials
        and all(len(split.train) + len(split.test) == trials for split in plan.splits)
        and not any(plan.lacks_a_class)
    )


def permuted_scores(whitened: Whitened, permuted: Permuted) -> np.ndarray:
    """The balanced accuracy [window, permutation], pooled over the splits of a plan that `is_plain`."""
    checkpoint()
    scores = np.zeros((len(whitened.features), len(permuted.members), LANES), np.float32)
    features = whitened.features, whitened.means, whitened.factors, whitened.tested
    _score(*features, permuted.bounds, permuted.members, permuted.sizes, permuted.worth, scores)
    return scores.reshape(len(scores), -1)[:, : permuted.count]


@kernel
def _score(
    features: np.ndarray,
    means: np.ndarray,
    factors: np.ndarray,
    tested: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    sizes: np.ndarray,
    worth: np.ndarray,
    scores: np.ndarray,
) -> None:
    (windows, splits, width), (tiles, classes, trials, _) = means.shape, members.shape
    others = classes - 1
    raw, sums = empty_lanes((others, splits, width)), empty_lanes((others, width))
    along, offsets = empty_lanes((others, trials)), empty_lanes((others,))
    weights, matrix = (
        empty_lanes((others, width)),
        np.empty((min(others, width) + 1, min(others, width), LANES)),
    )
    for window in range(windows):
        for tile in range(tiles):
            for code in range(others):
                for split in range(splits):
                    first, last = bounds[split], bounds[split + 1]
                    _multiply(
                        features[window], members[tile, code + 1], raw[code, split], 0, width, first, last
                    )
                _to_training_sums(raw[code], means[window], sizes[tile], code + 1)
            for split in range(splits):
                first, last = bounds[split], bounds[split + 1]
                for code in range(others):
                    for top in range(0, width, _ROWS):  # row by row, to skip the factor's zeros
                        bottom = min(top + _ROWS, width)
                        _multiply(
                            factors[window, split], raw[code, split], sums[code], top, bottom, 0, bottom
                        )
                if others <= width:
                    weigh_by_classes(sums, sizes[tile, split], matrix, weights, offsets)
                else:
                    weigh_by_features(sums, sizes[tile, split], matrix, weights, offsets)
                for code in range(others):
                    _multiply(tested[window], weights[code], along[code], first, last, 0, width)
                _add_hits(along, offsets, members[tile], worth[tile], first, last, scores[window], tile)


@kernel
def _multiply(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, top: int, bottom: int, first: int, last: int
) -> None:
    """`out[top:bottom] = left[top:bottom, first:last] @ right[first:last]`."""
    for row in range(top, bottom, _ROWS):
        # Past the bottom, the last row is computed again.
        i, j, k = index(row), index(min(row + 1, bottom - 1)), index(min(row + 2, bottom - 1))
        m, n = index(min(row + 3, bottom - 1)), index(min(row + 4, bottom - 1))
        of_i = of_j = of_k = of_m = of_n = spread(0)
        for inner in range(index(first), index(last)):
            lanes = load(right, (inner,))
            of_i = add_product(of_i, spread(left[i, inner]), lanes)
            of_j = add_product(of_j, spread(left[j, inner]), lanes)
            of_k = add_product(of_k, spread(left[k, inner]), lanes)
            of_m = add_product(of_m, spread(left[m, inner]), lanes)
            of_n = add_product(of_n, spread(left[n, inner]), lanes)
        store(out, (i,), of_i)
        store(out, (j,), of_j)
        store(out, (k,), of_k)
        store(out, (m,), of_m)
        store(out, (n,), of_n)


@kernel
def _to_training_sums(sums: np.ndarray, means: np.ndarray, sizes: np.ndarray, code: int) -> None:
    """Turn a class's `sums` over each split's test trials into its centred sums over the training trials."""
    splits, width = means.shape
    for feature in range(width):
        total = spread(0)
        for split in range(splits):
            total = add_product(total, spread(1), load(sums, (split, feature)))
        for split in range(splits):
            trained = add_product(total, spread(-1), load(sums, (split, feature)))
            centred = add_product(trained, spread(-means[split, feature]), load(sizes, (split, code)))
            store(sums, (split, feature), centred)


@kernel
def _add_hits(
    along: np.ndarray,
    offsets: np.ndarray,
    members: np.ndarray,
    worth: np.ndarray,
    first: int,
    last: int,
    scores: np.ndarray,
    tile: int,
) -> None:
    """Predict the trials from `first` to `last`, and add what the right predictions are worth."""
    score, others = load(scores, (tile,)), len(along)
    for trial in range(first, last):
        best = spread(_TIE)  # the first class wins ties
        gained = add_product(spread(0), load(members, (0, trial)), load(worth, (0,)))
        for row in range(others):
            lead = add_product(load(offsets, (row,)), spread(1), load(along, (row, trial)))
            if_chosen = add_product(spread(0), load(members, (row + 1, trial)), load(worth, (row + 1,)))
            gained, best = where_greater(lead, best, if_chosen, gained), where_greater(lead, best, lead, best)
        score = add_product(score, spread(1), gained)
    store(scores, (tile,), score)
