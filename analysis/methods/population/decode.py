"""One decoding score for the whole range."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.fields.windows import BinFields
from ...core.problem.defaults import resolve_binned
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.problem import Problem, Scored
from ...core.problem.reading import counted_windows, unused_time_notes
from ...core.registry import register
from ...core.result import Result
from ...features.windows import Windows
from .beyond import BeyondFields, describe_beyond, with_beyond
from .findings import window_finding
from .training_test import describe_training_test, limited_by_training


@register
class Decode(BeyondFields, BinFields, DecodingRequest):
    """How well the label can be read from all units over one range, and which classes are confused."""

    analysis = "decode"
    scope = "any"

    def resolve(self, context: Context) -> Self:
        return resolve_binned(self, context)

    def compute(self, context: Context) -> Result[Any]:
        problem = prepare(self, context)

        def as_result(scored: Scored) -> Result[Decode]:
            scored = limited_by_training(scored, self, problem, context)
            result = _result(self, problem, scored, _details(problem, scored))
            return replace(result, findings={"decodable": window_finding(self, result.table, result.facts)})

        return with_beyond(problem.solve(context, as_result), problem, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_decoding(self, facts) + describe_training_test(facts) + describe_beyond(self, facts)


def _result(
    request: Decode, problem: Problem, scored: Scored, details: dict[str, pd.DataFrame]
) -> Result[Decode]:
    bins = counted_windows(request)
    tables = {"score": problem.table(Windows(bins.starts[:1], bins.stops[-1:]), scored), **details}
    notes = [*problem.notes, *unused_time_notes(request, bins)]
    return Result(request, tables, notes, {**problem.facts, "threshold": scored.threshold}, scored.maxima)


def _details(problem: Problem, scored: Scored) -> dict[str, pd.DataFrame]:
    """The predictions of the first repeat, and the confusion table."""
    tested = np.flatnonzero(problem.fold >= 0)
    trials = problem.trials.iloc[tested].reset_index(drop=True)
    true, predicted = problem.truth[tested], scored.outcome.predicted[0, tested]
    if not problem.plans[0].classes:
        return {"predictions": trials.assign(true=true, predicted=predicted)}
    names, confusion = pd.Index(problem.facts["classes"]).array, scored.outcome.confusion[0]
    named = {"true": names.take(true), "predicted": names.take(predicted.astype(np.int64))}
    row, column = np.indices(confusion.shape).reshape(2, -1)
    pairs = {"true": names.take(row), "predicted": names.take(column), "trials": confusion.ravel()}
    return {
        "predictions": trials.assign(**named),
        "confusion": pd.DataFrame(pairs, copy=False),
    }
