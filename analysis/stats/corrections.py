"""Corrections of p values for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's step-down correction of a family of p values [test]."""
    # Not statsmodels', which collects garbage at each call, and so stops every thread for up to 0.1 s.
    p = np.asarray(p, np.float64)
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def bonferroni(p: ArrayLike) -> np.ndarray:
    """Each of the p values [test] times their number, at most 1. A NaN counts as a test, and stays NaN."""
    return _corrected(p, "bonferroni")


def false_discovery(p: ArrayLike) -> np.ndarray:
    """The false discovery rate at which each of the p values [test] passes, by Benjamini and Hochberg."""
    return _corrected(p, "fdr_bh")


def _corrected(p: ArrayLike, method: str) -> np.ndarray:
    from statsmodels.stats.multitest import multipletests

    p = np.asarray(p, np.float64)
    return np.asarray(multipletests(p, method=method)[1]) if len(p) else p
