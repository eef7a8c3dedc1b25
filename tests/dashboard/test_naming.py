import pytest

from spikelens.analysis.methods.population.timecourse import Timecourse
from spikelens.analysis.stats.finding import UNFINISHED, Finding, described
from spikelens.dashboard.components.naming import filters_text, naming_pickers, verdict_text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("stop_ms (5) is not after start_ms (9).", "Stop (5) is not after Start (9)."),
        ("folds cannot be 1: too few. Raise `folds`.", "Folds cannot be 1: too few. Raise Folds."),
        ("Left out day-1: where: no trial is left.", "Left out day-1: Trials: no trial is left."),
        ("Keep fewer with where, or set folds to 2.", "Keep fewer with Trials, or set Folds to 2."),
        ("window_ms: too long. Shorten window_ms.", "Window length: too long. Shorten “Window length”."),
        (
            "The unit's spikes end before stop_ms, as the others' do.",
            "The unit's spikes end before Stop, as the others' do.",
        ),
    ],
)
def test_a_field_is_named_as_its_picker_is(written, shown):
    assert naming_pickers(written, Timecourse) == shown


@pytest.mark.parametrize(
    "text",
    [
        "There is no column 'stop_ms'.",
        "Trials where the label is missing, in 3 folds, have no reaction_ms.",
        "Left out study/stop_ms and stop_ms.csv.",
    ],
)
def test_ordinary_words_and_names_in_the_data_stay(text):
    assert naming_pickers(text, Timecourse) == text


def test_every_filter_that_acts_is_named():
    request = Timecourse(units={"area": {"not": ["V1"]}}, train_where={"side": ["left"]}, where={})
    assert filters_text(request) == "Units: area != V1 · Train on: side = left"
    assert filters_text(request, {"units"}) == "Train on: side = left"


def test_a_verdict_has_its_p_and_unfinished_work_has_none():
    headings = [Finding("", "supported", 0.005), Finding("", "no_evidence", 0.4), Finding("", "untestable")]
    texts = [verdict_text(heading).replace("\xa0", " ") for heading in (*headings, described(""), UNFINISHED)]
    assert texts == ["Supported, p = 0.005", "No evidence, p = 0.40", "Not tested", "Descriptive", ""]
    assert verdict_text(Finding("No evidence of drift", "no_evidence", 0.4)).split() == ["p", "=", "0.40"]
