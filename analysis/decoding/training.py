"""What a classifier may know of a training set. Each statistic is computed when first asked for.

A *cell* is one set of features that gets its own classifier, such as one time window.
"""

import math
from collections.abc import Callable, Iterator
from typing import Literal

import numba
import numpy as np

from spikelens.analysis.decoding.plan import Plan, Split, lazy

# Z-scoring, nothing, or a function from the training rows to each feature's divisor.
Scale = Literal["zscore", "none"] | Callable[[np.ndarray], np.ndarray]
# From some trials' features, their rows, and a place for the result if there is one, to their sums.
_Summer = Callable[[np.ndarray, slice | np.ndarray, np.ndarray | None], np.ndarray]
_MOST_SHARED_VALUES = 20_000_000


class Block:
    """Some cells' features, [cell, trial, feature], under a plan. Iterating gives each split's `Training`.

    Sums are taken once per part, then added up for each training set. No test trial enters, even to cancel.
    """

    def __init__(self, features: np.ndarray, plan: Plan, scale: Scale = "zscore") -> None:
        self.features, self.plan, self.scale = features, plan, scale

    def __iter__(self) -> Iterator["Training"]:
        return (Training(self, index) for index in range(len(self.plan.splits)))

    def _sums(self, rows: int, of_trials: _Summer) -> Callable[[int], np.ndarray]:
        """From a split's index to the sums [cell, row, feature] over its training trials."""
        cells, _, width = self.features.shape
        (parts, in_training), splits = self.plan.parts, self.plan.splits
        shape = (len(parts), cells, rows, width)
        if (in_training.sum(axis=1) <= 1).all() or math.prod(shape) > _MOST_SHARED_VALUES:
            return lambda split: of_trials(
                self.features.take(splits[split].train, axis=1), splits[split].train, None
            )
        sums = np.empty(shape, self.features.dtype)
        for part, out in zip(self.plan.part_indices, sums, strict=True):
            of_trials(self.features[:, part], part, out)
        return (in_training @ sums.reshape(len(parts), -1)).reshape(-1, *shape[1:]).__getitem__

    def _sums_by(self, members: np.ndarray, squared: bool = False) -> Callable[[int], np.ndarray]:
        return self._sums(
            len(members), lambda x, rows, out: np.matmul(members[:, rows], x * x if squared else x, out=out)
        )

    @lazy
    def class_sums(self) -> Callable[[int], np.ndarray]:
        return self._sums_by(self.plan.members)

    @lazy
    def second_sums(self) -> Callable[[int], np.ndarray]:
        """Of two classes, the second's sums are enough: the first's are what is left of the total."""
        return self._sums_by(self.plan.members[1::2])

    @lazy
    def class_squares(self) -> Callable[[int], np.ndarray]:
        return self._sums_by(self.plan.members, squared=True)

    @lazy
    def products(self) -> Callable[[int], np.ndarray]:
        return self._sums(self.features.shape[2], lambda x, _, out: np.matmul(x.mT, x, out=out))

    @lazy
    def per_trial(self) -> np.ndarray:
        return 1 / np.maximum(self.plan.class_sizes[..., None], 1).astype(self.features.dtype)

    @lazy
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance, each [split, cell, 1, feature]. A constant feature's variance is exactly 0."""
        parts, in_training = self.plan.parts
        features = np.ascontiguousarray(self.features)
        sums = np.zeros((len(parts), len(features), 2, features.shape[2]))
        _sum_powers(features, np.concatenate(parts), np.cumsum([0, *map(len, parts)]), sums)
        shares = in_training / np.maximum([[len(split.train)] for split in self.plan.splits], 1)
        means = (shares @ sums.reshape(len(parts), -1)).reshape(-1, *sums.shape[1:])
        mean, square = means[:, :, :1], means[:, :, 1:]
        variance = square - mean**2
        variance[variance <= 1e-13 * square] = 0
        return mean.astype(features.dtype), variance.astype(features.dtype)

    @lazy
    def gains(self) -> np.ndarray:
        """[split, cell, 1, feature]: what scaling multiplies each feature by."""
        variance = self.moments[1]
        if self.scale == "zscore":
            return 1 / np.sqrt(variance + (variance == 0))
        gains = np.ones_like(variance)
        if callable(self.scale):
            gains /= np.array([self.scale(split.train) for split in self.plan.splits])[:, None, None]
        return gains


@numba.njit(nogil=True, cache=True)
def _sum_powers(features: np.ndarray, rows: np.ndarray, bounds: np.ndarray, sums: np.ndarray) -> None:
    """Add the values and their squares to `sums` [part, cell, power, feature], in double precision."""
    for cell in range(len(features)):
        for part in range(len(sums)):
            for index in range(bounds[part], bounds[part + 1]):
                row = rows[index]
                for feature in range(features.shape[2]):
                    value = np.float64(features[cell, row, feature])
                    sums[part, cell, 0, feature] += value
                    sums[part, cell, 1, feature] += value * value


class Training:
    """One split's training trials. Arrays are [cell, ..., feature]."""

    def __init__(self, block: Block, index: int) -> None:
        self.block, self.index = block, index
        self.split: Split = block.plan.splits[index]
        self.classes = block.plan.classes
        self.size = len(self.split.train)

    @classmethod
    def of(
        cls, features: np.ndarray, labels: np.ndarray, classes: int, scale: Scale = "zscore"
    ) -> "Training":
        """All of `features` [cell, trial, feature], with `labels` [labelling, trial]."""
        everything = Split(np.arange(labels.shape[1]), np.arange(0))
        return cls(Block(features, Plan(labels, classes, [everything]), scale), 0)

    @property
    def features(self) -> np.ndarray:
        return self.block.features.take(self.split.train, axis=1)

    @property
    def held_out(self) -> np.ndarray:
        """The test trials' features, for whoever calls the classifier."""
        return self.block.features[:, self.split.test_index]

    @lazy
    def labels(self) -> np.ndarray:
        """[labelling, trial]"""
        return self.block.plan.labels.take(self.split.train, axis=1)

    @property
    def members(self) -> np.ndarray:
        """[labelling, class, trial]"""
        return self.block.plan.members.take(self.split.train, axis=1).reshape(-1, self.classes, self.size)

    @property
    def class_sizes(self) -> np.ndarray:
        """[labelling, class, 1]"""
        return self.block.plan.class_sizes[self.index, ..., None]

    @property
    def per_trial(self) -> np.ndarray:
        """What turns a class's sums into means."""
        return self.block.per_trial[self.index]

    def _by_class(self, sums: np.ndarray) -> np.ndarray:
        return sums.reshape(len(sums), -1, self.classes, sums.shape[2])

    @property
    def class_sums(self) -> np.ndarray:
        """[cell, labelling, class, feature]"""
        return self._by_class(self.block.class_sums(self.index))

    @property
    def class_squares(self) -> np.ndarray:
        return self._by_class(self.block.class_squares(self.index))

    @property
    def class_means(self) -> np.ndarray:
        return self.class_sums * self.per_trial

    @property
    def mean_difference(self) -> np.ndarray:
        """[cell, labelling, 1, feature]: of two classes, the second's mean less the first's."""
        difference = self.block.second_sums(self.index) - self.class_sizes[:, 1] * self.mean
        difference *= self.per_trial[:, 0] + self.per_trial[:, 1]
        return difference[:, :, None]

    @property
    def mean(self) -> np.ndarray:
        """[cell, 1, feature], as are `variance` and `gain`."""
        return self.block.moments[0][self.index]

    @property
    def variance(self) -> np.ndarray:
        return self.block.moments[1][self.index]

    def unless_constant(self, evidence: np.ndarray) -> np.ndarray:
        """Where no feature varies the classes tie, whatever rounding or the order of trials would say."""
        if self.classes:
            evidence[..., ~self.variance.any(axis=(1, 2)), :, :, :] = 0
        return evidence

    @property
    def gain(self) -> np.ndarray:
        return self.block.gains[self.index]

    def centred(self, features: np.ndarray) -> np.ndarray:
        """Less the training mean, and scaled: for rules that no common offset can change."""
        centred = features - self.mean
        centred *= self.gain
        return centred

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """As the scaling defines them: only z-scoring subtracts the mean."""
        return self.centred(features) if self.block.scale == "zscore" else features * self.gain


# From a training set and test features [cell, test, feature] to evidence [cell, labelling, class, test].
# The class with the most is predicted. A regression has one class, whose evidence is the predicted value.
Classifier = Callable[[Training, np.ndarray], np.ndarray]
