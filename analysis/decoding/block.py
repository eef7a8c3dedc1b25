"""The statistics of all training sets of one cross-validation. Each is computed when first asked for.

A *cell* is one set of features that gets its own classifier, such as one time window.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np

from .plan import Plan, lazy
from .sums import covariances, sparse_grams, sum_by_class, sum_powers

# Z-scoring, nothing, or a function from the training rows to each feature's divisor.
Scale = Literal["zscore", "none"] | Callable[[np.ndarray], np.ndarray]
# From some trials' features, their rows, and a place for the result if there is one, to their sums.
_Summer = Callable[[np.ndarray, slice | np.ndarray, np.ndarray | None], np.ndarray]
_MOST_SHARED_VALUES = 20_000_000
_WIDE = 48  # from so many features on, a kernel finds the covariances sooner than BLAS
_MANY_CLASSES = 12  # from here on, adding trials to their classes beats a product with the memberships


class Block:
    """Some cells' features, [cell, trial, feature], under a plan.

    Sums are taken once per part, then added up for each training set. No test trial enters, even to cancel.
    """

    def __init__(self, features: np.ndarray, plan: Plan, scale: Scale = "zscore") -> None:
        self.features, self.plan, self.scale = features, plan, scale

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
            trained = self.trained
            return lambda split: of_trials(trained(split), splits[split].train, None)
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
        features, means, splits = np.ascontiguousarray(self.features), self.moments[0], self.plan.splits
        shape = (len(features), features.shape[2], features.shape[2])
        if shape[2] < _WIDE:
            products = self._sums(shape[2], lambda x, _, out: np.matmul(x.mT, x, out=out))
            sizes = [len(split.train) for split in splits]
            return lambda split: products(split) * (1 / sizes[split]) - means[split].mT * means[split]

        def of(parts: list[np.ndarray], in_training: np.ndarray, means: np.ndarray) -> np.ndarray:
            out = np.empty((len(means), *shape), features.dtype)
            covariances(features, *_end_to_end(parts), in_training, means, out)
            return out

        if self._shares_parts(len(means) * math.prod(shape)):
            parts, in_training = self.plan.parts
            return of(parts, in_training, means).__getitem__
        whole = np.ones((1, 1), np.float32)
        return lambda split: of([splits[split].train], whole, means[split : split + 1])[0]

    @lazy
    def grams(self) -> Callable[[int], np.ndarray] | None:
        """From a split's index to `Training.gram`; None unless sparse counts make sharing pay."""
        features, splits = np.ascontiguousarray(self.features), self.plan.splits
        (cells, trials, _), sizes = features.shape, np.array([len(split.train) for split in splits])
        sparse_work = np.count_nonzero(features != 0) / features.size * (len(splits) + 3) * trials**2
        if sparse_work > (sizes**2).sum() or cells * len(splits) * sizes.max() ** 2 > _MOST_SHARED_VALUES:
            return None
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
