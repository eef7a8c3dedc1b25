"""Reaction time decoded over the trial with a whole grid of settings."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.trials import LabelFields, TrialFields
from ...core.params import DURATIONS_MS, param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.sessions import with_columns
from ...core.trials import describe_trials, select_trials
from ...core.whole_trial import resolve_whole_trial
from ...data.fingerprint import fingerprint
from ...data.session import Session
from ...decoding.metrics import balanced_accuracy, r_squared
from ...errors import InputError
from ...features.defaults import recorded_range_ms, resolution_ms
from ...features.filters import distinct
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.finding import UNFINISHED
from ...text import counted
from ...wording.columns import noun
from ...wording.literature import cite
from .points import Point
from .reaction_findings import describe_reaction_tests, tested_curve, with_findings
from .setting_grids import Grid, describe_grid, describe_setting, grids_of, kernels_of
from .sweep import Sweep, run_sweep
from .sweep_grids import settings_of

AnyReaction = TypeVar("AnyReaction", bound="Reaction")
_SHARED = "recorded for every setting"
_POINTS = 16  # in a range whose step is left to its default
_DURATION: dict[str, Any] = {"unit": "ms", "ge": 0.1, "le": 60_000, "slider": DURATIONS_MS}
Decoded = tuple[Point, Result[Any]]  # a setting, and its time course


@register
class Reaction(TrialFields, LabelFields, Request):
    """When reaction time can be read from the units, and which smoothing and classifier help."""

    analysis = "reaction"

    grid: Grid = param(
        "quick",
        "Grid",
        "A dozen settings (seconds); those of Martšenko (2014) but for the linear SVM with C of 1 or more "
        "(minutes); or all 154 of them (hours).",
    )
    regress: bool = param(False, "Regression", "Predicts the value itself, in place of its class.")
    step_ms: float | None = param(None, "Step", "From one time point to the next.", **_DURATION)
    window_ms: float | None = param(None, "Window length", "How long a time point is.", **_DURATION)
    history: int = param(
        0,
        "Preceding time points",
        "So many earlier time points give features too.",
        ge=0,
        le=5,
        slider=(0, 1, 2),
    )
    trial_number: bool = param(False, "Trial number as a feature", "Lets the decoder allow for drift.")
    scale: Literal["zscore", "baseline"] = param(
        "zscore", "Scaling", "Z-scores each feature, or divides it by its unit's baseline.", place="folded"
    )
    folds: int = param(
        10, "Folds", "How many stretches the trials are cut into.", ge=2, le=100, place="folded"
    )

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = resolve_whole_trial(_with_label(self, session), session, split_measurement=not self.regress)
        request = _with_time_points(request, self, session)
        return request.replace(split=None) if self.regress else request

    def compute(self, context: Context) -> Result[Any]:
        return decode_with_grid(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        features = [f"{self.window_ms:g} ms windows"]
        if self.history:
            features.append(counted(self.history, "preceding time point"))
        if self.trial_number:
            features.append("the trial's number")
        verb = "regressed" if self.regress else "classified"
        return (
            f"{describe_trials(self, facts)} Following an earlier study {cite('Martšenko, 2014')}, "
            f"{noun(self.label)} was {verb} every {self.step_ms:g} ms from {' and '.join(features)}, with "
            f"each of {facts['settings']} combinations of smoothing and decoder, and scored over "
            f"{facts['folds']}. {describe_grid(self.grid, self.regress)} For the nested curve, each fold was "
            "predicted by the combination that did best in a cross-validation inside its training set. "
            f"{describe_reaction_tests(facts)}"
        )


def _with_label(request: AnyReaction, session: Session) -> AnyReaction:
    """The label is reaction time by default, and reaction time is decoded on correct trials only."""
    reaction, correct = session.role("reaction_ms"), session.role("correct")
    if request.label is None and reaction is None:
        raise InputError(
            f"label: {session.name} has no reaction_ms column. Add one, or name the label to decode."
        )
    if request.label not in (None, reaction):
        return request
    marks_errors = correct is not None and distinct(session.trials[correct]) == [False, True]
    split = "median" if request.classes is None else None
    return request.filled(label=reaction, split=split, where={correct: [True]} if marks_errors else None)


def _with_time_points(request: AnyReaction, asked: Reaction, session: Session) -> AnyReaction:
    """With a window and a step. A default range leaves room for the reach of the widest setting."""
    grain_ms = resolution_ms(session) or 25.0
    point_ms = max(1, 25 // grain_ms) * grain_ms
    step_ms = point_ms * np.ceil(request.span_ms / _POINTS / point_ms)
    request = request.filled(window_ms=point_ms, step_ms=step_ms)
    first_ms, last_ms = recorded_range_ms(session, request.align)
    before_ms, after_ms = widest_reach_ms(request, session)
    start_ms, stop_ms = request.range_ms
    if asked.start_ms is None:
        start_ms = max(start_ms, np.ceil((first_ms + before_ms) / grain_ms) * grain_ms)
    if asked.stop_ms is None:
        stop_ms = min(stop_ms, np.floor((last_ms - after_ms) / grain_ms) * grain_ms)
    if stop_ms <= start_ms:
        raise InputError(
            f"grid: its kernels and preceding time points reach {before_ms + after_ms:g} ms beyond a "
            "window, which these trials have no room for. Use the quick grid, or the Time course page."
        )
    return request.replace(start_ms=start_ms, stop_ms=stop_ms)


def widest_reach_ms(request: Reaction, session: Session) -> tuple[float, float]:
    """How far before and after a time point any setting counts spikes."""
    before_ms, after_ms = np.max([kernel.reach_ms(session) for kernel in kernels_of(request.grid)], axis=0)
    return float(before_ms) + request.history * (request.step_ms or 0), float(after_ms)


def decode_with_grid(request: Reaction, context: Context) -> Result[Reaction]:
    """A sweep of time courses over the grid's settings, reduced to their spread and the nested curve."""
    assert request.window_ms and request.step_ms
    session, reach_ms = context.session, widest_reach_ms(request, context.session)
    stated = Windows.sliding(*request.range_ms, request.window_ms, request.step_ms).widened(*reach_ms)
    # Every setting is judged on the same trials, folds and units: those that the widest can use.
    shared = select_trials(request.replace(split=None), session, *reach_ms).complete()
    source = with_columns(
        context.study.sources[0], fingerprint(shared.rows), partial(_shared_column, shared.rows)
    )
    marked_context = context.about(source)
    fixed = {name: getattr(request, name) for name in ("window_ms", "step_ms", "history", "trial_number")}
    sweep = request.recast(
        Sweep,
        data=source,
        of="timecourse",
        grid_of=grids_of(request.grid, request.regress),
        fixed=fixed | {"inner_scores": True},
        classifier="ridge" if request.regress else "knn",
        where={_SHARED: [True]},
        units=shared.unit_ids,
    )
    decoded: list[Decoded] = []
    sweep = sweep.resolve(marked_context)

    def reduce(swept: Result[Sweep], entries: object, is_finished: bool) -> Result[Reaction]:
        result = _summarise(request, swept, decoded, stated, shared)
        if not is_finished:
            return replace(result, findings=dict.fromkeys(("decodable", "best"), UNFINISHED))
        return with_findings(result, tested_curve(sweep, source, context), decoded, context)

    return run_sweep(
        sweep,
        marked_context,
        reduce,
        on_point=lambda point, result: decoded.append((point, result)),
        split_blocks=False,
    )


def _summarise(
    request: Reaction, swept: Result[Sweep], decoded: list[Decoded], stated: Windows, shared: Selection
) -> Result[Reaction]:
    results, first = [result for _, result in decoded], decoded[0][1]
    scores = np.array([result.table["score"] for result in results])
    nested, chosen = nested_selection(results)
    chance, mean = first.facts["chance"], scores.mean(axis=0)
    curves = {"score": nested, "best": scores.max(axis=0), "mean": mean, "worst": scores.min(axis=0)}
    table = pd.DataFrame({"start_ms": stated.start_ms, "stop_ms": stated.stop_ms, **curves, "chance": chance})
    # Settings are compared only where there is something to decode: from halfway between chance and the peak.
    is_informative = mean >= min(mean.max(), (chance + mean.max()) / 2)
    picks = chosen[:, is_informative].ravel()
    settings = pd.DataFrame([describe_setting(dict(point.setting)) for point, _ in decoded]).assign(
        score=scores[:, is_informative].mean(axis=1),
        chosen=np.bincount(picks, minlength=len(results)) / picks.size,
    )
    tables = {
        "curves": table,
        "effects": _effects(settings),
        "settings": settings,
        "sweep": swept.tables["curves"],
    }
    grid_size = len(settings_of(swept.request.grids))
    counts = {
        "settings": len(results),
        "grid_size": grid_size,
        "informative_windows": int(is_informative.sum()),
    }
    notes = [*shared.notes, *(note for result in results for note in result.notes)]
    if len(results) < grid_size:
        notes += swept.notes
    return Result(request, tables, notes, {**first.facts, **counts}, {"is_informative": is_informative})


def nested_selection(timecourses: list[Result[Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Predict each fold with the setting that scored best inside that fold's training set.

    Parameters
    ----------
    timecourses : list of Result
        One for each setting, of `timecourse` with `inner_scores`, all on the same trials and folds.

    Returns
    -------
    scores : ndarray, [window]
        The balanced accuracy of the pooled predictions; for a regression, their R².
    chosen : ndarray of int, [fold, window]
        The index of the setting that was used.
    """
    chosen = np.argmax([result.arrays["inner_scores"] for result in timecourses], axis=0)
    arrays, classes = timecourses[0].arrays, timecourses[0].arrays["confusion"].shape[-1]
    every = np.array([result.arrays["predicted"] for result in timecourses])
    predicted, true = np.take_along_axis(every, chosen[arrays["fold"]].T[None], axis=0)[0], arrays["true"]
    if not classes:
        return r_squared(predicted, true), chosen
    codes = np.arange(classes)
    confusion = (true == codes[:, None]).astype(np.float64) @ (predicted[..., None] == codes)
    return balanced_accuracy(confusion), chosen


def _effects(settings: pd.DataFrame) -> pd.DataFrame:
    """One row for each value of each choice, over the settings that have it."""
    long = settings.melt(["score", "chosen"], var_name="choice").dropna()
    effects = long.groupby(["choice", "value"], sort=False, as_index=False).agg(
        mean=("score", "mean"), best=("score", "max"), chosen=("chosen", "sum")
    )
    by_choice = effects.groupby("choice")["mean"]
    effects.insert(3, "gain", effects["mean"] - by_choice.transform("mean"))
    return effects[by_choice.transform("size") > 1].reset_index(drop=True)


def _shared_column(rows: np.ndarray, session: Session) -> dict[str, np.ndarray]:
    return {_SHARED: np.isin(np.arange(len(session.trials)), rows)}
