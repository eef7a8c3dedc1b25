import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import spikelens
from spikelens.analysis.core.problem.prepare import prepare
from spikelens.analysis.data.memory import from_counts
from spikelens.analysis.data.study import Study
from spikelens.analysis.decoding.contributions import contributions
from spikelens.analysis.decoding.probing import LINEAR
from spikelens.analysis.runtime.run import Runner
from spikelens.dashboard.figures.population import importance as figures


def run(data, analysis="importance", **fields):
    return spikelens.run({"analysis": analysis, "data": data, "label": "kind", **fields}, cache=False)


def planted(effects, trials=200, classes=2, seed=0):
    """Counts [trial, unit], where class 1 adds each unit's effect to a mean of 20."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(trials) % classes)
    return codes, rng.poisson(20 + np.outer(codes == 1, effects))


def session_of(codes, counts, name="session", **columns):
    units = {"unit": np.arange(counts.shape[1]), **columns}
    return from_counts({"kind": codes}, counts[..., None], [0, 0.1], units=units, name=name)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("logistic", LogisticRegression(class_weight="balanced", tol=1e-8)),
        ("svm", SVC(gamma="auto", class_weight="balanced")),
    ],
)
def test_losses_and_patterns_match_scikit_learn(name, model):
    codes, counts = planted([6, -3, 0, 1])
    fold, outputs = np.arange(200) * 5 // 200, np.empty((5, 200))
    for held in (fold == each for each in range(5)):
        scaled = StandardScaler().fit(counts[~held]).transform(counts)
        model.fit(scaled[~held], codes[~held])
        outputs[:, held] = [
            model.decision_function(scaled[held] * (np.arange(4) != unit)) for unit in range(5)
        ]
    scores = np.array([balanced_accuracy_score(codes, output > 0) for output in outputs])
    result = run(session_of(codes, counts), classifier=name, folds=5)
    np.testing.assert_allclose(result.table.sort_values("unit")["loss"], scores[4] - scores[:4], atol=0.006)
    patterns = result.tables["patterns"].query("`class` == 1").sort_values("unit")["pattern"]
    np.testing.assert_allclose(patterns, np.corrcoef(outputs[4], counts.T)[0, 1:], atol=0.01)


@given(st.sampled_from(LINEAR), st.integers(2, 4), st.sampled_from([5, 60]), st.integers(0, 99))
def test_the_linear_shortcut_changes_nothing(name, classes, units, seed):
    session = session_of(*planted(np.linspace(-4, 4, units), 48, classes, seed))
    request = run(session, "decode", classifier=name, folds=3, permutations=0).request
    problem = prepare(request, Runner().context(request))
    fast, slow = (
        contributions(
            problem.features.values, problem.plans, problem.decoder, np.eye(units, dtype=bool), linear
        )
        for linear in (True, False)
    )
    np.testing.assert_allclose(fast.losses, slow.losses, atol=1e-3)
    np.testing.assert_allclose(fast.patterns, slow.patterns, atol=1e-3)


def test_a_unit_that_only_cancels_noise_is_needed_but_has_no_pattern():
    codes, counts = planted([0, 15, 0, 0], 400)
    counts[:, 1:3] += np.random.default_rng(1).integers(0, 80, (400, 1))
    counts[:, 0] = 0
    table = run(session_of(codes, counts)).table.set_index("unit")
    assert table.index[0] == 1 and table["prefers"][1] == 1 and 0 not in table.index
    assert table["loss"][2] > 0.1 > abs(table["loss"][3]) and table["pattern"][2] < 0.15


def test_groups_are_compared_at_equal_counts():
    areas = ["large"] * 60 + ["small"] * 10 + ["idle"] * 20 + ["tiny"] * 2 + [None]
    session = session_of(*planted([2.5] * 70 + [0] * 23, 1600), area=areas)
    result = run(session)
    groups = result.tables["groups"].set_index("group")
    assert groups["units"].to_dict() == {"idle": 20, "large": 60, "small": 10}
    assert groups["score"]["large"] == pytest.approx(groups["score"]["small"], abs=0.04)
    assert groups["score"]["small"] == run(session, "decode", units={"area": ["small"]}).table["score"][0]
    assert groups["p"]["idle"] > 0.05 >= groups["p"][["large", "small"]].max()
    assert groups["loss"].idxmax() == "large" and any("tiny" in note for note in result.notes)
    with pytest.raises(spikelens.InputError, match="largest group has 60"):
        run(session, unit_count=61)


def test_a_measurement_is_cut_into_quartiles():
    session = session_of(*planted([0] * 12 + [4] * 4), depth=np.arange(16) * 10.5)
    groups = run(session, unit_column="depth").tables["groups"]
    assert groups["group"].tolist() == ["0 to 31.5", "42 to 73.5", "84 to 115.5", "126 to 157.5"]
    assert groups["score"].idxmax() == 3 and groups["p"][3] <= 0.05


def test_noise_is_rarely_significant_and_is_called_noise():
    sessions = (session_of(*planted([0] * 12, 60, seed=seed), area=list("aabbbc") * 2) for seed in range(40))
    results = [run(session, permutations=39, subsets=3) for session in sessions]
    assert sum(result.tables["groups"]["p"].min() <= 0.05 for result in results) <= 3
    assert sum(figures.patterns(result).title.startswith("No evidence") for result in results) >= 37


def test_no_test_trial_trains():
    """With more units than trials, any fit reads its own training trials without fault."""
    result = run(session_of(*planted([0] * 300, 100), area=["a", "b"] * 150), permutations=0, shrinkage=0.1)
    assert max(result.facts["score"], *result.tables["groups"]["score"]) < 0.62
    assert abs(result.table["loss"].mean()) < 0.02


def test_a_pseudo_population_names_each_unit_s_session():
    effects = {"first": [0, 0, 0, 0], "second": [0, 0, 9, 0]}
    sessions = [
        session_of(*planted(own, 80, seed=len(name)), name, area=list("aabb"))
        for name, own in effects.items()
    ]
    result = run(Study.of("study", sessions), permutations=19, folds=4, pseudo_trials=0)
    assert result.table.loc[0, ["unit", "group", "session"]].tolist() == [2, "b", "second"]
    assert (result.tables["groups"]["p"] <= 0.05).tolist() == [False, True]


def test_visual_cortex_leads_among_1172_units(recordings):
    data = recordings / "neuropixels-contrast" / "hench-2017-06-17"
    result = run(data, label="contrast_right", split=0, start_ms=50, stop_ms=250)
    groups = result.tables["groups"].set_index("group")
    assert result.facts["units"] == 1172 and result.facts["p"] <= 0.05
    assert (
        "VISp" in groups["score"].nlargest(2).index and groups["score"]["VISp"] > groups["score"]["CA1"] + 0.1
    )
