"""How well a population tells nearby stimuli apart: Fisher information and Chernoff distance."""

import numpy as np

from ...errors import InputError
from ...text import counted
from .cells import Cells

RESAMPLES = 1000
_NEWTON_STEPS = 20


def poisson_fisher(cells: Cells, x: np.ndarray, window_s: float) -> np.ndarray:
    """Compute each Poisson cell's Fisher information, J = T·f′²/f.

    Parameters
    ----------
    cells : Cells
        Their rates are f.
    x : array [position]
        Positions on the stimulus axis.
    window_s : float
        T, the length of the window in which spikes are counted.

    Returns
    -------
    array [cell, position]
        Per squared unit of the axis. That of independent cells is their sum.

    References
    ----------
    Seung and Sompolinsky (1993). Simple models for reading neuronal population codes. PNAS 90, 10749.
    """
    return np.asarray(window_s * cells.slopes(x) ** 2 / cells.rates_hz(x))


def threshold(information: np.ndarray) -> np.ndarray:
    """1/√J; infinite where there is no information."""
    with np.errstate(divide="ignore"):
        return np.asarray(1 / np.sqrt(information))


def chernoff_terms(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Compute each independent Poisson unit's term of the Chernoff distance between two stimuli.

    The terms are α·u + (1 − α)·v − u^α·v^(1−α), at the α that maximises their sum. The sum is concave in α,
    so Newton's method finds it.

    Parameters
    ----------
    u, v : array [unit, pair]
        Positive mean counts, at the first and the second stimulus of each pair.

    Returns
    -------
    array [unit, pair]
        The sum over units is the distance.

    References
    ----------
    Chernoff (1952). A measure of asymptotic efficiency for tests of a hypothesis based on the sum of
    observations. Annals of Mathematical Statistics 23, 493.
    """
    ratio, difference = np.log(u / v), u - v
    alpha = np.full(ratio.shape[1], 0.5)
    for _ in range(_NEWTON_STEPS):
        pull = v * np.exp(alpha * ratio) * ratio
        step = (difference - pull).sum(axis=0) / ((pull * ratio).sum(axis=0) + 1e-12)
        alpha = (alpha + step).clip(0, 1)
        if np.abs(step).max() < 1e-6:
            break
    return np.asarray(np.maximum(alpha * difference - v * np.expm1(alpha * ratio), 0))


def linear_fisher(first: np.ndarray, second: np.ndarray, step: float) -> tuple[float, float]:
    """Estimate the linear Fisher information between two stimuli, from units recorded together.

    Parameters
    ----------
    first, second : array [trial, unit]
        Responses to each stimulus. Together they need more than units + 3 trials.
    step : float
        The distance between the stimuli.

    Returns
    -------
    naive, corrected : float
        The plug-in estimate, and the same without the bias of finite trials, which can be negative.

    References
    ----------
    Kanitscheider, Coen-Cagli, Kohn and Pouget (2015). Measuring Fisher information accurately in correlated
    neural populations. PLoS Computational Biology 11, e1004218.
    """
    trials, units = len(first) + len(second), first.shape[1]
    if trials <= units + 3:  # the naive estimate then has no finite mean
        raise InputError(
            f"linear_units: {counted(units, 'unit')} need more than {units + 3} trials of two neighbouring "
            f"stimuli together, and there are {trials}. Lower it."
        )
    means = first.mean(axis=0), second.mean(axis=0)
    noise = np.vstack([first - means[0], second - means[1]])
    variances, directions = np.linalg.eigh(noise.T @ noise / (trials - 2))
    # A silent or duplicated unit adds no dimension, and so no bias.
    spanned = variances > 1e-10 * max(variances[-1], 1e-10)
    slopes = (means[1] - means[0]) @ directions[:, spanned] / step
    naive = float(slopes**2 @ (1 / variances[spanned]))
    return naive, float(_corrected(naive, len(first), len(second), int(spanned.sum()), step))


def _corrected(
    naive: float | np.ndarray, first: int, second: int, units: int, step: float
) -> float | np.ndarray:
    shrinking = (first + second - units - 3) / (first + second - 2)
    return naive * shrinking - units * (1 / first + 1 / second) / step**2


def redraw_linear_fisher(
    information: float, first: int, second: int, units: int, step: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw the errors that the corrected estimate would have in repeats of the experiment.

    Resampling trials would repeat some, which the correction does not allow for. With Gaussian noise the
    naive estimate is a multiple of Hotelling's T², so it is drawn from the non-central F distribution.

    Parameters
    ----------
    information : float
        Taken as the true value; as 0 if it is negative.
    first, second : int
        The numbers of trials of the two stimuli.
    units : int
        How many units were recorded together.
    step : float
        The distance between the stimuli.
    rng : Generator

    Returns
    -------
    array [resample]
    """
    true, scale = max(information, 0), (1 / first + 1 / second) / step**2
    freedom = first + second - units - 1
    ratios = rng.noncentral_f(units, freedom, true / scale, RESAMPLES)
    naive = scale * ratios * units * (first + second - 2) / freedom
    return np.asarray(_corrected(naive, first, second, units, step) - true)


def bootstrap_weights(sessions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Resample sessions, and then members within each, as the weights of a mean over members.

    Parameters
    ----------
    sessions : array [member]
        The session of each member, such as a unit.
    rng : Generator

    Returns
    -------
    array [1 + resample, member]
        Each row sums to 1. The first row is the plain mean.
    """
    names, codes, sizes = np.unique(sessions, return_inverse=True, return_counts=True)
    repeats = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    draws = (repeats * sizes).ravel()
    resample, session = np.divmod(np.repeat(np.arange(len(draws)), draws), len(names))
    place = (np.cumsum(sizes) - sizes)[session] + (rng.random(len(session)) * sizes[session]).astype(int)
    flat_index = resample * len(codes) + np.argsort(codes, kind="stable")[place]
    counts = np.bincount(flat_index, minlength=RESAMPLES * len(codes)).reshape(RESAMPLES, -1)
    counts = np.vstack([np.ones(len(codes)), counts])
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def with_interval(values: np.ndarray) -> np.ndarray:
    """[3, ...] from [1 + resample, ...]: the estimate, and the ends of the middle 95% of its resamples."""
    tail = RESAMPLES // 40
    return np.concatenate([values[:1], np.sort(values[1:], axis=0)[[tail, -1 - tail]]])
