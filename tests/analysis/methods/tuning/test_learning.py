import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import planted_session

import spikelens
from spikelens.analysis.methods.tuning.network import Task, respond
from spikelens.dashboard.pages.tuning import LEARNING


def learning(**fields):
    return spikelens.run({"analysis": "learning", **fields}, cache=False)


def random_task(seed, depth, linear):
    rng = np.random.default_rng(seed)
    return Task(rng.normal(0, 0.3, (depth, 6, 6)), rng.random(6), rng.normal(size=6), linear)


@given(st.integers(0, 1000), st.floats(1.1, 50))
def test_gradient_descent_reaches_the_closed_form(seed, margin):
    task = random_task(seed, 1, True)
    weights, slopes = task.weights[0], task.slopes[:, None]
    penalty = margin * np.sum(slopes**2)
    expected = weights @ slopes @ slopes.T / (penalty - np.sum(slopes**2))
    assert task.descend(penalty).change[0] == pytest.approx(expected, rel=1e-3)
    assert task.learn(penalty).change[0] == pytest.approx(expected)
    assert task.descend(penalty / margin**2) is None and task.learn(penalty / margin**2) is None


@given(st.integers(0, 1000), st.integers(1, 4), st.booleans())
def test_deep_gradients_match_finite_differences(seed, depth, linear):
    task, step = random_task(seed, depth, linear), 1e-5
    change, direction = np.random.default_rng(seed + 1).normal(0, 0.1, (2, depth, 6, 6))
    cost, gradient = task.cost(change, 2.0)
    up, down = (task.cost(change + sign * step * direction, 2.0)[0] for sign in (1, -1))
    assert np.vdot(gradient, direction) == pytest.approx((up - down) / (2 * step), abs=1e-7)
    up, down = (
        respond(task.weights + change, task.rates + sign * step * task.slopes, task.slopes, linear)[0]
        for sign in (1, -1)
    )
    assert cost == pytest.approx(np.sum(change**2) - np.sum(((up - down) / (2 * step)) ** 2) / 2, abs=1e-6)


@pytest.mark.parametrize("depth", [2, 3, 5])
def test_deep_linear_layers_diverge_where_theory_says(depth):
    """With gains of 1, a minimum needs λ·d = (1 + d)^(2·depth − 1) to have a root."""
    critical = (2 * depth - 1) ** (2 * depth - 1) / (2 * depth - 2) ** (2 * depth - 2)
    task = Task(np.tile(np.eye(3), (depth, 1, 1)), np.ones(3), np.array([0.6, 0.8, 0]), True)
    assert task.learn(0.99 * critical) is None
    change = np.linalg.norm(task.learn(1.01 * critical).change[0])
    assert 1.01 * critical * change == pytest.approx((1 + change) ** (2 * depth - 1), rel=1e-4)
    assert change < 1 / (2 * depth - 2)  # the nearer root


def test_with_no_data_information_grows_at_the_trained_stimulus_alone():
    result = learning(trained=0.5, penalty=2)
    gain = result.table.set_index("stimulus").eval("after / before")
    assert gain.idxmax() == 0.5 and gain.max() == pytest.approx((2 / (2 - 1)) ** 2)
    assert gain.loc[-2] == pytest.approx(1, abs=0.01)
    assert result.simulated
    curves = result.tables["curves"].pivot(index="stimulus", columns="unit", values="after_hz")
    slopes = np.gradient(curves, curves.index, axis=0)
    assert (slopes**2).sum(axis=1)[1:-1] == pytest.approx(result.table["after"][1:-1], rel=0.02)


@pytest.mark.parametrize("transfer", ["linear", "sigmoid"])
@pytest.mark.parametrize("depth", [1, 2, 3, 4, 5])
def test_the_default_penalty_learns_at_every_depth(depth, transfer):
    assert learning(depth=depth, transfer=transfer).facts["gain"] > 1.1
    last = learning(depth=depth, transfer=transfer, plastic="last")
    assert (last.tables["layers"]["relative_change"] > 0).tolist() == [False] * (depth - 1) + [True]


def test_divergence_is_explained_with_a_penalty_that_works():
    with pytest.raises(spikelens.InputError, match=r"diverges.*above ‖H‖² = 1\."):
        learning(penalty=1)
    with pytest.raises(spikelens.InputError, match=r"diverges.* to 10 or more"):
        learning(depth=3, penalty=3)
    assert learning(depth=3, penalty=10).facts["gain"] > 1


def test_fitted_cells_are_the_tuned_ones(recordings):
    for data in ("demo-learning/naive-1", recordings / "auditory-tones"):
        result = learning(data=data, depth=2, transfer="sigmoid")
        fits = spikelens.run({"analysis": "tuning", "data": data}).table.query("tuned")
        assert result.request.inputs == "fitted" and result.facts["gain"] > 1
        assert result.tables["curves"]["input_peak"].unique() == pytest.approx(np.unique(fits["peak"]))
        assert all(card.draw(result).title for card in LEARNING.cards)


def test_data_with_no_stimulus_is_said_to_be_unused():
    assert any("idealised" in note for note in learning(data=planted_session()).notes)
    with pytest.raises(spikelens.InputError, match="numeric label"):
        learning(data=planted_session(), inputs="fitted")
    with pytest.raises(spikelens.InputError, match="data: none is given"):
        learning(inputs="fitted")
    with pytest.raises(spikelens.InputError, match="outside the range"):
        learning(trained=9)


def test_a_split_or_grouping_in_a_stored_request_changes_nothing():
    stored, plain = learning(split="median", by=["day"]), learning()
    assert stored.request == plain.request
    assert not {"split", "by"} & set(stored.request.parameters(defaults=True))


def test_an_idealised_model_borrows_no_unit_from_the_data():
    result = learning(data="demo-learning/naive-1", label="frequency_hz", inputs="idealised")
    assert result.findings == learning().findings
    assert not any("Hz" in finding.text for finding in result.findings.values())
