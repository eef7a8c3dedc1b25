"""What a classifier may know of a training set. Each statistic is computed when first asked for.

A *cell* is one set of features that gets its own classifier, such as one time window.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from spikelens.analysis.decoding.plan import Plan, Split, as_index

# Z-scoring, nothing, or a function from the training rows to each feature's divisor.
Scale = Literal["zscore", "none"] | Callable[[np.ndarray], np.ndarray]


class lazy(cached_property):
    """Python 3.11's `cached_property` locks all instances at once, which would make threads take turns."""

    def __get__(self, instance: object, owner: type | None = None):  # type: ignore[no-untyped-def]
        if instance is None:
            return self
        value = vars(instance)[str(self.attrname)] = self.func(instance)
        return value


class Block:
    """Some cells' features, [cell, trial, feature], under a plan. Iterating gives each split's `Training`.

    Sums are taken once per part, then added up for each training set. No test trial enters, even to cancel.
    """

    def __init__(self, features: np.ndarray, plan: Plan, scale: Scale = "zscore") -> None:
        self.features, self.plan, self.scale = features, plan, scale

    def __iter__(self) -> Iterator["Training"]:
        return (Training(self, index) for index in range(len(self.plan.splits)))

    def _added_up(self, rows: int, of_part: Callable[..., object]) -> np.ndarray:
        """[split, cell, row, feature], from a function that fills [cell, row, feature] for one part."""
        parts, in_training = self.plan.parts
        sums = np.empty((len(parts), len(self.features), rows, self.features.shape[2]), self.features.dtype)
        for part, out in zip(map(as_index, parts), sums, strict=True):
            of_part(self.features[:, part], part, out)
        return (in_training @ sums.reshape(len(parts), -1)).reshape(-1, *sums.shape[1:])

    @lazy
    def class_sums(self) -> np.ndarray:
        members = self.plan.members
        return self._added_up(len(members), lambda x, part, out: np.matmul(members[:, part], x, out=out))

    @lazy
    def class_squares(self) -> np.ndarray:
        members = self.plan.members
        return self._added_up(len(members), lambda x, part, out: np.matmul(members[:, part], x * x, out=out))

    @lazy
    def products(self) -> np.ndarray:
        return self._added_up(self.features.shape[2], lambda x, _, out: np.matmul(x.mT, x, out=out))

    @lazy
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance, each [split, cell, 1, feature]. A constant feature's variance is exactly 0."""

        def of_part(x: np.ndarray, _: object, out: np.ndarray) -> None:
            np.einsum("ctf->cf", x, out=out[:, 0])
            np.einsum("ctf,ctf->cf", x, x, out=out[:, 1])

        dtype = self.features.dtype
        sizes = np.array([max(1, len(split.train)) for split in self.plan.splits], np.float64)
        means = self._added_up(2, of_part) / sizes[:, None, None, None]
        mean, square = means[:, :, :1], means[:, :, 1:]
        variance = square - mean**2
        variance[variance <= 32 * np.finfo(dtype).eps * square] = 0
        return mean.astype(dtype), variance.astype(dtype)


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
        return self.block.features[:, as_index(self.split.test)]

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

    def _by_class(self, sums: np.ndarray) -> np.ndarray:
        return sums[self.index].reshape(sums.shape[1], -1, self.classes, sums.shape[3])

    @property
    def class_sums(self) -> np.ndarray:
        """[cell, labelling, class, feature]"""
        return self._by_class(self.block.class_sums)

    @property
    def class_squares(self) -> np.ndarray:
        return self._by_class(self.block.class_squares)

    @property
    def class_means(self) -> np.ndarray:
        return self.class_sums * (1 / np.maximum(self.class_sizes, 1))

    @property
    def mean(self) -> np.ndarray:
        """[cell, 1, feature], as are `variance` and `gain`."""
        return self.block.moments[0][self.index]

    @property
    def variance(self) -> np.ndarray:
        return self.block.moments[1][self.index]

    @lazy
    def gain(self) -> np.ndarray:
        """What scaling multiplies each feature by."""
        scale = self.block.scale
        if scale == "zscore":
            return 1 / np.sqrt(np.where(self.variance > 0, self.variance, 1))
        return np.ones_like(self.mean) / (
            1 if scale == "none" else scale(self.split.train).astype(np.float32)
        )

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
