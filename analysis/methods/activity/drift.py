"""How each unit's rate changes over the session."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.fields.trials import TrialFields
from ...core.params import param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, select_trials
from ...core.whole_trial import require_order, resolve_whole_trial
from ...data.session import Session
from ...errors import InputError
from ...features.epochs import epoch_rates, range_rates
from ...features.filters import Value
from ...features.selection import Selection
from ...stats.corrections import holm
from ...stats.trends import STRETCHES, fit_lines, trend_p
from ...wording.literature import cite
from .findings import drift_findings, unit_drift_finding

WHOLE = "whole trial"
# Odd trials sort the heatmap and even trials are shown. Otherwise noise would look like drift.
SORTING, SHOWN = slice(1, None, 2), slice(0, None, 2)


@register
class Drift(TrialFields, Request):
    """Whether units fire more or less as the session goes on, overall and in each epoch of the task."""

    analysis = "drift"

    unit: Value | None = param(
        None,
        "Unit",
        "The unit shown in detail; by default the steepest.",
        options=options.units,
        empty="steepest",
        display=True,
    )

    def resolve(self, context: Context) -> Self:
        require_order(context.session)
        return resolve_whole_trial(self, context.session)

    def compute(self, context: Context) -> Result[Any]:
        return _drift(self, context.session)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{describe_trials(self, facts)} A unit's drift is the least-squares slope of its rate over "
            "trial number, for the whole range and for each epoch between two consecutive task events. "
            f"It was tested by Student's t for the line through the mean rates of up to {STRETCHES} "
            f"stretches of consecutive trials, two-sided and corrected over units {cite('Holm, 1979')}."
        )


def _drift(request: Drift, session: Session) -> Result[Drift]:
    selection = select_trials(request, session)
    if len(selection.rows) < 3:
        raise InputError("where: a line over trials needs at least 3 of them. Loosen the filter.")
    rates_hz = range_rates(selection, *request.range_ms)
    epochs = {WHOLE: rates_hz, **dict(epoch_rates(selection, *request.range_ms))}
    lines = {name: _lines_table(selection, rates) for name, rates in epochs.items()}
    by_epoch = pd.concat(lines, names=["epoch", None]).reset_index("epoch").reset_index(drop=True)
    sorting = fit_lines(selection.rows[SORTING], rates_hz[SORTING])
    order = np.argsort(-sorting.slope / np.where(sorting.mean > 0, sorting.mean, 1), kind="stable")
    units = lines[WHOLE].assign(p=holm(trend_p(selection.rows + 1, rates_hz)))
    trials = pd.DataFrame({"trial": selection.trial_ids, "number": selection.rows + 1})
    tables = {"units": units, "epochs": by_epoch, "trials": trials}
    arrays: dict[str, np.ndarray] = {"rates_hz": rates_hz.astype(np.float32), "order": order}
    steepest = units.iloc[[units["slope_hz_per_trial"].abs().argmax()]].to_dict("records")[0]
    findings = drift_findings(units, len(epochs) - 1) | {"unit": unit_drift_finding(steepest)}
    facts = selection.facts() | {"steepest": steepest["unit"]}
    return Result(request, tables, list(selection.notes), facts, arrays, findings)


def _lines_table(selection: Selection, rates_hz: np.ndarray) -> pd.DataFrame:
    lines = fit_lines(selection.rows + 1, rates_hz)
    return pd.DataFrame(
        {
            "unit": selection.unit_ids,
            "slope_hz_per_trial": lines.slope,
            "intercept_hz": lines.intercept,
            "rate_hz": lines.mean,
            "r": lines.r,
            "trials": np.isfinite(rates_hz).sum(axis=0),
        }
    )
