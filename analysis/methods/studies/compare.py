"""Two arms that differ in one field or in context, paired."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Self

import pandas as pd

from ...core.blocks import Block
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import SessionLog, key_text, varying_keys
from ...data.session import Session
from ...errors import InputError
from ...features.behaviour import response_column, true_class_column
from ...features.filters import distinct
from ...stats.paired import paired_tests
from ...text import as_text, choose_from
from ...work import advance, stage
from ..population.decode import Decode
from . import sweeping
from .pairing import Side, check_side, find_pairs, has_tasks, matched
from .points import Point, Run
from .survey import Survey
from .variants import run_briefly

PAIR = param(None, "Pair", "The pair that is opened, by its name.", place="hidden", display=True)
_IDENTITY = ("subject", "date", "pair", "group")


def _comparable(request: Any, context: Context) -> list[str]:
    keys = [key for key in context.study.session_keys if key not in ("subject", "date")]
    blocks = ["context"] if context.session.role("context") else []
    fields = [name for name in sweeping.offered_fields(request, Decode) if name not in sweeping.TITLES]
    return list(dict.fromkeys([*blocks, *varying_keys(context.study.sources, keys), *fields]))


def _arms(request: Any, context: Context) -> list[Any]:
    if request.vary in Decode.model_fields:
        return sweeping.usual_values(request, Decode, request.vary, context)
    column = context.session.role(request.vary)
    values = distinct(context.session.trials[column]) if column else []
    values += sorted({key_text(source, request.vary) for source in context.study.sources} - {""})
    return list(dict.fromkeys(values))


@register
class Compare(Survey):
    """Whether one way of decoding beats another: two arms, paired by session, or by subject and day."""

    analysis = "compare"

    vary: str | None = param(
        None,
        "Compare",
        "What the arms differ in: a field of decode, a session key, or a trials column that marks blocks.",
        options=_comparable,
        resets=("values",),
        own_words=True,
    )
    values: sweeping.Settings | None = param(
        None,
        "Arms",
        "Its two values; the first is the horizontal axis.",
        options=_arms,
        free=True,
        own_words=True,
    )
    pair: str | None = PAIR

    def first_setting(self) -> dict[str, Any]:
        return {"features": self.values[0]} if self.vary == "features" and self.values else {}

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        answered = request.label is not None and request.label == true_class_column(context.session)
        request = request.filled(vary="label" if answered and request.values is None else "classifier")
        request = (
            request.from_first_suitable(context, request._with_arms) if request.values is None else request
        )
        if request.vary in Decode.model_fields:
            sweeping.check_varied(request, Decode, [str(request.vary)])
            return request
        if request.vary not in context.study.session_keys and context.session.role(str(request.vary)) is None:
            raise InputError(
                f"vary: '{request.vary}' is no field of decode, session key or trials column. "
                f"{choose_from(request.vary, _comparable(request, context))}"
            )
        return request.replace(by=[key for key in request.by or () if key != request.vary] or ["none"])

    def _with_arms(self, context: Context) -> Self:
        usual: dict[str, list[Any]] = {
            "classifier": ["prototype", "lda" if self.classifier == "prototype" else self.classifier],
            "context": ["passive", "behaving"],
            "features": ["spikes", "fourier"],
            "label": [self.label, response_column(context.session)],
        }
        values = usual.get(str(self.vary), [None])
        return self.replace(values=None if None in values else values)

    def compute(self, context: Context) -> Result[Self]:
        values = self.values or _arms(self, context)[:2]
        if len(values) != 2 or sweeping.value_text(values[0]) == sweeping.value_text(values[1]):
            raise InputError(f"values: choose exactly two different values of {self.vary} to compare.")
        return compare(self.replace(values=values), context, str(self.vary), values)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return super().methods_text(facts) + describe_comparison(facts)


def compare(request: Survey, context: Context, vary: str, values: Sequence[Any]) -> Result[Any]:
    """Arms that differ in a field of decode are paired by session; others by subject and day, and matched."""
    run, is_field = Run(SessionLog(context.study)), vary in Decode.model_fields
    arms = [sweeping.value_text(value) for value in values]
    arms = [f"{vary} {arm}" for arm in arms] if set(arms) & set(_IDENTITY) else arms
    with stage("Pairing sessions", 0, 0.05):
        points = (_session_points if is_field else _matched_points)(request, context, run, vary, values, arms)
    # A pair is in its first side's group, and a key that all of those share names none.
    firsts = [point.source for point in points if point.tags["arm"] == arms[0]]
    keys = varying_keys(firsts, [str(key) for key in request.by or ()])
    grouped = request.replace(by=keys or ["none"])
    sides: list[dict[str, Any]] = []
    confusions: list[tuple[Any, ...]] = []

    def so_far() -> Result[Any]:
        tables = _tables(pd.DataFrame(sides), arms)
        if confusions:
            tables["confusions"] = pd.DataFrame(
                confusions, columns=["pair", "arm", "true", "predicted", "trials"]
            )
        sessions = len({side["session"] for side in sides})
        return run.result(
            request, tables, vary=vary, varied=[vary], arms=arms, matched=not is_field, sessions=sessions
        )

    for point, result in request.outcomes(context, run, points, so_far, run_briefly):
        sides.append({**point.tags, **grouped.score_row(point.source, result)})
        if (confusion := result.tables.get("confusion")) is not None:
            cells = product([as_text(name) for name in result.facts["classes"]], repeat=2)
            place, trials = (point.tags["pair"], point.tags["arm"]), confusion["trials"].tolist()
            confusions += [(*place, *cell, count) for cell, count in zip(cells, trials, strict=True)]
    if (result := so_far()).table.empty:
        raise run.log.nothing_left()
    return result


def _session_points(
    request: Survey, context: Context, run: Run, name: str, values: Sequence[Any], arms: Sequence[str]
) -> list[Point]:
    points = []
    for source, session in request.admitted(context, run):
        labels = [as_text(value) for value in values] if name == "label" else []
        if lacking := [label for label in labels if not _has_values(session, label)]:
            run.log.leave_out(source, f"it has no column '{lacking[0]}', or an empty one.")
            continue
        alike = request.with_every_label(source, session, labels, run) if labels else request
        for block in run.log.blocks(source, session, request):
            tags: dict[str, Any] = {"pair": source.short_name, "where": "{}"}
            if isinstance(block, Block):
                tags = {
                    "pair": f"{source.short_name}, {key_text(block, 'context')}",
                    "where": json.dumps(block.where),
                }
            points += [
                alike.point(block, {name: value}, arm=arm, **tags)
                for value, arm in zip(values, arms, strict=True)
            ]
    return points


def _has_values(session: Session, label: str) -> bool:
    return (column := session.role(label)) is not None and bool(session.trials[column].notna().any())


def _matched_points(
    request: Survey, context: Context, run: Run, key: str, values: Sequence[Any], arms: Sequence[str]
) -> list[Point]:
    def point_of(side: Side, **tags: Any) -> Point:
        where = {**(request.where or {}), **side.where} or None
        return request.point(side.source, {}, {"where": where}, where=json.dumps(side.where), **tags)

    def check(side: Side) -> None:
        check_side(point_of(side).request, context)

    with stage(None, 0, 0.5):
        by_task = has_tasks(context.study.sources, key)
        pairs = find_pairs(request.admitted(context, run), key, values, run.log, check, by_task)
    points = []
    for index, pair in enumerate(pairs):
        advance(0.5 + 0.5 * index / len(pairs))
        name = " / ".join(dict.fromkeys(side.source.short_name for side in pair))
        both = [point_of(side, pair=name, arm=arm) for side, arm in zip(pair, arms, strict=True)]
        try:
            children, notes = matched([point.request for point in both], context)
        except InputError as error:
            for side in pair:
                run.log.leave_out(side.source, error)
            continue
        for point, child in zip(both, children, strict=True):
            run.log.remark(point.source, notes)
            points.append(replace(point, request=child))
    return points


def _tables(sides: pd.DataFrame, arms: list[str]) -> dict[str, pd.DataFrame]:
    """The pairs, each subject's means, and the tests of both for every group."""
    scores = sides.pivot(index="pair", columns="arm", values="score").reindex(columns=arms).dropna()
    identity = sides.drop_duplicates("pair")[list(_IDENTITY)]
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


def describe_comparison(facts: Mapping[str, Any]) -> str:
    if "arms" not in facts:
        return ""
    first, second = facts["arms"]
    pairing = (
        "paired by subject and day, or as blocks of one session, with the same units and the same number "
        "of training examples per class on both sides"
        if facts["matched"]
        else "paired by session"
    )
    return (
        f" Scores with {facts['vary']} {first} and {second} were {pairing}. They were compared by two-sided "
        "paired t and Wilcoxon signed-rank tests, over pairs and over the subjects' means."
    )
