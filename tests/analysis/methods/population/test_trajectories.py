from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

import spikelens
from spikelens.analysis.data.memory import from_counts
from spikelens.analysis.methods.population.geometry import Distances
from spikelens.dashboard.figures.population import trajectories as figures


def planted(trials=120, effect=3.0, seed=0):
    """From the third of five bins, classes 0 and 1 lie close together, and far from 2 and 3."""
    rng = np.random.default_rng(seed)
    codes, rates = rng.permutation(trials) % 4, np.full((trials, 12, 5), 8.0)
    rates[:, :6, 2:] += 2 * effect * (codes // 2)[:, None, None]
    rates[:, 6:, 2:] += effect * (codes % 2)[:, None, None]
    return codes, rng.poisson(rates)


def run(codes, counts, **fields):
    session = from_counts({"kind": codes}, counts, np.arange(6) / 10)
    request = {
        "analysis": "trajectories",
        "data": session,
        "label": "kind",
        "bin_ms": 100,
        "permutations": 39,
    }
    return spikelens.run({**request, "start_ms": 0, "stop_ms": 500, **fields}, cache=False)


def test_axes_come_from_one_half_and_paths_from_the_other():
    codes, counts = planted()
    first, second = (
        np.concatenate([10.0 * counts[codes == code][half::2].mean(axis=0).T for code in range(4)])
        for half in (0, 1)
    )
    expected = (second - second.mean(axis=0)) @ PCA(3).fit(first).components_.T
    table = run(codes, counts, components=3, scale="none").table
    assert list(table) == ["kind", "start_ms", "stop_ms", "component", "value"]
    np.testing.assert_allclose(table["value"].to_numpy().reshape(20, 3), expected, atol=0.01)


@given(st.integers(2, 14), st.integers(0, 100))
def test_a_distance_is_the_mean_product_of_different_trials(classes, seed):
    rng = np.random.default_rng(seed)
    codes = np.r_[np.arange(2 * classes) % classes, rng.integers(classes, size=5)]
    rates = rng.poisson(5, (1, len(codes), 3)).astype(np.float32)
    own = [rates[0, codes == code].astype(float) for code in range(classes)]
    lengths = np.array([np.mean([a @ b for a, b in permutations(trials, 2)]) for trials in own])
    means = np.array([trials.mean(axis=0) for trials in own])
    expected, upper = (lengths[:, None] + lengths - 2 * means @ means.T) / 3, np.triu_indices(classes, 1)
    distances = Distances(rates, classes)
    np.testing.assert_allclose(distances.between_pairs(codes)[0][upper], expected[upper], atol=1e-3)
    np.testing.assert_allclose(distances.mean_over_pairs(codes[None]), expected[upper].mean(), atol=1e-3)


def test_a_planted_geometry_is_recovered():
    result = run(*planted(), components=3)
    assert result.finding.text.startswith("The population's activity differs by kind from 300 ms")
    assert (result.tables["distance"]["p"] <= 0.05).tolist() == [False, False, True, True, True]
    assert sorted(np.sort(result.arrays["linkage"][:2, :2]).tolist()) == [[0, 1], [2, 3]]
    assert figures.paths(result).plot.traces[0]["type"] == "scatter3d"
    assert figures.tree(result).table.equals(result.tables["pairs"])


def test_noise_has_no_distance_and_no_separate_paths():
    rng = np.random.default_rng(0)
    result = run(np.arange(40) % 2, rng.poisson(8, (40, 400, 5)), remove_common=True, scale="none")
    assert abs(result.tables["distance"]["distance"].mean()) < 8  # the plain distance would be 80 Hz²
    assert result.tables["components"]["variance_share"].sum() < 0.03
    assert result.finding.verdict == "no_evidence"


def test_too_few_trials_one_class_and_silent_units_are_named():
    codes, counts = planted()
    notes = run(np.where(np.arange(120) < 2, 9, codes), counts * (np.arange(12) > 0)[:, None]).notes
    assert any("1 unit silent" in note for note in notes) and any("no trial of 9" in note for note in notes)
    for arguments, sentence in [
        ((codes * 0, counts), "one class"),
        ((np.arange(120) < 3, counts), "fewer than 4 trials"),
        ((codes, counts * 0), "silent"),
    ]:
        with pytest.raises(spikelens.InputError, match=sentence):
            run(*arguments)


def test_the_choice_parts_the_paths_of_a_real_recording(recordings):
    result = spikelens.run(
        {"analysis": "trajectories", "data": recordings / "premotor-decision", "label": "choice"}
    )
    distance = result.tables["distance"]
    assert result.finding.verdict == "supported" and (distance.query("stop_ms <= 0")["p"] > 0.05).all()
