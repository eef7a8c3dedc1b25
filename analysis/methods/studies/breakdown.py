"""The score for each value of a trials column, beside the animal's own on the same trials."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import SessionLog
from ...data.session import Session, find_column
from ...decoding.metrics import METRICS
from ...errors import InputError
from ...features.behaviour import response_column, true_class_column
from ...features.filters import distinct, is_numeric
from ...features.labels import is_continuous
from ...text import as_text, choose_from
from ...work import stage
from .inclusion import confusion_of
from .points import Run
from .summaries import anova_tables, mean_scores
from .survey import Survey

TRUE, PERCEIVED, ANIMAL = "true class", "perceived class", "animal"
_MOST_VALUES = 60


@register
class Breakdown(Survey):
    """The score for each value of a trials column, for the true class, the perceived one and the animal."""

    analysis = "breakdown"

    column: str | None = param(
        None,
        "Break down by",
        "A trials column, such as the frequency shift. One decoder is trained on all its values.",
        options=options.labels,
    )

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        usable = [name for name, metric in METRICS.items() if metric.of_confusion]
        if request.metric_name not in usable:
            raise InputError(
                f"metric: {request.metric_name} cannot be broken down. {choose_from('', usable)}"
            )
        return request.replace(column=request.from_first_suitable(context, request._find_column))

    def _find_column(self, context: Context) -> str:
        session = context.session
        if self.column is not None:
            return find_column(session.trials, self.column, "column")
        taken = {self.label, *(session.role(role) for role in ("response", "correct", "position", "context"))}
        names = [session.role("shift_percent"), *session.labels]
        for name in names:
            if name not in (None, *taken) and 1 < session.trials[name].nunique() <= _MOST_VALUES:
                return str(name)
        raise InputError(f"column: {session.name} has no second label to break the score down by. Add one.")

    def compute(self, context: Context) -> Result[Self]:
        run, points = Run(SessionLog(context.study)), []
        with stage("Reading sessions", 0, 0.05):
            for source, session in self.admitted(context, run):
                labels, alike = {TRUE: self.label}, self
                if self._is_answered(session):
                    labels[PERCEIVED] = response_column(session)
                    alike = self.with_every_label(source, session, list(labels.values()), run)
                else:
                    run.log.remark(source, [f"No responses about {self.label}, so no score for the animal."])
                points += [
                    alike.point(block, {"label": name}, reader=key)
                    for block in run.log.blocks(source, session, self)
                    for key, name in labels.items()
                ]
        rows: list[dict[str, Any]] = []
        overall: list[dict[str, Any]] = []

        def so_far(tested: bool = False) -> Result[Self]:
            scores = pd.DataFrame(rows, columns=["session", "group", "reader", "value", "score", "trials"])
            if not all(isinstance(row["value"], int | float) for row in rows):
                scores["value"] = scores["value"].map(as_text)
            scores = scores.sort_values("value", kind="stable", ignore_index=True)
            tables = {
                "means": mean_scores(scores, ["value", "group", "reader"]),
                "overall": mean_scores(pd.DataFrame(overall), ["group", "reader"]),
                "points": scores,
            }
            if tested:
                tables |= anova_tables(scores[scores["reader"] != ANIMAL], "value", "reader")
            titles = {"value": self.column, "reader": "class"}
            return run.result(self, tables, titles=titles, sessions=len({row["session"] for row in overall}))

        for point, result in self.outcomes(context, run, points, so_far):
            session, predictions = point.source.load(), result.tables["predictions"]
            place = {"session": point.source.short_name, "group": self.group_of(point.source)}
            for reader, table in self._readings(session, predictions, point.tags["reader"]):
                overall.append({**place, "reader": reader, "score": self._score(table)})
                try:
                    rows += [{**place, "reader": reader, **row} for row in self._by_value(session, table)]
                except InputError as error:
                    run.log.remark(point.source, [str(error)])
        if not rows:
            raise InputError(
                f"column: no value of '{self.column}' occurs with two classes of {self.label}, or it has "
                f"over {_MOST_VALUES} values. Choose another column."
            )
        return so_far(tested=True)

    def _is_answered(self, session: Session) -> bool:
        return self.split is None and true_class_column(session) == self.label

    def _readings(
        self, session: Session, predictions: pd.DataFrame, reader: str
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        """The decoder's predictions and, on the same trials, the animal's answers as predictions."""
        yield reader, predictions
        if reader == TRUE and self._is_answered(session):
            answers = session.trials[response_column(session)].to_numpy()[predictions["row"]]
            yield ANIMAL, predictions.assign(predicted=answers).dropna(subset="predicted")

    def _score(self, predictions: pd.DataFrame) -> float:
        score = METRICS[self.metric_name].of_confusion
        assert score is not None
        return float(score(confusion_of(predictions["true"].to_numpy(), predictions["predicted"].to_numpy())))

    def _by_value(self, session: Session, predictions: pd.DataFrame) -> Iterator[dict[str, Any]]:
        """A class in which the column does not vary, such as the reference, is scored with every value."""
        trials, name = session.trials, session.role(str(self.column))
        if name is None:
            raise InputError(f"No column '{self.column}', so only the overall score.")
        column, rows = trials[name], predictions["row"].to_numpy()
        if is_continuous(column):
            column = column.groupby(pd.qcut(column, 5, duplicates="drop"), observed=True).transform("median")
        label = trials[find_column(trials, str(self.label), "label")]
        shared = (column.groupby(label).transform("nunique") <= 1).to_numpy(bool)[rows]
        shared &= self.split is None
        own = column.iloc[rows]
        if len(values := distinct(own[~shared])) > _MOST_VALUES:
            return
        for value in values:
            part = predictions[shared | own.isin([value]).to_numpy(bool)]
            if part["true"].nunique() > 1:
                shown = value if is_numeric(column) else as_text(value)
                yield {"value": shown, "score": self._score(part), "trials": len(part)}

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} Held-out predictions were then scored apart for each value of "
            f"{self.column}, together with all trials of any class in which it does not vary. The perceived "
            "class was decoded with the animal's response as the label, and the animal was scored on the "
            "same trials as the true class."
        )
