"""Putting units with different firing rates on one scale."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..text import counted, listing
from .defaults import default_range_ms
from .epochs import range_rates
from .selection import Selection

# `baseline` is the rate divided by the unit's pre-stimulus mean, and `change` is that minus 1.
Normalisation = Literal["none", "baseline", "change", "zscore", "peak"]

SCALE_NAMES = {
    "none": "Rate (Hz)",
    "baseline": "Rate ÷ baseline",
    "change": "Rate ÷ baseline − 1",
    "zscore": "Rate (z-score)",
    "peak": "Rate ÷ peak",
}
# The value that means "no response", on the scales that have one.
NEUTRAL = {"baseline": 1.0, "change": 0.0, "zscore": 0.0}


@dataclass(frozen=True, eq=False)
class Baseline:
    """Each trial's rates, so that a decoder can average them over its training trials alone."""

    before_hz: np.ndarray  # [trial, unit] before the stimulus; NaN where not recorded
    range_hz: np.ndarray  # [trial, unit] over the analysed range; NaN where not recorded
    notes: tuple[str, ...]

    def divisor(self, trials: np.ndarray | slice = slice(None)) -> np.ndarray:
        return divisor_of(mean_of_known(self.before_hz[trials]), mean_of_known(self.range_hz[trials]))


def divisor_of(before_hz: np.ndarray, range_hz: np.ndarray) -> np.ndarray:
    """Hz [unit]: the pre-stimulus mean; if that is 0, the mean over the range; if that is 0 too, 1."""
    return np.where(before_hz > 0, before_hz, np.where(range_hz > 0, range_hz, 1.0))


def mean_of_known(values: np.ndarray, axis: int | tuple[int, ...] = 0) -> np.ndarray:
    """The mean of what is not NaN, and 0 if nothing is."""
    return np.nansum(values, axis=axis) / np.isfinite(values).sum(axis=axis).clip(min=1)


def measure_baseline(selection: Selection, start_ms: float, stop_ms: float) -> Baseline:
    """Measure each trial's rates before the stimulus and over the range.

    The baseline is the part of the range before onset. If there is none, or the range is aligned to another
    event, it is the time recorded just before onset.

    Parameters
    ----------
    selection : Selection
        The trials and units.
    start_ms, stop_ms : float
        The range, after the aligning event.

    Returns
    -------
    Baseline
    """
    range_hz = range_rates(selection, start_ms, stop_ms)
    in_range = selection.align == "onset" and start_ms < 0
    first_ms = start_ms if in_range else default_range_ms(selection.session, "onset")[0]
    before_hz = np.full_like(range_hz, np.nan)
    if first_ms < 0:
        timed = np.isfinite(selection.session.event_seconds("onset")[selection.rows])
        before_hz[timed] = range_rates(replace(selection.keep_trials(timed), align="onset"), first_ms, 0)
    if np.isnan(before_hz).all():
        note = "There is no pre-stimulus time, so each unit is normalised by its mean over the range."
        return Baseline(before_hz, range_hz, (note,))
    notes = [] if in_range else [f"The baseline is the mean over the {-first_ms:g} ms before onset."]
    if len(silent := selection.unit_ids[(mean_of_known(before_hz) == 0) & (mean_of_known(range_hz) > 0)]):
        notes.append(
            f"The mean over the range stands in for the silent baseline of {counted(len(silent), 'unit')}: "
            f"{listing(silent)}."
        )
    return Baseline(before_hz, range_hz, tuple(notes))


def normalise(
    rates_hz: np.ndarray, how: Normalisation, selection: Selection, range_ms: tuple[float, float]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Put rates on a common scale, measuring the baseline if the scale needs one.

    Parameters
    ----------
    rates_hz : array [group, unit, time]
        Mean rates, such as those of each class.
    how : {"none", "baseline", "change", "zscore", "peak"}
        The scale.
    selection : Selection
        The trials and units that the baseline is measured on.
    range_ms : (float, float)
        The analysed range.

    Returns
    -------
    values : array [group, unit, time]
    notes : tuple of str
        What was taken as the baseline, where that is not the usual one.
    """
    if how not in ("baseline", "change"):
        return rescale(rates_hz, how, np.ones(rates_hz.shape[1])), ()
    baseline = measure_baseline(selection, *range_ms)
    return rescale(rates_hz, how, baseline.divisor()), baseline.notes


def rescale(rates_hz: np.ndarray, how: Normalisation, baseline_hz: np.ndarray) -> np.ndarray:
    """Put rates on a common scale. All groups of a unit are scaled alike, so they stay comparable.

    Parameters
    ----------
    rates_hz : array [group, unit, time]
        Mean rates, such as those of each class.
    how : {"none", "baseline", "change", "zscore", "peak"}
        The scale.
    baseline_hz : array [unit]
        The divisor of the scales `baseline` and `change`.

    Returns
    -------
    array [group, unit, time]
        NaN stays NaN, and a unit with no spike is 0 on every scale.
    """
    if how == "none":
        return rates_hz
    if how == "baseline":
        return rates_hz / baseline_hz[:, None]
    peak = np.fmax.reduce(rates_hz, axis=(0, 2), initial=0)[:, None]
    if how == "peak":
        return rates_hz / np.where(peak > 0, peak, 1)
    if how == "zscore":
        centred = rates_hz - mean_of_known(rates_hz, (0, 2))[:, None]
        spread = np.sqrt(mean_of_known(centred**2, (0, 2)))[:, None]
        return centred / np.where(spread > 1e-6 * peak, spread, np.inf)
    return rates_hz / baseline_hz[:, None] - (peak > 0)
