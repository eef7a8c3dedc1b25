"""What a classifier may know of a training set. Each statistic is computed when first asked for.

A *cell* is one set of features that gets its own classifier, such as one time window.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

import numpy as np

from spikelens.analysis.decoding.linalg import kernel
from spikelens.analysis.decoding.plan import Plan, Split, lazy
from spikelens.analysis.decoding.sums import covariances, sparse_grams, sum_by_class, sum_powers

# Z-scoring, nothing, or a function from the training rows to each feature's divisor.
Scale = Literal["zscore", "none"] | Callable[[np.ndarray], np.ndarray]
# From some trials' features, their rows, and a place for the result if there is one, to their sums.
_Summer = Callable[[np.ndarray, slice | np.ndarray, np.ndarray | None], np.ndarray]
_MOST_SHARED_VALUES = 20_000_000
_WIDE = 48  # from so many features on, a kernel finds the covariances sooner than BLAS
_MANY_CLASSES = 12  # from here on, adding trials to their classes beats a product with the memberships


class Block:
    """Some cells' features, [cell, trial, feature], under a plan. Iterating gives each split's `Training`.

    Sums are taken once per part, then added up for each training set. No test trial enters, even to cancel.
    """

    def __init__(self, features: np.ndarray, plan: Plan, scale: Scale = "zscore") -> None:
        self.features, self.plan, self.scale = features, plan, scale

    def __iter__(self) -> Iterator["Training"]:
        return (Training(self, index) for index in range(len(self.plan.splits)))

    @lazy
    def trained(self) -> Callable[[int], np.ndarray]:
        """From a split's index to its training trials' features. The latest are kept."""
        features, splits = self.features, self.plan.splits
        return lru_cache(1)(lambda split: features.take(splits[split].train, axis=1))

    def _shares_parts(self, values: int) -> bool:
        """Whether holding so many values for all splits at once saves work, and is affordable."""
        return values <= _MOST_SHARED_VALUES and bool((self.plan.parts[1].sum(axis=1) > 1).any())

    def _sums(self, rows: int, of_trials: _Summer) -> Callable[[int], np.ndarray]:
        """From a split's index to the sums [cell, row, feature] over its training trials."""
        cells, _, width = self.features.shape
        (parts, in_training), splits = self.plan.parts, self.plan.splits
        shape = (len(parts), cells, rows, width)
        if not self._shares_parts(math.prod(shape)):
            return lambda split: of_trials(self.trained(split), splits[split].train, None)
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
        labels, classes = self.plan.labels, self.plan.classes
        if classes < _MANY_CLASSES:
            return self._sums_by(self.plan.members)
        return self._sums(
            len(labels) * classes, lambda x, rows, out: sum_by_class(x, labels[:, rows], classes, out=out)
        )

    @lazy
    def second_sums(self) -> Callable[[int], np.ndarray]:
        """Of two classes, the second's sums are enough: the first's are what is left of the total."""
        return self._sums_by(self.plan.members[1::2])

    @lazy
    def class_squares(self) -> Callable[[int], np.ndarray]:
        return self._sums_by(self.plan.members, squared=True)

    @lazy
    def covariances(self) -> Callable[[int], np.ndarray]:
        """From a split's index to the upper triangles [cell, feature, feature], but for the diagonal."""
        features, means = np.ascontiguousarray(self.features), self.moments[0]
        shape = (len(features), features.shape[2], features.shape[2])
        if shape[2] < _WIDE:
            products = self._sums(shape[2], lambda x, _, out: np.matmul(x.mT, x, out=out))
            sizes = [len(split.train) for split in self.plan.splits]
            return lambda split: products(split) * (1 / sizes[split]) - means[split].mT * means[split]

        def of(parts: list[np.ndarray], in_training: np.ndarray, means: np.ndarray) -> np.ndarray:
            out = np.empty((len(means), *shape), features.dtype)
            covariances(features, *_end_to_end(parts), in_training, means, out)
            return out

        if self._shares_parts(len(means) * math.prod(shape)):
            return of(*self.plan.parts, means).__getitem__
        whole = np.ones((1, 1), np.float32)
        return lambda split: of([self.plan.splits[split].train], whole, means[split : split + 1])[0]

    @lazy
    def grams(self) -> Callable[[int], np.ndarray]:
        """From a split's index to the upper triangles of Z Zᵀ, for its scaled training trials Z."""
        features, splits = np.ascontiguousarray(self.features), self.plan.splits
        (cells, trials, _), sizes = features.shape, np.array([len(split.train) for split in splits])
        sparse_work = np.count_nonzero(features != 0) / features.size * (len(splits) + 3) * trials**2
        if sparse_work > (sizes**2).sum() or cells * len(splits) * sizes.max() ** 2 > _MOST_SHARED_VALUES:
            return lambda split: Training(self, split).dense_gram()
        means, weights = (each[:, :, 0].swapaxes(0, 1) for each in (self.moments[0], self.gains**2))
        # Centring subtracts each trial's product with the mean, and adds the mean's own.
        offsets = (weights * means) @ features.mT - 0.5 * np.vecdot(weights * means, means)[..., None]
        rows = np.zeros((len(splits), trials), np.int64)
        for own, split in zip(rows, splits, strict=True):
            own[: len(split.train)] = split.train
        out = np.empty((cells, len(splits), sizes.max() ** 2), features.dtype)
        for cell in range(cells):
            sparse_grams(features[cell], weights[cell].T.copy(), offsets[cell], rows, sizes, out[cell])
        return lambda split: out[:, split, : sizes[split] ** 2].reshape(cells, sizes[split], -1)

    @lazy
    def per_trial(self) -> np.ndarray:
        return 1 / np.maximum(self.plan.class_sizes[..., None], 1).astype(self.features.dtype)

    @lazy
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance, each [split, cell, 1, feature]. A constant feature's variance is exactly 0."""
        parts, in_training = self.plan.parts
        features = np.ascontiguousarray(self.features)
        sums = np.zeros((len(parts), len(features), 2, features.shape[2]))
        sum_powers(features, *_end_to_end(parts), sums)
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


def _end_to_end(parts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)])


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
        return self.block.trained(self.index)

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
        out = np.empty(features.shape, features.dtype)
        _shift_and_scale(features, self.mean, self.gain, out)
        return out

    def dense_gram(self) -> np.ndarray:
        scaled = self.centred(self.features)
        return scaled @ scaled.mT

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """As the scaling defines them: only z-scoring subtracts the mean."""
        return self.centred(features) if self.block.scale == "zscore" else features * self.gain


@kernel
def _shift_and_scale(features: np.ndarray, mean: np.ndarray, gain: np.ndarray, out: np.ndarray) -> None:
    for cell in range(len(out)):
        rows = np.ascontiguousarray(features[cell])
        for trial in range(out.shape[1]):
            for column in range(out.shape[2]):
                out[cell, trial, column] = (rows[trial, column] - mean[cell, 0, column]) * gain[
                    cell, 0, column
                ]


# From a training set and test features [cell, test, feature] to evidence [cell, labelling, class, test].
# The class with the most is predicted. A regression has one class, whose evidence is the predicted value.
Classifier = Callable[[Training, np.ndarray], np.ndarray]
