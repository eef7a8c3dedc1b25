from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import ParameterGrid
from synthetic import session_from_rates

import spikelens
from spikelens.analysis.core.trials import select_trials
from spikelens.analysis.data.clock import Intervals, seconds_to_ticks
from spikelens.analysis.data.references import open_data
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.methods.studies.reaction import nested_selection, widest_reach_ms
from spikelens.analysis.methods.studies.setting_grids import describe_setting, grids_of
from spikelens.dashboard.pages.decoding import REACTION

TWO_POINTS = {"start_ms": 0, "stop_ms": 700, "step_ms": 600, "folds": 4}


def timed_session(trials=160, seed=0):
    """After 400 ms, units fire faster the slower the reaction, and two of them fall silent on errors."""
    rng = np.random.default_rng(seed)
    reaction_ms, correct = rng.integers(300, 400, trials), np.arange(trials) % 4 > 0
    rates = np.full((trials, 8, 2), 30.0)
    rates[:, :, 1] += 0.8 * (reaction_ms[:, None] - 300)
    rates[~correct, :2, 1] = 0
    return session_from_rates(
        rates, [-600, 400, 1200], {"reaction_ms": reaction_ms, "correct": correct}, seed
    )


def run(data, **fields):
    return spikelens.run({"analysis": "reaction", "data": data, **fields}, cache=False)


def test_the_papers_grid_is_complete():
    settings = list(ParameterGrid(grids_of("paper", regress=False)))
    described = [describe_setting(setting) for setting in settings]
    assert len({str(each) for each in described}) == len(settings) == 7 * (2 + 5 + 3 * 5)
    assert {each.get("σ of RBF SVM") for each in described} == {None, "0.1", "1", "10"}


def test_reaction_time_is_found_where_it_was_planted_and_smoothing_helps():
    result = run(timed_session(), **TWO_POINTS)
    table, effects = result.table, result.tables["effects"].set_index("value")
    assert result.facts["trials"] == 120
    assert table["stop_ms"].tolist() == [25 + 128, 625 + 128]
    assert table["score"][0] < 0.62 and table["score"][1] > 0.8
    assert effects["gain"]["Gaussian 100 ms"] > 0 > effects["gain"]["None"]
    each = result.tables["sweep"]["score"].to_numpy().reshape(12, 2)
    assert (
        pytest.approx(np.array([each.min(axis=0), each.mean(axis=0), each.max(axis=0)]))
        == table[["worst", "mean", "best"]].to_numpy().T
    )


@pytest.mark.parametrize(
    ("fields", "trials", "least"),
    [
        ({"split": "quartiles", "history": 1, "trial_number": True}, 60, 0.9),
        ({"regress": True}, 120, 0.5),
        ({"label": "correct"}, 160, 0.9),
    ],
)
def test_other_targets(fields, trials, least):
    result = run(timed_session(), start_ms=600, stop_ms=625, folds=4, **fields)
    assert result.facts["trials"] == pytest.approx(trials, abs=3)
    assert result.table["score"][0] > least


def test_on_noise_the_best_curve_is_optimistic_and_the_nested_one_is_not():
    reaction_ms = np.random.default_rng(0).integers(300, 400, 80)
    session = session_from_rates(np.full((80, 6, 1), 40.0), [-200, 9500], {"reaction_ms": reaction_ms})
    table = run(session, start_ms=0, stop_ms=9000, step_ms=300, folds=4).table
    assert table["best"].mean() > 0.55
    assert table["score"].mean() == pytest.approx(0.5, abs=0.025)


def test_nested_selection_matches_a_loop():
    common = {"analysis": "timecourse", "data": timed_session(), "label": "reaction_ms", "classifier": "knn"}
    results = [spikelens.run({**common, "k": k, "inner_scores": True, "step_ms": 300}) for k in (1, 3, 10)]
    scores, _ = nested_selection(results)
    for window, score in enumerate(scores):
        predicted = []
        for trial, fold in enumerate(results[0].arrays["fold"]):
            best = max(results, key=lambda result: result.arrays["inner_scores"][fold, window])
            predicted.append(best.arrays["predicted"][window, trial])
        assert score == pytest.approx(balanced_accuracy_score(results[0].arrays["true"], predicted))


def test_every_setting_uses_the_trials_that_the_widest_kernel_can():
    session = timed_session()
    onsets = session.trials["onset"].to_numpy()
    stops = onsets + np.where(np.arange(160) < 40, 0.75, 1.2)
    session = replace(session, observed=Intervals(*seconds_to_ticks([onsets - 0.6, stops])))
    result = run(session, **TWO_POINTS)
    assert result.facts["trials"] == 90
    assert any("Left out 30 trials" in note for note in result.notes)


def test_tied_reaction_times():
    session = timed_session()
    tied = replace(
        session, trials=session.trials.assign(reaction_ms=session.trials["reaction_ms"].clip(upper=330))
    )
    assert np.isfinite(run(tied, **TWO_POINTS).table).all(axis=None)
    with pytest.raises(spikelens.InputError, match="reaction_ms"):
        run(replace(session, trials=session.trials.assign(reaction_ms=300)), **TWO_POINTS)


def test_the_demo_gives_reaction_time_away_only_after_the_response():
    request = {"analysis": "timecourse", "data": "demo-prefrontal", "label": "reaction_ms"}
    table = spikelens.run({**request, "where": {"correct": [True]}, "window_ms": 200, "step_ms": 200}).table
    assert (table["p"][table["stop_ms"] < 3500 + 380] > 0.05).all()
    assert (table["p"][table["stop_ms"].between(4200, 5200)] <= 0.05).all()


@pytest.mark.parametrize(
    ("name", "start_ms", "least"),
    # The prefrontal time lies in the one window that passes the time course's permutation test.
    [("premotor-decision", 275, 0.7), ("prefrontal-two-step/jacob-08", 575, 0.55)],
)
def test_real_recordings(recordings, name, start_ms, least):
    result = run(recordings / name, start_ms=start_ms, stop_ms=start_ms + 25, folds=5)
    assert result.table["score"][0] > least

    # Unsmoothed counts are full of tied distances. The second setting is the vote of three.
    request, session = result.request, open_data(recordings / name).load()
    chosen = select_trials(
        request.replace(split=None), session, *widest_reach_ms(request, session)
    ).complete()
    counts = chosen.counts(Windows.single(start_ms, start_ms + 25))[..., 0].astype(float)
    slow = (times := chosen.column(request.label, "label")).gt(times.median()).to_numpy()
    fold, right = np.arange(len(slow)) * 5 // len(slow), np.empty(len(slow))
    for tested in fold == np.arange(5)[:, None]:
        train = counts[~tested]
        gaps = (counts[tested, None] - train) / np.where(train.std(axis=0) > 0, train.std(axis=0), 1)
        nearest = np.argsort((gaps**2).sum(axis=2).round(9), axis=1, kind="stable")[:, :3]
        right[tested] = (slow[~tested][nearest].sum(axis=1) > 1) == slow[tested]
    expected = (right[slow].mean() + right[~slow].mean()) / 2
    assert result.tables["settings"]["score"][1] == pytest.approx(expected)
    assert all("nan" not in card.draw(result).title.split() for card in REACTION.cards)
