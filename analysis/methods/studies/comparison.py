"""The one paired comparison of two arms, which `compare` and `contexts` both use."""

import json
from collections.abc import Mapping, Sequence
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
from ...stats.paired import paired_tests
from ...text import as_text
from ...work import advance, stage
from ..population.decode import Decode
from .description import describe_sessionwise
from .fields import SessionwiseRequest
from .matching import check_side, match_sides
from .pairing import Side, find_pairs, pairs_by_task
from .points import Point, decode_point, decode_request, make_point, with_every_label
from .running import StudyRun, sweep_points
from .summaries import score_row
from .sweeping import value_text
from .variants import run_briefly

_PAIR_COLUMNS = ("subject", "date", "pair", "group")
_CONFUSION_COLUMNS = ["pair", "arm", "true", "predicted", "trials"]


class _ScoredSide(NamedTuple):
    row: dict[str, Any]
    confusion_rows: list[tuple[Any, ...]]


def compare_arms(
    request: SessionwiseRequest, context: Context, vary: str, values: Sequence[Any]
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
    # A pair is in the group of its first side. A key that all first sides share is left out of the name.
    first_sides = [point.source for point in points if point.tags["arm"] == arms[0]]
    grouping = request.replace(
        by=varying_keys(first_sides, [str(key) for key in request.by or ()]) or ["none"]
    )

    def measure(point: Point, result: Result[Any]) -> _ScoredSide:
        row = {**point.tags, **score_row(grouping, point.source, result)}
        return _ScoredSide(row, _confusion_rows(point, result))

    def summarise(sides: list[_ScoredSide], is_finished: bool) -> Result[Any]:
        tables = _paired_tables(pd.DataFrame([side.row for side in sides]), arms)
        if is_finished and tables["pairs"].empty:
            raise run.log.nothing_left()
        if confusions := [row for side in sides for row in side.confusion_rows]:
            tables["confusions"] = pd.DataFrame(confusions, columns=_CONFUSION_COLUMNS)
        sessions = len({side.row["session"] for side in sides})
        return run.result(
            tables, vary=vary, varied=[vary], arms=arms, matched=not is_field, sessions=sessions
        )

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
        both = [point_of(side, pair=name, arm=arm) for side, arm in zip(pair, arms, strict=True)]
        try:
            children, notes = match_sides([point.request for point in both], context)
        except InputError as error:
            for side in pair:
                run.log.leave_out(side.source, error)
            continue
        for point, child in zip(both, children, strict=True):
            run.log.remark(point.source, notes)
            points.append(replace(point, request=child))
    return points


def _confusion_rows(point: Point, decoded: Result[Any]) -> list[tuple[Any, ...]]:
    if "confusion" not in decoded.tables:
        return []
    class_pairs = product(map(as_text, decoded.facts["classes"]), repeat=2)
    counts = decoded.tables["confusion"]["trials"].tolist()
    return [
        (point.tags["pair"], point.tags["arm"], true, predicted, count)
        for (true, predicted), count in zip(class_pairs, counts, strict=True)
    ]


def _paired_tables(sides: pd.DataFrame, arms: list[str]) -> dict[str, pd.DataFrame]:
    """The pairs, each subject's means, and the tests of both for every group."""
    scores = sides.pivot(index="pair", columns="arm", values="score").reindex(columns=arms).dropna()
    identity = sides.drop_duplicates("pair")[list(_PAIR_COLUMNS)]
    pairs = identity.join(scores, on="pair", how="inner")[["subject", "date", *arms, "group", "pair"]]
    by_subject = pairs.groupby(["group", "subject"], sort=False)
    subjects = by_subject[arms].mean().assign(pairs=by_subject.size()).reset_index()
    tests = [
        {"group": group, "over": over, **paired_tests(*part[arms].to_numpy().T)}
        for over, table in (("pairs", pairs), ("subjects", subjects))
        for group, part in table.groupby("group", sort=False)
    ]
    named = {"pairs": pairs, "subjects": subjects, "tests": pd.DataFrame(tests), "sides": sides}
    return {name: table.reset_index(drop=True) for name, table in named.items()}


def describe_comparison(request: SessionwiseRequest, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the decoding, the pairing and the tests."""
    text = describe_sessionwise(request, facts)
    if "arms" not in facts:
        return text
    first, second = facts["arms"]
    pairing = (
        "paired by subject and day, or as blocks of one session, with the same units and the same number "
        "of training examples per class on both sides"
        if facts["matched"]
        else "paired by session"
    )
    return (
        f"{text} Scores with {facts['vary']} {first} and {second} were {pairing}. They were compared by "
        "two-sided paired t and Wilcoxon signed-rank tests, over pairs and over the subjects' means."
    )
