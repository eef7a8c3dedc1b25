from dataclasses import replace

import numpy as np
import pytest
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.core.problem.prepare import prepare
from spikelens.analysis.data.study import Study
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
    request = parse_request({**WINDOW, "data": Study.of("study", sessions), **fields})
    context = Runner().context(request)
    for plan in prepare(request.resolve(context), context).plans:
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
