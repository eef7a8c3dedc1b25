"""Tuning curves of either kind: Gaussian on a line (period 0), and von Mises on a circle."""

import numpy as np

from ...work import chunks, parallel_map
from .gaussian import FEWEST_STIMULI, PARAMETERS, fit_gaussians, gaussian, gaussian_slope
from .stimuli import is_orientation
from .von_mises import fit_von_mises, von_mises, von_mises_slope


def parameter_names(period: float) -> tuple[str, ...]:
    return (*PARAMETERS, "opposite_amplitude") if period else PARAMETERS


def peak_count(period: float, stimuli: int) -> int:
    """Direction has two peaks, if there are stimuli enough for a fifth parameter."""
    return 2 if period and not is_orientation(period) and stimuli > FEWEST_STIMULI else 1


def curve_rates(parameters: np.ndarray, x: np.ndarray, period: float) -> np.ndarray:
    """[curve, position]."""
    return von_mises(parameters, x, period) if period else gaussian(parameters, x)


def curve_slopes(parameters: np.ndarray, x: np.ndarray, period: float) -> np.ndarray:
    """[curve, position]."""
    return von_mises_slope(parameters, x, period) if period else gaussian_slope(parameters, x)


def fit_curves(x: np.ndarray, curves: np.ndarray, period: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Fit each tuning curve by least squares.

    Parameters
    ----------
    x : array [stimulus]
        Positions on the stimulus axis.
    curves : array [curve, stimulus]
        Mean rates, NaN where not measured.
    period : float
        The length of the circle, or 0 for a line.

    Returns
    -------
    parameters : array [curve, parameter]
        As in `parameter_names`. A flat curve has amplitude 0, and NaN for peak and width.
    r2 : array [curve]
        0 for a flat curve. With fewer than five measured stimuli, it and the parameters are NaN.
    """
    order = np.argsort(x)
    x, curves = x[order], curves[:, order]
    fits = np.full((len(curves), len(parameter_names(period)) + 1), np.nan)
    measured = np.isfinite(curves)
    rows_by_measured: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(measured.sum(axis=1) >= FEWEST_STIMULI):
        rows_by_measured.setdefault(measured[row].tobytes(), []).append(int(row))
    batches = [rows[part] for rows in rows_by_measured.values() for part in chunks(len(rows), 500)]

    def fit(rows: list[int]) -> np.ndarray:
        own_x, own_curves = x[measured[rows[0]]], curves[rows][:, measured[rows[0]]]
        if period:
            return fit_von_mises(own_x, own_curves, period, peak_count(period, len(own_x)))
        return fit_gaussians(own_x, own_curves)

    for rows, fitted in zip(batches, parallel_map(fit, batches), strict=True):
        fits[rows] = fitted
    return fits[:, :-1], fits[:, -1]
