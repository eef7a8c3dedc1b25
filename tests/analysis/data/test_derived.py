import numpy as np
import pandas as pd
import pytest

import spikelens
from spikelens import InputError
from spikelens.analysis.data.derived import derive

TRIALS = {
    "onset": [3.0, 1.0, 2.0, 4.0, 5.0],
    "go_time": [3.3, 1.1, 2.2, 4.4, np.nan],
    "choice": ["a", "b", None, "b", "a"],
    "right": [0.3, 0.2, 0.0, 1.0, 0.5],
    "left": [0.1, 0.0, 0.0, np.nan, 1.0],
    "correct": [True, False, True, True, False],
}


def small(**meta):
    return spikelens.from_spikes(TRIALS, [[0.5, 5.5]], **meta)


def remembering(name="s", seed=0, **meta):
    """Simulated units that follow the choice of the trial before."""
    rng = np.random.default_rng(seed)
    choice = rng.integers(0, 2, 120)
    counts = rng.poisson(1 + 3 * np.roll(choice, 1)[:, None, None], (120, 4, 2))
    trials = {"choice": np.array(["l", "r"])[choice], "level": rng.integers(0, 2, 120)}
    return spikelens.from_counts(trials, counts, [0, 0.1, 0.2], name=name, **meta)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"previous": "choice"}, [None, "b", None, "a", "b"]),
        ({"previous": "Correct", "lag": 2}, [None, None, False, True, True]),
        ({"previous": "right", "lag": 9}, [None] * 5),
        ({"cross": ["choice", "left"]}, ["b & 0", None, "a & 0.1", None, "a & 1"]),
        ({"merge": "right", "into": {"low": [0, "0.2", 7], "high": [1]}}, ["low", "low", None, "high", None]),
        ({"merge": "right", "into": {"0.25": [0.2, 0.3]}, "keep_others": True}, [0.25, 0, 0.25, 1, 0.5]),
        ({"merge": "correct", "into": {"hit": [True]}}, [None, "hit", "hit", "hit", None]),
        ({"difference": ["right", "left"]}, [0.2, 0, 0.2, None, -0.5]),
    ],
)
def test_each_rule_in_recorded_order(rule, expected):
    column = derive(small(), {"new": rule}).trials["new"]
    assert [None if pd.isna(value) else value for value in column] == expected


def test_rules_build_on_each_other_in_any_order_and_make_labels():
    rules = {
        "last_ms": {"previous": "delay_ms"},
        "delay_ms": {"difference": ["go_time", "onset"]},
        "delay_time": {"difference": ["go_time", "onset"]},
    }
    session = derive(small(), rules)
    assert session.trials["last_ms"].tolist()[1:] == [100, 200, 300, 400]
    assert session.trials["delay_time"].tolist()[:2] == [0.1, 0.2]
    assert set(rules) <= set(session.labels)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"x": {"previous": "choise"}}, "Did you mean 'choice'"),
        ({"x": "right - left"}, "exactly one rule"),
        ({"x": {"previous": "choice", "lag": 0}}, "lag"),
        ({"x": {"previous": "x"}}, "derived from itself"),
        ({"x": {"cross": ["choice"]}}, "write 'x' like"),
        ({"x": {"difference": ["choice", "left"]}}, "not numeric"),
        ({"x": {"merge": "left", "into": {"a": [0], "b": [0.0]}}}, "two classes"),
        ({"x": {"merge": "left", "into": {"a": [9]}}}, "none of the values"),
        ({"Choice": {"previous": "left"}}, "already a column"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(rules, message):
    with pytest.raises(InputError, match=message):
        spikelens.run({"analysis": "psth", "data": small(), "derive": rules})


def test_there_is_no_previous_trial_when_the_order_is_unknown():
    with pytest.raises(InputError, match="order of the trials is unknown"):
        derive(small(ordered=False), {"x": {"previous": "choice"}})


def test_the_previous_trial_is_taken_before_the_filter_and_the_rule_is_in_the_cache_key():
    asked = {"analysis": "decode", "data": remembering(), "label": "last", "permutations": 0}
    asked |= {"where": {"level": [1]}}
    scores = [
        spikelens.run(asked | {"derive": {"last": {"previous": "choice", "lag": lag}}}).table["score"][0]
        for lag in (1, 2)
    ]
    assert scores[0] > 0.95 and scores[1] < 0.7


def test_a_derived_label_can_give_the_folds_and_shows_in_the_overview():
    asked = {"data": remembering(), "derive": {"last": {"previous": "level"}}}
    result = spikelens.run(asked | {"analysis": "decode", "folds": "last", "permutations": 0})
    assert result.facts["trials"] == 119 and "“last” was the level on the preceding" in result.methods()
    assert "last" in spikelens.run(asked | {"analysis": "overview"}).tables["labels"]["label"].tolist()


def test_every_session_of_a_study_gets_the_labels():
    study = spikelens.Study.of("study", [remembering(f"s{seed}", seed) for seed in range(2)])
    rules = {"last": {"previous": "choice"}, "both": {"cross": ["last", "level"]}}
    asked = {"analysis": "survey", "data": study, "derive": rules, "label": "last"}
    table = spikelens.run(asked | {"where": {"both": {"not": ["l & 0"]}}}).table
    assert len(table) == 2 and (table["score"] > 0.95).all()


def test_a_study_states_its_labels_once(tmp_path):
    (tmp_path / "session.toml").write_text(
        '[derive]\nlast = { previous = "choice" }\nsigned = { difference = ["right", "left"] }\n'
    )
    for name, lacking in (("a", []), ("b", ["left"])):
        (tmp_path / name).mkdir()
        pd.DataFrame(TRIALS).drop(columns=lacking).to_csv(tmp_path / name / "trials.csv", index=False)
        (tmp_path / name / "spikes.csv").write_text("unit,time\n1,0.5\n1,5.5\n")
    first, second = (spikelens.open_data(tmp_path / name).load() for name in "ab")
    assert {"last", "signed"} <= set(first.labels) and "last" in second.labels
    assert any("signed" in note and "no column 'left'" in note for note in second.notes)
    changed = derive(first, {"last": {"previous": "right"}})
    assert changed.trials["last"][1] == 0.2 and "signed" in changed.labels
