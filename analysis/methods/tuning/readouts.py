"""Simulated observers of independent Poisson cells. Arguments named `counts` are mean counts."""

from collections.abc import Sequence

import numpy as np

from .stimuli import difference

DISCRIMINATORS = ("maximum likelihood", "optimal linear", "SVM")
ESTIMATORS = ("maximum likelihood", "optimal linear")


def error_at(d_prime: np.ndarray) -> np.ndarray:
    """H(d′/2), with H the upper tail of the standard normal distribution."""
    from scipy.special import ndtr

    return np.asarray(ndtr(-d_prime / 2))


def fit_d_prime(scales: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Find the d′ for which H(d′·scale/2) is nearest to a curve of errors, by least squares.

    Parameters
    ----------
    scales : array [size]
        The factor on d′ at each population size: √(size / usual size).
    errors : array [..., size]
        Shares of wrong answers.

    Returns
    -------
    array [...]
        d′ at the usual size, from a grid up to 100.
    """
    candidates = np.r_[0, np.geomspace(0.01, 100, 2000)]
    curves = error_at(np.outer(candidates, scales))
    return np.asarray(candidates[((curves**2).sum(axis=1) - 2 * errors @ curves.T).argmin(axis=-1)])


def discrimination_errors(
    counts: np.ndarray, sizes: Sequence[int], tests: int, training: int, rng: np.random.Generator
) -> np.ndarray:
    """Simulate observers who tell two stimuli apart from Poisson spike counts.

    Parameters
    ----------
    counts : array [2, cell]
        Mean counts at each stimulus. The maximum-likelihood and the optimal linear observer know them.
    sizes : sequence of int
        Population sizes. Each uses the first cells.
    tests, training : int
        The trials of each stimulus that all observers are tested on, and that the SVM learns from.
    rng : Generator

    Returns
    -------
    array [discriminator, size]
        The share of wrong answers, in the order of `DISCRIMINATORS`.
    """
    u, v = counts
    spikes = rng.poisson(counts[:, None], (2, tests + training, len(u))).astype(np.float64)
    tested, trained = spikes[:, :tests], spikes[:, tests:]
    likelihood, linear = np.log(v / u), 2 * (v - u) / (u + v)
    errors = np.empty((len(DISCRIMINATORS), len(sizes)))
    for column, size in enumerate(sizes):
        rules = [
            (likelihood[:size], (u - v)[:size].sum()),
            (linear[:size], -linear[:size] @ (u + v)[:size] / 2),
            _linear_svm(trained[..., :size]),
        ]
        for row, (weights, offset) in enumerate(rules):
            says_second = tested[..., :size] @ weights + offset > 0
            errors[row, column] = np.mean(says_second != [[False], [True]])
    return errors


def _linear_svm(spikes: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and offset from [2, trial, cell], z-scored. C = 1/cells keeps the margin soft at any size."""
    from sklearn.svm import SVC

    features = np.concatenate(spikes)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread[spread == 0] = 1
    scaled = (features - mean) / spread
    fitted = SVC(C=1 / len(mean), kernel="precomputed").fit(
        scaled @ scaled.T, np.repeat([0, 1], spikes.shape[1])
    )
    weights = fitted.dual_coef_[0] @ scaled[fitted.support_] / spread
    return weights, float(fitted.intercept_[0] - weights @ mean)


def estimation_errors(
    grid: np.ndarray,
    grid_counts: np.ndarray,
    x: np.ndarray,
    counts: np.ndarray,
    tests: int,
    rng: np.random.Generator,
    period: float = 0,
) -> np.ndarray:
    """Simulate observers who estimate the stimulus from Poisson spike counts.

    Parameters
    ----------
    grid : array [point]
        Positions over the tested range, which the observers take as equally likely.
    grid_counts : array [cell, point]
        Mean counts on the grid, which the observers know.
    x : array [stimulus]
        The positions that are presented.
    counts : array [cell, stimulus]
        Mean counts there.
    tests : int
        The trials of each.
    rng : Generator
    period : float
        On a circle, errors go the shorter way round, and the linear observer estimates a cosine and a sine.

    Returns
    -------
    array [estimator, stimulus]
        Mean squared errors, in the order of `ESTIMATORS`.

    References
    ----------
    Salinas and Abbott (1994). Vector reconstruction from firing rates. Journal of Computational
    Neuroscience 1, 89.
    """
    spikes = rng.poisson(counts.T[:, None], (len(x), tests, len(counts))).astype(np.float64)
    likeliest = _interpolated_peak(grid, spikes @ np.log(grid_counts) - grid_counts.sum(axis=0), period)
    mean = grid_counts.mean(axis=1)
    signal = grid_counts - mean[:, None]
    target = np.exp(2j * np.pi * grid / period) if period else grid
    weights = np.linalg.solve(signal @ signal.T + len(grid) * np.diag(mean), signal @ target)
    linear = target.mean() + (spikes - mean) @ weights
    if period:
        linear = np.angle(linear) * period / (2 * np.pi)
    return np.asarray((difference(np.array([likeliest, linear]), x[:, None], period) ** 2).mean(axis=2))


def _interpolated_peak(grid: np.ndarray, heights: np.ndarray, period: float) -> np.ndarray:
    """Where `heights[..., grid]` is highest, by a parabola through the top point and its neighbours."""
    top = heights.argmax(axis=-1)
    if period:  # each end gets its neighbour across the seam
        grid, top = np.r_[grid[-1] - period, grid, grid[0] + period], top + 1
        heights = np.concatenate([heights[..., -1:], heights, heights[..., :1]], axis=-1)
    around = top.clip(1, len(grid) - 2)[..., None] + [-1, 0, 1]
    x = grid[around]
    slopes, middles = (
        np.diff(np.take_along_axis(heights, around, -1)) / np.diff(x),
        (x[..., 1:] + x[..., :-1]) / 2,
    )
    bend = slopes[..., 0] - slopes[..., 1]
    level = middles[..., 0] + np.diff(middles)[..., 0] * slopes[..., 0] / np.maximum(bend, 1e-12)
    return np.where(bend > 1e-12, level.clip(grid[0], grid[-1]), grid[top])
