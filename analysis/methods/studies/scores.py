"""What is kept of one decoding: its score, its chance level, and its parts by stretch of trials."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.problem.problem import Problem
from ...core.result import Result
from ...decoding.validation import Outcome
from ...features.labels import rank_within

STRETCHES = 10


class Score(NamedTuple):
    score: float
    chance: float
    p: float = np.nan
    by_stretch: np.ndarray | None = None  # from `stretch_scores`; None for the peak of a curve or map
    confusion: np.ndarray | None = None  # [true, predicted]

    @property
    def above_chance(self) -> float:
        return float(above_chance(self.score, self.chance))


def above_chance(score: Any, chance: Any) -> Any:
    """0 at chance and 1 with no error: the scale on which different numbers of classes compare."""
    return (score - chance) / (1 - chance)


def stretch_scores(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Balanced accuracy above chance, or a regression's R², as one value for each stretch of trials.

    Each class's trials are cut into consecutive stretches. The values are jackknife pseudo-values: their
    mean is the pooled score, and their spread gives its standard error even where errors come in runs.

    Parameters
    ----------
    true : array [trial]
        Class indices or values, in recorded order.
    predicted : array [any, trial]
    classes : int
        How many the decoder chose from; 0 for a regression.

    Returns
    -------
    array [any, stretch]
    """
    if classes:
        merit, codes = above_chance(predicted == true, 1 / classes), np.unique(true, return_inverse=True)[1]
    else:
        merit, codes = 1 - (predicted - true) ** 2 / (true.var() or 1), np.zeros(len(true), np.int64)
    sizes = np.bincount(codes)
    class_means = merit @ (codes[:, None] == np.arange(len(sizes))) / sizes
    influence = (merit - class_means[:, codes]) / (len(sizes) * sizes[codes])
    in_stretch = (rank_within(codes) * STRETCHES // sizes[codes])[:, None] == np.arange(STRETCHES)
    return np.asarray(class_means.mean(axis=1, keepdims=True) + STRETCHES * influence @ in_stretch)


def stretches_of_outcome(problem: Problem, outcome: Outcome) -> np.ndarray:
    """`stretch_scores` [window, stretch] of a cross-validation."""
    tested = problem.fold >= 0
    return stretch_scores(problem.truth[tested], outcome.predicted[:, tested], problem.plans[0].classes)


def stretches_of_predictions(predictions: pd.DataFrame, classes: int) -> np.ndarray:
    """`stretch_scores` [stretch] of a table with the columns `true` and `predicted`."""
    both = np.stack([predictions["true"].to_numpy(), predictions["predicted"].to_numpy()])
    true, predicted = pd.factorize(both.ravel())[0].reshape(2, -1) if classes else both
    return np.asarray(stretch_scores(true, predicted[None], classes)[0])


def brief_result(request: Any, notes: list[str], facts: dict[str, Any], score: Score) -> Result[Any]:
    """A Result with no tables, which only `score_of` reads. It is never stored."""
    return Result(request, {}, notes, {**facts, "scored": score})


def score_of(result: Result[Any]) -> Score:
    """The Score of a `decode` or of a `brief_result`; of a curve or a map, its peak."""
    if not result.tables:
        scored: Score = result.facts["scored"]
        return scored
    score, chance = float(np.nanmax(result.table["score"].to_numpy())), result.facts.get("chance", 0.0)
    if result.request.analysis != "decode":
        return Score(score, chance)
    classes = 0 if result.request.regresses else len(result.facts["classes"])
    confusion = result.tables["confusion"]["trials"].to_numpy().reshape(classes, -1) if classes else None
    by_stretch = stretches_of_predictions(result.tables["predictions"], classes)
    return Score(score, chance, float(result.table["p"].iloc[0]), by_stretch, confusion)
