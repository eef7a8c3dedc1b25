"""Running a classifier over windows, splits and permutations, in chunks on the thread pool."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..stats.nulls import Nulls
from ..stats.permutation import stopping_point
from ..work import THREADS, checkpoint, chunks, parallel_map, stage
from .block import Scale
from .design import Design
from .metrics import Metric
from .plan import Plan
from .tally import Tally
from .training import Classifier, Training

_CHUNK_VALUES = 4_000_000  # what a task touches stays in the processor's cache
_CHUNK_FITS = 32  # of an iterative classifier, for each split
_BATCH_VALUES = 10_000_000
# The most in one batch: with shared splits, with splits of their own, and with fits of their own.
_BATCH_PERMUTATIONS, _UNSHARED_BATCH_PERMUTATIONS, _FITTED_BATCH_PERMUTATIONS = 400, 32, 8


@dataclass(frozen=True)
class Decoder:
    """A classifier with its scaling and metric, and what is needed to size its tasks."""

    classifier: Classifier
    metric: Metric
    scale: Scale = "zscore"
    iterative: bool = False  # each window and permutation costs a fit of its own
    by_trials: bool = False  # with more features than trials, it takes no sums over features
    # A faster way to the classifier's decision values of every split, for a plan with donors.
    of_pseudo_trials: Callable[[np.ndarray, Plan], Iterable[np.ndarray]] | None = None

    def trainings(self, features: np.ndarray, plan: Plan) -> list[Training]:
        """Each split's training set, for features [window, trial, feature]."""
        scale = self.scale
        if callable(scale) and plan.donors is not None:
            scale = partial(_of_donors, scale, plan.donors)
        return Training.of_each_split(plan.arrange(features), plan, scale)

    def tally(self, features: np.ndarray, plan: Plan) -> Tally:
        """One whole cross-validation."""
        tally = Tally(plan, len(features), self.metric)
        for split, decision_values in enumerate(self._of_each_split(features, plan)):
            tally.add(split, decision_values)
            checkpoint()
        return tally

    def scores(self, features: np.ndarray, plan: Plan) -> np.ndarray:
        """[window, permutation], on this thread, a few windows at a time."""
        parts = self.window_chunks(features, plan, threads=1)
        return np.concatenate([self.tally(features[part], plan).scores() for part in parts])

    def _of_each_split(self, features: np.ndarray, plan: Plan) -> Iterable[np.ndarray]:
        if self.of_pseudo_trials is not None and plan.donors is not None and len(plan.labels) == 1:
            return self.of_pseudo_trials(features, plan)
        each = parallel_map if self.iterative else map
        return each(lambda fit: self.classifier(fit, fit.held_out), self.trainings(features, plan))

    def window_chunks(self, features: np.ndarray, plan: Plan, threads: int = THREADS) -> list[slice]:
        """The windows of each task: few enough for the processor's cache, and to occupy every thread."""
        windows, trials, width = features.shape
        size = _CHUNK_VALUES // (
            3 * trials * width + len(plan.labels) * self.values_per_permutation(features, plan)
        )
        if self.iterative:
            size = min(size, _CHUNK_FITS // len(plan.labels), windows // (4 * threads))
        elif features.size > _CHUNK_VALUES / 20:
            size = min(size, -(-windows // threads))
        return chunks(windows, size)

    def values_per_permutation(self, features: np.ndarray, plan: Plan) -> int:
        _, trials, width = features.shape
        sums = trials if self.by_trials and width > trials else len(plan.splits) * width
        return max(plan.classes, 1) * (trials + 2 * plan.classes + sums)


def _of_donors(scale: Callable[[Any], np.ndarray], donors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return scale((donors[rows], np.arange(donors.shape[1])))


@dataclass(frozen=True, eq=False)
class Outcome:
    """The cross-validation of the real labels. Windows that are not scored yet have the score NaN."""

    scores: np.ndarray  # [window], the mean over repeats
    confusion: np.ndarray  # [window, true, predicted], the mean over repeats
    predicted: np.ndarray  # [window, trial] in the first repeat: class codes or values; NaN if not tested


def cross_validate(
    features: np.ndarray,
    plans: Sequence[Plan],
    decoder: Decoder,
    on_progress: Callable[[Outcome], None] | None = None,
) -> Outcome:
    """Score every window with the real labels.

    Parameters
    ----------
    features : array [window, trial, feature]
    plans : sequence of Plan
        One for each repeat, from `Design.plans()`.
    decoder : Decoder
    on_progress : callable, optional
        Called with the unfinished Outcome after each chunk of windows but the last.

    Returns
    -------
    Outcome
    """
    windows, classes = len(features), plans[0].classes
    outcome = Outcome(
        np.full(windows, np.nan),
        np.zeros((windows, classes, classes)),
        np.full((windows, plans[0].labels.shape[1]), np.nan, np.float32),
    )

    def score(part: slice) -> tuple[np.ndarray, ...]:
        tallies = [decoder.tally(features[part], plan) for plan in plans]
        scores = sum(tally.scores()[:, 0] for tally in tallies) / np.float64(len(plans))
        confusion = sum(tally.confusion[:, 0] for tally in tallies) / np.float64(len(plans))
        return np.asarray(scores), np.asarray(confusion), tallies[0].predicted

    parts = decoder.window_chunks(features, plans[0])
    for part, scored in zip(parts, parallel_map(score, parts), strict=True):
        outcome.scores[part], outcome.confusion[part], outcome.predicted[part] = scored
        if on_progress is not None and part.stop < windows:
            on_progress(outcome)
    return outcome


def null_maxima(
    features: np.ndarray,
    design: Design,
    nulls: Nulls,
    decoder: Decoder,
    score: Callable[[slice, Plan], np.ndarray] | None = None,
    observed: np.ndarray | None = None,
) -> np.ndarray:
    """Rerun the whole cross-validation for each permutation, and keep its best score.

    Parameters
    ----------
    features : array [window, trial, feature]
    design : Design
    nulls : Nulls
    decoder : Decoder
    score : callable, optional
        Takes a slice of windows and a Plan, and returns scores [any, permutation]. By default, those
        windows' own scores.
    observed : array, optional
        The real labels' scores. With them, a test that takes several batches stops once none can pass.

    Returns
    -------
    array [permutation]
        For `Nulls.p_values` and `Nulls.threshold`. NaN for the permutations after an early stop.

    References
    ----------
    Nichols and Holmes (2002), Human Brain Mapping 15, 1-25.
    """
    if not len(nulls):
        return np.empty(0)
    score = score or (lambda part, plan: decoder.tally(features[part], plan).scores())

    def best(plans: list[Plan], part: slice) -> np.ndarray:
        checkpoint()
        return np.mean([score(part, plan) for plan in plans], axis=0).max(axis=0)

    def sharing_splits(sources: np.ndarray) -> np.ndarray:
        plans = design.plans(sources)
        parts = decoder.window_chunks(features, plans[0])
        return np.max(list(parallel_map(partial(best, plans), parts)), axis=0)

    def on_own_splits(sources: np.ndarray) -> float:
        plans = design.plans(sources[None])
        if not all(plan.splits for plan in plans):
            return np.inf  # labels that cannot be cross-validated count against significance
        return float(
            np.max([best(plans, part) for part in decoder.window_chunks(features, plans[0], threads=1)])
        )

    size, maxima = _FITTED_BATCH_PERMUTATIONS, np.full((len(nulls.draws), nulls.permutations), np.nan)
    if design.shares_splits and not decoder.iterative:
        size = _BATCH_VALUES // decoder.values_per_permutation(features, design.plans()[0])
        size = min(_BATCH_PERMUTATIONS, size)
    elif not decoder.iterative and features[0].size * _UNSHARED_BATCH_PERMUTATIONS < _BATCH_VALUES:
        size = _UNSHARED_BATCH_PERMUTATIONS
    # A batch's size affects the draws, so it must not depend on the number of threads.
    parts = chunks(nulls.permutations, size // len(maxima))
    at_once = 1 if design.shares_splits else THREADS
    rounds = nulls.rounds(parts[0].stop)
    top = None if observed is None or len(parts) == 1 else float(np.max(observed))

    def draw() -> np.ndarray:
        """The next rounds, null by null; empty after the last."""
        by_null = zip(*islice(rounds, at_once), strict=True)
        return np.concatenate([drawn for of_null in by_null for drawn in of_null] or [[]])

    sources = draw()
    for some in chunks(len(parts), at_once):
        start, stop = parts[some][0].start, parts[some][-1].stop
        with stage(None, start / nulls.permutations, stop / nulls.permutations):
            if design.shares_splits:
                found, sources = sharing_splits(sources), draw()
            else:  # the next batch is drawn meanwhile, or the other threads would wait for it
                tasks: list[Callable[[], Any]] = [draw, *(partial(on_own_splits, own) for own in sources)]
                sources, *scored = parallel_map(lambda task: task(), tasks)
                found = np.array(scored)
        maxima[:, start:stop] = np.reshape(found, (len(maxima), -1))
        if top is not None and (ran := stopping_point(top, maxima[:, :stop], nulls.permutations)):
            maxima[:, ran:] = np.nan
            break
    return maxima.ravel()
