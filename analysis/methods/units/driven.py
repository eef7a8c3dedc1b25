"""Which units a stimulus drives."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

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
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding, described
from ...stats.permutation import ALPHA
from ...text import counted, listing
from ...wording.columns import event_name
from ...wording.literature import cite
from .response import baseline_bins, response_range_ms, response_windows
from .rules import DRIVEN_MS, Rule, driven_units

_SLACK_MS = 2.0  # a recording that starts at the event can seem to start this much earlier, by rounding


@register
class Driven(TrialFields, Request):
    """Which units change their rate after the event. The baseline is the range's part before zero."""

    analysis = "driven"

    rule: Rule = param(
        "paired",
        "Rule",
        "paired: a two-sided test against the baseline's trend, corrected over windows and units. peak: the "
        "rule of Houck (2012), which also passes many units on stimulus-free time.",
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
        session = context.session
        if session.activity is not None and recorded_range_ms(session, self.align, 0)[0] > -_SLACK_MS:
            raise InputError(
                f"{session.name} has no recorded time before {self.align}, which a unit's response "
                "is tested against. Choose other data, or align to a later event."
            )
        is_peak = self.rule == "peak"
        start_ms, stop_ms = (-DRIVEN_MS, DRIVEN_MS) if is_peak else response_range_ms(session, self.align)
        request = self.filled(
            start_ms=start_ms if (self.stop_ms or 0) >= 0 else None,
            stop_ms=stop_ms if (self.start_ms or 0) <= 0 else None,
        )
        return resolve_trials(request, session)

    def compute(self, context: Context) -> Result[Any]:
        return _driven(self, context.session)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        baseline = f"the {-self.range_ms[0]:g} ms before the first stimulus of each trial"
        if self.rule == "peak":
            return (
                f"{describe_trials(self, facts)} A unit was called driven when its peak rate exceeded the "
                f"mean of {baseline} by {self.deviations:g} standard deviations {cite('Houck, 2012')}."
            )
        against = "its mean rate"
        if facts["has_trend"]:
            against = (
                "its linear trend, carried forward, and with its last quarter; the two differences had to "
                "agree in sign, and the larger p was taken"
            )
        return (
            f"{describe_trials(self, facts)} The baseline was {baseline}. Each unit's rate in "
            f"{counted(facts['windows'], 'window')} after that stimulus was compared with the baseline, "
            f"namely with {against}. The tests were two-sided paired t tests, with a variance of at least "
            "that of Poisson spiking. A unit was called driven when its clearest window had "
            f"p ≤ {self.alpha:g}, after Bonferroni's correction over windows and Holm's over units "
            f"{cite('Holm, 1979')}."
        )


def _driven(request: Driven, session: Session) -> Result[Driven]:
    selection, (start_ms, stop_ms) = select_trials(request, session), request.range_ms
    table = driven_units(selection, request.rule, start_ms, stop_ms, request.alpha, request.deviations)
    bin_ms = round_duration_ms(session, request.span_ms / 50)
    bins = Windows.bins(-(-start_ms // bin_ms) * bin_ms, stop_ms, bin_ms)
    rates_hz = mean_rates(selection, bins, Kernel())[0].astype(np.float32)
    arrays = {"rates_hz": rates_hz, "time_ms": (bins.start_ms + bins.stop_ms) / 2}
    notes, has_trend = list(selection.notes), len(baseline_bins(session, start_ms)) > 1
    if not has_trend:
        notes.append("The baseline is a single bin and shows no trend, so a ramp would pass as a response.")
    if silent := table["unit"][~(rates_hz > 0).any(axis=1)].tolist():
        notes.append(f"No spike in the range, and so no response, from: {listing(silent)}.")
    facts = {**selection.facts(), "windows": len(response_windows(session, stop_ms)), "has_trend": has_trend}
    findings = {
        "driven": _finding(request, table),
        "rates": described("mean rates of the units, by their response"),
    }
    return Result(request, {"units": table}, notes, facts, arrays, findings)


def _finding(request: Driven, table: pd.DataFrame) -> Finding:
    units, driven = counted(len(table), "unit"), int(table["driven"].sum())
    if request.rule == "peak":
        return described(f"{driven:,} of {units} pass the peak rule, which is no test")
    rise, fall = (int((table["direction"] == direction).sum()) for direction in ("rises", "falls"))
    event, evidence = event_name(request.align), Evidence(least_p(table["p"].to_numpy()))
    if request.alpha != ALPHA:
        observed = f"{driven:,} with p ≤ {request.alpha:g}"
        return claim(f"{event} drives any of {units}", evidence, observed, f"{event} drives some of {units}")
    found = f"{event} drives {driven:,} of {units}: the rate rises in {rise:,} and falls in {fall:,}"
    return claim(f"{event} drives any of {units}", evidence, "", found)
