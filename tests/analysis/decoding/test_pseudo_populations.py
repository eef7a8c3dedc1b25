from dataclasses import replace

import numpy as np
import pytest
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.core.problem.prepare import prepare
from spikelens.analysis.data.study import Study
from spikelens.analysis.decoding import validation
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import Runner

WINDOW = {"analysis": "decode", "label": "stimulus", "start_ms": 100, "stop_ms": 300, "permutations": 0}


def study(effect_hz=4.0, sessions=6):
    return Study.of(
        "study",
        [replace(planted_session(80 + 7 * n, 2, 2, effect_hz, n), name=f"day-{n}") for n in range(sessions)],
    )


def decode(data, **fields):
    return spikelens.run({**WINDOW, "data": data, **fields}, cache=False)


def test_pooling_beats_every_session_and_says_what_it_is():
    data = study(6)
    pooled = decode(data, permutations=19)
    assert pooled.table["score"][0] > max(decode(source).table["score"][0] for source in data.sources)
    assert pooled.table["p"][0] == 0.05 and pooled.facts["units"] == 12
    assert "pseudo-population of 6 sessions" in pooled.notes[0]


def test_noise_stays_at_chance():
    table = decode(
        study(0), analysis="timecourse", window_ms=20, step_ms=20, permutations=39, repeats=2
    ).table
    assert table["score"].mean() == pytest.approx(0.5, abs=0.05) and table["p"].min() > 0.05


@pytest.mark.parametrize("fields", [{}, {"shuffle_noise": True, "repeats": 2}, {"group_by": "pair"}], ids=str)
def test_no_real_trial_both_trains_and_is_tested(fields):
    sessions = [source.load() for source in study().sources]
    sessions = [replace(each, trials=each.trials.assign(pair=each.trials.index // 2)) for each in sessions]
    for plan in problem_of(Study.of("study", sessions), **fields).plans:
        for feature, donors in enumerate(plan.donors.T):
            real = sessions[feature // 2].trials["stimulus"].to_numpy()[donors]
            assert (real == np.array(["s0", "s1"])[plan.labels[0]]).all()
            assert len(set(donors)) == len(donors)
            held_together = donors // 2 if "group_by" in fields else donors
            for split in plan.splits:
                assert not set(held_together[split.train]) & set(held_together[split.test])


def test_training_on_one_condition_and_testing_on_another():
    def session(seed):
        codes, side = np.random.default_rng(seed).integers(2, size=(2, 120))
        rates = 10 + 30.0 * ((codes ^ side)[:, None, None] == np.arange(2)[:, None])
        return session_from_rates(rates, [100, 300], {"stimulus": codes, "side": side}, seed, f"day-{seed}")

    data = Study.of("study", [session(seed) for seed in range(4)])
    same, other = (decode(data, train_where={"side": [0]}, test_where={"side": [n]}) for n in (0, 1))
    assert same.table["score"][0] > 0.95 and other.table["score"][0] < 0.05


def test_sessions_that_do_not_suit_are_left_out_with_a_note():
    sessions = [source.load() for source in study().sources]
    sessions[1] = replace(sessions[1], trials=sessions[1].trials.rename(columns={"stimulus": "other"}))
    sessions[2] = replace(sessions[2], trials=sessions[2].trials.assign(stimulus="s0"))
    result = decode(Study.of("study", sessions), scale="baseline")
    assert result.facts["sessions"] == 4
    assert all(any(name in note for note in result.notes) for name in ("day-1", "day-2"))


def test_units_may_be_named_by_their_session():
    data = study(sessions=3)
    first, second = data.sources[0].load().unit_ids
    facts = decode(data, units=[f"day-0/{first}", f"day-0/{second}", f"day-2/{first}"]).facts
    assert (facts["sessions"], facts["units"]) == (2, 3)
    with pytest.raises(spikelens.InputError, match="No session has the chosen units"):
        decode(data, units=["day-9/0"])


def problem_of(data, **fields):
    request = parse_request({**WINDOW, "data": data, **fields})
    context = Runner().context(request)
    return prepare(request.resolve(context), context)


def drifting(seed, blocks, effect=0.0, units=6):
    """120 trials in alternating blocks, with log rates that walk at random."""
    rng = np.random.default_rng(seed)
    codes = np.arange(120) * blocks // 120 % 2
    log_rates = rng.normal(0, 0.1, (120, units)).cumsum(axis=0) + effect * codes[:, None]
    return session_from_rates(
        30 * np.exp(log_rates)[..., None], [100, 300], {"stimulus": codes}, seed, f"day-{seed}"
    )


def test_four_blocks_of_drift_score_near_chance():
    results = [
        decode(Study.of("study", [drifting(4 * run + day, 4) for day in range(4)]), permutations=19)
        for run in range(8)
    ]
    assert np.mean([result.table["score"][0] for result in results]) < 0.58
    assert "four blocks cannot be told from drift" in results[0].finding.text


@pytest.mark.parametrize("group_by", [None, "triple"])
def test_blocks_are_held_out_whole_under_any_labels(group_by):
    sessions = [drifting(0, 8), drifting(1, 10), drifting(2, 120)]
    sessions = [replace(each, trials=each.trials.assign(triple=each.trials.index // 3)) for each in sessions]
    problem = problem_of(Study.of("study", sessions), permutations=3, group_by=group_by)
    assert problem.facts["folds"] == "4 stratified folds of whole blocks"
    for sources in [np.arange(360), *next(problem.nulls.batches(3))]:
        [plan] = problem.design.plans(sources[None])
        block = sources[plan.donors[:, 0]] // 15
        assert all(not set(block[split.train]) & set(block[split.test]) for split in plan.splits)


@pytest.mark.parametrize("blocks", [2, 6])
def test_an_untestable_session_is_named_and_left_out(blocks):
    sessions = [drifting(0, blocks, 0.5), drifting(1, 120, 0.5), drifting(2, 120, 0.5)]
    tested, untested = (decode(Study.of("study", sessions), permutations=count) for count in (19, 0))
    assert tested.finding.verdict == "supported" and tested.facts["sessions"] == 2
    assert any(note.startswith("Left out day-0") for note in tested.notes)
    assert tested.table["score"][0] == untested.table["score"][0]


@pytest.mark.parametrize("fields", [{}, {"balance": "subsample"}, {"folds": 5, "repeats": 1}], ids=str)
def test_units_recorded_alone_get_a_diagonal_covariance(fields):
    data = Study.of("study", [drifting(seed, 120, 0.2, units=1) for seed in range(5)])
    problem = problem_of(data, **fields)
    values, plan, decoder = problem.features.values, problem.plans[0], problem.decoder
    for fit, fused in zip(
        decoder.trainings(values, plan), decoder.of_pseudo_trials(values, plan), strict=True
    ):
        train, labels = fit.features[0].astype(float), fit.labels[0]
        means = np.array([train[labels == code].mean(axis=0) for code in (0, 1)])
        variances = (train - means[labels]).var(axis=0) + 0.1 * train.var(axis=0).mean()
        expected = -0.5 * ((fit.held_out[0] - means[:, None]) ** 2 / variances).sum(axis=2)
        for found in (fused, decoder.classifier(fit, fit.held_out)):
            np.testing.assert_allclose(np.diff(found[0, 0], axis=0), np.diff(expected, axis=0), atol=1e-3)
    assert "diagonal" in decode(data).methods() and "diagonal" not in decode(data, shrinkage=0.1).methods()


def test_a_hopeless_test_stops_early_and_a_significant_one_does_not(monkeypatch):
    noise, signal = (decode(study(effect_hz, 3), permutations=79) for effect_hz in (0, 10))
    assert noise.finding.verdict == "no_evidence" and "Besag" in noise.methods()
    assert any("stopped after" in note for note in noise.notes) and "79" not in noise.facts["nulls"]
    assert noise.table["score"][0] <= noise.facts["threshold"]
    monkeypatch.setattr(validation, "stopping_point", lambda *_: None)
    whole = decode(study(10, 3), permutations=79)
    assert signal.table.equals(whole.table) and signal.facts == whole.facts and signal.table["p"][0] == 1 / 80
