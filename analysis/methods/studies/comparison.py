"""The one paired comparison of two arms, which `compare` and `contexts` both use."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from ...core.blocks import Block
from ...core.context import Context
from ...core.result import Result
from ...core.sessions import key_text, varying_keys
from ...data.session import Session
from ...errors import InputError
from ...stats.finding import UNFINISHED
from ...stats.paired import paired_tests
from ...text import as_text
from ...work import advance, stage
from ..population.decode import Decode
from .comparison_findings import arm_names, comparison_findings, order_note
from .description import matching_notes
from .equalising import equalised
from .fields import PairFields, SessionwiseRequest
from .matching import check_side, match_sides
from .pairing import Side, earlier_side, find_pairs, pairs_by_task
from .points import DRAWS, Draws, Point, decode_point, decode_request, make_point, with_every_label
from .ranking import Entry
from .running import StudyRun, sweep_points
from .scores import Score, score_of
from .summaries import compared_column, score_row
from .sweeping import value_text
from .variants import run_briefly

_PAIR_COLUMNS = ("subject", "date", "pair", "group")
_CONFUSION_COLUMNS = ["pair", "arm", "true", "predicted", "trials"]


class _ScoredSide(NamedTuple):
    row: dict[str, Any]
    confusion_rows: list[tuple[Any, ...]]
    entry: Entry


def compare_arms(
    request: SessionwiseRequest, context: Context, vary: str, values: Sequence[Any], match: bool = True
) -> Result[Any]:
    """Decode two arms, pair their scores, and test the difference.

    Arms that differ in a field of `decode` are paired by session. Others are paired by subject and day, or as
    blocks of one session, and are matched in classes, units and training examples.

    Parameters
    ----------
    request : SessionwiseRequest
        Resolved. It says how each side is decoded.
    context : Context
        The context of its study.
    vary : str
        A field of `decode`, a session key, or a trials column that marks blocks.
    values : sequence
        The two values of `vary`. Differences are the second minus the first.
    match : bool
        Whether arms that differ in a field get equally many units and training examples.

    Returns
    -------
    Result
        With the tables `pairs`, `subjects`, `tests`, `sides` and, for classes, `confusions`.
    """
    run, is_field = StudyRun(request, context), vary in Decode.model_fields
    arms = [value_text(value) for value in values]
    if set(arms) & set(_PAIR_COLUMNS):  # each arm names a column beside these
        arms = [f"{vary} {arm}" for arm in arms]
    with stage("Pairing sessions", 0, 0.05):
        points = (_points_by_session if is_field else _matched_points)(run, vary, values, arms)
        if is_field and match and request.preset == "none":
            points = equalised(run, points, across_sessions=False)
    # A pair is in the group of its first side. A key that all first sides share is left out of the name.
    first_sides = [point.source for point in points if point.tags["arm"] == arms[0]]
    grouping = request.replace(
        by=varying_keys(first_sides, [str(key) for key in request.by or ()]) or ["none"]
    )

    names = arm_names(vary, values)

    def measure(point: Point, result: Result[Any]) -> _ScoredSide:
        score, tags = score_of(result), {name: point.tags[name] for name in ("arm", "pair", "where")}
        row = {**tags, **score_row(grouping, point.source, score, result.facts)}
        entry = Entry(tags["arm"], tags["pair"], row["subject"], score, point)
        return _ScoredSide(row, _confusion_rows(point, score, result.facts["classes"]), entry)

    def summarise(sides: list[_ScoredSide], is_finished: bool) -> Result[Any]:
        tables = _paired_tables(pd.DataFrame([side.row for side in sides]), arms)
        if is_finished and tables["pairs"].empty:
            raise run.log.nothing_left()
        if confusions := [row for side in sides for row in side.confusion_rows]:
            tables["confusions"] = pd.DataFrame(confusions, columns=_CONFUSION_COLUMNS)
        earlier = {point.tags.get("earlier") for point in points}
        always_first = names[earlier.pop()] if earlier in ({0}, {1}) else None
        facts = {"vary": vary, "varied": [vary], "arms": arms, "arm_names": names, "matched": not is_field}
        result = run.result(
            tables,
            order_note(vary, always_first),
            always_first=always_first,
            groups=tables["pairs"]["group"].nunique(),
            **facts,
        )
        untested = replace(result, findings=dict.fromkeys(("best", "subjects", "tests"), UNFINISHED))
        if not is_finished:
            return untested
        context.publish(lambda: untested)
        findings = comparison_findings(result, [side.entry for side in sides], context)
        return replace(result, notes=[*matching_notes(result.facts), *result.notes], findings=findings)

    return sweep_points(run, points, measure, summarise, run_briefly)


def _points_by_session(run: StudyRun, field: str, values: Sequence[Any], arms: Sequence[str]) -> list[Point]:
    """Two points for each session or block, which differ in one field."""
    points, labels = [], [as_text(value) for value in values] if field == "label" else []
    for source, session in run.admitted():
        if missing := [label for label in labels if not _has_values(session, label)]:
            run.log.leave_out(source, f"it has no column '{missing[0]}', or an empty one.")
            continue
        request = with_every_label(run.request, source, session, labels, run.log) if labels else run.request
        for block in run.blocks(source, session):
            pair, where = source.short_name, "{}"
            if isinstance(block, Block):
                pair, where = f"{pair}, {key_text(block, 'context')}", json.dumps(block.where)
            points += [
                decode_point(request, block, {field: value}, arm=arm, pair=pair, where=where)
                for value, arm in zip(values, arms, strict=True)
            ]
    return points


def _has_values(session: Session, label: str) -> bool:
    return (column := session.role(label)) is not None and bool(session.trials[column].notna().any())


def _matched_points(run: StudyRun, key: str, values: Sequence[Any], arms: Sequence[str]) -> list[Point]:
    """Two points for each pair of sessions or blocks that differ in `key`."""
    request, context = run.request, run.context
    assert isinstance(request, PairFields)
    draws = Draws(request.repeats or (1 if request.preset == "houck" else DRAWS))

    def point_of(side: Side, **tags: Any) -> Point:
        child = decode_request(request, side.source, where={**(request.where or {}), **side.where} or None)
        return make_point(request, side.source, child, {}, where=json.dumps(side.where), **tags)

    def check(side: Side) -> None:
        check_side(point_of(side).request, context)

    with stage(None, 0, 0.5):
        by_task = pairs_by_task(context.study.sources, key)
        pairs = find_pairs(run.admitted(), key, values, run.log, check, by_task)
    points = []
    for index, pair in enumerate(pairs):
        advance(0.5 + 0.5 * index / len(pairs))
        name = " / ".join(dict.fromkeys(side.source.short_name for side in pair))
        tags = {"pair": name, "same_units_as": name, "earlier": earlier_side(*pair)}
        both = [point_of(side, arm=arm, **tags) for side, arm in zip(pair, arms, strict=True)]
        try:
            children, notes = match_sides([point.request for point in both], context, request.keep_lost_units)
        except InputError as error:
            for side in pair:
                run.log.leave_out(side.source, error)
            continue
        for point, child in zip(both, children, strict=True):
            run.log.remark(point.source, notes)
            points.append(replace(point, request=child.replace(repeats=draws.repeats), draws=draws))
            run.note_matched(points[-1])
    return points


def _confusion_rows(point: Point, score: Score, classes: Sequence[Any]) -> list[tuple[Any, ...]]:
    if score.confusion is None:
        return []
    class_pairs, counts = product(map(as_text, classes), repeat=2), score.confusion.ravel().tolist()
    return [
        (point.tags["pair"], point.tags["arm"], true, predicted, count)
        for (true, predicted), count in zip(class_pairs, counts, strict=True)
    ]


def _paired_tables(sides: pd.DataFrame, arms: list[str]) -> dict[str, pd.DataFrame]:
    """The pairs, each subject's means, and the tests of both for every group.

    Where chance levels differ, each arm has a second column of scores above chance, which is tested.
    """
    scores = sides.pivot(index="pair", columns="arm", values="score").reindex(columns=arms).dropna()
    compared = arms
    if compared_column(sides) != "score":
        compared = [f"{arm} above chance" for arm in arms]
        scores[compared] = sides.pivot(index="pair", columns="arm", values="above_chance").reindex(
            scores.index, columns=arms
        )
    identity = sides.drop_duplicates("pair")[list(_PAIR_COLUMNS)]
    pairs = identity.join(scores, on="pair", how="inner")[["subject", "date", *scores, "group", "pair"]]
    by_subject = pairs.groupby(["group", "subject"], sort=False)
    subjects = by_subject[list(scores)].mean().assign(pairs=by_subject.size()).reset_index()
    tests = [
        {"group": group, "over": over, **paired_tests(*part[compared].to_numpy().T)}
        for over, table in (("pairs", pairs), ("subjects", subjects))
        for group, part in table.groupby("group", sort=False)
    ]
    named = {"pairs": pairs, "subjects": subjects, "tests": pd.DataFrame(tests), "sides": sides}
    return {name: table.reset_index(drop=True) for name, table in named.items()}
