"""Which units a stimulus drives. No label is looked at, so choosing units by this leaks none."""

from typing import Literal

import numpy as np
import pandas as pd

from ..errors import InputError
from .defaults import resolution_ms
from .selection import Selection
from .windows import Windows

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
    """A row a unit: `driven`, its rates, and `p` (paired rule) or `deviations` (peak rule).

    The response runs from the event to `stop_ms`. The baseline runs from `start_ms` to the event, before
    the first stimulus of each group. The selection must have been recorded over both.
    """
    if not start_ms < 0 < stop_ms:
        raise InputError(
            "start_ms: finding driven units needs a baseline. Start before 0 ms, and stop after it."
        )
    first = selection.observed & _opens_group(selection)[:, None]
    if first.sum(axis=0).max() < 2:
        raise InputError(
            "where: the baseline lies before each group's first stimulus, and fewer than 2 are left. "
            "Keep more trials."
        )
    if rule == "paired":
        columns = _paired(selection, first, start_ms, stop_ms, alpha)
    else:
        columns = _peak(selection, first, start_ms, stop_ms, deviations)
    return pd.DataFrame({"unit": selection.unit_ids, **columns})


def _opens_group(selection: Selection) -> np.ndarray:
    trials, name = selection.session.trials, selection.session.role("group")
    if name is None:
        return np.ones(len(selection.rows), bool)
    return (~trials[name].duplicated() | trials[name].isna()).to_numpy()[selection.rows]


def _mean(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Over the trials that count for each unit, of [trial, unit, bin]."""
    total = values.sum(axis=0, where=counted[..., None], dtype=np.float64)
    return np.asarray(total / np.maximum(counted.sum(axis=0), 1)[:, None])


def _rates_hz(selection: Selection, windows: Windows) -> np.ndarray:
    return np.asarray(selection.counts(windows) / windows.length_s)


def _paired(
    selection: Selection, first: np.ndarray, start_ms: float, stop_ms: float, alpha: float
) -> dict[str, np.ndarray]:
    """A one-sided t test of each first stimulus against its own baseline, Holm-corrected over units."""
    from scipy.special import stdtr

    before = _rates_hz(selection, Windows.single(start_ms, 0))
    after = _rates_hz(selection, Windows.single(0, stop_ms))
    rise, pairs = _mean(after - before, first), np.maximum(first.sum(axis=0) - 1, 1)
    error = np.sqrt(_mean((after - before - rise) ** 2, first)[:, 0] / pairs)
    p = np.where(first.sum(axis=0) > 1, stdtr(pairs, -rise[:, 0] / np.maximum(error, 1e-12)), 1.0)
    order = np.argsort(p)
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    rates = {"baseline_hz": _mean(before, first)[:, 0], "response_hz": _mean(after, first)[:, 0]}
    return {"driven": p <= alpha, **rates, "p": p}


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
