"""Decoding a matched point: the mean over its random draws of training trials and of units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.context import Context
from ...core.problem.problem import Problem
from ...core.result import Result
from ...decoding.classifiers import CLOSED_FORM
from ...decoding.draws import cross_validate_draws
from ...decoding.validation import Outcome
from ...errors import InputError
from ...work import stage
from ..population.decode import Decode
from .points import Draws, Outcomes, Point, run_apart
from .scores import Score, brief_result, score_of, stretches_of_outcome


def is_quick(request: Decode) -> bool:
    """Whether a decoding takes less time than storing its Result would."""
    refits = request.tune or request.best_units or request.permutations or request.estimator is not None
    return request.classifier in CLOSED_FORM and not refits


def draws_in_one_batch(point: Point) -> bool:
    """Whether `score_draws` can decode a quick point. One draw is left to `decode`, and so has its score."""
    request = point.request
    if point.draws is None or point.draws.repeats == 1 or request.regresses:
        return False
    by_trial = request.balance_over or request.shuffle_noise or request.scale == "baseline"
    return not by_trial and not request.transfers and request.fold_scheme != "random"


def without_draws(request: Any) -> Any:
    """The Request with whole training sets, run once."""
    return request.replace(train_per_class=None, balance="weights", repeats=1)


def mean_score(problem: Problem, outcome: Outcome) -> Score:
    """The mean over an Outcome's windows, which are draws."""
    by_stretch = stretches_of_outcome(problem, outcome).mean(axis=0)
    confusion = outcome.confusion.mean(axis=0) if outcome.confusion.size else None
    return Score(float(outcome.scores.mean()), problem.facts["chance"], np.nan, by_stretch, confusion)


def score_draws(point: Point, problem: Problem, features: np.ndarray, units: np.ndarray) -> Score:
    """Decode `features` [trial, feature], whose units are `units`, under the Problem of `without_draws`."""
    request, draws = point.request, point.draws
    assert draws is not None
    columns = np.broadcast_to(np.arange(len(units)), (draws.repeats, len(units)))
    if draws.units is not None:
        subsets = _subsets(np.unique(units[units >= 0]), draws, request.seed)
        columns = np.array([np.flatnonzero(np.isin(units, subset) | (units < 0)) for subset in subsets])
    per_class = request.train_per_class or (len(features) if request.subsamples else None)
    plan, decoder = problem.plans[0], problem.decoder
    return mean_score(
        problem, cross_validate_draws(features, plan, decoder, columns, per_class, request.seed)
    )


def drawn_facts(point: Point, facts: dict[str, Any]) -> dict[str, Any]:
    """The facts of a decoding, with the sizes that the point's draws have."""
    if point.draws is None:
        return facts
    limits = {"train_per_class": point.request.train_per_class, "units": point.draws.units}
    return facts | {name: min(limit, facts[name]) for name, limit in limits.items() if limit}


def run_with_subsets(context: Context, points: Sequence[Point]) -> Outcomes:
    """`run_apart`, where a point that is matched in units is the mean of a Request for each draw."""
    if not any(point.draws and point.draws.units for point in points):
        yield from run_apart(context, points)
        return
    for index, point in enumerate(points):
        with stage(None, index / len(points), (index + 1) / len(points)):
            outcomes = list(context.run_each(_requests_of(point)))
        results = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
        yield point, _mean_result(results) if len(results) > 1 else (results or outcomes)[0]


def _requests_of(point: Point) -> list[Any]:
    request, draws = point.request, point.draws
    if draws is None or draws.units is None:
        return [request]
    return [
        request.replace(units=subset, repeats=1, permutations=0, seed=(request.seed + index) % 2**32)
        for index, subset in enumerate(_subsets(np.array(draws.unit_ids), draws, request.seed))
    ]


def _subsets(units: np.ndarray, draws: Draws, seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng([seed, 8])
    return [units[np.sort(rng.permutation(len(units))[: draws.units])] for _ in range(draws.repeats)]


def _mean_result(results: list[Result[Any]]) -> Result[Any]:
    first = results[0]
    if first.request.analysis != "decode":
        curve = first.table.assign(score=np.mean([result.table["score"] for result in results], axis=0))
        return replace(first, tables={"scores": curve})
    parts = zip(*map(score_of, results), strict=True)
    means: list[Any] = [None if part[0] is None else np.mean(part, axis=0) for part in parts]
    return brief_result(
        first.request, first.notes, first.facts, Score(*means)._replace(chance=first.facts["chance"])
    )
