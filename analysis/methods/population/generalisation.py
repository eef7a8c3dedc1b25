"""A classifier trained in each window, and tested in every window."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.fields.windows import SlidingFields, shown_window_param
from ...core.params import param
from ...core.problem.decoder import is_linear
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.problem import p_values
from ...core.problem.reading import counted_windows, stated_windows, unused_time_notes
from ...core.registry import register
from ...core.result import Result
from ...core.trials import with_saved_view
from ...data.study import Source
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.generalising import Generaliser
from ...decoding.plan import Plan
from ...decoding.validation import null_maxima
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.windows import Windows
from ...text import choose_from, listing
from ...wording.columns import noun
from ...wording.literature import cite
from ...work import parallel_map, stage
from .cross_condition import decode_across_conditions
from .map_findings import map_finding
from .timecourse import Timecourse
from .training_test import describe_training_noise, within_training
from .transfer import prepare_transfer

_USUAL_WINDOWS = 30  # about so many by default, since the work grows with the square of their number


def _sessions(request: Any, context: Context) -> list[str]:
    sources = context.study.sources
    return [source.short_name for source in sources] if len(sources) > 1 else []


@register
class Generalisation(SlidingFields, DecodingRequest):
    """Whether one code serves throughout: trained at one time or in one context, and tested in another."""

    analysis = "generalisation"
    scope = "any"

    at_ms: float | None = shown_window_param()
    across: str | None = param(
        None,
        "Generalise across",
        "A second label: trains on each of its values in turn, and tests on the others, in place of the map.",
        options=lambda request, context: [name for name in context.session.labels if name != request.label],
        resets=("train_where", "test_where", "train_session", "test_session"),
        empty="time",
    )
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
        """Whether the tested trials come from another session or condition than the training trials."""
        return self.train_session is not None or super().transfers

    def resolve(self, context: Context) -> Self:
        request = self
        if self.across and (self.train_where or self.test_where or self.train_session or self.test_session):
            raise InputError("across: it chooses the trials that train and are tested. Clear those, or it.")
        if self.train_session or self.test_session:
            request = self.replace(**_session_pair(self, context))
            context = context.about(_source(request, context, "train_session"))
        request = with_saved_view(request, context.session)
        course = _resolved_course(request, context)
        if request.across is None:
            window_count = len(counted_windows(course))
            settings.BINS.check(window_count**2, "The map", "Use longer steps or a shorter range")
        own = {name: getattr(request, name) for name in ("across", "train_session", "test_session")}
        return course.recast(type(self), **own)

    def idle_fields(self, context: Context) -> set[str]:
        idle = super().idle_fields(context)
        if self.across:
            return idle - {"match_means"} | {"train_where", "test_where", "train_session", "test_session"}
        return idle | {"pseudo_trials", "across"} if self.train_session else idle

    def compute(self, context: Context) -> Result[Any]:
        return decode_across_conditions(self, context) if self.across else decode_across_time(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        if self.across:
            text = (
                f" In each window, a decoder was trained on each value of {noun(self.across)} in turn "
                f"({listing(facts['across_values'], 12)}) and tested on the others; the mean of these scores "
                f"is the cross-condition generalisation {cite('Bernardi et al., 2020')}."
            )
            if facts["nulls"]:
                text += (
                    " Labels were rearranged within each value, and one permutation served all of them. The "
                    "label also had to be decodable within at least two of the values, in some window."
                )
            return describe_decoding(self, facts) + text + describe_training_noise(facts)
        text = (
            " Each window's scaling and classifier were tested on the held-out trials of every window "
            f"{cite('King and Dehaene, 2014')}."
        )
        if self.train_session:
            text += f" All of {self.train_session} trained, and all of {self.test_session} was tested."
        if facts.get("nulls"):
            text += (
                " The correction was over all pairs of windows, and no pair was given a smaller p than its "
                "training window had within the training trials."
            )
        return describe_decoding(self, facts) + text + describe_training_noise(facts)


def decode_across_time(request: Generalisation, context: Context) -> Result[Generalisation]:
    """Train a decoder in each window, and test it on the held-out trials of every window.

    Parameters
    ----------
    request : Generalisation
        A resolved Request.
    context : Context
        Gives the data, and receives the map as its rows are finished.

    Returns
    -------
    Result
        The table `map` has a row for each pair of windows, with p corrected over all pairs. With a test or a
        transfer, `training` is the time course within the training trials.

    References
    ----------
    King and Dehaene (2014), Trends in Cognitive Sciences 18:203–210.
    """
    if request.train_session is None:
        problem, training_data = prepare(request, context), request.data
        windows = stated_windows(request, context.session)
    else:
        training_data = _source(request, context, "train_session")
        train, test = training_data.load(), _source(request, context, "test_session").load()
        problem, windows = prepare_transfer(request, train, test), stated_windows(request, train)
    nulls, values = problem.nulls, problem.features.values
    generaliser = Generaliser(values, problem.decoder, is_linear(request))
    scores = np.full((len(windows), len(windows)), np.nan)
    tables: dict[str, pd.DataFrame] = {}

    def as_result(p: np.ndarray | float = np.nan, threshold: float | None = None) -> Result[Generalisation]:
        table = _table(windows, scores, problem.facts["chance"], p)
        facts = {**problem.facts, "threshold": threshold}
        notes = [*problem.notes, *unused_time_notes(request, counted_windows(request))]
        findings = {"decodable": map_finding(request, table, facts)}
        return Result(request, {"map": table, **tables}, notes, facts, findings=findings)

    def real_scores(rows: slice) -> np.ndarray:
        return np.mean([generaliser.scores(rows, plan)[..., 0] for plan in problem.plans], axis=0)

    def permuted_scores(rows: slice, plan: Plan) -> np.ndarray:
        return generaliser.scores(rows, plan).reshape(-1, len(plan.labels))

    def whole_map(plan: Plan) -> np.ndarray:
        return np.concatenate([generaliser.scores(rows, plan) for rows in generaliser.row_chunks(plan)])

    nulls_share = 0.8 if request.permutations else 0.0
    with stage("Decoding", 0, 0.9 - nulls_share), noting_unfinished_fits(problem.notes):
        parts = generaliser.row_chunks(problem.plans[0])
        for rows, scored in zip(parts, parallel_map(real_scores, parts), strict=True):
            scores[rows] = scored
            if not len(nulls) or rows is parts[-1]:  # no part of a map replaces one that awaits its test
                context.publish(as_result)
    if len(nulls) or request.transfers:
        with stage("Decoding the training trials", 0.9 - nulls_share, 1 - nulls_share):
            tables["training"] = within_training(request.recast(Timecourse), context, data=training_data)
    if not len(nulls):
        return as_result()
    with stage("Testing against rearranged labels", 1 - nulls_share, 1):
        maxima = null_maxima(values, problem.design, nulls, problem.decoder, permuted_scores)
    # Another time is a transfer too, so a pair of windows counts only if its training window does.
    p = np.maximum(
        p_values([problem], scores, maxima, whole_map), tables["training"]["p"].to_numpy()[:, None]
    )
    return as_result(p, nulls.threshold(maxima))


def _resolved_course(request: Generalisation, context: Context) -> Timecourse:
    """The time course with the same fields. Its defaults are the map's, except for longer steps."""
    course = request.recast(Timecourse).resolve(context)
    if request.step_ms is not None:
        return course
    step_ms = max(course.step_ms or 0, round_duration_ms(context.session, course.span_ms / _USUAL_WINDOWS))
    return request.recast(Timecourse, window_ms=course.window_ms, step_ms=step_ms).resolve(context)


def _source(request: Generalisation, context: Context, field: str) -> Source:
    """The session that `train_session` or `test_session` names."""
    name, sources = getattr(request, field), context.study.sources
    if len(sources) < 2:
        raise InputError(f"{field}: it needs a study of several sessions as data. Choose all its sessions.")
    if found := [source for source in sources if name in (source.short_name, source.name)]:
        return found[0]
    raise InputError(f"{field}: the study has no '{name}'. {choose_from(name, _sessions(request, context))}")


def _session_pair(request: Generalisation, context: Context) -> dict[str, str]:
    """The names of both sessions. One that is not given is the other session of that subject and day."""
    given, other = ("train_session", "test_session")
    if not request.train_session:
        given, other = other, given
    source = _source(request, context, given)
    if getattr(request, other) is None:
        partners = [
            each.short_name
            for each in context.study.sources
            if each is not source
            and all(each.meta.get(key) == source.meta.get(key) for key in ("subject", "date"))
        ]
        if len(partners) != 1:
            raise InputError(f"{other}: choose the session that goes with {source.short_name}.")
        request = request.replace(**{other: partners[0]})
    partner = _source(request, context, other)
    if source is partner or source.stamp() == partner.stamp():
        raise InputError("test_session: it is the session that trains. Choose another, or clear both.")
    return {field: getattr(request, field) for field in (given, other)}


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
