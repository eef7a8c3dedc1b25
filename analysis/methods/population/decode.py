"""One decoding score for the whole range."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.decoding import DecodingRequest
from ...core.params import DURATIONS_MS, param
from ...core.problem import Problem, Scored
from ...core.registry import register
from ...core.result import Result
from ...decoding.validation import cross_validate
from ...features.windows import Windows


@register
class Decode(DecodingRequest):
    """How well the label can be read from all units over one range, and which classes are confused."""

    analysis = "decode"
    scope = "any"
    pools_sessions = True

    bin_ms: float | None = param(
        None,
        "Bin",
        "Each unit gives one feature a bin; by default the whole range is one bin.",
        unit="ms",
        ge=0.1,
        le=86_400_000,
        slider=DURATIONS_MS,
        empty="one bin",
    )

    def resolve(self, context: Context) -> Self:
        """By default the range leaves out the time before the event, which would dilute the counts."""
        request = super().resolve(context)
        (start_ms, stop_ms), given = request.range_ms, self._with_saved_view(context.session).start_ms
        return request.replace(start_ms=0) if given is None and start_ms < 0 < stop_ms else request

    def pose(self, context: Context) -> Problem:
        length_s = self.bins(self.bin_ms).length_s[0]
        return self.problem(context, lambda selection: self.read_range(selection, self.bin_ms), length_s)

    def compute(self, context: Context) -> Result[Self]:
        problem = self.pose(context)
        return problem.solve(context, lambda scored: self._result(problem, scored, _details(problem, scored)))

    def in_brief(self, context: Context) -> Result[Self]:
        """With no test, no predictions, and a confusion table of counts alone."""
        problem = self.pose(context)
        outcome = cross_validate(problem.features.values, problem.plans, problem.decoder)
        details = (
            {"confusion": pd.DataFrame({"trials": outcome.confusion.ravel()})}
            if outcome.confusion.size
            else {}
        )
        return self._result(problem, Scored(outcome, np.full(1, np.nan)), details)

    def _result(self, problem: Problem, scored: Scored, details: dict[str, pd.DataFrame]) -> Result[Self]:
        bins = self.bins(self.bin_ms)
        tables = {"score": problem.table(Windows(bins.starts[:1], bins.stops[-1:]), scored), **details}
        facts = {**problem.facts, "threshold": scored.threshold}
        return Result(self, tables, [*problem.notes, *self.unused_time()], facts, scored.maxima)

    def unused_time(self) -> list[str]:
        """A note, if the bins do not fill the range."""
        (start_ms, stop_ms), bins = self.range_ms, self.bins(self.bin_ms)
        if bins.stops[-1] == Windows.single(start_ms, stop_ms).stops[0]:
            return []
        return [
            f"Whole bins of {self.bin_ms:g} ms from {start_ms:g} ms end at {bins.stop_ms[-1]:g} ms, so the "
            f"time from there to {stop_ms:g} ms is not used."
        ]

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        stretch = f"in each bin of {self.bin_ms:g} ms" if self.bin_ms else "over the range"
        stretch = "in each bin" if "bin_ms" in facts.get("varied", ()) else stretch
        counts = f" Each unit's spike count {stretch} was one feature."
        return super().methods_text(facts) + counts * (
            self.reads_spikes and "features" not in facts.get("varied", ())
        )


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
    cells = {"true": names.take(row), "predicted": names.take(column), "trials": confusion.ravel()}
    return {
        "predictions": pd.DataFrame({**place, **named}, copy=False),
        "confusion": pd.DataFrame(cells, copy=False),
    }
