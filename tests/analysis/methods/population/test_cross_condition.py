import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestCentroid

import spikelens
from spikelens.analysis.data.memory import from_counts
from spikelens.analysis.data.study import Study

UNITS = 24


def geometry(angle, trials=480, values=2, seed=0, effect=2.0):
    """The coding direction of `stimulus` turns by `angle` degrees from one value of `place` to the next."""
    rng = np.random.default_rng(seed)
    stimulus, place = np.divmod(rng.permutation(trials) % (2 * values), values)
    first, second = np.resize([1, -1], UNITS), np.resize([1, 1, -1, -1], UNITS)
    turn = np.radians(angle) * place[:, None]
    rates = 20 + effect * (stimulus[:, None] - 0.5) * (np.cos(turn) * first + np.sin(turn) * second)
    return {"stimulus": stimulus, "place": place}, rng.poisson(rates)


def run(data, **fields):
    request = {"analysis": "generalisation", "label": "stimulus", "across": "place", "permutations": 39}
    windows = {"start_ms": 0, "stop_ms": 100, "window_ms": 100, "step_ms": 100}
    return spikelens.run({**request, "data": data, **windows, **fields}, cache=False)


def session_of(labels, counts, **fields):
    return from_counts(labels, counts[..., None], [0, 0.1], **fields)


@pytest.mark.parametrize(
    ("angle", "verdict"), [(0, "supported"), (60, "supported"), (90, "no_evidence"), (180, "no_evidence")]
)
def test_it_agrees_with_decodanda(angle, verdict):
    from decodanda import Decodanda

    labels, counts = geometry(angle)
    np.random.seed(0)
    data = {"raster": counts.astype(float), "trial": np.arange(len(counts)), **labels}
    peer = Decodanda(data, {"stimulus": [0, 1], "place": [0, 1]}, NearestCentroid(), zscore=True)
    result = run(session_of(labels, counts), classifier="prototype")
    assert result.table["score"][0] == pytest.approx(np.mean(peer.CCGP_dichotomy("stimulus", 10)), abs=0.03)
    assert result.table["within"][0] > 0.8 and result.finding.verdict == verdict


def test_each_pair_of_values_is_the_transfer_between_them():
    session = session_of(*geometry(90, values=3))
    pairs = run(session, permutations=0).tables["conditions"].set_index(["train", "test"])["score"]
    assert pairs[0, 0] > 0.75 and abs(pairs[0, 1] - 0.5) < 0.12 and pairs[0, 2] < 0.25
    alone = run(session, across=None, train_where={"place": [2]}, test_where={"place": [1]}, permutations=0)
    assert pairs[2, 1] == pytest.approx(alone.table["score"][0])


def test_a_pseudo_population_generalises():
    study = Study.of("study", [session_of(*geometry(0, 120, seed=n), name=f"s{n}") for n in range(2)])
    result = run(study, permutations=19)
    assert result.facts["units"] == 2 * UNITS and result.finding.verdict == "supported"


def test_what_cannot_be_crossed_is_named():
    labels, counts = geometry(0, 120)
    rare = np.where(np.arange(120) < 4, 2, labels["place"])
    session = session_of({**labels, "rare": rare, "same": labels["stimulus"], "id": np.arange(120)}, counts)
    assert any("Left out rare 2" in note for note in run(session, across="rare", permutations=0).notes)
    for fields, sentence in [
        ({"across": "same"}, "fewer than two values of 'same' have 5 trials of every class"),
        ({"across": "id"}, "120 values"),
        ({"classes": [0]}, "one class"),
        ({"train_where": {"place": [0]}}, "it chooses the trials"),
    ]:
        with pytest.raises(spikelens.InputError, match=sentence):
            run(session, **fields)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"across": None, "train_where": {"place": [0]}, "test_where": {"place": [1]}},
        {"across": None, "train_where": {"place": [0]}, "test_where": {"place": [1]}, "classifier": "ridge"},
    ],
    ids=["across", "map", "regression"],
)
def test_a_transfer_is_tested_on_its_discounted_score(monkeypatch, fields):
    session = session_of(*geometry(0, 160, effect=3))
    result = run(session, **fields)
    assert result.finding.verdict == "supported" and "half samples" in result.methods()
    monkeypatch.setattr("spikelens.analysis.core.problem.problem.discounted", lambda scores, *_: scores - 9)
    assert run(session, **fields).finding.verdict == "no_evidence"


def test_a_rare_value_does_not_hide_a_code_that_the_others_share():
    labels, counts = geometry(0, 320, effect=1.5)
    rare = pd.Series(labels["stimulus"]).groupby(labels["stimulus"]).cumcount() % 32 == 0
    result = run(session_of({**labels, "place": np.where(rare, 2, labels["place"])}, counts))
    assert any("Within place 2 no window is significant" in note for note in result.notes)
    assert result.finding.verdict == "supported" and "within at least two" in result.methods()


def test_a_code_in_one_value_alone_does_not_generalise():
    for seed in range(12):
        labels, counts = geometry(0, 120, seed=seed, effect=8)
        noise = np.random.default_rng([seed, 1]).poisson(20, counts.shape)
        result = run(session_of(labels, np.where(labels["place"][:, None], noise, counts)))
        assert result.finding.verdict == "no_evidence"


def test_reward_generalises_across_a_real_session_s_unequal_trial_types(recordings):
    data = recordings / "prefrontal-two-step" / "charlie-07"
    fields = {"label": "reward_code", "across": "trial_type", "align": "reinforcer_time"}
    result = run(data, **fields, start_ms=-200, stop_ms=600)
    assert (result.table["p"] <= 0.05).tolist() == [False] * 3 + [True] * 5
    assert any("ms before the event" in note for note in result.notes)
