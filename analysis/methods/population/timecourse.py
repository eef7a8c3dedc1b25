"""The decoding score in a window that slides over time."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.decoding import DecodingRequest
from ...core.params import DURATIONS_MS, param
from ...core.problem import Problem, Scored, significant_runs
from ...core.rates import width_param
from ...core.registry import register
from ...core.result import Result
from ...data.clock import ms_to_ticks
from ...data.session import Session
from ...decoding.search import validation_scores
from ...features.defaults import recorded_range_ms, round_duration_ms
from ...features.matrix import Features, with_covariate, with_history
from ...features.selection import Selection
from ...features.smoothing import Kernel, Smoothing
from ...features.windows import Windows
from ...text import counted

_DURATION: dict[str, Any] = {"unit": "ms", "ge": 0.1, "le": 86_400_000, "slider": DURATIONS_MS}


@register
class Timecourse(DecodingRequest):
    """When the label can be read from the population: a decoding score for each window in time."""

    analysis = "timecourse"
    scope = "any"
    pools_sessions = True

    window_ms: float | None = param(None, "Window length", "How long each window is.", **_DURATION)
    step_ms: float | None = param(None, "Step", "From one window's start to the next.", **_DURATION)
    smoothing: Smoothing = param(
        "none",
        "Smoothing",
        "Spreads each spike before counting. The stated edges of a window include the kernel's reach.",
        place="folded",
    )
    smoothing_ms: float = width_param(50.0, slider=DURATIONS_MS, place="folded")
    history: int = param(
        0, "Preceding windows", "So many earlier windows give features too.", ge=0, le=20, place="folded"
    )
    trial_number: bool = param(
        False, "Trial number as a feature", "Lets the classifier allow for drift.", place="folded"
    )
    inner_scores: bool = param(
        False,
        "Inner scores",
        "Also cross-validates inside each training set, so that settings can be chosen without bias.",
        place="hidden",
    )
    at_ms: float | None = param(
        None,
        "Shown window",
        "Where the window ends whose predictions are shown; the best one by default.",
        unit="ms",
        display=True,
        place="hidden",
    )

    @property
    def smoothing_kernel(self) -> Kernel:
        return Kernel(self.smoothing, self.smoothing_ms)

    def resolve(self, context: Context) -> Self:
        request, session = super().resolve(context), context.session
        request = request.filled(window_ms=round_duration_ms(session, min(request.span_ms / 12, 200)))
        assert request.window_ms is not None
        step_ms = max(min(request.window_ms / 2, request.span_ms / 50), request.span_ms / 120)
        request = request.filled(step_ms=round_duration_ms(session, step_ms))
        before_ms, after_ms = request.reach_ms(session)
        if not before_ms and not after_ms:
            return request
        # A default range leaves room for what the windows reach beyond it.
        (first, last), (start_ms, stop_ms) = recorded_range_ms(session, request.align), request.range_ms
        if self.start_ms is None and start_ms - before_ms < first:
            start_ms += before_ms
        if self.stop_ms is None and stop_ms + after_ms > last:
            stop_ms -= after_ms
        return request.replace(start_ms=start_ms, stop_ms=stop_ms) if start_ms < stop_ms else request

    def reach_ms(self, session: Session) -> tuple[float, float]:
        """How far before and after a window the spikes lie that count in it."""
        before_ms, after_ms = self.smoothing_kernel.reach_ms(session)
        return before_ms + self.history * (self.step_ms or 0), after_ms

    @property
    def windows(self) -> Windows:
        assert self.window_ms is not None and self.step_ms is not None
        return Windows.sliding(*self.range_ms, self.window_ms, self.step_ms)

    def stated_windows(self, session: Session) -> Windows:
        before, after = ms_to_ticks(self.reach_ms(session))
        return Windows(self.windows.starts - before, self.windows.stops + after)

    def decoded_trials(self, session: Session) -> Selection:
        return self.select(session, *self.reach_ms(session)).complete()

    def read_windows(self, selection: Selection) -> Features:
        windows = self.windows
        earlier = windows.starts[0] - ms_to_ticks([self.step_ms or 0]) * np.arange(self.history, 0, -1)
        starts = np.r_[earlier, windows.starts]
        windows = Windows(starts, starts + windows.stops[0] - windows.starts[0])
        features = with_history(self.read_features(selection, windows, self.smoothing_kernel), self.history)
        if self.trial_number:
            features = with_covariate(features, selection.rows / len(selection.session.trials))
        return features

    def pose(self, context: Context) -> Problem:
        return self.problem(context, self.read_windows, self.windows.length_s[0])

    def compute(self, context: Context) -> Result[Self]:
        problem, windows = self.pose(context), self.stated_windows(context.session)
        fixed = {"true": problem.truth, "fold": problem.fold}
        if self.inner_scores:
            fixed["inner_scores"] = validation_scores(
                problem.features.values, problem.plans[0], problem.decoder
            )

        def as_result(scored: Scored) -> Result[Self]:
            first, last = significant_runs(scored.p).T
            stretches = {"first_stop_ms": windows.stop_ms[first], "last_stop_ms": windows.stop_ms[last]}
            tables = {"scores": problem.table(windows, scored), "significant": pd.DataFrame(stretches)}
            arrays = {**fixed, "confusion": scored.outcome.confusion, "predicted": scored.outcome.predicted}
            return Result(
                self, tables, problem.notes, {**problem.facts, "threshold": scored.threshold}, arrays
            )

        return problem.solve(context, as_result)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        sentences = [f"Windows were {self.window_ms:g} ms long and {self.step_ms:g} ms apart."]
        sentences += ["Each unit's spike count in a window was one feature."] * self.reads_spikes
        if self.smoothing_kernel:
            sentences.append(f"Spikes were first smoothed with {self.smoothing_kernel}.")
        extra = [counted(self.history, "preceding window")] * bool(self.history)
        if extra := extra + ["the trial's number"] * self.trial_number:
            sentences.append(f"The features included {' and '.join(extra)}.")
        if facts.get("nulls"):
            sentences.append("p was corrected over windows by each permutation's highest score.")
        return " ".join([super().methods_text(facts), *sentences])
