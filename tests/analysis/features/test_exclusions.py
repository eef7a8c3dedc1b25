"""Which trials and units are left out, and which must not be."""

import numpy as np
import pytest

import spikelens
from spikelens import InputError
from spikelens.analysis.core import options
from spikelens.analysis.data.silences import lost_units
from spikelens.analysis.features.filters import rounding_mend
from spikelens.analysis.runtime.dispatch import parse_request
from spikelens.analysis.runtime.run import Runner


def counted(rates, trials, **meta):
    """Simulated counts in one bin, from rates[trial, unit]."""
    return spikelens.from_counts(trials, np.random.default_rng(0).poisson(rates)[..., None], [0, 0.5], **meta)


def decode(labels, **fields):
    labels = np.random.default_rng(0).permutation(labels)
    session = counted(np.outer(2 + 6 * (labels == 1), np.ones(4)), {"kind": labels})
    return spikelens.run({"analysis": "decode", "data": session, "permutations": 0} | fields, cache=False)


def test_stray_classes_are_left_out_and_counted():
    labels = np.repeat([0, 1, 2, 3, np.nan], [50, 50, 2, 1, 4])
    result = decode(labels)
    assert result.facts["classes"] == [0, 1] and result.table["score"][0] > 0.95
    assert "4 trials with no value in kind and 3 trials of classes too small for 10 folds" in result.methods()
    assert decode(labels, classes=[0, 1, 2]).facts["classes"] == [0, 1, 2]


@pytest.mark.parametrize("sizes", [(6, 6, 6), (12, 11, 9), (50, 4)])
def test_small_classes_stay_where_they_are_no_exception(sizes):
    assert decode(np.repeat(np.arange(len(sizes)), sizes)).facts["trials"] == sum(sizes)


def test_minus_zero_is_zero():
    result = decode(np.repeat([-0.0, 0.0, 1.0], [20, 20, 40]))
    assert str(result.facts["classes"]) == "[0.0, 1.0]" and result.facts["trials_per_class"] == [40, 40]


def test_silent_units_are_named_as_the_cause_of_a_chance_score():
    session = counted(np.outer(np.ones(40), [0, 5]), {"kind": np.arange(40) % 2})
    result = spikelens.run({"analysis": "decode", "data": session, "units": [0], "permutations": 0})
    assert any("None of these units fires" in note for note in result.notes)


def test_sharp_tuning_in_sorted_rows_is_no_dropout():
    direction = np.repeat(np.arange(8) * 45, 30)
    rates = 20 * np.exp(-(((direction[:, None] - np.arange(8) * 45) / 25.0) ** 2))
    for onsets in (np.zeros(240), 2.0 * np.arange(240)):
        assert not counted(rates, {"onset": onsets, "direction": direction}).silences


@pytest.mark.parametrize("lost_at", [100, 150])
def test_lost_units_are_found_only_if_the_order_is_known(lost_at):
    rates = np.full((200, 4), 5.0)
    rates[lost_at:, 1] = rates[:, 3] = 0
    trials = {"context": np.repeat(["passive", "behaving"], 100), "block": np.arange(200) // 50}
    trials |= {"lever": np.arange(200) >= 100, "sound": np.arange(200) // 10 % 2}
    assert lost_units(counted(rates, trials)).tolist() == [False, True, False, True]
    assert not counted(rates, trials, ordered=False).silences


def test_the_unit_that_falls_silent_in_a_real_recording_is_lost(recordings):
    sessions = [source.load() for source in spikelens.open_data(recordings / "prefrontal-two-step").sources]
    assert "ACC-215" in [unit for session in sessions for unit in session.unit_ids[lost_units(session)]]


def rounded_apart():
    exact = np.random.default_rng(0).permutation(np.arange(80) % 4 * 22.5)
    rates = 2 + 8 * (exact[:, None] == np.arange(4) * 22.5)
    values = {"a": exact, "b": exact, "c": np.floor(exact)}
    sessions = [counted(rates, {"angle": each, name: exact > 0}, name=name) for name, each in values.items()]
    return spikelens.Study.of("study", sessions)


def test_a_session_whose_values_are_rounded_gets_the_reason_and_a_mend_that_works():
    asked = {"analysis": "decode", "data": rounded_apart(), "permutations": 0}
    dropped = spikelens.run(asked | {"label": "angle"})
    (note,) = [note for note in dropped.notes if "differ only by rounding" in note]
    rules = spikelens.analysis.core.params.from_text(note[note.index("{") : note.rindex("}") + 1])
    merged = spikelens.run(asked | {"derive": rules, "label": "merged_angle"})
    assert (dropped.facts["sessions"], merged.facts["sessions"]) == (2, 3)
    assert merged.facts["classes"] == [0, 22.5, 45, 67.5]
    with pytest.raises(InputError, match="differ only by rounding"):
        spikelens.run(asked | {"data": asked["data"].sources[2], "label": "angle", "classes": [0, 22.5]})


@pytest.mark.parametrize(("held", "wanted"), [([0, 1], [0, 0.5]), ([10, 20], [10, 21]), (["a"], ["b"])])
def test_other_values_are_not_called_rounded(held, wanted):
    assert rounding_mend("x", held, wanted) == ""


def test_options_cover_the_whole_study():
    request = parse_request({"analysis": "decode", "data": rounded_apart(), "label": "angle"})
    context = Runner().context(request)
    assert options.labels(request, context) == ["angle", "a", "b", "c"]
    assert options.classes(request, context) == [0, 22, 22.5, 45, 67, 67.5]
