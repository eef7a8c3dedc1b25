"""The decoding score in a window that slides over time."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.fields.windows import SlidingFields, shown_window_param
from ...core.params import param
from ...core.problem.defaults import resolve_sliding
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.problem import Scored
from ...core.problem.reading import counted_windows, stated_windows, unused_time_notes
from ...core.registry import register
from ...core.result import Result
from ...decoding.search import validation_scores
from ...stats.onsets import significant_runs
from .beyond import BeyondFields, describe_beyond, with_beyond
from .findings import timecourse_finding
from .training_test import describe_training_test, limited_by_training


@register
class Timecourse(BeyondFields, SlidingFields, DecodingRequest):
    """When the label can be read from the population: a decoding score for each window in time."""

    analysis = "timecourse"
    scope = "any"

    inner_scores: bool = param(
        False,
        "Inner scores",
        "Also cross-validates inside each training set, so that settings can be chosen without bias.",
        place="hidden",
    )
    at_ms: float | None = shown_window_param()

    def resolve(self, context: Context) -> Self:
        return resolve_sliding(self, context)

    def compute(self, context: Context) -> Result[Any]:
        return decode_over_time(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_decoding(self, facts) + describe_training_test(facts) + describe_beyond(self, facts)


def decode_over_time(request: Timecourse, context: Context) -> Result[Timecourse]:
    """Cross-validate a decoder in each window, and test the scores against permuted labels.

    Parameters
    ----------
    request : Timecourse
        A resolved Request.
    context : Context
        Gives the data, and receives the scores before their test.

    Returns
    -------
    Result
        The tables `scores`, with a row a window and p corrected over windows, and `significant`. A label that
        follows another also has the finding and the table `beyond`.

    References
    ----------
    Nichols and Holmes (2002), Human Brain Mapping 15:1–25, for the correction by the maximum statistic.
    """
    problem, windows = prepare(request, context), stated_windows(request, context.session)
    fixed = {"true": problem.truth, "fold": problem.fold}
    if request.inner_scores:
        fixed["inner_scores"] = validation_scores(problem.features.values, problem.plans[0], problem.decoder)

    def as_result(scored: Scored) -> Result[Timecourse]:
        scored = limited_by_training(scored, request, problem, context)
        first, last = significant_runs(scored.p).T
        stretches = {"first_stop_ms": windows.stop_ms[first], "last_stop_ms": windows.stop_ms[last]}
        tables = {"scores": problem.table(windows, scored), "significant": pd.DataFrame(stretches)}
        if request.regresses:
            tables["trials"] = problem.trials
        arrays = {**fixed, "confusion": scored.outcome.confusion, "predicted": scored.outcome.predicted}
        notes = [*problem.notes, *unused_time_notes(request, counted_windows(request))]
        facts = {**problem.facts, "threshold": scored.threshold}
        findings = {"decodable": timecourse_finding(request, tables["scores"], facts)}
        return Result(request, tables, notes, facts, arrays, findings)

    return with_beyond(problem.solve(context, as_result), problem, context)
