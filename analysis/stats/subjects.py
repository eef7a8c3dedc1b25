"""Means over subjects of values measured in sessions, and their intervals."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RESAMPLES = 1000


def mean_over_subjects(values: ArrayLike, subjects: ArrayLike) -> np.ndarray:
    """The mean over subjects of each subject's mean over sessions, so that every subject counts once.

    Parameters
    ----------
    values : array [session, ...]
    subjects : array [session]
        Each session's subject.

    Returns
    -------
    array [...]
    """
    subject = _codes(subjects)
    sizes = np.bincount(subject)
    return np.tensordot(1 / (len(sizes) * sizes[subject]), np.asarray(values), axes=1)


def resampled_means(
    values: ArrayLike, subjects: ArrayLike, seed: int = 0, resamples: int = RESAMPLES
) -> np.ndarray:
    """`mean_over_subjects` of subjects drawn with replacement, and of sessions drawn within each of them.

    Parameters
    ----------
    values : array [session, ...]
    subjects : array [session]
    seed : int
    resamples : int

    Returns
    -------
    array [resample, ...]

    References
    ----------
    Saravanan, Berman and Sober (2020), Neurons, Behavior, Data Analysis, and Theory 3(5).
    """
    subject, rng = _codes(subjects), np.random.default_rng([seed, 7])
    sizes = np.bincount(subject)
    times_drawn = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), resamples)
    weights = np.empty((resamples, len(subject)))
    for code, size in enumerate(sizes):
        # A subject that is drawn twice gets two draws of its sessions.
        drawn = rng.multinomial(times_drawn[:, code] * size, np.full(size, 1 / size))
        weights[:, subject == code] = drawn / (size * len(sizes))
    return np.tensordot(weights, np.asarray(values), axes=1)


def interval_over_subjects(values: ArrayLike, subjects: ArrayLike, seed: int = 0) -> np.ndarray:
    """The 95% percentile interval of `resampled_means`.

    Parameters
    ----------
    values : array [session, ...]
    subjects : array [session]
    seed : int

    Returns
    -------
    array [2, ...]
        The lower and upper ends; NaN for a single session.
    """
    values = np.asarray(values)
    if len(values) < 2:
        return np.full((2, *values.shape[1:]), np.nan)
    return np.quantile(resampled_means(values, subjects, seed), [0.025, 0.975], axis=0)


def _codes(subjects: ArrayLike) -> np.ndarray:
    return pd.factorize(np.asarray(subjects), use_na_sentinel=False)[0]
