"""The kernels behind `selectivity`, on some rows of the counts, against plain references."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from spikelens.analysis.methods.units.effects import LeastSquares
from spikelens.analysis.methods.units.model import Design
from spikelens.analysis.methods.units.ranks import centred_ranks, roc_area

TRIALS, SEEDS = st.integers(12, 31), st.integers(0, 999)
SCALES = st.sampled_from([1, 0.37, -1, 1e4, 1e12])  # counts, rates, and whole numbers too large to tally


def problem(trials, seed, columns=5, strata=1, scale=1):
    rng = np.random.default_rng(seed)
    counts = (scale * rng.poisson(2, (2 * trials, columns))).astype(np.float32)
    rows, codes = np.sort(rng.permutation(2 * trials)[:trials]), rng.permutation(trials) % 2
    return counts, Design(rows, codes, 2, np.arange(trials) % strata, {"x": rng.normal(size=(trials, 1))})


@given(TRIALS, SEEDS, st.integers(1, 3), SCALES)
def test_ranks_are_scipys_within_each_stratum(trials, seed, strata, scale):
    counts, design = problem(trials, seed, strata=strata, scale=scale)
    ranks = centred_ranks(counts, design)
    for members in design.members:
        expected = rankdata(counts[design.rows[members]], axis=0) - (members.sum() + 1) / 2
        np.testing.assert_array_equal(ranks[members], expected)


@given(TRIALS, SEEDS, SCALES)
def test_roc_areas_are_scikit_learns(trials, seed, scale):
    counts, design = problem(trials, seed, scale=scale)
    expected = [roc_auc_score(design.codes, column) for column in counts[design.rows].T]
    np.testing.assert_allclose(roc_area(counts, design), expected)


@given(TRIALS, SEEDS, st.sampled_from([1, 511, 513, 1030]))
def test_the_fit_is_that_of_least_squares(trials, seed, columns):
    counts, design = problem(trials, seed, columns)
    regressors, own = np.c_[design.codes, design.covariates["x"], np.ones(trials)], counts[design.rows]
    expected, error, *_ = np.linalg.lstsq(regressors, own.astype(float))
    fit = LeastSquares(counts, design)
    np.testing.assert_allclose(np.vstack([each for each, _ in fit.terms()]), expected[:2], atol=1e-10)
    np.testing.assert_allclose(fit.error, error, atol=1e-9)
