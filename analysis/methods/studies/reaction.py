"""Reaction time decoded over the trial with a whole grid of settings."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import DURATIONS_MS, param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import with_columns
from ...core.whole_trial import WholeTrialRequest
from ...data.clock import ms_to_ticks
from ...data.fingerprint import fingerprint
from ...data.session import Session
from ...decoding.metrics import balanced_accuracy, r_squared
from ...errors import InputError
from ...features.defaults import recorded_range_ms, resolution_ms
from ...features.filters import distinct
from ...features.selection import Selection
from ...features.windows import Windows
from ...text import counted
from .setting_grids import Grid, describe_setting, grids_of, kernels_of
from .sweep import Sweep

_SHARED = "recorded for every setting"
_POINTS = 16  # in a range whose step is left to its default
_DURATION: dict[str, Any] = {"unit": "ms", "ge": 0.1, "le": 60_000, "slider": DURATIONS_MS}
Decoded = tuple[dict[str, Any], Result[Any]]  # a setting, and its time course


@register
class Reaction(WholeTrialRequest):
    """When reaction time can be read from the units, and which smoothing and classifier help."""

    analysis = "reaction"
    label_use = "classes"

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

    def wants_classes(self) -> bool:
        return not self.regress

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = super(Reaction, self._with_roles(session)).resolve(context)
        grain_ms = resolution_ms(session) or 25.0
        point_ms = max(1, 25 // grain_ms) * grain_ms
        step_ms = point_ms * np.ceil(request.span_ms / _POINTS / point_ms)
        request = request.filled(window_ms=point_ms, step_ms=step_ms)
        # A default range leaves room for what the widest settings reach beyond it.
        (first_ms, last_ms), (before_ms, after_ms) = (
            recorded_range_ms(session, self.align),
            request.reach_ms(session),
        )
        start_ms, stop_ms = request.range_ms
        if self.start_ms is None:
            start_ms = max(start_ms, np.ceil((first_ms + before_ms) / grain_ms) * grain_ms)
        if self.stop_ms is None:
            stop_ms = min(stop_ms, np.floor((last_ms - after_ms) / grain_ms) * grain_ms)
        if stop_ms <= start_ms:
            raise InputError(
                f"grid: its kernels and preceding time points reach {before_ms + after_ms:g} ms beyond a "
                "window, which these trials have no room for. Use the quick grid, or the Time course page."
            )
        split = None if self.regress else request.split
        return request.replace(start_ms=start_ms, stop_ms=stop_ms, split=split)

    def _with_roles(self, session: Session) -> Self:
        """Reaction time by default, and then on correct trials only."""
        reaction, correct = session.role("reaction_ms"), session.role("correct")
        if self.label is None and reaction is None:
            raise InputError(
                f"label: {session.name} has no reaction_ms column. Add one, or name the label to decode."
            )
        if self.label not in (None, reaction):
            return self
        marks_errors = correct is not None and distinct(session.trials[correct]) == [False, True]
        split = "median" if self.classes is None else None
        return self.filled(label=reaction, split=split, where={correct: [True]} if marks_errors else None)

    def reach_ms(self, session: Session) -> tuple[float, float]:
        """How far before and after a time point the spikes lie that any setting counts."""
        before_ms, after_ms = np.max([kernel.reach_ms(session) for kernel in kernels_of(self.grid)], axis=0)
        return float(before_ms) + self.history * (self.step_ms or 0), float(after_ms)

    def compute(self, context: Context) -> Result[Self]:
        session, reach_ms = context.session, self.reach_ms(context.session)
        assert self.window_ms and self.step_ms
        points = Windows.sliding(*self.range_ms, self.window_ms, self.step_ms)
        before, after = ms_to_ticks(reach_ms)
        stated = Windows(points.starts - before, points.stops + after)
        # Every setting is judged on the same trials, folds and units: those that the widest can use.
        shared = self.replace(split=None).select(session, *reach_ms).complete()
        source = with_columns(
            context.study.sources[0], fingerprint(shared.rows), partial(_marks, shared.rows)
        )
        about, own = context.about(source), ("window_ms", "step_ms", "history", "trial_number")
        sweep = self.derive(
            Sweep,
            data=source,
            of="timecourse",
            grid_of=grids_of(self.grid, self.regress),
            fixed={name: getattr(self, name) for name in own} | {"inner_scores": True},
            classifier="ridge" if self.regress else "knn",
            where={_SHARED: [True]},
            units=shared.unit_ids,
        ).resolve(about)
        decoded: list[Decoded] = []
        return sweep.sweep(
            about,
            lambda swept: self._summarise(swept, decoded, stated, shared),
            lambda point, result: decoded.append((dict(point.setting), result)),
        )

    def _summarise(
        self, swept: Result[Sweep], decoded: list[Decoded], stated: Windows, shared: Selection
    ) -> Result[Self]:
        results, first = [result for _, result in decoded], decoded[0][1]
        scores = np.array([result.table["score"] for result in results])
        nested, chosen = nested_selection(results)
        chance, mean = first.facts["chance"], scores.mean(axis=0)
        curves = {"score": nested, "best": scores.max(axis=0), "mean": mean, "worst": scores.min(axis=0)}
        table = pd.DataFrame(
            {"start_ms": stated.start_ms, "stop_ms": stated.stop_ms, **curves, "chance": chance}
        )
        # Where there is nothing to decode, no setting can help.
        telling = mean >= min(mean.max(), (chance + mean.max()) / 2)
        picks = np.bincount(chosen[:, telling].ravel(), minlength=len(results)) / chosen[:, telling].size
        choices = pd.DataFrame([describe_setting(setting) for setting, _ in decoded])
        settings = choices.assign(score=scores[:, telling].mean(axis=1), chosen=picks)
        tables = {"curves": table, "effects": _effects(settings), "settings": settings}
        total = len(swept.request.settings())
        facts = {**first.facts, "settings": len(results), "grid_size": total, "telling": int(telling.sum())}
        notes = [
            *shared.notes,
            *(note for result in results for note in result.notes),
            *(swept.notes if len(results) < total else ()),
        ]
        return Result(self, {**tables, "sweep": swept.tables["curves"]}, notes, facts)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        features = [f"{self.window_ms:g} ms windows"]
        features += [counted(self.history, "preceding time point")] * bool(self.history)
        features += ["the trial's number"] * self.trial_number
        return (
            f"{super().methods_text(facts)} {self.label} was {'regressed' if self.regress else 'classified'} "
            f"every {self.step_ms:g} ms from {' and '.join(features)}, with "
            f"each of {facts['settings']} combinations of smoothing and decoder, and scored over "
            f"{facts['folds']}. For the nested curve, each fold was predicted by the combination that did "
            "best in a cross-validation inside its training set."
        )


def nested_selection(timecourses: list[Result[Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Predict each fold with the setting of best inner score: scores [window], and picks [fold, window]."""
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


def _marks(rows: np.ndarray, session: Session) -> dict[str, np.ndarray]:
    return {_SHARED: np.isin(np.arange(len(session.trials)), rows)}
