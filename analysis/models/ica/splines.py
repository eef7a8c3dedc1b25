"""Cubic smoothing splines through evenly spaced bins, described by the period that they halve."""

import numpy as np

_SHORTEST_PERIOD = 3  # bins
_FEWEST_PERIODS = 12  # in the range; a smoother curve has too few independent samples to demix


def _roughness(frequency: np.ndarray | float) -> np.ndarray:
    """∫f″² of the spline through a wave of unit power, at a frequency in radians per bin."""
    return np.asarray(3 * (2 - 2 * np.cos(frequency)) ** 2 / (2 + np.cos(frequency)))


def best_period(curves: np.ndarray) -> float:
    """The period, in bins, with the least generalised cross-validation error over all of `curves[..., bin]`.

    In the cosine basis a spline is a gain per frequency, exactly so away from the ends.
    """
    from scipy.fft import dct

    bins = curves.shape[-1]
    power = dct(curves, norm="ortho").reshape(-1, bins) ** 2
    periods = np.geomspace(_SHORTEST_PERIOD, max(_SHORTEST_PERIOD, bins / _FEWEST_PERIODS), 24)
    ratios = _roughness(np.pi * np.arange(bins) / bins)[:, None] / _roughness(2 * np.pi / periods)
    removed = ratios / (1 + ratios)
    errors = power[np.ptp(curves, axis=-1).ravel() > 0] @ removed**2 / removed.mean(axis=0) ** 2
    # A sum of logarithms gives each curve the same say, whatever its scale.
    return float(periods[np.log(errors).sum(axis=0).argmin()])


def smooth(curves: np.ndarray, period: float) -> np.ndarray:
    """`curves[..., bin]` at the same bins. One filter serves all, so mixtures stay the same mixtures."""
    from scipy.interpolate import make_smoothing_spline

    bins = np.arange(curves.shape[-1], dtype=np.float64)
    stiffness = 1 / float(_roughness(2 * np.pi / period))
    spline = make_smoothing_spline(bins, curves.reshape(-1, len(bins)).T, lam=stiffness)
    return np.asarray(spline(bins).T.reshape(curves.shape))
