"""Choosing among a classifier's settings by a cross-validation inside each training set."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ..work import chunks, parallel_map
from .classifiers.svm import KernelName, svm, svm_grid
from .folds import stratified
from .metrics import Metric
from .plan import Plan, Split, splits_of
from .tally import Tally
from .training import Classifier, Training
from .validation import Decoder

INNER_FOLDS = 3
Setting = Mapping[str, float | None]
_choices: ContextVar[list[Setting]] = ContextVar("nested_choices")


@contextmanager
def recording_choices(choices: list[Setting]) -> Iterator[None]:
    """Add to `choices` the setting that nested selection picks for each fit inside, in no fixed order."""
    token = _choices.set(choices)
    try:
        yield
    finally:
        _choices.reset(token)


@dataclass(frozen=True)
class Candidates:
    """Classifiers to choose from. Of equally good ones, the first wins."""

    classifiers: Sequence[Classifier]
    settings: Sequence[Setting]  # of each classifier
    shared: Callable[[Training, np.ndarray], Iterable[np.ndarray]] | None = None  # a faster way to run all

    @classmethod
    def of_svm(cls, C_values: Sequence[float], gammas: Sequence[float | None], kernel: KernelName) -> Self:
        """Each gamma in turn, and within it each of the rising `C_values`."""
        pairs = [(C, gamma) for gamma in gammas for C in C_values]
        each = [partial(svm, C=C, gamma=gamma, kernel=kernel) for C, gamma in pairs]
        settings: list[Setting] = [
            {"C": C} if kernel == "linear" else {"C": C, "gamma": gamma} for C, gamma in pairs
        ]
        return cls(each, settings, partial(svm_grid, C_values=C_values, gammas=gammas, kernel=kernel))

    def decision_values(self, training: Training, test: np.ndarray) -> Iterable[np.ndarray]:
        if self.shared is not None:
            return self.shared(training, test)
        return (classifier(training, test) for classifier in self.classifiers)

    def tallies(
        self,
        trainings: Sequence[Training],
        metric: Metric,
        on_split: Callable[[list[Tally]], None] | None = None,
    ) -> list[Tally]:
        """A whole cross-validation of each candidate, from the training sets of one plan."""
        block = trainings[0].block
        tallies = [Tally(block.plan, len(block.features), metric) for _ in self.classifiers]
        by_split = parallel_map(lambda fit: list(self.decision_values(fit, fit.held_out)), trainings)
        for split, by_candidate in enumerate(by_split):
            for tally, decision_values in zip(tallies, by_candidate, strict=True):
                tally.add(split, decision_values)
            if on_split is not None:
                on_split(tallies)
        return tallies


def inner_scores(training: Training, candidates: Candidates, metric: Metric) -> np.ndarray:
    """Scores [candidate, window, permutation] of a cross-validation within the training trials.

    The inner folds are stratified for each permutation, so that each holds every class.
    """
    block, rows = training.block, training.split.train
    groups = None if block.plan.groups is None else block.plan.groups[rows]
    scores = np.zeros((len(candidates.classifiers), len(block.features), len(training.labels)))
    for permutation, labels in enumerate(training.labels):
        fold = stratified(labels if training.classes else np.zeros(len(rows), np.int64), INNER_FOLDS, groups)
        if not fold.any():
            continue
        splits = [Split(rows[split.train], rows[split.test]) for split in splits_of(fold)]
        plan = Plan(block.plan.labels[permutation, None], training.classes, splits, groups=block.plan.groups)
        tallies = candidates.tallies(Training.of_each_split(block.features, plan, block.scale), metric)
        scores[..., permutation] = [tally.scores()[:, 0] for tally in tallies]
    return scores


def tuned(training: Training, test: np.ndarray, candidates: Candidates, metric: Metric) -> np.ndarray:
    """For each window and permutation, the decision values of the candidate with the best inner score."""
    choice = inner_scores(training, candidates, metric).argmax(axis=0)
    _choices.get([]).extend([candidates.settings[chosen] for chosen in choice.flat])
    block = training.block
    decision_values = np.empty((*choice.shape, max(training.classes, 1), test.shape[1]))
    for (window, permutation), chosen in np.ndenumerate(choice):
        plan = Plan(block.plan.labels[permutation, None], training.classes, [training.split])
        [alone] = Training.of_each_split(block.features[window, None], plan, block.scale)
        decision_values[window, permutation] = candidates.classifiers[chosen](alone, test[window, None])[0, 0]
    return decision_values


def validation_scores(features: np.ndarray, plan: Plan, decoder: Decoder) -> np.ndarray:
    """One decoder's inner scores [split, window], by which it can be chosen over others without bias."""
    only = Candidates([decoder.classifier], [{}])

    # The splits occupy the threads, so a task can take more windows, which share its inner folds.
    parts = decoder.window_chunks(features, plan, threads=1)
    trainings = [training for part in parts for training in decoder.trainings(features[part], plan)]
    scores = list(parallel_map(lambda fit: inner_scores(fit, only, decoder.metric)[0, :, 0], trainings))
    return np.hstack([scores[of_part] for of_part in chunks(len(scores), len(plan.splits))])
