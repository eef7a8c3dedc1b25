"""The balanced accuracy of `lda` under hundreds of permutations of several labels, from one factorisation.

A training set's shrunk total covariance does not depend on the labels, so it is whitened once. Let S be
the whitened, centred sums of every class but the first, n the training trials, m their number in those
classes, m₀ in the first, and J = (n diag(m) − m mᵀ − S Sᵀ)⁻¹. For a whitened test trial z, the lead of class
c over the first is n times

    (J (S z + m))_c − n J_cc / 2 + (1 / m_c − 1 / m₀) / 2.

Permutations lie along the last axis of every array, so that the small solves are vectorised over them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...decoding.classifiers.discriminant import shrunk_covariance
from ...decoding.kernels import keep_winner, kernel
from ...decoding.linalg import inverse_root
from ...decoding.plan import Plan
from ...decoding.training import Training

_ROWS_AT_ONCE = 48  # of a triangular factor, whose zeros are then skipped
_TIE = np.float32(1e-12)


@dataclass(frozen=True, eq=False)
class Whitened:
    """Features as each split's training set whitens them. Test trials are padded to one length with zeros."""

    centred: np.ndarray  # [window, feature, trial]
    to_sums: np.ndarray  # [window, split, feature, test + 1 + feature]: see `_score`
    tested: np.ndarray  # [window, split, test, feature]

    @classmethod
    def of(cls, trainings: list[Training], shrinkage: float | None) -> Self:
        features = trainings[0].block.features
        (windows, _, width), longest = features.shape, max(len(each.split.test) for each in trainings)
        overall = features.mean(axis=1, keepdims=True)  # taken out, so that sums lose no digits
        to_sums = np.empty((windows, len(trainings), width, longest + 1 + width), np.float32)
        tested = np.zeros((windows, len(trainings), longest, width), np.float32)
        for split, training in enumerate(trainings):
            root = inverse_root(shrunk_covariance(training, shrinkage))
            tested[:, split, : len(training.split.test)] = (training.held_out - training.mean) @ root
            to_sums[:, split, :, :longest] = -tested[:, split].mT
            to_sums[:, split, :, longest] = ((overall - training.mean) @ root)[:, 0]
            to_sums[:, split, :, longest + 1 :] = root.mT
        return cls(np.ascontiguousarray((features - overall).mT), to_sums, tested)


@dataclass(frozen=True, eq=False)
class Permuted:
    """A plan's permutations, laid out for the kernel."""

    members: np.ndarray  # [trial, class but the first × permutation]
    held_members: np.ndarray  # [split, test, class but the first × permutation]
    sizes: np.ndarray  # [split, class, permutation], in training
    truth: np.ndarray  # [split, test, permutation]
    worth: np.ndarray  # [split, test, permutation]: what a right prediction adds to the score

    @classmethod
    def of(cls, plan: Plan) -> Self:
        labels = plan.labels.T
        members = (labels[:, None] == np.arange(plan.classes)[:, None]).astype(np.float32)
        worth = 1 / (plan.classes * np.take_along_axis(members.sum(axis=0), labels, axis=0))
        members = members[:, 1:].reshape(len(labels), -1)
        longest = max(len(split.test) for split in plan.splits)

        def by_split(values: np.ndarray) -> np.ndarray:
            padded = np.zeros((len(plan.splits), longest, values.shape[1]), np.float32)
            for of_split, split in zip(padded, plan.splits, strict=True):
                of_split[: len(split.test)] = values[split.test]
            return padded

        sizes = np.ascontiguousarray(plan.class_sizes.mT, np.float64)
        return cls(np.ascontiguousarray(members), by_split(members), sizes, by_split(labels), by_split(worth))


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
    scores = np.zeros((len(whitened.centred), permuted.sizes.shape[2]), np.float32)
    labels = permuted.members, permuted.held_members, permuted.sizes, permuted.truth, permuted.worth
    _score(whitened.centred, whitened.to_sums, whitened.tested, *labels, scores)
    return scores


@kernel
def _score(
    centred: np.ndarray,
    to_sums: np.ndarray,
    tested: np.ndarray,
    members: np.ndarray,
    held_members: np.ndarray,
    sizes: np.ndarray,
    truth: np.ndarray,
    worth: np.ndarray,
    scores: np.ndarray,
) -> None:
    """S is `to_sums` times three things, one above the other: the test trials' classes, the classes' sizes,
    and their sums over all trials."""
    (windows, splits, longest, width), columns = tested.shape, members.shape[1]
    others, permutations = sizes.shape[1] - 1, sizes.shape[2]
    totals = np.zeros((longest + 1 + width, columns), np.float32)
    totals[longest] = members.sum(axis=0)
    sums, along = np.empty((width, columns), np.float32), np.empty((longest, columns), np.float32)
    inverse = np.empty((others, others, permutations), np.float32)
    offsets = np.empty((others, permutations), np.float32)
    for window in range(windows):
        np.dot(centred[window], members, totals[longest + 1 :])
        for split in range(splits):
            for trial in range(longest):
                for column in range(columns):
                    totals[trial, column] = held_members[split, trial, column]
            for first in range(0, width, _ROWS_AT_ONCE):
                last = min(first + _ROWS_AT_ONCE, width)
                rows = np.ascontiguousarray(to_sums[window, split, first:last, : longest + 1 + last])
                np.dot(rows, totals[: longest + 1 + last], sums[first:last])
            np.dot(tested[window, split], sums, along)
            _solve(sums.reshape(width, others, permutations), sizes[split], inverse, offsets)
            by_class = along.reshape(longest, others, permutations)
            _add_hits(by_class, inverse, offsets, truth[split], worth[split], scores[window])


@kernel
def _solve(sums: np.ndarray, sizes: np.ndarray, inverse: np.ndarray, offsets: np.ndarray) -> None:
    """Fill `inverse` with J, and `offsets` with the part of each class's lead that no test trial changes."""
    width, others, count = sums.shape
    trials, matrix = sizes[:, 0].sum(), np.empty((others, others, count))
    overlap, factor = np.empty(count, np.float32), np.empty(count)
    for row in range(others):
        for column in range(row + 1):
            overlap[:] = 0
            for feature in range(width):
                for each in range(count):
                    overlap[each] += sums[feature, row, each] * sums[feature, column, each]
            diagonal = trials if row == column else 0.0
            for each in range(count):
                factor[each] = sizes[row + 1, each] * (diagonal - sizes[column + 1, each]) - overlap[each]
            for each in range(count):
                matrix[row, column, each] = factor[each]
            for each in range(count):
                matrix[column, row, each] = factor[each]
    _invert(matrix, factor)
    for row in range(others):
        for each in range(count):
            factor[each] = (
                1 / sizes[row + 1, each] - 1 / sizes[0, each] - trials * matrix[row, row, each]
            ) / 2
        for column in range(others):
            for each in range(count):
                factor[each] += matrix[row, column, each] * sizes[column + 1, each]
                inverse[row, column, each] = matrix[row, column, each]
        for each in range(count):
            offsets[row, each] = factor[each]


@kernel
def _invert(matrix: np.ndarray, factor: np.ndarray) -> None:
    """Invert positive definite matrices [row, column, permutation] in place, by Gauss–Jordan elimination."""
    size, _, count = matrix.shape
    for pivot in range(size):
        for each in range(count):
            factor[each] = 1 / matrix[pivot, pivot, each]
            matrix[pivot, pivot, each] = 1
        for column in range(size):
            for each in range(count):
                matrix[pivot, column, each] *= factor[each]
        for row in range(size):
            if row != pivot:
                for each in range(count):
                    factor[each] = matrix[row, pivot, each]
                    matrix[row, pivot, each] = 0
                for column in range(size):
                    for each in range(count):
                        matrix[row, column, each] -= factor[each] * matrix[pivot, column, each]


@kernel
def _add_hits(
    along: np.ndarray,
    inverse: np.ndarray,
    offsets: np.ndarray,
    truth: np.ndarray,
    worth: np.ndarray,
    scores: np.ndarray,
) -> None:
    trials, others, count = along.shape
    lead, best, winner = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    for trial in range(trials):
        best[:] = 0
        winner[:] = 0
        for row in range(others):
            for each in range(count):
                lead[each] = offsets[row, each] + inverse[row, 0, each] * along[trial, 0, each]
            for column in range(1, others):
                for each in range(count):
                    lead[each] += inverse[row, column, each] * along[trial, column, each]
            code = np.float32(row + 1)
            for each in range(count):
                best[each], winner[each] = keep_winner(best[each], winner[each], lead[each], code, _TIE)
        for each in range(count):
            scores[each] += worth[trial, each] * np.float32(winner[each] == truth[trial, each])
