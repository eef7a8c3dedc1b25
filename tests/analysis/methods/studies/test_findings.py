"""What the analyses over sessions claim, on worlds in which the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conformance.worlds import World, stimulus_effect
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.data.study import Study
from spikelens.analysis.methods.studies.scores import stretch_scores
from spikelens.analysis.methods.studies.summaries import mean_scores

WINDOW = {"label": "stimulus", "start_ms": 100, "stop_ms": 300}
AREAS = [{"area": ["A"]}, {"area": ["C"]}]


def run(analysis, data, **fields):
    data = Study.of("study", data) if isinstance(data, list) else data
    return spikelens.run({"analysis": analysis, "data": data, **WINDOW, **fields}, cache=False)


def test_stretch_scores_are_jackknife_values_of_balanced_accuracy():
    rng = np.random.default_rng(0)
    true = rng.permutation(np.repeat([0, 1, 2], [20, 50, 30]))
    predicted = np.where(rng.random(100) < 0.5, true, rng.integers(0, 3, 100))
    stretch = pd.Series(true).groupby(true).cumcount().to_numpy() * 10 // np.bincount(true)[true]

    def skill(kept):
        return balanced_accuracy_score(true[kept], predicted[kept], adjusted=True)

    expected = [10 * skill(stretch >= 0) - 9 * skill(stretch != each) for each in range(10)]
    assert stretch_scores(true, predicted[None], 3)[0] == pytest.approx(expected)


@pytest.mark.parametrize("classifier", ["lda", "poisson"])
def test_batched_draws_score_as_repeats_of_decode_do(classifier):
    session = World(contexts=True, unequal=True, trials=150, effects=(stimulus_effect(0.4),)).make(0)
    for side in run("contexts", session, classifier=classifier, repeats=100).tables["sides"].itertuples():
        fields = {
            "where": {"context": [side.arm]},
            "train_per_class": side.train_per_class,
            "permutations": 0,
        }
        alone = run("decode", session, classifier=classifier, repeats=100, **fields)
        assert side.score == pytest.approx(alone.table["score"].item(), abs=0.015)


def test_passive_and_behaving_ferrets_score_alike_whatever_the_seed(recordings):
    fields = {"classes": ["reference", "target"], "start_ms": 0, "stop_ms": 300, "shrinkage": 0.1}
    results = [run("contexts", recordings / "ferret-engagement", seed=seed, **fields) for seed in range(2)]
    for result in results:
        assert result.table[["passive", "behaving"]].mean().tolist() == pytest.approx([0.85, 0.84], abs=0.015)
        assert result.finding.verdict == "no_evidence" and "stimulus" in result.finding.text
        assert (result.tables["tests"]["p_t"] > 0.05).all()
        assert (result.facts["subjects"], result.facts["sessions"]) == (3, 8)
    data = recordings / "ferret-engagement"
    single = [run("contexts", data, seed=seed, repeats=1, **fields) for seed in range(2)]

    def seed_effect(two_results):
        first, second = (result.table["behaving"] - result.table["passive"] for result in two_results)
        return np.linalg.norm(first - second)

    assert seed_effect(results) < seed_effect(single) / 2


def test_many_days_of_three_animals_are_three_replicates():
    def by_animal(trials, units, meta):
        favoured = "passive" if meta["subject"] == "m2" else "behaving"
        return stimulus_effect(0.4 if meta["subject"] == "m2" else 1, context=favoured)(trials, units, meta)

    study = World(sessions=12, subjects=3, contexts=True, units=6, effects=(by_animal,)).make(0)
    result = run("contexts", study, by="none")
    means = result.table.groupby("subject")[["passive", "behaving"]].mean()
    assert result.finding.verdict == "no_evidence" and "across 3 animals" in result.finding.text
    assert result.finding.p == pytest.approx(stats.ttest_rel(means["passive"], means["behaving"]).pvalue)
    two = run("contexts", study, by="none", sessions={"subject": ["m0", "m1"]}).finding
    assert two.text.startswith("Behaving beats passive at decoding stimulus, in these two animals")
    assert two.text.endswith("passive always came first")


def test_units_that_are_lost_during_the_day_leave_both_sides():
    codes = np.random.default_rng(0).permutation(np.arange(240) % 2)
    rates = 20.0 + 10 * (codes[:, None, None] == np.arange(8)[:, None] % 2) * np.array([0, 1, 0])
    rates[130:, :6] = 0
    labels = {"stimulus": codes, "context": np.repeat(["passive", "behaving"], 120)}
    session = session_from_rates(rates, [-200, 100, 300, 500], labels)
    result, kept = run("contexts", session), run("contexts", session, keep_lost_units=True)
    assert result.tables["sides"]["units"].tolist() == [2, 2] and "6 units lost" in " ".join(result.notes)
    assert abs(result.table["passive"] - result.table["behaving"]).item() < 0.1
    assert (kept.table["passive"] - kept.table["behaving"]).item() > 0.12
    assert result.finding.verdict == "untestable" and "cannot be told from order" in " ".join(result.notes)


def test_labels_with_different_numbers_of_classes_are_compared_above_chance():
    session = planted_session(trials=400, classes=4, effect_hz=4.5)
    session = replace(
        session, trials=session.trials.assign(coin=np.random.default_rng(1).integers(0, 2, 400))
    )
    for analysis in ("sweep", "compare"):
        result = run(analysis, session, vary="label", values=["coin", "stimulus"])
        assert result.findings["best"].verdict == "supported"
        assert "stimulus" in result.finding.text.lower().partition("coin")[0]
    assert abs(result.table["coin"] - result.table["stimulus"]).item() < 0.1
    noise = planted_session(trials=400, effect_hz=0, name="two")
    assert "best in planted" in run("survey", [noise, session]).findings["best"].text


@pytest.mark.parametrize("classifier", ["lda", "knn"])
def test_areas_are_compared_at_equal_numbers_of_units(classifier):
    session = World(unequal=True, trials=300, effects=(stimulus_effect(0.5),)).make(0)
    fields = {"vary": "units", "values": AREAS, "classifier": classifier}
    matched, unmatched = run("compare", session, **fields), run("sweep", session, match=False, **fields)
    assert matched.tables["sides"]["units"].tolist() == [2, 2] and matched.finding.verdict == "no_evidence"
    assert "between A and C" in matched.finding.text and matched.facts["units"] == 10
    assert unmatched.table["score"].diff().iloc[1] > 0.1
    assert (
        run("sweep", session, **fields).table["score"].tolist() == matched.tables["sides"]["score"].tolist()
    )


def test_groups_with_40_and_240_trials_do_not_differ_in_the_anova():
    sessions = [
        planted_session(trials, units=30, effect_hz=3, seed=seed + trials, name=f"{task}{seed}", task=task)
        for task, trials in (("few", 40), ("many", 240))
        for seed in range(6)
    ]
    for match in (True, False):
        result = run("sweep", sessions, vary="length_ms", values=[100, 200], match=match)
        assert (result.tables["anova"].set_index("effect")["p"]["group"] > 0.05) == match
        assert (
            "two-way ANOVA" in result.methods()
            and "12 sessions, 360 units and 1,680 trials" in result.methods()
        )
    assert run("survey", sessions).findings["best"].verdict == "no_evidence"


def test_a_label_in_too_few_blocks_has_no_best_setting():
    codes = np.repeat([0, 1], 60)
    rates = 10.0 + 20 * codes[:, None, None] * np.ones((8, 1)) * np.array([0, 1, 0])
    session = session_from_rates(rates, [-200, 100, 300, 500], {"stimulus": codes})
    assert run("sweep", session, vary="length_ms", values=[-200, 200]).finding.verdict == "untestable"


def test_methods_describe_the_settings_that_ran():
    session = planted_session()
    session = replace(session, trials=session.trials.assign(level=np.arange(120) % 3))
    text = run("sweep", session, vary="classifier", values=["prototype", "poisson"]).methods()
    assert "the nearest class mean and Poisson naive Bayes" in text and "discriminant" not in text
    text = run("sweep", session, vary="shrinkage", values=[1, 10]).methods()
    assert "shrinkage 1 and 10" in text and "0.1" not in text.partition("The analysis used")[0]
    assert "Nadeau C, Bengio Y" in text and "1 session, 8 units and 120 trials" in text
    text = run("breakdown", session, column="level").methods()
    assert "response" not in text and "ANOVA" not in text


@pytest.mark.parametrize(
    ("metric", "chance", "ends"),
    [("accuracy", 0.5, (0, 1)), ("peirce", 0, (-1, 1)), ("information", 0, (0, 3.25))],
)
def test_an_interval_stays_within_what_the_score_can_be(metric, chance, ends):
    points = pd.DataFrame({"session": ["a", "b"], "group": "all", "score": [0.55, 0.95], "chance": chance})
    means = mean_scores(points, ["group"], metric)
    assert (means["low"][0], means["high"][0]) == pytest.approx(ends, abs=0.05)
