import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from spikelens.analysis.stats.anova import follow_ups, two_way_anova
from spikelens.analysis.stats.paired import bootstrap_interval, paired_tests


def long(scores, within):
    """From [session, first, second]; between sessions, each level of `second` has sessions of its own."""
    session, first, second = np.indices(scores.shape).reshape(3, -1)
    session = session if within else session + second * len(scores)
    return pd.DataFrame({"session": session, "first": first, "second": second, "score": scores.ravel()})


@given(st.integers(0, 1000), st.integers(3, 30))
def test_paired_tests_are_scipys(seed, pairs):
    first, second = np.random.default_rng(seed).random((2, pairs))
    tests, reference = paired_tests(first, second), stats.ttest_rel(second, first)
    assert (tests["t"], tests["p_t"]) == pytest.approx((reference.statistic, reference.pvalue))
    assert (tests["low"], tests["high"]) == pytest.approx(tuple(reference.confidence_interval()))
    assert tests["p_wilcoxon"] == pytest.approx(stats.wilcoxon(second, first).pvalue)


def test_one_pair_or_equal_scores_raise_no_warning(recwarn):
    assert np.isnan(paired_tests(np.array([0.5]), np.array([0.7]))["p_t"])
    equal = paired_tests(np.ones(5), np.ones(5))
    assert equal["p_t"] == equal["p_wilcoxon"] == 1 and np.isnan(equal["r"]) and not recwarn


def test_the_bootstrap_interval_is_near_the_normal_one():
    values = np.random.default_rng(0).normal(size=400)
    reach = 1.96 * stats.sem(values)
    assert bootstrap_interval(values, 0) == pytest.approx(
        (values.mean() - reach, values.mean() + reach), abs=0.01
    )


def test_with_two_levels_each_effect_is_the_t_test_of_its_contrast():
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(9, 2, 2)) + 3 * rng.normal(size=(9, 1, 1))
    steps, means = scores[:, 1] - scores[:, 0], scores.mean(axis=1)
    contrasts = steps.mean(axis=1), means[:, 1] - means[:, 0], steps[:, 1] - steps[:, 0]
    expected = [stats.ttest_1samp(contrast, 0).pvalue for contrast in contrasts]
    assert two_way_anova(long(scores, True))["p"].tolist() == pytest.approx(expected)

    mixed = two_way_anova(long(scores, False))
    assert mixed["p"][1:].tolist() == pytest.approx(
        [stats.ttest_ind(*each.T).pvalue for each in (means, steps)]
    )
    assert mixed["F"][0] == pytest.approx(steps.size * steps.mean() ** 2 / steps.var(axis=0, ddof=1).mean())


@pytest.mark.parametrize("within", [True, False])
def test_follow_ups_are_bonferroni_corrected(within):
    scores = np.random.default_rng(2).normal(size=(8, 3, 2)) + np.arange(2)
    one, other = scores[..., 0], scores[..., 1]
    p = stats.ttest_rel(one, other).pvalue if within else stats.ttest_ind(one, other, equal_var=False).pvalue
    assert follow_ups(long(scores, within))["p_bonferroni"].tolist() == pytest.approx(np.minimum(3 * p, 1))
