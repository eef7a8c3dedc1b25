"""Which units a stimulus drives."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ...core.context import Context
from ...core.fields.trials import TrialFields
from ...core.params import param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials, select_trials
from ...data.session import Session
from ...errors import InputError
from ...features.defaults import recorded_range_ms, round_duration_ms
from ...features.smoothing import Kernel, mean_rates
from ...features.windows import Windows
from .rules import DRIVEN_MS, Rule, driven_units


@register
class Driven(TrialFields, Request):
    """Which units fire more after the event than before it. The baseline is the range's part before zero."""

    analysis = "driven"

    rule: Rule = param(
        "paired",
        "Rule",
        "paired: a test of each first stimulus against its baseline, corrected over units. peak: the rule "
        "of Houck (2012), which also passes many units on stimulus-free time.",
    )
    alpha: float = param(
        0.05,
        "Significance level",
        "The chance of calling any undriven unit driven.",
        gt=0,
        le=0.5,
        slider=(0.001, 0.01, 0.05, 0.1),
        when={"rule": ["paired"]},
    )
    deviations: float = param(
        2.0,
        "Driven above",
        "Standard deviations, over the baseline's bins, by which the peak must exceed the baseline.",
        ge=0,
        le=100,
        slider=(1, 2, 3, 4, 5, 10),
        when={"rule": ["peak"]},
    )

    def resolve(self, context: Context) -> Self:
        if context.session.activity is not None and recorded_range_ms(context.session, self.align, 0)[0] >= 0:
            raise InputError(
                f"{context.session.name} has no recorded time before {self.align}, which a unit's response "
                "is tested against. Choose other data, or align to a later event."
            )
        request = self.filled(
            start_ms=-DRIVEN_MS if (self.stop_ms or 0) >= 0 else None,
            stop_ms=DRIVEN_MS if (self.start_ms or 0) <= 0 else None,
        )
        return resolve_trials(request, context.session)

    def compute(self, context: Context) -> Result[Any]:
        return _driven(self, context.session)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        baseline = f"the {-self.range_ms[0]:g} ms before the first stimulus of each trial"
        rule = (
            f"its rate after that stimulus exceeded the rate in {baseline} (one-sided paired t test, "
            f"Holm-corrected over units, p ≤ {self.alpha:g})"
            if self.rule == "paired"
            else f"its peak rate exceeded the mean of {baseline} by {self.deviations:g} standard deviations"
        )
        return f"{describe_trials(self, facts)} A unit was called driven when {rule}."


def _driven(request: Driven, session: Session) -> Result[Driven]:
    selection, (start_ms, stop_ms) = select_trials(request, session), request.range_ms
    table = driven_units(selection, request.rule, start_ms, stop_ms, request.alpha, request.deviations)
    bins = Windows.bins(start_ms, stop_ms, round_duration_ms(session, request.span_ms / 25))
    rates_hz = mean_rates(selection, bins, Kernel())[0].astype(np.float32)
    arrays = {"rates_hz": rates_hz, "time_ms": (bins.start_ms + bins.stop_ms) / 2}
    notes = list(selection.notes)
    if stop_ms <= DRIVEN_MS and table["driven"].mean() < 0.1:
        notes.append(f"Only the first {stop_ms:g} ms were tested. Many areas answer later: raise stop_ms.")
    return Result(request, {"units": table}, notes, selection.facts(), arrays)
