"""Least-squares fits of f(x) = a·exp(−((x − b)/c)²) + d, for many curves at once.

For any peak b and width c, the best a and d are a linear regression. So a grid over b and c finds the right
basin with one matrix product, and damped Gauss-Newton steps on those two finish the fit.
"""

import numpy as np

PARAMETERS = ("amplitude", "peak", "width", "baseline")
FEWEST_STIMULI = 5  # one more than there are parameters
_MARGIN = 0.25  # how far a peak may lie outside the tested range, as a share of that range
# Near an end of the range a bump and a dip fit alike. A dip is chosen only if it passes both limits below.
_DIP_RESIDUAL = 2 / 3  # the most that it may leave of the bump's residual
_DIP_VARIANCES = 9  # the least that it must save, in residual variances; stricter with few stimuli
_MOST_STEPS = 60


def gaussian(parameters: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Evaluate f(x) = a·exp(−((x − b)/c)²) + d.

    Parameters
    ----------
    parameters : array [curve, 4]
        Amplitude a, peak b, width c and baseline d.
    x : array [position]

    Returns
    -------
    array [curve, position]
    """
    amplitude, peak, width, baseline = parameters.T[..., None]
    return np.asarray(amplitude * np.exp(-(((x - peak) / width) ** 2)) + baseline)


def gaussian_slope(parameters: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Evaluate f′(x), the derivative of `gaussian`.

    Parameters
    ----------
    parameters : array [curve, 4]
        Amplitude a, peak b, width c and baseline d.
    x : array [position]

    Returns
    -------
    array [curve, position]
    """
    amplitude, peak, width, _ = parameters.T[..., None]
    distance = (x - peak) / width
    return np.asarray(-2 * amplitude * distance / width * np.exp(-(distance**2)))


def fit_gaussians(stimuli: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Fit a Gaussian bump or dip to each curve by least squares.

    Parameters
    ----------
    stimuli : array [stimulus]
        Positions on the stimulus axis, in rising order.
    curves : array [curve, stimulus]
        Mean rates, with none missing.

    Returns
    -------
    array [curve, 5]
        Amplitude, peak, width, baseline and R². A flat curve has amplitude 0, R² 0, and no peak or width.
    """
    # The search is on stimuli from 0 to 1, and on curves of mean 0 and length 1, whose residual is 1 − R².
    span, mean = np.ptp(stimuli), curves.mean(axis=1)
    x, length = (stimuli - stimuli[0]) / span, np.linalg.norm(curves - mean[:, None], axis=1)
    fits = np.c_[np.zeros(len(curves)), np.full((len(curves), 2), np.nan), mean, np.zeros(len(curves))]
    varied = length > 1e-12 * np.abs(mean)
    y = (curves - mean[:, None])[varied] / length[varied, None]

    peaks, widths = _grid(x)
    shapes = _centred(_bumps(x, peaks, widths))
    match = y @ (shapes / np.linalg.norm(shapes, axis=1, keepdims=True)).T
    bump, dip = match.argmax(axis=1), match.argmin(axis=1)
    best = _refine(x, y, peaks[bump], widths[bump])
    rivals = np.flatnonzero(-match.min(axis=1) > 0.97 * match.max(axis=1))
    dips = _refine(x, y[rivals], peaks[dip[rivals]], widths[dip[rivals]])
    freedom = len(x) - len(PARAMETERS)
    wins = dips[2] < min(_DIP_RESIDUAL, freedom / (freedom + _DIP_VARIANCES)) * best[2, rivals]
    best[:, rivals[wins]] = dips[:, wins]

    peak, width, residual = best
    bumps = _bumps(x, peak, width)
    amplitude = length[varied] * _regress(_centred(bumps), y)
    baseline = mean[varied] - amplitude * bumps.mean(axis=1)
    fits[varied] = np.c_[amplitude, stimuli[0] + span * peak, span * width, baseline, 1 - residual]
    return fits


def _bumps(x: np.ndarray, peak: np.ndarray, width: np.ndarray) -> np.ndarray:
    # The exponent is capped, because arithmetic on subnormal numbers is slow.
    return np.exp(-np.minimum(((x - peak[:, None]) / width[:, None]) ** 2, 60))


def _centred(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows - rows.mean(axis=-1, keepdims=True))


def _regress(shapes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.asarray(np.vecdot(shapes, targets) / np.vecdot(shapes, shapes))


def _narrowest(x: np.ndarray, peak: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least width at each peak, and its slope. A bump must reach a stimulus, or any height would fit."""
    offset = peak - x[np.searchsorted((x[1:] + x[:-1]) / 2, peak)]
    least = np.diff(x).min() / 2
    return np.maximum(np.abs(offset), least), np.sign(offset) * (np.abs(offset) > least)


def _grid(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inside = np.interp(np.linspace(0, len(x) - 1, min(3 * len(x) - 2, 150)), np.arange(len(x)), x)
    outside = _MARGIN * np.array([0.3, 1])
    peaks = np.r_[-outside, inside, 1 + outside]
    return np.tile(peaks, 12), np.geomspace(_narrowest(x, peaks)[0], 1, 12).ravel()


def _refine(x: np.ndarray, y: np.ndarray, peak: np.ndarray, width: np.ndarray) -> np.ndarray:
    """[3, curve]: peak, width and residual, by Levenberg-Marquardt steps that slide along the bounds."""
    best = np.array([peak, width, _residual(x, y, peak, width)])
    damping, live = np.full(len(y), 1e-3), np.arange(len(y))
    for _ in range(_MOST_STEPS):
        if not len(live):
            break
        peak, width, residual = best[:, live]
        peak, width = _step(x, y[live], peak, width, damping[live])
        reached = _residual(x, y[live], peak, width)
        better = reached < residual
        best[:, live[better]] = peak[better], width[better], reached[better]
        damping[live] = np.where(better, damping[live] / 4, np.maximum(8 * damping[live], 0.1))
        live = live[np.abs(residual - reached) > 1e-6 * residual + 1e-16]
    return best


def _residual(x: np.ndarray, y: np.ndarray, peak: np.ndarray, width: np.ndarray) -> np.ndarray:
    shapes = _centred(_bumps(x, peak, width))
    left = y - _regress(shapes, y)[:, None] * shapes
    return np.asarray(np.vecdot(left, left))


def _step(
    x: np.ndarray, y: np.ndarray, peak: np.ndarray, width: np.ndarray, damping: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    bumps, distance = _bumps(x, peak, width), (x - peak[:, None]) / width[:, None]
    shapes = _centred(bumps)
    amplitude = _regress(shapes, y)
    along = (2 * amplitude / width)[:, None] * distance * bumps
    # The derivatives by peak and by width, less what a new amplitude and baseline would absorb.
    slopes = _centred(np.array([along, along * distance]))
    by_peak, by_width = slopes - _regress(shapes, slopes)[..., None] * shapes

    least, tilt = _narrowest(x, peak)
    widening = np.vecdot(by_width, y)
    narrowest = (width <= least * (1 + 1e-9)) & (widening < 0)
    tilt = tilt * narrowest
    by_peak += tilt[:, None] * by_width
    by_width[narrowest | ((width >= 1) & (widening > 0))] = 0
    by_peak[(np.abs(peak - 0.5) >= 0.5 + _MARGIN) & (np.vecdot(by_peak, y) * (peak - 0.5) > 0)] = 0

    first, second = (np.vecdot(each, each) * (1 + damping) + 1e-12 for each in (by_peak, by_width))
    cross, pull, stretch = np.vecdot(by_peak, by_width), np.vecdot(by_peak, y), np.vecdot(by_width, y)
    determinant = np.maximum(first * second - cross**2, 1e-12 * first * second)
    moved = (second * pull - cross * stretch) / determinant
    widened = (first * stretch - cross * pull) / determinant + tilt * moved
    peak = (peak + moved).clip(-_MARGIN, 1 + _MARGIN)
    return peak, (width + widened).clip(_narrowest(x, peak)[0], 1)
