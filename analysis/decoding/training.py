"""What a classifier may know of one training set."""

from collections.abc import Callable

import numpy as np

from .block import Block, Scale
from .linalg import kernel
from .plan import Plan, Split, lazy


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

    @classmethod
    def of_each_split(cls, features: np.ndarray, plan: Plan, scale: Scale) -> list["Training"]:
        block = Block(features, plan, scale)
        return [cls(block, index) for index in range(len(plan.splits))]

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
    def centred_means(self) -> np.ndarray:
        means = self.class_means
        means -= self.mean[:, None]
        return means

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

    def centred(self, features: np.ndarray, scaled: bool = True) -> np.ndarray:
        """Less the training mean: for rules that no common offset can change."""
        out = np.empty(features.shape, features.dtype)
        _shift_and_scale(features, self.mean, self.gain if scaled else np.ones_like(self.mean), out)
        return out

    def gram(self) -> np.ndarray:
        """[cell, trial, trial]: the upper triangle holds the products of the centred, scaled trials."""
        if self.block.grams is not None:
            return self.block.grams(self.index).copy()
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
