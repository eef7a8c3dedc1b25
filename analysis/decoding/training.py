"""One training set, as a classifier sees it."""

from collections.abc import Callable

import numpy as np

from .block import Block, Scale
from .gram import dense_gram
from .kernels import kernel
from .plan import Plan, Split, lazy


class Training:
    """One split's training trials. Arrays are [window, ..., feature]."""

    def __init__(self, block: Block, index: int) -> None:
        self.block, self.index = block, index
        self.split: Split = block.plan.splits[index]
        self.classes = block.plan.classes
        self.size = len(self.split.train)

    @classmethod
    def of(
        cls, features: np.ndarray, labels: np.ndarray, classes: int, scale: Scale = "zscore"
    ) -> "Training":
        """All of `features` [window, trial, feature], with `labels` [permutation, trial]."""
        everything = Split(np.arange(labels.shape[1]), np.arange(0))
        return cls(Block(features, Plan(labels, classes, [everything]), scale), 0)

    @classmethod
    def of_each_split(cls, features: np.ndarray, plan: Plan, scale: Scale) -> list["Training"]:
        block = Block(features, plan, scale)
        return [cls(block, index) for index in range(len(plan.splits))]

    @property
    def features(self) -> np.ndarray:
        return self.block.trained(self.index)

    @property
    def held_out(self) -> np.ndarray:
        """The test trials' features. A classifier reads its `test` argument, and never these."""
        return self.block.features[:, self.split.test_index]

    @lazy
    def labels(self) -> np.ndarray:
        """The training labels, [permutation, trial]."""
        return self.block.plan.labels.take(self.split.train, axis=1)

    @property
    def members(self) -> np.ndarray:
        """1 where a trial is of a class, [permutation, class, trial]."""
        return self.block.plan.members.take(self.split.train, axis=1).reshape(-1, self.classes, self.size)

    @property
    def class_sizes(self) -> np.ndarray:
        """Each class's number of training trials, [permutation, class, 1]."""
        return self.block.plan.class_sizes[self.index, ..., None]

    @property
    def per_trial(self) -> np.ndarray:
        """1 / `class_sizes`, which turns a class's sums into means."""
        return self.block.per_trial[self.index]

    def _by_class(self, sums: np.ndarray) -> np.ndarray:
        return sums.reshape(len(sums), -1, self.classes, sums.shape[2])

    @property
    def class_sums(self) -> np.ndarray:
        """Each class's sum over its training trials, [window, permutation, class, feature]."""
        return self._by_class(self.block.class_sums(self.index))

    @property
    def class_squares(self) -> np.ndarray:
        return self._by_class(self.block.class_squares(self.index))

    @property
    def class_means(self) -> np.ndarray:
        return self.class_sums * self.per_trial

    @property
    def centred_means(self) -> np.ndarray:
        means = self.class_means
        means -= self.mean[:, None]
        return means

    @property
    def mean_difference(self) -> np.ndarray:
        """[window, permutation, 1, feature]: of two classes, the second's mean less the first's."""
        difference = self.block.second_sums(self.index) - self.class_sizes[:, 1] * self.mean
        difference *= self.per_trial[:, 0] + self.per_trial[:, 1]
        return difference[:, :, None]

    @property
    def mean(self) -> np.ndarray:
        """The training mean, [window, 1, feature]. `variance` and `gain` have the same shape."""
        return self.block.moments[0][self.index]

    @property
    def variance(self) -> np.ndarray:
        return self.block.moments[1][self.index]

    def unless_constant(self, decision_values: np.ndarray) -> np.ndarray:
        """Tie the classes in windows where no feature varies, so that rounding picks no winner."""
        if self.classes:
            decision_values[..., ~self.variance.any(axis=(1, 2)), :, :, :] = 0
        return decision_values

    @property
    def gain(self) -> np.ndarray:
        return self.block.gains[self.index]

    def centred(self, features: np.ndarray, scaled: bool = True) -> np.ndarray:
        """`features` minus the training mean, for classifiers that a common offset does not affect."""
        out = np.empty(features.shape, features.dtype)
        _shift_and_scale(features, self.mean, self.gain if scaled else np.ones_like(self.mean), out)
        return out

    def gram(self) -> np.ndarray:
        """[window, trial, trial]: the products of the centred, scaled trials, in the upper triangles."""
        sparse = self.block.sparse_grams
        is_dense = ~sparse.suits[self.index]
        if is_dense.all():
            return dense_gram(self.centred(self.features))
        gram = sparse.gram(self.index)
        if is_dense.any():
            gram[is_dense] = dense_gram(self.centred(self.features)[is_dense])
        return gram

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """`features` after the chosen scaling. Only z-scoring subtracts the mean."""
        return self.centred(features) if self.block.scale == "zscore" else features * self.gain


@kernel
def _shift_and_scale(features: np.ndarray, mean: np.ndarray, gain: np.ndarray, out: np.ndarray) -> None:
    for window in range(len(out)):
        rows, shift, factor = np.ascontiguousarray(features[window]), mean[window, 0], gain[window, 0]
        for trial in range(out.shape[1]):
            for column in range(out.shape[2]):
                out[window, trial, column] = (rows[trial, column] - shift[column]) * factor[column]


# A classifier takes a training set and test features [window, test, feature], and returns decision values
# [window, permutation, class, test]. The class with the highest is predicted. A regression has one class,
# whose decision value is the prediction.
Classifier = Callable[[Training, np.ndarray], np.ndarray]
