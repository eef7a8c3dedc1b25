"""Which units a stimulus drives. The label is not used, so choosing units this way cannot leak it."""

from typing import Literal

import numpy as np
import pandas as pd

from ...errors import InputError
from ...features.defaults import resolution_ms
from ...features.selection import Selection
from ...features.windows import Windows
from .response import measure_responses

Rule = Literal["paired", "peak"]
DRIVEN_MS = 50.0
_PEAK_BIN_MS = 5.0


def driven_units(
    selection: Selection,
    rule: Rule = "paired",
    start_ms: float = -DRIVEN_MS,
    stop_ms: float = DRIVEN_MS,
    alpha: float = 0.05,
    deviations: float = 2.0,
) -> pd.DataFrame:
    """Test which units respond to the event.

    The baseline is taken before the first stimulus of each group of stimuli.

    Parameters
    ----------
    selection : Selection
        The trials and units, recorded from `start_ms` to `stop_ms`.
    rule : {"paired", "peak"}
        Two-sided paired t tests against the baseline's trend, corrected over windows and units; or Houck's
        rule on the peak rate.
    start_ms, stop_ms : float
        The baseline runs from `start_ms` to the event, and the response from the event to `stop_ms`.
    alpha : float
        The paired rule's significance level.
    deviations : float
        The peak rule's threshold, in standard deviations of the baseline's bins.

    Returns
    -------
    DataFrame
        A row for each unit: `unit`, `driven`, `baseline_hz`, `response_hz`, and `direction` ("rises",
        "falls" or "none"). The paired rule adds `p`, the unit's clearest window, and `expected_hz`, the
        trend's rate there. The peak rule adds `deviations`.

    References
    ----------
    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics
    6, 65-70.
    Houck (2012), for the peak rule: see docs/auditory-cortex.md.
    """
    if not start_ms < 0 < stop_ms:
        raise InputError(
            "start_ms: finding driven units needs a baseline. Start before 0 ms, and stop after it."
        )
    first = selection.observed & _is_first_of_group(selection)[:, None]
    if first.sum(axis=0).max() < 2:
        raise InputError(
            "where: a response needs at least 2 trials, and fewer are left. Of a group of stimuli only the "
            "first has a baseline. Keep more trials."
        )
    if rule == "paired":
        columns = measure_responses(selection, first, start_ms, stop_ms)
        columns = {"driven": columns["p"] <= alpha, **columns}
    else:
        columns = _peak(selection, first, start_ms, stop_ms, deviations)
    direction = np.where(columns["driven"], columns.get("direction", "rises"), "none")
    return pd.DataFrame({"unit": selection.unit_ids, **columns, "direction": direction})


def _is_first_of_group(selection: Selection) -> np.ndarray:
    trials, name = selection.session.trials, selection.session.role("group")
    if name is None:
        return np.ones(len(selection.rows), bool)
    return (~trials[name].duplicated() | trials[name].isna()).to_numpy()[selection.rows]


def _mean(values: np.ndarray, included: np.ndarray) -> np.ndarray:
    """[unit, bin]: the mean of `values` [trial, unit, bin] over each unit's `included` trials."""
    total = values.sum(axis=0, where=included[..., None], dtype=np.float64)
    return np.asarray(total / np.maximum(included.sum(axis=0), 1)[:, None])


def _rates_hz(selection: Selection, windows: Windows) -> np.ndarray:
    return np.asarray(selection.counts(windows) / windows.length_s)


def _peak(
    selection: Selection, first: np.ndarray, start_ms: float, stop_ms: float, deviations: float
) -> dict[str, np.ndarray]:
    """The highest bin of the mean response, in standard deviations over the baseline's bins."""
    bin_ms = max(_PEAK_BIN_MS, resolution_ms(selection.session) or 0)
    if -start_ms < 2 * bin_ms:
        raise InputError(f"start_ms: the peak rule needs two baseline bins. Start by {-2 * bin_ms:g} ms.")
    before = _mean(_rates_hz(selection, Windows.bins(start_ms, 0, bin_ms)), first)
    peak = _mean(_rates_hz(selection, Windows.bins(0, stop_ms, bin_ms)), selection.observed).max(axis=1)
    baseline, spread = before.mean(axis=1), before.std(axis=1, ddof=1)
    return {
        "driven": (peak > baseline + deviations * spread) & first.any(axis=0),
        "baseline_hz": baseline,
        "response_hz": peak,
        "deviations": np.divide(peak - baseline, spread, out=np.full(len(peak), np.nan), where=spread > 0),
    }
