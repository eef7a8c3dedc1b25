"""Simulated observers of independent Poisson cells. Arguments named `counts` are mean counts."""

from collections.abc import Sequence

import numpy as np

from ...decoding.classifiers import svm

DISCRIMINATORS = ("maximum likelihood", "optimal linear", "SVM")
ESTIMATORS = ("maximum likelihood", "optimal linear")


def error_at(d_prime: np.ndarray) -> np.ndarray:
    """H(d′/2), with H the upper tail of the standard normal distribution."""
    from scipy.special import ndtr

    return np.asarray(ndtr(-d_prime / 2))


def fit_d_prime(scales: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """[...]: the d′ for which H(d′·scale/2) is nearest to `errors[..., scale]` in least squares."""
    candidates = np.r_[0, np.geomspace(0.01, 100, 2000)]
    curves = error_at(np.outer(candidates, scales))
    return np.asarray(candidates[((curves**2).sum(axis=1) - 2 * errors @ curves.T).argmin(axis=-1)])


def discrimination_errors(
    counts: np.ndarray, sizes: Sequence[int], tests: int, training: int, rng: np.random.Generator
) -> np.ndarray:
    """[discriminator, size]: the share of wrong answers, using the first cells of `counts[2, cell]`.

    Each stimulus gets `tests` trials, and `training` others for the SVM; the rest know the mean counts.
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
    features = np.concatenate(spikes)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread[spread == 0] = 1
    scaled = (features - mean) / spread
    support, _, multipliers, intercepts = svm.solve(
        scaled @ scaled.T, np.repeat([0, 1], spikes.shape[1]), 1 / len(mean)
    )
    weights = -multipliers[0] @ scaled[support] / spread  # the solver's margin is that of the first class
    return weights, float(-intercepts[0] - weights @ mean)


def estimation_errors(
    grid: np.ndarray,
    grid_counts: np.ndarray,
    x: np.ndarray,
    counts: np.ndarray,
    tests: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """[estimator, x]: mean squared errors at the stimuli `x`, which give `counts[cell, x]`.

    Both estimators know `grid_counts[cell, grid]`, and take every point of the grid as equally likely.
    """
    spikes = rng.poisson(counts.T[:, None], (len(x), tests, len(counts))).astype(np.float64)
    likeliest = _summit(grid, spikes @ np.log(grid_counts) - grid_counts.sum(axis=0))
    mean = grid_counts.mean(axis=1)
    signal = grid_counts - mean[:, None]
    weights = np.linalg.solve(signal @ signal.T + len(grid) * np.diag(mean), signal @ grid)
    linear = grid.mean() + (spikes - mean) @ weights
    return np.asarray(((np.array([likeliest, linear]) - x[:, None]) ** 2).mean(axis=2))


def _summit(grid: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Where `heights[..., grid]` is highest, by a parabola through the top point and its neighbours."""
    top = heights.argmax(axis=-1)
    around = top.clip(1, len(grid) - 2)[..., None] + [-1, 0, 1]
    x = grid[around]
    slopes, middles = (
        np.diff(np.take_along_axis(heights, around, -1)) / np.diff(x),
        (x[..., 1:] + x[..., :-1]) / 2,
    )
    bend = slopes[..., 0] - slopes[..., 1]
    level = middles[..., 0] + np.diff(middles)[..., 0] * slopes[..., 0] / np.maximum(bend, 1e-12)
    return np.where(bend > 1e-12, level.clip(grid[0], grid[-1]), grid[top])
