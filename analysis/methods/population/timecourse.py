"""The decoding score in a window that slides over time."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

import pandas as pd

from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.fields.study import SessionFields
from ...core.fields.windows import SlidingFields, shown_window_param
from ...core.params import param
from ...core.problem.defaults import resolve_sliding
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.problem import Scored
from ...core.problem.reading import counted_windows, stated_windows, unused_time_notes
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import from_first_suitable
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

    study_view: Literal["units_pooled", "sessions_averaged"] = param(
        "units_pooled",
        "Whole study",
        "Pools all sessions' units into a pseudo-population, or averages the scores of each session.",
        resets=("pseudo_trials", "repeats"),
    )
    inner_scores: bool = param(
        False,
        "Inner scores",
        "Also cross-validates inside each training set, so that settings can be chosen without bias.",
        place="hidden",
    )
    at_ms: float | None = shown_window_param()

    @property
    def averages_sessions(self) -> bool:
        return self.study_view == "sessions_averaged"

    def resolve(self, context: Context) -> Self:
        if len(context.study.sources) == 1:
            return resolve_sliding(
                self.replace(study_view="units_pooled") if self.averages_sessions else self, context
            )
        if self.averages_sessions:
            return from_first_suitable(SessionFields(), context, partial(resolve_sliding, self))
        return resolve_sliding(self, context)

    def idle_fields(self, context: Context) -> set[str]:
        if self.averages_sessions:
            return super().idle_fields(context.about(context.study.sources[0]))
        return super().idle_fields(context) | ({"study_view"} if len(context.study.sources) == 1 else set())

    def compute(self, context: Context) -> Result[Any]:
        return average_sessions(self, context) if self.averages_sessions else decode_over_time(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        if self.averages_sessions:
            return str(facts["atlas_methods"])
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
        table = problem.table(windows, scored)
        tables = {"scores": table, "significant": _significant(table)}
        if request.regresses:
            tables["trials"] = problem.trials
        arrays = {**fixed, "confusion": scored.outcome.confusion, "predicted": scored.outcome.predicted}
        notes = [*problem.notes, *unused_time_notes(request, counted_windows(request))]
        facts = {**problem.facts, "threshold": scored.threshold}
        findings = {"decodable": timecourse_finding(request, table, facts)}
        return Result(request, tables, notes, facts, arrays, findings)

    return with_beyond(problem.solve(context, as_result), problem, context)


def average_sessions(request: Timecourse, context: Context) -> Result[Timecourse]:
    """The mean of a study's time courses, over sessions and then subjects: its atlas of one label and group.

    Parameters
    ----------
    request : Timecourse
        A resolved Request.
    context : Context
        Runs the atlas.

    Returns
    -------
    Result
        The tables `scores`, which has the interval `low` to `high` too, `significant` and `sessions`.
    """
    from ..atlas.atlas import Atlas  # which imports this module

    atlas = context.run(request.recast(Atlas, labels=[request.label], by="none"))
    table = atlas.table.drop(columns=["label", "group"])
    tables = {"scores": table, "significant": _significant(table), "sessions": atlas.tables["sessions"]}
    methods = atlas.request.methods_text(atlas.facts)
    facts = {
        **atlas.facts,
        "chance": float(table["chance"].iloc[0]),
        "threshold": None,
        "atlas_methods": methods,
    }
    return Result(request, tables, atlas.notes, facts, findings={"decodable": atlas.finding})


def _significant(table: pd.DataFrame) -> pd.DataFrame:
    ends_ms = table["stop_ms"].to_numpy()[significant_runs(table["p"].to_numpy())]
    return pd.DataFrame(ends_ms, columns=["first_stop_ms", "last_stop_ms"])
