"""One decoding score for each session of a study: the sweep in which nothing varies."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from ...core.context import Context
from ...core.registry import register
from ...core.result import Result
from ...data.session import Session
from ...data.study import Source
from .defaults import resolve_sessionwise
from .description import describe_sessionwise, unmatched_contexts_note
from .fields import SessionTestFields, SessionwiseRequest
from .points import Point, decode_point
from .running import StudyRun, list_points, sweep_points
from .summaries import score_row


@register
class Survey(SessionTestFields, SessionwiseRequest):
    """A decoding score for every session of a study, by default or by the protocol of Houck (2012)."""

    analysis = "survey"

    def resolve(self, context: Context) -> Self:
        return resolve_sessionwise(self, context)

    def compute(self, context: Context) -> Result[Any]:
        return survey_sessions(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_sessionwise(self, facts)


def survey_sessions(request: Survey, context: Context) -> Result[Survey]:
    """The table `scores`, with a row for each session or block."""
    run = StudyRun(request, context)

    def points_of(source: Source, session: Session) -> list[Point]:
        return [decode_point(request, block, {}) for block in run.blocks(source, session)]

    points = list_points(run, points_of)
    notes = unmatched_contexts_note(request, points)

    def summarise(rows: list[dict[str, Any]], is_finished: bool) -> Result[Survey]:
        return run.result(
            {"scores": pd.DataFrame(rows)}, notes, sessions=len({row["session"] for row in rows})
        )

    return sweep_points(
        run, points, lambda point, result: score_row(request, point.source, result), summarise
    )
