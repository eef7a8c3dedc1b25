"""A numeric label as an axis: linear, or in octaves."""

import re
from typing import Literal

import numpy as np

Axis = Literal["linear", "octave"]
_MOST_VALUES, _MOST_RARE_VALUES, _MOST_BINS = 200, 60, 24


def to_axis(values: np.ndarray | float, axis: Axis | None) -> np.ndarray:
    """Positions on the axis, from values in the label's unit."""
    return np.log2(values) if axis == "octave" else np.asarray(values, np.float64)


def from_axis(positions: np.ndarray | float, axis: Axis | None) -> np.ndarray:
    """Values in the label's unit, from positions on the axis."""
    return np.exp2(positions) if axis == "octave" else np.asarray(positions, np.float64)


def is_log_spaced(values: np.ndarray) -> bool:
    """Whether distinct sorted values are far more evenly spaced in ratio than in difference."""
    if len(values) < 3 or values[0] <= 0:
        return False
    even = np.linspace(0, 1, len(values))
    in_ratio, in_difference = (np.abs((x - x[0]) / np.ptp(x) - even).mean() for x in (np.log(values), values))
    return bool(in_ratio < in_difference / 2)


def default_axis(label: str, values: np.ndarray) -> Axis:
    """Octaves for a label that is named like a frequency and has log-spaced values; otherwise linear."""
    is_frequency = re.search(r"freq|pitch|(?<![a-z])k?hz", label, re.IGNORECASE)
    return "octave" if is_frequency and is_log_spaced(values) else "linear"


def is_angle(label: str) -> bool:
    """Whether the label is named like an orientation or a direction."""
    return bool(
        re.search(r"orientation|direction|angle|(?<![a-z])(ori|dir|deg)(?![a-z])", label, re.IGNORECASE)
    )


def stimulus_codes(values: np.ndarray, axis: Axis | None) -> tuple[np.ndarray, np.ndarray]:
    """Find the distinct stimuli, or cut a measurement into bins with equal numbers of trials.

    Parameters
    ----------
    values : array [trial]
        The label's values.
    axis : {"linear", "octave"}
        The axis on which a bin's values are averaged.

    Returns
    -------
    stimuli : array [stimulus]
        The distinct values or the bins' means, in rising order.
    codes : array [trial]
        Each trial's index into `stimuli`.
    """
    stimuli, codes = np.unique(values, return_inverse=True)
    rare = len(stimuli) > _MOST_RARE_VALUES and len(values) < 3 * len(stimuli)
    if len(stimuli) <= _MOST_VALUES and not rare:
        return stimuli, codes
    cuts = np.quantile(values, np.linspace(0, 1, min(_MOST_BINS, len(values) // 10) + 1)[1:-1])
    codes = np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]
    return from_axis(np.bincount(codes, to_axis(values, axis)) / np.bincount(codes), axis), codes
