"""How one session's trials are used: which train, which are tested, and how classes are balanced."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from ..features.labels import rank_within
from .folds import Folds
from .plan import Plan, Split, splits_of

Validation = Literal["none", "validate", "test"]


class Design(Protocol):
    @property
    def shares_splits(self) -> bool:
        """Whether the splits and features stay as they are under other labels."""

    def plans(self, sources: np.ndarray | None = None) -> list[Plan]:
        """One plan a repeat: for the real labels, or for those of the trials `sources` [permutation, trial].

        Unless it shares its splits, a design takes one permutation at a time.
        """


@dataclass(frozen=True, eq=False)
class Sampling:
    """How folds become splits: an optional validation fold, and subsampling to equal classes."""

    subsample: bool = False
    most_per_class: int | None = None
    validation: Validation = "none"  # sets the next fold aside, and says which of the two is scored
    seed: int = 0

    def splits(
        self,
        fold: np.ndarray,
        codes: np.ndarray,
        trainable: np.ndarray,
        testable: np.ndarray,
        strata: np.ndarray | None,
        repeat: int,
    ) -> list[Split]:
        splits = splits_of(fold, trainable, testable)
        if self.validation != "none":
            splits = list(self._set_aside(splits, fold))
        if self.subsample:
            rng = np.random.default_rng([self.seed, 4, repeat])
            splits = [Split(self._balanced(split.train, codes, strata, rng), split.test) for split in splits]
        return [split for split in splits if len(split.test) and len(split.train)]

    def _set_aside(self, splits: list[Split], fold: np.ndarray) -> Iterator[Split]:
        for index, split in enumerate(splits):
            following = (index + 1) % len(splits)
            scored = splits[following] if self.validation == "validate" else split
            yield Split(split.train[fold[split.train] != following], scored.test)

    def _balanced(
        self, train: np.ndarray, codes: np.ndarray, strata: np.ndarray | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Within each stratum, as many trials of every class as the rarest has."""
        train, classes = rng.permutation(train), codes.max() + 1
        stratum = np.zeros(len(train), np.int64) if strata is None else strata[train]
        group = stratum * classes + codes[train]
        fewest = (
            np.bincount(group, minlength=(stratum.max(initial=0) + 1) * classes).reshape(-1, classes).min(1)
        )
        if self.most_per_class is not None and fewest.sum() > self.most_per_class:
            fewest = np.diff(np.r_[0, np.cumsum(fewest) * self.most_per_class // fewest.sum()])
        return np.sort(train[rank_within(group) < fewest[stratum]])


def balancing_weights(codes: np.ndarray, strata: np.ndarray, testable: np.ndarray) -> np.ndarray:
    """Weights [trial] that give every class the same mix of strata.

    Within a stratum, each class's weights add up to the number of trials of the rarest class.
    """
    table = np.zeros((strata.max() + 1, codes.max() + 1))
    np.add.at(table, (strata[testable], codes[testable]), 1)
    return table.min(axis=1)[strata] / np.maximum(table[strata, codes], 1)


@dataclass(frozen=True, eq=False)
class SessionDesign:
    """The design of one session's real trials. Arrays are [trial]."""

    labels: np.ndarray
    classes: int  # 0 for a regression
    folds: Folds
    trainable: np.ndarray
    testable: np.ndarray
    sampling: Sampling
    truth: np.ndarray | None = None
    strata: np.ndarray | None = None  # a second label to balance over
    groups: np.ndarray | None = None
    refold: Callable[[np.ndarray], np.ndarray] | None = None  # the folds of other labels, if they differ
    # Each feature's unit, if units are to be shuffled apart to remove noise correlations.
    shuffled_units: np.ndarray | None = None

    @property
    def shares_splits(self) -> bool:
        return not self.sampling.subsample and self.refold is None and self.shuffled_units is None

    def plans(self, sources: np.ndarray | None = None) -> list[Plan]:
        rows = np.arange(len(self.labels))[None] if sources is None else sources
        labels, truth = self.labels[rows], None if self.truth is None else self.truth[rows]
        codes = labels[0] if self.classes else np.zeros(len(self.labels), np.int64)
        folds = self.folds.index if self.refold is None or sources is None else self.refold(codes)
        scored = codes if truth is None else truth[0]
        weights = None if self.strata is None else balancing_weights(scored, self.strata, self.testable)
        return [
            Plan(
                labels,
                self.classes,
                self.sampling.splits(fold, codes, self.trainable, self.testable, self.strata, repeat),
                truth,
                weights,
                self.groups,
                self._donors([fold, codes, scored, self.trainable, self.testable], repeat),
            )
            for repeat, fold in enumerate(folds)
        ]

    @property
    def fewest_training(self) -> int:
        """The fewest training trials of any class in any fold, found without decoding."""
        sampling = self.sampling
        if self.strata is None and self.classes:  # subsampling then leaves the rarest class as it is
            sampling = replace(sampling, subsample=False)
        fewest = min(plan.fewest_training for plan in replace(self, sampling=sampling).plans())
        return min(fewest, sampling.most_per_class or fewest)

    def _donors(self, alike: list[np.ndarray], repeat: int) -> np.ndarray | None:
        """`Plan.donors` that shuffle each unit among trials which agree in every array of `alike`."""
        if self.shuffled_units is None:
            return None
        group = combine(alike if self.strata is None else [*alike, self.strata])
        rng = np.random.default_rng([self.sampling.seed, 5, repeat])
        return shuffled_within(group, self.shuffled_units, rng)


def shuffled_within(group: np.ndarray, units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Trial indices [trial, feature], shuffled within each `group`. Features of a unit stay together."""
    unit = np.unique(units, return_inverse=True)[1]
    shuffled = np.argsort(group + rng.random((unit.max() + 1, len(group))), axis=1)
    donors = np.empty_like(shuffled)
    donors[:, np.argsort(group, kind="stable")] = shuffled
    return donors[unit].T


def combine(columns: list[np.ndarray]) -> np.ndarray:
    """One code for each distinct combination of the columns' codes, in sorted order."""
    combined = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        combined = np.unique(combined * (int(column.max()) + 1) + column, return_inverse=True)[1]
    return combined
