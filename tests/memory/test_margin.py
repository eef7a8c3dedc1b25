import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from spikelens.analysis.decoding.margin import widest_margin


@given(st.integers(0, 999), st.sampled_from([0.3, 1, 30]), st.sampled_from([0, 0.3, 3]))
def test_the_margin_matches_scikit_learn(seed, C, effect):
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(120) % 3, 1.0, -1.0)
    features = rng.normal(size=(120, 6)) + effect * signs[:, None]
    features[:, 0], features[:, 1] = 0, features[:, 2]
    weights, bias = widest_margin(features, signs, C * np.where(signs > 0, 0.75, 1.5))
    reference = SVC(kernel="linear", C=C, class_weight="balanced", tol=1e-6).fit(features, signs)
    assert features @ weights + bias == pytest.approx(reference.decision_function(features), abs=0.02)
