import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from spikelens.analysis.stats.corrections import holm


@pytest.mark.parametrize("seed", range(5))
def test_holm_is_that_of_statsmodels_with_ties_and_missing_values(seed):
    p = np.random.default_rng(seed).choice([0.001, 0.004, 0.02, 0.3, 1.0, np.nan], 3 + 2 * seed)
    np.testing.assert_array_equal(holm(p), multipletests(p, method="holm")[1])


def test_holm_of_no_test_is_empty():
    assert holm([]).shape == (0,)
