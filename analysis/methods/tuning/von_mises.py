"""Tuning curves on a circle.

    f = a·exp(κ·(cos φ − 1)) + a₂·exp(κ·(−cos φ − 1)) + d,   with φ = 2π·(x − b)/period.

The width c = period/2π · √(2/κ) is that of the Gaussian with the same curvature at the peak. For any b and c
the best amplitudes are a regression, so a grid finds the right basin, and damped Gauss-Newton steps finish.
"""

import numpy as np

from .stimuli import difference, is_orientation

_TURN = 2 * np.pi
# In radians, by the number of peaks: κ = ½ and 1.5. Wider curves all look like a cosine, at any amplitude.
_WIDEST = {1: 2.0, 2: np.sqrt(2 / 1.5)}
_LEAST_REACH = 0.36  # a peak must be above 1/e of its height at some stimulus, or any height would fit
_MOST_STEPS = 60
_NUDGE = 1e-6


def concentration(width: np.ndarray, period: float) -> np.ndarray:
    """κ, from a width in the unit of the period."""
    return np.asarray(2 * (period / (_TURN * width)) ** 2)


def widest(period: float, peaks: int) -> float:
    """The greatest width that a fit can have, in the unit of the period."""
    return float(_WIDEST[peaks] * period / _TURN)


def von_mises(parameters: np.ndarray, x: np.ndarray, period: float) -> np.ndarray:
    """Evaluate the curves.

    Parameters
    ----------
    parameters : array [curve, 5]
        Amplitude a, peak b, width c, baseline d, and the amplitude a₂ half a period from the peak.
    x : array [position]
    period : float

    Returns
    -------
    array [curve, position]
    """
    amplitude, peak, width, baseline, opposite = parameters.T[..., None]
    near, far = _bumps(_TURN * (x - peak) / period, concentration(width, period))
    return np.asarray(amplitude * near + opposite * far + baseline)


def von_mises_slope(parameters: np.ndarray, x: np.ndarray, period: float) -> np.ndarray:
    """[curve, position]: the derivative of `von_mises` by x."""
    amplitude, peak, width, _, opposite = parameters.T[..., None]
    angle, kappa = _TURN * (x - peak) / period, concentration(width, period)
    near, far = _bumps(angle, kappa)
    return np.asarray(_TURN / period * kappa * np.sin(angle) * (opposite * far - amplitude * near))


def selectivity_indices(x: np.ndarray, curves: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """The lengths of the rate-weighted mean vectors at twice the angle, and at the angle.

    Parameters
    ----------
    x : array [stimulus]
        Positions on the circle.
    curves : array [curve, stimulus]
        Mean rates, NaN where not measured.
    period : float
        For orientation, once round the circle is twice the angle already.

    Returns
    -------
    osi, dsi : array [curve]
        From 0 to 1. NaN for a silent unit, and `dsi` for orientations, which have no direction.

    References
    ----------
    Mazurek, Kager and Van Hooser (2014). Robust quantification of orientation selectivity and direction
    selectivity. Frontiers in Neural Circuits 8, 92.
    """
    rates = np.nan_to_num(curves)
    total = np.where(rates.any(axis=1), rates.sum(axis=1), np.nan)
    once, twice = (np.abs(rates @ np.exp(1j * turns * _TURN * x / period)) / total for turns in (1, 2))
    return (once, np.full(len(rates), np.nan)) if is_orientation(period) else (twice, once)


def fit_von_mises(stimuli: np.ndarray, curves: np.ndarray, period: float, peaks: int) -> np.ndarray:
    """Fit one peak, or two of one width half a period apart, to each curve by least squares.

    Parameters
    ----------
    stimuli : array [stimulus]
        Positions on the circle, in rising order.
    curves : array [curve, stimulus]
        Mean rates, with none missing.
    period : float
    peaks : {1, 2}

    Returns
    -------
    array [curve, 6]
        The parameters of `von_mises`, with a ≥ a₂ ≥ 0, and R². A flat curve has no peak or width.

    References
    ----------
    Swindale (1998). Orientation tuning curves: empirical description and estimation of parameters.
    Biological Cybernetics 78, 45.
    """
    one = _fit(stimuli, curves, period, 1)
    if peaks == 1:
        return one
    two = _fit(stimuli, curves, period, 2)  # a single peak may be wider than either of two
    return np.where(two[:, -1:] > one[:, -1:], two, one)


def _fit(stimuli: np.ndarray, curves: np.ndarray, period: float, peaks: int) -> np.ndarray:
    x, mean = _TURN * stimuli / period, curves.mean(axis=1)
    length = np.linalg.norm(curves - mean[:, None], axis=1)
    fits = np.tile([0, np.nan, np.nan, 0, 0, 0], (len(curves), 1))
    fits[:, 3], varied = mean, length > 1e-12 * np.abs(mean)
    y = (curves - mean[:, None])[varied] / length[varied, None]  # so that the residual is 1 − R²

    peak, width = _refine(x, y, _grid_start(x, y, peaks), peaks)
    bumps, shapes = _shapes(x, peak, width, peaks)
    heights = _heights(shapes, np.vecdot(shapes, y))
    r2 = (heights * np.vecdot(shapes, y)).sum(axis=0)
    heights *= length[varied]
    baseline = mean[varied] - (heights * bumps.mean(axis=2)).sum(axis=0)
    peak = (peak + np.pi * (heights[1] > heights[0])) % _TURN
    to_label = period / _TURN
    fits[varied] = np.c_[
        heights.max(axis=0), peak * to_label, width * to_label, baseline, heights.min(axis=0), r2
    ]
    return fits


def _bumps(angle: np.ndarray, kappa: np.ndarray) -> np.ndarray:
    """[2, ...]: at the peak, and opposite. The exponent is capped, as subnormal numbers are slow."""
    cosine = np.cos(angle)
    return np.exp(np.maximum(kappa * (np.array([cosine, -cosine]) - 1), -60))


def _shapes(x: np.ndarray, peak: np.ndarray, width: np.ndarray, peaks: int) -> tuple[np.ndarray, np.ndarray]:
    """The bumps [2, curve, stimulus], and the same less their means. One that is not fitted is all 0."""
    bumps = _bumps(x - peak[:, None], 2 / width[:, None] ** 2)
    bumps[1] *= (peaks == 2) * (bumps[1].max(axis=1, keepdims=True) > _LEAST_REACH)
    return bumps, bumps - bumps.mean(axis=2, keepdims=True)


def _heights(shapes: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """[2, ...]: non-negative least squares of two shapes, from their products with the curves."""
    (first, second), cross = np.vecdot(shapes, shapes) + 1e-30, np.vecdot(shapes[0], shapes[1])
    determinant = np.maximum(first * second - cross**2, 1e-12 * first * second)
    both = np.array([second * matches[0] - cross * matches[1], first * matches[1] - cross * matches[0]])
    alone = np.array([matches[0] / first, matches[1] / second]).clip(0)
    first_is_better = alone[0] * matches[0] >= alone[1] * matches[1]
    return np.where((both > 0).all(axis=0), both / determinant, alone * [first_is_better, ~first_is_better])


def _narrowest(x: np.ndarray, peak: np.ndarray, peaks: int) -> np.ndarray:
    """Half the smallest step, or the distance to the nearest stimulus if that is more."""
    nearest = np.abs(difference(peak[:, None], x, _TURN)).min(axis=1)
    return np.maximum(nearest, np.diff(x, append=x[0] + _TURN).min() / 2).clip(max=_WIDEST[peaks])


def _grid_start(x: np.ndarray, y: np.ndarray, peaks: int) -> np.ndarray:
    """[2, curve]: the best peak and width of a grid."""
    places = np.linspace(0, len(x), min(4 * len(x), 96), endpoint=False)
    centres = np.interp(places, np.arange(len(x) + 1), np.r_[x, x[0] + _TURN])
    grid = np.array(
        [np.tile(centres, 7), np.geomspace(1.1 * _narrowest(x, centres, peaks), _WIDEST[peaks], 7).ravel()]
    )
    shapes = _shapes(x, grid[0], grid[1], peaks)[1]
    matches = y @ shapes.swapaxes(1, 2)
    return grid[:, (_heights(shapes, matches) * matches).sum(axis=0).argmax(axis=1)]


def _residuals(x: np.ndarray, y: np.ndarray, point: np.ndarray, peaks: int) -> np.ndarray:
    shapes = _shapes(x, point[0], point[1], peaks)[1]
    return np.asarray(y - (_heights(shapes, np.vecdot(shapes, y))[..., None] * shapes).sum(axis=0))


def _refine(x: np.ndarray, y: np.ndarray, best: np.ndarray, peaks: int) -> np.ndarray:
    """[2, curve]: peak and width, by Levenberg-Marquardt steps. A width that presses on a bound is held."""
    residuals = _residuals(x, y, best, peaks)
    damping, live = np.full(len(y), 1e-3), np.arange(len(y))
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        point, left = best[:, live], residuals[live]
        slopes = np.array(
            [left - _residuals(x, y[live], point + _NUDGE * way[:, None], peaks) for way in np.eye(2)]
        )
        slopes /= _NUDGE
        widens = np.vecdot(slopes[1], left) > 0
        slopes[
            1, np.where(widens, point[1] >= _WIDEST[peaks], point[1] <= _narrowest(x, point[0], peaks))
        ] = 0
        normal = np.einsum("ics,jcs->cij", slopes, slopes)
        normal += np.eye(2) * (normal * damping[live, None, None] + 1e-12)
        moved = point + np.linalg.solve(normal, np.vecdot(slopes, left).T[..., None])[..., 0].T
        moved[1] = moved[1].clip(_narrowest(x, moved[0], peaks), _WIDEST[peaks])
        reached = _residuals(x, y[live], moved, peaks)
        before, after = np.vecdot(left, left), np.vecdot(reached, reached)
        better = after < before
        best[:, live[better]], residuals[live[better]] = moved[:, better], reached[better]
        damping[live] = np.where(better, damping[live] / 4, np.maximum(8 * damping[live], 0.1))
        live = live[np.abs(before - after) > 1e-6 * before + 1e-16]
    return best
