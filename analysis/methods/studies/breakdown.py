"""The score for each value of a trials column, beside the animal's own on the same trials."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import from_first_suitable
from ...data.session import Session, find_column
from ...data.study import Source
from ...decoding.metrics import METRICS
from ...errors import InputError
from ...features.behaviour import response_column, true_class_column
from ...features.filters import distinct, is_numeric
from ...features.labels import is_continuous
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import UNFINISHED, Finding, described
from ...stats.permutation import ALPHA
from ...text import as_text, choose_from, joined
from ...wording.columns import amount, named, noun
from .defaults import resolve_sessionwise
from .description import decoded_noun, describe_sessionwise
from .fields import SessionwiseRequest, idle_over_sessions
from .inclusion import confusion_of
from .points import Point, decode_point, with_every_label
from .ranking import Entry, best_of, describe_ranking
from .running import StudyRun, list_points, sweep_points
from .scores import Score, stretches_of_predictions
from .summaries import mean_scores, score_columns, session_columns
from .two_way import anova_facts, anova_findings, anova_scope, anova_tables, describe_anova

TRUE, PERCEIVED, ANIMAL = "true class", "perceived class", "animal"
_MOST_VALUES = 60


@register
class Breakdown(SessionwiseRequest):
    """The score for each value of a trials column, for the true class, the perceived one and the animal."""

    analysis = "breakdown"

    column: str | None = param(
        None,
        "Break down by",
        "A trials column, such as the frequency shift. One decoder is trained on all its values.",
        options=options.labels,
    )

    def resolve(self, context: Context) -> Self:
        request = resolve_sessionwise(self, context)
        usable = [name for name, metric in METRICS.items() if metric.of_confusion]
        if request.metric_name not in usable:
            raise InputError(
                f"metric: {request.metric_name} cannot be broken down. {choose_from('', usable)}"
            )
        column = from_first_suitable(request, context, lambda own: _find_column(request, own.session))
        return request.replace(column=column)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_over_sessions(self, context)

    def compute(self, context: Context) -> Result[Any]:
        return break_down(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        column = noun(self.column)
        sentences = [
            describe_sessionwise(self, facts),
            f"Held-out predictions were then scored apart for each {column}, together with all trials of any "
            "class in which that does not vary.",
        ]
        if facts["has_responses"]:
            sentences.append(
                "The perceived class was decoded with the animal's response as the label, and the animal was "
                "scored on the same trials as the true class."
            )
        return " ".join([*sentences, describe_ranking(facts, self.replicate, column), *describe_anova(facts)])


def _find_column(request: Breakdown, session: Session) -> str:
    """The column that was asked for; by default the frequency shift, or else another label."""
    if request.column is not None:
        return find_column(session.trials, request.column, "column")
    taken = {request.label, *(session.role(role) for role in ("response", "correct", "position", "context"))}
    for name in [session.role("shift_percent"), *session.labels]:
        if name not in (None, *taken) and 1 < session.trials[name].nunique() <= _MOST_VALUES:
            return str(name)
    raise InputError(f"column: {session.name} has no second label to break the score down by. Add one.")


class _Rows(NamedTuple):
    overall: list[dict[str, Any]]
    by_value: list[dict[str, Any]]
    entries: list[Entry]  # of the true class, by value


def break_down(request: Breakdown, context: Context) -> Result[Breakdown]:
    """Decode each session once for each label, and score its held-out predictions by the column's value."""
    run = StudyRun(request, context)

    def points_of(source: Source, session: Session) -> list[Point]:
        labels = {TRUE: request.label}
        on_shared_trials: SessionwiseRequest = request
        if _has_responses(request, session):
            labels[PERCEIVED] = response_column(session)
            on_shared_trials = with_every_label(request, source, session, list(labels.values()), run.log)
        else:
            run.log.remark(source, [f"No responses about {request.label}, so no score for the animal."])
        return [
            decode_point(on_shared_trials, block, {"label": label}, reader=reader)
            for block in run.blocks(source, session)
            for reader, label in labels.items()
        ]

    def measure(point: Point, result: Result[Any]) -> _Rows:
        session, rows = point.source.load(), _Rows([], [], [])
        predictions = {point.tags["reader"]: result.tables["predictions"]}
        if TRUE in predictions and _has_responses(request, session):
            predictions[ANIMAL] = _animals_predictions(session, predictions[TRUE])
        whose, classes = session_columns(request, point.source), len(result.facts["classes"])
        for reader, table in predictions.items():
            columns = {name: whose[name] for name in ("session", "subject", "group")} | {"reader": reader}
            rows.overall.append({**columns, **score_columns(_score(request, table, classes))})
            try:
                for value, part in _parts_by_value(request, session, table):
                    score = _score(request, part, classes)
                    rows.by_value.append(
                        {**columns, "value": value, **score_columns(score), "trials": len(part)}
                    )
                    if reader == TRUE:
                        rows.entries.append(Entry.of(named(request.column, value), point, score))
            except InputError as error:
                run.log.remark(point.source, [str(error)])
        return rows

    def summarise(measured: list[_Rows], is_finished: bool) -> Result[Breakdown]:
        overall = pd.DataFrame([row for rows in measured for row in rows.overall])
        points = _points_table([row for rows in measured for row in rows.by_value])
        if is_finished and points.empty:
            raise InputError(
                f"column: no value of '{request.column}' occurs with two classes of {request.label}, or it "
                f"has over {_MOST_VALUES} values. Choose another column."
            )
        tables = {
            "means": mean_scores(points, ["value", "group", "reader"], request.metric),
            "overall": mean_scores(overall, ["group", "reader"], request.metric),
            "points": points,
        }
        findings = dict.fromkeys(("best", "overall"), UNFINISHED)
        nouns = {"value": noun(request.column), "reader": "true or perceived class"}
        if is_finished:
            tables |= anova_tables(points[points["reader"] != ANIMAL], "value", "reader", request.replicate)
            entries = [entry for rows in measured for entry in rows.entries]
            findings = _findings(request, tables, entries, context) | anova_findings(tables, nouns)
        titles, has_responses = (
            {"value": request.column, "reader": "class"},
            bool((overall["reader"] != TRUE).any()),
        )
        result = run.result(tables, titles=titles, has_responses=has_responses, **anova_facts(tables, nouns))
        return replace(result, findings=findings)

    return sweep_points(run, list_points(run, points_of), measure, summarise)


def _findings(
    request: Breakdown, tables: Mapping[str, pd.DataFrame], entries: list[Entry], context: Context
) -> dict[str, Finding]:
    """The headline compares the perceived class with the true one, where that can be tested."""
    label, findings = decoded_noun(request), {}
    if "follow_ups" in tables:
        findings["perceived"] = _perceived_against_true(request, tables)
    findings["best"] = best_of(
        entries, noun(request.column), f"{label} is decoded best at", request.replicate, context
    )
    return findings | {"overall": described(f"{label} decoding over all trials")}


def _perceived_against_true(request: Breakdown, tables: Mapping[str, pd.DataFrame]) -> Finding:
    tests, scope, clauses = tables["follow_ups"], anova_scope(tables), list[str]()
    tests = tests.assign(winner=tests["to"].where(tests["difference"] > 0, tests["from"]))
    differing = tests[tests["p_corrected"] <= ALPHA]
    for winner, loser in ((PERCEIVED, TRUE), (TRUE, PERCEIVED)):
        if len(won := differing[differing["winner"] == winner]):
            clause = "worse" if clauses else f"the {winner} is decoded better than the {loser}"
            values = joined(amount(request.column, value) for value in won["value"].unique())
            groups = f" ({joined(won['group'].unique(), 3)})" if tests["group"].nunique() > 1 else ""
            clauses.append(f"{clause} at {noun(request.column)} {values}{groups}")
    statement = f"the perceived and the true class differ in score at any {noun(request.column)}, {scope}"
    evidence = Evidence(least_p(tests["p_corrected"].to_numpy()))
    return claim(statement, evidence, "", f"{', and '.join(clauses)}, {scope}")


def _points_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Sorted by value. The values are text unless all are numbers."""
    columns = ["session", "subject", "group", "reader", "value", "score", "chance", "above_chance", "trials"]
    points = pd.DataFrame(rows, columns=columns)
    if not all(isinstance(row["value"], int | float) for row in rows):
        points["value"] = points["value"].map(as_text)
    return points.sort_values("value", kind="stable", ignore_index=True)


def _has_responses(request: Breakdown, session: Session) -> bool:
    """Whether the animal's responses name the classes that are decoded."""
    return request.split is None and true_class_column(session) == request.label


def _animals_predictions(session: Session, predictions: pd.DataFrame) -> pd.DataFrame:
    """The decoder's table of predictions, with the animal's responses in their place."""
    responses = session.trials[response_column(session)].to_numpy()[predictions["row"]]
    return predictions.assign(predicted=responses).dropna(subset="predicted")


def _score(request: Breakdown, predictions: pd.DataFrame, classes: int) -> Score:
    metric = METRICS[request.metric_name]
    assert metric.of_confusion is not None
    confusion = confusion_of(predictions["true"].to_numpy(), predictions["predicted"].to_numpy())
    by_stretch = stretches_of_predictions(predictions, classes)
    return Score(float(metric.of_confusion(confusion)), metric.chance(classes), by_stretch=by_stretch)


def _parts_by_value(
    request: Breakdown, session: Session, predictions: pd.DataFrame
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """A class in which the column does not vary, such as the reference, is scored with every value."""
    trials, name = session.trials, session.role(str(request.column))
    if name is None:
        raise InputError(f"No column '{request.column}', so only the overall score.")
    column, rows = trials[name], predictions["row"].to_numpy()
    if is_continuous(column):
        column = column.groupby(pd.qcut(column, 5, duplicates="drop"), observed=True).transform("median")
    label = trials[find_column(trials, str(request.label), "label")]
    in_every_value = (column.groupby(label).transform("nunique") <= 1).to_numpy(bool)[rows]
    in_every_value &= request.split is None
    tested = column.iloc[rows]
    if len(values := distinct(tested[~in_every_value])) > _MOST_VALUES:
        return
    for value in values:
        part = predictions[in_every_value | tested.isin([value]).to_numpy(bool)]
        if part["true"].nunique() > 1:
            yield value if is_numeric(column) else as_text(value), part
