"""Which channels a stimulus drives."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.trials import TrialRequest
from ...errors import InputError
from ...features.defaults import recorded_range_ms, round_duration_ms
from ...features.driven import DRIVEN_MS, Rule, driven_units
from ...features.smoothing import Kernel, mean_rates
from ...features.windows import Windows


@register
class Driven(TrialRequest):
    """Which units fire more after the event than before it. The baseline is the range's part before zero."""

    analysis = "driven"
    label_use = "none"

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
        return super(Driven, request).resolve(context)

    def compute(self, context: Context) -> Result[Self]:
        selection = self.select(context.session)
        table = driven_units(selection, self.rule, *self.range_ms, self.alpha, self.deviations)
        bins = Windows.bins(*self.range_ms, round_duration_ms(context.session, self.span_ms / 25))
        rates_hz = mean_rates(selection, bins, Kernel())[0].astype(np.float32)
        arrays = {"rates_hz": rates_hz, "time_ms": (bins.start_ms + bins.stop_ms) / 2}
        notes = list(selection.notes)
        if self.range_ms[1] <= DRIVEN_MS and table["driven"].mean() < 0.1:
            notes.append(
                f"Only the first {self.range_ms[1]:g} ms were tested. Many areas answer later: raise stop_ms."
            )
        return Result(self, {"units": table}, notes, selection.facts(), arrays)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        baseline = f"the {-self.range_ms[0]:g} ms before the first stimulus of each trial"
        rule = (
            f"its rate after that stimulus exceeded the rate in {baseline} (one-sided paired t test, "
            f"Holm-corrected over units, p ≤ {self.alpha:g})"
            if self.rule == "paired"
            else f"its peak rate exceeded the mean of {baseline} by {self.deviations:g} standard deviations"
        )
        return f"{super().methods_text(facts)} A unit was called driven when {rule}."
