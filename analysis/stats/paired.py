"""Intervals of a mean, and tests of two sets of scores: SciPy's, with NaN where they are undefined."""

import numpy as np

_RESAMPLES = 2000
_NO_SPREAD = 1e-12  # values this close differ only by rounding


def t_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the mean by Student's t; NaN for a single value."""
    from scipy.stats import t

    if len(values) < 2:
        return np.nan, np.nan
    # Scaled here, because SciPy gives NaN for a scale of zero.
    half = t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def bootstrap_interval(values: np.ndarray, seed: int) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean; NaN for a single value."""
    from scipy.stats import bootstrap

    if len(values) < 2:
        return np.nan, np.nan
    rng = np.random.default_rng(seed)
    result = bootstrap((values,), np.mean, n_resamples=_RESAMPLES, method="percentile", rng=rng)
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def t_test(differences: np.ndarray) -> tuple[float, float]:
    """t and its two-sided p against a mean of zero. Equal differences give NaN, or p = 1 if they are zero."""
    from scipy.stats import ttest_1samp

    if len(differences) < 2:
        return np.nan, np.nan
    if np.ptp(differences) < _NO_SPREAD:
        return (0.0, 1.0) if abs(differences[0]) < _NO_SPREAD else (np.nan, np.nan)
    result = ttest_1samp(differences, 0)
    return float(result.statistic), float(result.pvalue)


def cross_validated_t_test(values: np.ndarray) -> tuple[float, float]:
    """t and its two-sided p against a mean of zero, for scores on the parts of one cross-validation.

    Training sets overlap, so the variance of the mean is taken as s² (1/k + 1/(k − 1)), and not s² / k.

    References
    ----------
    Nadeau and Bengio (2003), Inference for the generalization error, Machine Learning 52, 239–281.
    """
    from scipy.special import stdtr

    parts = len(values)
    error = values.std(ddof=1) * np.sqrt(1 / parts + 1 / (parts - 1))
    t = np.round(values.mean(), 9) / max(error, _NO_SPREAD)
    return float(t), float(2 * stdtr(parts - 1, -abs(t)))


def welch_test(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """Welch's t of `one` − `other`, and its two-sided p; NaN if neither sample has any spread."""
    from statsmodels.stats.weightstats import ttest_ind

    if max(np.ptp(one), np.ptp(other)) < _NO_SPREAD:
        return np.nan, np.nan
    t, p, _ = ttest_ind(one, other, usevar="unequal")
    return float(t), float(p)


def spearman(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Spearman's ρ and its two-sided p; NaN if either variable is constant."""
    from scipy.stats import spearmanr

    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return np.nan, np.nan
    result = spearmanr(first, second)
    return float(result.statistic), float(result.pvalue)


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
