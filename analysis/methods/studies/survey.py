"""One decoding score for each session of a study: the sweep in which nothing varies."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import group_of
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...stats.finding import UNFINISHED, Finding, described
from ...text import counted
from .defaults import resolve_sessionwise
from .description import decoded_noun, describe_sessionwise
from .equalising import equalised
from .fields import SessionTestFields, SessionwiseRequest, idle_over_sessions
from .points import Point, decode_point, draws_for
from .ranking import Entry, best_of, describe_ranking
from .running import StudyRun, list_points, sweep_points
from .scores import score_of
from .summaries import compared_column, score_row
from .variants import run_briefly


@register
class Survey(SessionTestFields, SessionwiseRequest):
    """A decoding score for every session of a study, by default or by the protocol of Houck (2012)."""

    analysis = "survey"

    sort: Literal["study", "score", "name"] = param(
        "study",
        "Sort by",
        "The order of the sessions: as in the study, highest score first, or by name.",
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        return resolve_sessionwise(self, context)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_over_sessions(self, context) | ({"sort"} if len(context.study.sources) == 1 else set())

    def compute(self, context: Context) -> Result[Any]:
        return survey_sessions(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        if not (ranked := facts.get("ranked")):
            return describe_sessionwise(self, facts)
        again = f"It had to do so again with equally many units and training trials for every {ranked}."
        return f"{describe_sessionwise(self, facts)} {describe_ranking(facts, self.replicate, ranked, again)}"


def survey_sessions(request: Survey, context: Context) -> Result[Survey]:
    """The table `scores`, with a row for each session or block."""
    run = StudyRun(request, context)

    def points_of(source: Source, session: Session) -> list[Point]:
        return [decode_point(request, block, {}) for block in run.blocks(source, session)]

    points = list_points(run, points_of)
    is_grouped = len({group_of(request, point.source) for point in points}) > 1
    ranked = "group" if is_grouped else "session" if len(points) > 1 else None

    def measure(point: Point, result: Result[Any]) -> tuple[dict[str, Any], Entry]:
        score = score_of(result)
        row = score_row(request, point.source, score, result.facts)
        return row, Entry.of(row[ranked or "session"], point, score)

    def best(entries: list[Entry]) -> Finding:
        found = f"{decoded_noun(request)} is decoded best in"
        return best_of(entries, ranked or "session", found, request.replicate, context)

    def best_when_matched(entries: list[Entry]) -> Finding:
        """The table gives each session's own score, so a winner must win again at equal sizes."""
        unmatched = best(entries)
        if unmatched.verdict != "supported":
            return unmatched
        untested = [
            replace(entry.point, request=entry.point.request.replace(permutations=0)) for entry in entries
        ]
        matched = equalised(StudyRun(request, context), untested, True, draws_for(len(untested)))
        if not any(point.draws for point in matched):
            return unmatched
        outcomes = run_briefly(context, matched)
        finding = best(
            [measure(point, result)[1] for point, result in outcomes if not isinstance(result, InputError)]
        )
        return replace(finding, text=f"{finding.text} (at equal numbers of units and trials)")

    def summarise(measured: list[tuple[dict[str, Any], Entry]], is_finished: bool) -> Result[Survey]:
        table = pd.DataFrame([row for row, _ in measured])
        findings = {
            "scores": _average(request, table),
            "best": best_when_matched([entry for _, entry in measured]) if is_finished else UNFINISHED,
        }
        return replace(run.result({"scores": table}, ranked=ranked), findings=findings)

    return sweep_points(run, points, measure, summarise)


def _average(request: Survey, table: pd.DataFrame) -> Finding:
    column, sessions = compared_column(table), table["session"].nunique()
    scale = "" if column == "score" else " of the way from chance to 1"
    where = f", on average over {counted(sessions, 'session')}" if sessions > 1 else " in the only session"
    return described(f"{decoded_noun(request)} decoding scores {table[column].mean():z.2f}{scale}{where}")
