"""A classifier trained in each window, and tested in every window."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.params import param
from ...core.problem import Problem
from ...core.registry import register
from ...core.result import Result
from ...data.study import Source
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.generalising import Generaliser
from ...decoding.plan import Plan
from ...decoding.probing import LINEAR
from ...decoding.validation import null_maxima
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.windows import Windows
from ...text import choose_from
from ...work import parallel_map, stage
from .timecourse import Timecourse
from .transfer import join_sessions

_USUAL_WINDOWS = 30  # the work grows with their square


def _sessions(request: Any, context: Context) -> list[str]:
    sources = context.study.sources
    return [source.short_name for source in sources] if len(sources) > 1 else []


@register
class Generalisation(Timecourse):
    """Whether one code serves throughout: trained at one time or in one context, and tested in another."""

    analysis = "generalisation"

    train_session: str | None = param(
        None,
        "Train on session",
        "In a whole study: the session that trains, when another with the same units is tested.",
        options=_sessions,
        empty="none",
    )
    test_session: str | None = param(
        None,
        "Test on session",
        "The session that is tested; by default the other one of that subject and day.",
        options=_sessions,
        empty="none",
    )

    @property
    def transfers(self) -> bool:
        """Whether the tested trials are of another kind than those that train."""
        return self.train_session is not None or (self.train_where or None) != (self.test_where or None)

    def _source(self, context: Context, field: str) -> Source:
        name, sources = getattr(self, field), context.study.sources
        if len(sources) < 2:
            raise InputError(
                f"{field}: it needs a study of several sessions as data. Choose all its sessions."
            )
        if found := [source for source in sources if name in (source.short_name, source.name)]:
            return found[0]
        raise InputError(f"{field}: the study has no '{name}'. {choose_from(name, _sessions(self, context))}")

    def _with_partner(self, context: Context) -> Self:
        given, other = ("train_session", "test_session")[:: 1 if self.train_session else -1]
        if getattr(self, other) is not None:
            return self
        source = self._source(context, given)
        partners = [
            each.short_name
            for each in context.study.sources
            if each is not source
            and all(each.meta.get(key) == source.meta.get(key) for key in ("subject", "date"))
        ]
        if len(partners) != 1:
            raise InputError(f"{other}: choose the session that goes with {source.short_name}.")
        return self.replace(**{other: partners[0]})

    def resolve(self, context: Context) -> Self:
        request = self
        if self.train_session or self.test_session:
            request = self._with_partner(context)
            train, test = (request._source(context, field) for field in ("train_session", "test_session"))
            if train is test or train.stamp() == test.stamp():
                raise InputError(
                    "test_session: it is the session that trains. Choose another, or clear both."
                )
            context = context.about(train)
        # The range is the time course's, and only the steps are longer.
        request = request._with_saved_view(context.session)
        course = request.derive(Timecourse).resolve(context)
        step_ms = max(
            course.step_ms or 0, round_duration_ms(context.session, course.span_ms / _USUAL_WINDOWS)
        )
        if request.step_ms is None:
            course = request.derive(Timecourse, step_ms=step_ms).resolve(context)
        request = request.replace(**dict(course))
        settings.BINS.check(len(request.windows) ** 2, "The map", "Use longer steps or a shorter range")
        return request

    def pose(self, context: Context) -> Problem:
        if self.train_session is None:
            return super().pose(context)
        train, test = (self._source(context, field).load() for field in ("train_session", "test_session"))
        features, design, nulls, facts, notes, training = join_sessions(self, train, test, self.read_windows)
        if self.scale == "baseline":
            features = features.with_baseline(training, self.range_ms, self.windows.length_s[0])
        return self._posed(features, design, nulls, facts, notes, None)

    def _own_course(self, context: Context) -> pd.DataFrame:
        """The time course within the trials that train."""
        data = self._source(context, "train_session") if self.train_session else self.data
        own = self.derive(Timecourse, data=data, test_where=self.train_where, score_label=None)
        return context.run(own).table

    def compute(self, context: Context) -> Result[Self]:
        problem, nulls_share = self.pose(context), 0.8 if self.permutations else 0.0
        timed = context.about(self._source(context, "train_session")) if self.train_session else context
        windows, nulls, values = self.stated_windows(timed.session), problem.nulls, problem.features.values
        generaliser = Generaliser(
            values, problem.decoder, self.estimator is None and self.classifier in LINEAR
        )
        scores, tables = np.full((len(windows),) * 2, np.nan), dict[str, pd.DataFrame]()

        def as_result(p: np.ndarray | float = np.nan, threshold: float | None = None) -> Result[Self]:
            table = _table(windows, scores, problem.facts["chance"], p)
            return Result(
                self, {"map": table, **tables}, problem.notes, {**problem.facts, "threshold": threshold}
            )

        def real(rows: slice) -> np.ndarray:
            return np.mean([generaliser.scores(rows, plan)[..., 0] for plan in problem.plans], axis=0)

        def rearranged(rows: slice, plan: Plan) -> np.ndarray:
            return generaliser.scores(rows, plan).reshape(-1, len(plan.labels))

        with stage("Decoding", 0, 0.9 - nulls_share), noting_unfinished_fits(problem.notes):
            parts = generaliser.row_chunks(problem.plans[0])
            for rows, scored in zip(parts, parallel_map(real, parts), strict=True):
                scores[rows] = scored
                context.publish(as_result)
        if len(nulls) or self.transfers:
            with stage("Decoding the training trials", 0.9 - nulls_share, 1 - nulls_share):
                tables["training"] = self._own_course(context)
        if not len(nulls):
            return as_result()
        with stage("Testing against rearranged labels", 1 - nulls_share, 1):
            maxima = null_maxima(values, problem.design, nulls, problem.decoder, rearranged)
        # Weights fitted to noise can line up with a strong signal elsewhere, which no rearranged labels
        # mimic. So a cell counts only if its training window is decodable itself.
        p = np.maximum(nulls.p_values(scores, maxima), tables["training"]["p"].to_numpy()[:, None])
        return as_result(p, nulls.threshold(maxima))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = " Each window's scaling and classifier were tested on the held-out trials of every window."
        if self.train_session:
            text += f" All of {self.train_session} trained, and all of {self.test_session} was tested."
        if facts.get("nulls"):
            text += (
                " The correction was over all pairs of windows, and no pair was given a smaller p than its "
                "training window had within the training trials."
            )
        return super().methods_text(facts) + text


def _table(windows: Windows, scores: np.ndarray, chance: float, p: np.ndarray | float) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "train_start_ms": windows.start_ms[:, None],
        "train_stop_ms": windows.stop_ms[:, None],
        "test_start_ms": windows.start_ms,
        "test_stop_ms": windows.stop_ms,
        "score": scores,
        "chance": chance,
        "p": p,
    }
    values = np.array(np.broadcast_arrays(*columns.values()), np.float64).reshape(len(columns), -1)
    return pd.DataFrame(values.T, columns=list(columns), copy=False)
