"""The maps against slow references, and their rules at the edges."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import confusion_matrix, mutual_info_score, roc_auc_score
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.data.activity import BinnedCounts, SpikeTrains
from spikelens.analysis.data.clock import Intervals, ms_to_ticks, seconds_to_ticks
from spikelens.analysis.data.session import Session
from spikelens.analysis.decoding.metrics import METRICS
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.methods.scalespace.bayes import Bayes
from spikelens.analysis.methods.scalespace.likelihood import Counts
from spikelens.analysis.methods.scalespace.model_free import Information, RocArea
from spikelens.analysis.methods.scalespace.vectorised import log

GRID = {"start_ms": 0, "stop_ms": 400, "step_ms": 100, "windows_ms": [100, 200]}


def run(data, analysis="scalespace", **fields):
    return spikelens.run(
        {"analysis": analysis, "data": data, **GRID, "permutations": 0, **fields}, cache=False
    )


def slow_score(counts, labels, folds, distribution="poisson", metric="balanced_accuracy"):
    """One window, from counts[trial, unit]."""
    classes, predicted = np.arange(labels.max() + 1), np.empty_like(labels)
    for fold in np.unique(folds):
        train, test = counts[folds != fold], counts[folds == fold]
        log_likelihoods = np.full((len(classes), len(test)), -np.inf)
        for class_index in np.unique(labels[folds != fold]):
            own = train[labels[folds != fold] == class_index]
            if distribution == "poisson":
                each = stats.poisson.logpmf(test, (own.sum(axis=0) + 0.5) / len(own))
            else:
                each = stats.norm.logpdf(test, own.mean(axis=0), np.sqrt(np.maximum(own.var(axis=0), 1 / 12)))
            log_likelihoods[class_index] = each[:, train.any(axis=0)].sum(axis=1)
        predicted[folds == fold] = np.argmax(log_likelihoods >= log_likelihoods.max(axis=0) - 1e-10, axis=0)
    return METRICS[metric].of_confusion(confusion_matrix(labels, predicted, labels=classes))


def binned_session(counts, labels):
    """From counts[trial, unit, bin] in bins of 100 ms."""
    trials, units, bins = counts.shape
    activity = BinnedCounts(counts, ms_to_ticks(100 * np.arange(bins + 1)), np.zeros(trials, np.int64))
    table = pd.DataFrame({"onset": 0.0, "stimulus": labels})
    return Session("binned", table, pd.DataFrame({"unit": np.arange(units)}), activity)


@given(
    seed=st.integers(0, 10_000),
    classes=st.integers(2, 5),
    rate=st.sampled_from([0.02, 0.5, 4, 3000]),
    distribution=st.sampled_from(["poisson", "normal"]),
    metric=st.sampled_from(["balanced_accuracy", "accuracy", "peirce"]),
)
def test_bayes_matches_a_slow_reference(seed, classes, rate, distribution, metric):
    rng = np.random.default_rng(seed)
    labels, folds = np.r_[np.arange(classes), rng.integers(classes, size=40)], np.arange(40 + classes) % 3
    counts = rng.poisson(rate * (1 + 0.3 * labels[:, None, None]), (len(labels), 2, 2))
    bayes, as_bytes = Bayes(folds, classes, metric, distribution), labels.astype(np.uint8)
    cumulative = np.pad(counts.cumsum(axis=2), [(0, 0), (0, 0), (1, 0)]).astype(np.int32)

    both = Counts(cumulative, np.arange(2), np.arange(1, 3))
    alone, together = bayes.maps(both, as_bytes, bayes.fits(both, as_bytes))
    steps = bayes.steps(both, as_bytes, bayes.fits(both, as_bytes), np.arange(2))

    expected = [
        [
            slow_score(counts[:, :units, window].astype(float), labels, folds, distribution, metric)
            for window in (0, 1)
        ]
        for units in (1, 2)
    ]
    np.testing.assert_allclose(alone[0], expected[0], atol=1e-9)
    np.testing.assert_allclose(together, expected[1], atol=1e-9)
    np.testing.assert_allclose(steps, expected, atol=1e-9)


@given(
    seed=st.integers(0, 10_000),
    classes=st.integers(2, 5),
    trials=st.sampled_from([12, 192, 400]),
    rate=st.sampled_from([0.02, 0.5, 4, 3000]),
    distribution=st.sampled_from(["poisson", "normal", "auto"]),
    metric=st.sampled_from(["balanced_accuracy", "accuracy", "peirce"]),
)
def test_many_permutations_at_once_score_as_each_does_alone(
    seed, classes, trials, rate, distribution, metric
):
    rng = np.random.default_rng(seed)
    permutations = rng.integers(classes, size=(19, trials)).astype(np.uint8)
    bayes = Bayes(rng.permutation(trials) % 3, classes, metric, distribution)
    cumulative = rng.poisson(rate, (trials, 70, 4)).cumsum(axis=2).astype(np.int32)
    counts = Counts(cumulative, np.array([0, 1, 0]), np.array([1, 2, 3]))
    alone, together = zip(
        *(bayes.maps(counts, row, bayes.fits(counts, row)) for row in permutations[-3:]), strict=True
    )
    np.testing.assert_allclose(
        bayes.permuted_scorer(permutations)(counts.of(69))[-3:], np.array(alone)[:, 69], atol=1e-9
    )
    np.testing.assert_allclose(bayes.permuted_joint_maps(counts, permutations)[-3:], together, atol=1e-9)
    steps = bayes.steps(counts, permutations[-1], bayes.fits(counts, permutations[-1]), np.arange(70))
    np.testing.assert_allclose(together[-1], steps[-1], atol=1e-9)


def test_the_vectorised_logarithm_is_right_to_the_last_digits():
    values = np.r_[np.geomspace(1e-9, 1e12, 2000), np.linspace(0.7, 1.42, 2000)]
    np.testing.assert_allclose([log(value) for value in values], np.log(values), rtol=1e-15)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_that_training_lacks_is_never_chosen(classes):
    labels, folds = np.r_[0, 0, 1 + np.arange(18) % (classes - 1)], np.arange(20) // 5
    counts = np.random.default_rng(0).poisson(3, (20, 1)).astype(np.float32)
    score = Bayes(folds, classes, "accuracy", "poisson").permuted_scorer(labels.astype(np.uint8)[None])(
        counts
    )
    assert score[0, 0] == pytest.approx(slow_score(counts.astype(float), labels, folds, metric="accuracy"))


def test_windows_end_on_steps_and_lie_inside_the_range():
    result = run(planted_session(units=2), start_ms=-30, stop_ms=100, step_ms=40, windows_ms=[90, 25, 500])
    first = result.table[result.table["unit"] == 0]
    assert list(zip(first["start_ms"], first["stop_ms"], strict=True)) == [
        (-15, 10),
        (25, 50),
        (65, 90),
        (0, 90),
    ]
    assert result.table["unit"].unique().tolist() == [0, 1]
    assert any("500 ms" in note for note in result.notes)


def test_population_map_multiplies_the_likelihoods():
    session = planted_session(classes=3, effect_hz=8)
    selection = select(session, label="stimulus")
    for window in run(session).tables["population"].itertuples():
        counts = selection.counts(Windows.single(window.start_ms, window.stop_ms))[..., 0].astype(float)
        assert window.score == pytest.approx(slow_score(counts, selection.codes, np.arange(120) // 12))


def test_reference_values_of_single_premotor_units(recordings):
    fields = {"label": "choice", "start_ms": 200, "stop_ms": 400, "step_ms": 200, "windows_ms": [200]}
    scores = run(recordings / "premotor-decision", **fields).table.set_index("unit")["score"]
    assert scores[["neuron_2", "neuron_6"]].tolist() == pytest.approx([0.7340, 0.5971], abs=5e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_roc_area_is_that_of_the_counts_whichever_class_fires_more(classes):
    rng = np.random.default_rng(1)
    labels = rng.choice(classes, 300, p=np.arange(1, classes + 1) / np.arange(classes + 1).sum())
    counts = rng.poisson(np.array([[2, 12], [9, 6], [3, 2]])[labels]).astype(np.float32)
    areas = RocArea(np.arange(300) // 30, classes).scores(counts, labels.astype(np.uint8)[None])[0]
    against_rest = np.array(
        [
            [roc_auc_score(labels == class_index, window) for window in counts.T]
            for class_index in range(classes)
        ]
    )
    np.testing.assert_allclose(areas, np.maximum(against_rest, 1 - against_rest).mean(axis=0))


def test_information_is_the_plug_in_value_less_its_mean_over_shuffles():
    rng = np.random.default_rng(2)
    labels = rng.integers(3, size=50)
    counts = rng.poisson(1 + labels[:, None]).astype(np.float32)
    permutations = np.array([labels, *(rng.permutation(labels) for _ in range(3000))], np.uint8)
    bits = Information(3).scores(counts, permutations)[:, 0]
    plug_in = np.array(
        [mutual_info_score(row, counts[:, 0].astype(int)) for row in permutations[:20]]
    ) / np.log(2)
    assert np.ptp(plug_in - bits[:20]) < 1e-9
    assert (plug_in - bits[:20])[0] > 0.1
    assert abs(bits[1:].mean()) < 0.005


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "information"])
def test_noise_maps_lie_about_chance_and_a_planted_effect_peaks_in_its_window(metric):
    noise = run(planted_session(units=40, effect_hz=0), metric=metric)
    assert noise.table["score"].mean() == pytest.approx(noise.facts["chance"], abs=0.015)
    units = run(planted_session(), metric=metric).tables["latencies"]
    assert (units["peak_stop_ms"] <= 300).all() and (
        units["peak_stop_ms"] - units["peak_window_ms"] >= 100
    ).all()


def test_auto_fits_each_unit_with_the_likelier_distribution():
    rng = np.random.default_rng(3)
    labels = rng.permutation(np.arange(200) % 2)
    shape, shift = (200, 4), labels[:, None]
    poisson, regular = rng.poisson(1 + shift, shape), rng.binomial(12 + 2 * shift, 0.9, shape)
    spread = rng.normal(60, 4 + 14 * shift, shape).round().clip(min=0)
    session = binned_session(np.stack([poisson, regular, spread], axis=1).astype(np.int32), labels)
    auto, *fixed = (run(session, distribution=name) for name in ("auto", "poisson", "normal"))

    assert auto.tables["latencies"]["fit"].tolist() == ["poisson", "normal", "normal"]
    expected = np.where(auto.table["unit"] == 0, *(result.table["score"] for result in fixed))
    np.testing.assert_array_equal(auto.table["score"], expected)
    # Classes that differ in spread alone are invisible to a Poisson fit.
    assert auto.tables["latencies"]["peak"][2] > 0.75 > fixed[0].tables["latencies"]["peak"][2]


def test_auto_does_not_look_at_the_test_fold():
    counts = np.random.default_rng(0).poisson(0.5, (40, 1)).astype(np.float32)
    counts[:4, 0] = 500
    labels, folds = (np.arange(40) // 2 % 2).astype(np.uint8), np.arange(40) // 4
    choice = Bayes(folds, 2, "accuracy", "auto").uses_normal(counts, labels[None])[0]
    assert not choice[0] and choice[1:].all()


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"distribution": "normal"},
        {"distribution": "auto"},
        {"metric": "roc_auc"},
        {"metric": "information"},
    ],
)
def test_silent_and_constant_units_have_defined_results(fields):
    labels = np.random.default_rng(0).permutation(np.arange(60) % 2)
    counts = np.zeros((60, 2, 4), np.int32)
    counts[:, 1] = 3
    result = run(binned_session(counts, labels), permutations=39, **fields)
    assert result.table[["score", "p"]].notna().all(axis=None)
    np.testing.assert_allclose(result.table.query("unit == 0")["score"], result.facts["chance"], atol=1e-9)
    assert result.tables["latencies"]["signature"].tolist() == ["none", "none"]


def test_a_silent_unit_changes_no_population_score():
    session = planted_session(trials=101, units=3, effect_hz=4)
    offsets = np.r_[0, session.activity.offsets]
    more = replace(
        session,
        units=pd.DataFrame({"unit": [9, 0, 1, 2]}),
        activity=SpikeTrains(session.activity.ticks, offsets),
    )
    pd.testing.assert_frame_equal(run(more).tables["population"], run(session).tables["population"])


def test_a_partly_recorded_unit_is_mapped_and_tested_on_its_own_trials():
    session = planted_session(units=4, effect_hz=12)
    onsets = session.trials["onset"].to_numpy()

    def until(trial):
        return Intervals(seconds_to_ticks([0]), seconds_to_ticks([onsets[trial] - 0.5]))

    result = run(replace(session, observed_by_unit={0: until(1), 2: until(80)}), permutations=39)
    shortened = replace(session, trials=session.trials[:80])
    parts = [
        run(data, units=[unit], permutations=39)
        for unit, data in ((1, session), (2, shortened), (3, session))
    ]
    alone = pd.concat([part.table for part in parts], ignore_index=True)
    pd.testing.assert_frame_equal(*(table.drop(columns="p_over_units") for table in (result.table, alone)))
    assert (result.table["p_over_units"] >= alone["p"]).all() and result.finding.verdict == "supported"
    assert any("too few trials of a class: 0" in note for note in result.notes)


def test_joint_maps_show_what_each_unit_gains_or_costs():
    labels = np.random.default_rng(0).permutation(np.arange(200) % 2)
    rates = np.full((200, 3, 1), 20.0)
    rates[:, :2, 0] += 12 * labels[:, None]
    rates[:, 2, 0] = np.random.default_rng(1).exponential(3000, 200)  # irrelevant, and far from Poisson
    session = session_from_rates(rates, [0, 400], {"stimulus": labels})
    result = run(session, "joint", units=[1, 0, 2], permutations=19)

    gains = result.table
    assert gains["unit"].tolist() == [1, 0, 2]
    assert gains["mean_gain"][1] > 0.02 and gains["mean_gain"][2] < -0.05
    assert gains["peak"][0] == gains["peak_alone"][0]
    np.testing.assert_array_equal(
        result.arrays["steps"][1], run(session, units=[0, 1]).tables["population"]["score"]
    )
    assert run(session, "joint", units=[0, 1], permutations=19).tables["map"]["p"].min() == 0.05
    assert run(session, "joint", units=[2, 0], order="best_first").table["unit"].tolist() == [0, 2]


def test_an_opened_window_has_the_fits_and_their_boundary():
    session = planted_session()
    selection = select(session, label="stimulus", units=[1])
    counts = selection.counts(Windows.single(100, 300))[:, 0, 0].astype(float)
    low, high = ((counts[selection.codes == class_index].sum() + 0.5) / 60 for class_index in (0, 1))
    request = {"analysis": "countfit", "data": session, "unit": 1, "end_ms": 300, "length_ms": 200}
    result = spikelens.run(request, cache=False)

    assert result.facts["boundaries"] == [np.floor((high - low) / np.log(high / low)) + 0.5]
    second, own = result.table[result.table["class"] == "s1"], counts[selection.codes == 1]
    np.testing.assert_allclose(second["fitted"], stats.poisson.pmf(second["count"], high))
    assert second["count"].repeat(second["trials"]).tolist() == sorted(own)
    normal = spikelens.run({**request, "distribution": "normal"}, cache=False).table.loc[second.index]
    np.testing.assert_allclose(normal["fitted"], stats.norm.pdf(second["count"], own.mean(), own.std()))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"windows_ms": [900]}, "no window of 900 ms"),
        ({"windows_ms": [0]}, "windows_ms"),
        ({"step_ms": 0.001}, "past the limit"),
        ({"classes": ["s0"]}, "one class"),
        ({"criterion": 2}, "criterion"),
        ({"analysis": "signatures"}, "no label besides 'stimulus'"),
        ({"analysis": "signatures", "second_label": "Stimulus"}, "the first label too"),
    ],
)
def test_impossible_choices_name_their_cause(fields, cause):
    with pytest.raises(spikelens.InputError, match=cause):
        run(planted_session(), **fields)
