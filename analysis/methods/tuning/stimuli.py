"""A numeric label as an axis: linear, in octaves, or around a circle."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

Axis = Literal["linear", "octave"]
_MOST_VALUES, _MOST_RARE_VALUES, _MOST_BINS = 200, 60, 24
_HALF_TURNS, _FULL_TURNS = (180.0, np.pi), (360.0, 2 * np.pi)
_ROUNDING = 0.05  # of a step: how far evenly spaced stimuli may be off, as when 22.5 is saved as 22
_DECIMALS = 9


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


def default_period(label: str, values: np.ndarray) -> float:
    """180, 360, π or 2π if the distinct sorted values go evenly around such a circle; otherwise 0.

    Values that include both ends, such as 0 and 360, could be positions on a line, so their name decides.
    """
    names_orientation = re.search(r"orientation|(?<![a-z])ori(?![a-z])", label, re.IGNORECASE)
    closing = (_FULL_TURNS if is_angle(label) else ()) + (_HALF_TURNS if names_orientation else ())
    for period in _FULL_TURNS + _HALF_TURNS:
        for steps in (len(values), len(values) - 1) if period in closing else (len(values),):
            if steps > 2 and np.ptp(values * steps / period - np.arange(len(values))) <= _ROUNDING:
                return period
    return 0.0


def is_orientation(period: float) -> bool:
    """Whether a circle is half a turn, as it is for a bar that looks the same upside down."""
    return bool(np.isclose(period, _HALF_TURNS, rtol=0.01).any())


def difference(first: np.ndarray | float, second: np.ndarray | float, period: float) -> np.ndarray:
    """`first` − `second`; on a circle, the shorter way round."""
    plain = np.subtract(first, second)
    return np.asarray((plain + period / 2) % period - period / 2 if period else plain)


@dataclass(frozen=True)
class Scale:
    """Turns values of the label into positions on the stimulus axis, and back.

    Positions on a circle are counted from the first stimulus presented. Every computation then sees the same
    numbers however the labels are rotated.
    """

    axis: Axis | None
    period: float = 0.0  # 0 for a line
    zero: float = 0.0  # the value at position 0 of a circle
    lowest: float = 0.0  # values on a circle are reported from here up

    @classmethod
    def of(cls, values: np.ndarray, axis: Axis | None, period: float | None) -> Self:
        """From each trial's value, in recorded order. Angles keep the labels' convention, such as ±180."""
        if not period or not len(values):
            return cls(axis)
        low, high = values.min(), values.max()
        usual = (start for start in (0, -period / 2) if start <= low and high <= start + period)
        return cls(axis, period, float(values[0]), float(next(usual, low)))

    def positions(self, values: np.ndarray | float) -> np.ndarray:
        return self._wrapped(np.subtract(values, self.zero)) if self.period else to_axis(values, self.axis)

    def values(self, positions: np.ndarray | float) -> np.ndarray:
        if not self.period:
            return from_axis(positions, self.axis)
        return np.round(self.lowest + self._wrapped(positions + (self.zero - self.lowest)), _DECIMALS)

    def _wrapped(self, angles: np.ndarray | float) -> np.ndarray:
        wrapped = np.mod(angles, self.period)
        is_at_seam = np.minimum(wrapped, self.period - wrapped) < 1e-4 * self.period  # 6.283 stands for 2π
        return np.where(is_at_seam, 0.0, wrapped).round(_DECIMALS)


def stimulus_codes(values: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Find the distinct stimuli, or cut a measurement into bins with equal numbers of trials.

    Parameters
    ----------
    values : array [trial]
        The label's values.
    scale : Scale
        A bin's values are averaged on its axis. On a circle, values a period apart are one stimulus.

    Returns
    -------
    stimuli : array [stimulus]
        The distinct values or the bins' means, in rising order.
    codes : array [trial]
        Each trial's index into `stimuli`.
    """
    positions = scale.positions(values)
    _, first, codes = np.unique(positions, return_index=True, return_inverse=True)
    stimuli = scale.values(positions[first]) if scale.period else values[first]
    is_rare = len(stimuli) > _MOST_RARE_VALUES and len(values) < 3 * len(stimuli)
    if len(stimuli) > _MOST_VALUES or is_rare:
        cuts = np.quantile(positions, np.linspace(0, 1, min(_MOST_BINS, len(values) // 10) + 1)[1:-1])
        codes = np.unique(np.searchsorted(cuts, positions), return_inverse=True)[1]
        stimuli = scale.values(np.bincount(codes, positions) / np.bincount(codes))
    order = np.argsort(stimuli)
    return stimuli[order], np.argsort(order)[codes]
