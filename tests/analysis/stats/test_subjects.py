import numpy as np
import pytest

from spikelens.analysis.stats.subjects import interval_over_subjects, mean_over_subjects, resampled_means


def test_every_subject_counts_once_however_many_sessions_it_has():
    values = np.array([[1.0, 0], [2, 0], [3, 0], [10, 4]])
    assert mean_over_subjects(values, ["a", "a", "a", "b"]) == pytest.approx([6, 2])


def test_the_resampling_equals_drawing_subjects_and_then_their_sessions():
    rng = np.random.default_rng(0)
    subjects = np.repeat([0, 1, 2], [1, 3, 6])
    values = rng.normal(size=10) + subjects
    own = [values[subjects == subject] for subject in range(3)]
    slow = [
        np.mean([rng.choice(own[drawn], len(own[drawn])).mean() for drawn in rng.integers(3, size=3)])
        for _ in range(3000)
    ]
    levels = [0.1, 0.3, 0.5, 0.7, 0.9]
    quick = resampled_means(values, subjects, resamples=20_000)
    assert np.quantile(quick, levels) == pytest.approx(np.quantile(slow, levels), abs=0.06)


def test_one_session_has_no_interval_and_one_subject_has_that_of_its_sessions():
    assert np.isnan(interval_over_subjects([[0.7, 0.8]], ["a"])).all()
    low, high = interval_over_subjects([0.5, 0.6, 0.7], ["a"] * 3)
    assert 0.5 - 1e-9 <= low < 0.6 < high <= 0.7 + 1e-9
