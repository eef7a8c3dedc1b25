"""Intervals of a mean, and tests of paired scores."""

import numpy as np

_RESAMPLES = 2000


def t_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the mean by Student's t; NaN for a single value."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return np.nan, np.nan
    reach = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - reach), float(values.mean() + reach)


def bootstrap_interval(values: np.ndarray, seed: int) -> tuple[float, float]:
    """The 95% percentile interval of the mean; NaN for a single value."""
    if len(values) < 2:
        return np.nan, np.nan
    means = np.random.default_rng(seed).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def t_test(differences: np.ndarray) -> tuple[float, float]:
    """t and its two-sided p against a mean of zero; NaN where the differences have no spread to judge by."""
    from scipy.special import stdtr

    if len(differences) < 2:
        return np.nan, np.nan
    if np.ptp(differences) < 1e-12:
        return (0.0, 1.0) if abs(differences[0]) < 1e-12 else (np.nan, np.nan)
    t = differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences))
    return float(t), float(2 * stdtr(len(differences) - 1, -abs(t)))


def paired_tests(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """Two-sided tests of `second` − `first`, and their correlation. What too few pairs cannot give is NaN."""
    from scipy import stats

    # Rounding lets differences that are equal in exact arithmetic tie in rank.
    differences = np.round(second - first, 12)
    (low, high), (t, p_t) = t_interval(differences), t_test(differences)
    p_wilcoxon = r = p_r = np.nan
    if len(differences) > 1:
        p_wilcoxon = _signed_rank_p(differences[differences != 0])
    if len(differences) > 2 and min(np.ptp(first), np.ptp(second)) > 1e-9:
        r, p_r = stats.pearsonr(first, second)
    tests = {"difference": differences.mean(), "low": low, "high": high, "t": t, "p_t": p_t}
    return {"pairs": len(differences), **tests, "p_wilcoxon": p_wilcoxon, "r": r, "p_r": p_r}


def _signed_rank_p(differences: np.ndarray) -> float:
    from scipy.stats import wilcoxon

    return float(wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0
