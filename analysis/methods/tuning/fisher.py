"""How well a population tells nearby stimuli apart: Fisher information and Chernoff distance."""

import numpy as np

from ...errors import InputError
from ...text import counted
from .cells import Cells

RESAMPLES = 1000
_NEWTON_STEPS = 20


def poisson_fisher(cells: Cells, x: np.ndarray, window_s: float) -> np.ndarray:
    """[cell, x]: J = T·f′²/f, per squared unit of the axis."""
    return np.asarray(window_s * cells.slopes(x) ** 2 / cells.rates_hz(x))


def threshold(information: np.ndarray) -> np.ndarray:
    """1/√J; infinite where there is no information."""
    with np.errstate(divide="ignore"):
        return np.asarray(1 / np.sqrt(information))


def chernoff_terms(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """[unit, pair]: each unit's share of the Chernoff distance, from positive mean counts [unit, pair].

    The shares are α·u + (1 − α)·v − u^α·v^(1−α), at the α that maximises their sum, which is concave in it.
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
    """The naive and the bias-corrected linear Fisher information, from [trial, unit] at two stimuli."""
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
    """[resample]: the errors of the corrected estimate, were the experiment repeated with Gaussian noise.

    Resampling trials would repeat some, which the correction does not allow for. The naive estimate is a
    multiple of Hotelling's T², so it is drawn from the non-central F distribution instead.
    """
    true, scale = max(information, 0), (1 / first + 1 / second) / step**2
    freedom = first + second - units - 1
    ratios = rng.noncentral_f(units, freedom, true / scale, RESAMPLES)
    naive = scale * ratios * units * (first + second - 2) / freedom
    return np.asarray(_corrected(naive, first, second, units, step) - true)


def bootstrap_weights(sessions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[1 + resample, member]: weights of the plain mean, then of means over redrawn sessions and members."""
    names, codes, sizes = np.unique(sessions, return_inverse=True, return_counts=True)
    repeats = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    draws = (repeats * sizes).ravel()
    resample, session = np.divmod(np.repeat(np.arange(len(draws)), draws), len(names))
    place = (np.cumsum(sizes) - sizes)[session] + (rng.random(len(session)) * sizes[session]).astype(int)
    cells = resample * len(codes) + np.argsort(codes, kind="stable")[place]
    counts = np.bincount(cells, minlength=RESAMPLES * len(codes)).reshape(RESAMPLES, -1)
    counts = np.vstack([np.ones(len(codes)), counts])
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def with_interval(values: np.ndarray) -> np.ndarray:
    """[3, ...] from [1 + resample, ...]: the estimate, and the ends of the middle 95% of its resamples."""
    tail = RESAMPLES // 40
    return np.concatenate([values[:1], np.sort(values[1:], axis=0)[[tail, -1 - tail]]])
