from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from synthetic import planted_session, session_from_rates

import spikelens
from spikelens.analysis.data.references import open_data
from spikelens.analysis.data.study import Study
from spikelens.analysis.features.selection import select
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.methods.studies.inclusion import Inclusion
from spikelens.analysis.methods.studies.protocol import trial_filters
from spikelens.analysis.methods.studies.survey import Survey
from spikelens.analysis.runtime.run import Runner

TONES = "demo-auditory/rat1-day1-tones-behaving"


def flat(seed, driven=0, trials=200, units=20, **meta):
    rates = np.full((trials, units, 2), 10.0)
    rates[:, :driven, 1] = 30
    return session_from_rates(rates, [-100, 0, 100], {"stimulus": np.arange(trials) % 2}, seed, **meta)


def driven(session, **fields):
    return spikelens.run({"analysis": "driven", "data": session, **fields}, cache=False).table["driven"]


def test_driven_units_are_found_and_only_the_papers_rule_passes_noise():
    assert driven(flat(0, driven=5)).tolist() == [True] * 5 + [False] * 15
    noise = [flat(seed) for seed in range(30)]
    assert sum(driven(session).any() for session in noise) <= 4
    assert 0.2 < np.mean([driven(session, rule="peak") for session in noise[:5]]) < 0.7
    assert not driven(noise[0], rule="peak", deviations=10).any()


def test_the_demos_driven_channels_are_the_planted_ones():
    assert driven(TONES).tolist() == open_data(TONES).load().units["true_driven"].tolist()


def test_driven_needs_a_baseline():
    with pytest.raises(spikelens.InputError, match="needs a baseline"):
        driven(flat(0), start_ms=0)


def test_inclusion_gives_each_reason_and_applies_under_the_preset_only():
    good = flat(0, driven=5, name="good", context="passive")
    trials = good.trials.assign(response=np.arange(200) // 2 % 2)
    guessing = replace(good, name="guessing", trials=trials, meta={"context": "behaving"})
    short = flat(1, driven=5, trials=100, name="short", context="behaving")
    assert Inclusion().reasons(good) == []
    assert Inclusion().reasons(guessing) == ["the animal's skill score is 0.000, not above 0.5"]
    assert Inclusion().reasons(short)[0] == "it has 100 stimuli, fewer than 200"
    assert Inclusion(deviations=20).reasons(flat(2)) == ["it has 0 driven channels, fewer than 1"]

    def kept(**fields):
        request = {"analysis": "survey", "data": Study.of("study", [good, guessing, short]), **fields}
        return spikelens.run(request).table["session"].tolist()

    assert kept() == kept(preset="houck", min_stimuli=50, min_skill=-1) == ["good", "guessing", "short"]
    assert kept(preset="houck") == ["good"]


def test_trial_filters_follow_the_paper():
    session = open_data(TONES).load()
    trials = session.trials
    late, small = trials["position"] > 3, (trials["stimulus"] == "target") & (trials["shift_percent"] <= 10)
    trains, tested = trial_filters(session, "stimulus")
    assert (trains == (late & ~small)).all() and (tested == (trials["position"] > 1)).all()
    typical = trials["reaction_ms"].between(*trials["reaction_ms"].quantile([0.1, 0.9]))
    assert (trial_filters(session, "response")[0] == (late & (typical | trials["reaction_ms"].isna()))).all()

    speech = open_data("demo-auditory/rat6-day4-speech-behaving").load()
    hasty = (speech.trials["stimulus"] == "target") & (speech.trials["reaction_ms"] < 180)
    assert hasty.any() and not np.logical_or(*trial_filters(speech, "stimulus"))[hasty].any()
    assert all(mask.all() for mask in trial_filters(planted_session(), "stimulus"))


def test_the_preset_shares_one_pair_and_scores_as_scikit_learn_does():
    sessions = [
        flat(seed, driven=2, trials=120, units=4, name=f"s{seed}", task="ab"[seed // 2]) for seed in range(3)
    ]
    request = Survey(data=Study.of("study", sessions), preset="houck", classifier="svm", grid_step=10)
    result = spikelens.run(request, cache=False)
    grid = result.tables["grid"]
    chosen = grid[grid["chosen"]].set_index("kind")
    assert chosen["sessions"].to_dict() == {"a": 2, "b": 1}
    assert chosen["score"].to_dict() == grid.groupby("kind")["score"].max().to_dict()

    # The classes alternate, so each fold is balanced and subsampling leaves nothing out.
    selection = select(sessions[0], label="stimulus")
    counts, labels = selection.counts(Windows.bins(0, 50, 10)).reshape(120, -1), selection.codes
    fold, predicted = np.arange(120) // 6, np.empty(120)
    for test in range(20):
        train = (fold != test) & (fold != (test + 1) % 20)
        model = make_pipeline(StandardScaler(), SVC(C=chosen.loc["a", "C"], gamma=chosen.loc["a", "gamma"]))
        predicted[fold == test] = model.fit(counts[train], labels[train]).predict(counts[fold == test])
    skill = predicted[labels == 1].mean() - predicted[labels == 0].mean()
    assert result.table["score"][0] == pytest.approx(skill, abs=0.02)
    assert result.table["train_per_class"][0] == 54
    assert result.request.resolve(Runner().context(request)) == result.request


def test_the_animal_is_scored_on_the_decoders_trials():
    request = {
        "analysis": "breakdown",
        "data": TONES,
        "metric": "peirce",
        "test_where": {"position": {"min": 3}},
    }
    points = spikelens.run(request).tables["points"].query("reader == 'animal'").set_index("value")["score"]
    trials = open_data(TONES).load().trials.query("position >= 3")
    rates = (trials["response"] == "target").groupby(trials["shift_percent"]).mean()
    pd.testing.assert_series_equal(points, rates.drop(0) - rates[0], check_names=False)


def test_population_rates_and_reaction_histograms_count_what_is_there():
    sessions = [
        flat(seed, driven=10 * seed, name=f"s{seed}", context=context)
        for seed, context in enumerate(["passive", "behaving"])
    ]
    fields = {"start_ms": -100, "stop_ms": 100, "bin_ms": 100}
    rates = spikelens.run({"analysis": "population", "data": Study.of("study", sessions), **fields}).table
    assert rates.groupby(["group", "start_ms"])["rate_hz"].mean().tolist() == pytest.approx(
        [10, 20, 10, 10], abs=0.7
    )

    timed = replace(
        sessions[1], trials=sessions[1].trials.assign(reaction_ms=np.repeat([50, 100, 250, np.nan], 50))
    )
    result = spikelens.run({"analysis": "behaviour", "data": Study.of("study", [flat(0), timed]), **fields})
    assert result.table["reactions"].tolist() == [50, 50, 50] and result.facts["before_stop"] == 1 / 3
    assert "planted: it has no reaction times" in result.notes[0]
    for stop_ms, marked in ((50, False), (100, True)):
        notes = spikelens.run(
            {"analysis": "survey", "data": timed, "label": "stimulus", "stop_ms": stop_ms}
        ).notes
        assert any("Reactions begin at 50 ms" in note for note in notes) == marked
