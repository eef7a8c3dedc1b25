"""How each unit's rate changes over the session."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.whole_trial import WholeTrialRequest, require_order
from ...errors import InputError
from ...features.epochs import epoch_rates, range_rates
from ...features.filters import Value
from ...features.selection import Selection
from ...stats.trends import fit_lines

WHOLE = "whole trial"
# A heatmap sorted by the slopes of the trials that it shows would make a gradient of noise.
SORTING, SHOWN = slice(1, None, 2), slice(0, None, 2)


@register
class Drift(WholeTrialRequest):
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
        return super().resolve(context)

    def compute(self, context: Context) -> Result[Self]:
        selection = self.select(context.session)
        if len(selection.rows) < 3:
            raise InputError("where: a line over trials needs at least 3 of them. Loosen the filter.")
        rates_hz = range_rates(selection, *self.range_ms)
        epochs = {WHOLE: rates_hz, **dict(epoch_rates(selection, *self.range_ms))}
        lines = {name: _lines(selection, rates) for name, rates in epochs.items()}
        by_epoch = pd.concat(lines, names=["epoch", None]).reset_index("epoch").reset_index(drop=True)
        half = fit_lines(selection.rows[SORTING], rates_hz[SORTING])
        order = np.argsort(-half.slope / np.where(half.mean > 0, half.mean, 1), kind="stable")
        return Result(
            self,
            {"units": lines[WHOLE], "epochs": by_epoch},
            list(selection.notes),
            selection.facts(),
            {"trial_numbers": selection.rows + 1, "rates_hz": rates_hz.astype(np.float32), "order": order},
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} A unit's drift is the least-squares slope of its rate over trial "
            "number, for the whole range and for each epoch between two consecutive task events."
        )


def _lines(selection: Selection, rates_hz: np.ndarray) -> pd.DataFrame:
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
