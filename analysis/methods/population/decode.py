"""One decoding score for the whole range."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.fields.trials import TrialFields
from ...core.fields.windows import BinFields
from ...core.problem.defaults import resolve_binned
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.problem import Problem, Scored
from ...core.problem.reading import counted_windows, range_bins
from ...core.registry import register
from ...core.result import Result
from ...decoding.validation import cross_validate
from ...features.windows import Windows


@register
class Decode(BinFields, DecodingRequest):
    """How well the label can be read from all units over one range, and which classes are confused."""

    analysis = "decode"
    scope = "any"

    def resolve(self, context: Context) -> Self:
        return resolve_binned(self, context)

    def compute(self, context: Context) -> Result[Any]:
        problem = prepare(self, context)
        return problem.solve(
            context, lambda scored: _result(self, problem, scored, _details(problem, scored))
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_decoding(self, facts)


def decode_briefly(request: Decode, context: Context) -> Result[Decode]:
    """The score with no test, no predictions, and a confusion table of counts alone."""
    problem, details = prepare(request, context), {}
    outcome = cross_validate(problem.features.values, problem.plans, problem.decoder)
    if outcome.confusion.size:
        details["confusion"] = pd.DataFrame({"trials": outcome.confusion.ravel()})
    return _result(request, problem, Scored(outcome, np.full(1, np.nan)), details)


def unused_time_notes(fields: TrialFields, bin_ms: float | None) -> list[str]:
    """A note, if whole bins do not fill the range."""
    (start_ms, stop_ms), bins = fields.range_ms, range_bins(fields, bin_ms)
    if bins.stops[-1] == Windows.single(start_ms, stop_ms).stops[0]:
        return []
    return [
        f"Whole bins of {bin_ms:g} ms from {start_ms:g} ms end at {bins.stop_ms[-1]:g} ms, so the "
        f"time from there to {stop_ms:g} ms is not used."
    ]


def _result(
    request: Decode, problem: Problem, scored: Scored, details: dict[str, pd.DataFrame]
) -> Result[Decode]:
    bins = counted_windows(request)
    tables = {"score": problem.table(Windows(bins.starts[:1], bins.stops[-1:]), scored), **details}
    notes = [*problem.notes, *unused_time_notes(request, request.bin_ms)]
    return Result(request, tables, notes, {**problem.facts, "threshold": scored.threshold}, scored.maxima)


def _details(problem: Problem, scored: Scored) -> dict[str, pd.DataFrame]:
    """The predictions of the first repeat, and the confusion table. A pseudo-trial has the row −1."""
    tested = np.flatnonzero((fold := problem.fold) >= 0)
    rows = np.full(len(tested), -1) if problem.selection is None else problem.selection.rows[tested]
    true, predicted = problem.truth[tested], scored.outcome.predicted[0, tested]
    place = {"row": rows, "fold": fold[tested]}
    if not problem.plans[0].classes:
        return {"predictions": pd.DataFrame({**place, "true": true, "predicted": predicted})}
    names, confusion = pd.Index(problem.facts["classes"]).array, scored.outcome.confusion[0]
    named = {"true": names.take(true), "predicted": names.take(predicted.astype(np.int64))}
    row, column = np.indices(confusion.shape).reshape(2, -1)
    pairs = {"true": names.take(row), "predicted": names.take(column), "trials": confusion.ravel()}
    return {
        "predictions": pd.DataFrame({**place, **named}, copy=False),
        "confusion": pd.DataFrame(pairs, copy=False),
    }
