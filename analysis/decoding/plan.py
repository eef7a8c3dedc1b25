"""One cross-validation: the labels, and the rows that train and are tested in each split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .kernels import index, kernel

_MOST_PARTS = 50


class lazy(cached_property):
    """A `cached_property` with no lock. Python 3.11's has one for all instances, which blocks threads."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = vars(instance)[str(self.attrname)] = self.func(instance)
        return value


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray  # rows, rising
    test: np.ndarray

    @lazy
    def test_index(self) -> slice | np.ndarray:
        return _as_index(self.test)


@dataclass(frozen=True, eq=False)
class Plan:
    """Splits, and the labels that share them: the real ones, or a batch of permutations."""

    labels: np.ndarray  # [permutation, trial]: class codes, or the values to regress
    classes: int  # 0 for a regression
    splits: Sequence[Split]
    truth: np.ndarray | None = None  # like `labels`, where predictions are scored against something else
    weights: np.ndarray | None = None  # [trial], in the score
    groups: np.ndarray | None = None  # [trial], kept whole by any folds cut inside a training set
    # [trial, feature]: the real trial that each value is taken from, where trials are pieced together.
    donors: np.ndarray | None = None

    @lazy
    def trains(self) -> np.ndarray:
        """bool [split, trial]: whether the trial is in that training set."""
        trains = np.zeros((len(self.splits), self.labels.shape[1]), bool)
        for trained, split in zip(trains, self.splits, strict=True):
            trained[split.train] = True
        return trains

    @lazy
    def parts(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Sets of rows, and [split, part]: which of them make up each training set.

        With ordinary folds the parts are the folds, so each trial is summed once and not once per split.
        """
        trains = self.trains
        if len(trains) <= _MOST_PARTS:
            patterns, part = np.unique(2 ** np.arange(len(trains)) @ trains, return_inverse=True)
            if np.count_nonzero(patterns) <= 2 * len(trains):
                rows = [np.flatnonzero(part == each) for each in np.flatnonzero(patterns)]
                return rows, trains[:, [each[0] for each in rows]].astype(np.float32)
        return [split.train for split in self.splits], np.eye(len(trains), dtype=np.float32)

    @lazy
    def signed_parts(self) -> tuple[list[slice | np.ndarray], np.ndarray]:
        """Like `parts`, but a part may be subtracted, where that leaves fewer rows to sum.

        A subsampled training set is then the other folds, less the trials that it drops from them.
        """
        parts, signs = self.parts
        if signs.sum() == len(signs):  # the training sets share no part
            parts, signs = self._by_subtraction() or (parts, signs)
        return [_as_index(rows) for rows in parts], signs

    def _by_subtraction(self) -> tuple[list[np.ndarray], np.ndarray] | None:
        """The folds and each split's dropped trials, with their signs; None unless that halves the rows."""
        trains, is_used = self.trains, self.trains.any(axis=0)
        folds = [split.test[is_used[split.test]] for split in self.splits]
        if not np.array_equal(np.bincount(np.concatenate(folds), minlength=len(is_used)), is_used):
            return None
        dropped = [
            np.setdiff1d(np.flatnonzero(is_used & ~own), fold, assume_unique=True)
            for own, fold in zip(trains, folds, strict=True)
        ]
        if 2 * sum(map(len, [*folds, *dropped])) >= sum(map(len, self.parts[0])):
            return None
        same = np.eye(len(trains), dtype=np.float32)
        return [*folds, *dropped], np.hstack([1 - same, -same])

    @lazy
    def members(self) -> np.ndarray:
        """float32 [permutation × class, trial]: 1 where the trial is of that class."""
        members = self.labels[:, None] == np.arange(self.classes)[:, None]
        return members.reshape(-1, self.labels.shape[1]).astype(np.float32)

    @lazy
    def class_sizes(self) -> np.ndarray:
        """float32 [split, permutation, class]: the training trials."""
        sizes = self.trains.astype(np.float32) @ self.members.T
        return sizes.reshape(len(self.splits), -1, self.classes)

    @lazy
    def lacks_a_class(self) -> list[bool]:
        """For each split, whether some permutation leaves a class out of its training set."""
        return list((self.class_sizes == 0).any(axis=(1, 2)))

    @lazy
    def tested(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each split, its test trials' truth [permutation, test] and weights [test]."""
        truth = self.labels if self.truth is None else self.truth
        truth = truth.astype(np.int32) if self.classes else truth
        weights = np.ones(truth.shape[1]) if self.weights is None else self.weights
        return [(truth.take(split.test, axis=1), weights[split.test]) for split in self.splits]

    @property
    def fewest_training(self) -> int:
        """The fewest training trials of any class in any split."""
        if not self.splits or not self.classes:
            return min((len(split.train) for split in self.splits), default=0)
        return int(self.class_sizes.min())

    def arrange(self, features: np.ndarray) -> np.ndarray:
        """Build this plan's trials from the real ones in `features` [window, trial, feature]."""
        if self.donors is None:
            return features
        out = np.empty((len(features), *self.donors.shape), features.dtype)
        _gather(np.ascontiguousarray(features), np.ascontiguousarray(self.donors), out)
        return out


@kernel
def _gather(features: np.ndarray, donors: np.ndarray, out: np.ndarray) -> None:
    for window in range(len(out)):
        for trial in range(len(donors)):
            for feature in range(donors.shape[1]):
                out[window, trial, feature] = features[window, index(donors[trial, feature]), feature]


def _as_index(rows: np.ndarray) -> slice | np.ndarray:
    """Rising rows as a slice if they have no gap, which NumPy reads without a copy."""
    return slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] == len(rows) - 1 else rows


def splits_of(
    fold: np.ndarray, trainable: np.ndarray | bool = True, testable: np.ndarray | bool = True
) -> list[Split]:
    """Each fold is tested, and all the others train."""
    held_out = (fold == each for each in range(fold.max() + 1))
    return [Split(np.flatnonzero(~held & trainable), np.flatnonzero(held & testable)) for held in held_out]
