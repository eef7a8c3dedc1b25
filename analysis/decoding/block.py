"""The statistics of all training sets of one cross-validation. Each is computed when first needed."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np

from .gram import SparseGrams
from .plan import Plan, lazy
from .sums import sum_by_class, sum_powers, to_covariances

# Z-scoring; Pareto scaling, which divides by the square root of the standard deviation; nothing; or a
# function from the training rows to each feature's divisor.
Scale = Literal["zscore", "pareto", "none"] | Callable[[np.ndarray], np.ndarray]
# Takes some trials' features, their rows and an optional output array, and returns their sums.
_Summer = Callable[[np.ndarray, slice | np.ndarray, np.ndarray | None], np.ndarray]
_MOST_SHARED_VALUES = 20_000_000
_MANY_CLASSES = 12  # with this many, `sum_by_class` is faster than a matrix product


class Block:
    """The features [window, trial, feature] of some windows, and their sums over a plan's training sets.

    Sums are taken once for each of `Plan.signed_parts`, then added up for each training set. They are never
    found by subtracting the test trials from a total, so test data cannot affect a fit even by rounding.
    """

    def __init__(self, features: np.ndarray, plan: Plan, scale: Scale = "zscore") -> None:
        self.features, self.plan, self.scale = features, plan, scale

    @lazy
    def trained(self) -> Callable[[int], np.ndarray]:
        """From a split's index to its training trials' features. The latest are kept."""
        features, splits = self.features, self.plan.splits
        return lru_cache(1)(lambda split: features.take(splits[split].train, axis=1))

    def _shares_parts(self, values: int) -> bool:
        """Whether training sets overlap, and the `values` of all their parts fit in memory."""
        signs = self.plan.signed_parts[1]
        return values <= _MOST_SHARED_VALUES and bool(np.count_nonzero(signs) > len(signs))

    def _sums(self, rows: int, of_trials: _Summer) -> Callable[[int], np.ndarray]:
        """From a split's index to the sums [window, row, feature] over its training trials."""
        windows, _, width = self.features.shape
        (parts, in_training), splits = self.plan.signed_parts, self.plan.splits
        shape = (len(parts), windows, rows, width)
        if not self._shares_parts(math.prod(shape)):
            trained = self.trained
            return lambda split: of_trials(trained(split), splits[split].train, None)
        sums = np.empty(shape, self.features.dtype)
        for part, out in zip(parts, sums, strict=True):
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
        """The sums of the second of two classes. The first's follow by subtraction, which saves a product."""
        return self._sums_by(self.plan.members[1::2])

    @lazy
    def class_squares(self) -> Callable[[int], np.ndarray]:
        return self._sums_by(self.plan.members, squared=True)

    @lazy
    def covariances(self) -> Callable[[int], np.ndarray]:
        """From a split's index to the covariances [window, feature, feature]."""
        # Given one array twice, NumPy takes a routine for symmetric products that is slower at these sizes.
        products = self._sums(self.features.shape[2], lambda x, _, out: np.matmul(x.mT, x.copy(), out=out))
        means, sizes = self.moments[0], [len(split.train) for split in self.plan.splits]
        return lambda split: to_covariances(products(split), means[split], sizes[split])

    @lazy
    def sparse_grams(self) -> SparseGrams:
        mean, variance = self.moments
        return SparseGrams(self.features, self.plan, mean, variance, self.gains)

    @lazy
    def per_trial(self) -> np.ndarray:
        """1 / the number of training trials, [split, permutation, class, 1]."""
        return 1 / np.maximum(self.plan.class_sizes[..., None], 1).astype(self.features.dtype)

    @lazy
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance, each [split, window, 1, feature]. A constant feature's variance is exactly 0."""
        parts, in_training = self.plan.parts
        features = np.ascontiguousarray(self.features)
        sums = np.zeros((len(parts), len(features), 2, features.shape[2]))
        sum_powers(features, np.concatenate(parts), np.cumsum([0, *map(len, parts)]), sums)
        shares = in_training / np.maximum([[len(split.train)] for split in self.plan.splits], 1)
        means = (shares @ sums.reshape(len(parts), -1)).reshape(-1, *sums.shape[1:])
        mean, square = means[:, :, :1], means[:, :, 1:]
        variance = square - mean**2
        variance[variance <= 1e-13 * square] = 0
        return mean.astype(features.dtype), variance.astype(features.dtype)

    @lazy
    def gains(self) -> np.ndarray:
        """[split, window, 1, feature]: what scaling multiplies each feature by."""
        variance = self.moments[1]
        if self.scale == "zscore":
            return 1 / np.sqrt(variance + (variance == 0))
        if self.scale == "pareto":
            return 1 / np.sqrt(np.sqrt(variance + (variance == 0)))
        gains = np.ones_like(variance)
        if callable(self.scale):
            gains /= np.array([self.scale(split.train) for split in self.plan.splits])[:, None, None]
        return gains
