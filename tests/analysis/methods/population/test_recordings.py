"""Values that scikit-learn gives on the real recordings: z-scored, 10 contiguous folds, pooled."""

import pytest

import spikelens
from spikelens.analysis.core.problem.reading import read_windows
from spikelens.analysis.core.problem.trials import decoded_trials
from spikelens.analysis.data.references import open_data
from spikelens.analysis.features.windows import Windows

REFERENCES = [
    ("premotor-decision", {"label": "choice"}, (-200, 0), 46_183, 0.4634, 0.5012),
    ("premotor-decision", {"label": "choice"}, (200, 400), 57_395, 0.8451, 0.8666),
    ("premotor-decision", {"label": "reaction_ms", "split": "median"}, (100, 300), 53_681, 0.7291, 0.7471),
    (
        "prefrontal-two-step/charlie-07",
        {"label": "reward_code", "align": "reinforcer_time"},
        (200, 400),
        40_830,
        0.7921,
        0.7767,
    ),
    ("auditory-tones", {"label": "frequency_hz"}, (0, 50), 135_970, 0.2553, 0.2678),
    (
        "neuropixels-contrast/cori-2016-12-17",
        {"label": "contrast_right", "split": 0},
        (50, 250),
        174_774,
        0.8098,
        0.8616,
    ),
]


def one_window(data, window, **fields):
    start_ms, stop_ms = window
    times = {"start_ms": start_ms, "stop_ms": stop_ms, "window_ms": stop_ms - start_ms, "step_ms": 50}
    return spikelens.run({"analysis": "timecourse", "data": data, **times, **fields}, cache=False)


@pytest.mark.parametrize(("name", "fields", "window", "spikes", "prototype", "svm"), REFERENCES)
def test_reference_values(recordings, name, fields, window, spikes, prototype, svm):
    result = one_window(recordings / name, window, classifier="prototype", permutations=0, **fields)
    assert result.table["score"].item() == pytest.approx(prototype, abs=5e-5)
    selection = decoded_trials(result.request, open_data(recordings / name).load())
    assert read_windows(result.request, selection, Windows.single(*window)).values.sum() == spikes
    result = one_window(recordings / name, window, classifier="svm", **fields)
    assert result.table["score"].item() == pytest.approx(svm, abs=0.01)


@pytest.mark.parametrize(("unit", "expected"), [("neuron_2", 0.7340), ("neuron_6", 0.5971)])
def test_one_poisson_unit(recordings, unit, expected):
    fields = {"label": "choice", "classifier": "poisson", "units": [unit]}
    score = one_window(recordings / "premotor-decision", (200, 400), **fields).table["score"].item()
    assert score == pytest.approx(expected, abs=5e-5)


def test_the_blocked_sound_level_is_found_after_onset_only(recordings):
    before, after = (
        one_window(recordings / "auditory-tones", window, label="level_db", classifier="prototype").table[
            "p"
        ][0]
        for window in ((-50, 0), (0, 50))
    )
    assert after <= 0.05 and before > 0.2


def test_the_pseudo_population_of_objects(recordings):
    """As in NeuroDecodeR's tutorial, each of 20 folds holds one trial of each object."""
    fields = {"label": "stimulus_ID", "classifier": "correlation", "folds": 20, "permutations": 0}
    times = {"start_ms": -500, "stop_ms": 500, "window_ms": 150, "step_ms": 50}

    def curve(**more):
        request = {"analysis": "timecourse", "data": recordings / "it-objects", **fields, **times, **more}
        return spikelens.run(request, cache=False).table.set_index("stop_ms")["score"]

    tutorial = curve()
    assert tutorial.loc[:0].mean() == pytest.approx(1 / 7, abs=0.02)
    assert tutorial.max() == pytest.approx(0.86, abs=0.03) and tutorial.idxmax() in (250, 300)
    assert curve(pseudo_trials=0).max() > tutorial.max()
    trained, tested = ({"stimulus_position": where} for where in (["upper", "middle"], ["lower"]))
    assert 0.6 < curve(train_where=trained, test_where=tested, repeats=3).max() < tutorial.max()
