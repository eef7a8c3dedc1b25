"""Cubic smoothing splines through evenly spaced bins, described by the period that they halve.

With the curve mirrored at its ends, such a spline is one gain for each frequency of the cosine transform.
"""

import numpy as np

_SHORTEST_PERIOD = 3  # bins
_FEWEST_PERIODS = 12  # that fit in the range; a smoother curve has too few independent samples to demix


def _roughness(frequency: np.ndarray | float) -> np.ndarray:
    """∫f″² of the spline through a wave of unit power, at a frequency in radians per bin."""
    return np.asarray(3 * (2 - 2 * np.cos(frequency)) ** 2 / (2 + np.cos(frequency)))


def _gains(bins: int, period: float) -> np.ndarray:
    return 1 / (1 + _roughness(np.pi * np.arange(bins) / bins) / _roughness(2 * np.pi / period))


def best_period(curves: np.ndarray) -> float:
    """The period, in bins, with the least generalised cross-validation error over `curves[..., bin]`."""
    from scipy.fft import dct

    bins = curves.shape[-1]
    power = dct(curves[np.ptp(curves, axis=-1) > 0], norm="ortho") ** 2
    periods = np.geomspace(_SHORTEST_PERIOD, max(_SHORTEST_PERIOD, bins / _FEWEST_PERIODS), 24)
    removed = 1 - np.array([_gains(bins, period) for period in periods]).T
    errors = power @ removed**2 / removed.mean(axis=0) ** 2
    # Summing logarithms weights every curve equally, whatever its scale.
    return float(periods[np.log(errors).sum(axis=0).argmin()])


def smooth(curves: np.ndarray, period: float) -> np.ndarray:
    """`curves[..., bin]` at the same bins. One filter serves all, so mixtures stay the same mixtures."""
    from scipy.fft import dct, idct

    return np.asarray(idct(dct(curves) * _gains(curves.shape[-1], period)))


def thinned(curves: np.ndarray, period: float) -> np.ndarray:
    """Subsample long smooth curves to about 8 bins a period. More cost time and add no information."""
    return curves[..., :: max(1, min(int(period / 8), curves.shape[-1] // 200))]
